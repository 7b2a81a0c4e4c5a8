"""The posterior of a prior's location and spread, as the fewest nodes that will do.

A fine grid comes first. Smaller Gaussian rules are then tried against it, on the groups
that the prior moves most and on a group with no data.
"""

from collections.abc import Iterator
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from priorwise.beliefs.transformed import Transformed
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.pooling.mixtures import NodePrior
from priorwise.models.pooling.populations import Population
from priorwise.models.pooling.ridge import ROUGHLY, Ridge
from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.gauss import gauss_rule

TOLERANCE = 5e-5  # of a posterior deviation
KEPT_NATS = 21.0
ROW_STEP = 0.2
STRAIGHT = 3.0  # deviations of u with even steps; further out they lengthen
MAX_LEAST_ROWS = 6
MAX_ORDER = 12
FEW_GROUPS = 500

_REACHES = np.array([6.5, 11, 30, 120, 600])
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

    def scaled(self, factors: Array) -> "Rows":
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
    truth = _posteriors(probes, population, fine)
    # A new group's moments may not exist, so it is judged by its cdf, on the typical scale.
    mean, deviation = (
        np.r_[moment(typical), moment(truth)[1:]]
        for moment in map(methodcaller, ("mean", "standard_deviation"))
    )
    points = mean + deviation * _PROBED[:, None]
    levels, slopes = truth.cdf(points), np.maximum(truth.pdf(points) * deviation, 0.02)
    for nodes in _smaller_rules(ridge, grid):
        trial = _posteriors(probes, population, nodes)
        errors = (
            (trial.cdf(points) - levels) / slopes,
            ((trial.mean() - mean) / deviation)[1:],
            (trial.standard_deviation() / deviation - 1)[1:],
        )
        if all(np.all(abs(error) < TOLERANCE) for error in errors):
            return nodes
    return fine


def _fine_grid(ridge: Ridge) -> Rows:
    peaks = ridge.summits(ROUGHLY)
    peaks = peaks[peaks.height > peaks.height[0] - KEPT_NATS]
    flanks = np.maximum(
        peaks.place[:, None] + peaks.width[:, None] * np.array([-11, -7, 0, 7, 11]), 0
    )
    flanks = np.minimum(flanks.ravel(), ridge.survey[0][-1])
    y = np.r_[ridge.survey[0], flanks]
    heights = np.r_[ridge.survey[1], ridge.heights(flanks)]
    alive = y[heights >= min(peaks.height[0], heights.max()) - KEPT_NATS]
    low, high = y[y < alive.min()].max(initial=0), y[y > alive.max()].min(initial=y.max())
    step = min(ROW_STEP, 0.8 * peaks.width.min())
    index = np.arange(int(low / step), int(high / step) + 1)
    factors = np.r_[_FIRST_ROWS, 1][np.minimum(index, len(_FIRST_ROWS))]
    rows = _rows_at(ridge, (index + 0.5) * step).scaled(factors)
    kept = rows.weights.sum(axis=1) > np.exp(-KEPT_NATS)
    return Rows(*(field[kept] for field in rows))


def _rows_at(ridge: Ridge, y: Array) -> Rows:
    """The trapezoid rule in u at each y, fine enough for the priors there to overlap."""
    peaks, s, population = ridge.locations(y), ridge.spread(y), ridge.population
    centre, width = peaks.place[:, None], peaks.width[:, None]
    ends = (centre + width * np.r_[-_REACHES, _REACHES]).clip(-population.reach, population.reach)
    falls = peaks.height.max() - ridge.log_density(ends, y[:, None])
    alive = (falls < KEPT_NATS).reshape(len(y), 2, -1).sum(axis=-1)
    reach = STRAIGHT * np.arcsinh(_REACHES[np.minimum(alive, len(_REACHES) - 1)] / STRAIGHT)
    step = 1 / np.hypot(1 / 0.7, width / (1.2 * np.minimum(s, population.scale / 2)[:, None]))
    first, last = np.ceil(reach / step).T[:, :, None]
    index = np.arange((first + last).max() + 1) - first
    z = np.minimum(index, last) * step / STRAIGHT
    u = centre + width * STRAIGHT * np.sinh(z)
    used = (index <= last) & (abs(u) <= population.reach)
    logs = np.full(u.shape, -np.inf)
    logs[used] = ridge.log_density(u[used], np.broadcast_to(y[:, None], u.shape)[used])
    return Rows(y, s, u, np.exp(logs - np.nanmax(logs)) * np.cosh(z) * width * step)


def _smaller_rules(ridge: Ridge, grid: Rows) -> Iterator[Nodes]:
    mass, log_s = grid.weights.sum(axis=1), np.log(grid.s)
    doubt = mass @ np.square(log_s - mass @ log_s)
    least = int(np.log(2 * TOLERANCE) / np.log(min(doubt, 0.9))) + 1
    # For few groups, trying a rule costs more than its nodes would save.
    extras = (0, 1, 3, 5) if ridge.population.groups > FEW_GROUPS else (3, 5)
    for extra in extras if least <= MAX_LEAST_ROWS else ():
        y, weights = gauss_rule(grid.y, mass, min(least + extra, len(mass)))
        rows = _rows_at(ridge, y)
        yield rows.scaled(weights / rows.weights.sum(axis=1)).thinned(TOLERANCE / 3**extra)
    yield grid.thinned(TOLERANCE)
    yield grid.thinned(TOLERANCE / 30)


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
    parts = (population.prior(nodes.u, nodes.s),)
    return NodePrior._of(weights=nodes.weights, parts=parts, finite_moments=2).given(probes)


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
