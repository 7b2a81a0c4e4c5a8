"""Reducing rows in memory by group: quickly, and to the same digits every time."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.blocks import BLOCK_CELLS, run_all
from priorwise.tables.numbering import numbered

_THREADED_ROWS = 100_000


class Aggregate(NamedTuple):
    """The column ``name`` of a reduction is this function of column ``of``, without its nulls."""

    name: str
    function: Literal["sum", "count", "mean", "var", "min", "max", "len"]
    of: str = ""

    @property
    def expression(self) -> nw.Expr:
        """The same, for any other engine."""
        found = nw.len() if self.function == "len" else getattr(nw.col(self.of), self.function)()
        return found.alias(self.name)


class Groups:
    """The groups that the columns ``keys`` make of some rows. With no keys there is one."""

    def __init__(self, rows: pl.DataFrame, keys: Sequence[str]) -> None:
        self.each, self.size, self._labels = np.zeros(rows.height, np.intp), 1, []
        if keys:
            labels = rows[list(keys)]
            self.each, examples = numbered(labels)
            self.size, self._labels = len(examples), labels[examples].get_columns()

    def column(self, values: Array | pl.Series) -> "Column":
        if isinstance(values, np.ndarray):
            return Column(values, self.each, self.size)
        numbers = values.cast(pl.Float64)
        if not numbers.has_nulls():
            return Column(numbers.to_numpy(), self.each, self.size)
        known = np.flatnonzero(numbers.is_not_null().to_numpy())
        return Column(numbers.drop_nulls().to_numpy(), self.each.take(known), self.size)

    def table(self, **columns: Array) -> pl.DataFrame:
        """The labels of each group, beside ``columns``."""
        return pl.DataFrame([*self._labels, *map(pl.Series, columns, columns.values())])


class Column:
    """Numbers, each with the number of its group. A group with none has 0 for every answer."""

    def __init__(self, values: Array, group: Array, groups: int) -> None:
        self.values, self.group, self.groups = values, group, groups

    def _sums(self, terms: Callable[[slice], Sequence[Array | None]]) -> list[Array]:
        """Each group's sum of each term. Adding block by block keeps rounding small."""
        length = max(BLOCK_CELLS, 2 * self.groups)
        starts = range(0, max(len(self.group), 1), length)

        def block(start: int) -> list[Array]:
            rows = slice(start, start + length)
            return [np.bincount(self.group[rows], term, self.groups) for term in terms(rows)]

        blocks = run_all(block, starts, len(self.group) > _THREADED_ROWS)
        return [sum(parts, 0.0) for parts in zip(*blocks, strict=True)]  # type: ignore[misc]

    def sum(self) -> Array:
        return self._sums(lambda rows: [self.values[rows]])[0]

    def count(self) -> Array:
        return self._first_pass[0]

    def mean(self) -> Array:
        return self._second_pass[0]

    def var(self) -> Array:
        return np.asarray(self._second_pass[1] / np.maximum(self.count() - 1, 1))

    def min(self) -> Array:
        return self._extremes[0]

    def max(self) -> Array:
        return self._extremes[1]

    def len(self) -> Array:
        return self._sums(lambda rows: [None])[0]

    @cached_property
    def _first_pass(self) -> list[Array]:
        return self._sums(lambda rows: [None, self.values[rows]])

    @cached_property
    def _second_pass(self) -> tuple[Array, Array]:
        """The mean, free of the first pass's rounding, and the sum of squares about it."""
        count = np.maximum(self.count(), 1)
        rough = self._first_pass[1] / count

        def deviations(rows: slice) -> list[Array]:
            deviation = self.values[rows] - rough.take(self.group[rows])
            return [deviation, deviation * deviation]

        drift, squares = self._sums(deviations)
        shift = drift / count
        return rough + shift, np.maximum(squares - drift * shift, 0)

    @cached_property
    def _extremes(self) -> list[Array]:
        def extreme(side: tuple[np.ufunc, float]) -> Array:
            better, worst = side
            found = np.full(self.groups, worst)
            better.at(found, self.group, self.values)
            return np.where(found == worst, 0.0, found)

        sides = [(np.minimum, np.inf), (np.maximum, -np.inf)]
        return run_all(extreme, sides, len(self.group) > _THREADED_ROWS)


@quiet
def aggregated(
    rows: pl.DataFrame, keys: Sequence[str], wanted: Sequence[Aggregate]
) -> pl.DataFrame:
    """A row for each group, with its labels and the ``wanted`` columns."""
    groups = Groups(rows, keys)
    columns = {name: groups.column(rows[name]) for name in {each.of for each in wanted} - {""}}
    columns[""] = groups.column(groups.each)
    return groups.table(**{name: getattr(columns[of], function)() for name, function, of in wanted})
