"""Interpolation from nodes to finer points, and its transpose, which gathers mass back."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from priorwise.numerics.arrays import Array


@dataclass(frozen=True)
class Stencil:
    """Lagrange interpolation: for each point (columns), some nodes and the share of each."""

    nodes: Array
    shares: Array

    @classmethod
    def of(cls, nodes: Array, points: Array, size: int) -> Self:
        size = min(size, len(nodes))
        first = (np.searchsorted(nodes, points) - size // 2).clip(0, len(nodes) - size)
        index = first + np.arange(size)[:, None]
        near, shares = nodes[index], np.ones(index.shape)
        for i, j in zip(*np.nonzero(~np.eye(size, dtype=bool)), strict=True):
            shares[i] *= (points - near[j]) / (near[i] - near[j])
        return cls(index, shares)

    def replaced(self, points: Any, smaller: Self) -> Self:
        """This stencil, with a smaller one at some points."""
        spare = [(0, len(self.nodes) - len(smaller.nodes)), (0, 0)]
        nodes = np.where(points, np.pad(smaller.nodes, spare, "edge"), self.nodes)
        return type(self)(nodes, np.where(points, np.pad(smaller.shares, spare), self.shares))

    def at(self, heights: Array) -> Array:
        return np.asarray((self.shares * heights[self.nodes]).sum(axis=0))

    def gathered(self, masses: Array, count: int) -> Array:
        return np.bincount(self.nodes.ravel(), (self.shares * masses).ravel(), count)
