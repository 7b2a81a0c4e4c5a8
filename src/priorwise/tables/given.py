"""The small tables that state a problem: hypotheses, and loss matrices."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from priorwise import notation
from priorwise.decisions import LossMatrix
from priorwise.errors import InputError
from priorwise.models import HypothesesModel
from priorwise.tables.reading import Reading, is_path, read_table
from priorwise.tables.reading.header import folded
from priorwise.tables.reading.whole import WholeTable
from priorwise.tables.wording import listed, shown


def read_hypotheses(
    table: Any, reading: Reading | None = None
) -> tuple[HypothesesModel, tuple[str, ...]]:
    """The model, and notes, from columns ``hypothesis``, ``prior``, ``value``, outcomes."""
    if isinstance(table, HypothesesModel):
        return table, ()
    if isinstance(table, Mapping):
        return HypothesesModel(table), ()
    whole = read_table(
        table, labels=["hypothesis"], rest_are_numbers=True, reading=_habits(reading)
    )
    rows, notes = _numbers_by_label(whole, "hypothesis")
    special = {folded(name): name for name in next(iter(rows.values()))}
    prior, values = (
        [row.pop(special[name]) for row in rows.values()] if name in special else None
        for name in ("prior", "value")
    )
    if all(re.fullmatch("0|-?[1-9][0-9]{0,14}", name) for name in next(iter(rows.values()))):
        # Outcomes that are counts or scores can be priced by a numeric loss.
        rows = {name: {int(x): p for x, p in row.items()} for name, row in rows.items()}
    try:
        return HypothesesModel(rows, prior, values=values), notes
    except InputError as error:
        raise InputError(f"{whole.name}: {error}") from None


def read_loss(loss: Any, reading: Reading | None = None) -> tuple[Any, tuple[str, ...]]:
    """The loss, and notes, from a loss, its ``--loss`` spelling or a table of costs.

    >>> print(read_loss("linear(under=9, over=1)")[0])
    linear(under=9, over=1)
    """
    if isinstance(loss, str) and not _names_a_file(loss):
        return notation.parse_loss(loss), ()
    if isinstance(loss, Mapping):
        return LossMatrix(loss), ()
    if not is_path(loss) and not hasattr(loss, "columns"):
        return loss, ()
    whole = read_table(loss, row_names="action", rest_are_numbers=True, reading=_habits(reading))
    text = whole.table.select(pl.selectors.string()).columns
    actions = next((name for name in text if folded(name) == "action"), text[0])
    rows, notes = _numbers_by_label(whole, actions)
    return LossMatrix(rows), notes


def _names_a_file(text: str) -> bool:
    try:
        notation.parse_loss(text)
    except InputError:
        ending = text.rpartition(".")[2]
        looks_like_one = "." in text and ending.isalnum() and "(" not in text
        return text == "-" or looks_like_one or _exists(text)
    return False


def _exists(path: str) -> bool:
    try:
        return Path(path).expanduser().exists()
    except OSError, RuntimeError:
        return False


def _habits(reading: Reading | None) -> Reading:
    """``--sheet`` names the data's sheet. These tables are found by their headers."""
    return replace((reading or Reading()).as_habits(), sheet=None)


def _numbers_by_label(
    whole: WholeTable, label: str
) -> tuple[dict[Any, dict[Any, float]], tuple[str, ...]]:
    names, numbers = whole.table[label], whole.table.select(pl.selectors.float())
    if numbers.is_empty():
        raise InputError(f"{whole.name} has no rows of numbers below its header.")
    for wrong, fault in [
        (names.is_null(), f"column {shown(label)} is empty"),
        (~names.is_first_distinct(), f"the name in {shown(label)} is used twice"),
        *((cells.is_null(), f"column {shown(cells.name)} is empty") for cells in numbers),
    ]:
        if wrong.any():
            row = whole.rows.filter(wrong)[0]
            raise InputError(f"{whole.name}, row {row:,}: {fault}. Correct it.")
    notes = whole.notes
    if unused := [shown(c) for c in whole.table.drop(label, *numbers.columns).columns]:
        notes += (f"Ignored {listed(unused)} in {whole.name}: no numbers there.",)
    return dict(zip(names, numbers.iter_rows(named=True), strict=True)), notes
