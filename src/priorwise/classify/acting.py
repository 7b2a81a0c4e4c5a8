"""From beliefs about causes to actions, under any loss that has a meaning for them."""

from typing import Any

import numpy as np
import polars as pl

from priorwise.beliefs import Discrete
from priorwise.decisions import Decision, Loss, LossMatrix, ZeroOneLoss, decide
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array
from priorwise.tables.given import read_loss
from priorwise.tables.reading import Reading
from priorwise.tables.reading.labels import as_listed
from priorwise.tables.wording import listed, shown


def loss_for(
    causes: Array, given: Any, reading: Reading | None = None
) -> tuple[Loss, tuple[str, ...]]:
    """The loss, and notes, from a loss, its spelling, a table of costs, or None for 0-1 loss."""
    loss, notes = (ZeroOneLoss(), ()) if given is None else read_loss(given, reading)
    if not isinstance(loss, Loss):
        raise InputError(f"`loss` must be a LossMatrix, another loss or None, not {loss!r}.")
    return (_in_terms_of(causes, loss) if isinstance(loss, LossMatrix) else loss), notes


def _in_terms_of(causes: Array, loss: LossMatrix) -> LossMatrix:
    """The matrix with its states, which a file spells as text, spelled as the causes are."""
    known, states = causes.tolist(), loss.states.tolist()
    if set(known) <= set(states):
        return loss
    by_text = {str(cause): cause for cause in known}
    found = as_listed(pl.Series(list(map(str, states))), list(by_text))
    matched = [by_text.get(text, state) for text, state in zip(found, states, strict=True)]
    if unpriced := [shown(cause) for cause in known if matched.count(cause) != 1]:
        raise InputError(
            f"The loss matrix needs one column of costs for the cause {listed(unpriced)}. "
            f"Its states are {listed(list(map(shown, states)))}."
        )
    rows = (dict(zip(matched, costs, strict=True)) for costs in loss.costs.tolist())
    return LossMatrix(dict(zip(loss.actions, rows, strict=True)))


def decided(belief: Discrete, loss: Loss) -> Decision:
    """Each row's best action. A loss about a quantity takes the causes as its values."""
    if isinstance(loss, LossMatrix):
        return decide(belief, loss)
    if is_plain_error_rate(loss):
        by_position = decide(_by_position(belief), loss)
        action = belief.values[by_position.action.astype(np.intp)]
        return by_position._replace(action=action, belief=belief)
    scores = pl.Series(list(map(str, belief.values))).cast(pl.Float64, strict=False)
    if scores.has_nulls():
        cause = shown(belief.values[scores.is_null().arg_true()[0]])
        raise InputError(
            f"The loss {loss} is about a number, but the cause {cause} is not one. "
            "Give a loss matrix."
        )
    return decide(belief._with(values=scores.to_numpy()), loss)


def is_plain_error_rate(loss: Loss) -> bool:
    return isinstance(loss, ZeroOneLoss) and not np.any(loss.tolerance)


def likeliest(belief: Discrete) -> Array:
    """The position of each row's likeliest cause; of several, the first."""
    return np.asarray(_by_position(belief).mode(), np.intp)


def _by_position(belief: Discrete) -> Discrete:
    """Positions are compared far faster than a million labels are."""
    return belief._with(values=np.arange(len(belief.values), dtype=float))
