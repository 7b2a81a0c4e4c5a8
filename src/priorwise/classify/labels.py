"""What a label feature says about the cause: one categorical model for each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from priorwise.classify.features import NO_LABEL, Labels, per_row, places
from priorwise.models import CategoricalModel
from priorwise.models.base import Method
from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.checks import require_room
from priorwise.tables.reading.labels import as_listed, truth

FEWEST_IDENTIFIERS = 10
NEVER = -1e5
"""Stands for log 0, so that where MAP rules out every cause, those ruled out least often win."""


@dataclass(frozen=True)
class LabelCounts:
    """How often each of ``names`` (columns) came with each cause (rows).

    ``marks`` sums a random number over each label's rows. Two features have the same
    marks only if one is a copy of the other, under any spelling.
    """

    counts: Array
    names: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    marks: Array = field(default_factory=lambda: np.empty(0))

    def renumbered(self, places: Array, causes: int) -> Self:
        """The same counts, with each cause at its new place among ``causes``."""
        counts = np.zeros((causes, len(self.names)))
        counts[places] = self.counts
        return replace(self, counts=counts)

    def updated(self, column: Labels, causes: Array, row_marks: Array) -> Self:
        """Add rows."""
        size, width = len(self.counts), len(column.names) + 1
        require_room(size * (len(self.names) + width), "Causes × labels", "Drop that feature.")
        codes = np.subtract(column.codes, NO_LABEL, dtype=np.intp)
        new_marks = np.bincount(codes, row_marks, width)[1:]
        codes *= size
        codes += causes
        new_counts = np.bincount(codes, minlength=size * width).reshape(width, size)[1:].T
        seen = np.flatnonzero(new_counts.any(axis=0))
        new_names = column.names.gather(seen)
        names = pl.concat([self.names, new_names]).unique(maintain_order=True)
        added, place = len(names) - len(self.names), places(new_names, names)
        counts, marks = np.pad(self.counts, [(0, 0), (0, added)]), np.pad(self.marks, (0, added))
        counts[:, place] += new_counts[:, seen]
        marks[place] += new_marks[seen]
        return type(self)(counts, names, marks)

    @property
    def is_identifier(self) -> bool:
        """Whether no label was seen twice, in more rows than there are causes to name."""
        many = len(self.names) >= max(FEWEST_IDENTIFIERS, len(self.counts) + 1)
        return many and bool(self.counts.sum() == len(self.names))

    def log_table(self, method: Method) -> Array:
        """log p(label | cause), and a last column of zeros for a label that is no evidence."""
        return np.pad(log_shares(self.counts, method), [(0, 0), (0, 1)])

    def codes_of(self, column: Labels) -> Array:
        """Each row's column in `log_table`."""
        text = column.names
        if len(self.names) == 2 and not truth(self.names).has_nulls():
            text = as_listed(text, self.names.to_list())
        if text.equals(self.names):
            return column.codes
        found = places(text, self.names)
        if (found == NO_LABEL).any():
            found = np.where(found == NO_LABEL, self._in_any_case(text), found)
        return per_row(found, column.codes)

    def _in_any_case(self, text: pl.Series) -> Array:
        """The place of the one known label, if just one, that differs from each only in case."""
        known = self.names.str.to_lowercase()
        return places(text.str.to_lowercase(), known.set(known.is_duplicated(), None))


@quiet
def log_shares(counts: Array, method: Method) -> Array:
    """The log probability that each label (last axis) comes next, under a flat prior."""
    if counts.shape[-1] == 1:
        return np.zeros(counts.shape)
    # With no counts every set of shares is a mode, and equal ones are the fair choice.
    counts = counts + ~counts.any(axis=-1, keepdims=True)
    model = CategoricalModel(range(counts.shape[-1])).update(counts=dict(enumerate(counts.T)))
    return np.asarray(np.maximum(model.predictive(method).log_p, NEVER))


def copies_among(features: Mapping[str, LabelCounts]) -> dict[str, str]:
    """The features that group the rows exactly as an earlier one does, each with that one."""
    first: dict[bytes, str] = {}
    originals = {
        name: first.setdefault(np.sort(counts.marks).tobytes(), name)
        for name, counts in features.items()
    }
    return {name: original for name, original in originals.items() if name != original}


def as_original(codes: Array, copy: LabelCounts, original: LabelCounts) -> Array:
    """A copy's codes, as those of the feature that it copies."""
    counterpart = np.empty(len(copy.marks), np.intp)
    counterpart[np.argsort(copy.marks)] = np.argsort(original.marks)
    return per_row(counterpart, codes)
