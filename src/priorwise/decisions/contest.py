"""P(best) and expected losses, by the method that suits how the arms are held.

Here arms have the axes (experiment, arm). An arm's score is side·θ − cost, and the
highest score wins.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from priorwise.beliefs import Beta, BetaPrime, Draws, Gamma, Grid, Normal, StudentT, Univariate
from priorwise.beliefs.atoms import ROUNDING, Atoms
from priorwise.beliefs.lattice import Lattice
from priorwise.decisions import arms as lineup
from priorwise.decisions.poles import Poles
from priorwise.errors import InputError
from priorwise.numerics import fields
from priorwise.numerics.arrays import Array, Flags
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.listed_maximum import listed_losses, listed_wins, on_one_list
from priorwise.numerics.maximum import TOLERANCE, adaptive_maximum, field_maximum
from priorwise.numerics.repeats import distinct
from priorwise.numerics.stieltjes import widened

type Outcome = tuple[Array, Array]
"""Each arm's chance of being best, and its expected loss."""
type Method = Callable[[Any, Array, float], Outcome]

LIGHT_TAIL = 4  # the power by which a tail must fall for a field to reach its end
FIELD_CELLS = 3
FEW_ARMS = 4  # experiments with more seldom repeat, and are not worth a loop over their arms

_FIELDS: dict[type, Callable[..., fields.Field]] = {
    Beta: fields.BetaField,
    Gamma: fields.GammaField,
    BetaPrime: fields.BetaPrimeField,
    Normal: fields.NormalField,
    StudentT: fields.StudentField,
}
_CENTRES: dict[type, str] = {Normal: "mu", StudentT: "loc"}
_TAIL_POWERS: dict[type, str] = {BetaPrime: "b", StudentT: "df"}
_LEVELS = ((1e-11, 1 - 1e-11), (0.01, 0.99), (0.5, 0.5), (0.99, 0.01), (1 - 1e-9, 1e-9))


def contest(arms: Univariate, costs: Array, side: float) -> Outcome:
    """The outcome of each experiment. ``costs`` has the shape of the arms."""
    if lineup.is_shared(arms):
        return _in_blocks(_over_components, arms, costs, side, 3 * arms._cells)
    if isinstance(arms, Draws):
        return _in_blocks(_of_draws, arms, costs, side, arms._cells)
    if isinstance(arms, Atoms):
        return _in_blocks(_of_atoms, arms, costs, side, 4 * arms._cells)
    if isinstance(arms, Lattice):
        size = lineup.listed_size(arms, arms.icdf(lineup.COUNT_TAIL))
        return _in_blocks(_of_counts, arms, costs, side, size)
    if name := _CENTRES.get(type(arms)):
        centres = getattr(arms, name)
        arms, costs = arms._with(**{name: centres - centres[:, :1] - side * costs}), 0 * costs
    return _of_densities(arms, costs, side)


def _in_blocks(
    method: Method, arms: Univariate, costs: Array, side: float, cells: float
) -> Outcome:
    def block(rows: Array) -> Outcome:
        return method(arms[rows], costs[rows], side)

    if len(costs) == 1:
        return method(arms, costs, side)
    if not len(costs):
        return np.zeros(costs.shape), np.zeros(costs.shape)
    wins, losses = blockwise(block, np.arange(len(costs)), cells=cells * costs.shape[1])
    return wins, losses


def _of_densities(arms: Univariate, costs: Array, side: float) -> Outcome:
    quick: Flags = (costs == costs[:, :1]).all(axis=1) & (type(arms) in _FIELDS)
    if name := _TAIL_POWERS.get(type(arms)):
        quick &= (getattr(arms, name) >= LIGHT_TAIL).all(axis=1)
    if quick.all():
        return _in_blocks(_on_shared_scale, arms, costs, side, FIELD_CELLS)
    wins, losses = np.empty((2, *costs.shape))
    if quick.any():
        wins[quick], losses[quick] = _of_densities(arms[quick], costs[quick], side)
    slow = np.flatnonzero(~quick)
    alike = (*arms[slow]._singly(), *costs[slow].T) if costs.shape[1] <= FEW_ARMS else ()
    first, back = distinct(*alike)
    found = _in_blocks(_from_cdfs, arms[slow[first]], costs[slow[first]], side, 50 + arms._cells)
    wins[slow], losses[slow] = (part[back] for part in found)
    return wins, losses


def _on_shared_scale(arms: Univariate, _: Array, side: float) -> Outcome:
    parameters = (np.ascontiguousarray(value.T) for value in arms.arguments().values())
    field = _FIELDS[type(arms)](side, *parameters)
    wins, regret = field_maximum(field, lambda rows: arms[rows].standard_deviation().max(axis=1))
    return wins.T, _losses(field.means.T, regret)


def _losses(means: Array, regret: Array) -> Array:
    """Each arm loses what the leader does, and its distance from the leader."""
    return np.asarray(means.max(axis=1, keepdims=True) - means + regret.clip(0)[:, None])


def _from_cdfs(arms: Univariate, costs: Array, side: float) -> Outcome:
    """Any beliefs at all, on the scale of their scores."""
    arms = arms.held()
    arms = arms.in_place() if isinstance(arms, Grid) else arms
    quantiles = np.array([side * arms._apply("_quantile", *p[:: int(side)]) for p in _LEVELS])
    costs = costs - costs.min(axis=1, keepdims=True)
    marks, means, grain = quantiles - costs, side * arms.mean() - costs, costs.max(axis=1)
    leads: Array = means.argmax(axis=1)[:, None] == np.arange(costs.shape[1])
    surely_beaten = np.where(leads, -np.inf, marks[0]).max(axis=1)
    poles = Poles(arms, costs, side)
    edges = widened(poles.among(np.c_[surely_beaten, marks.max(axis=-1).T]), grain)

    def curves(score: Array, row: Array) -> Array:
        theta = side * (score[..., None] + costs[row])
        found = np.dstack([lineup.tails_at(arms, theta, row, side < 0), score])
        poles.restate(found, score, row)
        return found

    wins, regret = adaptive_maximum(
        curves,
        edges,
        leads.argmax(axis=1),
        np.fmin(arms.standard_deviation(), quantiles[-1] - quantiles[1]).max(axis=1) + 1e-300,
        lineup.tolerance_for(arms, TOLERANCE),
        grain,
    )
    # Beyond the edges only one arm is in play, and a heavy tail has a closed form.
    low, high = (side * (edges[:, [end]] + costs) for end in (0, -1))
    under, over = arms.partial_means(low)[int(side < 0)], arms.partial_means(high)[int(side > 0)]
    wins += arms._apply("_tail", high, side > 0)
    return wins, _losses(means, regret + under[leads] + np.sum(over, axis=1, where=~leads))


def _of_counts(arms: Lattice, costs: Array, side: float) -> Outcome:
    return _of_atoms(lineup.as_atoms(arms), costs, side)


def _of_atoms(arms: Atoms, costs: Array, side: float) -> Outcome:
    values, is_fair = arms._numbers, (costs == costs[:, :1]).all()
    if is_fair and values.ndim == 1 and costs.shape[1] <= FEW_ARMS and (np.diff(values) > 0).all():
        return on_one_list(side * values[:: int(side)], arms.p[..., :: int(side)])
    scores, p = np.broadcast_arrays(side * arms._numbers - costs[..., None], arms.p)
    grain = ROUNDING * (abs(scores) + abs(costs[..., None]))
    order = np.argsort(scores, kind="stable")
    scores, p = (np.take_along_axis(table, order, axis=-1) for table in (scores, p))
    # Without costs nothing has been rounded here, and tiny values stay apart.
    wins = listed_wins(scores, p, grain.max(axis=(1, 2)) * costs.any(axis=1))
    return wins, listed_losses(scores, p)


def joint_weights(arms: Draws) -> Array:
    """The weight of each draw, which every arm of an experiment must agree on."""
    if arms.p.ndim == 1:
        return arms.p
    if not np.allclose(arms.p, arms.p[:, :1], rtol=1e-12, atol=0):
        raise InputError(
            "Draws are joint, so draw j must have the same weight in every arm. For "
            "independent samples use Discrete(values, weights)."
        )
    return arms.p[:, :1]


def _of_draws(arms: Draws, costs: Array, side: float) -> Outcome:
    weights, scores = joint_weights(arms), side * arms.values - costs[..., None]
    top = scores.max(axis=1, keepdims=True)
    gaps = top - scores
    level = gaps <= ROUNDING * (abs(top) + abs(costs[..., None]))
    shares = weights / level.sum(axis=1, keepdims=True)
    return np.vecdot(level, shares), np.vecdot(gaps, weights)


def _over_components(arms: Univariate, costs: Array, side: float) -> Outcome:
    totals = np.zeros((2, *costs.shape))
    for given, weights in lineup.given_components(arms):
        row, component = np.nonzero(weights > 1e-16)
        found = contest(given[row, component], costs[row], side)
        for total, part in zip(totals, found, strict=True):
            np.add.at(total, row, part * weights[row, component, None])
    return totals[0], totals[1]
