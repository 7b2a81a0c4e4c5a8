"""The beta negative binomial distribution and its mixtures: the next overdispersed count."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.lattice import Lattice
from priorwise.beliefs.mixture import CountMixture
from priorwise.numerics.arrays import (
    TIE,
    Array,
    Flags,
    Real,
    Shape,
    amend,
    branch,
    last_axis,
    pick,
    plain,
    quiet,
    rows_of,
    where,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import SHAPE, numbers
from priorwise.numerics.kernels import LogitBeta, normal_quantile
from priorwise.numerics.race import chance_below
from priorwise.numerics.special import log_beta_occam, log_binomial

SUMMED_COUNTS = 16_384  # beyond this, integrals are cheaper than the sum
SMALLEST_REST = 1e-5  # an upper tail below this loses digits as 1 − the sum


class BetaNegativeBinomial(Lattice):
    """The failures before ``size`` successes, where the success rate is Beta(a, b).

    The mean needs a > 1, the variance a > 2.

    >>> BetaNegativeBinomial(size=2, a=4, b=3).mean()
    2.0
    """

    _fields: ClassVar = {"size": 0, "a": 0, "b": 0}
    size: Real
    a: Real
    b: Real

    def __init__(self, *, size: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
        self._hold(
            size=numbers("size", size, SHAPE), a=numbers("a", a, SHAPE), b=numbers("b", b, SHAPE)
        )

    @quiet
    def mean(self) -> Real:
        return plain(self.size * self.b / np.maximum(self.a - 1, 0.0))

    @quiet
    def variance(self) -> Real:
        mean = self.mean()
        spread = mean * (1 + mean / self.size) * (self.size + abs(self.a - 1))
        return plain(spread / np.maximum(self.a - 2, 0.0))

    def _log_mass(self, k: Real) -> Real:
        size, a, b = self.size, self.a, self.b
        total = a + b + size + k
        at_mean = log_binomial(size, k, (a + size) / total, (b + k) / total)
        return at_mean - np.log1p(k / size) + log_beta_occam(a, b, size, k)

    def _masses(self, length: int) -> Array:
        """The probabilities of the first counts, on a new last axis, from their ratios."""
        size, a, b = (last_axis(v) for v in (self.size, self.a, self.b))
        k = np.arange(-1.0, length - 1)
        logs = size + k
        logs *= (b + k) / (k + 1)
        logs /= size + a + b + k
        np.log(logs, out=logs)
        logs[..., 0] = self._log_mass(0.0)
        return np.asarray(np.exp(np.cumsum(logs, axis=-1, out=logs), out=logs))

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        return blockwise(_tail_by_integral, self, k, upper, cells=200)

    def _lean(self, k: Real) -> Real:
        return (self.size + k) * (self.b + k) / np.maximum(self.a - 1, 0.0)

    def _cumulant(self, t: Real) -> Real:
        def listed(belief: Lattice, t: Real) -> Real:
            return belief._listed(1e-11, lambda counts, t: counts._cumulant(t), t)

        return branch((t < 0) & (self.a > 1), listed, lambda *_: np.inf, self, t)

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        odds = np.divide(rng.standard_gamma(self.b, size), rng.standard_gamma(self.a, size))
        return rng.poisson(np.minimum(odds * rng.standard_gamma(self.size, size), 9e18))


def _tail_by_integral(belief: BetaNegativeBinomial, k: Real, upper: Flags) -> Real:
    """At most k fail when the rate is above a Beta(size, k + 1) variable."""
    rate, rank = (belief.a, belief.b), (belief.size, k + 1)
    first = [where(upper, x, y) for x, y in zip(rate, rank, strict=True)]
    second = [where(upper, y, x) for x, y in zip(rate, rank, strict=True)]
    return chance_below(LogitBeta(*first), LogitBeta(*second))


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
        if np.any(lost) and not np.ndim(lost):
            return super()._locate(below, above)
        if np.any(lost):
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
