"""Run a formula over a large batch in cache-sized blocks, on every core."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from priorwise.errors import NoAnswerError
from priorwise.numerics.arrays import Array, Shape, rows_of, shape_of
from priorwise.numerics.batch import Batched
from priorwise.numerics.checks import describe_place
from priorwise.numerics.lists import SHORT_AXIS
from priorwise.numerics.threads import run_all

BLOCK_CELLS = 65_536
SERIAL_PRODUCT = 2**18  # OpenBLAS starts its own threads above this many terms


def blockwise(
    formula: Callable[..., Any], *args: Any, cells: float = 1, threads: bool = True
) -> Any:
    """``formula(*args)`` over the broadcast batch of its arguments.

    The formula sees one-dimensional blocks; single values pass as they are. It returns
    an array with a row for each member, or a tuple of them. ``cells`` is the size of
    its temporaries for one member. Blocks do not depend on the number of threads, so
    neither do the results.
    """
    shapes = set(map(shape_of, args)) - {()}
    if not shapes:
        return formula(*args)
    shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else next(iter(shapes))
    size = math.prod(shape)
    rows = _block_rows(size, cells)
    if rows == size and len(shape) == len(shapes) == 1:
        return _in_one_block(formula, args, size)
    readers = [_block_reader(arg, shape) for arg in args]
    outputs: dict[int, Array] = {}
    several: list[bool] = []
    unanswered: list[tuple[slice, NoAnswerError]] = []

    def fill(start: int) -> None:
        block = slice(start, start + rows)
        try:
            result = formula(*(read(block) for read in readers))
        except NoAnswerError as error:
            unanswered.append((block, error))
            return
        several.append(isinstance(result, tuple))
        for slot, part in enumerate(result if isinstance(result, tuple) else [result]):
            if slot not in outputs:
                part = np.asarray(part)
                by_column = part.ndim == 2 and part.shape[1] <= SHORT_AXIS
                table = np.empty((size, *part.shape[1:]), part.dtype, "F" if by_column else "C")
                outputs.setdefault(slot, table)
            outputs[slot][block] = part

    run_all(fill, range(0, max(size, 1), rows), threads)
    if unanswered:
        raise _placed_in_batch(unanswered, shape)
    results = [part.reshape(shape + part.shape[1:]) for _, part in sorted(outputs.items())]
    return tuple(results) if several[0] else results[0]


def _in_one_block(formula: Callable[..., Any], args: tuple[Any, ...], size: int) -> Any:
    """What `blockwise` comes to for a short list, without its cost."""

    def own(part: Any) -> Array:
        part = np.asarray(part)
        is_full = part.shape[:1] == (size,)
        return part.copy("K") if is_full else np.full((size, *part.shape[1:]), part)

    try:
        result = formula(*args)
    except NoAnswerError as error:
        raise _placed_in_batch([(slice(0, size), error)], (size,)) from None
    return tuple(map(own, result)) if isinstance(result, tuple) else own(result)


def _block_rows(size: int, cells: float) -> int:
    """Equal blocks, in an even number so that two cores finish together."""
    if size * max(cells, 1) < BLOCK_CELLS / 4:
        return max(size, 1)
    pairs = math.ceil(size * cells / BLOCK_CELLS / 2)
    return math.ceil(size / (2 * pairs))


def _block_reader(value: Any, shape: Shape) -> Callable[[slice], Any]:
    own = shape_of(value)
    if not own or (own != shape and math.prod(own) == 1):
        single = value.reshape(())[()] if own else value
        return lambda block: single
    flat = value if len(own) == 1 else value.reshape(-1)
    if own == shape:
        return lambda block: flat[block]
    # Broadcasting the positions instead of the members never copies a whole table.
    positions = np.broadcast_to(np.arange(math.prod(own)).reshape(own), shape)
    return lambda block: flat[positions.flat[block]]


def _placed_in_batch(errors: list[tuple[slice, NoAnswerError]], shape: Shape) -> NoAnswerError:
    reason = min(errors, key=lambda entry: entry[0].start)[1].reason
    mask = np.zeros(shape, bool)
    for block, error in errors:
        if error.reason == reason:
            mask.reshape(-1)[block] = True if error.where is None else error.where
    return NoAnswerError(reason, where=mask, place=describe_place(mask))


def by_length(
    formula: Callable[..., Any], lengths: Any, *args: Any, cells: float, threads: bool = True
) -> Any:
    """`blockwise` for members that each need a list, with ``cells`` for each of its entries.

    Lists of about the same length share a block, so that one long list lengthens no others.
    """
    shape = np.broadcast_shapes(*map(shape_of, (lengths, *args)))
    longest = np.broadcast_to(2 ** (np.ceil(2 * np.log2(lengths + 16)) / 2), shape)
    classes = np.unique(longest)
    if len(classes) < 2:
        return blockwise(formula, *args, cells=cells * classes.sum(), threads=threads)
    outputs: list[Array] = []
    for length in classes:
        rows = np.nonzero(longest == length)
        own = (rows_of(arg, rows, shape) for arg in args)
        result = blockwise(formula, *own, cells=cells * length, threads=threads)
        parts = result if isinstance(result, tuple) else (result,)
        outputs = outputs or [np.empty(shape + part.shape[1:], part.dtype) for part in parts]
        for output, part in zip(outputs, parts, strict=True):
            output[rows] = part
    return tuple(outputs) if isinstance(result, tuple) else outputs[0]


def by_rows(formula: Callable[[Array], Any], table: Array) -> Any:
    """`blockwise` for a table whose last axis is not a batch axis."""
    rows = _Rows._of(table=table)
    return blockwise(lambda block: formula(block.table), rows, cells=table.shape[-1] / 2)


class _Rows(Batched):
    _fields: ClassVar = {"table": 1}
    table: Array


def memberwise(
    formula: Callable[..., Any], batch: Any, *args: Any, cells: float, threads: bool = True
) -> Any:
    """`blockwise` where each member of ``batch`` meets many points.

    The formula sees a column of members, and a row of points for each.
    """
    shape = np.broadcast_shapes(*map(shape_of, (batch, *args)))
    own = (1,) * (len(shape) - len(batch.batch_shape)) + batch.batch_shape
    order = sorted(range(len(shape)), key=lambda axis: own[axis] == 1)
    members, points = (
        math.prod(own),
        math.prod(n for n, m in zip(shape, own, strict=True) if m == 1),
    )
    tables = [
        np.broadcast_to(arg, shape).transpose(order).reshape(members, points)
        if shape_of(arg)
        else arg
        for arg in args
    ]

    def block(batch: Any, rows: Array) -> Any:
        return formula(batch[:, None], *(t[rows] if shape_of(t) else t for t in tables))

    def restored(table: Array) -> Array:
        return table.reshape([shape[axis] for axis in order]).transpose(*np.argsort(order))

    result = blockwise(
        block, batch.reshape(-1), np.arange(members), cells=cells + points, threads=threads
    )
    return tuple(map(restored, result)) if isinstance(result, tuple) else restored(result)


def thin_product(matrix: Array, columns: Array) -> Array:
    """``matrix @ columns`` in strips, so that BLAS's threads do not fight ours."""
    width = max(SERIAL_PRODUCT // matrix.size // 8 * 8, 8)
    whole = columns.shape[1] // width * width
    if not whole:
        return np.asarray(matrix @ columns)
    result = np.empty((len(matrix), columns.shape[1]))

    def strips(table: Array) -> Array:
        return table[:, :whole].reshape(len(table), -1, width).swapaxes(0, 1)

    np.matmul(matrix, strips(columns), out=strips(result))
    np.matmul(matrix, columns[:, whole:], out=result[:, whole:])
    return result
