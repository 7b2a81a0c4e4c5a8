"""Arrays and dataframes as named columns, each of numbers or of labels."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.errors import InputError
from priorwise.numerics.arrays import Array
from priorwise.tables.reading import labels as cells
from priorwise.tables.reading.frames import to_polars
from priorwise.tables.wording import shown

NO_LABEL = -1


@dataclass(frozen=True)
class Labels:
    """A column as distinct ``names``, and each row's position among them or `NO_LABEL`."""

    names: pl.Series
    codes: Array

    @classmethod
    def of_series(cls, series: pl.Series) -> Self:
        if series.dtype not in (pl.String, pl.Categorical, pl.Enum):
            series = cells.as_text(cells.tidied(series))
        distinct = series.unique().drop_nulls().cast(pl.String)
        codes = series.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(NO_LABEL)
        return cls.of_codes(distinct, codes.to_numpy())

    @classmethod
    def of_codes(cls, values: pl.Series, codes: Array) -> Self:
        """From positions among ``values``, some of which may be one label spelled two ways."""
        text = cells.as_text(cells.tidied(values))
        names = text.unique(maintain_order=True).drop_nulls()
        return cls(names, codes if len(names) == len(text) else per_row(places(text, names), codes))

    def __len__(self) -> int:
        return len(self.codes)


type Column = Array | Labels
"""Numbers are a one-dimensional array, with NaN where one is missing."""


def places(wanted: pl.Series, among: pl.Series) -> Array:
    """Where each wanted label stands among distinct ones, or `NO_LABEL`."""
    known = among.to_frame("label").with_row_index("place")
    found = wanted.to_frame("label").join(known, on="label", how="left", maintain_order="left")
    return found["place"].cast(pl.Int64).fill_null(NO_LABEL).to_numpy()


def per_row(per_label: Array, codes: Array, missing: float = NO_LABEL) -> Array:
    """Each row's entry of ``per_label``."""
    return np.asarray(np.append(per_label, missing).take(codes))


def columns_of(table: Any, wanted: list[str] | None = None) -> dict[str, Column]:
    """The columns of a dataframe by name, or of an array by position. Others are not read."""
    if not is_frame(table):
        array = as_array(table)
        return {str(position): _from_array(column) for position, column in enumerate(array.T)}
    frame = _wrapped(table)
    if isinstance(frame, nw.LazyFrame):
        frame = nw.from_native(to_polars(frame))
    kept = set(names_of(table) if wanted is None else wanted)
    return {str(c.name): _from_frame(c) for c in frame.iter_columns() if str(c.name) in kept}


def is_frame(table: Any) -> bool:
    return isinstance(_wrapped(table), nw.DataFrame | nw.LazyFrame)


def has_names(table: Any) -> bool:
    """Whether it is a dataframe whose columns are named, and not merely numbered."""
    return is_frame(table) and any(
        isinstance(name, str) for name in _wrapped(table).collect_schema()
    )


def names_of(frame: Any) -> list[str]:
    return [str(name) for name in _wrapped(frame).collect_schema()]


def _wrapped(table: Any) -> Any:
    try:
        return nw.from_native(table, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Two columns of the table share a name. {error}") from None


def keeping_types(values: Any) -> Array:
    """An array in which numbers and NaN do not turn into text when they stand beside it."""
    return np.asarray(values, object if isinstance(values, list | tuple) else None)


def as_array(table: Any) -> Array:
    """The features as a two-dimensional array."""
    array = keeping_types(table)
    if array.ndim != 2 or array.dtype.kind == "c":
        raise InputError(
            "The features must be a dataframe, or rows of equal length that hold real numbers or "
            f"labels, not {array.dtype} of shape {array.shape}."
        )
    return array


def as_numbers(column: Column, name: str) -> Array:
    """A column that was learned as numbers, whatever its type is now."""
    if not isinstance(column, Labels):
        return column
    values = column.names.cast(pl.Float64, strict=False).fill_null(cells.truth(column.names))
    wrong = per_row(values.is_null().to_numpy(), column.codes, False)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"Column {shown(name)} was learned as numbers, but holds "
            f"{shown(column.names[int(column.codes[row])])} at index {row}. Correct it, or "
            "make the column text throughout."
        )
    return per_row(values.to_numpy(), column.codes, np.nan)


def as_labels(column: Column) -> Labels:
    """A column that was learned as labels, whatever its type is now."""
    return column if isinstance(column, Labels) else Labels.of_series(pl.Series(column))


def _from_frame(column: nw.Series[Any]) -> Column:
    if column.implementation.is_pandas_like():
        native = column.to_native()
        if column.dtype.is_numeric():
            return np.asarray(native.to_numpy(float, na_value=np.nan))
        if native.dtype == object:
            return _from_array(native.to_numpy(na_value=None))
        codes, distinct = native.factorize()
        return Labels.of_codes(
            pl.Series(list(map(_spelled, distinct.tolist())), dtype=pl.String), codes
        )
    series = column.to_polars()
    if series.dtype.is_numeric():
        return series.cast(pl.Float64).to_numpy()
    cells.refuse_unfit(series.clear(), f"Column {shown(column.name)}")
    return Labels.of_series(series)


def _from_array(column: Array) -> Column:
    if column.dtype.kind in "iuf":
        return column
    if column.dtype.kind in "bU":
        return Labels.of_series(pl.Series(column))
    values = column.tolist()
    kinds = set(map(type, values)) - {type(None)}
    if bool not in kinds and all(issubclass(kind, Real | Decimal) for kind in kinds):
        return np.array(values, float)
    text = values if kinds == {str} else list(map(_spelled, values))
    return Labels.of_series(pl.Series(text, dtype=pl.String))


def _spelled(value: Any) -> str | None:
    """A Python value as `as_text` would spell it in a column of its own type."""
    if value is None or isinstance(value, str):
        return value
    text = str(value).lower() if isinstance(value, bool | np.bool_) else str(value)
    return None if is_missing(value) else text.removesuffix(".0").removesuffix(" 00:00:00")


def is_missing(value: Any) -> bool:
    """Whether a Python value is any library's mark for no value."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")
