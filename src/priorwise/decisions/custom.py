"""Any Python function as a loss."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from priorwise.beliefs import Discrete, Univariate
from priorwise.beliefs.atoms import MAX_LANDMARKS, Atoms
from priorwise.decisions.loss import Best, Loss, require_finite
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, Real, amend, amend_all, last_axis, plain, where
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import first_place, require_answer
from priorwise.numerics.lists import pick, weighted_sum
from priorwise.numerics.minima import global_minimum
from priorwise.numerics.special import normal_levels
from priorwise.numerics.summation import distinct

_NEAR = np.linspace(-0.5, 1.5, 65)
_FAR = 2.0 ** np.r_[1:8, 8:41:4]
_SCORES = np.linspace(-5.4, 5.4, 55)
_LEVELS = normal_levels(_SCORES)
_CELLS, _NEIGHBOURS = 120, 12
_DOUBT = 0.02  # how far a sketch may err, as a share of the rise around the best action
_AGREEMENT = 1e-7
_MULTIPLES = np.r_[0, 0.1, 0.25, 0.5, 0.75, 1.5, 2, 4, 10, -1]


class CustomLoss(Loss):
    """``function(action, truth)``, on arrays that broadcast.

    The best action is the global minimum of the expected loss. It is sought across the
    belief's whole range, and far beyond at growing steps. Pass ``actions`` to `decide`
    if only some are allowed, or if the best may lie in a narrow valley elsewhere.

    >>> from priorwise import Normal, decide
    >>> quartic = CustomLoss(lambda action, truth: (action - truth) ** 4)
    >>> round(decide(Normal(5, 1), quartic).expected_loss, 9)
    3.0
    """

    word = "custom"
    function: Callable[[Any, Any], Any]

    def __init__(self, function: Callable[[Any, Any], Any]) -> None:
        if not callable(function):
            raise InputError(f"`function` must be callable as f(action, truth), not {function!r}.")
        self.__dict__["function"] = function

    def arguments(self) -> dict[str, Any]:
        return {"function": self.function}

    def __repr__(self) -> str:
        return f"CustomLoss({getattr(self.function, '__name__', 'function')})"

    __str__ = __repr__

    def checked_action(self, belief: Univariate, action: Any) -> Any:
        if np.asarray(action).dtype.kind in "UO":
            return action
        return super().checked_action(belief, action)

    def cost(self, action: Any, truth: Any) -> Real:
        action, truth = np.broadcast_arrays(action, truth)
        try:
            return np.broadcast_to(np.asarray(self.function(action, truth), float), truth.shape)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The loss function failed on arrays: {error} It must return a number for each "
                "(action, truth); write np.where for `if`, or wrap it in np.vectorize."
            ) from error

    def _defined_cost(self, truth: Array, action: Any) -> Real:
        costs = self.cost(action, truth)
        if (undefined := np.isnan(costs)).any():
            place = first_place(undefined)
            at = [plain(np.broadcast_to(v, costs.shape)[place]) for v in (action, truth)]
            raise InputError(
                f"The loss is NaN at action {at[0]!r} and truth {at[1]!r}. Define it there."
            )
        return costs

    def expected(self, belief: Univariate, action: Any) -> Real:
        if isinstance(belief, Discrete) and not belief.is_numeric and belief.scores is None:
            return weighted_sum(belief.p, self._defined_cost(belief.values, last_axis(action)))
        if np.asarray(action).dtype.kind not in "UO":
            return belief.expect(self._defined_cost, action)
        # Labels cannot be integrated over in blocks, but their positions can.
        labels, positions = np.unique(action, return_inverse=True)
        return belief.expect(
            lambda truth, i: self._defined_cost(truth, labels[i.astype(np.intp)]), 1.0 * positions
        )

    def best(self, belief: Univariate) -> Best:
        def in_full(belief: Univariate) -> Any:
            return belief.expecting(partial(_in_blocks, self._search))

        def block(belief: Univariate) -> Any:
            if (found := belief.abridging(partial(_in_blocks, self._checked_search))) is None:
                return in_full(belief)
            return amend_all(found[1:], found[0], in_full, belief)

        cells = 4 + belief._cells / 3
        action, least, tied, bounded = blockwise(block, belief, cells=cells, threads=False)
        require_finite(least, "Use a loss that grows more slowly, and is defined at every value.")
        require_answer(bounded, "the expected loss falls without end. List the allowed `actions`.")
        return Best(action, least, tied)

    def _checked_search(self, belief: Univariate, check: Univariate) -> tuple[Real, ...]:
        """Whether the ``check`` casts doubt on a search, and what that search found."""
        action, least, *rest = self._search(belief)
        again = check.expect(lambda truth, a: self.cost(a, truth), action)
        return np.logical_not(abs(again - least) <= _AGREEMENT * abs(least)), action, again, *rest

    def _search(self, belief: Univariate) -> tuple[Real, ...]:
        def objective(action: Array, belief: Univariate, tolerance: float = 1e-11) -> Real:
            # Where the loss is undefined, the action is simply not a candidate.
            return belief.expect(lambda truth, a: self.cost(a, truth), action, tolerance=tolerance)

        def first_look(action: Array, members: Univariate) -> Real:
            closer = partial(objective, tolerance=1e-6)
            if isinstance(belief, Atoms) and belief.values.shape[-1] <= 2 * len(_SCORES):
                return closer(action, members)
            points = belief._wide().icdf(_LEVELS)
            sketch = Discrete.from_logs(points, np.broadcast_to(-0.5 * _SCORES**2, points.shape))
            return _screened(objective(action, sketch._wide()), closer, action, members)

        candidates = _candidates(belief)
        action, least, tied = global_minimum(
            objective, candidates, belief, scan=first_look, noise=1e-14
        )
        inside = (action > candidates[..., 1]) & (action < candidates[..., -2])
        if isinstance(belief, Atoms) and belief.values.shape[-1] > MAX_LANDMARKS:
            action, least, tied = _best_neighbour(Best(action, least, tied), objective, belief)
        return action, least, tied, (inside | tied) & (least > -np.inf)


def _in_blocks(search: Callable[..., Any], *beliefs: Univariate) -> Any:
    return blockwise(search, *beliefs, cells=_CELLS, threads=False)


def _best_neighbour(found: Best, objective: Callable[..., Real], belief: Atoms) -> Best:
    """A loss that jumps has a valley at every value, and of a long list only some were tried."""
    values = belief.values_around(found.action, _NEIGHBOURS)
    losses = np.fmin(objective(values, belief._wide()), np.inf)
    least = losses.min(axis=-1)
    better = least < found.expected_loss - 1e-10 * abs(found.expected_loss)
    nearby = Best(pick(values, losses.argmin(axis=-1)), least, False)
    return Best(*(where(better, new, old) for new, old in zip(nearby, found, strict=True)))


def _screened(
    rough: Array, exact: Callable[..., Real], actions: Array, belief: Univariate
) -> Array:
    """The ``rough`` expected losses, made exact wherever they might be the least.

    A member whose rough ones prove too rough there, as under a loss with jumps, has all made exact.
    """
    least = rough.min(axis=-1, keepdims=True)
    room = _DOUBT * (np.quantile(rough, 0.3, axis=-1, method="lower", keepdims=True) - least)
    close = rough <= least + 2 * room
    close[:, 1:] |= close[:, :-1]
    close[:, :-1] |= close[:, 1:]
    heights = amend(rough.copy(), close, exact, actions, belief)
    trusted = (room > 0) & ~(close & ~(abs(heights - rough) < room)).any(axis=-1, keepdims=True)
    return np.asarray(amend(heights, ~trusted & ~close, exact, actions, belief))


def _candidates(belief: Univariate) -> Array:
    """Actions that resolve the belief, fill its range, and reach far to either side."""
    low, high = (last_axis(end) for end in belief.interval(0.9999))
    median, marks = last_axis(belief.median()), belief.landmarks()
    width = np.where(high > low, high - low, np.maximum(abs(median), 1.0))
    groups = [
        distinct(marks) if marks.ndim > 1 else np.unique(marks),
        low + width * _NEAR,
        low - width * _FAR,
        high + width * _FAR,
        median * _MULTIPLES,
    ]
    return np.sort(np.concatenate(groups, axis=-1))
