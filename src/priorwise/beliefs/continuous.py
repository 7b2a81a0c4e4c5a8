"""Beliefs with a density, and what follows from a density and a cdf alone."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from priorwise.beliefs.base import Univariate
from priorwise.beliefs.discrete import Discrete
from priorwise.numerics.arrays import Array, Flags, Real, amend, any_of, last_axis, plain, quiet
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import NUMBER, common_shape, numbers, require_answer, require_room
from priorwise.numerics.minima import global_minimum
from priorwise.numerics.roots import solve_between
from priorwise.numerics.special import divergence, normal_levels

LANDMARK_LEVELS = normal_levels(np.r_[-8, -6, np.linspace(-4.5, 4.5, 37), 6, 8])
"""Symmetric, so that reversed they are the masses above."""

_LUMP_EDGES = normal_levels(np.r_[-np.inf, np.linspace(-6.36, 6.36, 319), np.inf])
_LOG_LUMPS = np.log(np.r_[np.diff(_LUMP_EDGES[:161]), np.diff(_LUMP_EDGES[:161])[::-1]])


class Continuous(Univariate):
    """A belief with a density. Its searches allow for any number of humps."""

    def logpdf(self, x: ArrayLike) -> Real:
        """The log of the density."""
        return self._apply("_logpdf", numbers("x", x, NUMBER))

    @quiet
    def pdf(self, x: ArrayLike) -> Real:
        """The density."""
        return plain(np.exp(self.logpdf(x)))

    @abstractmethod
    def _logpdf(self, x: Real) -> Real: ...

    def _quantiles(self, below: Array, above: Array) -> Array:
        """Each member's quantiles at a list of levels, on a new last axis."""
        spread = self._wide()
        return np.asarray(spread._apply("_quantile", below, above))

    def _at_scores(self, scores: Array) -> Array:
        """Points on a new last axis, each about that many normal deviations from the middle."""
        return self._quantiles(scipy.special.ndtr(scores), scipy.special.ndtr(-scores))

    def _landmarks(self) -> Array:
        return self._quantiles(LANDMARK_LEVELS, LANDMARK_LEVELS[::-1])

    def _search(
        self,
        objective: Callable[..., Array],
        candidates: Array,
        *args: Real,
        slope: Callable[..., Array] | None = None,
    ) -> tuple[Real, Flags]:
        """Minimise ``objective(x, belief, *args)`` for each member, and flag ties."""
        cells = self._cells  # a search's closures linger, and must not keep its tables

        def in_blocks(formula: Callable[..., Array]) -> Callable[..., Array]:
            return lambda *values: blockwise(formula, *values, cells=cells)

        point, _, tied = global_minimum(
            in_blocks(objective),
            candidates,
            self,
            *args,
            slope=slope and in_blocks(slope),
        )
        return point, tied

    def _summit(self) -> tuple[Real, Flags]:
        return self._search(_depth, self._mode_candidates())

    def _mode_candidates(self) -> Array:
        low, high = (last_axis(end) for end in self.support())
        marks = self._landmarks()
        marks[..., :1] = np.where(np.isfinite(low), low, marks[..., :1])
        marks[..., -1:] = np.where(np.isfinite(high), high, marks[..., -1:])
        return marks

    def mass_outside(self, centre: Any, radius: Real) -> Real:
        if any_of(radius):
            return super().mass_outside(centre, radius)
        self._require_proper()
        return plain(np.ones(common_shape(belief=self, action=centre, tolerance=radius)))

    def _mass_outside(self, centre: Real, radius: Real) -> Real:
        everything = np.ones(
            np.broadcast_shapes(self.batch_shape, *map(np.shape, (centre, radius)))
        )
        return amend(everything, radius > 0, type(self)._both_tails, self, centre, radius)

    def _both_tails(self, centre: Real, radius: Real) -> Real:
        return self._tail(centre - radius, False) + self._tail(centre + radius, True)

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        marks, reach = self._landmarks(), last_axis(radius)
        candidates = np.broadcast_arrays(marks - reach, marks, marks + reach)
        return self._window_among(np.concatenate(candidates, axis=-1), radius)

    def _window_among(self, candidates: Array, radius: Real) -> tuple[Real, Flags]:
        low, high, covers = self._window_range(radius)
        candidates = np.sort(candidates).clip(last_axis(low), last_axis(high))
        centre, tied = self._search(_window_miss, candidates, radius, slope=window_slope)
        return centre, tied | covers

    def _window_range(self, radius: Real) -> tuple[Real, Real, Flags]:
        """The centres worth trying, and whether a window can hold everything."""
        low, high = self.support()
        covers = 2 * radius > high - low
        reach = np.minimum(radius, (high - low) / 2)
        return low + reach, high - reach, covers

    def _shortest(self, mass: float) -> tuple[Real, Real]:
        shares = np.broadcast_to(np.linspace(0, 1, 17), (*self.batch_shape, 17))
        share, _ = self._search(_width, shares, mass, slope=_width_slope)
        return _ends(share, self, mass)

    def _region(self, mass: float) -> list[tuple[Real, Real]]:
        levels = np.linspace(0, 1, 401)[1:-1]
        marks = [self._mode_candidates(), self._landmarks(), self.icdf(levels)]
        points = np.unique(np.r_[(*marks, self.mode())])
        points = np.sort(np.r_[points, (points[1:] + points[:-1]) / 2])
        heights = self.logpdf(points)

        def above(level: float) -> tuple[Array, Array]:
            inside = heights >= level
            step = np.flatnonzero(inside[1:] != inside[:-1])
            side = np.where(inside[step], -1.0, 1.0)
            cuts = solve_between(_rise, points[step], points[step + 1], self, side, level)
            ends = np.r_[points[:1][inside[:1]], cuts, points[-1:][inside[-1:]]]
            return ends[::2], ends[1::2]

        def lost(level: float) -> Real:
            lows, highs = above(level)
            return mass - np.sum(self.cdf(highs) - self.cdf(lows))

        finite = heights[np.isfinite(heights)]
        level = solve_between(lost, finite.min(), finite.max())
        # On a flat stretch the mass jumps with the level: keep the side that holds enough.
        lows, highs = above(level if lost(level) < 1e-9 else level - 1e-9)
        return list(zip(lows, highs, strict=True)) if len(lows) > 1 else [self.hdi(mass)]

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        return (
            self._expect(lambda value, x: np.maximum(x - value, 0), (x,), 1e-11),
            self._expect(lambda value, x: np.maximum(value - x, 0), (x,), 1e-11),
        )

    def _cumulant(self, t: Real) -> Real:
        excess = self._expect(_exponential_excess, (self.mean(), t), 1e-11)
        require_answer(
            np.isfinite(excess),
            "the exponential's expectation is infinite or too large to compute. Use a "
            "gentler linex loss, or a linear one.",
        )
        return np.log1p(excess)

    def lumped(self) -> Discrete:
        """The belief as 320 lumps, each at the mean of its slice.

        The mean is kept, and the variance to 1 part in 7,000.
        """
        cells = np.prod(self.batch_shape) * len(_LOG_LUMPS)
        require_room(cells, "Lumping these beliefs", "Use fewer groups, or a conjugate prior.")
        return Discrete.from_logs(
            self._apply("_lump_centres"), _LOG_LUMPS + np.zeros((*self.batch_shape, 1))
        )

    def _lump_centres(self) -> Array:
        below, above = _LUMP_EDGES[1:-1], _LUMP_EDGES[-2:0:-1]
        wide = self._wide()
        _, leans, _ = wide._split(below, above)
        # What a quantile leaves over is E[mean − θ; θ below it].
        shifts = np.diff(leans, prepend=0.0, append=0.0) / np.exp(_LOG_LUMPS)
        low, high = (last_axis(end) for end in self.support())
        return np.asarray((last_axis(self.mean()) - shifts).clip(low, high))

    def to_scipy(self) -> Any:
        return scipy_family(
            self, "rv_continuous", self.support()[0], _pdf=self.pdf, _isf=self.iccdf
        )


def scipy_family(belief: Univariate, kind: str, low: Real, **own: Callable[..., Any]) -> Any:
    """A frozen SciPy distribution that answers through the belief."""
    from scipy import stats

    belief._require_single("to_scipy")
    formulas: dict[str, Any] = {"_cdf": belief.cdf, "_sf": belief.ccdf, "_ppf": belief.icdf, **own}
    formulas["_stats"] = lambda: (*belief.moments(), None, None)
    methods = {name: staticmethod(formula) for name, formula in formulas.items()}
    return type("belief", (getattr(stats, kind),), methods)(
        shapes="", a=low, b=belief.support()[1]
    )()


def _depth(x: Array, belief: Continuous) -> Real:
    return -np.exp(belief._logpdf(x))


def _rise(x: Array, belief: Continuous, side: Array, level: float) -> Real:
    return side * (belief._logpdf(x) - level)


def _window_miss(centre: Array, belief: Continuous, radius: Real) -> Real:
    return belief._mass_outside(centre, radius)


def window_slope(centre: Real, belief: Continuous, radius: Real) -> Real:
    """Positive where a window would lose mass by moving up."""
    return belief._logpdf(centre - radius) - belief._logpdf(centre + radius)


def _ends(share: Real, belief: Continuous, mass: float) -> tuple[Real, Real]:
    """The interval that leaves ``share`` of the outside mass below it."""
    below, above = share * (1 - mass), (1 - share) * (1 - mass)
    return belief._quantile(below, 1 - below), belief._quantile(1 - above, above)


def _width(share: Array, belief: Continuous, mass: float) -> Real:
    low, high = _ends(share, belief, mass)
    return high - low


def _width_slope(share: Array, belief: Continuous, mass: float) -> Real:
    low, high = _ends(share, belief, mass)
    return belief._logpdf(low) - belief._logpdf(high)


def _exponential_excess(value: Array, mean: Real, t: Real) -> Real:
    power = t * (value - mean)
    return divergence(np.expm1(power), power)
