"""Exact quantiles and shortest intervals of a log-concave kernel."""

import numpy as np
import scipy

from priorwise.numerics.arrays import Flags, Real, all_of, amend, branch, where
from priorwise.numerics.kernels import Kernel, normal_quantile
from priorwise.numerics.roots import iterate


def solve_quantile(kernel: Kernel, below: Real, above: Real) -> Real:
    """The offset with mass ``below`` under it and ``above`` = 1 − below over it.

    Only the smaller tail is inverted, so neither level is rounded towards 1.
    """
    if all_of((below > 0) & (above > 0)):
        return _solve_inside(kernel, below, above)
    ends = where(below > 0, np.inf, -np.inf) + np.zeros(kernel.batch_shape)
    return amend(ends, (below > 0) & (above > 0), _solve_inside, kernel, below, above)


def _solve_inside(kernel: Kernel, below: Real, above: Real) -> Real:
    return branch(kernel.shapes[0] == 1, _invert_power, _solve_by_steps, kernel, below, above)


def _invert_power(kernel: Kernel, below: Real, above: Real) -> Real:
    """At a first shape of 1, as after no successes, the upper tail is a plain power."""
    nats, b = -where(above < below, np.log(above), np.log1p(-below)), kernel.shapes[1]
    rate = nats / b
    return np.log(nats) + rate + np.log(scipy.special.exprel(-rate))


def _solve_by_steps(kernel: Kernel, below: Real, above: Real) -> Real:
    upper, level, log_peak = above < below, np.minimum(below, above), kernel.log_peak()
    low, high = kernel.bracket(below, above, log_peak)
    a, b = kernel.shapes
    guess = fisher_z_guess(a, b, normal_quantile(below, above))
    # The bounds come from the straight tails, which are near the truth at small shapes.
    guess = where((a < 1) & (low + np.log(a) < -0.5), low, guess)
    guess = where((b < 1) & (high - np.log(b) > 0.5), high, guess)
    guess = np.fmin(np.fmax(guess, low), high)
    low, high = low - 1 - 1e-9 * abs(low), high + 1 + 1e-9 * abs(high)
    return iterate(_quantile_step, guess, low, high, kernel, log_peak, level, upper)


def fisher_z_guess(a: Real, b: Real, z: Real) -> Real:
    """Abramowitz and Stegun 26.5.22, which errs by O(shape^−3/2) deviations."""
    left, right = 1 / np.maximum(2 * a - 1, 0.7), 1 / np.maximum(2 * b - 1, 0.7)
    size, bend = 2 / (left + right), (z * z - 3) / 6
    skew = (right - left) * (bend + 5 / 6 - 2 / (3 * size))
    return 2 * (z * np.sqrt(size + bend) / size + skew)


def _quantile_step(
    t: Real, kernel: Kernel, log_peak: Real, level: Real, upper: Flags
) -> tuple[Real, Real, Flags]:
    """A fifth-order step on the log tail, so that one costly tail usually suffices."""
    log_density, tail = log_peak - kernel.drop(t), kernel.tail(t, upper)
    slope, bend, twist = kernel.slopes(t)
    side = where(upper, -1.0, 1.0)
    log_tail = where(tail > 1e-305, np.log(tail), log_density - np.log(abs(slope)))
    hazard = side * np.exp(log_density - log_tail)
    miss = log_tail - np.log(level)
    newton = -miss / hazard
    # Derivatives of log(hazard), then the reverted Taylor series of the log tail.
    first = slope - hazard
    second = bend - hazard * first
    third = twist - hazard * (first * first + second)
    c2, c3 = first / 2, (first * first + second) / 6
    c4 = (first * (first * first + 3 * second) + third) / 24
    cubic = 2 * c2 * c2 - c3 + newton * (5 * c2 * (c3 - c2 * c2) - c4)
    series = newton * (1 + newton * (newton * cubic - c2))
    reach = abs(newton) * (1 + abs(first) + np.sqrt(abs(second) - bend))
    return side * miss, where(reach < 0.7, series, newton), reach < 3e-3


def solve_shortest(kernel: Kernel, density: Kernel, shift: Real, mass: float) -> Real:
    """The ends of the shortest interval of x, as offsets from the mode of x.

    ``density`` is the kernel that has the shape of x's own density, and the mode lies
    at offset ``shift`` of ``kernel``. The ends lie equally far below the mode's log
    density, so the one unknown is the log of that drop.
    """
    a, b = density.shapes
    nats = 0.5 * scipy.special.ndtri((1 - mass) / 2) ** 2 * np.minimum(a + b, 1.0)
    log_drop = iterate(_shortest_step, np.log(nats), -90.0, 7.0, kernel, density, shift, mass)
    return _level_set(density, np.exp(log_drop))


def _shortest_step(
    log_drop: Real, kernel: Kernel, density: Kernel, shift: Real, mass: float
) -> tuple[Real, Real, Flags]:
    drop = np.exp(log_drop)
    outside = leak = 0.0
    for end, upper in zip(_level_set(density, drop), (False, True), strict=True):
        outside += kernel.tail(end + shift, upper)
        leak += np.exp(kernel.log_density(end + shift)) / abs(density.slopes(end)[0])
    miss = np.log1p(-mass) - np.log(outside)
    step = -miss * outside / (leak * drop)
    return miss, np.minimum(np.maximum(step, -3), 3), abs(step) < 1e-7


def _level_set(density: Kernel, drop: Real) -> tuple[Real, Real]:
    low, high = (
        side * iterate(_level_step, guess, 0.0, 4 * guess + 1, density, side, drop)
        for side, guess in zip((-1.0, 1.0), density.reach(drop), strict=True)
    )
    return low, high


def _level_step(
    distance: Real, density: Kernel, side: float, drop: Real
) -> tuple[Real, Real, Flags]:
    t = side * distance
    reached = density.drop(t)
    miss = np.log(reached / drop)
    step = -miss * reached / abs(density.slopes(t)[0])
    return miss, step, abs(miss) < 1e-7
