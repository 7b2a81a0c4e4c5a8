"""The observed data beside what the model predicts, so that a poor fit is seen."""

from typing import Any, NamedTuple

import altair as alt
import numpy as np

from priorwise.errors import NoAnswerError
from priorwise.numerics.arrays import Array
from priorwise.report.charts import bars, shapes, theme
from priorwise.report.charts.theme import Figure, plotted
from priorwise.report.kinds import has_labels

_TITLE = "Observed beside predicted"
_ADVICE = "If the two differ much, the model does not suit the data."
_SERIES = ["predicted", "observed"]
_BINS = 30
_MOST_PREDICTIVES = 150
_FEWEST_ROWS_EACH = 8


class Observations(NamedTuple):
    """Rows of data. ``member`` is each row's position in a one-dimensional batch of models.

    ``size`` holds its trials, exposure or standard error or, for a duration, 0 if it is censored.
    """

    member: Array
    outcome: Array
    size: Array
    weight: Array

    def where(self, kept: Array) -> Observations:
        return Observations(*(column[kept] for column in self))


def fit_figures(models: Any, rows: Observations, outcome: str) -> list[Figure]:
    """One figure, or none where it would show nothing."""
    is_yes_or_no = models.next_size == "trials" and (rows.size <= 1).all()
    # Free shares, and a group with hardly any rows, always seem to fit.
    is_few = rows.weight.sum() < _FEWEST_ROWS_EACH * len(np.unique(rows.member))
    if is_yes_or_no or is_few or models.name == "categorical":
        return []
    rows, cases, weights = _cases(rows, models.next_size is not None)
    size = {} if models.next_size is None else {models.next_size: cases[:, 1]}
    try:
        predictive = models[cases[:, 0].astype(int)].predictive(**size)
    except NoAnswerError as error:
        silent = cases[slice(None) if error.where is None else error.where, 0]
        rows = rows.where(~np.isin(rows.member, silent))
        return fit_figures(models, rows, outcome) if len(rows.member) else []
    if has_labels(predictive):
        return [_of_labels(predictive, weights, rows)]
    if models.name == "exponential":
        return [_of_durations(predictive, weights, rows, outcome)]
    return [_of_numbers(predictive, weights, rows, outcome)]


def _cases(rows: Observations, sized: bool) -> tuple[Observations, Array, Array]:
    """The rows of evenly spread (member, size) cases, those cases, and their shares."""
    pairs = np.stack([rows.member, rows.size * sized], axis=-1)
    cases, case = np.unique(pairs, axis=0, return_inverse=True)
    kept = np.unique(np.linspace(0, len(cases) - 1, _MOST_PREDICTIVES).astype(int))
    weights = np.bincount(case, rows.weight)[kept]
    return rows.where(np.isin(case, kept)), cases[kept], weights / weights.sum()


def _caption(rows: Observations) -> str:
    return f"From {rows.weight.sum():,.0f} observations. {_ADVICE}"


def _of_labels(predictive: Any, weights: Array, rows: Observations) -> Figure:
    position = {str(name): i for i, name in enumerate(predictive.values)}
    seen = np.bincount([position[str(name)] for name in rows.outcome], rows.weight, len(position))
    series = dict(zip(_SERIES, [weights @ predictive.p, seen / seen.sum()], strict=True))
    return bars.chances(_TITLE, predictive.values, series, _caption(rows))


def _of_numbers(predictive: Any, weights: Array, rows: Observations, outcome: str) -> Figure:
    values, counts, caption = rows.outcome.astype(float), rows.weight, _caption(rows)
    total = counts.sum()
    if shapes.spike(predictive[0]) and values.any():
        zeros = float(weights @ predictive.pmf(0)), counts[values == 0].sum() / total
        caption = "Zeros are left out: {:.1%} predicted, {:.1%} observed. ".format(*zeros) + caption
        values, counts = values[values > 0], counts[values > 0]
        span = 0.0, float(values.max())
    else:
        low, high = (weights @ end for end in predictive.interval(0.98))
        span = min(values.min(), low), max(values.max(), high)
    edges = shapes.bin_edges(span, _BINS, predictive.is_whole)
    observed = np.histogram(values, edges, weights=counts)[0] / total
    expected = np.diff(weights @ predictive[:, None].cdf(edges))
    x = alt.X("x:Q", title=outcome, **theme.number_axis(edges[0], edges[-1], predictive.is_whole))
    top = 1.05 * max(observed.max(), expected.max())
    y = alt.Y("y:Q", title="share of observations", **theme.number_axis(0, top))
    colour = theme.by_colour(_SERIES, [theme.BLUE, "#c3c8cf"])
    seen = plotted(x=edges[:-1], end=edges[1:], y=observed, base=0, series=_SERIES[1])
    line = plotted(x=(edges[1:] + edges[:-1]) / 2, y=expected, series=_SERIES[0])
    chart = alt.layer(
        seen.mark_rect(stroke="white").encode(x, y, colour, x2="end:Q", y2="base:Q"),
        line.mark_line(point=True).encode(x, y, colour),
    )
    return Figure(_TITLE, caption, chart.properties(height=theme.HEIGHT))


def _of_durations(predictive: Any, weights: Array, rows: Observations, outcome: str) -> Figure:
    """Censored rows have no place in a histogram, so this is the Kaplan–Meier curve."""
    times, time = np.unique(rows.outcome.astype(float), return_inverse=True)
    at_risk = np.bincount(time, rows.weight)[::-1].cumsum()[::-1]
    ended = np.bincount(time, rows.weight * rows.size)
    lasting = np.r_[1.0, np.cumprod(1 - ended / np.maximum(at_risk, 1e-300))]
    grid = np.linspace(0, times[-1], 200)
    heights = [
        weights @ predictive[:, None].ccdf(grid),
        lasting[np.searchsorted(times, grid, "right")],
    ]
    chart = plotted(x=[grid], y=heights, series=np.array(_SERIES)[:, None]).mark_line()
    chart = chart.encode(
        alt.X("x:Q", title=outcome, **theme.number_axis(*theme.padded(grid, margin=0))),
        alt.Y("y:Q", title="share that last longer", **theme.number_axis(*theme.padded(heights))),
        **theme.by_line(_SERIES, [theme.BLUE, theme.INK]),
    )
    return Figure(_TITLE, _caption(rows), chart.properties(height=theme.HEIGHT))
