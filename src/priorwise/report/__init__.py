"""Answers for people: sentences and tables for a terminal, charts, and HTML pages."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from priorwise.errors import PriorwiseError

if TYPE_CHECKING:
    import altair as alt

__all__ = ["plot"]


def plot(subject: Any, *, data: Any = None, labels: Any = None) -> alt.TopLevelMixin:
    """An Altair chart of a belief, model, decision, comparison, plan or study.

    A notebook displays it, and its ``save`` method writes SVG, PNG, PDF or HTML. A batch is
    overlaid if it is small, and otherwise drawn as intervals. ``labels`` names its members.

    ``data`` are the observations of one model, in order. They add its learning curve, which
    starts from the prior, and a check of the observations against its predictive.

    >>> import priorwise as pw
    >>> rate = pw.BinomialModel().update(successes=3, trials=10)
    >>> pw.plot(rate).to_dict()["title"]["text"]
    'Belief about the success rate'
    """
    require_extra("`plot`")
    from priorwise.report.charts.subjects import chart_of

    chart: alt.TopLevelMixin = chart_of(subject, data, labels)
    return chart


def require_extra(purpose: str) -> None:
    """Refuse, with the remedy, if the packages that draw charts are not installed."""
    if not all(map(find_spec, ("altair", "jinja2", "vl_convert"))):
        raise PriorwiseError(
            f'{purpose} needs the report extra. Install it with: pip install "priorwise[report]"'
        )
