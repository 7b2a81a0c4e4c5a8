"""What holds for every model, and for every kind of prior."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import priorwise as pw
from priorwise.models import deferred

RNG = np.random.default_rng(0)
JOINT = pw.NormalInverseGamma(1, 2, 3, 4)
PROPER = {
    "binomial": (pw.BinomialModel(pw.Beta(2, 3)), RNG.integers(0, 2, 12)),
    "poisson": (pw.PoissonModel(pw.Gamma(2, rate=0.5)), RNG.poisson(4, 12)),
    "exponential": (pw.ExponentialModel(pw.Gamma(3, rate=2)), RNG.exponential(2, 12)),
    "normal": (pw.NormalModel(JOINT), RNG.normal(3, 2, 12)),
    "known spread": (pw.NormalModel(pw.Normal(1, 3), sigma=2), RNG.normal(3, 2, 12)),
    "categorical": (pw.CategoricalModel([1, 2, 3]), RNG.integers(1, 4, 12)),
    "listed": (pw.PoissonModel(pw.Discrete([0, 2, 5], [1, 2, 3])), RNG.poisson(4, 12)),
    "mixed": (
        pw.BinomialModel(pw.Mixture([pw.Discrete([0.5]), pw.Beta(1, 4)], [1, 2])),
        RNG.integers(0, 2, 12),
    ),
}
MODELS = PROPER | {
    "reference": (pw.NormalModel(), RNG.normal(1e9, 1, 12)),
    "jeffreys": (pw.PoissonModel(), RNG.poisson(4, 12)),
    "revenue": (pw.RevenueModel(), RNG.exponential(20, 12) * (np.arange(12) % 3 == 0)),
}


@pytest.mark.parametrize("name", MODELS)
@given(cut=st.integers(0, 12))
def test_split_and_merge_equals_one_batch(name, cut):
    model, data = MODELS[name]
    whole, first, second = (model.update(part) for part in (data, data[:cut], data[cut:]))
    for pieced in (first.update(data[cut:]), first.merge(second), second.merge(first)):
        assert pieced.n == pytest.approx(whole.n)
        # At a mean of 1e9 the data themselves are rounded to 1e-7.
        tolerance = 1e-6 if name == "reference" else 1e-12
        np.testing.assert_allclose(
            pieced.posterior.variance(), whole.posterior.variance(), tolerance
        )
        for method in ("bayes", "map", "ml"):
            np.testing.assert_allclose(pieced.estimate(method), whole.estimate(method), 1e-12)


@pytest.mark.parametrize("name", PROPER)
def test_evidence_is_the_product_of_predictions(name):
    model, data = PROPER[name]
    total = 0.0
    for value in data.tolist():
        ahead = model.predictive()
        total += ahead.logpmf(value) if ahead.is_whole else ahead.logpdf(value)
        model = model.update(value)
    assert model.log_evidence == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize("name", MODELS)
def test_a_batch_learns_as_its_members_do(name):
    model, data = MODELS[name]
    batch = model.update(data.reshape(2, 6))
    assert batch.batch_shape == (2,)
    for row in range(2):
        alone = model.update(data.reshape(2, 6)[row])
        for method in ("bayes", "map", "ml"):
            np.testing.assert_allclose(batch.estimate(method)[row], alone.estimate(method), 1e-9)
            np.testing.assert_allclose(batch[row].estimate(method), alone.estimate(method), 1e-9)
            ahead = batch.predictive(method).interval()[1][row]
            assert ahead == pytest.approx(alone.predictive(method).interval()[1], rel=1e-9)
    assert type(model)(**model.arguments()).update(data).n == model.update(data).n


def simulate(name, theta, rng):
    size = (len(theta), 5)
    if name == "normal":
        return rng.normal(theta[:, :1], np.sqrt(theta[:, 1:]), size)
    return {
        "binomial": lambda t: rng.binomial(1, t, size),
        "poisson": lambda t: rng.poisson(t, size),
        "exponential": lambda t: rng.exponential(1 / t, size),
        "known spread": lambda t: rng.normal(t, 2, size),
    }[name](theta[:, None])


@pytest.mark.parametrize("name", ["binomial", "poisson", "exponential", "normal", "known spread"])
def test_intervals_cover_at_their_stated_rate(name):
    model, rng = PROPER[name][0], np.random.default_rng(1)
    theta = model.prior.sample(20_000, rng=rng)
    posterior = model.update(simulate(name, theta, rng)).posterior
    truth = theta[:, 0] if name == "normal" else theta
    for low, high in (posterior.interval(0.9), posterior.hdi(0.9)):
        assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.9, abs=0.008)


def tabulated(law, low, high):
    points = np.linspace(low, high, 2001)
    return pw.Grid(points, law.pdf(points))


@pytest.mark.parametrize("amount", [0, 10, 1e4, 1e10])
@pytest.mark.parametrize("family", ["binomial", "rare", "poisson", "exponential", "normal"])
def test_a_grid_prior_agrees_with_the_conjugate_at_any_amount_of_data(family, amount):
    make, prior, grid, totals = {
        "binomial": (pw.BinomialModel, pw.Beta(2, 3), tabulated(stats.beta(2, 3), 0, 1),
                     {"successes": 0.3 * amount, "trials": amount}),
        "rare": (pw.BinomialModel, pw.Beta(1, 1), pw.Grid([0, 1], [1, 1]),
                 {"successes": 0, "trials": amount}),
        "poisson": (pw.PoissonModel, pw.Gamma(3, rate=1), tabulated(stats.gamma(3), 0, 22),
                    {"events": 2 * amount, "exposure": amount}),
        "exponential": (pw.ExponentialModel, pw.Gamma(9, rate=3),
                        tabulated(stats.gamma(9, scale=1 / 3), 0.01, 14),
                        {"events": 2 * amount, "time": amount}),
        "normal": (lambda p: pw.NormalModel(p, sigma=2), pw.Normal(0, 1),
                   tabulated(stats.norm(), -7, 7), {"count": amount, "mean": 1.234}),
    }[family]  # fmt: skip
    exact, model = make(prior).update(**totals), make(grid).update(**totals)
    close = {"abs": 1e-4 * exact.posterior.standard_deviation()}
    for question in ("mean", "median", "standard_deviation", "interval", "hdi"):
        truth = getattr(exact.posterior, question)()
        assert getattr(model.posterior, question)() == pytest.approx(truth, **close), question
    # The prior's slope jumps at each of its points, and the mode follows the slope.
    mode_error = max(close["abs"], min(np.diff(grid.points).max() / 2, 30 * close["abs"]))
    assert model.estimate("map") == pytest.approx(exact.estimate("map"), abs=mode_error)
    assert model.log_evidence == pytest.approx(exact.log_evidence, abs=1e-4)
    assert model.predictive().cdf(0.5) == pytest.approx(exact.predictive().cdf(0.5), abs=1e-4)


def test_many_groups_under_a_grid_prior():
    rng = np.random.default_rng(2)
    trials = rng.integers(1, 12, 3000)
    totals = {"successes": rng.binomial(trials, 0.3), "trials": trials}
    exact = pw.BinomialModel(pw.Beta(2, 1)).update(**totals)
    model = pw.BinomialModel(pw.Grid([0, 1], [0, 1])).update(**totals)
    np.testing.assert_allclose(model.log_evidence, exact.log_evidence, atol=1e-4)
    for loss in (pw.SquareLoss(), pw.AbsoluteLoss(), pw.ZeroOneLoss(0.05), pw.LinexLoss(2)):
        ours, truth = (pw.decide(m.posterior, loss) for m in (model, exact))
        np.testing.assert_allclose(ours.action, truth.action, atol=1e-5)
        np.testing.assert_allclose(ours.expected_loss, truth.expected_loss, atol=1e-5)


@pytest.mark.parametrize(
    ("prior", "law"),
    [(pw.Normal(0, 5), stats.norm(0, 5)), (pw.StudentT(3, 20, 0.5), stats.t(3, 20, 0.5))],
)
@pytest.mark.parametrize("data", [[4.0, 9.0], [4.0, 9.0, 7.5, 3.2, 6.6, 6.1]])
def test_any_prior_on_a_mean_of_unknown_spread(prior, law, data):
    def moment(power):
        def weight(mu):
            return law.pdf(mu) * np.sum((np.array(data) - mu) ** 2) ** (-len(data) / 2)

        pieces = [(-np.inf, 0), (0, 6), (6, 20), (20, 30), (30, np.inf)]
        return sum(integrate.quad(lambda mu: mu**power * weight(mu), *p)[0] for p in pieces)

    mean = moment(1) / moment(0)
    deviation = np.sqrt(moment(2) / moment(0) - mean**2)
    posterior = pw.NormalModel(prior).update(data).posterior
    assert posterior.mean() == pytest.approx(mean, abs=1e-4 * deviation)
    assert posterior.standard_deviation() == pytest.approx(deviation, abs=1e-4 * deviation)


def test_a_far_quantile_under_a_grid_prior_after_three_values():
    knots, x = np.linspace(-20, 20, 41), np.linspace(-20, 20, 400_001)
    heights = np.exp(-(knots**2) / 50)
    density = np.interp(x, knots, heights) * (1 + 3 * (x + 9) ** 2) ** -1.5
    masses = np.r_[0, np.cumsum(density[1:] + density[:-1])]
    model = pw.NormalModel(pw.Grid(knots, heights)).update(count=3, mean=-9, variance=0.5)
    allowed = 1e-4 * np.sqrt(np.cov(x, aweights=density, ddof=0))
    expected = np.interp(0.999, masses / masses[-1], x)
    assert model.posterior.icdf(0.999) == pytest.approx(expected, abs=allowed)


def test_a_mixture_prior_reweighs_its_components():
    prior = pw.Mixture([pw.Beta(20, 20), pw.Beta(1, 9)], [0.7, 0.3])
    posterior = pw.BinomialModel(prior).update(successes=[2, 9], trials=20).posterior
    x = np.linspace(0.05, 0.95, 7)[:, None]
    k = np.array([2, 9])
    joint = (0.7 * stats.beta.pdf(x, 20, 20) + 0.3 * stats.beta.pdf(x, 1, 9)) * stats.binom.pmf(
        k, 20, x
    )
    evidence = 0.7 * stats.betabinom.pmf(k, 20, 20, 20) + 0.3 * stats.betabinom.pmf(k, 20, 1, 9)
    np.testing.assert_allclose(posterior.pdf(x), joint / evidence, rtol=1e-11)


def test_a_shared_prior_hears_every_group():
    prior = pw.Mixture([pw.Beta(20, 20), pw.Beta(1, 9)], shared=True)
    posterior = pw.BinomialModel(prior).update(successes=[2, 9], trials=20).posterior
    evidence = [stats.betabinom.pmf([2, 9], 20, *shapes).prod() for shapes in ((20, 20), (1, 9))]
    np.testing.assert_allclose(posterior.weights, [evidence / np.sum(evidence)] * 2, rtol=1e-11)


@pytest.mark.parametrize("unit", [1e-9, 3.0, 1e12])
def test_under_default_priors_units_change_only_units(unit):
    data = np.array([0, 3.5, 0, 0, 1.2, 9.0, 0, 4.4])
    for model, power in (
        (pw.NormalModel(), 1),
        (pw.RevenueModel(), 1),
        (pw.ExponentialModel(), -1),
    ):
        before, after = (model.update(data * u).posterior.interval() for u in (1, unit))
        np.testing.assert_allclose(after, np.multiply(before, unit**power), rtol=1e-12)
    before, after = (pw.PoissonModel().update(events=4, exposure=3 * u) for u in (1, unit))
    assert after.posterior.median() == pytest.approx(before.posterior.median() / unit)


def test_a_mean_of_a_billion_keeps_its_spread():
    noise = np.random.default_rng(3).normal(size=1000)
    model = pw.NormalModel()
    for chunk in (1e9 + noise).reshape(10, 100):
        model = model.update(chunk)
    assert model.posterior.scale == pytest.approx(stats.sem(noise), rel=1e-7)


def test_a_falling_tabulated_density_has_one_best_window():
    knots = np.linspace(0, 3, 21)
    model = pw.PoissonModel(pw.Grid(knots, 3 + knots)).update(events=0, exposure=1)
    decision = pw.decide(model.posterior, pw.ZeroOneLoss(0.05))
    assert (decision.action, decision.tied) == (pytest.approx(0.05), False)


def test_a_mode_at_a_corner_of_the_prior_is_that_corner():
    model = pw.BinomialModel(pw.Grid([0, 0.3, 1], [0, 1, 0])).update(successes=1, trials=3)
    assert model.estimate("map") == 0.3
    nearly_level = pw.BinomialModel(pw.Grid([0, 0.3, 1], [1, 3, 0])).update(successes=3, trials=9)
    assert nearly_level.estimate("map") == pytest.approx(0.3, abs=1e-4)


@pytest.mark.parametrize("lumped", [10**6, 2])
@pytest.mark.parametrize("trials", [1, 9, 100_000])
def test_groups_too_many_to_tabulate_at_once_predict_as_finely(trials, lumped, monkeypatch):
    monkeypatch.setattr(deferred, "MAX_HELD_MEMBERS", 2)
    monkeypatch.setattr(deferred, "MAX_LUMPED_MEMBERS", lumped)
    successes = np.array([0, 3, 7])
    model = pw.BinomialModel(pw.Grid([0, 1], [1, 1])).update(successes=successes, trials=7)
    ahead, law = (
        model.predictive(trials=trials),
        stats.betabinom(trials, 1 + successes, 8 - successes),
    )
    counts = np.floor(trials * np.array([0.1, 0.501, 0.904]))
    np.testing.assert_allclose(ahead.cdf(counts), law.cdf(counts), atol=3e-5)
    np.testing.assert_allclose(ahead.mean(), law.mean(), atol=1e-4 * law.std().min())
    np.testing.assert_allclose(ahead.icdf(0.8), law.ppf(0.8), atol=1e-4 * law.std().min())


def test_many_lifetimes_under_a_grid_prior(monkeypatch):
    monkeypatch.setattr(deferred, "MAX_HELD_MEMBERS", 1)
    monkeypatch.setattr(deferred, "MAX_LUMPED_MEMBERS", 1)
    model = pw.ExponentialModel(pw.Grid([0, 50], [1, 1])).update(events=[4, 9], time=[3, 5])
    law = stats.lomax([5, 10], scale=[3, 5])
    np.testing.assert_allclose(model.predictive().interval(), law.interval(0.95), rtol=3e-4)


@pytest.mark.parametrize("count", [5, 3000])
def test_a_mixture_prior_weighs_each_of_many_groups(count):
    rng = np.random.default_rng(5)
    n = rng.integers(1, 400, count)
    k, shapes = rng.binomial(n, 0.3), [(2, 30), (20, 20)]
    prior = pw.Mixture([pw.Beta(*pair) for pair in shapes], [1, 3])
    posterior = pw.BinomialModel(prior).update(successes=k, trials=n).posterior
    weights = [
        share * stats.betabinom.pmf(k, n, *pair) for share, pair in zip([1, 3], shapes, strict=True)
    ]
    laws = [stats.beta(a + k, b + n - k) for a, b in shapes]
    mean = np.average([law.mean() for law in laws], 0, weights)
    np.testing.assert_allclose(posterior.mean(), mean, rtol=1e-10)
    reached = np.average([law.cdf(posterior.icdf(0.2)) for law in laws], 0, weights)
    np.testing.assert_allclose(reached, 0.2, rtol=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        pw.BinomialModel(pw.Grid([0, 1], [1, 2])).update(successes=[1, 2], trials=4),
        pw.BinomialModel().update(successes=[1, 2, 9], trials=9).learn_prior(),
        pw.CountModel().update([[1, 5, 2], [0, 9, 3]]),
    ],
)
def test_editing_an_answer_changes_no_later_one(model):
    belief = model.posterior
    evidence = [] if model.learned else [lambda: model.log_evidence]
    for question in (belief.mean, belief.variance, belief.median, *evidence):
        answer = np.asarray(question())
        kept = answer.copy()
        answer *= 100
        np.testing.assert_array_equal(question(), kept)


def test_members_of_a_deferred_batch_compare_mix_and_sample(monkeypatch):
    monkeypatch.setattr(deferred, "MAX_HELD_MEMBERS", 1)
    monkeypatch.setattr(deferred, "MAX_LUMPED_MEMBERS", 1)
    totals = {"successes": [1, 4], "trials": 10}
    ours = pw.BinomialModel(pw.Grid([0, 1], [1, 1])).update(**totals)
    exact = pw.BinomialModel().update(**totals)
    for ask in (lambda model: model.posterior, lambda model: model.predictive(trials=30)):
        found, truth = ask(ours), ask(exact)
        assert pw.compare(list(found)).p_best == pytest.approx(pw.compare(truth).p_best, abs=1e-4)
        assert pw.Mixture(list(found)).mean() == pytest.approx(truth.mean().mean(), rel=1e-4)
        error = found.sample(4000, rng=0).mean(axis=0) - truth.mean()
        assert (abs(error) < 4 * truth.standard_deviation() / 4000**0.5).all()


@pytest.mark.parametrize("deviation", [0.05, 0.36, 1.2, 9])
def test_heavy_tails_under_a_wide_grid_prior(deviation):
    model = pw.NormalModel(pw.Grid([-100, 100], [1, 1]))
    posterior = model.update(count=2, mean=32.2, variance=deviation**2).posterior
    law, x = stats.cauchy(32.2, deviation / 2**0.5), 32.2 + deviation * np.array([-3, -0.4, 0.1, 1])
    low, high = law.cdf([-100, 100])
    assert posterior.cdf(x) == pytest.approx((law.cdf(x) - low) / (high - low), abs=5e-5)
    assert posterior.mode() == pytest.approx(32.2, abs=1e-3 * deviation)


def test_a_tabulated_median_is_tied_only_across_a_gap():
    smooth = pw.BinomialModel(pw.Grid([0, 1], [1, 1])).update(successes=5, trials=10).posterior
    gapped = pw.Grid([0, 1, 2, 3], [1, 0, 0, 1])
    assert [pw.decide(b, pw.AbsoluteLoss()).tied for b in (smooth, gapped)] == [False, True]
