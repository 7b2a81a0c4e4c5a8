"""Predict and compare, and the models of labels and counts, from rows.

As a module it is the command line's peer, with arguments ``JOB [MODEL] DATA OUTPUT``.
"""

import sys

import numpy as np
import polars as pl
from scipy import special

from benchmarks.peers import laws
from benchmarks.peers.rows import MODELS, SIZE, Y, answered, belief, beside, totals

SHARES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
LEVELS = (0.5, 0.025, 0.975)
DRAWS = 20_000
ACTIONS = ["hold", "buy", "sell"]
COSTS = np.array([[2.0, 2, 2, 2, 2], [7, 3, 1, 0.5, 0], [0, 0.5, 1.5, 4, 6]])


def summary(law):
    return law.mean, law.variance**0.5, *law.summary()


def cheapest(groups, p):
    losses = p @ COSTS[:, : p.shape[1]].T
    found = beside(groups, losses.argmin(axis=1), losses.min(axis=1))
    return found.with_columns(pl.Series("0", ACTIONS).gather(found["0"]))


def yes_or_no(rows):
    return totals(rows, (Y == "yes").sum(), pl.len())


def categories(rows):
    groups, counts = totals(rows, *((label == Y).sum() for label in "abcde"))
    return groups, counts.T


def hypotheses(rows):
    groups, (k, n) = yes_or_no(rows)
    return groups, np.outer(k, np.log(SHARES)) + np.outer(n - k, np.log1p(-SHARES))


def learn_yes_or_no(rows):
    groups, (k, n) = yes_or_no(rows)
    return beside(groups, *summary(laws.Beta(k + 1, n - k + 1)))


def of_categories(rows):
    groups, counts = categories(rows)
    return groups, laws.Beta(np.ravel(counts + 1), np.ravel(counts.sum(1)[:, None] + 4 - counts))


def of_ml_prior(rows, by=("group",)):
    from benchmarks.peers.pooling import by_lbfgs

    groups, (k, n) = totals(rows, Y.sum(), SIZE.sum(), by=by)
    a, b = by_lbfgs(k, n)
    return groups, laws.Beta(k + a, n - k + b)


def of_hypotheses(rows):
    groups, logs = hypotheses(rows)
    return groups, laws.Listed(np.arange(5.0), special.softmax(logs, axis=1))


def of_draws(rows):
    """Every group has as many."""
    table = rows.lazy().group_by("group").agg(Y.sort()).sort("group").collect()
    draws = table["y"].explode().to_numpy().reshape(len(table), -1)
    return table.select("group"), laws.Draws(draws)


def over_sizes(rows):
    """The `count` model, with the size summed over 60 points: its weights and Beta shapes."""
    spread = np.geomspace(0.01, 12, 60)[:, None]
    size, found = spread**-2, []
    by = [name for name in ("group", "arm") if name in rows.collect_schema()]
    table = rows.lazy().group_by(by).agg(Y).sort(by).collect()
    for counts in map(np.asarray, table["y"]):
        a, b = len(counts) * size + 2.5, counts.sum() + 0.5
        rises = (special.gammaln(counts + size) - special.gammaln(size)).sum(axis=1, keepdims=True)
        weights = special.softmax(rises + special.betaln(a, b) + np.log(spread) - spread)
        found.append((weights, size, a, b))
    return table.select(by), found


def of_next_count(rows):
    """The demand is listed up to 400."""
    from scipy import stats

    (groups, found), demand = over_sizes(rows), np.arange(400.0)
    masses = [w[:, 0] @ np.exp(stats.betanbinom._logpmf(demand, *shapes)) for w, *shapes in found]
    return groups, laws.Listed(demand, np.array(masses))


# The way to each belief, a threshold and a tolerance. The peer of a hierarchical prior is spared
# the integral, and takes the likeliest prior.
BELIEFS = {
    "5 categories": (of_categories, 0.2, 0.05),
    "ml prior": (of_ml_prior, 0.1, 0.002),
    "hierarchical prior": (of_ml_prior, 0.1, 0.002),
    "5 hypotheses": (of_hypotheses, 1.5, 1),
    "draws": (of_draws, 30, 3),
    "overdispersed counts": (of_next_count, 10, 1),
}


def answer(rows, model, question):
    fitted, *settings = BELIEFS[model]
    groups, law = fitted(rows)
    if (model, question) == ("draws", "learn"):
        return beside(groups, law.mode, *summary(law))
    return answered(groups, law, question, *settings)


def learn_hypotheses(rows):
    groups, logs = hypotheses(rows)
    is_best = logs == logs.max(axis=1, keepdims=True)
    return with_outcomes(beside(groups, logs, is_best, special.softmax(logs, axis=1)), *"abcde")


def matrix_of_one_trial(rows):
    groups, (k, n) = totals(rows, Y.sum(), SIZE.sum())
    return cheapest(groups, np.c_[k + 1, n - k + 1] / (n + 2)[:, None])


def matrix_of_categories(rows):
    groups, counts = categories(rows)
    return cheapest(groups, (counts + 1) / (counts.sum(axis=1, keepdims=True) + 5))


def matrix_of_hypotheses(rows):
    groups, logs = hypotheses(rows)
    return cheapest(groups, special.softmax(logs, axis=1))


def with_outcomes(table, *outcomes):
    places = np.tile(np.arange(len(outcomes)), len(table) // len(outcomes))
    return table.insert_column(1, pl.Series("outcome", outcomes).gather(places))


def predict_categories(rows):
    groups, counts = categories(rows)
    n = counts.sum(axis=1, keepdims=True)
    return with_outcomes(beside(groups, counts / n, counts / n, (counts + 1) / (n + 5)), *"abcde")


def predict_by_hypotheses(rows):
    groups, logs = hypotheses(rows)
    plugged, bayes = SHARES[logs.argmax(axis=1)], special.softmax(logs, axis=1) @ SHARES
    found = beside(groups, *(np.c_[1 - p, p] for p in (plugged, plugged, bayes)))
    return with_outcomes(found, "no", "yes")


def predict_one_trial(rows):
    groups, (k, n) = totals(rows, Y.sum(), SIZE.sum())
    found = beside(groups, *(np.c_[p, 1 - p] for p in (k / n, k / n, (k + 1) / (n + 2))))
    return with_outcomes(found, "yes", "no")


def predictions(groups, methods):
    answers = [[law.mean(), *map(law.ppf, LEVELS)] for law in methods]
    return beside(groups, *np.transpose(answers, (1, 2, 0)))


def predict_counts(rows):
    from scipy import stats

    groups, (k, t) = totals(rows, Y.sum(), SIZE.sum())
    plugged = (stats.poisson(100 * np.maximum(events, 1e-300) / t) for events in (k - 0.5, k))
    return predictions(groups, [stats.nbinom(k + 0.5, t / (t + 100)), *plugged])


def predict_values(rows):
    from scipy import stats

    groups, (n, mean, variance) = totals(rows, pl.len(), Y.mean(), Y.var())
    plugged = (stats.norm(mean, np.sqrt(variance * (n - 1) / size)) for size in (n + 2, n))
    return predictions(groups, [stats.t(n - 1, mean, np.sqrt(variance * (1 + 1 / n))), *plugged])


def predict_lifetimes(rows):
    from scipy import stats

    groups, (t, k) = totals(rows, Y.sum(), SIZE.sum())
    plugged = (stats.expon(0, t / events) for events in (k - 0.5, k))
    return predictions(groups, [stats.lomax(k + 0.5, 0, t), *plugged])


def predict_spend(rows):
    groups, (n, k, mean, variance) = totals(rows, *MODELS["revenue"][0])
    spread = (variance * (k - 1) / mean**2 + 4) / (k + 3)
    plugged = (laws.revenue(n, k, mean, variance).mode * n / k, mean)
    amounts = [laws.BetaPrime(1 / spread, k / spread, k * mean)]
    amounts += [laws.Gamma(1 / spread, 1 / (spread * typical)) for typical in plugged]
    answers = [
        [share * law.mean, *(law.ppf(np.maximum(1 - (1 - q) / share, 0)) for q in LEVELS)]
        for law, share in zip(amounts, ((k + 0.5) / (n + 1), k / n, k / n), strict=True)
    ]
    return beside(groups, *np.transpose(answers, (1, 2, 0)))


def standings(draws):
    best = draws.max(axis=0)
    return (best - draws).mean(axis=1), (draws == best).mean(axis=1)


def compare_by_draws(rows, model):
    by = ("group", "arm")
    groups, law = belief(rows, model, by) if model in MODELS else BELIEFS[model][0](rows, by)
    rng, pairs = np.random.default_rng(0), (values.reshape(-1, 2, 1) for values in law.values)
    found = [
        standings(type(law)(*pair).draws(rng, (2, DRAWS))) for pair in zip(*pairs, strict=True)
    ]
    return beside(groups, *summary(law), *np.transpose(found, (1, 0, 2)))


def lift_by_draws(rows):
    groups, law = belief(rows, "binomial", by=("group", "arm"))
    rng, found = np.random.default_rng(0), []
    for a, b in zip(law.a.reshape(-1, 2, 1), law.b.reshape(-1, 2, 1), strict=True):
        draws = rng.beta(a, b, (2, DRAWS))
        lifts = np.quantile(draws[1] / draws[0] - 1, LEVELS)
        found.append([*standings(draws), *([np.nan, lift] for lift in lifts)])
    return beside(groups, *summary(law), *np.transpose(found, (1, 0, 2)))


if __name__ == "__main__":
    job, *model, data, output = sys.argv[1:]
    globals()[job](pl.scan_csv(data), *model).write_parquet(output)
