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
_ROWS_A_GROUP = 8  # with fewer, the work on the groups would outgrow the work on the rows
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
    """The ``wanted`` columns for each group of rows, which are added piece by piece."""

    def __init__(self, keys: Sequence[str], wanted: Sequence[Aggregate]) -> None:
        self.groups, self.wanted = Groups(keys), wanted
        self._columns = {
            source: _Column({each.function for each in wanted if each.source == source})
            for source in dict.fromkeys(each.source for each in wanted)
        }
        self._waiting: list[tuple[Array, pl.DataFrame]] = []

    def add(self, rows: pl.DataFrame) -> None:
        used = {name for source in self._columns for name in source if name}
        self._waiting.append((self.groups.numbers(rows), pl.DataFrame([rows[n] for n in used])))
        if sum(len(group) for group, _ in self._waiting) >= _ROWS_A_GROUP * self.groups.size:
            self._reduce_waiting()

    @quiet
    def _reduce_waiting(self) -> None:
        numbers, tables = zip(*self._waiting, strict=True)
        group = np.concatenate(numbers) if len(numbers) > 1 else numbers[0]
        rows, self._waiting = pl.concat(tables), []
        for names, column in self._columns.items():
            column.add(_Piece.of(group, self.groups.size, *(rows[name] for name in names if name)))

    def table(self) -> pl.DataFrame:
        """A row for each group, with its labels. One with no numbers has 0 in every column."""
        if self._waiting:
            self._reduce_waiting()
        found = {
            each.name: self._columns[each.source].result(each.function) for each in self.wanted
        }
        return self.groups.table(**found)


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
        return [
            sum(rest, first.astype(float, copy=False)) for first, *rest in zip(*blocks, strict=True)
        ]

    def total(self) -> Array:
        """The sum of the values or, with none, the number of rows."""
        return self.sums(lambda rows: [None if self.values is None else self.values[rows]])[0]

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
        self.functions = functions
        self.held: dict[str, Array] = {}

    def add(self, piece: _Piece) -> None:
        found = {name: piece.total() for name in self.functions & {"sum", "len"}}
        sides = [side for side in _BETTER if side in self.functions]
        found |= zip(sides, run_all(piece.extreme, sides, piece.is_long), strict=True)
        if self.functions & _MOMENTS:
            found |= zip(("count", "origin", "mean", "squares"), piece.moments(), strict=True)
        if self.held:
            known = len(next(iter(self.held.values())))
            _merge_into({name: values[:known] for name, values in found.items()}, self.held)
        self.held = found

    def result(self, function: str) -> Array:
        found = self.held[function]
        if function == "mean":
            return np.asarray(found + self.held["origin"])
        return np.where(found == _START[function], 0.0, found) if function in _START else found


def _merge_into(new: dict[str, Array], old: dict[str, Array]) -> None:
    for name in new.keys() & {"sum", "len", *_BETTER}:
        _BETTER.get(name, np.add)(new[name], old[name], out=new[name])
    if "mean" not in new:
        return
    # A mean is a distance from an origin among the values, so that merging keeps its digits.
    origin = np.where(old["count"] > new["count"], old["origin"], new["origin"])
    first, second = (
        Moments(0.0, part["count"], part["origin"] - origin + part["mean"], part["squares"])
        for part in (old, new)
    )
    both = first + second
    new["count"][:], new["mean"][:], new["squares"][:] = both.weight, both.mean, both.squares
    new["origin"][:] = origin
