"""Linex loss: exponential on one side of the truth, and linear on the other."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Univariate
from priorwise.decisions.loss import Best, Loss, require_finite
from priorwise.numerics.arrays import Real, quiet, where
from priorwise.numerics.checks import numbers, require
from priorwise.numerics.special import divergence


class LinexLoss(Loss):
    """exp(c·d) − c·d − 1, where d = action − truth. With c > 0, overshooting is dear.

    >>> from priorwise import Normal, decide
    >>> decide(Normal(10, 2), LinexLoss(0.5))
    Decision(action=9, expected_loss=0.5, tied=False)
    """

    word = "linex"
    _fields: ClassVar = {"c": 0}
    c: Real

    def __init__(self, c: ArrayLike) -> None:
        self._hold(c=numbers("c", c))
        size = abs(self.c)
        require(
            "c",
            self.c,
            (size >= 1e-100) & (size <= 1e100),
            "must be between 1e-100 and 1e100 in size",
            "For a symmetric loss, use square.",
        )

    @quiet
    def cost(self, action: Any, truth: Any) -> Real:
        power = self.c * np.subtract(action, truth)
        return divergence(np.expm1(power), power)

    def expected(self, belief: Univariate, action: Any) -> Real:
        least = belief.cumulant(-self.c)
        power = self.c * (action - belief.mean()) + least
        return where(np.isfinite(power), least + divergence(np.expm1(power), power), np.inf)

    def excess(self, belief: Univariate, action: Any) -> Real:
        return self.cost(action, self.best(belief).action)

    def best(self, belief: Univariate) -> Best:
        least = belief.cumulant(-self.c)
        require_finite(least, "Use a linear loss, or a smaller c.")
        return Best(belief.mean() - least / self.c, least, False)
