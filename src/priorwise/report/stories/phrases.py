"""The words for what a result is about."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from priorwise.numerics.arrays import TIE
from priorwise.report import digits
from priorwise.report.story import spread_of
from priorwise.report.text import joined, label
from priorwise.tables import Result
from priorwise.tables.ledger import Recipe
from priorwise.tables.wording import counted

Row = Mapping[str, Any]


def quantity(recipe: Recipe) -> str:
    """What the posterior is about, in the data's own words."""
    columns, outcome = recipe.columns, label(recipe.columns.outcome)
    if columns.trials is not None:
        return f"rate of {outcome} among {label(columns.trials)}"
    if columns.exposure is not None:
        return f"rate of {outcome} per {label(columns.exposure)}"
    if columns.success is not None:
        return f"share of {label(columns.success)} in {outcome}"
    return {
        "binomial": f"rate of {outcome}",
        "poisson": f"rate of {outcome} per row",
        "exponential": f"hazard rate per unit of {outcome}",
        "categorical": f"share of each {outcome}",
        "hypotheses": "true hypothesis",
        "draws": f"value of {outcome}",
    }.get(recipe.model, f"mean of {outcome}")


def next_value(result: Result) -> str:
    """What a prediction is about."""
    columns, outcome = result.recipe.columns, label(result.recipe.columns.outcome)
    size = result.options.get("next")
    size = 1 if size is None else size
    if per := columns.trials or columns.exposure:
        return f"{outcome} in the next {digits.figure(size)} {label(per)}"
    if size == 1:
        is_number = result.recipe.entry.outcomes == "numbers"
        return f"next value of {outcome}" if is_number else f"next {outcome}"
    counted_label = outcome if columns.success is None else label(columns.success)
    return f"total of {counted_label} in the next {digits.figure(size)} rows"


def group(row: Row, keys: Sequence[str]) -> str:
    """A row's group, such as "pump 4", or "steak, MON" where there are several keys."""
    if len(keys) == 1:
        return f"{label(keys[0])} {label(row[keys[0]])}"
    return ", ".join(label(row[key]) for key in keys)


def arm_name(value: Any, column: str) -> str:
    """An arm in a sentence. A bare number would read as an amount, so it gets its column."""
    name = label(value)
    return name if any(map(str.isalpha, name)) else f"{label(column)} {name}"


def answers_of(result: Result) -> pl.DataFrame:
    """The table without its group columns, which may be called anything."""
    return result.table[:, len(result.keys) :]


def group_ids(table: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    """A number for each row's group. The rows of a group are adjacent."""
    if not keys:
        return pl.zeros(table.height, eager=True)
    return table[:, : len(keys)].to_struct().rle_id()


def group_count(table: pl.DataFrame, keys: Sequence[str]) -> int:
    return group_ids(table, keys).n_unique()


def extremes(table: pl.DataFrame, column: str) -> tuple[Row, Row]:
    """The rows with the highest and the lowest value."""
    values = table[column]
    high, low = (table.row(at or 0, named=True) for at in (values.arg_max(), values.arg_min()))
    return high, low


def centre_of(table: pl.DataFrame) -> str:
    """The mean speaks for a belief, unless a tail is so heavy that it has none."""
    means = table.filter(pl.col("median").is_not_null())["mean"]
    return "mean" if means.is_finite().fill_null(False).all() else "median"


def estimate(row: Row, centre: str, mass: float) -> str:
    """Such as "about 0.31, and between 0.22 and 0.41 with 95% probability"."""
    middle, low, high = digits.figures([[row[centre], row["low"], row["high"]]], [spread_of(row)])[
        0
    ]
    if low == high:
        sure = f"{digits.figure(row['low'])} with at least {digits.level(mass)} probability"
        return sure if middle == low else f"about {middle} on average, but {sure}"
    if row["low"] % 1 == row["high"] % 1 == 0:
        low, high = digits.figure(row["low"]), digits.figure(row["high"])
    return f"about {middle}, and between {low} and {high} with {digits.level(mass)} probability"


def ranking(table: pl.DataFrame, keys: Sequence[str], column: str) -> str:
    """Such as "highest for ad b, about 0.46, and lowest for ad a, about 0.31"."""
    high, low = extremes(table, column)
    gap = high[column] - low[column]
    spread = min(((None if column == "bayes" else spread_of(row)) or gap) for row in (high, low))
    is_level = gap <= spread / 100
    spreads = [None if is_level else min(spread, gap)] * 2
    (most,), (least,) = digits.figures([[high[column]], [low[column]]], spreads)
    size = table[column].count()
    if size == 1:
        return f"about {most} for {group(high, keys)}"
    if is_level:
        return f"about {most} in each of the {size:,} groups"
    among = f", among {size:,} groups" if size > 2 else ""
    return (
        f"highest for {group(high, keys)} (about {most}) "
        f"and lowest for {group(low, keys)} (about {least}){among}"
    )


def tally(labels: pl.Series, noun: str, word: str = "in") -> str:
    """Such as "lime in 3 groups and cherry in 1"."""
    counts = labels.rename("label").value_counts().sort("count", "label", descending=[True, False])
    phrases = [
        f"{label(name)} {word} {counted(count, noun) if position == 0 else f'{count:,}'}"
        for position, (name, count) in enumerate(counts.head(4).iter_rows())
    ]
    rest = counts["count"][4:].sum()
    return joined([*phrases, f"others {word} {rest:,}"] if rest else phrases)


def interval_legend(options: Mapping[str, Any]) -> str:
    kind = "shortest " if options["hdi"] else ""
    return f"low to high is the {kind}{digits.level(options['mass'])} interval."


def leaders(table: pl.DataFrame, keys: Sequence[str], column: str) -> pl.DataFrame:
    """The rows that have their group's highest value, or tie for it."""
    highest = pl.col(column).max().over(pl.lit(group_ids(table, keys)))
    return table.filter(pl.col(column) >= highest * (1 - TIE))


def names(labels: pl.Series) -> str:
    return joined([label(name) for name in labels.head(4)], most=3, total=len(labels))
