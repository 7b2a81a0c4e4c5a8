"""Groups as the arms of experiments, which may have different numbers of arms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from priorwise.errors import InputError, NoAnswerError
from priorwise.numerics.checks import numbers
from priorwise.tables.fitting import Fit
from priorwise.tables.reading import labels
from priorwise.tables.reading.header import folded
from priorwise.tables.request import group_columns
from priorwise.tables.verbs.answering import Answers, Subject, ask
from priorwise.tables.wording import choices_hint, shown


@dataclass(frozen=True)
class Experiments:
    """``study`` is grouped with the arm last, so an experiment's arms are adjacent."""

    study: Subject
    starts: Any
    lengths: Any

    @classmethod
    def of(cls, study: Subject, arm: str | None, by: str | Sequence[str] | None) -> Experiments:
        """The other group columns tell the experiments apart, unless ``by`` does."""
        grouped = study.ledger.recipe.columns.by
        if arm is None and len(grouped) != 1:
            raise InputError("Name the column that holds the arms with --arm.")
        arm = grouped[0] if arm is None else arm
        if study.ledger.recipe.model == "categorical":
            raise InputError(
                "Labels have no order, so no arm is best. Name the label that counts "
                "as a success with --success."
            )
        others = grouped if by is None else group_columns(by, None)
        study = study.regrouped([*(c for c in others if folded(c) != folded(arm)), arm])
        keys = study.fit.groups[:, :-1]
        starts = np.zeros(min(1, study.fit.size), int)
        if keys.width:
            unnamed = (key.alias("key") for key in keys)  # a user's name might read as a pattern
            changes = [key[1:].ne_missing(key[:-1]).to_numpy() for key in unnamed]
            starts = np.r_[starts, 1 + np.flatnonzero(np.logical_or.reduce(changes))]
        lengths = np.diff(starts, append=study.fit.size)
        if not (lengths > 1).any():
            raise NoAnswerError(
                f"There is nothing to choose between: {shown(arm)} never has two arms "
                "in one experiment."
            )
        return cls(study, starts, lengths)

    @property
    def arms(self) -> pl.Series:
        return self.study.fit.groups.to_series(-1)

    def ask(self, question: Callable[[Any, Any], Any]) -> tuple[list[Answers], list[str]]:
        """Answers for experiments of one size at a time, and notes on the others."""
        fit, alone = self.study.fit, self.starts[self.lengths == 1]
        notes = [f"No answer for {fit.named(alone)}: it has no rival."] if len(alone) else []
        found = []
        for length in np.unique(self.lengths[self.lengths > 1]):
            members = self.starts[self.lengths == length, None] + np.arange(length)
            if fit.model.name == "draws":
                _refuse_unpaired(fit, members)
            answers = ask(question, fit, members)
            notes += answers.notes
            found += [answers] if len(answers.members) else []
        if not found:
            raise NoAnswerError(" ".join(notes))
        return found, notes

    def is_arm(self, label: Any, flag: str) -> Any:
        """Which groups are the arm called ``label``."""
        text = labels.as_text(self.arms)
        known = text.drop_nulls().unique(maintain_order=True).to_list()
        found = labels.as_listed(pl.Series([str(label)]), known).item()
        if found is None:
            hint = choices_hint(str(label), known, "arms")
            raise InputError(f"{flag} {shown(label)} is not an arm. {hint}")
        return (text == found).fill_null(False).to_numpy()

    def costs(self, costs: Any) -> Any:
        """Each group's cost, from one number, a mapping, or a list in the arms' order."""
        if not isinstance(costs, Mapping):
            if not np.ndim(costs):
                return np.full(len(self.arms), costs)
            distinct = self.arms.unique().to_frame()
            names = labels.in_order(distinct, distinct.columns).to_series()
            if len(costs) != len(names):
                raise InputError(
                    f"There are {len(costs)} costs for {len(names)} arms. "
                    "Give each arm's cost by its name."
                )
            costs = dict(zip(names, costs, strict=True))
        each = np.zeros(len(self.arms), object)
        for label, cost in costs.items():
            each[self.is_arm(label, "--costs")] = cost
        return np.asarray(numbers("costs", each.tolist()))


def _refuse_unpaired(fit: Fit, members: Any) -> None:
    draws = (fit.model.weights > 0).sum(axis=-1)[members]
    uneven = members[(draws != draws[:, :1]).any(axis=1)]
    if len(uneven):
        raise InputError(
            "Draw j of each arm belongs together, so arms need the same number of "
            f"draws. These differ: {fit.named(uneven[0])}."
        )
