"""All that tables know of each model: what it needs of a row, and its totals."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import polars as pl

from priorwise.errors import InputError
from priorwise.tables import limits
from priorwise.tables.columns import Columns
from priorwise.tables.rows import Formula, floor, one
from priorwise.tables.rules import Rule, not_negative, whole
from priorwise.tables.statistics import Moments, Sample, Statistics, Sums, Tally
from priorwise.tables.wording import choices_hint, shown

Totals = Mapping[str, pl.Expr]


@dataclass(frozen=True)
class Entry:
    """One way to feed a model.

    ``terms`` are summed over rows, where ``size`` is 1 if no column gives it.
    ``totals`` are the keywords of the model's ``update``, from those sums or from
    moments; a tally is handed over as ``counts``. ``outcomes`` says what the outcome
    column holds, and ``n`` is what the result's column of that name counts.
    """

    model: str
    kind: type[Statistics]
    flags: tuple[str | None, ...] = (None,)
    rules: tuple[Rule, ...] = ()
    terms: Mapping[str, Formula] = field(default_factory=dict)
    totals: Totals = field(default_factory=dict)
    n: pl.Expr = field(default_factory=lambda: pl.col("count"))
    outcomes: str = "numbers"
    most_values: int = limits.CATEGORIES


def _columns(*names: str) -> Totals:
    return {name: pl.col(name) for name in names}


_OUTCOME, _SIZE = attrgetter("outcome"), attrgetter("size")
_ZEROS, _OTHERS, _MEAN = pl.col("zeros"), pl.col("count"), pl.col("mean")
_ALL = _ZEROS + _OTHERS
_SHARE = (_OTHERS / _ALL).fill_nan(0.0)
_ALL_SQUARES = pl.col("squares") + _ZEROS * _SHARE * _MEAN**2
_PRECISION = pl.col("precision")
_MORE_THAN_TRIALS = "exceeds {size}. Are the columns swapped?"
_NO_EXPOSURE = "cannot happen with {size}. Correct one of them."
_NOT_AN_EVENT = "is not 1 (observed) or 0 (censored). Correct it."
_NO_REFUNDS = "Revenue is never negative: with refunds, give --model normal."

ENTRIES = (
    Entry(
        "binomial",
        Sums,
        flags=("trials",),
        rules=(
            whole("outcome"),
            whole("size"),
            Rule("outcome", lambda row: row.outcome > row.size, _MORE_THAN_TRIALS),
        ),
        terms={"successes": _OUTCOME, "trials": _SIZE},
        totals=_columns("successes", "trials"),
        n=pl.col("trials"),
    ),
    Entry(
        "binomial",
        Sums,
        flags=(None, "success"),
        terms={"successes": _OUTCOME, "trials": _SIZE},
        totals=_columns("successes", "trials"),
        n=pl.col("trials"),
        outcomes="yes/no",
    ),
    Entry(
        "poisson",
        Sums,
        flags=(None, "exposure"),
        rules=(
            whole("outcome"),
            not_negative("size"),
            Rule("outcome", lambda row: (row.outcome > 0) & (row.size == 0), _NO_EXPOSURE),
        ),
        terms={"events": _OUTCOME, "exposure": _SIZE},
        totals=_columns("events", "exposure"),
        n=pl.col("exposure"),
    ),
    Entry(
        "exponential",
        Sums,
        flags=(None, "event"),
        rules=(
            not_negative("outcome"),
            Rule(
                "size",
                lambda row: (row.size < 0) | (row.size > 1) | (row.size > floor(row.size)),
                _NOT_AN_EVENT,
            ),
        ),
        terms={"events": _SIZE, "time": _OUTCOME, "count": one},
        totals=_columns("events", "time"),
    ),
    Entry(
        "normal",
        Sums,
        flags=("se",),
        rules=(
            Rule("size", lambda row: row.size < 1e-150, "is not above 0, as an error must be."),
        ),
        terms={
            "precision": lambda row: 1 / (row.size * row.size),
            "weighted": lambda row: row.outcome / (row.size * row.size),
            "count": one,
        },
        totals={
            "estimate": (pl.col("weighted") / _PRECISION).fill_nan(0.0),
            "standard_error": _PRECISION**-0.5,
        },
    ),
    Entry(
        "normal",
        Moments,
        totals={
            "count": _ALL,
            "mean": _MEAN * _SHARE,
            "variance": _ALL_SQUARES / (_ALL - 1).clip(1),
        },
        n=_ALL,
    ),
    Entry(
        "revenue",
        Moments,
        rules=(not_negative("outcome", _NO_REFUNDS),),
        totals={
            "count": _ALL,
            "buyers": _OTHERS,
            "mean": _MEAN,
            "variance": pl.col("squares") / (_OTHERS - 1).clip(1),
        },
        n=_ALL,
    ),
    Entry("count", Tally, rules=(whole("outcome", "Try --model normal."),)),
    Entry("categorical", Tally, outcomes="labels"),
    Entry("hypotheses", Tally, outcomes="labels"),
    Entry("draws", Sample),
)
MODELS = tuple(dict.fromkeys(entry.model for entry in ENTRIES))


def model_of_flags(columns: Columns) -> str | None:
    """The model that a flag such as ``--trials`` implies."""
    implied = (entry.model for entry in ENTRIES if columns.flag in entry.flags)
    return next(implied) if columns.flag else None


def entry_for(model: Any, columns: Columns) -> Entry:
    if model not in MODELS:
        hint = choices_hint(str(model), MODELS[:-2], "models")
        raise InputError(f"There is no model {shown(model)}. {hint}")
    for entry in ENTRIES:
        if entry.model == model and columns.flag in entry.flags:
            return entry
    raise InputError(
        f"--{columns.flag} belongs to the {model_of_flags(columns)} model, "
        f"not to {model}. Leave one of them out."
    )
