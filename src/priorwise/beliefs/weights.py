"""Checks of the weights and labels that several families take."""

import reprlib
from collections.abc import Hashable, Iterable
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, Real, all_of, last_axis, where
from priorwise.numerics.checks import NON_NEGATIVE, numbers, require
from priorwise.numerics.lists import SHORT_AXIS


def probabilities(name: str, weights: ArrayLike | None, count: int, of: str) -> Array:
    """Weights on the last axis scaled to sum to 1; equal ones by default."""
    if count == 0:
        raise InputError(f"There are no {of}. Give at least one.")
    if weights is None:
        return frozen(np.full(count, 1 / count))
    array = np.asarray(numbers(name, weights, NON_NEGATIVE))
    if array.shape[-1:] != (count,):
        raise InputError(
            f"`{name}` needs one number on its last axis for each of the {count} {of}, "
            f"but its shape is {array.shape}."
        )
    total = np.einsum("...k->...", array) if count <= SHORT_AXIS else array.sum(axis=-1)
    require(name, total, (total > 0) & np.isfinite(total), "must have a positive sum")
    return frozen(shares(array, total))


def shares(weights: Array, total: Real) -> Array:
    """Weights over their total. Those that miss 1 only by rounding stay as they were typed."""
    rounded = abs(total - 1) < 1e-15
    return weights if all_of(rounded) else weights / last_axis(where(rounded, 1.0, total))


def frozen(array: Array) -> Array:
    """The array, made read-only."""
    array.flags.writeable = False
    return array


def one_for_each(name: str, given: Any, labels: Array, of: str) -> Array:
    """A checked list of numbers, as long as the list of labels."""
    found = np.asarray(numbers(name, given))
    rule = f"must be {len(labels)}, one for each {of}"
    require(f"len({name})", found.size, found.shape == labels.shape, rule)
    return found


def distinct_labels(name: str, labels: Iterable[Hashable]) -> Array:
    """The labels as an object array, refusing repeats."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"`{name}` must be a list of labels, not {labels!r}.")
    listed = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    seen = set()
    for position, label in enumerate(listed):
        if not isinstance(label, Hashable) or label is None or label != label:
            raise InputError(f"`{name}` holds {label!r} at index {position}, which is no label.")
        if label in seen:
            raise InputError(
                f"`{name}` repeats {label!r} at index {position}. Give each label once."
            )
        seen.add(label)
    return frozen(np.fromiter(listed, object, len(listed)))


def positions_of(name: str, wanted: Any, labels: Array) -> Any:
    """Where each wanted label stands among ``labels``."""
    index = {label: position for position, label in enumerate(labels.tolist())}
    if isinstance(wanted, tuple) and wanted in index:
        return index[wanted]
    asked = np.asarray(wanted, dtype=object)
    try:
        found = np.fromiter(map(index.get, asked.ravel().tolist(), repeat(-1)), np.intp)
    except TypeError:
        raise InputError(f"`{name}` must be labels, in rows of equal length.") from None
    known = f"must be one of {reprlib.repr(labels.tolist())}"
    require(name, asked, found.reshape(asked.shape) >= 0, known, "Check its spelling.")
    return found.reshape(asked.shape)[()]
