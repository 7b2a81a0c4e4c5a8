"""Numbers as people write them: 1,234.5, 1.234,5, 12%, $3, (40)."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.tables.reading.frames import to_polars
from priorwise.tables.reading.labels import MISSING, NO, YES
from priorwise.tables.reading.source import Frame, Reading, Source
from priorwise.tables.wording import shown

# These patterns keep to what Rust, RE2, Java and Python all read alike.
_SPACES = " \t\r\n\xa0\u202f\u2009"
_CURRENCY = f"[{_SPACES}]*(?:us\\$|r\\$|[$€£¥₹₩₽₺₪฿])[{_SPACES}]*"
_CODES = "(?:usd|eur|gbp|chf|jpy|cny|inr|cad|aud|brl|sek|nok|dkk|pln|czk|kr|zł|kč)"
_CURRENCY_CODE = f"^{_CODES}[{_SPACES}]+|[{_SPACES}]+{_CODES}$"
# A dash alone is a missing value, but beside a currency sign it is a spreadsheet's zero.
_ACCOUNTING_ZERO = f"^(?:{_CURRENCY}-|-{_CURRENCY})$"
_ALWAYS_THOUSANDS = " \xa0\u202f\u2009'’"
_OTHER_MARK = {".": ",", ",": "."}
_TEXT = "__text__"


def _pattern(mark: str) -> str:
    gap = f"[{_OTHER_MARK[mark]}{_ALWAYS_THOUSANDS}]"
    in_threes = f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+"
    in_lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = f"(?:(?:[0-9]+|{in_threes}{in_lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    size = f"{digits}(?:e[-+]?[0-9]+|[{_SPACES}]?%)?"
    return f"^(?:[-+]?{size}|\\({size}\\))$"


def _bare(text: nw.Expr) -> nw.Expr:
    """The text without case, outer spaces or a currency."""
    plain = text.str.to_lowercase().str.replace_all(f"^[{_SPACES}]+|[{_SPACES}]+$", "")
    plain = plain.str.replace_all(_ACCOUNTING_ZERO, "0")
    plain = plain.str.replace_all(f"{_CURRENCY}|{_CURRENCY_CODE}", "")
    return plain.str.replace_all("−", "-", literal=True)


def looks_numeric(text: nw.Expr) -> nw.Expr:
    return _bare(text).str.contains(f"{_pattern('.')}|{_pattern(',')}")


def with_parsed(frame: Frame, column: str, name: str, mark: str, words: bool) -> Frame:
    """Add the text ``column`` as numbers: NaN if missing, infinite if unreadable."""
    text = nw.col(_TEXT)
    digits = (
        text.str.replace_all(f"[{_OTHER_MARK[mark]}{_ALWAYS_THOUSANDS})]", "")
        .str.replace_all(",", ".", literal=True)
        .str.replace_all("(", "-", literal=True)
        .str.replace_all("%", "e-2", literal=True)
    )
    other = nw.lit("inf")
    spellings = {"nan": MISSING} | ({"1": YES, "0": NO} if words else {})
    for number, spelled in spellings.items():
        other = nw.when(text.is_in(spelled)).then(nw.lit(number)).otherwise(other)
    clean = nw.when(text.str.contains(_pattern(mark))).then(digits).otherwise(other)
    bare = _bare(nw.col(column).fill_null("")).alias(_TEXT)
    return frame.with_columns(bare).with_columns(clean.cast(nw.Float64).alias(name))


def as_text(frame: Frame, column: str) -> Frame:
    if frame.collect_schema()[column] == nw.String:
        return frame
    cells = nw.col(column)
    return frame.with_columns(nw.when(~cells.is_null()).then(cells.cast(nw.String)))


def is_number_type(dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype in (nw.Boolean, pl.Boolean))


@dataclass
class NumberReader:
    """Reads one column piece by piece, holding it to one decimal mark throughout.

    A missing cell becomes null and an unreadable one infinite, so that the check for
    impossible values finds both faults, and can name the row.
    """

    place: str
    mark: str | None
    usual_mark: str | None
    words: bool = False

    @classmethod
    def of(cls, source: Source, column: str, reading: Reading, words: bool = False) -> NumberReader:
        place = f"Column {shown(column)} of {source.name}"
        usual = source.decimal or reading.usual_decimal
        return cls(place, reading.decimal, usual, words)

    @property
    def plain_type(self) -> type[pl.DataType]:
        """The type that a reader may parse directly, with no doubt about the mark."""
        return pl.Float64 if (self.mark or self.usual_mark) == "." else pl.Int64

    def read(self, frame: Frame, column: str, name: str) -> Frame:
        """``frame`` with the numbers of ``column`` added as ``name``."""
        dtype = frame.collect_schema()[column]
        if isinstance(table := frame.to_native(), pl.DataFrame):
            numbers = self.read_series(table[column]).alias(name)
            frame = nw.from_native(table.with_columns(numbers))
        elif self._holds_numbers(dtype):
            frame = frame.with_columns(nw.col(column).alias(name))
        else:
            frame = self._read_text(as_text(frame, column), column, name)
        number = nw.col(name).cast(nw.Float64)
        return frame.with_columns(number if dtype.is_integer() else number.fill_nan(None))

    def read_series(self, cells: pl.Series) -> pl.Series:
        """The same for Polars, where integers stay integers and NaN is missing too."""
        if not self._holds_numbers(cells.dtype):
            return self._read_strings(cells.cast(pl.String))
        return cells if cells.dtype in (pl.Float64, pl.Int64, pl.Int32) else cells.cast(pl.Float64)

    def _holds_numbers(self, dtype: Any) -> bool:
        """``dtype`` is that of Narwhals, or of Polars."""
        if dtype.is_temporal() or dtype.is_nested():
            raise InputError(f"{self.place} holds {dtype}. Convert it to numbers.")
        if dtype.is_float() or (dtype.is_integer() and self.plain_type is pl.Float64):
            self.mark = "."
        return is_number_type(dtype)

    def _read_strings(self, text: pl.Series) -> pl.Series:
        """Cleaning is forty times slower than a cast, so it gets only what is left."""
        if self.mark is None and self.usual_mark != ".":
            marked = text.filter(text.str.contains_any([".", ","]))
            if len(marked):
                self._settle_mark(nw.from_native(marked.to_frame("text")), "text")
        plain = text.str.replace_many({",": ".", ".": "?"}) if self.mark == "," else text
        numbers = plain.cast(pl.Float64, strict=False)
        if numbers.null_count() > text.null_count():
            if self.mark is None and self._settles_on_comma(text):
                return self._read_strings(text)
            rest = text.filter(numbers.is_null()).drop_nulls().unique()
            cleaned = self._parsed(nw.from_native(rest.to_frame("text")), "text", "x")
            found = text.replace_strict(rest, to_polars(cleaned)["x"], default=None)
            numbers = numbers.fill_null(found)
        if self.usual_mark == ".":
            self.mark = self.mark or "."
        return numbers

    def _settles_on_comma(self, text: pl.Series) -> bool:
        if text.str.contains(",", literal=True).any():
            self._settle_mark(nw.from_native(text.unique().to_frame("text")), "text")
        return self.mark == ","

    def _read_text(self, frame: Frame, column: str, name: str) -> Frame:
        if self.mark is None:
            self._settle_mark(frame, column)
        return self._parsed(frame, column, name)

    def _parsed(self, frame: Frame, column: str, name: str) -> Frame:
        return with_parsed(frame, column, name, self.mark or ".", self.words)

    def _settle_mark(self, frame: Frame, column: str) -> None:
        text = nw.col(_TEXT)
        point, comma = (text.str.contains(_pattern(mark)) for mark in ".,")
        cells = frame.select(_bare(nw.col(column).fill_null("")).alias(_TEXT))
        evidence = cells.with_columns(
            point=(point & ~comma).cast(nw.Int32),
            comma=(comma & ~point).cast(nw.Int32),
            doubt=nw.when(point & comma & text.str.contains("[.,]")).then(text),
        )
        points, commas = to_polars(evidence.select(nw.col("point", "comma").sum())).row(0)
        if points or commas:
            self.mark = "." if (points or 0) >= (commas or 0) else ","
            return
        doubt = to_polars(evidence.select("doubt").drop_nulls().head(1))["doubt"]
        if len(doubt) and self.usual_mark is None:
            raise InputError(
                f"{self.place} is ambiguous: {shown(doubt[0])} may have a decimal mark "
                'or a thousands separator. Say which with --decimal "." or --decimal ",".'
            )
        self.mark = self.usual_mark if len(doubt) else None
