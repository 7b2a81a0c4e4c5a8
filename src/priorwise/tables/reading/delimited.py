"""CSV and its relatives, read as text in pieces of bounded size."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.tables import limits
from priorwise.tables.reading import header, source, streams
from priorwise.tables.reading.source import ROW, Frame, Source, Wanted
from priorwise.tables.reading.totals import mentions_a_total
from priorwise.tables.wording import listed, shown

_SEPARATORS = ",;\t|"
# One column has no separator, so that a comma in it is part of the number or label.
_NO_SEPARATOR = "\x1f"
_SPARE = "__spare__"
_BLANK = " \t\r\0\x1a\xa0"
_SHORT_TABLE = 10_000
_BOM = b"\xef\xbb\xbf"


def read_delimited(stream: BinaryIO, name: str, wanted: Sequence[str], keep_empty: bool) -> Source:
    """Open UTF-8 text whose header is the first row that names ``wanted``."""
    lines = _head_lines(stream, name)
    separator, rows, ends, top = _find_header(lines, wanted, name)
    columns = header.column_names(rows[top], name)
    decimal = "." if separator == "," else None
    if len(columns) == 1 and not _padded(rows):
        separator = _NO_SEPARATOR
        decimal = None if any(b"," in line for line in lines[ends[top] :]) else "."
    start = sum(map(len, lines[: ends[top]]))
    tail = _tail_lines(stream, start)
    layout = _Layout(
        stream,
        name,
        separator,
        columns,
        start,
        first_row=top + 2,
        keep_empty=keep_empty,
        commented=any(row and row[0].startswith("#") for row in rows[:top]),
        footers=_footers(tail, separator) if len(columns) > 1 else [],
    )
    notes = header.skipped_note(rows[:top], name)
    if remarks := [shown(line) for line in layout.footers if line[0] not in "#`"]:
        notes += (f"Skipped the text below the table in {name}: {listed(remarks)}.",)
    if streams.length(stream) <= source.SMALL_BYTES:
        table = pl.concat(map(layout.parser(dict.fromkeys(columns)), layout.blocks()))
        return source.in_memory(name, table, decimal=decimal, notes=notes)
    check_totals = any(
        mentions_a_total(line) or line.startswith((separator, "All")) for line in tail[-3:]
    )
    return Source(name, columns, layout.pieces, decimal, check_totals, notes)


def line_blocks(stream: BinaryIO, start: int, name: str) -> Iterator[bytes]:
    """Blocks of whole lines, cut outside quotes. There is always at least one."""
    size = streams.length(stream)
    while True:
        stream.seek(min(start + source.PIECE_BYTES, size))
        _read_line(stream, name)
        end = stream.tell()
        stream.seek(start)
        block = stream.read(end - start)
        if b'"' in block and block.count(b'"') % 2:
            block += _until_quote_closes(stream, name)
        start += len(block)
        yield block
        if start >= size or not block:
            return


@dataclass(frozen=True)
class _Layout:
    stream: BinaryIO
    name: str
    separator: str
    columns: list[str]
    start: int
    first_row: int
    keep_empty: bool
    commented: bool
    footers: list[str]

    def pieces(self, wanted: Wanted) -> Iterator[Frame]:
        """Parse each piece while the one before is checked, which takes only one core."""
        parse = self.parser(wanted)
        with ThreadPoolExecutor(1) as thread:
            coming = (thread.submit(parse, block) for block in self.blocks())
            current = next(coming)
            for following in coming:
                yield nw.from_native(current.result())
                current = following
            yield nw.from_native(current.result())

    def blocks(self) -> Iterator[bytes]:
        return line_blocks(self.stream, self.start, self.name)

    def parser(self, wanted: Wanted) -> Callable[[bytes], pl.DataFrame]:
        """A function to call on each block in turn, which keeps count of the rows."""
        if self.commented or len(wanted) == 1:
            # The first cell tells a comment or a blank row from a missing value.
            wanted = {self.columns[0]: None, **wanted}
        row = self.first_row

        def parse(block: bytes) -> pl.DataFrame:
            nonlocal row
            if self.keep_empty:
                # Polars reads such a row as a blank line, unless a cell has something.
                bare = rf"(?m)^(?=(?: *{re.escape(self.separator)})+ *\r?$)"
                block = re.sub(bare.encode(), b"n/a", block)
            table = self._parse(block, wanted, row).with_row_index(ROW, row)
            row += table.height
            table = self._without_clutter(table, list(wanted))
            self._refuse_extra_cells(table)
            return table.drop(_SPARE)

        return parse

    def _parse(self, block: bytes, wanted: Wanted, row: int) -> pl.DataFrame:
        # Polars' fast reader is for well-formed quotes. It refuses most others, but
        # misreads an unclosed quote in an unused column, or a quote after a space.
        spaced_quote = f'{self.separator} "'.encode()
        as_text = dict.fromkeys(wanted)
        if b'"' not in block or not (block.count(b'"') % 2 or spaced_quote in block):
            for types in (wanted, as_text) if any(wanted.values()) else (as_text,):
                with suppress(pl.exceptions.ComputeError):
                    return self._scan(block, types)
        return self._scan(self._requoted(block, row), as_text)

    def _scan(self, block: bytes, wanted: Wanted) -> pl.DataFrame:
        rows = pl.scan_csv(
            block,
            has_header=False,
            separator=self.separator,
            schema={c: wanted.get(c) or pl.String for c in [*self.columns, _SPARE]},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
        )
        return rows.select(pl.selectors.by_name(*wanted, _SPARE)).collect()

    def _requoted(self, block: bytes, row: int) -> bytes:
        try:
            text = block.decode()
        except UnicodeError:
            raise streams.not_text(self.name, "UTF-8") from None
        text = re.sub(f'" +(?=[{re.escape(self.separator)}\r\n])', '"', text)
        rows = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=self.separator,
            skipinitialspace=True,
            strict=True,
        )
        clean = io.StringIO()
        writer = csv.writer(clean, delimiter=self.separator)
        try:
            for cells in rows:
                writer.writerow(cells)
                row += 1
        except csv.Error:
            raise InputError(
                f"{self.name}, row {row:,}: a quoted cell does not end where it "
                'should. Close the quote, and write a quote inside a cell as "".'
            ) from None
        return clean.getvalue().encode()

    def _without_clutter(self, table: pl.DataFrame, kept: list[str]) -> pl.DataFrame:
        """Drop blank rows, comments, footers and repeats of the header."""
        suspects = table
        if not self.commented and table.height > _SHORT_TABLE:
            gaps = [table[name].is_null() for name in kept if table[name].has_nulls()]
            if table[kept[0]].dtype == pl.String and len(kept) > 1:
                gaps.append(table[kept[0]] == kept[0])
            if not gaps:
                return table
            suspects = table.filter(pl.any_horizontal(gaps))
        first, *rest = (
            pl.selectors.by_name(name)
            .as_expr()
            .cast(pl.String)
            .fill_null("")
            .str.strip_chars(_BLANK)
            for name in [*kept, _SPARE]
        )
        remark = first.is_in(["", "```", *self.footers])
        clutter = pl.all_horizontal(cell == "" for cell in rest) & remark
        if self.commented:
            clutter |= first.str.contains(r"^#(\s|$)")
        if len(kept) > 1:
            cells = zip([first, *rest], kept, strict=False)
            clutter |= pl.all_horizontal(cell == name for cell, name in cells)
        dropped = suspects.filter(clutter)[ROW]
        return table.filter(~pl.col(ROW).is_in(dropped.implode())) if len(dropped) else table

    def _refuse_extra_cells(self, table: pl.DataFrame) -> None:
        if table[_SPARE].null_count() == table.height:
            return
        long = table.filter(pl.col(_SPARE).str.strip_chars() != "")
        if long.height:
            raise InputError(
                f"{self.name}, row {long[ROW][0]:,}: {shown(long[_SPARE][0])} is a "
                f"cell more than the header's {len(self.columns)}. Put quotes round "
                f"any value that holds {shown(self.separator)}, or name the column."
            )


def _head_lines(stream: BinaryIO, name: str) -> list[bytes]:
    stream.seek(0)
    lines: list[bytes] = []
    while len(lines) < header.HEAD_ROWS and (line := _read_line(stream, name)):
        lines.append(line)
        if stream.tell() > streams.HEAD_BYTES and not line.startswith(b"#"):
            break
    return lines


def _read_line(stream: BinaryIO, name: str) -> bytes:
    line = stream.readline(limits.LINE_BYTES + 1)
    if len(line) > limits.LINE_BYTES:
        raise InputError(
            f"{name} has a line longer than the limit of {limits.LINE_BYTES:,} "
            "bytes. Is it a table?"
        )
    return line


def _until_quote_closes(stream: BinaryIO, name: str) -> bytes:
    rest = bytearray()
    while len(rest) < 4 * limits.CELL_BYTES and (line := _read_line(stream, name)):
        rest += line
        if line.count(b'"') % 2:
            break
    return bytes(rest)


def _find_header(
    lines: list[bytes], wanted: Sequence[str], name: str
) -> tuple[str, list[list[str]], list[int], int]:
    """The separator, the first rows, the line each ends on, and the header's index."""
    text = [line.removeprefix(_BOM).decode(errors="replace") for line in lines]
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


def _tail_lines(stream: BinaryIO, start: int) -> list[str]:
    begin = max(start, streams.length(stream) - 4096)
    stream.seek(begin)
    lines = stream.read().decode(errors="replace").splitlines()
    return [line.strip(" ") for line in lines[begin > start :] if line.strip()]


def _footers(tail: list[str], separator: str) -> list[str]:
    """The last lines, if they are words with no separator: a source, a code fence."""
    footers = []
    for line in reversed(tail):
        if separator in line or not re.search(r"\S \S|:|^```|^#", line):
            break
        footers.append(line)
    return footers[::-1]
