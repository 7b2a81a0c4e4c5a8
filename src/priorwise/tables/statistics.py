"""The kinds of statistics: how rows reduce to each, and how two of a kind merge.

All the numbers of a `Row` that is left out are missing. A reduction is written once, and run
in memory or by a database. Merges work on the results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array
from priorwise.tables.grouping import Aggregate, aggregated
from priorwise.tables.reading import labels
from priorwise.tables.reading.source import Frame
from priorwise.tables.rows import COLUMNS, Formula, Row, one, only


@dataclass(frozen=True)
class Reduction:
    """Terms for each row, then plain aggregations. A database may take ``steps`` between."""

    terms: Mapping[str, Formula]
    per_group: Sequence[Aggregate]
    also_by: tuple[str, ...] = ()
    steps: Sequence[Mapping[str, nw.Expr]] = ()

    def terms_of(self, row: Row) -> dict[str, Any]:
        return {name: term(row) for name, term in self.terms.items()}

    def query(self, rows: Frame) -> Frame:
        for step in filter(None, (self.terms_of(COLUMNS), *self.steps)):
            rows = rows.with_columns(**step)
        return rows


@dataclass(frozen=True)
class Statistics:
    """A table of statistics, whose ``keys`` columns name the group.

    Columns in ``spelled`` are text, held as the integers that it spells or as an Enum.
    """

    table: pl.DataFrame
    keys: tuple[str, ...]
    spelled: frozenset[str] = frozenset()

    @property
    def numbers(self) -> dict[str, Array]:
        """Every column but the labels."""
        return {c.name: c.to_numpy() for c in self.table if c.name not in self.labelled}

    def as_read(self) -> Self:
        return replace(self, table=self.labels_as_read(self.table), spelled=frozenset())

    def labels_as_read(self, table: pl.DataFrame) -> pl.DataFrame:
        text = [table[name].cast(pl.String) for name in self.spelled if name in table.columns]
        return table.with_columns(text) if text else table

    def merged(self, *others: Statistics) -> Statistics:
        """The statistics of all the rows behind these and ``others``."""
        if any(other.spelled != self.spelled for other in others):
            return self.as_read().merged(*(other.as_read() for other in others))
        tables = [self.table, *(other.table for other in others)]
        for column in self.labelled:
            tables = labels.of_one_type(tables, column)
        return replace(self, table=self._combine(pl.concat(tables)))

    def tidied(self) -> Statistics:
        """With labels that differ only in spaces or Unicode form made one."""
        read = [self.table[column] for column in self.labelled if column not in self.spelled]
        tidy = [new for old in read if (new := labels.tidied(old)) is not old]
        if not tidy:
            return self
        renamed = replace(self, table=self.table.with_columns(tidy))
        unchanged = all(column.equals(self.table[column.name]) for column in tidy)
        return renamed if unchanged else renamed.merged()

    def in_order(self) -> Statistics:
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
    def reduction(terms: Mapping[str, Formula], weighted: bool) -> Reduction:
        if weighted:
            weighed = {name: partial(_weighed, term) for name, term in terms.items()}
            terms = {**weighed, "weights": _weight, "rows": lambda row: only(row.weight > 0, 1.0)}
        return Reduction(terms, [Aggregate(name, "sum", name) for name in terms])


def _weight(row: Row) -> Any:
    return row.weight


def _weighed(term: Formula, row: Row) -> Any:
    return row.weight if term is one else term(row) * row.weight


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

        def other(row: Row) -> Any:
            counted = row.outcome != 0
            return only(counted & (row.weight > 0) if weighted else counted, row.outcome)

        def zeros(row: Row) -> Any:
            return only(row.outcome == 0, row.weight if weighted else 1.0)

        terms = {"other": other, "zeros": zeros} | ({"weight": _weight} if weighted else {})
        common = [
            Aggregate("zeros", "sum", "zeros"),
            Aggregate("low", "min", "other"),
            Aggregate("high", "max", "other"),
        ]
        if by is None:
            return Reduction(terms, common + _spread("other", "weight" if weighted else ""))
        if not weighted:
            return Reduction(terms, common + _spread("other", last="variance"))
        # No database has a weighted variance, so each row is first given its group's mean.
        value, count, mean = nw.col("other"), nw.col("count"), nw.col("mean")
        steps = [
            {"count": only(~value.is_null(), COLUMNS.weight)},
            {"moment": value * count},
            {"mean": nw.col("moment").sum().over(*by) / count.sum().over(*by)},
            {"squares": count * (value - mean) * (value - mean)},
        ]
        sums = [Aggregate(name, "sum", name) for name in ("count", "squares")]
        return Reduction(terms, [*common, *sums, Aggregate("mean", "max", "mean")], steps=steps)

    @classmethod
    def from_reduced(cls, table: pl.DataFrame, keys: tuple[str, ...]) -> Moments:
        found = {column.name: column.to_numpy() for column in table if column.name not in keys}
        if "variance" in found:
            found["squares"] = found["variance"] * np.maximum(found["count"] - 1, 0)
        # Rounding must not give equal values a spread.
        low, high = found["low"], found["high"]
        found["mean"] = np.minimum(np.maximum(found["mean"], low), high)
        if "within" in found:
            found["squares"] = found["squares"] + found["within"]
        found["squares"] = found["squares"] * (low < high)
        numbers = (pl.Series(name, found[name]) for name in cls.COLUMNS)
        return cls(pl.DataFrame([*(table[key] for key in keys), *numbers]), keys)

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
        return Reduction(
            {"weight": _weight} if weighted else {}, [count, Aggregate("rows", "len")], ("outcome",)
        )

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
