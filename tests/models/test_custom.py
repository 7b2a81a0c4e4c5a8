import pickle
import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy import integrate, optimize, stats
from scipy.special import betaln, log_expit, xlog1py, xlogy

import priorwise as pw
from priorwise.models.custom import table

LEVELS = np.array([0.025, 0.5, 0.975])


def flat(low, high, points=2):
    return pw.Grid(np.linspace(low, high, points), np.ones(points))


def coin(p, heads, tosses):
    return xlogy(heads, p) + xlog1py(tosses - heads, -p)


def unit_normal(mu, x):
    return -0.5 * (x - mu) ** 2 - 0.5 * np.log(2 * np.pi)


def line(a, b, x, y):
    return unit_normal(a + b * x, y)


def serial(trains, seen):
    return np.where(seen <= trains, -np.log(trains), -np.inf)


def assert_matches(belief, law):
    """The promise: 1e-4 of a posterior standard deviation."""
    sd = law.std()
    found = [belief.mean(), belief.standard_deviation(), *belief.icdf(LEVELS)]
    expected = [law.mean(), sd, *law.ppf(LEVELS)]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4 * sd)


def test_the_locomotive():
    fleet = pw.CustomModel(serial, {"trains": pw.Discrete(np.arange(1, 1001))}).update(seen=60)
    assert fleet.posterior["trains"].mean() == pytest.approx(333.41989326, abs=1e-8)
    assert fleet.estimate("map") == fleet.estimate("ml") == {"trains": 60}
    assert fleet.log_evidence == pytest.approx(np.log(sum(1 / np.arange(60, 1001)) / 1000))
    assert isinstance(fleet.posterior, pw.Discrete)
    assert pw.decide(fleet.posterior, pw.SquareLoss()).action == fleet.estimate()["trains"]


def test_quest_plus(data):
    def psychometric(t, contrast, correct):
        p = 0.98 - 0.48 * np.exp(-(10 ** (3.5 * (contrast - t) / 20)))
        return np.log(np.where(correct, p, 1 - p))

    trials = pl.read_csv(data / "questplus_trials.csv")
    model = pw.CustomModel(psychometric, {"t": pw.Discrete(range(-40, 1))})
    model = model.update(contrast=trials["contrast_db"], correct=trials["correct"])
    assert model.posterior["t"].mode() == -20
    assert model.posterior["t"].mean() == pytest.approx(-20.393603, abs=1e-6)


def test_bioassay(data):
    def logistic(a, b, log_dose, animals, deaths):
        z = a + b * log_dose
        return deaths * log_expit(z) + (animals - deaths) * log_expit(-z)

    columns = pl.read_csv(data / "bioassay.csv").to_dict()
    model = pw.CustomModel(logistic, {"a": flat(-5, 10, 16), "b": flat(-10, 40, 11)})
    model = model.update(**columns)
    for method in ("ml", "map"):
        assert model.estimate(method) == pytest.approx({"a": 0.846580, "b": 7.748817}, abs=2e-6)
    a, b = np.linspace(-5, 10, 601), np.linspace(-10, 40, 601)
    rows = map(np.asarray, columns.values())
    joint = np.exp(logistic(a[:, None, None], b[:, None], *rows).sum(axis=-1))
    of_b = integrate.simpson(joint, x=a, axis=0)
    area = integrate.simpson(of_b, x=b)
    assert model.estimate()["b"] == pytest.approx(integrate.simpson(b * of_b, x=b) / area, abs=5e-4)
    assert model.log_evidence == pytest.approx(np.log(area / 15 / 50), abs=1e-5)


def test_the_price_is_right(data):
    shows = pl.read_csv(data / "price_is_right.csv")
    prices = np.arange(0, 80_001, 1000)
    prior = pw.Discrete(prices, stats.gaussian_kde(shows["price1"])(prices))
    error = (shows["bid1"] - shows["price1"]).std()
    rival = (shows["bid2"] - shows["price2"]).to_numpy()

    def loss(bid, price):
        gap = bid - price
        wins = ((rival > 0) | (rival < gap[..., None])).mean(axis=-1)
        return -np.where(gap > 0, 0, np.where(gap >= -250, 2, 1) * price * wins)

    def guessing(price, guess):
        return stats.norm.logpdf(guess, price, error)

    price = pw.CustomModel(guessing, {"price": prior}).update(guess=[23_000]).posterior["price"]
    assert price.mean() == pytest.approx(26_192.02, abs=0.005)
    decision = pw.decide(price, pw.CustomLoss(loss), actions=prices)
    assert (decision.action, round(decision.expected_loss, 2)) == (22_000, -17_384.90)


@pytest.mark.parametrize(
    ("heads", "tosses"), [(0, 0), (3, 10), (0, 10), (0, 10**7), (31_416, 10**5), (3e8, 1e9)]
)
@pytest.mark.parametrize(
    ("prior", "a", "b"),
    [
        (flat(0, 1), 1, 1),
        (pw.Grid(np.linspace(0, 1, 11), np.linspace(0, 1, 11)), 2, 1),
        (pw.Grid([0, 1e-6, 0.5, 1], [1, 1, 1, 1]), 1, 1),
        (pw.Beta(2, 5), 2, 5),
        (pw.Beta(0.5, 0.5), 0.5, 0.5),
    ],
)
def test_a_posterior_of_any_width_is_resolved(prior, a, b, heads, tosses):
    model = pw.CustomModel(coin, {"p": prior}).update(heads=heads, tosses=tosses)
    assert isinstance(model.posterior, pw.Grid)
    hits, misses = float(a + heads), float(b + tosses - heads)
    assert_matches(model.posterior, stats.beta(hits, misses))
    evidence = betaln(hits, misses) - betaln(a, b)
    assert model.log_evidence == pytest.approx(evidence, abs=1e-4)


def test_map_and_ml_lie_between_grid_points():
    prior = pw.Grid([0, 0.5, 1], [0, 1, 2])
    model = pw.CustomModel(coin, {"p": prior}).update(heads=3, tosses=7)
    assert model.estimate("ml")["p"] == pytest.approx(3 / 7, abs=1e-7)
    assert model.estimate("map")["p"] == pytest.approx(4 / 8, abs=1e-7)
    none = pw.CustomModel(coin, {"p": flat(0, 1)}).update(heads=0, tosses=7)
    assert none.estimate("ml") == none.estimate("map") == {"p": 0}


@pytest.mark.parametrize("x", [0.5, 30.0])
def test_data_may_contradict_an_unbounded_prior(x):
    model = pw.CustomModel(unit_normal, {"mu": stats.norm(0, 1)}).update(x=x)
    assert_matches(model.posterior, stats.norm(x / 2, 0.5**0.5))
    assert model.log_evidence == pytest.approx(stats.norm.logpdf(x, 0, 2**0.5), abs=1e-4)
    assert model.estimate("ml")["mu"] == pytest.approx(x, abs=1e-6)


def test_a_posterior_beyond_the_tabulated_prior_is_refused():
    with pytest.raises(pw.NoAnswerError, match="`mu` far outside its prior"):
        _ = pw.CustomModel(unit_normal, {"mu": pw.Normal(0, 1)}).update(x=500).posterior


def test_a_likelihood_with_a_cliff():
    seen = np.random.default_rng(0).uniform(0, 7, 12)
    model = pw.CustomModel(serial, {"trains": flat(0, 1000, 11)}).update(seen=seen)
    assert_matches(model.posterior, stats.pareto(11, scale=seen.max()))
    assert model.estimate("ml")["trains"] == pytest.approx(seen.max(), rel=1e-9)


def test_cliffs_on_two_parameters():
    def between(low, high, x):
        return np.where((low <= x) & (x <= high), -np.log(high - low), -np.inf)

    x = np.random.default_rng(0).uniform(2, 7, 12)
    model = pw.CustomModel(between, {"low": flat(-200, 4), "high": flat(5, 200)}).update(x=x)
    assert_matches(model.posterior["high"], stats.pareto(10, loc=x.min(), scale=np.ptp(x)))
    assert model.estimate("ml") == pytest.approx({"low": x.min(), "high": x.max()}, rel=1e-12)


def test_two_needles_keep_their_shares():
    def square(root, x):
        return -0.5 * ((x - root**2) / 1e-4) ** 2

    prior = pw.Grid([-3, 0, 4.3], [1, 4, 8.3])
    belief = pw.CustomModel(square, {"root": prior}).update(x=2.0).posterior
    assert belief.cdf(0) == pytest.approx((4 - 2**0.5) / 8, abs=1e-5)


def test_a_sliver_of_possible_values_is_found():
    def rounded(mu, x):
        return np.where(abs(x - mu) <= 0.5, 0.0, -np.inf)

    model = pw.CustomModel(rounded, {"mu": flat(0, 100)}).update(x=[41.71, 42.7])
    assert_matches(model.posterior, stats.uniform(42.2, 0.01))


@pytest.mark.parametrize("centre", [0, 25])
def test_a_tilted_ridge(centre):
    rng = np.random.default_rng(1)
    x = centre + rng.normal(size=8)
    y = 2 + 0.5 * x + rng.normal(size=8)
    priors = {"a": flat(-500, 500, 21), "b": flat(-50, 50, 21)}
    model = pw.CustomModel(line, priors).update(x=x, y=y)
    design = np.column_stack([np.ones(8), x])
    covariance = np.linalg.inv(design.T @ design)
    best, spread = covariance @ design.T @ y, np.sqrt(np.diag(covariance))
    for name, mean, sd in zip("ab", best, spread, strict=True):
        assert_matches(model.posterior[name], stats.norm(mean, sd))
        assert model.estimate("ml")[name] == pytest.approx(mean, abs=1e-5 * sd)
    law = stats.multivariate_normal(best, covariance)
    assert model.posterior.logpdf(best + spread) == pytest.approx(
        law.logpdf(best + spread), abs=1e-4
    )
    draws = model.posterior.sample(20_000, rng=0)
    assert np.corrcoef(draws.T)[0, 1] == pytest.approx(covariance[0, 1] / spread.prod(), abs=0.02)


def test_three_parameters():
    def regression(a, b, log_sigma, x, y):
        return -0.5 * ((y - a - b * x) * np.exp(-log_sigma)) ** 2 - log_sigma

    rng = np.random.default_rng(2)
    x = rng.uniform(-1, 3, 40)
    y = 1 + 2 * x + rng.normal(0, 0.3, 40)
    priors = {"a": flat(-10, 10), "b": flat(-10, 10), "log_sigma": flat(-5, 5)}
    slope = pw.CustomModel(regression, priors).update(x=x, y=y).posterior["b"]
    fit = stats.linregress(x, y)
    assert_matches(slope, stats.t(38, fit.slope, fit.stderr))


def test_a_ridge_too_thin_for_any_grid_is_refused(monkeypatch):
    monkeypatch.setattr(table, "MAX_REFINED_CELLS", 100_000)
    priors = {"a": flat(-1e4, 1e4), "b": flat(-5, 5)}
    model = pw.CustomModel(line, priors).update(x=[2020, 2021, 2022], y=[1, 2, 2])
    with pytest.raises(pw.NoAnswerError, match="Centre any predictor"):
        _ = model.posterior


def test_labels_beside_a_continuous_parameter():
    def noise(shape, mu, x):
        return np.where(shape == "normal", unit_normal(mu, x), -abs(x - mu) - np.log(2))

    x = np.array([0.1, 0.4, 3.0])
    priors = {"shape": pw.Discrete(["normal", "laplace"], [3, 1]), "mu": flat(-20, 20)}
    model = pw.CustomModel(noise, priors).update(x=x)
    normal, laplace = (
        weight * integrate.quad(lambda m, s=s: np.exp(noise(s, m, x).sum()), -20, 20, points=x)[0]
        for s, weight in [("normal", 3), ("laplace", 1)]
    )
    assert model.posterior["shape"].pmf("normal") == pytest.approx(
        normal / (normal + laplace), 1e-4
    )
    best = optimize.minimize_scalar(lambda m: -noise("laplace", m, x).sum(), tol=1e-12).x
    assert model.estimate("ml") == {"shape": "laplace", "mu": pytest.approx(best, abs=1e-6)}
    assert model.estimate("map") == {"shape": "normal", "mu": pytest.approx(x.mean(), abs=1e-6)}
    assert set(model.posterior.sample(200, rng=0)[:, 0]) == {"normal", "laplace"}


def test_pieces_merges_and_pickles_equal_one_update():
    x = np.random.default_rng(3).normal(3, 1, 60).round(1)
    start = pw.CustomModel(unit_normal, {"mu": flat(-10, 10, 7)})
    whole, one_by_one = start.update(x=x), start.update(x=[])
    for value in x:
        one_by_one = one_by_one.update(x=value)
    merged = start.update(x=x[40:]).merge(start.update(x=x[:40]))
    for other in (one_by_one, merged, pickle.loads(pickle.dumps(whole))):
        assert other.n == 60
        assert other.log_evidence == pytest.approx(whole.log_evidence, rel=1e-12)
        assert other.posterior.interval() == pytest.approx(whole.posterior.interval(), rel=1e-12)
    assert start.n == 0


def test_models_of_the_same_rows_are_weighed():
    fair = pw.CustomModel(coin, {"p": pw.Discrete([0.5])}).update(heads=[1, 1, 1], tosses=1)
    free = pw.CustomModel(coin, {"p": flat(0, 1)}).update(heads=[1.0, 1.0], tosses=1)
    odds = pw.weigh_models({"fair": fair, "free": free.update(heads=1, tosses=1)})
    assert odds.pmf("fair") == pytest.approx(1 / 3)
    with pytest.raises(pw.InputError, match="differ in the column `heads`"):
        pw.weigh_models({"fair": fair, "free": free.update(heads=0, tosses=1)})


def test_memory_does_not_grow_with_cells_times_rows():
    x = np.random.default_rng(4).normal(size=20_000)
    model = pw.CustomModel(unit_normal, {"mu": pw.Discrete(np.linspace(-1, 1, 2001))})
    tracemalloc.start()
    model = model.update(x=x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6  # cells × rows would be 320 MB
    assert model.estimate()["mu"] == pytest.approx(x.mean(), abs=1e-9)


@pytest.mark.parametrize(
    ("function", "columns", "message"),
    [
        (lambda mu, x: np.log(x - mu), {"x": [5, 1.5]}, r"NaN at mu=2, x=1.5"),
        (lambda mu, x: -np.log(abs(x - mu)), {"x": [2]}, r"\+inf at mu=2, x=2"),
        (lambda mu, x: serial(mu, x), {"x": [9]}, "impossible at every value of `mu`"),
        (lambda mu, x, y: x, {"x": [1, 2], "y": [1, 2, 3]}, "differ in length: `x` 2, `y` 3"),
        (unit_normal, {"x": [1, np.nan]}, "`x` must have a value.*index 1"),
        (unit_normal, {"x": ["a", None]}, "`x` must be text in every row"),
        (unit_normal, {"x": [[1, 2], [3]]}, "flat list"),
        (unit_normal, {"z": [1]}, "cannot take"),
        (unit_normal, {"mu": [1]}, "both a parameter and a column"),
        (unit_normal, {}, "columns by name"),
        (lambda mu, x: unit_normal(mu, x).sum(), {"x": [1, 2]}, "leave the sum over rows"),
        (lambda mu, x: 0 if x > mu else 1, {"x": [1, 2]}, "np.where"),
    ],
)
def test_bad_updates_are_explained(function, columns, message):
    with pytest.raises(pw.InputError, match=message):
        pw.CustomModel(function, {"mu": pw.Discrete([1, 2, 3])}).update(**columns)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({}, "one to three"),
        (dict.fromkeys("abcd", flat(0, 1)), "one to three"),
        (dict.fromkeys("abc", flat(0, 1, 5000)), "5,000 × 5,000 × 5,000 cells; the limit"),
        ({"a": [1, 2]}, "prior of `a`"),
        ({"a": pw.Beta([1, 2], 1)}, "prior of `a`"),
    ],
)
def test_bad_priors_are_explained(priors, message):
    with pytest.raises(pw.InputError, match=message):
        pw.CustomModel(line, priors)


def test_questions_with_no_answer():
    model = pw.CustomModel(line, {"a": flat(0, 1), "b": flat(0, 2)})
    assert model.estimate() == pytest.approx({"a": 0.5, "b": 1})
    with pytest.raises(pw.NoAnswerError, match="needs data"):
        model.estimate("ml")
    with pytest.raises(pw.NoAnswerError, match="no predictive"):
        model.predictive()
    with pytest.raises(pw.InputError, match="one of the parameters"):
        model.posterior["c"]
    with pytest.raises(pw.InputError, match="Pick one"):
        pw.decide(model.posterior, pw.SquareLoss())


def test_an_edge_along_the_diagonal_is_not_silently_wrong(monkeypatch):
    monkeypatch.setattr("priorwise.models.custom.table.MAX_REFINED_CELLS", 300_000)
    flat = pw.Grid([0, 1], [1, 1])
    model = pw.CustomModel(lambda a, b, y: np.where(a + b > y, 0, -np.inf), {"a": flat, "b": flat})
    with pytest.warns(UserWarning, match="may be wrong"):
        assert model.update(y=1).posterior["a"].mean() == pytest.approx(2 / 3, abs=4e-4)
