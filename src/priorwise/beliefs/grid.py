"""A continuous density given as a table."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.base import CostlyMoments, Univariate
from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.discrete import Discrete
from priorwise.beliefs.panels import FINE_CELL_NODES, FINE_TABLE, Panels, by_cells
from priorwise.beliefs.sides import Side
from priorwise.beliefs.weights import frozen, probabilities
from priorwise.errors import InputError
from priorwise.numerics.arrays import (
    TIE,
    Array,
    Flags,
    Real,
    any_of,
    last_axis,
    plain,
    quiet,
    where,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import common_shape, numbers, require
from priorwise.numerics.lists import pick
from priorwise.numerics.minima import step_to_vertex
from priorwise.numerics.quadrature import NODES


class Grid(CostlyMoments, Continuous):
    """A density tabulated at increasing ``points``: straight between them, 0 outside.

    The density need not be normalised.

    >>> Grid([0, 1, 2], [0, 5, 0]).cdf(0.5)
    0.125
    """

    _fields: ClassVar = {"density": 1, "points": 1}
    _pointwise: tuple[str, ...] = ("_logpdf", "_tail", "_quantile", "_partial_means")
    density: Array
    points: Array

    def __init__(self, points: ArrayLike, density: ArrayLike) -> None:
        xs = np.asarray(numbers("points", points))
        if not xs.ndim or xs.shape[-1] < 2:
            raise InputError(f"`points` must list at least two numbers, not {points!r}.")
        require(
            "points",
            xs,
            np.diff(xs, prepend=-np.inf) > 0,
            "must increase",
            "Sort them.",
        )
        heights = probabilities("density", density, xs.shape[-1], "points")
        shape = common_shape(points=xs, density=heights)
        xs = np.broadcast_to(xs, shape) if xs.ndim > 1 else xs
        self.__dict__.update(Grid.from_table(xs, np.broadcast_to(heights, shape)).__dict__)

    @classmethod
    def from_table(cls, points: Array, heights: Array) -> Self:
        """A belief from a table that is known to be valid. Points may repeat."""
        area = trapezoid_area(points, heights)
        return cls._of(points=points, density=frozen(heights / last_axis(area)))

    def __repr__(self) -> str:
        batch = f", batch_shape={self.batch_shape}" if self.batch_shape else ""
        span = f"{self.points.min():.6g} to {self.points.max():.6g}"
        return f"Grid({self.points.shape[-1]:,} points from {span}{batch})"

    @property
    def _cells(self) -> float:
        return self.points.shape[-1] / 4 if self.batch_shape else 1

    def support(self) -> tuple[Real, Real]:
        return plain(self.points[..., 0]), plain(self.points[..., -1])

    @quiet
    def nodes(self, parts: int = 1) -> Discrete:
        """Two Gauss points for each of the ``parts`` of a cell: exact for the mean and variance."""
        start, width = self.points[..., :-1], np.diff(self.points)
        height, rise = self.density[..., :-1], np.diff(self.density)
        shares = [(j + 0.5 + side * 12**-0.5) / parts for j in range(parts) for side in (-1, 1)]
        values = np.concatenate([start + width * u for u in shares], axis=-1)
        masses = np.concatenate([width * (height + rise * u) for u in shares], axis=-1)
        return Discrete.from_logs(values, np.log(masses))

    def _moments(self) -> tuple[Real, Real]:
        # About the highest point, so that a large origin costs no digits.
        origin = pick(self.points, self.density.argmax(axis=-1))
        width, first, second = np.diff(self.points), self.density[..., :-1], self.density[..., 1:]
        mass, tilt = width * (first + second), width * width * (second - first)
        gap = self.points[..., :-1] - last_axis(origin) + width / 2
        mean = np.vecdot(mass, gap) / 2 + tilt.sum(axis=-1) / 12
        gap -= last_axis(mean)
        within = np.vecdot(mass * width, width) / 24
        return origin + mean, np.vecdot(mass * gap, gap) / 2 + within + np.vecdot(gap, tilt) / 6

    def _side(self, upper: bool) -> Side:
        def build() -> Side:
            if upper:
                return Side.of(-self.points[..., ::-1], self.density[..., ::-1])
            return Side.of(self.points, self.density)

        side: Side = self._remember(f"side {upper}", build)
        return side

    def _logpdf(self, x: Real) -> Real:
        return np.log(self._side(False).height(x))

    def _tail(self, x: Real, upper: Flags) -> Real:
        if np.ndim(upper):
            return np.where(upper, self._tail(x, True), self._tail(x, False))
        return self._side(bool(upper)).mass(-x if upper else x)

    def _quantile(self, below: Real, above: Real) -> Real:
        lower = self._side(False).quantile(below * (1 - 1e-15), inclusive=below == 0)
        if not any_of(above < below):
            return lower
        upper = -self._side(True).quantile(above * (1 + 1e-15), inclusive=True)
        return where(above < below, upper, lower)

    def _is_gap(self, point: Real, below: Real, above: Real) -> Flags:
        side, (low, high) = self._side(False), self.support()
        first, last = (side.quantile(below * (1 + e), False) for e in (-TIE, TIE))
        level = np.subtract(*(side.entries_below(side.below, below * (1 + e)) for e in (TIE, -TIE)))
        # Points that merely repeat are level too, but no distance apart.
        return (level > 1) & (last - first > 1e-9 * (high - low))

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        return self._side(False).surplus(x), self._side(True).surplus(-x)

    def _summit(self) -> tuple[Real, Flags]:
        best = self.density >= last_axis(self.density.max(axis=-1)) * (1 - TIE)
        top, last = best.argmax(axis=-1), self.points.shape[-1] - 1
        near = [np.clip(top + step, 0, last) for step in range(-2, 3)]
        x, f = ([pick(table, i) for i in near] for table in (self.points, self.density))
        (a, b, c), (fa, fb, fc) = x[1:4], f[1:4]
        # A finely tabulated hump peaks between points, where a parabola finds it.
        before, vertex, after = (
            x[i + 1] + step_to_vertex(x[i : i + 3], f[i : i + 3]) for i in range(3)
        )
        # At a corner, the parabola on one side peaks far away, unless its points are too close.
        corner = (abs(before - b) > 2 * (c - a)) & (np.minimum(a - x[0], b - a) > 1e-3 * (c - a))
        corner |= (abs(after - b) > 2 * (c - a)) & (np.minimum(x[4] - c, c - b) > 1e-3 * (c - a))
        smooth = (a < b) & (b < c) & (np.minimum(fa, fc) > 0.9 * fb) & (f[4] < fb * (1 - TIE))
        rivals = (best & (self.points > last_axis(where(smooth, c, b)))).any(axis=-1)
        return where(smooth & ~corner, vertex, b), rivals

    def in_place(self) -> Grid:
        """A batch in the form that suits many questions, or many about some members."""
        if not (shape := self.batch_shape):
            return self
        whole = self if len(shape) == 1 else self.reshape(-1)
        return _InPlace._of(row=np.arange(len(whole)).reshape(shape), whole=whole)

    def _search(self, *args: Any, **options: Any) -> tuple[Real, Flags]:
        return Continuous._search(self.in_place(), *args, **options)

    def _mode_candidates(self) -> Array:
        return self.points

    def _landmarks(self) -> Array:
        even = self.points[..., :: max(self.points.shape[-1] // 64, 1)]
        even = np.broadcast_to(even, (*self.batch_shape, even.shape[-1]))
        marks = [Continuous._landmarks(self.in_place()), even, last_axis(self._summit()[0])]
        return np.sort(np.concatenate(marks, axis=-1))

    def _cumulant(self, t: Real) -> Real:
        steep = abs(t) * np.diff(self.points).max(axis=-1) > 0.02
        return super()._cumulant(t) if any_of(steep) else self.nodes()._cumulant(t)

    def abridging(self, questions: Callable[[Univariate, Univariate], Any]) -> Any:
        if self.points.shape[-1] <= FINE_TABLE:
            return None
        if self.batch_shape:
            return questions(self.in_place(), self)
        return tuple(part[0] for part in self[None].abridging(questions))

    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        def block(belief: Grid, *args: Real) -> Real:
            shape = np.broadcast_shapes(belief.batch_shape, *map(np.shape, args))
            size = (int(np.prod(shape)), belief.points.shape[-1])
            points, density = (np.broadcast_to(v, size) for v in (belief.points, belief.density))
            return by_cells(function, points, density, args, tolerance, nodes).reshape(shape)

        nodes = FINE_CELL_NODES if self.points.shape[-1] > FINE_TABLE else NODES
        return blockwise(block, self, *args, cells=8 * self.points.shape[-1], threads=False)


def trapezoid_area(points: Array, heights: Array) -> Real:
    """The area under each table."""
    return np.vecdot(np.diff(points), heights[..., 1:] + heights[..., :-1]) / 2


def trapezoid_weights(points: Array) -> Array:
    """The width that each point stands for."""
    halves = np.diff(points, prepend=points[..., :1], append=points[..., -1:]) / 2
    return np.asarray(halves[..., 1:] + halves[..., :-1])


class _InPlace(Grid):
    """Members of a list of grids, which slice and repeat without copying their tables."""

    _fields: ClassVar = {"row": 0}
    _cells, _pointwise = 1, ()
    row: Array
    whole: Grid

    def in_place(self) -> Grid:
        return self

    def support(self) -> tuple[Real, Real]:
        return self._side(False).ends()

    def _moments(self) -> tuple[Real, Real]:
        mean, variance = self.whole.moments()
        return mean[self.row], variance[self.row]

    def _side(self, upper: bool) -> Side:
        return self.whole._side(upper)._replace(rows=self.row)

    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        tables = np.broadcast_arrays(self.whole.points, self.whole.density)
        panels: Panels = self.whole._remember("panels", lambda: Panels.of(*tables))

        def block(row: Array, *args: Real) -> Array:
            row = np.broadcast_to(row, np.broadcast_shapes(*map(np.shape, (row, *args))))
            return panels.expect(function, row.ravel(), args, tolerance).reshape(row.shape)

        return blockwise(block, self.row, *args, cells=panels.nodes[:1].size, threads=False)

    def _landmarks(self) -> Array:
        return np.asarray(self.whole._remember("landmarks", self.whole._landmarks)[self.row])
