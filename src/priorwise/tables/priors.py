"""The model that a recipe names, with its prior, before it has seen any data."""

from typing import Any

from priorwise import models, notation
from priorwise.errors import InputError
from priorwise.tables.columns import Columns
from priorwise.tables.ledger import Recipe
from priorwise.tables.reading.header import folded
from priorwise.tables.statistics import Tally

_WITHOUT_PRIOR = ("count", "revenue", "draws")


def check_prior(recipe: Recipe) -> None:
    """Refuse a prior that the model cannot take, before much is read or any is saved."""
    prior = prior_of(recipe)
    if isinstance(prior, notation.LearnPrior):
        if not issubclass(recipe.entry.kind, Tally) and recipe.entry.terms:
            return
        raise InputError(
            f"The {recipe.model} model cannot learn its prior from these data. That needs "
            "successes, events (--model poisson or exponential) or estimates with --se."
        )
    if recipe.model not in ("categorical", "draws"):
        blank_model(recipe, prior)


def learns_from_frequencies(prior: Any, columns: Columns) -> bool:
    learns = isinstance(prior, str) and folded(prior).startswith("learn")
    return learns and columns.count is not None


def _family(recipe: Recipe) -> Any:
    return getattr(models, f"{recipe.model.capitalize()}Model")


def prior_of(recipe: Recipe) -> Any:
    if recipe.prior is not None and recipe.model in _WITHOUT_PRIOR:
        remedy = ", or give another --model" if recipe.chosen else ""
        raise InputError(f"The {recipe.model} model takes no --prior. Leave it out{remedy}.")
    if isinstance(recipe.prior, str):
        return notation.parse_prior(recipe.prior, _family(recipe))
    return recipe.prior


def blank_model(recipe: Recipe, prior: Any, **settings: Any) -> Any:
    if recipe.hypotheses is not None:
        settings = recipe.hypotheses.arguments()
    if prior is not None and not isinstance(prior, notation.LearnPrior):
        settings["prior"] = prior
    return _family(recipe)(**settings)
