"""Piecewise Chebyshev interpolation of a costly smooth function of one or two inputs."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial import chebyshev

from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import thin_product

# Series are evaluated as plain powers, at half the cost of Chebyshev's recurrence.
# That is as accurate while they converge within the last of these node counts.
NODE_COUNTS = (12, 22, 38)
CHUNK_CELLS = 1_000_000  # long array operations let threads overlap


class Surface:
    """A function tabulated on tiles, each fitted the first time it is needed.

    ``function`` takes one array for each list of ``edges``, and returns a sequence of
    outputs. ``tolerance`` maps a tile's upper edge on the first axis to the error
    allowed there. Points outside the tiles, or in a tile whose series does not reach
    it, give NaN, for the caller to compute exactly.
    """

    def __init__(
        self,
        function: Callable[..., Sequence[Array]],
        edges: Sequence[Sequence[float]],
        outputs: int,
        tolerance: Callable[[float], float],
    ) -> None:
        self.function, self.edges = function, edges
        self.outputs, self.tolerance = outputs, tolerance
        # Each axis has one more band on either side, for the points outside.
        self.layout = tuple(len(axis) + 1 for axis in edges)
        self.series: dict[int, Array | None] = {}

    def __call__(self, *inputs: Array) -> Array:
        """The outputs, one a row."""
        tiles = self._tiles_of(inputs)
        if len(tiles) and tiles.min() == tiles.max():
            found = np.empty((self.outputs, len(tiles)))
            self._evaluate(int(tiles[0]), inputs, found)
            return found
        order = np.argsort(tiles, kind="stable")
        stops = np.searchsorted(
            tiles[order], np.arange(np.prod(self.layout), dtype=np.uint8), side="right"
        ).tolist()
        grouped = [values.take(order) for values in inputs]
        found = np.empty((self.outputs, len(order)))
        for tile, (start, stop) in enumerate(zip([0, *stops], stops, strict=False)):
            if start < stop:
                points = [values[start:stop] for values in grouped]
                self._evaluate(tile, points, found[:, start:stop])
        result = np.empty_like(found)
        for row, values in zip(result, found, strict=True):
            row[order] = values
        return result

    def _tiles_of(self, inputs: Sequence[Array]) -> Array:
        tiles = np.zeros(len(inputs[0]), np.uint8)
        for values, axis in zip(inputs, self.edges, strict=True):
            tiles *= len(axis) + 1
            tiles += (values >= axis[0]).view(np.uint8)
            for edge in axis[1:]:
                tiles += (values > edge).view(np.uint8)
        return tiles

    def _bounds(self, tile: int) -> list[tuple[float, float]] | None:
        bounds = []
        for axis in reversed(self.edges):
            tile, band = divmod(tile, len(axis) + 1)
            if not 0 < band < len(axis):
                return None
            bounds.append((axis[band - 1], axis[band]))
        return bounds[::-1]

    def _evaluate(self, tile: int, points: Sequence[Array], out: Array) -> None:
        bounds = self._bounds(tile)
        if bounds and tile not in self.series:
            self.series[tile] = self._fit(bounds)
        series = self.series.get(tile)
        if bounds is None or series is None:
            out[:] = np.nan
            return
        matrix = series.reshape(-1, series.shape[-1])
        rows = CHUNK_CELLS // (sum(series.shape[1:]) + len(matrix))
        for start in range(0, out.shape[1], rows):
            chunk = slice(start, start + rows)
            partial = thin_product(matrix, _powers(points[-1][chunk], bounds[-1], series.shape[-1]))
            if len(points) == 1:
                out[:, chunk] = partial
                continue
            partial = partial.reshape(*series.shape[:2], -1)
            outer = _powers(points[0][chunk], bounds[0], series.shape[1])
            np.einsum("oik,ik->ok", partial, outer, out=out[:, chunk])

    def _fit(self, bounds: list[tuple[float, float]]) -> Array | None:
        """Coefficients of powers, with axes (output, *inputs)."""
        tolerance, efforts = self.tolerance(bounds[0][1]), np.zeros(len(bounds), int)
        while efforts.max() < len(NODE_COUNTS):
            counts = np.take(NODE_COUNTS, efforts)
            series = self._coefficients(bounds, counts.tolist())
            needed = [_terms_needed(series, 1 + i, tolerance) for i in range(len(bounds))]
            short = needed > counts - 2
            if not short.any():
                series = series[tuple(slice(size) for size in [self.outputs, *needed])]
                return _along_inputs(series, _chebyshev_to_powers)
            efforts += short
        return None

    def _coefficients(self, bounds: list[tuple[float, float]], counts: list[int]) -> Array:
        axes = [
            (low + high) / 2 + (high - low) / 2 * chebyshev.chebpts1(count)
            for (low, high), count in zip(bounds, counts, strict=True)
        ]
        nodes = (grid.ravel() for grid in np.meshgrid(*axes, indexing="ij"))
        values = np.reshape(self.function(*nodes), (self.outputs, *counts))
        return _along_inputs(values, _values_to_chebyshev)


def _along_inputs(series: Array, matrix_for: Callable[[int], Array]) -> Array:
    for count in series.shape[1:]:
        series = np.tensordot(series, matrix_for(count), axes=(1, 1))
    return series


@functools.cache
def _values_to_chebyshev(count: int) -> Array:
    transform: Array = chebyshev.chebvander(chebyshev.chebpts1(count), count - 1).T
    transform[0] /= 2
    return transform * (2 / count)


@functools.cache
def _chebyshev_to_powers(count: int) -> Array:
    matrix = np.eye(count)
    for degree in range(2, count):
        matrix[:, degree] = 2 * np.roll(matrix[:, degree - 1], 1) - matrix[:, degree - 2]
    return matrix


def _terms_needed(series: Array, axis: int, tolerance: float) -> int:
    others = tuple(other for other in range(series.ndim) if other != axis)
    significant = np.flatnonzero(~(abs(series).max(axis=others) < tolerance))
    return max(int(significant.max(initial=0)) + 1, 2)


def _powers(x: Array, bounds: tuple[float, float], count: int) -> Array:
    """1, u, u², … of x scaled to [−1, 1], doubling the known terms to save on calls."""
    terms = np.empty((count, len(x)))
    terms[0] = 1.0
    np.subtract(x, (bounds[0] + bounds[1]) / 2, out=terms[1])
    terms[1] *= 2 / (bounds[1] - bounds[0])
    known = 1
    while known < count - 1:
        more = min(known, count - 1 - known)
        np.multiply(terms[1 : more + 1], terms[known], out=terms[known + 1 :][:more])
        known += more
    return terms
