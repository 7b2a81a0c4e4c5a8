"""The chart of a plan: net value against sample size."""

from typing import Any

import altair as alt
import numpy as np

from priorwise import decisions
from priorwise.report import digits
from priorwise.report.charts import theme
from priorwise.report.charts.theme import Figure, plotted

_POINTS = 25
_SERIES = ["net value", "value of the data", "its cost"]


def plan_figure(plan: Any, position: int, unit: str, whose: str = "") -> Figure:
    """The value, cost and net value of each sample size, for one member of a batch of plans."""
    model, loss, cost, scale, best, net = _member(plan, position)
    arms = model.batch_shape[-1] if isinstance(loss, decisions.Regret) else 1
    ceiling = scale * float(decisions.evpi(model.posterior, loss))
    # No sample is worth more than the truth, so none that costs more than that matters.
    affordable = ceiling / (cost * arms) if cost else np.inf
    reach = max(3 * best if best else min(affordable, 10 * max(np.max(model.n), 10)), 10)
    sizes = np.unique(np.r_[(reach * np.linspace(0, 1, _POINTS) ** 2).round(), best])
    value = scale * np.array([float(decisions.evsi(model, loss, size)) for size in sizes])
    heights = [value - cost * arms * sizes, value, cost * arms * sizes]
    x = alt.X("x:Q", title=f"further {unit}", **theme.number_axis(0, sizes[-1], whole=True))
    y = alt.Y("y:Q", title="in the units of the cost", **theme.number_axis(*theme.padded(heights)))
    lines = plotted(x=[sizes], y=heights, series=np.array(_SERIES)[:, None]).mark_line()
    chart = alt.layer(
        plotted(y=0).mark_rule(color=theme.GREY).encode(y),
        lines.encode(x, y, **theme.by_line(_SERIES, [theme.BLUE, theme.COLOURS[2], theme.INK])),
        theme.highlight(best, net).encode(x, y),
    )
    caption = "No sample is worth its cost, so the best is none."
    if best:
        caption = (
            f"The dot is the best size, {digits.figure(best)}, which nets {digits.rough(net)}."
        )
    title = "Net value of more data" + f", for {whose}" * bool(whose)
    return Figure(title, caption, chart.properties(height=theme.HEIGHT))


def _member(plan: Any, position: int) -> tuple[Any, Any, float, float, float, float]:
    shape = np.shape(plan.n)
    at = np.unravel_index(position, shape)
    arms = plan.model.batch_shape[-1:] if isinstance(plan.loss, decisions.Regret) else ()
    model = plan.model.broadcast_to(shape + arms)[at] if shape else plan.model
    loss = plan.loss.broadcast_to(shape + arms)[at] if plan.loss.batch_shape else plan.loss
    numbers = (plan.cost, plan.scale, plan.n, plan.net)
    cost, scale, best, net = (float(np.broadcast_to(number, shape)[at]) for number in numbers)
    return model, loss, cost, scale, best, net
