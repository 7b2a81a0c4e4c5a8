"""Giving each row in memory the number of its group, so that a sum is a `bincount`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array
from priorwise.numerics.repeats import Register
from priorwise.tables.cells import Cells
from priorwise.tables.reading.labels import plain_integers

_CELLS_A_GROUP, _SPARE_CELLS = 6, 4000


class Groups:
    """The groups that columns of labels make of rows, which may come in pieces.

    Groups are numbered by their `Cells` for as long as that works, and then by hashing.
    So some numbers below ``size`` may be unused. With no columns there is one group.
    Text in the columns ``spelled`` is held as integers, for as long as it plainly is.
    """

    def __init__(self, keys: Sequence[str], spelled: Sequence[str] = ()) -> None:
        self.keys, self._spelled, self.size = list(keys), set(spelled), 0 if keys else 1
        self._cells: Cells | None = None
        self._used = np.ones(self.size, bool)
        self._labels: list[pl.DataFrame] = []
        self._register = Register(0)

    def numbers(self, rows: pl.DataFrame) -> Array:
        """The group of each row, counted from 0."""
        if not self.keys:
            return np.zeros(rows.height, np.intp)
        if not self.size:
            self._labels = [pl.DataFrame([rows[key].clear() for key in self.keys])]
            self._spelled &= {key for key in self.keys if rows[key].dtype == pl.String}
        if not rows.height:
            return np.zeros(0, np.intp)
        labels = [self._compact(rows[key]) for key in self.keys]
        if not self.size:
            self._cells, self._labels = Cells.suiting(labels), []
        if (numbers := self._placed(labels)) is None:
            numbers = self._hashed(labels)
            self._used = with_room(self._used, self.size, False)
            self._used[numbers] = True
        return numbers

    @property
    def spelled_keys(self) -> frozenset[str]:
        """The columns whose `labels` are integers that were read as text."""
        return frozenset(self._spelled if self.size else ())

    @property
    def used(self) -> Array:
        """The numbers that some row has."""
        return np.flatnonzero(self._used)

    def labels(self, coded: bool = False) -> list[pl.Series]:
        """The labels of the numbers `used`. With ``coded``, the last column may be an Enum."""
        if self._cells:
            return self._cells.labels(self.used, coded)
        if not self.keys:
            return []
        table, used = pl.concat(self._labels, rechunk=True), self._used[: self.size]
        return (table if used.all() else table.filter(used)).get_columns()

    def _compact(self, column: pl.Series) -> pl.Series:
        if column.name not in self._spelled:
            return column
        if (integers := plain_integers(column)) is not None:
            return integers
        self._spelled.remove(column.name)
        if self.size:
            self._leave_cells()
            self._labels = [pl.concat(self._labels).cast({column.name: pl.String})]
            self._register = Register(0)
        return column

    def _placed(self, labels: list[pl.Series]) -> Array | None:
        """The rows' cells, unless the table cannot hold them, or would be mostly empty."""
        if not self._cells or not (placed := self._cells.placed(labels)):
            return None
        cells, numbers = placed
        used = np.zeros(cells.size, bool)
        used[: self.size] = self._used
        used[numbers] = True
        if cells.size > _CELLS_A_GROUP * np.count_nonzero(used) + _SPARE_CELLS:
            return None
        self._cells, self.size, self._used = cells, cells.size, used
        return numbers

    def _leave_cells(self) -> None:
        if self._cells and self.size:
            self._labels = [pl.DataFrame(self._cells.labels(np.arange(self.size)))]
        self._cells = None

    def _hashed(self, labels: list[pl.Series]) -> Array:
        self._leave_cells()
        hashes = _hashes(labels)
        if not self._register.size:
            self._register = Register(len(hashes))
            if self.size:
                self._register.know(_hashes(pl.concat(self._labels).get_columns()))
        numbers, examples = self._register.numbers(hashes)
        self._labels.append(pl.DataFrame(labels)[examples])
        self.size += len(examples)
        return numbers


def numbered(rows: pl.DataFrame, keys: Sequence[str]) -> tuple[pl.DataFrame, Array]:
    """The labels of each group, and each row's place among them."""
    groups = Groups(keys)
    numbers = groups.numbers(rows)
    if len(used := groups.used) < groups.size:
        places = np.empty(groups.size, np.intp)
        places[used] = np.arange(len(used))
        numbers = places.take(numbers)
    return pl.DataFrame(groups.labels()), numbers


def with_room(array: Array, size: int, fill: float) -> Array:
    """The array, lengthened to at least ``size``, in steps that keep the copying linear."""
    if size <= len(array):
        return array
    length = max(size, len(array) * 5 // 4)
    longer = np.full(length, fill, array.dtype) if fill else np.zeros(length, array.dtype)
    longer[: len(array)] = array
    return longer


def _hashes(labels: list[pl.Series]) -> list[Array]:
    """128 bits for each label, which no two will share."""
    return [column.hash(seed).to_numpy() for column in labels for seed in (0, 1)]
