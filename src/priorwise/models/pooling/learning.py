"""`learn_prior`, and the models that it returns."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Univariate
from priorwise.beliefs.mixture import mix
from priorwise.errors import InputError, NoAnswerError
from priorwise.models.binomial import BinomialModel
from priorwise.models.normal import NormalModel
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.pooling.integration import integrate_out, typical_prior
from priorwise.models.pooling.mixtures import NodePrior
from priorwise.models.pooling.populations import EventRates, Means, Population, SuccessRates
from priorwise.models.pooling.ridge import Ridge
from priorwise.models.rates import ExponentialModel, PoissonModel
from priorwise.numerics.arrays import Array, Real, last_axis, quiet
from priorwise.numerics.batch import brief
from priorwise.numerics.checks import COUNT, common_shape, numbers, require
from priorwise.numerics.lists import log_sum_exp


@dataclass(frozen=True)
class Learned:
    """How a model's prior was learned. As text, it describes that prior."""

    method: str
    groups: float
    """How many groups with data taught it."""
    typical: Univariate
    """The prior itself under "ml"; otherwise one conjugate prior from the middle of it."""
    complete_pooling: bool = False

    def __str__(self) -> str:
        source = f"learned from {self.groups:,.0f} groups"
        if self.complete_pooling:
            level = brief(self.typical.mean())
            return f"complete pooling at {level}, {source} that differ no more than by chance"
        if self.method == "ml":
            return f"{self.typical!r}, {source} by maximum marginal likelihood"
        return f"about {self.typical!r}, {source} with its parameters integrated out"


class LearnedPrior(NodePrior):
    """The belief about a new group. It remembers the groups that taught it.

    Weighing its few nodes again would fail once new groups outnumber the old.
    """

    teachers: OneParameterModel
    frequencies: Array | None

    def posterior_of(self, model: OneParameterModel) -> Univariate | None:
        """The posterior of new groups, learned with the old; None for another likelihood."""
        if _KINDS[model.name][0] is not _KINDS[self.teachers.name][0] or _lacks_errors(model):
            return None
        old, new = self.teachers.statistics, model.statistics.reshape(-1)
        both = old._with(**{n: np.r_[getattr(old, n), getattr(new, n)] for n in old._fields})
        weights = None if self.frequencies is None else np.r_[self.frequencies, np.ones(len(new))]
        learned = learn_prior(self.teachers._with(statistics=both), "hierarchical", weights)
        posterior: Univariate = learned[
            np.arange(len(old), len(both)).reshape(model.batch_shape)
        ].posterior
        return posterior


class Hierarchical(OneParameterModel):
    """Groups under a prior whose parameters were weighed by all of them.

    ``prior`` is the belief about a new group. Its weights already hold every group's
    data, so a posterior does not weigh them again, and a slice keeps them.
    """

    _fields: ClassVar = {"statistics": 0, "prior": 0, "position": 0}
    ordinary: ClassVar[type[OneParameterModel]]
    learned: Learned
    position: Any
    """Each member's place among ``everyone``, the flat batch that taught the prior."""
    everyone: OneParameterModel
    frequencies: Array | None

    def __new__(cls, *args: Any, **settings: Any) -> Any:
        """Rebuilt from its `arguments`, it is an ordinary model of new groups."""
        return cls.ordinary(*args, **settings) if args or settings else object.__new__(cls)

    def under(self, prior: Any) -> Any:
        return self.everyone._with(statistics=self.statistics).under(prior)

    @property
    def posterior(self) -> Any:
        if isinstance(self.prior, NodePrior):
            return self.prior.given(self.under(None))
        return self._conjugate_posterior()

    def _averaged(self, belief: Any, size: Real) -> Any:
        if isinstance(self.prior, NodePrior):
            return self.prior.given(self.under(None), size)
        return self._conjugate_predictive(belief, size)

    @property
    def log_evidence(self) -> Real:
        raise NoAnswerError(
            "Evidence needs a prior fixed before the data, and this one was learned from them."
        )

    def merge(self, other: Self) -> Any:
        self.under(None).merge(other.under(None))  # refuses another likelihood
        return self._adding(other.statistics)

    def _adding(self, statistics: Any) -> Any:
        """More data of the same groups teach the prior afresh, with all the other groups."""
        merged = self.under(None)._adding(statistics)
        places = np.ravel(self.position)
        if merged.batch_shape != self.batch_shape or np.bincount(places).max(initial=0) > 1:
            return merged.under(self._prior_from_the_others())
        known, fresh = self.everyone.statistics, merged.statistics
        columns = {name: np.array(getattr(known, name)) for name in known._fields}
        for name, column in columns.items():
            column[places] = np.ravel(getattr(fresh, name))
        everyone = self.everyone._with(statistics=known._with(**columns))
        return learn_prior(everyone, "hierarchical", self.frequencies)[self.position]

    @quiet
    def _prior_from_the_others(self) -> Any:
        """Each member's prior without its own data, for updates that are alternatives."""
        if not isinstance(self.prior, NodePrior):
            return self.prior
        own = self.under(None)[..., None].under(self.prior.components)._conjugate_log_fit()
        logs = np.log(self.prior.weights) - np.where(last_axis(self.n > 0), own, 0.0)
        return mix(self.prior.parts, np.exp(logs - last_axis(log_sum_exp(logs))))

    def __repr__(self) -> str:
        return f"{self.ordinary.__name__}({self.learned}, {self._describe_size()})"


class HierarchicalBinomial(Hierarchical, BinomialModel):
    """Success rates that share a learned Beta prior."""

    ordinary = BinomialModel


class HierarchicalPoisson(Hierarchical, PoissonModel):
    """Event rates that share a learned Gamma prior."""

    ordinary = PoissonModel


class HierarchicalExponential(Hierarchical, ExponentialModel):
    """Hazard rates that share a learned Gamma prior."""

    ordinary = ExponentialModel


class HierarchicalNormal(Hierarchical, NormalModel):
    """Means that share a learned normal prior."""

    ordinary = NormalModel


_KINDS: dict[str, tuple[type[Population], type[Hierarchical]]] = {
    "binomial": (SuccessRates, HierarchicalBinomial),
    "poisson": (EventRates, HierarchicalPoisson),
    "exponential": (EventRates, HierarchicalExponential),
    "normal": (Means, HierarchicalNormal),
}


@quiet
def learn_prior[M: OneParameterModel](model: M, method: str, weights: ArrayLike | None) -> M:
    """The model's groups under the conjugate prior that they teach, in place of its own.

    >>> rates = BinomialModel().update(successes=[1, 30, 9, 55], trials=[1, 100, 90, 110])
    >>> learned = rates.learn_prior("ml")
    >>> round(learned.prior.a, 2), round(learned.prior.b, 2)
    (2.28, 4.66)
    """
    require("method", method, method in ("hierarchical", "ml"), 'must be "hierarchical" or "ml"')
    if _lacks_errors(model):
        raise InputError(
            "Learning a normal prior needs each group's standard error. Give `estimate` and "
            "`standard_error` (--se), or a known `sigma`."
        )
    data: M = model.under(None)
    everyone, frequencies = data.reshape(-1), _frequencies(weights, data)
    kind, hierarchical = _KINDS[model.name]
    population = kind(everyone, frequencies, method)
    ridge = Ridge(population)
    if method == "ml":
        u, s, pooled = ridge.maximum()
        prior: Univariate = population.prior(u, s)[()]
        return data._with(prior=prior, learned=Learned(method, population.groups, prior, pooled))
    nodes, moments = integrate_out(ridge)
    typical = prior = typical_prior(population, nodes)
    if len(nodes.weights) > 1:
        parts = (population.prior(nodes.u, nodes.s),)
        prior = LearnedPrior._of(
            weights=nodes.weights,
            parts=parts,
            finite_moments=moments,
            teachers=everyone,
            frequencies=frequencies,
        )
    learned = hierarchical._of(
        **data.__dict__ | {"prior": prior, "learned": Learned(method, population.groups, typical)},
        position=np.arange(len(everyone)).reshape(data.batch_shape)[()],
        everyone=everyone,
        frequencies=frequencies,
    )
    return cast(M, learned)


def _lacks_errors(model: OneParameterModel) -> bool:
    return isinstance(model, NormalModel) and model.spread_known is False


def _frequencies(weights: ArrayLike | None, data: OneParameterModel) -> Array | None:
    if weights is None:
        return None
    checked = numbers("weights", weights, COUNT)
    shape = common_shape(groups=data, weights=checked)
    if shape != data.batch_shape:
        raise InputError(
            f"`weights` needs one number for each group, of shape {data.batch_shape}, not {shape}."
        )
    return np.broadcast_to(checked, shape).ravel()
