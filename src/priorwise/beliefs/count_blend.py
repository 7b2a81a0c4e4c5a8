"""A mixture of beta negative binomials, answered from the list of its first counts."""

from collections.abc import Callable

import numpy as np

from priorwise.beliefs.beta_negative_binomial import BetaNegativeBinomial
from priorwise.beliefs.lattice import Lattice
from priorwise.beliefs.mixture import CountMixture
from priorwise.numerics.arrays import (
    TIE,
    Array,
    Flags,
    Real,
    amend,
    any_of,
    last_axis,
    pick,
    rows_of,
    where,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.kernels import normal_quantile

SUMMED_COUNTS = 16_384  # beyond this, integrals are cheaper than the sum
SMALLEST_REST = 1e-5  # an upper tail below this loses digits as 1 − the sum


class CountBlend(CountMixture):
    """A mixture of beta negative binomials, which sums its first counts where that is quick."""

    _cells = 16  # the lists are built in blocks of their own

    def _family(self) -> BetaNegativeBinomial:
        (family,) = self.parts
        assert isinstance(family, BetaNegativeBinomial)
        return family

    def _masses(self, length: int) -> Array:
        return np.asarray(
            np.einsum("...n,...nk->...k", self.weights, self._family()._masses(length))
        )

    def _from_list(
        self, top: Real, question: Callable[..., Array], answers: int, *args: Real
    ) -> list[Real]:
        """Put a question to the probabilities of 0 to ``top``; NaN where they are too many."""
        shape = np.broadcast_shapes(self.batch_shape, *map(np.shape, (top, *args)))
        # Members whose lists have about the same length share a block.
        lengths = np.broadcast_to(np.ceil(2 ** (np.ceil(2 * np.log2(top + 4)) / 2)), shape)
        found = np.full((*shape, answers), np.nan)
        for length in np.unique(lengths[lengths <= SUMMED_COUNTS]).astype(int):
            rows = lengths == length

            def block(belief: CountBlend, *args: Real, length: int = length) -> Array:
                return question(belief._masses(length), *args)

            own = [rows_of(value, rows, shape) for value in (self, *args)]
            found[rows] = blockwise(block, *own, cells=length * self.weights.shape[-1] / 2)
        return list(np.moveaxis(found, -1, 0))

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        below, _ = self._from_list(k, _sums_to, 2, k)
        tail = where(upper, 1 - below, np.minimum(below, 1.0))
        lost = np.isnan(below) | (upper & (tail < SMALLEST_REST))
        return amend(tail, lost, CountMixture._tail, self, k, upper)

    _tail = Lattice._tail

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        k = np.maximum(np.floor(x), 0)
        below, surplus = self._from_list(k, _sums_to, 2, k)
        surplus = where(x < 0, 0.0, surplus + (x - k) * below) + np.zeros(np.shape(below))
        lost = np.logical_not(1 - below > SMALLEST_REST)
        return (
            amend(surplus, lost, lambda *args: CountMixture._partial_means(*args)[0], self, x),
            amend(
                surplus + self.mean() - x,
                lost,
                lambda *args: CountMixture._partial_means(*args)[1],
                self,
                x,
            ),
        )

    def _skewness(self) -> Real:
        return 2 * self.standard_deviation() / self.mean() - 1 / self.standard_deviation()

    def _locate(self, below: Real, above: Real) -> tuple[Real, Real, Real]:
        z = np.maximum(normal_quantile(below, above), 0)
        reach = z + 0.3 + np.clip(self._skewness(), 0, 3) * z * z / 5
        top = where(above > SMALLEST_REST, self.mean() + reach * self.standard_deviation(), np.inf)
        found = self._from_list(top, _first_reaching, 3, below)
        lost = np.isnan(found[0])
        if any_of(lost) and not np.ndim(lost):
            return super()._locate(below, above)
        if any_of(lost):
            rest = (rows_of(value, lost, lost.shape) for value in (self, below, above))
            for column, values in zip(found, Lattice._locate(*rest), strict=True):
                column[lost] = values
        return found[0], found[1], found[2]


def _sums_to(masses: Array, k: Real) -> Array:
    """P(K ≤ k) and E[(k − K)⁺]."""
    below = np.cumsum(masses, axis=-1)
    index = np.asarray(k, np.intp)
    return np.stack([pick(below, index), pick(np.cumsum(below, axis=-1) - below, index)], axis=-1)


def _first_reaching(masses: Array, level: Real) -> Array:
    """The first count whose cdf reaches the level, its excess and its probability, or NaN."""
    excess = np.cumsum(masses, axis=-1) - last_axis(level)
    reached = excess >= -TIE * last_axis(level)
    k = reached.argmax(axis=-1)
    count = np.where(reached[..., -1], k, np.nan)
    return np.stack([count, pick(excess, k), pick(masses, k)], axis=-1)
