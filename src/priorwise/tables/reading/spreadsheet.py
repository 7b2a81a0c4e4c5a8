"""One sheet of a workbook, read as the text that a CSV of it would hold."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, BinaryIO

import polars as pl
import python_calamine as calamine

from priorwise.errors import InputError
from priorwise.tables import limits
from priorwise.tables.reading import header
from priorwise.tables.reading.source import ROW, Reading, Source, in_memory
from priorwise.tables.wording import choices_hint, listed, shown

_REMEDY = "Clear any stray cells, or save the sheet as CSV, which has no such limit."
_MARKED_NUMBER = re.compile(r"[0-9][.,][0-9]")
_COMMA_NUMBER = re.compile(r"[0-9],[0-9]")
_CELL_COLUMN = re.compile(rb"""\br=["']([A-Z]{1,3})""")
_CELL_ROW = re.compile(rb"""\br=["'][A-Z]{0,3}([0-9]{1,9})""")


def read_spreadsheet(
    stream: BinaryIO, name: str, wanted: Sequence[str], reading: Reading
) -> Source:
    """Open the sheet asked for, or else the first that has the wanted columns."""
    try:
        _refuse_oversized(stream, name)
        stream.seek(0)
        with calamine.CalamineWorkbook.from_filelike(stream) as workbook:
            sheet, *others = _sheets(workbook, name, wanted, reading.sheet)
            cells = _cells(sheet)
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}.") from None
    place = f"{name} (sheet {shown(sheet.name)})"
    head = _texts(cells[: header.HEAD_ROWS])
    top = header.row_naming(head, wanted)
    top = header.first_full_row(head) if top is None else top
    names = header.column_names(head[top] if head else [], place)
    notes = header.skipped_note(head[:top], place)
    if others:
        also = listed([shown(other.name) for other in others])
        notes += (f"Read only {place}. --sheet chooses among the others: {also}.",)
    columns = [[row[i] for row in cells[top + 1 :]] for i in range(len(names))]
    table = pl.DataFrame(
        _column(title, column, reading) for title, column in zip(names, columns, strict=True)
    )
    first_row = (sheet.start or (0, 0))[0] + top + 2
    filled = pl.any_horizontal(reading.keep_empty, pl.selectors.string().str.strip_chars() != "")
    table = table.with_row_index(ROW, first_row).filter(filled)
    decimal = None if any(_holds(_MARKED_NUMBER, c) for c in columns) else "."
    return in_memory(place, table, decimal=decimal, notes=notes, sheet=sheet.name)


def _refuse_oversized(stream: BinaryIO, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far cell can fill the memory."""
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts)
        unit = "bytes unpacked"
        limits.refuse_above(limits.WORKBOOK_BYTES, unpacked, name, unit, _REMEDY)
        for part in parts:
            if "worksheets/" not in part.filename:
                continue
            rows = columns = 0
            with archive.open(part) as xml:
                while block := xml.read(1 << 20):
                    rows = max([rows, *map(int, set(_CELL_ROW.findall(block)))])
                    letters = set(_CELL_COLUMN.findall(block))
                    columns = max([columns, *map(_column_number, letters)])
                    unit = "cells in one sheet's rectangle"
                    size = rows * columns
                    limits.refuse_above(limits.SHEET_CELLS, size, name, unit, _REMEDY)


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters[::-1]))


def _sheets(
    workbook: calamine.CalamineWorkbook, name: str, wanted: Sequence[str], asked: str | int | None
) -> list[calamine.CalamineSheet]:
    """The sheets that could be meant, the likeliest first."""
    if asked is not None:
        titles = [_title(workbook.sheet_names, str(asked), name)]
    else:
        titles = [
            about.name
            for about in workbook.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
            and about.visible == calamine.SheetVisibleEnum.Visible
        ]
    sheets = [workbook.get_sheet_by_name(t, load_merged_cells=True) for t in titles]
    if not sheets:
        raise InputError(f"{name} has no visible sheet. Name one with --sheet.")
    naming = [
        sheet
        for sheet in sheets
        if header.row_naming(_texts(sheet.to_python(nrows=header.HEAD_ROWS)), wanted) is not None
    ]
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
    return naming or tables or sheets


def _title(titles: Sequence[str], asked: str, name: str) -> str:
    numbered = {str(number): title for number, title in enumerate(titles, 1)}
    known = numbered | {header.folded(title): title for title in titles}
    if header.folded(asked) not in known:
        hint = choices_hint(asked, titles, "sheets")
        raise InputError(f"{name} has no sheet {shown(asked)}. {hint}")
    return known[header.folded(asked)]


def _cells(sheet: calamine.CalamineSheet) -> list[list[Any]]:
    """The sheet's values, with a label merged down several rows given to each."""
    cells: list[list[Any]] = sheet.to_python(preserve_errors=True)
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        rows = cells[first - top : last - top + 1] if first >= top else []
        if rows and 0 <= column - left < len(rows[0]):
            label = rows[0][column - left]
            for row in rows if isinstance(label, str) else []:
                row[column - left] = label
    return cells


def _holds(pattern: re.Pattern[str], cells: Sequence[Any]) -> bool:
    return any(isinstance(cell, str) and pattern.search(cell) for cell in cells)


def _column(name: str, cells: Sequence[Any], reading: Reading) -> pl.Series:
    commas = "," in (reading.decimal, reading.usual_decimal)
    if commas or _holds(_COMMA_NUMBER, cells):
        cells = [_without_mark(c) if isinstance(c, float) else c for c in cells]
    return pl.Series(name, [_text(cell) or None for cell in cells], pl.String)


def _without_mark(number: float) -> str | float:
    """1.234 as 1234e-3, which means the same beside text with decimal commas."""
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    if number.is_integer():
        return number
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def _texts(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in rows]


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else repr(cell)
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, calamine.CellError):
        return cell.value
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)
