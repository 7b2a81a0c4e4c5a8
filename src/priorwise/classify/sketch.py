"""Mergeable statistics of numeric features that may have gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from priorwise.beliefs.gaps import distinct_patterns
from priorwise.models.multivariate_normal import VectorMoments
from priorwise.numerics.arrays import Array

_SMALL_GROUP = 128


@dataclass(frozen=True)
class Sketch:
    """Weighted rows, NaN in their gaps, that a normal model cannot tell from the data.

    The likelihood of rows with one cause and the same gaps depends only on their count,
    mean and scatter. A large group is therefore replaced by a few rows with those moments.
    """

    rows: Array
    weights: Array
    causes: Array

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        fields = zip(*((part.rows, part.weights, part.causes) for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    def at(self, index: Array) -> Self:
        return type(self)(self.rows[index], self.weights[index], self.causes[index])

    def condensed(self) -> Self:
        """An equal sketch in which no group is large."""
        missing = np.isnan(self.rows)
        patterns = distinct_patterns(missing)[1] if missing.any() else 0
        order, bounds = grouped(self.causes + (self.causes.max(initial=0) + 1) * patterns)
        sizes = np.diff(bounds)
        is_large = sizes > max(4 * self.rows.shape[1], _SMALL_GROUP)
        ends = zip(bounds[:-1][is_large], bounds[1:][is_large], strict=True)
        large = (order[start:stop] for start, stop in ends)
        stand_ins = [self._stand_in(group) for group in large if not missing[group[0]].all()]
        return self.joined([self.at(order[np.repeat(~is_large, sizes)]), *stand_ins])

    def _stand_in(self, group: Array) -> Self:
        """Two rows on each principal axis of the group."""
        rows = self.rows.take(group, axis=0)
        seen = ~np.isnan(rows[0])
        size = np.count_nonzero(seen)
        moments = VectorMoments.of_rows(rows if seen.all() else rows[:, seen], self.weights[group])
        # Axes are found on the scale of correlations, where no column's units swamp another's.
        widths = np.sqrt(np.maximum(np.diagonal(moments.scatter), 0))
        units = np.where(widths > 0, widths, np.inf)
        spreads, axes = np.linalg.eigh(moments.scatter / units / units[:, None])
        steps = (axes * np.sqrt(np.maximum(spreads, 0) * size / moments.count)).T * widths
        points = np.full((2 * size, len(seen)), np.nan)
        points[:, seen] = moments.mean + np.concatenate([steps, -steps])
        weights = np.full(2 * size, moments.count / (2 * size))
        return type(self)(points, weights, np.full(2 * size, self.causes[group[0]]))


def grouped(keys: Array, count: int = 0) -> tuple[Array, Array]:
    """An order that brings equal keys together, and where each key's run starts and ends."""
    if keys.max(initial=0) > max(4 * len(keys), count):
        keys = np.unique(keys, return_inverse=True)[1]
    sizes = np.bincount(keys, minlength=count)
    # NumPy sorts short integers by counting.
    order = np.argsort(keys.astype(np.min_scalar_type(len(sizes))), kind="stable")
    return order, np.cumulative_sum(sizes, include_initial=True)


def mean_and_variance(rows: Array, weights: Array) -> tuple[Array, Array]:
    """Those of each column's entries that are present; both are 0 if none is."""
    seen = ~np.isnan(rows)
    count = np.maximum(weights @ seen, 1e-300)
    mean = weights @ np.where(seen, rows, 0.0) / count
    return mean, weights @ np.square(np.where(seen, rows - mean, 0.0)) / count
