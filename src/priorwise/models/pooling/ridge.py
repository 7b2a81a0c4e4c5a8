"""The best location for each spread, and the best spread along that ridge.

Spreads are indexed by y = asinh(s/unit): linear where groups barely differ, so that
complete pooling is an ordinary point, and logarithmic beyond.
"""

from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from priorwise.models.pooling.populations import Population
from priorwise.numerics.arrays import Array, Real
from priorwise.numerics.batch import Batched

LEAST_SPREAD = 1e-4
"""Stands for 0, in units of the pooled standard error: it costs 1e-8 of log likelihood."""

MAX_STEPS = 60
MAX_PEAKS = 3
ROUGHLY = 0.05  # nats
_STENCIL = np.array([-1.0, 0.0, 1.0])


class Peaks(Batched):
    """Where each of several curves is highest, its width there, and its height."""

    _fields: ClassVar = {"place": 0, "width": 0, "height": 0}
    place: Array
    width: Array
    height: Array

    def __init__(self, place: Real, width: Real, height: Real = -np.inf) -> None:
        self._hold(place=place, width=width, height=height)

    def joined(self, other: Self) -> Self:
        """These and the others, end to end."""
        return self._of(**{n: np.append(getattr(self, n), getattr(other, n)) for n in self._fields})


def climb(
    curves: Callable[[Array, Array], Array],
    start: Peaks,
    bounds: tuple[Real, Real],
    scale: float,
    tolerance: float,
    *,
    hasty: bool = False,
) -> Peaks:
    """Newton's method by differences, until a step gains less than ``tolerance``.

    ``curves(points, rows)`` gives the heights of those rows' curves. No width or step
    exceeds twice ``scale``. If ``hasty``, curves far below the highest are left early.
    """
    place, width, height, low, high = (
        np.array(np.broadcast_to(v, start.batch_shape), float)
        for v in (start.place, start.width, start.height, *bounds)
    )
    rows, probe = np.arange(len(place)), min(2 * tolerance ** (1 / 3), 0.3)
    for _ in range(MAX_STEPS):
        x, before, gap = place[rows], width[rows], probe * width[rows]
        left, middle, right = curves(x[:, None] + gap[:, None] * _STENCIL, rows).T
        slope, bend = (right - left) / (2 * gap), (2 * middle - left - right) / gap**2
        low[rows] = np.where(slope > 0, x, low[rows])
        high[rows] = np.where(slope < 0, x, high[rows])
        width[rows] = now = np.fmin(np.fmin(bend**-0.5, 30 * before), 2 * scale)
        newton = np.where(bend > 0, slope / bend, np.sign(slope) * 2 * np.minimum(scale, 30 * now))
        ahead = x + np.clip(np.nan_to_num(newton), -2 * scale, 2 * scale)
        inside = (ahead >= low[rows]) & (ahead <= high[rows])
        place[rows] = ahead = np.where(inside, ahead, (low[rows] + high[rows]) / 2)
        gain = np.nan_to_num((ahead - x) * (slope - np.maximum(bend, 0) * (ahead - x) / 2))
        height[rows] = np.fmax(middle + gain, -np.inf)
        more = (gain > tolerance) | (now < before / 4) | (now > 4 * before)
        if hasty:
            more &= ~((bend > 0) & (slope * newton < 0.2 * (height.max() - height[rows] - 1)))
        if not len(rows := rows[more]):
            break
    return Peaks(place, width, height)


class Ridge:
    """The marginal likelihood or, for the hierarchical method, the posterior, along y."""

    def __init__(self, population: Population) -> None:
        self.population, self.integrated = population, population.method != "ml"
        self._survey()
        # Huge counts that barely differ cancel in the collapsed sums.
        if self.noise > 1e-9 * max(len(population.data), 10) + 1e-12 * population.groups:
            population.term_by_term = True
            self._survey()

    def _survey(self) -> None:
        """Scan every spread, since groups of unequal precision can give several peaks."""
        population = self.population
        step = 0.5 if population.groups < 1000 else 1.0
        y = np.arange(0, np.arcsinh(population.widest / population.unit) + step, step)
        width = np.hypot(population.unit, self.spread(y) / population.groups**0.5)
        start = Peaks(0.0, np.minimum(width, population.scale))
        self.ys, self.known = y, self._climb(y, start, ROUGHLY, hasty=True)
        self.survey = y, self._heights(y, self.known)
        self.noise = population.noise(self.spread(y[self.survey[1].argmax()]))

    def spread(self, y: Real) -> Real:
        """The spread s at y."""
        return self.population.unit * np.hypot(np.sinh(y), LEAST_SPREAD)

    def log_density(self, u: Array, y: Array) -> Array:
        """The log likelihood of (u, y), or their log posterior density."""
        s = self.spread(y)
        fit = self.population.log_fit(u, s)
        if not self.integrated:
            return fit
        return np.asarray(fit + self.population.log_hyperprior(u, s) + np.log(np.cosh(y)))

    def _climb(self, y: Array, start: Peaks, tolerance: float, hasty: bool) -> Peaks:
        def curves(u: Array, rows: Array) -> Array:
            return self.log_density(u, y[rows, None])

        reach, scale = self.population.reach, self.population.scale
        return climb(curves, start, (-reach, reach), scale, tolerance, hasty=hasty)

    def _heights(self, y: Array, peaks: Peaks) -> Array:
        return np.asarray(peaks.height + np.log(peaks.width)) if self.integrated else peaks.height

    def locations(self, y: Array, tolerance: float = ROUGHLY, *, hasty: bool = False) -> Peaks:
        """The peak in u at each y, from a start between those found before."""
        order = np.argsort(self.ys)
        place, width = (
            np.interp(abs(y), self.ys[order], known[order])
            for known in (self.known.place, self.known.width)
        )
        peaks = self._climb(y, Peaks(place, width), tolerance, hasty)
        self.ys, self.known = np.append(self.ys, abs(y)), self.known.joined(peaks)
        return peaks

    def heights(self, y: Array, tolerance: float = ROUGHLY) -> Array:
        """The profile likelihood or, roughly, the log marginal posterior of y."""
        flat = y.ravel()
        return self._heights(flat, self.locations(flat, tolerance)).reshape(y.shape)

    def summits(self, tolerance: float) -> Peaks:
        """The highest few peaks in y, highest first."""
        y, heights = self.survey
        padded, step = np.r_[-np.inf, heights, -np.inf], y[1]
        tops = np.flatnonzero((heights >= padded[:-2]) & (heights > padded[2:]))
        centres = y[tops[np.argsort(-heights[tops])[:MAX_PEAKS]]]
        found = climb(
            lambda points, _: self.heights(points, min(tolerance, 0.003)),
            Peaks(np.maximum(centres, step / 2), 0.3),
            (np.maximum(centres - step, 0), centres + step),
            0.35,
            tolerance,
            hasty=True,
        )
        return found[np.argsort(-found.height)]

    def maximum(self) -> tuple[float, float, bool]:
        """The u and s of greatest likelihood, and whether that is complete pooling."""
        tolerance = max(self.noise, 1e-11)
        y = np.array([0.0, self.summits(tolerance).place[0]])
        peaks, (least, best) = self.locations(y, tolerance, hasty=True), self.spread(y).tolist()
        if peaks.height[0] >= peaks.height[1] - 1e-9 - 3 * self.population.noise(best):
            return 0.0, least, True
        return float(peaks.place[1]), best, False
