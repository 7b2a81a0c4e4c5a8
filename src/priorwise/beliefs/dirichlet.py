"""The Dirichlet distribution: a belief about shares that sum to 1."""

from collections.abc import Hashable, Iterable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.beta import Beta
from priorwise.beliefs.gamma import log_gamma_draws
from priorwise.beliefs.joint import Joint
from priorwise.beliefs.weights import distinct_labels, positions_of
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, Real, Shape, last_axis, plain, quiet
from priorwise.numerics.blocks import by_rows
from priorwise.numerics.checks import PROBABILITY, SHAPE, numbers, require
from priorwise.numerics.lists import running_sum


class Dirichlet(Joint):
    """Shares on the last axis, with density ∝ ∏ shareᵢ^(alphaᵢ − 1).

    >>> shares = Dirichlet([1, 3], labels=["cherry", "lime"])
    >>> shares.mean(), shares["lime"]
    (array([0.25, 0.75]), Beta(a=3, b=1))
    """

    _fields: ClassVar = {"alpha": 1}
    alpha: Array
    labels: Array

    def __init__(self, alpha: ArrayLike, labels: Iterable[Hashable] | None = None) -> None:
        shapes = np.asarray(numbers("alpha", alpha, SHAPE))
        if not shapes.ndim or shapes.shape[-1] < 2:
            raise InputError(f"`alpha` must list at least two shapes, not {alpha!r}.")
        count = shapes.shape[-1]
        names = distinct_labels("labels", range(count) if labels is None else labels)
        require(
            "len(labels)",
            len(names),
            len(names) == count,
            f"must be {count}, as in `alpha`",
        )
        self.__dict__.update(alpha=shapes, labels=names)

    def arguments(self) -> dict[str, Any]:
        return {"alpha": self.alpha, "labels": self.labels}

    def marginals(self) -> Beta:
        """The belief about each share, with the labels on the last batch axis."""
        return Beta._of(a=self.alpha, b=by_rows(_sum_of_others, self.alpha))

    def marginal(self, name: Hashable) -> Beta:
        return self.marginals()[..., positions_of("label", name, self.labels)]

    def mean(self) -> Real:
        return self.marginals().mean()

    def variance(self) -> Real:
        return self.marginals().variance()

    def median(self) -> Real:
        """Each share's own median."""
        return self.marginals().median()

    def interval(self, mass: float = 0.95) -> tuple[Real, Real]:
        """Each share's own equal-tailed interval."""
        return self.marginals().interval(mass)

    def hdi(self, mass: float = 0.95) -> tuple[Real, Real]:
        """Each share's own shortest interval."""
        return self.marginals().hdi(mass)

    def mode(self) -> Real:
        """The likeliest set of shares; of several, the one whose first shares are least."""
        return by_rows(_likeliest_shares, self.alpha)

    @quiet
    def logpdf(self, x: ArrayLike) -> Real:
        """The log density of a set of shares, as each takes its part of what is left."""
        shares = np.atleast_1d(numbers("x", x, PROBABILITY))
        require(
            "len(x)",
            shares.shape[-1],
            shares.shape[-1] == len(self.labels),
            f"must be {len(self.labels)}",
        )
        left = (shares + sum_after(shares))[..., :-1]
        parts = Beta(self.alpha[..., :-1], sum_after(self.alpha)[..., :-1])
        logs = parts.logpdf(np.where(left > 0, shares[..., :-1] / left, 0.0))
        logs = logs - np.log(np.where(left > 0, left, 1.0))
        return plain(np.where(abs(left[..., 0] - 1) < 1e-9, logs.sum(axis=-1), -np.inf))

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        logs = log_gamma_draws(self.alpha, (*size, len(self.labels)), rng)
        weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)

    def to_scipy(self) -> Any:
        from scipy import stats

        self._require_single("to_scipy")
        return stats.dirichlet(self.alpha)


def _likeliest_shares(alpha: Array) -> Array:
    excess, count = np.maximum(alpha - 1, 0), alpha.shape[-1]
    if not (total := excess.sum(axis=-1, keepdims=True)).all():
        corner = np.arange(count) == last_axis(count - 1 - alpha[..., ::-1].argmax(axis=-1))
        excess, total = np.where(total > 0, excess, corner), np.where(total > 0, total, 1.0)
    return np.asarray(excess / total)


def _sum_of_others(terms: Array) -> Array:
    """Without the cancellation of taking each from the total."""
    return np.asarray(sum_after(terms) + running_sum(terms[..., :-1]))


def sum_after(terms: Array) -> Array:
    """For each place on the last axis, the sum of the terms after it."""
    return running_sum(terms[..., :0:-1])[..., ::-1]
