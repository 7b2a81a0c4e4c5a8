"""The Beta prior of greatest marginal likelihood, by L-BFGS on the distinct pairs of counts."""

import numpy as np
from scipy import optimize, special


def distinct_pairs(successes, trials):
    base = trials.max() + 1
    keys, repeats = np.unique(successes * base + trials, return_counts=True)
    return keys // base, keys % base, repeats


def log_marginal(a, b, k, n, repeats):
    return repeats @ (special.betaln(a + k, b + n - k) - special.betaln(a, b))


def by_lbfgs(successes, trials):
    k, n, repeats = distinct_pairs(successes, trials)

    def objective(logs):
        a, b = shapes = np.exp(logs)
        both = special.digamma(a + b) - special.digamma(a + b + n)
        slopes = [
            repeats @ (special.digamma(shape + count) - special.digamma(shape) + both)
            for shape, count in ((a, k), (b, n - k))
        ]
        return -log_marginal(a, b, k, n, repeats), -shapes * slopes

    return np.exp(optimize.minimize(objective, [0.0, 0.0], jac=True, method="L-BFGS-B").x)
