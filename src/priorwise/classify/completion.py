"""The moments that rows would be expected to have if their gaps were filled."""

from collections.abc import Callable

import numpy as np

from priorwise.beliefs.gaps import Gaps, Spread
from priorwise.classify.sketch import mean_and_variance
from priorwise.models.multivariate_normal import MultivariateNormalModel, VectorMoments
from priorwise.numerics.arrays import Array

TOLERANCE = 1e-10
MAX_STEPS = 400
REMEMBERED_STEPS = 12


def expected_moments(rows: Array, weights: Array, model: MultivariateNormalModel) -> VectorMoments:
    """Expectation-maximisation, which is sound when gaps depend only on what is seen.

    The gaps are filled under the posterior mean that results from filling them so.
    """
    missing = np.isnan(rows)
    is_whole = ~missing.any(axis=1)
    whole = VectorMoments.of_rows(rows[is_whole], weights[is_whole])
    blocks = [gaps for gaps in Gaps.among(missing) if gaps.size < rows.shape[1]]
    if not blocks:
        return whole

    def moments_under(guess: Array) -> VectorMoments:
        mean, spread = guess[0], Spread.of(guess[1:])
        parts = (_filled(gaps, rows, weights, mean, spread) for gaps in blocks)
        return sum(parts, whole)

    def improved(guess: Array) -> Array:
        return np.vstack(model.having_seen(moments_under(guess)).posterior.mean())

    return moments_under(_fixed_point(improved, _first_guess(rows, weights, model)))


def _filled(gaps: Gaps, rows: Array, weights: Array, mean: Array, spread: Spread) -> VectorMoments:
    weights, inverses = weights[gaps.rows], gaps.inverses(spread)
    moments = VectorMoments.of_rows(gaps.filled(rows[gaps.rows] - mean, spread, inverses), weights)
    doubt = gaps.doubt(weights, spread, inverses)
    return moments._with(mean=moments.mean + mean, scatter=moments.scatter + (doubt + doubt.T) / 2)


def _first_guess(rows: Array, weights: Array, model: MultivariateNormalModel) -> Array:
    """The mean above the covariance, from each column alone."""
    count, prior = weights @ ~np.isnan(rows), model.prior
    mean, variance = mean_and_variance(rows, weights)
    covariance = np.diag((np.diagonal(prior.scale) + count * variance) / (1 + count))
    return np.vstack([np.where(count > 0, mean, prior.mu), covariance])


def _fixed_point(improved: Callable[[Array], Array], guess: Array) -> Array:
    """Anderson's acceleration, since plain steps crawl when most of a column is missing."""
    images: list[Array] = []
    moves: list[Array] = []
    for _ in range(MAX_STEPS):
        image = improved(guess)
        images = [*images[-REMEMBERED_STEPS:], image.ravel()]
        moves = [*moves[-REMEMBERED_STEPS:], (image - guess).ravel()]
        if abs(moves[-1]).max() < TOLERANCE:
            break
        blend = np.linalg.lstsq(np.diff(moves, axis=0).T, moves[-1], rcond=1e-10)[0]
        guess = _safe_leap(image, -(blend @ np.diff(images, axis=0)).reshape(image.shape))
    return image


def _safe_leap(start: Array, leap: Array) -> Array:
    """As much of the leap as leaves every variance at least half of what it was."""
    whitening = np.linalg.inv(np.linalg.cholesky(start[1:]))
    leap[1:] = (leap[1:] + leap[1:].T) / 2
    shrinkage = -np.linalg.eigvalsh(whitening @ leap[1:] @ whitening.T)[0]
    return np.asarray(start + leap / max(2 * shrinkage, 1.0))
