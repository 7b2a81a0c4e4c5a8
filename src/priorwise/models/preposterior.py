"""The posteriors that more data could lead to, seen from before the data."""

import bisect
from typing import Any, NamedTuple

import numpy as np

from priorwise.beliefs import Discrete, Mixture
from priorwise.errors import InputError
from priorwise.models import outlooks
from priorwise.models.base import Model
from priorwise.models.binomial import BinomialModel
from priorwise.models.categorical import LabelModel
from priorwise.models.hypotheses import HypothesesModel
from priorwise.models.normal import NormalModel
from priorwise.models.outlooks import Outlook
from priorwise.models.rates import ExponentialModel, PoissonModel
from priorwise.numerics.arrays import Array, Real, last_axis, quiet
from priorwise.numerics.checks import (
    Domain,
    common_shape,
    numbers,
    require,
    require_answer,
    require_room,
    whole_numbers,
)

MAX_SIZE = 1e12
MAX_TALLIES = 2_000_000
MAX_TALLY_CELLS = 40_000_000
LISTED = 4096

_SIZE = Domain(0.0, MAX_SIZE, "a sample size from 0 to 1e12")
_OUTLOOKS: dict[type, type[Outlook]] = {
    BinomialModel: outlooks.SuccessesOutlook,
    PoissonModel: outlooks.EventsOutlook,
    ExponentialModel: outlooks.LifetimesOutlook,
}
_PLANNED: tuple[type[Model], ...] = (*_OUTLOOKS, NormalModel, LabelModel)


class Preposterior(NamedTuple):
    """A belief with the possible posteriors on its last batch axis, and their probabilities."""

    posteriors: Any
    p: Array


@quiet
def preposterior(model: Model, n: Any) -> Preposterior:
    """Every outcome where there are few, and otherwise quadrature nodes that stand for them.

    >>> BinomialModel().preposterior(1)
    Preposterior(posteriors=Beta(a=[1, 2], b=[2, 1]), p=array([0.5, 0.5]))
    """
    n = checked_size(model, n)
    shape = common_shape(model=model, n=n)
    if not np.any(n) or 0 in shape:
        return Preposterior(model.posterior.broadcast_to(shape)[..., None], np.ones((*shape, 1)))
    require("n", n, n > 0, "must be above 0 throughout, or else 0 throughout")
    members = np.arange(np.prod(model.batch_shape)).reshape(model.batch_shape)
    members, sizes = (np.broadcast_to(v, shape).ravel() for v in (members.astype(np.intp), n))
    future = outlook(model, members, sizes).prepared()
    edges = future.edges()
    listed = min(future.spans(edges).max(), LISTED if future.smooth else np.inf)
    require_room(len(future) * listed * future.cells, "Groups × outcomes", "Use fewer groups.")
    outcomes, weights = future.nodes(edges, LISTED)
    posteriors, p = future[np.indices(outcomes.shape)[0].ravel()].after(outcomes.ravel())
    p = (p * np.repeat(weights, future.branches)).reshape(*shape, -1)
    return Preposterior(posteriors.reshape(p.shape), p / last_axis(p.sum(axis=-1)))


def checked_size(model: Any, n: Any) -> Real:
    """A number of further observations, for a model that can be planned."""
    if not isinstance(model, _PLANNED):
        kind = type(model).__name__
        raise InputError(
            f"The worth of more data is unknown under a {kind}. Use a binomial, Poisson, "
            "exponential, categorical or hypotheses model, or for a mean the normal one "
            "(--model normal)."
            if isinstance(model, Model)
            else f"The worth of more data depends on how they arise: give a model, not a {kind}."
        )
    n = (numbers if isinstance(model, PoissonModel) else whole_numbers)("n", n, _SIZE)
    most = largest_size(model)
    remedy = f"Beyond that there are too many ways for the {model.name} counts to fall."
    require("n", n, n <= most, f"must be at most {most:,.0f}", remedy)
    return n


def largest_size(model: Model) -> float:
    """The greatest n whose outcomes can be summed."""
    if not isinstance(model, LabelModel) or _has_two_outcomes(model):
        return MAX_SIZE
    labels = len(model.statistics.values)
    width = max(labels, len(getattr(model, "hypotheses", ())))
    limit, sizes = min(MAX_TALLIES, MAX_TALLY_CELLS / width), range(1, MAX_TALLIES)
    return bisect.bisect(sizes, limit, key=lambda n: outlooks.tally_count(n, labels))


def _has_two_outcomes(model: Model) -> bool:
    return isinstance(model, HypothesesModel) and len(model.outcomes) == 2


def outlook(model: Any, members: Array, n: Array) -> Outlook:
    """What each n, all above 0, could show about the member at the same place in ``members``."""
    part = model.reshape(-1)[members]
    if isinstance(model, NormalModel) and model.spread_known is False:
        if not model._is_conjugate(model.prior):
            raise InputError(
                "With an unknown spread, planning needs the default prior or a "
                "NormalInverseGamma. Give one, or give `sigma`."
            )
        return outlooks.SpreadOutlook._of(n=n, belief=part.joint, growth=None)
    # A posterior may draw on the whole batch, so it is found before members are picked.
    belief = model.posterior.reshape(-1)[members]
    if isinstance(belief, Mixture):
        belief = belief._with(shared=False)
    if isinstance(model, NormalModel):
        error = _noise(model).reshape(-1)[members] / np.sqrt(n)
        return outlooks.MeanOutlook._of(n=n, belief=belief, model=model, error=error)
    if isinstance(model, ExponentialModel):
        require_answer(
            model.posterior.cdf(outlooks.SLOWEST) < 1e-12,
            "the hazard rate may be 0, so a lifetime might never end. Give a firmer prior.",
        )
    if _has_two_outcomes(model):
        rates = Discrete._of(values=model.likelihoods[:, 0], log_p=belief.log_p)
        return outlooks.TwoLabelOutlook._of(n=n, belief=rates, model=BinomialModel(), labels=belief)
    kinds = (kind for family, kind in _OUTLOOKS.items() if isinstance(model, family))
    return next(kinds, outlooks.TallyOutlook)._of(n=n, belief=belief, model=model)


def _noise(model: NormalModel) -> Array:
    """The deviation of one more value: ``sigma``, or the standard error of a typical estimate."""
    if model.sigma is not None:
        return np.full(model.batch_shape, model.sigma)
    require_answer(model.n > 0, "nothing says how noisy more data would be. Give `sigma`.")
    return np.asarray(np.sqrt(model.n / model.statistics.weight))
