"""The other verbs and models from rows, as users glue them together from Polars and SciPy.

As a script it is the command line's peer: ``table_peers.py JOB DATA.csv OUT.parquet``.
"""

import sys

import numpy as np
import polars as pl
from scipy import special

Y, SIZE = pl.col("y"), pl.col("size")
SHARES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
LEVELS = (0.5, 0.025, 0.975)
DRAWS = 20_000
COST = 1e-8


def totals(rows, *aggregates, by=("group",)):
    named = [expression.cast(pl.Float64).alias(str(i)) for i, expression in enumerate(aggregates)]
    table = rows.lazy().group_by(by).agg(named).sort(by).collect()
    return table.select(by), table.drop(by).to_numpy().T


def beside(groups, *columns):
    each = np.size(columns[0]) // len(groups)
    labels = groups[np.arange(len(groups)).repeat(each)]
    return labels.with_columns(pl.Series(str(i), np.ravel(v)) for i, v in enumerate(columns))


def beta_summary(a, b):
    deviation = np.sqrt(a * b / (a + b + 1)) / (a + b)
    return a / (a + b), deviation, *(special.betaincinv(a, b, level) for level in LEVELS)


def learn_yes_or_no(rows):
    groups, (k, n) = totals(rows, (Y == "yes").sum(), pl.len())
    return beside(groups, *beta_summary(k + 1, n - k + 1))


def learn_categories(rows):
    groups, counts = totals(rows, *((label == Y).sum() for label in "abcde"))
    alpha = counts.T + 1
    return beside(groups, *beta_summary(alpha, alpha.sum(axis=1, keepdims=True) - alpha))


def learn_hypotheses(rows):
    groups, (k, n) = totals(rows, (Y == "yes").sum(), pl.len())
    logs = np.outer(k, np.log(SHARES)) + np.outer(n - k, np.log1p(-SHARES))
    is_best = logs == logs.max(axis=1, keepdims=True)
    return beside(groups, logs, is_best, special.softmax(logs, axis=1))


def predict_one_trial(rows):
    groups, (k, n) = totals(rows, Y.sum(), SIZE.sum())
    return beside(groups, *(np.c_[p, 1 - p] for p in (k / n, k / n, (k + 1) / (n + 2))))


def predictions(groups, laws):
    answers = [[law.mean(), *map(law.ppf, LEVELS)] for law in laws]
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


def order_overdispersed(rows):
    """The same model, with the size summed over 60 points and the demand listed up to 400."""
    from scipy import stats

    spread = np.geomspace(0.01, 12, 60)[:, None]
    size, demand, orders = spread**-2, np.arange(400), []
    table = rows.lazy().group_by("group").agg(Y).sort("group").collect()
    for counts in map(np.asarray, table["y"]):
        a, b = len(counts) * size + 2.5, counts.sum() + 0.5
        rises = (special.gammaln(counts + size) - special.gammaln(size)).sum(axis=1, keepdims=True)
        weights = special.softmax(rises + special.betaln(a, b) + np.log(spread) - spread)
        masses = (weights * np.exp(stats.betanbinom._logpmf(demand, size, a, b))).sum(axis=0)
        orders.append(1.0 * np.searchsorted(masses.cumsum(), 0.9))
    return beside(table.select("group"), orders)


def compare_by_draws(rows):
    groups, (k, n) = totals(rows, Y.sum(), SIZE.sum(), by=("group", "arm"))
    rng, found = np.random.default_rng(0), []
    for a, b in zip((k + 1).reshape(-1, 2, 1), (n - k + 1).reshape(-1, 2, 1), strict=True):
        draws = rng.beta(a, b, (2, DRAWS))
        best = draws.max(axis=0)
        found.append([(best - draws).mean(axis=1), (draws == best).mean(axis=1)])
    return beside(groups, *beta_summary(k + 1, n - k + 1), *np.transpose(found, (1, 0, 2)))


def plan_square(rows):
    groups, (k, n) = totals(rows, Y.sum(), SIZE.sum())
    size = n + 2
    variance = (k + 1) * (n - k + 1) / (size * size * (size + 1))
    more = np.rint(np.sqrt(variance * size / COST) - size).clip(0)
    worth = variance * more / (more + size)
    return beside(groups, variance, more, worth, worth - COST * more)


def plan_threshold(rows):
    """Every outcome of 20 sizes, which finds the best only roughly."""
    from scipy import stats

    def risk(a, b):
        below = special.betainc(a, b, 0.07)
        return np.minimum(below, 5 * (1 - below))

    def worth(a, b, more):
        hits = np.arange(more + 1)
        return risk(a, b) - stats.betabinom.pmf(hits, more, a, b) @ risk(a + hits, b + more - hits)

    groups, (k, n) = totals(rows, Y.sum(), SIZE.sum())
    sizes = np.geomspace(10, 50_000, 20).astype(int)
    shapes = zip(k + 1, n - k + 1, strict=True)
    return beside(groups, [max(0, *(worth(*ab, m) - 1e-5 * m for m in sizes)) for ab in shapes])


if __name__ == "__main__":
    globals()[sys.argv[1]](pl.scan_csv(sys.argv[2])).write_parquet(sys.argv[3])
