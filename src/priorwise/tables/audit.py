"""Checking the numbers of rows in memory, a block at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.blocks import BLOCK_CELLS
from priorwise.numerics.threads import run_all
from priorwise.tables.rows import Row
from priorwise.tables.rules import Rule, any_broken

RowsAt = Callable[[slice], Row]

_THREADED_BLOCKS = 32  # a file's pieces are shorter, and the other core is parsing the next


@dataclass(frozen=True)
class Audit:
    """``numbers`` has an array for each role, with NaN where a cell is missing.

    With ``unit_size``, no column gives the size, and it is 1.
    """

    numbers: Mapping[str, Array]
    unit_size: bool
    left_out: int = 0
    is_broken: bool = False

    @classmethod
    @quiet
    def of(cls, numbers: Mapping[str, Array], unit_size: bool, rules: Sequence[Rule]) -> Self:
        unchecked = cls(numbers, unit_size)

        def check(start: int) -> tuple[int, bool]:
            row = unchecked.rows_at(slice(start, start + BLOCK_CELLS))
            return int(np.count_nonzero(unchecked._lacking(row))), any_broken(rules, row).any()

        starts = range(0, max(map(len, numbers.values()), default=0), BLOCK_CELLS)
        found = run_all(check, starts, len(starts) > _THREADED_BLOCKS)
        left_out, is_broken = sum(n for n, _ in found), any(fault for _, fault in found)
        return replace(unchecked, left_out=left_out, is_broken=is_broken)

    def rows_at(self, block: slice) -> Row:
        """The rows as floats, all missing if one is."""
        row = Row(**{r: v[block].astype(float, copy=False) for r, v in self.numbers.items()})
        if self.left_out and len(self.numbers) > 1:
            lacking = self._lacking(row)
            row = Row(**{r: np.where(lacking, np.nan, getattr(row, r)) for r in self.numbers})
        return row._replace(size=row.outcome * 0 + 1) if self.unit_size else row

    def _lacking(self, row: Row) -> Array:
        floats = (role for role, column in self.numbers.items() if column.dtype == float)
        return np.asarray(np.logical_or.reduce([np.isnan(getattr(row, role)) for role in floats]))
