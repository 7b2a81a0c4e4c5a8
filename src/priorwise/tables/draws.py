"""Posterior draws made elsewhere, standing where a model would."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from priorwise.beliefs import Draws
from priorwise.errors import NoAnswerError
from priorwise.numerics.arrays import Array
from priorwise.tables import limits


@dataclass(frozen=True, eq=False)
class DrawsModel:
    """Draws on the last axis. A group with fewer than the others has zero weights."""

    values: Array
    weights: Array

    name: ClassVar = "draws"
    quantity: ClassVar = "value"
    prior: ClassVar = None
    next_size: ClassVar = None

    @classmethod
    def from_rows(cls, rows: pl.DataFrame, groups: int) -> "DrawsModel":
        """``rows`` hold each draw's ``member``, ``outcome`` and ``count``, in order."""
        member = rows["member"].to_numpy()
        lengths = np.bincount(member, minlength=groups)
        longest = int(lengths.max(initial=1))
        subject, remedy = "The table of groups by draws", "Thin the draws."
        limits.refuse_above(limits.TALLY_CELLS, groups * longest, subject, "cells", remedy)
        draws, counts = rows["outcome"].to_numpy(), rows["count"].to_numpy()
        if len(draws) == groups * longest:
            return cls(draws.reshape(groups, longest), counts.reshape(groups, longest))
        starts = np.cumsum(lengths) - lengths
        place = np.arange(len(member)) - starts[member]
        # Padding repeats a real draw, so that it cannot widen the group's range.
        padding = np.append(draws, 0.0)[starts]
        values, weights = (
            padding.repeat(longest).reshape(-1, longest),
            np.zeros((groups, longest)),
        )
        values[member, place] = draws
        weights[member, place] = counts
        return cls(values, weights)

    def __getitem__(self, index: Any) -> "DrawsModel":
        return DrawsModel(self.values[index], self.weights[index])

    @property
    def posterior(self) -> Draws:
        if self.weights.size and (self.weights == 1).all():
            return Draws(self.values)
        empty = ~self.weights.any(axis=-1)
        if empty.any():
            raise NoAnswerError("there are no draws.", where=empty)
        used = self.weights.reshape(-1, self.weights.shape[-1]).any(axis=0)
        values, weights = self.values[..., used], self.weights[..., used]
        return Draws(values, None if (weights == 1).all() else weights)

    def predictive(self) -> Draws:
        """Draws of a next value are their own prediction."""
        return self.posterior

    def estimate(self, method: str) -> Any:
        """The mode for ``"map"``. Draws say nothing of the likelihood alone."""
        unknown = np.full(self.values.shape[:-1], np.nan)
        return self.posterior.mode() if method == "map" else unknown
