"""Events that come at one unknown rate: counted in some exposure, or waited for."""

from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from priorwise.beliefs import BetaPrime, Gamma, NegativeBinomial, Poisson, Univariate
from priorwise.models.base import NO_PRIOR, PLAIN_COUNTS, DataFacts, Method, require_totals
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.statistics import Sums
from priorwise.numerics.arrays import Real, all_of, any_of, plain, where
from priorwise.numerics.checks import (
    COUNT,
    NON_NEGATIVE,
    Domain,
    common_shape,
    numbers,
    require,
    require_answer,
    whole_numbers,
    within,
)
from priorwise.numerics.special import deviance, log_gamma_occam, times_log


class RateModel(OneParameterModel):
    """The likelihood λ^events·exp(−λ·exposure). The default prior is Jeffreys'."""

    conjugate, _domain = Gamma, Domain(0.0, np.inf, "at 0 or more")
    statistics: Sums

    def __init__(self, prior: Univariate | None = None) -> None:
        self._start(Sums(), Gamma(0.5, rate=0) if prior is None else self._checked(prior))

    def _adding_totals(self, events: Any, name: str, exposure: Any) -> Self:
        events, exposure = numbers("events", events, COUNT), numbers(name, exposure, NON_NEGATIVE)
        common_shape(events=events, **{name: exposure})
        seen = Sums(events, exposure)
        if not all_of(exposure > 0):
            possible = (seen.exposure > 0) | (seen.events == 0)
            require(name, seen.exposure, possible, "must be above 0 where there are events")
        return self._adding(seen)

    def _describe_data(self) -> str:
        return f"{self.statistics.events:g} events in {self.statistics.exposure:g}"

    def misfit(self, theta: Real) -> Real:
        events, expected = self.statistics.events, theta * self.statistics.exposure
        if any_of(events > PLAIN_COUNTS / 20):
            return deviance(events, expected, expected - events)
        at_best = self._log_peak() - self.statistics.log_base
        return at_best - times_log(events, np.log(theta)) + expected

    def _log_peak(self) -> Real:
        seen = self.statistics
        rate = where(seen.events > 0, self._best_fit(), 1.0)
        return scipy.special.xlogy(seen.events, rate) - seen.events + seen.log_base

    def _best_fit(self) -> Real:
        return np.divide(self.statistics.events, self.statistics.exposure)

    def _conjugate_posterior(self) -> Gamma:
        rate = self.statistics.exposure
        rate = rate + self.prior.rate if any_of(self.prior.rate) else rate
        require_answer(rate > 0, NO_PRIOR)
        return Gamma._of(shape=self.prior.shape + self.statistics.events, rate=rate)

    def _conjugate_log_fit(self) -> Real:
        prior, seen = self.prior, self.statistics
        occam = log_gamma_occam(prior.shape, prior.rate, seen.events, seen.exposure)
        return occam - self.misfit(self._conjugate_posterior().mean())

    def likelihood_belief(self) -> Gamma:
        seen = self.statistics
        return Gamma(seen.events + 1, rate=where(seen.exposure > 0, seen.exposure, 1.0))


class PoissonModel(RateModel):
    """Counts of events at one unknown rate for each unit of exposure.

    >>> PoissonModel().update(events=7, exposure=2).posterior
    Gamma(shape=7.5, rate=2)
    """

    name, quantity, next_size = "poisson", "event rate", "exposure"

    def update(
        self,
        data: Any = None,
        *,
        events: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Add counts, each from one unit of exposure, or total ``events`` in ``exposure``."""
        require_totals(data, events=events, exposure=exposure)
        if data is None:
            return self._adding_totals(events, "exposure", exposure)
        counts = np.atleast_1d(whole_numbers("data", data))
        log_base = -scipy.special.gammaln(counts + 1).sum(axis=-1)
        return self._adding(
            Sums(plain(counts.sum(axis=-1)), float(counts.shape[-1]), plain(log_base))
        )

    @property
    def n(self) -> Real:
        return self.statistics.exposure

    def data_facts(self) -> DataFacts:
        seen = self.statistics
        facts = {"size": seen.exposure, "sum": seen.events, "factorials": -seen.log_base}
        return DataFacts("the probability of outcomes", facts)

    def predictive(self, method: Method = "bayes", *, exposure: ArrayLike = 1) -> Univariate:
        """The events in the next ``exposure``."""
        return self._predict(method, numbers("exposure", exposure, NON_NEGATIVE))

    def _sampling(self, theta: Real, size: Real) -> Poisson:
        return Poisson(theta * size)

    def _conjugate_predictive(self, belief: Gamma, size: Real) -> NegativeBinomial:
        mean = within("mu", belief.mean() * size, COUNT)
        return NegativeBinomial._from(size=belief.shape, mu=mean)


class ExponentialModel(RateModel):
    """Lifetimes with one unknown hazard rate. A censored one adds time but no event.

    >>> fans = ExponentialModel().update(events=12, time=344_440)
    >>> round(fans.predictive().ccdf(8000), 6)
    0.750507
    """

    name, quantity = "exponential", "hazard rate"

    def update(
        self, data: Any = None, *, events: ArrayLike | None = None, time: ArrayLike | None = None
    ) -> Self:
        """Add lifetimes that all ended, or total ``events`` in ``time``, censored time too."""
        require_totals(data, events=events, time=time)
        if data is not None:
            lifetimes = np.atleast_1d(numbers("data", data, NON_NEGATIVE))
            events, time = lifetimes.shape[-1], lifetimes.sum(axis=-1)
        return self._adding_totals(events, "time", time)

    @property
    def n(self) -> Real:
        """The time observed: totals do not say how many lifetimes made it up."""
        return self.statistics.exposure

    def data_facts(self) -> DataFacts:
        facts = {"size": self.statistics.events, "sum": self.statistics.exposure}
        return DataFacts("the density of measurements", facts)

    def predictive(self, method: Method = "bayes") -> Univariate:
        """The next lifetime."""
        return self._predict(method, 1.0)

    def _sampling(self, theta: Real, size: Real) -> Gamma:
        require_answer(theta > 0, "at a hazard rate of 0 the next lifetime never ends.")
        return Gamma(1, rate=theta)

    def _conjugate_predictive(self, belief: Gamma, size: Real) -> BetaPrime:
        return BetaPrime._from(a=1.0, b=belief.shape, scale=belief.rate)
