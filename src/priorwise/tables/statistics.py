"""The kinds of statistics: how rows reduce to each, and how two of a kind merge.

Rows arrive with their numbers in ``outcome``, ``size`` (trials, exposure, event or
standard error) and ``weight``, all null in a row that is left out. A reduction is
written once, and run in memory or by a database. Merges work on the results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.tables.grouping import Aggregate, aggregated
from priorwise.tables.reading import labels
from priorwise.tables.reading.source import Frame

OUTCOME, SIZE, WEIGHT = nw.col("outcome"), nw.col("size"), nw.col("weight")


@dataclass(frozen=True)
class Reduction:
    """Steps of work on each row, then plain aggregations."""

    per_row: Sequence[Mapping[str, nw.Expr]]
    per_group: Sequence[Aggregate]
    also_by: tuple[str, ...] = ()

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
    def reduction(weighted: bool, by: Sequence[str] | None) -> Reduction:
        """``by`` names the groups in a database, and is None for rows in memory."""
        counted, zero = OUTCOME != 0, (OUTCOME == 0).cast(nw.Float64)
        common = [
            Aggregate("zeros", "sum", "zeros"),
            Aggregate("low", "min", "other"),
            Aggregate("high", "max", "other"),
        ]
        if weighted:
            counted, zero = counted & (WEIGHT > 0), zero * WEIGHT
        steps: list[Mapping[str, nw.Expr]] = [
            {"other": nw.when(counted).then(OUTCOME), "zeros": zero}
        ]
        if by is None:
            return Reduction(steps, common + _spread("other", "weight" if weighted else ""))
        if not weighted:
            return Reduction(steps, common + _spread("other", last="variance"))
        # No database has a weighted variance, so each row is first given its group's mean.
        other, count, mean = nw.col("other"), nw.col("count"), nw.col("mean")
        steps += [
            {"count": nw.when(counted).then(WEIGHT)},
            {"moment": other * count},
            {"mean": nw.col("moment").sum().over(*by) / count.sum().over(*by)},
            {"squares": count * (other - mean) * (other - mean)},
        ]
        sums = [Aggregate(name, "sum", name) for name in ("count", "squares")]
        return Reduction(steps, [*common, *sums, Aggregate("mean", "max", "mean")])

    @classmethod
    def from_reduced(cls, table: pl.DataFrame, keys: tuple[str, ...]) -> "Moments":
        found = {column.name: column.to_numpy() for column in table if column.name not in keys}
        if "variance" in found:
            found["squares"] = found["variance"] * np.maximum(found["count"] - 1, 0)
        # Rounding must not give equal values a spread.
        low, high = found["low"], found["high"]
        found["mean"] = np.minimum(np.maximum(found["mean"], low), high)
        found["squares"] = (found["squares"] + found.get("within", 0.0)) * (low < high)
        columns = {key: table[key] for key in keys} | {name: found[name] for name in cls.COLUMNS}
        return cls(pl.DataFrame(columns), keys)

    def _combine(self, rows: pl.DataFrame) -> pl.DataFrame:
        wanted = [
            Aggregate("zeros", "sum", "zeros"),
            Aggregate("within", "sum", "squares"),
            Aggregate("low", "min", "low"),
            Aggregate("high", "max", "high"),
            *_spread("mean", "count"),
        ]
        seen = rows.with_columns(pl.when(pl.col("count") > 0).then(pl.col("mean", "low", "high")))
        return self.from_reduced(aggregated(seen, self.keys, wanted), self.keys).table


def _spread(of: str, weights: str = "", last: str = "squares") -> list[Aggregate]:
    return [
        Aggregate("count", "count", of, weights),
        Aggregate("mean", "mean", of, weights),
        Aggregate(last, "squares", of, weights),
    ]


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
