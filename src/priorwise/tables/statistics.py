"""The kinds of statistics: how rows reduce to each, and how two of a kind merge.

Rows arrive with their numbers in ``outcome``, ``size`` (trials, exposure, event or
standard error) and ``weight``, all null in a row that is left out. A reduction is
written once, and run by the source's engine. Merges work on the results, in memory.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array, quiet
from priorwise.tables.grouping import Aggregate, aggregated
from priorwise.tables.numbering import Groups
from priorwise.tables.reading import labels
from priorwise.tables.reading.source import Frame

OUTCOME, SIZE, WEIGHT = nw.col("outcome"), nw.col("size"), nw.col("weight")
_SPREAD: tuple[Literal["count", "mean", "var"], ...] = ("count", "mean", "var")


@dataclass(frozen=True)
class Reduction:
    """Steps of work on each row, then plain aggregations, which is all PyArrow can run."""

    per_row: Sequence[Mapping[str, nw.Expr]]
    per_group: Sequence[Aggregate]
    also_by: tuple[str, ...] = ()
    needs_all_rows: bool = False
    """Whether a step looks at a row's whole group, so that pieces must be reduced apart."""

    def row_work(self, rows: Frame) -> Frame:
        for step in self.per_row:
            rows = rows.with_columns(**step)
        return rows


@dataclass(frozen=True)
class Statistics:
    """A table of statistics, whose ``keys`` columns name the group."""

    table: pl.DataFrame
    keys: tuple[str, ...]

    def merged(self, *others: "Statistics") -> "Statistics":
        """The statistics of all the rows behind these and ``others``."""
        tables = [self.table, *(other.table for other in others)]
        for column in self.labelled:
            tables = labels.of_one_type(tables, column)
        return replace(self, table=self._combine(pl.concat(tables)))

    def tidied(self) -> "Statistics":
        """With labels that differ only in spaces or Unicode form made one."""
        tidy = [labels.tidied(self.table[column]) for column in self.labelled]
        renamed = replace(self, table=self.table.with_columns(tidy))
        unchanged = all(column.equals(self.table[column.name]) for column in tidy)
        return renamed if unchanged else renamed.merged()

    def in_order(self) -> "Statistics":
        return replace(self, table=labels.in_order(self.table, self.labelled))

    @property
    def labelled(self) -> tuple[str, ...]:
        return self.keys

    def _combine(self, rows: pl.DataFrame) -> pl.DataFrame:
        sums = [Aggregate(name, "sum", name) for name in rows.columns if name not in self.labelled]
        return aggregated(rows, self.labelled, sums)


class Sums(Statistics):
    """A row a group, and a sum in every column."""

    @staticmethod
    def reduction(terms: Mapping[str, nw.Expr], weighted: bool) -> Reduction:
        if weighted:
            terms = {name: term * WEIGHT for name, term in terms.items()}
            terms |= {"weights": WEIGHT, "rows": (WEIGHT > 0).cast(nw.Float64)}
        return Reduction([terms], [Aggregate(name, "sum", name) for name in terms])


class Moments(Statistics):
    """A row a group: its zeros, and the count, mean, centred sum of squares, lowest
    and highest of its other values.

    With the zeros apart, one pass serves a yes/no column, a mean and revenue per user,
    so the choice between them can wait until all the data are in.
    """

    COLUMNS = ("zeros", "count", "mean", "squares", "low", "high")

    @staticmethod
    def reduction(weighted: bool, by: Sequence[str]) -> Reduction:
        other, count, mean = nw.col("other"), nw.col("count"), nw.col("mean")
        zero = (OUTCOME == 0).cast(nw.Float64)
        common = [
            Aggregate("zeros", "sum", "zeros"),
            Aggregate("low", "min", "other"),
            Aggregate("high", "max", "other"),
        ]
        if not weighted:
            spread = [Aggregate(name, name, "other") for name in _SPREAD]
            return Reduction(
                [{"other": nw.when(OUTCOME != 0).then(OUTCOME), "zeros": zero}], common + spread
            )
        # No engine has a weighted variance, so each row is first given its group's mean.
        counted = (OUTCOME != 0) & (WEIGHT > 0)
        steps: list[Mapping[str, nw.Expr]] = [
            {"other": nw.when(counted).then(OUTCOME), "count": nw.when(counted).then(WEIGHT)},
            {"zeros": zero * WEIGHT, "moment": other * count},
            {"mean": nw.col("moment").sum().over(*by) / count.sum().over(*by)},
            {"squares": count * (other - mean) * (other - mean)},
        ]
        sums = [Aggregate(name, "sum", name) for name in ("count", "squares")]
        return Reduction(
            steps, [*common, *sums, Aggregate("mean", "max", "mean")], needs_all_rows=True
        )

    @classmethod
    def from_reduced(cls, table: pl.DataFrame, keys: tuple[str, ...]) -> "Moments":
        found = {column.name: column.to_numpy() for column in table if column.name not in keys}
        if "var" in found:
            found["squares"] = found.pop("var") * np.maximum(found["count"] - 1, 0)
        return cls(pl.DataFrame({key: table[key] for key in keys} | _settled(**found)), keys)

    @quiet
    def _combine(self, rows: pl.DataFrame) -> pl.DataFrame:
        groups = Groups(self.keys)
        group = groups.numbers(rows)

        def summed(values: Array) -> Array:
            return np.bincount(group, values, groups.size).astype(float, copy=False)

        def extreme(better: np.ufunc, values: Array) -> Array:
            found = np.full(groups.size, np.nan)
            better.at(found, group[count > 0], values[count > 0])
            return np.asarray(np.nan_to_num(found))

        zeros, count, mean, squares, low, high = (rows[name].to_numpy() for name in self.COLUMNS)
        total = summed(count)
        centre = summed(count * mean) / np.where(total > 0, total, 1)
        merged = _settled(
            zeros=summed(zeros),
            count=total,
            mean=centre,
            squares=summed(squares + count * np.square(mean - centre.take(group))),
            low=extreme(np.fmin, low),
            high=extreme(np.fmax, high),
        )
        return groups.table(**merged)


class Tally(Statistics):
    """A row for each group and ``outcome``, with its ``count``.

    A group whose rows were all left out keeps a row with a null outcome.
    """

    @staticmethod
    def reduction(weighted: bool) -> Reduction:
        count = Aggregate("count", "sum", "weight") if weighted else Aggregate("count", "len")
        return Reduction([], [count, Aggregate("rows", "len")], ("outcome",))

    @property
    def labelled(self) -> tuple[str, ...]:
        return (*self.keys, "outcome")


class Sample(Tally):
    """Posterior draws: a tally that keeps every row, because their order pairs them."""

    @property
    def labelled(self) -> tuple[str, ...]:
        return self.keys

    def _combine(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows


def _settled(**moments: Array) -> dict[str, Array]:
    """The moments in their order. Rounding must not give equal values a spread."""
    low, high = moments["low"], moments["high"]
    moments["mean"] = np.minimum(np.maximum(moments["mean"], low), high)
    moments["squares"] = moments["squares"] * (low < high)
    return {name: moments[name] for name in Moments.COLUMNS}
