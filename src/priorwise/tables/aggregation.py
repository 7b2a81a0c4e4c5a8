"""One pass over a source: check each row, and reduce to statistics.

A database or Spark does this itself, so that its rows are never collected.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.tables import limits, rules
from priorwise.tables.catalogue import Entry
from priorwise.tables.columns import Columns
from priorwise.tables.grouping import Aggregation
from priorwise.tables.reading import labels
from priorwise.tables.reading.frames import is_plain_type, to_polars
from priorwise.tables.reading.header import find_column
from priorwise.tables.reading.numbers import NumberReader, as_text
from priorwise.tables.reading.source import ROW, Frame, Reading, Source
from priorwise.tables.rules import CellError, Rule
from priorwise.tables.statistics import (
    OUTCOME,
    WEIGHT,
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
        audited = map(self._audited, self.prepared())
        first = next(audited)
        pieces, in_memory = itertools.chain([first], audited), isinstance(first, nw.DataFrame)
        if self._kind is Sample:
            return self._joined([self._sample(rows) for rows in pieces])
        reduction = self._reduction(in_memory)
        table = self._streamed(pieces, reduction) if in_memory else self._queried(first, reduction)
        of_table = Moments.from_reduced if self._kind is Moments else self._kind
        return self._joined([of_table(table, self.columns.keys)])

    def _streamed(self, pieces: Iterator[Frame], reduction: Reduction) -> pl.DataFrame:
        aggregation = Aggregation([*self.columns.keys, *reduction.also_by], reduction.per_group)
        checked = 0
        for count, rows in enumerate(pieces):
            if count and aggregation.groups.size > 2 * checked:
                self._refuse_unfit(aggregation.groups.table())
                checked = aggregation.groups.size
            aggregation.add(reduction.row_work(rows).to_native())
        return aggregation.table()

    def label_error(self, label: object, fault: str) -> CellError:
        """The error for the first row whose outcome is ``label``."""
        rule = Rule("outcome", label == OUTCOME, fault.replace("{", "{{").replace("}", "}}"))
        for rows in self.prepared():
            if to_polars(rows.filter(rule.broken).select(nw.len())).item():
                break
        return rules.explain(rows, [rule], self.source.name, self.columns.names)

    def prepared(self) -> Iterator[Frame]:
        """Each piece, with a column for each key and role, and the cells behind them."""
        wanted = {self._found[role]: r.plain_type for role, r in self._readers.items()}
        text = [name for role, name in self._found.items() if role not in self._readers]
        for piece in self.source.pieces(dict.fromkeys(text) | wanted | dict.fromkeys(text)):
            cells = {
                rules.raw(role) if role in self.columns.roles else role: nw.col(column)
                for role, column in self._found.items()
            }
            numbered = [ROW] if isinstance(piece, nw.DataFrame) else []
            rows = piece.select(*numbered, **cells)
            self._refuse_unusable_types(piece)
            if numbered and all(map(is_plain_type, rows.collect_schema().values())):
                rows = nw.from_native(to_polars(rows))
            for role, reader in self._readers.items():
                rows = reader.read(rows, rules.raw(role), role)
            if "outcome" not in self._readers:
                rows = rows.with_columns(outcome=nw.col(rules.raw("outcome")))
                if rows.collect_schema()["outcome"] in (nw.Object, nw.Categorical):
                    rows = as_text(rows, "outcome")
            elif "size" not in self._readers and self.entry.kind is Sums:
                rows = rows.with_columns(size=nw.lit(1.0))
            yield rows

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

    def _audited(self, rows: Frame) -> Frame:
        """The columns to reduce, null in each row that lacks a number.

        Rows in memory are checked at once. A lazy frame carries its checks as flags,
        so that the engine reads it only once.
        """
        numbers = [role for role in ("outcome", "size", "weight") if role in rows.columns]
        kept = [*self.columns.keys, *numbers]
        if not self._readers:
            kept_rows = rows.select(kept)
            return kept_rows if isinstance(rows, nw.LazyFrame) else self._counted(kept_rows)
        lacking = nw.any_horizontal(
            *(nw.col(role).is_null() for role in self._readers), ignore_nulls=True
        )
        broken = rules.any_broken(self._rules)
        blanked = [
            nw.when(~lacking).then(nw.col(role)).alias(role)
            for role in numbers
            if role != "outcome" or role in self._readers
        ]
        if isinstance(rows, nw.LazyFrame):
            flagged = rows.with_columns(
                audit_left_out=lacking.cast(nw.Int64), audit_broken=broken.cast(nw.Int64)
            )
            return flagged.with_columns(blanked).select(*kept, *_AUDIT[1:])
        left_out, faults = rows.select(lacking.sum().alias("a"), broken.sum()).row(0)
        if faults:
            raise rules.explain(rows, self._rules, self.source.name, self.columns.names)
        self.left_out += int(left_out or 0)
        return self._counted((rows.with_columns(blanked) if left_out else rows).select(kept))

    def _counted(self, rows: Frame) -> Frame:
        """The rows in Polars, where they are quickest, whichever library held them."""
        table = to_polars(rows)
        self.rows += table.height
        if self.progress:
            self.progress(self.source.name, self.rows)
        return nw.from_native(table)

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

    def _queried(self, rows: Frame, reduction: Reduction) -> pl.DataFrame:
        labelled = [*self.columns.keys, *reduction.also_by]
        if not labelled:
            rows = rows.with_columns(nw.lit(0, nw.Int8).alias(_EVERYTHING))
        rows = reduction.row_work(rows)
        per_group = [aggregate.expression for aggregate in reduction.per_group]
        flags = [name for name in _AUDIT if name in rows.columns]
        per_group += [nw.len().alias(_AUDIT[0]), *(nw.col(f).sum() for f in flags)]
        by = labelled or [_EVERYTHING]
        table = self._read_audit(to_polars(rows.group_by(by, drop_null_keys=False).agg(per_group)))
        numbers = pl.exclude(labelled).cast(pl.Float64).fill_nan(None).fill_null(0.0)
        return table.drop(_EVERYTHING, strict=False).with_columns(numbers)

    def _sample(self, rows: Frame) -> Sample:
        flags = [name for name in _AUDIT if name in rows.columns]
        count = WEIGHT if "weight" in self._readers else OUTCOME * 0 + 1
        table = to_polars(rows.select(*self.columns.keys, OUTCOME, *flags, count=count))
        if flags:
            table = self._read_audit(table.with_columns(pl.lit(1).alias(_AUDIT[0])))
        return Sample(table.with_columns(pl.col("count").fill_null(0.0)), self.columns.keys)

    def _read_audit(self, table: pl.DataFrame) -> pl.DataFrame:
        rows, left_out, faults = (
            int(table[name].sum()) if name in table.columns else 0 for name in _AUDIT
        )
        if faults:
            prepared = next(self.prepared())
            raise rules.explain(prepared, self._rules, self.source.name, self.columns.names)
        self.rows, self.left_out = rows, left_out
        return table.drop(_AUDIT, strict=False)

    def _joined(self, parts: list[Statistics]) -> Statistics:
        first, *rest = parts
        needs_a_row = not first.labelled and not first.table.height
        joined = first.merged(*rest) if rest or needs_a_row else first
        self._refuse_unfit(joined.table.select(joined.labelled))
        return joined

    def _refuse_unfit(self, found: pl.DataFrame) -> None:
        """Refuse labels that are no labels, and a tally of too many values."""
        for column in found:
            place = f"Column {shown(self._found[column.name])} of {self.source.name}"
            labels.refuse_unfit(column, place)
            if column.name == "outcome" and len(column) > self.entry.most_values:
                remedy = "Is it the right column, and the right --model?"
                most, values = self.entry.most_values, column.n_unique()
                limits.refuse_above(most, values, place, "different values", remedy)
