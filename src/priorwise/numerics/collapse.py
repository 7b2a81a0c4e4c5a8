"""A sum over millions of values, as a sum over about a hundred.

Σ weight·f(value) keeps some 13 digits for any f that is as smooth in log(value) as
log(c + value) is, because each weight is shared among interpolation nodes near its value.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.polynomial import chebyshev

from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import BLOCK_CELLS
from priorwise.numerics.threads import run_all

FEW_VALUES = 8000  # these are sorted sooner than binned
STRIP = 2**19  # values for one thread
BIN_BITS = 44  # floats that differ only in these last bits share a bin: 256 to an octave
PANEL_WIDTH, PANEL_NODES = 1.5, 14  # the width is in log(value)

# A bin's first node is its edge, where small whole numbers lie.
_BIN_NODES = np.array([0, 3, 9, 14]) << (BIN_BITS - 4)
_FROM_POWERS = np.linalg.inv(np.vander(_BIN_NODES / 2**BIN_BITS, increasing=True).T)
_FROM_POWERS *= 0.5 ** (BIN_BITS * np.arange(len(_BIN_NODES)))
_PANEL_NODES = chebyshev.chebpts1(PANEL_NODES)
_FROM_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_PANEL_NODES, PANEL_NODES - 1)).T

type Weights = Sequence[Array | None]
type Rule = tuple[Array, Array]


def collapse(values: Array, *weights: Array | None) -> Rule:
    """Nodes, and a row of their weights for each of ``weights`` (None for all 1).

    Values are 0 or more, and those of 0 are left out.
    """
    if len(values) <= FEW_VALUES:
        return _shortest(*_distinct(values, weights))
    strips = list(_pieces(values, weights, STRIP))
    rules: dict[int, Rule] = {}

    def reduce(strip: int) -> None:
        rules[strip] = _shortest(*(_whole(*strips[strip]) or _binned(*strips[strip])))

    run_all(reduce, range(len(strips)), threads=True)
    nodes, rows = (np.hstack([rules[i][part] for i in range(len(strips))]) for part in (0, 1))
    return _shortest(*_distinct(nodes, list(rows)))


def small_pairs(first: Array, second: Array, weights: Array | None) -> tuple[Array, ...] | None:
    """The distinct pairs and their total weights, if all are whole numbers from 0 to 255."""
    totals = np.zeros(2**16)
    for start in range(0, len(first), 2 * BLOCK_CELLS):
        part = slice(start, start + 2 * BLOCK_CELLS)
        high, low = first[part].astype(np.uint8), second[part].astype(np.uint8)
        if (low != second[part]).any() or (high != first[part]).any():
            return None
        keys = high.astype(np.uint16) << 8 | low
        found = np.bincount(keys, None if weights is None else weights[part])
        totals[: len(found)] += found
    seen = np.flatnonzero(totals)
    return *np.divmod(seen, 256.0), totals[seen]


def _pieces(values: Array, weights: Weights, size: int) -> Iterator[tuple[Array, Weights]]:
    for start in range(0, len(values), size):
        part = slice(start, start + size)
        yield values[part], [row if row is None else row[part] for row in weights]


def _distinct(values: Array, weights: Weights) -> Rule:
    distinct, index = np.unique(values, return_inverse=True)
    return distinct, np.array([np.bincount(index, row) for row in weights], float)


def _whole(values: Array, weights: Weights) -> Rule | None:
    """A histogram, if the values are small whole numbers."""
    if not values[-1].is_integer() or (top := values.max()) > BLOCK_CELLS / 2:
        return None
    totals = np.zeros((len(weights), int(top) + 1))
    for block, rows in _pieces(values, weights, BLOCK_CELLS):
        index = block.astype(np.intp)
        if (index != block).any():
            return None
        for total, row in zip(totals, rows, strict=True):
            total += np.bincount(index, row, len(total))
    return np.arange(top + 1), totals


def _binned(values: Array, weights: Weights) -> Rule:
    """Narrow bins, read off the floats' bits, each with nodes that keep its first moments."""
    bits = values.view(np.int64)
    # Less 1, a zero wraps round to the top. Zeros go to a spare bin below the rest.
    least = min(
        int((block - 1).min()) for block, _ in _pieces(bits.view(np.uint64), (), BLOCK_CELLS)
    )
    last = max(int(bits.max()) >> BIN_BITS, 0)
    spare = min(least >> BIN_BITS, last) - 1
    moments = np.zeros((len(weights), len(_BIN_NODES), last - spare + 1))
    for block, rows in _pieces(bits, weights, BLOCK_CELLS):
        index = np.maximum(block >> BIN_BITS, spare) - spare
        offsets = (block & (2**BIN_BITS - 1)).astype(float)
        for moment, term in zip(moments, rows, strict=True):
            moment[0] += np.bincount(index, term, moment.shape[1])
            for total in moment[1:]:
                term = offsets if term is None else term * offsets
                total += np.bincount(index, term, len(total))
    used = np.flatnonzero(moments[:, :, 1:].any(axis=(0, 1))) + 1
    shares = np.einsum("nk,rkb->rbn", _FROM_POWERS, moments[:, :, used])
    nodes = ((spare + used[:, None]) << BIN_BITS) + _BIN_NODES
    return nodes.view(float).ravel(), shares.reshape(len(weights), -1)


def _shortest(nodes: Array, rows: Array) -> Rule:
    """The sorted nodes that count, or Chebyshev nodes on panels if those are fewer."""
    kept = np.flatnonzero((nodes > 0) & rows.any(axis=0))
    nodes, rows = nodes[kept], rows[:, kept]
    place = np.log(nodes) / PANEL_WIDTH
    panel = np.floor(place)
    starts = np.flatnonzero(np.diff(panel, prepend=-np.inf))
    if len(nodes) <= PANEL_NODES * len(starts):
        return nodes, rows
    terms = chebyshev.chebvander(2 * (place - panel) - 1, PANEL_NODES - 1).T
    moments = np.add.reduceat(terms * rows[:, None], starts, axis=-1)
    shares = np.einsum("nk,rkp->rpn", _FROM_CHEBYSHEV, moments).reshape(len(rows), -1)
    return np.exp(PANEL_WIDTH * (panel[starts, None] + (_PANEL_NODES + 1) / 2)).ravel(), shares
