"""Values beyond which the data are impossible, as when a parameter bounds the data.

A grid finds such an edge only as fast as its spacing shrinks. Made the end of an axis, it
costs nothing.
"""

import numpy as np

from priorwise.models.custom.likelihood import Likelihood
from priorwise.models.custom.table import Table
from priorwise.numerics.arrays import Array, quiet

_HALVINGS = 64


@quiet
def confined(table: Table, likelihood: Likelihood) -> Table:
    """The table over just the possible range of each continuous parameter."""
    axes = list(table.axes)
    for position, axis in table.fine_axes.items():
        possible = np.moveaxis(table.logs, position, 0) > -np.inf
        first, last = np.flatnonzero(possible.reshape(len(possible), -1).any(axis=1))[[0, -1]]
        low = _edge(table, likelihood, position, first, first - 1)
        high = _edge(table, likelihood, position, last, last + 1)
        if low < high and np.isfinite([low, high]).any():
            axes[position] = axis.between(low, high)
    unchanged = all(new is old for new, old in zip(axes, table.axes, strict=True))
    return table if unchanged else Table.of(tuple(axes), likelihood)


def _edge(table: Table, likelihood: Likelihood, position: int, inner: int, outer: int) -> float:
    """The last possible value between two nodes; infinite unless all other parameters agree."""
    values = [axis.inside(axis.values) for axis in table.axes]
    nodes, no_edge = values[position], (outer - inner) * np.inf
    within = table.logs.take([inner], axis=position) > -np.inf
    others = (i for i in table.fine_axes if i != position)
    if not 0 <= outer < len(nodes) or not all(within.sum(axis=i).max() > 1 for i in others):
        return no_edge

    def possible_at(x: float) -> Array:
        values[position] = np.array([x])
        return np.asarray(likelihood.table(values) > -np.inf)

    good, bad = nodes[inner], nodes[outer]
    for _ in range(_HALVINGS):
        middle = (good + bad) / 2
        possible = possible_at(middle)
        if possible.any() and (possible != within).any():
            return no_edge
        good, bad = (middle, bad) if possible.any() else (good, middle)
    return float(good)
