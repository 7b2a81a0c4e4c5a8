"""Models of one unknown number. Here, once, any likelihood meets any kind of prior."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Discrete, Draws, Grid, Mixture, Univariate, as_belief
from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.mixture import are_few, mix
from priorwise.errors import InputError
from priorwise.models import deferred
from priorwise.models.base import Method, Model, checked_method
from priorwise.models.tabulation import tabulated_in_blocks
from priorwise.models.weighing import level_ties
from priorwise.numerics.arrays import Array, Real, any_of, last_axis, plain, quiet, where
from priorwise.numerics.blocks import blockwise, by_rows
from priorwise.numerics.checks import NUMBER, Domain, describe_place, require_answer, require_room
from priorwise.numerics.lists import exp_or_zero, normalised, pick, side_by_side

SHARP_SAMPLE = 20  # a sample this many times as precise as the belief would show its lumps
SHARPEST_FOR_A_CELL, MAX_CELL_PARTS = 10_000, 8  # beyond that it would show a table's cells


class OneParameterModel(Model):
    """A likelihood gives a few formulas; conjugate, listed, mixed and other priors follow.

    Likelihoods are handled as misfits, their log distance below the maximum, so that
    ratios keep their digits at any amount of data.
    """

    conjugate: ClassVar[type[Univariate]]
    _domain: ClassVar[Domain] = NUMBER

    @abstractmethod
    def misfit(self, theta: Real) -> Real:
        """How far the log likelihood at θ lies below its maximum."""

    @abstractmethod
    def _log_peak(self) -> Real:
        """The maximum of the log likelihood."""

    @abstractmethod
    def _best_fit(self) -> Real:
        """The θ at that maximum."""

    @abstractmethod
    def _conjugate_posterior(self) -> Univariate: ...

    @abstractmethod
    def _conjugate_log_fit(self) -> Real:
        """The log evidence less `_log_peak`."""

    @abstractmethod
    def likelihood_belief(self) -> Continuous:
        """A belief with the shape of the likelihood; any belief where there are no data."""

    @abstractmethod
    def _sampling(self, theta: Real, size: Real) -> Univariate:
        """What comes next if θ is known."""

    @abstractmethod
    def _conjugate_predictive(self, belief: Any, size: Real) -> Univariate: ...

    def _checked(self, prior: Any) -> Univariate:
        if type(prior) is self.conjugate:
            return prior
        prior = as_belief(prior) if hasattr(prior, "cdf") else prior
        if isinstance(prior, Draws):
            prior = Discrete(prior.values, prior.p)
        if not isinstance(prior, Continuous | Discrete | Mixture) or (
            isinstance(prior, Discrete) and not prior.is_numeric
        ):
            raise InputError(
                f"The prior of a {type(self).__name__} must be a belief about a number, such as "
                f"a {self.conjugate.__name__}, Discrete, Grid or Mixture, not {prior!r}."
            )
        low, high, words = self._domain
        listed = (prior.values,) if isinstance(prior, Discrete) else prior.support()
        for end in map(np.asarray, listed):
            if (outside := (end < low) | (end > high)).any():
                raise InputError(
                    f"`prior` must keep the {self.quantity} {words}, but it reaches "
                    f"{end[outside].flat[0]:g}. Use a {self.conjugate.__name__} prior."
                )
        return prior

    def _is_conjugate(self, belief: Any) -> bool:
        return type(belief) is self.conjugate

    def _require_possible(self) -> None:
        if type(self.prior) is Discrete:
            self._weighed()

    @quiet
    def log_likelihood(self, theta: ArrayLike) -> Real:
        """The log probability of the data, as an ordered sequence, if θ were known."""
        return plain(self._log_peak() - self.misfit(np.asarray(theta, float)))

    @property
    def posterior(self) -> Univariate:
        if self.learned and self.learned.complete_pooling:
            # Its tight prior stands for a point, which no group's data can move.
            pooled: Univariate = self.prior.broadcast_to(self.batch_shape)
            return pooled
        if self._is_conjugate(self.prior):
            return self._conjugate_posterior()
        if hasattr(self.prior, "posterior_of"):  # a learned prior, which new groups teach further
            taught: Univariate | None = self._remember(
                "taught", lambda: self.prior.posterior_of(self)
            )
            if taught is not None:
                return taught
        if isinstance(self.prior, Discrete | Mixture):
            return self._weighed()[0]
        return self._tabulated()[0]

    def _tabulated(self) -> tuple[Univariate, Callable[[], Real]]:
        """The posterior under a prior with no conjugate update, and a way to get the log fit."""
        if math.prod(self.batch_shape) > deferred.MAX_HELD_MEMBERS:
            later = self._remember(
                "deferred", lambda: deferred.DeferredGrid._of(model=self._with())
            )
            return later, lambda: later._apply("_log_fit")
        grid, log_fit = self._remember("table", lambda: tabulated_in_blocks(self))
        return grid, lambda: log_fit

    @property
    @quiet
    def log_evidence(self) -> Real:
        require_answer(
            self.prior is not None and self.prior.is_proper,
            "evidence needs a proper prior, and this one is improper. Give the model one.",
        )
        evidence = self._log_peak() + self._weighed()[1]
        return plain(np.sum(evidence) if getattr(self.prior, "shared", False) else evidence)

    @quiet
    def _weighed(self) -> tuple[Univariate, Real]:
        """The posterior and the log fit, for data that the prior allows."""
        posterior, log_fit = self._remember("weighed", self._weigh)
        if any_of(impossible := log_fit == -np.inf):
            place = describe_place(impossible)
            first = self.reshape(-1)[int(np.argmax(impossible))]
            raise InputError(
                f"The data{place}, {first._describe_data()}, are impossible under every value "
                "that the prior allows. Check the data, or widen the prior."
            )
        return posterior, log_fit

    def _describe_data(self) -> str:
        return repr(self.statistics)

    def _weigh(self) -> tuple[Univariate, Real]:
        if self._is_conjugate(self.prior):
            return self._conjugate_posterior(), blockwise(
                type(self)._conjugate_log_fit, self, cells=4
            )
        if isinstance(self.prior, Discrete):
            log_p, p, log_fit = self._over_listed(OneParameterModel._weigh_listed)
            return self.prior.with_log_p(log_p, p), log_fit
        if isinstance(self.prior, Mixture):
            return self._weigh_components()
        posterior, log_fit_of = self._tabulated()
        return posterior, log_fit_of()

    def _over_listed(self, formula: Callable[..., Any]) -> Any:
        count = self.prior.values.shape[-1]
        cells = np.prod(self.batch_shape) * count
        require_room(cells, "Groups × listed values", "Use fewer of either.")
        return blockwise(formula, self, cells=count / 4)

    def _listed_misfits(self) -> Array:
        """The misfit of each listed value, for one block; stored column by column."""
        values = self.prior.values.T
        return np.asarray(
            self.misfit(values if values.ndim > len(self.batch_shape) else values[:, None]).T
        )

    def _weigh_listed(self) -> tuple[Array, Array, Real]:
        log_p, p, log_fit = normalised(level_ties(self.prior.log_p - self._listed_misfits()))
        if any_of(lost := log_fit == -np.inf):  # another component of a mixture may yet explain it
            log_p = np.where(last_axis(lost), self.prior.log_p, log_p)
            p = exp_or_zero(log_p)
        return log_p, p, log_fit

    def _likeliest_listed(self) -> Real:
        fits = level_ties(-self._listed_misfits())
        return np.where(fits == last_axis(fits.max(axis=-1)), self.prior.values, np.inf).min(
            axis=-1
        )

    def _weigh_components(self) -> tuple[Univariate, Real]:
        prior = self.prior
        parts, fits = zip(*map(self._weigh_part, prior.parts), strict=True)
        log_fits = prior._joined(fits)
        if prior.shared:  # every member's data speak about the one component
            log_fits = log_fits.reshape(-1, log_fits.shape[-1]).sum(axis=0)
        weights, log_fit = by_rows(
            lambda logs: normalised(logs)[1:], np.log(prior.weights) + log_fits
        )
        posterior = mix(parts, weights, prior.shared)
        return posterior, log_fit / (np.prod(self.batch_shape) if prior.shared else 1)

    def _weigh_part(self, part: Univariate) -> tuple[Univariate, Real]:
        data = self.under(None)
        if not (self._is_conjugate(part) and are_few(part, self.batch_shape)):
            return data[..., None].under(part)._weigh()
        each, fits = zip(*(data.under(one)._weigh() for one in part._singly()), strict=True)
        return type(each[0]).stack(each), side_by_side(fits)

    def _maximum_likelihood(self) -> Real:
        if isinstance(self.prior, Discrete):
            return self._over_listed(OneParameterModel._likeliest_listed)
        if isinstance(self.prior, Continuous):
            return np.clip(self._best_fit(), *self.prior.support())
        return self._best_fit()

    @quiet
    def _predict(self, method: Method, size: Real) -> Univariate:
        if checked_method(method) == "bayes":
            return self._averaged(self.posterior, size)
        return self._sampling(self._plug_in(method), size)

    def _averaged(self, belief: Any, size: Real) -> Univariate:
        """What comes next, averaged over a belief about θ."""
        if self._is_conjugate(belief):
            return self._conjugate_predictive(belief, size)
        if isinstance(belief, Mixture):
            parts = [self[..., None]._averaged(part, last_axis(size)) for part in belief.parts]
            return mix(parts, belief.weights, belief.shared)
        if isinstance(belief, Discrete):
            return self._averaged_listed(belief, size)
        is_deferred = isinstance(belief, deferred.DeferredGrid)
        if is_deferred and math.prod(belief.batch_shape) > deferred.MAX_LUMPED_MEMBERS:
            return deferred.averaged(belief, size)
        lumps = belief.lumped()
        lumpy = self._averaged_listed(lumps, size)
        if not (is_deferred or isinstance(belief, Grid)):
            return lumpy
        ratios = np.divide(lumpy.variance(), self._sampling(lumps.mean(), size).variance())
        if (sharpness := np.max(ratios, initial=0, where=ratios > 0)) <= SHARP_SAMPLE:
            return lumpy
        if is_deferred:
            return deferred.averaged(belief, size)
        cuts = math.ceil(min(math.sqrt(sharpness / SHARPEST_FOR_A_CELL), MAX_CELL_PARTS))
        return self._averaged_listed(belief.nodes(cuts), size)

    def _averaged_listed(self, listed: Discrete, size: Real) -> Univariate:
        # A value with no weight is never used, and might not be valid to plug in.
        values = listed.values
        if not (listed.p if values.ndim > 1 else listed.log_p > -np.inf).all():
            likeliest = last_axis(pick(values, listed.log_p.argmax(axis=-1)))
            values = where(listed.p > 0, values, likeliest)
        return mix([self[..., None]._sampling(values, last_axis(size))], listed.p)

    def learn_prior(
        self,
        method: Literal["hierarchical", "ml"] = "hierarchical",
        *,
        weights: ArrayLike | None = None,
    ) -> Self:
        """A model whose prior is learned from the whole batch of groups.

        "hierarchical" integrates over the prior's parameters; "ml" takes those of
        greatest marginal likelihood. ``weights`` says how many groups each stands for.
        """
        from priorwise.models.pooling import learn_prior  # it builds on this module

        return learn_prior(self, method, weights)
