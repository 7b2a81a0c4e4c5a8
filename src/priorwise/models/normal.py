"""Measurements around one unknown mean."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Belief, Normal, NormalInverseGamma, StudentT, Univariate
from priorwise.beliefs.continuous import Continuous
from priorwise.errors import InputError, NoAnswerError
from priorwise.models.base import NO_PRIOR, DataFacts, Method, checked_method, require_totals
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.statistics import Moments
from priorwise.numerics.arrays import Real, any_of, plain, quiet, where
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import (
    COUNT,
    NON_NEGATIVE,
    Domain,
    common_shape,
    numbers,
    require,
    require_answer,
)
from priorwise.numerics.special import LOG_SQRT_2PI, log_gamma_occam

MEASUREMENT = Domain(-1e150, 1e150, "a finite number (at most 1e150 in size)")
SPREAD = Domain(1e-150, 1e150, "above 0 (from 1e-150 to 1e150)")
NO_SPREAD = (
    "the spread is unknown until there are two different values. Give a prior, or more data."
)


class NormalModel(OneParameterModel):
    """Normal measurements, or estimates with standard errors, of one unknown mean.

    Unless ``sigma`` or standard errors are given, the spread is unknown too. The default
    prior is then 1/σ², and a `NormalInverseGamma` is conjugate. Otherwise the default is
    flat, and a `Normal` is conjugate. Any other belief serves as a prior on the mean.

    >>> NormalModel().update([9, 10, 11, 14]).posterior
    StudentT(df=3, loc=11, scale=1.08012)
    >>> NormalModel(Normal(0, 3)).update(estimate=10, standard_error=4).posterior
    Normal(mu=3.6, sigma=2.4)
    """

    name, quantity, conjugate = "normal", "mean", Normal
    statistics: Moments
    sigma: float | None
    spread_known: bool | None
    """None until the first data show which kind they are."""

    def __init__(self, prior: Belief | None = None, sigma: float | None = None) -> None:
        joint = isinstance(prior, NormalInverseGamma)
        if sigma is not None:
            sigma = numbers("sigma", sigma, SPREAD)
            require(
                "sigma",
                sigma,
                isinstance(sigma, float),
                "must be one number",
                "Use standard_error=.",
            )
            require("sigma", sigma, not joint, "cannot be given with a prior on the variance")
        self._start(
            Moments(),
            prior if prior is None or joint else self._checked(prior),
            sigma=sigma,
            spread_known=False if joint else None if sigma is None else True,
        )

    def arguments(self) -> dict[str, Any]:
        return {"prior": self.prior, "sigma": self.sigma}

    def _likelihood_settings(self) -> list[Any]:
        return [self.sigma]

    def update(
        self,
        data: Any = None,
        *,
        count: ArrayLike | None = None,
        mean: ArrayLike | None = None,
        variance: ArrayLike | None = None,
        estimate: ArrayLike | None = None,
        standard_error: ArrayLike | None = None,
    ) -> Self:
        """Add raw values, their totals (``variance`` divides by n − 1), or an estimate.

        An estimate that pools several, weighted by precision, may say how many in ``count``.
        """
        if estimate is not None or standard_error is not None:
            other = next((v for v in (data, mean, variance) if v is not None), None)
            require_totals(other, estimate=estimate, standard_error=standard_error)
            error = numbers(
                "standard_error", standard_error, SPREAD._replace(high=np.inf, words="above 0")
            )
            informative = error < SPREAD.high  # an infinite error stands for no estimate
            value = numbers("estimate", estimate, MEASUREMENT)
            pooled = 1.0 if count is None else numbers("count", count, COUNT)
            common_shape(estimate=value, standard_error=error, count=pooled)
            require("count", pooled, np.less(informative, pooled + 1e-9), "must be 1 or more")
            single = Moments(1.0 * informative, 1.0 * informative, value)
            seen = _with_known_spread(single, where(informative, error, 1.0))
            seen = Moments(**seen.arguments() | {"count": pooled * informative})
            return self._of_kind(True)._adding(seen)
        if data is None and variance is None and self.sigma is not None:
            variance = 0.0
        require_totals(data, count=count, mean=mean, variance=variance)
        if data is None:
            size = numbers("count", count, COUNT)
            seen = moments_of_totals(size, size, mean, variance)
        else:
            seen = Moments.of_values(np.atleast_1d(numbers("data", data, MEASUREMENT)))
        if self.sigma is None:
            return (self._of_kind(False) if any_of(seen.count) else self)._adding(seen)
        return self._adding(_with_known_spread(seen, self.sigma))

    def merge(self, other: Self) -> Self:
        kind = getattr(other, "spread_known", None)
        return OneParameterModel.merge(self if kind is None else self._of_kind(kind), other)

    def _of_kind(self, spread_known: bool) -> Self:
        if self.spread_known not in (None, spread_known):
            raise InputError(
                "Estimates with standard errors cannot join data or a prior whose spread is "
                "unknown. Give every update a `standard_error`, or none."
            )
        return self._with(spread_known=spread_known)

    @property
    def n(self) -> Real:
        return self.statistics.count

    def data_facts(self) -> DataFacts:
        seen = self.statistics
        if self.spread_known and self.sigma is None:
            facts = {"size": seen.count, "mean": seen.mean, "precision": seen.weight}
            return DataFacts("the density of estimates", facts)
        squares = seen.squares * (self.sigma or 1.0) ** 2
        facts = {"size": seen.count, "sum": seen.count * seen.mean, "spread": squares}
        return DataFacts("the density of measurements", facts)

    @property
    def _learns_spread(self) -> bool:
        return self.spread_known is False

    @property
    def joint(self) -> NormalInverseGamma:
        """The joint posterior of the mean and the variance, when the spread is unknown."""
        if self.spread_known or not isinstance(self.prior, NormalInverseGamma | None):
            raise InputError(
                "`joint` needs an unknown spread, and the default or a conjugate prior."
            )
        seen, prior = self.statistics, self.prior
        if prior is None:
            self._require_spread()
            shape, merged = (seen.count - 1) / 2, seen
        else:
            shape = prior.shape + seen.count / 2
            merged = Moments(0.0, prior.count, prior.mu, 2 * prior.scale) + seen
        return NormalInverseGamma._of(
            mu=merged.mean, count=merged.weight, shape=shape, scale=merged.squares / 2
        )

    def _has_spread(self) -> Any:
        seen = self.statistics
        return (seen.count > 1) & (seen.squares > seen.count * (4e-16 * seen.mean) ** 2)

    def _require_spread(self) -> None:
        # With no data at all, a proper prior on the mean is itself the answer.
        require_answer(self._has_spread() | ((self.n == 0) & (self.prior is not None)), NO_SPREAD)

    def _is_conjugate(self, belief: Any) -> bool:
        if self._learns_spread:
            return isinstance(belief, NormalInverseGamma | None)
        return isinstance(belief, Normal | None)

    def _weigh(self) -> tuple[Univariate, Real]:
        if self._learns_spread and not self._is_conjugate(self.prior):
            self._require_spread()
        return super()._weigh()

    def _require_possible(self) -> None:
        """No data are impossible here, and too few for a spread are not yet a fault."""

    def misfit(self, theta: Real) -> Real:
        seen = self.statistics
        distance = seen.weight * np.square(theta - seen.mean)
        if not self._learns_spread:
            return distance / 2
        # With σ² integrated out under 1/σ².
        squares = where(seen.count > 0, seen.squares, 1.0)
        return seen.count / 2 * np.log1p(distance / squares)

    def _log_peak(self) -> Real:
        seen = self.statistics
        if not self._learns_spread:
            return seen.log_base - seen.squares / 2
        if not isinstance(self.prior, NormalInverseGamma):
            raise NoAnswerError(
                "evidence needs a proper prior on the spread too: a NormalInverseGamma."
            )
        return -seen.count * LOG_SQRT_2PI  # the fit holds all the rest

    def _best_fit(self) -> Real:
        return self.statistics.mean

    def _conjugate_posterior(self) -> Univariate:
        if self._learns_spread:
            df, scale = blockwise(_spread_of_mean, self)
            centre = self.statistics.mean if self.prior is None else self.joint.mu
            return StudentT._of(df=df, loc=centre, scale=scale)
        seen = self.statistics
        if self.prior is not None:
            seen = Moments(0.0, self.prior.sigma**-2, self.prior.mu) + seen
        require_answer(seen.weight > 0, NO_PRIOR)
        return Normal._of(mu=seen.mean, sigma=seen.weight**-0.5)

    def _conjugate_log_fit(self) -> Real:
        seen, prior = self.statistics, self.prior
        if not self._learns_spread:
            sharpening = seen.weight * prior.sigma**2
            return -0.5 * np.log1p(sharpening) - self.misfit(prior.mu) / (1 + sharpening)
        # The precision is a Gamma rate that meets n/2 events.
        joint, events = self.joint, seen.count / 2
        exposure = (
            seen.squares + prior.count * seen.count / joint.count * (seen.mean - prior.mu) ** 2
        ) / 2
        precision = joint.shape / joint.scale
        occam = log_gamma_occam(prior.shape, prior.scale, events, exposure)
        return (
            occam
            + events * np.log(precision)
            - precision * exposure
            - 0.5 * np.log1p(seen.count / prior.count)
        )

    def likelihood_belief(self) -> Continuous:
        seen = self.statistics
        weight = where(seen.weight > 0, seen.weight, 1.0)
        if not self._learns_spread:
            return Normal(seen.mean, weight**-0.5)
        self._require_spread()
        df = np.maximum(seen.count - 1, 1)
        return StudentT(
            df, seen.mean, where(seen.count > 0, np.sqrt(seen.squares / (weight * df)), 1.0)
        )

    @quiet
    def predictive(
        self, method: Method = "bayes", *, standard_error: ArrayLike | None = None
    ) -> Univariate:
        """The next value or, after estimates, the next estimate.

        Its ``standard_error`` defaults to that of a typical one so far.
        """
        if self._learns_spread:
            require(
                "standard_error",
                standard_error,
                standard_error is None,
                "needs a model of estimates",
            )
            return self._next_value(checked_method(method))
        if standard_error is None and self.sigma is None:
            require_answer(
                self.n > 0, "nothing says how noisy the next value is. Give `standard_error`."
            )
            standard_error = np.sqrt(self.n / self.statistics.weight)
        noise = (
            self.sigma
            if standard_error is None
            else numbers("standard_error", standard_error, SPREAD)
        )
        return self._predict(method, noise)

    def _next_value(self, method: Method) -> Univariate:
        seen, conjugate = self.statistics, self._is_conjugate(self.prior)
        if method == "ml" or not conjugate:
            require_answer(self._has_spread(), NO_SPREAD)
        if method == "bayes":
            return self._next_t() if conjugate else self._averaged(self.posterior, 1.0)
        if method == "map" and conjugate:
            mode = self.joint.mode()
            return Normal(mode[..., 0], np.sqrt(mode[..., 1]))
        mean = self._plug_in(method)
        squares = seen.squares + seen.count * np.square(mean - seen.mean)
        return Normal(mean, np.sqrt(squares / (seen.count + 2 * (method == "map"))))

    def _next_t(self) -> StudentT:
        joint = self.joint
        width = np.sqrt(joint.scale / joint.shape * (1 + 1 / joint.count))
        return StudentT(2 * joint.shape, joint.mu, width)

    def _sampling(self, theta: Real, size: Real) -> Univariate:
        seen = self.statistics
        if not self._learns_spread:
            return Normal(theta, size)
        return StudentT(
            seen.count, theta, np.sqrt(seen.squares / seen.count + np.square(theta - seen.mean))
        )

    def _conjugate_predictive(self, belief: Normal, size: Real) -> Normal:
        return Normal(belief.mu, np.hypot(belief.sigma, size))


def _spread_of_mean(model: NormalModel) -> tuple[Real, Real]:
    belief = model.joint["mean"]
    return belief.df, belief.scale


def moments_of_totals(count: Real, weight: Real, mean: Any, variance: Any) -> Moments:
    """Moments from a mean and a variance that divides by ``weight`` − 1."""
    mean = numbers("mean", mean, MEASUREMENT)
    variance = numbers("variance", variance, NON_NEGATIVE)
    common_shape(count=count, mean=mean, variance=variance)
    return Moments(count, weight, mean, plain(np.maximum(weight - 1, 0) * variance))


def _with_known_spread(seen: Moments, sigma: Real) -> Moments:
    """The same observations, each weighted by its precision."""
    precision, log_base = sigma**-2, plain(-seen.count * (np.log(sigma) + LOG_SQRT_2PI))
    return Moments(
        seen.count, seen.weight * precision, seen.mean, seen.squares * precision, log_base
    )
