"""What a row's numbers must satisfy, and what to say when they do not."""

import functools
import operator
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.tables import limits
from priorwise.tables.reading.frames import to_polars
from priorwise.tables.reading.source import ROW, Frame
from priorwise.tables.rows import COLUMNS, Formula, Row, floor
from priorwise.tables.wording import counted, shown


class CellError(InputError):
    """One cell is wrong. ``value`` is the cell as it was read, if it is an outcome."""

    def __init__(self, message: str, value: Any = None) -> None:
        super().__init__(message)
        self.value = value


@dataclass(frozen=True)
class Rule:
    """``fault`` follows the cell of ``role``, and may quote the row's ``{size}``."""

    role: str
    broken: Formula
    fault: str


def readable(role: str, mark: str | None) -> list[Rule]:
    """An unreadable cell arrives as infinity. ``mark`` is the column's decimal mark."""
    largest = limits.LARGEST_NUMBER
    comma = " with a decimal comma, like the rest" if mark == "," else ""
    return [
        Rule(
            role,
            _beyond(role, sys.float_info.max),
            f"is not a finite number{comma}. Correct or empty the cell.",
        ),
        Rule(
            role, _beyond(role, largest), f"is beyond the limit of {largest:g}. Use larger units."
        ),
    ]


def _beyond(role: str, limit: float) -> Formula:
    return lambda row: (getattr(row, role) > limit) | (getattr(row, role) < -limit)


def not_negative(role: str, remedy: str = "Correct it.") -> Rule:
    return Rule(role, lambda row: getattr(row, role) < 0, f"is negative. {remedy}")


def whole(role: str, remedy: str = "Give a count, not a rate.") -> Rule:
    def broken(row: Row) -> Any:
        number = getattr(row, role)
        return (number < 0) | (number > floor(number))

    return Rule(role, broken, f"is not a count (a whole number, 0 or more). {remedy}")


def any_broken(rules: Sequence[Rule], row: Row) -> Any:
    """Null, in a database, where no rule is broken and a number is missing."""
    return functools.reduce(operator.or_, (rule.broken(row) for rule in rules))


def raw(role: str) -> str:
    """The column that holds the cells of ``role`` as they were read."""
    return f"raw_{role}"


def explain(rows: Frame, rules: Sequence[Rule], table: str, names: Mapping[str, str]) -> CellError:
    """The error for the first row that breaks a rule.

    ``names`` gives the user's name for each role and each group column.
    """
    for rule in rules:
        broken = rows.filter(rule.broken(COLUMNS).fill_null(False))
        count = to_polars(broken.select(nw.len())).item()
        if count:
            break
    row = to_polars(broken.head(1)).row(0, named=True)
    cells = {
        role: f"{_cell(row[raw(role)])} in column {shown(name)}"
        for role, name in names.items()
        if raw(role) in row
    }
    more = f" The same goes for at least {counted(count - 1, 'more row')}." if count > 1 else ""
    message = f"{cells[rule.role]} {rule.fault.format_map(cells)}{more}"
    outcome = row[raw(rule.role)] if rule.role == "outcome" else None
    return CellError(f"{_place(row, table, names)}: {message}", outcome)


def _cell(value: Any) -> str:
    plain = isinstance(value, str) and pl.Series([value]).cast(float, strict=False).count()
    return value if plain else shown(value)


def _place(row: Mapping[str, Any], table: str, names: Mapping[str, str]) -> str:
    number = f", row {row[ROW]:,}" if ROW in row else ""
    group = ", ".join(
        f"{name} {shown(row[key])}" for key, name in names.items() if key.startswith("group_")
    )
    return table + number + (f" ({group})" if group else "")
