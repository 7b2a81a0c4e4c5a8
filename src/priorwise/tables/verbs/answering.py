"""Asking a question of every group, when some groups may have no answer."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl

from priorwise.errors import NoAnswerError
from priorwise.tables.fitting import Fit
from priorwise.tables.ledger import Ledger
from priorwise.tables.result import Part, Result

_CHUNK_ROWS = 250_000


class Subject(Protocol):
    """What a verb needs of a study."""

    @property
    def ledger(self) -> Ledger: ...
    @property
    def fit(self) -> Fit: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    def regrouped(self, by: Sequence[str]) -> Subject: ...
    def allowing(self, labels: Sequence[str]) -> Subject: ...


@dataclass(frozen=True)
class Answers:
    """``value`` answers for the groups at ``members``; ``gaps`` explain the others."""

    value: Any
    members: Any
    gaps: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"No answer for {gap}" for gap in self.gaps)

    def required(self) -> Answers:
        if not len(self.members):
            raise NoAnswerError(" ".join(self.notes) or "There are no rows of data.")
        return self


def ask(question: Callable[[Any, Any], Any], fit: Fit, members: Any = None) -> Answers:
    """Call ``question(model, members)``, dropping members until all have an answer.

    ``members`` are positions in ``fit``, all by default. With two axes, a row is an
    experiment, which is dropped whole.
    """
    model = fit.model if members is None else fit.model[members]
    members = np.arange(fit.size) if members is None else members
    gaps: list[str] = []
    while len(members):
        try:
            return Answers(question(model, members), members, tuple(gaps))
        except NoAnswerError as error:
            failed = _marked(error.where, members.shape)
            gaps.append(f"{fit.named(members[failed])}: {error.reason}")
            kept = ~failed.reshape(len(members), -1).any(axis=1)
            members = members[kept]
            model = model[kept] if kept.any() else None
    return Answers(None, members, tuple(gaps))


def _marked(where: Any, shape: tuple[int, ...]) -> Any:
    """The error's mask, in the members' shape. With no mask, every member failed."""
    mask: Any = np.asarray(True if where is None else where)
    if mask.shape[:1] != shape[:1] or not mask.any():
        return np.ones(shape, bool)
    mask = mask.any(axis=tuple(range(len(shape), mask.ndim)))
    return np.broadcast_to(mask.reshape(mask.shape + (1,) * (len(shape) - mask.ndim)), shape)


def cells(columns: Mapping[str, Any], members: Any, size: int, each: int = 1) -> pl.DataFrame:
    """A table of ``each`` rows for all ``size`` groups, empty except at ``members``."""
    shape = members.shape if each == 1 else (len(members), each)
    table = pl.DataFrame([_series(name, values, shape) for name, values in columns.items()])
    if members.shape == (size,):
        return table
    rows = members.ravel() if each == 1 else (members[:, None] * each + np.arange(each)).ravel()
    source = np.full(size * each, -1)
    source[rows] = np.arange(len(rows))
    return table.select(pl.all().gather(pl.Series(source).replace(-1, None)))


def joined(found: Sequence[tuple[Any, Mapping[str, Any]]], size: int) -> pl.DataFrame:
    """`cells` for several batches of members, each with its own columns."""
    members = np.concatenate([positions.ravel() for positions, _ in found])
    columns = {
        name: np.concatenate([np.ravel(values[name]) for _, values in found])
        for name in found[0][1]
    }
    return cells(columns, members[:, None], size)


def _series(name: str, values: Any, shape: tuple[int, ...]) -> pl.Series:
    array = np.asarray(values)
    flat = (
        array.ravel() if array.size == math.prod(shape) else np.broadcast_to(array, shape).ravel()
    )
    if flat.dtype == object:
        return pl.Series(name, flat.tolist(), strict=False)
    return pl.Series(name, flat, nan_to_null=True)


def labelled(name: str, labels: Sequence[Any], groups: int) -> pl.DataFrame:
    """A column that lists ``labels`` once for each group. Its chunks share their memory."""
    column = pl.Series(name, list(labels), strict=False)
    each = max(min(groups, _CHUNK_ROWS // len(labels)), 1)
    chunk = column[np.tile(np.arange(len(labels), dtype=np.uint32), each)]
    chunks = pl.concat([chunk] * max(math.ceil(groups / each), 1), rechunk=False)
    return chunks.head(groups * len(labels)).to_frame()


def repeated(table: pl.DataFrame, times: int) -> pl.DataFrame:
    """Each row so many times over."""
    if times == 1:
        return table
    if all(column.dtype == pl.Int64 and not column.has_nulls() for column in table):
        return pl.DataFrame({column.name: column.to_numpy().repeat(times) for column in table})
    return table[np.arange(table.height, dtype=np.uint32).repeat(times)]


def limits_of(belief: Any, mass: float, hdi: bool) -> dict[str, Any]:
    low, high = belief.hdi(mass) if hdi else belief.interval(mass)
    return {"low": low, "high": high}


def result(
    verb: str,
    study: Subject,
    columns: Sequence[pl.DataFrame],
    notes: Sequence[str],
    parts: Sequence[Part],
    groups: pl.DataFrame | None = None,
    **options: Any,
) -> Result:
    """Put each group's labels before its rows of ``columns``."""
    answers = [column for table in columns for column in table]
    groups = study.fit.groups if groups is None else groups
    if groups.width and groups.height != len(answers[0]):
        groups = repeated(groups, len(answers[0]) // groups.height)
    # A group column may share its name with one of the answer's.
    taken = {column.name for column in answers}
    labels = [c.alias(f"{c.name}_group") if c.name in taken else c for c in groups]
    table = pl.DataFrame([*labels, *answers])
    all_notes = tuple(dict.fromkeys([*study.notes, *notes]))
    keys = tuple(column.name for column in labels)
    return Result(verb, table, keys, all_notes, study.ledger, study.fit, tuple(parts), options)
