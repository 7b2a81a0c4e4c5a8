"""Reducing rows in memory by group: quickly, and to the same digits every time."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.blocks import BLOCK_CELLS, run_all
from priorwise.tables.numbering import Groups

_THREADED_ROWS = 100_000
_CENTRED = ("count", "centre", "drift", "squares")
_KEPT = {"mean": _CENTRED, "var": _CENTRED, "len": ("count",)} | {
    name: (name,) for name in ("sum", "count", "min", "max")
}
_BETTER = {"min": np.minimum, "max": np.maximum}
_START = {"min": np.inf, "max": -np.inf}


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


class Aggregation:
    """The ``wanted`` columns for each group of rows, which are added piece by piece."""

    def __init__(self, keys: Sequence[str], wanted: Sequence[Aggregate]) -> None:
        self.groups, self.wanted = Groups(keys), wanted
        self._columns = {
            name: _Column({each.function for each in wanted if each.of == name})
            for name in dict.fromkeys(each.of for each in wanted)
        }

    @quiet
    def add(self, rows: pl.DataFrame) -> None:
        every_row = self.groups.numbers(rows)
        for name, column in self._columns.items():
            group, values = every_row, rows[name].cast(pl.Float64) if name else pl.Series([0.0])
            if values.has_nulls():
                group = group.take(np.flatnonzero(values.is_not_null().to_numpy()))
            column.add(group, values.drop_nulls().to_numpy(), self.groups.size)

    @quiet
    def table(self) -> pl.DataFrame:
        """A row for each group, with its labels. One with no numbers has 0 in every column."""
        size = self.groups.size
        found = {name: self._columns[of].result(how, size) for name, how, of in self.wanted}
        return self.groups.table(**found)


class _Column:
    """What one column's ``functions`` need to keep, for each group.

    A mean and a variance come from deviations about the group's mean in the first piece
    that has it, so that a large mean costs no digits.
    """

    def __init__(self, functions: set[str]) -> None:
        kept = {name for function in functions for name in _KEPT[function]}
        self.held = {name: np.zeros(0) for name in kept}

    def add(self, group: Array, values: Array, groups: int) -> None:
        held = self._widened(groups)
        if "centre" in held:
            self._centre_newcomers(group, values, groups)

        def terms(rows: slice) -> dict[str, Array | None]:
            found = {"count": None, "sum": values[rows]}
            if "centre" in held:
                found["drift"] = deviation = values[rows] - held["centre"].take(group[rows])
                found["squares"] = deviation * deviation
            return {name: term for name, term in found.items() if name in held}

        _add_sums(held, group, terms)
        sides = [name for name in _BETTER if name in held]
        threads = len(group) > _THREADED_ROWS
        run_all(lambda side: _BETTER[side].at(held[side], group, values), sides, threads)

    def _widened(self, groups: int) -> dict[str, Array]:
        """Views of what is held, with room for ``groups``."""
        for name, old in self.held.items():
            if len(old) < groups:
                self.held[name] = np.full(max(groups, 2 * len(old)), _START.get(name, 0.0))
                self.held[name][: len(old)] = old
        return {name: array[:groups] for name, array in self.held.items()}

    def _centre_newcomers(self, group: Array, values: Array, groups: int) -> None:
        unseen = self.held["count"][:groups] == 0
        if not unseen.all():
            rows = np.flatnonzero(unseen.take(group))
            group, values = group.take(rows), values.take(rows)
        first = {"count": np.zeros(groups), "sum": np.zeros(groups)}
        _add_sums(first, group, lambda rows: {"count": None, "sum": values[rows]})
        np.divide(
            first["sum"], first["count"], self.held["centre"][:groups], where=first["count"] > 0
        )

    def result(self, function: str, groups: int) -> Array:
        held = self._widened(groups)
        if function in _BETTER:
            return np.where(held[function] == _START[function], 0.0, held[function])
        if function not in ("mean", "var"):
            return held[_KEPT[function][0]]
        count = held["count"]
        shift = held["drift"] / np.maximum(count, 1)
        if function == "mean":
            return np.asarray(held["centre"] + shift)
        squares = np.maximum(held["squares"] - held["drift"] * shift, 0)
        return np.asarray(squares / np.maximum(count - 1, 1))


def _add_sums(
    totals: dict[str, Array], group: Array, terms: Callable[[slice], dict[str, Array | None]]
) -> None:
    """Add each row's terms, where None stands for 1, to its group's totals."""
    groups = len(next(iter(totals.values())))
    if groups > 4 * len(group):  # a table of all the groups would take longer than the rows
        for name, term in terms(slice(None)).items():
            np.add.at(totals[name], group, 1.0 if term is None else term)
        return
    length = max(BLOCK_CELLS, 2 * groups)  # adding block by block keeps rounding small

    def block(start: int) -> dict[str, Array]:
        rows = slice(start, start + length)
        return {name: np.bincount(group[rows], term, groups) for name, term in terms(rows).items()}

    for sums in run_all(block, range(0, len(group), length), len(group) > _THREADED_ROWS):
        for name, more in sums.items():
            totals[name] += more


def aggregated(
    rows: pl.DataFrame, keys: Sequence[str], wanted: Sequence[Aggregate]
) -> pl.DataFrame:
    """An `Aggregation` of one piece."""
    aggregation = Aggregation(keys, wanted)
    aggregation.add(rows)
    return aggregation.table()
