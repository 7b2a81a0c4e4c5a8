"""Totals rows, which would count every other row twice.

A row is a suspect if a cell says "Total", or its first cell is blank or says "All". It
is dropped if its numbers are the sums of the others'. A company called Total is kept.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.tables.reading.frames import to_polars
from priorwise.tables.reading.labels import ALL_WORDS, TOTAL_WORDS, any_match
from priorwise.tables.reading.numbers import as_text, is_number_type, with_parsed
from priorwise.tables.reading.source import ROW, Frame, Reading, Source, Wanted
from priorwise.tables.wording import counted

_LABEL = f"(?i)^[ *]*(?:{TOTAL_WORDS}|.+ (?:sub)?total|totals?[ :].+)[ :*]*$"
_ALL = f"(?i)^(?:{ALL_WORDS})(?: .*)?$"
_MOST_COLUMNS = 40
# A grand total, alone or above one or two levels of subtotals.
_LEVELS = (1, 2, 3)

Suspects = Callable[[Frame], nw.Expr]


def names_a_total(labels: pl.Series) -> bool:
    return labels.dtype == pl.String and any_match(labels, f"{_LABEL}|{_ALL}")


def without_totals(
    source: Source, labels: Sequence[str], values: Sequence[str], reading: Reading
) -> Source:
    """Leave out any totals rows. ``labels`` and ``values`` are the columns in use."""
    if reading.totals == "keep":
        return source
    columns = list(dict.fromkeys([*source.columns[:_MOST_COLUMNS], *labels, *values]))
    if not any(
        _may_hold_suspects(piece, columns) for piece in source.pieces(dict.fromkeys(columns))
    ):
        return source
    says_total, unnamed = partial(_says_total, columns), partial(_is_unnamed, columns[0])
    totals, blanks = _counts(source, columns, says_total, unnamed)
    if totals:
        evidence = _weigh(source, columns, says_total, totals)
        if reading.totals == "drop" or evidence.adds_up(values):
            return _dropping(source, columns, says_total, evidence)
        if _counts(source, columns, lambda p: says_total(p) & _is_data(labels, values, p)) == [0]:
            return _dropping(source, columns, says_total, evidence)
        if evidence.rows == 1 and evidence.stands_out(values):
            raise InputError(
                f"{source.name}{evidence.place} looks like a totals row, but is not "
                "the sum of the other rows. Give --totals drop or --totals keep."
            )
        if evidence.rows == 1:
            return source.noting(
                f"{source.name}{evidence.place} says total, but is not the sum of the "
                "other rows, so it counts as data. --totals drop leaves it out."
            )
    if columns[0] not in values and blanks == 1:
        evidence = _weigh(source, columns, unnamed, blanks)
        if evidence.adds_up(values, least_others=2):
            return _dropping(source, columns, unnamed, evidence)
    return source


def _may_hold_suspects(piece: Frame, columns: Sequence[str]) -> bool:
    """A quick look at rows in memory, which for most tables is all that is needed."""
    if isinstance(piece, nw.LazyFrame) or piece[columns[0]].null_count():
        return True
    schema = piece.collect_schema()
    text = [name for name in columns if schema[name] in (nw.String, nw.Categorical)]
    cells = to_polars(piece[text]) if text else ()
    return any(column.dtype != pl.String or names_a_total(column) for column in cells)


def _says_total(columns: Sequence[str], piece: Frame) -> nw.Expr:
    schema = piece.collect_schema()
    never = nw.col(columns[0]).is_null() & ~nw.col(columns[0]).is_null()
    found = [
        nw.col(name).cast(nw.String).fill_null("").str.contains(_LABEL)
        for name in columns
        if schema[name] in (nw.String, nw.Categorical)
    ]
    return nw.any_horizontal(never, *found, ignore_nulls=True)


def _is_data(labels: Sequence[str], values: Sequence[str], piece: Frame) -> nw.Expr:
    """Whether a row has a value to count, and a group to count it in."""

    def any_of(flags: list[nw.Expr]) -> nw.Expr:
        return nw.any_horizontal(nw.lit(not flags), *flags, ignore_nulls=True)

    filled = [~nw.col(name).is_null() & ~_says_total([name], piece) for name in values]
    return any_of(filled) & any_of([~nw.col(name).is_null() for name in labels])


def _is_unnamed(column: str, piece: Frame) -> nw.Expr:
    if piece.collect_schema()[column] != nw.String:
        return nw.col(column).is_null()
    return nw.col(column).fill_null("All").str.contains(_ALL)


@dataclass(frozen=True)
class _Column:
    """One column's numbers under one decimal mark, in the suspects and the others."""

    name: str
    total: float
    largest: float
    others_total: float
    others_largest: float
    others_nonzero: int
    others_filled: int

    def adds_up(self, suspects: int) -> bool:
        if self.total == 0 or (suspects > 1 and self.largest <= self.others_largest):
            return False
        rounding = 1e-9 if self.others_total.is_integer() else 1e-3
        return any(
            math.isclose(self.total, level * self.others_total, rel_tol=rounding)
            for level in _LEVELS[:suspects]
        )

    def summarises(self) -> bool:
        """Whether a lone suspect tops every other row, or is their mean."""
        mean = self.others_total / self.others_filled
        is_mean = mean != self.others_largest and math.isclose(self.total, mean, rel_tol=1e-3)
        return is_mean or self.largest > self.others_largest > 0


@dataclass(frozen=True)
class _Evidence:
    rows: int
    place: str
    columns: list[_Column]

    def adds_up(self, values: Sequence[str], least_others: int = 1) -> bool:
        """Whether the columns in use are sums, or else most of the others are."""
        filled = {column.name for column in self.columns if column.others_total}
        sums = {
            column.name
            for column in self.columns
            if column.adds_up(self.rows) and column.others_nonzero >= least_others
        }
        in_use = filled.intersection(values)
        return bool(in_use and in_use <= sums) or 2 * len(sums) > len(filled)

    def stands_out(self, values: Sequence[str]) -> bool:
        """Whether any column is a sum, or a number in use might summarise its column."""
        return any(c.adds_up(1) or (c.name in values and c.summarises()) for c in self.columns)


def _counts(source: Source, columns: list[str], *kinds: Suspects) -> list[int]:
    """How many rows there are of each kind."""
    counts = [0] * len(kinds)
    for piece in source.pieces(dict.fromkeys(columns)):
        flags = {str(i): kind(piece).cast(nw.Int64).sum() for i, kind in enumerate(kinds)}
        found = to_polars(piece.select(**flags)).row(0)
        counts = [count + int(more or 0) for count, more in zip(counts, found, strict=True)]
    return counts


def _weigh(source: Source, columns: list[str], suspects: Suspects, count: int) -> _Evidence:
    place, sides = "", []
    for piece in source.pieces(dict.fromkeys(columns)):
        if not place and isinstance(piece, nw.DataFrame):
            rows = piece.filter(suspects(piece))[ROW]
            place = f", row {rows[0]:,}" if len(rows) else ""
        sides += _sides(piece, columns, suspects)
    merged = pl.concat(sides, how="vertical_relaxed").group_by("name", "mark", "suspect")
    summed = merged.agg(pl.col("total", "filled", "nonzero").sum(), pl.col("largest").max()).filter(
        pl.col("filled") > 0
    )
    paired = summed.filter("suspect").join(
        summed.filter(~pl.col("suspect")), on=["name", "mark"], suffix="_others"
    )
    others = pl.col("total_others", "largest_others", "nonzero_others", "filled_others")
    found = paired.select("name", "total", "largest", others).rows()
    return _Evidence(count, place, [_Column(*row) for row in found])


def _sides(piece: Frame, columns: list[str], suspects: Suspects) -> list[pl.DataFrame]:
    """Each column's sum and largest number, among the suspects and among the rest."""
    schema, sides = piece.collect_schema(), []
    for name in columns:
        cells = piece.select(suspect=suspects(piece), cell=nw.col(name))
        if is_number_type(schema[name]):
            readings = {"": cells.with_columns(x=nw.col("cell").cast(nw.Float64))}
        elif schema[name] in (nw.String, nw.Object):
            text = as_text(cells, "cell")
            readings = {m: with_parsed(text, "cell", "x", m, True) for m in ".,"}
        else:
            continue
        x = nw.col("x")
        for mark, numbers in readings.items():
            usable = numbers.filter(x.is_finite().fill_null(False))
            flagged = usable.with_columns(nonzero=(x != 0).cast(nw.Int64))
            side = flagged.group_by("suspect").agg(
                nw.col("nonzero").sum(), total=x.sum(), largest=x.max(), filled=nw.len()
            )
            table = to_polars(side).cast({"suspect": pl.Boolean})
            sides.append(table.with_columns(name=pl.lit(name), mark=pl.lit(mark)))
    return sides


def _dropping(
    source: Source, columns: list[str], suspects: Suspects, evidence: _Evidence
) -> Source:
    def pieces(wanted: Wanted) -> Iterator[Frame]:
        for piece in source.pieces(dict.fromkeys([*columns, *wanted])):
            yield piece.filter(~suspects(piece))

    rows = counted(evidence.rows, "totals row")
    return replace(source, pieces=pieces, short_pieces=None).noting(
        f"Left out {rows} ({source.name}{evidence.place}). --totals keep counts it."
    )
