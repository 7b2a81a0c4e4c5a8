"""The three kinds of statistics. Each merges by ``+``, in any order."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from priorwise.beliefs.weights import positions_of
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, Real, last_axis, plain, quiet, where
from priorwise.numerics.batch import Batched
from priorwise.numerics.checks import COUNT, common_shape, numbers, require_room


class Sums(Batched):
    """Events in some exposure: successes in trials, or failures in time.

    ``log_base`` is the part of the log likelihood that no parameter touches.
    """

    _fields: ClassVar = {"events": 0, "exposure": 0, "log_base": 0}
    events: Real
    exposure: Real
    log_base: Real

    def __init__(self, events: Real = 0.0, exposure: Real = 0.0, log_base: Real = 0.0) -> None:
        self._hold(events=events, exposure=exposure, log_base=log_base)

    def __add__(self, other: Self) -> Self:
        return self._of(
            events=self.events + other.events,
            exposure=self.exposure + other.exposure,
            log_base=self.log_base + other.log_base,
        )


class Moments(Batched):
    """The total weight, mean and centred sum of squares of ``count`` observations.

    ``log_base`` is the part of the log likelihood that no parameter touches.
    """

    _fields: ClassVar = dict.fromkeys(["count", "weight", "mean", "squares", "log_base"], 0)
    count: Real
    weight: Real
    mean: Real
    squares: Real
    log_base: Real

    def __init__(
        self,
        count: Real = 0.0,
        weight: Real = 0.0,
        mean: Real = 0.0,
        squares: Real = 0.0,
        log_base: Real = 0.0,
    ) -> None:
        self._hold(count=count, weight=weight, mean=mean, squares=squares, log_base=log_base)

    @classmethod
    @quiet
    def of_values(cls, values: Array, counted: Array | None = None) -> Self:
        """The moments over the last axis, of all values or only of those ``counted``."""
        count = values.shape[-1]
        kept: Any = True if counted is None else counted
        weight = float(count) if counted is None else 1.0 * counted.sum(axis=-1)
        first = values.sum(axis=-1, where=kept) / np.maximum(weight, 1)
        # A second pass removes the first one's rounding, which a large mean magnifies.
        deviations = values - last_axis(first)
        shift = deviations.sum(axis=-1, where=kept) / np.maximum(weight, 1)
        squares = np.square(deviations).sum(axis=-1, where=kept) - weight * shift * shift
        return cls(float(count), plain(weight), plain(first + shift), plain(np.maximum(squares, 0)))

    def __add__(self, other: Self) -> Self:
        weight, gap = self.weight + other.weight, other.mean - self.mean
        share = other.weight / where(weight > 0, weight, 1.0)
        return self._of(
            count=self.count + other.count,
            weight=weight,
            mean=where(
                share > 0.5,
                other.mean - gap * (self.weight / where(weight > 0, weight, 1.0)),
                self.mean + gap * share,
            ),
            squares=self.squares + other.squares + self.weight * share * gap * gap,
            log_base=self.log_base + other.log_base,
        )


class Tally(Batched):
    """How often each of ``values`` was seen, on the last axis of ``counts``."""

    _fields: ClassVar = {"counts": 1}
    counts: Array
    values: Array

    def __init__(self, values: Array, counts: Array | None = None) -> None:
        self.__dict__.update(
            values=values, counts=np.zeros(len(values)) if counts is None else counts
        )

    @classmethod
    def of_observations(cls, values: Array, observations: Any) -> Self:
        """Count one observation, or those on the last axis. Each must be among ``values``."""
        if not isinstance(observations, str) and isinstance(observations, Iterable):
            observations = observations if hasattr(observations, "__len__") else list(observations)
        seen = _counted(observations)
        if seen is not None and set(values.tolist()).issuperset(seen):
            counts = np.zeros(len(values))
            counts[positions_of("data", np.fromiter(seen, object), values)] = list(seen.values())
            return cls(values, counts)
        return cls.of_positions(values, np.atleast_1d(positions_of("data", observations, values)))

    @classmethod
    def of_positions(cls, values: Array, positions: Array) -> Self:
        """Count the observations on the last axis, each given by its place among ``values``."""
        batch, size = positions.shape[:-1], len(values)
        cells = size * int(np.prod(batch))
        _require_room_for(cells)
        flat = positions + size * np.arange(np.prod(batch), dtype=np.intp).reshape(*batch, 1)
        return cls(values, 1.0 * np.bincount(flat.ravel(), minlength=cells).reshape(*batch, size))

    @classmethod
    def of_counts(cls, values: Array, counts: Mapping[Hashable, Any]) -> Self:
        """From ``{value: how often}``, where each count may be an array over a batch."""
        if not hasattr(counts, "items"):
            raise InputError(
                f"`counts` must map each value to how often it was seen, not {counts!r}."
            )
        named = {f"counts[{value!r}]": n for value, n in counts.items()}
        checked = {name: numbers(name, n, COUNT) for name, n in named.items()}
        batch = common_shape(**checked)
        _require_room_for(len(values) * np.prod(batch))
        table = np.zeros((len(values), *batch))
        keys = np.fromiter((value for value, _ in counts.items()), object)
        for position, n in zip(positions_of("counts", keys, values), checked.values(), strict=True):
            table[position] += n
        return cls(values, np.moveaxis(table, 0, -1))

    @property
    def total(self) -> Real:
        """The number of observations."""
        return plain(self.counts.sum(axis=-1))

    def __add__(self, other: Self) -> Self:
        if self.values is other.values or np.array_equal(self.values, other.values):
            return self._with(counts=self.counts + other.counts)
        values = np.union1d(self.values, other.values)
        batch = np.broadcast_shapes(self.batch_shape, other.batch_shape)
        _require_room_for(len(values) * np.prod(batch))
        counts = np.zeros((*batch, len(values)))
        for tally in (self, other):
            counts[..., np.searchsorted(values, tally.values)] += tally.counts
        return self._with(values=values, counts=counts)


def _counted(observations: Any) -> Mapping[Any, int] | None:
    """A flat run of observations, counted the quickest way; None for anything else."""
    if isinstance(observations, np.ndarray) and observations.ndim == 1:
        small = observations.dtype.kind in "iu" and observations.size
        if small and observations.min() >= 0 and observations.max() < len(observations):
            counts = np.bincount(observations.astype(np.intp, copy=False))
            return {value: int(counts[value]) for value in np.flatnonzero(counts).tolist()}
        if observations.dtype.kind in "biuf":
            values, counts = np.unique(observations, return_counts=True)
            return dict(zip(values.tolist(), counts.tolist(), strict=True))
        observations = observations.tolist()
    if isinstance(observations, list) and observations and isinstance(observations[0], Hashable):
        try:
            return Counter(observations)
        except TypeError:
            return None
    return None


def _require_room_for(cells: Real) -> None:
    require_room(cells, "A tally of groups × values", "Use fewer groups at a time.")
