"""One parameter's side of the grid: listed values, or nodes that can be made finer."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from priorwise.beliefs import Discrete, Grid, as_belief
from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.grid import trapezoid_weights
from priorwise.errors import InputError
from priorwise.models.custom.stencil import Stencil
from priorwise.models.weighing import level_ties
from priorwise.numerics.arrays import Array
from priorwise.numerics.special import normal_levels

FINE_POINTS = 4096
"""The widest cell is cut as if the whole range had so many."""
MAX_FINE_POINTS = 32_768
STENCIL = 6
MARGIN = 3
CONFINED_NODES = 64

_GRADINGS = 60
_CROWDED = 1e-7
_LEVELS = normal_levels(np.linspace(-7, 7, 29))
_BEYOND = 2.0 ** np.arange(1, 7)


@dataclass(frozen=True)
class ListedAxis:
    """The values of a `Discrete` prior, over which a sum is exact."""

    prior: Discrete

    @property
    def values(self) -> Array:
        return self.prior.values

    def inside(self, values: Array) -> Array:
        return values

    @property
    def log_weights(self) -> Array:
        return self.prior.log_p

    def log_prior(self, values: Any) -> Any:
        return self.prior.logpmf(values)

    def flattened(self) -> Self:
        return type(self)(self.prior.reweighted(np.zeros(len(self.values))))

    def marginal(self, log_likelihood: Array) -> Discrete:
        return self.prior.reweighted(level_ties(self.prior.log_p + log_likelihood))


@dataclass(frozen=True)
class FineAxis:
    """Nodes at some ``steps`` of a ruler that cuts each cell between ``knots`` in ``parts``.

    Only the likelihood is sampled at the nodes. It is interpolated on to far finer points,
    where it meets the prior itself, so the prior's corners and edges cost no accuracy.
    Where steps are left out, the posterior has been found to be nothing.
    """

    prior: Continuous
    support: tuple[float, float]
    knots: Array
    parts: int
    steps: Array
    stride: int = 1
    """The likelihood is taken at every node, or at every other one to gauge the error."""

    @property
    def last_step(self) -> int:
        return (len(self.knots) - 1) * self.parts

    @cached_property
    def used(self) -> Array:
        """The positions in ``steps`` at which the likelihood is taken."""
        return np.unique(np.r_[0 : len(self.steps) : self.stride, len(self.steps) - 1])

    @cached_property
    def values(self) -> Array:
        return self._at(self.steps[self.used])

    def _at(self, steps: Array) -> Array:
        return np.asarray(np.interp(steps, self.parts * np.arange(len(self.knots)), self.knots))

    def inside(self, values: Array) -> Array:
        """The values, a hair inside the ends, which have no mass and may have no likelihood."""
        ends, inner = self.knots[[0, -1]], self.knots[[1, -2]]
        hairs = np.maximum(1e-13 * abs(inner - ends), np.spacing(abs(ends)))
        return np.asarray(np.clip(values, ends[0] + hairs[0], ends[1] - hairs[1]))

    def log_prior(self, values: Any) -> Any:
        return self.prior.logpdf(values)

    def flattened(self) -> Self:
        """The same nodes, all equally likely."""
        return replace(self, prior=Grid(self.knots, 1 / trapezoid_weights(self.knots)))

    def is_cut_short(self, value: float) -> bool:
        """Whether the value is on an end of the knots beyond which the parameter may go."""
        low, high = self.support
        return bool(low < self.knots[0] >= value or high > self.knots[-1] <= value)

    def around(self, live: Array, reach: int) -> Array:
        """The steps within ``reach`` of those that are ``live``."""
        steps = self.steps[live]
        breaks = np.flatnonzero(np.diff(steps) > 2 * reach)
        firsts, lasts = steps[np.r_[0, breaks + 1]] - reach, steps[np.r_[breaks, -1]] + reach
        starts = firsts.clip(min=0)
        sizes = lasts.clip(max=self.last_step) + 1 - starts
        return np.asarray(
            np.repeat(starts + sizes - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        )

    def between(self, low: float, high: float) -> FineAxis:
        """An axis of about as many nodes, for a parameter that cannot leave this range."""
        support = max(low, self.support[0]), min(high, self.support[1])
        ends = np.clip([low, high], *self.knots[[0, -1]])
        clear = np.minimum(self.knots - ends[0], ends[1] - self.knots) > 0
        knots = np.r_[ends[0], self.knots[clear], ends[1]]
        return _fine_axis(self.prior, support, knots, min(self.last_step, CONFINED_NODES))

    def bisected(self) -> Self:
        middles = 2 * self.steps[:-1][np.diff(self.steps) == 1] + 1
        return replace(self, parts=2 * self.parts, steps=np.sort(np.r_[2 * self.steps, middles]))

    @cached_property
    def _fine(self) -> tuple[Array, Array]:
        """The fine points, and the log of the prior's density at each."""
        nodes = self._at(self.steps)
        widths = np.diff(nodes)[np.diff(self.steps) == 1]
        wanted = round(FINE_POINTS * widths.max() / widths.sum())
        parts = max(min(max(wanted, 2), MAX_FINE_POINTS // len(nodes)), 1)
        inner = nodes[:-1, None] + np.diff(nodes)[:, None] * (np.arange(parts) / parts)
        points = np.r_[inner.ravel(), nodes[-1]]
        in_gap = np.repeat(np.diff(self.steps) > 1, parts)
        logs = self._log_density(points)
        return points, np.where(np.r_[in_gap, False] | np.r_[False, in_gap], -np.inf, logs)

    def _log_density(self, points: Array) -> Array:
        """Where the cdf has digits to spare it gives each point's mass, which a pole needs."""
        logs: Array = self.prior.logpdf(self.inside(points))
        if isinstance(self.prior, Grid):
            return logs
        edges = np.r_[points[0], (points[1:] + points[:-1]) / 2, points[-1]]
        masses, widths = np.diff(self.prior.cdf(edges)), trapezoid_weights(points)
        return np.where(masses > 1e-7, np.log(masses / widths), logs)

    @cached_property
    def _stencils(self) -> tuple[Stencil, Stencil]:
        """Straight and curved interpolation from the nodes to the fine points."""
        straight, curved = (Stencil.of(self.values, self._fine[0], size) for size in (2, STENCIL))
        swings = ~(abs(curved.shares).sum(axis=0) < 4)  # as it does among uneven nodes
        return straight, curved.replaced(swings, straight)

    @cached_property
    def log_weights(self) -> Array:
        """The log of the prior mass that each node stands for."""
        points, log_density = self._fine
        top = log_density.max()
        masses = np.nan_to_num(np.exp(log_density - top)) * trapezoid_weights(points)
        (straight, curved), count = self._stencils, len(self.values)
        is_void = straight.gathered(masses, count) == 0
        # Beside a sharp change of the prior or the spacing, curves can give negative weights.
        while True:
            weights = curved.gathered(masses, count)
            unfit = np.where(is_void, weights != 0, weights < 0)
            if not unfit.any():
                return np.asarray(top + np.log(weights))
            curved = curved.replaced(unfit[curved.nodes].any(axis=0), straight)

    def marginal(self, log_likelihood: Array) -> Grid:
        """A log likelihood is nearly a parabola, but at a cliff only a straight line is safe."""
        (points, log_density), (straight, curved) = self._fine, self._stencils
        logs = log_likelihood - log_likelihood[self.log_weights > -np.inf].max()
        smooth = curved.at(logs)
        is_smooth = abs(smooth - straight.at(logs)) < 0.25
        plain = np.logaddexp(*(np.log(straight.shares) + logs[straight.nodes]))
        heights = np.where(is_smooth, smooth, plain) + log_density
        return Grid.from_table(points, np.exp(heights - heights.max()))


type Axis = ListedAxis | FineAxis


def axis_of(name: str, prior: Any, least_nodes: int) -> Axis:
    """The first axis for a prior: its own points, cut finer if they are few."""
    belief = as_belief(prior) if hasattr(prior, "cdf") else prior
    if not isinstance(belief, Discrete | Continuous) or belief.batch_shape or not belief.is_proper:
        raise InputError(
            f"The prior of `{name}` must be one Discrete, Grid or other proper continuous "
            f"belief, not {prior!r}."
        )
    if isinstance(belief, Discrete):
        return ListedAxis(belief)
    knots = np.unique(belief.points if isinstance(belief, Grid) else _knots(belief))
    return _fine_axis(belief, belief.support(), knots, least_nodes)


def _fine_axis(
    prior: Continuous, support: tuple[float, float], knots: Array, least_nodes: int
) -> FineAxis:
    knots = _graded(knots)
    parts = -(-least_nodes // (len(knots) - 1))
    return FineAxis(prior, support, knots, parts, np.arange((len(knots) - 1) * parts + 1))


def _graded(knots: Array) -> Array:
    """Halve each cell that dwarfs a neighbour, so that one spacing suits a whole posterior."""
    for _ in range(_GRADINGS):
        widths = np.diff(knots)
        neighbours = np.minimum(np.r_[np.inf, widths[:-1]], np.r_[widths[1:], np.inf])
        wide = widths > 4.5 * neighbours
        if not wide.any():
            break
        knots = np.union1d(knots, (knots[:-1] + widths / 2)[wide])
    return knots


def _knots(prior: Continuous) -> Array:
    """Quantiles, and then growing steps for data that contradict the prior."""
    middle = prior._quantiles(_LEVELS, _LEVELS[::-1])
    below = middle[0] - (middle[1] - middle[0]) * _BEYOND
    above = middle[-1] + (middle[-1] - middle[-2]) * _BEYOND
    knots = np.r_[below, middle, above].clip(*prior.support())
    knots = np.unique(knots[np.isfinite(knots)])
    # Beside a pole, quantiles crowd too closely for floats to hold nodes between them.
    gaps = np.minimum(np.diff(knots, prepend=-np.inf), np.diff(knots, append=np.inf))
    crowded = gaps < _CROWDED * np.minimum(abs(knots), middle[-1] - middle[0])
    crowded[[0, -1]] = False
    return np.asarray(knots[~crowded])
