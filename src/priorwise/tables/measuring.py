"""From one source to the statistics of a model, choosing the model if need be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.numerics.arrays import Array
from priorwise.tables import choice
from priorwise.tables.aggregation import Pass, Progress
from priorwise.tables.catalogue import Entry, entry_for
from priorwise.tables.columns import Columns
from priorwise.tables.meanings import are_yes_or_no, distinct_outcomes, meanings_of
from priorwise.tables.reading import labels, totals
from priorwise.tables.reading.frames import to_polars
from priorwise.tables.reading.header import find_column
from priorwise.tables.reading.numbers import as_text, looks_numeric
from priorwise.tables.reading.source import Reading, Source
from priorwise.tables.rules import CellError
from priorwise.tables.statistics import Statistics, Sums, Tally
from priorwise.tables.wording import counted, listed, shown

_SAMPLE = 10_000


@dataclass(frozen=True)
class Measured:
    model: str
    statistics: Statistics
    rows: int
    left_out: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Measurer:
    """``outcomes`` are the only labels allowed, if hypotheses list them.

    ``success_is_known`` says that earlier data have shown the ``--success`` label.
    """

    columns: Columns
    reading: Reading
    outcomes: Sequence[str] | None = None
    success_is_known: bool = False
    progress: Progress | None = None

    def measure(self, source: Source, entry: Entry | None) -> Measured:
        """With no ``entry``, the data choose the model."""
        if source.check_totals:
            return self._measure(self.without_totals(source), entry)
        measured = self._measure(source, entry)
        table = measured.statistics.table
        found = (labels.without_repeats(table[key]) for key in measured.statistics.labelled)
        if any(map(totals.names_a_total, found)):
            checked = self.without_totals(source)
            return measured if checked is source else self._measure(checked, entry)
        return measured

    def without_totals(self, source: Source) -> Source:
        by = [_column(name, source) for name in self.columns.by]
        values = [_column(name, source) for name in self.columns.roles.values()]
        return totals.without_totals(source, by, values, self.reading)

    def _measure(self, source: Source, entry: Entry | None) -> Measured:
        if entry is not None:
            return self._run(source, entry)
        if not _holds_numbers(source, _column(self.columns.outcome, source)):
            return self._run(source, entry_for("categorical", self.columns), choose=True)
        try:
            measured = self._run(source, entry_for("normal", self.columns))
        except CellError as error:
            return self._as_yes_or_no(source, error)
        model, statistics = choice.for_moments(measured.statistics)
        return replace(measured, model=model, statistics=statistics)

    def _as_yes_or_no(self, source: Source, error: CellError) -> Measured:
        """A column of 1 and 0 may go on as yes and no."""
        if not isinstance(error.value, str):
            raise error
        if error.value.strip().lower() in (*labels.YES, *labels.NO):
            try:
                return self._run(source, entry_for("binomial", self.columns))
            except CellError:
                pass
        hint = " If the column holds labels, give --model categorical."
        raise InputError(f"{error}{hint}") from None

    def _run(self, source: Source, entry: Entry, choose: bool = False) -> Measured:
        """With ``choose``, labels that are all yes or no make the model binomial."""
        reader = Pass(source, self.columns, entry, self.reading, self.progress)
        statistics, notes = reader.run(), source.notes
        if entry.outcomes != "numbers":
            read, places = distinct_outcomes(statistics.table)
            text = labels.as_text(labels.tidied(read))
            if choose and are_yes_or_no(text).all():
                entry = entry_for("binomial", self.columns)
            elif choose and labels.truth(text).n_unique() == 3:
                notes += (self._stray_labels_note(text),)
            meanings = meanings_of(read, reader, entry, self.outcomes, self.success_is_known)
            statistics = _interpreted(reader, statistics, meanings, places)
        elif type(statistics) is Tally:
            statistics = _without_missing(statistics)
        statistics = statistics.tidied()
        if entry.outcomes == "yes/no":
            statistics = _successes(statistics)
        statistics = _without_phantoms(statistics, entry)
        notes += self._lookalike_notes(statistics)
        if reader.left_out:
            names = " or ".join(map(shown, self.columns.roles.values()))
            rows = counted(reader.left_out, "row")
            notes += (f"Left out {rows} of {source.name} with no value in {names}.",)
        return Measured(entry.model, statistics, reader.rows, reader.left_out, notes)

    def _lookalike_notes(self, statistics: Statistics) -> tuple[str, ...]:
        return tuple(
            f"{listed([shown(label) for label in alike])} in column "
            f"{shown(self.columns.names[column])} count as different labels."
            for column in statistics.labelled
            if (alike := labels.lookalikes(labels.without_repeats(statistics.table[column])))
        )

    def _stray_labels_note(self, text: pl.Series) -> str:
        strays = text.filter(~are_yes_or_no(text)).sort()
        return (
            f"{shown(self.columns.outcome)} holds yes and no but also "
            f"{listed([shown(s) for s in strays[:5]], len(strays))}, so each label is "
            "a category. For a success rate, name the label with --success."
        )


def _column(name: str, source: Source) -> str:
    return find_column(name, source.columns, source.name)


def _holds_numbers(source: Source, column: str) -> bool:
    """Whether most of the first values are numbers. The rest must then be too."""
    for piece in (source.short_pieces or source.pieces)({column: None}):
        cells = piece.select(cell=nw.col(column))
        dtype = cells.collect_schema()["cell"]
        if dtype not in (nw.String, nw.Object, nw.Unknown):
            return bool(dtype.is_numeric() or dtype.is_temporal())
        text = nw.col("cell").str.strip_chars().str.to_lowercase()
        filled = as_text(cells, "cell").drop_nulls().head(10 * _SAMPLE)
        sample = filled.filter(~text.is_in(labels.MISSING)).head(_SAMPLE)
        if isinstance(sample, nw.DataFrame) and _are_words(to_polars(sample)["cell"]):
            return False
        flags = sample.with_columns(number=looks_numeric(text).cast(nw.Int64))
        numbers, size = to_polars(flags.select(nw.col("number").sum(), nw.len())).row(0)
        if size:
            return bool(2 * numbers >= size)
    return True


def _are_words(cells: pl.Series) -> bool:
    """A quick look, which spares compiling the patterns of numbers."""
    return len(cells) > 0 and cells.str.contains("^[A-Za-z ]+$").all()


def _interpreted(reader: Pass, tally: Statistics, meanings: pl.Series, places: Array) -> Statistics:
    """The tally with each label replaced by the meaning at its place."""
    table = tally.table.with_columns(labels.as_enum(meanings).alias("outcome")[places])
    if meanings.has_nulls():
        lost = table["rows"].filter(table["outcome"].is_null()).sum()
        reader.left_out = min(reader.rows, reader.left_out + int(lost))
    spelled = tally.spelled | {"outcome"} if meanings.dtype == pl.String else tally.spelled
    merged = replace(tally, table=table, spelled=spelled)
    return _without_missing(merged.merged() if meanings.n_unique() < len(meanings) else merged)


def _without_missing(tally: Statistics) -> Statistics:
    table = tally.table.drop("rows")
    if table["outcome"].has_nulls():
        table = table.with_columns(pl.col("count") * pl.col("outcome").is_not_null())
    return replace(tally, table=table)


def _without_phantoms(statistics: Statistics, entry: Entry) -> Statistics:
    """A group with no name and no data comes from a row of units or remarks."""
    if not any(statistics.table[key].has_nulls() for key in statistics.keys):
        return statistics
    unnamed = pl.all_horizontal(pl.col(statistics.keys).is_null())
    numbers = statistics.numbers
    n = numbers["trials"] if entry.outcomes == "yes/no" else entry.n(numbers)
    return replace(statistics, table=statistics.table.filter(~unnamed | pl.Series(n > 0)))


def _successes(tally: Statistics) -> Statistics:
    count = pl.col("count")
    rows = tally.table.select(
        *tally.keys, successes=count * pl.col("outcome").fill_null(0.0), trials=count
    )
    return Sums(rows, tally.keys, tally.spelled).merged()
