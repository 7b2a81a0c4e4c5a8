"""The normal distribution."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.transformed import Transformed, interval_ends
from priorwise.numerics.arrays import Flags, Real, Shape, all_of
from priorwise.numerics.checks import FINITE, POSITIVE, numbers
from priorwise.numerics.kernels import StandardNormal


class Symmetric(Transformed):
    """A single hump on the whole line, symmetric about its centre."""

    def support(self) -> tuple[Real, Real]:
        return -np.inf, np.inf

    def _summit(self) -> tuple[Real, Flags]:
        return self.point(0.0), False

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        return self._summit()[0] + 0 * radius, False

    def _both_tails(self, centre: Real, radius: Real) -> Real:
        if all_of(centre == self._summit()[0]):
            return 2 * self._tail(centre - radius, False)
        return super()._both_tails(centre, radius)

    def _shortest(self, mass: float) -> tuple[Real, Real]:
        return self._interval((1 - mass) / 2)


class Normal(Symmetric):
    """The normal distribution with mean ``mu`` and standard deviation ``sigma``.

    >>> [round(end, 2) for end in Normal(10, 2).interval()]
    [6.08, 13.92]
    """

    _fields: ClassVar = {"mu": 0, "sigma": 0}
    mu: Real
    sigma: Real

    def __init__(self, mu: ArrayLike, sigma: ArrayLike) -> None:
        self._hold(mu=numbers("mu", mu), sigma=numbers("sigma", sigma, POSITIVE))

    @classmethod
    def between(cls, low: float, high: float, mass: float = 0.95) -> Normal:
        """The normal whose equal-tailed interval runs from ``low`` to ``high``."""
        low, high, tail = interval_ends(low, high, mass, FINITE)
        return cls(low / 2 + high / 2, (high / 2 - low / 2) / cls(0, 1).iccdf(tail))

    def mean(self) -> Real:
        return self.mu + 0.0

    def variance(self) -> Real:
        return self.sigma * self.sigma

    def standard_deviation(self) -> Real:
        return self.sigma + 0.0

    @property
    def kernel(self) -> StandardNormal:
        return StandardNormal()

    def point(self, t: Real) -> Real:
        return self.mu + self.sigma * t

    def offset(self, x: Real) -> Real:
        return (x - self.mu) / self.sigma

    def log_stretch(self, x: Real) -> Real:
        return np.log(self.sigma)

    def _lean(self, t: Real) -> Real:
        return self.sigma

    def _cumulant(self, t: Real) -> Real:
        return 0.5 * np.square(t * self.sigma)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return rng.normal(self.mu, self.sigma, size)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.norm(self.mu, self.sigma)
