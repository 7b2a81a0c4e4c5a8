"""Labels that name the cells of a table: close integers, or a few words.

A row's cell takes no search, and cells come in the order of their integers.
"""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array
from priorwise.tables.reading.labels import as_enum

_SAMPLE, _FEW_WORDS = 200, 100
_CELLS_A_ROW, _SPARE_CELLS = 4, 1000


@dataclass(frozen=True)
class _Range:
    """``size`` integers from ``low``, or the dates or categories that they stand for."""

    empty: pl.Series
    low: int
    size: int

    def placed(self, column: pl.Series) -> tuple[_Range, Array] | None:
        if column.dtype != self.empty.dtype or (key := _as_integers(column)) is None:
            return None
        low, high = int(key.min()), int(key.max())
        if not self.size:
            # Ids often start near 0, and a later piece may hold the very first.
            low = 0 if column.dtype.is_integer() and 0 <= low <= (high - low) // 8 else low
        elif low < self.low:
            return None
        else:
            low = self.low
        grown = replace(self, low=low, size=max(self.size, high - low + 1))
        return grown, key - low if low else key

    def labels(self, places: Array, coded: bool) -> pl.Series:
        integers, dtype = pl.Series(self.empty.name, places + self.low), self.empty.dtype
        if dtype == pl.Int64:
            return integers
        # No label is −1 among categories, which this cast makes null again.
        physical = integers.cast(self.empty.to_physical().dtype, strict=False)
        return physical.cat.to(dtype) if _is_categorical(dtype) else physical.cast(dtype)


@dataclass(frozen=True)
class _Words:
    """A few words, of which one may be null."""

    words: pl.Series

    @property
    def size(self) -> int:
        return len(self.words)

    def placed(self, column: pl.Series) -> tuple[_Words, Array] | None:
        if column.dtype != pl.String:
            return None
        if not (places := self._places(column)).has_nulls():
            return self, places.to_numpy()
        rare = column.filter(places.is_null()).head(_SAMPLE**2).unique().sort()
        more = _Words(pl.concat([self.words, rare]))
        return more.placed(column) if more.size <= _FEW_WORDS else None

    def _places(self, column: pl.Series) -> pl.Series:
        place = pl.first().cast(pl.Enum(self.words.drop_nulls()), strict=False).to_physical()
        if self.words.has_nulls():
            null = self.words.is_null().arg_max()
            place = pl.when(pl.first().is_null()).then(null).otherwise(place + (place >= null))
        return column.to_frame().lazy().select(place).collect(engine="streaming").to_series()

    def labels(self, places: Array, coded: bool) -> pl.Series:
        return (as_enum(self.words) if coded else self.words)[places]


@dataclass(frozen=True)
class Cells:
    """An axis for each column of labels. Only the first may lengthen once rows are placed."""

    axes: tuple[_Range | _Words, ...]
    rows: int = 0

    @classmethod
    def suiting(cls, labels: list[pl.Series]) -> Cells | None:
        axes = [_axis_for(column) for column in labels]
        return None if None in axes else cls(tuple(axis for axis in axes if axis))

    @property
    def size(self) -> int:
        return prod(axis.size for axis in self.axes)

    def placed(self, labels: list[pl.Series]) -> tuple[Cells, Array] | None:
        """The table grown to hold these rows, and their cells. None if it cannot."""
        axes, cell, rows = [], np.zeros(0, np.intp), self.rows + len(labels[0])
        for old, column in zip(self.axes, labels, strict=True):
            if (found := old.placed(column)) is None:
                return None
            axis, place = found
            axes.append(axis)
            too_many = prod(each.size for each in axes) > _CELLS_A_ROW * rows + _SPARE_CELLS
            if too_many or (len(cell) and self.rows and axis.size != old.size):
                return None
            if len(cell):
                cell = cell * axis.size
                cell += place
            else:
                cell = place.astype(np.intp, copy=False)
        return Cells(tuple(axes), rows), cell

    def labels(self, cells: Array, coded: bool = False) -> list[pl.Series]:
        """With ``coded``, words on the last axis come as an Enum."""
        columns: list[pl.Series] = []
        for axis in self.axes[:0:-1]:
            rest = cells // axis.size
            columns.insert(0, axis.labels(cells - rest * axis.size, coded and not columns))
            cells = rest
        return [self.axes[0].labels(cells, coded and not columns), *columns]


def _axis_for(column: pl.Series) -> _Range | _Words | None:
    if column.dtype != pl.String:
        return _Range(column.clear(), 0, 0) if _stands_for_integers(column.dtype) else None
    words = dict.fromkeys(column.head(_SAMPLE).to_list())
    return _Words(pl.Series(column.name, [*words], pl.String)) if len(words) <= _FEW_WORDS else None


def _is_categorical(dtype: pl.DataType) -> bool:
    return dtype in (pl.Categorical, pl.Enum)


def _stands_for_integers(dtype: pl.DataType) -> bool:
    return dtype.is_integer() or dtype in (pl.Boolean, pl.Date) or _is_categorical(dtype)


def _as_integers(labels: pl.Series) -> Array | None:
    if labels.dtype != pl.Int64:
        may_be_empty = _is_categorical(labels.dtype) and labels.has_nulls()
        labels = labels.to_physical().cast(pl.Int64, strict=False)
        labels = labels.fill_null(-1) if may_be_empty else labels
    return None if labels.has_nulls() else labels.to_numpy()
