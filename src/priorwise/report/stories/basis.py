"""How an answer was reached: its data, model, prior and loss."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from priorwise.beliefs import Dirichlet, Normal
from priorwise.decisions import Loss, LossMatrix
from priorwise.numerics.batch import brief
from priorwise.report import digits
from priorwise.report.text import joined, label
from priorwise.tables import Result
from priorwise.tables.inputs import Input
from priorwise.tables.wording import counted

_MOST_COSTS = 12
_MODELS = {
    "count": "count (negative binomial)",
    "revenue": "revenue (the share who buy × their mean spend)",
    "draws": "draws (samples of a posterior made elsewhere)",
}
_OWN_PRIORS = {
    "normal": "flat, the default",
    "draws": "that of the draws",
}


def basis_of(result: Result) -> dict[str, str]:
    """The data, model and prior, and the loss if there is one."""
    basis = {"Data": data_of(result.inputs), "Model": _model(result), "Prior": _prior(result)}
    if (loss := result.options.get("loss")) is not None:
        basis["Loss"] = loss_of(loss)
    return basis


def data_of(inputs: Sequence[Input]) -> str:
    rows, left_out = (sum(getattr(i, name) for i in inputs) for name in ("rows", "left_out"))
    names = joined([label(record.name, 200) for record in inputs], most=3)
    return f"{counted(rows, 'row')} of {names}" + (f"; {left_out:,} left out" if left_out else "")


def loss_of(loss: Loss) -> str:
    """A loss as ``--loss`` spells it, and a small matrix in full."""
    if not isinstance(loss, LossMatrix) or loss.costs.size > _MOST_COSTS:
        return str(loss)
    return "; ".join(
        f"{label(action)} costs "
        + ", ".join(f"{digits.figure(cost)} if {label(state)}" for state, cost in row.items())
        for action, row in loss.arguments()["table"].items()
    )


def spelled(belief: Any, figure: Callable[[float], str] = brief) -> str:
    """A belief as ``--prior`` spells it, if it can.

    >>> from priorwise import Gamma
    >>> spelled(Gamma(0.5, rate=2))
    'Gamma(0.5, rate=2)'
    """
    arguments = belief.arguments()
    if not all(isinstance(value, float) for value in arguments.values()):
        return repr(belief)
    parameters = inspect.signature(type(belief)).parameters
    named = [name for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY]
    parts = [f"{name}=" * (name in named) + figure(value) for name, value in arguments.items()]
    return f"{type(belief).__name__}({', '.join(parts)})"


def _model(result: Result) -> str:
    recipe = result.recipe
    if recipe.hypotheses is not None:
        return f"{len(recipe.hypotheses.hypotheses):,} hypotheses"
    name = _MODELS.get(recipe.model, recipe.model)
    if recipe.columns.se is not None:
        return f"{name}, with standard errors in {label(recipe.columns.se)}"
    return f"{name}, chosen from the data" if recipe.chosen else name


def _prior(result: Result) -> str:
    recipe, prior = result.recipe, result.model.prior
    if recipe.hypotheses is not None:
        weights = prior.p.reshape(-1, prior.p.shape[-1])[0]
        listed = ", ".join(digits.chances(weights.tolist())) if len(weights) <= 8 else "as listed"
        return "equal weights" if weights.min() == weights.max() else f"weights {listed}"
    if learned := getattr(result.model, "learned", None):
        return _learned(learned)
    if prior is None:
        return _OWN_PRIORS.get(recipe.model, "the model's own, which is weak and has no units")
    if recipe.prior is None:
        name = "flat Dirichlet" if isinstance(prior, Dirichlet) else spelled(prior)
        return f"{name}, the default"
    is_between = isinstance(recipe.prior, str) and "between" in recipe.prior.lower()
    return spelled(prior) + (f", from {label(recipe.prior)}" if is_between else "")


def _learned(learned: Any) -> str:
    """A prior that stands for many is given roughly, and one that was fitted in full."""
    if learned.method == "ml":
        return str(learned)
    typical = learned.typical
    spread = float(typical.standard_deviation()) if isinstance(typical, Normal) else None

    def roughly(value: float) -> str:
        return digits.rough(value, spread).replace(",", "")

    return str(learned).replace(repr(typical), spelled(typical, roughly))
