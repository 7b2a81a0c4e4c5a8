"""What is the truth?"""

import polars as pl

from priorwise.report.stories import hypotheses, phrases
from priorwise.report.story import Excerpt, Room, Story
from priorwise.report.text import label
from priorwise.tables import Result


def tell(result: Result, room: Room) -> Story:
    if result.recipe.model == "hypotheses":
        return hypotheses.tell(result, room)
    has_shares = result.recipe.model == "categorical"
    keys = [*result.keys, "outcome"] if has_shares else result.keys
    shown = Excerpt.of(result.table, keys, room)
    names = ["mean", "median", "map", "ml", "low", "high"]
    *centres, low, high = shown.estimates(names, shown.spreads())
    columns = [shown.amounts("n"), *centres, shown.amounts("sd", significant=3), low, high]
    legend = (
        "map is the likeliest value, and ml the one that best fits the data alone. "
        + phrases.interval_legend(result.options)
    )
    answered = result.table.drop_nulls("median")
    if answered.is_empty():
        headline = "No group has an answer."
    else:
        headline = (_of_shares if has_shares else _of_quantity)(result, answered)
    return Story(headline, [], [shown.grid(columns, legend)])


def _of_quantity(result: Result, table: pl.DataFrame) -> str:
    subject, centre = phrases.quantity(result.recipe), phrases.centre_of(table)
    if result.keys and table.height > 1:
        return f"The {subject} is {phrases.ranking(table, result.keys, centre)}."
    row = table.row(0, named=True)
    where = f" for {phrases.group(row, result.keys)}" if result.keys else ""
    return f"The {subject}{where} is {phrases.estimate(row, centre, result.options['mass'])}."


def _of_shares(result: Result, table: pl.DataFrame) -> str:
    outcome = label(result.recipe.columns.outcome)
    leaders = phrases.leaders(table, result.keys, "mean")
    if result.keys:
        return f"The commonest {outcome} is {phrases.tally(leaders['outcome'], 'group')}."
    share = phrases.estimate(leaders.row(0, named=True), "mean", result.options["mass"])
    if leaders.height > 1:
        return f"The commonest are {phrases.names(leaders['outcome'])}. Each share is {share}."
    return f"The commonest {outcome} is {label(leaders['outcome'][0])}. Its share is {share}."
