"""Which is best?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from priorwise import decisions
from priorwise.tables.fitting import Fit
from priorwise.tables.result import Part, Result
from priorwise.tables.verbs.answering import Subject, ask, cells, joined, limits_of, result
from priorwise.tables.verbs.experiments import Experiments

_AGAINST_CONTROL = ("p_beats_control", "lift", "lift_low", "lift_high")


def compare(
    study: Subject,
    arm: str | None = None,
    *,
    control: Any = None,
    by: str | Sequence[str] | None = None,
    costs: Any = 0,
    lower_is_better: bool = False,
    mass: float = 0.95,
    hdi: bool = False,
) -> Result:
    """A row for each arm of each experiment."""
    experiments = Experiments.of(study, arm, by)
    study, each_cost = experiments.study, experiments.costs(costs)
    fit = study.fit
    is_control = None if control is None else experiments.is_arm(control, "--control")

    def figures(belief: Any) -> tuple[Any, ...]:
        return belief.mean(), *limits_of(belief, mass, hdi).values()

    def describe(model: Any, _: Any) -> dict[str, Any]:
        return dict(zip(("mean", "low", "high"), model.posterior.together(figures), strict=True))

    def race(model: Any, members: Any) -> tuple[Any, Any]:
        arms = model.posterior
        options = {"lower_is_better": lower_is_better, "costs": each_cost[members]}
        return arms, decisions.compare(arms, **options)

    described = ask(describe, fit).required()
    races, notes = experiments.ask(race)
    parts = [Part(r.members, *r.value) for r in races]
    columns = [
        fit.n.to_frame(),
        cells(described.value, described.members, fit.size),
        joined([(part.members, _ranking(part)) for part in parts], fit.size),
    ]
    if is_control is not None:
        table, remarks = _against_control(fit, parts, is_control, mass, lower_is_better)
        columns.append(table)
        notes += remarks
        control = experiments.arms.filter(is_control)[0]
    options = {"control": control, "costs": costs, "lower_is_better": lower_is_better}
    options |= {"arm": experiments.arms.name, "mass": mass, "hdi": hdi}
    return result("compare", study, columns, notes, parts, **options)


def _ranking(part: Part) -> dict[str, Any]:
    race = part.answer
    best = np.arange(part.members.shape[1]) == np.asarray(race.best)[:, None]
    return {"p_best": race.p_best, "expected_loss": race.expected_loss, "best": best}


def _against_control(
    fit: Fit, parts: Sequence[Part], is_control: Any, mass: float, lower_is_better: bool
) -> tuple[pl.DataFrame, list[str]]:
    found = [(np.zeros((0, 0), int), dict.fromkeys(_AGAINST_CONTROL, np.zeros(0)))]
    without, meaningless = [], []
    for part in parts:
        controlled = is_control[part.members].any(axis=1)
        without.append(part.members[~controlled, 0])
        if not controlled.any():
            continue
        members = part.members[controlled]
        order = np.argsort(~is_control[members], axis=1, kind="stable")
        members = np.take_along_axis(members, order, axis=1)
        contrast = decisions.against_control(
            fit.model[members].posterior, 0, mass=mass, lower_is_better=lower_is_better
        )
        values = {name: getattr(contrast, name)[:, 1:] for name in _AGAINST_CONTROL}
        found.append((members[:, 1:], values))
        meaningless.append(members[np.isnan(values["lift"]).all(axis=1), 0])
    notes = [
        text.format(fit.named(positions))
        for text, groups in [
            ("The control is not in the experiment of {}.", without),
            ("A relative lift has no meaning against {}: it may be 0 or less.", meaningless),
        ]
        if groups and len(positions := np.concatenate(groups))
    ]
    return joined(found, fit.size), notes
