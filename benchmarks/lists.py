"""Beliefs that list their values: loss matrices, draws and many categories."""

import numpy as np
from scipy import special

import priorwise as pw
from benchmarks.harness import PLAIN, Race, relative_error


def matrix_race(rng, size, label):
    chances, costs = rng.dirichlet(np.ones(4), size), rng.uniform(0, 9, (5, 4))
    matrix = pw.LossMatrix(
        {f"act {i}": dict(zip("abcd", row, strict=True)) for i, row in enumerate(costs)}
    )

    def by_product():
        losses = chances @ costs.T
        return matrix.actions[losses.argmin(axis=1)], losses.min(axis=1)

    return Race(
        f"Discrete: loss matrix, {label}",
        lambda: pw.decide(pw.Discrete(list("abcd"), chances), matrix)[:2],
        "NumPy",
        by_product,
        PLAIN,
        lambda ours, theirs: relative_error(ours[1], theirs[1]),
    )


def draws_race(rng):
    draws = rng.gamma(3, size=(1000, 4001))

    def peer():
        action = np.quantile(draws, 0.9, axis=1, method="inverted_cdf")
        miss = action[:, None] - draws
        return action, np.maximum(miss, -9 * miss).mean(axis=1)

    def ours():
        return pw.decide(pw.Draws(draws), pw.LinearLoss(under=9, over=1))[:2]

    return Race("Draws: linear, 1e3 × 4e3", ours, "NumPy", peer, PLAIN, relative_error)


def categories_race(rng):
    counts = rng.poisson(rng.gamma(0.3, 50, (1000, 1000)))

    def ours():
        model = pw.CategoricalModel(range(1000)).update(counts=dict(enumerate(counts.T)))
        return model.posterior.interval()

    def peer():
        alpha = counts + 1.0
        rest = alpha.sum(axis=1, keepdims=True) - alpha
        return [special.betaincinv(alpha, rest, level) for level in (0.025, 0.975)]

    return Race("Categorical intervals, 1e3 × 1e3", ours, "betaincinv", peer, 2, relative_error)


def races():
    rng = np.random.default_rng(9)
    yield matrix_race(rng, 1000, "1e3")
    yield matrix_race(rng, 1_000_000, "1e6")
    yield draws_race(rng)
    yield categories_race(rng)
