"""Square loss, whose best action is the mean."""

from typing import Any

import numpy as np

from priorwise.beliefs import Univariate
from priorwise.decisions.loss import Best, Loss, require_finite
from priorwise.numerics.arrays import Real, where


class SquareLoss(Loss):
    """(action − truth)². The best action is the mean, and its expected loss the variance.

    >>> from priorwise import Normal, decide
    >>> decide(Normal(5, 2), SquareLoss())
    Decision(action=5, expected_loss=4, tied=False)
    """

    word = "square"

    def cost(self, action: Any, truth: Any) -> Real:
        return np.square(np.subtract(action, truth))

    def expected(self, belief: Univariate, action: Any) -> Real:
        mean, variance = belief.moments()
        return where(variance < np.inf, variance + np.square(action - mean), np.inf + 0 * action)

    def excess(self, belief: Univariate, action: Any) -> Real:
        return self.cost(action, belief.mean())

    def best(self, belief: Univariate) -> Best:
        mean, variance = belief.moments()
        require_finite(variance, "Use an absolute or a 0-1 loss.")
        return Best(mean, variance, False)
