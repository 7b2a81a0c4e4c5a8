"""The flags that verbs share, each declared once with its help."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

from cyclopts import Group, Parameter

from priorwise.errors import InputError

QUESTION = Group("Question", sort_key=1)
DATA = Group("Data", sort_key=2)
MODEL = Group("Model and prior", sort_key=3)
OUTPUT = Group("Output", sort_key=4)
FILES = Group("Reading files (usually not needed)", sort_key=5)

_COST = re.compile(r"\s*(.+?)\s*=\s*([^=,]+)(?:,|$)")
_FLATTENED = Parameter(name="*")


def flag(group: Group, value: str, text: str, **settings: Any) -> Parameter:
    """A flag in ``group``, whose value the help calls ``value``."""
    return Parameter(group=group, metavar=value or None, help=text, **settings)


Files = Annotated[
    list[str],
    flag(
        DATA,
        "",
        "CSV, TSV, xlsx, Parquet or JSON Lines, plain or gzipped; a saved state; or - for "
        "standard input. Several are merged.",
        name="FILE",
    ),
]
Next = Annotated[
    float | None,
    flag(QUESTION, "N", "How many trials, or how much exposure, comes next. Default: 1."),
]
ARM = flag(QUESTION, "COLUMN", "The column that names the arms. --by then names experiments.")
LOSS = flag(QUESTION, "LOSS", "What being wrong costs: one of the losses below, or a table file.")


@_FLATTENED
@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: Annotated[
        str | None, flag(FILES, "NAME", "The sheet of a workbook that holds the data.")
    ] = None
    encoding: Annotated[
        str | None, flag(FILES, "NAME", "Such as utf-8, utf-16 or windows-1252.")
    ] = None
    decimal: Annotated[
        str | None, flag(FILES, "MARK", "point or comma, where 1,234 could mean either.")
    ] = None
    totals: Annotated[
        str | None, flag(FILES, "keep|drop", "What to do with a row that may be a total.")
    ] = None


@_FLATTENED
@dataclass(frozen=True, kw_only=True)
class Data(Reading):
    """The keywords of `priorwise.learn`."""

    outcome: Annotated[
        str | None,
        flag(DATA, "COLUMN", "The column to learn about. Needed, unless a state remembers it."),
    ] = None
    by: Annotated[
        list[str] | None, flag(DATA, "COLUMN", "Answer for each group. Repeat for more columns.")
    ] = None
    trials: Annotated[
        str | None, flag(DATA, "COLUMN", "The outcome counts successes in this many trials.")
    ] = None
    success: Annotated[
        str | None, flag(DATA, "LABEL", "This label of the outcome is a success; others fail.")
    ] = None
    exposure: Annotated[
        str | None, flag(DATA, "COLUMN", "The outcome counts events in this much time or space.")
    ] = None
    event: Annotated[
        str | None,
        flag(DATA, "COLUMN", "The outcome is a duration, which ended (1) or is censored (0)."),
    ] = None
    se: Annotated[
        str | None, flag(DATA, "COLUMN", "The outcome is an estimate with this standard error.")
    ] = None
    count: Annotated[
        str | None, flag(DATA, "COLUMN", "Each row stands for this many rows alike.")
    ] = None
    draws: Annotated[
        bool, flag(DATA, "", "The outcome holds posterior draws, as from Stan or PyMC.")
    ] = False
    model: Annotated[
        str | None,
        flag(
            MODEL,
            "NAME",
            "binomial (yes/no), categorical (labels), count (demand), poisson (rare events), "
            "exponential (waiting times), normal (measurements) or revenue (spend that is mostly "
            "zero). Default: chosen from the flags and the data.",
        ),
    ] = None
    prior: Annotated[
        str | None,
        flag(
            MODEL,
            "PRIOR",
            '"beta(2, 2)", "gamma(1, rate=0.1)", "normal(0, 5)"; "between(0.01, 0.05)" if you '
            'are 95% sure of that range; or learn, or "learn(ml)", to learn it from the groups, '
            "as in a ranking. Default: a flat or weak one.",
        ),
    ] = None
    hypotheses: Annotated[
        str | None,
        flag(
            MODEL,
            "FILE",
            "Weigh listed hypotheses. Its columns: hypothesis, optionally prior and value, and "
            "one for each outcome, with that outcome's probability.",
        ),
    ] = None
    save: Annotated[
        str | None,
        flag(OUTPUT, "STATE", "Keep what was learned in a Parquet file, to give as a FILE later."),
    ] = None


@_FLATTENED
@dataclass(frozen=True, kw_only=True)
class Interval:
    mass: Annotated[
        float, flag(OUTPUT, "P", "The probability between low and high. Default: 0.95.")
    ] = 0.95
    hdi: Annotated[bool, flag(OUTPUT, "", "The shortest interval, not equal tails.")] = False


@_FLATTENED
@dataclass(frozen=True, kw_only=True)
class Output:
    format: Annotated[
        Literal["table", "csv", "json"] | None,
        flag(OUTPUT, "table|csv|json", "What to print. CSV and JSON have every row and digit."),
    ] = None
    output: Annotated[
        str | None,
        flag(OUTPUT, "FILE", "Write a .csv, .json or .parquet table, or a .html page with charts."),
    ] = None


@_FLATTENED
@dataclass(frozen=True, kw_only=True)
class Arms:
    lower_is_better: Annotated[
        bool, flag(QUESTION, "", "Prefer the lowest arm, as for defects or delays.")
    ] = False
    costs: Annotated[
        list[str] | None,
        flag(
            QUESTION,
            "ARM=COST",
            'What an arm costs, in the outcome\'s units: "mail=0.4, call=2". Others cost 0.',
            allow_leading_hyphen=True,
        ),
    ] = None

    def keywords(self) -> dict[str, Any]:
        return {"lower_is_better": self.lower_is_better, "costs": costs_of(self.costs or [])}


class Job(NamedTuple):
    """A parsed command: ``verb`` names the library's function, and ``asked`` its keywords."""

    verb: str
    files: list[str]
    data: Reading
    output: Output
    asked: dict[str, Any]


def costs_of(texts: list[str]) -> dict[str, float] | int:
    """The cost of each arm that ``--costs`` names.

    >>> costs_of(["mail, first class=0.4, call=2", "visit=-1"])
    {'mail, first class': 0.4, 'call': 2.0, 'visit': -1.0}
    """
    costs: dict[str, float] = {}
    for text in texts:
        pairs = [(arm, _number(cost)) for arm, cost in _COST.findall(text)]
        if not pairs or _COST.sub("", text).strip():
            raise InputError(f'--costs "{text}" cannot be read. Write ARM=COST, as in "B=0.25".')
        for arm, cost in pairs:
            if cost is None or arm in costs:
                raise InputError(f'--costs needs one number for "{arm}", as in "{arm}=0.25".')
            costs[arm] = cost
    return costs or 0


def actions_of(texts: list[str] | None) -> list[float] | list[str] | None:
    """What ``--actions`` lists: numbers if all are, and otherwise labels.

    >>> actions_of(["0, 10", "-2.5"]), actions_of(["accept,refer"])
    ([0.0, 10.0, -2.5], ['accept', 'refer'])
    """
    if texts is None:
        return None
    labels = [part.strip() for text in texts for part in text.split(",") if part.strip()]
    numbers = [number for number in map(_number, labels) if number is not None]
    return numbers if len(numbers) == len(labels) else labels


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
