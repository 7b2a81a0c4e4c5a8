"""Predict and compare under priors that are listed, mixed, tabulated or learned, and on counts.

As a module it is the command line's peer, with arguments ``JOB MODEL DATA OUTPUT``.
"""

import sys

import numpy as np
import polars as pl
from scipy import special

from benchmarks.peers import laws, verbs
from benchmarks.peers.rows import MODELS, SUMS, Y, beside, totals
from benchmarks.peers.verbs import DRAWS, LEVELS, compare_by_draws, standings, summary

TRIALS = 50
HITS = np.arange(TRIALS + 1.0)


def estimates(rows, model):
    """The groups, their posterior, its mode and the likeliest rate."""
    groups, (k, n) = totals(rows, *SUMS)
    if model not in MODELS:
        from benchmarks.peers.pooling import by_lbfgs

        a, b = by_lbfgs(k, n)
        law = laws.Beta(k + a, n - k + b)
    else:
        law = MODELS[model][1](k, n)
    mode = law.points[law.p.argmax(axis=1)] if isinstance(law, laws.Listed) else law.mode
    return groups, law, mode, mode if model == "listed prior" else k / n


def predict_one_trial(rows, model):
    groups, law, mode, likeliest = estimates(rows, model)
    found = beside(groups, *(np.c_[p, 1 - p] for p in (likeliest, mode, law.mean)))
    return verbs.with_outcomes(found, "yes", "no")


def next_trials(law):
    """The probability of each number of successes."""
    ways = special.binom(TRIALS, HITS)
    if isinstance(law, laws.Listed):
        rates = law.points[:, None]
        return law.p @ (ways * rates**HITS * (1 - rates) ** (TRIALS - HITS))
    if isinstance(law, laws.TwoBetas):
        return law.mixed(lambda part: next_trials(part).T).T
    a, b, k = law.a[:, None], law.b[:, None], HITS[:-1]
    ratios = np.log((a + k) / (b + TRIALS - 1 - k))
    return special.softmax(
        np.cumulative_sum(ratios, axis=1, include_initial=True) + np.log(ways), 1
    )


def predict_trials(rows, model):
    from scipy import stats

    def plugged(rates):
        distinct, back = np.unique(rates, return_inverse=True)
        return [TRIALS * rates, *(stats.binom.ppf(q, TRIALS, distinct)[back] for q in LEVELS)]

    groups, law, *rates = estimates(rows, model)
    later = laws.Listed(HITS, next_trials(law))
    answers = [[later.mean, *later.summary()], *map(plugged, rates)]
    return beside(groups, *np.transpose(answers, (1, 2, 0)))


def compare(rows, model):
    """Exactly, where both arms list the same points."""
    if model not in ("listed prior", "grid prior"):
        return compare_by_draws(rows, model)
    groups, sums = totals(rows, *SUMS, by=("group", "arm"))
    law = MODELS[model][1](*sums)
    p, below = (table.reshape(-1, 2, len(law.points)) for table in (law.p, law.totals))
    wins = p * (below - p / 2)[:, ::-1]
    losses = wins.sum(axis=1) @ law.points - law.mean.reshape(-1, 2).T
    return beside(groups, law.mean, *map(law.ppf, LEVELS[1:]), losses.T, wins.sum(axis=2))


def compare_draws(rows, model):
    table = rows.lazy().group_by("group", "arm").agg(Y).sort("group", "arm").collect()
    draws = table["y"].explode().to_numpy().reshape(len(table) // 2, 2, -1)
    best = draws.max(axis=1, keepdims=True)
    figures = draws.mean(axis=2), *np.quantile(draws, LEVELS[1:], axis=2, method="inverted_cdf")
    return beside(table.drop("y"), *figures, (best - draws).mean(2), (draws == best).mean(2))


def mean_counts(rows):
    """The groups, and draws of each one's mean count."""
    (groups, found), rng = verbs.over_sizes(rows), np.random.default_rng(0)

    def drawn(weights, size, a, b):
        node = rng.choice(len(size), DRAWS, p=weights[:, 0])
        return size[node, 0] * rng.standard_gamma(b, DRAWS) / rng.standard_gamma(a[node, 0])

    return groups, np.array([drawn(*member) for member in found])


def learn_counts(rows, model):
    groups, draws = mean_counts(rows)
    law = laws.Draws(np.sort(draws))
    return beside(groups, law.mode, *summary(law))


def predict_counts(rows, model):
    """The Bayesian prediction alone."""
    groups, law = verbs.of_next_count(rows)
    return beside(groups, law.mean, *law.summary())


def compare_counts(rows, model):
    groups, draws = mean_counts(rows)
    found = [standings(pair) for pair in draws.reshape(-1, 2, DRAWS)]
    figures = draws.mean(axis=1), *np.quantile(draws, LEVELS[1:], axis=1)
    return beside(groups, *figures, *np.transpose(found, (1, 0, 2)))


if __name__ == "__main__":
    job, model, data, output = sys.argv[1:]
    globals()[job](pl.scan_csv(data), model).write_parquet(output)
