"""Finding the rows that repeat, so that each is added up together or solved only once."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from priorwise.errors import NoAnswerError
from priorwise.numerics.arrays import Array, shape_of
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import describe_place

MOST_COLUMNS = 8
FEWEST_ROWS = 64
WORTHWHILE_SHARE = 0.7  # with more of the rows distinct than this, all are solved

_MIXER = 0x9E3779B97F4A7C15
_SEATS_A_KIND = 4


class Kinds(NamedTuple):
    """The kind of each row, counted from 0, and one row of each kind."""

    each: Array
    examples: Array


def kinds_of(columns: Sequence[Array], attempt: int = 0) -> Kinds:
    """Tell apart the rows of some columns of 64-bit numbers, by their bits.

    A sample of rows takes the seats that their hashes name. Every row then looks whether
    its seat holds its like, and those that find another go round again.
    """
    columns = [column.view(np.uint64) for column in columns]
    size = len(columns[0])
    if not size:
        return Kinds(np.zeros(0, np.intp), np.zeros(0, np.intp))
    expected = _rough_count(columns)
    bits = min(_SEATS_A_KIND * expected + 2**12, 2 * size).bit_length()

    def seat_of(*columns: Array) -> Array:
        return (_hashed(columns, attempt) >> np.uint64(64 - bits)).view(np.int64)

    stride = max(size // (_SEATS_A_KIND * expected + 2**14), 1)
    seats = np.full(2**bits, -1, np.int32 if size < 2**31 else np.intp)
    sampled = blockwise(seat_of, *(column[::stride] for column in columns))
    seats[sampled] = np.arange(0, size, stride, dtype=seats.dtype)
    taken = np.flatnonzero(seats >= 0)
    examples = seats[taken].astype(np.intp)
    seats[taken] = np.arange(len(taken), dtype=seats.dtype)
    seated = np.column_stack([column.take(examples) for column in columns])

    def find(*columns: Array) -> tuple[Array, Array]:
        kind = seats.take(seat_of(*columns)).astype(np.intp)
        unlike = np.zeros(len(kind), bool)
        for found, own in zip(seated.take(kind, axis=0).T, columns, strict=True):
            unlike |= found != own
        return kind, unlike

    each, unlike = blockwise(find, *columns)
    strangers = np.flatnonzero(unlike)
    rest = kinds_of([column.take(strangers) for column in columns], attempt + 1)
    each[strangers] = rest.each + len(examples)
    return Kinds(each, np.concatenate([examples, strangers[rest.examples]]))


def _hashed(columns: Sequence[Array], attempt: int) -> Array:
    mixer = np.uint64(pow(_MIXER, attempt + 1, 2**64))
    key = columns[0] ^ (columns[0] >> np.uint64(32))
    for column in columns[1:]:
        key *= mixer
        key += column ^ (column >> np.uint64(32))
    key *= mixer
    return np.asarray(key)


def _rough_count(columns: Sequence[Array]) -> int:
    """About how many kinds there are, from how often a scattered sample meets one twice."""
    size = len(columns[0])
    sample = min(size, 16 * math.isqrt(size))
    if sample < size:
        rows = np.random.default_rng(0).choice(size, sample, replace=False, shuffle=False)
        columns = [column.take(rows) for column in columns]
    keys = np.sort(_hashed(columns, 0))
    twice = int(np.count_nonzero(keys[1:] == keys[:-1]))
    seen = sample - twice
    return seen if sample == size else min(size, seen * (sample + twice) // (2 * twice + 1) + 1)


def once_each(formula: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """`blockwise` for a costly formula: members that repeat are solved only once."""
    shape = np.broadcast_shapes(*map(shape_of, args))
    kinds = _repeated(args, shape)
    if kinds is None:
        return blockwise(formula, *args, **options)
    distinct = [arg.reshape(-1)[kinds.examples] if shape_of(arg) else arg for arg in args]
    back = kinds.each.reshape(shape)
    try:
        result = blockwise(formula, *distinct, **options)
    except NoAnswerError as error:
        mask = error.where[back]
        raise NoAnswerError(error.reason, where=mask, place=describe_place(mask)) from None
    return tuple(p[back] for p in result) if isinstance(result, tuple) else result[back]


def _repeated(args: Sequence[Any], shape: tuple[int, ...]) -> Kinds | None:
    """The kinds of the members, or None if few repeat."""
    size = math.prod(shape)
    if size < FEWEST_ROWS:
        return None
    arrays = [array for arg in args if shape_of(arg) for array in _arrays(arg)]
    if any(array.shape != shape for array in arrays):
        return None
    varying = [array for array in arrays if any(array.strides)] or arrays[:1]
    if len(varying) > MOST_COLUMNS:
        return None
    columns = [np.asarray(array, float).reshape(-1).view(np.uint64) for array in varying]
    return None if _rough_count(columns) > WORTHWHILE_SHARE * size else kinds_of(columns)


def _arrays(value: Any) -> list[Array]:
    if isinstance(value, np.ndarray):
        return [value]
    found: list[Array] = []

    def collect(array: Array, axes: int) -> Array:
        found.append(array)
        return array

    value._rearranged(collect)
    return found
