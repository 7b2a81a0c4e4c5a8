"""One entry for each family and each loss. Every law runs over all of them.

A belief comes with an independent description of itself: a SciPy distribution, or its
values and their probabilities.
"""

from dataclasses import dataclass

import numpy as np
from scipy import integrate, stats

import priorwise as pw


@dataclass
class Truth:
    """A distribution as weighted SciPy densities plus single values, for brute force."""

    densities: tuple = ()
    values: tuple = ()
    p: tuple = ()

    def cdf(self, x):
        atoms = np.sum(np.where(np.asarray(self.values) <= x, self.p, 0))
        return atoms + sum(weight * law.cdf(x) for weight, law in self.densities)

    def expect(self, function, kinks=()):
        total = np.sum(function(np.asarray(self.values, float)) * self.p) if len(self.p) else 0.0
        for weight, law in self.densities:
            low, high = law.support()
            inner = [*law.ppf([1e-9, 1e-3, 0.2, 0.5, 0.8, 0.999, 1 - 1e-9]), *kinks]
            edges = np.unique(np.clip([low, *inner, high], low, high))
            pieces = integrate.tanhsinh(
                lambda x, law=law: np.nan_to_num(function(x) * np.exp(law.logpdf(x)), posinf=0),
                edges[:-1],
                edges[1:],
                atol=1e-15,
                minlevel=4,
                maxlevel=6,
            )
            total += weight * np.nansum(pieces.integral)
        return total


def density(*laws, weights=(1,)):
    return Truth(densities=tuple(zip(weights, laws, strict=True)))


def counts(pmf, top=600):
    return Truth(values=np.arange(top + 1), p=pmf(np.arange(top + 1)))


DRAWS = np.random.default_rng(0).gamma(3, 0.5, 501)
WEIGHTS = np.random.default_rng(1).dirichlet(np.ones(501))

BELIEFS = {
    "beta": (pw.Beta(2.5, 7), density(stats.beta(2.5, 7))),
    "beta, falling": (pw.Beta(0.6, 30), density(stats.beta(0.6, 30))),
    "gamma": (pw.Gamma(3.5, rate=2), density(stats.gamma(3.5, scale=0.5))),
    "normal": (pw.Normal(-1, 2), density(stats.norm(-1, 2))),
    "student": (pw.StudentT(5, 1, 0.5), density(stats.t(5, 1, 0.5))),
    "beta prime": (pw.BetaPrime(3, 6, 2), density(stats.betaprime(3, 6, scale=2))),
    "from scipy": (pw.as_belief(stats.weibull_min(2.5)), density(stats.weibull_min(2.5))),
    "grid": (pw.Grid([0, 0.5, 2], [0, 3, 0]), density(stats.triang(0.25, 0, 2))),
    "two humps": (
        pw.Mixture([pw.Normal(-2, 0.3), pw.Gamma(9, rate=3)], [0.35, 0.65]),
        density(stats.norm(-2, 0.3), stats.gamma(9, scale=1 / 3), weights=(0.35, 0.65)),
    ),
    "spike and slab": (
        pw.Mixture([pw.Discrete([0]), pw.Gamma(4, rate=2)], [0.3, 0.7]),
        Truth(((0.7, stats.gamma(4, scale=0.5)),), (0,), (0.3,)),
    ),
    "discrete": (
        pw.Discrete([2.5, -1, 0.2, 2.5], [1, 3, 4, 2]),
        Truth((), (2.5, -1, 0.2), (0.3, 0.3, 0.4)),
    ),
    "draws": (pw.Draws(DRAWS), Truth((), DRAWS, np.full(501, 1 / 501))),
    "weighted draws": (pw.Draws(DRAWS, WEIGHTS), Truth((), DRAWS, WEIGHTS)),
    "poisson": (pw.Poisson(6.3), counts(stats.poisson(6.3).pmf)),
    "binomial": (pw.Binomial(30, 0.27), counts(stats.binom(30, 0.27).pmf)),
    "beta-binomial": (pw.BetaBinomial(25, 2.2, 5), counts(stats.betabinom(25, 2.2, 5).pmf)),
    "negative binomial": (pw.NegativeBinomial(size=3, mu=7), counts(stats.nbinom(3, 0.3).pmf)),
    "beta negative binomial": (
        pw.BetaNegativeBinomial(size=3, a=30, b=40),
        counts(stats.betanbinom(3, 30, 40).pmf),
    ),
    "two counts": (
        pw.Mixture([pw.Poisson(2.2), pw.Poisson(14)], [0.4, 0.6]),
        counts(lambda k: 0.4 * stats.poisson.pmf(k, 2.2) + 0.6 * stats.poisson.pmf(k, 14)),
    ),
}

# Each loss with its definition, written out again, and where that has kinks.
LOSSES = {
    "square": (pw.SquareLoss(), lambda a, t: (a - t) ** 2, lambda a: []),
    "absolute": (pw.AbsoluteLoss(), lambda a, t: abs(a - t), lambda a: [a]),
    "linear": (
        pw.LinearLoss(under=9, over=2),
        lambda a, t: np.where(a < t, 9 * (t - a), 2 * (a - t)),
        lambda a: [a],
    ),
    "linex": (
        pw.LinexLoss(0.4),
        lambda a, t: np.exp(0.4 * (a - t)) - 0.4 * (a - t) - 1,
        lambda a: [],
    ),
    "window": (
        pw.ZeroOneLoss(0.07),
        lambda a, t: 1.0 * (abs(a - t) > 0.07),
        lambda a: [a - 0.07, a + 0.07],
    ),
    "wide window": (
        pw.ZeroOneLoss(1.3),
        lambda a, t: 1.0 * (abs(a - t) > 1.3),
        lambda a: [a - 1.3, a + 1.3],
    ),
    "custom": (
        pw.CustomLoss(lambda a, t: np.minimum((a - t) ** 2, 0.5)),
        lambda a, t: np.minimum((a - t) ** 2, 0.5),
        lambda a: [a - 0.5**0.5, a + 0.5**0.5],
    ),
}
