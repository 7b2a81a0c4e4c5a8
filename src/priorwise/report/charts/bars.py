"""Charts with a bar for each label, and histograms."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from priorwise.numerics.arrays import Array
from priorwise.report import digits
from priorwise.report.charts import theme
from priorwise.report.charts.theme import Figure, plotted

MOST_BARS = 12
_BAR_HEIGHT = 15
_ROOM_FOR_TEXT = 0.35


def chances(
    title: str, labels: Any, series: Mapping[str, Any], caption: str = "", error: float = 0.0
) -> Figure:
    """Probabilities side by side. Of many labels, those highest in the first series."""
    table = np.array([np.asarray(values, float) for values in series.values()])
    kept = np.arange(table.shape[1])
    if len(kept) > MOST_BARS:
        caption = f"{caption} The {MOST_BARS} likeliest of {len(kept):,}.".strip()
        kept = np.argsort(-table[0], kind="stable")[:MOST_BARS]
    table, names = table[:, kept], theme.names_of(labels[i] for i in kept.tolist())
    texts = [[digits.chances([p], error)[0] for p in row] for row in table.tolist()]
    return Figure(title, caption, _bars(names, list(series), table, texts, "probability"))


def amounts(
    title: str, labels: Sequence[Any], values: Array, axis: str, caption: str = "", lead: int = -1
) -> Figure:
    """One amount for each label. The bar at position ``lead`` stands out from the rest."""
    names, texts = theme.names_of(labels), [[digits.figure(value) for value in values.tolist()]]
    fills = np.where((np.arange(len(names)) == lead) | (lead < 0), theme.BLUE, theme.GREY)
    return Figure(title, caption, _bars(names, [axis], values[None], texts, axis, fills))


def tallied(title: str, labels: Any, noun: str) -> Figure:
    """How often each label occurs, commonest first."""
    distinct, counts = np.unique(np.asarray(labels, str), return_counts=True)
    kept = np.argsort(-counts, kind="stable")[:MOST_BARS]
    caption = f"The {MOST_BARS} commonest of {len(distinct):,}." * (len(distinct) > MOST_BARS)
    return amounts(title, distinct[kept].tolist(), counts[kept].astype(float), noun, caption)


def certainty(title: str, chances: Array, axis: str, noun: str) -> Figure:
    """A histogram of probabilities."""
    counts, edges = np.histogram(np.clip(chances, 0, 1), 20, (0, 1))
    chart = plotted(x=edges[:-1], end=edges[1:], y=counts, base=0).mark_rect(
        color=theme.BLUE, stroke="white", strokeWidth=1
    )
    chart = chart.encode(
        x=alt.X("x:Q", title=axis, **theme.number_axis(0, 1)),
        x2="end:Q",
        y=alt.Y("y:Q", title=noun, **theme.number_axis(0, int(counts.max(initial=1)), whole=True)),
        y2="base:Q",
    )
    return Figure(title, "", chart.properties(height=theme.HEIGHT * 3 // 4))


def _bars(
    names: list[str],
    series: list[str],
    table: Array,
    texts: list[list[str]],
    axis: str,
    fills: Any = theme.BLUE,
) -> Any:
    finite = np.where(np.isfinite(table), table, 0.0)
    low, high = (0.0, 1.0) if not finite.any() else theme.padded(finite, 0, margin=0)
    rows = plotted(
        name=[names],
        series=np.array(series)[:, None],
        x=finite,
        after=np.maximum(finite, 0),
        text=texts,
        fill=fills,
    ).encode(
        y=theme.rows_axis(names).scale(domain=names, paddingInner=0.3),
        yOffset=alt.YOffset("series:N", scale=alt.Scale(domain=series)),
    )
    # Each bar carries its value, so the axis needs no ticks.
    ends = [low, high + _ROOM_FOR_TEXT * (high - low)]
    bare = alt.Axis(labels=False, ticks=False, grid=False, domain=False, titleAnchor="start")
    x = alt.X("x:Q", title=axis, scale=alt.Scale(domain=ends, nice=False), axis=bare, stack=None)
    colour = theme.by_colour(series, theme.COLOURS if series[2:] else (theme.BLUE, theme.GREY))
    bars = rows.mark_bar().encode(
        x=x, color=colour if series[1:] else alt.Color("fill:N", scale=None)
    )
    values = rows.mark_text(align="left", dx=5, color=theme.INK, fontSize=12)
    height = len(names) * max(_BAR_HEIGHT * len(series) * 10 // 7, 28)
    return alt.layer(bars, values.encode(x="after:Q", text="text:N")).properties(height=height)
