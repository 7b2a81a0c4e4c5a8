"""Adaptive integrals of one curve against another, ∫ h dM, from their values alone.

A cdf cannot hide mass between nodes as a density can, and it stays bounded where the
density has a pole or an atom. So this needs to be told nothing about its curves.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from priorwise.numerics.arrays import Array, Real
from priorwise.numerics.blocks import thin_product
from priorwise.numerics.quadrature import NODES, clenshaw_curtis

MAX_ROUNDS = 90
MAX_PANELS = 4000  # for each row
ROUNDING = 1e-15
SMALLEST = 1e-300

_, _RULE = clenshaw_curtis(NODES)
_POINTS = chebyshev.chebpts2(NODES)
_SHARES = (_POINTS[:, None] + 1) / 2
_SLOPES = 2 * (
    chebyshev.chebvander(_POINTS, NODES - 2)
    @ chebyshev.chebder(np.linalg.inv(chebyshev.chebvander(_POINTS, NODES - 1)))
)


def stieltjes(
    curves: Callable[[Array, Array], Array],
    pairs: Callable[[Array, Array], tuple[Array, Array]],
    edges: Array,
    tolerance: float,
    grain: Real = 0.0,
) -> Array:
    """Each row's integrals, between the first and last of its sorted ``edges``.

    ``curves(x, row)`` takes the nodes of panels, one a column, with the row of each, and
    gives monotone curves on a new last axis. ``pairs(curves, row)`` turns those into the
    heights h and measures M. Points closer than rounding, or than ``grain``, are one
    point, across which all the curves rise together.
    """
    row, panel = np.nonzero(edges[:, 1:] >= edges[:, :-1])
    low, high = edges[row, panel], edges[row, panel + 1]
    kept = (high > low) | (panel == 0)
    row, low, high = row[kept], low[kept], high[kept]
    grain = np.broadcast_to(grain, len(edges))
    rows, areas = [], []
    for rounds in range(MAX_ROUNDS):
        x = _nodes(low, high)
        values = curves(x, row)
        sliver = high - low <= ROUNDING * (abs(low) + grain[row]) + 2 * SMALLEST
        if sliver.any():
            first, last = values[0, sliver], values[-1, sliver]
            values[:, sliver] = first + (last - first) * _SHARES[..., None]
        area, error = _panel_integrals(*pairs(values, row))
        rough = (error > tolerance).any(axis=-1) & ~sliver
        rough &= (np.bincount(row)[row] < MAX_PANELS) & (rounds < MAX_ROUNDS - 1)
        rows.append(row[~rough])
        areas.append(area[~rough])
        if not rough.any():
            break
        row, low, high = row[rough], low[rough], high[rough]
        cut = _cut(low, x[len(x) // 2, rough], high, rounds)
        row, low, high = np.r_[row, row], np.r_[low, cut], np.r_[cut, high]
    total = np.zeros((len(edges), area.shape[-1]))
    np.add.at(total, np.concatenate(rows), np.concatenate(areas))
    return total


def widened(edges: Array, grain: Real = 0.0) -> Array:
    """The edges with their ends moved out by a sliver, so that an atom on either lies within."""
    low, high = (ROUNDING * (abs(edges[:, end]) + grain) + SMALLEST for end in (0, -1))
    return np.column_stack([edges[:, 0] - low, edges[:, 1:-1], edges[:, -1] + high])


def _nodes(low: Array, high: Array) -> Array:
    """On the log scale where a panel spans octaves, which straightens power laws."""
    ratio = high / low
    octaves = (ratio > 0) & (ratio < np.inf) & (abs(np.log(ratio)) > 1.5)
    x: Array = np.where(octaves, low * ratio**_SHARES, low + (high - low) * _SHARES)
    x[-1] = high
    return x


def _cut(low: Array, middle: Array, high: Array, rounds: int) -> Array:
    """Where to split. Floats are dense about zero, so it is approached at growing speed."""
    end = low + high
    near_zero = np.sign(end) * np.maximum(abs(end) * 0.5 ** min(2 + rounds**2, 200), SMALLEST)
    cut = np.where((low == 0) | (high == 0), near_zero, middle)
    return np.where((low < 0) & (high > 0), 0.0, cut)


def _panel_integrals(heights: Array, measures: Array) -> tuple[Array, Array]:
    """Only the change in height is left to the rule, so a steep measure alone is no harm."""
    rise, size = measures - measures[0], len(heights)
    varying = (heights - heights[0]).reshape(size, -1)
    varying *= thin_product(_SLOPES, rise.reshape(size, -1))
    area, *trailing = thin_product(_RULE.T, varying).reshape(-1, *heights.shape[1:])
    return area + heights[0] * rise[-1], abs(trailing[0]) + abs(trailing[1])
