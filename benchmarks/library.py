"""Every model, question and loss through the library, at 1, 1e3 and 1e6 groups.

Each peer is the quickest route to the same answer through SciPy and NumPy. Counts are
sparse or huge, shapes tiny, and thresholds, tolerances and costs differ by row.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

import priorwise as pw
from benchmarks.harness import OUR_SECONDS, PEER_SECONDS, PLAIN, Later, Race, affordable
from benchmarks.peers import laws

SIZES = (1, 1000, 1_000_000)
PRIORS = {
    "listed prior": pw.Discrete(laws.RATES),
    "mixture prior": pw.Mixture([pw.Beta(*shapes) for shapes in laws.TwoBetas.PRIOR]),
    "grid prior": pw.Grid(laws.KNOTS, laws.HEIGHTS),
}
# Each takes a threshold, a tolerance and the cost of acting too low.
LOSSES = {
    "square": lambda *_: pw.SquareLoss(),
    "absolute": lambda *_: pw.AbsoluteLoss(),
    "linear": lambda at, radius, under: pw.LinearLoss(under=under, over=1),
    "threshold": lambda at, *_: pw.ThresholdLoss(at, miss=5),
    "zero-one": lambda *_: pw.ZeroOneLoss(),
    "window": lambda at, radius, _: pw.ZeroOneLoss(radius),
    "linex": lambda *_: pw.LinexLoss(laws.LINEX),
    "custom": lambda *_: pw.CustomLoss(laws.lopsided),
}


def target_for(question, law):
    """Twice the peer, unless both sides are a few array operations or one special function."""
    symmetric = {"absolute", "window"} if isinstance(law, laws.Symmetric) else set()
    closed = {"square", "threshold", "zero-one", "linex"} | symmetric
    return PLAIN if question in closed or isinstance(law, laws.Normal) else 2


def has_answer(question, law):
    return question != "linex" or not isinstance(law, laws.Student)


def binomial_data(rng, size, low, high, rate):
    n = np.floor(10 ** rng.uniform(low, high, size))
    return 1.0 * rng.binomial(n.astype(np.int64), rate * rng.uniform(0.2, 1, size)), n


def cases(rng, size):
    """Name, totals, and the ways from them to our belief and to the peer's."""

    def binomial(prior):
        return lambda k, n: pw.BinomialModel(prior).update(successes=k, trials=n).posterior

    def poisson(k, t):
        return pw.PoissonModel().update(events=k, exposure=t)

    def beta(shape):
        return binomial(pw.Beta(shape, shape)), lambda k, n: laws.Beta(k + shape, n - k + shape)

    sparse, huge, middling = (
        binomial_data(rng, size, *spec) for spec in ((0, 2, 0.03), (8, 12, 0.3), (1, 4, 0.6))
    )
    exposure = 10 ** rng.uniform(-1, 4, size)
    events = (1.0 * rng.poisson(exposure * 10 ** rng.uniform(-2, 1, size)), exposure)
    moments = (np.floor(10 ** rng.uniform(0.7, 5, size)), *rng.uniform([[5], [1]], 9, (2, size)))
    return [
        ("binomial, sparse counts", sparse, *beta(1)),
        ("binomial, huge counts", huge, *beta(1)),
        ("binomial, tiny prior", sparse, *beta(0.02)),
        (
            "binomial, next 50", middling,
            lambda k, n: pw.BinomialModel().update(successes=k, trials=n).predictive(trials=50),
            lambda k, n: laws.BetaBinomial(50, k + 1, n - k + 1),
        ),
        ("binomial, listed prior", middling, binomial(PRIORS["listed prior"]),
         laws.under_listed_prior),
        ("binomial, mixture prior", middling, binomial(PRIORS["mixture prior"]),
         laws.TwoBetas.after),
        ("binomial, grid prior", middling, binomial(PRIORS["grid prior"]), laws.under_grid_prior),
        ("poisson", events, lambda k, t: poisson(k, t).posterior,
         lambda k, t: laws.Gamma(k + 0.5, t)),
        ("poisson, next", events, lambda k, t: poisson(k, t).predictive(),
         lambda k, t: laws.NegativeBinomial(k + 0.5, t)),
        (
            "exponential, next", events,
            lambda k, t: pw.ExponentialModel().update(events=k + 2, time=t).predictive(),
            lambda k, t: laws.BetaPrime(1, k + 2.5, t),
        ),
        (
            "normal", moments,
            lambda n, m, v: pw.NormalModel().update(count=n, mean=m, variance=v).posterior,
            lambda n, m, v: laws.Student(n - 1, m, np.sqrt(v / n)),
        ),
        (
            "revenue", moments,
            lambda k, m, v: (
                pw.RevenueModel().update(count=30 * k, buyers=k, mean=m, variance=v).posterior
            ),
            lambda k, m, v: laws.revenue(30 * k, k, m, v),
        ),
    ]  # fmt: skip


class Job(NamedTuple):
    """``columns`` are a threshold, a tolerance, a cost and then the totals, for each group."""

    name: str
    question: str
    columns: list
    our_belief: object
    peer_belief: object

    def first(self, size):
        return [column[0].item() if size == 1 else column[:size] for column in self.columns]

    def ours(self, size):
        at, radius, under, *totals = self.first(size)

        def job():
            belief = self.our_belief(*totals)
            if self.question in LOSSES:
                return pw.decide(belief, LOSSES[self.question](at, radius, under))[:2]
            return belief.hdi() if self.question == "hdi" else (belief.median(), *belief.interval())

        return job

    def peer(self, size):
        at, radius, under, *totals = self.first(size)
        return lambda: laws.QUESTIONS[self.question](self.peer_belief(*totals), at, radius, under)


def jobs():
    rng, size = np.random.default_rng(8), max(SIZES)
    for name, totals, ours, peer in cases(rng, size):
        rough = laws.Beta(totals[0] + 1, totals[1] - totals[0] + 1) if "prior" in name else None
        law = rough or peer(*totals)
        deviation = np.sqrt(law.variance)
        at = law.mean + deviation * rng.uniform(-0.5, 2, size)
        columns = [at, deviation / 2, 10 ** rng.uniform(-1.5, 1.5, size), *totals]
        for question in laws.QUESTIONS:
            if has_answer(question, law):
                yield Job(f"{name}: {question}", question, columns, ours, peer), law


def disagreement(ours, theirs):
    """The 99th percentile of the last output's relative gap; SciPy itself errs in places."""
    mine, other = np.atleast_1d(ours[-1]), np.atleast_1d(theirs[-1])
    gaps = abs(mine[: len(other)] - other) / (abs(other) + 1e-6 * np.nanmax(other) + 1e-300)
    return np.nanquantile(gaps, 0.99)


def race(job, most, target):
    size = affordable(job.ours, most, OUR_SECONDS)
    rows = affordable(job.peer, size, PEER_SECONDS)
    return Race(
        f"{job.name}, {size:,}",
        job.ours(size),
        "SciPy",
        job.peer(rows),
        target if size > 1 else 0,
        disagreement,
        rows / size,
        repeats=5 if size == 1 and job.question != "custom" else 1,
    )


def races():
    np.seterr(all="ignore")
    for most in SIZES:
        for job, law in jobs():
            if job.question != "custom" or most <= 1000:
                make = partial(race, job, most, target_for(job.question, law))
                yield Later(f"{job.name}, {most:.0e}", make)
