"""0-1 loss, whose best action is the mode."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Discrete, Univariate
from priorwise.decisions.loss import Best, Loss
from priorwise.numerics.arrays import Real, all_of, any_of, where
from priorwise.numerics.checks import NON_NEGATIVE, numbers


class ZeroOneLoss(Loss):
    """0 if the action is within ``tolerance`` of the truth, and 1 otherwise.

    The best action is the mode or, with a tolerance, the centre of the likeliest window.
    For a continuous belief with no tolerance, the expected loss is 1.

    >>> from priorwise import Discrete, decide
    >>> decide(Discrete(["dry", "wet"], [0.3, 0.7]), ZeroOneLoss())
    Decision(action='wet', expected_loss=0.3, tied=False)
    """

    word = "zero-one"
    _fields: ClassVar = {"tolerance": 0}
    tolerance: Real

    def __init__(self, tolerance: ArrayLike = 0) -> None:
        self._hold(tolerance=numbers("tolerance", tolerance, NON_NEGATIVE))

    def __str__(self) -> str:
        return super().__str__() if any_of(self.tolerance) else self.word

    def checked_action(self, belief: Univariate, action: Any) -> Any:
        labelled = isinstance(belief, Discrete) and not belief.is_numeric
        return action if labelled else super().checked_action(belief, action)

    def cost(self, action: Any, truth: Any) -> Real:
        if not any_of(self.tolerance):
            return 1.0 * (np.asarray(action) != np.asarray(truth))
        return 1.0 * (abs(np.subtract(action, truth)) > self.tolerance)

    def expected(self, belief: Univariate, action: Any) -> Real:
        return belief.mass_outside(action, self.tolerance)

    def best(self, belief: Univariate) -> Best:
        exact = self.tolerance == 0
        action, tied = belief.summit() if any_of(exact) else belief.likeliest_window(self.tolerance)
        if any_of(exact) and not all_of(exact):
            centre, level = belief.likeliest_window(self.tolerance)
            action, tied = where(exact, action, centre), where(exact, tied, level)
        return Best(action, self.expected(belief, action), tied)
