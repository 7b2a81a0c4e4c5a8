"""Dataframes of any library, and Parquet, read in pieces."""

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.errors import InputError
from priorwise.tables.reading import source
from priorwise.tables.reading.header import literal
from priorwise.tables.reading.labels import mentions_a_total
from priorwise.tables.reading.source import ROW, Frame, Source, Wanted

_NAME = "the table"


def read_frame(native: Any) -> Source:
    """Open a dataframe, whose rows are numbered from 0 as its library does."""
    if isinstance(native, pl.LazyFrame):
        return read_lazy(native, _NAME, first_row=0)
    frame = as_frame(native)
    if frame.implementation.is_spark_like():
        frame = as_frame(native.toDF(*(literal(name, dots=True) for name in frame.columns)))
    columns = frame.columns
    names = {literal(str(name)): name for name in columns}

    def pieces(wanted: Wanted) -> Iterator[Frame]:
        if isinstance(frame, nw.LazyFrame):
            yield frame
            return
        places = [columns.index(names[name]) for name in wanted]
        table = frame if places == list(range(len(columns))) else frame[:, places]
        if any(names[name] != name for name in wanted):
            table = table.rename({names[name]: name for name in wanted})
        table = nw.maybe_reset_index(table)
        if len(table) <= source.FRAME_ROWS or not _slices_agree(table):
            yield table.with_row_index(ROW)
            return
        for start in range(0, len(table), source.FRAME_ROWS):
            piece = nw.maybe_reset_index(table[start : start + source.FRAME_ROWS])
            yield piece.with_row_index(ROW).with_columns(nw.col(ROW).cast(nw.Int64) + start)

    check_totals = isinstance(frame, nw.DataFrame) and (
        len(frame) * len(names) <= source.SMALL_CELLS
        or mentions_a_total(str([*frame.head(2).rows(), *frame.tail(3).rows()]))
    )
    return Source(_NAME, list(names), pieces, check_totals=check_totals)


def _slices_agree(table: nw.DataFrame[Any]) -> bool:
    """Whether each slice will have the same types in Polars, whatever its values."""
    if not table.implementation.is_pandas_like():
        return True
    holds_objects = any(dtype.type is np.object_ for dtype in table.to_native().dtypes)
    return not holds_objects and all(map(is_plain_type, table.collect_schema().values()))


def read_lazy(rows: pl.LazyFrame, name: str, first_row: int, check_totals: bool = False) -> Source:
    """Open a Polars query, to be run in pieces so that memory stays flat."""
    rows = rows.rename(literal)

    def pieces(wanted: Wanted) -> Iterator[Frame]:
        query = rows.select(pl.selectors.by_name(*wanted)).with_row_index(ROW, first_row)
        try:
            batches = iter(query.collect_batches(chunk_size=source.PIECE_ROWS))
            first = next(batches, None)
            yield nw.from_native(query.clear().collect() if first is None else first)
            yield from map(nw.from_native, batches)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"{name} cannot be read: {error}") from None

    columns = rows.collect_schema().names()
    return Source(name, columns, pieces, check_totals=check_totals)


def to_polars(frame: Frame) -> pl.DataFrame:
    """Run the query in its own engine, and bring back the result."""
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect(backend="polars")
    if not frame.implementation.is_pandas_like():
        return frame.to_polars()
    # Polars' own conversion from pandas needs PyArrow.
    return pl.DataFrame([_from_pandas(column) for column in frame.iter_columns()])


def is_plain_type(dtype: Any) -> bool:
    """Whether a column means the same to Polars as to any other library."""
    return bool(dtype.is_integer() or dtype.is_float() or dtype in (nw.Boolean, nw.String))


def as_frame(native: Any) -> Frame:
    if nw.dependencies.is_pandas_dataframe(native):
        native = _with_index_as_columns(native)
    try:
        frame: Frame = nw.from_native(native)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Two columns of the table share a name. {error}") from None
    except TypeError:
        kind = type(native).__name__
        article = "An" if kind[0] in "aeiouAEIOU" else "A"
        raise InputError(
            f"{article} {kind} is not a table. Give a path, a list of paths, "
            "or a Polars, pandas, PyArrow, DuckDB or Spark table."
        ) from None
    return frame


def _with_index_as_columns(table: Any) -> Any:
    """An index is data if it has a name or holds text: groups, actions, or "Total"."""
    if table.index.names == [None] and table.index.dtype.kind == "O":
        table = table.set_axis(table.index.astype(str).rename("index"))
    levels = [name for name in table.index.names if name is not None and name not in table]
    return table.reset_index(levels) if levels else table


def _from_pandas(column: nw.Series[Any]) -> pl.Series:
    native = column.to_native()
    if isinstance(native.dtype, np.dtype) and native.dtype.kind in "biuf":
        return pl.Series(column.name, native.to_numpy(), nan_to_null=True)
    if hasattr(native.dtype, "numpy_dtype") and native.dtype.numpy_dtype.kind in "biuf":
        values = native.to_numpy(
            native.dtype.numpy_dtype, na_value=native.dtype.numpy_dtype.type(0)
        )
        return pl.Series(column.name, values).set(pl.Series(native.isna().to_numpy()), None)
    if column.dtype == nw.String and getattr(native.dtype, "storage", "") == "pyarrow":
        return pl.Series(column.name, native)
    try:
        positions, distinct = native.factorize()
    except TypeError:  # such as lists
        return _from_cells(column.name, native.tolist())
    found = _from_cells(column.name, distinct.tolist())
    return found.extend_constant(None, 1).gather(positions)  # a missing cell is at -1


def _from_cells(name: str, cells: list[Any]) -> pl.Series:
    series = pl.Series(name, cells, strict=False)
    if series.dtype == pl.Object:  # such as periods, and the intervals of `pd.cut`
        return pl.Series(name, [cell if cell is None else str(cell) for cell in cells])
    return series.cast(pl.String) if series.dtype == pl.Null else series
