"""Every model, question and loss through the library, at 1, 1e3 and 1e6 groups.

Each peer is the quickest route to the same answer through SciPy and NumPy. Nothing here
was used for tuning: counts are sparse or huge, shapes tiny, and costs differ by row.
"""

import itertools

import numpy as np
from scipy import special, stats
from scipy.optimize import elementwise

import priorwise as pw
from benchmarks.harness import PLAIN, Race
from benchmarks.peers import (
    Peer,
    numpy_listed,
    scipy_beta,
    scipy_beta_prime,
    scipy_count,
    scipy_gamma,
    scipy_revenue,
    scipy_student,
)

SIZES = (1, 1000, 1_000_000)
TABULATED_SHARE = 100
PEER_ROWS = 20_000


def scipy_two_betas(shapes, k, n):
    parts = [scipy_beta(a + k, b + n - k) for a, b in shapes]
    logs = [special.betaln(a + k, b + n - k) - special.betaln(a, b) for a, b in shapes]
    w = special.expit(logs[0] - logs[1])
    mean = w * parts[0].mean + (1 - w) * parts[1].mean

    def mixed(quantity):
        return w * quantity(parts[0]) + (1 - w) * quantity(parts[1])

    def ppf(q):
        def miss(x, w, k, n, q):
            first, second = (special.betainc(a + k, b + n - k, x) for a, b in shapes)
            return w * first + (1 - w) * second - q

        return elementwise.find_root(miss, (0, 1), args=(w, k, n, q), tolerances={"xrtol": 1e-12}).x

    return Peer(
        mean,
        mixed(lambda part: part.variance + (part.mean - mean) ** 2),
        ppf,
        lambda x: mixed(lambda part: part.cdf(x)),
        lambda x: mixed(lambda part: part.lean(x) + (mean - part.mean) * part.cdf(x)),
    )


def binomial_data(rng, size, low, high, rate):
    n = np.floor(10 ** rng.uniform(low, high, size))
    return 1.0 * rng.binomial(n.astype(np.int64), rate * rng.uniform(0.2, 1, size)), n


def cases(rng, size):
    """Name, data, our belief, the peer's, and how many rows the peer is given."""

    def binomial(prior):
        return lambda k, n: pw.BinomialModel(prior).update(successes=k, trials=n).posterior

    sparse, huge, middling = (
        binomial_data(rng, size, *spec) for spec in ((0, 2, 0.03), (8, 12, 0.3), (1, 4, 0.6))
    )
    for name, data, shape in (
        ("sparse counts", sparse, 1),
        ("huge counts", huge, 1),
        ("tiny prior", sparse, 0.02),
    ):
        yield (
            f"binomial, {name}",
            data,
            binomial(pw.Beta(shape, shape)),
            lambda k, n, shape=shape: scipy_beta(k + shape, n - k + shape),
            PEER_ROWS,
        )
    yield (
        "binomial, next 50",
        middling,
        lambda k, n: pw.BinomialModel().update(successes=k, trials=n).predictive(trials=50),
        lambda k, n: scipy_count(
            stats.betabinom(50, k + 1, n - k + 1), lambda x: (50 - x) * (k + 1 + x) / (n + 2)
        ),
        300,
    )
    rates = np.linspace(0.05, 0.95, 10)
    yield (
        "binomial, 10 listed rates",
        middling,
        binomial(pw.Discrete(rates)),
        lambda k, n: numpy_listed(rates, likelihoods(rates, k, n)),
        200_000,
    )
    shapes = [(2, 30), (20, 20)]
    yield (
        "binomial, mixture prior",
        middling,
        binomial(pw.Mixture([pw.Beta(*s) for s in shapes])),
        lambda k, n: scipy_two_betas(shapes, k, n),
        PEER_ROWS,
    )
    fine, knots = (np.arange(20_000) + 0.5) / 20_000, np.linspace(0, 1, 201)
    heights = 1.2 + np.sin(9 * knots)
    for name, data in (("sparse counts", sparse), ("distinct counts", middling)):
        yield (
            f"binomial, grid prior, {name}",
            data,
            binomial(pw.Grid(knots, heights)),
            lambda k, n: numpy_listed(
                fine, likelihoods(fine, k, n) * np.interp(fine, knots, heights)
            ),
            200,
        )

    exposure = 10 ** rng.uniform(-1, 4, size)
    events = (1.0 * rng.poisson(exposure * 10 ** rng.uniform(-2, 1, size)), exposure)

    def poisson(k, t):
        return pw.PoissonModel().update(events=k, exposure=t)

    yield (
        "poisson",
        events,
        lambda k, t: poisson(k, t).posterior,
        lambda k, t: scipy_gamma(k + 0.5, t),
        PEER_ROWS,
    )
    yield (
        "poisson, next",
        events,
        lambda k, t: poisson(k, t).predictive(),
        lambda k, t: scipy_count(stats.nbinom(k + 0.5, t / (1 + t)), lambda x: (k + 0.5 + x) / t),
        PEER_ROWS,
    )
    yield (
        "exponential, next",
        events,
        lambda k, t: pw.ExponentialModel().update(events=k + 2, time=t).predictive(),
        lambda k, t: scipy_beta_prime(1, k + 2.5, t),
        PEER_ROWS,
    )
    moments = (
        np.floor(10 ** rng.uniform(0.7, 5, size)),
        rng.uniform(5, 9, size),
        rng.uniform(1, 9, size),
    )
    yield (
        "normal",
        moments,
        lambda n, m, v: pw.NormalModel().update(count=n, mean=m, variance=v).posterior,
        lambda n, m, v: scipy_student(n - 1, m, np.sqrt(v / n)),
        PEER_ROWS,
    )

    yield (
        "revenue",
        moments,
        lambda k, m, v: (
            pw.RevenueModel().update(count=30 * k, buyers=k, mean=m, variance=v).posterior
        ),
        lambda k, m, v: scipy_revenue(30 * k, k, m, v),
        PEER_ROWS,
    )


def likelihoods(rates, k, n):
    logs = np.multiply.outer(k, np.log(rates)) + np.multiply.outer(n - k, np.log1p(-rates))
    return np.exp(logs - logs.max(axis=-1, keepdims=True))


def threshold(peer, at):
    below = peer.cdf(at)
    return np.where(below < 5 * (1 - below), "above", "below"), np.minimum(below, 5 * (1 - below))


# Name: our way, the peer's, and the target. `at` and `under` differ by row.
QUESTIONS = {
    "median and interval": (
        lambda b, at, under: (b.median(), *b.interval()),
        lambda p, at, under: [p.ppf(level) for level in (0.5, 0.025, 0.975)],
        2,
    ),
    "square": (
        lambda b, at, under: pw.decide(b, pw.SquareLoss())[:2],
        lambda p, at, under: (p.mean, p.variance),
        PLAIN,
    ),
    "absolute": (
        lambda b, at, under: pw.decide(b, pw.AbsoluteLoss())[:2],
        lambda p, at, under: p.linear(1, 1),
        2,
    ),
    "linear by row": (
        lambda b, at, under: pw.decide(b, pw.LinearLoss(under=under, over=1))[:2],
        lambda p, at, under: p.linear(under, 1),
        2,
    ),
    "threshold": (
        lambda b, at, under: pw.decide(b, pw.ThresholdLoss(at, miss=5))[:2],
        lambda p, at, under: threshold(p, at),
        PLAIN,
    ),
}


def disagreement(ours, theirs):
    """The 99th percentile of the last output's relative gap; SciPy itself errs in places."""
    mine, other = np.atleast_1d(ours[-1]), np.atleast_1d(theirs[-1])
    return np.nanquantile(
        abs(mine[: len(other)] - other) / (abs(other) + 1e-6 * np.nanmax(other) + 1e-300), 0.99
    )


def race_for(title, columns, ours, peer, peer_rows, question):
    our_way, peer_way, target = question
    size = len(columns[0])
    rows = min(size, peer_rows)
    mine = [column.item() if size == 1 else column for column in columns]
    theirs = mine if size == 1 else [column[:rows] for column in columns]
    return Race(
        title,
        lambda: our_way(ours(*mine[2:]), *mine[:2]),
        "SciPy",
        lambda: peer_way(peer(*theirs[2:]), *theirs[:2]),
        target if size > 1 else 0,
        disagreement,
        rows / size,
        repeats=10 if size == 1 else 1,
    )


def jobs(size):
    """Each case's name, the question's, and what `race_for` takes."""
    rng = np.random.default_rng(8)
    for name, data, ours, peer, peer_rows in cases(rng, size):
        for asked, question in QUESTIONS.items():
            # A table for each of a million rows would take minutes, on both sides.
            no_repeats = "distinct" in name or asked in ("linear by row", "threshold")
            rows = (
                size // TABULATED_SHARE if "grid" in name and no_repeats and size > 1000 else size
            )
            totals = [column[:rows] for column in data]
            mean, variance = ours(*totals).moments()
            at = mean + np.sqrt(variance) * rng.uniform(-0.5, 2, rows)
            columns = [at, 10 ** rng.uniform(-1.5, 1.5, rows), *totals]
            yield f"{name}: {asked}, {rows:,}", columns, ours, peer, peer_rows, question


def races():
    np.seterr(all="ignore")
    for size in SIZES:
        yield from itertools.starmap(race_for, jobs(size))
