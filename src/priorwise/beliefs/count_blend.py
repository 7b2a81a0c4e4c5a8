"""A mixture of beta negative binomials, answered from the list of its first counts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from priorwise.beliefs.base import Univariate
from priorwise.beliefs.beta_negative_binomial import BetaNegativeBinomial
from priorwise.beliefs.discrete import Discrete
from priorwise.beliefs.lattice import Lattice
from priorwise.beliefs.mixture import CountMixture, weighed_lists
from priorwise.numerics.arrays import (
    TIE,
    Array,
    Flags,
    Real,
    all_of,
    amend,
    any_of,
    last_axis,
    power_of_two_above,
    rows_of,
    where,
)
from priorwise.numerics.blocks import blockwise, by_length
from priorwise.numerics.kernels import normal_quantile
from priorwise.numerics.lists import log_sum_exp, pick
from priorwise.numerics.summation import octave_rule

SUMMED_COUNTS = 16_384  # beyond this, integrals are cheaper than the sum
FADED_NATS = 30
HEAD_DEVIATIONS = 8  # a search lists the counts this far, and samples the octaves beyond
TAIL_OCTAVES, CHECKED_OCTAVES, TAIL_NODES = 20, 4, 10
SMALLEST_REST = 1e-5  # an upper tail below this loses digits as 1 − the sum


class CountBlend(CountMixture):
    """A mixture of beta negative binomials, which sums its first counts where that is quick."""

    _cells = 16  # the lists are built in blocks of their own

    def _family(self) -> BetaNegativeBinomial:
        (family,) = self.parts
        assert isinstance(family, BetaNegativeBinomial)
        return family

    def _far_masses(self, counts: Array) -> Array:
        return weighed_lists(self.weights, self._family()._far_masses(counts))

    def _from_list(self, top: Real, question: Callable[..., Array], *args: Real) -> list[Real]:
        """Put a question to the probabilities of 0 to ``top``; NaN where they are too many."""

        def block(belief: CountBlend, top: Real, *args: Real) -> Array:
            return question(belief._masses(int(np.max(top, initial=0)) + 2), *args)

        listed = top <= SUMMED_COUNTS
        top = where(listed, top, 0.0)
        args = tuple(where(listed, arg, 0.0) for arg in args)
        found = by_length(block, top, self, top, *args, cells=self.weights.shape[-1] / 2)
        return [where(listed, column, np.nan) for column in np.moveaxis(found, -1, 0)]

    def _masses_at(self, counts: Array) -> Array:
        if (top := counts.max(initial=0)) > 4 * counts.shape[-1]:
            return super()._masses_at(counts)
        masses = self._masses(int(top) + 1)
        return np.asarray(
            pick(masses if masses.ndim == 1 else masses[:, None], counts.astype(np.intp))
        )

    def abridging(self, questions: Callable[[Univariate, Univariate], Any]) -> Any:
        mean, variance = self.moments()
        head = power_of_two_above(np.maximum(mean + HEAD_DEVIATIONS * variance**0.5, 64))
        if not all_of(head <= SUMMED_COUNTS):
            return None

        def block(belief: CountBlend, head: Real) -> Any:
            start = int(np.max(head, initial=64))
            first = belief._masses(start * 2**CHECKED_OCTAVES)

            def with_tail(listed_octaves: int) -> Discrete:
                listed = start * 2**listed_octaves
                octaves, nodes = TAIL_OCTAVES - listed_octaves, TAIL_NODES - (listed_octaves > 0)
                counts, weights = octave_rule(listed, octaves, nodes)
                far = blockwise(lambda b: b._far_masses(counts), belief, cells=10 * len(counts))
                masses = np.concatenate([first[..., :listed], far * weights], axis=-1)
                return Discrete.from_weights(np.r_[:listed, counts], masses)

            return questions(with_tail(0), with_tail(CHECKED_OCTAVES))

        return by_length(block, head, self, head, cells=2, threads=False)

    def _cumulant(self, t: Real) -> Real:
        mean = self.mean()
        top = where((t < 0) & (mean < np.inf), mean - FADED_NATS / t, np.inf)
        (log_expectation,) = self._from_list(top, _log_expectation, t)
        lost = np.logical_not(np.isfinite(log_expectation))
        return amend(log_expectation - t * mean, lost, CountMixture._cumulant, self, t)

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        below, _ = self._from_list(k, _sums_to, k)
        tail = where(upper, 1 - below, np.minimum(below, 1.0))
        lost = np.isnan(below) | (upper & (tail < SMALLEST_REST))
        return amend(tail, lost, CountMixture._tail, self, k, upper)

    _tail = Lattice._tail

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        k = np.maximum(np.floor(x), 0)
        below, surplus = self._from_list(k, _sums_to, k)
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
        found = self._from_list(top, _first_reaching, below)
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


def _log_expectation(masses: Array, t: Real) -> Array:
    """log E[exp(t·K)]."""
    return last_axis(log_sum_exp(np.log(masses) + last_axis(t) * np.arange(masses.shape[-1])))


def _first_reaching(masses: Array, level: Real) -> Array:
    """The first count whose cdf reaches the level, its excess and its probability, or NaN."""
    excess = np.cumsum(masses, axis=-1) - last_axis(level)
    reached = excess >= -TIE * last_axis(level)
    k = reached.argmax(axis=-1)
    count = np.where(reached[..., -1], k, np.nan)
    return np.stack([count, pick(excess, k), pick(masses, k)], axis=-1)
