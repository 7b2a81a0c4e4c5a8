"""A Polars group-by, and then a question put to SciPy.

As a module it is the command line's peer, with arguments ``MODEL QUESTION DATA OUTPUT``.
"""

import sys

import numpy as np
import polars as pl

from benchmarks.peers import laws

Y, SIZE = pl.col("y"), pl.col("size")
SUMS, SPENT, PRECISION = [Y.sum(), SIZE.sum()], Y.filter(Y > 0), 1 / (SIZE * SIZE)
UNDER = 9
# A model's aggregates, the belief that they give, a threshold and a tolerance.
MODELS = {
    "binomial": (SUMS, lambda k, n: laws.Beta(k + 1, n - k + 1), 0.07, 0.002),
    "poisson": (SUMS, lambda k, t: laws.Gamma(k + 0.5, t), 0.01, 0.001),
    "exponential": (SUMS, lambda t, k: laws.Gamma(k + 0.5, t), 0.02, 0.005),
    "normal": (
        [pl.len(), Y.mean(), Y.var()],
        lambda n, mean, variance: laws.Student(n - 1, mean, np.sqrt(variance / n)),
        30,
        3,
    ),
    "estimates": (
        [(Y * PRECISION).sum(), PRECISION.sum()],
        lambda weighted, precision: laws.Normal(weighted / precision, precision**-0.5),
        30,
        3,
    ),
    "revenue": ([pl.len(), (Y > 0).sum(), SPENT.mean(), SPENT.var()], laws.revenue, 15, 3),
    "next count": (SUMS, lambda k, t: laws.NegativeBinomial(k + 0.5, t / 1000), 10, 1),
    "listed prior": (SUMS, laws.under_listed_prior, 0.1, 0.06),
    "mixture prior": (SUMS, laws.TwoBetas.after, 0.07, 0.002),
    "grid prior": (SUMS, laws.under_grid_prior, 0.07, 0.002),
}


def totals(rows, *aggregates, by=("group",)):
    """The groups in order, and a row of floats for each aggregate."""
    named = [expression.alias(str(i)) for i, expression in enumerate(aggregates)]
    table = rows.lazy().group_by(by).agg(named).sort(by).collect()
    return table.select(by), table.drop(by).cast(pl.Float64).to_numpy().T


def beside(groups, *columns):
    if (each := np.size(columns[0]) // len(groups)) > 1:
        groups = groups[np.arange(len(groups)).repeat(each)]
    return groups.with_columns(pl.Series(str(i), np.ravel(v)) for i, v in enumerate(columns))


def belief(rows, model, by=("group",)):
    aggregates, law, *_ = MODELS[model]
    groups, sums = totals(rows, *aggregates, by=by)
    return groups, law(*sums)


def answer(rows, model, question):
    return answered(*belief(rows, model), question, *MODELS[model][2:])


def answered(groups, law, question, at, radius):
    if question == "learn":
        return beside(groups, law.mean, law.variance**0.5, *law.summary())
    found = beside(groups, *laws.QUESTIONS[question](law, at, radius, UNDER))
    if question == "threshold":
        return found.with_columns(pl.Series("0", ["below", "above"]).gather(found["0"].cast(int)))
    return found


if __name__ == "__main__":
    answer(pl.scan_csv(sys.argv[3]), *sys.argv[1:3]).write_parquet(sys.argv[4])
