"""A mixture of members of one family, whose quantiles and mode take a few Newton steps."""

from typing import Any

import numpy as np

from priorwise.beliefs.aligned import Aligned
from priorwise.beliefs.base import Univariate
from priorwise.beliefs.mixture import Mixture, SmoothMixture
from priorwise.beliefs.transformed import Transformed
from priorwise.numerics.arrays import Flags, Real, all_of, amend, last_axis, where

POLE_WEIGHT = 0.25


class Quadrature(Mixture):
    """Finitely many components that stand for a continuum, whose moments may not exist."""

    finite_moments: Any
    """For each member: 0 if it has no mean, 1 if it has no variance, and otherwise 2."""

    def _mean(self) -> Real:
        return Mixture.mean(self)

    def _variance(self) -> Real:
        return self._moments()[1]

    def _moment(self, formula: str) -> Real:
        return self._apply(formula)

    def mean(self) -> Real:
        mean = self._remember("mean", lambda: self._moment("_mean"))
        if all_of(self.finite_moments > 0):
            return mean + 0.0
        return where(self.finite_moments > 0, mean, np.inf if self._has_floor() else np.nan)

    def variance(self) -> Real:
        variance = self._remember("variance", lambda: self._moment("_variance"))
        return where(self.finite_moments > 1, variance + 0.0, np.inf)

    moments = Univariate.moments

    def _has_floor(self) -> bool:
        return all_of(self.support()[0] > -np.inf)

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        (surplus, shortfall), finite = super()._partial_means(x), self.finite_moments > 0
        if all_of(finite):
            return surplus, shortfall
        return where(finite | self._has_floor(), surplus, np.inf), where(finite, shortfall, np.inf)


class Blend(SmoothMixture):
    """What integrating out a parameter leaves: Betas, Gammas, beta primes or normals.

    Some faint component often has a pole at 0. The mode is that edge only if such
    components hold more than `POLE_WEIGHT`, or if the density has no hump.
    """

    def _quantile(self, below: Real, above: Real) -> Real:
        return self._aligned().quantiles(((below, above),))[0]

    def _interval(self, tail: Real) -> tuple[Real, Real]:
        low, high = self._aligned().quantiles(((tail, 1 - tail), (1 - tail, tail)))
        return low, high

    def _summit(self) -> tuple[Real, Flags]:
        family = self._family()
        start, end = family.support()
        first, last = (
            (self.weights * (family._logpdf_at_edge(edge) == np.inf)).sum(axis=-1) > POLE_WEIGHT
            for edge in (start, end)
        )
        modes = family._summit()[0]
        low, high = self._extent(modes, modes)
        humped = ~first & ~last & (low < high)
        edge = where(first, start, where(last, end, low)) + np.zeros(self.batch_shape)
        return amend(edge, humped, lambda blend: blend._aligned().mode(), self), first & last

    def _family(self) -> Transformed:
        (family,) = self.parts
        assert isinstance(family, Transformed)
        return family

    def _aligned(self) -> Aligned:
        family = self._family()
        anchor = family[(*np.indices(self.batch_shape), self.weights.argmax(axis=-1))]
        centre = anchor.point(0.0)
        stretch = np.exp(
            last_axis(anchor.log_stretch(centre)) - family.log_stretch(last_axis(centre))
        )
        # The centre was rounded, so its own offset is not quite 0.
        shift = family.offset(last_axis(centre)) - stretch * last_axis(anchor.offset(centre))
        return Aligned._of(
            weights=self.weights,
            family=family,
            shift=shift,
            stretch=stretch,
            log_peak=family.kernel.log_peak() + np.zeros(shift.shape),
            anchor=anchor,
        )
