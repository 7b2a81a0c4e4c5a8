"""Charts of one belief, beside its prior, and of a few overlaid."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from priorwise.report import digits
from priorwise.report.charts import bars, shapes, theme
from priorwise.report.charts.theme import Figure, plotted
from priorwise.report.kinds import has_labels
from priorwise.report.text import joined

_WIDEST_PRIOR = 4


def belief_figure(
    belief: Any,
    quantity: str,
    prior: Any = None,
    *,
    marks: Mapping[str, float] | None = None,
    title: str | None = None,
    mass: float = 0.95,
    hdi: bool = False,
) -> Figure:
    """The belief's shape with ``marks`` on it, by default its mode, median and mean."""
    title = title or f"Belief about the {quantity}"
    if has_labels(belief):
        series = {"posterior": belief.p} | ({} if prior is None else {"prior": prior.p})
        return bars.chances(title, belief.values, series)
    if marks is None:
        marks = {"mode": belief.mode(), "median": belief.median(), "mean": belief.mean()}
    span = _span(belief, prior, marks)
    shape = shapes.outline(belief, span)
    ends = span if shape.is_curve else theme.padded(span, margin=0.08)
    x = alt.X("x:Q", title=quantity, **theme.number_axis(*ends, whole=belief.is_whole))
    top = float(shape.y.max()) * 1.05
    before = None if prior is None else shapes.outline(prior, span)
    if before is not None and before.is_curve != shape.is_curve:
        before = None
    if before is not None:
        top = min(max(top, float(before.y.max()) * 1.05), 2 * top)
    y = _height_axis(shape.is_curve, top)
    low, high = belief.hdi(mass) if hdi else belief.interval(mass)
    layers = (
        _curves(shape, before, top, (low, high)) if shape.is_curve else _stems(shape, before, top)
    )
    layers.append(_marks(marks, (high - low) / 4, span))
    shaded = f"The shaded part holds {digits.level(mass)} of the probability." * shape.is_curve
    caption = _spikes_said([belief]) or shaded
    chart = alt.layer(*(layer.encode(x=x, y=y) for layer in layers))
    return Figure(title, caption, chart.properties(height=theme.HEIGHT))


def overlay_figure(
    title: str, beliefs: Sequence[Any], names: Sequence[str], quantity: str
) -> Figure:
    """A line for each of a few beliefs about one quantity."""
    span = shapes.joint_extent(beliefs)
    outlines = [shapes.outline(belief, span) for belief in beliefs]
    is_curve = any(shape.is_curve for shape in outlines)
    points = plotted(
        x=np.concatenate([shape.x for shape in outlines]),
        y=np.concatenate([shape.y for shape in outlines]),
        series=np.repeat(names, [len(shape.x) for shape in outlines]),
    ).encode(
        x=alt.X("x:Q", title=quantity, **theme.number_axis(*span, whole=beliefs[0].is_whole)),
        y=_height_axis(is_curve, 1.05 * max(float(shape.y.max()) for shape in outlines)),
    )
    colour = theme.by_colour(names).legend(None)
    under = points.mark_area(opacity=0.1) if is_curve else points.mark_circle(opacity=1)
    chart = alt.layer(
        under.encode(color=colour), points.mark_line().encode(**theme.by_line(names))
    ).resolve_scale(color="independent", strokeDash="independent")
    return Figure(title, _spikes_said(beliefs), chart.properties(height=theme.HEIGHT))


def _span(belief: Any, prior: Any, marks: Mapping[str, float]) -> shapes.Range:
    """The belief's extent, widened to its prior and marks unless it would then be a needle."""
    low, high = shapes.extent(belief)
    extras = [(mark, mark) for mark in marks.values() if np.isfinite(mark)]
    widest = _WIDEST_PRIOR * (high - low)
    for start, end in extras + ([] if prior is None else [shapes.extent(prior)]):
        if max(high, end) - min(low, start) <= widest:
            low, high = min(low, start), max(high, end)
    return low, high


def _height_axis(is_curve: bool, top: float) -> alt.Y:
    """The height of a density says nothing that its shape does not, so it has no axis."""
    y = alt.Y("y:Q", title="probability", stack=None, **theme.number_axis(0, top))
    return y.axis(None) if is_curve else y


def _curves(
    shape: shapes.Outline, before: shapes.Outline | None, top: float, interval: shapes.Range
) -> list[Any]:
    ends = np.clip(interval, shape.x[0], shape.x[-1])
    inside = np.unique(np.r_[ends, shape.x[(shape.x > ends[0]) & (shape.x < ends[1])]])
    shade = plotted(x=inside, y=np.interp(inside, shape.x, shape.y))
    layers = [shade.mark_area(color=theme.BLUE, opacity=0.16)]
    if before is None:
        return [*layers, plotted(x=shape.x, y=shape.y).mark_line(color=theme.BLUE)]
    names = ["posterior", "prior"]
    lines = plotted(
        x=np.r_[before.x, shape.x],
        y=np.r_[np.where(before.y > top, np.nan, before.y), shape.y],
        series=np.repeat(names[::-1], [len(before.x), len(shape.x)]),
    )
    return [*layers, lines.mark_line().encode(**theme.by_line(names, [theme.BLUE, theme.GREY]))]


def _stems(shape: shapes.Outline, before: shapes.Outline | None, top: float) -> list[Any]:
    width = float(np.clip(160 / len(shape.x), 2, 14))

    def stems(outline: shapes.Outline, series: str, shift: float) -> Any:
        points = plotted(x=outline.x, y=np.minimum(outline.y, top), base=0, series=series)
        rules = points.mark_rule(strokeWidth=width, color=theme.BLUE, xOffset=shift, x2Offset=shift)
        return rules.encode(y2="base:Q")

    if before is None:
        return [stems(shape, "posterior", 0)]
    colour = theme.by_colour(["posterior", "prior"], [theme.BLUE, theme.GREY])
    pair = stems(before, "prior", -width / 2), stems(shape, "posterior", width / 2)
    return [layer.encode(color=colour.legend(symbolStrokeWidth=10)) for layer in pair]


def _marks(marks: Mapping[str, float], spread: float, span: shapes.Range) -> Any:
    """Points on the axis. The legend gives their values, since they often coincide."""
    values = np.array(list(marks.values()), float)
    cells = [digits.figure(value, spread) for value in values.tolist()]
    names = [f"{name} {cell or 'undefined'}" for name, cell in zip(marks, cells, strict=True)]
    shown = np.where((values >= span[0]) & (values <= span[1]), values, np.nan)
    points = plotted(x=shown, y=0, series=names)
    return points.mark_point(color=theme.INK, fill="white", size=80, opacity=1).encode(
        shape=theme.by_shape(names, orient="bottom")
    )


def _spikes_said(beliefs: Sequence[Any]) -> str:
    """A curve cannot show the probability of a single value, such as spending nothing."""
    weights = [shapes.spike(belief) for belief in beliefs]
    if not any(weights):
        return ""
    least = digits.figure(beliefs[0].support()[0])
    chances = joined(list(dict.fromkeys(map(digits.percent, weights))), most=len(beliefs))
    return f"Exactly {least} has probability {chances}. Only the rest is drawn."
