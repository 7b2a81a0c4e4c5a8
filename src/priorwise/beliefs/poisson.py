"""The Poisson distribution: the next count at a known rate."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.lattice import Lattice
from priorwise.numerics.arrays import Flags, Real, Shape
from priorwise.numerics.checks import COUNT, numbers
from priorwise.numerics.kernels import LogGamma
from priorwise.numerics.special import divergence, log_poisson


class Poisson(Lattice):
    """A count with mean ``mu``.

    >>> Poisson(4.5).median()
    4.0
    """

    _fields: ClassVar = {"mu": 0}
    _one_hump = True
    mu: Real

    def __init__(self, mu: ArrayLike) -> None:
        self._hold(mu=numbers("mu", mu, COUNT))

    def mean(self) -> Real:
        return self.mu + 0.0

    def variance(self) -> Real:
        return self.mu + 0.0

    def _skewness(self) -> Real:
        return 1 / np.sqrt(self.mu)

    def _log_mass(self, k: Real) -> Real:
        return log_poisson(k, self.mu)

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        return LogGamma(k + 1).tail(np.log(self.mu / (k + 1)), np.logical_not(upper))

    def _lean(self, k: Real) -> Real:
        return self.mu

    def _summit(self) -> tuple[Real, Flags]:
        return self._summit_below(self.mu)

    def _cumulant(self, t: Real) -> Real:
        return self.mu * divergence(np.expm1(t), t)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return rng.poisson(self.mu, size)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.poisson(self.mu)
