"""One pass over a source: check each row, and reduce to statistics.

A database or Spark does this itself, so that its rows are never collected.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import narwhals as nw
import numpy as np
import polars as pl

from priorwise.errors import InputError
from priorwise.tables import limits, rules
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
from priorwise.tables.rows import COLUMNS, Row, one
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

_EVERYTHING = "everything"
_AUDIT = ("audit_rows", "audit_left_out", "audit_broken")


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
            return self._joined([self._queried(self._flagged(self._prepared(first)))])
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
        table = to_polars(piece)
        cells = {role: table[name].alias(role) for role, name in names.items()}
        return cells | {role: r.read_series(cells[role]) for role, r in self._readers.items()}

    def _audited(self, piece: Frame) -> tuple[pl.DataFrame, RowsAt]:
        """A piece in memory, checked: its labels, and the way to a block of its numbers."""
        columns = self._in_polars(piece)
        numbers = {role: columns[role].to_numpy() for role in self._readers}
        audit = Audit.of(numbers, self._has_unit_size, self._rules)
        if audit.is_broken:
            raise self._explained(self._prepared(piece))
        self.rows, self.left_out = self.rows + len(piece), self.left_out + audit.left_out  # type: ignore[arg-type]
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
            aggregation.add(labelled, lambda block, at=rows_at: reduction.terms_of(at(block)))  # type: ignore[misc]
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

    @cached_property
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

    def _flagged(self, rows: Frame) -> Frame:
        """The columns to reduce, null in each row that lacks a number.

        The checks come along as flags, so that the engine reads the rows only once.
        """
        numbers = [role for role in Row._fields if role in rows.columns]
        kept = [*self.columns.keys, *numbers]
        if not self._readers:
            return rows.select(kept)
        lacking = nw.any_horizontal(
            *(nw.col(role).is_null() for role in self._readers), ignore_nulls=True
        )
        blanked = [
            nw.when(~lacking).then(nw.col(role)).alias(role)
            for role in numbers
            if role != "outcome" or role in self._readers
        ]
        broken = rules.any_broken(self._rules, COLUMNS).fill_null(False)
        flagged = rows.with_columns(
            audit_left_out=lacking.cast(nw.Int64), audit_broken=broken.cast(nw.Int64)
        )
        return flagged.with_columns(blanked).select(*kept, *_AUDIT[1:])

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
            by = None if in_memory else self.columns.keys or [_EVERYTHING]
            return Moments.reduction(weighted, by)
        if self._kind is Sums:
            return Sums.reduction(self.entry.terms, weighted)
        return Tally.reduction(weighted)

    def _queried(self, rows: Frame) -> Statistics:
        flags = [name for name in _AUDIT if name in rows.columns]
        if self._kind is Sample:
            count = COLUMNS.weight if "weight" in self._readers else one(COLUMNS)
            table = to_polars(rows.select(*self.columns.keys, "outcome", *flags, count=count))
            table = self._read_audit(table.with_columns(pl.lit(1).alias(_AUDIT[0])))
            return self._of_table(table.with_columns(pl.col("count").fill_null(0.0)))
        reduction = self._reduction(in_memory=False)
        labelled = [*self.columns.keys, *reduction.also_by]
        if not labelled:
            rows = rows.with_columns(nw.lit(0, nw.Int8).alias(_EVERYTHING))
        per_group = [aggregate.expression for aggregate in reduction.per_group]
        per_group += [nw.len().alias(_AUDIT[0]), *(nw.col(f).sum() for f in flags)]
        grouped = reduction.query(rows).group_by(labelled or [_EVERYTHING], drop_null_keys=False)
        table = self._read_audit(to_polars(grouped.agg(per_group)))
        numbers = pl.exclude(labelled).cast(pl.Float64).fill_nan(None).fill_null(0.0)
        return self._of_table(table.drop(_EVERYTHING, strict=False).with_columns(numbers))

    def _sample(self, labelled: pl.DataFrame, rows_at: RowsAt) -> Statistics:
        row = rows_at(slice(None))
        count = 1.0 * ~np.isnan(row.outcome) if row.weight is None else np.nan_to_num(row.weight)
        return self._of_table(labelled.with_columns(count=count))

    def _read_audit(self, table: pl.DataFrame) -> pl.DataFrame:
        rows, left_out, faults = (
            int(table[name].sum()) if name in table.columns else 0 for name in _AUDIT
        )
        if faults:
            raise self._explained(next(self.prepared()))
        self.rows, self.left_out = rows, left_out
        return table.drop(_AUDIT, strict=False)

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
