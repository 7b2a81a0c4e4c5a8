"""Student's t distribution: a belief about a mean when the spread is unknown."""

from typing import Any, ClassVar

import numpy as np
import scipy
from numpy.typing import ArrayLike

from priorwise.beliefs.normal import Symmetric
from priorwise.numerics.arrays import Flags, Real, Shape, amend, shape_of, where
from priorwise.numerics.checks import POSITIVE, SHAPE, numbers
from priorwise.numerics.kernels import LogitBeta
from priorwise.numerics.quantiles import student_offset


class StudentT(Symmetric):
    """loc + scale·T, where T has ``df`` degrees of freedom.

    The mean needs df > 1, and the variance df > 2.

    >>> StudentT(4, loc=10, scale=3).variance()
    18.0
    """

    _fields: ClassVar = {"df": 0, "loc": 0, "scale": 0}
    df: Real
    loc: Real
    scale: Real

    def __init__(self, df: ArrayLike, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0) -> None:
        self._hold(
            df=numbers("df", df, SHAPE),
            loc=numbers("loc", loc),
            scale=numbers("scale", scale, POSITIVE),
        )

    def mean(self) -> Real:
        return where(self.df > 1, self.loc, np.nan)

    def variance(self) -> Real:
        return self._apply("_variance")

    def _variance(self) -> Real:
        return self.scale * self.scale * self.df / np.maximum(self.df - 2, 0.0)

    @property
    def kernel(self) -> LogitBeta:
        """T = √df·sinh(t/2), where t is the logit of a symmetric Beta."""
        half = self.df / 2
        return LogitBeta(half, half)

    def point(self, t: Real) -> Real:
        return self.loc + self.scale * np.sqrt(self.df) * np.sinh(t / 2)

    def offset(self, x: Real) -> Real:
        return 2 * np.arcsinh((x - self.loc) / (self.scale * np.sqrt(self.df)))

    def log_stretch(self, x: Real) -> Real:
        pole = self.scale * np.sqrt(self.df)
        return np.log(np.hypot(x - self.loc, pole) / 2)

    def _lean(self, t: Real) -> Real:
        width = 2 * self.scale * np.sqrt(self.df)
        return width * np.cosh(t / 2) / np.maximum(self.df - 1, 0.0)

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        surplus, shortfall = super()._partial_means(x)
        return where(self.df > 1, surplus, np.inf), where(self.df > 1, shortfall, np.inf)

    def _tail(self, x: Real, upper: Flags) -> Real:
        z = (x - self.loc) / self.scale * (1.0 - 2.0 * upper)
        # SciPy squares z, which overflows where a heavy tail still has mass.
        return amend(
            scipy.special.stdtr(self.df, z), abs(z) > 1e100, Symmetric._tail, self, x, upper
        )

    def _summit(self) -> tuple[Real, Flags]:
        return self.loc + 0.0, False

    def _distance(self, tail: Real) -> Real:
        """How far from the centre a tail of this mass begins."""
        return self.scale * np.exp(0.5 * student_offset(self.df, 1 - 2 * tail, 2 * tail))

    def _quantile(self, below: Real, above: Real) -> Real:
        tail = np.minimum(below, above)
        distance = amend(np.zeros_like(self.loc), tail < 0.5, StudentT._distance, self, tail)
        return self.loc + where(above < below, distance, -distance)

    def _interval(self, tail: Real) -> tuple[Real, Real]:
        distance = self._distance(tail)
        return self.loc - distance, self.loc + distance

    def _split(self, below: Real, above: Real) -> tuple[Real, Real, Flags]:
        if not shape_of(below) and below == above:
            peak = np.exp(self.kernel.log_peak())
            return self.loc + 0.0, peak * self._lean(0.0), False
        # Solved about zero, so that a large centre does not round the offset.
        centred = self._with(loc=0 * self.loc)
        shift = centred._quantile(below, above)
        return self.loc + shift, centred._leaning(centred.offset(shift)), False

    def _cumulant(self, t: Real) -> Real:
        return np.inf + 0 * (t * self.df)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return self.loc + self.scale * rng.standard_t(self.df, size)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.t(self.df, self.loc, self.scale)
