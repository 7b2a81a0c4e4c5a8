"""Giving each row in memory the number of its group, so that a sum is a `bincount`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.repeats import Register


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
    cell, cells = np.zeros(0, np.intp), 1
    for column in labels:
        if (key := _as_integers(column)) is None:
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


def _as_integers(labels: pl.Series) -> Array | None:
    stored = labels.to_physical()
    if not (stored.dtype.is_integer() or stored.dtype == pl.Boolean):
        return None
    integers = stored.cast(pl.Int64, strict=False)
    return None if integers.has_nulls() or integers.is_empty() else integers.to_numpy()
