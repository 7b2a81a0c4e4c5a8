"""Which of several independent variables is the largest, and by how much.

Rival i wins with probability ∫ ∏ⱼ≠ᵢFⱼ dFᵢ. The *regret* is E[max] less the highest mean.
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre

from priorwise.numerics.arrays import Array, Real
from priorwise.numerics.blocks import thin_product
from priorwise.numerics.fields import Field
from priorwise.numerics.stieltjes import stieltjes

NEGLIGIBLE = 1e-12
TOLERANCE = 2e-10
MAX_PANELS = 200
NODE_COUNTS = (38, 48, 54)  # for two rivals, for a few, and for more
FEW = 4
CHUNK = 1500  # densities evaluated together


@functools.cache
def _collocation(count: int) -> tuple[Array, Array, Array]:
    """Gauss nodes and weights on [0, 1], and the matrix that integrates up to each node and 1."""
    nodes, weights = legendre.leggauss(count)
    areas = legendre.legint(np.linalg.inv(legendre.legvander(nodes, count - 1)), lbnd=-1)
    running = legendre.legvander(np.r_[nodes, 1], count) @ areas
    return (nodes[:, None] + 1) / 2, weights[:, None] / 2, running / 2


def field_maximum(field: Field, spread: Callable[[Array], Array]) -> tuple[Array, Array]:
    """Each rival's chance to win, and each contest's regret.

    ``spread(contests)`` gives the scale against which an error in the regret is judged.
    """
    wins, regret = _march(field)
    doubtful = np.flatnonzero(~(abs(wins.sum(axis=0) - 1) < TOLERANCE))
    if doubtful.size:
        found, regret[doubtful] = _subdivide(field.take(doubtful), spread(doubtful))
        wins[:, doubtful] = found.T
    return wins, regret


def _march(field: Field) -> tuple[Array, Array]:
    """Go down from the top in Gauss panels, until some rival is surely above.

    Only densities are evaluated: one matrix integrates them into cdfs. Contests that are
    not regular are left without a winner.
    """
    alive = field.top > field.bottom.max(axis=0)
    alone = alive.sum(axis=0) == 1
    wins, regret = 1.0 * (alive & alone), np.zeros(len(alone))
    contests = np.flatnonzero(field.regular & ~alone)
    if len(contests) < len(alone):
        field = field.take(contests)
    position, below = field.top.max(axis=0), np.ones(field.top.shape)
    scratch = np.empty(min(below.size, max(CHUNK, len(below))) * max(NODE_COUNTS))
    for _ in range(MAX_PANELS if contests.size else 0):
        left = position - field.bottom.max(axis=0)
        width = np.minimum(_next_width(field, position), left)
        won, gained = _descend(field, position, width, below, scratch)
        wins[:, contests] += won
        regret[contests] += gained
        position = position - width
        going = np.flatnonzero((width < left) & (below.prod(axis=0) > NEGLIGIBLE))
        if not going.size:
            break
        if going.size < contests.size:
            field, contests = field.take(going), contests[going]
            position, below = position[going], below.take(going, axis=1)
    return wins, regret


def _next_width(field: Field, position: Array) -> Array:
    """The widest panel that suits every rival. Panels grow with the distance from a peak."""
    ahead, clear = position - field.peak, position - field.top
    own = np.maximum(field.width, np.maximum(0.7 * ahead, -2 * ahead))

    def widest(own: Array, width: Array) -> Array:
        # Nodes crowd at a panel's end, so it may reach a little way into a sharper rival.
        overlap = 0.35 * width * (width / np.maximum(clear, width / 2))
        return np.asarray(np.maximum(own, clear + overlap).min(axis=0))

    width = widest(own, field.width)
    if len(own) <= FEW:
        return width
    # A product of many cdfs is steeper than any one of them.
    rising = ahead - 0.15 * field.width < width
    crowd = (np.minimum(width / own, 1) ** 2 * rising).sum(axis=0)
    crowding = np.maximum(crowd / FEW, 1)
    steepness = np.sqrt(1 + 0.95 * np.log(crowding))
    return widest(own / steepness, field.width / steepness)


def _descend(
    field: Field, position: Array, width: Array, below: Array, scratch: Array
) -> tuple[Array, Array]:
    """The chances and the regret within one panel. The cdfs ``below`` move to its lower end."""
    nodes, weights, running = _collocation(NODE_COUNTS[(len(below) > 2) + (len(below) > FEW)])
    won, gained, size = np.empty(below.shape), np.empty(len(width)), max(CHUNK // len(below), 1)
    for start in range(0, len(width), size):
        part = slice(start, start + size)
        own, span, reached = field.take(part), width[part], below[:, part]
        density = scratch[: len(nodes) * reached.size].reshape(-1, *reached.shape)
        score = own.evaluate(position[part] - span * nodes, density)
        # exp is four times slower where it underflows.
        np.exp(np.maximum(density, -500, out=density), out=density)
        cdf = thin_product(running, density.reshape(len(nodes), -1)).reshape(-1, *reached.shape)
        cdf *= -span
        cdf += reached
        cdf += 1e-30  # it is divided by, and rounding may have left exactly 0
        reached[:] = cdf[-1]
        weight = cdf[:-1].prod(axis=1) * (weights * span)
        density /= cdf[:-1]
        np.einsum("nkc,nc->kc", density, weight, out=won[:, part])
        weight *= score - own.means.max(axis=0)
        np.einsum("nkc,nc->c", density, weight, out=gained[part])
    return won, gained


def _subdivide(field: Field, spread: Array) -> tuple[Array, Array]:
    def curves(u: Array, contests: Array) -> Array:
        part = field.take(contests)
        cdf = part.cdf(u)
        return np.dstack([cdf.swapaxes(1, 2), part.evaluate(u, np.empty(cdf.shape))])

    leader = field.means.argmax(axis=0)
    floor, top = field.bottom.max(axis=0), field.top.max(axis=0)
    lowest = field.bottom[leader, np.arange(len(leader))]
    edges = np.sort(np.column_stack([lowest, floor, floor / 3, top / 3, top]))
    return adaptive_maximum(curves, edges, leader, spread)


def adaptive_maximum(
    curves: Callable[[Array, Array], Array],
    edges: Array,
    leader: Array,
    spread: Array,
    tolerance: float = TOLERANCE,
    grain: Real = 0.0,
) -> tuple[Array, Array]:
    """The chances and the regret between ``edges``, with a row for each contest.

    ``curves`` gives `stieltjes` the rivals' cdfs and then the score. The regret is
    ∫ F(1 − ∏ others), where F is the cdf of the ``leader``: no terms cancel.
    """

    def pairs(values: Array, row: Array) -> tuple[Array, Array]:
        cdf, panel = np.maximum(values[..., :-1], 1e-100), np.arange(len(row))
        others = cdf.prod(axis=-1, keepdims=True) / cdf
        beaten = cdf[:, panel, leader[row]] * (1 - others[:, panel, leader[row]])
        values[..., -1] /= spread[row]
        return np.dstack([others, beaten]), values

    totals = stieltjes(curves, pairs, edges, tolerance, grain)
    return totals[:, :-1], totals[:, -1] * spread
