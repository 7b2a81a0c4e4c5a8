"""One self-contained HTML page: the answer, its charts, its table and how it was reached."""

import re
from typing import Any, NamedTuple

import altair as alt
import jinja2
import vl_convert
from markupsafe import Markup, escape

from priorwise import __version__
from priorwise.report.charts import theme
from priorwise.report.charts.results import figures_of
from priorwise.report.stories import story_of
from priorwise.report.story import Room
from priorwise.report.text import inert
from priorwise.tables import Study

ROOM = Room(whole=500, ends=120)
_QUESTIONS = {
    "learn": "What is the truth?",
    "predict": "What comes next?",
    "decide": "What do I do?",
    "compare": "Which is best?",
    "plan": "Is more data worth it?",
    "classify": "What caused this?",
}
_WIDE, _NARROW = 700, 340
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT_WORDS = re.compile(f"{_RIGHT_TO_LEFT}+(?: {_RIGHT_TO_LEFT}+)*")
_NAMESPACE = re.compile(r' xmlns(:xlink)?="[^"]*"')
_LONG_DECIMAL = re.compile(r"(?<=\d\.\d\d)\d+")
_GEOMETRY = re.compile(r' (?:d|transform)="[^"<>]*"(?=[^<>]*>)')


class Picture(NamedTuple):
    """A figure, drawn for a desk and again for a phone, so that its text stays readable."""

    title: str
    caption: str
    wide: Markup
    narrow: Markup


def page_of(result: Any, study: Study | None, command: str) -> str:
    """The page for a verb's result. It holds no script, and asks the network for nothing."""
    pictures = [
        Picture(title, caption, _svg(chart, _WIDE), _svg(chart, _NARROW))
        for title, caption, chart in figures_of(result, study)
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(inert=inert, text=_as_text)
    return templates.get_template("page.html").render(
        question=_QUESTIONS[result.verb],
        story=story_of(result, ROOM),
        pictures=pictures,
        notes=result.notes,
        left_out=sum(record.left_out for record in result.inputs),
        version=__version__,
        command=command,
    )


def _as_text(text: str) -> Markup:
    """Escaped, with Arabic and Hebrew set apart so that they cannot reorder nearby numbers."""
    return Markup(_RIGHT_TO_LEFT_WORDS.sub(r"<bdi>\g<0></bdi>", str(escape(inert(text)))))


def _svg(chart: Any, width: int) -> Markup:
    fitted = alt.AutoSizeParams(type="fit-x", contains="padding")
    sized = theme.themed(chart.properties(width=width, autosize=fitted), narrow=width == _NARROW)
    svg = vl_convert.vegalite_to_svg(sized.to_dict(validate=False), allowed_base_urls=[])
    # A hundredth of a pixel is fine enough, and halves the size.
    svg = _GEOMETRY.sub(lambda attribute: _LONG_DECIMAL.sub("", attribute[0]), svg)
    return Markup(_NAMESPACE.sub("", svg, count=2))
