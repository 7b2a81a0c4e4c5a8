"""Which arm is best, and what would choosing each cost?"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Dirichlet, Gamma, Univariate
from priorwise.decisions.arms import checked_arms, require_fit
from priorwise.decisions.contest import contest
from priorwise.decisions.showing import answer_repr
from priorwise.numerics.arrays import TIE, Array, Flags, Real, last_axis, plain, quiet
from priorwise.numerics.checks import numbers, require, require_answer


class Comparison(NamedTuple):
    """How the arms stand, with the question that was asked."""

    p_best: Array
    """The probability that each arm is the best."""
    expected_loss: Array
    """How much worse than the best each arm is expected to be, in the arms' own units."""
    best: Any
    """The index of the arm of least expected loss; of several, the first."""
    tied: Flags
    arms: Univariate
    lower_is_better: bool = False
    costs: Real = 0.0

    def __repr__(self) -> str:
        return answer_repr(self, ("best", "p_best", "expected_loss", "tied"))


@quiet
def compare(arms: Any, lower_is_better: bool = False, costs: ArrayLike = 0) -> Comparison:
    """Each arm's chance of being best, and the expected loss E[max θ − θᵢ] of choosing it.

    ``arms`` is a belief with the arms on its last batch axis, or a list of beliefs. Other
    axes hold separate experiments. ``costs`` count against each arm, in the units of θ.
    `Draws` are joint, as are the shares of a `Dirichlet`. Ties are split equally.

    >>> from priorwise import Beta
    >>> compare(Beta([2, 1], [1, 1]))
    Comparison(best=0, p_best=[0.666667, 0.333333], expected_loss=[0.0833333, 0.25], tied=False)
    """
    side, costs = side_of(lower_is_better), numbers("costs", costs)
    if isinstance(arms, Dirichlet):
        return _compare_shares(arms, lower_is_better, costs)
    arms = require_fit(checked_arms(arms), costs)
    shape, means = arms.batch_shape, arms.mean()
    require_answer(
        np.isfinite(means),
        "the mean does not exist, as the belief's tail is too heavy, so no expected loss is "
        "finite. Give that arm more data, or a prior.",
    )
    flat = arms[None] if len(shape) == 1 else arms.reshape((-1, shape[-1]))
    wins, losses = contest(flat, (costs + np.zeros(shape)).reshape(-1, shape[-1]), side)
    wins = np.maximum(wins, 0)
    wins, losses = (wins / last_axis(wins.sum(axis=1))).reshape(shape), losses.reshape(shape)
    least = last_axis(losses.min(axis=-1))
    level = losses <= least * (1 + TIE) + 1e-15 * (abs(means) + abs(costs))
    best, tied = plain(level.argmax(axis=-1)), plain(level.sum(axis=-1) > 1)
    return Comparison(wins, losses, best, tied, arms, bool(lower_is_better), costs)


def side_of(lower_is_better: Any) -> float:
    """The sign that makes more better."""
    valid = isinstance(lower_is_better, bool | np.bool_)
    require("lower_is_better", repr(lower_is_better), valid, "must be True or False")
    return -1.0 if lower_is_better else 1.0


def _compare_shares(shares: Dirichlet, lower_is_better: bool, costs: Real) -> Comparison:
    """Shares are Gammas divided by their sum, and that sum is independent of them."""
    require("costs", costs, costs == 0, "must be 0 for a Dirichlet", "Compare Draws of it.")
    gammas = Gamma(shares.alpha, rate=last_axis(shares.alpha.sum(axis=-1)))
    return compare(gammas, lower_is_better)._replace(arms=shares.marginals())
