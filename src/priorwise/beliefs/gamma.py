"""The Gamma distribution: a belief about a positive rate."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.transformed import (
    Transformed,
    interval_ends,
    log_density_at_zero,
)
from priorwise.numerics.arrays import Flags, Real, Shape, amend, quiet, where
from priorwise.numerics.checks import NON_NEGATIVE, SHAPE, Domain, numbers
from priorwise.numerics.kernels import TINY, LogGamma
from priorwise.numerics.quantiles import shortest_offsets
from priorwise.numerics.roots import solve_between
from priorwise.numerics.special import divergence


class Gamma(Transformed):
    """Density ∝ x^(shape − 1)·exp(−rate·x) for x > 0.

    A rate of 0 gives an improper prior, which a model accepts.

    >>> Gamma(3, rate=2).mean()
    1.5
    """

    _fields: ClassVar = {"shape": 0, "rate": 0}
    shape: Real
    rate: Real

    def __init__(self, shape: ArrayLike, *, rate: ArrayLike) -> None:
        self._hold(
            shape=numbers("shape", shape, SHAPE),
            rate=numbers("rate", rate, NON_NEGATIVE),
        )

    @classmethod
    @quiet
    def between(cls, low: float, high: float, mass: float = 0.95) -> Gamma:
        """The Gamma whose equal-tailed interval runs from ``low`` to ``high``."""
        low, high, tail = interval_ends(low, high, mass, Domain(1e-100, 1e100, "a rate above 0"))

        def miss(log_shape: Real) -> Real:
            lower, upper = cls(np.exp(log_shape), rate=1)._offsets(
                (tail, 1 - tail), (1 - tail, tail)
            )
            return np.log(np.log(high / low) / (upper - lower))

        shape = np.exp(solve_between(miss, -10.0, 60.0))
        return cls(shape, rate=cls(shape, rate=1).iccdf(tail) / high)

    @property
    def is_proper(self) -> Flags:
        return self.rate > 0

    def support(self) -> tuple[Real, Real]:
        return 0.0, np.inf

    def mean(self) -> Real:
        self._require_proper()
        return self.shape / self.rate

    def variance(self) -> Real:
        return self.moments()[1]

    def moments(self) -> tuple[Real, Real]:
        mean = self.mean()
        return mean, mean / self.rate

    @property
    def kernel(self) -> LogGamma:
        return LogGamma(self.shape)

    def point(self, t: Real) -> Real:
        mean = self.shape / self.rate
        return amend(
            mean * np.exp(t),
            t < -700,
            lambda t, mean: np.exp(t + np.log(mean)),
            t,
            mean,
        )

    def offset(self, x: Real) -> Real:
        x, mean = np.maximum(x, 0.0), self.shape / self.rate
        ratio = x / mean
        return amend(
            np.log(ratio),
            ratio < TINY,
            lambda x, mean: np.log(x) - np.log(mean),
            x,
            mean,
        )

    def log_stretch(self, x: Real) -> Real:
        return np.log(x)

    def _lean(self, t: Real) -> Real:
        return 1 / self.rate

    def _logpdf_at_edge(self, x: Real) -> Real:
        return where(x == 0, log_density_at_zero(self.shape, np.log(self.rate)), -np.inf)

    def _summit(self) -> tuple[Real, Flags]:
        return np.maximum(self.shape - 1, 0.0) / self.rate, False

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        mode, _ = self._summit()
        centre = radius / np.tanh(np.divide(radius, mode))
        return where(radius > 1e-9 * mode, centre, mode), False

    def _shortest(self, mass: float) -> tuple[Real, Real]:
        humped = self.shape > 1
        density = LogGamma(where(humped, self.shape - 1, 1.0))
        mode, _ = self._summit()
        low, high = (mode * np.exp(t) for t in shortest_offsets(density, mass))
        return low, amend(high, self.shape <= 1, Gamma._quantile, self, mass, 1 - mass)

    def _cumulant(self, t: Real) -> Real:
        excess = -t / self.rate
        return where(excess > -1, self.shape * divergence(excess, np.log1p(excess)), np.inf)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return rng.standard_gamma(self.shape, size) / self.rate

    def to_scipy(self) -> Any:
        from scipy import stats

        self._require_proper()
        return stats.gamma(self.shape, scale=1 / self.rate)


def log_gamma_draws(shape: Real, size: Shape, rng: np.random.Generator) -> Real:
    """Logs of Gamma draws of rate 1, which at tiny shapes would themselves underflow."""
    return np.log(rng.standard_gamma(shape + 1, size)) - rng.exponential(size=size) / shape
