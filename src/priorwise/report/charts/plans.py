"""The chart of a plan: net value against sample size."""

from typing import Any

import altair as alt
import numpy as np

from priorwise.decisions import Plan, Regret
from priorwise.report import digits
from priorwise.report.charts import theme
from priorwise.report.charts.theme import Figure, plotted

_POINTS = 25
_SERIES = ["net value", "value of the data", "its cost"]


def plan_figure(plans: Plan, position: int, unit: str, whose: str = "") -> Figure:
    """The value, cost and net value of each sample size, for one member of a batch of plans."""
    plan = _member(plans, position)
    best, net = float(plan.n), float(plan.net)
    sizes, nets = plan.curve(_POINTS)
    sizes, first = np.unique(np.r_[best, sizes], return_index=True)
    nets, costs = np.r_[net, nets][first], plan.cost * np.prod(_arms(plan)) * sizes
    heights = [nets, nets + costs, costs]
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


def _arms(plan: Plan) -> tuple[int, ...]:
    return plan.model.batch_shape[-1:] if isinstance(plan.loss, Regret) else ()


def _member(plans: Plan, position: int) -> Plan:
    shape = np.shape(plans.n)
    at, full = np.unravel_index(position, shape), shape + _arms(plans)
    own: dict[str, Any] = {
        name: float(np.broadcast_to(getattr(plans, name), shape)[at])
        for name in ("n", "value", "net", "evsi", "evpi", "cost", "scale")
    }
    loss = plans.loss.broadcast_to(full)[at] if plans.loss.batch_shape else plans.loss
    return plans._replace(model=plans.model.broadcast_to(full)[at], loss=loss, **own)
