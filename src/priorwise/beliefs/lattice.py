"""Beliefs about a count, with too many possible values to list."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from priorwise.beliefs.base import Massed, Univariate
from priorwise.beliefs.continuous import scipy_family
from priorwise.beliefs.discrete import Discrete
from priorwise.errors import InputError
from priorwise.numerics.arrays import (
    TIE,
    Array,
    Flags,
    Real,
    all_of,
    amend,
    amend_all,
    any_of,
    last_axis,
    quiet,
    shape_of,
    where,
)
from priorwise.numerics.blocks import by_length
from priorwise.numerics.kernels import normal_quantile
from priorwise.numerics.repeats import once_each
from priorwise.numerics.roots import iterate

MAX_LISTED = 20_000_000
WALKED_STEPS = 3
SHORT_LIST = 128


class Lattice(Massed):
    """A belief about a whole number from 0 up. Tails and quantiles never sum its values."""

    is_whole = True

    def support(self) -> tuple[Real, Real]:
        return 0.0, np.inf

    @abstractmethod
    def _log_mass(self, k: Real) -> Real:
        """The log probability of a count inside the support."""

    @abstractmethod
    def _count_tail(self, k: Real, upper: Flags) -> Real:
        """P(K > k) or P(K ≤ k), for a count inside the support and below its top."""

    @abstractmethod
    def _lean(self, k: Real) -> Real:
        """E[mean − K; K ≤ k], divided by the probability of k."""

    def _skewness(self) -> Real:
        """Only for a quantile's first guess."""
        return 0.0

    def _short_length(self) -> int:
        """How many counts there are, if each member has the same few and `_masses` lists them."""
        return 0

    def _masses(self, length: int) -> Array:
        """The probabilities of the first counts, on a new last axis."""
        return np.asarray(self._wide().pmf(np.arange(float(length))))

    def _as_list(self, length: int) -> Discrete:
        return Discrete.labelled(np.arange(float(length)), self._masses(length))

    @quiet
    def together(self, questions: Callable[[Univariate], tuple[Real, ...]]) -> tuple[Real, ...]:
        if self.is_deferred or not (length := self._short_length()):
            return super().together(questions)

        def block(belief: Lattice) -> tuple[Real, ...]:
            return questions(belief._as_list(length))

        return tuple(once_each(block, self, cells=length / 3))

    def _logpmf(self, x: Real) -> Real:
        possible = (x >= 0) & (x <= self.support()[1]) & (np.floor(x) == x) & (x < np.inf)
        return where(possible, self._log_mass(where(possible, x, 0.0)), -np.inf)

    def _tail(self, x: Real, upper: Flags) -> Real:
        outside = where(upper == (x < 0), 1.0, 0.0) + np.zeros(self.batch_shape)
        inside = (x >= 0) & (x < self.support()[1]) & np.ones(shape_of(outside), bool)
        return amend(outside, inside, type(self)._count_tail, self, np.floor(x), upper)

    def _excess(self, k: Real, below: Real, above: Real) -> Real:
        """P(K ≤ k) − below, from the smaller tail."""
        upper = above < below
        tail = self._tail(k, upper)
        return where(upper, above - tail, tail - below)

    def _locate(self, below: Real, above: Real) -> tuple[Real, Real, Real]:
        """The quantile, its excess over the level, and its probability."""
        level, z = np.minimum(below, above), normal_quantile(below, above)
        bend = np.minimum(np.maximum(self._skewness(), -2), 2) * (z * z - 1) / 6
        guess = np.rint(self.mean() + self.standard_deviation() * (z + bend))
        k = np.minimum(where(np.isfinite(guess), np.maximum(guess, 0), 0.0), self.support()[1])
        excess, mass = self._excess(k, below, above), np.exp(self._log_mass(k))
        # Steps of one need only probabilities, but from far off their sum is too rough.
        rough = np.maximum(abs(excess), mass) > 100 * level
        for _ in range(WALKED_STEPS):
            step = _direction(k, excess, mass, level)
            k, excess = k + step, excess - (step < 0) * mass
            mass = amend(mass, step != 0, _mass_of, self, k)
            excess = excess + (step > 0) * mass
        lost = (rough | (_direction(k, excess, mass, level) != 0)) & (level > 0)
        k = amend(k, lost, Lattice._search, self, k, below, above)
        excess = amend(excess, lost, type(self)._excess, self, k, below, above)
        return k, excess, amend(mass, lost, _mass_of, self, k)

    def _search(self, guess: Real, below: Real, above: Real) -> Real:
        # Cantelli's inequality bounds the quantile wherever there is a variance.
        bound = self.mean() + self.standard_deviation() * np.sqrt(below / above)
        high = np.fmin(np.minimum(bound + 1, self.support()[1]), 1e300) + 1
        start = np.minimum(np.maximum(guess, 0), high - 1) + 0.5
        return np.floor(iterate(_search_step, start, 0.0, high, self, below, above))

    def _quantile(self, below: Real, above: Real) -> Real:
        k = self._locate(below, above)[0]
        return where(below == 0, 0.0, where(above == 0, self.support()[1], k))

    def _split(self, below: Real, above: Real) -> tuple[Real, Real, Flags]:
        k, excess, mass = self._locate(below, above)
        level = np.minimum(below, above)
        spread = self._gap(k) * excess + mass * self._lean(k)
        # Those two terms cancel where one count holds far more than the level.
        spread = amend(spread, mass > 100 * level, Lattice._spread_at, self, k, below, above)
        return k, where(np.isfinite(self.mean()), spread, np.inf), abs(excess) <= TIE * level

    def _spread_at(self, k: Real, below: Real, above: Real) -> Real:
        surplus, shortfall = self._partial_means(k)
        return above * surplus + below * shortfall

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        k = where(self._gap(x) > 0, np.floor(x), np.ceil(x) - 1)  # x itself adds to neither
        mass = np.exp(self._logpmf(k))
        return self._partial_means_from(x, k, where(mass > 0, mass * self._lean(k), 0.0))

    def _mass_outside(self, centre: Real, radius: Real) -> Real:
        if any_of(radius):
            return self._both_tails(centre, radius)
        rest = 1 - _mass_of(self, centre) + 0 * radius
        return amend(rest, rest < 1e-3, Lattice._both_tails, self, centre, radius)

    def _both_tails(self, centre: Real, radius: Real) -> Real:
        return self._tail(np.ceil(centre - radius) - 1, False) + self._tail(centre + radius, True)

    def _listed(self, tail: float, question: Callable[..., Any], *args: Real) -> Any:
        """Put a question to the list of all counts but those in the two far tails."""
        return self._between(self.icdf(tail), self.iccdf(tail), question, *args)

    def _between(
        self, low: Real, high: Real, question: Callable[..., Any], *args: Real, threads: bool = True
    ) -> Any:
        """Put a question to a list of counts, whose ends stand for all beyond them too."""
        lengths = high - low + 1
        if (widest := np.max(lengths, initial=0)) > MAX_LISTED:
            raise InputError(
                f"This needs a list of {widest:,.0f} possible counts; the limit is "
                f"{MAX_LISTED:,}. Use a square, absolute or linear loss, and equal tails."
            )

        def block(belief: Lattice, low: Real, high: Real, *args: Real) -> Any:
            counts = last_axis(low) + np.arange(np.max(high - low, initial=0) + 1)
            masses = belief._masses_at(counts) * (counts <= last_axis(high))
            masses[..., 0] += belief.cdf(low - 1)
            masses += (counts == last_axis(high)) * last_axis(belief.ccdf(high))
            return question(Discrete.from_logs(counts, np.log(masses)), *args)

        return by_length(block, lengths, self, low, high, *args, cells=1 / 4, threads=threads)

    def _masses_at(self, counts: Array) -> Array:
        """The probabilities of a run of counts, on the last axis."""
        return np.asarray(self._wide().pmf(counts))

    def _core(self) -> tuple[Real, Real]:
        """A range whose outer tails are each far less likely than its likeliest count."""
        lower, upper = self.interval(0.5)
        tail = 0.05 / (upper - lower + 1)  # a tenth of what some count between them has
        return self.icdf(tail), self.iccdf(tail)

    def _widened(self, low: Real, high: Real, margin: Real) -> tuple[Real, Real]:
        """A range with a margin on each side, and one more count to stand for the rest."""
        return np.maximum(low - margin - 1, 0), np.minimum(high + margin + 1, self.support()[1])

    def _far_ends(self) -> tuple[Real, Real]:
        """The ends of a list of manageable length that leaves out as little as it can."""

        def ends(belief: Lattice, tail: float) -> tuple[Real, Real]:
            return belief.icdf(tail), belief.iccdf(tail)

        low, high = ends(self, 1e-20)
        for tail in (1e-14, 1e-11):
            low, high = amend_all((low, high), high - low >= 1e5, ends, self, tail)
        return low, high

    def _summit(self) -> tuple[Real, Flags]:
        mode, tied = self._between(*self._widened(*self._core(), 0), Discrete._summit)
        return mode, tied

    def _summit_below(self, crossing: Real) -> tuple[Real, Flags]:
        """The mode, where P(k) ≥ P(k − 1) just when k ≤ ``crossing``."""
        nearest = np.rint(crossing)
        exact = abs(crossing - nearest) <= 4e-16 * nearest
        mode = where(exact, nearest - 1, np.floor(crossing))
        top = self.support()[1]
        return np.clip(mode, 0, top), exact & (nearest >= 1) & (nearest <= top)

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        if not self._one_hump:
            return self._listed_window(radius)
        reach, (mode, _) = np.floor(radius), self._summit()
        width = 2 * reach + 1
        start = _first_falling(np.maximum(mode - width + 1, 0), mode + 0 * reach, self, width)
        # Only a list tells the ties, and where a window that overhangs should be centred.
        onward, hither = (_mass_of(self, k + width) - _mass_of(self, k) for k in (start, start - 1))
        clear = (onward < -2 * TIE) & (hither > 2 * TIE)
        found = (start + reach, np.zeros(shape_of(clear), bool))
        centre, tied = amend_all(found, np.logical_not(clear), Lattice._listed_window, self, radius)
        return centre, tied

    def _listed_window(self, radius: Real) -> tuple[Real, Flags]:
        low, high = self._core()
        broad = radius > high - low + 100
        low, high = self._widened(low, high, 2 * np.floor(radius))
        low = amend(low, broad, lambda belief: belief.icdf(1e-11), self)
        high = amend(high, broad, lambda belief: belief.iccdf(1e-11), self)
        centre, tied = self._between(low, high, Discrete._window, radius)
        return centre, tied

    def _shortest(self, mass: float) -> tuple[Real, Real]:
        if mass > 0.5:  # it holds the median, and is no longer than the equal-tailed interval
            low, high = self.interval(mass)
            low, high = self._widened(low, high, high - low)
        else:
            low, high = self.icdf(1e-6 * (1 - mass)), self.iccdf(1e-6 * (1 - mass))
        low, high = self._between(low, high, Discrete._shortest, mass)
        return low, high

    def _region(self, mass: float) -> list[tuple[Real, Real]]:
        return list(self._listed(1e-6 * (1 - mass), Discrete._region, mass))

    def _landmarks(self) -> Array:
        levels = np.linspace(1e-9, 1 - 1e-9, 129)
        return np.asarray(self._wide().icdf(levels))

    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        def question(listed: Discrete, *args: Real) -> Real:
            return listed._expect(function, args, tolerance)

        low, high = self._remember("far ends", self._far_ends)
        return self._between(low, high, question, *args, threads=False)

    def expecting(self, questions: Callable[[Any], Any]) -> Any:
        return self._between(*self._far_ends(), questions, threads=False)

    def to_scipy(self) -> Any:
        return scipy_family(self, "rv_discrete", 0, _pmf=self.pmf)


def short_length(trials: Real) -> int:
    """`Lattice._short_length` for the successes in so many trials."""
    most = np.max(trials, initial=0)
    return int(most) + 1 if most < SHORT_LIST and all_of(trials == most) else 0


def _mass_of(belief: Lattice, k: Real) -> Real:
    return np.exp(belief._logpmf(k))


def _first_falling(low: Real, high: Real, belief: Lattice, width: Real) -> Real:
    """The first count from ``low`` to ``high`` that is as likely as the one ``width`` above it."""

    def halve(low: Real, high: Real, belief: Lattice, width: Real) -> Real:
        middle = np.floor(low / 2 + high / 2)
        rises = belief._logpmf(middle + width) > belief._log_mass(middle)
        low, high = where(rises, middle + 1, low), where(rises, high, middle)
        return _first_falling(low, high, belief, width)

    return amend(low, (low < high) & (high < 2**52), halve, low, high, belief, width)


def _direction(k: Real, excess: Real, mass: Real, level: Real) -> Real:
    """+1 if the quantile lies above k, −1 if below, and 0 if k is the quantile."""
    slack = -TIE * level
    return 1.0 * (excess < slack) - 1.0 * ((excess - mass >= slack) & (k > 0))


def _search_step(x: Real, belief: Lattice, below: Real, above: Real) -> tuple[Real, Real, Flags]:
    """Newton's step on the log tail, in whole counts."""
    k, upper, level = np.floor(x), above < below, np.minimum(below, above)
    side = where(upper, -1.0, 1.0)
    tail, mass = belief._tail(k, upper), _mass_of(belief, k)
    # Where taking P(k) from the lower tail would cancel, the neighbour's tail is asked.
    cancels = np.logical_not(upper) & (tail > 100 * level)
    before = amend(tail - side * mass, cancels, type(belief)._tail, belief, k - 1, False)
    short = side * (tail - level) < -TIE * level
    past = (side * (before - level) >= -TIE * level) & (k > 0)
    distance = abs(np.log(tail / level)) * tail / mass
    jump = np.maximum(np.floor(distance + short), 1)
    direction = 1.0 * short - 1.0 * past
    return -direction, direction * jump, False
