"""A sum over millions of values, as a sum over about a hundred.

Σ weight·f(value) keeps some 13 digits for any f that is as smooth in log(value) as
log(c + value) is, because each weight is shared among Chebyshev nodes near its value.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.polynomial import chebyshev

from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import BLOCK_CELLS

# The width of a panel in log(value), and its nodes. Many values take the cheap step first.
FINE, COARSE = (1 / 256, 4), (1.5, 14)
MANY_VALUES = 30_000
FEW_VALUES = 2000


def collapse(values: Array, *weights: Array | None) -> tuple[Array, Array]:
    """Nodes, and a row of their weights for each of ``weights`` (None for all 1).

    Values are 0 or more, and those of 0 are left out.
    """
    values, rows = _distinct(values, weights)
    if not values.all():
        kept = values > 0
        values, rows = values[kept], [row if row is None else row[kept] for row in rows]
    if len(values) > MANY_VALUES:
        values, rows = _shared_out(values, rows, *FINE)
    if len(values) > COARSE[1]:
        nodes, shares = _shared_out(values, rows, *COARSE)
        if len(nodes) < len(values):
            return nodes, np.array(shares)
    return values, np.array([np.ones(len(values)) if row is None else row for row in rows])


def _distinct(values: Array, rows: Sequence[Array | None]) -> tuple[Array, list[Array | None]]:
    """Equal values merged, where that is cheap: if they are few, or whole and not huge."""
    if len(values) <= FEW_VALUES:
        distinct, index = np.unique(values, return_inverse=True)
        return distinct, [np.bincount(index, row).astype(float) for row in rows]
    if not values[-1].is_integer() or (top := values.max()) > 2 * len(values):
        return values, list(rows)
    totals = np.zeros((len(rows), int(top) + 1))
    for block in _blocks(len(values), totals.shape[1]):
        index = values[block].astype(np.intp)
        if (index != values[block]).any():
            return values, list(rows)
        for total, row in zip(totals, rows, strict=True):
            total += np.bincount(index, row if row is None else row[block], len(total))
    used = np.flatnonzero(totals[:, 1:].any(axis=0)) + 1
    return used.astype(float), list(totals[:, used])


def _blocks(size: int, bins: int) -> Iterator[slice]:
    step = max(BLOCK_CELLS, 8 * bins)
    return (slice(start, start + step) for start in range(0, size, step))


def _shared_out(
    values: Array, rows: Sequence[Array | None], width: float, count: int
) -> tuple[Array, list[Array | None]]:
    first, last = (int(np.floor(np.log(end) / width)) for end in (values.min(), values.max()))
    panels = last - first + 1
    moments = np.zeros((len(rows), count, panels))
    for block in _blocks(len(values), panels):
        place = np.log(values[block]) / width - first
        panel = np.minimum(place.astype(np.intp), panels - 1)
        doubled = 4 * (place - panel) - 2
        for moment, row in zip(moments, rows, strict=True):
            term = np.ones(len(panel)) if row is None else row[block]
            before = term * doubled / 2
            for order in range(count):
                moment[order] += np.bincount(panel, term, panels)
                before, term = term, (doubled * term - before) if order + 1 < count else term
    used = np.flatnonzero(moments.any(axis=(0, 1)))
    offsets, to_weights = _chebyshev_nodes(count)
    shares = np.einsum("rkp,nk->rpn", moments[:, :, used], to_weights).reshape(len(rows), -1)
    return np.exp(width * (first + used[:, None] + offsets)).ravel(), list(shares)


@functools.cache
def _chebyshev_nodes(count: int) -> tuple[Array, Array]:
    """Nodes in (0, 1), and the matrix from Chebyshev moments to their weights."""
    nodes = chebyshev.chebpts1(count)
    return (nodes + 1) / 2, np.linalg.inv(chebyshev.chebvander(nodes, count - 1)).T
