"""What do I do?"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from priorwise.report import digits
from priorwise.report.kinds import has_numbers
from priorwise.report.stories import phrases
from priorwise.report.story import Column, Excerpt, Room, Story
from priorwise.report.text import label
from priorwise.tables import Result
from priorwise.tables.wording import counted

_ROW = "__row__"


def tell(result: Result, room: Room) -> Story:
    answers = phrases.answers_of(result)
    has_shares = "outcome" in answers
    keys = [*result.keys, "outcome"] if has_shares else result.keys
    shown = Excerpt.of(result.table, keys, room)
    losses = [name for name in ("expected_loss", "realised_loss") if name in answers]
    columns = [_actions(result, shown), *shown.estimates(losses)]
    if result.table["tied"].any():
        columns.append(shown.flags("tied"))
    table = result.table.with_row_index(_ROW).drop_nulls("action")
    noun, advice = (
        "share" if has_shares else "group",
        [_ties(table), _checked(answers), _next_hint(result)],
    )
    if table.height == 1:
        headline = _of_one(result, table, keys)
    else:
        headline, advice = _of_many(result, table, keys, noun), [_promised(table, noun), *advice]
    return Story(headline, [*filter(None, advice)], [shown.grid(columns)])


def subject_of(result: Result) -> str:
    if result.options["on"] == "next":
        return phrases.next_value(result)
    if result.recipe.model == "hypotheses" and result.table["action"].dtype.is_numeric():
        return "value of the true hypothesis"
    return phrases.quantity(result.recipe)


def _actions(result: Result, shown: Excerpt) -> Column:
    if not shown.rows["action"].dtype.is_numeric():
        return shown.labels("action", missing="")
    return shown.estimates(["action"], _spreads(result, shown.positions))[0]


def _spreads(result: Result, rows: Sequence[int]) -> list[digits.Number]:
    """How wide the belief behind each row is, which says how many digits its action needs."""
    (part,), each = result.parts, result.table.height // result.fit.size
    if not has_numbers(part.belief):
        return [None] * len(rows)
    member, within = np.divmod(rows, each)
    place = np.searchsorted(part.members, member).clip(max=len(part.members) - 1)
    low, high = part.belief.reshape(-1)[place * each + within].interval(0.68)
    return [float(spread) for spread in (high - low) / 2]


def _action(result: Result, row: phrases.Row) -> str:
    if isinstance(row["action"], str):
        return f'"{label(row["action"])}"'
    return digits.figure(row["action"], _spreads(result, [row[_ROW]])[0])


def _of_one(result: Result, table: pl.DataFrame, keys: Sequence[str]) -> str:
    row = table.row(0, named=True)
    where = f" in {phrases.group(row, keys)}" if keys else ""
    return (
        f"For the {subject_of(result)}{where}, the best action is {_action(result, row)}, "
        f"with expected loss {digits.figure(row['expected_loss'])}."
    )


def _of_many(result: Result, table: pl.DataFrame, keys: Sequence[str], noun: str) -> str:
    actions, start = table["action"], f"For the {subject_of(result)}, the best action"
    if not actions.dtype.is_numeric():
        quoted = '"' + actions.cast(pl.String) + '"'
        return f"{start} is {phrases.tally(quoted, noun, 'for')}."
    high, low = phrases.extremes(table, "action")
    if high["action"] == low["action"]:
        return f"{start} is {_action(result, high)} in all {counted(table.height, noun)}."
    return (
        f"{start} runs from {_action(result, low)} ({phrases.group(low, keys)}) to "
        f"{_action(result, high)} ({phrases.group(high, keys)})."
    )


def _promised(table: pl.DataFrame, noun: str) -> str:
    total = float(table["expected_loss"].sum())
    return (
        f"Over {counted(table.height, noun)}, the expected loss is "
        f"{digits.figure(total / table.height)} on average and {digits.figure(total)} in all."
    )


def _ties(table: pl.DataFrame) -> str:
    if not (tied := int(table["tied"].sum())):
        return ""
    where = f"In {counted(tied, 'row')}, another" if table.height > 1 else "Another"
    return f"{where} action is just as good. The smallest, or the first listed, is shown."


def _checked(table: pl.DataFrame) -> str:
    if "realised_loss" not in table or (checked := table.drop_nulls("realised_loss")).is_empty():
        return ""
    means = checked.select(pl.mean("realised_loss", "expected_loss")).row(0)
    realised, promised = digits.figures([means])[0]
    average = "averaged over groups, " if checked.height > 1 else ""
    return (
        f"On the later rows, {average}the loss was {realised} a row, against {promised} promised."
    )


def _next_hint(result: Result) -> str:
    """Someone who stocks to meet demand means the next count, and not the mean count."""
    if result.options["on"] == "next" or result.recipe.model != "count":
        return ""
    return "To act on the next value itself, as when ordering stock, add --on next."
