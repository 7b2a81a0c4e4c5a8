"""Having a database or Spark check and reduce its own rows, in one query."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import narwhals as nw
import polars as pl

from priorwise.tables.reading.frames import to_polars
from priorwise.tables.reading.source import Frame
from priorwise.tables.rows import COLUMNS, Row, one
from priorwise.tables.rules import Rule, any_broken
from priorwise.tables.statistics import Reduction

EVERYTHING = "everything"
"""The column that makes one group of all rows."""

_ROWS, _LEFT_OUT, _BROKEN = _AUDIT = ("audit_rows", "audit_left_out", "audit_broken")


class Queried(NamedTuple):
    """A query's result, and how many rows it read, left out and found to break a rule."""

    table: pl.DataFrame
    rows: int
    left_out: int
    broken: int


def flagged(
    rows: Frame, keys: Sequence[str], numbers: Collection[str], rules: Sequence[Rule]
) -> Frame:
    """The columns to reduce, null in each row that lacks one of the ``numbers``.

    The checks come along as flags, so that the engine reads the rows only once.
    """
    roles = [role for role in Row._fields if role in rows.columns]
    if not numbers:
        return rows.select(*keys, *roles)
    lacking = nw.any_horizontal(*(nw.col(role).is_null() for role in numbers), ignore_nulls=True)
    flags = {_LEFT_OUT: lacking, _BROKEN: any_broken(rules, COLUMNS).fill_null(False)}
    rows = rows.with_columns(flag.cast(nw.Int64).alias(name) for name, flag in flags.items())
    blanked = (role for role in roles if role != "outcome" or role in numbers)
    rows = rows.with_columns(nw.when(~lacking).then(nw.col(role)).alias(role) for role in blanked)
    return rows.select(*keys, *roles, *flags)


def reduced(rows: Frame, keys: Sequence[str], reduction: Reduction) -> Queried:
    """A row for each group of `flagged` rows."""
    labelled = [*keys, *reduction.also_by]
    if not labelled:
        rows = rows.with_columns(nw.lit(0, nw.Int8).alias(EVERYTHING))
    per_group = [aggregate.expression for aggregate in reduction.per_group]
    per_group += [nw.len().alias(_ROWS), *(nw.col(f).sum() for f in _AUDIT if f in rows.columns)]
    grouped = reduction.query(rows).group_by(labelled or [EVERYTHING], drop_null_keys=False)
    table = to_polars(grouped.agg(per_group)).drop(EVERYTHING, strict=False)
    return _audited(table, labelled)


def collected(rows: Frame, keys: Sequence[str]) -> Queried:
    """Every one of the `flagged` rows, with its ``count``."""
    count = COLUMNS.weight if "weight" in rows.columns else one(COLUMNS)
    table = to_polars(rows.select(*keys, "outcome", _LEFT_OUT, _BROKEN, count=count))
    return _audited(table.with_columns(pl.lit(1).alias(_ROWS)), [*keys, "outcome"])


def _audited(table: pl.DataFrame, labelled: Sequence[str]) -> Queried:
    counts = (int(table[name].sum()) if name in table.columns else 0 for name in _AUDIT)
    numbers = pl.exclude(labelled).cast(pl.Float64).fill_nan(None).fill_null(0.0)
    return Queried(table.drop(_AUDIT, strict=False).with_columns(numbers), *counts)
