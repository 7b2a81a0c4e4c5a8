"""A belief over a finite list of numbers or labels."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.atoms import Atoms
from priorwise.beliefs.weights import (
    distinct_labels,
    frozen,
    one_for_each,
    positions_of,
    probabilities,
    shares,
)
from priorwise.errors import InputError
from priorwise.numerics.arrays import (
    TIE,
    Array,
    Flags,
    Real,
    Shape,
    any_of,
    last_axis,
    plain,
    quiet,
)
from priorwise.numerics.batch import brief
from priorwise.numerics.blocks import by_rows
from priorwise.numerics.checks import common_shape, numbers
from priorwise.numerics.lists import (
    count_below,
    count_true,
    exp_or_zero,
    first_true,
    normalised,
    pick,
    weighted_sum,
)


class Discrete(Atoms):
    """Numbers or labels on the last axis, with weights ``p`` (equal by default).

    Probabilities are held as logs, so one of 1e-1000 is not lost. ``scores`` gives each
    label a number, which then answers questions such as `mean` and `cdf`.

    >>> Discrete([0, 10], [3, 1]).mean()
    2.5
    >>> Discrete(["dry", "wet"], [0.2, 0.8]).mode()
    'wet'
    """

    _fields: ClassVar = {"log_p": 1, "values": 1, "_p": 1}
    log_p: Array
    _p: Array | None = None
    """The probabilities themselves, where they came with the logs."""
    scores: Array | None = None

    @quiet
    def __init__(
        self,
        values: Any,
        p: ArrayLike | None = None,
        *,
        scores: ArrayLike | None = None,
    ) -> None:
        if scores is None:
            values = _numbers_or_labels(values)
        else:
            values = distinct_labels("values", values)
            self.__dict__["scores"] = one_for_each("scores", scores, values, "label")
        weights = probabilities("p", p, values.shape[-1], "values")
        weights = np.broadcast_to(weights, common_shape(values=values, p=weights))
        if values.ndim > 1:
            values = np.broadcast_to(values, weights.shape)
        self.__dict__.update(values=values, log_p=frozen(by_rows(np.log, weights)), _p=weights)

    @classmethod
    @quiet
    def from_logs(cls, values: Array, log_weights: Array) -> Self:
        """A belief from log weights, for values that are known to be valid."""
        log_p, p, _ = normalised(log_weights)
        return cls._of(values=values, log_p=frozen(log_p), _p=frozen(p))

    @classmethod
    @quiet
    def from_weights(cls, values: Array, weights: Array) -> Self:
        """A belief from weights that are known to be valid."""

        def block(weights: Array) -> tuple[Array, Array]:
            return np.log(p := shares(weights, weights.sum(axis=-1))), p

        log_p, p = by_rows(block, weights)
        return cls._of(values=_numbers_or_labels(values), log_p=frozen(log_p), _p=frozen(p))

    @classmethod
    @quiet
    def labelled(cls, labels: Array, p: Array, scores: Array | None = None) -> Self:
        """A belief about valid labels, even if they are numbers, that keeps ``p`` as given."""
        return cls._of(values=labels, scores=scores, log_p=frozen(np.log(p)), _p=p)

    @quiet
    def reweighted(self, log_weights: Array) -> Self:
        """The same values under other log weights, which may add batch axes."""
        return self.with_log_p(*by_rows(lambda logs: normalised(logs)[:2], log_weights))

    def with_log_p(self, log_p: Array, p: Array | None = None) -> Self:
        """The same values under log probabilities that are already normalised."""
        values = self.values if self.values.ndim == 1 else np.broadcast_to(self.values, log_p.shape)
        return self._with(values=values, log_p=frozen(log_p), _p=p if p is None else frozen(p))

    @property
    def p(self) -> Array:
        if self._p is not None:
            shape = self.log_p.shape
            return self._p if self._p.shape == shape else np.broadcast_to(self._p, shape)
        p: Array = self._remember("p", lambda: frozen(exp_or_zero(self.log_p)))
        return p

    @property
    def is_numeric(self) -> bool:
        """Whether the values are numbers, and not labels."""
        return bool(self.values.dtype != object)

    @property
    def _numbers(self) -> Array:
        if self.scores is not None:
            return self.scores
        if not self.is_numeric:
            raise InputError(
                f"This belief is about labels ({brief(self.values)}), which have no mean "
                "or order. Use a 0-1 loss or a loss matrix, or give each a numeric value."
            )
        return self.values

    def arguments(self) -> dict[str, Any]:
        scored = {} if self.scores is None else {"scores": self.scores}
        return {"values": self.values, "p": self.p, **scored}

    def logpmf(self, value: Any) -> Real:
        """The log probability of a value."""
        if self._names(value):
            return plain(pick(self.log_p, positions_of("value", value, self.values)))
        return super().logpmf(value)

    def _names(self, value: Any) -> bool:
        """Whether a value is meant as a label, and not as a number or a score."""
        if self.scores is None:
            return not self.is_numeric
        is_number = np.asarray(value).dtype.kind in "iuf"
        return not is_number or bool(np.isin(np.asarray(value, object), self.values).all())

    def _log_masses(self) -> Array:
        return self.log_p

    def summit(self) -> tuple[Any, Flags]:
        distinct = self.values.ndim == 1 and (
            not self.is_numeric or (np.diff(self.values) > 0).all()
        )
        if not distinct:
            return super().summit()
        position, tied = by_rows(highest, self.log_p)
        return plain(self.values[position]), plain(tied)

    def mass_outside(self, centre: Any, radius: Real) -> Real:
        if any_of(radius) or not self._names(centre):
            return super().mass_outside(numbers("action", centre), radius)
        chosen = last_axis(positions_of("action", centre, self.values))
        return plain(weighted_sum(self.p, 1.0 * (np.arange(len(self.values)) != chosen)))

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return pick(self.values, random_choice(self.p, rng.random(size)))


def is_highest(logs: Array) -> Array:
    """Which logs on the last axis equal the highest, but for rounding."""
    return np.asarray(logs >= last_axis(logs.max(axis=-1)) - TIE)


def highest(logs: Array) -> tuple[Any, Flags]:
    """The first position of the highest log on the last axis, and whether another ties."""
    best = is_highest(logs)
    return first_true(best), count_true(best) > 1


def random_choice(p: Array, uniform: Real) -> Any:
    """Positions on the last axis of ``p``, drawn by inverting uniform numbers."""
    running = np.cumsum(p, axis=-1)
    return count_below(running, uniform * running[..., -1], inclusive=True)


def _numbers_or_labels(values: Any) -> Array:
    if not isinstance(values, np.ndarray) or values.dtype == object:
        values = np.array(values, dtype=object)
    if not values.ndim:
        raise InputError(f"`values` must be a list of numbers or labels, not {values}.")
    if values.dtype.kind in "biuf" or all(
        isinstance(value, int | float | np.number | np.bool_) for value in values.flat
    ):
        return np.asarray(numbers("values", values))
    return distinct_labels("values", values)
