"""Is more data worth it?"""

import polars as pl

from priorwise import decisions
from priorwise.report import digits
from priorwise.report.stories import phrases
from priorwise.report.story import Excerpt, Room, Story
from priorwise.report.text import label
from priorwise.tables import Result
from priorwise.tables.wording import counted

_SCALE_OF_ONE = (
    "This supposes that the chosen arm is used only once. Set --scale to the number of uses "
    "times the worth of a unit of the outcome."
)


def tell(result: Result, room: Room) -> Story:
    shown = Excerpt.of(result.table, result.keys, room)
    columns = [shown.amounts(name) for name in ("evpi", "n", "evsi", "net")]
    cost, scale = (digits.figure(result.options[name]) for name in ("cost", "scale"))
    arms = " × arms" if "arm" in result.options else ""
    legend = (
        f"evpi is the expected loss that knowing the truth would remove, and evsi the part that "
        f"n more {unit_of(result)} would. net is {scale} × evsi − {cost} × n{arms}."
    )
    table, grids = result.table.drop_nulls("n"), [shown.grid(columns, legend)]
    if table.height > 1:
        headline, advice = _of_many(result, table)
    else:
        row = table.row(0, named=True)
        headline, advice = (_gather if row["n"] else _act)(result, row)
    if "arm" in result.options and result.options["scale"] == 1:
        advice.append(_SCALE_OF_ONE)
    return Story(headline, advice, grids)


def unit_of(result: Result, plural: bool = True) -> str:
    """What the plan's ``n`` counts."""
    exposure, s = result.recipe.columns.exposure, "s" * plural
    unit = f"observation{s}" if exposure is None else f"unit{s} of {label(exposure)}"
    return f"{unit} of each arm" if "arm" in result.options else unit


def _gather(result: Result, row: phrases.Row) -> tuple[str, list[str]]:
    scale, unit = result.options["scale"], unit_of(result, plural=row["n"] != 1)
    worth = scale * row["evsi"]
    return (
        f"Gather more data: {digits.figure(row['n'])} more {unit}, for an expected net gain of "
        f"{digits.rough(row['net'])}.",
        [
            f"That is worth {digits.rough(worth)} in better decisions, and costs "
            f"{digits.rough(worth - row['net'])}. Knowing the truth would be worth "
            f"{digits.rough(scale * row['evpi'])}. To act now instead, choose {_choice(result)}."
        ],
    )


def _act(result: Result, row: phrases.Row) -> tuple[str, list[str]]:
    worth = digits.rough(result.options["scale"] * row["evpi"])
    return (
        f"Act now, and choose {_choice(result)}: more data would cost more than it is worth.",
        [f"Even knowing the truth would be worth only {worth}."],
    )


def _choice(result: Result) -> str:
    """What is best on the data so far."""
    (part,) = result.parts
    if "arm" in result.options:
        loss = part.answer.loss
        race = decisions.compare(
            part.belief, lower_is_better=loss.lower_is_better, costs=loss.costs
        )
        best = int(part.members[0, race.best[0]])
        return phrases.arm_name(result.fit.groups[best, -1], result.options["arm"])
    action = decisions.decide(part.belief, part.answer.loss).action.tolist()[0]
    return f'"{label(action)}"' if isinstance(action, str) else digits.figure(action)


def _of_many(result: Result, table: pl.DataFrame) -> tuple[str, list[str]]:
    noun = "experiment" if "arm" in result.options else "group"
    total, open_ = counted(table.height, noun), table.filter(pl.col("n") > 0)
    if open_.is_empty():
        return f"Act now: in all {total}, more data would cost more than it is worth.", []
    rest = " Act now on the rest." if open_.height < table.height else ""
    most = phrases.group(phrases.extremes(open_, "net")[0], result.keys)
    return (
        f"Gather more data for {open_.height:,} of {total}, for an expected net gain of "
        f"{digits.rough(float(open_['net'].sum()))}.",
        [f"The most is to be gained on {most}.{rest}"],
    )
