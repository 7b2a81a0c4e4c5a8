"""Is more data worth it?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from priorwise import decisions
from priorwise.errors import InputError
from priorwise.tables.result import Part, Result
from priorwise.tables.verbs.answering import Subject, ask, cells, joined, result
from priorwise.tables.verbs.experiments import Experiments
from priorwise.tables.verbs.framing import framed


def plan(
    study: Subject,
    loss: Any = None,
    *,
    cost: float,
    scale: float = 1,
    arm: str | None = None,
    by: str | Sequence[str] | None = None,
    costs: Any = 0,
    lower_is_better: bool = False,
) -> Result:
    """A row for each group under ``loss``, or for each experiment over ``arm``."""
    if study.ledger.recipe.model == "draws":
        raise InputError("Draws have no model, so the worth of more data is unknown.")
    if isinstance(loss, decisions.Regret):
        costs, lower_is_better = loss.costs, loss.lower_is_better
    elif (loss is None) == (arm is None):
        raise InputError(
            "Give --loss for a decision about each group, or --arm for a choice among "
            "arms, but not both."
        )
    elif loss is not None:
        if lower_is_better or by is not None or not np.array_equal(costs, 0):
            raise InputError("--costs and --lower-is-better go with --arm, not with --loss.")
        return _for_groups(study, loss, cost, scale)
    experiments = Experiments.of(study, arm, by)
    study, each_cost = experiments.study, experiments.costs(costs)

    def question(model: Any, members: Any) -> tuple[Any, Any, dict[str, Any]]:
        regret = decisions.Regret(lower_is_better=lower_is_better, costs=each_cost[members])
        return _planned(model, regret, cost, scale)

    plans, notes = experiments.ask(question)
    starts = experiments.starts
    found = [(np.searchsorted(starts, p.members[:, 0]), p.value[2]) for p in plans]
    parts = [Part(p.members, *p.value[:2]) for p in plans]
    options = {"arm": experiments.arms.name, "costs": costs, "lower_is_better": lower_is_better}
    groups = study.fit.groups[starts][:, :-1]
    columns = [joined(found, len(starts))]
    return result("plan", study, columns, notes, parts, groups, cost=cost, scale=scale, **options)


def _for_groups(study: Subject, loss: Any, cost: float, scale: float) -> Result:
    if study.ledger.recipe.model == "categorical":
        raise InputError("A plan is about one share. Name its label with --success.")
    framing = framed(study, loss, about_next=False)
    study = framing.study

    def question(model: Any, members: Any) -> tuple[Any, Any, dict[str, Any]]:
        return _planned(model, framing.loss_at(members), cost, scale)

    answers = ask(question, study.fit).required()
    belief, best, found = answers.value
    columns = [cells(found, answers.members, study.fit.size)]
    notes, parts = framing.notes + answers.notes, [Part(answers.members, belief, best)]
    return result("plan", study, columns, notes, parts, loss=framing.loss, cost=cost, scale=scale)


def _planned(model: Any, loss: Any, cost: float, scale: float) -> tuple[Any, Any, dict[str, Any]]:
    best = decisions.plan(model, loss, cost=cost, scale=scale)
    found = {"evpi": best.evpi, "n": best.n, "evsi": best.evsi, "net": best.net}
    return model.posterior, best, found
