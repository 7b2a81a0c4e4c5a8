"""A posterior summary of very many groups, read from a series in their two statistics.

The series is fitted to the exact summary at a few hundred points, so its cost does not
grow with groups × nodes. Groups that it does not reach are left to the caller.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from priorwise.beliefs import Beta, Gamma, Normal
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.statistics import Moments, Sums
from priorwise.numerics.arrays import Array, Real
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.chebyshev import Surface

TOLERANCE = 3e-6  # of a posterior deviation, for each term left out
TILE_WIDTH = 3.5
MAX_TILES = 8  # on an axis
GROUPS_A_TILE = 800  # fewer are quicker to solve than to fit
SAMPLED = 4000

POINT, SIZE = "point", "size"
OUTPUTS = {
    "_mean": (POINT,),
    "_variance": (SIZE,),
    "_quantile": (POINT,),
    "_interval": (POINT, POINT),
    "_shortest": (POINT, POINT),
    "_summit": (POINT,),
    "_split": (POINT, SIZE),
}
"""The numbers that each formula returns. Any flag of a tie comes after them."""


class Chart:
    """Coordinates for groups: the sharpness and the centre of a reference posterior.

    The reference prior is weaker than every node's, so that any point of the chart gives
    valid posteriors, even one that no data could reach.
    """

    def __init__(self, nodes: OneParameterModel, weights: Array, statistics: Any) -> None:
        self.nodes, self.statistics = nodes, statistics
        self.weakest = _weakest(nodes.prior)
        variances = nodes.prior.variance()
        self.middle = nodes.prior[abs(variances - weights @ variances).argmin()]
        sample = statistics[:: max(len(statistics) // SAMPLED, 1)]
        self.edges = [_edges(values) for values in self._coordinates(sample)]

    @property
    def pays(self) -> bool:
        """Whether there are enough groups for the tiles that they cover."""
        tiles = np.prod([len(axis) - 1 for axis in self.edges])
        return bool(len(self.statistics) >= GROUPS_A_TILE * tiles)

    def _posterior(self, prior: Any, statistics: Any) -> Any:
        return self.nodes._with(prior=prior, statistics=statistics)._conjugate_posterior()

    def _coordinates(self, statistics: Any) -> tuple[Array, Array]:
        belief = self._posterior(self.weakest, statistics)
        if isinstance(belief, Beta):
            return np.log(belief.a + belief.b), np.log(belief.a / belief.b)
        if isinstance(belief, Gamma):
            return np.log(belief.rate), np.log(belief.shape / belief.rate)
        return -2 * np.log(belief.sigma), (belief.mu - self.weakest.mu) / (2 * self.weakest.sigma)

    def _statistics_at(self, sharpness: Array, centre: Array) -> Any:
        prior, size = self.weakest, np.exp(sharpness)
        if isinstance(prior, Beta):
            return Sums(size / (1 + np.exp(-centre)) - prior.a, size - prior.a - prior.b)
        if isinstance(prior, Gamma):
            return Sums(size * np.exp(centre) - prior.shape, size - prior.rate)
        weight = size - prior.sigma**-2
        return Moments(1.0, weight, prior.mu + 2 * prior.sigma * centre * size / weight)

    def read(
        self, exact: Callable[[Any], tuple[Array, ...]], kinds: tuple[str, ...]
    ) -> list[Array]:
        """What ``exact(statistics)`` would give each group, or NaN."""

        def scaled(sharpness: Array, centre: Array) -> list[Array]:
            statistics = self._statistics_at(sharpness, centre)
            anchor = self._posterior(self.middle, statistics)
            return [
                anchor.offset(value) / _width(anchor) if kind == POINT else np.log(value)
                for kind, value in zip(kinds, exact(statistics), strict=False)
            ]

        def block(statistics: Any) -> tuple[Array, ...]:
            anchor = self._posterior(self.middle, statistics)
            return tuple(
                anchor.point(value * _width(anchor)) if kind == POINT else np.exp(value)
                for kind, value in zip(kinds, surface(*self._coordinates(statistics)), strict=True)
            )

        surface = Surface(scaled, self.edges, len(kinds), lambda _: TOLERANCE)
        return list(blockwise(block, self.statistics, threads=False))


def _weakest(priors: Any) -> Any:
    if isinstance(priors, Normal):
        return priors[priors.sigma.argmax()]
    return priors._with(**{name: values.min() for name, values in priors.arguments().items()})


def _width(belief: Any) -> Real:
    """The deviation of the belief's offset."""
    if isinstance(belief, Normal):
        return 1.0
    a, b = belief.kernel.shapes
    return np.sqrt(1 / a + 1 / b)


def _edges(values: Array) -> list[float]:
    margin = 0.01 * np.ptp(values) + 1e-12 * (1 + abs(values[0]))
    low, high = values.min() - margin, values.max() + margin
    return list(np.linspace(low, high, min(int((high - low) / TILE_WIDTH) + 1, MAX_TILES) + 1))
