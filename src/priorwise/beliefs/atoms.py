"""What follows from a finite list of values and their probabilities."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from priorwise.beliefs.base import CostlyMoments, Massed
from priorwise.numerics.arrays import (
    TIE,
    Array,
    Flags,
    Real,
    all_of,
    any_of,
    last_axis,
    plain,
    quiet,
    shape_of,
    where,
)
from priorwise.numerics.blocks import BLOCK_CELLS, blockwise, memberwise
from priorwise.numerics.lists import (
    SHORT_AXIS,
    count_below,
    count_true,
    first_true,
    laid_out,
    log_sum_exp,
    pick,
    running_sum,
    weighted_sum,
)
from priorwise.numerics.special import LEAST_PLAIN_EXCESS, divergence

MAX_LANDMARKS = 256
HUGE_POWER = 600
ROUNDING = 1e-15  # values this close, in relative terms, are one value


class Ladder(NamedTuple):
    """Sorted values. Entry i of ``below`` and ``above`` is the mass before and from i."""

    values: Array
    below: Array
    above: Array


class Atoms(CostlyMoments, Massed):
    """A belief that lists its possible values on the last axis."""

    _pointwise = ("_tail", "_quantile")
    values: Array

    @property
    @abstractmethod
    def p(self) -> Array:
        """The probability of each value."""

    @property
    def _numbers(self) -> Array:
        """The values, for a question that only numbers can answer."""
        return self.values

    @property
    def _cells(self) -> float:
        return self.values.shape[-1] / 4 if self.batch_shape else 1

    @property
    def is_whole(self) -> bool:  # type: ignore[override]
        return bool(self._remember("whole", lambda: (self._numbers % 1 == 0).all()))

    def _summed(self, term: Callable[..., Array], *args: Real, threads: bool = True) -> Real:
        """E[term(θ, *args)], a block of members at a time."""

        def block(belief: Atoms, *args: Real) -> Real:
            terms = term(belief._numbers, *map(last_axis, args))
            return weighted_sum(belief.p, terms)

        size, members = self.values.shape[-1], math.prod(self.batch_shape)
        shape = np.broadcast_shapes(self.batch_shape, *map(shape_of, args))
        points = math.prod(shape) // max(members, 1)
        if members > 1 and 1 < points <= 16 * BLOCK_CELLS / size:
            # A member's list then meets all its points, without a copy for each.
            return memberwise(block, self, *args, cells=points * size / 2, threads=threads)
        return blockwise(block, self, *args, cells=size / 4, threads=threads)

    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        return self._summed(function, *args, threads=False)

    @quiet
    def mean(self) -> Real:
        return plain(self._summed(lambda value: value))

    def _moments(self) -> tuple[Real, Real]:
        mean = weighted_sum(self.p, self._numbers)
        return mean, weighted_sum(self.p, np.square(_gaps(self._numbers, mean)))

    def support(self) -> tuple[Real, Real]:
        return self.icdf(0), self.icdf(1)

    def _logpmf(self, x: Real) -> Real:
        def block(belief: Atoms, x: Real) -> Real:
            same = abs(belief._numbers - last_axis(x)) <= ROUNDING * abs(belief._numbers)
            return log_sum_exp(np.where(same, belief._log_masses(), -np.inf))

        return blockwise(block, self, x, cells=self.values.shape[-1] / 4)

    def _log_masses(self) -> Array:
        return np.asarray(np.log(self.p))

    def _ladder(self) -> Ladder:
        ladder: Ladder = self._remember("ladder", self._build_ladder)
        return ladder

    def _build_ladder(self) -> Ladder:
        values, p = self._numbers, self.p
        if p.ndim == 1 and (p == p[0]).all():
            steps = np.arange(len(p) + 1) / len(p)
            return Ladder(np.sort(values), steps, steps[::-1])
        if (values[..., 1:] < values[..., :-1]).any():
            values, p = np.broadcast_arrays(values, p)
            order = np.argsort(values, kind="stable")
            values, p = (np.take_along_axis(v, order, axis=-1) for v in (values, p))
        below, above = running_sum(p), running_sum(p[..., ::-1])[..., ::-1]
        below /= below[..., -1:].copy()
        above /= above[..., :1].copy()
        return Ladder(values, below, above)

    def _tail(self, x: Real, upper: Flags) -> Real:
        values, below, above = self._ladder()
        count = count_below(values, x, inclusive=True)
        return where(upper, pick(above, count), pick(below, count))

    def _rung(self, below: Real, above: Real, slack: float) -> Any:
        """The first value at which the cdf reaches the level, judged by the smaller tail."""
        ladder = self._ladder()

        def from_below() -> Any:
            level = np.maximum(below * (1 - slack), 5e-324)
            return count_below(ladder.below, level, inclusive=False) - 1

        def from_above() -> Any:
            return count_below(-ladder.above, -above * (1 + slack), inclusive=False) - 1

        if np.ndim(below):
            return np.where(above < below, from_above(), from_below())
        return from_above() if above < below else from_below()

    def _quantile(self, below: Real, above: Real) -> Real:
        return pick(self._ladder().values, self._rung(below, above, TIE))

    def _is_gap(self, point: Real, below: Real, above: Real) -> Flags:
        return pick(self._ladder().values, self._rung(below, above, -TIE)) != point

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        def block(belief: Atoms, x: Real) -> tuple[Real, Real]:
            gaps = _gaps(belief._numbers, x)
            surplus = weighted_sum(belief.p, np.minimum(gaps, 0))
            return abs(surplus), weighted_sum(belief.p, np.maximum(gaps, 0, out=gaps))

        surplus, shortfall = blockwise(block, self, x, cells=self.values.shape[-1] / 4)
        return surplus, shortfall

    def _cumulant(self, t: Real) -> Real:
        power = _gaps(self._numbers, self.mean()) * last_axis(t)
        growth, rare = np.expm1(power) - power, 0.0
        if any_of(huge := power > HUGE_POWER):  # which may outweigh a probability that underflows
            rare = np.where(huge, np.exp(power + self._log_masses()), 0.0).sum(axis=-1)
            growth[huge] = 0
        excess = weighted_sum(self.p, growth) + rare
        if any_of(excess < LEAST_PLAIN_EXCESS):
            small = abs(power) < 0.1
            growth[small] = divergence(np.expm1(power[small]), power[small])
            excess = weighted_sum(self.p, growth) + rare
        if all_of(excess < 1):
            return np.log1p(excess)
        return where(excess < 1, np.log1p(excess), log_sum_exp(power + self._log_masses()))

    def _mass_outside(self, centre: Any, radius: Real) -> Real:
        values, below, above = self._ladder()
        reach = radius + ROUNDING * (abs(centre) + radius)
        first = count_below(values, centre - reach, inclusive=False)
        return pick(below, first) + pick(above, count_below(values, centre + reach, inclusive=True))

    def _summit(self) -> tuple[Any, Flags]:
        return self._window(0.0)

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        """Slide a window along, starting at each value; centre it on what it holds."""
        values, below, above = self._ladder()
        whole = (np.floor(values) == values).all(axis=-1)
        width = 2 * where(whole, np.floor(radius), radius)
        ends = _gaps(values + ROUNDING * abs(values), -width * (1 + ROUNDING))
        stop = count_below(_wide(values), ends, inclusive=True)
        missed = below[..., :-1] + laid_out(pick(_wide(above), stop))
        # Windows that start on an impossible value only repeat another.
        missed = np.where(np.diff(below) - np.diff(above) > 0, missed, 2.0)
        best = missed <= last_axis(missed.min(axis=-1)) * (1 + TIE)
        first = first_true(best)
        beyond = pick(above, pick(stop, first))
        last = count_below(-above, -beyond, inclusive=False) - 1
        centre = pick(values, first) / 2 + pick(values, np.maximum(last, first)) / 2
        tied = (best & (_gaps(values, pick(values, first)) != 0)).any(axis=-1)
        return where(whole, np.floor(centre), centre), tied

    def _shortest(self, mass: float) -> tuple[Real, Real]:
        values, below, _ = self._ladder()
        size = values.shape[-1]
        stop = count_below(_wide(below), below[..., :-1] + mass - TIE, inclusive=False)
        highs = laid_out(pick(_wide(values), np.minimum(stop, size) - 1))
        widths = np.where(stop <= size, highs - values, np.inf)
        # Of equally short intervals, the fullest.
        short = widths <= last_axis(widths.min(axis=-1)) * (1 + TIE)
        first = first_true(short)
        if any_of(count_true(short) > 1):
            held = pick(_wide(below), np.minimum(stop, size)) - below[..., :-1]
            held = np.rint(held * 1e12) * short
            first = first_true(short & (held == last_axis(held.max(axis=-1))))
        return pick(values, first), pick(highs, first)

    def _region(self, mass: float) -> list[tuple[Real, Real]]:
        values, back = np.unique(self._numbers, return_inverse=True)
        p = np.bincount(back, self.p)
        order = np.argsort(-p, kind="stable")
        kept = np.sort(order[: np.searchsorted(np.cumsum(p[order]), mass - TIE) + 1])
        runs = np.split(values[kept], np.flatnonzero(np.diff(kept) > 1) + 1)
        return [(run[0], run[-1]) for run in runs]

    def values_around(self, x: Real, count: int) -> Array:
        """So many values on each side of x, on a new last axis."""
        values = self._ladder().values
        places = last_axis(count_below(values, x, inclusive=False)) + np.arange(-count, count)
        return np.asarray(pick(_wide(values), places.clip(0, values.shape[-1] - 1)))

    def _landmarks(self) -> Array:
        values = self._ladder().values
        if values.shape[-1] > MAX_LANDMARKS:
            levels = np.linspace(0, 1, MAX_LANDMARKS)
            return np.asarray(self._wide().icdf(levels))
        return np.broadcast_to(values, (*self.batch_shape, values.shape[-1]))

    def to_scipy(self) -> Any:
        from scipy import stats

        self._require_single("to_scipy")
        values, back = np.unique(self._numbers, return_inverse=True)
        return stats.rv_discrete(values=(values, np.bincount(back, self.p)))()


def _gaps(values: Array, x: Real) -> Array:
    """Each value less x. The result is `laid_out`."""
    order: Any = "F" if values.shape[-1] <= SHORT_AXIS else "C"
    return np.asarray(np.subtract(values, last_axis(x), order=order))


def _wide(table: Array) -> Array:
    """A table of members, ready to be searched once for each of a member's values."""
    return table if table.ndim == 1 else table[..., None, :]
