"""Revenue per user: most spend nothing, and a few spend a skewed amount."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import BetaPrime, Discrete, Gamma, Univariate
from priorwise.beliefs.mixture import mix
from priorwise.errors import NoAnswerError
from priorwise.models.base import DataFacts, Method, Model, checked_method, require_totals
from priorwise.models.normal import moments_of_totals
from priorwise.models.statistics import Moments
from priorwise.numerics.arrays import Real, quiet
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import (
    COUNT,
    POSITIVE,
    SHAPE,
    Domain,
    numbers,
    require,
    require_answer,
    within,
)

SPEND = Domain(0.0, 1e150, "0 or more, up to 1e150 (with refunds, use the normal model)")


class RevenueModel(Model):
    """The share who buy, times their mean spend.

    The share has Jeffreys' prior. Spend is Gamma, with its spread shrunk towards that
    of an exponential. Their product is a scaled beta prime.

    >>> shop = RevenueModel().update(count=1000, buyers=20, mean=50, variance=900)
    >>> [round(end, 2) for end in shop.posterior.interval()]
    [0.59, 1.7]
    """

    name, quantity = "revenue", "revenue per user"
    statistics: Moments

    def __init__(self) -> None:
        self._start(Moments(), None)

    def arguments(self) -> dict[str, Any]:
        return {}

    def update(
        self,
        data: Any = None,
        *,
        count: ArrayLike | None = None,
        buyers: ArrayLike | None = None,
        mean: ArrayLike | None = None,
        variance: ArrayLike | None = None,
    ) -> Self:
        """Add each user's spend, or totals; ``mean`` and ``variance`` are of the buyers."""
        require_totals(data, count=count, buyers=buyers, mean=mean, variance=variance)
        if data is not None:
            spend = np.atleast_1d(numbers("data", data, SPEND))
            return self._adding(Moments.of_values(spend, spend > 0))
        seen = moments_of_totals(
            numbers("count", count, COUNT), numbers("buyers", buyers, COUNT), mean, variance
        )
        require(
            "buyers",
            seen.weight,
            seen.weight <= seen.count,
            "cannot exceed `count`",
            "Are the two swapped?",
        )
        require(
            "mean",
            seen.mean,
            (seen.mean > 0) | (seen.weight == 0),
            "must be above 0 where there are buyers",
        )
        return self._adding(seen)

    @property
    def n(self) -> Real:
        return self.statistics.count

    def _spend(self) -> tuple[Real, Real]:
        """The squared coefficient of variation of spend, and the shape of its mean."""
        seen = self.statistics
        require_answer(
            seen.weight > 0, "nobody has bought yet, so nothing says how much buyers spend."
        )
        spread = (seen.squares / seen.mean**2 + 4) / (seen.weight + 3)
        return spread, seen.weight / spread

    def _share(self) -> Real:
        return (self.statistics.weight + 0.5) / (self.n + 1)

    @property
    @quiet
    def posterior(self) -> BetaPrime:
        a, b, scale = blockwise(RevenueModel._posterior_parameters, self)
        a, b = within("a", a, SHAPE), within("b", b, SHAPE)
        return BetaPrime._of(a=a, b=b, scale=within("scale", scale, POSITIVE))

    def _posterior_parameters(self) -> tuple[Real, Real, Real]:
        seen, (_, shape) = self.statistics, self._spend()
        # The Gamma that has the mean and variance of the share's Beta.
        share_shape = (seen.weight + 0.5) * (self.n + 2) / (self.n - seen.weight + 0.5)
        return share_shape, shape, self._share() / share_shape * shape * seen.mean

    @property
    def log_evidence(self) -> Real:
        raise NoAnswerError("evidence needs a proper prior, and the revenue model's is improper.")

    def data_facts(self) -> DataFacts:
        return DataFacts("zeros and amounts together", {"size": self.n})

    def _maximum_likelihood(self) -> Real:
        return np.divide(self.statistics.weight * self.statistics.mean, self.n)

    def predictive(self, method: Method = "bayes") -> Univariate:
        """What the next user spends: nothing, or an amount."""
        seen, (spread, shape) = self.statistics, self._spend()
        amount: Univariate
        if checked_method(method) == "bayes":
            share = self._share()
            amount = BetaPrime(1 / spread, shape, spread * shape * seen.mean)
        else:
            share = seen.weight / self.n
            amount = Gamma(1 / spread, rate=share / (spread * self._plug_in(method)))
        weights = np.stack([1 - share, share], axis=-1)
        return mix([Discrete([[0.0]]), amount[..., None]], weights)
