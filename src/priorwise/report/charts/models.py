"""Charts of any belief or model, one or a batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorwise.beliefs import Dirichlet, NormalInverseWishart, Univariate
from priorwise.errors import InputError
from priorwise.report.charts import bars, groups, theme
from priorwise.report.charts.arms import few_or_many
from priorwise.report.charts.beliefs import belief_figure
from priorwise.report.charts.theme import Figure
from priorwise.report.kinds import has_labels
from priorwise.report.text import label

_FEW_GROUPS = 3


def belief_figures(
    belief: Any, quantity: str, name: groups.Namer, prior: Any = None, **interval: Any
) -> list[Figure]:
    """The figures for a belief of any kind. ``prior`` is drawn beside a single one."""
    if not np.prod(belief.batch_shape):
        raise InputError("This batch has no members, so there is nothing to plot.")
    if isinstance(belief, Dirichlet):
        return [_shares(belief.reshape(-1), name, **interval)]
    if isinstance(belief, NormalInverseWishart):
        belief = belief.of_mean()
    if isinstance(prior, Mapping) or not isinstance(belief, Univariate):
        return _marginals(belief, name, prior if isinstance(prior, Mapping) else {})
    beliefs = belief.reshape(-1)
    if len(beliefs) == 1:
        prior = prior.reshape(-1)[0] if _is_drawable(prior) else None
        return [belief_figure(beliefs[0], quantity, prior, **interval)]
    if has_labels(belief):
        return [labels_figure(f"Belief about the {quantity}", beliefs, name)]
    return [few_or_many(f"Belief about the {quantity}", beliefs, name, quantity, **interval)]


def model_figures(
    model: Any, quantity: str, name: groups.Namer, n: Any = None, **interval: Any
) -> list[Figure]:
    """The prior and posterior or, for many groups, raw estimates beside shrunk ones."""
    belief, prior = model.posterior, model.prior
    is_long = isinstance(belief, Univariate) and np.prod(belief.batch_shape) > len(theme.COLOURS)
    if not is_long or has_labels(belief):
        return belief_figures(belief, quantity, name, prior, **interval)
    beliefs, raw = belief.reshape(-1), np.ravel(model.estimate("ml"))
    marks = groups.centres(beliefs)
    (centre,) = marks.values()
    is_shrunk = np.isfinite(raw).any() and not np.allclose(raw, centre, 1e-9, 0, equal_nan=True)
    marks |= {"raw": raw} if is_shrunk else {}
    title = f"The {quantity}, ranked"
    figures = [groups.intervals_figure(title, beliefs, name, quantity, marks, **interval)]
    if is_shrunk and len(beliefs) > groups.MOST_ROWS:
        figures.append(groups.shrinkage_figure(np.ravel(model.n if n is None else n), raw, centre))
    if getattr(model, "learned", None) and not model.learned.complete_pooling:
        title = "The learned prior: what to expect of a new group"
        figures.append(belief_figure(prior, quantity, title=title))
    return figures


def labels_figure(title: str, beliefs: Any, name: groups.Namer) -> Figure:
    """A batch of beliefs about labels: a few side by side, or many by their likeliest."""
    if len(beliefs) > _FEW_GROUPS:
        return bars.tallied("How often each is the likeliest", beliefs.mode(), "groups")
    names = theme.names_of(name(np.arange(len(beliefs))))
    return bars.chances(title, beliefs.values, dict(zip(names, beliefs.p, strict=True)))


def _shares(beliefs: Dirichlet, name: groups.Namer, **interval: Any) -> Figure:
    def share_name(positions: Any) -> list[str]:
        members, outcomes = np.divmod(positions, len(beliefs.labels))
        pairs = zip(name(members), beliefs.labels[outcomes], strict=True)
        return [label(o) if len(beliefs) == 1 else f"{label(g)}: {label(o)}" for g, o in pairs]

    shares = beliefs.marginals().reshape(-1)
    return groups.intervals_figure(
        "Belief about each share", shares, share_name, "share", **interval
    )


def _marginals(joint: Any, name: groups.Namer, priors: Mapping[str, Any]) -> list[Figure]:
    return [
        figure
        for part in joint.names
        for figure in belief_figures(
            joint[part], f"parameter {label(part)}", name, priors.get(part)
        )
    ]


def _is_drawable(prior: Any) -> bool:
    return isinstance(prior, Univariate) and bool(np.all(prior.is_proper))
