"""The beta negative binomial distribution: the next overdispersed count."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.lattice import Lattice
from priorwise.numerics.arrays import (
    Array,
    Flags,
    Real,
    Shape,
    branch,
    last_axis,
    plain,
    quiet,
    where,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import SHAPE, numbers
from priorwise.numerics.kernels import LogitBeta
from priorwise.numerics.lists import exp_or_zero
from priorwise.numerics.race import chance_below
from priorwise.numerics.rising import log_rise
from priorwise.numerics.special import log_beta_occam, log_binomial


class BetaNegativeBinomial(Lattice):
    """The failures before ``size`` successes, where the success rate is Beta(a, b).

    The mean needs a > 1, the variance a > 2.

    >>> BetaNegativeBinomial(size=2, a=4, b=3).mean()
    2.0
    """

    _fields: ClassVar = {"size": 0, "a": 0, "b": 0}
    size: Real
    a: Real
    b: Real

    def __init__(self, *, size: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
        self._hold(
            size=numbers("size", size, SHAPE), a=numbers("a", a, SHAPE), b=numbers("b", b, SHAPE)
        )

    @quiet
    def mean(self) -> Real:
        return plain(self.size * self.b / np.maximum(self.a - 1, 0.0))

    @quiet
    def variance(self) -> Real:
        mean = self.mean()
        spread = mean * (1 + mean / self.size) * (self.size + abs(self.a - 1))
        return plain(spread / np.maximum(self.a - 2, 0.0))

    def _log_mass(self, k: Real) -> Real:
        size, a, b = self.size, self.a, self.b
        total = a + b + size + k
        at_mean = log_binomial(size, k, (a + size) / total, (b + k) / total)
        return at_mean - np.log1p(k / size) + log_beta_occam(a, b, size, k)

    def _masses(self, length: int) -> Array:
        """The probabilities of the first counts, on a new last axis, from their ratios."""
        size, a, b = (last_axis(v) for v in (self.size, self.a, self.b))
        k = np.arange(-1.0, length - 1)
        logs = size + k
        logs *= (b + k) / (k + 1)
        logs /= size + a + b + k
        np.log(logs, out=logs)
        logs[..., 0] = self._log_mass(0.0)
        return np.asarray(np.exp(np.cumsum(logs, axis=-1, out=logs), out=logs))

    def _far_masses(self, counts: Array) -> Array:
        """The probabilities of any list of counts, on a new last axis, to about count × 1e-15."""
        size, a, b = (last_axis(v) for v in (self.size, self.a, self.b))
        logs = log_rise(size, counts) - log_rise(size + a + b, counts)
        logs += log_rise(b, counts) - log_rise(1.0, counts)
        return exp_or_zero(logs + last_axis(self._log_mass(0.0)))

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        return blockwise(_tail_by_integral, self, k, upper, cells=200)

    def _lean(self, k: Real) -> Real:
        return (self.size + k) * (self.b + k) / np.maximum(self.a - 1, 0.0)

    def _cumulant(self, t: Real) -> Real:
        def listed(belief: Lattice, t: Real) -> Real:
            return belief._listed(1e-11, lambda counts, t: counts._cumulant(t), t)

        return branch((t < 0) & (self.a > 1), listed, lambda *_: np.inf, self, t)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        odds = np.divide(rng.standard_gamma(self.b, size), rng.standard_gamma(self.a, size))
        return rng.poisson(np.minimum(odds * rng.standard_gamma(self.size, size), 9e18))


def _tail_by_integral(belief: BetaNegativeBinomial, k: Real, upper: Flags) -> Real:
    """At most k fail when the rate is above a Beta(size, k + 1) variable."""
    rate, rank = (belief.a, belief.b), (belief.size, k + 1)
    first = [where(upper, x, y) for x, y in zip(rate, rank, strict=True)]
    second = [where(upper, y, x) for x, y in zip(rate, rank, strict=True)]
    return chance_below(LogitBeta(*first), LogitBeta(*second))
