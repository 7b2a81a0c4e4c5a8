"""A verb's answer, with all that a screen, a chart or a report needs to explain it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from priorwise.decisions import ZeroOneLoss
from priorwise.tables.fitting import Fit
from priorwise.tables.inputs import Input
from priorwise.tables.ledger import Ledger, Recipe


@dataclass(frozen=True)
class Part:
    """The objects behind some of a result's rows.

    ``members`` holds positions in ``Result.fit``, in the batch shape of ``belief``:
    groups, or experiments by arms. ``answer`` is the decision, comparison or plan.
    """

    members: Any
    belief: Any
    answer: Any = None


@dataclass(frozen=True)
class Result:
    """``table`` is the answer, and its first columns, ``keys``, name the group.

    ``parts`` cover the groups that have an answer. There is one part, except that
    experiments with different numbers of arms each go in a part of their own size.
    ``options`` are the verb's settings, such as ``loss``, ``on`` and ``mass``.
    ``notes`` include those from reading the data.
    """

    verb: str
    table: pl.DataFrame
    keys: tuple[str, ...]
    notes: tuple[str, ...]
    ledger: Ledger
    fit: Fit
    parts: tuple[Part, ...]
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def model(self) -> Any:
        """The model, with a member for each row of ``fit.groups``."""
        return self.fit.model

    @property
    def recipe(self) -> Recipe:
        """The columns, the model's name and the prior as they were asked for."""
        return self.ledger.recipe

    @property
    def origins(self) -> dict[str, str]:
        """For each column of labels, the data's column that they are from."""
        origins = dict(zip(self.keys, self.fit.groups.columns, strict=False))
        if self.recipe.model == "categorical":
            origins["outcome"] = self.recipe.columns.outcome
            if self.options.get("on") == "next" and isinstance(self.options["loss"], ZeroOneLoss):
                origins["action"] = self.recipe.columns.outcome
        return origins

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.ledger.inputs
