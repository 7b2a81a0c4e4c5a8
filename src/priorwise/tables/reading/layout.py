"""Where the table lies in a delimited text, between its titles and its footers."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from priorwise.errors import InputError
from priorwise.tables.reading import header, streams
from priorwise.tables.reading.labels import mentions_a_total
from priorwise.tables.reading.lines import head_lines, tail_lines
from priorwise.tables.wording import listed, shown

_SEPARATORS = ",;\t|"
# One column has no separator, so that a comma in it is part of the number or label.
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Layout:
    """The rows start at byte ``start``, and the first has the number ``first_row``.

    ``decimal`` is the decimal mark that the separator implies, if it implies one.
    """

    separator: str
    decimal: str | None
    columns: list[str]
    start: int
    first_row: int
    has_comments: bool
    footers: list[str]
    may_have_totals: bool
    notes: tuple[str, ...]


def layout_of(stream: BinaryIO, name: str, wanted: Sequence[str]) -> Layout:
    """The header is the first row that names the ``wanted`` columns."""
    lines = head_lines(stream, name)
    separator, rows, ends, top = _find_header(lines, wanted, name)
    columns = header.column_names(rows[top], name)
    decimal = "." if separator == "," else None
    if len(columns) == 1 and not _padded(rows):
        separator = _NO_SEPARATOR
        decimal = None if any(b"," in line for line in lines[ends[top] :]) else "."
    start = sum(map(len, lines[: ends[top]]))
    tail = tail_lines(stream, start)
    footers = _footers(tail, separator) if len(columns) > 1 else []
    notes = header.skipped_note(rows[:top], name)
    if remarks := [shown(line) for line in footers if line[0] not in "#`"]:
        notes += (f"Skipped the text below the table in {name}: {listed(remarks)}.",)
    outer = [*(separator.join(row) for row in rows[top + 1 : top + 3]), *tail[-3:]]
    return Layout(
        separator,
        decimal,
        columns,
        start,
        first_row=top + 2,
        has_comments=any(row and row[0].startswith("#") for row in rows[:top]),
        footers=footers,
        may_have_totals=any(mentions_a_total(row) or row.startswith(separator) for row in outer),
        notes=notes,
    )


def _find_header(
    lines: list[bytes], wanted: Sequence[str], name: str
) -> tuple[str, list[list[str]], list[int], int]:
    """The separator, the first rows, the line each ends on, and the header's index."""
    text = [line.removeprefix(streams.BOM).decode(errors="replace") for line in lines]
    if not any(line.strip() for line in text):
        raise InputError(f"{name} is empty: it has no header row.")
    candidates = [s for s in _SEPARATORS if any(s in line for line in text)] or [","]
    found = []
    for separator in candidates:
        rows, ends = _split(text, separator)
        if (top := header.row_naming(rows, wanted)) is not None:
            found.append((separator, rows, ends, top))
    if found:
        return max(found, key=lambda choice: header.width(choice[1][choice[3]]))
    separator = candidates[0] if len(candidates) == 1 else _sniffed(text)
    rows, ends = _split(text, separator)
    return separator, rows, ends, header.first_full_row(rows)


def _sniffed(text: list[str]) -> str:
    import clevercsv

    sample = "".join(line[:2000] for line in text[:100] if not line.startswith("# "))
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=_SEPARATORS)
    return str(dialect.delimiter or ",") if dialect else ","


def _split(text: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in islice(reader, header.HEAD_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        # A fault below the header is reported with its row when the body is read.
        rows.append([])
        ends.append(reader.line_num)
    return rows, ends


def _padded(rows: header.Rows) -> bool:
    """Whether every row, the header too, has more than one cell, if only empty ones."""
    return all(len(row) != 1 for row in rows)


def _footers(tail: list[str], separator: str) -> list[str]:
    """The last lines, if they are words with no separator: a source, a code fence."""
    footers = []
    for line in reversed(tail):
        if separator in line or not re.search(r"\S \S|:|^```|^#", line):
            break
        footers.append(line)
    return footers[::-1]
