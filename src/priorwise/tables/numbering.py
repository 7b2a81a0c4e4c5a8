"""Giving each row in memory the number of its group, so that a sum is a `bincount`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.repeats import Register

_SAMPLE, _FEW_LABELS = 1000, 100


class Groups:
    """The groups that the columns ``keys`` make of rows, which may come in pieces.

    With no keys there is one group.
    """

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys, self.size = list(keys), 0 if keys else 1
        self._labels: list[pl.DataFrame] = []
        self._register = Register(2 * len(keys))

    def numbers(self, rows: pl.DataFrame) -> Array:
        """The group of each row, counted from 0."""
        if not self.keys:
            return np.zeros(rows.height, np.intp)
        labels = rows[self.keys]
        found = None if self.size else _by_position(labels)
        if found is None:
            if self._register.size < self.size:
                self._register.know(_hashes(pl.concat(self._labels)))
            found = self._register.numbers(_hashes(labels))
        numbers, examples = found
        self._labels.append(labels[examples])
        self.size += len(examples)
        return numbers

    def table(self, **columns: Array) -> pl.DataFrame:
        """The labels of each group, beside ``columns``."""
        labels = pl.concat(self._labels, rechunk=True).get_columns() if self.keys else []
        return pl.DataFrame([*labels, *map(pl.Series, columns, columns.values())])


def _hashes(labels: pl.DataFrame) -> list[Array]:
    """128 bits for each label, which no two will share."""
    return [column.hash(seed).to_numpy() for column in labels for seed in (0, 1)]


def _by_position(labels: pl.DataFrame) -> tuple[Array, Array] | None:
    """Integers that lie close together name cells of a table, which keeps them in order."""
    if pl.Object in labels.dtypes or not any(map(_is_integer, labels)):
        return None
    cell, cells = np.zeros(0, np.intp), 1
    for column in labels:
        key = _as_integers(column)
        if key is None and column.head(_SAMPLE).n_unique() <= _FEW_LABELS:
            key = Register(2).numbers(_hashes(column.to_frame()))[0]
        if key is None or not len(key):
            return None
        low = int(key.min())
        span = int(key.max()) - low + 1
        if (cells := cells * span) > 2 * labels.height + 1000:
            return None
        position = key - low if low else key
        cell = cell * span + position if len(cell) else position
    example = np.full(cells, -1)
    example[cell] = np.arange(labels.height, dtype=np.uint32)
    used = example >= 0
    return cell if used.all() else blockwise((np.cumsum(used) - 1).take, cell), example[used]


def _is_integer(labels: pl.Series) -> bool:
    return labels.dtype == pl.Boolean or labels.to_physical().dtype.is_integer()


def _as_integers(labels: pl.Series) -> Array | None:
    if not _is_integer(labels):
        return None
    integers = labels.to_physical().cast(pl.Int64, strict=False)
    return None if integers.has_nulls() else integers.to_numpy()
