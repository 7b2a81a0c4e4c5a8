"""The negative binomial distribution: the next count at a Gamma rate."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.lattice import Lattice
from priorwise.numerics.arrays import Flags, Real, Shape, where
from priorwise.numerics.checks import COUNT, SHAPE, numbers
from priorwise.numerics.kernels import beta_tail
from priorwise.numerics.special import divergence, log_binomial


class NegativeBinomial(Lattice):
    """A count with mean ``mu`` and variance mu + mu²/size.

    >>> NegativeBinomial(size=2, mu=4).variance()
    12.0
    """

    _fields: ClassVar = {"size": 0, "mu": 0}
    _one_hump = True
    size: Real
    mu: Real

    def __init__(self, *, size: ArrayLike, mu: ArrayLike) -> None:
        self._hold(size=numbers("size", size, SHAPE), mu=numbers("mu", mu, COUNT))

    def mean(self) -> Real:
        return self.mu + 0.0

    def variance(self) -> Real:
        return (self.mu / self.size + 1) * self.mu

    def _odds(self) -> tuple[Real, Real]:
        total = self.size + self.mu
        return self.size / total, self.mu / total

    def _skewness(self) -> Real:
        return (1 + 2 * self.mu / self.size) / np.sqrt(self.variance())

    def _log_mass(self, k: Real) -> Real:
        return log_binomial(self.size, k, *self._odds()) - np.log1p(k / self.size)

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        return beta_tail(self.size, k + 1, *self._odds(), upper)

    def _lean(self, k: Real) -> Real:
        return self.mu * (1 + k / self.size)

    def _summit(self) -> tuple[Real, Flags]:
        return self._summit_below(self.mu * (self.size - 1) / self.size)

    def _cumulant(self, t: Real) -> Real:
        growth = np.expm1(t)
        excess = -growth * self.mu / self.size
        mixing = self.size * divergence(excess, np.log1p(excess))
        return where(excess > -1, self.mu * divergence(growth, t) + mixing, np.inf)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return rng.poisson(rng.gamma(self.size, self.mu / self.size, size))

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.nbinom(self.size, self._odds()[0])
