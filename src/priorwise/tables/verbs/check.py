"""The loss that a decision went on to realise, on later rows."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from priorwise.tables.catalogue import Entry
from priorwise.tables.gathering import as_list
from priorwise.tables.ledger import Recipe
from priorwise.tables.limits import TALLY_CELLS
from priorwise.tables.measuring import Measurer
from priorwise.tables.reading import open_source
from priorwise.tables.reading.header import folded
from priorwise.tables.rules import Rule
from priorwise.tables.statistics import Statistics, Sums, Tally
from priorwise.tables.verbs.framing import Framed
from priorwise.tables.wording import counted


def realised_losses(
    framing: Framed, actions: pl.Series, later: Any, size: Mapping[str, float]
) -> tuple[pl.Series, tuple[str, ...]]:
    """Each group's mean loss per later row, given its action; null if it has no rows."""
    fit = framing.study.fit
    parts = [_later_rows(table, framing.study.ledger.recipe, size) for table in as_list(later)]
    tally = parts[0][0].merged(*(statistics for statistics, _ in parts[1:]))
    notes = tuple(note for _, remarks in parts for note in remarks)
    rows = fit.with_members(tally.table, tally.keys).filter(pl.col("count") > 0)
    if unknown := int(rows.filter(pl.col("member").is_null())["count"].sum()):
        notes += (f"Left out {counted(unknown, 'later row')} of groups with no earlier data.",)
    rows = rows.drop_nulls("member")
    rows = rows.filter(actions.gather(rows["member"]).is_not_null()).sort("member", "outcome")
    member, count = rows["member"].to_numpy(), rows["count"].to_numpy()
    costs = np.zeros(0)
    with np.errstate(all="ignore"):
        if rows.height:
            taken = actions.gather(member).to_numpy()
            truths = framing.study.ledger.recipe.as_outcomes(rows["outcome"]).to_numpy()
            costs = framing.loss_at(member).cost(taken, truths)
        total = np.bincount(member, count * costs, fit.size)
        mean = total / np.bincount(member, count, fit.size)
    unchecked = np.flatnonzero(np.isnan(mean) & actions.is_not_null().to_numpy())
    if unchecked.size:
        notes += (f"There are no later rows for {fit.named(unchecked)}.",)
    return pl.Series("realised_loss", mean, nan_to_null=True), notes


def _later_rows(
    table: Any, recipe: Recipe, size: Mapping[str, float]
) -> tuple[Statistics, tuple[str, ...]]:
    """A tally of the outcomes. Only the outcome and group columns need to be there."""
    columns, reading = recipe.columns, recipe.reading.as_habits()
    with ExitStack() as files:
        source = open_source(table, [*columns.by, columns.outcome], reading, files)
        present = set(map(folded, source.columns))
        absent = [
            flag
            for flag in ("trials", "exposure", "event", "count")
            if folded(getattr(columns, flag) or "") not in present
        ]
        columns = replace(columns, se=None, **dict.fromkeys(absent))  # type: ignore[arg-type]
        rules = (_same_size(size),) if "size" in columns.roles else ()
        outcomes = recipe.entry.outcomes
        entry = Entry("check", Tally, rules=rules, outcomes=outcomes, most_values=TALLY_CELLS)
        measurer = Measurer(columns, reading, recipe.outcomes, success_is_known=True)
        measured = measurer.measure(source, entry)
    return _as_tally(measured.statistics.as_read()), measured.notes


def _same_size(size: Mapping[str, float]) -> Rule:
    if not size:
        return Rule(
            "size", lambda row: row.size < 1, "is censored, so the loss it realised is unknown."
        )
    (keyword, amount), *_ = size.items()
    return Rule(
        "size",
        lambda row: (row.size < amount) | (row.size > amount),
        f"is not the {keyword} that the action is for, {amount:g}. Set that with --next.",
    )


def _as_tally(statistics: Statistics) -> Statistics:
    if not isinstance(statistics, Sums):
        return statistics
    successes, keys = pl.col("successes"), statistics.keys
    sides = {1.0: successes, 0.0: pl.col("trials") - successes}
    rows = [statistics.table.select(*keys, outcome=x, count=n) for x, n in sides.items()]
    return Tally(pl.concat(rows), keys)
