"""The likelihood on a grid, and how the grid closes in on the posterior."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from priorwise.beliefs import Discrete
from priorwise.beliefs.grid import trapezoid_weights
from priorwise.errors import InputError
from priorwise.models.custom.axes import MARGIN, Axis, FineAxis
from priorwise.models.custom.likelihood import Likelihood
from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.lists import log_sum_exp

KEPT_NATS = 25
LEAST_LIVE_NODES = 20
MAX_REFINED_CELLS = 20_000_000
MAX_AXIS_NODES = 1_000_000
MAX_TERMS = 4_000_000_000
AFFORDABLE_CELLS = 300_000
"""So many cells are allowed however many rows there are."""


@dataclass(frozen=True)
class Table:
    """``logs`` is the log likelihood at every combination of the axes' values."""

    axes: tuple[Axis, ...]
    logs: Array

    @classmethod
    def of(cls, axes: tuple[Axis, ...], likelihood: Likelihood) -> Self:
        return cls(axes, likelihood.table([axis.inside(axis.values) for axis in axes]))

    def log_masses(self, without: int | None = None) -> Array:
        """The log of prior mass × likelihood in each cell, with one axis's prior left out."""
        weights = np.ix_(*(axis.log_weights for axis in self.axes))
        return np.asarray(self.logs + sum(w for i, w in enumerate(weights) if i != without))

    @cached_property
    def _profiles(self) -> list[Array]:
        """Along each axis, the log likelihood with the other parameters integrated out."""
        return [
            log_sum_exp(np.moveaxis(self.log_masses(without=i), i, 0).reshape(size, -1))
            for i, size in enumerate(self.logs.shape)
        ]

    @property
    def log_evidence(self) -> float:
        return float(log_sum_exp(self._profiles[0] + self.axes[0].log_weights))

    @cached_property
    def marginals(self) -> list[Any]:
        return [axis.marginal(logs) for axis, logs in zip(self.axes, self._profiles, strict=True)]

    def changed(self, position: int, axis: Axis, kept: Array) -> Self:
        """The table with another axis, whose nodes are those ``kept`` of the old one."""
        axes = (*self.axes[:position], axis, *self.axes[position + 1 :])
        return type(self)(axes, self.logs.take(kept, axis=position))

    @property
    def fine_axes(self) -> dict[int, FineAxis]:
        return {i: axis for i, axis in enumerate(self.axes) if isinstance(axis, FineAxis)}


@quiet
def refined(table: Table, likelihood: Likelihood, tolerance: float) -> tuple[Table, float]:
    """A table whose posterior is within tolerance if that can be afforded, and its error.

    Each round drops the nodes that have no mass, and halves the spacing of those axes
    along which every other node alone would give another answer.
    """
    allowed = max(MAX_TERMS // max(len(likelihood.rows.counts), 1), AFFORDABLE_CELLS)
    allowed = max(min(allowed, MAX_REFINED_CELLS), table.logs.size)
    while table.fine_axes:
        live = _live_nodes(table)
        axes = _widened(table, live)
        if axes is None:
            table = _trimmed(table, live)
            errors = _errors(table, live, tolerance)
            axes = _bisected(table, {i: e for i, e in errors.items() if e > tolerance}, allowed)
            if axes is None:
                return table, max(errors.values())
        elif _cells(axes) > 2 * allowed:
            return table, math.inf
        table = Table.of(axes, likelihood)
    return table, 0.0


@quiet
def possible(table: Table, likelihood: Likelihood) -> Table:
    """A table with mass in some cell. A narrow range of possible values may hide between nodes."""
    while table.log_masses().max() == -np.inf:
        axes = _bisected(table, dict.fromkeys(table.fine_axes, 1.0), AFFORDABLE_CELLS)
        if axes is None:
            names = " and ".join(f"`{name}`" for name in likelihood.names)
            raise InputError(
                f"The data are impossible at every value of {names} that the prior allows. "
                "Check the data, or widen the prior."
            )
        table = Table.of(axes, likelihood)
    return table


@quiet
def live_ends(table: Table, position: int) -> Array:
    """The first and the last node that has mass along an axis."""
    return np.flatnonzero(_live_nodes(table)[position])[[0, -1]]


def _live_nodes(table: Table) -> dict[int, Array]:
    """Along each fine axis, the nodes at or beside which there may be mass."""
    masses = table.log_masses()
    floor = masses.max() - KEPT_NATS
    for position in table.fine_axes:
        # Beside a node that tops its neighbours, a peak may rise by a part of their drop.
        rises = np.diff(np.moveaxis(table.logs, position, 0), axis=0)
        peaks = np.nonzero((rises[:-1] >= 0) & (rises[1:] <= 0))
        drop = np.maximum(rises[:-1][peaks], -rises[1:][peaks])
        np.moveaxis(masses, position, 0)[1:-1][peaks] += np.where(drop < np.inf, drop / 4, 0)
    live, every = masses >= floor, set(range(masses.ndim))
    return {i: live.any(axis=tuple(every - {i})) for i in table.fine_axes}


def _widened(table: Table, live: dict[int, Array]) -> tuple[Axis, ...] | None:
    """Wider axes if mass reaches the edge of what was kept, as it does along a ridge."""
    wider = {
        i: replace(
            axis, steps=np.union1d(axis.steps, axis.around(live[i], MARGIN + live[i].sum() // 4))
        )
        for i, axis in table.fine_axes.items()
        if not np.isin(axis.around(live[i], 1), axis.steps).all()
    }
    return tuple(wider.get(i, axis) for i, axis in enumerate(table.axes)) if wider else None


def _trimmed(table: Table, live: dict[int, Array]) -> Table:
    for position, axis in table.fine_axes.items():
        kept = np.flatnonzero(np.isin(axis.steps, axis.around(live[position], MARGIN)))
        if len(kept) < len(axis.steps):
            table = table.changed(position, replace(axis, steps=axis.steps[kept]), kept)
    return table


def _bisected(table: Table, errors: dict[int, float], allowed: int) -> tuple[Axis, ...] | None:
    """Finer axes, worst first, as far as the allowed cells and the floats' own spacing go."""
    axes = list(table.axes)
    for position in sorted(errors, key=lambda i: -errors[i]):
        finer = table.fine_axes[position].bisected()
        distinct = np.diff(finer.values) > 8 * np.spacing(abs(finer.values[1:]))
        fits = len(finer.steps) <= MAX_AXIS_NODES and finer.last_step < 2**52 and distinct.all()
        if fits and _cells([*axes[:position], finer, *axes[position + 1 :]]) <= allowed:
            axes[position] = finer
    return tuple(axes) if _cells(axes) > table.logs.size else None


def _cells(axes: Any) -> int:
    return math.prod(len(axis.values) for axis in axes)


def _errors(table: Table, live: dict[int, Array], tolerance: float) -> dict[int, float]:
    """The error that is laid to each fine axis."""
    errors = {i: math.inf if nodes.sum() < LEAST_LIVE_NODES else 0.0 for i, nodes in live.items()}
    if tolerance >= 1:
        return errors
    errors = {i: error or _error(table, [i]) for i, error in errors.items()}
    if len(errors) > 1 and max(errors.values()) <= tolerance:
        # An edge along the grid's diagonal, as of a < b, shows only if all axes lose nodes.
        joint = _error(table, list(errors))
        if joint > 2 * sum(errors.values()):
            return dict.fromkeys(errors, joint)
    return errors


def _error(table: Table, positions: list[int]) -> float:
    """How far the posterior moves when these axes lose every other node."""
    rough = table
    for position in positions:
        axis = replace(table.fine_axes[position], stride=2)
        rough = rough.changed(position, axis, axis.used)
    moves = map(_distance, table.marginals, rough.marginals, strict=True)
    error = np.max([abs(table.log_evidence - rough.log_evidence), *moves])
    return float(error) if error < math.inf else math.inf


def _distance(belief: Any, other: Any) -> float:
    """The mass that must move; on a `Grid`, times how far, in standard deviations."""
    if isinstance(belief, Discrete):
        return float(abs(belief.p - other.p).sum())
    widths = trapezoid_weights(belief.points)
    moved = abs(np.cumsum(widths * (belief.density - other.density))) @ widths
    spread = belief.standard_deviation()
    return float(np.divide(max(moved, abs(spread - other.standard_deviation())), spread))
