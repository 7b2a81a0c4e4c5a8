"""The hierarchical models, straight from their definitions, on dense grids with SciPy."""

import numpy as np
from scipy import special, stats

import priorwise as pw


def model_of(family, first, second):
    if family == "binomial":
        return pw.BinomialModel().update(successes=first, trials=second)
    if family == "poisson":
        return pw.PoissonModel().update(events=first, exposure=second)
    if family == "exponential":
        return pw.ExponentialModel().update(events=first, time=second)
    return pw.NormalModel().update(estimate=first, standard_error=second)


def log_marginal(family, u, s, first, second):
    """The log marginal likelihood of each group, on the last axis."""
    if family == "binomial":
        a, b = (1 + np.exp(u)) / s**2, (1 + np.exp(-u)) / s**2
        return special.betaln(a + first, b + second - first) - special.betaln(a, b)
    if family == "normal":
        return stats.norm.logpdf(first, u, np.hypot(s, second))
    shape, rate = s**-2, s**-2 * np.exp(-u)
    rise = special.gammaln(shape + first) - special.gammaln(shape)
    return rise - shape * np.log1p(second / rate) - first * np.log(rate + second)


def conditional(family, u, s, first, second):
    """A group's posterior under each prior."""
    if family == "binomial":
        a, b = (1 + np.exp(u)) / s**2, (1 + np.exp(-u)) / s**2
        return stats.beta(a + first, b + second - first)
    if family == "normal":
        precision = s**-2 + second**-2.0
        return stats.norm((u / s**2 + first / second**2) / precision, precision**-0.5)
    return stats.gamma(s**-2 + first, scale=1 / (s**-2 * np.exp(-u) + second))


class BruteForce:
    """``u`` is (centre, scale, reach) and ``s`` is (scale, low, high), each on a sinh scale."""

    def __init__(self, family, first, second, u, s, points=(300, 48)):
        self.family, self.first, self.second = family, np.asarray(first), np.asarray(second)
        z = np.linspace(-1, 1, points[0])[:, None] * np.arcsinh(u[2] / u[1])
        x, lengths = special.roots_legendre(points[1])
        y = np.interp(x, [-1, 1], np.arcsinh(np.divide(s[1:], s[0])))
        u, s = (v.ravel() for v in np.broadcast_arrays(u[0] + u[1] * np.sinh(z), s[0] * np.sinh(y)))
        logs = np.log(np.cosh(z) * np.cosh(y) * lengths).ravel()
        pairs, repeats = np.unique([first, second], axis=1, return_counts=True)
        logs += log_marginal(family, u[:, None], s[:, None], *pairs) @ repeats
        if family != "normal":
            logs -= s
        if family == "binomial":
            logs += 0.5 * (special.log_expit(u) + special.log_expit(-u))
        kept = logs > logs.max() - 24
        self.u, self.s, self.w = u[kept], s[kept], special.softmax(logs[kept])

    def laws(self, group):
        return conditional(self.family, self.u, self.s, self.first[group], self.second[group])

    def errors(self, group, belief):
        """Those of the mean, the deviation and three quantiles, in posterior deviations."""
        laws = self.laws(group)
        mean = self.w @ laws.mean()
        sd = np.sqrt(self.w @ (laws.var() + (laws.mean() - mean) ** 2))
        misses = [belief.mean() - mean, belief.standard_deviation() - sd]
        for level in (0.025, 0.5, 0.975):
            x = belief.icdf(level)
            misses.append((self.w @ laws.cdf(x) - level) / (self.w @ laws.pdf(x)))
        return np.abs(misses) / sd
