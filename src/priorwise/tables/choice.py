"""Choosing the model for a plain column of numbers, from its moments."""

import polars as pl

from priorwise.tables.statistics import Moments, Statistics, Sums

MEANS = ("normal", "revenue")


def for_moments(moments: Statistics) -> tuple[str, Statistics]:
    """Binomial for 1 and 0, revenue if mostly zeros and never negative, else normal."""
    table = moments.table
    count, low, high = (table[name].to_numpy() for name in ("count", "low", "high"))
    if ((count == 0) | ((low == 1) & (high == 1))).all():
        trials = pl.col("zeros") + pl.col("count")
        sums = table.select(*moments.keys, successes="count", trials=trials)
        return "binomial", Sums(sums, moments.keys, moments.spelled)
    mostly_zeros = table["zeros"].sum() > table["count"].sum()
    return "revenue" if mostly_zeros and not has_negatives(moments) else "normal", moments


def has_negatives(moments: Statistics) -> bool:
    return (moments.table["low"] < 0).any()


def as_moments(statistics: Statistics) -> Statistics:
    """Undo the choice of the binomial model, for when other numbers turn up."""
    if isinstance(statistics, Moments):
        return statistics
    ones = pl.col("successes")
    level = (ones > 0).cast(pl.Float64)
    table = statistics.table.select(
        *statistics.keys,
        zeros=pl.col("trials") - ones,
        count=ones,
        mean=level,
        squares=0.0 * ones,
        low=level,
        high=level,
    )
    return Moments(table, statistics.keys, statistics.spelled)
