"""What every chart shares: colours, type, axes and the way data get in."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np

from priorwise.report.text import label

# Okabe and Ito's colours, which colour-blind readers can tell apart. Lines also differ
# in their dashes and points in their shapes, for print in black.
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#8a9099", "#1d232b"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ((1, 0), (7, 3), (2, 2), (10, 3, 2, 3), (4, 4), (14, 3))
SHAPES = ("circle", "diamond", "triangle-up", "square", "cross", "triangle-down")
HEIGHT, ROW_HEIGHT = 210, 22
WIDTH = 560

_MUTED, _RULE = "#59616b", "#e3e6ea"
_LONGEST_NAME = 32
_LEGEND_CHARACTERS = 42


class Figure(NamedTuple):
    """A chart, with the words that a notebook or a page sets above it."""

    title: str
    caption: str
    chart: Any


def plotted(**columns: Any) -> alt.Chart:
    """A chart of these columns, which broadcast. Users' text is only ever data in it."""
    arrays = np.broadcast_arrays(*map(np.atleast_1d, columns.values()))
    cells = [
        np.where(np.isfinite(array), array.astype(object), np.array(None))
        if array.dtype.kind == "f"
        else array
        for array in arrays
    ]
    rows = zip(*(array.ravel().tolist() for array in cells), strict=True)
    values = [dict(zip(columns, row, strict=True)) for row in rows]
    return alt.Chart({"values": values})


def names_of(labels: Iterable[Any]) -> list[str]:
    """Short labels, numbered where two would look alike and so be drawn as one."""
    names = [label(name, _LONGEST_NAME) for name in labels]
    return [f"{n} ({i + 1})" if names.count(n) > 1 else n for i, n in enumerate(names)]


def number_axis(low: float, high: float, whole: bool = False) -> dict[str, Any]:
    """An axis from ``low`` to ``high``, whose ticks are short at any size."""
    size = max(abs(low), abs(high))
    is_extreme = size < 1e-3 or (size >= 1e7 and high - low > size / 100)
    axis: dict[str, Any] = {"tickCount": 5 if high - low > size / 1000 else 3}
    if is_extreme:
        axis["labelExpr"] = "datum.value ? format(datum.value, '~e') : '0'"
    if whole:
        axis["tickCount"] = max(min(axis["tickCount"], int(high - low)), 1)
    scale = alt.Scale(domain=[float(low), float(high)], nice=False, zero=False)
    return {"scale": scale, "axis": alt.Axis(**axis)}


def padded(*values: Any, margin: float = 0.04) -> tuple[float, float]:
    """The range of the finite values, with a margin."""
    known = np.concatenate([np.ravel(np.asarray(part, float)) for part in values])
    known = known[np.isfinite(known)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    room = margin * (high - low) if high > low else abs(low) / 10 or 0.5
    return low - room, high + room


def rows_axis(names: Sequence[str]) -> alt.Y:
    """A row for each name, in this order."""
    axis = alt.Axis(ticks=False, domain=False, labelPadding=8, labelColor=INK)
    return alt.Y("name:N", title=None, scale=alt.Scale(domain=list(names)), axis=axis)


def rows_height(count: int) -> int:
    return count * (ROW_HEIGHT if count > 6 else 30)


def _legend(names: Sequence[str], **settings: Any) -> alt.Legend:
    """One line, if that fits even a phone."""
    if sum(len(name) + 6 for name in names) <= _LEGEND_CHARACTERS:
        settings["columns"] = len(names)
    return alt.Legend(**settings)


def by_colour(names: Sequence[str], colours: Sequence[str] = COLOURS) -> alt.Color:
    scale = alt.Scale(domain=list(names), range=list(colours[: len(names)]))
    return alt.Color("series:N", title=None, scale=scale, legend=_legend(names))


def by_line(names: Sequence[str], colours: Sequence[str] = COLOURS) -> dict[str, Any]:
    dashes = alt.Scale(domain=list(names), range=[list(dash) for dash in DASHES[: len(names)]])
    legend = _legend(names, symbolType="stroke", symbolSize=500, symbolStrokeWidth=2.5)
    return {
        "color": by_colour(names, colours).legend(legend),
        "strokeDash": alt.StrokeDash("series:N", title=None, scale=dashes),
    }


def by_shape(names: Sequence[str], **legend: Any) -> alt.Shape:
    scale = alt.Scale(domain=list(names), range=list(SHAPES[: len(names)]))
    return alt.Shape("series:N", title=None, scale=scale, legend=_legend(names, **legend))


def highlight(x: float, y: float) -> Any:
    """The dot that marks the best of a curve."""
    return plotted(x=x, y=y).mark_point(filled=True, size=110, opacity=1, color=ORANGE)


def themed(chart: Any, narrow: bool = False) -> Any:
    """The finished chart. A ``narrow`` one, for a phone, keeps its labels short."""
    return chart.configure(
        font="Helvetica Neue, Arial, sans-serif",
        background="white",
        aria=False,
        view={"stroke": None},
        title={"anchor": "start", "color": INK, "subtitleColor": _MUTED, "fontSize": 15},
        axis={
            "labelFontSize": 12,
            "titleFontSize": 12,
            "titleFontWeight": "normal",
            "labelColor": _MUTED,
            "titleColor": _MUTED,
            "gridColor": _RULE,
            "domainColor": GREY,
            "tickColor": GREY,
            "titlePadding": 8,
        },
        axisX={"titleLimit": 230 if narrow else 480},
        axisQuantitative={"labelOverlap": True, "labelSeparation": 8},
        axisDiscrete={"labelLimit": 150 if narrow else 220},
        legend={
            "orient": "top",
            "labelFontSize": 12,
            "labelColor": INK,
            "columns": 1 if narrow else 3,
            "columnPadding": 14,
            "labelLimit": 220 if narrow else 170,
            "offset": 10,
        },
    )
