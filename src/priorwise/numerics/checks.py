"""Validation at the boundary: each error names the value, its place and the remedy."""

import reprlib
from math import inf
from typing import Any, NamedTuple

import numpy as np

from priorwise.errors import InputError, NoAnswerError
from priorwise.numerics.arrays import Array, Flags, Real, Shape, all_of, plain, shape_of

MAX_CELLS = 250_000_000
"""The most numbers one table of members × points may hold: 2 GB."""

_least, _most = np.minimum.reduce, np.maximum.reduce
_LARGEST = np.finfo(float).max.item()


class Domain(NamedTuple):
    """A closed range of valid numbers, and the words for it."""

    low: float
    high: float
    words: str


NUMBER = Domain(-inf, inf, "a number")
FINITE = Domain(-_LARGEST, _LARGEST, "a finite number")
POSITIVE = Domain(5e-324, _LARGEST, "a finite number above 0")
NON_NEGATIVE = Domain(0.0, _LARGEST, "a finite number, 0 or more")
PROBABILITY = Domain(0.0, 1.0, "between 0 and 1")
MASS = Domain(1e-9, 1 - 1e-16, "above 0 and below 1, such as 0.95")
SHAPE = Domain(1e-12, 1e30, "a positive number (from 1e-12 to 1e30)")
COUNT = Domain(0.0, 1e30, "a count: 0 or more (up to 1e30)")


def numbers(name: str, value: Any, domain: Domain = FINITE) -> Real:
    """A float, or a read-only copy as a float array, checked to lie in ``domain``."""
    low, high, _ = domain
    if type(value) in (float, int) and low <= value <= high:
        return float(value)
    try:
        is_real = type(value) is np.ndarray and value.dtype.kind in "fiub"
        if not is_real and (value is None or np.iscomplexobj(value) or _is_masked(value)):
            raise TypeError
        array = np.array(value, dtype=float)
    except TypeError, ValueError, OverflowError:
        raise InputError(f"`{name}` must be {_not_numbers(value)}.") from None
    array.flags.writeable = False
    return within(name, array, domain)


def within(name: str, value: Real, domain: Domain) -> Real:
    """`numbers` for those that we worked out ourselves, and so need not copy."""
    low, high, words = domain
    if np.size(value) and not (_least(value, None) >= low and _most(value, None) <= high):
        require(name, value, (value >= low) & (value <= high), f"must be {words}")
    return plain(value)


def _is_masked(value: Any) -> bool:
    return hasattr(value, "mask") and np.ma.is_masked(value)  # `numpy.ma` is slow to load


def _not_numbers(value: Any) -> str:
    """What was wanted and what was found, where a value could not be read as numbers."""
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)
    for position, item in enumerate(value if listed else ()):
        if isinstance(item, str) or item is None:
            return f"a number, but it is {reprlib.repr(plain(item))} at index {position}"
    return f"a number, or numbers in rows of equal length, not {reprlib.repr(value)}"


def whole_numbers(name: str, value: Any, domain: Domain = COUNT) -> Real:
    """Like `numbers`, for whole numbers."""
    value = numbers(name, value, domain)
    whole = value.is_integer() if type(value) is float else np.floor(value) == value
    require(name, value, whole, "must be a whole number")
    return value


def require(name: str, value: Any, valid: Flags, rule: str, remedy: str = "") -> None:
    """Raise an `InputError` about the first value that is not ``valid``."""
    if all_of(valid):
        return
    invalid = ~np.asarray(valid)
    first = plain(np.broadcast_to(value, invalid.shape)[first_place(invalid)])
    shown = f"{first:.15g}" if isinstance(first, float) else reprlib.repr(first)
    raise InputError(
        f"`{name}` {rule}, but it is {shown}{describe_place(invalid)}. {remedy}".strip()
    )


def require_answer(answered: Flags, reason: str) -> None:
    """Raise a `NoAnswerError` that marks the members with no answer."""
    if all_of(answered):
        return
    missing = ~np.asarray(answered)
    raise NoAnswerError(reason, where=missing, place=describe_place(missing))


def first_place(mask: Array) -> Shape:
    """The index of the first true entry."""
    return tuple(int(i) for i in np.unravel_index(mask.argmax(), mask.shape))


def describe_place(mask: Array) -> str:
    """Words for where a mask holds, such as `` at index 3 (and 2 more)``."""
    if not np.ndim(mask):
        return ""
    index, others = first_place(mask), np.count_nonzero(mask) - 1
    more = f" (and {others:,} more)" if others else ""
    return f" at index {index[0] if len(index) == 1 else index}{more}"


def common_shape(**values: Any) -> Shape:
    """The shape to which the named values broadcast."""
    shapes = set(map(shape_of, values.values())) - {()}
    if len(shapes) < 2:
        return shapes.pop() if shapes else ()
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = ", ".join(f"`{name}` {shape_of(v)}" for name, v in values.items())
        raise InputError(
            f"These shapes do not broadcast: {listed}. Give one value for each member "
            "of the batch, or one for all."
        ) from None


def require_room(cells: Real, what: str, remedy: str) -> None:
    """Refuse a table that is too large, before it is allocated."""
    if cells > MAX_CELLS:
        raise InputError(
            f"{what} would take {cells:,.0f} cells; the limit is {MAX_CELLS:,}. {remedy}"
        )
