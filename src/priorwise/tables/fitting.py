"""From statistics to a model: one batch, with a member for each group."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from priorwise import notation
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, are_integers
from priorwise.tables import limits
from priorwise.tables.draws import DrawsModel
from priorwise.tables.ledger import Ledger, Recipe
from priorwise.tables.meanings import distinct_outcomes
from priorwise.tables.numbering import numbered
from priorwise.tables.priors import blank_model, learns_from_frequencies, prior_of
from priorwise.tables.reading import labels
from priorwise.tables.reading.header import folded
from priorwise.tables.statistics import Sample, Statistics, Tally
from priorwise.tables.wording import counted, listed, shown

_RARE = 0.05
_FEW_TRIALS = 20


@dataclass(frozen=True)
class Fit:
    """Row j of ``groups`` names member j of ``model``, which has seen ``n[j]``."""

    groups: pl.DataFrame
    model: Any
    n: pl.Series
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.n)

    def with_members(self, rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
        """``rows``, with the position in ``member`` of the group that ``keys`` name."""
        if not keys:
            return rows.with_columns(member=pl.lit(0, pl.UInt32))
        known = self.groups.rename(dict(zip(self.groups.columns, keys, strict=True)))
        tables = [rows, known.with_row_index("member")]
        for key in keys:
            tables = labels.of_one_type(tables, key)
        return tables[0].join(
            tables[1], on=keys, how="left", nulls_equal=True, maintain_order="left"
        )

    def named(self, positions: Any) -> str:
        """The first few of these groups, for a note."""
        if not self.groups.width:
            return "the data"
        names = [
            " ".join(f"{column} {shown(label)}" for column, label in row.items())
            for row in self.groups[positions[:5]].iter_rows(named=True)
        ]
        return listed(names, len(positions))


def fit(ledger: Ledger) -> Fit:
    recipe, statistics = ledger.recipe, ledger.statistics
    prior = prior_of(recipe)
    notes: tuple[str, ...]
    if isinstance(statistics, Tally):
        keys, model, n = _fit_tally(recipe, statistics, prior)
        weights, notes = None, ()
    else:
        statistics = statistics.in_order()
        table, weights, notes = _per_member(recipe, statistics.table)
        keys = statistics.labels_as_read(pl.DataFrame([table[key] for key in statistics.keys]))
        numbers = replace(statistics, table=table).numbers
        n = recipe.entry.n(numbers)
        model = blank_model(recipe, prior).update(**recipe.entry.totals(numbers))
    if isinstance(prior, notation.LearnPrior):
        if not recipe.columns.by:
            raise InputError(
                "A prior is learned from the differences between groups, and there is "
                "only one. Name the column of groups with --by."
            )
        weighted = {} if weights is None else {"weights": weights}
        model = model.learn_prior(prior.method, **weighted)
    groups = _titled(keys, recipe)
    fitted = Fit(groups, model, _whole_if_it_is(n), notes)
    notes += _unnamed_note(groups) + _rare_note(recipe, statistics, fitted)
    return Fit(groups, model, fitted.n, notes)


def _per_member(recipe: Recipe, table: pl.DataFrame) -> tuple[pl.DataFrame, Any, Any]:
    """In a frequency table that teaches a prior, a row stands for many groups alike."""
    columns = recipe.columns
    if not learns_from_frequencies(recipe.prior, columns) or "weights" not in table:
        return table, None, ()
    described = {folded(name) for role, name in columns.roles.items() if role != "weight"}
    if not described <= set(map(folded, columns.by)) and (table["rows"] > 1).any():
        return table, None, ()
    each = [pl.col(name) / pl.col("weights").clip(1) for name in recipe.entry.terms]
    note = f"Each row stands for as many groups as {shown(columns.count)} says."
    return table.with_columns(each), table["weights"].to_numpy(), (note,)


def _in_order(tally: Tally) -> tuple[pl.DataFrame, Array]:
    """The groups' labels in order, and each row's place among them."""
    groups, found = numbered(tally.table, tally.keys)
    if (order := labels.order_of(groups.get_columns())) is None:
        return groups, found
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order))
    return groups[order], place.take(found)


def _fit_tally(recipe: Recipe, tally: Tally, prior: Any) -> tuple[pl.DataFrame, Any, Array]:
    keys, member = _in_order(tally)
    keys, size = tally.labels_as_read(keys), keys.height if keys.width else 1
    rows = pl.DataFrame([tally.table["outcome"], tally.table["count"], pl.Series("member", member)])
    rows = rows.drop_nulls("outcome") if rows["outcome"].has_nulls() else rows
    if isinstance(tally, Sample):
        draws = DrawsModel.from_rows(rows, size)
        return keys, draws, draws.weights.sum(axis=-1)
    seen, value = distinct_outcomes(rows)
    outcomes = _outcomes(recipe, seen, prior)
    subject = f"A tally of {counted(size, 'group')} by {counted(len(outcomes), 'value')}"
    remedy = "Use fewer groups, or pool the rarest values."
    limits.refuse_above(limits.TALLY_CELLS, size * len(outcomes), subject, "cells", remedy)
    spelled = [str(x) for x in outcomes] if seen.dtype == pl.String else outcomes
    counts = np.zeros((len(outcomes), size))
    if rows.height:
        position = {outcome: size * j for j, outcome in enumerate(spelled)}
        cell = np.array([position[outcome] for outcome in seen]).take(value)
        cell += rows["member"].to_numpy()
        counts.reshape(-1)[cell] = rows["count"].to_numpy()
    n = counts.sum(axis=0)
    settings = {"labels": outcomes} if recipe.model == "categorical" else {}
    model = blank_model(recipe, prior, **settings)
    try:
        model = model.update(counts=dict(zip(outcomes, counts, strict=True)))
    except InputError as error:
        raise _by_name(error, Fit(_titled(keys, recipe), model, pl.Series(n), ())) from None
    return keys, model, n


def _titled(keys: pl.DataFrame, recipe: Recipe) -> pl.DataFrame:
    return pl.DataFrame(list(map(pl.Series.alias, keys, recipe.columns.by, strict=True)))


def _by_name(error: InputError, fitted: Fit) -> InputError:
    """A model knows a group only by its index, and the user only by its labels."""

    def named(index: re.Match[str]) -> str:
        return f" of {fitted.named([int(index[1])])}" if fitted.groups.width else ""

    return InputError(re.sub(r" at index (\d+)", named, str(error), count=1))


def _outcomes(recipe: Recipe, seen: pl.Series, prior: Any) -> list[Any]:
    if recipe.hypotheses is not None:
        return list(recipe.hypotheses.outcomes)
    if recipe.entry.outcomes == "numbers":
        return seen.unique().sort().to_list() or [0.0]
    listed_by_prior = getattr(prior, "labels", None)
    if listed_by_prior is not None and {*seen.unique()} <= {*map(str, listed_by_prior)}:
        return list(listed_by_prior)
    distinct = pl.concat([seen, pl.Series(recipe.also_possible, dtype=pl.String)]).unique()
    if len(distinct) < 2:
        found = f"only {shown(distinct[0])}" if len(distinct) else "no labels"
        raise InputError(
            f"Column {shown(recipe.columns.outcome)} holds {found}, so what else could "
            "happen is unknown. Name a label with --success, or give --hypotheses."
        )
    return labels.in_order(distinct.to_frame("label"), ["label"])["label"].to_list()


def _whole_if_it_is(n: Array) -> pl.Series:
    return pl.Series("n", n.astype(np.int64) if are_integers(n) else n)


def _unnamed_note(groups: pl.DataFrame) -> tuple[str, ...]:
    return tuple(
        f"Rows with no label in {shown(column.name)} form a group of their own."
        for column in groups
        if column.has_nulls()
    )


def _rare_note(recipe: Recipe, statistics: Statistics, fitted: Fit) -> tuple[str, ...]:
    """The flat prior adds a success and a failure, which can swamp a rare rate."""
    if recipe.model != "binomial" or recipe.prior is not None:
        return ()
    trials = statistics.table["trials"].to_numpy()
    if trials.sum() < _FEW_TRIALS:
        return ()
    rate = statistics.table["successes"].to_numpy().sum() / trials.sum()
    rarer = min(rate, 1 - rate)
    swamped = np.flatnonzero(trials * rarer < 2)
    if rarer >= _RARE or not swamped.size:
        return ()
    return (
        f"At an overall rate of {rate:.3g}, the flat prior outweighs the evidence of "
        f'{fitted.named(swamped)}. Give --prior "between(LOW, HIGH)" with the plausible '
        "rates, or --prior learn if there are many groups.",
    )
