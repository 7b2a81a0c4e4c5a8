"""Log probabilities in centred form.

Differences of ``gammaln`` lose every digit at large counts. Here each is a deviance,
which is small where the probability is not, plus Stirling remainders.
"""

import math
from collections.abc import Iterable

import numpy as np
import scipy

from priorwise.numerics.arrays import Array, Real, all_of, amend, branch, polynomial, where

LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
LEAST_PLAIN_EXCESS = 1e-9  # a smaller mean of expm1(x) − x has lost too many digits

_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188)
_ARTANH = (2 / 3, 2 / 5, 2 / 7, 2 / 9, 2 / 11, 2 / 13)


def normal_levels(scores: Iterable[float]) -> Array:
    """The normal cdf, for constants: `scipy.special` is slow to load, and loads on first use."""
    return np.array([math.erfc(-score * 0.5**0.5) / 2 for score in scores])


def stirling_remainder(x: Real) -> Real:
    """log Γ(x) less Stirling's approximation to it."""
    inverse = np.reciprocal(x)
    series = inverse * polynomial(inverse * inverse, _STIRLING)
    return amend(series, x < 15, _remainder_by_difference, x)


def _remainder_by_difference(x: Real) -> Real:
    return scipy.special.gammaln(x) - (x - 0.5) * np.log(x) + x - LOG_SQRT_2PI


def divergence(excess: Real, log_ratio: Real) -> Real:
    """r − 1 − log r, given r − 1 and log r, without their cancellation near r = 1."""
    u = np.divide(excess, 2 + excess)
    square = u * u
    series = u * (excess - square * polynomial(square, _ARTANH))
    return where(abs(excess) < 0.1, series, excess - log_ratio)


def times_log(count: Real, log: Real) -> Real:
    """count·log, where 0·log 0 is 0. Unlike ``xlogy`` it lets many counts share a log."""
    plain = all_of(count > 0) or all_of(np.isfinite(log))
    return count * log if plain else np.where(count > 0, count * log, 0.0)


def deviance(count: Real, mean: Real, gap: Real) -> Real:
    """count·log(count/mean) + mean − count, where ``gap`` is mean − count."""
    ratio = np.divide(mean, count)
    scaled = count * divergence(np.divide(gap, count), np.log(ratio))
    return where(ratio < np.inf, scaled, mean)


def binomial_deviance(successes: Real, failures: Real, p: Real, q: Real) -> Real:
    """How far the log likelihood at rate p = 1 − q lies below its maximum."""
    trials, gap = successes + failures, failures * p - successes * q
    return deviance(successes, trials * p, gap) + deviance(failures, trials * q, -gap)


def log_gamma_peak(shape: Real) -> Real:
    """log(shapeˢʰᵃᵖᵉ·e^−shape / Γ(shape))."""
    return 0.5 * np.log(shape) - LOG_SQRT_2PI - stirling_remainder(shape)


def log_beta_peak(a: Real, b: Real) -> Real:
    """log(pᵃ(1 − p)ᵇ / B(a, b)) at p = a/(a + b)."""
    size = a + b
    own = stirling_remainder(a)
    remainder = stirling_remainder(size) - own - (own if b is a else stirling_remainder(b))
    return 0.5 * np.log(a / size * b) - LOG_SQRT_2PI + remainder


def log_poisson(count: Real, mean: Real) -> Real:
    """The log probability of a Poisson count."""
    peak = where(count > 0, log_gamma_peak(count) - np.log(count), 0.0)
    return peak - deviance(count, mean, mean - count)


def log_binomial(successes: Real, failures: Real, p: Real, q: Real) -> Real:
    """The log probability of a binomial count at rate p = 1 − q."""
    mixed = (successes > 0) & (failures > 0)
    return branch(mixed, _log_mixed_run, _log_pure_run, successes, failures, p, q)


def _log_mixed_run(successes: Real, failures: Real, p: Real, q: Real) -> Real:
    peak = log_beta_peak(successes, failures) + np.log(1 / successes + 1 / failures)
    return peak - binomial_deviance(successes, failures, p, q)


def _log_pure_run(successes: Real, failures: Real, p: Real, q: Real) -> Real:
    chance, other = where(successes > 0, p, q), where(successes > 0, q, p)
    return times_log(successes + failures, where(other < 0.5, np.log1p(-other), np.log(chance)))


def _log_spread_ratio(shape: Real, count: Real) -> Real:
    remainder = stirling_remainder(shape + count) - stirling_remainder(shape)
    return remainder - 0.5 * np.log1p(count / shape)


def log_beta_occam(a: Real, b: Real, successes: Real, failures: Real) -> Real:
    """log B(a + k, b + l)/B(a, b), less the log likelihood at the updated mean."""
    size, trials = a + b, successes + failures
    p, q = (a + successes) / (size + trials), (b + failures) / (size + trials)
    spread = _log_spread_ratio(a, successes) + _log_spread_ratio(b, failures)
    misfit = where(trials > 0, binomial_deviance(a, b, p, q), 0.0)
    return spread - _log_spread_ratio(size, trials) - misfit


def log_gamma_occam(shape: Real, rate: Real, events: Real, exposure: Real) -> Real:
    """log E[λᵏe^(−λt)] under a Gamma, less the log likelihood at the updated mean."""
    total = rate + exposure
    gap = (rate * events - shape * exposure) / total
    misfit = deviance(shape, rate * (shape + events) / total, gap)
    return _log_spread_ratio(shape, events) - misfit
