"""Learning curves: how belief and prediction move as the observations arrive."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import altair as alt
import numpy as np

from priorwise.errors import NoAnswerError
from priorwise.numerics.arrays import Array
from priorwise.report.charts import theme
from priorwise.report.charts.theme import Figure, plotted
from priorwise.report.kinds import has_labels
from priorwise.report.text import label

_STOPS = 51
_LONGEST_LINEAR = 200
_METHODS = {"Bayes": "bayes", "MAP": "map", "ML": "ml"}


def learning_figures(model: Any, data: Array, quantity: str) -> list[Figure]:
    """The posterior, and the three predictions, from the prior to the end of ``data``."""
    size = len(data)
    stops = (
        np.linspace(0, size, _STOPS) if size <= _LONGEST_LINEAR else np.geomspace(1, size, _STOPS)
    )
    seen = np.unique(stops.round().astype(int))
    stages = [type(model)(**model.arguments())]
    for start, end in pairwise([0, *seen]):
        stages.append(stages[-1].update(data[start:end]) if end > start else stages[-1])
    stages = stages[1:]
    return [_posteriors(stages, seen, quantity), _predictions(stages, seen)]


def _along(stages: list[Any], question: Callable[[Any], Any]) -> Array:
    """The answer at each stage, and NaN while there is none."""

    def answer(stage: Any) -> Any:
        try:
            return question(stage)
        except NoAnswerError:
            return np.nan

    return np.array(np.broadcast_arrays(*map(answer, stages)), float)


def _posteriors(stages: list[Any], seen: Array, quantity: str) -> Figure:
    title, last = "Belief as the observations arrive", stages[-1].posterior
    if hasattr(last, "labels"):
        return _of_each(title, last.labels, _along(stages, lambda s: s.estimate()), seen, "share")
    if has_labels(last) or len(getattr(last, "log_p", ())) in range(1, len(theme.COLOURS) + 1):
        chances = _along(stages, lambda stage: stage.posterior.p)
        return _of_each(title, last.values, chances, seen, "posterior probability")
    levels = [0.025, 0.5, 0.975]
    low, median, high = _along(stages, lambda stage: stage.posterior.icdf(levels)).T
    # The first intervals may be vast, and must not flatten the rest.
    span = theme.padded(median, low[len(low) // 4 :], high[len(high) // 4 :])
    x, y = _time_axis(seen), alt.Y("y:Q", title=quantity, **theme.number_axis(*span))
    band = plotted(x=seen, y=low.clip(*span), top=high.clip(*span))
    chart = alt.layer(
        band.mark_area(color=theme.BLUE, opacity=0.16).encode(x, y, y2="top:Q"),
        plotted(x=seen, y=median).mark_line(color=theme.BLUE).encode(x, y),
    )
    caption = "The line is the median, and the band the 95% interval."
    return Figure(title, caption, chart.properties(height=theme.HEIGHT))


def _of_each(title: str, labels: Array, paths: Array, seen: Array, axis: str) -> Figure:
    most = len(theme.COLOURS)
    kept = np.sort(np.argsort(-paths[-1], kind="stable")[:most])
    lines = dict(zip(theme.names_of(labels[kept].tolist()), paths.T[kept], strict=True))
    caption = f"The {most} likeliest of {len(labels):,}." * (len(labels) > most)
    return Figure(title, caption, _lines(lines, seen, axis))


def _predictions(stages: list[Any], seen: Array) -> Figure:
    last, outcome = stages[-1].predictive(), None
    if has_labels(last):
        outcome = last.mode()
    axis = "expected next value" if outcome is None else f"P(next is {label(outcome, 16)})"
    axis = "P(next is a success)" if stages[-1].next_size == "trials" else axis

    def path(method: str) -> Array:
        if outcome is None:
            return _along(stages, lambda stage: stage.predictive(method).mean())
        return _along(stages, lambda stage: stage.predictive(method).pmf(outcome))

    chart = _lines({name: path(method) for name, method in _METHODS.items()}, seen, axis)
    caption = "MAP and ML each stake all on one estimate. With enough data the three agree."
    return Figure("Prediction as the observations arrive", caption, chart)


def _lines(lines: Mapping[str, Array], seen: Array, axis: str) -> Any:
    names, heights = list(lines), list(lines.values())
    points = plotted(x=[seen], y=heights, series=np.array(names)[:, None])
    y = alt.Y("y:Q", title=axis, **theme.number_axis(*theme.padded(heights)))
    chart = points.mark_line().encode(_time_axis(seen), y, **theme.by_line(names))
    return chart.properties(height=theme.HEIGHT)


def _time_axis(seen: Array) -> alt.X:
    if seen[0] == 0:
        return alt.X("x:Q", title="observations", **theme.number_axis(0, seen[-1], whole=True))
    decades = [10**power for power in range(len(str(seen[-1])))]
    scale = alt.Scale(type="log", domain=[1, int(seen[-1])], nice=False)
    return alt.X(
        "x:Q", title="observations (log scale)", scale=scale, axis=alt.Axis(values=decades)
    )
