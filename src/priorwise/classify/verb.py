"""What caused this? From a table of labelled rows and a table of new ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from priorwise.classify.acting import decided, loss_for
from priorwise.classify.features import Labels, per_row, places
from priorwise.classify.recogniser import IDENTIFIER, Recogniser
from priorwise.decisions import Decision, Loss
from priorwise.errors import InputError
from priorwise.models.base import Method
from priorwise.tables import Reading, read_table
from priorwise.tables.inputs import Input
from priorwise.tables.reading import labels
from priorwise.tables.reading.header import folded
from priorwise.tables.reading.whole import WholeTable
from priorwise.tables.wording import counted, listed, shown

_ID_NAME = re.compile(
    r"(?i:(^|[ _.-])(id|index|row|key)$|^id[ _.-]|^(column|unnamed:) \d+$)|[a-z]I[dD]$"
)


@dataclass(frozen=True)
class Classification:
    """``table`` has a row for each new row: ``keys``, ``p_<cause>``…, action and expected loss.

    ``shares`` is each cause's probability before any feature is seen. ``numeric_features``
    and ``label_features`` are those that count.
    """

    verb: ClassVar = "classify"
    table: pl.DataFrame
    keys: tuple[str, ...]
    notes: tuple[str, ...]
    inputs: tuple[Input, ...]
    outcome: str
    shares: Mapping[str, float]
    numeric_features: tuple[str, ...]
    label_features: tuple[str, ...]
    method: Method
    decision: Decision

    @property
    def loss(self) -> Loss:
        return self.decision.loss

    @property
    def options(self) -> Mapping[str, Any]:
        return {"loss": self.loss, "method": self.method}


def classify_tables(
    train: Any,
    new: Any,
    *,
    outcome: str,
    features: Sequence[str] | None = None,
    ids: Sequence[str] | None = None,
    loss: Any = None,
    method: Method = "bayes",
    reading: Reading | None = None,
) -> Classification:
    """Learn the column ``outcome`` of ``train``, and give each row of ``new`` its best action.

    Each is a path or a dataframe. ``features`` are by default all other columns of
    ``train``. ``ids`` are columns of ``new`` to copy to the result. ``loss`` is a loss, its
    spelling or a table of costs; by default every error costs 1.

    >>> train = pl.DataFrame({"skin": ["red", "red", "green"], "fruit": ["plum", "plum", "lime"]})
    >>> classify_tables(train, pl.DataFrame({"skin": ["red"]}), outcome="fruit").table.columns
    ['p_lime', 'p_plum', 'action', 'expected_loss']
    """
    ids, asked = _as_names(ids), _as_names(features)
    if folded(outcome) in map(folded, asked):
        raise InputError(f"{shown(outcome)} is the outcome, so it cannot also be a feature.")
    past = read_table(train, labels=[outcome], either=asked, only=bool(asked), reading=reading)
    labelled = past.table.filter(past.table[outcome].is_not_null())
    chosen, unused = (asked, {}) if asked else _other_columns(past, outcome, ids)
    causes, codes = _causes(labelled[outcome], past.name)
    recogniser = Recogniser().update(pl.DataFrame([labelled[name] for name in chosen]), codes)
    unused |= recogniser.unused
    loss, loss_notes = loss_for(causes, loss, reading)

    fresh, carried = _read_new(new, recogniser, ids, reading)
    known = fresh.table if recogniser.needed else fresh.rows.to_frame()
    belief = recogniser.posterior(known, method)._with(values=causes)
    decision = decided(belief, loss)
    unlabelled = past.table.height - labelled.height
    notes = (
        *past.notes,
        *_unlabelled_note(past.name, outcome, unlabelled),
        *(f"Column {shown(name)} {why}, so it adds no evidence." for name, why in unused.items()),
        *loss_notes,
        *fresh.notes,
        *_blank_note(fresh, recogniser.needed),
        *_unseen_notes(fresh, recogniser),
    )
    return Classification(
        table=_answers([fresh.table[name] for name in carried], causes, belief.p, decision),
        keys=tuple(carried),
        notes=notes,
        inputs=(
            Input(past.name, "", rows=past.table.height, left_out=unlabelled),
            Input(fresh.name, "", rows=len(fresh.rows)),
        ),
        outcome=outcome,
        shares=dict(zip(causes, recogniser.prior(method).p.tolist(), strict=True)),
        numeric_features=tuple(name for name in recogniser.numbers.origins if name not in unused),
        label_features=tuple(name for name in recogniser.labels if name not in unused),
        method=method,
        decision=decision,
    )


def _as_names(names: Sequence[str] | None) -> list[str]:
    given = [names] if isinstance(names, str) else names or ()
    return list({folded(name): name for name in given}.values())


def _other_columns(
    past: WholeTable, outcome: str, ids: list[str]
) -> tuple[list[str], dict[str, str]]:
    """The features, and the columns passed over because they only number the rows."""
    others = [c for c in past.table.columns if c != outcome and folded(c) not in map(folded, ids)]
    serials = [name for name in others if _is_serial_number(past.table[name])]
    if len(serials) == len(others):
        raise InputError(f"{past.name} has no column to learn {shown(outcome)} from. Add features.")
    return [name for name in others if name not in serials], dict.fromkeys(serials, IDENTIFIER)


def _is_serial_number(column: pl.Series) -> bool:
    """Whole numbers that are named as an id and never repeat: in a sorted file they mislead."""
    if not column.dtype.is_float() or not _ID_NAME.search(column.name):
        return False
    return bool((column % 1 == 0).all()) and column.n_unique() == len(column)


def _causes(outcomes: pl.Series, table: str) -> tuple[Any, Any]:
    """The distinct causes, with numbers in numeric order, and each row's place among them."""
    column = Labels.of_series(outcomes)
    names = labels.in_order(column.names.to_frame("cause"), ["cause"])["cause"]
    if len(names) < 2:
        found = f"only {shown(names[0])}" if len(names) else "no value"
        raise InputError(
            f"Column {shown(outcomes.name)} of {table} has {found}. Give two causes or more."
        )
    return np.array(names.to_list(), object), per_row(places(column.names, names), column.codes)


def _read_new(
    new: Any, recogniser: Recogniser, ids: list[str], reading: Reading | None
) -> tuple[WholeTable, list[str]]:
    """The new rows, each feature typed as it was learned; and the names of the ids there."""
    spelled = {folded(name): name for name in recogniser.needed}
    carried = [spelled.get(folded(name), name) for name in ids]
    numbers = [name for name in recogniser.needed if name in recogniser.numbers.origins]
    text = [name for name in dict.fromkeys([*recogniser.needed, *carried]) if name not in numbers]
    only = bool(text or numbers)
    whole = read_table(
        new, labels=text, numbers=numbers, only=only, keep_empty=True, reading=reading
    )
    return whole, carried


def _answers(ids: list[pl.Series], causes: Any, p: Any, decision: Decision) -> pl.DataFrame:
    action = decision.action
    columns = [
        *(pl.Series(f"p_{cause}", chances) for cause, chances in zip(causes, p.T, strict=True)),
        pl.Series("action", list(map(str, action)), pl.String)
        if action.dtype.kind in "OU"
        else pl.Series("action", action),
        pl.Series("expected_loss", decision.expected_loss),
    ]
    taken = {column.name for column in columns}
    if clashes := [shown(column.name) for column in ids if column.name in taken]:
        raise InputError(f"The result has its own column {listed(clashes)}. Rename that id column.")
    return pl.DataFrame([*ids, *columns])


def _unlabelled_note(table: str, outcome: str, rows: int) -> list[str]:
    return [f"Left out {counted(rows, 'row')} of {table} with no {shown(outcome)}."] if rows else []


def _blank_note(fresh: WholeTable, needed: Sequence[str]) -> list[str]:
    gaps = [fresh.table[name].is_null().to_numpy() for name in needed]
    rows = fresh.rows.filter(np.all(gaps, axis=0)) if needed else fresh.rows.clear()
    if not len(rows):
        return []
    return [
        f"Every feature is missing in {counted(len(rows), 'row')} of {fresh.name} (first: row "
        f"{rows[0]:,}), so the answer there rests only on how common each cause is."
    ]


def _unseen_notes(fresh: WholeTable, recogniser: Recogniser) -> list[str]:
    notes = []
    for name in filter(recogniser.labels.__contains__, recogniser.needed):
        cells = fresh.table[name].drop_nulls()
        unseen = cells.filter(recogniser.labels[name].codes_of(Labels.of_series(cells)) < 0)
        if len(unseen):
            distinct = unseen.unique(maintain_order=True)
            examples = listed([shown(label) for label in distinct.head(5)], len(distinct))
            notes.append(
                f"In {counted(len(unseen), 'row')} of {fresh.name}, {shown(name)} has a label that "
                f"was never learned ({examples}), which counts as missing."
            )
    return notes
