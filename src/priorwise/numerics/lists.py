"""Operations on each member's own list of numbers, which lies along the last axis."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from priorwise.numerics.arrays import Array, Real, Shape, all_of, any_of, last_axis, shape_of, where

SHORT_AXIS = 32
"""NumPy is slow along a last axis this short, so such tables are stored column by column."""
MANY_PICKS = 1000
MANY_ROWS = 100  # with fewer, a loop over the columns costs more than it saves


def is_by_column(table: Array) -> bool:
    """Whether a table is sooner worked through a column at a time."""
    if table.ndim == 1 or table.size < MANY_ROWS * table.shape[-1]:
        return False
    is_stored_so = abs(table.strides[-1]) > abs(table.strides[0]) > 0 and table.shape[-1] < 256
    return bool(is_stored_so or table.shape[-1] <= SHORT_AXIS)


def laid_out(table: Array) -> Array:
    """The table, stored column by column if its lists are short."""
    return np.asfortranarray(table) if table.shape[-1] <= SHORT_AXIS else table


def flatten_last_two(table: Array) -> Array:
    """The table with its last two axes made one, even if it is empty."""
    return table.reshape(*table.shape[:-2], table.shape[-2] * table.shape[-1])


def pick(table: Array, index: Any, rows: Any = None) -> Any:
    """``table[..., index]``, with one index for each member, or for each of these ``rows``."""
    if table.ndim == 1:
        return table[index]
    if table.dtype != object and np.size(index) > MANY_PICKS and index.min() >= 0:
        return _picker(table, rows)(index)
    return table[(*_members(table, rows), index)]


def _members(table: Array, rows: Any) -> tuple[Array, ...]:
    if table.ndim == 2:
        return (np.arange(len(table)) if rows is None else rows,)
    return np.indices(table.shape[:-1], sparse=True)


def _picker(table: Array, rows: Any) -> Callable[[Array], Any]:
    """`pick` by one position in the table's memory, which is three times as quick as by two."""
    steps = [stride // table.itemsize for stride in table.strides]
    reaches = [step * (length - 1) for step, length in zip(steps, table.shape, strict=True)]
    forwards = table[tuple(slice(None, None, -1 if step < 0 else 1) for step in steps)]
    memory = as_strided(forwards, (sum(map(abs, reaches)) + 1,), (table.itemsize,), writeable=False)
    first = -sum(reach for reach in reaches if reach < 0)
    members = zip(_members(table, rows), steps, strict=False)
    starts: Any = sum((index * np.intp(step) for index, step in members), first)

    def picked(index: Array) -> Any:
        places = starts + (index if steps[-1] == 1 else index * np.intp(steps[-1]))
        return memory.take(places) if places.flags.c_contiguous else memory.take(places.T).T

    return picked


def count_below(table: Array, x: Real, *, inclusive: bool, rows: Any = None) -> Any:
    """``searchsorted`` for each member, where ``table`` is sorted on its last axis."""
    size, is_below = table.shape[-1], np.less_equal if inclusive else np.less
    if table.ndim == 1:
        if size <= SHORT_AXIS and np.size(x) > MANY_PICKS * size:
            counts: Any = sum(is_below(entry, x).view(np.uint8) for entry in table)
            return counts.astype(np.intp)
        return np.searchsorted(table, x, side="right" if inclusive else "left")
    if rows is None and (size <= SHORT_AXIS or is_by_column(table)):
        return count_true(is_below(table, last_axis(x)))
    if not table.size:
        return np.zeros(np.broadcast_shapes(table.shape[:-1], np.shape(x)), np.intp)
    # The count lies from `least` to `least + size`, and that range is halved.
    entry, least = _picker(table, rows), np.zeros((), np.intp)
    while size > 1:
        half = size // 2
        least, size = least + half * is_below(entry(least + half), x), size - half
    return least + is_below(entry(least), x)


def side_by_side(columns: Sequence[Real]) -> Array:
    """The columns on a new last axis, each kept contiguous."""
    if len(set(map(shape_of, columns))) > 1:
        columns = np.broadcast_arrays(*columns)
    return first_to_last(np.array(columns))


def first_axis(entries: Array, batch: Shape) -> Array:
    """A list that meets a batch on a new first axis, so that the result is stored by column."""
    return entries.reshape(-1, *[1] * len(batch))


def first_to_last(table: Array) -> Array:
    """``numpy.moveaxis(table, 0, -1)``, without its cost."""
    return table.transpose(*range(1, table.ndim), 0)


def running_sum(terms: Array) -> Array:
    """0, then the cumulative sums along the last axis."""
    if not is_by_column(terms):
        return np.asarray(np.cumulative_sum(terms, axis=-1, include_initial=True))
    sums = np.zeros((terms.shape[-1] + 1, *terms.shape[:-1]))
    for column in range(terms.shape[-1]):
        np.add(sums[column], terms[..., column], out=sums[column + 1])
    return first_to_last(sums)


def count_true(flags: Array) -> Any:
    """How many entries on the last axis are true."""
    if not is_by_column(flags):
        return np.count_nonzero(flags, axis=-1)
    return flags.view(np.uint8).sum(axis=-1, dtype=np.uint8).astype(np.intp)


def first_true(flags: Array) -> Any:
    """The position of the first true entry on the last axis, of which there is one."""
    size = flags.shape[-1]
    if not is_by_column(flags):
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
