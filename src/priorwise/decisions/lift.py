"""Each arm against a control: the chance that it is better, and by what share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import BetaPrime, Discrete, Draws, Gamma, Univariate
from priorwise.beliefs.atoms import Atoms
from priorwise.beliefs.base import _one_mass
from priorwise.beliefs.lattice import Lattice
from priorwise.decisions import arms as lineup
from priorwise.decisions.comparing import side_of
from priorwise.decisions.contest import contest, joint_weights
from priorwise.decisions.ratio import ratio_quantiles
from priorwise.decisions.showing import answer_repr
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, quiet
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import Domain, common_shape, require_room, whole_numbers
from priorwise.numerics.repeats import distinct

SURELY_POSITIVE = 0.999


class Contrast(NamedTuple):
    """Arrays with the shape of the arms, which are NaN for the control itself."""

    p_beats_control: Array
    lift: Array
    """The median of arm / control − 1."""
    lift_low: Array
    lift_high: Array

    def __repr__(self) -> str:
        return answer_repr(self, self._fields)


@quiet
def against_control(
    arms: Any, control_index: ArrayLike, mass: float = 0.95, lower_is_better: bool = False
) -> Contrast:
    """P(arm beats the control), and the relative lift with its equal-tailed interval.

    The lift is arm / control − 1, whichever direction is better. It is NaN unless the
    control is positive with probability 0.999. ``control_index`` may vary by experiment.

    >>> from priorwise import Gamma
    >>> contrast = against_control(Gamma(1, rate=[2, 1]), 0, mass=0.5)
    >>> [round(float(column[1]), 6) for column in contrast]
    [0.666667, 1.0, -0.333333, 5.0]
    """
    arms, side = lineup.checked_arms(arms), side_of(lower_is_better)
    tail = (1 - _one_mass(mass)) / 2
    count = arms.batch_shape[-1]
    places = Domain(-count, count - 1, f"the index of one of the {count} arms")
    index = whole_numbers("control_index", control_index, places)
    shape = (*common_shape(experiments=arms[..., 0], control_index=index), count)
    flat = arms.broadcast_to(shape).reshape((-1, count))
    control = np.broadcast_to(index, shape[:-1]).astype(np.intp).ravel() % count
    row, arm = np.nonzero(np.arange(count) != control[:, None])
    pairs = flat[row[:, None], np.c_[arm, control[row]]]
    columns = np.full((4, *flat.batch_shape), np.nan)
    wins, _ = contest(pairs, np.zeros(pairs.batch_shape), side)
    columns[0, row, arm] = wins[:, 0].clip(0, 1)
    meant = pairs[:, 1].ccdf(0) >= SURELY_POSITIVE
    if meant.any():
        pairs = pairs[meant]
        first, back = distinct(pairs[:, 0], pairs[:, 1])
        ratios = _ratios(pairs[first], np.array([0.5, tail, 1 - tail]))[back]
        columns[1:, row[meant], arm[meant]] = ratios.T - 1
    return Contrast(*columns.reshape(4, *shape))


def _ratios(pairs: Univariate, levels: Array) -> Array:
    """Quantiles of the first of each pair over the second."""
    if lineup.is_shared(pairs):
        (given, weights), *others = lineup.given_components(pairs)
        if others or isinstance(given, Atoms | Lattice):
            raise InputError(
                "A lift needs a shared mixture's components to be of one continuous family."
            )
        used = np.flatnonzero((weights > 1e-13).any(axis=0))
        return ratio_quantiles(given[:, used, 0], given[:, used, 1], weights[:, used], levels)
    if isinstance(pairs, Gamma):
        scale = pairs.rate[:, 1] / pairs.rate[:, 0]
        exact = BetaPrime._of(a=pairs.shape[:, 0], b=pairs.shape[:, 1], scale=scale)
        return np.column_stack([exact.icdf(level) for level in levels])
    if isinstance(pairs, Lattice):
        pairs = lineup.as_atoms(pairs)
    if isinstance(pairs, Atoms):
        return _listed_ratios(pairs, levels)
    return ratio_quantiles(pairs[:, :1], pairs[:, 1:], np.ones((len(pairs), 1)), levels)


def _listed_ratios(pairs: Atoms, levels: Array) -> Array:
    size = pairs.p.shape[-1] ** (1 if isinstance(pairs, Draws) else 2)
    require_room(10 * size, "Every ratio of two listed values", "Compare Draws of them.")

    def block(rows: Array) -> Array:
        part = pairs[rows]
        values = np.broadcast_to(part._numbers, (*part.batch_shape, part.p.shape[-1]))
        if isinstance(part, Draws):
            ratios, p = values[:, 0] / values[:, 1], joint_weights(part)
        else:
            ratios = values[:, 0, :, None] / values[:, 1, None, :]
            p = part.p[:, 0, :, None] * part.p[:, 1, None, :]
        # Where both are zero, nothing has changed.
        ratios = np.where(np.isnan(ratios), 1.0, ratios).reshape(len(rows), size)
        law = Discrete.from_logs(ratios, np.log(p).reshape(-1, size) + np.zeros(ratios.shape))
        return np.column_stack([law._quantile(level, 1 - level) for level in levels])

    return np.asarray(blockwise(block, np.arange(len(pairs)), cells=size))
