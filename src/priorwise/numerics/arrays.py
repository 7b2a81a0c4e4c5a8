"""Helpers that let one formula serve a single float and a batch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorwise.errors import NoAnswerError

type Real = Any
"""A float for a single member, a float array for a batch."""

type Flags = Any
"""A bool for a single member, a boolean array for a batch."""

type Array = NDArray[Any]
type Shape = tuple[int, ...]

TIE = 1e-12
"""Values this close, in relative terms, differ only by rounding."""

_NUMPY = (np.generic, np.ndarray)


def quiet[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Silence NumPy inside a formula that reaches its limits through inf and 0."""
    return np.errstate(all="ignore")(function)


def shape_of(value: Any) -> Shape:
    """The shape of a number or an array, or the batch shape of a batched object."""
    if isinstance(value, np.ndarray):
        shape: Shape = value.shape
        return shape
    return () if isinstance(value, float) else getattr(value, "batch_shape", ())


def spread(value: Any, shape: Shape) -> Array:
    """``numpy.broadcast_to``, at a fifth of its cost for a float."""
    if not isinstance(value, float):
        return np.broadcast_to(value, shape)
    return np.ndarray(shape, float, np.float64(value), strides=(0,) * len(shape))


def all_of(flags: Flags) -> bool:
    """``numpy.all``, without its cost on one flag or a few."""
    if isinstance(flags, np.ndarray):
        return bool(np.count_nonzero(flags) == flags.size)
    return bool(flags)


def any_of(flags: Flags) -> bool:
    """``numpy.any``, without its cost on one flag or a few."""
    return bool(np.count_nonzero(flags) if isinstance(flags, np.ndarray) else flags)


def plain(value: Any) -> Any:
    """A Python number or label for a single value; an array as it is."""
    if isinstance(value, _NUMPY) and not value.ndim:
        return value.item()
    return value


def are_integers(values: Array) -> bool:
    """Whether all the floats are whole, and small enough to be exact."""
    return not values.size or bool((np.floor(values) == values).all() and abs(values).max() < 2**53)


def where(condition: Flags, if_true: Real, if_false: Real) -> Real:
    """``numpy.where``, without its cost on a single condition."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def rows_of(value: Any, rows: Any, shape: Shape) -> Any:
    """The given rows of a value that broadcasts to ``shape``."""
    own = shape_of(value)
    if not own:
        return value
    if own == shape:
        return value[rows]
    if isinstance(value, np.ndarray):
        return np.broadcast_to(value, shape)[rows]
    return value.broadcast_to(shape)[rows]


def amend(result: Real, mask: Flags, formula: Callable[..., Real], *args: Any) -> Real:
    """Overwrite ``result`` where ``mask`` holds, evaluating ``formula`` only there."""
    if not shape_of(mask):
        return formula(*args) if mask else result
    if not (count := np.count_nonzero(mask)):
        return result
    shape = mask.shape
    if shape_of(result) != shape:
        shape = np.broadcast_shapes(shape_of(result), shape)
    if shape_of(result) != shape or not result.flags.writeable:
        result = np.array(np.broadcast_to(result, shape))
    if shape == (count,) and all(shape_of(arg) in ((), shape) for arg in args):
        result[:] = formula(*args)
        return result
    rows = (mask if mask.shape == shape else np.broadcast_to(mask, shape)).nonzero()
    result[rows] = _at_rows(formula, args, rows, shape)
    return result


def _at_rows(formula: Callable[..., Any], args: tuple[Any, ...], rows: Any, shape: Shape) -> Any:
    try:
        return formula(*(rows_of(arg, rows, shape) for arg in args))
    except NoAnswerError as error:
        unanswered = np.zeros(shape, bool)  # the formula knows only its own rows
        unanswered[rows] = error.where if np.shape(error.where) == rows[0].shape else True
        raise NoAnswerError(error.reason, where=unanswered) from None


def amend_all(
    results: tuple[Real, ...], mask: Flags, formula: Callable[..., Any], *args: Any
) -> tuple[Real, ...]:
    """`amend` for a formula with several results, which have the shape of the mask."""
    if not shape_of(mask):
        return formula(*args) if mask else results
    if (rows := mask.nonzero())[0].size:
        found = _at_rows(formula, args, rows, mask.shape)
        for result, part in zip(results, found, strict=True):
            result[rows] = part
    return results


def branch(
    mask: Flags, if_true: Callable[..., Real], if_false: Callable[..., Real], *args: Any
) -> Real:
    """Evaluate each of two formulas only on its own side of ``mask``."""
    if not shape_of(mask):
        return if_true(*args) if mask else if_false(*args)
    if (count := np.count_nonzero(mask)) in (0, mask.size):
        return if_true(*args) if count else if_false(*args)
    result = np.empty(np.broadcast_shapes(mask.shape, *map(shape_of, args)))
    return amend(amend(result, mask, if_true, *args), ~mask, if_false, *args)


def polynomial(x: Real, coefficients: tuple[float, ...]) -> Real:
    """Horner's rule, lowest power first; far cheaper on a float than ``polyval``."""
    total = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    return total + coefficients[0]


def power_of_two_above(x: Real) -> Real:
    """The least power of two that is x or more."""
    return 2 ** np.ceil(np.log2(x))


def last_axis(value: Real) -> Array:
    """The value with a new last axis, to pair it with points or components."""
    return np.asarray(value)[..., None]
