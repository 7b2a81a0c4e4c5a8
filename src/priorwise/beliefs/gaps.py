"""Rows with missing entries, and what a normal distribution says about those entries."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import BLOCK_CELLS, thin_product

_TABLED_COLUMNS = 14  # so few have few enough patterns to count them all


class Spread(NamedTuple):
    """A covariance matrix, its inverse, and the log of its determinant."""

    covariance: Array
    precision: Array
    log_determinant: float

    @classmethod
    def of(cls, covariance: Array) -> Spread:
        return cls(covariance, np.linalg.inv(covariance), np.linalg.slogdet(covariance).logabsdet)


@dataclass(frozen=True)
class Gaps:
    """Some ``rows`` that each lack ``size`` entries.

    ``patterns[pattern_of]`` lists each row's gaps, or its entries if those are fewer. The
    gaps' corner of the precision and the entries' corner of the covariance say the same,
    so only the smaller is inverted, once for each pattern.
    """

    rows: Array
    size: int
    lists_gaps: bool
    patterns: Array
    pattern_of: Array

    @classmethod
    def among(cls, missing: Array) -> Iterator[Gaps]:
        """The incomplete rows of a mask, in blocks of bounded size."""
        sizes, width = missing.sum(axis=1), missing.shape[1]
        for size in (np.flatnonzero(np.bincount(sizes)[1:]) + 1).tolist():
            rows, listed = np.flatnonzero(sizes == size), min(size, width - size)
            step = max(4 * BLOCK_CELLS // (listed * listed + width), 1)
            for block in np.split(rows, range(step, len(rows), step)):
                first, pattern_of = distinct_patterns(missing[block])
                patterns = np.nonzero(missing[block[first]] == (listed == size))[1]
                yield cls(
                    block, size, listed == size, patterns.reshape(len(first), listed), pattern_of
                )

    def inverses(self, spread: Spread) -> Array:
        """The inverse of each pattern's corner, on which the other methods build."""
        matrix = spread.precision if self.lists_gaps else spread.covariance
        return np.linalg.inv(matrix[self.patterns[:, :, None], self.patterns[:, None, :]])

    def filled(self, deviations: Array, spread: Spread, inverses: Array) -> Array:
        """The rows less the mean, with each gap at its expected value."""
        places = np.arange(len(self.rows))[:, None], self.patterns[self.pattern_of]
        if self.lists_gaps:
            filled = deviations.copy()
            filled[places] = 0.0
            pull = thin_product(spread.precision, filled.T).T[places]
            filled[places] = -np.einsum("rij,rj->ri", inverses[self.pattern_of], pull)
            return filled
        pull = np.zeros(deviations.shape)
        pull[places] = np.einsum("rij,rj->ri", inverses[self.pattern_of], deviations[places])
        return thin_product(spread.covariance, pull.T).T

    def doubt(self, weights: Array, spread: Spread, inverses: Array) -> Array:
        """The covariance that is left in the gaps, summed over the weighted rows."""
        whole = spread.covariance
        places = self.patterns[:, :, None] * len(whole) + self.patterns[:, None, :]
        terms = inverses * np.bincount(self.pattern_of, weights)[:, None, None]
        total = np.bincount(places.ravel(), terms.ravel(), whole.size).reshape(whole.shape)
        return np.asarray(
            total if self.lists_gaps else weights.sum() * whole - whole @ total @ whole
        )

    def log_volumes(self, spread: Spread, inverses: Array) -> Array:
        """For each row, half the log determinant of its gaps' covariance given its entries."""
        logs = (
            np.linalg.slogdet(inverses).logabsdet + (not self.lists_gaps) * spread.log_determinant
        )
        return np.asarray(logs[self.pattern_of] / 2)


def distinct_patterns(mask: Array) -> tuple[Array, Array]:
    """The position of one row for each distinct row of a mask, and which of them each row is."""
    if mask.shape[1] <= _TABLED_COLUMNS:
        keys = np.einsum("rc,c->r", mask, 1 << np.arange(mask.shape[1], dtype=np.uint16)[::-1])
        pattern_of = (np.cumsum(np.bincount(keys) > 0) - 1).take(keys)
    else:
        width = -(-mask.shape[1] // 64) * 8
        packed = np.zeros((len(mask), width), np.uint8)
        packed[:, : -(-mask.shape[1] // 8)] = np.packbits(mask, axis=1)
        keys = packed.view("u8" if width == 8 else f"V{width}")[:, 0]
        pattern_of = np.unique(keys, return_inverse=True)[1]
    chosen = np.empty(pattern_of.max(initial=-1) + 1, np.intp)
    chosen[pattern_of] = np.arange(len(mask))
    return chosen, pattern_of
