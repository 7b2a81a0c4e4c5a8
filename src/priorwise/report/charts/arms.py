"""Charts of a comparison: the arms, their chances and their lift."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from priorwise.numerics.arrays import Array
from priorwise.report import digits
from priorwise.report.charts import bars, groups, theme
from priorwise.report.charts.beliefs import overlay_figure
from priorwise.report.charts.theme import Figure


def few_or_many(
    title: str, beliefs: Any, name: groups.Namer, quantity: str, **interval: Any
) -> Figure:
    """A few beliefs overlaid, or more as intervals."""
    count = len(beliefs)
    if count > len(theme.COLOURS):
        return groups.intervals_figure(title, beliefs, name, quantity, **interval)
    return overlay_figure(title, list(beliefs), theme.names_of(name(np.arange(count))), quantity)


def experiment_figures(
    arms: Any, p_best: Array, labels: Sequence[Any], quantity: str
) -> list[Figure]:
    """The arms of an experiment, or of a few, and the chance that each is best."""
    beliefs = few_or_many(
        "Belief about each arm", arms, lambda at: [labels[i] for i in at], quantity
    )
    series = {"p_best": p_best}
    chances = bars.chances(
        "Chance of being the best arm", labels, series, error=digits.P_BEST_ERROR
    )
    return [beliefs, chances]


def experiments_figures(winners: Any, p_best: Array) -> list[Figure]:
    """Many experiments, by each one's best arm and the chance that it truly is."""
    return [
        bars.tallied("How often each arm is best", winners, "experiments"),
        bars.certainty("How sure each choice is", p_best, "P(chosen arm is best)", "experiments"),
    ]


def lift_figures(
    name: groups.Namer, lift: Array, low: Array, high: Array, control: str, mass: float
) -> list[Figure]:
    """The lifts that have a meaning, if any do."""
    order = np.flatnonzero(np.isfinite(lift))
    order = order[np.argsort(-lift[order], kind="stable")]
    if not order.size:
        return []
    order, said = groups.ends(order)
    marks = {"median": lift[order]}
    axis = f"change from {control}"
    chart = groups.ranges(name(order), low[order], high[order], marks, axis, bool(said), 0, "~%")
    caption = (
        f"{said}Lines are {digits.level(mass)} intervals. One that crosses 0 may be no change."
    )
    return [Figure(f"Lift over {control}", caption, chart)]
