"""What comes next?"""

import polars as pl

from priorwise.report import digits
from priorwise.report.stories import phrases
from priorwise.report.story import Excerpt, Room, Story
from priorwise.report.text import label
from priorwise.tables import Result

_METHODS = ("bayes", "map", "ml")
_LEGEND = (
    "bayes allows for all that is still uncertain. map and ml each take one estimate as the "
    "truth, so they are too sure when data are few."
)


def tell(result: Result, room: Room) -> Story:
    if "bayes" not in phrases.answers_of(result):
        return _of_numbers(result, room)
    shown = Excerpt.of(result.table, [*result.keys, "outcome"], room)
    grid = shown.grid([shown.chances(method) for method in _METHODS], _LEGEND)
    table = result.table.drop_nulls("bayes")
    is_yes_or_no = result.recipe.model == "binomial"
    return Story((_of_success if is_yes_or_no else _of_labels)(result, table), [], [grid])


def _of_success(result: Result, table: pl.DataFrame) -> str:
    columns, successes = result.recipe.columns, table.gather_every(2)
    event = f"{label(table['outcome'][0])} as the next {label(columns.outcome)}"
    if columns.trials is not None:
        event = f"a success ({label(columns.outcome)}) in the next trial ({label(columns.trials)})"
    if result.keys:
        return f"The chance of {event} is {phrases.ranking(successes, result.keys, 'bayes')}."
    return f"The chance of {event} is {digits.chance(successes['bayes'][0])}."


def _of_labels(result: Result, table: pl.DataFrame) -> str:
    outcome = label(result.recipe.columns.outcome)
    leaders = phrases.leaders(table, result.keys, "bayes")
    if result.keys:
        return f"The likeliest next {outcome} is {phrases.tally(leaders['outcome'], 'group')}."
    names, chance = phrases.names(leaders["outcome"]), digits.percent(leaders["bayes"][0])
    if leaders.height > 1:
        return f"For the next {outcome}, {names} are equally likely, at {chance} each."
    return f"The next {outcome} is most likely {names}, with probability {chance}."


def _of_numbers(result: Result, room: Room) -> Story:
    shown = Excerpt.of(result.table, [*result.keys, "method"], room)
    columns = shown.estimates(["mean", "median", "low", "high"], shown.spreads())
    grid = shown.grid(columns, f"{_LEGEND} {phrases.interval_legend(result.options)}")
    table = result.table.filter(method="bayes").drop_nulls("median")
    subject, centre = phrases.next_value(result), phrases.centre_of(table)
    if result.keys:
        outlook = phrases.ranking(table, result.keys, centre)
    else:
        outlook = phrases.estimate(table.row(0, named=True), centre, result.options["mass"])
    return Story(f"Expect the {subject} to be {outlook}.", [], [grid])
