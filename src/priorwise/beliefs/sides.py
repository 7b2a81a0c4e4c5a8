"""Running integrals of a density that is straight between its points."""

from typing import Any, NamedTuple, Self

import numpy as np

from priorwise.numerics.arrays import Array, Flags, Real, where
from priorwise.numerics.lists import count_below, pick, running_sum


class Side(NamedTuple):
    """Tables seen from their left end. Mirrored, they give the right tail."""

    points: Array
    density: Array
    below: Array
    """The mass up to each point."""
    rows: Any = None
    """Which table each question is for, if not simply each in turn."""

    @classmethod
    def of(cls, points: Array, density: Array) -> Self:
        masses = density[..., 1:] + density[..., :-1]
        masses *= np.diff(points) / 2
        return cls(points, density, running_sum(masses))

    def _at(self, table: Array, index: Any) -> Real:
        return pick(table, index, self.rows)

    def entries_below(self, table: Array, x: Real) -> Any:
        """How many entries of one of the tables lie below x."""
        return count_below(table, x, inclusive=False, rows=self.rows)

    def ends(self) -> tuple[Real, Real]:
        return self._at(self.points, 0), self._at(self.points, -1)

    def _cell(self, count: Real) -> tuple[Real, Real, Real, Real, Real]:
        cell = np.minimum(np.maximum(count - 1, 0), self.points.shape[-1] - 2)
        start, height = self._at(self.points, cell), self._at(self.density, cell)
        width = self._at(self.points, cell + 1) - start
        slope = where(width > 0, (self._at(self.density, cell + 1) - height) / width, 0.0)
        return cell, start, width, height, slope

    def _locate(self, x: Real) -> tuple[Real, Real, Real, Real]:
        """The cell that holds x, the distance into it, and its height and slope."""
        cell, start, width, height, slope = self._cell(self.entries_below(self.points, x))
        return cell, np.minimum(np.maximum(x - start, 0), width), height, slope

    def height(self, x: Real) -> Real:
        if self.density.ndim == 1:
            return np.interp(x, self.points, self.density, 0.0, 0.0)
        (low, high), (_, run, height, slope) = self.ends(), self._locate(x)
        return where((x >= low) & (x <= high), np.maximum(height + slope * run, 0.0), 0.0)

    def mass(self, x: Real) -> Real:
        cell, run, height, slope = self._locate(x)
        mass = self._at(self.below, cell) + run * (height + slope * run / 2)
        return where(x >= self.ends()[1], 1.0, np.minimum(mass, 1.0))

    def quantile(self, level: Real, inclusive: Flags) -> Real:
        level = where(inclusive, np.nextafter(level, 1), level)
        cell, start, width, height, slope = self._cell(self.entries_below(self.below, level))
        rest = level - self._at(self.below, cell)
        speed = height + np.sqrt(np.maximum(height * height + 2 * slope * rest, 0.0))
        run = np.minimum(2 * rest / speed, width)
        return start + where((speed > 0) & (rest > 1e-320), run, 0.0)

    def surplus(self, x: Real) -> Real:
        """E[(x − θ)⁺], which is the integral of the cdf."""
        width, density = np.diff(self.points), self.density
        bend = width * (2 * density[..., :-1] + density[..., 1:]) / 6
        areas = running_sum(width * (self.below[..., :-1] + bend))
        cell, run, height, slope = self._locate(x)
        within = run * (self._at(self.below, cell) + run * (height / 2 + slope * run / 6))
        return self._at(areas, cell) + within + np.maximum(x - self.ends()[1], 0.0)
