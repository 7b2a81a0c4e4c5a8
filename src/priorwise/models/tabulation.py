"""The posterior under a continuous prior with no conjugate update, as a fine table."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy.special import ndtr

from priorwise.beliefs import Grid
from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.grid import trapezoid_weights
from priorwise.numerics.arrays import (
    Array,
    Flags,
    Real,
    flatten_last_two,
    last_axis,
    pick,
    quiet,
    weighted_sum,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import require
from priorwise.numerics.repeats import once_each

if TYPE_CHECKING:
    from priorwise.models.one_parameter import OneParameterModel

CELLS = 1536  # for the prior, and as many again for the likelihood
KEPT_NATS = 24
MAX_ZOOMS = 8
MAX_HELD_MEMBERS = 1000

_LEVELS = ndtr(np.linspace(-8, 8, 65))


def tabulated_posterior(model: "OneParameterModel") -> tuple[Continuous, Callable[[], Real]]:
    """The posterior, and a way to get the log fit."""
    if np.prod(model.batch_shape) > MAX_HELD_MEMBERS:
        deferred = DeferredGrid._of(model=model)
        return deferred, lambda: deferred._apply("_log_fit")
    points, density, log_fit = model._remember(
        "table", lambda: once_each(_columns, model, cells=CELLS)
    )
    return Grid._of(points=points, density=density), lambda: log_fit


def _columns(model: "OneParameterModel") -> tuple[Array, Array, Real]:
    grid, log_fit = _tabulate(model)
    return grid.points, grid.density, log_fit


@quiet
def _tabulate(model: "OneParameterModel") -> tuple[Grid, Real]:
    """Tabulate where either factor has mass, then close in if their product is narrow."""
    prior, wide = model.prior, model._wide()
    own = prior.points if isinstance(prior, Grid) else prior._quantiles(_LEVELS, _LEVELS[::-1])
    low, high = (last_axis(end) for end in prior.support())
    seen = _extended(model.likelihood_belief()._quantiles(_LEVELS, _LEVELS[::-1])).clip(low, high)
    tables = [
        np.broadcast_to(t, (*model.batch_shape, t.shape[-1])) for t in map(_divided, (own, seen))
    ]
    points = np.sort(np.concatenate(tables, axis=-1))
    for zooms in range(MAX_ZOOMS + 1):
        logs = wide.prior.logpdf(points) - wide.misfit(points)
        logs = np.where(logs < np.inf, logs, -np.inf)  # a pole on the edge has no mass
        top = logs.max(axis=-1)
        kept = logs >= last_axis(top) - KEPT_NATS
        narrow = (kept & (np.diff(points, prepend=-np.inf) > 0)).sum(axis=-1) < 0.6 * CELLS
        if zooms == MAX_ZOOMS or not narrow.any():
            break
        points = np.where(last_axis(narrow), _closer(points, kept), points)
    require(
        "log likelihood",
        top,
        top > -np.inf,
        "must be finite somewhere under the prior",
        "Widen the prior.",
    )
    heights = np.exp(logs - last_axis(top))
    log_fit = top + np.log(weighted_sum(trapezoid_weights(points), heights))
    return Grid.from_table(points, heights), log_fit


def _extended(points: Array) -> Array:
    """One more point far beyond each end, so that a tail reaches 0 before a wide cell."""
    first, second, next_to_last, last = (points[..., [i]] for i in (0, 1, -2, -1))
    ends = first - 32 * (second - first), last + 32 * (last - next_to_last)
    return np.concatenate([ends[0], points, ends[1]], axis=-1)


def _closer(points: Array, kept: Array) -> Array:
    """As many points again, spread evenly from just before the kept ones to just after."""
    size = points.shape[-1]
    first, last = kept.argmax(axis=-1), size - 1 - kept[..., ::-1].argmax(axis=-1)
    low, high = (
        pick(points, np.maximum(first - 1, 0)),
        pick(points, np.minimum(last + 1, size - 1)),
    )
    return np.asarray(np.linspace(low, high, size, axis=-1))


def _divided(points: Array) -> Array:
    """Each cell cut into equal parts, until there are at least `CELLS`."""
    parts = -(-CELLS // (points.shape[-1] - 1))
    inner = points[..., :-1, None] + np.diff(points)[..., None] * (np.arange(parts) / parts)
    return np.concatenate([flatten_last_two(inner), points[..., -1:]], axis=-1)


class DeferredGrid(Continuous):
    """Too many tables to hold at once: each block is tabulated when it is asked about."""

    _fields: ClassVar = {"model": 0}
    _costly, _pointwise = True, Grid._pointwise
    model: "OneParameterModel"

    @property
    def _cells(self) -> float:
        return CELLS

    def __repr__(self) -> str:
        return f"Grid(batch_shape={self.batch_shape})"

    def _table(self) -> tuple[Grid, Real]:
        table: tuple[Grid, Real] = self._remember("table", lambda: _tabulate(self.model))
        return table

    def _log_fit(self) -> Real:
        return self._table()[1]

    def _moments(self) -> tuple[Real, Real]:
        return self._table()[0]._moments()

    def mean(self) -> Real:
        return self._remember("moments", lambda: self._apply("_moments"))[0]

    def variance(self) -> Real:
        return self._remember("moments", lambda: self._apply("_moments"))[1]

    def support(self) -> tuple[Real, Real]:
        low, high = self.model.prior.support()
        return low, high

    def _logpdf(self, x: Real) -> Real:
        return self._table()[0]._logpdf(x)

    def _tail(self, x: Real, upper: Flags) -> Real:
        return self._table()[0]._tail(x, upper)

    def _quantile(self, below: Real, above: Real) -> Real:
        return self._table()[0]._quantile(below, above)

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        return self._table()[0]._partial_means(x)

    def _summit(self) -> tuple[Real, Flags]:
        return self._table()[0]._summit()

    def _shortest(self, mass: float) -> tuple[Real, Real]:
        return self._table()[0]._shortest(mass)

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        return self._table()[0]._window(radius)

    def _landmarks(self) -> Array:
        return self._table()[0]._landmarks()

    def _lump_centres(self) -> Array:
        return self._table()[0]._lump_centres()

    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        def block(belief: DeferredGrid, *args: Any) -> Real:
            return belief._table()[0]._expect(function, args, tolerance)

        return blockwise(block, self, *args, cells=CELLS, threads=False)
