"""The data of a custom model: its distinct rows, and how often each was seen."""

import reprlib
import zlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from priorwise.errors import InputError
from priorwise.numerics.arrays import Array
from priorwise.numerics.batch import Batched
from priorwise.numerics.checks import require


class Rows(Batched):
    """An unknown likelihood has no sufficient statistics, so the rows themselves are kept."""

    columns: dict[str, Array]
    counts: Array

    def __init__(self, columns: dict[str, Array], counts: Array) -> None:
        self.__dict__.update(columns=columns, counts=counts)

    @classmethod
    def of_columns(cls, given: Mapping[str, Any]) -> Self:
        """From columns of equal length. A single value stands for itself in every row."""
        columns = {name: _column(name, values) for name, values in given.items()}
        lengths = {name: len(column) for name, column in columns.items() if column.ndim}
        if len(set(lengths.values())) > 1:
            listed = ", ".join(f"`{name}` {length:,}" for name, length in lengths.items())
            raise InputError(f"The columns differ in length: {listed}. Give each a value a row.")
        size = next(iter(lengths.values()), 1)
        whole = {name: np.broadcast_to(column, size) for name, column in columns.items()}
        return cls(whole, np.ones(size))._distinct()

    def __add__(self, other: Self) -> Self:
        if not (len(self.counts) and len(other.counts)):
            return self if len(self.counts) else other
        if self.columns.keys() != other.columns.keys():
            raise InputError(
                f"This update has the columns {list(other.columns)}, but earlier ones had "
                f"{list(self.columns)}. Give the same columns each time."
            )
        columns = {
            name: np.concatenate([c, other.columns[name]]) for name, c in self.columns.items()
        }
        return type(self)(columns, np.concatenate([self.counts, other.counts]))._distinct()

    def _distinct(self) -> Self:
        keys = list(self.columns.values())
        order = np.argsort(keys[0]) if len(keys) == 1 else np.lexsort(keys)
        is_new = np.arange(len(order)) == 0
        for column in (key[order] for key in keys):
            is_new[1:] |= column[1:] != column[:-1]
        starts = np.flatnonzero(is_new)
        columns = {name: column[order[starts]] for name, column in self.columns.items()}
        for column in columns.values():
            column.flags.writeable = False
        return type(self)(columns, np.add.reduceat(self.counts[order], starts))

    def facts(self) -> dict[str, float]:
        """Numbers that agree for the same rows, in whatever order and pieces they came."""
        facts = {"size": float(self.counts.sum())}
        for name, column in self.columns.items():
            values, position = np.unique(column, return_inverse=True)
            cells = values if values.dtype.kind == "U" else values + 0.0
            tally = np.bincount(position, self.counts)
            text = "\0".join(cells).encode() if cells.dtype.kind == "U" else cells.tobytes()
            facts[f"the column `{name}`"] = zlib.crc32(text + tally.tobytes())
        return facts


def _column(name: str, values: Any) -> Array:
    """Numbers, booleans or text, each in its own type and with none missing."""
    try:
        column = np.asarray(values)
        if column.dtype == object:
            cells = column.ravel().tolist()
            is_text = any(isinstance(cell, str) for cell in cells)
            present = np.reshape(
                [isinstance(cell, str) or not is_text for cell in cells], column.shape
            )
            require(name, column, present, "must be text in every row", "Leave such rows out.")
            column = column.astype(str if is_text else float)
    except InputError:
        raise
    except TypeError, ValueError:
        column = np.empty((0, 0))
    if column.ndim > 1 or column.dtype.kind not in "biufU" or np.ma.is_masked(values):
        raise InputError(
            f"`{name}` must be one value, or a flat list with a number or a label for each row, "
            f"not {reprlib.repr(values)}."
        )
    if column.dtype.kind == "f":
        require(name, column, ~np.isnan(column), "must have a value", "Leave such rows out.")
    # Narrow types would overflow or round inside the user's formula.
    return column.astype(
        {"i": np.int64, "u": np.int64, "f": float}.get(column.dtype.kind, column.dtype)
    )
