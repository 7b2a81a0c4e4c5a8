"""Rival variables of one family, laid out on one scale where every density is smooth.

Arrays have a line for each rival and a column for each contest. The position u grows
towards the better end. Its zero is the peak of the rival whose worst case is best: all
that matters happens within that rival's range, so no digits are lost to a far origin.
"""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from priorwise.numerics.arrays import Array, Flags, Real
from priorwise.numerics.kernels import Kernel, LogGamma, LogitBeta, StandardNormal

TAIL_NATS = 25.5
PANEL_DEVIATIONS = 16.5
PANEL_LOGS = 7.0  # logit and log densities have poles about π from the real line
REGULAR_SHAPE = 0.3
REGULAR_SLOPE = 1e5  # terms of this size in a log density leave it 11 digits


class Field(ABC):
    """``side`` is +1 if the largest wins, and −1 if the smallest does."""

    peak: Array
    """Where each density peaks."""
    bottom: Array
    top: Array
    """Where each becomes negligible."""
    width: Array
    """The widest panel that resolves each."""
    means: Array
    """Each rival's mean score: its value, signed so that more is better, less a constant."""
    regular: Flags = True
    """The contests for which ``width`` and the densities can be trusted."""
    flip: Real
    """The sign that turns u into the family's own direction."""

    def _lay_out(self, side: float, rough_peak: Array, left: Array, right: Array) -> Any:
        """Note each rival's reach, and return the index of the ones at the origin."""
        self.flip = side
        self.bottom, self.top = (-left, right) if side > 0 else (-right, left)
        worst = side * rough_peak + self.bottom
        return worst.argmax(axis=0), np.arange(worst.shape[1])

    def _place(self, peak: Array, means: Array) -> None:
        self.peak, self.means = self.flip * peak, self.flip * means
        self.bottom, self.top = self.peak + self.bottom, self.peak + self.top

    def take(self, contests: Array | slice) -> Self:
        """The field of some contests only."""
        part = object.__new__(type(self))
        for name, value in vars(self).items():
            varies = isinstance(value, np.ndarray)
            vars(part)[name] = _columns(value, contests) if varies else value
        return part

    @abstractmethod
    def evaluate(self, u: Array, logs: Array) -> Array:
        """The scores at positions (node, contest). Fills ``logs`` with the log densities."""

    @abstractmethod
    def _kernel_at(self, distance: Array) -> tuple[Kernel, Array]:
        """The kernels, and their offsets at a distance past each peak."""

    def cdf(self, u: Array) -> Array:
        """The mass on the worse side of positions, with the axes (node, rival, contest)."""
        kernel, t = self._kernel_at(self.flip * (u[:, None] - self.peak))
        return np.asarray(kernel.tail(t, np.broadcast_to(self.flip < 0, t.shape)))


def _columns(table: Array, chosen: Array | slice) -> Array:
    # Indexing by an array would leave the lines interleaved in memory.
    return table[..., chosen] if isinstance(chosen, slice) else table.take(chosen, axis=-1)


def _tail_nats(rivals: Array) -> float:
    return float(TAIL_NATS + np.log(len(rivals)))


def _reach(nats: Real, variance: Array, own: Real, other: Real) -> Array:
    """A little beyond where a logit or log density falls by ``nats``; ``own`` is its far slope."""
    return np.asarray(np.log1p(np.sqrt(2 * nats * variance) + nats / other) + 4 / 3 * nats / own)


def _panel_width(variance: Array) -> Array:
    return np.asarray((1 / (PANEL_DEVIATIONS**2 * variance) + PANEL_LOGS**-2) ** -0.5)


def _basis(flip: Real, u: Array) -> Array:
    """Rivals of an exponential family all weigh three functions: 1, s, and one to be filled in."""
    basis = np.empty((3, *u.shape))
    basis[0] = 1
    np.multiply(flip, u, out=basis[1])
    return basis


class BetaField(Field):
    """Betas on the logit scale. Those near 1 are mirrored, to where floats are dense."""

    def __init__(self, side: float, a: Array, b: Array) -> None:
        variance, nats = 1 / a + 1 / b, _tail_nats(a)
        reaches = _reach(nats, variance, a, b), _reach(nats, variance, b, a)
        origin = self._lay_out(side, np.log(a / b), *reaches)
        if (mirrored := a[origin] > b[origin]).any():
            a, b = np.where(mirrored, b, a), np.where(mirrored, a, b)
            self.flip = np.where(mirrored, -side, side)
        self.a, self.b = a, b
        odds, mean = a / b, a / (a + b)
        peak, self.rate = np.log(odds / odds[origin]), mean[origin]
        self._place(peak, mean - self.rate)
        self.terms = np.array([LogitBeta._of(a=a, b=b).log_density(-peak), a, -a - b])
        self.width = _panel_width(variance)
        self.regular = ((variance < 2 / REGULAR_SHAPE) & (variance > REGULAR_SLOPE**-2)).all(axis=0)

    def evaluate(self, u: Array, logs: Array) -> Array:
        basis = _basis(self.flip, u)
        growth: Array = np.minimum(basis[1], 700)
        np.expm1(growth, out=growth)
        growth *= self.rate
        np.log1p(growth, out=basis[2])
        np.einsum("fkc,fnc->nkc", self.terms, basis, out=logs)
        growth /= np.add(growth, 1, out=basis[2])
        growth *= self.flip * (1 - self.rate)
        return growth

    def _kernel_at(self, distance: Array) -> tuple[Kernel, Array]:
        return LogitBeta(self.a, self.b), distance


class GammaField(Field):
    """Gammas on the log scale."""

    def __init__(self, side: float, shape: Array, rate: Array) -> None:
        variance, nats, mean = 1 / shape, _tail_nats(shape), shape / rate
        reaches = _reach(nats, variance, shape, np.inf), _reach(nats, variance, np.inf, shape)
        origin = self._lay_out(side, np.log(mean), *reaches)
        self.shape, self.unit = shape, mean[origin]
        peak = np.log(mean / self.unit)
        self._place(peak, mean - self.unit)
        self.terms = np.array([LogGamma(shape).log_density(-peak), shape, -rate * self.unit])
        self.width = _panel_width(variance)
        self.regular = ((shape > REGULAR_SHAPE) & (shape < REGULAR_SLOPE**2)).all(axis=0)

    def evaluate(self, u: Array, logs: Array) -> Array:
        basis = _basis(self.flip, u)
        growth = np.expm1(basis[1], out=basis[2])
        np.einsum("fkc,fnc->nkc", self.terms, basis, out=logs)
        return np.asarray(growth * (self.flip * self.unit))

    def _kernel_at(self, distance: Array) -> tuple[Kernel, Array]:
        return LogGamma(self.shape), distance


class BetaPrimeField(Field):
    """Scaled beta primes on the log scale, with b well above 1."""

    def __init__(self, side: float, a: Array, b: Array, scale: Array) -> None:
        variance, nats, middle = 1 / a + 1 / b, _tail_nats(a), scale * a / b
        reaches = _reach(nats, variance, a, b), _reach(nats, variance, b - 1, a)
        origin = self._lay_out(side, np.log(middle), *reaches)
        self.a, self.b, self.size, self.unit = a, b, a + b, middle[origin]
        peak, self.rate = np.log(middle / self.unit), self.unit / (self.unit + scale)
        self._place(peak, middle - self.unit + middle / (b - 1))
        self.level, self.width = LogitBeta(a, b).log_density(-peak), _panel_width(variance)
        self.regular = ((a > REGULAR_SHAPE) & (a * np.sqrt(variance) < REGULAR_SLOPE)).all(axis=0)

    def evaluate(self, u: Array, logs: Array) -> Array:
        s = self.flip * u
        growth = np.expm1(s)
        np.log1p(np.multiply(self.rate, growth[:, None], out=logs), out=logs)
        logs *= -self.size
        logs += self.a * s[:, None]
        logs += self.level
        return np.asarray(growth * (self.flip * self.unit))

    def _kernel_at(self, distance: Array) -> tuple[Kernel, Array]:
        return LogitBeta(self.a, self.b), distance


class NormalField(Field):
    """Normals on their own scale."""

    def __init__(self, side: float, mu: Array, sigma: Array) -> None:
        reach = sigma * np.sqrt(2 * _tail_nats(mu))
        peak = mu - mu[self._lay_out(side, mu, reach, reach)]
        self._place(peak, peak)
        self.sigma, self.width = sigma, PANEL_DEVIATIONS * sigma
        self.level = StandardNormal().log_peak() - np.log(sigma)

    def evaluate(self, u: Array, logs: Array) -> Array:
        np.subtract(u[:, None], self.peak, out=logs)
        logs *= 0.5**0.5 / self.sigma
        np.subtract(self.level, np.square(logs, out=logs), out=logs)
        return u

    def _kernel_at(self, distance: Array) -> tuple[Kernel, Array]:
        return StandardNormal(), distance / self.sigma


class StudentField(Field):
    """Student's t on its own scale, with df well above 1."""

    def __init__(self, side: float, df: Array, loc: Array, scale: Array) -> None:
        self.df, self.pole = df, scale * np.sqrt(df)
        reach = self.pole * np.sqrt(np.expm1(2 * _tail_nats(df) / (df - 1)))
        peak = loc - loc[self._lay_out(side, loc, reach, reach)]
        self._place(peak, peak)
        self.width = scale * PANEL_DEVIATIONS / np.sqrt(1 + 40 / df)
        self.level = LogitBeta(df / 2, df / 2).log_peak() + np.log(2 / self.pole)

    def evaluate(self, u: Array, logs: Array) -> Array:
        np.subtract(u[:, None], self.peak, out=logs)
        logs /= self.pole
        np.log1p(np.square(logs, out=logs), out=logs)
        logs *= -(self.df + 1) / 2
        logs += self.level
        return u

    def _kernel_at(self, distance: Array) -> tuple[Kernel, Array]:
        return LogitBeta(self.df / 2, self.df / 2), 2 * np.arcsinh(distance / self.pole)
