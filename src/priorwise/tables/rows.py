"""A row's numbers, for formulas that are written once and run by NumPy or by a database."""

from collections.abc import Callable
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from priorwise.numerics.arrays import Array, Real


class Row(NamedTuple):
    """Arrays with NaN for a missing number, or a database's columns with null.

    ``size`` is the trials, exposure, event or standard error, and ``weight`` the count.
    """

    outcome: Any = None
    size: Any = None
    weight: Any = None


Formula = Callable[[Row], Any]
COLUMNS = Row(*map(nw.col, Row._fields))


def floor(number: Any) -> Any:
    return number.floor() if isinstance(number, nw.Expr) else np.floor(number)


class Some(NamedTuple):
    """A term of the rows where ``condition`` holds. The others have none."""

    condition: Array
    number: Real


def only(condition: Any, number: Any) -> Any:
    """The number where the condition holds, and missing elsewhere."""
    if isinstance(condition, nw.Expr):
        return nw.when(condition).then(number)
    return Some(condition, number)


def one(row: Row) -> Any:
    """1, unless the row is left out."""
    return only(row.outcome == row.outcome, 1.0)
