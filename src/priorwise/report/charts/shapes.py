"""The points that draw a belief: where its mass lies, and how high it stands there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from priorwise.beliefs import Draws, Mixture
from priorwise.beliefs.atoms import Atoms
from priorwise.beliefs.continuous import Continuous
from priorwise.numerics.arrays import Array

Range = tuple[float, float]

MOST_STEMS = 80
_POINTS = 121
_LEVELS = np.array([0.001, 0.05, 0.95, 0.999])


class Outline(NamedTuple):
    """Heights at ``x``: densities along a curve, or the probabilities of single values."""

    x: Array
    y: Array
    is_curve: bool


def has_density(belief: Any) -> bool:
    return isinstance(belief, Continuous) or (isinstance(belief, Draws) and not belief.is_whole)


def spike(belief: Any) -> float:
    """The probability of the least value, where a density goes with a single value."""
    is_mixed = isinstance(belief, Mixture) and has_density(belief) and hasattr(belief, "pmf")
    return float(belief.pmf(belief.support()[0])) if is_mixed else 0.0


def extent(belief: Any) -> Range:
    """The range that holds nearly all the mass. Heavy tails are cut, and near bounds kept."""
    least, most = belief.support()
    if isinstance(belief, Atoms) and belief.values.size <= MOST_STEMS and not has_density(belief):
        return _opened(least, most)
    first, early, late, last = _quantiles(belief, _LEVELS)
    bulk = (late - early) or np.inf
    low, high = max(first, early - bulk), min(last, late + bulk)
    near = (high - low) / 5
    return _opened(least if low - least < near else low, most if most - high < near else high)


def joint_extent(beliefs: Sequence[Any]) -> Range:
    lows, highs = zip(*map(extent, beliefs), strict=True)
    return min(lows), max(highs)


def outline(belief: Any, span: Range) -> Outline:
    """The belief's shape over ``span``. Too many single values are drawn as a curve."""
    if has_density(belief):
        x = np.unique(np.r_[np.linspace(*span, _POINTS), _detail(belief, span)])
        y = np.asarray(belief.pdf(x))
        return Outline(x[y < np.inf], np.minimum(y[y < np.inf], _ceiling(belief)), True)
    if (values := _few_values(belief, span)) is not None:
        return Outline(values, np.asarray(belief.pmf(values)), False)
    edges = bin_edges(span, MOST_STEMS, belief.is_whole)
    return Outline((edges[1:] + edges[:-1]) / 2, np.diff(belief.cdf(edges)) / np.diff(edges), True)


def bin_edges(span: Range, most: int, whole: bool) -> Array:
    """At most ``most`` equal bins, which hold equally many whole numbers if need be."""
    if not whole:
        return np.linspace(*span, most + 1)
    low, count = np.floor(span[0]), np.ceil(span[1]) - np.floor(span[0]) + 1
    step = np.ceil(count / most)
    return np.asarray(low - 0.5 + step * np.arange(np.ceil(count / step) + 1))


def _quantiles(belief: Any, levels: Array) -> Array:
    """Quantiles of what lies above any spike."""
    return np.asarray(belief.iccdf((1 - spike(belief)) * (1 - levels)))


def _opened(low: float, high: float) -> Range:
    room = 0.0 if high > low else abs(low) / 10 or 1.0
    return float(low - room), float(high + room)


def _detail(belief: Any, span: Range) -> Array:
    """Points that resolve a needle or a narrow hump, however wide the span."""
    points = np.r_[np.linspace(*extent(belief), 61), _quantiles(belief, np.arange(1, 40) / 40)]
    return np.asarray(points[(points >= span[0]) & (points <= span[1])])


def _ceiling(belief: Any) -> float:
    """A density that rises without end at a bound is cut off just short of it."""
    ends = extent(belief)
    if np.isfinite(belief.pdf(ends)).all():
        return np.inf
    return float(np.max(belief.pdf(np.linspace(*ends, 101)[1:-1])))


def _few_values(belief: Any, span: Range) -> Array | None:
    if isinstance(belief, Atoms):
        values = np.unique(belief.values)
        values = values[(values >= span[0]) & (values <= span[1])]
        return values if len(values) <= MOST_STEMS else None
    low, high = np.ceil(span[0]), np.floor(span[1])
    return np.arange(low, high + 1) if high - low < MOST_STEMS else None
