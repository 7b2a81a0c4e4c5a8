"""Sums over a long run of whole numbers, and integrals, by the same rules.

A bin runs from its low edge up to, but not including, its high one. ``step`` is 1 for a
sum and 0 for an integral. The terms must be defined between the whole numbers too.
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from priorwise.numerics.arrays import Array, Real
from priorwise.numerics.lists import count_below, count_true, pick

MAX_ROUNDS = 24
MAX_BINS = 4000  # for each row
SPLIT = 4  # even, or a step near the middle of a bin would look the same to both rules
MOST_BINS_A_GAP = 6


def lobatto(edges: Array, step: float) -> tuple[Array, Array]:
    """Four nodes and weights for each bin between edges on the last axis.

    The rule is exact for quintics, and a bin of up to four numbers is simply listed.
    """
    low, width = edges[..., :-1], np.diff(edges)
    span = np.maximum(width - step, 0)
    inner = np.maximum((width + step) * (width - 3 * step) / 20, 0)
    variance = (width * width - step * step) / 12
    share = np.where(span > 0, (variance - inner) / (span * span / 4 - inner), 1.0)
    centre, reach = low + span / 2, np.sqrt(inner)
    nodes = np.stack([low, centre - reach, centre + reach, low + span], axis=-1)
    weights = np.stack([share, 1 - share, 1 - share, share], axis=-1) * (width[..., None] / 2)
    return nodes.reshape(*edges.shape[:-1], -1), weights.reshape(*edges.shape[:-1], -1)


@functools.cache
def octave_rule(start: int, octaves: int, count: int) -> tuple[Array, Array]:
    """Whole nodes and their weights, for a sum from ``start`` on of terms that fall smoothly.

    Each octave has ``count`` nodes, and is exact for polynomials of a lower degree.
    """
    width = start * 2.0 ** np.arange(octaves)[:, None]
    offsets = np.rint((width - 1) * (chebyshev.chebpts2(count) + 1) / 2)
    # Gram's polynomials, of which all but the first sum to 0 over an octave.
    x, gram = (2 * offsets + 1) / width - 1, [np.zeros(offsets.shape), np.ones(offsets.shape)]
    for j in range(count - 1):
        gram.append(x * gram[-1] - j * j * (1 - (j / width) ** 2) / (4 * j * j - 1) * gram[-2])
    weights = width * np.linalg.inv(np.stack(gram[1:], axis=1))[..., 0]
    return (width + offsets).ravel(), weights.ravel()


def divided(edges: Array, parts: int, step: float) -> Array:
    """Each bin cut into nearly equal parts."""
    inner = edges[..., :-1, None] + np.diff(edges)[..., None] * (np.arange(parts) / parts)
    cuts = np.concatenate([inner.reshape(*edges.shape[:-1], -1), edges[..., -1:]], axis=-1)
    return np.rint(cuts) if step else cuts


def adaptive_sum(
    terms: Callable[[Array, Array], Array], edges: Array, step: float, relative: float, floor: Real
) -> Array:
    """Each row's total of ``terms(x, row)``, which take and give flat arrays.

    A bin is split until that changes the total by less than ``relative`` of it, plus the
    row's ``floor``. The rule holds each bin's ends, so no kink can hide beside them.
    """

    def totals(cuts: Array, row: Array) -> Array:
        nodes, weights = lobatto(cuts, step)
        used = np.nonzero(weights > 0)
        weights[used] *= terms(nodes[used], row[used[0]])
        return np.asarray(weights.reshape(len(cuts), -1, 4).sum(axis=-1))

    count = len(edges)
    row, total = np.arange(count), np.zeros(count)
    parts, rough = totals(edges, row), np.ones(count, bool)
    for _ in range(MAX_ROUNDS):
        total += np.bincount(row, parts.sum(axis=1), count)
        line, column = np.nonzero((np.diff(edges) > 4 * step) & rough[:, None])
        if not line.size:
            break
        row, coarse = row[line], parts[line, column]
        edges = divided(np.c_[edges[line, column], edges[line, column + 1]], SPLIT, step)
        parts = totals(edges, row)
        allowed = (relative * abs(total) + floor)[row]
        rough = (abs(parts.sum(axis=1) - coarse) > allowed) & (np.bincount(row)[row] < MAX_BINS)
        total -= np.bincount(row, coarse, count)
    else:
        total += np.bincount(row, parts.sum(axis=1), count)
    return total


def bell_sum(
    terms: Callable[[Array, Array], Array], edges: Array, step: float, count: int, relative: float
) -> Array:
    """`adaptive_sum` at a tenth of the cost, for terms that make one smooth bell; otherwise NaN.

    This is the trapezoid rule on a sinh scale. It holds if the terms die away at both ends, and
    if their quickest ripples, which it cannot tell from faster ones, are as small as ``relative``.
    """
    bins = count_true(edges < edges[:, -1:])
    lower, middle, upper = (pick(edges, bins * quarter // 4)[:, None] for quarter in (1, 2, 3))
    scale = np.maximum((upper - lower) / 2, step)
    first, last = edges[:, :1], edges[:, -1:] - step
    start, end = np.arcsinh((first - middle) / scale), np.arcsinh((last - middle) / scale)
    places = start + (end - start) * np.linspace(0, 1, count)
    nodes = (middle + scale * np.sinh(places)).clip(first, last)
    found = terms(nodes.ravel(), np.arange(len(edges)).repeat(count)).reshape(nodes.shape)
    found *= np.cosh(places) * (scale * (end - start) / (count - 1))
    total = found.sum(axis=1)
    doubt = abs(np.fft.rfft(found)[:, -2:]).sum(axis=1) + 100 * abs(found[:, [0, -1]]).sum(axis=1)
    # Edges that crowd between two nodes mark a hump that neither sees.
    passed = count_below(edges[:, None], nodes, inclusive=False)
    resolved = np.diff(passed).max(axis=1) <= MOST_BINS_A_GAP
    total[~(resolved & (doubt < relative * total))] = np.nan
    return np.asarray(total)


def thinned(knots: Array) -> Array:
    """Sorted lists on the axes (row, list, knot), as one list a row that resolves them all."""
    gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
    gaps = np.where(gaps > 0, gaps, np.inf)
    flat = knots.reshape(len(knots), -1)
    order = np.argsort(flat)
    flat, spacing = (
        np.take_along_axis(table.reshape(flat.shape), order, axis=1)
        for table in (flat, np.minimum(gaps[..., 1:], gaps[..., :-1]))
    )
    steps = np.minimum(np.diff(flat) / np.minimum(spacing[:, 1:], spacing[:, :-1]), 1)
    travelled = np.floor(1.5 * np.cumulative_sum(steps, axis=1, include_initial=True))
    return distinct(np.where(np.diff(travelled, prepend=-1) > 0, flat, flat[:, -1:]))


def distinct(knots: Array) -> Array:
    """Each row sorted and without repeats, the short ones filled out with their last."""
    knots = np.sort(knots)
    fresh = np.diff(knots, prepend=-np.inf) > 0
    return np.sort(np.where(fresh, knots, knots[:, -1:]))[:, : fresh.sum(axis=1).max(initial=2)]
