"""Roots of many increasing functions at once, each kept inside its bracket."""

from collections.abc import Callable
from typing import Any

import numpy as np

from priorwise.numerics.arrays import Array, Flags, Real, amend, shape_of, where

MAX_STEPS = 200

type Stepper = Callable[..., tuple[Real, Real, Flags]]


def iterate(stepper: Stepper, guess: Real, low: Real, high: Real, *args: Any) -> Real:
    """Follow Newton-like steps, and bisect whenever one leaves the bracket.

    ``stepper(x, *args)`` returns the function's value, the step to take, and whether
    that step is the last. Finished members are not evaluated again.
    """

    def advance(steps: int, x: Real, low: Real, high: Real, *args: Any) -> Real:
        miss, step, last = stepper(x, *args)
        low, high = where(miss < 0, x, low), where(miss > 0, x, high)
        ahead, middle = x + step, midpoint(low, high)
        # Bisecting now and then ends a crawl along a very steep or flat function.
        trusted = (ahead > low) & (ahead < high) & (steps < 8 or steps % 2 == 1)
        ahead = where(last | trusted, ahead, middle)
        ahead = where(miss == 0, x, ahead)
        more = np.logical_not(last) & (miss != 0) & (middle > low) & (middle < high)
        if steps == MAX_STEPS:
            return ahead
        return amend(ahead, more, advance, steps + 1, ahead, low, high, *args)

    return advance(0, guess, low, high, *args)


def midpoint(low: Real, high: Real) -> Real:
    """The middle of a bracket; on the log scale if it spans many decades."""
    middle = low / 2 + high / 2
    wide = (low >= 0) & (high > 1e6 * low) & (high < np.inf)
    return amend(middle, wide, _geometric_middle, low, high)


def _geometric_middle(low: Real, high: Real) -> Real:
    least = np.maximum(high * 1e-24, 5e-324)
    return np.sqrt(np.maximum(low, least)) * np.sqrt(high)


def solve_from(
    function: Callable[..., Array],
    guess: Array,
    slope: Array,
    low: Array,
    high: Array,
    tolerance: float,
    *args: Any,
) -> Array:
    """The secant method, for costly increasing functions on a scale of about 1.

    It starts from a list of guesses and rough slopes, and leaves values within ``tolerance``.
    """
    seen_at, seen = np.full((2, len(guess)), np.nan)

    def secant(x: Array, which: Array, *args: Any) -> tuple[Array, Array, Array]:
        value = function(x, *args)
        rise = (value - seen[which]) / (x - seen_at[which])
        step = -value / np.where(np.isnan(seen[which]), slope[which], rise)
        # The next value is about the product of the last two.
        ahead = abs(value) * np.fmin(abs(seen[which]), 1)
        seen_at[which], seen[which] = x, value
        last = (ahead < tolerance / 10) & (abs(value) < 1e3 * tolerance) & np.isfinite(step)
        return value, step, last

    return np.asarray(iterate(secant, guess, low, high, np.arange(len(guess)), *args))


def solve_between(function: Callable[..., Real], low: Real, high: Real, *args: Any) -> Real:
    """Where an increasing ``function(x, *args)`` crosses zero, or the nearer end.

    False position with the Illinois rule, which needs no derivative.
    """
    tolerance = 1e-13 * (high - low)

    def narrow(
        steps: int,
        old: Real,
        f_old: Real,
        new: Real,
        f_new: Real,
        near: Real,
        *args: Any,
    ) -> Real:
        x = new - f_new * (new - old) / (f_new - f_old)
        between = np.sign(x - old) * np.sign(new - x) > 0
        x = where(between & (steps % 4 != 3), x, old / 2 + new / 2)
        f = function(x, *args)
        crossed = (f > 0) != (f_new > 0)
        old, f_old = where(crossed, new, old), where(crossed, f_new, f_old / 2)
        more = (abs(f) > 1e-14) & (abs(x - old) > np.maximum(near, 4e-16 * abs(x)))
        if steps == MAX_STEPS:
            return x
        return amend(x, more, narrow, steps + 1, old, f_old, x, f, near, *args)

    f_low, f_high = function(low, *args), function(high, *args)
    ends = where(f_low >= 0, low, high) + np.zeros(shape_of(f_low))
    inside = (f_low < 0) & (f_high > 0)
    return amend(ends, inside, narrow, 0, low, f_low, high, f_high, tolerance, *args)
