"""Helpers that let one formula serve a single float and a batch."""

from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Real: TypeAlias = Any
"""A float for a single member, a float array for a batch."""

Flags: TypeAlias = Any
"""A bool for a single member, a boolean array for a batch."""

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

TIE = 1e-12
"""Values this close, in relative terms, differ only by rounding."""

SHORT_AXIS = 32
"""NumPy is slow along a last axis this short, so such tables are stored column by column."""

_NUMPY = (np.generic, np.ndarray)

P = ParamSpec("P")
T = TypeVar("T")


def quiet(function: Callable[P, T]) -> Callable[P, T]:
    """Silence NumPy inside a formula that reaches its limits through inf and 0."""

    return np.errstate(all="ignore")(function)


def shape_of(value: Any) -> Shape:
    """The shape of a number or an array, or the batch shape of a batched object."""
    if isinstance(value, np.ndarray):
        return value.shape
    return () if isinstance(value, float) else getattr(value, "batch_shape", ())


def spread(value: Any, shape: Shape) -> Array:
    """``numpy.broadcast_to``, at a fifth of its cost for a float."""
    if not isinstance(value, float):
        return np.broadcast_to(value, shape)
    return np.ndarray(shape, float, np.float64(value), strides=(0,) * len(shape))


def all_of(flags: Flags) -> bool:
    """``numpy.all``, without its cost on one flag or a few."""
    if isinstance(flags, np.ndarray):
        return np.count_nonzero(flags) == flags.size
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
    if not np.count_nonzero(mask):
        return result
    shape = mask.shape
    if shape_of(result) != shape:
        shape = np.broadcast_shapes(shape_of(result), shape)
    if shape_of(result) != shape or not result.flags.writeable:
        result = np.array(np.broadcast_to(result, shape))
    rows = (mask if mask.shape == shape else np.broadcast_to(mask, shape)).nonzero()
    result[rows] = formula(*(rows_of(arg, rows, shape) for arg in args))
    return result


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


def last_axis(value: Real) -> Array:
    """The value with a new last axis, to pair it with points or components."""
    return np.asarray(value)[..., None]


def flatten_last_two(table: Array) -> Array:
    """The table with its last two axes made one, even if it is empty."""
    return table.reshape(*table.shape[:-2], table.shape[-2] * table.shape[-1])


def pick(table: Array, index: Any, rows: Any = None) -> Any:
    """``table[..., index]``, with one index for each member, or for each of these ``rows``."""
    if table.ndim == 1:
        return table[index]
    if table.ndim == 2:
        return table[np.arange(len(table)) if rows is None else rows, index]
    return table[(*np.indices(table.shape[:-1], sparse=True), index)]


def count_below(table: Array, x: Real, *, inclusive: bool, rows: Any = None) -> Any:
    """``searchsorted`` for each member, where ``table`` is sorted on its last axis."""
    if table.ndim == 1:
        return np.searchsorted(table, x, side="right" if inclusive else "left")
    size = table.shape[-1]
    if size <= SHORT_AXIS and rows is None:
        return count_true(table <= last_axis(x) if inclusive else table < last_axis(x))
    members = table.shape[:-1] if rows is None else np.shape(rows)
    count = np.zeros(np.broadcast_shapes(members, np.shape(x)), np.intp)
    for power in reversed(range(size.bit_length())):
        trial = np.minimum(count + (1 << power), size)
        entry = pick(table, trial - 1, rows)
        count = np.where(entry <= x if inclusive else entry < x, trial, count)
    return count


def side_by_side(columns: Sequence[Real]) -> Array:
    """The columns on a new last axis, each kept contiguous."""
    if len(set(map(shape_of, columns))) > 1:
        columns = np.broadcast_arrays(*columns)
    return first_to_last(np.array(columns))


def first_to_last(table: Array) -> Array:
    """``numpy.moveaxis(table, 0, -1)``, without its cost."""
    return table.transpose(*range(1, table.ndim), 0)


def running_sum(terms: Array) -> Array:
    """0, then the cumulative sums along the last axis."""
    if terms.ndim == 1 or terms.shape[-1] > SHORT_AXIS:
        return np.asarray(np.cumulative_sum(terms, axis=-1, include_initial=True))
    sums = np.zeros((terms.shape[-1] + 1, *terms.shape[:-1]))
    for column in range(terms.shape[-1]):
        np.add(sums[column], terms[..., column], out=sums[column + 1])
    return first_to_last(sums)


def count_true(flags: Array) -> Any:
    """How many entries on the last axis are true."""
    if flags.ndim == 1 or flags.shape[-1] > SHORT_AXIS:
        return np.count_nonzero(flags, axis=-1)
    return flags.view(np.uint8).sum(axis=-1, dtype=np.uint8).astype(np.intp)


def first_true(flags: Array) -> Any:
    """The position of the first true entry on the last axis, of which there is one."""
    size = flags.shape[-1]
    if flags.ndim == 1 or size > SHORT_AXIS:
        return flags.argmax(axis=-1)
    return size - (flags * np.arange(size, 0, -1, dtype=np.uint8)).max(axis=-1).astype(np.intp)


def exp_or_zero(logs: Array) -> Array:
    """exp, which is many times slower where it underflows, so there it is not asked."""
    powers = np.asarray(np.maximum(logs, -707.0))
    np.exp(powers, out=powers)
    powers *= logs > -707.0
    return powers


def normalised(log_weights: Array) -> tuple[Array, Array, Real]:
    """The log probabilities and the probabilities on the last axis, and the log of their total."""
    top = log_weights.max(axis=-1)
    logs = log_weights - last_axis(top)
    p = exp_or_zero(logs)
    total = p.sum(axis=-1)
    p /= last_axis(total)
    logs -= last_axis(log_total := np.log(total))
    return logs, p, top + where(top > -np.inf, log_total, 0.0)


def log_sum_exp(logs: Array) -> Real:
    """log Σ exp over the last axis, at a third of the cost of SciPy's."""
    top = logs.max(axis=-1)
    top = top if all_of(finite := np.isfinite(top)) else where(finite, top, 0.0)
    return np.log(exp_or_zero(logs - last_axis(top)).sum(axis=-1)) + top


def weighted_sum(weights: Array, values: Array) -> Real:
    """Σ weight·value over the last axis, where no weight cancels even an infinity."""
    total = np.einsum("...k,...k->...", weights, values)
    if any_of(total != total):
        return np.where(weights > 0, weights * values, 0.0).sum(axis=-1)
    return total
