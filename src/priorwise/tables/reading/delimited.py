"""The rows of CSV and its relatives, read in pieces of bounded size."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.tables import limits
from priorwise.tables.reading import source, streams
from priorwise.tables.reading.layout import Layout, layout_of
from priorwise.tables.reading.lines import line_blocks
from priorwise.tables.reading.source import ROW, Frame, Source, Wanted
from priorwise.tables.wording import shown

# One more column than the header has, to catch a cell that Polars would drop unseen.
_SPARE = "__spare__"
_BLANK = " \t\r\0\x1a\xa0"
_SHORT_TABLE = 10_000
_FIRST_BYTES = 20_000


def read_delimited(stream: BinaryIO, name: str, wanted: Sequence[str], keep_empty: bool) -> Source:
    """Open UTF-8 text whose header is the first row that names ``wanted``."""
    layout = layout_of(stream, name, wanted)
    rows = _Rows(stream, name, layout, keep_empty)
    if streams.length(stream) <= source.SMALL_BYTES:
        table = pl.concat(
            map(rows.parser(dict.fromkeys(layout.columns)), rows.blocks(source.PIECE_BYTES))
        )
        return source.in_memory(name, table, decimal=layout.decimal, notes=layout.notes)
    details = layout.decimal, layout.may_have_totals, layout.notes
    return Source(name, layout.columns, rows.pieces, *details, short_pieces=rows.short_pieces)


@dataclass(frozen=True)
class _Rows:
    stream: BinaryIO
    name: str
    layout: Layout
    keep_empty: bool

    def pieces(self, wanted: Wanted) -> Iterator[Frame]:
        """Parse each piece while the one before is checked, which takes only one core."""
        parse = self.parser(wanted)
        with ThreadPoolExecutor(1) as thread:
            coming = (thread.submit(parse, block) for block in self.blocks(source.PIECE_BYTES))
            current = next(coming)
            for following in coming:
                yield nw.from_native(current.result())
                current = following
            yield nw.from_native(current.result())

    def short_pieces(self, wanted: Wanted) -> Iterator[Frame]:
        return map(nw.from_native, map(self.parser(wanted), self.blocks(source.SHORT_PIECE_BYTES)))

    def blocks(self, length: int) -> Iterator[bytes]:
        return line_blocks(self.stream, self.layout.start, length, self.name)

    def parser(self, wanted: Wanted) -> Callable[[bytes], pl.DataFrame]:
        """A function to call on each block in turn, which keeps count of the rows."""
        if self.layout.has_comments or len(wanted) == 1:
            # The first cell tells a comment or a blank row from a missing value.
            wanted = {self.layout.columns[0]: None, **wanted}
        row = self.layout.first_row
        attempts = self._types_to_try(wanted)

        def parse(block: bytes) -> pl.DataFrame:
            nonlocal row
            if self.keep_empty:
                # Polars reads such a row as a blank line, unless a cell has something.
                bare = rf"(?m)^(?=(?: *{re.escape(self.layout.separator)})+ *\r?$)"
                block = re.sub(bare.encode(), b"n/a", block)
            table = self._parse(block, attempts, row).with_row_index(ROW, row)
            row += table.height
            table = self._without_clutter(table, list(wanted))
            self._refuse_extra_cells(table)
            return table.drop(_SPARE)

        return parse

    def _types_to_try(self, wanted: Wanted) -> list[Wanted]:
        """Integers are parsed much sooner than floats, so they come first where rows start so."""
        as_text, whole = dict.fromkeys(wanted), dict(wanted)
        if pl.Float64 in wanted.values():
            self.stream.seek(self.layout.start)
            lines = self.stream.read(_FIRST_BYTES) + self.stream.readline(limits.LINE_BYTES)
            with suppress(pl.exceptions.PolarsError):
                first = self._scan(lines, as_text)
                for name, dtype in wanted.items():
                    is_whole = dtype and not first[name].str.contains("[^0-9]").any()
                    whole[name] = pl.Int64 if is_whole else dtype
        return [types for types, _ in itertools.groupby([whole, dict(wanted), as_text])]

    def _parse(self, block: bytes, attempts: list[Wanted], row: int) -> pl.DataFrame:
        # Polars' fast reader is for well-formed quotes. It refuses most others, but
        # misreads an unclosed quote in an unused column, or a quote after a space.
        spaced_quote = f'{self.layout.separator} "'.encode()
        if b'"' not in block or not (block.count(b'"') % 2 or spaced_quote in block):
            for types in attempts:
                with suppress(pl.exceptions.ComputeError):
                    return self._scan(block, types)
        return self._scan(self._requoted(block, row), attempts[-1])

    def _scan(self, block: bytes, wanted: Wanted) -> pl.DataFrame:
        rows = pl.scan_csv(
            block,
            has_header=False,
            separator=self.layout.separator,
            schema={c: wanted.get(c) or pl.String for c in [*self.layout.columns, _SPARE]},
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
        text = re.sub(f'" +(?=[{re.escape(self.layout.separator)}\r\n])', '"', text)
        rows = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=self.layout.separator,
            skipinitialspace=True,
            strict=True,
        )
        clean = io.StringIO()
        writer = csv.writer(clean, delimiter=self.layout.separator)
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
        if not self.layout.has_comments and table.height > _SHORT_TABLE:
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
        remark = first.is_in(["", "```", *self.layout.footers])
        clutter = pl.all_horizontal(cell == "" for cell in rest) & remark
        if self.layout.has_comments:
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
                f"cell more than the header's {len(self.layout.columns)}. Put quotes round "
                f"any value that holds {shown(self.layout.separator)}, or name the column."
            )
