"""The beta-binomial distribution: the next successes at a Beta rate."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.discrete import Discrete
from priorwise.beliefs.lattice import MAX_LISTED, Lattice, short_length
from priorwise.numerics.arrays import (
    Array,
    Flags,
    Real,
    Shape,
    all_of,
    amend,
    branch,
    last_axis,
    where,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import SHAPE, numbers, require, whole_numbers
from priorwise.numerics.kernels import LogitBeta
from priorwise.numerics.lists import first_axis, first_to_last, normalised, running_sum
from priorwise.numerics.race import chance_below
from priorwise.numerics.special import log_beta_occam, log_binomial

SUMMED_TRIALS = 10_000  # beyond this, one integral is cheaper than the sum
SERIES_TRIALS = 300


class BetaBinomial(Lattice):
    """The successes in ``trials`` trials whose common rate is Beta(a, b).

    >>> round(BetaBinomial(4, 1, 1).pmf(3), 12)
    0.2
    """

    _fields: ClassVar = {"trials": 0, "a": 0, "b": 0}
    _costly = True
    trials: Real
    a: Real
    b: Real

    def __init__(self, trials: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
        self._hold(
            trials=whole_numbers("trials", trials),
            a=numbers("a", a, SHAPE),
            b=numbers("b", b, SHAPE),
        )

    def support(self) -> tuple[Real, Real]:
        return 0.0, self.trials

    def mean(self) -> Real:
        return self.trials * self.a / (self.a + self.b)

    def variance(self) -> Real:
        return self.moments()[1]

    def moments(self) -> tuple[Real, Real]:
        mean, variance = blockwise(BetaBinomial._moments, self)
        return mean, variance

    def _moments(self) -> tuple[Real, Real]:
        size, mean = self.a + self.b, self.mean()
        return mean, mean * self.b / size * (size + self.trials) / (size + 1)

    def _skewness(self) -> Real:
        size = self.a + self.b
        third = (self.b - self.a) / size * (size + 2 * self.trials) / (size + 2)
        return third / np.sqrt(self.variance())

    def _log_mass(self, k: Real) -> Real:
        return branch(
            self.trials == 1, BetaBinomial._log_one_trial, BetaBinomial._log_many_trials, self, k
        )

    def _log_one_trial(self, k: Real) -> Real:
        return log_binomial(k, 1 - k, self.a / (self.a + self.b), self.b / (self.a + self.b))

    def _log_many_trials(self, k: Real) -> Real:
        a, b, misses = self.a, self.b, self.trials - k
        size = a + b + self.trials
        at_mean = log_binomial(k, misses, (a + k) / size, (b + misses) / size)
        return at_mean + log_beta_occam(a, b, k, misses)

    def _gap(self, x: Real) -> Real:
        gap = (x * self.b - (self.trials - x) * self.a) / (self.a + self.b)
        return amend(gap, np.isinf(gap), lambda x: x, x)

    def _lean(self, k: Real) -> Real:
        return (self.trials - k) * (self.a + k) / (self.a + self.b)

    def _short_length(self) -> int:
        return short_length(self.trials)

    def _log_ratios(self, length: int) -> Array:
        """Each of the first counts' log probability over that of 0, on a new last axis."""
        n, a, b, k = self.trials, self.a, self.b, np.arange(length - 1.0)
        if length != self._short_length():
            n, a, b = map(last_axis, (n, a, b))
            return running_sum(np.log(_ratio(n, a, b, k)))
        ratios = _ratio(length - 1, a, b, first_axis(k, self.batch_shape))
        return running_sum(first_to_last(np.log(ratios)))

    def _masses(self, length: int) -> Array:
        if length != self._short_length():
            return super()._masses(length)
        return normalised(self._log_ratios(length))[1]

    def _whole_list(self, question: Callable[..., Any], *args: Real) -> Any:
        """Put a question to the list of every count."""

        def block(belief: BetaBinomial, *args: Real) -> Any:
            counts = np.arange(np.max(belief.trials, initial=0) + 1)
            return question(Discrete.from_logs(counts, belief._log_ratios(len(counts))), *args)

        cells = (np.max(self.trials, initial=0) + 1) / 2 if self.batch_shape else 1
        return blockwise(block, self, *args, cells=cells)

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        def summed(belief: BetaBinomial, k: Real, upper: Flags) -> Real:
            return belief._whole_list(Discrete._tail, k, upper)

        def integrated(belief: BetaBinomial, k: Real, upper: Flags) -> Real:
            return blockwise(_tail_by_integral, belief, k, upper, cells=200)

        return branch(self.trials <= SUMMED_TRIALS, summed, integrated, self, k, upper)

    def _is_summed(self) -> bool:
        return all_of(self.trials <= SUMMED_TRIALS)

    def _quantile(self, below: Real, above: Real) -> Real:
        if not self._is_summed():
            return super()._quantile(below, above)
        k = self._whole_list(Discrete._quantile, below, above)
        return where(below == 0, 0.0, where(above == 0, self.trials, k))

    def _split(self, below: Real, above: Real) -> tuple[Real, Real, Flags]:
        if not self._is_summed():
            return super()._split(below, above)
        k, spread, tied = self._whole_list(Discrete._split, below, above)
        return k, spread, tied

    def _summit(self) -> tuple[Real, Flags]:
        a, b, n = self.a, self.b, self.trials
        mode, tied = self._summit_below(np.divide((n + 1) * (a - 1), a + b - 2))
        hollow = a + b <= 2
        edge = where(a <= b, 0.0, n)
        return where(hollow, edge, mode), where(hollow, (a == b) & (n > 0), tied)

    def _cumulant(self, t: Real) -> Real:
        rule = f"must be at most {MAX_LISTED:,} under a linex loss"
        require("trials", self.trials, self.trials <= MAX_LISTED, rule, "Use a linear loss.")
        if not self.batch_shape or not all_of(self.trials <= SERIES_TRIALS):
            return self._listed_cumulant(t)
        found, shift = self._cumulant_by_series(t)
        cancels = ~((found > 1e-4 * shift) & (found < np.inf))
        return amend(found, cancels, BetaBinomial._listed_cumulant, self, t)

    def _listed_cumulant(self, t: Real) -> Real:
        return self._whole_list(Discrete._cumulant, t)

    def _cumulant_by_series(self, t: Real) -> tuple[Real, Real]:
        """From the factorial moments of whichever side makes every term positive.

        The second result is what was subtracted to centre it.
        """
        n, size, a = self.trials, self.a + self.b, where(t > 0, self.a, self.b)
        growth, excess = np.expm1(abs(t)), 0.0
        for j in reversed(range(int(np.max(n, initial=0)))):
            excess = (1 + excess) * (a + j) / (size + j) * (growth * np.maximum(n - j, 0) / (j + 1))
        shift = abs(t) * n * a / size
        return np.log1p(excess) - shift, shift

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return rng.binomial(np.int64(self.trials), rng.beta(self.a, self.b, size))

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.betabinom(np.int64(self.trials), self.a, self.b)


def _ratio(n: Real, a: Real, b: Real, k: Array) -> Real:
    """P(k + 1)/P(k)."""
    left = np.maximum(n - k, 0)
    return left * (a + k) / ((k + 1) * (np.maximum(left - 1, 0) + b))


def _tail_by_integral(belief: BetaBinomial, k: Real, upper: Flags) -> Real:
    """At most k succeed when the rate is below the (k + 1)th of the trials' uniforms."""
    rate, rank = (belief.a, belief.b), (k + 1, belief.trials - k)
    first = [where(upper, x, y) for x, y in zip(rank, rate, strict=True)]
    second = [where(upper, y, x) for x, y in zip(rank, rate, strict=True)]
    return chance_below(LogitBeta(*first), LogitBeta(*second))
