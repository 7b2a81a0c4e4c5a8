"""Losses that grow in proportion to the miss, whose best action is a quantile."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Univariate
from priorwise.decisions.loss import Best, Loss, require_finite
from priorwise.numerics.arrays import Real
from priorwise.numerics.checks import Domain, numbers

UNIT_COST = Domain(1e-100, 1e100, "a cost above 0 (from 1e-100 to 1e100)")


class LinearLoss(Loss):
    """``under`` for each unit of acting below the truth, and ``over`` for each above it.

    The best action is the quantile at under/(under + over).

    >>> from priorwise import Poisson, decide
    >>> decide(Poisson(20), LinearLoss(under=9, over=1)).action
    26.0
    """

    word = "linear"
    _fields: ClassVar = {"under": 0, "over": 0}
    under: Real
    over: Real

    def __init__(self, *, under: ArrayLike, over: ArrayLike) -> None:
        self._hold(under=numbers("under", under, UNIT_COST), over=numbers("over", over, UNIT_COST))

    def cost(self, action: Any, truth: Any) -> Real:
        miss = np.subtract(action, truth)
        return np.maximum(self.over * miss, -self.under * miss)

    def expected(self, belief: Univariate, action: Any) -> Real:
        surplus, shortfall = belief.partial_means(action)
        return self.over * surplus + self.under * shortfall

    def best(self, belief: Univariate) -> Best:
        total = self.under + self.over
        action, spread, tied = belief.split(self.under / total, self.over / total)
        require_finite(spread, "Use a 0-1 or a threshold loss.")
        return Best(action, total * spread, tied)


class AbsoluteLoss(LinearLoss):
    """|action − truth|. The best action is the median.

    >>> from priorwise import Discrete, decide
    >>> decide(Discrete([1, 2, 9]), AbsoluteLoss())
    Decision(action=2, expected_loss=2.66667, tied=False)
    """

    word = "absolute"
    _fields: ClassVar = {}

    def __init__(self) -> None:
        super().__init__(under=1, over=1)
