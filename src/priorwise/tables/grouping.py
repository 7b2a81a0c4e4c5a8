"""Reducing rows in memory by group: quickly, and to the same digits every time."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.models.statistics import Moments
from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.blocks import BLOCK_CELLS, run_all
from priorwise.tables.numbering import Groups

Function = Literal["sum", "count", "len", "mean", "squares", "min", "max"]

_THREADED_ROWS = 100_000
_MOMENTS = {"count", "mean", "squares"}
_BETTER = {"min": np.minimum, "max": np.maximum}
_START = {"min": np.inf, "max": -np.inf}


class Aggregate(NamedTuple):
    """The column ``name`` of a reduction is this function of column ``of``, without its nulls.

    "squares" is the sum of squares about the mean. In memory, a column of ``weights`` may
    count for it, the count and the mean.
    """

    name: str
    function: Function
    of: str = ""
    weights: str = ""

    @property
    def expression(self) -> nw.Expr:
        """The same for a database, which for "squares" gives the variance."""
        if self.function == "len":
            return nw.len().alias(self.name)
        function = "var" if self.function == "squares" else self.function
        found: nw.Expr = getattr(nw.col(self.of), function)()
        return found.alias(self.name)


class Aggregation:
    """The ``wanted`` columns for each group of rows, which are added piece by piece."""

    def __init__(self, keys: Sequence[str], wanted: Sequence[Aggregate]) -> None:
        self.groups, self.wanted = Groups(keys), wanted
        self._columns = {
            source: _Column({each.function for each in wanted if each[2:] == source})
            for source in dict.fromkeys(each[2:] for each in wanted)
        }

    @quiet
    def add(self, rows: pl.DataFrame) -> None:
        group, size = self.groups.numbers(rows), self.groups.size
        touched: Any = slice(size)
        if size > 3 * len(group):  # work on all the groups would outgrow the work on the rows
            touched, group = np.unique(group, return_inverse=True)
            size = len(touched)
        for names, column in self._columns.items():
            column.make_room(self.groups.size)
            column.add(touched, _Piece.of(group, size, *(rows[name] for name in names if name)))

    def table(self) -> pl.DataFrame:
        """A row for each group, with its labels. One with no numbers has 0 in every column."""
        size = self.groups.size
        return self.groups.table(
            **{a.name: self._columns[a[2:]].result(a.function, size) for a in self.wanted}
        )


def aggregated(
    rows: pl.DataFrame, keys: Sequence[str], wanted: Sequence[Aggregate]
) -> pl.DataFrame:
    """An `Aggregation` of one piece."""
    aggregation = Aggregation(keys, wanted)
    aggregation.add(rows)
    return aggregation.table()


class _Piece(NamedTuple):
    """Some rows' numbers, each with its group among ``size``."""

    group: Array
    size: int
    values: Any = None
    weights: Any = None

    @classmethod
    def of(cls, group: Array, size: int, *columns: pl.Series) -> "_Piece":
        if columns and columns[0].has_nulls():
            known = columns[0].is_not_null()
            group = group.take(np.flatnonzero(known.to_numpy()))
            columns = tuple(column.filter(known) for column in columns)
        return cls(group, size, *(column.cast(pl.Float64).to_numpy() for column in columns))

    @property
    def is_long(self) -> bool:
        return len(self.group) > _THREADED_ROWS

    def sums(self, terms: Callable[[slice], Sequence[Array | None]]) -> list[Array]:
        """Each group's sum of each term, where None stands for 1."""
        length = max(BLOCK_CELLS, 2 * self.size)  # adding block by block keeps rounding small

        def block(start: int) -> list[Array]:
            rows = slice(start, start + length)
            return [np.bincount(self.group[rows], term, self.size) for term in terms(rows)]

        blocks = run_all(block, range(0, max(len(self.group), 1), length), self.is_long)
        return [sum(rest, first) for first, *rest in zip(*blocks, strict=True)]

    def moments(self) -> tuple[Array, Array, Array, Array]:
        """The count, the mean as a rough one and the rest, and the centred sum of squares."""

        def weighed(terms: Array, rows: slice) -> Array:
            return terms if self.weights is None else terms * self.weights[rows]

        def totals(rows: slice) -> list[Array | None]:
            count = None if self.weights is None else self.weights[rows]
            return [count, weighed(self.values[rows], rows)]

        def deviations(rows: slice) -> list[Array]:
            deviation = self.values[rows] - rough.take(self.group[rows])
            drift = weighed(deviation, rows)
            return [drift, drift * deviation]

        count, total = self.sums(totals)
        divisor = np.where(count > 0, count, 1.0)
        rough = total / divisor
        drift, squares = self.sums(deviations)
        shift = drift / divisor  # the first pass's rounding, which a large mean magnifies
        return count, rough, shift, np.maximum(squares - drift * shift, 0)

    def extreme(self, side: str) -> Array:
        found = np.full(self.size, _START[side])
        _BETTER[side].at(found, self.group, self.values)
        return found


class _Column:
    """The ``functions`` of one column so far, for each group."""

    def __init__(self, functions: set[str]) -> None:
        names = {*functions, *_MOMENTS, "origin"} if functions & _MOMENTS else functions
        self.held = {name: np.zeros(0) for name in names}
        self.is_empty = True

    def make_room(self, groups: int) -> None:
        for name, old in self.held.items():
            if len(old) < groups:
                self.held[name] = np.full(max(groups, 2 * len(old)), _START.get(name, 0.0))
                self.held[name][: len(old)] = old

    def add(self, touched: Any, piece: _Piece) -> None:
        """``touched`` picks out the groups that the piece numbers."""
        held = self.held
        for name in held.keys() & {"sum", "len"}:
            held[name][touched] += piece.sums(
                lambda rows: [None if piece.values is None else piece.values[rows]]
            )[0]
        sides = [side for side in _BETTER if side in held]
        for side, found in zip(sides, run_all(piece.extreme, sides, piece.is_long), strict=True):
            held[side][touched] = _BETTER[side](held[side][touched], found)
        if "mean" in held:
            self._merge_moments(touched, piece)
        self.is_empty = False

    def _merge_moments(self, touched: Any, piece: _Piece) -> None:
        """A mean is held as a distance from the group's first, so that merges keep its digits."""
        held, (count, origin, mean, squares) = self.held, piece.moments()
        if not self.is_empty:
            before = Moments(weight=held["count"][touched], mean=held["mean"][touched])
            rough, origin = origin, np.where(before.weight > 0, held["origin"][touched], origin)
            merged = before + Moments(weight=count, mean=rough - origin + mean, squares=squares)
            count, mean, squares = merged.weight, merged.mean, merged.squares
        held["count"][touched], held["origin"][touched], held["mean"][touched] = count, origin, mean
        held["squares"][touched] += squares

    def result(self, function: str, groups: int) -> Array:
        self.make_room(groups)
        found = self.held[function][:groups]
        if function == "mean":
            return found + self.held["origin"][:groups]
        return np.where(found == _START[function], 0.0, found) if function in _START else found
