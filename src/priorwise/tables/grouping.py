"""Reducing rows in memory by group: quickly, and to the same digits every time."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.models.statistics import Moments
from priorwise.numerics.arrays import Array, Real, all_of, quiet
from priorwise.numerics.blocks import BLOCK_CELLS
from priorwise.numerics.threads import run_all
from priorwise.tables.numbering import Groups, with_room
from priorwise.tables.rows import Some

Function = Literal["sum", "count", "len", "mean", "squares", "min", "max"]
Numbers = Callable[[slice], Mapping[str, Array | Some]]
"""The columns of floats for a block of rows, with NaN where one is missing."""

_ROWS_A_GROUP = 8  # with fewer, the work on the groups would outgrow the work on the rows
_FEW_GROUPS = BLOCK_CELLS // 4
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
        self._waiting_rows = 0

    @quiet
    def add(self, rows: pl.DataFrame, numbers: Numbers) -> None:
        """Add rows with these labels.

        With few groups, a block of rows fits the cache. With many, the groups' totals must,
        so a long run of rows is added to one total at a time.
        """
        group = self.groups.numbers(rows)
        are_many = self.groups.size > _FEW_GROUPS

        def blocks(start: int) -> list[_Block]:
            block = slice(start, start + length)
            found = numbers(block)
            return [
                _Block.of(group[block], *(found[name] for name in source if name))
                for source in self._columns
            ]

        length = max(BLOCK_CELLS, max(-(-len(group) // 2), 2 * self.groups.size) * are_many)
        starts = range(0, max(len(group), 1), length)
        for found in run_all(blocks, starts, True) if are_many else map(blocks, starts):
            for column, block in zip(self._columns.values(), found, strict=True):
                column.waiting.append(block)
            if not are_many:
                self._add_waiting()
        self._waiting_rows += len(group) * are_many
        if self._waiting_rows >= _ROWS_A_GROUP * self.groups.size:
            self._add_waiting()

    def _add_waiting(self) -> None:
        size, self._waiting_rows = self.groups.size, 0
        columns = [column for column in self._columns.values() if column.waiting]
        passes = [task for column in columns for task in column.first_passes(size)]
        run_all(operator.call, passes, size > _FEW_GROUPS)
        for column in columns:
            column.finish(size)

    @quiet
    def table(self, coded: bool = False) -> pl.DataFrame:
        """A row for each group, with its labels. One with no numbers has 0 in every column."""
        self._add_waiting()
        size, used = self.groups.size, self.groups.used
        columns = self.groups.labels(coded)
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
    """Some rows' numbers, each with its group. One float stands for them all."""

    group: Array
    values: Real = 1.0
    weights: Real = 1.0

    @classmethod
    def of(cls, group: Array, values: Real = 1.0, weights: Real = 1.0) -> _Block:
        """The rows that have a value."""
        kept, values = values if isinstance(values, Some) else (True, values)
        if np.ndim(values) and np.isnan(values.min(initial=0)):
            kept = kept & ~np.isnan(values)
        if all_of(kept):
            return cls(group, values, weights)
        rows = np.flatnonzero(kept)
        return cls(*(v.take(rows) if np.ndim(v) else v for v in (group, values, weights)))

    def weighed(self, terms: Real) -> Real:
        return terms * self.weights if np.ndim(self.weights) else terms

    def add_to(self, totals: Array, terms: Real) -> None:
        if len(totals) > max(2 * len(self.group), _FEW_GROUPS):
            np.add.at(totals, self.group, terms)
        else:  # which lets other threads run, and by summing in blocks keeps rounding small
            totals += np.bincount(self.group, terms if np.ndim(terms) else None, len(totals))


class _Column:
    """The ``functions`` of one column so far, for each group, and blocks that are waiting."""

    def __init__(self, functions: set[str]) -> None:
        self.waiting: list[_Block] = []
        self._held = {name: np.zeros(0) for name in sorted(functions - _MOMENTS)}
        self._has_moments = bool(functions & _MOMENTS)
        # A mean is a distance from an origin among the values, so that merging keeps its digits.
        self._origin, self._moments = np.zeros(0), Moments()

    def first_passes(self, size: int) -> list[Callable[[], None]]:
        """Tasks that may run together, before `finish`."""
        if self._has_moments:
            self._held |= {"weight": np.zeros(0), "weighed": np.zeros(0)}
        return [partial(self._add, name, size) for name in self._held]

    def _add(self, name: str, size: int) -> None:
        held = self._held[name] = with_room(self._held[name], size, _START.get(name, 0.0))
        for block in self.waiting:
            if name in _BETTER:
                _BETTER[name].at(held, block.group, block.values)
            else:
                block.add_to(
                    held, block.weights if name == "weight" else block.weighed(block.values)
                )

    def finish(self, size: int) -> None:
        if self._has_moments:
            run = self._second_pass(size)
            self._origin, self._moments = self._merged(*run) if len(self._origin) else run
        self.waiting = []

    def result(self, function: str, size: int) -> Array:
        if function == "mean":
            return np.asarray(self._moments.mean + self._origin)
        if function in _MOMENTS:
            return np.asarray(
                self._moments.weight if function == "count" else self._moments.squares
            )
        found = self._held[function][:size]
        return np.where(found == _START[function], 0.0, found) if function in _START else found

    def _second_pass(self, size: int) -> tuple[Array, Moments]:
        """The waiting rows' rough means, and their moments about those."""
        count, are_many = self._held["weight"][:size], size > _FEW_GROUPS
        divisor = np.where(count > 0, count, 1.0)
        origin, sums = self._held["weighed"][:size] / divisor, np.zeros((2, size))

        def deviations(block: _Block) -> tuple[Array, Array]:
            deviation = origin.take(block.group)
            np.subtract(block.values, deviation, out=deviation)
            return (weighed := block.weighed(deviation)), weighed * deviation

        def add(power: int) -> None:
            for block, found in zip(self.waiting, terms, strict=True):
                block.add_to(sums[power], found[power])

        terms = run_all(deviations, self.waiting, are_many)
        run_all(add, range(2), are_many)
        drift, squares = sums
        shift = drift / divisor  # the first pass's rounding, which a large mean magnifies
        return origin, Moments(0.0, count, shift, np.maximum(squares - drift * shift, 0))

    def _merged(self, origin: Array, new: Moments) -> tuple[Array, Moments]:
        old, more = self._moments, np.zeros(len(origin) - len(self._origin))
        earlier, weight, mean, squares = (
            np.concatenate([held, more])
            for held in (self._origin, old.weight, old.mean, old.squares)
        )
        common = np.where(weight > new.weight, earlier, origin)
        old = Moments(0.0, weight, earlier - common + mean, squares)
        return common, old + Moments(0.0, new.weight, origin - common + new.mean, new.squares)
