"""A belief and a loss make a decision."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from priorwise.beliefs import Dirichlet, Univariate
from priorwise.beliefs.transformed import Transformed
from priorwise.decisions.choice import cheapest
from priorwise.decisions.loss import Best, Loss, checked_belief, require_finite
from priorwise.decisions.regret import Regret
from priorwise.decisions.showing import answer_repr
from priorwise.decisions.square import SquareLoss
from priorwise.errors import InputError
from priorwise.numerics.arrays import Flags, Real, plain, quiet, shape_of
from priorwise.numerics.checks import common_shape, numbers, require_room


class Decision(NamedTuple):
    """The action of least expected loss, that loss, and whether another action equals it.

    It also keeps the question that it answers.
    """

    action: Any
    expected_loss: Real
    tied: Flags
    belief: Univariate
    loss: Loss
    actions: list[Any] | None = None

    def __repr__(self) -> str:
        return answer_repr(self, Best._fields)


def decide(belief: Any, loss: Loss, actions: Iterable[Any] | None = None) -> Decision:
    """The action of least expected loss, for one belief or each of a batch.

    ``actions`` limits the choice to a list. Of tied actions the smallest is given, or
    the first listed if they are labels.

    >>> from priorwise import Beta
    >>> decide(Beta(3, 1), SquareLoss())
    Decision(action=0.75, expected_loss=0.0375, tied=False)
    >>> decide(Beta(3, 1), SquareLoss(), actions=[0, 0.5, 0.9]).action
    0.9
    """
    simple = type(loss) is SquareLoss and actions is None and isinstance(belief, Transformed)
    if simple and not belief.batch_shape:
        # There is no array to shape, and no NumPy to silence.
        return Decision._make((*loss.best(belief), belief, loss, None))
    return _decide(belief, loss, actions)


@quiet
def _decide(belief: Any, loss: Loss, actions: Iterable[Any] | None) -> Decision:
    belief = checked_pair(belief, loss)
    shape = common_shape(belief=belief, loss=loss)
    listed = None if actions is None else _listed(actions)
    best = loss.best(belief) if listed is None else _best_listed(belief, loss, listed)
    action, least, tied = (
        plain(part) if shape_of(part) == shape else np.full(shape, part) for part in best
    )
    return Decision(action, least, tied, belief, loss, listed)


@quiet
def expected_loss(belief: Any, loss: Loss, action: Any) -> Real:
    """The expected loss of any action. Actions broadcast against the batch.

    >>> from priorwise import Beta
    >>> round(expected_loss(Beta(3, 1), SquareLoss(), 0.5), 12)
    0.1
    """
    belief = checked_pair(belief, loss)
    action = loss.checked_action(belief, action)
    common_shape(belief=belief, loss=loss, action=np.asarray(action))
    return plain(loss.expected(belief, action))


def checked_pair(belief: Any, loss: Any) -> Univariate:
    """The belief as one that a loss can question, once both are known to be what they say."""
    if isinstance(loss, Regret):
        raise InputError("Regret is for evpi, evsi and plan. To choose an arm, use compare(arms).")
    if not isinstance(loss, Loss):
        raise InputError(
            f"`loss` must be a loss such as SquareLoss() or CustomLoss(function), not {loss!r}."
        )
    return belief.marginals() if isinstance(belief, Dirichlet) else checked_belief(belief)


def _listed(actions: Iterable[Any]) -> list[Any]:
    listed = list(actions) if isinstance(actions, Iterable) and not isinstance(actions, str) else []
    if not listed:
        raise InputError(f"`actions` must list at least one action, but it is {actions!r}.")
    return listed


def _best_listed(belief: Univariate, loss: Loss, listed: list[Any]) -> Best:
    if np.asarray(listed).dtype.kind in "iuf":
        options = np.unique(numbers("actions", listed))
    else:
        options = np.fromiter(dict.fromkeys(listed), object)
    require_room(
        np.prod(belief.batch_shape) * len(options), "Beliefs × actions", "List fewer actions."
    )
    wide = belief._wide()
    losses = loss._wide().expected(wide, loss.checked_action(belief, options))
    decision = cheapest(options, np.asarray(losses))
    require_finite(decision.expected_loss, "Use a 0-1 or a threshold loss.")
    return decision
