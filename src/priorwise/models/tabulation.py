"""The posterior under a continuous prior with no conjugate update, as a fine table."""

from typing import TYPE_CHECKING

import numpy as np

from priorwise.beliefs import Grid, StudentT
from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.grid import trapezoid_area
from priorwise.beliefs.weights import frozen
from priorwise.numerics.arrays import Array, Real, any_of, last_axis, quiet
from priorwise.numerics.checks import require
from priorwise.numerics.lists import count_true, exp_or_zero, flatten_last_two, pick
from priorwise.numerics.repeats import once_each
from priorwise.numerics.summation import distinct

if TYPE_CHECKING:
    from priorwise.models.one_parameter import OneParameterModel

CELLS = 1792  # for the likelihood, and as many again for a curved prior
STRAIGHT_CELLS = 256  # for a prior that is straight between its points
KEPT_NATS = 24
MAX_ZOOMS = 8

_SCORES = np.r_[-8, -7, -6, -5.5, np.linspace(-5, 5, 55), 5.5, 6, 7, 8]


def tabulated_in_blocks(model: OneParameterModel) -> tuple[Grid, Real]:
    """`tabulated`, for a batch of any shape."""

    def columns(model: OneParameterModel) -> tuple[Array, Array, Real]:
        grid, log_fit = tabulated(model)
        return grid.points, grid.density, log_fit

    points, density, log_fit = once_each(columns, model, cells=CELLS)
    return Grid._of(points=frozen(points), density=frozen(density)), log_fit


@quiet
def tabulated(model: OneParameterModel) -> tuple[Grid, Real]:
    """The posterior and the log fit.

    The table starts where either factor has mass, and closes in if their product is narrow.
    """
    prior, flat = model.prior, model.reshape(-1)
    low, high = (last_axis(end) for end in flat.prior.support())
    own = flat.prior._remember("own points", lambda: _own_points(flat.prior))
    own = np.broadcast_to(own, (len(flat), own.shape[-1]))
    likelihood = flat.likelihood_belief()
    cells = CELLS * (2 if isinstance(likelihood, StudentT) else 1)  # its tails take many
    seen = _extended(likelihood._at_scores(_SCORES)).clip(low, high)
    points = _merged(own, _divided(seen, cells))
    logs, rows = _log_heights(flat, points), np.arange(len(flat))
    for _ in range(MAX_ZOOMS):
        held, at = (table if len(rows) == len(table) else table[rows] for table in (logs, points))
        kept = held >= held.max(axis=-1, keepdims=True) - KEPT_NATS
        narrow = count_true(kept[:, 1:] & (at[:, 1:] > at[:, :-1])) < 0.7 * cells
        if not any_of(narrow):
            break
        rows = rows[narrow]
        knots = own[rows, : own.shape[1] * isinstance(prior, Grid)]  # where its kinks are
        points[rows] = _closer(at[narrow], kept[narrow], knots)
        logs[rows] = _log_heights(flat[rows], points[rows])
    points, logs = (table.reshape(*model.batch_shape, table.shape[-1]) for table in (points, logs))
    top = logs.max(axis=-1)
    remedy = "Widen the prior."
    require(
        "log likelihood", top, top > -np.inf, "must be finite somewhere under the prior", remedy
    )
    logs -= last_axis(top)
    heights = exp_or_zero(logs)
    area = trapezoid_area(points, heights)
    heights /= last_axis(area)
    return Grid._of(points=frozen(points), density=frozen(heights)), top + np.log(area)


def _own_points(prior: Continuous) -> Array:
    if isinstance(prior, Grid):
        return _divided(prior.points, STRAIGHT_CELLS)
    return _divided(Continuous._at_scores(prior, _SCORES), CELLS)


def _merged(first: Array, second: Array) -> Array:
    points = np.concatenate([first, second], axis=-1)
    points.sort(kind="stable")  # which merges two sorted runs in one pass
    return points


def _log_heights(model: OneParameterModel, points: Array) -> Array:
    wide = model[:, None]
    logs = np.asarray(wide.prior.logpdf(points))
    logs -= wide.misfit(points)
    logs[~(logs < np.inf)] = -np.inf  # a pole on the edge has no mass
    return logs


def _extended(points: Array) -> Array:
    """One more point far beyond each end, so that a tail reaches 0 before a wide cell."""
    first, second, next_to_last, last = (points[..., [i]] for i in (0, 1, -2, -1))
    ends = first - 32 * (second - first), last + 32 * (last - next_to_last)
    return np.concatenate([ends[0], points, ends[1]], axis=-1)


def _closer(points: Array, kept: Array, knots: Array) -> Array:
    """The knots, and the rest of the points shared among the kept cells and their neighbours."""
    size = points.shape[-1]
    first, last = kept.argmax(axis=-1), size - 1 - kept[..., ::-1].argmax(axis=-1)
    low, high = (last_axis(pick(points, end.clip(0, size - 1))) for end in (first - 1, last + 1))
    edges = distinct(points.clip(low, high))
    cells = np.maximum(count_true(edges < high), 1)[:, None]
    place = cells * np.linspace(0, 1, size - knots.shape[-1])
    cell = np.minimum(place.astype(np.intp), cells - 1)
    start, end = (np.take_along_axis(edges, cell + i, axis=-1) for i in (0, 1))
    return _merged(knots.clip(low, high), np.minimum(start + (end - start) * (place - cell), end))


def _divided(points: Array, cells: int) -> Array:
    """Each cell cut into equal parts, until there are at least so many."""
    parts = -(-cells // (points.shape[-1] - 1))
    inner = points[..., :-1, None] + np.diff(points)[..., None] * (np.arange(parts) / parts)
    return np.concatenate([flatten_last_two(inner), points[..., -1:]], axis=-1)
