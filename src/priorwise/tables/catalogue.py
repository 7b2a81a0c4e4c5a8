"""All that tables know of each model: what it needs of a row, and its totals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, quiet
from priorwise.tables import limits
from priorwise.tables.columns import Columns
from priorwise.tables.rows import Formula, floor, one
from priorwise.tables.rules import Rule, not_negative, whole
from priorwise.tables.statistics import Moments, Sample, Statistics, Sums, Tally
from priorwise.tables.wording import choices_hint, shown

Totals = dict[str, Array]


@dataclass(frozen=True)
class Entry:
    """One way to feed a model.

    ``terms`` are summed over rows, where ``size`` is 1 if no column gives it.
    ``totals`` gives the keywords of the model's ``update``, from those sums or from
    moments; a tally is handed over as ``counts``. ``outcomes`` says what the outcome
    column holds, and ``n`` gives what the result's column of that name counts.
    """

    model: str
    kind: type[Statistics]
    flags: tuple[str | None, ...] = (None,)
    rules: tuple[Rule, ...] = ()
    terms: Mapping[str, Formula] = field(default_factory=dict)
    totals: Callable[[Totals], Totals] = dict
    n: Callable[[Totals], Array] = itemgetter("count")
    outcomes: str = "numbers"
    most_values: int = limits.CATEGORIES


def _columns(*names: str) -> Callable[[Totals], Totals]:
    return lambda sums: {name: sums[name] for name in names}


@quiet
def _estimates(sums: Totals) -> Totals:
    precision = sums["precision"]
    estimate = np.where(precision > 0, sums["weighted"] / precision, 0.0)
    return {"estimate": estimate, "standard_error": 1 / np.sqrt(precision), "count": sums["count"]}


def _all_values(moments: Totals) -> Array:
    return moments["zeros"] + moments["count"]


def _with_zeros(moments: Totals) -> Totals:
    zeros, count, mean, squares = (moments[name] for name in Moments.COLUMNS[:4])
    if zeros.any():
        count = _all_values(moments)
        share = moments["count"] / np.where(count > 0, count, 1.0)
        mean, squares = mean * share, squares + zeros * share * mean**2
    return {"count": count, "mean": mean, "variance": squares / np.maximum(count - 1, 1)}


def _of_buyers(moments: Totals) -> Totals:
    buyers, mean = moments["count"], moments["mean"]
    variance = moments["squares"] / np.maximum(buyers - 1, 1)
    return {"count": _all_values(moments), "buyers": buyers, "mean": mean, "variance": variance}


_OUTCOME, _SIZE = attrgetter("outcome"), attrgetter("size")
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
        n=itemgetter("trials"),
    ),
    Entry(
        "binomial",
        Sums,
        flags=(None, "success"),
        terms={"successes": _OUTCOME, "trials": _SIZE},
        totals=_columns("successes", "trials"),
        n=itemgetter("trials"),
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
        n=itemgetter("exposure"),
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
        totals=_estimates,
    ),
    Entry(
        "normal",
        Moments,
        totals=_with_zeros,
        n=_all_values,
    ),
    Entry(
        "revenue",
        Moments,
        rules=(not_negative("outcome", _NO_REFUNDS),),
        totals=_of_buyers,
        n=_all_values,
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
