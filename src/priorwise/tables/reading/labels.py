"""Labels: tidied once they are aggregated, never turned into numbers, sorted as read."""

import os
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from priorwise.errors import InputError
from priorwise.numerics.arrays import Array
from priorwise.tables import limits

YES = ["yes", "y", "true", "t", "ja", "oui", "sí", "wahr", "vrai"]
NO = ["no", "n", "false", "f", "nein", "non", "falsch", "faux"]
# Among labels, only these mean "no value": NA is also Namibia, and None an answer.
NO_LABEL = ["", "n/a", "#n/a"]
MISSING = [*NO_LABEL, "na", "n.a.", "nan", "null", "none", "<na>", "\\n", *"-–—?."]
TOTAL_WORDS = (
    "(?:grand |sub|sub-|sub |overall )?totals?|sum|gesamt|gesamtsumme|gesamtergebnis"
    "|summe|insgesamt|totale|totaal|total général|total general|итого|всего|合计|合計"
    "|overall"
)
ALL_WORDS = "all|Σ|∑"
# Among more labels than this, such pairs are ids, in which case matters.
_MOST_COMPARED = 20_000
_LEAST_OF_LENGTH = np.array([0, 0, *(10**digits for digits in range(1, 19))])
SPREADSHEET_ERROR = r"^#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)$"


def tidied(labels: pl.Series) -> pl.Series:
    """The labels without outer spaces, in one Unicode form, and null where empty."""
    if labels.dtype.is_float():
        return labels.fill_nan(None).replace(0.0, 0.0)  # which makes −0 into 0
    if labels.dtype in (pl.Categorical, pl.Enum, pl.Null):
        labels = labels.cast(pl.String)
    if labels.dtype != pl.String or not any_match(labels, r"^ | $|^$|[^ -~]"):
        return labels
    bare = labels.str.replace_all(r"^[\s\x00\uFEFF]+|[\s\x00]+$", "")
    return bare.str.normalize("NFC").replace("", None)


def any_match(text: pl.Series, pattern: str) -> bool:
    """Whether the pattern is in any cell. As a query, the search runs on every core."""
    found = text.to_frame().lazy().select(pl.first().str.contains(pattern).any())
    is_long = len(text) > _MOST_COMPARED
    return bool(found.collect(engine="streaming" if is_long else "in-memory").item())


def as_enum(labels: pl.Series) -> pl.Series:
    """Text as codes, which are quick to repeat many times over."""
    if labels.dtype != pl.String:
        return labels
    return labels.cast(pl.Enum(list(dict.fromkeys(labels.drop_nulls()))))


def without_repeats(labels: pl.Series) -> pl.Series:
    """For an Enum, each label in use once, as text. Other labels are left as they are."""
    return labels.unique().cast(pl.String) if labels.dtype == pl.Enum else labels


def mentions_a_total(text: str) -> bool:
    """Whether a row at either end of a long table makes a search for totals worth a pass."""
    return re.search(rf"(?i)(?<!\w)(?:{TOTAL_WORDS}|{ALL_WORDS})(?!\w)", text) is not None


def lookalikes(labels: pl.Series) -> list[str]:
    """Some labels that differ only in case, letter width or a final full stop."""
    if labels.dtype != pl.String or len(labels) > _MOST_COMPARED:
        return []
    distinct = labels.unique().drop_nulls().sort()
    plain = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    alike = plain.filter(plain.is_duplicated())
    return distinct.filter(plain == alike[0]).to_list() if len(alike) else []


def refuse_unfit(labels: pl.Series, place: str) -> None:
    if labels.dtype.is_nested() or labels.dtype in (pl.Object, pl.Binary):
        raise InputError(f"{place} holds {labels.dtype}. Convert it to text.")
    if labels.dtype == pl.String and len(labels):
        longest = labels.str.len_bytes().fill_null(0).to_numpy().max()
        unit, remedy = "bytes in one cell", "Is a quote left open?"
        limits.refuse_above(limits.CELL_BYTES, int(longest), place, unit, remedy)


def as_text(labels: pl.Series) -> pl.Series:
    """The labels as a text file would spell them, so that 7.0 and "7" are one."""
    if labels.dtype == pl.Datetime:
        text = labels.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
        return text.str.strip_suffix(" 00:00:00")
    if labels.dtype == pl.Duration:
        return labels.dt.to_string("polars")
    text = labels.cast(pl.String)
    return text.str.strip_suffix(".0") if labels.dtype.is_float() else text


def truth(labels: pl.Series) -> pl.Series:
    """1 for a yes and 0 for a no, in any of their spellings. Null for anything else."""
    text = as_text(labels).str.to_lowercase().str.replace(r"^([01])[.,]0*$", "$1")
    meanings = dict.fromkeys([*YES, "1"], 1.0) | dict.fromkeys([*NO, "0"], 0.0)
    return text.replace_strict(meanings, default=None, return_dtype=pl.Float64)


def is_among(labels: pl.Series, words: Sequence[str]) -> pl.Series:
    """Whether each label is empty or, in any case, one of ``words``."""
    return as_text(labels).fill_null("").str.to_lowercase().is_in(words)


def as_listed(text: pl.Series, listed: Sequence[str]) -> pl.Series:
    """The listed label that each is: exactly, or else in case, number or truth."""
    known = pl.Series(listed, dtype=pl.String)
    found = pl.Series([None] * len(text), dtype=pl.String)
    for form in (
        tidied,
        lambda cells: cells.str.to_lowercase(),
        lambda cells: cells.cast(pl.Float64, strict=False),
        truth,
    ):
        if not found.has_nulls():
            break
        formed = form(known)
        if (distinct := formed.is_not_null() & formed.is_unique()).any():
            old, new = formed.filter(distinct), known.filter(distinct)
            found = found.fill_null(form(text).replace_strict(old, new, default=None))
    return found


def in_order(table: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Sort by labels: those that are numbers first and in numeric order."""
    order = order_of([table[column] for column in columns])
    return table if order is None else table[order]


def order_of(columns: Sequence[pl.Series]) -> Array | None:
    """The rows as `in_order` puts them; None if they are seen to be in order already."""
    order = [key for column in columns for key in _sort_keys(column)]
    if not order or _are_sorted(order):
        return None
    keys = pl.DataFrame({str(position): key for position, key in enumerate(order)})
    ranks = pl.arg_sort_by(keys.columns, nulls_last=True, maintain_order=True)
    return keys.select(ranks).to_series().to_numpy()


def _sort_keys(labels: pl.Series) -> list[pl.Series]:
    if labels.dtype != pl.String:
        return [labels]
    if (integers := plain_integers(labels)) is not None:
        return [integers]
    numbers = labels.cast(pl.Float64, strict=False)
    if numbers.null_count() == len(numbers):
        return _text_keys(labels.alias("text"))
    return [numbers.set(~numbers.is_finite(), None), labels]


def _text_keys(text: pl.Series) -> list[pl.Series]:
    """Integers sort several times sooner, so 16 bytes after any shared start are read as one."""
    if len(text) < _MOST_COMPARED or text.has_nulls():
        return [text]
    least, greatest = (str(end).encode() for end in (text.min(), text.max()))
    shared = len(os.path.commonprefix([least, greatest]))  # noqa: RUF071
    head = (text + "\0" * 16).cast(pl.Binary).bin.slice(shared, 16)
    key = head.bin.reinterpret(dtype=pl.UInt128, endianness="big")
    is_whole = text.str.len_bytes().to_numpy().max() <= shared + 16
    return [key] if is_whole and not text.str.ends_with("\0").any() else [key, text]


def _are_sorted(keys: Sequence[pl.Series]) -> bool:
    """A quick look at integers, which are often grouped in their order."""
    if not all(key.dtype in (pl.Int64, pl.Int32) for key in keys):
        return False
    in_place = np.ones(max(len(keys[0]) - 1, 0), bool)
    for key in reversed(keys):
        values = key.to_numpy()
        in_place = (values[:-1] < values[1:]) | ((values[:-1] == values[1:]) & in_place)
    return bool(in_place.all()) and not any(key.has_nulls() for key in keys)


def plain_integers(text: pl.Series) -> pl.Series | None:
    """The whole numbers that the labels are, if each is in its plain spelling: 7, not 007."""
    if text.dtype != pl.String or text.is_empty() or text.has_nulls():
        return None
    if not (text[0].isdecimal() and text[-1].isdecimal()):
        return None
    number, length = text.cast(pl.Int64, strict=False).rechunk(), text.str.len_bytes().to_numpy()
    if number.has_nulls() or length.max() >= len(_LEAST_OF_LENGTH):
        return None
    # Any other spelling of a number is longer than the plain one.
    return number if (number.to_numpy() >= _LEAST_OF_LENGTH.take(length)).all() else None


def of_one_type(tables: Sequence[pl.DataFrame], column: str) -> list[pl.DataFrame]:
    """The tables with ``column`` in one type: as text, unless they already agree."""
    types = {table[column].dtype for table in tables if table[column].count()}
    if len(types) > 1 and all(dtype.is_integer() for dtype in types):
        types = {pl.Int64()}
    if len(types) == 1:
        return [table.cast({column: next(iter(types))}) for table in tables]
    return [table.with_columns(as_text(table[column])) for table in tables]
