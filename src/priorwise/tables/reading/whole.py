"""Reading all of a table that fits in memory, as columns of numbers or of labels."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.errors import InputError
from priorwise.tables import limits
from priorwise.tables.reading import labels as label_cells
from priorwise.tables.reading.frames import to_polars
from priorwise.tables.reading.header import find_column, folded
from priorwise.tables.reading.numbers import NumberReader, looks_numeric
from priorwise.tables.reading.opening import open_source
from priorwise.tables.reading.source import ROW, Reading, Source
from priorwise.tables.reading.totals import without_totals
from priorwise.tables.wording import shown

_SAMPLE = 10_000
_FRACTION = r"^ *(?<top>-?[0-9]+) */ *(?<bottom>[1-9][0-9]*) *$"


@dataclass(frozen=True)
class WholeTable:
    """``table`` has Float64 and String columns, null where a cell is missing.

    ``rows`` is the number that each row has in the file, for messages.
    """

    name: str
    table: pl.DataFrame
    rows: pl.Series
    notes: tuple[str, ...]


def read_table(
    table: Any,
    *,
    labels: Sequence[str] = (),
    numbers: Sequence[str] = (),
    either: Sequence[str] = (),
    row_names: str | None = None,
    rest_are_numbers: bool = False,
    only: bool = False,
    keep_empty: bool = False,
    reading: Reading | None = None,
) -> WholeTable:
    """Read a file or dataframe whole, with every column cleaned and typed.

    ``labels`` and ``numbers`` name columns that must be there, with that type; they
    come back spelled as asked. Any other column is numbers if most of its cells are,
    and then a cell that is not is an error that names its row. With
    ``rest_are_numbers``, any column with a cell that starts like a number is numbers,
    and may hold fractions such as 1/3.
    ``either`` names columns that must be there, whose type is found in that way.
    ``row_names`` is a column of labels too, and the first if none has that name.
    ``only`` leaves the other columns unread. ``keep_empty`` keeps a row with no values,
    unless it is a blank line or no row with a value follows it in the file.

    >>> import polars as pl
    >>> prices = pl.DataFrame({"Id": ["007", "NA"], "price": ["$1,200", "n/a"]})
    >>> read_table(prices, labels=["id"]).table.rows()
    [('007', 1200.0), ('NA', None)]
    """
    reading = replace(reading or Reading(), keep_empty=keep_empty)
    wanted = [*labels, *numbers, *either]
    with ExitStack() as files:
        source = open_source(table, wanted, reading, files)
        asked = {find_column(n, source.columns, source.name): n for n in wanted}
        columns = [column for column in source.columns if column in asked or not only]
        text = {column for column, name in asked.items() if name in labels}
        if row_names is not None:
            text.add(next((c for c in columns if folded(c) == row_names), columns[0]))
        values = [column for column in columns if column not in text]
        source = without_totals(source, sorted(text), values, reading)
        cells = _collected(source, list(source.columns) if keep_empty else columns)
    if keep_empty and source.contents is not None:
        cells = _without_empty_end(cells)
    rows = cells[ROW]
    typed = pl.DataFrame(
        _numbers(cells[column], rows, source, reading, is_stated=rest_are_numbers)
        if column not in text
        and (asked.get(column) in numbers or _is_numeric(cells[column], rest_are_numbers))
        else _labels(cells[column], source)
        for column in columns
        if column in text or not _is_filler(cells[column], asked)
    ).rename(asked)
    return WholeTable(source.name, typed, rows, source.notes)


def _without_empty_end(cells: pl.DataFrame) -> pl.DataFrame:
    """Spreadsheets pad a table with rows of bare separators."""
    has_value = ~pl.selectors.string().fill_null("").str.strip_chars().is_in(label_cells.NO_LABEL)
    other = (~pl.selectors.string() - pl.selectors.by_name(ROW)).is_not_null()
    filled = cells.select(pl.any_horizontal(has_value, other)).to_series().arg_true()
    return cells.head(filled[-1] + 1 if len(filled) else 0)


def _collected(source: Source, columns: list[str]) -> pl.DataFrame:
    parts, size = [], 0
    for piece in source.pieces(dict.fromkeys(columns)):
        parts.append(to_polars(piece if isinstance(piece, nw.DataFrame) else piece.select(columns)))
        size += parts[-1].height * len(columns)
        remedy = "Use fewer rows or columns."
        limits.refuse_above(limits.WHOLE_TABLE_CELLS, size, source.name, "cells", remedy)
    cells = pl.concat(parts, how="vertical_relaxed")
    return cells if ROW in cells.columns else cells.with_row_index(ROW)


def _is_filler(cells: pl.Series, asked: Collection[str]) -> bool:
    """An empty column with no name of its own, as a spreadsheet's margin leaves."""
    unnamed = folded(cells.name).removeprefix("column ").isdigit()
    return unnamed and cells.name not in asked and not cells.count()


def _is_numeric(cells: pl.Series, expected: bool) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    if expected:
        return cells.str.contains(r"^\W*[0-9]").any()
    sample = cells.drop_nulls().head(_SAMPLE).str.strip_chars()
    sample = sample.filter(~label_cells.is_among(sample, label_cells.MISSING))
    if sample.str.contains(r"^0[0-9]+$").any():
        return False
    frame = nw.from_native(sample.to_frame("text"))
    return bool(2 * frame.select(looks_numeric(nw.col("text")).sum()).item() > len(sample))


def _numbers(
    cells: pl.Series, rows: pl.Series, source: Source, reading: Reading, is_stated: bool
) -> pl.Series:
    """Numbers that state a problem, unlike data, may be fractions and may not be left out."""
    reader = NumberReader.of(source, cells.name, reading)
    numbers = reader.read_series(cells.alias("x")).to_numpy().astype(float)
    if is_stated and cells.dtype == pl.String and np.isinf(numbers).any():
        parts = cells.str.extract_groups(_FRACTION).struct.unnest().cast(pl.Float64)
        fractions = parts["top"] / parts["bottom"]
        numbers = np.where(fractions.is_null().to_numpy(), numbers, fractions.to_numpy())
    if unreadable := np.flatnonzero(np.isinf(numbers))[:1].tolist():
        first, remedy = unreadable[0], "Correct it" + ("" if is_stated else ", or leave it empty")
        raise InputError(
            f"{source.name}, row {rows[first]:,}: {shown(cells[first])} in column "
            f"{shown(cells.name)} is not a finite number. {remedy}."
        )
    return pl.Series(cells.name, numbers, nan_to_null=True)


def _labels(cells: pl.Series, source: Source) -> pl.Series:
    label_cells.refuse_unfit(cells, f"Column {shown(cells.name)} of {source.name}")
    text = label_cells.as_text(label_cells.tidied(cells))
    return text.set(label_cells.is_among(text, label_cells.NO_LABEL), None)
