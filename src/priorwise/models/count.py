"""Counts that may vary more than a Poisson's."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from priorwise.beliefs import BetaPrime, NegativeBinomial, Univariate
from priorwise.beliefs.beta_negative_binomial import BetaNegativeBinomial
from priorwise.beliefs.blend import Blend, Quadrature
from priorwise.beliefs.count_blend import CountBlend
from priorwise.beliefs.weights import frozen
from priorwise.errors import InputError
from priorwise.models.base import DataFacts, Method, Model, checked_method, require_totals
from priorwise.models.dispersion import PRIOR_A, PRIOR_B, Counts, for_each_tally
from priorwise.models.statistics import Tally
from priorwise.numerics.arrays import Array, Real, last_axis, plain
from priorwise.numerics.checks import Domain, whole_numbers

EXACT_COUNT = Domain(0.0, 1e15, "a count: 0 or more (up to 1e15)")


class CountModel(Model):
    """Negative binomial counts, such as daily demand. The posterior is about their mean μ.

    The variance is μ + μ²/r. The size r is integrated out by quadrature, to 1e-4 of a
    posterior standard deviation, under r^(−½) ~ Exponential(1) and
    p(μ | r) ∝ μ^(−½)(1 + μ/r)^(−3). The "map" and "ml" predictives plug in r as well.

    >>> demand = CountModel().update([3, 0, 12, 5, 1, 9, 2, 4])
    >>> demand.estimate("ml"), demand.predictive().icdf(0.9)
    (4.5, 9.0)
    """

    name, quantity = "count", "mean count"
    statistics: Tally

    def __init__(self) -> None:
        self._start(Tally(np.zeros(1)), None)

    def arguments(self) -> dict[str, Any]:
        return {}

    def update(self, data: Any = None, *, counts: Mapping[Any, ArrayLike] | None = None) -> Self:
        """Add counts, or how often each was seen, as ``counts={value: n}``."""
        require_totals(data, counts=counts)
        if counts is None:
            return self._adding(_tally_of(np.atleast_1d(whole_numbers("data", data, EXACT_COUNT))))
        if not hasattr(counts, "items"):
            raise InputError(
                "`counts` must map each value to how often it was seen, such as {0: 7, 1: 2}. "
                "Give raw counts as the first argument."
            )
        values = [value for value, _ in counts.items()]
        checked = whole_numbers("a key of counts", values, EXACT_COUNT)
        return self._adding(Tally.of_counts(np.unique(checked), counts))

    @property
    def n(self) -> Real:
        return self.statistics.total

    def _sum(self) -> Real:
        return plain(self.statistics.counts @ self.statistics.values)

    def data_facts(self) -> DataFacts:
        counts, values = self.statistics.counts, self.statistics.values
        facts = {
            "size": self.n,
            "sum": self._sum(),
            "repeats": scipy.special.xlogy(counts, counts).sum(axis=-1),
            "factorials": counts @ scipy.special.gammaln(values + 1),
        }
        return DataFacts("the probability of outcomes", facts)

    def _maximum_likelihood(self) -> Real:
        return np.divide(self._sum(), self.n)

    def _integrated(self) -> tuple[Array, Array, Real]:
        """Sizes r, their posterior weights, and the log evidence."""
        found: tuple[Array, Array, Real] = self._remember(
            "integrated", lambda: for_each_tally(Counts.integrated, self.statistics)
        )
        return found

    def _rate_shapes(self) -> tuple[Array, Array, Array]:
        """Each size r, with the Beta posterior of r/(r + μ) under it."""
        size = self._integrated()[0]
        failures = np.broadcast_to(last_axis(self._sum() + PRIOR_B), size.shape)
        return size, last_axis(self.n) * size + PRIOR_A, failures

    def _mixed(self, kind: type[_OverSizes], family: Univariate) -> Univariate:
        weights = frozen(self._integrated()[1])
        return kind._of(
            weights=weights, parts=(family,), shared=False, finite_moments=2.0 * (self.n > 0)
        )

    @property
    def posterior(self) -> Univariate:
        size, a, b = self._rate_shapes()
        return self._mixed(MeanCount, BetaPrime._of(a=b, b=a, scale=size))

    @property
    def log_evidence(self) -> Real:
        return self._integrated()[2] + 0.0

    def predictive(self, method: Method = "bayes") -> Univariate:
        """The next count."""
        if checked_method(method) == "bayes":
            size, a, b = self._rate_shapes()
            return self._mixed(NextCount, BetaNegativeBinomial._of(size=size, a=a, b=b))
        mean = self._plug_in(method)
        question = Counts.map_size if method == "map" else Counts.ml_size
        return NegativeBinomial._of(size=for_each_tally(question, self.statistics), mu=mean)


class _OverSizes(Quadrature):
    """A mixture over the size r. With no data it has no mean."""

    _fields: ClassVar = {"weights": 1, "parts": 1, "finite_moments": 0}


class MeanCount(_OverSizes, Blend):
    """The belief about the mean count."""


class NextCount(_OverSizes, CountBlend):
    """The belief about the next count."""


def _tally_of(data: Array) -> Tally:
    if data.ndim == 1:
        values, counts = np.unique(data, return_counts=True)
        return Tally(values, 1.0 * counts)
    values = np.unique(data)
    return Tally.of_positions(values, np.searchsorted(values, data))
