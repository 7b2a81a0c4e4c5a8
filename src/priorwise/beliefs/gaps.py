"""Rows with missing entries, and what a normal distribution says about those entries."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import BLOCK_CELLS, thin_product


@dataclass(frozen=True)
class Gaps:
    """Some ``rows`` that each lack equally many entries: those in ``patterns[pattern_of]``."""

    rows: Array
    patterns: Array
    pattern_of: Array

    @classmethod
    def among(cls, missing: Array) -> Iterator["Gaps"]:
        """The incomplete rows of a mask, in blocks of bounded size."""
        sizes = missing.sum(axis=1)
        for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1:
            rows = np.flatnonzero(sizes == size)
            step = max(4 * BLOCK_CELLS // (size * size + missing.shape[1]), 1)
            for block in np.split(rows, range(step, len(rows), step)):
                first, pattern_of = distinct_patterns(missing[block])
                yield cls(block, np.nonzero(missing[block[first]])[1].reshape(-1, size), pattern_of)

    @property
    def size(self) -> int:
        """The number of entries that each row lacks."""
        return int(self.patterns.shape[1])

    def filled(self, deviations: Array, precision: Array) -> tuple[Array, Array]:
        """Rows less the mean, with each gap at its expected value; and the gaps' covariance.

        Given the rest of a row, its gaps have their own corner of ``precision``, so only
        that small matrix is inverted, once for each pattern.
        """
        covariance = np.linalg.inv(precision[self.patterns[:, :, None], self.patterns[:, None, :]])
        places = np.arange(len(self.rows))[:, None], self.patterns[self.pattern_of]
        filled = deviations.copy()
        filled[places] = 0.0
        pull = thin_product(precision, filled.T).T[places]
        filled[places] = -np.einsum("rij,rj->ri", covariance[self.pattern_of], pull)
        return filled, covariance


def distinct_patterns(mask: Array) -> tuple[Array, Array]:
    """The position of one row for each distinct row of a mask, and which of them each row is."""
    width = -(-mask.shape[1] // 64) * 8
    packed = np.zeros((len(mask), width), np.uint8)
    packed[:, : -(-mask.shape[1] // 8)] = np.packbits(mask, axis=1)
    keys, pattern_of = np.unique(
        packed.view("u8" if width == 8 else f"V{width}")[:, 0], return_inverse=True
    )
    chosen = np.empty(len(keys), np.intp)
    chosen[pattern_of] = np.arange(len(mask))
    return chosen, pattern_of
