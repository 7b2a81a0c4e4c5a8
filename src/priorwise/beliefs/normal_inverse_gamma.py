"""A joint belief about a normal distribution's mean and variance."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.base import Univariate
from priorwise.beliefs.gamma import Gamma
from priorwise.beliefs.joint import Joint
from priorwise.beliefs.normal import Normal
from priorwise.beliefs.student_t import StudentT
from priorwise.numerics.arrays import Real, Shape, plain, quiet
from priorwise.numerics.checks import POSITIVE, SHAPE, numbers, require


class NormalInverseGamma(Joint):
    """σ² is inverse Gamma(shape, scale), and the mean is normal about mu with variance σ²/count.

    Its values are pairs (mean, σ²). Its marginals are ``["mean"]`` and ``["precision"]``,
    which is 1/σ².

    >>> NormalInverseGamma(0, 4, 2, 8)["mean"]
    StudentT(df=4, loc=0, scale=1)
    """

    _fields: ClassVar = {"mu": 0, "count": 0, "shape": 0, "scale": 0}
    names = ("mean", "precision")
    mu: Real
    count: Real
    shape: Real
    scale: Real

    def __init__(self, mu: ArrayLike, count: ArrayLike, shape: ArrayLike, scale: ArrayLike) -> None:
        self._hold(
            mu=numbers("mu", mu),
            count=numbers("count", count, POSITIVE),
            shape=numbers("shape", shape, SHAPE),
            scale=numbers("scale", scale, POSITIVE),
        )

    def marginal(self, name: str) -> Univariate:
        require("name", name, name in self.names, 'must be "mean" or "precision"')
        if name == "precision":
            return Gamma._of(shape=self.shape, rate=self.scale)
        width = (self.scale / (self.shape * self.count)) ** 0.5
        return StudentT._of(df=2 * self.shape, loc=self.mu, scale=width)

    @quiet
    def mean(self) -> Real:
        return np.stack([self["mean"].mean(), self.scale / np.maximum(self.shape - 1, 0)], -1)

    @quiet
    def variance(self) -> Real:
        of_variance = np.square(self.mean()[..., 1]) / np.maximum(self.shape - 2, 0)
        return np.stack([self["mean"].variance(), of_variance], -1)

    def mode(self) -> Real:
        return np.stack([self.mu, self.scale / (self.shape + 1.5)], -1)

    @quiet
    def logpdf(self, x: ArrayLike) -> Real:
        pairs = np.atleast_1d(numbers("x", x))
        require(
            "len(x)",
            pairs.shape[-1],
            pairs.shape[-1] == 2,
            "must be 2: a mean and a variance",
        )
        mean, possible = pairs[..., 0], pairs[..., 1] > 0
        variance = np.where(possible, pairs[..., 1], 1.0)
        of_variance = self["precision"].logpdf(1 / variance) - 2 * np.log(variance)
        of_mean = Normal(self.mu, np.sqrt(variance / self.count)).logpdf(mean)
        return plain(np.where(possible, of_variance + of_mean, -np.inf))

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        variance = np.divide(self.scale, rng.standard_gamma(self.shape, size))
        return np.stack([rng.normal(self.mu, np.sqrt(variance / self.count), size), variance], -1)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.normal_inverse_gamma(self.mu, self.count, self.shape, self.scale)
