"""How n more observations could turn out, for each likelihood that can be planned.

An outlook has one batch axis. It numbers the possible results by one statistic, the
*outcome*, and gives the posterior that each would lead to.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import scipy
from numpy.polynomial import hermite_e

from priorwise.beliefs import (
    Beta,
    BetaPrime,
    Discrete,
    Gamma,
    Mixture,
    Normal,
    StudentT,
    Univariate,
)
from priorwise.beliefs.continuous import Continuous
from priorwise.models.statistics import Moments, Sums, Tally
from priorwise.numerics.arrays import Array, Real, last_axis
from priorwise.numerics.batch import Batched
from priorwise.numerics.lists import pick
from priorwise.numerics.special import (
    LOG_SQRT_2PI,
    log_binomial,
    log_gamma_peak,
    log_poisson,
)
from priorwise.numerics.summation import distinct, divided, lobatto, thinned

SLOWEST = 1e-250  # the least hazard rate whose lifetimes can be held

_SCORES = np.r_[-9, -7.5, -6, -5, np.linspace(-4, 4, 17), 5, 6, 7.5, 9]
_FROM_END = 4.0 ** np.arange(21)
_FINE_RULE, _ROUGH_RULE = hermite_e.hermegauss(20), hermite_e.hermegauss(6)


class Outlook(Batched, ABC):
    """``belief`` is today's posterior, and ``model`` is any one with the same likelihood."""

    _fields: ClassVar = {"n": 0, "belief": 0}
    n: Array
    belief: Any
    model: Any

    step: ClassVar[float] = 0.0
    """1 if outcomes are whole numbers."""
    smooth: ClassVar[bool] = True
    """Whether neighbouring outcomes are alike, so that not all need be visited."""
    branches: int = 1
    """How many posteriors one outcome leads to."""

    @abstractmethod
    def edges(self) -> Array:
        """Bins of outcomes, on the last axis, that cover and resolve what could happen."""

    @abstractmethod
    def after(self, outcome: Array) -> tuple[Any, Array]:
        """The posteriors after one outcome for each member, and its probability or density."""

    def prepared(self, *, roughly: bool = False) -> Self:
        """The outlook, with whatever `after` needs worked out; ``roughly`` will do for a search."""
        return self

    def future_mean(self) -> Univariate | None:
        """The belief about the next posterior mean, where it has a closed form."""
        return None

    def equivalent_size(self) -> Real | None:
        """The n₀ for which the data should remove n/(n + n₀) of the variance, if there is one."""
        return None

    @property
    def cells(self) -> float:
        """The size of the temporaries for one outcome."""
        return self.branches * 2 * float(getattr(self.belief, "_cells", 1))

    def spans(self, edges: Array) -> Array:
        """How many outcomes each member has."""
        return edges[:, -1] - edges[:, 0] if self.step else np.full(len(edges), np.inf)

    def nodes(self, edges: Array, size: int) -> tuple[Array, Array]:
        """Every outcome, or about ``size`` of them, and how many each stands for."""
        most = self.spans(edges).max()
        if most > size and self.smooth:
            parts = max(size // (4 * (edges.shape[1] - 1)), 1)
            outcomes, weights = lobatto(divided(edges, parts, self.step), self.step)
        else:
            outcomes = edges[:, :1] + np.arange(most)
            weights = 1.0 * (outcomes < edges[:, -1:])
        return np.minimum(outcomes, edges[:, -1:] - self.step), weights


class ParameterOutlook(Outlook):
    """A model of one parameter, under any prior."""

    @abstractmethod
    def _outcome(self, theta: Array, score: Array) -> Array:
        """An outcome at least ``score`` deviations from what θ leads one to expect."""

    @abstractmethod
    def _seen(self, outcome: Array) -> tuple[Batched, Real]:
        """The statistics of an outcome, and its log probability at the θ that suits it best."""

    def edges(self) -> Array:
        knots = self._knots(self.belief)
        return thinned(knots) if knots.shape[1] > 1 else knots[:, 0]

    def _knots(self, belief: Any) -> Array:
        """For each value or component that the belief lists, outcomes across its range."""
        if isinstance(belief, Mixture):
            shape = belief.batch_shape
            parts = (part.broadcast_to((*shape, part.batch_shape[-1])) for part in belief.parts)
            return np.concatenate([self._knots(part) for part in parts], axis=1)
        if isinstance(belief, Continuous):
            theta = belief._at_scores(_SCORES)
        else:
            likeliest = last_axis(pick(belief.values, belief.log_p.argmax(axis=-1)))
            theta = last_axis(np.where(belief.p > 1e-20, belief.values, likeliest))
        theta = theta.reshape(len(self), -1, theta.shape[-1])
        return np.maximum.accumulate(self[:, None, None]._outcome(theta, _SCORES), axis=-1)

    def after(self, outcome: Array) -> tuple[Any, Array]:
        statistics, log_peak = self._seen(outcome)
        posterior, log_fit = self.model._with(statistics=statistics, prior=self.belief)._weigh()
        return posterior, np.nan_to_num(np.exp(log_peak + log_fit))


class EventsOutlook(ParameterOutlook):
    """The outcome is the number of events in an exposure of n."""

    step = 1.0

    def _most(self) -> Real:
        return np.inf

    def equivalent_size(self) -> Real | None:
        return self.belief.rate if type(self.belief) is Gamma else None

    def _outcome(self, theta: Array, score: Array) -> Array:
        mean = self.n * theta
        spread = np.sqrt(mean * (1 - mean / self._most()))
        return np.asarray(np.clip(mean + score * (spread + abs(score) / 3), 0, self._most()))

    def edges(self) -> Array:
        knots = np.rint(super().edges())
        low, high = knots[:, :1], knots[:, -1:] + 1
        # Beside either end the probabilities may follow a power law.
        ends = np.broadcast_arrays(_FROM_END, last_axis(self._most()) - _FROM_END, low)[:2]
        return distinct(np.concatenate([knots, high, *ends], axis=1).clip(low, high))

    def _seen(self, outcome: Array) -> tuple[Batched, Real]:
        return Sums(outcome, self.n), log_poisson(outcome, outcome)


class SuccessesOutlook(EventsOutlook):
    """The outcome is the number of successes in n trials."""

    def _most(self) -> Real:
        return self.n

    def equivalent_size(self) -> Real | None:
        now = self.belief
        return now.a + now.b if type(now) is Beta else None

    def _seen(self, outcome: Array) -> tuple[Batched, Real]:
        failures = self.n - outcome
        log_peak = log_binomial(outcome, failures, outcome / self.n, failures / self.n)
        return Sums(outcome, self.n), log_peak


class TwoLabelOutlook(SuccessesOutlook):
    """Hypotheses about two outcomes are a list of success rates, here named ``labels``."""

    labels: Discrete

    def after(self, outcome: Array) -> tuple[Any, Array]:
        rates, p = super().after(outcome)
        return self.labels.with_log_p(rates.log_p, rates.p), p


class LifetimesOutlook(ParameterOutlook):
    """The outcome is log(n/time), for n lifetimes that are each watched to their end."""

    def equivalent_size(self) -> Real | None:
        return self.belief.shape + 1 if type(self.belief) is Gamma else None

    def _outcome(self, theta: Array, score: Array) -> Array:
        reach = abs(score) / np.sqrt(self.n) + score * score / (2 * self.n)
        return np.asarray(
            np.log(np.maximum(theta, SLOWEST)) + np.where(score > 0, reach, -np.log1p(reach))
        )

    def _seen(self, outcome: Array) -> tuple[Batched, Real]:
        return Sums(self.n, self.n * np.exp(-outcome)), log_gamma_peak(self.n)


class MeanOutlook(ParameterOutlook):
    """The outcome is the mean of n normal values, which has a known standard ``error``."""

    _fields: ClassVar = {"n": 0, "belief": 0, "error": 0}
    error: Array

    def _outcome(self, theta: Array, score: Array) -> Array:
        return np.asarray(theta + score * self.error)

    def _seen(self, outcome: Array) -> tuple[Batched, Real]:
        return Moments(self.n, self.error**-2, outcome), -np.log(self.error) - LOG_SQRT_2PI

    def equivalent_size(self) -> Real | None:
        now = self.belief
        return self.n * np.square(self.error / now.sigma) if type(now) is Normal else None

    def future_mean(self) -> Univariate | None:
        if not isinstance(self.belief, Normal):
            return None
        sigma = self.belief.sigma
        return self.belief._with(sigma=sigma * (sigma / np.hypot(sigma, self.error)))


class SpreadOutlook(Outlook):
    """Normal values of unknown spread, where the belief is a `NormalInverseGamma`.

    The outcome places the next posterior mean, as an offset of its Student's t. The new
    values' scatter is independent of that, and multiplies the scale by a ``growth``.
    """

    _fields: ClassVar = {"n": 0, "belief": 0, "growth": 1}
    growth: Array
    growth_weights: Array

    def prepared(self, *, roughly: bool = False) -> Self:
        """The outlook, with the growth at Gauss nodes."""
        scores, weights = _ROUGH_RULE if roughly else _FINE_RULE
        scatter = BetaPrime(np.where(self.n > 1, self.n - 1, 1) / 2, self.belief.shape + 0.5)
        extra = scatter._quantiles(scipy.special.ndtr(scores), scipy.special.ndtr(-scores))
        growth = 1 + extra * last_axis(self.n > 1)
        return self._with(growth=growth, growth_weights=weights, branches=len(scores))

    def equivalent_size(self) -> Real:
        return self.belief.count

    def future_mean(self) -> StudentT:
        now: StudentT = self.belief["mean"]
        return now._with(scale=now.scale * np.sqrt(self.n / (self.belief.count + self.n)))

    def edges(self) -> Array:
        knots = np.sign(_SCORES) * self.future_mean()[:, None].kernel.reach(_SCORES**2 / 2)[0]
        # A loss that grows as fast as the tail falls needs more of that tail.
        far = knots[:, -1:] * [1.5, 2, 3, 5]
        return np.asarray(np.c_[-far[:, ::-1], knots, far].clip(-300, 300))

    def after(self, outcome: Array) -> tuple[Any, Array]:
        mean, now = self.future_mean(), self.belief
        later = now._with(
            mu=mean.point(outcome),
            count=now.count + self.n,
            shape=now.shape + self.n / 2,
            scale=now.scale * np.cosh(outcome / 2) ** 2,
        )[:, None].broadcast_to(self.growth.shape)
        p = np.outer(np.exp(mean.kernel.log_density(outcome) - LOG_SQRT_2PI), self.growth_weights)
        return later._with(scale=later.scale * self.growth)["mean"].reshape(-1), p.ravel()


class TallyOutlook(Outlook):
    """The outcome is the rank of a tally among all the ways to share n among the labels."""

    step, smooth = 1.0, False

    @property
    def cells(self) -> float:
        return len(self.model.statistics.values) / 4 + super().cells

    def edges(self) -> Array:
        return np.outer(tally_count(self.n, len(self.model.statistics.values)), [0, 1])

    def after(self, outcome: Array) -> tuple[Any, Array]:
        labels = self.model.statistics.values
        counts = _tallies(outcome, self.n, len(labels))

        def having_seen(counts: Array) -> Any:
            return self.model._with(statistics=Tally(labels, counts), prior=self.belief)

        log_orders = scipy.special.gammaln(self.n + 1) - scipy.special.gammaln(counts + 1).sum(
            axis=-1
        )
        log_p = log_orders + having_seen(counts).log_evidence
        return having_seen(counts * last_axis(log_p > -np.inf)).posterior, np.exp(log_p)


def tally_count(n: Real, labels: int) -> Real:
    """The number of ways to share n observations among the labels."""
    return np.rint(scipy.special.comb(n + labels - 1, labels - 1))


def _tallies(rank: Array, n: Array, labels: int) -> Array:
    """Stars and bars: the combinatorial number system places the bars."""
    counts, places = np.empty((len(rank), labels)), np.arange(n.max() + 1)
    for label in range(labels - 1, 0, -1):
        fewer = np.r_[0, tally_count(places[:-1], label + 1)]
        rest = np.searchsorted(fewer, rank, side="right") - 1
        counts[:, label], n, rank = n - rest, rest, rank - fewer[rest]
    counts[:, 0] = n
    return counts
