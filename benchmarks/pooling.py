"""Learning a prior from many groups, and stocking from overdispersed counts."""

import functools
import logging
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy import optimize, stats

import priorwise as pw
from benchmarks.harness import Race
from benchmarks.peers.pooling import by_lbfgs

GROUPS = 1_000_000
PUBLISHED_RATS = Path(__file__).parents[2] / "shared" / "data" / "rat_tumours.csv"


def rates(trials):
    rng = np.random.default_rng(0)
    successes = rng.binomial(trials, rng.beta(3, 20, len(trials)))
    return pw.BinomialModel().update(successes=successes, trials=trials), successes, trials


def ml_race(label, model, successes, trials):
    def gained(ours, theirs):
        # Group by group, in centred form: a sum of SciPy's betaln is too noisy to tell.
        gain = np.sum(model.under(ours).log_evidence - model.under(pw.Beta(*theirs)).log_evidence)
        return f"log likelihood {gain:+.0e} above the peer's"

    return Race(
        f"ML prior, 1e6 groups, {label}",
        lambda: model.learn_prior("ml").prior,
        "L-BFGS on distinct pairs",
        lambda: by_lbfgs(successes, trials),
        target=10,
        error=gained,
    )


def summary(model, method="hierarchical"):
    posterior = model.learn_prior(method).posterior
    return np.array([posterior.mean(), *posterior.interval()])


def hierarchical_race(label, model):
    return Race(
        f"hierarchical means and intervals, 1e6 groups, {label}",
        lambda: summary(model),
        "priorwise, ml",
        lambda: summary(model, "ml"),
        target=1 / 3,
    )


def rat_tumours():
    """Tarone's 71 experiments where they are beside this checkout, or else some like them."""
    if PUBLISHED_RATS.exists():
        table = np.loadtxt(PUBLISHED_RATS, int, delimiter=",", skiprows=1)
        return "71 rat experiments", table[:, 1], table[:, 2]
    rng = np.random.default_rng(0)
    rats = rng.choice([14, 17, 18, 19, 20, 20, 20, 20, 23, 25, 47, 48, 49, 50], 71)
    return "71 simulated experiments", rng.binomial(rats, rng.beta(2.3, 14, 71)), rats


def rats_races():
    label, tumours, rats = rat_tumours()

    @functools.cache
    def pymc_model():
        import pymc as pm

        logging.disable(logging.INFO)
        with pm.Model() as model:
            mean, spread = pm.Beta("mean", 0.5, 0.5), pm.Exponential("spread", 1)
            a, b = 1 / (spread**2 * (1 - mean)), 1 / (spread**2 * mean)
            pm.Binomial("seen", rats, pm.Beta("rate", a, b, shape=len(rats)), observed=tumours)
        return model

    def by_pymc():
        import pymc as pm

        options = {"nuts_sampler": "nutpie", "progressbar": False, "random_seed": 0}
        return pm.sample(1000, chains=4, model=pymc_model(), **options)

    @functools.cache
    def compiled():
        import nutpie

        sampler = nutpie.compile_pymc_model(pymc_model())
        return functools.partial(nutpie.sample, sampler, draws=1000, chains=4, progress_bar=False)

    def summarised(sample):
        draws = sample().posterior["rate"].to_numpy().reshape(-1, len(rats))
        return np.array([draws.mean(axis=0), *np.quantile(draws, [0.025, 0.975], axis=0)])

    peers = {
        "a warm `pm.sample` with nutpie": by_pymc,
        "nutpie's sampling alone": lambda: compiled()(seed=0),
    }
    for name, sample in peers.items():
        yield Race(
            f"hierarchical means and intervals, {label}",
            lambda: summary(pw.BinomialModel().update(successes=tumours, trials=rats)),
            f"{name}, 4,000 draws",
            functools.partial(summarised, sample),
            target=30,
            error=lambda ours, theirs: f"{abs(ours - theirs).max():.0e} (the peer's noise)",
        )


def stocking_race(groups=10_000, fitted=100):
    rng = np.random.default_rng(0)
    days = rng.negative_binomial(4, 4 / (4 + rng.gamma(2, 8, (groups, 1))), (groups, 60))

    def order(seen):
        def misfit(log_size):
            size = np.exp(log_size)
            return -stats.nbinom.logpmf(seen, size, size / (size + seen.mean())).sum()

        size = np.exp(optimize.minimize_scalar(misfit, bounds=(-5, 12)).x)
        return stats.nbinom.ppf(0.9, size, size / (size + seen.mean()))

    loss = pw.LinearLoss(under=9, over=1)
    return Race(
        "orders from 60 days of counts, 1e4 groups",
        lambda: pw.decide(pw.CountModel().update(days).predictive(), loss).action,
        "SciPy, a fitted negative binomial each",
        lambda: [order(seen) for seen in days[:fitted]],
        share=fitted / groups,
        error=lambda ours, theirs: (
            f"{abs(ours[:fitted] - theirs).max():.0f} units from the plug-in"
        ),
    )


def races() -> Iterator[Race]:
    rng = np.random.default_rng(1)
    for label, trials in {
        "1 to 100 trials": rng.integers(1, 101, GROUPS),
        "1 to 1e4 trials": (10 ** rng.uniform(0, 4, GROUPS)).astype(int),
        "1 to 1e6 trials": (10 ** rng.uniform(0, 6, GROUPS)).astype(int),
    }.items():
        model, successes, trials = rates(trials)
        yield ml_race(label, model, successes, trials)
        yield hierarchical_race(label, model)
    exposure = 10 ** rng.uniform(-1, 2, GROUPS)
    events = rng.poisson(exposure * rng.gamma(2, 0.5, GROUPS))
    yield hierarchical_race("Poisson", pw.PoissonModel().update(events=events, exposure=exposure))
    if find_spec("nutpie"):
        yield from rats_races()
    yield stocking_race()
