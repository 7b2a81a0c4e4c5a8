"""What `plot` draws: each kind of object gives a few figures, which are stacked."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from priorwise import decisions
from priorwise.beliefs import Belief, as_belief
from priorwise.errors import InputError
from priorwise.models.base import Model
from priorwise.report.charts import arms, fit, groups, models, theme
from priorwise.report.charts.decisions import decision_figures
from priorwise.report.charts.learning import learning_figures
from priorwise.report.charts.plans import plan_figure
from priorwise.report.charts.theme import Figure
from priorwise.report.text import label, wrapped

_CAPTION_WIDTH = 100


def chart_of(subject: Any, data: Any, labels: Any) -> Any:
    """One chart of all the subject's figures."""
    if data is not None and not isinstance(subject, Model):
        raise InputError(
            "`data` are the observations of a model. Plot the model, or leave them out."
        )
    charts = [
        figure.chart.properties(
            width=theme.WIDTH,
            title=alt.Title(figure.title, subtitle=wrapped(figure.caption, _CAPTION_WIDTH)),
        )
        for figure in _figures(subject, data, None if labels is None else list(labels))
    ]
    if len(charts) == 1:
        return theme.themed(charts[0])
    own = dict.fromkeys(("color", "shape", "strokeDash", "yOffset"), "independent")
    return theme.themed(alt.vconcat(*charts, spacing=36).resolve_scale(**own))  # type: ignore[arg-type]


def _figures(subject: Any, data: Any, labels: list[Any] | None) -> list[Figure]:
    if hasattr(subject, "ledger"):
        return _of_study(subject)
    if isinstance(subject, decisions.Decision):
        return decision_figures(subject, "value", _namer(labels, np.shape(subject.action)))
    if isinstance(subject, decisions.Comparison):
        return _of_comparison(subject, _namer(labels, subject.p_best.shape[-1:], "arm "))
    if isinstance(subject, decisions.Plan):
        position, shape = int(np.argmax(subject.net)), np.shape(subject.net)
        whose = label(_namer(labels, shape, "member ")(np.array([position]))[0]) if shape else ""
        return [plan_figure(subject, position, "observations", whose)]
    if isinstance(subject, Model):
        return _of_model(subject, data, labels)
    if hasattr(subject, "columns"):
        raise InputError(
            "A table of results cannot be plotted. Plot the study, or an object such as "
            "compare(study.model.posterior) or decide(study.model.posterior, loss)."
        )
    if type(subject).__module__.startswith("priorwise") and not isinstance(subject, Belief):
        raise InputError(
            f"There is no chart of {type(subject).__name__}. Plot a belief, model, decision, "
            "comparison, plan or study."
        )
    belief = as_belief(subject)
    return models.belief_figures(belief, "value", _namer(labels, belief.batch_shape))


def _namer(labels: Sequence[Any] | None, shape: tuple[int, ...], word: str = "") -> groups.Namer:
    """Names members by their labels, or else by their place in the batch."""
    size = int(np.prod(shape))
    if labels is not None and len(labels) != size:
        raise InputError(f"There are {len(labels):,} `labels` for {size:,} members. Give one each.")

    def name(positions: Any) -> list[Any]:
        if labels is not None:
            return [labels[position] for position in positions]
        places = zip(*np.unravel_index(positions, shape or (1,)), strict=True)
        return [word + ", ".join(map(str, place)) for place in places]

    return name


def _of_study(study: Any) -> list[Figure]:
    from priorwise.report.charts.results import figures_of  # only a study needs Polars
    from priorwise.tables import verbs

    figures = figures_of(verbs.summary(study), study)
    if not figures:
        raise InputError("No group of this study has an answer, so there is nothing to plot.")
    return figures


def _of_model(model: Any, data: Any, labels: list[Any] | None) -> list[Figure]:
    if data is None:
        return models.model_figures(model, model.quantity, _namer(labels, model.batch_shape))
    if isinstance(model.prior, Mapping):
        raise InputError("A custom model has no predictive to draw. Plot it without `data`.")
    seen = np.asarray(data)
    seen = seen if seen.dtype.kind in "biuf" else np.asarray(data, object)
    if model.batch_shape or seen.ndim != 1 or not seen.size:
        raise InputError("`data` must list the observations of one model, in order.")
    if not np.any(model.n):
        model = model.update(seen)
    ones = np.ones(len(seen))
    rows = fit.Observations(np.zeros(len(seen), int), seen, ones, ones)
    return [
        *_of_model(model, None, labels),
        *learning_figures(model, seen, model.quantity),
        *fit.fit_figures(model[None], rows, "value"),
    ]


def _of_comparison(race: Any, name: groups.Namer) -> list[Figure]:
    """With one experiment, lifts are measured from the first arm."""
    count = race.p_best.shape[-1]
    labels = list(name(np.arange(count)))
    if race.p_best.size > count:
        chosen = np.take_along_axis(race.p_best, race.best[..., None], -1)
        return arms.experiments_figures(np.array(labels, object)[race.best].ravel(), chosen.ravel())
    beliefs = race.arms.reshape(-1)
    contrast = decisions.against_control(beliefs, 0)
    ends = (contrast.lift, contrast.lift_low, contrast.lift_high)
    lift, low, high = (np.r_[np.nan, values[1:]] for values in ends)
    return [
        *arms.experiment_figures(beliefs, race.p_best.ravel(), labels, "value"),
        *arms.lift_figures(name, lift, low, high, label(labels[0]), 0.95),
    ]
