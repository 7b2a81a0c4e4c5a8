"""Results as tables of the caller's library, with labels in the types they came in."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import polars as pl

from priorwise.tables.reading.frames import as_frame
from priorwise.tables.reading.header import folded

# Later data may bring labels that the first table's type cannot hold, and PyArrow lacks some casts.
_DOES_NOT_FIT = (
    ArithmeticError,
    NotImplementedError,
    TypeError,
    ValueError,
    pl.exceptions.PolarsError,
)


@dataclass(frozen=True)
class Library:
    """The library that results are for. By default it is Polars, as for files.

    ``types`` and ``native_types`` are the caller's column types, as Narwhals and as the
    library itself names them, by folded name.
    """

    implementation: nw.Implementation = nw.Implementation.POLARS
    types: Mapping[str, Any] = field(default_factory=dict)
    native_types: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, native: Any) -> Library:
        frame = as_frame(native)
        types = {folded(str(name)): dtype for name, dtype in frame.collect_schema().items()}
        library, table = frame.implementation, frame.to_native()
        if library.is_polars():
            native_types = table.collect_schema().dtypes()
        elif library.is_pyarrow():
            native_types = table.schema.types
        elif library.is_pandas_like():
            native_types = table.dtypes
        else:
            return cls(types=types)
        names = (folded(str(name)) for name in frame.columns)
        return cls(library, types, dict(zip(names, native_types, strict=True)))

    def table(self, result: pl.DataFrame, origins: Mapping[str, str]) -> Any:
        """``origins`` gives, for each column of labels, the data's column that they are from."""
        columns = {}
        for column in result:
            origin = folded(origins[column.name]) if column.name in origins else None
            columns[column.name] = self._labels(column, origin) if origin else self._plain(column)
        if self.implementation.is_pyarrow():
            return self._module.table(columns)
        return self._module.DataFrame(
            [*columns.values()] if self.implementation.is_polars() else columns
        )

    @property
    def _module(self) -> Any:
        return self.implementation.to_native_namespace()

    def _plain(self, column: pl.Series) -> Any:
        if self.implementation.is_pyarrow():
            return column.to_arrow(compat_level=pl.CompatLevel.oldest())
        return column if self.implementation.is_polars() else column.to_numpy(writable=True)

    def _labels(self, labels: pl.Series, origin: str) -> Any:
        dtype = self.types.get(origin, nw.Unknown())
        if labels.dtype == pl.String and dtype.is_integer():
            whole = labels.cast(pl.Int64, strict=False)
            labels = whole if whole.cast(pl.String).equals(labels) else labels
        if origin in self.native_types and _loses_nothing(labels, dtype):
            with suppress(*_DOES_NOT_FIT):
                return self._typed(labels, self.native_types[origin])
        return self._plain(labels)

    def _typed(self, labels: pl.Series, dtype: Any) -> Any:
        if self.implementation.is_polars():
            return labels.cast(dtype)
        if self.implementation.is_pyarrow():
            return self._plain(labels).cast(dtype)
        if hasattr(dtype, "categories"):
            codes = {str(category): code for code, category in enumerate(dtype.categories)}
            found = labels.cast(pl.String).replace_strict(codes, return_dtype=pl.Int64)
            return self._module.Categorical.from_codes(found.fill_null(-1).to_numpy(), dtype=dtype)
        cells = self._plain(labels)
        typed = self._module.Series(
            cells if cells.dtype == dtype else labels.to_list(), dtype=dtype
        )
        return typed if typed.isna().sum() == labels.null_count() else cells


def _loses_nothing(labels: pl.Series, dtype: Any) -> bool:
    """Whether a cast to ``dtype`` would fail before it changed a label, as from "007" to 7."""
    if dtype.is_integer():
        return labels.dtype.is_integer()
    is_text = not (dtype.is_numeric() or dtype.is_temporal() or dtype == nw.Boolean)
    return is_text or nw.from_native(labels, series_only=True).dtype == dtype.base_type()
