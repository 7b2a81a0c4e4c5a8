"""The headline paths of beliefs, losses and updating."""

import bayesml.bernoulli
import empiricaldist
import numpy as np
from scipy import optimize, special, stats

import priorwise as pw
from benchmarks.harness import Race, relative_error

ROWS = 1_000_000
PEER_ROWS = 100_000
SHARE = PEER_ROWS / ROWS


def posteriors(rng):
    """Distinct Beta shapes, with trials log-uniform from 1 to 1e6."""
    trials = np.floor(10 ** rng.uniform(0, 6, ROWS))
    successes = rng.binomial(trials.astype(int), rng.uniform(0, 1, ROWS))
    prior_a, prior_b = rng.uniform(0.5, 2, (2, ROWS))
    return prior_a + successes, prior_b + trials - successes


def beta_races(a, b):
    p, q = a[:PEER_ROWS], b[:PEER_ROWS]

    def intervals():
        belief = pw.Beta(a, b)
        return belief.median(), *belief.interval()

    def scipy_intervals():
        return [special.betaincinv(p, q, level) for level in (0.5, 0.025, 0.975)]

    def scipy_absolute():
        median = special.betaincinv(p, q, 0.5)
        return median, p / (p + q) * (1 - 2 * special.betainc(p + 1, q, median))

    def absolute():
        return pw.decide(pw.Beta(a, b), pw.AbsoluteLoss())[:2]

    yield Race(
        "Beta median and 95% interval, 1e6",
        intervals,
        "betaincinv",
        scipy_intervals,
        60,
        relative_error,
        SHARE,
    )
    yield Race(
        "Beta absolute loss, 1e6",
        absolute,
        "betaincinv, betainc",
        scipy_absolute,
        15,
        relative_error,
        SHARE,
    )


def hdi_race(a, b):
    a, b, rows = a + 0.5, b + 0.5, 1000  # every shape is above 1, many only just

    def by_root_finder(a, b):
        def ends(below):
            return special.betaincinv(a, b, [below, below + 0.95])

        def imbalance(below):
            x = ends(below)
            logs = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x)
            return np.tanh(logs[0] - logs[1])

        return ends(optimize.brentq(imbalance, 0, 1 - 0.95, xtol=1e-15))

    def peer():
        return np.transpose([by_root_finder(*row) for row in zip(a[:rows], b[:rows], strict=True)])

    def error(ours, theirs):
        return np.max(abs(np.array(ours)[:, :rows] - theirs) / (theirs[1] - theirs[0]))

    return Race(
        "Beta HDI, 1e6",
        lambda: pw.Beta(a, b).hdi(),
        "brentq on betaincinv",
        peer,
        200,
        error,
        rows / ROWS,
    )


def interval_races(shape, rate):
    def scipy_gamma():
        return [special.gammaincinv(shape, level) / rate for level in (0.025, 0.975)]

    df = shape + 1

    def scipy_student():
        return [rate * special.stdtrit(df, level) for level in (0.025, 0.975)]

    yield Race(
        "Gamma interval, 1e6",
        lambda: pw.Gamma(shape, rate=rate).interval(),
        "gammaincinv",
        scipy_gamma,
        25,
        relative_error,
    )
    yield Race(
        "Student t interval, 1e6",
        lambda: pw.StudentT(df, 0, rate).interval(),
        "stdtrit",
        scipy_student,
        15,
        relative_error,
    )


def stocking_race(rng):
    exposure = 10 ** rng.uniform(0, 3, ROWS)
    events = rng.poisson(exposure * 10 ** rng.uniform(-1, 3, ROWS))
    size, rate = events[:PEER_ROWS] + 0.5, exposure[:PEER_ROWS]

    def ours():
        demand = pw.PoissonModel().update(events=events, exposure=exposure).predictive()
        return pw.decide(demand, pw.LinearLoss(under=9, over=1))[:2]

    def peer():
        law = stats.nbinom(size, rate / (1 + rate))
        order = law.ppf(0.9)
        lean = 10 * (size + order) / rate * law.pmf(order)
        return order, (order - size / rate) * (10 * law.cdf(order) - 9) + lean

    return Race(
        "Poisson stocking with its cost, 1e6", ours, "stats.nbinom", peer, 4, relative_error, SHARE
    )


def scalar_race(name, outcome):
    model, loss = pw.BinomialModel(pw.Beta(1, 1)), pw.SquareLoss()
    learner = bayesml.bernoulli.LearnModel(1, 1)

    def peer():
        learner.update_posterior(outcome)
        return learner.estimate_params(loss="squared")

    def ours():
        return pw.decide(model.update(outcome).posterior, loss)

    return Race(
        f"One update and square-loss decision, {name}", ours, "BayesML", peer, 2, repeats=5000
    )


def hypotheses_race(rng):
    likelihoods = rng.dirichlet(np.full(6, 5000), 10_000)
    model = pw.HypothesesModel({i: dict(enumerate(row)) for i, row in enumerate(likelihoods)})
    prior = empiricaldist.Pmf(np.full(10_000, 1e-4))
    seen = rng.integers(0, 6, 100_000)

    def peer():
        logs = np.log(likelihoods) @ np.bincount(seen)
        posterior = prior * np.exp(logs - logs.max())
        posterior.normalize()
        return posterior.ps

    def error(ours, theirs):
        return np.max(abs(ours - theirs))

    return Race(
        "1e4 hypotheses, 1e5 observations",
        lambda: model.update(seen).posterior.p,
        "empiricaldist on counts",
        peer,
        2,
        error,
        repeats=20,
    )


def races():
    rng = np.random.default_rng(2027)
    a, b = posteriors(rng)
    yield from beta_races(a, b)
    yield hdi_race(a, b)
    yield from interval_races(a, b)
    yield stocking_race(rng)
    yield scalar_race("from an array", np.array([1]))
    yield scalar_race("from an int", 1)
    yield hypotheses_race(rng)
