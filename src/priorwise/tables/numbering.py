"""Giving each row in memory the number of its group, so that sums need no hash table."""

import numpy as np
import polars as pl

from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.repeats import Kinds, kinds_of

_LEAST_OF_LENGTH = np.array([0, 0, *(10**digits for digits in range(1, 18)), 2**63 - 1])


def numbered(labels: pl.DataFrame) -> Kinds:
    """The group of each row of labels. Groups that close whole numbers name come in order."""
    if labels.is_empty():
        return kinds_of([np.zeros(0)])
    keys = [key for column in labels for key in _keys(column)]
    ranges = [(int(key.min()), int(key.max())) for key in keys if key.dtype == np.int64]
    cells = np.prod([high - low + 1.0 for low, high in ranges])
    if len(ranges) < len(keys) or cells > 2 * labels.height + 1000:
        return kinds_of(keys)
    cell = keys[0] - ranges[0][0] if ranges[0][0] else keys[0]
    for key, (low, high) in zip(keys[1:], ranges[1:], strict=True):
        cell = cell * (high - low + 1) + (key - low)
    return _filled(cell, int(cells))


def _filled(cell: Array, cells: int) -> Kinds:
    """The cells that hold a row are the groups."""
    example = np.full(cells, -1, np.int32 if len(cell) < 2**31 else np.intp)
    example[cell] = np.arange(len(cell), dtype=example.dtype)
    used = example >= 0
    each = cell if used.all() else blockwise((np.cumsum(used) - 1).take, cell)
    return Kinds(each, example[used])


def _keys(labels: pl.Series) -> list[Array]:
    """Numbers that tell the labels apart: integers if they come cheaply, or a 128-bit hash."""
    integers = _as_integers(labels)
    if integers is None:
        hashes = labels.to_frame().select(pl.first().hash(seed).alias(str(seed)) for seed in (0, 1))
        return [column.to_numpy() for column in hashes]
    if not integers.has_nulls():
        return [integers.to_numpy()]
    missing = integers.is_null().cast(pl.Int64)
    return [missing.to_numpy(), integers.fill_null(integers.min() or 0).to_numpy()]


def _as_integers(labels: pl.Series) -> pl.Series | None:
    if labels.dtype == pl.String:
        return _spelled_integers(labels)
    stored = labels.to_physical()
    if not (stored.dtype.is_integer() or stored.dtype == pl.Boolean):
        return None
    integers = stored.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == labels.null_count() else None


def _spelled_integers(text: pl.Series) -> pl.Series | None:
    """Any other spelling of a number, such as 007 or +7, is longer than the plain one."""
    if text.has_nulls() or not (text[0].isdecimal() and text[-1].isdecimal()):
        return None
    cell = pl.first()
    number, length = text.to_frame().select(
        number=cell.cast(pl.Int64, strict=False), length=cell.str.len_bytes()
    )
    if number.has_nulls():
        return None
    number = number.rechunk()
    return number if blockwise(_is_plain, number.to_numpy(), length.to_numpy()).all() else None


def _is_plain(number: Array, length: Array) -> Array:
    return np.asarray(number >= _LEAST_OF_LENGTH.take(length, mode="clip"))
