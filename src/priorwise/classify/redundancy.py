"""Numeric features that only repeat others: copies, changes of units, totals.

Every cause fits such a column perfectly, and the cause with most rows is surest of it.
Left in, it would favour that cause for no reason.
"""

from dataclasses import dataclass

import numpy as np

from priorwise.models.multivariate_normal import VectorMoments
from priorwise.numerics.arrays import Array

EXACT = 1e-10
"""The share of a column's variance that rounding may leave unexplained."""
CONVINCING_ROWS = 20


@dataclass(frozen=True)
class Relation:
    """Σ coefficient·feature is ``total`` in every row, so the last feature adds nothing."""

    features: Array
    coefficients: Array
    total: float

    def fill(self, columns: Array) -> None:
        """Where just one of its features is missing, work that one out in place."""
        values = columns[self.features]
        missing = np.isnan(values)
        rows = np.flatnonzero(missing.sum(axis=0) == 1)
        which = missing[:, rows].argmax(axis=0)
        rest = self.total - self.coefficients @ np.nan_to_num(values[:, rows])
        columns[self.features[which], rows] = rest / self.coefficients[which]

    def holds(self, columns: Array, weights: Array) -> bool:
        """Whether it is exact, in too many rows for that to be chance."""
        values = columns[self.features]
        errors = self.coefficients @ values - self.total
        tested = ~np.isnan(errors)
        always = (tested | np.isnan(values).all(axis=0)).all()
        count = weights[tested].sum()
        enough = count > len(values) + (0.5 if always else CONVINCING_ROWS)
        size = self.coefficients @ self.coefficients
        return bool(enough and weights[tested] @ errors[tested] ** 2 <= EXACT * count * size)


def relations_among(columns: Array, weights: Array) -> list[Relation]:
    """The relations among standardised features (rows of ``columns``), filling gaps by each."""
    found: list[Relation] = []
    for candidates in (_copies, _combinations):
        kept = np.array(independent(len(columns), found))
        for proposal in candidates(columns[kept], weights):
            relation = Relation(kept[proposal.features], proposal.coefficients, proposal.total)
            if relation.holds(columns, weights):
                relation.fill(columns)
                found.append(relation)
    return found


def independent(count: int, relations: list[Relation]) -> list[int]:
    """The features that no relation makes redundant."""
    return sorted(set(range(count)) - {relation.features[-1] for relation in relations})


def _copies(columns: Array, weights: Array) -> list[Relation]:
    """Pairs on one straight line wherever both are present. This needs no complete row."""
    seen, values = 1.0 * ~np.isnan(columns), np.nan_to_num(columns)
    weighted = values * weights
    count = np.maximum((seen * weights) @ seen.T, 1e-300)
    mean = weighted @ seen.T / count
    variance = (weighted * values) @ seen.T / count - mean**2
    covariance = weighted @ values.T / count - mean * mean.T
    varied = np.minimum(variance, variance.T) > EXACT
    same = np.tril(varied & (covariance**2 >= (1 - EXACT) * variance * variance.T), -1)
    same &= count > np.minimum(CONVINCING_ROWS, np.diagonal(count) - 0.5)
    relations = []
    for copy in np.flatnonzero(same.any(axis=1))[::-1]:
        first = same[copy].argmax()
        slope = covariance[copy, first] / variance[first, copy]
        total = mean[copy, first] - slope * mean[first, copy]
        relations.append(Relation(np.array([first, copy]), np.array([-slope, 1.0]), total))
    return relations


def _combinations(columns: Array, weights: Array) -> list[Relation]:
    """The directions in which complete rows do not vary, each ending on its own feature."""
    whole = ~np.isnan(columns).any(axis=0)
    moments = VectorMoments.of_rows(columns.T[whole], weights[whole])
    if moments.count < len(columns) + 1.5:  # so few rows always lie in a plane
        return []
    spreads, axes = np.linalg.eigh(moments.scatter / moments.count)
    flat = axes[:, spreads < EXACT].T
    for done in range(len(flat)):
        last = np.flatnonzero(abs(flat[done:]).max(axis=0) > 1e-6)[-1]
        best = done + abs(flat[done:, last]).argmax()
        pivot, flat[best] = flat[best] / flat[best, last], flat[done]
        flat -= flat[:, [last]] * pivot
        flat[done] = pivot
    supports = [np.flatnonzero(abs(direction) > 1e-6) for direction in flat]
    return [
        Relation(features, direction[features], direction[features] @ moments.mean[features])
        for features, direction in zip(supports, flat, strict=True)
    ]
