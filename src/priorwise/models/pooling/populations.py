"""The marginal likelihood of a conjugate prior, given every group's data.

A prior has a location u, measured from the pooled estimate, and a spread s, which is 0
under complete pooling. Each likelihood separates into sums over one column of the data,
and those collapse to about a hundred terms however many groups there are.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from priorwise.beliefs import Beta, Gamma, Normal
from priorwise.beliefs.transformed import Transformed
from priorwise.errors import NoAnswerError
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.statistics import Sums
from priorwise.numerics.arrays import Array, Real, last_axis
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.collapse import FEW_VALUES, collapse, small_pairs
from priorwise.numerics.rising import log_rise

ROUNDING = 1e-15


class Population(ABC):
    """A flat batch of groups, each standing for ``weights`` like it (None for one each)."""

    least_groups: ClassVar[dict[str, int]] = {"ml": 2, "hierarchical": 2}
    scale: ClassVar[float] = 1.0
    """The distance in u over which a likelihood may change its shape."""
    reach: ClassVar[float]
    """The greatest |u| worth trying."""

    unit: float
    """The least spread that matters: at most u's standard error under complete pooling."""
    widest: float
    """A spread too great for these data."""
    terms: int
    """The length of the collapsed sums."""

    def __init__(self, data: OneParameterModel, weights: Array | None, method: str) -> None:
        self.data, self.weights, self.method = data, weights, method
        self.groups = self._total(data.n > 0)
        self.term_by_term = False
        if self.groups < (least := self.least_groups[method]):
            raise undetermined(
                f"too few groups have data ({self.groups:g}; it takes at least {least})"
            )
        self._collapse()
        self.unit = min(self.unit, 0.22 * self.scale)

    def _total(self, values: Array) -> float:
        if self.weights is not None:
            return float(np.einsum("i,i", self.weights, values))
        return float(np.count_nonzero(values) if values.dtype == bool else values.sum())

    def _weighted(self, values: Array) -> Array:
        return values if self.weights is None else self.weights * values

    @abstractmethod
    def _collapse(self) -> None:
        """Check that the data can determine a prior, and prepare the sums."""

    @abstractmethod
    def prior(self, u: Real, s: Real) -> Transformed:
        """The prior with this location and spread."""

    @abstractmethod
    def log_hyperprior(self, u: Array, s: Array) -> Real:
        """The log density of (u, s) before any data, up to a constant."""

    @abstractmethod
    def _collapsed_fit(self, u: Array, s: Array) -> Array: ...

    @abstractmethod
    def _cancelled(self, s: float) -> float:
        """The size of the terms that cancel in the collapsed sums."""

    def log_fit(self, u: Array, s: Array) -> Array:
        """The log marginal likelihood, up to a constant."""
        if self.term_by_term:
            return np.asarray(blockwise(self._fit_of_each, u, s, cells=len(self.data)))
        return np.asarray(blockwise(self._collapsed_fit, u, s, cells=self.terms / 4, threads=False))

    def _fit_of_each(self, u: Real, s: Real) -> Array:
        fits = self.data._with(prior=self.prior(last_axis(u), last_axis(s)))._conjugate_log_fit()
        return np.asarray(self._weighted(np.where(self.data.n > 0, fits, 0.0)).sum(axis=-1))

    def noise(self, s: float) -> float:
        """The rounding error of `log_fit` near this spread."""
        return ROUNDING * (100 * self.groups + (0 if self.term_by_term else self._cancelled(s)))


class Rates(Population):
    """Beta or Gamma priors, where s is Exponential(1) before any data."""

    def _require_events(self, events: float, what: str) -> None:
        if not events:
            raise undetermined(f"every group has zero {what}")
        self.widest = 40 * (1 + self.groups**0.5)


class SuccessRates(Rates):
    """u is the logit of the mean m, which is Beta(½, ½) before any data; s² is 1/a + 1/b."""

    reach = 40.0

    def __init__(self, data: OneParameterModel, weights: Array | None, method: str) -> None:
        pairs = len(data) > FEW_VALUES and small_pairs(data.statistics.events, data.n, weights)
        if pairs:
            successes, trials, weights = pairs
            data = data._with(statistics=Sums(successes, trials))
        super().__init__(data, weights, method)

    def _collapse(self) -> None:
        successes, trials = self.data.statistics.events, self.data.n
        columns = [collapse(v, self.weights) for v in (successes, trials - successes, trials)]
        hits, misses, _ = (float(nodes @ shares[0]) for nodes, shares in columns)
        self._require_events(hits, "successes")
        self._require_events(misses, "failures")
        if not self._total(trials > 1):
            raise undetermined("no group has more than one trial, which hides how they differ")
        # Each group with both outcomes is counted in both of the first two columns.
        mixed = sum(
            sign * shares.sum() for sign, (_, shares) in zip((1, 1, -1), columns, strict=True)
        )
        if self.method == "ml" and mixed < 0.5:
            raise undetermined(
                "each group has only successes or only failures", "Use the hierarchical method."
            )
        self.odds, self.unit = hits / misses, (1 / hits + 1 / misses) ** 0.5
        self.columns = [
            (nodes, sign * shares[0])
            for sign, (nodes, shares) in zip((1, 1, -1), columns, strict=True)
        ]
        self.terms = sum(len(nodes) for nodes, _ in columns)

    def prior(self, u: Real, s: Real) -> Beta:
        odds = self.odds * np.exp(u)
        return Beta._of(a=(1 + odds) / s**2, b=(1 + 1 / odds) / s**2)

    def log_hyperprior(self, u: Array, s: Array) -> Real:
        log_odds = u + np.log(self.odds)
        return -s - np.log(np.cosh(log_odds / 2))

    def _pairs(self, u: Real, s: Real) -> Iterator[tuple[Real, Array, Array]]:
        """Each shape of the prior, with the counts that join it and their signed weights."""
        prior = self.prior(u, s)
        for shape, column in zip((prior.a, prior.b, prior.a + prior.b), self.columns, strict=True):
            yield last_axis(shape), *column

    def _collapsed_fit(self, u: Array, s: Array) -> Array:
        sums = (np.vecdot(log_rise(shape, k), w) for shape, k, w in self._pairs(u, s))
        return np.asarray(sum(sums))

    def _cancelled(self, s: float) -> float:
        return float(sum(abs(w) @ np.minimum(shape, k) for shape, k, w in self._pairs(0.0, s)))


class EventRates(Rates):
    """u is the log of the mean, which is flat before any data; s² is 1/shape."""

    reach = 500.0
    _LARGEST_U = 45.0  # past this, no group with data can tell two priors apart

    def _collapse(self) -> None:
        events, exposure = self.data.statistics.events, self.data.statistics.exposure
        self.events, (self.groups_at_events,) = collapse(events, self.weights)
        total = float(self.events @ self.groups_at_events)
        self._require_events(total, "events")
        exposures, (self.groups_at, self.events_at) = collapse(
            exposure, self.weights, self._weighted(events)
        )
        self.rate, self.unit = total / float(exposures @ self.groups_at), total**-0.5
        self.expected, self.terms = self.rate * exposures, len(self.events) + len(exposures)

    def prior(self, u: Real, s: Real) -> Gamma:
        mean = self.rate * np.exp(np.minimum(u, self._LARGEST_U))
        return Gamma._of(shape=1 / s**2, rate=1 / (s**2 * mean))

    def log_hyperprior(self, u: Array, s: Array) -> Real:
        return -s

    def _fit_of_each(self, u: Real, s: Real) -> Array:
        beyond = np.maximum(u - self._LARGEST_U, 0)
        return np.asarray(super()._fit_of_each(u, s) - self.groups * beyond / s**2)

    def _collapsed_fit(self, u: Array, s: Array) -> Array:
        shape = 1 / s**2
        ratio = last_axis(np.exp(u) / shape) * self.expected
        rises = np.vecdot(log_rise(last_axis(shape), self.events), self.groups_at_events)
        waits = shape * np.vecdot(np.log1p(ratio), self.groups_at)
        return np.asarray(rises - waits - np.vecdot(np.log1p(1 / ratio), self.events_at))

    def _cancelled(self, s: float) -> float:
        return 3 * float(abs(self.groups_at_events) @ np.minimum(s**-2, self.events))


class Means(Population):
    """u is the normal prior's mean and s its deviation. Both are flat before any data."""

    least_groups: ClassVar = {"ml": 2, "hierarchical": 3}
    scale = reach = np.inf

    def _collapse(self) -> None:
        estimates, precisions = self.data.statistics.mean, self.data.statistics.weight
        total = self._total(precisions)
        self.unit, self.centre = total**-0.5, self._total(precisions / total * estimates)
        gaps = np.where(precisions > 0, estimates - self.centre, 0.0)
        weighted = self._weighted(gaps)
        self.precisions, self.moments = collapse(
            precisions, self.weights, weighted, weighted * gaps
        )
        # The posterior's tail falls as s^(1 − groups), from where the vaguest group is lost.
        tail = np.exp(23 / max(self.groups - 2, 1)) if self.method == "hierarchical" else 1
        size = max(gaps.max(), -gaps.min()) + self.precisions.min() ** -0.5
        self.widest, self.terms = min(8 * size * tail, 1e100 * self.unit), len(self.precisions)

    def prior(self, u: Real, s: Real) -> Normal:
        return Normal._of(mu=self.centre + u, sigma=s)

    def log_hyperprior(self, u: Array, s: Array) -> Real:
        return 0.0

    def _collapsed_fit(self, u: Array, s: Array) -> Array:
        excess = last_axis(s**2) * self.precisions
        weight, first, second = np.einsum(
            "mk,...k->m...", self.moments, self.precisions / (1 + excess)
        )
        misfit = second - u * (2 * first - u * weight)
        return np.asarray(-0.5 * (np.vecdot(np.log1p(excess), self.moments[0]) + misfit))

    def _cancelled(self, s: float) -> float:
        return 0.0


def undetermined(cause: str, remedy: str = "Give a prior instead.") -> NoAnswerError:
    """The error for data that cannot determine a prior."""
    return NoAnswerError(f"A prior cannot be learned, because {cause}. {remedy}")
