"""A joint belief about a multivariate normal distribution's mean and covariance."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.base import Belief
from priorwise.beliefs.multivariate_t import MultivariateT, ellipse
from priorwise.numerics.arrays import Array, Real, Shape, last_axis, quiet
from priorwise.numerics.checks import POSITIVE, SHAPE, numbers, require


class NormalInverseWishart(Belief):
    """Σ is inverse Wishart(df, scale), and the mean is normal about mu with covariance Σ/count.

    `mean`, `variance`, `mode` and `sample` give pairs: one part for the mean, one for Σ.

    >>> NormalInverseWishart([0, 0], 1, 5, [[2, 0], [0, 8]]).mean()[1].tolist()
    [[1.0, 0.0], [0.0, 4.0]]
    """

    _fields: ClassVar = {"mu": 1, "count": 0, "df": 0, "scale": 2}
    mu: Array
    count: Real
    df: Real
    scale: Array

    def __init__(self, mu: ArrayLike, count: ArrayLike, df: ArrayLike, scale: ArrayLike) -> None:
        count, df = numbers("count", count, POSITIVE), numbers("df", df, SHAPE)
        self.__dict__.update(ellipse("mu", mu, scale, count=count, df=df))
        require("df", df, self._freedom > 0, f"must be above {self.dimension - 1}")

    @property
    def dimension(self) -> int:
        """The length of the mean."""
        return int(self.mu.shape[-1])

    @property
    def _freedom(self) -> Real:
        return self.df - self.dimension + 1

    def of_mean(self) -> MultivariateT:
        """The belief about the mean alone."""
        return self._student(1 / self.count)

    def of_next(self) -> MultivariateT:
        """The belief about one more observation."""
        return self._student(1 + 1 / self.count)

    def _student(self, spread: Real) -> MultivariateT:
        scale = self.scale * per_matrix(spread / self._freedom)
        return MultivariateT._of(df=self._freedom, loc=self.mu, scale=scale)

    @quiet
    def mean(self) -> tuple[Array, Array]:
        return self.of_mean().mean(), self.scale / per_matrix(np.maximum(self._freedom - 2, 0))

    @quiet
    def variance(self) -> tuple[Array, Array]:
        free, diagonal = per_matrix(self._freedom), np.diagonal(self.scale, axis1=-2, axis2=-1)
        top = free * self.scale**2 + (free - 2) * diagonal[..., None] * diagonal[..., None, :]
        finite = top / ((free - 1) * (free - 2) ** 2 * (free - 4))
        return self.of_mean().variance(), np.where(free > 4, finite, np.inf)

    def standard_deviation(self) -> tuple[Array, ...]:
        return tuple(map(np.sqrt, self.variance()))

    def mode(self) -> tuple[Array, Array]:
        """The likeliest pair."""
        return self.mu, self.scale / per_matrix(self.df + self.dimension + 2)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        # Bartlett's triangle is a root of a Wishart matrix.
        steps = np.arange(self.dimension)
        triangle = np.tril(rng.standard_normal((*size, len(steps), len(steps))))
        squares = rng.chisquare(last_axis(self.df) - steps, (*size, len(steps)))
        triangle[..., steps, steps] = np.sqrt(squares)
        root = np.linalg.cholesky(self.scale) @ np.linalg.inv(triangle).mT
        noise = np.matvec(root, rng.standard_normal(squares.shape))
        return self.mu + noise / np.sqrt(last_axis(self.count)), root @ root.mT


def per_matrix(value: Real) -> Array:
    """One number a member, shaped to scale each member's matrix."""
    return np.asarray(value)[..., None, None]
