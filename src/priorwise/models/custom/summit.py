"""The parameter values of highest posterior density or likelihood, between grid points too."""

from typing import Any

import numpy as np

from priorwise.errors import NoAnswerError
from priorwise.models.custom.axes import FineAxis
from priorwise.models.custom.likelihood import Likelihood
from priorwise.models.custom.table import Table
from priorwise.models.weighing import level_ties
from priorwise.numerics.arrays import Array, plain, quiet

RIVALS = 3
"""How many combinations of listed values are climbed from, as the grid may misrank them."""


@quiet
def summit(table: Table, likelihood: Likelihood, with_prior: bool) -> dict[str, Any]:
    """The highest point, by name; of several, the first on the grid."""
    heights = table.logs
    if with_prior:
        heights = heights + sum(np.ix_(*map(_log_prior_at_nodes, table.axes)))
    heights = level_ties(heights.ravel()).reshape(heights.shape)
    if table.fine_axes:
        climbs = [_climbed(table, likelihood, with_prior, cell) for cell in _starts(table, heights)]
        point = climbs[level_ties(np.array([height for height, _ in climbs])).argmax()][1]
    else:
        point = _values_at(table, np.unravel_index(heights.argmax(), heights.shape))
    for position, axis in table.fine_axes.items():
        if axis.is_cut_short(point[position]):
            raise NoAnswerError(
                f"The fit keeps improving as `{likelihood.names[position]}` passes "
                f"{point[position]:.6g}, so it has no maximum."
            )
    return dict(zip(likelihood.names, point, strict=True))


def _log_prior_at_nodes(axis: Any) -> Array:
    if isinstance(axis, FineAxis):
        return np.asarray(axis.log_prior(axis.inside(axis.values)))
    return np.asarray(axis.log_weights)


def _values_at(table: Table, cell: Any) -> list[Any]:
    return [plain(axis.values[i]) for axis, i in zip(table.axes, cell, strict=True)]


def _starts(table: Table, heights: Array) -> list[Any]:
    """The highest cell of each of the best few combinations of listed values."""
    best = heights.max(axis=tuple(table.fine_axes), keepdims=True)
    ranked = np.argsort(-best, axis=None, kind="stable")[:RIVALS]
    starts = []
    for rank in np.sort(ranked[best.flat[ranked] > -np.inf]):
        is_own = (np.arange(best.size) == rank).reshape(best.shape)
        starts.append(np.unravel_index(np.where(is_own, heights, -np.inf).argmax(), heights.shape))
    return starts


def _climbed(
    table: Table, likelihood: Likelihood, with_prior: bool, cell: Any
) -> tuple[float, list[Any]]:
    """Nelder and Mead's search, which corners and cliffs do not trouble."""
    from scipy.optimize import minimize

    fine, start = table.fine_axes, _values_at(table, cell)
    unit = {
        i: np.diff(axis.values)[max(cell[i] - 1, 0) : cell[i] + 1].min() for i, axis in fine.items()
    }
    listed_prior = sum(a.log_weights[cell[i]] for i, a in enumerate(table.axes) if i not in fine)

    def point_at(offsets: Array) -> list[Any]:
        moved = {
            i: float(np.clip(start[i] + offset * unit[i], *axis.knots[[0, -1]]))
            for (i, axis), offset in zip(fine.items(), offsets, strict=True)
        }
        return [moved.get(i, value) for i, value in enumerate(start)]

    def depth(offsets: Array) -> float:
        point = zip(table.axes, point_at(offsets), strict=True)
        values = [axis.inside(np.array([x], axis.values.dtype)) for axis, x in point]
        height = likelihood.table(values).item()
        if with_prior:
            height += listed_prior + sum(
                axis.log_prior(values[i].item()) for i, axis in fine.items()
            )
        return float(-height)

    best = np.zeros(len(fine))
    least = depth(best)
    for stride in (1.0, -0.1):  # a second search, the other way, frees one that ran into an edge
        simplex = best + stride * np.eye(len(best) + 1, len(best), -1)
        options = {"initial_simplex": simplex, "xatol": 1e-8, "fatol": np.inf, "maxiter": 1000}
        found = minimize(depth, best, method="Nelder-Mead", options=options)
        if found.fun < least - 4e-16 * abs(least):
            best, least = found.x, found.fun
    return -least, point_at(best)
