"""The kinds of statistics: how rows reduce to each, and how two of a kind merge.

Rows arrive with their numbers in ``outcome``, ``size`` (trials, exposure, event or
standard error) and ``weight``, all null in a row that is left out. Reductions are
Narwhals expressions, run by the source's engine. Merges are Polars, on their results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from priorwise.tables.reading import labels

OUTCOME, SIZE, WEIGHT = nw.col("outcome"), nw.col("size"), nw.col("weight")


@dataclass(frozen=True)
class Reduction:
    """Steps of work on each row, then plain aggregations, which is all PyArrow can run."""

    per_row: Sequence[Mapping[str, nw.Expr]]
    per_group: Sequence[nw.Expr]
    also_by: tuple[str, ...] = ()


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
        merged = self._combine(pl.concat(tables).lazy())
        return replace(self, table=merged.collect(engine="in-memory"))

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

    def _combine(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        raise NotImplementedError

    def _grouped(self, rows: pl.LazyFrame, *columns: pl.Expr) -> pl.LazyFrame:
        if not self.labelled:
            return rows.select(*columns)
        # With a variance among them, Polars adds the sums in row order, not as threads finish.
        ordered = pl.nth(-1).var().alias("ordered")
        return rows.group_by(self.labelled).agg(*columns, ordered).drop("ordered")


class Sums(Statistics):
    """A row a group, and a sum in every column."""

    @staticmethod
    def reduction(terms: Mapping[str, nw.Expr], weighted: bool) -> Reduction:
        if weighted:
            terms = {name: term * WEIGHT for name, term in terms.items()}
            terms |= {"weights": WEIGHT, "rows": (WEIGHT > 0).cast(nw.Float64)}
        return Reduction([terms], [nw.col(name).sum() for name in terms])

    def _combine(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return self._grouped(rows, pl.exclude(self.keys).sum())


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
        common = [nw.col("zeros").sum(), other.min().alias("low"), other.max().alias("high")]
        if not weighted:
            spread = [other.count().alias("count"), other.mean().alias("mean")]
            spread.append(other.var().alias("variance"))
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
        return Reduction(steps, [*common, count.sum(), mean.max(), nw.col("squares").sum()])

    @classmethod
    def from_reduced(cls, table: pl.DataFrame, keys: tuple[str, ...]) -> "Moments":
        if "squares" not in table:
            table = table.with_columns(squares=pl.col("variance") * (pl.col("count") - 1).clip(0))
        return cls(_exact_if_constant(table.lazy().select(*keys, *cls.COLUMNS)).collect(), keys)

    def _combine(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        count, mean = pl.col("count"), pl.col("mean")
        centre = ((count * mean).sum() / count.sum()).fill_nan(0.0)
        centred = rows.with_columns(
            centre=centre.over(self.keys) if self.keys else centre,
            low=pl.when(count > 0).then("low"),
            high=pl.when(count > 0).then("high"),
        )
        merged = self._grouped(
            centred,
            pl.col("zeros", "count").sum(),
            pl.col("centre").first().alias("mean"),
            (pl.col("squares") + count * (mean - pl.col("centre")) ** 2).sum(),
            pl.col("low").min(),
            pl.col("high").max(),
        )
        return _exact_if_constant(merged)


class Tally(Statistics):
    """A row for each group and ``outcome``, with its ``count``.

    A group whose rows were all left out keeps a row with a null outcome.
    """

    @staticmethod
    def reduction(weighted: bool) -> Reduction:
        count = WEIGHT.sum() if weighted else nw.len()
        return Reduction([], [count.alias("count"), nw.len().alias("rows")], ("outcome",))

    @property
    def labelled(self) -> tuple[str, ...]:
        return (*self.keys, "outcome")

    def _combine(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return self._grouped(rows, pl.exclude(self.labelled).sum())


class Sample(Tally):
    """Posterior draws: a tally that keeps every row, because their order pairs them."""

    @property
    def labelled(self) -> tuple[str, ...]:
        return self.keys

    def _combine(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows


def _exact_if_constant(moments: pl.LazyFrame) -> pl.LazyFrame:
    """Rounding must not give equal values a spread."""
    mean, squares, low, high = (
        pl.col(name).fill_nan(None).fill_null(0.0) for name in Moments.COLUMNS[2:]
    )
    return moments.with_columns(mean.clip(low, high), squares * (low < high), low, high)
