"""What the labels in an outcome column stand for: a success, a category, or no value."""

from collections.abc import Sequence

import polars as pl

from priorwise.errors import InputError
from priorwise.numerics.arrays import Array
from priorwise.tables.aggregation import Pass
from priorwise.tables.catalogue import Entry
from priorwise.tables.numbering import numbered
from priorwise.tables.reading import labels
from priorwise.tables.wording import choices_hint, nearest, shown

_NOT_YES_OR_NO = (
    "is neither yes nor no. Name the label that counts as a success with --success, "
    "or the column of trials with --trials."
)


def are_yes_or_no(text: pl.Series) -> pl.Series:
    return labels.truth(text).is_not_null() | labels.is_among(text, labels.MISSING)


def distinct_outcomes(rows: pl.DataFrame) -> tuple[pl.Series, Array]:
    """The labels in the outcome column, and each row's place among them."""
    found, places = numbered(rows, ["outcome"])
    read = found.to_series()
    return read.cast(pl.String) if read.dtype == pl.Enum else read, places


def meanings_of(
    read: pl.Series,
    reader: Pass,
    entry: Entry,
    outcomes: Sequence[str] | None,
    success_is_known: bool = True,
) -> pl.Series:
    """What each label stands for: a tidy label, or 1 or 0. Null if it is missing.

    ``outcomes`` are the only labels allowed, if hypotheses list them.
    """
    text, success = labels.as_text(labels.tidied(read)), reader.columns.success

    def refuse(wrong: pl.Series, fault: str) -> None:
        if wrong.any():
            raise reader.label_error(read.filter(wrong).sort()[0], fault)

    is_error = text.str.contains(labels.SPREADSHEET_ERROR)
    refuse(is_error, "is a spreadsheet error. Correct it, or leave the cell empty.")
    missing = labels.is_among(text, labels.MISSING)
    if outcomes is not None:
        known = labels.as_listed(text, outcomes)
        unknown = known.is_null() & ~missing
        if unknown.any():
            hint = choices_hint(text.filter(unknown).min(), outcomes, "outcomes")  # type: ignore[arg-type]
            refuse(unknown, f"is not an outcome of the hypotheses. {hint}")
        return known
    if entry.outcomes == "labels":
        return text.set(labels.is_among(text, labels.NO_LABEL), None)
    if success is None:
        refuse(~are_yes_or_no(text), _NOT_YES_OR_NO)
        return labels.truth(text)
    is_success = labels.as_listed(text, [success]).is_not_null()
    if not success_is_known and not is_success.any():
        _refuse_misspelled(success, text.filter(~missing).sort().to_list(), reader)
    return is_success.cast(pl.Float64).set(missing & ~is_success, None)


def _refuse_misspelled(success: str, others: list[str], reader: Pass) -> None:
    """Data may hold nothing but failures, under one label that is unlike the success."""
    if len(others) > 1 or nearest(success, others):
        raise InputError(
            f"--success {shown(success)} is never in column "
            f"{shown(reader.columns.outcome)} of {reader.source.name}. "
            + choices_hint(success, others, "labels")
        )
