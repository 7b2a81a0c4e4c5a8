"""Arms whose mass lies nearer to 0 or 1 than floats can tell apart.

A Beta(0.001, 1) is below 1e-300 half the time. Where two arms crowd such a *pole* at the same
score, the scores about it are stretched: a position there stands for a distance that is
held as a log. Which arm wins does not depend on how the scores are spaced.
"""

from typing import Any

import numpy as np

from priorwise.beliefs import Beta, Mixture, Univariate
from priorwise.beliefs.transformed import Transformed
from priorwise.numerics.arrays import Array, Flags, Real, last_axis

BLUR = 4e-15  # the share of a score that rounding hides
CROWDED = 1e-10  # with less mass than this so hidden, an arm may be left to tie
RADIUS = 1e-3  # the share of a score that is stretched
STRETCH = 17  # the logs of distances then reach −exp(17)
NEAREST = 1e-280

_ENDS = (0.0, 1.0)


class Poles:
    """The crowded poles of arms with the axes (experiment, arm), whose costs are 0 or more."""

    def __init__(self, arms: Univariate, costs: Array, side: float) -> None:
        self.arms, self.costs, self.side = arms, costs, side
        self.grain = costs.max(axis=1, keepdims=True)
        scores = np.sort(np.hstack([self._crowded_scores(end) for end in _ENDS]))
        repeated = np.diff(scores, prepend=np.nan) <= self._blur(scores)
        shared = np.diff(1 * repeated, prepend=0) > 0
        self.scores = np.sort(np.where(shared, scores, np.nan))[:, : shared.sum(axis=1).max()]
        """Each experiment's poles that two arms or more crowd, filled out with NaN."""
        gaps = np.diff(self.scores, prepend=np.nan, append=np.nan)
        widest = RADIUS * (abs(self.scores) + self.grain) + 1e30 * NEAREST
        self.radii = np.fmin(widest, np.fmin(gaps[:, 1:], gaps[:, :-1]) / 2)

    def _blur(self, scores: Real) -> Array:
        return np.asarray(BLUR * (abs(scores) + self.grain) + NEAREST)

    def _crowded_scores(self, end: float) -> Array:
        hidden = self.arms.cdf(end + self._blur(end)) - self.arms.cdf(end - self._blur(end))
        return np.where(hidden > CROWDED, self.side * end - self.costs, np.nan)

    def among(self, edges: Array) -> Array:
        """The edges, joined by the middle and both ends of each stretch."""
        marks = np.hstack([self.scores + way * self.radii for way in (-1, 0, 1)])
        return np.sort(np.hstack([edges, np.where(np.isnan(marks), edges[:, :1], marks)]))

    def restate(self, curves: Array, positions: Array, row: Array) -> None:
        """Put right the cdfs and the score at those positions (node, panel) that are stretched."""
        for scores, radii in zip(self.scores.T, self.radii.T, strict=True):
            shares = (positions - scores[row]) / radii[row]
            inside = np.nonzero(abs(shares) < 1)
            own, share = row[inside[1]], shares[inside][:, None]
            pole, way = scores[own, None], np.where(share < 0, -1.0, 1.0)
            log_gap = np.log(radii[own, None]) - np.expm1(STRETCH * (1 - abs(share)))
            theta = self.side * (pole + self.costs[own])
            for end in _ENDS:
                theta[abs(theta - end) <= self._blur(end)[own]] = end
            cdfs = _tail_beside(self.arms[own], theta, self.side * way, log_gap, self.side < 0)
            curves[inside] = np.hstack([cdfs, pole + way * np.exp(log_gap)])


def _tail_beside(belief: Any, theta: Array, way: Array, log_gap: Array, upper: Flags) -> Real:
    """The tail at θ + way·exp(log_gap), however small that step is."""
    if isinstance(belief, Mixture):
        wide = [last_axis(value) for value in (theta, way, log_gap, upper)]
        return belief._average(belief._joined([_tail_beside(part, *wide) for part in belief.parts]))
    if isinstance(belief, Beta):  # mirrored, a pole at 1 is at 0
        at_one = theta == 1
        a, b = np.where(at_one, belief.b, belief.a), np.where(at_one, belief.a, belief.b)
        belief, upper = Beta._of(a=a, b=b), upper != at_one
        theta, way = theta - at_one, np.where(at_one, -way, way)
    x = theta + way * np.maximum(np.exp(log_gap), NEAREST)
    x = np.where(x == theta, np.nextafter(theta, way * np.inf), x)
    tail = belief._apply("_tail", x, upper)
    if not isinstance(belief, Transformed):
        return tail
    # This near to the end of its range, a cdf is a power of the distance.
    mass = belief.cdf(NEAREST)
    power = NEAREST * belief.pdf(NEAREST) / mass
    below = mass * np.exp(power * (log_gap - np.log(NEAREST)))
    nearer = (x == NEAREST) & (mass > 0) & (belief.support()[0] == 0)
    return np.where(nearer, np.where(upper, 1 - below, below), tail)
