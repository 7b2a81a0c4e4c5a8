"""Everything a study knows: how it was made, its statistics, and what they count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from priorwise.errors import InputError
from priorwise.tables import choice
from priorwise.tables.catalogue import Entry, entry_for
from priorwise.tables.columns import Columns
from priorwise.tables.inputs import Input, refuse_repeats
from priorwise.tables.reading import Reading
from priorwise.tables.reading.header import folded
from priorwise.tables.statistics import Moments, Statistics


@dataclass(frozen=True)
class Recipe:
    """``chosen`` says that the data picked the model, so more data may pick another.

    ``prior`` is its ``--prior`` spelling, a belief, or None for the default.
    ``hypotheses`` is a ``HypothesesModel`` that has seen no data.
    ``also_possible`` are categories that a loss matrix lists, though the data do not.
    """

    columns: Columns
    model: str
    chosen: bool
    prior: Any
    hypotheses: Any
    reading: Reading
    also_possible: tuple[str, ...] = ()

    @property
    def outcomes(self) -> list[str] | None:
        """The only labels that the data may hold, if hypotheses list them."""
        return self.hypotheses and [str(label) for label in self.hypotheses.outcomes]

    def as_outcomes(self, text: pl.Series) -> pl.Series:
        """Labels as the model has them: hypotheses may list numbers as outcomes."""
        if self.outcomes is None:
            return text
        listed = pl.Series(list(self.hypotheses.outcomes), strict=False)
        return text.replace_strict(self.outcomes, listed, default=None)

    @property
    def entry(self) -> Entry:
        return entry_for(self.model, self.columns)


@dataclass(frozen=True)
class Ledger:
    recipe: Recipe
    statistics: Statistics
    inputs: tuple[Input, ...]

    @property
    def digests(self) -> set[str]:
        return {record.digest for record in self.inputs if record.rows}

    @property
    def is_undecided(self) -> bool:
        """Nothing but zeros so far, which any model of numbers could have given."""
        recipe, table = self.recipe, self.statistics.table
        return recipe.chosen and recipe.model == "binomial" and not table["successes"].sum()

    def with_prior_of(self, other: Ledger) -> Ledger:
        return replace(self, recipe=replace(self.recipe, prior=other.recipe.prior))

    def grouped_by(self, by: Sequence[str]) -> Ledger:
        """The same rows, grouped by some of the same columns, in any order."""
        old = self.recipe.columns
        if tuple(by) == old.by:
            return self
        columns = replace(old, by=tuple(by))
        key_of = dict(zip(map(folded, old.by), old.keys, strict=True))
        keys = {new: key_of[folded(name)] for new, name in zip(columns.keys, by, strict=True)}
        renamed = [pl.col(key).alias(new) for new, key in keys.items()]
        table = self.statistics.table.select(*renamed, pl.exclude(old.keys))
        spelled = frozenset(new for new, key in keys.items() if key in self.statistics.spelled)
        spelled |= self.statistics.spelled - {*old.keys}
        statistics = replace(self.statistics, table=table, keys=columns.keys, spelled=spelled)
        recipe = replace(self.recipe, columns=columns)
        return Ledger(recipe, statistics.merged(), self.inputs)


def combined(ledgers: Sequence[Ledger]) -> Ledger:
    """One ledger for all the inputs, with the columns and prior of the first."""
    inputs = tuple(record for ledger in ledgers for record in ledger.inputs)
    refuse_repeats(inputs)
    recipe = ledgers[0].recipe
    filled = [ledger for ledger in ledgers if ledger.digests] or list(ledgers[:1])
    named = [ledger.recipe.model for ledger in ledgers if not ledger.recipe.chosen]
    model = named[0] if named else filled[0].recipe.model
    parts = [ledger.statistics for ledger in filled]
    if any(isinstance(part, Moments) for part in parts):
        _refuse_labels_with_numbers(filled, ("binomial", *choice.MEANS))
        parts = [choice.as_moments(part) for part in parts]
    else:
        _refuse_labels_with_numbers(filled, (model,))
    statistics = parts[0].merged(*parts[1:]) if len(parts) > 1 else parts[0]
    if not named and isinstance(statistics, Moments):
        model, statistics = choice.for_moments(statistics)
    return Ledger(replace(recipe, model=model, chosen=not named), statistics, inputs)


def _refuse_labels_with_numbers(ledgers: Sequence[Ledger], fitting: Sequence[str]) -> None:
    if any(ledger.recipe.model not in fitting for ledger in ledgers):
        by_model = {ledger.recipe.model: ledger.inputs[0].name for ledger in ledgers}
        suits = ", but ".join(f"{name} suits {model}" for model, name in by_model.items())
        raise InputError(f"The inputs need different models: {suits}. Give --model.")
