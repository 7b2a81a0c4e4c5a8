"""Saying on which side of a threshold the truth lies."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Univariate
from priorwise.beliefs.weights import distinct_labels, positions_of
from priorwise.decisions.choice import ChoiceLoss
from priorwise.numerics.arrays import Array, Real
from priorwise.numerics.checks import NON_NEGATIVE, numbers
from priorwise.numerics.lists import side_by_side


class ThresholdLoss(ChoiceLoss):
    """Say "above" or "below". The truth is above when it exceeds ``at``.

    Saying "below" wrongly costs ``miss``; saying "above" wrongly costs ``false_alarm``.

    >>> from priorwise import Beta, decide
    >>> decide(Beta(2, 200), ThresholdLoss(0.02, miss=50, false_alarm=1)).action
    'above'
    """

    word = "threshold"
    _fields: ClassVar = {"at": 0, "miss": 0, "false_alarm": 0}
    actions = distinct_labels("actions", ["above", "below"])
    at: Real
    miss: Real
    false_alarm: Real

    def __init__(self, at: ArrayLike, *, miss: ArrayLike = 1, false_alarm: ArrayLike = 1) -> None:
        self._hold(
            at=numbers("at", at),
            miss=numbers("miss", miss, NON_NEGATIVE),
            false_alarm=numbers("false_alarm", false_alarm, NON_NEGATIVE),
        )

    def cost(self, action: Any, truth: Any) -> Real:
        alarm = positions_of("action", action, self.actions) == 0
        above = np.greater(truth, self.at)
        return np.where(alarm, self.false_alarm * ~above, self.miss * above)

    def expected_losses(self, belief: Univariate) -> Array:
        below, above = belief.tails(self.at)
        return side_by_side([self.false_alarm * below, self.miss * above])
