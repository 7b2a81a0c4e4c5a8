"""The charts of a verb's result, in the data's own words."""

from typing import Any

import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array
from priorwise.report import digits
from priorwise.report.charts import arms, bars, fit, groups, models
from priorwise.report.charts.beliefs import overlay_figure
from priorwise.report.charts.decisions import decision_figures
from priorwise.report.charts.learning import learning_figures
from priorwise.report.charts.plans import plan_figure
from priorwise.report.charts.theme import Figure
from priorwise.report.stories import decide, phrases, plan
from priorwise.report.text import label
from priorwise.tables import Result, Study

MOST_ROWS_READ = 100_000
_METHODS = {"bayes": "Bayes", "map": "MAP", "ml": "ML"}


def figures_of(result: Any, study: Study | None) -> list[Figure]:
    """The figures of the answer, then those of the ``study``'s own rows."""
    if result.verb != "classify" and not result.parts:
        return []
    draw = {
        "learn": _learned,
        "predict": _predicted,
        "decide": _decided,
        "compare": _compared,
        "plan": _planned,
        "classify": _classified,
    }[result.verb]
    return draw(result) + ([] if study is None else _of_rows(result, study))


def _namer(table: pl.DataFrame, members: Array) -> groups.Namer:
    def name(positions: Array) -> list[str]:
        if not table.width:
            return [""] * len(positions)
        return [", ".join(map(label, row)) for row in table[members[positions]].iter_rows()]

    return name


def _interval(result: Result) -> dict[str, Any]:
    return {name: result.options[name] for name in ("mass", "hdi") if name in result.options}


def _learned(result: Result) -> list[Figure]:
    members = result.parts[0].members
    model = result.model if len(members) == result.fit.size else result.model[members]
    name, n = _namer(result.fit.groups, members), result.fit.n.to_numpy()[members]
    return models.model_figures(
        model, phrases.quantity(result.recipe), name, n, **_interval(result)
    )


def _predicted(result: Result) -> list[Figure]:
    bayes, subject = result.parts[0], phrases.next_value(result)
    title, name = f"Prediction of the {subject}", _namer(result.fit.groups, bayes.members)
    answers = phrases.answers_of(result)
    if result.fit.size > 1:
        if "bayes" not in answers:
            return [arms.few_or_many(title, bayes.belief, name, subject, **_interval(result))]
        if result.recipe.model != "binomial":
            return [models.labels_figure(title, bayes.belief, name)]
        return _learned(result)  # the chance of a success is the rate's mean
    parts = [part for part in result.parts if part.belief is not None]
    if "bayes" in answers:
        series = {_METHODS[part.answer]: answers[part.answer] for part in parts}
        return [bars.chances(title, answers["outcome"].to_list(), series)]
    beliefs, names = [part.belief[0] for part in parts], [_METHODS[part.answer] for part in parts]
    return [overlay_figure(title, beliefs, names, subject)]


def _decided(result: Result) -> list[Figure]:
    (part,), each = result.parts, result.table.height // result.fit.size
    rows = (part.members[:, None] * each + np.arange(each)).ravel()
    name = _namer(result.table[:, : len(result.keys) + (each > 1)], rows)
    return decision_figures(part.answer, decide.subject_of(result), name)


def _compared(result: Result) -> list[Figure]:
    table, arm = result.table, result.keys[-1]
    is_one = phrases.group_count(table, result.keys[:-1]) == 1
    if is_one or (len(result.parts) == 1 and table.height <= bars.MOST_BARS):
        (part,), quantity = result.parts, phrases.quantity(result.recipe)
        members, p_best = part.members.ravel(), part.answer.p_best.ravel()
        name = _namer(result.fit.groups[:, -1:] if is_one else result.fit.groups, members)
        labels = name(np.arange(len(members)))
        figures = arms.experiment_figures(part.belief.reshape(-1), p_best, labels, quantity)
    else:
        winners = table.filter("best")
        figures = arms.experiments_figures(winners[arm].to_numpy(), winners["p_best"].to_numpy())
    if result.options["control"] is None:
        return figures
    lift, low, high = (table[name].to_numpy() for name in ("lift", "lift_low", "lift_high"))
    name = _namer(result.fit.groups, np.arange(table.height))
    control, mass = label(result.options["control"]), result.options["mass"]
    return figures + arms.lift_figures(name, lift, low, high, control, mass)


def _planned(result: Result) -> list[Figure]:
    """The curve of the group with most to gain, after what each group stands to."""
    part = max(result.parts, key=lambda part: np.max(part.answer.net))
    position = int(np.argmax(part.answer.net))
    members, whose = np.ravel(part.members[position]), ""
    if result.keys:
        row = dict(zip(result.keys, result.fit.groups.row(int(members[0])), strict=False))
        whose = phrases.group(row, result.keys)
    figures = [plan_figure(part.answer, position, plan.unit_of(result), whose)]
    gains = result.table.filter(pl.col("net") > 0).sort("net", descending=True, maintain_order=True)
    if gains.height > 1:
        top = np.arange(min(gains.height, bars.MOST_BARS))
        names = _namer(gains[:, : len(result.keys)], top)(top)
        net = gains["net"].to_numpy()[top]
        return [bars.amounts("Where more data gain most", names, net, "net value"), *figures]
    labels = result.fit.groups[:, -1:] if "arm" in result.options else result.fit.groups
    quantity, name = phrases.quantity(result.recipe), _namer(labels, members)
    return figures + models.model_figures(result.model[members], quantity, name)


def _classified(result: Any) -> list[Figure]:
    decision = result.decision
    if not result.table.height:
        return []
    causes, chances = decision.belief.values, decision.belief.p
    series = {"in the new rows": chances.mean(axis=0), "in the past": [*result.shares.values()]}
    shares = bars.chances(f"Expected share of each {label(result.outcome)}", causes, series)
    if result.table.height == 1:
        return decision_figures(decision, label(result.outcome), _namer(result.table, np.arange(1)))
    axis = f"probability of the likeliest {label(result.outcome)}"
    return [
        bars.tallied("How often each action is best", decision.action, "rows"),
        shares,
        bars.certainty("How sure each answer is", chances.max(axis=-1), axis, "rows"),
    ]


def _of_rows(result: Result, study: Study) -> list[Figure]:
    """The learning curve of one plain series of observations, and the model's fit."""
    columns, model = study.ledger.recipe.columns, study.fit.model
    table = None if model.name == "draws" or columns.se else study.first_rows(MOST_ROWS_READ)
    if table is None or table.is_empty():
        return []
    rows = fit.Observations(*(column.to_numpy() for column in table))
    figures = fit.fit_figures(model, rows, label(columns.outcome))
    is_plain = not columns.by and set(columns.roles) == {"outcome"}
    if is_plain and result.verb in ("learn", "predict"):
        figures = (
            learning_figures(model[0], rows.outcome, phrases.quantity(result.recipe)) + figures
        )
    said = f"Only the first {digits.figure(MOST_ROWS_READ)} rows were read for this."
    is_cut = table.height == MOST_ROWS_READ
    return [f._replace(caption=f"{f.caption} {said}".strip()) if is_cut else f for f in figures]
