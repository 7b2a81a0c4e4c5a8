"""The scaled beta prime distribution: revenue per user, and the next lifetime."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.gamma import log_gamma_draws
from priorwise.beliefs.transformed import Transformed, beyond_rounding, log_density_at_zero
from priorwise.numerics.arrays import (
    Array,
    Flags,
    Real,
    Shape,
    all_of,
    amend,
    branch,
    last_axis,
    plain,
    quiet,
    where,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import POSITIVE, SHAPE, numbers
from priorwise.numerics.inversion import solve_shortest
from priorwise.numerics.kernels import LogitBeta
from priorwise.numerics.quadrature import STEPS, trapezoid_mean
from priorwise.numerics.special import LEAST_PLAIN_EXCESS


class BetaPrime(Transformed):
    """scale·X/Y, for independent Gammas X and Y of shapes a and b and rate 1.

    With a = 1 it is the Lomax distribution. The mean needs b > 1, the variance b > 2.

    >>> BetaPrime(2, 5, scale=10).mean()
    5.0
    """

    _fields: ClassVar = {"a": 0, "b": 0, "scale": 0}
    a: Real
    b: Real
    scale: Real

    def __init__(self, a: ArrayLike, b: ArrayLike, scale: ArrayLike = 1.0) -> None:
        self._hold(
            a=numbers("a", a, SHAPE),
            b=numbers("b", b, SHAPE),
            scale=numbers("scale", scale, POSITIVE),
        )

    def support(self) -> tuple[Real, Real]:
        return 0.0, np.inf

    @quiet
    def mean(self) -> Real:
        return plain(self.scale * self.a / np.maximum(self.b - 1, 0.0))

    def variance(self) -> Real:
        return self.moments()[1]

    def moments(self) -> tuple[Real, Real]:
        mean, variance = self._apply("_moments")
        return mean, variance

    def _moments(self) -> tuple[Real, Real]:
        mean = self.mean()
        return mean, mean * (mean + self.scale) / np.maximum(self.b - 2, 0.0)

    @property
    def kernel(self) -> LogitBeta:
        return LogitBeta(self.a, self.b)

    def point(self, t: Real) -> Real:
        return self.scale * self.a / self.b * np.exp(t)

    def offset(self, x: Real) -> Real:
        return self.kernel.offset(np.maximum(x, 0.0), self.scale)

    def log_stretch(self, x: Real) -> Real:
        return np.log(x)

    def _tail(self, x: Real, upper: Flags) -> Real:
        return branch(self.a == 1, BetaPrime._power_tail, Transformed._tail, self, x, upper)

    def _power_tail(self, x: Real, upper: Flags) -> Real:
        x = np.maximum(x, 0.0)
        growth = np.log1p(x / self.scale)
        growth = amend(growth, growth == np.inf, lambda x, s: np.log(x) - np.log(s), x, self.scale)
        return where(upper, np.exp(-self.b * growth), -np.expm1(-self.b * growth))

    def _lean(self, t: Real) -> Real:
        return (self.scale + self.point(t)) / np.maximum(self.b - 1, 0.0)

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        surplus, shortfall = super()._partial_means(x)
        surplus = amend(
            surplus,
            self.b <= 1,
            lambda *args: Continuous._partial_means(*args)[0],
            self,
            x,
        )
        return surplus, where(self.b > 1, shortfall, np.inf)

    def _logpdf_at_edge(self, x: Real) -> Real:
        at_zero = log_density_at_zero(self.a, np.log(self.b / self.scale))
        return where(x == 0, at_zero, -np.inf)

    def _summit(self) -> tuple[Real, Flags]:
        return self.scale * np.maximum(self.a - 1, 0.0) / (self.b + 1), False

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        return self._balanced(_imbalance, radius)

    def _shortest(self, mass: float) -> tuple[Real, Real]:
        if all_of(self.a <= 1):
            return 0 * self.a, self._quantile(mass, 1 - mass)
        a, b = where(self.a > 1, self.a, 2.0), self.b
        shift = np.log1p(-1 / a) - np.log1p(1 / b)
        ends = solve_shortest(LogitBeta(a, b), LogitBeta(a - 1, b + 1), shift, mass)
        low, high = (self._summit()[0] * np.exp(t) for t in ends)
        return low, amend(high, self.a <= 1, BetaPrime._quantile, self, mass, 1 - mass)

    def _cumulant(self, t: Real) -> Real:
        exists = (t < 0) & (self.b > 1)
        return branch(exists, BetaPrime._finite_cumulant, lambda *_: np.inf, self, t)

    def _finite_cumulant(self, t: Real) -> Real:
        excess = blockwise(BetaPrime._excess_by_rule, self, t, cells=len(STEPS) / 2)
        return amend(np.log1p(excess), np.isnan(excess), Continuous._cumulant, self, t)

    def _excess_by_rule(self, t: Real) -> Real:
        """E[exp(t·(θ − mean))] − 1, or NaN where the trapezoid rule is too coarse for it."""
        wide = self._wide()

        def excess(offset: Array) -> Array:
            power = last_axis(t) * (wide.point(offset) - wide.mean())
            return np.asarray(np.expm1(power) - power)

        found = trapezoid_mean(wide.kernel, excess)
        return where(found > LEAST_PLAIN_EXCESS, found, np.nan)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        odds = log_gamma_draws(self.a, size, rng) - log_gamma_draws(self.b, size, rng)
        return self.scale * np.exp(odds)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.betaprime(self.a, self.b, scale=self.scale)


def _imbalance(centre: Real, belief: BetaPrime, radius: Real) -> Real:
    """Equal densities at the ends say where the window starts, in a form that never cancels."""
    shifted = centre + belief.scale
    rise = np.divide(2 * (belief.b + 1), belief.a - 1) * np.arctanh(np.minimum(radius / shifted, 1))
    start = 2 * radius / np.expm1(rise) * belief.scale / (shifted + radius)
    return beyond_rounding(centre - radius - start, centre) / centre
