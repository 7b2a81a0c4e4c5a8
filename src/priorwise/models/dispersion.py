"""What a tally of counts says about a negative binomial's size r.

Everything is a function of log s, where s = r^(−½) is Exponential(1) a priori. Each
group closes in on its own window, but on lattices that all groups share, so that the
costly terms are tabulated once and summed by a matrix product.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from priorwise.beliefs import NegativeBinomial
from priorwise.models.statistics import Tally
from priorwise.numerics.arrays import Array, Real, amend, plain, power_of_two_above, quiet
from priorwise.numerics.batch import Batched
from priorwise.numerics.blocks import blockwise, thin_product
from priorwise.numerics.gauss import gauss_rule
from priorwise.numerics.lists import log_sum_exp, pick
from priorwise.numerics.rising import log_rise, split_entropy
from priorwise.numerics.special import log_poisson

PRIOR_A, PRIOR_B = 2.5, 0.5
"""Given r, the success rate r/(r + mean) is Beta with these shapes."""

NODES = 10
SEARCH_POINTS, SUM_POINTS, MAX_SUM_POINTS = 20, 56, 448
SHARPEST_BEND = 0.5  # (step/width)² at the peak, for the trapezoid rule to hold
KEPT_NATS = 15.0
PEAK_NATS = 0.01
SMALLEST_STEP = 2.0**-24
TABULATED_TOTAL = 1e8  # above this, the tabulated terms cancel too many digits
POISSON_SIZE = 1e13  # times the mean, a size that leaves no overdispersion

Curve = Callable[["Counts", Array], Array]


class Counts(Batched):
    """A block of tallies, one a row."""

    _fields: ClassVar = {"counts": 1, "n": 0, "total": 0}
    counts: Array
    values: Array
    n: Array
    total: Array

    @classmethod
    def of(cls, tally: Tally) -> Self:
        """The block, without the values that none of its members saw."""
        counts = np.atleast_2d(tally.counts)
        used = counts.any(axis=0) | (tally.values == 0)
        counts, values = counts[:, used], tally.values[used]
        return cls._of(counts=counts, values=values, n=counts.sum(axis=1), total=counts @ values)

    @property
    def mean(self) -> Array:
        return np.asarray(self.total / np.maximum(self.n, 1e-300))

    def log_profile(self, log_s: Array) -> Array:
        """The log likelihood at the best mean, for a row of dispersions each."""
        found, tabulated = np.empty(log_s.shape), self.total <= TABULATED_TOTAL
        for rows, formula in ((tabulated, Counts._tabulated), (~tabulated, Counts._direct)):
            if rows.any():
                found[rows] = formula(self if rows.all() else self[rows], log_s[rows])
        return found

    def _tabulated(self, log_s: Array) -> Array:
        lattice, places = np.unique(log_s, return_inverse=True)
        sums = thin_product(log_rise(np.exp(-2 * lattice)[:, None], self.values), self.counts.T)
        rises = sums[places.reshape(log_s.shape), np.arange(len(log_s))[:, None]]
        base = self.counts @ log_poisson(self.values, self.values)
        spread = split_entropy(np.exp(-2 * log_s), self.mean[:, None])
        return np.asarray(rises + base[:, None] - self.n[:, None] * spread)

    def _direct(self, log_s: Array) -> Array:
        row, column = np.nonzero(self.counts)
        seen, values, mean = self.counts[row, column], self.values[column], self.mean[row]
        sums = [
            np.bincount(row, seen * NegativeBinomial._of(size=size[row], mu=mean)._log_mass(values))
            for size in np.exp(-2 * log_s.T)
        ]
        return np.transpose(sums)

    def log_posterior(self, log_s: Array) -> Array:
        """The joint log density of s and the data, with the mean integrated out."""
        successes, failures = self.n[:, None] * np.exp(-2 * log_s), self.total[:, None]
        occam = log_rise(PRIOR_A, successes) + log_rise(PRIOR_B, failures)
        occam -= log_rise(PRIOR_A + PRIOR_B, successes + failures)
        return np.asarray(self.log_profile(log_s) + occam - np.exp(log_s))

    def log_posterior_of_log(self, log_s: Array) -> Array:
        """The same density, of log s."""
        return np.asarray(self.log_posterior(log_s) + log_s)

    def widest_window(self) -> Array:
        """Bounds on log s, past which no data of this size leave any mass."""
        low = -np.log1p(self.mean) / 2 - np.log1p(self.n) / 4 - np.where(self.n >= 1, 10, 16)
        return np.column_stack([low, 3.5 + np.log1p(self.n * np.log(2 + self.total)) / 2])

    def scan(self, curve: Curve, window: Array, count: int) -> tuple[Array, Array]:
        """Lattice points that cover each window, and the curve's heights there."""
        step = power_of_two_above(np.maximum(np.diff(window) / (count - 2), SMALLEST_STEP))
        points = step * (np.floor(window.mean(axis=1, keepdims=True) / step - count / 2) + 1)
        points = points + step * np.arange(count)
        return points, curve(self, points)

    def close_in(self, curve: Curve, nats: float) -> Array:
        """The window of log s in which the curve is within ``nats`` of its top."""
        window, rows = self.widest_window(), np.arange(len(self.n))
        while len(rows):
            points, heights = self[rows].scan(curve, window[rows], SEARCH_POINTS)
            kept = heights >= heights.max(axis=1, keepdims=True) - nats
            first, last = kept.argmax(axis=1), SEARCH_POINTS - 1 - kept[:, ::-1].argmax(axis=1)
            step = points[:, 1] - points[:, 0]
            window[rows, 0] = np.maximum(pick(points, first) - step, window[rows, 0])
            window[rows, 1] = np.minimum(pick(points, last) + step, window[rows, 1])
            rows = rows[(last - first < 3) & (step > SMALLEST_STEP)]
        return window

    def integrated(self) -> tuple[Array, Array, Array]:
        """Sizes and weights that stand for the posterior of r, and the log evidence."""
        window = self.close_in(Counts.log_posterior_of_log, KEPT_NATS)
        return self._summed(window, SUM_POINTS)

    def _summed(self, window: Array, count: int) -> tuple[Array, Array, Array]:
        log_s, logs = self.scan(Counts.log_posterior_of_log, window, count)
        log_total = log_sum_exp(logs)
        # Beliefs about the mean and the next count are smoothest in log(1 + scale·s²).
        scale = np.where(self.n > 0, self.mean + 1, 1e12)[:, None]
        spread = np.log1p(scale * np.exp(2 * log_s))
        nodes, weights = gauss_rule(spread, np.exp(logs - log_total[:, None]), NODES)
        evidence = np.where(self.n > 0, log_total + np.log(log_s[:, 1] - log_s[:, 0]), 0.0)
        found = scale / np.expm1(np.maximum(nodes, spread[:, :1])), weights, evidence
        # A narrow peak beside a long shoulder, towards the Poisson, needs more points.
        _, (left, middle, right) = _around_top(logs)
        rough = 2 * middle - left - right > SHARPEST_BEND
        if rough.any() and count < MAX_SUM_POINTS:
            for column, finer in zip(
                found, self[rough]._summed(window[rough], 2 * count), strict=True
            ):
                column[rough] = finer
        return found

    def peak_size(self, curve: Curve) -> Array:
        """The size at the top of a curve."""
        log_s, heights = self.scan(curve, self.close_in(curve, PEAK_NATS), SEARCH_POINTS)
        top, (left, middle, right) = _around_top(heights)
        offset = np.nan_to_num((right - left) / (4 * middle - 2 * left - 2 * right)).clip(-1, 1)
        return np.asarray(np.exp(-2 * (pick(log_s, top) + offset * (log_s[:, 1] - log_s[:, 0]))))

    def map_size(self) -> Array:
        """The size at the posterior mode of s."""
        return self.peak_size(Counts.log_posterior)

    def ml_size(self) -> Array:
        """The likeliest size: a Poisson's, unless the variance exceeds the mean."""
        squares = np.vecdot(self.counts, np.square(self.values - self.mean[:, None]))
        overdispersed = squares > self.total * (1 + 1e-12)
        poisson = POISSON_SIZE * (1 + self.mean)
        return np.asarray(amend(poisson, overdispersed, Counts.peak_size, self, Counts.log_profile))


def _around_top(heights: Array) -> tuple[Array, list[Array]]:
    """The column of each row's highest inner point, and the heights at and beside it."""
    top = heights.argmax(axis=1).clip(1, heights.shape[1] - 2)
    return top, [pick(heights, top + side) for side in (-1, 0, 1)]


@quiet
def for_each_tally(question: Callable[[Counts], Any], tally: Tally) -> Real:
    """The answers for a batch of any shape, worked out in blocks."""
    cells = 2 * SUM_POINTS + len(tally.values) / 4
    found = blockwise(lambda block: question(Counts.of(block)), tally, cells=cells)
    if tally.batch_shape:
        return found
    return tuple(plain(part[0]) for part in found) if isinstance(found, tuple) else plain(found[0])
