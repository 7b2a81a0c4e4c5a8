"""Finding the rows that repeat, so that each is added up together or solved only once."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from priorwise.errors import NoAnswerError
from priorwise.numerics.arrays import Array, Shape, shape_of
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import describe_place

MOST_COLUMNS = 16
FEWEST_ROWS = 64
WORTHWHILE_REPEATS = 0.25  # the share of rows that must repeat another

_MIXER = 0x9E3779B97F4A7C15
_BLOCK_ROWS = 65_536
_VACANT = -1


class Register:
    """Gives each distinct row of 64-bit numbers the next number, and remembers it.

    It is a hash table that works on whole arrays: every row looks at the seat that its
    hash names, and takes it if it is vacant. Those that find another there hash again.
    """

    def __init__(self, width: int) -> None:
        self.size = 0
        self._known = np.empty((0, width), np.uint64)
        self._seats = np.empty(0, np.int32)

    def numbers(self, columns: Sequence[Array]) -> tuple[Array, Array]:
        """The number of each row, and for each number that is new, a row that has it."""
        found, examples = np.empty(len(columns[0]), np.intp), [np.zeros(0, np.intp)]
        for start in range(0, len(found), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            self._make_room(len(found[rows]))
            found[rows], new = self._find([column[rows].view(np.uint64) for column in columns])
            examples.append(new + start)
        return found, np.concatenate(examples)

    def know(self, columns: Sequence[Array]) -> None:
        """Start from these distinct rows, numbered in their order."""
        self._known, self.size = np.column_stack(columns).view(np.uint64), len(columns[0])

    def _find(self, columns: list[Array], attempt: int = 0) -> tuple[Array, Array]:
        seat = self._seat(columns, attempt)
        found, new = self._seats.take(seat).astype(np.intp), np.zeros(0, np.intp)
        if (vacant := np.flatnonzero(found == _VACANT)).size:
            wanted = seat.take(vacant)
            self._seats[wanted] = vacant
            new = vacant[self._seats.take(wanted) == vacant]
            self._seats[seat.take(new)] = np.arange(self.size, self.size + len(new))
            for known, column in zip(self._known.T, columns, strict=True):
                known[self.size : self.size + len(new)] = column.take(new)
            self.size += len(new)
            found[vacant] = self._seats.take(wanted)
        seated = self._known.take(found, axis=0).T
        unlike = functools.reduce(np.logical_or, map(np.not_equal, seated, columns, strict=True))
        if not (strangers := np.flatnonzero(unlike)).size:
            return found, new
        found[strangers], more = self._find([c.take(strangers) for c in columns], attempt + 1)
        return found, np.concatenate([new, strangers.take(more)])

    def _seat(self, columns: Sequence[Array], attempt: int) -> Array:
        unused_bits = np.uint64(65 - len(self._seats).bit_length())
        return (_hashed(columns, attempt) >> unused_bits).view(np.int64)

    def _make_room(self, more: int) -> None:
        """Keep at least half the seats vacant."""
        needed = self.size + more
        if needed <= len(self._known) and len(self._seats):
            return
        room = 1 << (2 * needed - 1).bit_length()
        known, self._known = self._known, np.empty((room, self._known.shape[1]), np.uint64)
        self._known[: self.size] = known[: self.size]
        self._seats = np.full(2 * room, _VACANT, np.int32)
        waiting, attempt = np.arange(self.size, dtype=np.int32), 0
        while waiting.size:
            seat = self._seat(list(known.take(waiting, axis=0).T), attempt)
            vacant = self._seats.take(seat) == _VACANT
            self._seats[seat[vacant]] = waiting[vacant]
            waiting, attempt = waiting[self._seats.take(seat) != waiting], attempt + 1


def _hashed(columns: Sequence[Array], attempt: int = 0) -> Array:
    mixer = np.uint64(pow(_MIXER, attempt + 1, 2**64))
    key = columns[0] ^ (columns[0] >> np.uint64(32))
    for column in columns[1:]:
        key *= mixer
        key += column ^ (column >> np.uint64(32))
    key += mixer  # or a key of 0 would ask for the same seat at every attempt
    key *= mixer
    return np.asarray(key)


def _few_repeat(columns: Sequence[Array]) -> bool:
    """Judged by how often a scattered sample meets the same row twice."""
    size = len(columns[0])
    sample = min(size, 16 * math.isqrt(size))
    if size > 4 * sample:
        rows = np.random.default_rng(0).choice(size, sample, replace=False, shuffle=False)
        columns = [column.take(rows) for column in columns]
    keys = np.sort(_hashed(columns))
    twice, share = np.count_nonzero(keys[1:] == keys[:-1]), len(keys) / size
    return bool(twice < WORTHWHILE_REPEATS * size * share**2)


def once_each(formula: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """`blockwise` for a costly formula: members that repeat are solved only once."""
    if (found := _repeats(args)) is None:
        return blockwise(formula, *args, **options)
    first, back = found
    kinds = [arg.reshape(-1)[first] if shape_of(arg) else arg for arg in args]
    try:
        result = blockwise(formula, *kinds, **options)
    except NoAnswerError as error:
        mask = error.where[back]
        raise NoAnswerError(error.reason, where=mask, place=describe_place(mask)) from None
    return tuple(p[back] for p in result) if isinstance(result, tuple) else result[back]


def distinct(*lists: Any) -> tuple[Any, Any]:
    """An index that picks each distinct member once, or all if few repeat, and the way back."""
    return _repeats(lists) or (slice(None), slice(None))


def _repeats(args: Sequence[Any]) -> tuple[Array, Array] | None:
    shapes = set(map(shape_of, args)) - {()}
    columns = _comparable(args, *shapes) if len(shapes) == 1 else []
    if not columns or _few_repeat(columns):
        return None
    back, first = Register(len(columns)).numbers(columns)
    return first, back.reshape(*shapes)


def _comparable(args: Sequence[Any], shape: Shape) -> list[Array]:
    """The numbers that tell the members apart, as bits; none if it would not pay."""
    if (size := math.prod(shape)) < FEWEST_ROWS:
        return []
    arrays = [array for arg in args if shape_of(arg) for array in _arrays(arg)]
    varying = [array for array in arrays if any(array.strides[: len(shape)])] or arrays[:1]
    if sum(array.size for array in varying) > MOST_COLUMNS * size:
        return []
    tables = (np.asarray(array, float).reshape(size, -1) for array in varying)
    return [column.view(np.uint64) for table in tables for column in table.T]


def _arrays(value: Any) -> list[Array]:
    if isinstance(value, np.ndarray):
        return [value]
    found: list[Array] = []

    def collect(array: Array, axes: int) -> Array:
        found.append(array)
        return array

    value._rearranged(collect)
    return found
