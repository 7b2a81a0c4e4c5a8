"""Successes in trials."""

from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from priorwise.beliefs import Beta, BetaBinomial, Binomial, Discrete, Mixture, Univariate
from priorwise.models.base import PLAIN_COUNTS, DataFacts, Method, require_totals
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.statistics import Sums
from priorwise.numerics.arrays import Array, Real, any_of
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import (
    COUNT,
    PROBABILITY,
    common_shape,
    numbers,
    require,
    whole_numbers,
)
from priorwise.numerics.lists import log_sum_exp, side_by_side
from priorwise.numerics.special import binomial_deviance, log_beta_occam, times_log


class BinomialModel(OneParameterModel):
    """Trials that succeed at one unknown rate. The default prior is flat: Beta(1, 1).

    >>> BinomialModel().update([1, 0, 1]).posterior
    Beta(a=3, b=2)
    >>> BinomialModel(Beta(2, 2)).update(successes=[3, 40], trials=[4, 96]).estimate()
    array([0.625, 0.42 ])
    """

    name, quantity, next_size = "binomial", "success rate", "trials"
    conjugate, _domain = Beta, PROBABILITY
    statistics: Sums

    def __init__(self, prior: Univariate | None = None) -> None:
        self._start(Sums(), Beta(1, 1) if prior is None else self._checked(prior))

    def update(
        self,
        data: Any = None,
        *,
        successes: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Self:
        """Add outcomes that are each 1 or 0, or totals of ``successes`` in ``trials``."""
        if data is not None and successes is None and trials is None:
            return self._adding(_sums_of(data))
        if data is not None or successes is None or trials is None:
            require_totals(data, successes=successes, trials=trials)
        hits, size = numbers("successes", successes, COUNT), numbers("trials", trials, COUNT)
        if type(hits) is not float:
            common_shape(successes=hits, trials=size)
        seen = Sums(hits, size)
        possible = seen.events <= seen.exposure
        require(
            "successes", seen.events, possible, "cannot exceed `trials`", "Are the two swapped?"
        )
        return self._adding(seen)

    @property
    def n(self) -> Real:
        return self.statistics.exposure

    def _counts(self) -> tuple[Real, Real]:
        seen = self.statistics
        return seen.events, seen.exposure - seen.events

    def _describe_data(self) -> str:
        return f"{self.statistics.events:g} successes in {self.n:g} trials"

    def data_facts(self) -> DataFacts:
        successes, failures = self._counts()
        pattern = scipy.special.xlogy(successes, successes) + scipy.special.xlogy(
            failures, failures
        )
        facts = {"size": self.n, "sum": successes, "repeats": pattern, "factorials": 0.0}
        return DataFacts("the probability of outcomes", facts)

    def misfit(self, theta: Real) -> Real:
        successes, failures = self._counts()
        if any_of(self.n > PLAIN_COUNTS):
            return binomial_deviance(successes, failures, theta, 1 - theta)
        hits, misses = times_log(successes, np.log(theta)), times_log(failures, np.log1p(-theta))
        return self._log_peak() - hits - misses

    def _log_peak(self) -> Real:
        return log_peak(*self._counts())

    def _best_fit(self) -> Real:
        return np.divide(self.statistics.events, self.n)

    def _conjugate_posterior(self) -> Beta:
        prior, seen = self.prior, self.statistics
        return Beta._of(a=prior.a + seen.events, b=seen.exposure - seen.events + prior.b)

    def _conjugate_log_fit(self) -> Real:
        return log_beta_fit(self.prior.a, self.prior.b, *self._counts())

    def likelihood_belief(self) -> Beta:
        return self.under(Beta(1, 1))._conjugate_posterior()

    def predictive(self, method: Method = "bayes", *, trials: ArrayLike = 1) -> Univariate:
        """The successes in the next ``trials`` trials."""
        return self._predict(method, whole_numbers("trials", trials))

    def _averaged(self, belief: Any, size: Real) -> Univariate:
        """One trial needs only the mean rate, and no mixture over the rates."""
        if np.ndim(size) or size != 1 or isinstance(belief, Beta | Mixture):
            return super()._averaged(belief, size)
        if not isinstance(belief, Discrete):
            return Binomial(1, np.clip(belief.mean(), 0, 1))
        logs = blockwise(_log_chances, belief, cells=belief._cells)
        return Discrete.from_logs(np.array([0.0, 1.0]), logs)

    def _sampling(self, theta: Real, size: Real) -> Binomial:
        return Binomial(size, theta)

    def _conjugate_predictive(self, belief: Beta, size: Real) -> BetaBinomial:
        return BetaBinomial._from(trials=size, a=belief.a, b=belief.b)


def _log_chances(rates: Discrete) -> Array:
    """The log probabilities of a failure and of a success."""
    sides = np.log1p(-rates.values), np.log(rates.values)
    return side_by_side([log_sum_exp(rates.log_p + side) for side in sides])


def _sums_of(data: Any) -> Sums:
    # A few outcomes are counted sooner as a list than NumPy can start on them.
    if isinstance(data, (np.ndarray, np.generic)) and data.size < 64:
        data = data.tolist()
    listed = data if type(data) is list else [data]
    if listed and isinstance(listed[0], (int, float)):
        hits = listed.count(1)
        if hits + listed.count(0) == len(listed):
            return Sums._of(events=float(hits), exposure=float(len(listed)), log_base=0.0)
    whole = isinstance(data, np.ndarray) and data.dtype.kind in "biu" and not np.ma.isMA(data)
    outcomes = np.atleast_1d(data if whole else numbers("data", data))
    ones = outcomes == 1
    successes = np.count_nonzero(ones)
    if successes != np.count_nonzero(outcomes):
        remedy = "For totals, use successes= and trials=."
        require("data", outcomes, ones | (outcomes == 0), "must be 1 or 0", remedy)
    each = float(successes) if ones.ndim == 1 else ones.sum(axis=-1, dtype=float)
    return Sums(each, float(ones.shape[-1]))


def log_peak(successes: Real, failures: Real) -> Real:
    """The greatest log likelihood that any rate gives."""
    few, many = np.minimum(successes, failures), np.maximum(successes, failures)
    share = few / np.maximum(few + many, 1e-300)
    return few * np.log(np.maximum(share, 1e-300)) + many * np.log1p(-share)


def log_beta_fit(a: Real, b: Real, successes: Real, failures: Real) -> Real:
    """The log evidence under Beta(a, b), less `log_peak`."""
    size = a + b + successes + failures
    misfit = binomial_deviance(successes, failures, (a + successes) / size, (b + failures) / size)
    return log_beta_occam(a, b, successes, failures) - misfit
