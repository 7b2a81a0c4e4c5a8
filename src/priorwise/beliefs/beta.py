"""The Beta distribution: a belief about a rate between 0 and 1."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.transformed import (
    Transformed,
    beyond_rounding,
    interval_ends,
    log_density_at_zero,
)
from priorwise.numerics.arrays import Flags, Real, Shape, all_of, amend, any_of, quiet, where
from priorwise.numerics.checks import SHAPE, Domain, numbers, require
from priorwise.numerics.kernels import LogitBeta, beta_tail
from priorwise.numerics.quantiles import shortest_offsets
from priorwise.numerics.roots import solve_between

MAX_MOMENTS = 1500
INSIDE = Domain(1e-15, 1 - 1e-15, "a rate above 0 and below 1")


class Beta(Transformed):
    """Density ∝ x^(a − 1)·(1 − x)^(b − 1) on [0, 1].

    >>> round(Beta(2, 4).median(), 6)
    0.31381
    >>> Beta([1, 9], [3, 1]).mean()
    array([0.25, 0.9 ])
    """

    _fields: ClassVar = {"a": 0, "b": 0}
    a: Real
    b: Real

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        self._hold(a=numbers("a", a, SHAPE), b=numbers("b", b, SHAPE))

    @classmethod
    @quiet
    def between(cls, low: float, high: float, mass: float = 0.95) -> Beta:
        """The Beta whose equal-tailed interval runs from ``low`` to ``high``.

        >>> [round(end, 9) for end in Beta.between(0.01, 0.05).interval()]
        [0.01, 0.05]
        """
        low, high, tail = interval_ends(low, high, mass, INSIDE)

        def with_low_end(log_b: Real) -> Beta:
            def miss(log_a: Real) -> Real:
                return np.log(tail / cls._of(a=np.exp(log_a), b=np.exp(log_b))._tail(low, False))

            return cls._of(a=np.exp(solve_between(miss, -20.0, 62.0)), b=np.exp(log_b))

        def miss(log_b: Real) -> Real:
            return np.log(tail / with_low_end(log_b)._tail(high, True))

        # No Beta with this interval has a larger b than a normal's width implies.
        most = np.log(1 + 400 * (1 - low) / (high - low) ** 2)
        found = with_low_end(solve_between(miss, -20.0, min(most, 60.0)))
        matched = np.allclose(found.interval(mass), (low, high), rtol=0, atol=1e-6 * (high - low))
        require("high", high, matched, f"must be further from `low`, {low}")
        return cls(found.a, found.b)

    def support(self) -> tuple[Real, Real]:
        return 0.0, 1.0

    def mean(self) -> Real:
        return self.a / (self.a + self.b)

    def variance(self) -> Real:
        return self.moments()[1]

    def moments(self) -> tuple[Real, Real]:
        size = self.a + self.b
        mean, variance = self.a / size, self.b / size
        size += 1
        variance *= mean
        variance /= size
        return mean, variance

    @property
    def kernel(self) -> LogitBeta:
        return LogitBeta(self.a, self.b)

    def point(self, t: Real) -> Real:
        return self.kernel.point(t)

    def offset(self, x: Real) -> Real:
        return self.kernel.offset(np.maximum(x, 0.0), np.maximum(1 - x, 0.0))

    def log_stretch(self, x: Real) -> Real:
        return np.log(x * (1 - x))

    def _lean(self, t: Real) -> Real:
        return 1 / (self.a + self.b)

    def _gap(self, x: Real) -> Real:
        gap = (x * self.b - (1 - x) * self.a) / (self.a + self.b)
        return amend(gap, np.isinf(gap), lambda x: x, x)

    def _logpdf_at_edge(self, x: Real) -> Real:
        near, far = where(x == 0, self.a, self.b), where(x == 0, self.b, self.a)
        return where((x == 0) | (x == 1), log_density_at_zero(near, np.log(far)), -np.inf)

    def _tail(self, x: Real, upper: Flags) -> Real:
        x = np.minimum(np.maximum(x, 0.0), 1.0)
        return beta_tail(self.a, self.b, x, 1 - x, upper)

    def _summit(self) -> tuple[Real, Flags]:
        a, b = self.a, self.b
        humped, inner = (a > 1) & (b > 1), np.divide(a - 1, a + b - 2)
        if all_of(humped):
            return inner, False
        tied = ((a < 1) & (b < 1)) | ((a == 1) & (b == 1))
        return where(humped, inner, 1.0 * ((a >= b) & np.logical_not(tied))), tied

    def _is_hollow(self) -> Flags:
        return (self.a <= 1) & (self.b <= 1)

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        a, b = self.a, self.b
        centre, _ = self._balanced(_imbalance, radius)
        low, high, covers = self._window_range(radius)
        hollow = self._is_hollow()
        return where(hollow, where(a <= b, low, high), centre), covers | (hollow & (a == b))

    def _shortest(self, mass: float) -> tuple[Real, Real]:
        a, b = self.a, self.b
        humped = (a > 1) & (b > 1)
        density = LogitBeta(where(humped, a - 1, 1.0), where(humped, b - 1, 1.0))
        low, high = (density.point(t) for t in shortest_offsets(density, mass))
        low, high = where(humped, low, 0.0), where(humped, high, 1.0)
        falling, rising = (a <= 1) & (a <= b), (b <= 1) & (b < a)
        return (
            amend(low, rising, Beta._quantile, self, 1 - mass, mass),
            amend(high, falling, Beta._quantile, self, mass, 1 - mass),
        )

    def _region(self, mass: float) -> list[tuple[Real, Real]]:
        hollow = self.a < 1 and self.b < 1
        return Continuous._region(self, mass) if hollow else [self._shortest(mass)]

    def _cumulant(self, t: Real) -> Real:
        """Sum Σ tᵏμₖ/k!, with the central moments μₖ from their recurrence."""
        size = self.a + self.b
        drift, spread = t * (self.b - self.a) / size, t * t * self.a * self.b / size**2
        before, term, total, bulk = 1.0, 0.0, 0.0, 0.0
        for k in range(1, MAX_MOMENTS):
            before, term = (
                term,
                (k * drift * term + spread * before) / ((size + k) * (k + 1)),
            )
            total, bulk = total + term, bulk + abs(term)
            if not any_of(abs(term) + abs(before) > 1e-17 * bulk):
                break
        settled = (bulk < 1e4 * total) & (abs(term) <= 1e-15 * total)
        return amend(np.log1p(total), np.logical_not(settled), Continuous._cumulant, self, t)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return rng.beta(self.a, self.b, size)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.beta(self.a, self.b)


def _imbalance(centre: Real, belief: Beta, radius: Real) -> Real:
    """Given the room on the far side, the best centre's distance from the near edge follows."""
    low, (a, b) = belief.a <= belief.b, (belief.a - 1, belief.b - 1)
    near, far = where(low, centre, 1 - centre), where(low, 1 - centre, centre)
    rise = where(low, np.divide(b, a), np.divide(a, b)) * np.arctanh(np.minimum(radius / far, 1))
    gap = beyond_rounding(near - radius / np.tanh(rise), centre)
    return where(low, gap, -gap) / near
