"""p(cause | features), from p(cause) and p(features | cause) learned on labelled rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from priorwise.beliefs import Discrete
from priorwise.classify import features
from priorwise.classify.causes import coded_causes, merged_causes
from priorwise.classify.features import NO_LABEL, Column, Labels
from priorwise.classify.labels import LabelCounts, as_original, copies_among, log_shares
from priorwise.classify.numbers import NumberEvidence, NumberStatistics, has_number
from priorwise.errors import InputError, NoAnswerError
from priorwise.models.base import Method
from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.blocks import BLOCK_CELLS
from priorwise.numerics.checks import require, require_room
from priorwise.numerics.threads import run_all
from priorwise.tables.wording import choices_hint, shown

CONSTANT, IDENTIFIER, REPEAT = "never varies", "is an identifier", "repeats other features"


@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """The classifier itself, with no need of scikit-learn. `update` returns a new one.

    Given the cause, numeric features are jointly normal, and each label feature is
    independent of all others. A missing value and an unseen label are no evidence.

    >>> fruit = Recogniser().update([["red"], ["red"], ["green"]], ["cherry", "cherry", "lime"])
    >>> fruit.posterior([["red"], [None]]).pmf("cherry").round(3).tolist()
    [0.771, 0.6]
    """

    causes: Array = field(default_factory=lambda: np.empty(0))
    counts: Array = field(default_factory=lambda: np.empty(0))
    names: tuple[str, ...] = ()
    named: bool = False
    """Whether the features came with names, by which a dataframe's columns are matched."""
    numbers: NumberStatistics = field(default_factory=NumberStatistics)
    labels: Mapping[str, LabelCounts] = field(default_factory=dict)

    def __repr__(self) -> str:
        sizes = f"{len(self.causes):,} causes, {len(self.names):,} features"
        return f"Recogniser({sizes}, n={self.counts.sum():.0f})"

    def allowing(self, causes: Any) -> Self:
        """A recogniser that also knows of these causes, though it may have no row of them."""
        merged = merged_causes(self.causes, coded_causes(causes)[0])
        places = np.searchsorted(merged, self.causes.astype(merged.dtype))
        counts = np.zeros(len(merged))
        counts[places] = self.counts
        labels = {name: c.renumbered(places, len(merged)) for name, c in self.labels.items()}
        numbers = self.numbers.renumbered(places)
        return replace(self, causes=merged, counts=counts, numbers=numbers, labels=labels)

    @quiet
    def update(self, table: Any, causes: Any) -> Self:
        """Learn from the rows of a dataframe or an array, and the cause of each."""
        columns = self._columns(table, self.names)
        distinct, codes = coded_causes(causes)
        rows = len(next(iter(columns.values()), ()))
        if rows != len(codes) or not (rows or self.names):
            raise InputError(
                f"There are {rows:,} rows of {len(columns):,} features, and {len(codes):,} "
                "causes. Give at least one row and one feature, and a cause for each row."
            )
        if not self.names:
            self = replace(self, names=tuple(columns), named=features.has_names(table))
        if not rows:
            return self
        wider = self.allowing(distinct)
        if len(wider.causes) > len(distinct):
            codes = np.searchsorted(wider.causes, distinct)[codes]
        return wider._counting(columns, codes)

    def _counting(self, columns: dict[str, Column], causes: Array) -> Self:
        """A feature's type is settled by the first rows in which it has a value."""
        numbers, labels = {}, {}
        for name, column in columns.items():
            if name in self.numbers.origins:
                numbers[name] = features.as_numbers(column, name)
            elif name in self.labels:
                labels[name] = features.as_labels(column)
            elif isinstance(column, Labels):
                labels[name] = column
            elif has_number(column):
                numbers[name] = column
        return replace(
            self,
            counts=self.counts + np.bincount(causes, minlength=len(self.causes)),
            numbers=self.numbers.updated(numbers, causes),
            labels=self._label_counts(labels, causes),
        )

    def _label_counts(self, columns: dict[str, Labels], causes: Array) -> dict[str, LabelCounts]:
        marks = np.random.default_rng(int(self.counts.sum())).random(len(causes) if columns else 0)
        none, counts = LabelCounts(np.zeros((len(self.causes), 0))), {}

        def count(name: str) -> None:
            counts[name] = self.labels.get(name, none).updated(columns[name], causes, marks)

        run_all(count, columns, threads=len(causes) > BLOCK_CELLS)
        return {name: counts[name] for name in columns if len(counts[name].names)}

    def _columns(self, table: Any, needed: tuple[str, ...]) -> dict[str, Column]:
        """The columns by name if both sides have names, and otherwise by position."""
        if self.named and features.has_names(table):
            present = features.names_of(table)
            if absent := [name for name in needed if name not in present]:
                hint = choices_hint(absent[0], present, "columns")
                raise InputError(f"The table lacks the feature {shown(absent[0])}. {hint}")
            columns = features.columns_of(table, list(needed or present[:1]))
            return {name: columns[name] for name in needed} or columns
        columns = features.columns_of(table)
        if self.names and len(columns) != len(self.names):
            raise InputError(
                f"X has {len(columns)} features, but BayesClassifier is expecting "
                f"{len(self.names)} features as input."
            )
        return dict(zip(self.names or columns, columns.values(), strict=True))

    @cached_property
    @quiet
    def _number_evidence(self) -> NumberEvidence | None:
        return NumberEvidence.learned(self.numbers, len(self.causes))

    @cached_property
    def _telling_labels(self) -> dict[str, LabelCounts]:
        return {
            name: counts
            for name, counts in self.labels.items()
            if len(counts.names) > 1 and not counts.is_identifier
        }

    @property
    def needed(self) -> tuple[str, ...]:
        """The features that new rows must have. One that repeats another fills its gaps."""
        numbers = self._number_evidence.origins if self._number_evidence else {}
        return tuple(n for n in self.names if n in numbers or n in self._telling_labels)

    @property
    def unused(self) -> dict[str, str]:
        """The features that count for nothing of their own, each with the reason."""
        repeats = self._number_evidence.repeats if self._number_evidence else []
        idle = set(self.names).difference(self.needed)
        reasons = {name: CONSTANT for name in self.names if name in idle}
        reasons |= {name: IDENTIFIER for name, c in self.labels.items() if c.is_identifier}
        return reasons | dict.fromkeys([*repeats, *copies_among(self._telling_labels)], REPEAT)

    def prior(self, method: Method = "bayes") -> Discrete:
        """The belief about the cause of a row whose features are all missing."""
        require("method", method, method in ("bayes", "map"), 'must be "bayes" or "map"')
        if not self.names:
            raise NoAnswerError("There are no labelled rows yet. Learn from some first.")
        return Discrete.from_logs(self.causes.astype(object), log_shares(self.counts, method))

    def posterior(self, table: Any, method: Method = "bayes") -> Discrete:
        """The belief about each row's cause.

        "bayes" integrates the parameters out, and "map" plugs in their likeliest values.
        """
        return Discrete.from_logs(self.causes.astype(object), self.probabilities(table, method)[0])

    @quiet
    def probabilities(self, table: Any, method: Method = "bayes") -> tuple[Array, Array]:
        """The log of the probability of each cause (columns) for each row, and the probability."""
        prior = self.prior(method).log_p[:, None]
        columns = self._columns(table, self.needed)
        size = len(next(iter(columns.values())))
        require_room(size * len(prior), "Rows × causes", "Classify fewer rows at a time.")
        evidence = self._number_evidence
        normals = evidence.model.predictive(method) if evidence else None
        numbers = (
            {n: features.as_numbers(columns[n], n) for n in evidence.origins} if evidence else {}
        )
        labels = self._label_evidence(columns, method)
        step = max(6 * BLOCK_CELLS // max(len(numbers), len(prior) // 4, 4), 256)
        log_p, p = np.empty((len(prior), size)), np.empty((len(prior), size))

        def fill(start: int) -> None:
            rows = slice(start, start + step)
            logs = log_p[:, rows]
            logs[:] = prior
            if evidence and normals:
                logs += normals.log_densities(evidence.standardised(numbers, rows))
            for log_table, codes in labels:
                logs += log_table.take(codes[rows], axis=1)
            logs -= logs.max(axis=0)
            total = np.exp(logs, out=p[:, rows]).sum(axis=0)
            p[:, rows] /= total
            logs -= np.log(total)

        run_all(fill, range(0, size, step), threads=True)
        return log_p.T, p.T

    def _label_evidence(
        self, columns: dict[str, Column], method: Method
    ) -> list[tuple[Array, Array]]:
        """For each label feature that counts, its table of logs and each row's column in it."""
        telling = self._telling_labels
        codes = {n: c.codes_of(features.as_labels(columns[n])) for n, c in telling.items()}
        for copy, original in copies_among(telling).items():
            spare = as_original(codes.pop(copy), telling[copy], telling[original])
            codes[original] = np.where(codes[original] == NO_LABEL, spare, codes[original])
        return [(telling[name].log_table(method), codes[name]) for name in codes]
