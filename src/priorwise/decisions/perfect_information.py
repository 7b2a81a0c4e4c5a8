"""What it would be worth to know the truth before acting."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from priorwise.beliefs import Discrete, Univariate
from priorwise.decisions.comparing import compare
from priorwise.decisions.deciding import Decision, decide
from priorwise.decisions.linear import LinearLoss
from priorwise.decisions.linex import LinexLoss
from priorwise.decisions.loss import Loss
from priorwise.decisions.matrix import LossMatrix
from priorwise.decisions.regret import Regret
from priorwise.decisions.square import SquareLoss
from priorwise.decisions.threshold import ThresholdLoss
from priorwise.decisions.zero_one import ZeroOneLoss
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, Real, plain, quiet
from priorwise.numerics.lists import weighted_sum

_FREE_WHEN_RIGHT = LinearLoss | LinexLoss | SquareLoss | ThresholdLoss | ZeroOneLoss


@quiet
def evpi(belief: Any, loss: Loss | Regret, actions: Iterable[Any] | None = None) -> Real:
    """The expected value of perfect information: the most that any data could save.

    >>> from priorwise import Discrete
    >>> weather = Discrete(["dry", "wet"], [0.7, 0.3])
    >>> coat = LossMatrix({"take": {"dry": 1, "wet": 1}, "leave": {"dry": 0, "wet": 5}})
    >>> round(evpi(weather, coat), 12)
    0.7
    """
    if not isinstance(loss, Regret):
        return avoidable_loss(decide(belief, loss, actions))
    if actions is not None:
        raise InputError("Under Regret the actions are the arms. Leave `actions` out.")
    return plain(compare(belief, **loss.arguments()).expected_loss.min(axis=-1))


def avoidable_loss(decision: Decision) -> Real:
    """The part of a decision's expected loss that knowing the truth would remove."""
    belief, loss, actions = decision.belief, decision.loss, decision.actions
    if actions is None and isinstance(loss, _FREE_WHEN_RIGHT):
        return decision.expected_loss
    if isinstance(loss, LossMatrix):
        allowed = np.fromiter(loss.actions if actions is None else actions, object)
        least = loss.cost(allowed[:, None], loss.states).min(axis=0)
        remaining = loss._probabilities(belief) @ least
    elif isinstance(belief, Discrete) and actions and _is_about_labels(belief, loss, actions):
        costs = loss.cost(np.fromiter(actions, object)[:, None], belief.values)
        remaining = weighted_sum(belief.p, costs.min(axis=0))
    else:
        remaining = _informed_loss(belief, loss, actions)
    return plain(np.maximum(decision.expected_loss - remaining, 0.0))


def _is_about_labels(belief: Discrete, loss: Loss, actions: list[Any]) -> bool:
    named = isinstance(loss, ZeroOneLoss) and belief._names(actions)
    return not belief.is_numeric and (belief.scores is None or named)


def _informed_loss(belief: Univariate, loss: Loss, actions: list[Any] | None) -> Real:
    """The expected loss of one who decides on a belief that is certain of the truth."""

    def least(truth: Array, _: Array, member: Array) -> Array:
        truth, member = np.broadcast_arrays(truth, member)
        own = loss.reshape(-1)[member.ravel().astype(np.intp)] if loss.batch_shape else loss
        certain = Discrete._of(values=truth.reshape(-1, 1), log_p=np.zeros((truth.size, 1)))
        return np.reshape(decide(certain, own, actions).expected_loss, truth.shape)

    members = np.arange(np.prod(loss.batch_shape), dtype=float).reshape(loss.batch_shape)
    return belief.expect(least, belief.median(), plain(members), tolerance=1e-10)
