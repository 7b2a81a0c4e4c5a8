"""A blend's components on one scale, where Newton's method finds its quantiles and mode."""

from typing import ClassVar

import numpy as np
import scipy

from priorwise.beliefs.beta import Beta
from priorwise.beliefs.normal import Normal
from priorwise.beliefs.transformed import Transformed
from priorwise.numerics.arrays import Array, Flags, Real, amend, any_of, last_axis, where
from priorwise.numerics.batch import Batched
from priorwise.numerics.inversion import fisher_z_guess
from priorwise.numerics.kernels import Kernel, LogitBeta, StandardNormal, normal_quantile
from priorwise.numerics.quantiles import MIN_ROWS, Levels, quantile_offsets
from priorwise.numerics.roots import iterate

LAST_STEP = 4e-3  # in deviations; Halley's step leaves about the cube of this
NORMAL_SHAPE = 400
FAR_TAIL = 1e-6  # larger upper tails come from the lower, which SciPy finds sooner


class Aligned(Batched):
    """Components on one scale: at the ``anchor``'s offset t, each is at shift + stretch·t."""

    _fields: ClassVar = {
        **dict.fromkeys(["weights", "family", "shift", "stretch", "log_peak"], 1),
        "anchor": 0,
    }
    weights: Array
    family: Transformed
    shift: Array
    stretch: Array
    log_peak: Array
    anchor: Transformed

    def _own(self, t: Real) -> Array:
        return np.asarray(self.shift + self.stretch * last_axis(t))

    def _shares(self, drops: Array) -> tuple[Array, Real]:
        """Each component's share of the density of t, and that density."""
        heights = self.weights * self.stretch * np.exp(self.log_peak - drops)
        density = heights.sum(axis=-1)
        return heights / last_axis(density), density

    def _slopes(self, own: Array, shares: Array) -> tuple[Array, Array]:
        """The first two derivatives in t of each log density that has a share."""
        slope, bend, _ = self.family.kernel.slopes(own)
        held = shares > 0
        return np.where(held, slope * self.stretch, 0), np.where(held, bend * self.stretch**2, 0)

    def quantiles(self, levels: Levels) -> list[Real]:
        """The quantile at each level."""
        guess = np.array(np.broadcast_arrays(*self._guesses(levels)))
        below, above = (
            np.array([np.broadcast_to(mass, guess.shape[1:]) for mass in side])
            for side in zip(*levels, strict=True)
        )
        ends, inside = np.where(below > 0, np.inf, -np.inf), (below > 0) & (above > 0)
        return list(
            self.anchor.point(amend(ends, inside, Aligned._solve, self, guess, below, above))
        )

    def _guesses(self, levels: Levels) -> list[Real]:
        """The quantiles of one kernel that has the mixture's centre, spread and skew."""
        kernel, peaks = self.family.kernel, -self.shift / self.stretch
        centre = np.vecdot(self.weights, peaks)
        between = np.vecdot(self.weights, np.square(peaks - last_axis(centre)))
        if isinstance(kernel, StandardNormal):
            spread = np.sqrt(between + np.vecdot(self.weights, self.stretch**-2))
            return [centre + spread * normal_quantile(*level) for level in levels]
        left, right = ((self.weights / shape).sum(axis=-1) + between / 2 for shape in kernel.shapes)
        like = LogitBeta(1 / left, 1 / (right + 1e-9 * left))
        if centre.size < MIN_ROWS:  # with no series to read, one more step is the cheaper
            return [centre + fisher_z_guess(*like.shapes, normal_quantile(*at)) for at in levels]
        return [centre + offset for offset in quantile_offsets(like, levels)]

    def _solve(self, guess: Real, below: Real, above: Real) -> Real:
        ends = self.family.kernel.bracket(last_axis(below), last_axis(above), self.log_peak)
        lows, highs = ((end - self.shift) / self.stretch for end in ends)
        low, high = lows.min(axis=-1) - 1, highs.max(axis=-1) + 1
        start = np.fmin(np.fmax(guess, low), high)
        return iterate(_halley, start, low, high, self, np.minimum(below, above), above < below)

    def mode(self) -> Real:
        """The higher of the humps reached from the narrow components and from the wide."""
        anchor = self.anchor[..., None] if self.batch_shape else self.anchor
        modes = anchor.offset(self.family._summit()[0])
        falls, rises = (np.any(modes == edge, axis=-1) for edge in (-np.inf, np.inf))
        weights, modes = self.weights * np.isfinite(modes), np.where(np.isfinite(modes), modes, 0)
        widths = np.sqrt(-1 / self.family.kernel.slopes(0.0)[1]) / self.stretch
        narrow, wide = (
            np.vecdot(pull, modes) / pull.sum(axis=-1)
            for pull in (weights / widths**3, weights * np.minimum(widths, 1))
        )
        low, high = modes.min(axis=-1) - 8 * falls, modes.max(axis=-1) + 8 * rises
        best = iterate(_climb, narrow, low, high, self)
        apart = abs(wide - best) > 0.5 / np.vecdot(self.weights, 1 / widths)
        best = amend(best, apart, Aligned._higher, self, best, wide, low, high)
        # A climb that found no hump has run on towards the edge.
        best = where(
            falls & (best < low + 1), -np.inf, where(rises & (best > high - 1), np.inf, best)
        )
        return self.anchor.point(best)

    def _higher(self, best: Real, start: Real, low: Real, high: Real) -> Real:
        rival = iterate(_climb, start, low, high, self)
        first, second = (
            np.log(self._shares(self.family.kernel.drop(self._own(t)))[1])
            - self.anchor.log_stretch(self.anchor.point(t))
            for t in (best, rival)
        )
        return where(second > first, rival, best)

    def _stretch_slopes(self, t: Real) -> tuple[Real, Real]:
        """The first two derivatives of log(dθ/dt)."""
        if not isinstance(self.anchor, Beta):
            return float(not isinstance(self.anchor, Normal)), 0.0
        x = self.anchor.point(t)
        return 1 - 2 * x, -2 * x * (1 - x)


def _halley(t: Real, blend: Aligned, level: Real, upper: Flags) -> tuple[Real, Real, Flags]:
    """Halley's step on the log tail."""
    own, side = blend._own(t), where(upper, -1.0, 1.0)
    kernel = blend.family.kernel
    drops = kernel.drop(own)
    direct = upper & (level < FAR_TAIL)
    tail = np.vecdot(blend.weights, _tails(kernel, own, drops, direct if direct.any() else False))
    tail = where(upper & ~direct, np.maximum(1 - tail, 0), tail)
    shares, density = blend._shares(drops)
    slope = np.vecdot(shares, blend._slopes(own, shares)[0])
    miss, hazard = np.log(tail / level), side * density / tail
    newton = -miss / hazard
    step = newton / np.maximum(1 + newton * (slope - hazard) / 2, 0.5)
    return side * miss, step, abs(newton) * (abs(hazard) + abs(slope)) < LAST_STEP


def _tails(kernel: Kernel, own: Array, drops: Array, upper: Flags) -> Array:
    """Each component's tail. Large shapes, whose exact tails are slow, use a corrected normal."""
    if np.ndim(upper):
        upper = np.broadcast_to(last_axis(upper), own.shape)
    left, right = (1 / shape for shape in kernel.shapes)
    spread = left + right
    nearly_normal = (spread < 1 / NORMAL_SHAPE) & (spread > 0)
    if not any_of(nearly_normal):
        return np.asarray(kernel.tail(own, upper))
    # Barndorff-Nielsen's r*, to second order; it errs by 0.01·shape^−1.5 deviations.
    slope = 1 - spread / 36 - 5 / 36 * left * right / spread
    z = np.copysign(np.sqrt(2 * drops), own) * slope + (left - right) / (3 * np.sqrt(spread))
    tails = scipy.special.ndtr(where(upper, -z, z))
    return np.asarray(amend(tails, ~nearly_normal, type(kernel).tail, kernel, own, upper))


def _climb(t: Real, blend: Aligned) -> tuple[Real, Real, Flags]:
    """Newton's step up the log density of θ."""
    own = blend._own(t)
    shares, _ = blend._shares(blend.family.kernel.drop(own))
    slopes, bends = blend._slopes(own, shares)
    slope, within = np.vecdot(shares, slopes), np.vecdot(shares, bends)
    between = np.vecdot(shares, np.square(slopes - last_axis(slope)))
    lean, lean_slope = blend._stretch_slopes(t)
    rise, firmness = slope - lean, abs(lean_slope - within)
    # Off the top of a hump, the components' own curvature keeps the step short.
    curvature = np.maximum(firmness - between, np.minimum(firmness, 2 * abs(rise) * firmness**0.5))
    step = rise / curvature
    return -rise, step, step * step * firmness < 1e-7
