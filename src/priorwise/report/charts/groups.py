"""Charts of many groups. However many there are, a few dozen are drawn."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from priorwise.numerics.arrays import Array
from priorwise.report import digits
from priorwise.report.charts import theme
from priorwise.report.charts.theme import Figure, plotted

Namer = Callable[[Array], Sequence[Any]]
"""Gives the labels of the members at some positions."""

MOST_ROWS = 24
_ENDS = 10
_MOST_DOTS = 250
_GAP = "⋮"


def intervals_figure(
    title: str,
    beliefs: Any,
    name: Namer,
    quantity: str,
    marks: Mapping[str, Array] | None = None,
    *,
    mass: float = 0.95,
    hdi: bool = False,
    threshold: float | None = None,
) -> Figure:
    """Each belief's interval, with ``marks`` on it, ranked by the first of those."""
    marks = centres(beliefs) if marks is None else marks
    order, said = ends(np.argsort(-next(iter(marks.values())), kind="stable"))
    caption = f"{said}Lines are {digits.level(mass)} intervals."
    caption += " The upright line is the threshold." * (threshold is not None)
    low, high = beliefs[order].hdi(mass) if hdi else beliefs[order].interval(mass)
    points = {series: values[order] for series, values in marks.items()}
    return Figure(
        title, caption, ranges(name(order), low, high, points, quantity, bool(said), threshold)
    )


def ends(order: Array) -> tuple[Array, str]:
    """As much of a ranking as there is room for, and a sentence if that is not all."""
    if len(order) <= MOST_ROWS:
        return order, ""
    said = f"The highest {_ENDS} and lowest {_ENDS} of {len(order):,}. "
    return np.r_[order[:_ENDS], order[-_ENDS:]], said


def centres(beliefs: Any) -> dict[str, Array]:
    """The means, unless some do not exist."""
    means = np.asarray(beliefs.mean())
    return {"mean": means} if np.isfinite(means).all() else {"median": beliefs.median()}


def ranges(
    labels: Sequence[Any],
    low: Array,
    high: Array,
    marks: Mapping[str, Array],
    axis: str,
    has_gap: bool = False,
    rule: float | None = None,
    tick_format: str | None = None,
) -> Any:
    """A row for each label. ``rule`` is a value to draw a line at, such as a threshold."""
    names, series = theme.names_of(labels), list(marks)
    rows = [*names[: len(names) // 2], *[_GAP] * has_gap, *names[len(names) // 2 :]]
    span = theme.padded(low, high, *marks.values(), [] if rule is None else rule)
    settings = theme.number_axis(*span)
    if tick_format is not None:
        settings["axis"] = alt.Axis(format=tick_format, tickCount=5)
    x, y = alt.X("x:Q", title=axis, **settings), theme.rows_axis(rows)
    lines = plotted(name=names, x=np.clip(low, *span), end=np.clip(high, *span))
    points = plotted(name=[names], series=np.array(series)[::-1, None], x=[*marks.values()][::-1])
    layers = [
        lines.mark_rule(color=theme.BLUE, strokeWidth=3, opacity=0.45).encode(x, y, x2="end:Q"),
        points.mark_point(filled=True, size=70, opacity=1).encode(x, y, **_by_mark(series)),
    ]
    if rule is not None:
        layers.insert(0, plotted(x=rule).mark_rule(color=theme.INK).encode(x))
    return alt.layer(*layers).properties(height=theme.rows_height(len(rows)))


def shrinkage_figure(n: Array, raw: Array, learned: Array) -> Figure:
    """Raw and learned estimates against the amount of data behind them."""
    seen = np.flatnonzero((n > 0) & np.isfinite(raw))
    order = seen[np.argsort(n[seen], kind="stable")]
    kept = order[np.unique(np.linspace(0, len(order) - 1, _MOST_DOTS).astype(int))]
    series, heights = ["posterior", "raw"], [raw[kept], learned[kept]]
    sizes = [float(n[kept].min()) / 1.3, float(n[kept].max()) * 1.3]
    decades = 10.0 ** np.arange(np.ceil(np.log10(sizes[0])), np.log10(sizes[1]))
    ticks = alt.Axis(values=decades.tolist(), format="~s") if len(decades) > 1 else alt.Axis()
    scale = alt.Scale(type="log", domain=sizes, nice=False)
    dots = plotted(x=[n[kept]], y=heights, series=np.array(series)[::-1, None])
    chart = dots.mark_point(filled=True, size=26, opacity=0.7).encode(
        x=alt.X("x:Q", title="data in the group (n, log scale)", scale=scale, axis=ticks),
        y=alt.Y("y:Q", title="estimate", **theme.number_axis(*theme.padded(heights))),
        **_by_mark(series),
    )
    sample = f"{len(kept)} of the {len(n):,} groups, from the smallest to the largest. "
    caption = sample * (len(kept) < len(order)) + "The less data, the more the prior counts."
    return Figure("Raw estimates beside shrunk ones", caption, chart.properties(height=240))


def _by_mark(series: Sequence[str]) -> dict[str, Any]:
    return {"color": theme.by_colour(series), "shape": theme.by_shape(series)}
