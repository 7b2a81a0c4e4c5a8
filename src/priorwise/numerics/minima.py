"""The global minimum of many functions at once: scan, then descend the best valleys."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from priorwise.numerics.arrays import Array, Real, amend, rows_of, shape_of
from priorwise.numerics.lists import pick
from priorwise.numerics.roots import MAX_STEPS, solve_between

GOLDEN = (3 - 5**0.5) / 2
VALLEYS = 6


def global_minimum(
    objective: Callable[..., Array],
    candidates: Array,
    *args: Any,
    slope: Callable[..., Array] | None = None,
    scan: Callable[..., Array] | None = None,
    tie: float = 1e-10,
    noise: float = 1e-15,
) -> tuple[Real, Real, Real]:
    """The least point of each member's objective, its value, and whether it is tied.

    ``candidates`` has one sorted row a member (or is one row), fine enough to see every
    valley. ``slope`` has the sign of the derivative and gives more digits, and ``scan``
    is a cheaper objective for the first look. Heights may err by ``noise`` of themselves.
    Of tied points the smallest wins.
    """
    table = np.atleast_2d(candidates)
    wide = [arg[:, None] if shape_of(arg) else arg for arg in args]
    heights = scan(table, *wide) if scan else _once(objective, table, wide)
    heights = np.broadcast_to(heights, table.shape)
    heights = np.where(np.isnan(heights), np.inf, heights)
    apart = _apart(table)
    table, heights = _merged(table, heights, apart)
    row, slot, columns = _valleys(table, heights)
    left, middle, right = (table[row, column] for column in columns)
    own = [rows_of(arg, row, table.shape[:1]) for arg in args]
    best = objective(middle, *own) if scan else heights[row, columns[1]]
    if slope is None:
        sides = heights[row, columns[0]], heights[row, columns[2]]
        found = _descend(objective, (left, middle, right), (sides[0], best, sides[1]), own, noise)
    else:
        tilt = slope(middle, *own)  # the other half may hold a ridge
        low, high = np.where(tilt < 0, middle, left), np.where(tilt > 0, middle, right)
        found = solve_between(slope, low, high, *own)
    depth = objective(found, *own)
    better = depth <= best + 1e-14 * abs(best)

    points = np.full((len(table), VALLEYS), np.inf)
    depths = points.copy()
    points[row, slot] = np.where(better, found, middle)
    depths[row, slot] = np.where(better, depth, np.where(np.isnan(best), np.inf, best))
    result = _lowest(points, depths, tie, spacing=(right - left)[slot == 0])
    level = _near(heights, result[1][:, None], 1e-13) & np.isfinite(heights)
    plateau = (level[:, :-1] & level[:, 1:] & apart).any(axis=1)
    point, value, tied = result[0], result[1], result[2] | plateau
    return (point, value, tied) if candidates.ndim > 1 else (point[0], value[0], tied[0])


def _once(objective: Callable[..., Array], table: Array, args: list[Any]) -> Array:
    """The objective at each candidate, where those that repeat may be spared."""
    fresh = np.diff(table, prepend=-np.inf) != 0
    if np.count_nonzero(fresh) >= 0.7 * fresh.size:
        return objective(table, *args)
    heights = amend(np.empty(table.shape), fresh, objective, table, *args)
    return np.asarray(heights[fresh][np.cumsum(fresh) - 1].reshape(table.shape))


def _apart(table: Array) -> Array:
    """Which neighbouring candidates differ by more than a sliver of the usual gap."""
    gaps = np.diff(table)
    real = np.count_nonzero(gaps > 1e-13 * abs(table[:, 1:]), axis=1)  # many may be repeats
    usual = pick(np.sort(gaps), -1 - real // 2)
    return np.asarray((gaps > 0.01 * usual[:, None]) & (real > 0)[:, None])


def _merged(table: Array, heights: Array, apart: Array) -> tuple[Array, Array]:
    """Candidates that only rounding tells apart, made one, or a bracket would lose a side."""
    alike = ~apart & _near(heights[:, 1:], heights[:, :-1], 1e-12)
    if not (alike & (table[:, 1:] > table[:, :-1])).any():
        return table, heights
    starts = np.c_[np.zeros(len(table), int), np.arange(1, table.shape[1]) * ~alike]
    first = np.maximum.accumulate(starts, axis=1)
    return np.take_along_axis(table, first, axis=1), np.take_along_axis(heights, first, axis=1)


def _near(values: Array, least: Array, tolerance: float) -> Array:
    return np.asarray((values == least) | (abs(values - least) <= tolerance * abs(least)))


def _valleys(table: Array, heights: Array) -> tuple[Array, Array, tuple[Array, ...]]:
    """Row, rank and the columns (left, lowest, right) of each row's deepest valleys."""
    count = table.shape[1]
    fresh = np.diff(table, prepend=-np.inf) > 0
    starts = np.where(fresh, np.arange(count), count - 1)
    following = np.minimum.accumulate(starts[:, ::-1], axis=1)[:, ::-1]
    right = np.column_stack([following[:, 1:], np.full(len(table), count - 1)])
    left = np.maximum(np.arange(count) - 1, 0)
    low = fresh & (heights <= np.take_along_axis(heights, right, axis=1))
    low[:, 1:] &= heights[:, 1:] < heights[:, :-1]
    ranked = np.argsort(np.where(low, heights, np.nan), axis=1, kind="stable")[:, :VALLEYS]
    kept = np.take_along_axis(low, ranked, axis=1)
    kept[:, 0] = True
    row, slot = np.nonzero(kept)
    column = ranked[row, slot]
    return row, slot, (left[column], column, right[row, column])


def _lowest(points: Array, depths: Array, tie: float, spacing: Array) -> tuple[Array, Array, Array]:
    level = _near(depths, depths.min(axis=1, keepdims=True), tie)
    choice = np.where(level, points, np.inf).argmin(axis=1)
    point = pick(points, choice)
    elsewhere = np.isfinite(points) & (points - point[:, None] > 1e-3 * spacing[:, None])
    return point, pick(depths, choice), (level & elsewhere).any(axis=1)


def step_to_vertex(points: Sequence[Real], heights: Sequence[Real]) -> Real:
    """How far from the middle of three points the parabola through them is level."""
    (a, b, c), (fa, fb, fc) = points, heights
    rise, fall = (b - a) * (fc - fb), (c - b) * (fa - fb)
    return 0.5 * ((c - b) * fall - (b - a) * rise) / (rise + fall)


def _descend(
    objective: Callable[..., Array],
    points: tuple[Array, Array, Array],
    heights: tuple[Array, Array, Array],
    args: list[Any],
    noise: float,
) -> Array:
    """Parabolic steps, with golden sections to keep both sides of the bracket moving."""

    def narrow(steps: int, finest: Array, *state: Any) -> Array:
        a, b, c, fa, fb, fc, *args = state
        step = step_to_vertex((a, b, c), (fa, fb, fc))
        # Closer to a smooth minimum than this, heights differ only by noise.
        bend = ((fc - fb) / (c - b) + (fa - fb) / (b - a)) / (c - a)
        near = np.fmax(finest, np.sqrt(noise * abs(fb) / np.where(bend > 0, bend, np.inf)))
        near = np.minimum(near, 1e3 * finest)
        room = np.where(c - b > b - a, c - b, a - b)
        usable = (b + step > a) & (b + step < c)
        settled = usable & (abs(step) < near)
        step = np.where(usable & (steps % 3 != 2), step, GOLDEN * room)
        x = b + np.where(settled, np.sign(room) * near, step)
        fx = objective(x, *args)
        lower, beyond = fx < fb, x > b
        edge, f_edge = np.where(lower, b, x), np.where(lower, fb, fx)
        on_left = lower == beyond
        a, fa = np.where(on_left, edge, a), np.where(on_left, f_edge, fa)
        c, fc = np.where(on_left, c, edge), np.where(on_left, fc, f_edge)
        b, fb = np.where(lower, x, b), np.where(lower, fx, fb)
        more = (np.maximum(c - b, b - a) > 2 * near) & np.isfinite(fb) & (steps < MAX_STEPS)
        return np.asarray(amend(b, more, narrow, steps + 1, finest, a, b, c, fa, fb, fc, *args))

    finest = np.maximum(2e-8 * (points[2] - points[0]), 4e-16 * abs(points[1]))
    return narrow(0, finest, *points, *heights, *args)
