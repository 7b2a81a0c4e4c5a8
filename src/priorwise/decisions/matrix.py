"""A loss given as a table of actions against states."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from priorwise.beliefs import Discrete, Univariate
from priorwise.beliefs.weights import distinct_labels, frozen, positions_of
from priorwise.decisions.choice import ChoiceLoss, cheapest
from priorwise.decisions.loss import Best
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, Real
from priorwise.numerics.batch import brief
from priorwise.numerics.blocks import by_rows, thin_product
from priorwise.numerics.checks import numbers
from priorwise.numerics.lists import first_to_last, weighted_sum


class LossMatrix(ChoiceLoss):
    """``{action: {state: cost}}``. Payoffs are negated costs.

    >>> from priorwise import Discrete, decide
    >>> loans = LossMatrix({"accept": {"good": 0, "bad": 5}, "reject": {"good": 1, "bad": 0}})
    >>> decide(Discrete(["good", "bad"], [0.8, 0.2]), loans)
    Decision(action='reject', expected_loss=0.8, tied=False)
    """

    word = "matrix"
    states: Array
    costs: Array
    """A row for each action, and a column for each state."""

    def __init__(self, table: Mapping[Hashable, Mapping[Hashable, float]]) -> None:
        if not (
            isinstance(table, Mapping)
            and table
            and all(isinstance(row, Mapping) and row for row in table.values())
        ):
            raise InputError(f"`table` must map each action to its {{state: cost}}, not {table!r}.")
        states = distinct_labels("states", {state: None for row in table.values() for state in row})
        costs = [[_cost(action, state, row) for state in states] for action, row in table.items()]
        actions = distinct_labels("actions", table)
        self.__dict__.update(actions=actions, states=states, costs=frozen(np.array(costs)))

    def arguments(self) -> dict[str, Any]:
        rows = (dict(zip(self.states, row, strict=True)) for row in self.costs.tolist())
        return {"table": dict(zip(self.actions, rows, strict=True))}

    def __repr__(self) -> str:
        return f"LossMatrix(actions={brief(self.actions)}, states={brief(self.states)})"

    def __str__(self) -> str:
        return f"matrix of {len(self.actions)} actions × {len(self.states)} states"

    def cost(self, action: Any, truth: Any) -> Real:
        row = positions_of("action", action, self.actions)
        return self.costs[row, positions_of("truth", truth, self.states)]

    def _probabilities(self, belief: Any) -> Array:
        """The probability of each state, which together must cover the belief."""
        if isinstance(belief, Discrete) and not belief.is_numeric:
            places = positions_of("each state of the belief", belief.values, self.states)
            if np.array_equal(places, np.arange(len(self.states))):
                return belief.p
            p = np.zeros((*belief.batch_shape, len(self.states)))
            p[..., places] = belief.p
            return p
        if not hasattr(belief, "pmf"):
            raise InputError(
                f"A loss matrix needs a belief about listed states, not a {type(belief).__name__}. "
                "For a continuous quantity use a threshold or a custom loss."
            )
        p = np.asarray(belief[..., None].pmf(numbers("states", self.states.tolist())))
        if np.any(p.sum(axis=-1) < 1 - 1e-12):
            raise InputError(
                f"The belief allows values besides the matrix's states, {brief(self.states)}. "
                "Give every possible value a cost."
            )
        return p

    def _weighted(self, p: Array) -> Array:
        # In one order, however the states were listed, so that even the last digit agrees.
        order = np.argsort(list(map(str, self.states)))
        in_order = np.moveaxis(p, -1, 0)[order]
        losses = thin_product(self.costs[:, order], in_order.reshape(len(order), -1))
        return first_to_last(losses.reshape(len(self.actions), *p.shape[:-1]))

    def expected_losses(self, belief: Univariate) -> Array:
        return self._weighted(self._probabilities(belief))

    def best(self, belief: Univariate) -> Best:
        gains, places = np.maximum(-self.costs, 0).max(axis=0), np.arange(len(self.actions))

        def block(p: Array) -> Best:
            cancelling = weighted_sum(p, gains) if gains.any() else 0.0
            return cheapest(places, self._weighted(p), cancelling)

        place, least, tied = by_rows(block, self._probabilities(belief))
        return Best(self.actions[place], least, tied)


def _cost(action: Hashable, state: Hashable, row: Mapping[Hashable, float]) -> Real:
    if state not in row:
        raise InputError(f"Action {action!r} has no cost for state {state!r}. Give it one.")
    cost = numbers(f"table[{action!r}][{state!r}]", row[state])
    if not isinstance(cost, float):
        raise InputError(f"The cost of {action!r} in state {state!r} must be one number.")
    return cost
