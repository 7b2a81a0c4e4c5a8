"""A belief given by samples, such as the draws of Stan or PyMC."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.atoms import Atoms
from priorwise.beliefs.discrete import random_choice
from priorwise.beliefs.grid import Grid
from priorwise.beliefs.weights import probabilities
from priorwise.errors import InputError
from priorwise.numerics.arrays import (
    Array,
    Flags,
    Real,
    Shape,
    all_of,
    any_of,
    last_axis,
    plain,
    quiet,
    where,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import common_shape, numbers
from priorwise.numerics.lists import exp_or_zero, pick

DENSITY_POINTS = 1025  # mirrored, they make a power of two for the FFT


class Draws(Atoms):
    """Samples on the last axis, optionally weighted. The variance divides by n.

    In a batch the draws are joint: draw j of each member belongs together. Unless they
    are all whole numbers, they stand for a continuous quantity, whose mode, density
    and `hdr` come from a kernel density estimate.

    >>> Draws([1.5, 2.5, 8.0]).median()
    2.5
    """

    _fields: ClassVar = {"values": 1, "weights": 1}
    weights: Array

    def __init__(self, values: ArrayLike, weights: ArrayLike | None = None) -> None:
        draws = np.asarray(numbers("values", values))
        if not draws.ndim:
            raise InputError(f"`values` must be a list of draws, not {values!r}.")
        p = probabilities("weights", weights, draws.shape[-1], "draws")
        shape = common_shape(values=draws, weights=p)
        self.__dict__.update(
            values=np.broadcast_to(draws, shape),
            weights=np.broadcast_to(p, shape) if p.ndim > 1 else p,
        )

    @property
    def p(self) -> Array:
        return self.weights

    def __repr__(self) -> str:
        batch = f", batch_shape={self.batch_shape}" if self.batch_shape else ""
        return f"Draws({self.values.shape[-1]:,} draws{batch})"

    def pdf(self, x: ArrayLike) -> Real:
        """The kernel density estimate."""
        return self.smoothed().pdf(x)

    def logpdf(self, x: ArrayLike) -> Real:
        """The log of `pdf`."""
        return self.smoothed().logpdf(x)

    @quiet
    def smoothed(self) -> Grid:
        """A Gaussian kernel density estimate, with Silverman's bandwidth.

        It is reflected at the extreme draws, so that a mode on a boundary stays there.
        """
        low, high = self.support()
        lower, upper = self.interval(0.5)
        deviation = self.standard_deviation()
        spread = where(upper > lower, np.minimum(deviation, (upper - lower) / 1.349), deviation)
        spread = where(spread > 0, spread, 1e-9 * (abs(low) + 1))
        bandwidth = 0.9 * spread * np.square(self.p).sum(axis=-1) ** 0.2
        # Far outliers are left out, or the bulk would fall into a single cell.
        low = np.maximum(low, lower - 12 * np.maximum(spread, upper - lower))
        high = np.minimum(high, upper + 12 * np.maximum(spread, upper - lower))
        high = where(high > low, high, low + bandwidth)
        step = (high - low) / (DENSITY_POINTS - 1)
        counts = _linear_bins((self.values - last_axis(low)) / last_axis(step), self.p)
        mirrored = np.concatenate([counts, counts[..., -2:0:-1]], axis=-1)
        mirrored[..., [0, DENSITY_POINTS - 1]] *= 2
        frequency = np.pi * np.arange(DENSITY_POINTS) / (DENSITY_POINTS - 1)
        damping = exp_or_zero(-0.5 * np.square(frequency * last_axis(bandwidth / step)))
        density = np.fft.irfft(np.fft.rfft(mirrored) * damping)[..., :DENSITY_POINTS]
        points = last_axis(low) + last_axis(step) * np.arange(DENSITY_POINTS)
        return Grid.from_table(points, density.clip(0))

    def _is_countable(self) -> Flags:
        """Which members have only whole draws, or no spread to smooth."""
        same = (self.values == self.values[..., :1]).all(axis=-1)
        return plain(same | (np.floor(self.values) == self.values).all(axis=-1))

    def _summit(self) -> tuple[Real, Flags]:
        countable = self._is_countable()
        if all_of(countable):
            return super()._summit()
        mode, tied = blockwise(lambda draws: draws.smoothed()._summit(), self, cells=DENSITY_POINTS)
        commonest, shared = super()._summit() if any_of(countable) else (mode, tied)
        return where(countable, commonest, mode), where(countable, shared, tied)

    def _mass_outside(self, centre: Real, radius: Real) -> Real:
        exact = (radius > 0) | self._is_countable()
        return where(exact, super()._mass_outside(centre, radius), 1.0)

    def _region(self, mass: float) -> list[tuple[Real, Real]]:
        if self._is_countable():
            return super()._region(mass)
        # The estimate ranks the draws; the draws themselves decide where to cut.
        heights = Draws(self.smoothed().pdf(self.values), self.p)
        order = np.argsort(self.values)
        kept = np.flatnonzero(heights.values[order] >= heights.icdf(1 - mass))
        runs = np.split(self.values[order][kept], np.flatnonzero(np.diff(kept) > 1) + 1)
        return [(run[0], run[-1]) for run in runs]

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        own = len(self.batch_shape)
        uniform = rng.random(size[: len(size) - own] + (1,) * own)
        return pick(self.values, random_choice(self.p, uniform))


def _linear_bins(positions: Array, weights: Array) -> Array:
    """Share each weight between the two grid points around its position."""
    batch = positions.shape[:-1]
    weights = weights * (abs(positions - (DENSITY_POINTS - 1) / 2) < DENSITY_POINTS / 2)
    positions = positions.clip(0, DENSITY_POINTS - 1)
    cell = np.minimum(positions.astype(np.intp), DENSITY_POINTS - 2)
    onward = weights * (positions - cell)
    size = DENSITY_POINTS * int(np.prod(batch))
    cell += np.arange(0, size, DENSITY_POINTS).reshape(*batch, 1)
    counts = np.bincount(cell.ravel(), (weights - onward).ravel(), size)
    counts[1:] += np.bincount(cell.ravel(), onward.ravel(), size)[:-1]
    return counts.reshape(*batch, DENSITY_POINTS)
