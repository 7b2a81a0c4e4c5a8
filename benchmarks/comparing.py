"""Comparisons of arms, lifts and plans."""

import numpy as np
from bayesian_testing.metrics import eval_bernoulli_agg
from scipy import stats

import priorwise as pw
from benchmarks.harness import Race
from tests.reference import make_cases

EXPERIMENTS = 10_000
PEER_ARMS = 200  # the peer's time is the same for every arm, so it does a sample
CHECKED_ARMS = 12
ORACLE_NATS = 70  # the reference cases go far deeper into the tails than is needed here


def experiments(arms, even, count=EXPERIMENTS):
    """Close races with 1e2 to 1e7 trials, the same in all arms if ``even``."""
    rng = np.random.default_rng(arms)
    trials = np.rint(10 ** rng.uniform(2, 7, (count, 1 if even else arms))).astype(int)
    rates = rng.uniform(0.01, 0.3, (count, 1)) * rng.normal(1, 0.02, (count, arms))
    return rng.binomial(trials, rates), np.broadcast_to(trials, rates.shape)


def model_of(successes, trials):
    return pw.BinomialModel().update(successes=successes, trials=trials)


def by_simulation(successes, trials):
    flat = [1] * successes.shape[1]
    return [
        eval_bernoulli_agg(n, k, flat, flat, seed=1)[0]
        for k, n in zip(successes.tolist(), trials.tolist(), strict=True)
    ]


def worst_errors(successes, trials):
    """Each side's error in P(best), against 256-bit arithmetic on the first experiments."""

    def error(ours, theirs):
        make_cases.GRID_NATS = ORACLE_NATS
        rows = max(CHECKED_ARMS // successes.shape[1], 1)
        shapes = zip((successes + 1)[:rows], (trials - successes + 1)[:rows], strict=True)
        found = (
            make_cases.contest(make_cases.Beta, *(tuple(v.tolist()) for v in s)) for s in shapes
        )
        truth = np.array([make_cases.plain(p_best) for p_best, _ in found])
        mine, peer = (abs(np.array(side[:rows]) - truth).max() for side in (ours, theirs))
        return f"{mine:.0e} (peer {peer:.0e})"

    return error


def comparison(name, successes, trials, **options):
    sample = min(PEER_ARMS // successes.shape[1], len(successes))
    return Race(
        name,
        lambda: pw.compare(model_of(successes, trials).posterior).p_best,
        "bayesian-testing, 20,000 draws",
        lambda: by_simulation(successes[:sample], trials[:sample]),
        error=worst_errors(successes, trials),
        share=sample / len(successes),
        **options,
    )


def lifts():
    arms, sample = model_of(*experiments(2, even=True)).posterior, 100

    def simulated():
        draws = np.random.default_rng(0).beta(arms.a[:sample], arms.b[:sample], (20_000, sample, 2))
        return np.quantile(draws[..., 1] / draws[..., 0] - 1, [0.5, 0.025, 0.975], axis=0)

    return Race(
        "Lift and its interval, 10,000 experiments",
        lambda: pw.against_control(arms, 0),
        "NumPy, 20,000 draws",
        simulated,
        share=sample / EXPERIMENTS,
    )


def plans():
    model, cost, scale = model_of(np.array([500, 520]), 10_000), 0.001, 1e8
    a, b = model.posterior.a[:, None], model.posterior.b[:, None]

    def net(n):
        counts = np.arange(n + 1)
        means, p = (a + counts) / (a + b + n), stats.betabinom.pmf(counts, n, a, b)
        p /= p.sum(axis=1, keepdims=True)
        below = np.searchsorted(means[1], means[0])
        mass, moment = (np.r_[0, np.cumsum(p[1] * means[1] ** k)][below] for k in (0, 1))
        return scale * p[0] @ (means[0] * mass - moment) - 2 * cost * n

    return Race(
        "Plan for two Beta arms, n up to 1e6",
        lambda: pw.plan(model, pw.Regret(), cost=cost, scale=scale).net,
        "SciPy's betabinom at 20 sizes",
        lambda: max(net(int(n)) for n in np.geomspace(1e3, 1e6, 20)),
        error=lambda ours, theirs: f"net value {ours / theirs - 1:+.0e} of the peer's",
    )


def races():
    for even, split, target in ((True, "evenly split", 1000), (False, "unevenly split", 1000)):
        for arms in (2, 4, 20):
            name = f"Compare {arms} Beta arms, 10,000 experiments, {split}"
            yield comparison(name, *experiments(arms, even), target=target)
    one = np.array([[500, 520]]), np.array([[10_000, 10_000]])
    yield comparison("Compare one two-arm experiment", *one, target=5, repeats=20)
    yield lifts()
    yield plans()
