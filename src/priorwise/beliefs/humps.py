"""Where to look for the mode and the likeliest window of a mixture of densities.

Points to try are on the last axis, for each member of the mixture.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from priorwise.beliefs.continuous import window_slope
from priorwise.beliefs.student_t import StudentT
from priorwise.numerics.arrays import Array, Flags, Real, all_of, any_of, last_axis, rows_of
from priorwise.numerics.lists import flatten_last_two
from priorwise.numerics.roots import solve_between

if TYPE_CHECKING:
    from priorwise.beliefs.mixture import Mixture, SmoothMixture

MAX_SEARCHED = 12  # components whose own landmarks guide a search

_OUTLINE_SCORES = np.array([-4, -2.5, -1.2, 0, 1.2, 2.5, 4])


def leading(mixture: Mixture, marks: Array) -> Array:
    """Of marks with a row for each component, those of the components that matter most."""
    marks = np.broadcast_to(marks, (*mixture.weights.shape, marks.shape[-1]))
    if mixture.weights.shape[-1] > MAX_SEARCHED:
        heights = np.log(mixture.weights) + mixture._joined(
            [-np.log(np.subtract(*part.interval(0.5)[::-1])) for part in mixture.parts]
        )
        tallest = np.argsort(-heights, axis=-1)[..., :MAX_SEARCHED, None]
        marks = np.take_along_axis(marks, tallest, axis=-2)
    return flatten_last_two(marks)


def around(mixture: Mixture, own: Array, step: Array) -> Array:
    """The components' ``own`` best points, and more from a ``step`` below to one above them.

    Two humps cannot be as close as two steps, so there most points repeat, and cost nothing.
    """
    low, high = (last_axis(end) for end in mixture._extent(own, own))
    between = low + (high - low) * (high - low > 2 * step) * np.linspace(0, 1, 17)
    return np.concatenate(
        [low - step, between, high, leading(mixture, last_axis(own)), high + step], -1
    )


def near_modes(mixture: Mixture, modes: Array) -> Array:
    marks = np.sort(around(mixture, modes, _step(_outlines(mixture))))
    return np.asarray(marks.clip(*map(last_axis, mixture.support())))


def likeliest_window(mixture: SmoothMixture, centres: Array, radius: Real) -> tuple[Real, Flags]:
    """From the components' ``centres``, which make one hump if about a deviation covers them."""
    outlines, (low, high) = _outlines(mixture), mixture._extent(centres, centres)
    # A t's outline is far wider than its peak, and unlike families may meet at a cliff.
    is_plain = len(mixture.parts) == 1 and not isinstance(mixture.parts[0], StudentT)
    close = (high - low <= 4 * _step(outlines)[..., 0]) & is_plain
    if all_of(close):
        return solve_between(window_slope, low, high, mixture, radius), False
    if not any_of(close):
        return mixture._window_among(_near_windows(mixture, centres, outlines, radius), radius)
    centre, tied = np.empty(close.shape), np.empty(close.shape, bool)
    for rows in (close, ~close):
        reach = rows_of(radius, rows, close.shape)
        centre[rows], tied[rows] = likeliest_window(mixture[rows], centres[rows], reach)
    return centre, tied


def _near_windows(mixture: Mixture, centres: Array, outlines: Array, radius: Real) -> Array:
    """Besides those `around` the ``centres``, windows with an end on some component."""
    reach = last_axis(radius)
    marks, ends = around(mixture, centres, _step(outlines)), leading(mixture, outlines)
    # A window that holds a whole component may be as good far to either side.
    spare = reach * (2 * reach > last_axis((outlines[..., -1] - outlines[..., 0]).min(axis=-1)))
    low, high = marks[..., :1] - spare, marks[..., -1:] + spare
    shifted = (edge.clip(low, high) for edge in (ends - reach, ends + reach))
    return np.concatenate([marks, *shifted], axis=-1)


def _outlines(mixture: Mixture) -> Array:
    """A row of a few points across each component."""
    parts: Any = mixture.parts
    by_score = (np.moveaxis(part._at_scores(_OUTLINE_SCORES), -1, 0) for part in parts)
    return np.stack([mixture._joined(points) for points in zip(*by_score, strict=True)], axis=-1)


def _step(outlines: Array) -> Array:
    """A distance that resolves every component."""
    return last_axis(np.diff(outlines).min(axis=(-2, -1)) / 4)
