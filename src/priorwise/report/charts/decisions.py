"""Charts of a decision: what each action is expected to cost."""

from typing import Any

import altair as alt
import numpy as np

from priorwise import decisions
from priorwise.decisions import Decision
from priorwise.decisions.choice import ChoiceLoss
from priorwise.numerics.arrays import Array
from priorwise.report import digits
from priorwise.report.charts import bars, groups, shapes, theme
from priorwise.report.charts.beliefs import belief_figure
from priorwise.report.charts.theme import Figure, plotted
from priorwise.report.kinds import has_labels, has_numbers

_TITLE = "Expected loss of each action"
_POINTS = 81
_HIGHEST_LOSS = 5


def decision_figures(decision: Decision, quantity: str, name: groups.Namer) -> list[Figure]:
    """For one decision, its losses and its belief. For many, their actions."""
    actions = np.ravel(decision.action)
    is_number = actions.dtype.kind in "iuf"
    beliefs = decision.belief.broadcast_to(np.shape(decision.action)).reshape(-1)
    if actions.size == 1:
        belief = beliefs[0]
        loss = decision.loss.reshape(-1)[0] if decision.loss.batch_shape else decision.loss
        action = actions.tolist()[0]
        marks = {"best action": action} if is_number else None
        if isinstance(loss, decisions.ThresholdLoss):
            marks = {"threshold": loss.at}
        losses = _losses(belief, loss, action, decision.actions)
        return [*filter(None, [losses]), belief_figure(belief, quantity, marks=marks)]
    if is_number and has_numbers(beliefs):
        marks = {"best action": actions}
        title = f"Best actions, beside the likely {quantity}"
        return [groups.intervals_figure(title, beliefs, name, quantity, marks)]
    figures = [bars.tallied("How often each action is best", actions, "groups")]
    if has_numbers(beliefs):
        at = None if decision.loss.batch_shape else getattr(decision.loss, "at", None)
        title = f"Belief about the {quantity}"
        figures.append(groups.intervals_figure(title, beliefs, name, quantity, threshold=at))
    return figures


def _losses(belief: Any, loss: Any, best: Any, listed: list[Any] | None) -> Figure | None:
    if listed is None and isinstance(loss, ChoiceLoss):
        listed = loss.actions.tolist()
    elif listed is None and has_labels(belief) and best in belief.values.tolist():
        likeliest = np.argsort(-belief.p, kind="stable")[: bars.MOST_BARS]
        listed = belief.values[np.sort(likeliest)].tolist()
    if listed is None:
        return _loss_curve(belief, loss, best, _candidates(belief, best))
    if len(listed) > bars.MOST_BARS and not isinstance(best, str):
        return _loss_curve(belief, loss, best, np.unique(listed))
    values = np.array([decisions.expected_loss(belief, loss, action) for action in listed])
    kept = np.sort(np.argsort(values, kind="stable")[: bars.MOST_BARS])
    labels = [listed[i] for i in kept]
    lead = labels.index(best) if best in labels else 0
    return bars.amounts(_TITLE, labels, values[kept], "expected loss", "The least is best.", lead)


def _candidates(belief: Any, best: float) -> Array:
    low, high = belief.support() if has_labels(belief) else shapes.extent(belief)
    low, high = theme.padded(low, high, best, margin=0)
    if not low < best < high:
        low, high = theme.padded(low, high, margin=0.15)
    points = np.linspace(low, high, _POINTS)
    if belief.is_whole and float(best).is_integer() and high - low > 4:
        points = points.round()
    return np.unique(np.r_[points, best])


def _loss_curve(belief: Any, loss: Any, best: float, actions: Array) -> Figure | None:
    """None if every action costs the same, as under 0-1 loss on a continuous belief."""
    if len(actions) > 4 * _POINTS:
        actions = np.unique(np.r_[actions[:: len(actions) // (2 * _POINTS)], best])
    values = np.asarray(decisions.expected_loss(belief, loss, actions))
    least = float(values[actions == best][0])
    if np.allclose(values, least, rtol=1e-9, atol=0):
        return None
    # A loss that soars, as linex does, would flatten the valley that matters.
    typical = np.median(values[np.isfinite(values)]) - least
    kept = values <= least + (_HIGHEST_LOSS * typical if typical > 0 else np.inf)
    actions, values = actions[kept], values[kept]
    low, high = theme.padded(values, margin=0.06)
    low = 0.0 if least >= 0 and least < high / 2 else low
    x = alt.X("x:Q", title="action", **theme.number_axis(*theme.padded(actions, margin=0.01)))
    y = alt.Y("y:Q", title="expected loss", **theme.number_axis(low, high))
    action = digits.figure(best, float(np.ptp(actions)) / 6)
    curve = plotted(x=actions, y=values).mark_line(color=theme.BLUE)
    chart = alt.layer(curve, theme.highlight(best, least)).encode(x, y)
    caption = f"The dot is the minimum: action {action}, with expected loss {digits.figure(least)}."
    return Figure(_TITLE, caption, chart.properties(height=theme.HEIGHT))
