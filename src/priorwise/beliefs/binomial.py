"""The binomial distribution: the next successes at a known rate."""

from typing import Any, ClassVar

import numpy as np
import scipy
from numpy.typing import ArrayLike

from priorwise.beliefs.discrete import Discrete
from priorwise.beliefs.lattice import Lattice, short_length
from priorwise.numerics.arrays import Array, Flags, Real, Shape
from priorwise.numerics.checks import PROBABILITY, numbers, whole_numbers
from priorwise.numerics.kernels import beta_tail
from priorwise.numerics.lists import exp_or_zero, first_axis, first_to_last
from priorwise.numerics.special import log_binomial, times_log


class Binomial(Lattice):
    """The successes in ``trials`` trials, each with probability ``p``.

    >>> round(Binomial(3, 0.5).pmf(2), 12)
    0.375
    """

    _fields: ClassVar = {"trials": 0, "p": 0}
    _one_hump = True
    trials: Real
    p: Real

    def __init__(self, trials: ArrayLike, p: ArrayLike) -> None:
        self._hold(trials=whole_numbers("trials", trials), p=numbers("p", p, PROBABILITY))

    def support(self) -> tuple[Real, Real]:
        return 0.0, self.trials

    def mean(self) -> Real:
        return self.trials * self.p

    def variance(self) -> Real:
        return self.trials * self.p * (1 - self.p)

    def _skewness(self) -> Real:
        return (1 - 2 * self.p) / np.sqrt(self.variance())

    def _log_mass(self, k: Real) -> Real:
        return log_binomial(k, self.trials - k, self.p, 1 - self.p)

    def _short_length(self) -> int:
        return short_length(self.trials)

    def _masses(self, length: int) -> Array:
        if length != self._short_length():
            return super()._masses(length)
        hits = first_axis(np.arange(float(length)), self.batch_shape)
        logs = times_log(hits, np.log(self.p)) + times_log(hits[::-1], np.log1p(-self.p))
        logs += np.log(scipy.special.binom(length - 1, hits))
        return first_to_last(exp_or_zero(logs))

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        return beta_tail(k + 1, self.trials - k, self.p, 1 - self.p, np.logical_not(upper))

    def _gap(self, x: Real) -> Real:
        return x * (1 - self.p) - (self.trials - x) * self.p

    def _lean(self, k: Real) -> Real:
        return (self.trials - k) * self.p

    def _summit(self) -> tuple[Real, Flags]:
        return self._summit_below((self.trials + 1) * self.p)

    def _cumulant(self, t: Real) -> Real:
        one_trial = Discrete([0, 1], np.stack([1 - self.p, self.p], axis=-1))
        return self.trials * one_trial._cumulant(t)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return rng.binomial(np.int64(self.trials), self.p, size)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.binom(np.int64(self.trials), self.p)
