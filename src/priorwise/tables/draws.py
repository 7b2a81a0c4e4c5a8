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
    def from_rows(cls, rows: pl.DataFrame, groups: int) -> DrawsModel:
        """``rows`` hold each draw's ``member``, ``outcome`` and ``count``."""
        member = rows["member"].to_numpy()
        lengths = np.bincount(member, minlength=groups)
        longest = int(lengths.max(initial=1))
        subject, remedy = "The table of groups by draws", "Thin the draws."
        limits.refuse_above(limits.TALLY_CELLS, groups * longest, subject, "cells", remedy)
        draws, counts = rows["outcome"].to_numpy(), rows["count"].to_numpy()
        if (order := _by_member(member)) is not None:
            draws, counts = draws.take(order), counts if (counts == 1).all() else counts.take(order)
        if len(draws) == groups * longest:
            return cls(draws.reshape(groups, longest), counts.reshape(groups, longest))
        member, starts = np.arange(groups).repeat(lengths), np.cumsum(lengths) - lengths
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

    def __getitem__(self, index: Any) -> DrawsModel:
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


def _by_member(member: Array) -> Array | None:
    """The rows member by member, each member's in their own order; None if they are so already."""
    if (member[1:] >= member[:-1]).all():
        return None
    # With its row in the low bits, a plain sort does what a stable one would, and much sooner.
    keys = member.astype(np.int64) << 32
    keys |= np.arange(len(member), dtype=np.uint32)
    keys.sort()
    keys &= 2**32 - 1
    return np.asarray(keys)
