"""Quantiles and shortest intervals of a batch of kernels, as offsets.

At a fixed level an offset is a smooth function of the shapes. A large batch reads it
from a Chebyshev series, which is fitted to the exact solver and falls back on it.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

from priorwise.numerics.arrays import Array, Real, all_of, shape_of
from priorwise.numerics.chebyshev import Surface
from priorwise.numerics.inversion import solve_quantile, solve_shortest
from priorwise.numerics.kernels import (
    Kernel,
    LogGamma,
    LogitBeta,
    StandardNormal,
    normal_quantile,
)
from priorwise.numerics.repeats import once_each

type Levels = tuple[tuple[Real, Real], ...]
"""Pairs of the mass below and the mass above."""

MIN_ROWS = 400  # smaller batches are solved exactly
QUANTILE_TOLERANCE = 1e-13
SHORTEST_TOLERANCE = 1e-11

# With spread² = 1/a + 1/b and tilt = (b − a)/(a + b).
SPREAD_EDGES = (0.0, 0.04, 0.15, 0.4, 0.8, 1.2, 1.6, 2.05)
TILT_EDGES = (-1.0, 1.0)
GAMMA_SPREAD_EDGES = (0.0, 0.15, 0.6, 1.5, 3.0)
INVERSE_DF_EDGES = (0.0, 0.1, 0.55, 2.0)
# A level that differs by row is one more input: its normal score.
SCORE_EDGES = (-3.3, -1.5, 0.0, 1.5, 3.3)
# With depth = log(a − 1) and ratio = log((b − 1)/(a − 1)), for a ≤ b.
DEPTH_EDGES = (-10.0, -7.0, -5.0, -3.5, -2.0, -0.5, 1.5, 5.0, 12.0, 20.0)
RATIO_EDGES = (0.0, 2.0, 4.5, 8.0, 12.0, 18.0, 42.0)


def quantile_offsets(kernel: Kernel, levels: Levels) -> Sequence[Real]:
    """The offsets of a one-dimensional batch, or of one kernel, at each level."""
    if isinstance(kernel, StandardNormal):
        return [normal_quantile(below, above) for below, above in levels]
    exact = functools.partial(_solve_each, levels=levels)
    a, b = kernel.shapes
    if isinstance(kernel, LogGamma) and _own_levels(kernel.batch_shape, levels):
        spread = 1 / np.sqrt(a)
        offsets = _GAMMA_BY_SCORE(spread, normal_quantile(*levels[0])) * spread
        return _completed(offsets, _solve_one, kernel, *levels[0])
    if not _worth_a_series(kernel.batch_shape, levels) or all_of(a == 1):
        return exact(kernel)
    if isinstance(kernel, LogGamma):
        spread = 1 / np.sqrt(a)
        offsets = _gamma_surface(levels)(spread)
    else:
        size = a + b
        spread = np.sqrt(size / (a * b))
        offsets = _beta_surface(levels)(spread, (b - a) / size)
    offsets *= spread
    return _completed(offsets, exact, kernel)


def student_offset(df: Real, inside: Real, outside: Real) -> Real:
    """log(t²) at the t for which Student's |T| has the given masses."""
    levels = ((inside, outside),)
    exact = functools.partial(_solve_student, levels=levels)
    if _own_levels(shape_of(df), levels):
        score = -scipy.special.ndtri(outside / 2)
        offsets = _STUDENT_BY_SCORE(1 / df, score) + 2 * np.log(score)
        return _completed(offsets, _solve_one, LogitBeta(0.5, df / 2), inside, outside)[0]
    if not _worth_a_series(shape_of(df), levels):
        return exact(df)[0]
    return _completed(_student_surface(levels)(1 / df), exact, df)[0]


def shortest_offsets(density: Kernel, mass: float) -> Sequence[Real]:
    """The shortest interval's ends, as offsets from the mode.

    ``density`` has shapes one less than those of the Beta or Gamma, and they are
    positive.
    """
    exact = functools.partial(_solve_shortest, mass=mass)
    if not _worth_a_series(density.batch_shape, ()):
        return exact(density)
    a, b = density.shapes
    small, large = np.minimum(a, b), np.maximum(a, b)
    ratio = np.minimum(np.log(large / small), RATIO_EDGES[-1])  # a Gamma is the limit
    ends = _shortest_surface(mass)(np.log(small), ratio) * _end_scales(small, large)
    return _completed(np.where(a <= b, ends, -ends[::-1]), exact, density)


def _worth_a_series(shape: tuple[int, ...], levels: Levels) -> bool:
    fixed = not any(shape_of(mass) for level in levels for mass in level)
    return fixed and len(shape) == 1 and shape[0] >= MIN_ROWS and all(map(all, levels))


def _own_levels(shape: tuple[int, ...], levels: Levels) -> bool:
    """Whether a large batch asks for one quantile, at a level for each member."""
    return len(levels) == 1 and shape_of(levels[0][0]) == shape and _worth_a_series(shape, ())


def _completed(offsets: Array, exact: Callable[..., Sequence[Real]], *args: Any) -> Sequence[Real]:
    """The offsets, solved exactly wherever the series had none."""
    missing = np.flatnonzero(np.isnan(offsets[0]))
    if missing.size:
        rest = [arg[missing] for arg in args]
        offsets[:, missing] = once_each(lambda *rest: tuple(exact(*rest)), *rest)
    return list(offsets)


def _solve_one(kernel: Kernel, below: Real, above: Real) -> list[Real]:
    return [solve_quantile(kernel, below, above)]


def _solve_each(kernel: Kernel, levels: Levels) -> list[Real]:
    return [solve_quantile(kernel, below, above) for below, above in levels]


def _solve_student(df: Real, levels: Levels) -> list[Real]:
    return _solve_each(LogitBeta(0.5, df / 2), levels)


def _solve_shortest(density: Kernel, mass: float) -> Sequence[Real]:
    a, b = density.shapes
    kernel = LogGamma(a + 1) if isinstance(density, LogGamma) else LogitBeta(a + 1, b + 1)
    ends: Sequence[Real] = solve_shortest(kernel, density, np.log1p(1 / b) - np.log1p(1 / a), mass)
    return ends


def _end_scales(a: Array, b: Array) -> Array:
    """The rough size of each end's offset, so that one tolerance suits all shapes."""
    root = np.sqrt(a)
    return np.array([(1 + root) / a, (1 + 1 / b) / np.sqrt(1 + a)])


def _per_spread(spread: float) -> float:
    return QUANTILE_TOLERANCE / spread


@functools.lru_cache(maxsize=64)
def _beta_surface(levels: Levels) -> Surface:
    def scaled(spread: Array, tilt: Array) -> list[Array]:
        size = 2 / spread**2
        kernel = LogitBeta(size / (1 + tilt), size / (1 - tilt))
        return [offset / spread for offset in _solve_each(kernel, levels)]

    return Surface(scaled, [SPREAD_EDGES, TILT_EDGES], len(levels), _per_spread)


@functools.lru_cache(maxsize=64)
def _gamma_surface(levels: Levels) -> Surface:
    def scaled(spread: Array) -> list[Array]:
        return [offset / spread for offset in _solve_each(LogGamma(spread**-2), levels)]

    return Surface(scaled, [GAMMA_SPREAD_EDGES], len(levels), _per_spread)


@functools.lru_cache(maxsize=64)
def _student_surface(levels: Levels) -> Surface:
    return Surface(
        lambda inverse: _solve_student(1 / inverse, levels),
        [INVERSE_DF_EDGES],
        len(levels),
        lambda _: QUANTILE_TOLERANCE,
    )


@functools.lru_cache(maxsize=16)
def _shortest_surface(mass: float) -> Surface:
    def scaled(depth: Array, ratio: Array) -> list[Array]:
        a, b = np.exp(depth), np.exp(depth + ratio)
        return list(np.array(_solve_shortest(LogitBeta(a, b), mass)) / _end_scales(a, b))

    return Surface(scaled, [DEPTH_EDGES, RATIO_EDGES], 2, lambda _: SHORTEST_TOLERANCE * mass)


def _gamma_at_score(spread: Array, score: Array) -> list[Array]:
    return [
        solve_quantile(LogGamma(spread**-2), scipy.special.ndtr(score), scipy.special.ndtr(-score))
        / spread
    ]


def _student_at_score(inverse_df: Array, score: Array) -> list[Array]:
    offset = solve_quantile(
        LogitBeta(0.5, 0.5 / inverse_df),
        scipy.special.erf(score / 2**0.5),
        2 * scipy.special.ndtr(-score),
    )
    return [offset - 2 * np.log(score)]


_GAMMA_BY_SCORE = Surface(_gamma_at_score, [GAMMA_SPREAD_EDGES[:-1], SCORE_EDGES], 1, _per_spread)
_STUDENT_BY_SCORE = Surface(
    _student_at_score, [INVERSE_DF_EDGES, SCORE_EDGES[2:]], 1, lambda _: QUANTILE_TOLERANCE
)
