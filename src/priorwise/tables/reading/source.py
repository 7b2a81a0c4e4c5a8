"""An opened table, whatever it came from."""

import codecs
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.tables.wording import shown

type Frame = "nw.DataFrame[Any] | nw.LazyFrame[Any]"
type Wanted = Mapping[str, type[pl.DataType] | None]

ROW = "__priorwise_row__"
PIECE_BYTES = 16 << 20
SHORT_PIECE_BYTES = 2 << 20
PIECE_ROWS = 1_000_000
FRAME_ROWS = 8_000_000  # a longer dataframe is read in slices, which bounds its copies
SMALL_BYTES = 4 << 20
SMALL_CELLS = 500_000

_MARKS = {".": ".", ",": ",", "point": ".", "comma": ","}


@dataclass(frozen=True)
class Reading:
    """The options that settle what a file leaves in doubt.

    ``encoding`` and ``decimal`` are orders. Their ``usual_`` forms come from the
    user's other files, so they give way to what this file plainly is. ``keep_empty``
    keeps a row that has cells but no values.
    """

    encoding: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    totals: str | None = None
    usual_encoding: str | None = None
    usual_decimal: str | None = None
    keep_empty: bool = False

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal not in _MARKS:
            raise InputError(f'--decimal is "." or ",", not {shown(self.decimal)}.')
        object.__setattr__(self, "decimal", _MARKS.get(self.decimal or ""))
        if self.totals not in (None, "keep", "drop"):
            raise InputError(f"--totals is keep or drop, not {shown(self.totals)}.")
        for encoding in filter(None, (self.encoding, self.usual_encoding)):
            try:
                codecs.lookup(encoding)
                "".encode(encoding)
            except LookupError, ValueError:
                raise InputError(
                    f"--encoding {shown(encoding)} is not a text encoding. "
                    "Common ones are utf-8, utf-16 and windows-1252."
                ) from None

    def as_habits(self) -> Reading:
        """The options for another file from the same user."""
        return Reading(
            sheet=self.sheet,
            totals=self.totals,
            usual_encoding=self.encoding or self.usual_encoding,
            usual_decimal=self.decimal or self.usual_decimal,
        )


@dataclass(frozen=True)
class Source:
    """A table that can be read in pieces, as often as needed.

    ``pieces(columns)`` gives at least those columns. A piece is either in memory,
    with each row's number in ``ROW``, or the one lazy frame of a database or Spark.
    A column that maps to a type may come in that type, where every cell plainly is one.
    ``decimal`` is the mark to assume where a number reads either way. ``check_totals``
    says that a search for totals rows is cheap, or likely to find one.
    """

    name: str
    columns: Sequence[str]
    pieces: Callable[[Wanted], Iterator[Frame]]
    decimal: str | None = "."
    check_totals: bool = False
    notes: tuple[str, ...] = ()
    contents: BinaryIO | None = None
    sheet: str = ""
    short_pieces: Callable[[Wanted], Iterator[Frame]] | None = None
    """The same rows, for a reader that may stop after the first few thousand."""

    def noting(self, note: str) -> Source:
        return replace(self, notes=(*self.notes, note))


def in_memory(name: str, table: pl.DataFrame, **details: Any) -> Source:
    """A small table that already has its ``ROW`` column."""
    columns = [column for column in table.columns if column != ROW]
    piece = nw.from_native(table)
    return Source(name, columns, lambda _: iter([piece]), check_totals=True, **details)
