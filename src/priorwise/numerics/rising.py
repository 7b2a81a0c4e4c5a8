"""The log of a rising factorial, in a form that stays small beside either argument."""

import numpy as np

from priorwise.numerics.arrays import Real
from priorwise.numerics.special import stirling_remainder


def log_rise(shape: Real, count: Real) -> Real:
    """log Γ(shape + count)/Γ(shape), less count·log(count) − count."""
    remainder = stirling_remainder(shape + count) - stirling_remainder(shape)
    return (shape - 0.5) * np.log1p(count / shape) + _count_term(shape, count) + remainder


def split_entropy(shape: Real, count: Real) -> Real:
    """The leading part of `log_rise`: the entropy of a split into ``shape`` and ``count``."""
    return shape * np.log1p(count / shape) + _count_term(shape, count)


def _count_term(shape: Real, count: Real) -> Real:
    return count * np.log1p(shape / np.maximum(count, 1e-200))
