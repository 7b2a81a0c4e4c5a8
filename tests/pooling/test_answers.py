"""Published answers, and the models' definitions worked out by brute force."""

import numpy as np
import pytest
from scipy import optimize

import priorwise as pw
from tests.pooling.brute_force import BruteForce, log_marginal, model_of

FAMILIES = ["binomial", "poisson", "exponential", "normal"]


def columns(data, name):
    return np.loadtxt(data / f"{name}.csv", delimiter=",", skiprows=1, usecols=(-2, -1)).T


def simulated(family, groups, spread, rng, most=60):
    """True values, and the two columns of data that they gave."""
    size = rng.integers(2, most, groups)
    if family == "binomial":
        truth = rng.beta(1.25 / spread**2, 5 / spread**2, groups)
        return truth, rng.binomial(size, truth), size
    if family == "normal":
        truth = rng.normal(3, spread, groups)
        return truth, rng.normal(truth, 2 / size**0.5), 2 / size**0.5
    truth = rng.gamma(spread**-2, 0.5 * spread**2, groups)
    if family == "exponential":
        return truth, size, rng.gamma(size, 1 / truth)
    return truth, rng.poisson(truth * size), size


def test_batting_averages(data):
    learned = model_of("binomial", *columns(data, "lahman_career")).learn_prior("ml")
    assert (learned.prior.a, learned.prior.b) == pytest.approx((74.636, 222.380), abs=1e-3)
    assert learned.estimate().max() == pytest.approx(0.354738, abs=1e-6)
    assert learned.estimate().min() == pytest.approx(0.177634, abs=1e-6)


def test_rat_tumours(data):
    rats = model_of("binomial", *columns(data, "rat_tumours"))
    prior, learned = rats.learn_prior("ml").prior, rats.learn_prior()
    assert (prior.a, prior.b) == pytest.approx((2.34161, 14.1148), rel=1e-5)
    assert learned.estimate()[70] == pytest.approx(0.208887, abs=1e-6)
    assert 0.02 < learned.estimate("map")[0] < learned.estimate()[0]


def test_eight_schools(data):
    schools = model_of("normal", *columns(data, "eight_schools"))
    assert schools.learn_prior("ml").estimate() == pytest.approx(7.685617, abs=1e-6)
    assert schools.learn_prior().estimate()[0] == pytest.approx(11.400261, abs=1e-4)


def test_cancer_mortality_pools_completely(data):
    learned = model_of("binomial", *columns(data, "cancer_mortality")).learn_prior("ml")
    assert learned.learned.complete_pooling
    assert learned.estimate() == pytest.approx(0.00099331, rel=1e-5)
    assert str(learned.learned).startswith("complete pooling at 0.000993313")


def test_pumps(data):
    learned = model_of("poisson", *columns(data, "pumps")).learn_prior("ml")
    assert (learned.prior.shape, learned.prior.rate) == pytest.approx(
        (0.822965, 1.261653), abs=2e-6
    )
    assert learned.estimate()[9] == pytest.approx(1.940456, abs=1e-6)


def test_insurance_claims(data):
    claims, policies = columns(data, "insurance_claims")
    prior = model_of("poisson", claims, 1).learn_prior("ml", weights=policies).prior
    assert (prior.shape, prior.rate) == pytest.approx((0.701512, 3.272686), rel=1e-5)


def place_of(prior):
    if isinstance(prior, pw.Beta):
        return np.log(prior.a / prior.b), np.sqrt(1 / prior.a + 1 / prior.b)
    if isinstance(prior, pw.Gamma):
        return np.log(prior.mean()), prior.shape**-0.5
    return prior.mu, prior.sigma


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("groups", "most"), [(12, 600), (10_000, 100_000)])
def test_no_prior_is_likelier_than_ml(family, groups, most):
    _, *seen = simulated(family, groups, 0.6, np.random.default_rng(1), most)
    u, s = place_of(model_of(family, *seen).learn_prior("ml").prior)
    ours = log_marginal(family, u, s, *seen)
    nearby = [u, s] + np.array([[-1, -1], [1, -1], [0, 1]]) * 0.1 / groups**0.5
    rival = optimize.minimize(
        lambda x: np.sum(ours - log_marginal(family, *x, *seen)),
        nearby[0],
        method="Nelder-Mead",
        options={"initial_simplex": nearby, "maxfev": 60},
    )
    assert rival.fun > -1e-6


def test_ml_finds_the_higher_of_two_peaks():
    """Precise groups agree closely, and vague ones differ widely."""
    estimate = np.r_[np.tile([-0.1, 0.1], 4), np.tile([-60, 60], 3)]
    error = np.r_[np.full(8, 0.01), np.full(6, 10)]
    spreads = np.geomspace(1e-3, 1e3, 4000)[:, None]
    for scale in (0.5, 1.0):
        seen = estimate * np.where(error > 1, scale, 1), error
        best = spreads[log_marginal("normal", 0, spreads, *seen).sum(axis=1).argmax(), 0]
        assert model_of("normal", *seen).learn_prior("ml").prior.sigma == pytest.approx(
            best, rel=0.01
        )


@pytest.mark.parametrize("groups", [20, 3000])
def test_ml_with_huge_counts_that_barely_differ(groups):
    rng, trials = np.random.default_rng(2), 10**12
    successes = rng.binomial(trials, rng.normal(0.3, 1e-6, groups))
    prior = model_of("binomial", successes, trials).learn_prior("ml").prior
    between = np.var(successes / trials) - 0.21 / trials
    assert prior.variance() == pytest.approx(between, rel=1e-3, abs=0)


CASES = {
    "two rates": ("binomial", [3, 40], [4, 90], (0, 0.4, 30), (0.2, 0, 20)),
    "alike rates": ("binomial", [9, 11, 10, 12, 8], [100] * 5, (-2.2, 0.2, 15), (0.15, 0, 12)),
    "one success": ("binomial", [1, 0, 0], [1000, 500, 2000], (-8, 1.5, 40), (1, 0, 20)),
    "many rates": ("binomial", [0, 2, 5, 9] * 200, [12] * 800, (-0.8, 0.2, 0.5), (1, 1, 1.9)),
    "few events": ("poisson", [0, 1, 0, 7, 2], [1, 2, 0.5, 3, 4], (0, 0.4, 200), (0.3, 0, 15)),
    "many events": ("poisson", [0, 1, 3, 8] * 300, [2] * 1200, (0.4, 0.1, 0.3), (1, 0.7, 1.3)),
    "lifetimes": ("exponential", [3, 9, 1], [40, 20, 70], (-2.3, 0.4, 200), (0.3, 0, 15)),
    "estimates": ("normal", [1, 2, 9, 4, -3], [1, 1, 3, 2, 2], (1.4, 0.8, 4e3), (0.6, 0, 2e3)),
}


@pytest.mark.parametrize("name", CASES)
def test_hierarchical_is_within_a_ten_thousandth_of_a_deviation(name):
    family, first, second, u, s = CASES[name]
    points = (1500, 40) if len(first) < 100 else (40, 40)
    exact = BruteForce(family, first, second, u, s, points)
    posterior = model_of(family, first, second).learn_prior().posterior
    for group in (0, len(first) - 1):
        assert exact.errors(group, posterior[group]).max() < 1e-4


@pytest.mark.parametrize("family", FAMILIES)
def test_intervals_of_eight_groups_cover(family):
    rng, covered = np.random.default_rng(4), []
    for spread in np.tile([0.1, 0.3, 0.6, 1.0], 8):
        truth, *seen = simulated(family, 8, spread, rng)
        low, high = model_of(family, *seen).learn_prior().posterior.interval()
        covered.append((low < truth) & (truth < high))
    assert np.mean(covered) >= 0.9
