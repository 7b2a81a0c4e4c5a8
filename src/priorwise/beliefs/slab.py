"""The quantiles of one value mixed with one density, which need no search."""

import numpy as np

from priorwise.beliefs.base import Univariate
from priorwise.numerics.arrays import TIE, Flags, Real, amend, where


def spiked_quantile(
    spike: Real, mass: Real, slab: Univariate, rest: Real, below: Real, above: Real
) -> Real:
    """``spike`` has the probability ``mass``, and ``slab`` has the ``rest``.

    Masses are counted from the nearer end, where they are small and keep their digits.
    """
    upper, inside = above < below, (spike > slab.support()[0]) & (rest > 0)
    beyond = 1.0 * upper + np.zeros(np.shape(rest))
    beyond = rest * amend(beyond, inside, _tail, slab, spike, upper)
    high, low = above * (1 + TIE), below * (1 - TIE)
    before = where(upper, beyond + mass <= high, beyond >= low)
    after = where(upper, beyond > high, beyond + mass < low)
    tail = np.clip(where(upper, above - mass * before, below - mass * after) / rest, 0, 1)
    levels = where(upper, 1 - tail, tail), where(upper, tail, 1 - tail)
    return amend(spike + np.zeros(np.shape(before)), before | after, _quantile, slab, *levels)


def _tail(slab: Univariate, x: Real, upper: Flags) -> Real:
    return slab._apply("_tail", x, upper)


def _quantile(slab: Univariate, below: Real, above: Real) -> Real:
    return slab._apply("_quantile", below, above)
