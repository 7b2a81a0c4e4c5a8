"""A belief about several numbers that vary together."""

from math import inf, log, pi
from typing import Any, ClassVar

import numpy as np
import scipy
from numpy.typing import ArrayLike

from priorwise.beliefs.base import Univariate
from priorwise.beliefs.gaps import Gaps, Spread
from priorwise.beliefs.joint import Joint
from priorwise.beliefs.normal import Normal
from priorwise.beliefs.student_t import StudentT
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, Real, Shape, last_axis, plain, quiet
from priorwise.numerics.blocks import thin_product
from priorwise.numerics.checks import Domain, common_shape, numbers, require

_DEGREES = Domain(1e-12, inf, "above 0")


class MultivariateT(Joint):
    """Student's t about the vector ``loc`` with the matrix ``scale``; normal if ``df`` is inf.

    >>> MultivariateT(5, [0, 10], [[1, 1], [1, 4]]).marginal(1)
    StudentT(df=5, loc=10, scale=2)
    """

    _fields: ClassVar = {"df": 0, "loc": 1, "scale": 2}
    df: Real
    loc: Array
    scale: Array

    def __init__(self, df: ArrayLike, loc: ArrayLike, scale: ArrayLike) -> None:
        self.__dict__.update(ellipse("loc", loc, scale, df=numbers("df", df, _DEGREES)))

    @property
    def dimension(self) -> int:
        """How many numbers the belief is about."""
        return int(self.loc.shape[-1])

    @property
    def names(self) -> list[str]:
        """Its marginals: ``"x0"``, ``"x1"`` and so on."""
        return [f"x{position}" for position in range(self.dimension)]

    def marginal(self, name: Any) -> Univariate:
        """The belief about one of the numbers, by its name or its position."""
        name = self.names.index(name) if name in self.names else name
        valid = isinstance(name, int | np.integer) and 0 <= name < self.dimension
        require("name", name, valid, f"must be a position from 0 to {self.dimension - 1}")
        loc, width = self.loc[..., name], np.sqrt(self.scale[..., name, name])
        return Normal(loc, width) if np.all(self.df == inf) else StudentT(self.df, loc, width)

    def mode(self) -> Real:
        return self.loc

    def mean(self) -> Real:
        return np.where(last_axis(self.df) > 1, self.loc, np.nan)

    @quiet
    def variance(self) -> Real:
        widening = 1 + np.divide(2, np.maximum(self.df - 2, 0))
        return last_axis(widening) * np.diagonal(self.scale, axis1=-2, axis2=-1)

    @quiet
    def logpdf(self, x: ArrayLike) -> Real:
        whitening, log_size = self._whitening()
        deviations = vectors("x", x, self.dimension) - self.loc
        distances = np.square(np.matvec(whitening, deviations)).sum(axis=-1)
        return plain(self._log_density(distances, self.dimension) - log_size)

    @quiet
    def log_densities(self, columns: Array) -> Array:
        """For a flat batch, each member's log density (rows) at each column of ``columns``.

        An entry that is NaN is integrated out.
        """
        whitening, log_size = self._whitening()
        distances = np.empty((len(self), columns.shape[1]))
        for member, loc in enumerate(self.loc):
            distances[member] = _squared_lengths(whitening[member], columns - loc[:, None])
        table = self[:, None]._log_density(distances, self.dimension)
        if np.isnan(distances[0]).any():
            for gaps in Gaps.among(np.isnan(columns).T):
                table[:, gaps.rows] = self._despite(gaps, columns.T[gaps.rows])
        return np.asarray(table - log_size[:, None])

    def _despite(self, gaps: Gaps, rows: Array) -> Array:
        """A row with gaps is as far from the centre as the nearest way to fill them."""
        whitening, log_size = self._whitening()
        precision = self._remember("precision", lambda: whitening.mT @ whitening)
        distances, log_volumes = np.empty((2, len(self), len(rows)))
        for member, loc in enumerate(self.loc):
            spread = Spread(self.scale[member], precision[member], 2 * log_size[member])
            inverses = gaps.inverses(spread)
            filled = gaps.filled(rows - loc, spread, inverses)
            distances[member] = _squared_lengths(whitening[member], filled.T)
            log_volumes[member] = gaps.log_volumes(spread, inverses)
        seen = self.dimension - gaps.size
        return np.asarray(self[:, None]._log_density(distances, seen) + log_volumes)

    def _whitening(self) -> tuple[Array, Array]:
        """The matrix that makes the scale an identity, and half the scale's log determinant."""

        def factor() -> tuple[Array, Array]:
            root = np.linalg.cholesky(self.scale)
            widths = np.diagonal(root, axis1=-2, axis2=-1)
            whitening = np.linalg.inv(root / widths[..., None]) / widths[..., None, :]
            return whitening, np.log(widths).sum(axis=-1)

        factors: tuple[Array, Array] = self._remember("whitening", factor)
        return factors

    def _log_density(self, distances: Array, dimension: int) -> Real:
        """The log density at squared ``distances``, for an identity scale."""
        normal_peak = -dimension / 2 * log(2 * pi)
        if np.all(self.df == inf):
            return normal_peak - distances / 2
        df = np.minimum(self.df, 1e30)
        # Half a step at a time, the ratio of Gamma functions keeps its digits at any df.
        half = last_axis(df) / 2
        steps = np.log(scipy.special.poch(half + np.arange(dimension) / 2, 0.5) / np.sqrt(half))
        return normal_peak + steps.sum(axis=-1) - (df + dimension) / 2 * np.log1p(distances / df)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        df = np.minimum(self.df, 1e30)
        noise = rng.standard_normal((*size, self.dimension))
        stretch = last_axis(np.sqrt(df / rng.chisquare(df, size)))
        return self.loc + stretch * np.matvec(np.linalg.cholesky(self.scale), noise)

    def to_scipy(self) -> Any:
        from scipy import stats

        self._require_single("to_scipy")
        return stats.multivariate_t(self.loc, self.scale, self.df)


def _squared_lengths(matrix: Array, columns: Array) -> Array:
    image = thin_product(matrix, columns)
    return np.asarray(np.einsum("ij,ij->j", image, image))


def vectors(name: str, value: Any, dimension: int) -> Array:
    """Finite numbers, ``dimension`` of them on the last axis."""
    array = np.asarray(numbers(name, value))
    if array.shape[-1:] != (dimension,):
        raise InputError(
            f"`{name}` needs {dimension} numbers on its last axis, but its shape is {array.shape}."
        )
    return array


@quiet
def ellipse(name: str, centre: Any, scale: Any, **others: Real) -> dict[str, Real]:
    """Checked fields of one batch: a vector ``name``, a matrix ``scale``, and plain numbers."""
    matrix = np.asarray(numbers("scale", scale))
    if matrix.ndim < 2 or matrix.shape[-1] != matrix.shape[-2] or not matrix.shape[-1]:
        raise InputError(f"`scale` must be a square matrix, but its shape is {matrix.shape}.")
    vector = vectors(name, centre, matrix.shape[-1])
    widths = np.sqrt(np.diagonal(matrix, axis1=-2, axis2=-1))
    relative = np.nan_to_num(matrix / widths[..., None] / widths[..., None, :])
    require("scale", matrix, abs(relative - relative.mT) < 1e-12, "must be symmetric")
    least = np.linalg.eigvalsh(relative)[..., 0]
    require("the least eigenvalue of scale", least, least > 0, "must be above 0")
    shape = common_shape(**{name: vector[..., 0]}, scale=matrix[..., 0, 0], **others)
    return {
        name: np.broadcast_to(vector, shape + vector.shape[-1:]),
        "scale": np.broadcast_to(matrix, shape + matrix.shape[-2:]),
        **{key: plain(np.broadcast_to(value, shape)) for key, value in others.items()},
    }
