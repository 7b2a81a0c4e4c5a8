"""Expectations under a density that is straight between many points.

Runs of cells make panels. Where a polynomial matches the function, a panel takes a few weighted
nodes, however rough the density. Elsewhere its cells are integrated one by one. A feature a few
cells wide can hide between the nodes, so panels serve only a search that `by_cells` then checks.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial import legendre

from priorwise.numerics.arrays import Array, Real, last_axis, rows_of
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.lists import count_true
from priorwise.numerics.quadrature import clenshaw_curtis, integrate

FINE_TABLE = 200  # with more points than this, a cell needs only a few nodes
PANEL_NODES, FINE_CELL_NODES = 9, 7

_PLACES, _RULE = clenshaw_curtis(PANEL_NODES)
_FROM_MOMENTS = np.linalg.inv(np.vander(2 * _PLACES - 1, increasing=True))
_GAUSS, _GAUSS_WEIGHTS = legendre.leggauss(4)  # exact but for the two powers that are checked


class Panels(NamedTuple):
    """Every table has the axes (member, panel, point or node)."""

    points: Array
    density: Array
    nodes: Array
    weights: Array

    @classmethod
    def of(cls, points: Array, density: Array) -> Self:
        """From tables with a row for each member."""
        cells = points.shape[1] - 1
        length = math.isqrt(cells // 2)
        columns = np.arange(0, cells, length)[:, None] + np.arange(length + 1)
        points, density = (table.take(columns, axis=1, mode="clip") for table in (points, density))
        nodes = points[..., :1] + (points[..., -1:] - points[..., :1]) * _PLACES
        weights = blockwise(
            lambda rows: _weights(points[rows], density[rows]),
            np.arange(len(points)),
            cells=4 * cells,
        )
        return cls(points, density, nodes, weights)

    def expect(
        self, function: Callable[..., Array], row: Array, args: tuple[Real, ...], tolerance: float
    ) -> Array:
        """E[function(θ, *args)] for each of a list of members."""
        weights, wide = self.weights[row], (last_axis(arg)[..., None] for arg in args)
        values = np.broadcast_to(function(self.nodes[row], *wide), weights.shape)
        mass, areas = np.einsum("qpn->qp", weights), np.einsum("qpn,qpn->qp", values, weights)
        errors = abs(values.reshape(-1, PANEL_NODES) @ _RULE[:, 1:]) @ np.ones(2)
        size = np.where(np.isfinite(areas), abs(areas), 0.0).sum(axis=1)
        rough = ~(errors.reshape(mass.shape) * mass <= tolerance * size[:, None])
        kink = _kink(args, len(row))
        starts, ends = self.points[row, :, 0], self.points[row, :, -1]
        rough |= (starts <= kink[:, None]) & (kink[:, None] <= ends)
        areas[rough | (mass == 0)] = 0
        asked, panel = np.nonzero(rough & (mass != 0))
        own = [rows_of(arg, asked, row.shape) for arg in args]
        tables = self.points[row[asked], panel], self.density[row[asked], panel]
        others = abs(areas).sum(axis=1)[asked]
        exact = by_cells(function, *tables, own, tolerance, FINE_CELL_NODES, others)
        return np.asarray(areas.sum(axis=1) + np.bincount(asked, exact, len(row)))


def _weights(points: Array, density: Array) -> Array:
    """Those that give the nodes the same moments as each panel."""
    widths, span = np.diff(points), points[..., -1:] - points[..., :1]
    shares = (_GAUSS[:, None, None, None] + 1) / 2
    masses = (density[..., :-1] + np.diff(density) * shares) * widths
    masses *= _GAUSS_WEIGHTS[:, None, None, None] / 2
    scale = 2 / np.where(span > 0, span, 1.0)
    places = (points[..., :-1] - points[..., :1]) * scale - 1 + widths * scale * shares
    moments = np.empty((*points.shape[:-1], PANEL_NODES))
    for power in range(PANEL_NODES):
        moments[..., power] = np.einsum("mpc->mp", masses.sum(axis=0))
        masses *= places
    return np.asarray(moments @ _FROM_MOMENTS)


def _kink(args: Sequence[Real], rows: int) -> Array:
    return np.broadcast_to(args[0] if args else -np.inf, rows)


def by_cells(
    function: Callable[..., Array],
    points: Array,
    density: Array,
    args: Sequence[Real],
    tolerance: float,
    nodes: int,
    others: Real = 0.0,
) -> Array:
    """The integral over each row of cells, which are also split at the first of ``args``."""
    kink = _kink(args, len(points)).clip(points[:, 0], points[:, -1])
    split = np.maximum(count_true(points < kink[:, None]), 1)

    def integrand(x: Array, row: Array, panel: Array) -> Array:
        cell = panel - (panel >= split[row])
        start, end = (points[row, cell + i, None] for i in (0, 1))
        first, second = (density[row, cell + i, None] for i in (0, 1))
        height = first + (second - first) / (end - start) * (x - start)
        values = function(x, *(last_axis(rows_of(arg, row, kink.shape)) for arg in args))
        return np.asarray(np.where(height > 0, values * height, 0.0))

    return integrate(integrand, np.sort(np.c_[points, kink]), tolerance, nodes, others)
