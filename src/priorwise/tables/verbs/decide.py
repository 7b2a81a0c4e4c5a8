"""What do I do?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from priorwise import decisions
from priorwise.errors import InputError
from priorwise.numerics.arrays import are_integers
from priorwise.tables.result import Part, Result
from priorwise.tables.verbs.answering import Subject, ask, cells, labelled, result
from priorwise.tables.verbs.check import realised_losses
from priorwise.tables.verbs.framing import costs_outcomes, framed
from priorwise.tables.verbs.predict import next_size
from priorwise.tables.wording import shown


def decide(
    study: Subject,
    loss: Any,
    *,
    on: str = "parameter",
    next: float | None = None,
    actions: Sequence[Any] | None = None,
    check: Any = None,
) -> Result:
    """Each group's best action about its parameter, or about its next observation.

    The parameter of the categorical model is its shares, so each gets a row.
    """
    if on not in ("parameter", "next"):
        raise InputError(f"--on is parameter or next, not {shown(on)}.")
    framing = framed(study, loss, about_next=on == "next")
    study, fit = framing.study, framing.study.fit
    on = "next" if costs_outcomes(framing) else on
    if on != "next" and (check is not None or next is not None):
        flag = "--next" if check is None else "--check"
        raise InputError(f"{flag} is about future observations. Add --on next.")
    size = next_size(study, next) if on == "next" else {}
    shares = fit.model.labels if (fit.model.name, on) == ("categorical", "parameter") else ()

    def question(model: Any, members: Any) -> tuple[Any, Any]:
        belief = model.predictive(**size) if on == "next" else model.posterior
        belief = belief.marginals() if len(shares) else belief
        return belief, decisions.decide(belief, framing.loss_at(members), actions)

    answers = ask(question, fit).required()
    belief, decision = answers.value
    found = {name: getattr(decision, name) for name in ("action", "expected_loss", "tied")}
    if _are_whole(decision.action, belief):
        found["action"] = decision.action.astype(np.int64)
    columns = [cells(found, answers.members, fit.size, len(shares) or 1)]
    notes = framing.notes + answers.notes
    if len(shares):
        columns.insert(0, labelled("outcome", shares, fit.size))
    if check is not None:
        realised, remarks = realised_losses(framing, columns[0]["action"], check, size)
        columns.append(realised.to_frame())
        notes += remarks
    options: dict[str, Any] = {"loss": framing.loss, "on": on, "next": next, "actions": actions}
    parts = [Part(answers.members, belief, decision)]
    return result("decide", study, columns, notes, parts, check=check, **options)


def _are_whole(actions: Any, belief: Any) -> bool:
    return actions.dtype == float and are_integers(actions) and belief.is_whole
