"""The causes of labelled rows, which keep their own type: numbers, text or booleans."""

from typing import Any

import numpy as np
import polars as pl

from priorwise.classify.features import is_missing, keeping_types
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array
from priorwise.numerics.checks import require

MAX_CAUSES = 10_000


def coded_causes(causes: Any) -> tuple[Array, Array]:
    """The distinct causes in order, and each row's place among them."""
    values = keeping_types(causes)
    if values.ndim != 1:
        raise InputError(f"Give one cause for each row, not an array of shape {values.shape}.")
    if values.dtype == object:
        return _coded_objects(values)
    if values.dtype.kind == "f":
        _require_present(values, np.isfinite(values))
    quick = values.dtype.kind in "iu"
    distinct = np.sort(pl.Series(values).unique().to_numpy()) if quick else np.unique(values)
    _refuse_measurements(distinct)
    if quick and np.array_equal(distinct, np.arange(len(distinct))):
        return distinct, values.astype(np.intp, copy=False)
    return distinct, np.searchsorted(distinct, values)


def merged_causes(old: Array, new: Array) -> Array:
    """Every cause of both, in order."""
    if not len(old) or not len(new):
        return old if len(old) else new
    _in_order([old[0], new[0]])
    return np.union1d(old, new)


def _coded_objects(values: Array) -> tuple[Array, Array]:
    listed = values.tolist()
    found = set(listed)
    if any(map(is_missing, found)):
        _require_present(values, ~np.array(list(map(is_missing, listed))))
    distinct = _in_order(list(found))
    _refuse_measurements(np.array(distinct))
    place = {cause: position for position, cause in enumerate(distinct)}
    codes = np.fromiter(map(place.__getitem__, listed), np.intp, len(listed))
    return np.array(distinct, object if isinstance(distinct[0], str) else None), codes


def _require_present(values: Array, present: Array) -> None:
    require("y", values, present, "must name a cause in every row", "Leave such rows out.")


def _in_order(causes: list[Any]) -> list[Any]:
    if len({isinstance(cause, str) for cause in causes}) > 1:
        text, other = (next(c for c in causes if isinstance(c, str) is k) for k in (True, False))
        raise InputError(f"The causes mix text ({text!r}) and {other!r}. Give them one type.")
    return sorted(causes)


def _refuse_measurements(distinct: Array) -> None:
    if distinct.dtype.kind == "f" and (fractions := distinct[distinct % 1 != 0]).size:
        raise InputError(
            f"Unknown label type: the causes look continuous, as {fractions[0]:.15g} does. "
            "Give whole numbers or text."
        )
    if len(distinct) > MAX_CAUSES:
        raise InputError(
            f"There are {len(distinct):,} distinct causes, and the limit is {MAX_CAUSES:,}. "
            "Is this the right column?"
        )
