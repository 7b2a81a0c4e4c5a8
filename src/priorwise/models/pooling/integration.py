"""The posterior of a prior's location and spread, as the fewest nodes that will do.

A fine grid comes first. Smaller Gaussian rules are then tried against it, on the groups
that the prior moves most and on a group with no data.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy

from priorwise.beliefs.transformed import Transformed
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.pooling.populations import Population
from priorwise.models.pooling.ridge import ROUGHLY, Peaks, Ridge
from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.gauss import gauss_rule
from priorwise.numerics.special import LOG_SQRT_2PI

TOLERANCE = 5e-5  # of a posterior deviation
KEPT_NATS = 21.0
ROW_STEP = 0.2
STRAIGHT = 3.0  # deviations of u with even steps; further out they lengthen
MAX_LEAST_ROWS = 4
MAX_ORDER = 12
FEW_GROUPS = 500

_FLANKS = np.array([-11, -7, 0, 11, 7, 3.5])  # in widths of a peak
_PROBED = np.array([-2.3, -1.1, 0.0, 1.1, 2.3])
# From a spread of 0 the midpoint rule is all but exact for even powers of y. These
# weights of the first rows keep that, and remove its error in the term that is linear.
_POWERS = np.array([0, 1, 2, 4, 6])[:, None]
_FIRST_ROWS = 1 + np.linalg.solve((np.arange(5) + 0.5) ** _POWERS, [0, -1 / 24, 0, 0, 0])


class Nodes(NamedTuple):
    """Locations and spreads, with weights that sum to 1."""

    u: Array
    s: Array
    weights: Array


class Rows(NamedTuple):
    """A line of locations at each y. Short lines are padded with weights of 0."""

    y: Array
    s: Array
    u: Array
    weights: Array

    def scaled(self, factors: Array) -> Rows:
        """With each row's weights multiplied, and all scaled to sum to 1."""
        weights = self.weights * factors[:, None]
        return self._replace(weights=weights / weights.sum())

    def nodes(self) -> Nodes:
        """Every point that has weight."""
        row, column = np.nonzero(self.weights > np.exp(-KEPT_NATS - 3))
        weights = self.weights[row, column]
        return Nodes(self.u[row, column], self.s[row], weights / weights.sum())

    def thinned(self, tolerance: float) -> Nodes:
        """Each row as a Gaussian rule, of the order that its weight and spread call for."""
        mass = self.weights.sum(axis=1)
        mean = np.vecdot(self.weights, self.u) / mass
        variance = np.vecdot(self.weights, np.square(self.u - mean[:, None])) / mass
        # Priors much narrower than the doubt about their location need many nodes to blur.
        orders = np.log(tolerance / len(mass) / mass) / -np.log1p(self.s**2 / variance)
        orders = np.maximum(np.ceil(orders), 1)
        fewer = orders <= np.minimum(np.count_nonzero(self.weights, axis=1) // 2, MAX_ORDER)
        u, weights = self.u.copy(), self.weights * ~fewer[:, None]
        for order in np.unique(orders[fewer]).astype(int):
            rows = fewer & (orders == order)
            u[rows, :order], shares = gauss_rule(self.u[rows], self.weights[rows], order)
            weights[rows, :order] = shares * mass[rows, None]
        return self._replace(u=u, weights=weights).nodes()


def integrate_out(ridge: Ridge) -> tuple[Nodes, int]:
    """Nodes that give every posterior to `TOLERANCE`, and how many moments a new group has."""
    grid = _fine_grid(ridge)
    return _fewest_nodes(ridge, grid), _finite_moments(ridge.population, grid.nodes())


def _fewest_nodes(ridge: Ridge, grid: Rows) -> Nodes:
    fine = grid.nodes()
    population = ridge.population
    typical = typical_prior(population, fine)
    probes = _probes(population, typical)
    posteriors = _posteriors(probes, population, fine)
    mean, deviation = _moments(posteriors, fine.weights)
    # A new group's moments may not exist, so it is judged by its cdf, on the typical scale.
    mean[0], deviation[0] = typical.mean(), typical.standard_deviation()
    points = (mean + deviation * _PROBED[:, None])[..., None]
    levels = posteriors._tail(points, False) @ fine.weights
    slopes = np.fmax(0.7 * np.exp(-0.5 * scipy.special.ndtri(levels) ** 2 - LOG_SQRT_2PI), 0.02)
    # A rule's error wavers between the points probed, and few groups can afford a margin.
    allowed = TOLERANCE if population.groups > FEW_GROUPS else TOLERANCE / 2
    for nodes in _smaller_rules(ridge, grid):
        posteriors = _posteriors(probes, population, nodes)
        drift = (_moments(posteriors, nodes.weights) - [mean, deviation]) / deviation
        shift = (posteriors._tail(points, False) @ nodes.weights - levels) / slopes
        if max(abs(drift[:, 1:]).max(), abs(shift).max()) < allowed:
            return nodes
    return fine


def _moments(components: Transformed, weights: Array) -> Array:
    """Each mixture's mean and deviation."""
    means = components.mean()
    mean = means @ weights
    return np.array(
        [mean, np.sqrt((components.variance() + (means - mean[:, None]) ** 2) @ weights)]
    )


def _span(ridge: Ridge) -> tuple[float, float, float]:
    """The range of y that holds the posterior, and a step that resolves it."""
    peaks = ridge.summits(ROUGHLY)
    peaks = peaks[peaks.height > peaks.height[0] - KEPT_NATS]
    flanks = (peaks.place[:, None] + peaks.width[:, None] * _FLANKS).clip(0, ridge.survey[0][-1])
    beside = ridge.heights(flanks)
    y, heights = np.append(ridge.survey[0], flanks), np.append(ridge.survey[1], beside)
    alive = y[heights >= heights.max() - KEPT_NATS]
    low, high = y[y < alive.min()].max(initial=0), y[y > alive.max()].min(initial=y.max())
    # Close to complete pooling, the far side of a peak falls faster than its top suggests.
    steepness = np.maximum(2 * (peaks.height - beside[:, -1]) / _FLANKS[-1] ** 2, 1)
    return low, high, min(ROW_STEP, 0.8 * np.min(peaks.width / np.minimum(steepness, 16) ** 0.25))


def _fine_grid(ridge: Ridge) -> Rows:
    low, high, step = _span(ridge)
    index = np.arange(int(low / step), int(high / step) + 1)
    factors = np.r_[_FIRST_ROWS, 1][np.minimum(index, len(_FIRST_ROWS))]
    rows = _rows_at(ridge, (index + 0.5) * step).scaled(factors)
    kept = rows.weights.sum(axis=1) > np.exp(-KEPT_NATS)
    return Rows(*(field[kept] for field in rows))


def _rows_at(ridge: Ridge, y: Array) -> Rows:
    """The trapezoid rule in u at each y, fine enough for the priors there to overlap."""
    peaks, s, population = ridge.locations(y), ridge.spread(y), ridge.population
    centre, width = peaks.place[:, None], peaks.width[:, None]
    # Where u is vague its posterior is skewed, and more of it lies where the steps lengthen.
    overlap = 1.2 / (1 + 0.6 * np.minimum(width / population.scale, 1))
    step = 1 / np.hypot(1 / 0.7, width / (overlap * np.minimum(s, 0.8 * population.scale)[:, None]))
    first, last = np.ceil(STRAIGHT * np.arcsinh(_reach(ridge, y, peaks) / STRAIGHT) / step).T[
        ..., None
    ]
    index = np.arange((first + last).max() + 1) - first
    z = np.minimum(index, last) * step / STRAIGHT
    u = centre + width * STRAIGHT * np.sinh(z)
    used = (index <= last) & (abs(u) <= population.reach)
    logs = np.full(u.shape, -np.inf)
    logs[used] = ridge.log_density(u[used], np.broadcast_to(y[:, None], u.shape)[used])
    return Rows(y, s, u, np.exp(logs - np.nanmax(logs)) * np.cosh(z) * width * step)


def _reach(ridge: Ridge, y: Array, peaks: Peaks) -> Array:
    """How many widths to the left and right of each peak hold all of the mass that counts."""
    floor, limit = peaks.height.max() - KEPT_NATS, ridge.population.reach
    reach = 1.2 * np.sqrt(2 * np.maximum(peaks.height - floor, 2))[:, None] + np.zeros(2)
    row, side = np.nonzero(reach)
    while len(row):
        u = peaks.place[row] + (2 * side - 1) * peaks.width[row] * reach[row, side]
        alive = (abs(u) < limit) & (ridge.log_density(u.clip(-limit, limit), y[row]) > floor)
        row, side = row[alive], side[alive]
        reach[row, side] *= 2.5
    return np.asarray(reach)


def _smaller_rules(ridge: Ridge, grid: Rows) -> Iterator[Nodes]:
    mass, log_s = grid.weights.sum(axis=1), np.log(grid.s)
    doubt = mass @ np.square(log_s - mass @ log_s)
    least = int(np.log(2 * TOLERANCE) / np.log(min(doubt, 0.9))) + 1
    # For few groups, trying a rule costs more than its nodes would save.
    extras = (0, 1, 3, 5) if ridge.population.groups > FEW_GROUPS else (4, 6)
    for extra in extras if least <= MAX_LEAST_ROWS else ():
        y, weights = gauss_rule(grid.y, mass, min(least + extra, len(mass)))
        rows = _rows_at(ridge, y)
        yield rows.scaled(weights / rows.weights.sum(axis=1)).thinned(TOLERANCE / 3**extra)
    yield grid.thinned(TOLERANCE / 10)
    yield grid.thinned(TOLERANCE / 300)


def _probes(population: Population, prior: Transformed) -> OneParameterModel:
    """A group with no data, and the two that a change of spread moves most."""
    data, mean = population.data, prior.mean()

    def pull(groups: OneParameterModel) -> Array:
        posterior = groups._with(prior=prior)._conjugate_posterior()
        return np.asarray((posterior.mean() - mean) * posterior.standard_deviation())

    pulls, seen = blockwise(pull, data, cells=2), data.statistics
    return data._with(
        statistics=seen.stack([type(seen)(), seen[pulls.argmin()], seen[pulls.argmax()]])
    )


def _posteriors(probes: OneParameterModel, population: Population, nodes: Nodes) -> Any:
    """Each probe's posterior at each node."""
    return probes[:, None]._with(prior=population.prior(nodes.u, nodes.s))._conjugate_posterior()


def _finite_moments(population: Population, fine: Nodes) -> int:
    """How many moments a new group has.

    On a grid an infinite moment is finite, but nearly all of it comes from the farthest nodes.
    """
    priors, centre = population.prior(fine.u, fine.s), typical_prior(population, fine).mean()
    if priors.support()[1] < np.inf:
        return 2
    distances = np.hypot(priors.mean() - centre, priors.standard_deviation())
    order = np.argsort(distances)
    distances, weights = distances[order], fine.weights[order]
    near = weights * (np.cumsum(weights) < 0.95)
    return sum(bool(near @ d > 0.25 * (weights @ d)) for d in (distances, distances**2))


def typical_prior(population: Population, nodes: Nodes) -> Transformed:
    """The one conjugate prior in the middle of the nodes."""
    u, log_s = float(nodes.weights @ nodes.u), float(nodes.weights @ np.log(nodes.s))
    return population.prior(u, np.exp(log_s))[()]
