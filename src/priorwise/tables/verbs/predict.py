"""What comes next?"""

from typing import Any

import numpy as np
import polars as pl

from priorwise.errors import InputError
from priorwise.numerics.arrays import amend
from priorwise.tables.choice import MEANS
from priorwise.tables.result import Part, Result
from priorwise.tables.verbs.answering import Subject, ask, cells, labelled, limits_of, result
from priorwise.tables.wording import shown

METHODS = ("bayes", "map", "ml")
_NUMBERS = ("mean", "median", "low", "high")


def predict(
    study: Subject, *, next: float | None = None, mass: float = 0.95, hdi: bool = False
) -> Result:
    """The Bayesian prediction beside the two that plug an estimate in.

    The result has a part for each of `METHODS`, whose ``answer`` is the method's name.
    """
    fit, recipe, size = study.fit, study.ledger.recipe, next_size(study, next)
    if recipe.model == "draws":
        raise InputError("Draws have no model to predict from. Use learn or decide.")
    outcomes = _outcomes(study, size)

    def quantiles(belief: Any) -> tuple[Any, ...]:
        return belief.median(), *limits_of(belief, mass, hdi).values()

    def predicted(method: str) -> tuple[Any, pl.DataFrame, tuple[str, ...]]:
        def question(model: Any, _: Any) -> tuple[Any, dict[str, Any]]:
            belief = model.predictive(method, **size)
            if outcomes:
                return belief, {method: _chances(belief, recipe.model)}
            figures = belief.mean(), *belief.together(quantiles)
            return belief, dict(zip(_NUMBERS, figures, strict=True))

        answers = ask(question, fit)
        if method == "bayes":
            answers.required()
        empty = dict.fromkeys([method] if outcomes else _NUMBERS, np.nan)
        belief, found = answers.value or (None, empty)
        table = cells(found, answers.members, fit.size, len(outcomes) or 1)
        which = "answer" if method == "bayes" else f"{method} prediction"
        notes = tuple(f"No {which} for {gap}" for gap in answers.gaps)
        return Part(answers.members, belief, method), table, notes

    parts, tables, notes = zip(*map(predicted, METHODS), strict=True)
    if outcomes:
        columns = [labelled("outcome", outcomes, fit.size), *tables]
    else:
        interleaved = np.arange(len(METHODS) * fit.size).reshape(len(METHODS), -1).T.ravel()
        stacked = pl.concat(tables, how="vertical_relaxed")[interleaved]
        columns = [labelled("method", METHODS, fit.size), stacked]
    options: dict[str, Any] = {"next": next, "mass": mass, "hdi": hdi}
    # A group with no answer at all needs no word on its plug-in predictions.
    alike = [len(part.members) == len(parts[0].members) for part in parts]
    said = [*notes[0], *(n for same, ns in zip(alike, notes, strict=True) if not same for n in ns)]
    return result("predict", study, columns, said, parts, **options)


def next_size(study: Subject, next: float | None) -> dict[str, float]:
    """The keyword that says how much comes next, for a question about that."""
    recipe = study.ledger.recipe
    if recipe.chosen and recipe.model in MEANS:
        raise InputError(
            f"The next value of {shown(recipe.columns.outcome)} depends on the shape of "
            "the data, so give --model: count for counts such as demand, poisson for "
            "rare independent events, normal for measurements, exponential for waiting "
            "times, or revenue for spend that is mostly zero."
        )
    keyword = study.fit.model.next_size
    if keyword is None and next not in (None, 1):
        raise InputError(
            f"--next sets future trials or exposure, and the {recipe.model} model has "
            "neither: it predicts one value. Leave --next out."
        )
    return {} if keyword is None else {keyword: 1 if next is None else next}


def yes_and_no(study: Subject) -> tuple[str, str]:
    success = study.ledger.recipe.columns.success
    return ("yes", "no") if success is None else (success, f"not {success}")


def _outcomes(study: Subject, size: dict[str, float]) -> tuple[Any, ...]:
    """The labels that the next observation can have; none if it is a number."""
    model = study.fit.model
    if size == {"trials": 1}:
        return yes_and_no(study)
    if study.ledger.recipe.entry.outcomes == "labels":
        return tuple(model.labels if model.name == "categorical" else model.outcomes)
    return ()


def _chances(belief: Any, model: str) -> Any:
    if model == "binomial":
        yes = belief.mean()
        return np.stack(
            [yes, amend(1 - yes, yes > 0.99, lambda sure: sure.pmf(0), belief)], axis=-1
        )
    return belief.p
