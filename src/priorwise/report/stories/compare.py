"""Which is best? Told as a colleague would: which arm, how sure, and what a mistake costs."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from priorwise.report import digits
from priorwise.report.stories import phrases
from priorwise.report.story import Column, Excerpt, Grid, Room, Story, spread_of
from priorwise.report.text import label
from priorwise.tables import Result
from priorwise.tables.wording import counted

_SURE = 0.95
_LIFTS = ("lift", "lift_low", "lift_high")
_NAMED_RIVALS = 3


def tell(result: Result, room: Room) -> Story:
    table, arm = result.table, result.keys[-1]
    is_one = phrases.group_count(table, result.keys[:-1]) == 1
    order = table["expected_loss"].arg_sort(nulls_last=True) if is_one else None
    shown = Excerpt.of(table, result.keys, room, order)
    grids = [_ranking(result, shown)]
    if result.options["control"] is not None:
        grids.append(_against_control(result, shown))
    if not is_one:
        return Story(*_of_many(result), grids)
    ranked = table.sort("best", "expected_loss", descending=[True, False], maintain_order=True)
    advice = [_stakes(result, ranked), _control_advice(result, ranked), _terms(result.options)]
    return Story(_verdict(ranked, arm), [*filter(None, advice)], grids)


def _verdict(ranked: pl.DataFrame, arm: str) -> str:
    best, likeliest = ranked.row(0, named=True), phrases.extremes(ranked, "p_best")[0]
    name, chance = phrases.arm_name(best[arm], arm), digits.percent(best["p_best"])
    if best["p_best"] >= _SURE:
        return f"Choose {name}: it is the best arm with probability {chance}."
    level = ranked.filter(pl.col("expected_loss") <= best["expected_loss"] * (1 + 1e-6))
    if level.height > 1:
        return f"There is nothing to choose between arms {phrases.names(level[arm])} so far."
    if likeliest["p_best"] > best["p_best"] + 1e-3:
        rival = phrases.arm_name(likeliest[arm], arm)
        return (
            f"If you must choose now, choose {name}. {rival} is likelier to be "
            f"best ({digits.percent(likeliest['p_best'])} against {chance}), but risks more."
        )
    return f"{name} leads, but it is not settled: it is the best arm with probability {chance}."


def _stakes(result: Result, ranked: pl.DataFrame) -> str:
    arm, best, second = result.keys[-1], ranked.row(0, named=True), ranked.row(1, named=True)
    unit, doubt = phrases.quantity(result.recipe), 1 - best["p_best"]
    rival = f"{digits.rough(second['expected_loss'])} for {phrases.arm_name(second[arm], arm)}"
    if doubt < 1e-6 or best["expected_loss"] < _loss_error(ranked):
        return f"In the {unit}, the expected loss is next to nothing for it, and {rival}."
    return (
        f"If {phrases.arm_name(best[arm], arm)} is the wrong choice, expect it to cost about "
        f"{digits.rough(best['expected_loss'] / doubt)} in the {unit}. Allowing for how likely "
        f"that is, its expected loss is {digits.rough(best['expected_loss'])}, against {rival}."
    )


def _control_advice(result: Result, ranked: pl.DataFrame) -> str:
    if result.options["control"] is None:
        return ""
    arm, mass = result.keys[-1], digits.level(result.options["mass"])
    rivals = ranked.drop_nulls("p_beats_control").head(_NAMED_RIVALS)
    sentences: list[str] = []
    for row in rivals.iter_rows(named=True):
        whom = "it" if sentences else f"the control, {label(result.options['control'])},"
        sentence = (
            f"{phrases.arm_name(row[arm], arm)} beats {whom} with probability "
            f"{digits.percent(row['p_beats_control'])}"
        )
        if row["lift"] is not None:
            lift, low, high = digits.changes([row[name] for name in _LIFTS])
            sentence += f"; its lift is {lift} ({mass} interval {low} to {high})"
        sentences.append(f"{sentence}.")
    if not rivals["lift"].count():
        sentences.append("A relative lift has no meaning here, as the control may be 0 or less.")
    return " ".join(sentences)


def _terms(options: Mapping[str, Any]) -> str:
    costs = options["costs"]
    terms = ["Here lower is better."] * bool(options["lower_is_better"])
    if np.any(list(costs.values()) if isinstance(costs, Mapping) else costs):
        aside = ", but not against the control" * (options["control"] is not None)
        terms.append(f"Each arm's cost counts in p_best and expected_loss{aside}.")
    return " ".join(terms)


def _of_many(result: Result) -> tuple[str, list[str]]:
    winners = result.table.filter("best")
    sure = (
        f"The choice is at least {digits.level(_SURE)} sure in "
        f"{int((winners['p_best'] >= _SURE).sum()):,} of {counted(winners.height, 'experiment')}."
    )
    headline = f"The best arm is {phrases.tally(winners[result.keys[-1]], 'experiment')}."
    return headline, [f"{sure} {_terms(result.options)}".strip()]


def _loss_error(rows: pl.DataFrame) -> float:
    """Expected losses are good to a billionth of the widest arm's spread."""
    spreads = (spread_of(row) for row in rows.iter_rows(named=True))
    return digits.P_BEST_ERROR * max((s for s in spreads if s and math.isfinite(s)), default=0.0)


def _ranking(result: Result, shown: Excerpt) -> Grid:
    values = shown.values("expected_loss")
    experiment = phrases.group_ids(shown.rows, result.keys[:-1])
    errors = [_loss_error(shown.rows.filter(experiment == own)) for own in experiment]
    tiny = [v is not None and v < error for v, error in zip(values, errors, strict=True)]
    known = digits.figures([[None if t else v] for v, t in zip(values, tiny, strict=True)])
    losses = [digits.bound(e) if t else k for (k,), t, e in zip(known, tiny, errors, strict=True)]
    columns = [
        shown.amounts("n"),
        *shown.estimates(["mean", "low", "high"], shown.spreads()),
        shown.chances("p_best", digits.P_BEST_ERROR),
        Column("expected_loss", losses),
        shown.flags("best"),
    ]
    legend = (
        "p_best is the probability of beating every other arm. expected_loss is how far, on "
        f"average, an arm falls short of the true best. {phrases.interval_legend(result.options)}"
    )
    return shown.grid(columns, legend)


def _against_control(result: Result, shown: Excerpt) -> Grid:
    lifts = [digits.changes(row) for row in shown.rows.select(_LIFTS).iter_rows()]
    beats = shown.chances("p_beats_control", digits.P_BEST_ERROR)
    is_control = shown.rows[result.keys[-1]] == result.options["control"]
    cells = ["control" if own else cell for cell, own in zip(beats.cells, is_control, strict=True)]
    columns = [Column(beats.name, cells)]
    legend = "p_beats_control counts only the control as a rival."
    if result.table["lift"].count():
        columns += [Column(name, [row[i] for row in lifts]) for i, name in enumerate(_LIFTS)]
        mass = digits.level(result.options["mass"])
        legend += f" lift is the median of arm / control − 1, with its {mass} interval."
    return shown.grid(columns, legend, f"Against the control, {label(result.options['control'])}")
