"""Quantiles of the ratio of two independent beliefs, an arm over its control.

Both have the axes (pair, component): the ratio's law is a weighted mixture over the
components, of which there is usually one. The control is almost surely positive.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

from priorwise.beliefs import Univariate
from priorwise.beliefs.transformed import Transformed
from priorwise.decisions import arms as lineup
from priorwise.numerics.arrays import Array, all_of
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.roots import solve_from
from priorwise.numerics.stieltjes import stieltjes, widened

NODE_COUNTS = (33, 129)
NEWTON_STEPS = 8
FAR_TAIL = 1e-12


class Guess(NamedTuple):
    """Ratios with the axes (pair, level), and how fast the level's normal score rises there."""

    ratio: Array
    slope: Array
    settled: Array


def ratio_quantiles(arm: Univariate, control: Univariate, weights: Array, levels: Array) -> Array:
    """The quantiles, with the axes (pair, level)."""

    def first_block(rows: Array) -> Guess:
        return _normal_guess(arm[rows], control[rows], weights[rows], levels)

    def improve(method: Callable[..., Guess], cells: float, *args: Any) -> None:
        def block(rows: Array) -> Guess:
            start = Guess(*(part[rows] for part in guess))
            return method(arm[rows], control[rows], weights[rows], levels, start, *args)

        if (rows := np.flatnonzero(~guess.settled.all(axis=1))).size:
            better = blockwise(block, rows, cells=cells * weights.shape[1])
            for part, values in zip(guess, better, strict=True):
                part[rows] = values

    rows, cells = np.arange(len(weights)), arm._cells * weights.shape[1]
    guess = Guess(*blockwise(first_block, rows, cells=cells))
    for count in NODE_COUNTS if isinstance(arm, Transformed) and arm.stacks_with(control) else ():
        improve(_by_trapezoids, count * len(levels), count)
    improve(_by_subdivision, 200 + arm._cells)
    return guess.ratio


def _normal_guess(arm: Any, control: Any, weights: Array, levels: Array) -> Guess:
    (middle, spread), (base, base_spread) = _bulk(arm), _bulk(control)
    each, error = middle / base, np.hypot(spread, base_spread * middle / base) / base
    centre = np.vecdot(weights, each)[:, None]
    error = np.sqrt(np.vecdot(weights, error**2 + (each - centre) ** 2))[:, None]
    shift = error * scipy.special.ndtri(levels)
    # On the log scale, where there is one, the ratio is nearer to normal.
    ratio = centre * np.exp(shift / centre) if _is_positive(arm) else centre + shift
    slope = (centre / ratio if _is_positive(arm) else np.ones(ratio.shape)) / error
    return Guess(ratio, slope, np.zeros(ratio.shape, bool))


def _is_positive(belief: Univariate) -> bool:
    return all_of(belief.support()[0] >= 0)


def _by_trapezoids(
    arm: Any, control: Any, weights: Array, levels: Array, guess: Guess, count: int
) -> Guess:
    """Newton's method, on an even sum over the sharper belief."""
    (middle, spread), (base, base_spread) = _bulk(arm), _bulk(control)
    sums = _Trapezoids(arm, control, spread < abs(middle / base) * base_spread, count)
    row, column = np.nonzero(~guess.settled)
    ratio, score = guess.ratio[row, column], scipy.special.ndtri(levels)
    for _ in range(NEWTON_STEPS):
        below, rough, density = (np.vecdot(weights[row], v) for v in sums.at(ratio, row))
        reached = scipy.special.ndtri(below)
        miss, slope = score[column] - reached, density * np.sqrt(2 * np.pi) * np.exp(reached**2 / 2)
        step = miss / slope
        ratio = ratio * np.exp(step / ratio) if _is_positive(arm) else ratio + step
        close = (abs(miss) < 3e-5) & np.isfinite(ratio)
        # Halving the step at least squares the error of an even sum over a smooth integrand.
        sure = abs(rough - below) < 3e-5 * levels.min()
        for part, values in zip(guess, (ratio, slope, sure), strict=True):
            part[row[close], column[close]] = values[close]
        going = ~close & np.isfinite(ratio)
        row, column, ratio = row[going], column[going], ratio[going]
        if not row.size:
            break
    return guess


def _bulk(belief: Univariate) -> tuple[Array, Array]:
    low, high = belief.interval(float(2 * scipy.special.ndtr(1) - 1))
    return belief.median(), (high - low) / 2


class _Trapezoids:
    """P(arm/control ≤ r), as a sum over one belief of the other's cdf."""

    def __init__(self, arm: Any, control: Any, over_arm: Array, count: int) -> None:
        shape = over_arm.shape
        both = type(arm).stack([arm, control])
        pair, component = np.arange(shape[0])[:, None], np.arange(shape[1])
        sharp, self.broad = (both[pair, component, 1 * side] for side in (~over_arm, over_arm))
        ends = sharp.reshape(-1)._offsets((FAR_TAIL, 1 - FAR_TAIL), (1 - FAR_TAIL, FAR_TAIL))
        low, high = ((end + np.zeros(over_arm.size)).reshape(shape) for end in ends)
        t = np.linspace(low, high, count, axis=-1)
        sharp = sharp[..., None]
        self.x, self.mass = sharp.point(t), np.exp(-sharp.kernel.drop(t))
        self.over_arm, self.negative = over_arm[..., None], control.cdf(0)[..., None]
        self.mass /= self.mass.sum(axis=-1, keepdims=True)

    def at(self, ratio: Array, row: Array) -> tuple[Array, Array, Array]:
        """The probability, the same from every other node, and the density."""
        r, x, mass, over_arm = ratio[:, None, None], self.x[row], self.mass[row], self.over_arm[row]
        broad, meets = self.broad[row, :, None], np.where(over_arm, x / r, x * r)
        cdf, sign = broad._tail(meets, False), np.sign(x)
        given = np.where(
            over_arm, (r > 0) + sign * (self.negative[row] - cdf), (x < 0) + sign * cdf
        )
        density = np.exp(broad._logpdf(meets)) * abs(meets / r)
        rough = 2 * np.vecdot(mass[..., ::2], given[..., ::2])
        # Where the nodes cross zero, or the other's support ends, the integrand has a kink.
        outside = (meets >= broad.support()[1]) | (x < 0)
        kink = np.vecdot(mass[..., 1:], np.diff(outside) * abs(np.diff(given)))
        return (
            np.vecdot(mass, given),
            np.where(kink > 1e-11, np.inf, rough),
            np.vecdot(mass, density),
        )


def _by_subdivision(arm: Any, control: Any, weights: Array, levels: Array, guess: Guess) -> Guess:
    """The secant method inside a bracket, on an adaptive integral over the control."""
    components = weights.shape[1]
    arm, control = (belief.reshape(-1).held() for belief in (arm, control))
    tolerance = lineup.tolerance_for(arm, 1e-9)
    levels_of_edges = (FAR_TAIL, 0.02, 0.5, 0.98, 1 - FAR_TAIL)
    edges = widened(np.column_stack([control.icdf(p) for p in levels_of_edges]))
    low, high = _bracket(arm, control, levels.min() / 4, weights.shape)
    unit = np.maximum(np.where(low > 0, low, 1e-3 * (high - low)), 1e-300)

    def miss(position: Array, pair: Array, level: Array) -> Array:
        members = (pair[:, None] * components + np.arange(components)).ravel()
        ratio = np.repeat(unit[pair] * np.sinh(position), components)

        def curves(x: Array, row: Array) -> Array:
            cdf = lineup.tails_at(arm, x * ratio[row], members[row], False)
            given = np.where(x.max(axis=0) <= 0, 1 - cdf, cdf)
            return np.dstack([given, lineup.tails_at(control, x, members[row], False)])

        cuts = np.sort(np.c_[edges[members], np.clip(0, *edges[members][:, [0, -1]].T)])
        below = stieltjes(curves, lambda v, _: (v[..., :1], v[..., 1:]), cuts, tolerance)
        mixed = np.vecdot(weights[pair], below.reshape(-1, components))
        return np.asarray(
            scipy.special.ndtri(mixed.clip(1e-16, 1 - 1e-16)) - scipy.special.ndtri(level)
        )

    at = pair, column = np.nonzero(~guess.settled)
    least, most = (np.arcsinh(end / unit)[pair] for end in (low, high))
    start = np.arcsinh(guess.ratio[at] / unit[pair])
    start = np.fmin(np.fmax(start, least), most)
    slope = guess.slope[at] * unit[pair] * np.cosh(start)
    found = solve_from(miss, start, slope, least, most, tolerance, pair, levels[column])
    guess.ratio[at] = unit[pair] * np.sinh(found)
    return guess


def _bracket(arm: Any, control: Any, tail: float, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Ratios beyond which at most a few times ``tail`` of the mass lies."""
    negative = control.cdf(0)
    least, most = np.maximum(control.icdf(negative + tail / 2), 1e-300), control.iccdf(tail)
    corners = np.array([top / base for top in arm.interval(1 - 2 * tail) for base in (least, most)])
    corners = np.r_[corners, corners * np.where(negative > tail, -1, 1)]
    low, high = corners.min(axis=0), corners.max(axis=0)
    return low.reshape(shape).min(axis=1), high.reshape(shape).max(axis=1)
