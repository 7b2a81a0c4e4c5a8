"""Putting a loss in the terms of a study's labels and groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from priorwise.decisions import Loss, LossMatrix
from priorwise.errors import InputError
from priorwise.tables.given import read_loss
from priorwise.tables.reading import labels
from priorwise.tables.verbs.answering import Subject
from priorwise.tables.verbs.predict import yes_and_no
from priorwise.tables.wording import choices_hint, shown


@dataclass(frozen=True)
class Framed:
    study: Subject
    loss: Loss
    notes: tuple[str, ...]

    def loss_at(self, members: Any) -> Loss:
        """The loss of some groups, where each group has parameters of its own."""
        has_own = self.loss.batch_shape[:1] == (self.study.fit.size,)
        return self.loss[members] if has_own else self.loss


def framed(study: Subject, given: Any, about_next: bool) -> Framed:
    """Read the loss. A matrix's states, which a file spells as text, become the model's."""
    recipe = study.ledger.recipe
    loss, notes = read_loss(given, recipe.reading)
    if not isinstance(loss, Loss):
        hint = " For a function of action and truth, use CustomLoss." if callable(loss) else ""
        raise InputError(
            f'`loss` must be a loss, a table or text like "square", not {shown(loss)}.{hint}'
        )
    if not isinstance(loss, LossMatrix):
        if recipe.model != "categorical" and loss.batch_shape not in ((), (1,), (study.fit.size,)):
            raise InputError(
                f"The loss has parameters of shape {loss.batch_shape}, but there are "
                f"{study.fit.size:,} groups. Give one value, or one for each group."
            )
        return Framed(study, loss, notes)
    spelled = pl.Series([str(state) for state in loss.states], dtype=pl.String)
    if recipe.model == "categorical":
        seen = study.ledger.statistics.table["outcome"].drop_nulls().unique().cast(pl.String)
        states = _matched(spelled, seen.to_list())
        _refuse_unpriced(set(seen) - set(states), spelled)
        study = study.allowing(states)
    elif recipe.model == "hypotheses":
        model = recipe.hypotheses
        states = _matched(spelled, list(model.outcomes if about_next else model.hypotheses))
    else:
        states = _as_numbers(spelled, recipe.columns.success, recipe.model == "binomial")
        if recipe.model == "binomial" and about_next and states in ([0], [1]):
            _refuse_unpriced({yes_and_no(study)[int(states[0])]}, spelled)
    if len(set(states)) < len(states):
        return Framed(study, loss, notes)
    rows = (dict(zip(states, costs, strict=True)) for costs in loss.costs.tolist())
    return Framed(study, LossMatrix(dict(zip(loss.actions, rows, strict=True))), notes)


def _refuse_unpriced(outcomes: set[str], states: pl.Series) -> None:
    if outcomes:
        first = min(outcomes)
        raise InputError(
            f"The loss matrix has no cost for the outcome {shown(first)}. "
            + choices_hint(first, states.to_list(), "outcomes it has")
        )


def _matched(states: pl.Series, known: list[Any]) -> list[Any]:
    by_text = {str(label): label for label in known}
    found = labels.as_listed(states, list(by_text))
    return [by_text.get(text, state) for text, state in zip(found, states, strict=True)]


def _as_numbers(states: pl.Series, success: str | None, is_binomial: bool) -> list[Any]:
    if success is not None and len(states) == 2:
        is_success = labels.as_listed(states, [success]).is_not_null()
        if is_success.sum() == 1:
            return is_success.cast(pl.Float64).to_list()
    numbers = states.cast(pl.Float64, strict=False)
    numbers = numbers.fill_null(labels.truth(states)) if is_binomial else numbers
    return (states if numbers.has_nulls() else numbers).to_list()


def costs_outcomes(framing: Framed) -> bool:
    """Whether a matrix prices labels or yes and no, which only an observation can be."""
    loss, recipe = framing.loss, framing.study.ledger.recipe
    if not isinstance(loss, LossMatrix):
        return False
    is_yes_or_no = recipe.model == "binomial" and set(np.ravel(loss.states)) == {0, 1}
    return recipe.model == "categorical" or is_yes_or_no
