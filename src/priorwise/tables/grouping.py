"""Reducing rows in memory by group: quickly, and to the same digits every time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.models.statistics import Moments
from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.blocks import BLOCK_CELLS
from priorwise.tables.numbering import Groups, with_room

Function = Literal["sum", "count", "len", "mean", "squares", "min", "max"]
Numbers = Callable[[slice], Mapping[str, Array]]
"""The columns of floats for a block of rows, with NaN where one is missing."""

_ROWS_A_GROUP = 8  # with fewer, the work on the groups would outgrow the work on the rows
_MOMENTS = {"count", "mean", "squares"}
_BETTER = {"min": np.minimum, "max": np.maximum}
_START = {"min": np.inf, "max": -np.inf}


class Aggregate(NamedTuple):
    """The column ``name`` of a reduction is this function of column ``of``, without its gaps.

    "squares" is the sum of squares about the mean. In memory, a column of ``weights`` may
    count for it, the count and the mean.
    """

    name: str
    function: Function
    of: str = ""
    weights: str = ""

    @property
    def source(self) -> tuple[str, str]:
        return self.of, self.weights

    @property
    def expression(self) -> nw.Expr:
        """The same for a database, which for "squares" gives the variance."""
        if self.function == "len":
            return nw.len().alias(self.name)
        function = "var" if self.function == "squares" else self.function
        found: nw.Expr = getattr(nw.col(self.of), function)()
        return found.alias(self.name)


class Aggregation:
    """The ``wanted`` columns for each of the ``groups``, whose rows are added piece by piece."""

    def __init__(self, groups: Groups, wanted: Sequence[Aggregate]) -> None:
        self.groups, self.wanted = groups, wanted
        self._columns = {
            source: _Column({each.function for each in wanted if each.source == source})
            for source in dict.fromkeys(each.source for each in wanted)
        }

    @quiet
    def add(self, rows: pl.DataFrame, numbers: Numbers) -> None:
        """Add rows with these labels, in blocks that stay in the cache."""
        group = self.groups.numbers(rows)
        for start in range(0, max(len(group), 1), BLOCK_CELLS):
            block = slice(start, start + BLOCK_CELLS)
            found = numbers(block)
            for names, column in self._columns.items():
                values = (found[name] for name in names if name)
                column.add(_Block.of(group[block], *values), self.groups.size)

    @quiet
    def table(self) -> pl.DataFrame:
        """A row for each group, with its labels. One with no numbers has 0 in every column."""
        size, used = self.groups.size, self.groups.used
        columns = self.groups.labels()
        for each in self.wanted:
            found = self._columns[each.source].result(each.function, size)
            columns.append(pl.Series(each.name, found if len(used) == size else found.take(used)))
        return pl.DataFrame(columns)


def aggregated(
    rows: pl.DataFrame, keys: Sequence[str], wanted: Sequence[Aggregate]
) -> pl.DataFrame:
    """An `Aggregation` of one table."""
    names = {name for each in wanted for name in each.source if name}
    columns = {name: rows[name].to_numpy().astype(float, copy=False) for name in names}
    aggregation = Aggregation(Groups(keys), wanted)
    aggregation.add(rows, lambda block: {name: found[block] for name, found in columns.items()})
    return aggregation.table()


class _Block(NamedTuple):
    """Some rows' numbers, each with its group."""

    group: Array
    values: Array | None = None
    weights: Array | None = None

    @classmethod
    def of(cls, group: Array, *columns: Array) -> "_Block":
        if not columns or not (missing := np.isnan(columns[0])).any():
            return cls(group, *columns)
        known = np.flatnonzero(~missing)
        return cls(*(column.take(known) for column in (group, *columns)))

    def weighed(self, terms: Array) -> Array:
        return terms if self.weights is None else terms * self.weights

    def add_to(self, totals: Array, terms: Array | None) -> None:
        """Add each row's term to its group's total, where None stands for 1."""
        if len(totals) <= BLOCK_CELLS / 4:  # summing block by block keeps rounding small
            totals += np.bincount(self.group, terms, len(totals))
        else:
            np.add.at(totals, self.group, 1.0 if terms is None else terms)


class _Column:
    """The ``functions`` of one column so far, for each group."""

    def __init__(self, functions: set[str]) -> None:
        self.held = {name: np.zeros(0) for name in functions - _MOMENTS}
        self.spread = _Spread() if functions & _MOMENTS else None

    def add(self, block: _Block, size: int) -> None:
        for name, held in self.held.items():
            held = self.held[name] = with_room(held, size, _START.get(name, 0.0))
            if name in _BETTER:
                _BETTER[name].at(held, block.group, block.values)  # type: ignore[arg-type]
            else:
                block.add_to(held, block.values)
        if self.spread:
            self.spread.add(block, size)

    def result(self, function: str, size: int) -> Array:
        if self.spread and function in _MOMENTS:
            return self.spread.result(function, size)
        found = self.held[function][:size]
        return np.where(found == _START[function], 0.0, found) if function in _START else found


class _Spread:
    """Counts, means and centred sums of squares, from two passes over each run of blocks."""

    def __init__(self) -> None:
        self._count, self._total = np.zeros(0), np.zeros(0)
        self._waiting: list[_Block] = []
        self._waiting_rows = 0
        # A mean is a distance from an origin among the values, so that merging keeps its digits.
        self._origin, self._moments = np.zeros(0), Moments()

    def add(self, block: _Block, size: int) -> None:
        self._count, self._total = (with_room(v, size, 0.0) for v in (self._count, self._total))
        block.add_to(self._count, block.weights)
        block.add_to(self._total, block.weighed(block.values))  # type: ignore[arg-type]
        self._waiting.append(block)
        self._waiting_rows += len(block.group)
        if self._waiting_rows >= _ROWS_A_GROUP * size:
            self._finish_run(size)

    def result(self, function: str, size: int) -> Array:
        if self._waiting:
            self._finish_run(size)
        found = self._moments
        if function == "mean":
            return np.asarray(found.mean + self._origin)
        return np.asarray(found.weight if function == "count" else found.squares)

    def _finish_run(self, size: int) -> None:
        count = self._count[:size]
        divisor = np.where(count > 0, count, 1.0)
        origin, (drift, squares) = self._total[:size] / divisor, np.zeros((2, size))
        for block in self._waiting:
            deviation = block.values - origin.take(block.group)
            block.add_to(drift, weighed := block.weighed(deviation))
            block.add_to(squares, weighed * deviation)
        shift = drift / divisor  # the first pass's rounding, which a large mean magnifies
        new = Moments(0.0, count, shift, np.maximum(squares - drift * shift, 0))
        self._origin, self._moments = (
            self._merged(origin, new) if len(self._origin) else (origin, new)
        )
        self._count, self._total, self._waiting, self._waiting_rows = (
            np.zeros(0),
            np.zeros(0),
            [],
            0,
        )

    def _merged(self, origin: Array, new: Moments) -> tuple[Array, Moments]:
        earlier, weight, mean, squares = (
            np.pad(held, (0, len(origin) - len(held)))
            for held in (
                self._origin,
                self._moments.weight,
                self._moments.mean,
                self._moments.squares,
            )
        )
        common = np.where(weight > new.weight, earlier, origin)
        old = Moments(0.0, weight, earlier - common + mean, squares)
        return common, old + Moments(0.0, new.weight, origin - common + new.mean, new.squares)
