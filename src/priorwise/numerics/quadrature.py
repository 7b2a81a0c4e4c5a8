"""Adaptive quadrature of many integrands at once."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from priorwise.numerics.arrays import Array

MAX_HALVINGS = 50
MAX_PANELS = 1_000_000


def _clenshaw_curtis(count: int) -> tuple[Array, Array]:
    """Nodes on [0, 1], and columns that give the integral and two last coefficients."""
    # The ends sit just inside, so that a jump exactly at an edge is not chased.
    nodes = chebyshev.chebpts2(count) * (1 - 1e-12)
    coefficients = np.linalg.inv(chebyshev.chebvander(nodes, count - 1))
    areas = [0.0 if k % 2 else 1 / (1 - k * k) for k in range(count)]
    return (nodes + 1) / 2, np.column_stack([areas @ coefficients, *coefficients[-2:]])


NODES, RULE = _clenshaw_curtis(21)


def integrate(
    integrand: Callable[[Array, Array, Array], Array], edges: Array, tolerance: float
) -> Array:
    """The integral of each row, between the first and last of its sorted ``edges``.

    ``integrand(x, row, panel)`` gets the nodes of many panels, one a line, with the row
    and the starting panel that each came from. Panels are halved until each errs by
    less than ``tolerance`` of the row's ∫|f|, which finds kinks and jumps unaided.
    """
    count = len(edges)
    row, panel = np.nonzero(edges[:, 1:] > edges[:, :-1])
    start, width = edges[row, panel], np.diff(edges)[row, panel]
    total, size = np.zeros(count), np.zeros(count)
    for halvings in range(MAX_HALVINGS + 1):
        values = integrand(start[:, None] + width[:, None] * NODES, row, panel)
        area, *trailing = np.einsum("pn,nk->kp", values, RULE) * width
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
