"""The Beta, Gamma and normal laws on the scales where their densities are log-concave.

A kernel's variable is the offset t from its peak, on the logit or log scale. Offsets
keep full precision both in a needle and in a tail that x itself cannot represent.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import scipy

from priorwise.numerics.arrays import Flags, Real, amend, any_of, branch, polynomial, where
from priorwise.numerics.batch import Batched
from priorwise.numerics.special import (
    LOG_SQRT_2PI,
    divergence,
    log_beta_peak,
    log_gamma_peak,
)

TINY = 1e-290
ROUNDING_ROOM = 5e3  # how many times a tail may magnify a rounding of x
HUGE = 2e6  # beyond this shape, sums need care and an asymptotic tail is exact to rounding


class Kernel(Batched, ABC):
    """A log-concave density of t, with its peak at 0."""

    @property
    @abstractmethod
    def shapes(self) -> tuple[Real, Real]:
        """The slopes of the log density far to the left and far to the right."""

    @abstractmethod
    def log_peak(self) -> Real:
        """The log density at 0."""

    @abstractmethod
    def drop(self, t: Real) -> Real:
        """How far the log density at t lies below the peak."""

    @abstractmethod
    def slopes(self, t: Real) -> tuple[Real, Real, Real]:
        """The first three derivatives of the log density."""

    @abstractmethod
    def tail(self, t: Real, upper: Flags) -> Real:
        """The mass above t where ``upper``, and below t elsewhere."""

    @abstractmethod
    def bracket(self, below: Real, above: Real, log_peak: Real) -> tuple[Real, Real]:
        """Bounds on the point with the given masses below and above it."""

    def reach(self, drop: Real) -> tuple[Real, Real]:
        """Roughly how far to the left and to the right the log density has fallen by ``drop``."""
        a, b = self.shapes
        width = np.sqrt(2 * drop * (1 / a + 1 / b))
        return np.log1p(width + drop / b) + drop / a, np.log1p(width + drop / a) + drop / b

    def log_density(self, t: Real) -> Real:
        """The log density of t."""
        return self.log_peak() - self.drop(t)


class LogitBeta(Kernel):
    """t = logit(x) − log(a/b), where x is Beta(a, b)."""

    _fields: ClassVar = {"a": 0, "b": 0}
    a: Real
    b: Real

    def __init__(self, a: Real, b: Real) -> None:
        self._hold(a=a, b=b)

    @property
    def shapes(self) -> tuple[Real, Real]:
        return self.a, self.b

    def offset(self, x: Real, y: Real) -> Real:
        """The t at which the odds are x to y."""
        odds = np.divide(x, y) * (self.b / self.a)
        extreme = (odds < TINY) | (odds > 1 / TINY)
        return amend(np.log(odds), extreme, LogitBeta._offset_by_logs, self, x, y)

    def _offset_by_logs(self, x: Real, y: Real) -> Real:
        return np.log(x) - np.log(y) + np.log(self.b / self.a)

    def point(self, t: Real) -> Real:
        """The x at offset t."""
        return self.a / (self.a + self.b * np.exp(-t))

    def complement(self, t: Real) -> Real:
        """1 − x at offset t."""
        return self.b / (self.b + self.a * np.exp(t))

    def log_peak(self) -> Real:
        return log_beta_peak(self.a, self.b)

    def drop(self, t: Real) -> Real:
        small, size = np.minimum(self.a, self.b), self.a + self.b
        outward = np.copysign(1.0, self.b - self.a) * t
        drop = size * np.log1p(small / size * np.expm1(outward)) - small * outward
        # Its two terms cancel in a needle, and exp overflows far out.
        return amend(drop, (small > HUGE) | (outward > 700), LogitBeta._careful_drop, self, t)

    def _careful_drop(self, t: Real) -> Real:
        left, t = t <= 0, -abs(t)
        a, b = where(left, self.a, self.b), where(left, self.b, self.a)
        p, q, shrink = a / (a + b), b / (a + b), np.expm1(t)
        scale = q + p * np.exp(t)
        log_scale, excess = np.log(scale), shrink / scale
        falling = divergence(q * excess, t - log_scale)
        return a * falling + b * divergence(-p * excess, -log_scale)

    def slopes(self, t: Real) -> tuple[Real, Real, Real]:
        x, y = self.point(t), self.complement(t)
        bend = -(self.a + self.b) * x * y
        return self.a * y - self.b * x, bend, bend * (y - x)

    def tail(self, t: Real, upper: Flags) -> Real:
        needle = np.minimum(self.a, self.b) > HUGE
        return branch(needle, _saddlepoint_tail, LogitBeta._ordinary_tail, self, t, upper)

    def _ordinary_tail(self, t: Real, upper: Flags) -> Real:
        x, y = self.point(t), self.complement(t)
        mass = beta_tail(self.a, self.b, x, y, upper)
        return amend(mass, (x < TINY) | (y < TINY), _straight_tail, self, t, upper)

    def bracket(self, below: Real, above: Real, log_peak: Real) -> tuple[Real, Real]:
        a, b = self.a, self.b
        low = np.log(below) + np.log(a) - log_peak - (a + b) * np.log1p(a / b)
        high = np.log(above) + np.log(b) - log_peak - (a + b) * np.log1p(b / a)
        return low / a, -high / b


class LogGamma(Kernel):
    """t = log(x/a), where x is Gamma with shape a and rate 1."""

    _fields: ClassVar = {"a": 0}
    a: Real

    def __init__(self, a: Real) -> None:
        self._hold(a=a)

    @property
    def shapes(self) -> tuple[Real, Real]:
        return self.a, np.inf

    def log_peak(self) -> Real:
        return log_gamma_peak(self.a)

    def drop(self, t: Real) -> Real:
        t = np.minimum(t, 1e300)
        drop = self.a * (np.expm1(t) - t)
        return amend(drop, self.a > HUGE, lambda a, t: a * divergence(np.expm1(t), t), self.a, t)

    def slopes(self, t: Real) -> tuple[Real, Real, Real]:
        bend = -self.a * np.exp(t)
        return -self.a * np.expm1(t), bend, bend

    def tail(self, t: Real, upper: Flags) -> Real:
        mass = branch(self.a > 2e4, _temme_tail, _scipy_gamma_tail, self.a, t, upper)
        return amend(mass, t < -640, _straight_tail, self, t, upper)

    def bracket(self, below: Real, above: Real, log_peak: Real) -> tuple[Real, Real]:
        a = self.a
        nats = where(above < 0.5, -np.log(above), 0.7) / a
        low = (np.log(below) + np.log(a) - log_peak - a) / a
        return low, np.log1p(np.sqrt(2 * nats) + nats)


class StandardNormal(Kernel):
    """t is normal with mean 0 and deviation 1."""

    @property
    def shapes(self) -> tuple[Real, Real]:
        return np.inf, np.inf

    def log_peak(self) -> Real:
        return -LOG_SQRT_2PI

    def drop(self, t: Real) -> Real:
        return 0.5 * t * t

    def slopes(self, t: Real) -> tuple[Real, Real, Real]:
        return -t, -1.0, 0.0

    def reach(self, drop: Real) -> tuple[Real, Real]:
        return np.sqrt(2 * drop), np.sqrt(2 * drop)

    def tail(self, t: Real, upper: Flags) -> Real:
        return scipy.special.ndtr(where(upper, -t, t))

    def bracket(self, below: Real, above: Real, log_peak: Real) -> tuple[Real, Real]:
        exact = normal_quantile(below, above)
        return exact, exact


def normal_quantile(below: Real, above: Real) -> Real:
    """The standard normal point with the given masses on its two sides."""
    return where(above < below, -1.0, 1.0) * scipy.special.ndtri(np.minimum(below, above))


def _straight_tail(kernel: Kernel, t: Real, upper: Flags) -> Real:
    """Where x underflows the log density is a straight line, and so is its tail."""
    slope = where(t < 0, *kernel.shapes)
    log_outer = kernel.log_density(t) - np.log(slope)
    return where(upper == (t > 0), np.exp(log_outer), -np.expm1(log_outer))


def beta_tail(a: Real, b: Real, x: Real, y: Real, upper: Flags) -> Real:
    """The mass of Beta(a, b) above or below x = 1 − y, from the smaller of the two."""
    mirrored = y < x
    a, b, x = where(mirrored, b, a), where(mirrored, a, b), np.minimum(x, y)
    return branch(np.minimum(a, b) > HUGE, _needle_tail, _scipy_tail, a, b, x, upper != mirrored)


def _scipy_tail(a: Real, b: Real, x: Real, upper: Flags) -> Real:
    # betaincc is five times slower, so it is kept for where rounding 1 − x would show.
    mirrored = upper & (abs(b * x - a) + np.sqrt(a) + 1 < ROUNDING_ROOM * x)
    if any_of(mirrored):
        a, b, x = where(mirrored, b, a), where(mirrored, a, b), where(mirrored, 1 - x, x)
        upper = upper != mirrored
    # At whole shapes SciPy sums powers of a rounded 1 − x, and errs by shape × 1e-16.
    a = a + 2.3e-16 * a * (b > 1000)
    lower = scipy.special.betainc(a, b, x)
    return amend(abs(upper - lower), upper & (lower > 0.999), scipy.special.betaincc, a, b, x)


def _needle_tail(a: Real, b: Real, x: Real, upper: Flags) -> Real:
    # Extended precision, since x differs from the mean only in its last few digits.
    gap = np.longdouble(x) * (np.longdouble(a) + b) - a
    t = np.log1p(np.maximum(np.float64(gap) / (a * (1 - x)), -1))
    return _saddlepoint_tail(LogitBeta(a, b), t, upper)


def _saddlepoint_tail(kernel: LogitBeta, t: Real, upper: Flags) -> Real:
    """The Lugannani–Rice formula: a hundred times faster than SciPy at such shapes."""
    t = np.minimum(np.maximum(t, -0.5), 0.5)  # both tails underflow well before this
    p, q, spread = kernel.point(0.0), kernel.complement(0.0), np.sqrt(1 / kernel.a + 1 / kernel.b)
    z = np.sign(t) * np.sqrt(2 * kernel.drop(t))
    skew = 1 / z - spread * (q + p * np.exp(t)) / np.expm1(t)
    near_peak = spread * ((q - p) / 3 - t * (1 - p * q) / 12)
    skew, side = where(abs(t) < 1e-5, near_peak, skew), where(upper, -1.0, 1.0)
    mass = scipy.special.ndtr(side * z) + side * skew * np.exp(-0.5 * z * z - LOG_SQRT_2PI)
    return np.maximum(mass, 0.0)


def _scipy_gamma_tail(a: Real, t: Real, upper: Flags) -> Real:
    x = a * np.exp(t)
    lower = scipy.special.gammainc(a, x)
    return amend(abs(upper - lower), upper & (lower > 0.999), scipy.special.gammaincc, a, x)


# Taylor coefficients of c₀(η), c₁(η) and c₂(η): DLMF §8.12.
_TEMME = (
    (-1 / 3, 1 / 12, -2 / 135, 1 / 864, 1 / 2835, -139 / 777600, 1 / 25515,
     -571 / 261273600, -281 / 151559100, 163879 / 197522841600),
    (-1 / 540, -1 / 288, 1 / 378, -77 / 77760, 1 / 4860, -1 / 2488320),
    (25 / 6048, -139 / 51840, 1 / 1296),
)  # fmt: skip


def _temme_tail(a: Real, t: Real, upper: Flags) -> Real:
    """Temme's uniform expansion. SciPy's lower tail is 73% low at a shape of 1e9."""
    t = np.minimum(np.maximum(t, -0.5), 0.5)  # both tails underflow well before this
    eta = np.sign(t) * np.sqrt(2 * divergence(np.expm1(t), t))
    first, second, third = (polynomial(eta, row) for row in _TEMME)
    z, side = eta * np.sqrt(a), where(upper, 1.0, -1.0)
    weight = np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi * a)
    mass = scipy.special.ndtr(-side * z) + side * weight * (first + (second + third / a) / a)
    return np.maximum(mass, 0.0)
