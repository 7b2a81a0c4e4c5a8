"""Choosing the cheapest of a list of actions."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from priorwise.beliefs import Univariate
from priorwise.beliefs.weights import positions_of
from priorwise.decisions.loss import Best, Loss
from priorwise.numerics.arrays import TIE, Array, Real, last_axis
from priorwise.numerics.blocks import by_rows
from priorwise.numerics.lists import count_true, first_true, pick


def cheapest(actions: Array, losses: Array, scale: Real = 0.0) -> Best:
    """The first listed of the actions of least loss, which are on the last axis.

    ``scale`` is the size of the terms that were summed, if they might have cancelled.
    """
    least = last_axis(losses.min(axis=-1))
    level = losses <= least + TIE * (abs(least) + last_axis(scale))
    first = first_true(level)
    return Best(pick(actions, first), least[..., 0], count_true(level) > 1)


class ChoiceLoss(Loss):
    """A loss whose actions are a fixed list of labels."""

    actions: Array

    @abstractmethod
    def expected_losses(self, belief: Univariate) -> Array:
        """The expected loss of every action, on the last axis."""

    def checked_action(self, belief: Univariate, action: Any) -> Any:
        return action

    def expected(self, belief: Univariate, action: Any) -> Real:
        return pick(self.expected_losses(belief), positions_of("action", action, self.actions))

    def excess(self, belief: Univariate, action: Any) -> Real:
        losses = self.expected_losses(belief)
        return pick(losses, positions_of("action", action, self.actions)) - losses.min(axis=-1)

    def best(self, belief: Univariate) -> Best:
        places = partial(cheapest, np.arange(len(self.actions)))
        place, least, tied = by_rows(places, self.expected_losses(belief))
        return Best(self.actions.take(place), least, tied)
