"""Quadrature of many integrands at once."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from priorwise.numerics.arrays import Array, Real, where
from priorwise.numerics.kernels import Kernel

NODES = 21
MAX_HALVINGS = 50
MAX_PANELS = 1_000_000


@functools.cache
def clenshaw_curtis(count: int) -> tuple[Array, Array]:
    """Nodes on [0, 1], and columns that give the integral and two last coefficients."""
    # The ends sit just inside, so that a jump exactly at an edge is not chased.
    nodes = chebyshev.chebpts2(count) * (1 - 1e-12)
    coefficients = np.linalg.inv(chebyshev.chebvander(nodes, count - 1))
    areas = [0.0 if k % 2 else 1 / (1 - k * k) for k in range(count)]
    return (nodes + 1) / 2, np.column_stack([areas @ coefficients, *coefficients[-2:]])


STEPS = np.linspace(-1, 1, 113)
_DEEPEST = 52.0


def trapezoid_mean(kernel: Kernel, function: Callable[[Array], Array]) -> Real:
    """The mean of a smooth, positive function of t; NaN where it may err by over 1e-11.

    The kernel has a last axis for the nodes. On a sinh scale the rule's error is about
    the square of its error with every other node, and that is what is checked.
    """
    width = 3 * np.minimum(np.sqrt(sum(1 / shape for shape in kernel.shapes)), 0.7)
    left, right = (np.arcsinh(reach / width) for reach in kernel.reach(_DEEPEST))
    scaled = (right + left) / 2 * STEPS + (right - left) / 2
    growth = np.exp(scaled)
    t = width / 2 * (growth - (shrinkage := 1 / growth))
    weights = np.exp(-kernel.drop(t)) * (growth + shrinkage)
    terms = weights * function(t)
    mean, rough = (terms[..., ::step].sum(-1) / weights[..., ::step].sum(-1) for step in (1, 2))
    has_died = terms[..., 0] + terms[..., -1] < 1e-13 * terms.sum(-1)
    return where(has_died & (abs(mean - rough) < 3e-8 * mean), mean, np.nan)


def integrate(
    integrand: Callable[[Array, Array, Array], Array],
    edges: Array,
    tolerance: float,
    nodes: int = NODES,
    others: Real = 0.0,
) -> Array:
    """The integral of each row, between the first and last of its sorted ``edges``.

    ``integrand(x, row, panel)`` gets the nodes of many panels, one a line, with the row
    and the starting panel that each came from. Panels are halved until each errs by
    less than ``tolerance`` of the row's ∫|f|, which finds kinks and jumps unaided.
    Where a row is part of a larger integral, ``others`` is the ∫|f| of the rest.
    """
    count, (places, rule) = len(edges), clenshaw_curtis(nodes)
    row, panel = np.nonzero(edges[:, 1:] > edges[:, :-1])
    start, width = edges[row, panel], np.diff(edges)[row, panel]
    total, size = np.zeros(count), np.zeros(count) + others
    for halvings in range(MAX_HALVINGS + 1):
        values = integrand(start[:, None] + width[:, None] * places, row, panel)
        area, *trailing = np.einsum("pn,nk->kp", values, rule) * width
        known = size + np.bincount(row, abs(area), count)
        rough = abs(trailing[0]) + abs(trailing[1]) > tolerance * known[row]
        if halvings == MAX_HALVINGS or len(row) > MAX_PANELS:
            rough[:] = False
        total += np.bincount(row[~rough], area[~rough], count)
        size += np.bincount(row[~rough], abs(area[~rough]), count)
        if not rough.any():
            break
        row, panel, width = (np.tile(v[rough], 2) for v in (row, panel, width / 2))
        start = np.concatenate([start[rough], start[rough] + width[: len(width) // 2]])
    return total
