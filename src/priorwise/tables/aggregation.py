"""One pass over a source: check each row, and reduce to statistics.

A database or Spark does this itself, so that its rows are never collected.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.errors import InputError
from priorwise.tables import limits, querying, rules
from priorwise.tables.audit import Audit, RowsAt
from priorwise.tables.catalogue import Entry
from priorwise.tables.columns import Columns
from priorwise.tables.grouping import Aggregation
from priorwise.tables.numbering import Groups
from priorwise.tables.reading import labels
from priorwise.tables.reading.frames import is_plain_type, to_polars
from priorwise.tables.reading.header import find_column
from priorwise.tables.reading.numbers import NumberReader, as_text
from priorwise.tables.reading.source import ROW, Frame, Reading, Source
from priorwise.tables.rows import COLUMNS
from priorwise.tables.rules import CellError, Rule
from priorwise.tables.statistics import (
    Moments,
    Reduction,
    Sample,
    Statistics,
    Sums,
    Tally,
)
from priorwise.tables.wording import shown

Progress = Callable[[str, int], None]


@dataclass
class Pass:
    """Reads ``source`` for ``entry``, counting the rows it reads and leaves out."""

    source: Source
    columns: Columns
    entry: Entry
    reading: Reading
    progress: Progress | None = None
    rows: int = 0
    left_out: int = 0
    _found: dict[str, str] = field(init=False)
    _readers: dict[str, NumberReader] = field(init=False)

    def __post_init__(self) -> None:
        self._found = {
            role: find_column(name, self.source.columns, self.source.name)
            for role, name in self.columns.names.items()
        }
        self._readers = {
            role: NumberReader.of(
                self.source,
                self._found[role],
                self.reading,
                words=role == "size" and self.columns.flag == "event",
            )
            for role in self.columns.roles
            if role != "outcome" or self.entry.outcomes == "numbers"
        }

    def run(self) -> Statistics:
        """The statistics, with labels as they were read."""
        pieces = self._pieces()
        first = next(pieces)
        if isinstance(first, nw.LazyFrame):
            return self._joined([self._queried(first)])
        audited = map(self._audited, itertools.chain([first], pieces))
        if self._kind is Sample:
            return self._joined([self._sample(*piece) for piece in audited])
        return self._joined([self._streamed(audited)])

    def label_error(self, label: object, fault: str) -> CellError:
        """The error for the first row whose outcome is ``label``."""
        fault = fault.replace("{", "{{").replace("}", "}}")
        rule = Rule("outcome", lambda row: row.outcome == label, fault)
        for rows in self.prepared():
            if to_polars(rows.filter(rule.broken(COLUMNS)).select(nw.len())).item():
                break
        return rules.explain(rows, [rule], self.source.name, self.columns.names)

    def prepared(self) -> Iterator[Frame]:
        """Each piece, with a column for each key and role, and the cells behind them."""
        return map(self._prepared, self._pieces())

    def _pieces(self) -> Iterator[Frame]:
        wanted = {self._found[role]: r.plain_type for role, r in self._readers.items()}
        text = [name for role, name in self._found.items() if role not in self._readers]
        for piece in self.source.pieces(dict.fromkeys(text) | wanted | dict.fromkeys(text)):
            self._refuse_unusable_types(piece)
            yield piece

    def _prepared(self, piece: Frame) -> Frame:
        cells = {
            rules.raw(role) if role in self.columns.roles else role: nw.col(column)
            for role, column in self._found.items()
        }
        numbered = [ROW] if isinstance(piece, nw.DataFrame) else []
        rows = piece.select(*numbered, **cells)
        if numbered and all(map(is_plain_type, rows.collect_schema().values())):
            rows = nw.from_native(to_polars(rows))
        for role, reader in self._readers.items():
            rows = reader.read(rows, rules.raw(role), role)
        if "outcome" not in self._readers:
            rows = rows.with_columns(outcome=nw.col(rules.raw("outcome")))
            if rows.collect_schema()["outcome"] in (nw.Object, nw.Categorical):
                rows = as_text(rows, "outcome")
        elif self._has_unit_size:
            rows = rows.with_columns(size=nw.lit(1.0))
        return rows

    def _in_polars(self, piece: Frame) -> dict[str, pl.Series]:
        """The columns of `_prepared`, which for plain types take no query."""
        schema, names = piece.collect_schema(), self._found
        if not all(is_plain_type(schema[name]) for name in names.values()):
            return to_polars(self._prepared(piece).select(*names)).to_dict()
        table = dict(zip(piece.columns, to_polars(piece), strict=True))
        cells = {role: table[name].alias(role) for role, name in names.items()}
        return cells | {role: r.read_series(cells[role]) for role, r in self._readers.items()}

    def _audited(self, piece: Frame) -> tuple[pl.DataFrame, RowsAt]:
        """A piece in memory, checked: its labels, and the way to a block of its numbers."""
        columns = self._in_polars(piece)
        numbers = {role: columns[role].to_numpy() for role in self._readers}
        audit = Audit.of(numbers, self._has_unit_size, self._rules)
        if audit.is_broken:
            raise self._explained(self._prepared(piece))
        self.rows += len(columns["outcome"])
        self.left_out += audit.left_out
        if self.progress:
            self.progress(self.source.name, self.rows)
        if "outcome" in numbers and issubclass(self._kind, Tally):
            columns["outcome"] = pl.Series(audit.rows_at(slice(None)).outcome, nan_to_null=True)
        labelled = (*self.columns.keys, "outcome")
        return pl.DataFrame([columns[name].alias(name) for name in labelled]), audit.rows_at

    def _explained(self, prepared: Frame) -> CellError:
        return rules.explain(prepared, self._rules, self.source.name, self.columns.names)

    def _streamed(self, pieces: Iterator[tuple[pl.DataFrame, RowsAt]]) -> Statistics:
        reduction, keys = self._reduction(in_memory=True), self.columns.keys
        groups, checked = Groups([*keys, *reduction.also_by], spelled=keys), 0
        aggregation = Aggregation(groups, reduction.per_group)
        for count, (labelled, rows_at) in enumerate(pieces):
            if count and groups.size > 2 * checked:
                self._refuse_unfit(groups.labels())
                checked = groups.size
            aggregation.add(labelled, partial(_terms, reduction, rows_at))
        table = aggregation.table(coded=bool(reduction.also_by))
        return replace(self._of_table(table), spelled=groups.spelled_keys)

    def _of_table(self, table: pl.DataFrame) -> Statistics:
        of_table = Moments.from_reduced if self._kind is Moments else self._kind
        return of_table(table, self.columns.keys)

    def _refuse_unusable_types(self, piece: Frame) -> None:
        schema = piece.collect_schema()
        for column in self._found.values():
            # A database's intervals have months in them, and Polars cannot take those.
            is_interval = isinstance(piece, nw.LazyFrame) and schema[column] == nw.Duration
            if schema[column].is_nested() or is_interval:
                raise InputError(
                    f"Column {shown(column)} of {self.source.name} holds {schema[column]}. "
                    "Convert it to numbers or text."
                )

    @property
    def _rules(self) -> list[Rule]:
        checks = [
            rule
            for role, reader in self._readers.items()
            for rule in rules.readable(role, reader.mark)
        ]
        if "weight" in self._readers:
            is_sample = self.entry.kind is Sample
            checks.append((rules.not_negative if is_sample else rules.whole)("weight"))
        return checks + list(self.entry.rules)

    @property
    def _has_unit_size(self) -> bool:
        return self._kind is Sums and "size" not in self._readers

    @property
    def _kind(self) -> type[Statistics]:
        """Yes and no are tallied as labels, and become sums once their meanings are known."""
        is_labelled = self.entry.kind is Sums and self.entry.outcomes != "numbers"
        return Tally if is_labelled else self.entry.kind

    def _reduction(self, in_memory: bool) -> Reduction:
        weighted = "weight" in self._readers
        if self._kind is Moments:
            by = None if in_memory else self.columns.keys or [querying.EVERYTHING]
            return Moments.reduction(weighted, by)
        if self._kind is Sums:
            return Sums.reduction(self.entry.terms, weighted)
        return Tally.reduction(weighted)

    def _queried(self, piece: Frame) -> Statistics:
        prepared, keys = self._prepared(piece), self.columns.keys
        rows = querying.flagged(prepared, keys, self._readers, self._rules)
        if self._kind is Sample:
            found = querying.collected(rows, keys)
        else:
            found = querying.reduced(rows, keys, self._reduction(in_memory=False))
        if found.broken:
            raise self._explained(prepared)
        self.rows, self.left_out = found.rows, found.left_out
        return self._of_table(found.table)

    def _sample(self, labelled: pl.DataFrame, rows_at: RowsAt) -> Statistics:
        row = rows_at(slice(None))
        count = 1.0 * ~np.isnan(row.outcome) if row.weight is None else np.nan_to_num(row.weight)
        found = (labels.plain_integers(labelled[key]) for key in self.columns.keys)
        integers = [column for column in found if column is not None]
        sample = self._of_table(labelled.with_columns(*integers, count=count))
        return replace(sample, spelled=frozenset(column.name for column in integers))

    def _joined(self, parts: list[Statistics]) -> Statistics:
        first, *rest = parts
        needs_a_row = not first.labelled and not first.table.height
        joined = first.merged(*rest) if rest or needs_a_row else first
        self._refuse_unfit([joined.table[name] for name in joined.labelled])
        return joined

    def _refuse_unfit(self, found: list[pl.Series]) -> None:
        """Refuse labels that are no labels, and a tally of too many values."""
        for column in map(labels.without_repeats, found):
            place = f"Column {shown(self._found[column.name])} of {self.source.name}"
            labels.refuse_unfit(column, place)
            if column.name == "outcome" and len(column) > self.entry.most_values:
                remedy = "Is it the right column, and the right --model?"
                most, values = self.entry.most_values, column.n_unique()
                limits.refuse_above(most, values, place, "different values", remedy)


def _terms(reduction: Reduction, rows_at: RowsAt, block: slice) -> dict[str, Any]:
    return reduction.terms_of(rows_at(block))
