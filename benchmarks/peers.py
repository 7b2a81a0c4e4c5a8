"""The same answers as users glue them together today, from Polars, NumPy and SciPy.

As a script it is the command line's peer: ``peers.py MODEL VERB DATA.csv OUT.parquet``.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special


@dataclass
class Peer:
    """A distribution as SciPy's users would spell it."""

    mean: np.ndarray
    variance: np.ndarray
    ppf: Callable
    cdf: Callable
    lean: Callable
    """E[mean − θ; θ ≤ x]."""

    def linear(self, under, over):
        x = self.ppf(under / (under + over))
        return x, (x - self.mean) * ((under + over) * self.cdf(x) - under) + (
            under + over
        ) * self.lean(x)


def scipy_beta(a, b):
    return Peer(
        a / (a + b),
        a * b / ((a + b) ** 2 * (a + b + 1)),
        lambda q: special.betaincinv(a, b, q),
        lambda x: special.betainc(a, b, x),
        lambda x: (
            np.exp(special.xlogy(a, x) + special.xlog1py(b, -x) - special.betaln(a, b)) / (a + b)
        ),
    )


def scipy_gamma(shape, rate):
    return Peer(
        shape / rate,
        shape / rate**2,
        lambda q: special.gammaincinv(shape, q) / rate,
        lambda x: special.gammainc(shape, rate * x),
        lambda x: np.exp(special.xlogy(shape, rate * x) - rate * x - special.gammaln(shape)) / rate,
    )


def scipy_student(df, loc, scale):
    def lean(x):
        z = (x - loc) / scale
        return (
            scale
            * (df + z * z)
            / (df - 1)
            * np.exp(-special.betaln(0.5, df / 2) - (df + 1) / 2 * np.log1p(z * z / df))
            / np.sqrt(df)
        )

    return Peer(
        loc,
        scale**2 * df / (df - 2),
        lambda q: loc + scale * special.stdtrit(df, q),
        lambda x: special.stdtr(df, (x - loc) / scale),
        lean,
    )


def scipy_beta_prime(a, b, scale):
    inner = scipy_beta(a, b)
    mean = scale * a / (b - 1)
    return Peer(
        mean,
        mean * (mean + scale) / (b - 2),
        lambda q: scale / (1 / inner.ppf(q) - 1),
        lambda x: inner.cdf(x / (x + scale)),
        lambda x: inner.lean(x / (x + scale)) * (a + b) * (scale + x) / (b - 1),
    )


def scipy_count(law, lean):
    return Peer(*law.stats("mv"), law.ppf, law.cdf, lambda k: law.pmf(k) * lean(k))


def numpy_listed(values, weights):
    p = weights / weights.sum(axis=-1, keepdims=True)
    mean = p @ values

    def below(x):
        return p * (values <= np.asarray(x)[..., None])

    return Peer(
        mean,
        p @ values**2 - mean**2,
        lambda q: values[(np.cumsum(p, axis=-1) < np.asarray(q)[..., None]).sum(axis=-1)],
        lambda x: below(x).sum(axis=-1),
        lambda x: (below(x) * (np.asarray(mean)[..., None] - values)).sum(axis=-1),
    )


def scipy_revenue(n, k, mean, variance):
    shape = k * (k + 3) / (variance * (k - 1) / mean**2 + 4)
    share = (k + 0.5) * (n + 2) / (n - k + 0.5)
    return scipy_beta_prime(share, shape, (k + 0.5) / (n + 1) / share * shape * mean)


Y, SIZE = pl.col("y"), pl.col("size")
SPENT = Y.filter(Y > 0)
# A model's aggregates, and the belief that they give.
MODELS = {
    "binomial": ([Y.sum(), SIZE.sum()], lambda k, n: scipy_beta(k + 1, n - k + 1)),
    "poisson": ([Y.sum(), SIZE.sum()], lambda k, t: scipy_gamma(k + 0.5, t)),
    "exponential": ([Y.sum(), SIZE.sum()], lambda t, k: scipy_gamma(k + 0.5, t)),
    "normal": (
        [pl.len(), Y.mean(), Y.var()],
        lambda n, m, v: scipy_student(n - 1, m, np.sqrt(v / n)),
    ),
    "revenue": ([pl.len(), (Y > 0).sum(), SPENT.mean(), SPENT.var()], scipy_revenue),
}
VERBS = {
    "learn": lambda p: [p.mean, p.variance**0.5, *(p.ppf(level) for level in (0.5, 0.025, 0.975))],
    "square": lambda p: [p.mean, p.variance],
    "absolute": lambda p: p.linear(1, 1),
    "linear": lambda p: p.linear(9, 1),
}


def answer(rows, model, verb):
    aggregates, belief = MODELS[model]
    named = [expression.alias(str(i)) for i, expression in enumerate(aggregates)]
    totals = rows.lazy().group_by("group").agg(named).sort("group").collect()
    columns = VERBS[verb](belief(*totals.drop("group").cast(pl.Float64).to_numpy().T))
    return totals.select("group", *(pl.Series(str(i), v) for i, v in enumerate(columns)))


if __name__ == "__main__":
    answer(pl.scan_csv(sys.argv[3]), *sys.argv[1:3]).write_parquet(sys.argv[4])
