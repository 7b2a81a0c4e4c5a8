"""A model with a learned prior is an ordinary model."""

import pickle

import numpy as np
import pytest
from scipy import stats

import priorwise as pw
from priorwise.numerics.collapse import collapse
from tests.pooling.brute_force import BruteForce, model_of
from tests.pooling.test_answers import FAMILIES, simulated

METHODS = ["hierarchical", "ml"]


def groups_of(family, count=8, spread=0.6, seed=5, most=60):
    return simulated(family, count, spread, np.random.default_rng(seed), most)[1:]


def summary(belief):
    return np.array([belief.mean(), belief.standard_deviation(), *belief.interval()])


def assert_close(belief, other, deviations=1e-4):
    assert np.max(abs(summary(belief) - summary(other)) / other.standard_deviation()) < deviations


@pytest.mark.parametrize("family", FAMILIES)
def test_slices_keep_what_all_groups_taught(family):
    learned = model_of(family, *groups_of(family)).learn_prior()
    whole, pairs = summary(learned.posterior), np.array([[0, 1], [0, 7]])
    for index in (3, pairs, np.arange(8) % 3 == 0):
        assert summary(learned[index].posterior) == pytest.approx(whole[:, index], rel=1e-9)
        forecast = learned[index].predictive().median()
        assert forecast == pytest.approx(learned.predictive().median()[index], rel=1e-9)
    assert summary(pickle.loads(pickle.dumps(learned)).posterior) == pytest.approx(whole)
    assert repr(learned[3]).startswith(f"{type(model_of(family, 1, 1)).__name__}(about ")


@pytest.mark.parametrize("family", FAMILIES)
def test_more_data_teach_the_prior_further(family):
    first, more = (model_of(family, *groups_of(family, seed=seed)) for seed in (5, 6))
    assert_close(
        first.learn_prior().merge(more).posterior, first.merge(more).learn_prior().posterior
    )


def test_updating_a_slice_keeps_the_other_groups():
    successes, trials = groups_of("binomial")
    extra = np.array([0, 0, 1, 0, 0, 0, 0, 0])
    together = model_of("binomial", successes + 30 * extra, trials + 40 * extra).learn_prior()
    learned = model_of("binomial", successes, trials).learn_prior()
    assert_close(learned[2].update(successes=30, trials=40).posterior, together[2].posterior)
    alternatives = learned[2].update(successes=[1, 30], trials=40)
    assert_close(alternatives.posterior[1], together[2].posterior, 1e-3)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("old", [4, 57, 59])
def test_the_prior_applies_to_new_groups(family, old):
    everyone = model_of(family, *groups_of(family, 60))
    prior = everyone[:old].learn_prior().prior
    assert_close(everyone[old:].under(prior).posterior, everyone.learn_prior()[old:].posterior)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("method", METHODS)
def test_a_group_with_no_data_gets_the_prior(family, method):
    first, second = groups_of(family, 30)
    blank = np.inf if family == "normal" else 0
    with_blank = model_of(family, np.r_[first, 0], np.r_[second, blank]).learn_prior(method)
    without = model_of(family, first, second).learn_prior(method)
    assert_close(with_blank.posterior[:-1], without.posterior)
    assert_close(with_blank.posterior[-1], without.prior)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("method", METHODS)
def test_weights_are_frequencies(family, method):
    model, weights = model_of(family, *groups_of(family)), np.array([3, 1, 0, 2, 9, 1, 1, 4])
    repeated = np.repeat(np.arange(8), weights)
    weighed = model.learn_prior(method, weights=weights)
    assert_close(weighed[repeated].posterior, model[repeated].learn_prior(method).posterior)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_and_origin_change_nothing_else(method, unit):
    events, exposure = groups_of("poisson")
    rates = [model_of("poisson", events, exposure * x).learn_prior(method) for x in (1, unit)]
    assert summary(rates[1].posterior) * unit == pytest.approx(
        summary(rates[0].posterior), rel=1e-6
    )
    estimate, error = groups_of("normal")
    plain = model_of("normal", estimate, error).learn_prior(method).posterior
    moved = model_of("normal", (estimate + 1e6) * unit, error * unit).learn_prior(method).posterior
    back = summary(moved) / unit - np.array([[1e6], [0], [1e6], [1e6]])
    assert back == pytest.approx(summary(plain), abs=1e-6)


def test_predictions_decisions_and_races_mix_over_the_prior():
    successes, trials = [9, 14, 10, 22, 8], [100] * 5
    exact = BruteForce("binomial", successes, trials, (-2, 0.2, 15), (0.15, 0, 12), (150, 24))
    learned, first, second = (
        model_of("binomial", successes, trials).learn_prior(),
        *map(exact.laws, (0, 1)),
    )
    chances = stats.betabinom.pmf(np.arange(6)[:, None], 5, *first.args) @ exact.w
    assert learned.predictive(trials=5)[0].pmf(np.arange(6)) == pytest.approx(chances, abs=1e-5)
    action = pw.decide(learned.posterior, pw.LinearLoss(under=3, over=1)).action[0]
    assert exact.w @ first.cdf(action) == pytest.approx(0.75, abs=2e-4)
    rng = np.random.default_rng(0)
    node = rng.choice(len(exact.w), 1_000_000, p=exact.w)
    a, b = (rng.beta(law.args[0][node], law.args[1][node]) for law in (first, second))
    assert learned.posterior.shared
    assert pw.compare(learned[:2].posterior).p_best[0] == pytest.approx(np.mean(a > b), abs=2e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_mode_is_the_top_of_the_density(family):
    posterior = model_of(family, *groups_of(family, spread=0.2)).learn_prior().posterior
    mode, near = posterior.mode(), 1e-3 * posterior.standard_deviation()
    rivals = np.vstack(
        [mode - near, mode + near, posterior.icdf(np.linspace(0.05, 0.95, 19)[:, None])]
    )
    assert np.all(posterior.pdf(mode) >= posterior.pdf(rivals))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("spread", [1e-4, 0.6])
def test_a_large_batch_agrees_with_its_slices(family, spread):
    posterior = (
        model_of(family, *groups_of(family, 12_000, spread, most=400)).learn_prior().posterior
    )
    some = np.r_[:30, np.argsort(posterior.mean())[[0, 1, -2, -1]]]
    few = posterior[some]
    for ask in (
        lambda belief: belief.interval(),
        lambda belief: belief.split(0.9, 0.1)[:2],
        lambda belief: [belief.mode(), belief.mean(), belief.standard_deviation()],
    ):
        gaps = np.array(ask(posterior))[:, some] - ask(few)
        assert np.max(abs(gaps) / few.standard_deviation()) < 3e-5


def test_a_new_group_has_only_the_moments_that_a_few_groups_allow():
    """The posterior of a normal prior's deviation τ falls as τ^(1 − groups)."""
    estimate = np.array([1.0, 2, 9, 4, -3])
    three, four, five = (model_of("normal", estimate[:n], 2).learn_prior().prior for n in (3, 4, 5))
    assert np.isnan(three.mean())
    assert (four.mean(), four.variance()) == (pytest.approx(4), np.inf)
    assert five.variance() < np.inf
    rates = model_of("poisson", [100, 3, 2000, 0], [1, 3, 2, 0]).learn_prior()
    assert np.isfinite(rates.estimate()).tolist() == [True, True, True, False]
    with pytest.raises(pw.NoAnswerError) as refusal:
        pw.decide(rates.posterior, pw.AbsoluteLoss())
    assert refusal.value.where.tolist() == [False, False, False, True]


def test_nodes_fall_to_one_as_groups_multiply():
    model = model_of("binomial", *groups_of("binomial", 40))
    few, many = (model.learn_prior(weights=each).prior for each in (1, 1e6))
    assert len(few.weights) > 8
    assert_close(many, model.learn_prior("ml").prior)
    assert type(many) is pw.Beta


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("family", "first", "second", "cause"),
    [
        ("binomial", [0, 0, 0], [5, 9, 2], "zero successes"),
        ("binomial", [5, 9, 2], [5, 9, 2], "zero failures"),
        ("binomial", [1, 0, 1, 0], 1, "more than one trial"),
        ("binomial", 3, 10, "too few groups"),
        ("binomial", [3, 0], [10, 0], "too few groups"),
        ("binomial", [], [], "too few groups"),
        ("poisson", [0, 0, 0], [5, 9, 2], "zero events"),
        ("normal", [1.0], [2.0], "too few groups"),
    ],
)
def test_data_that_cannot_determine_a_prior(method, family, first, second, cause):
    with pytest.raises(pw.NoAnswerError, match=cause):
        model_of(family, first, second).learn_prior(method)


def test_other_refusals_name_a_remedy():
    extremes = model_of("binomial", [0, 5, 0], [4, 5, 3])
    with pytest.raises(pw.NoAnswerError, match="Use the hierarchical method"):
        extremes.learn_prior("ml")
    with pytest.raises(pw.NoAnswerError, match="at least 3"):
        model_of("normal", [1, 2], 1).learn_prior()
    with pytest.raises(pw.NoAnswerError, match="fixed before the data"):
        _ = extremes.learn_prior().log_evidence
    with pytest.raises(pw.InputError, match="standard_error"):
        pw.NormalModel().update([[1, 2], [3, 5], [0, 4]]).learn_prior()
    with pytest.raises(pw.InputError, match="`method`"):
        extremes.learn_prior("map")
    for weights in ([1, -1, 1], [1, 1], [[1, 1, 1]] * 2):
        with pytest.raises(pw.InputError, match="weights"):
            extremes.learn_prior(weights=weights)


@pytest.mark.parametrize("count", [5, 5000, 600_000])
@pytest.mark.parametrize("kind", ["small", "large", "real"])
def test_collapsed_sums_keep_their_digits(count, kind):
    rng = np.random.default_rng(count)
    values = 10 ** rng.uniform(-2, 3 if kind == "small" else 12, count)
    values, weights = values if kind == "real" else np.floor(values), rng.random(count)
    nodes, shares = collapse(values, None, weights)
    assert len(nodes) <= 24 * 14
    for shift in (1e-3, 30, 1e9):
        terms = np.log1p(values / shift)
        assert shares @ np.log1p(nodes / shift) == pytest.approx(
            [terms.sum(), weights @ terms], rel=1e-11
        )


def test_another_prior_is_not_called_learned():
    rates = pw.BinomialModel().update(successes=[1, 30, 9, 55], trials=[1, 100, 90, 110])
    model = rates.learn_prior("ml")
    assert model.update([1]).learned is model.learned
    assert model.under(pw.Beta(1, 1)).learned is None


def test_completely_pooled_groups_tie():
    schools = pw.NormalModel().update(estimate=[28, 8, -3, 7], standard_error=[15, 10, 16, 11])
    race = pw.compare(schools.learn_prior("ml").posterior)
    assert race.tied
    assert race.p_best == pytest.approx([0.25] * 4, abs=1e-9)


@pytest.mark.parametrize(("most", "share"), [(255, 1), (256, 1), (40, 0.5)])
def test_repeated_groups_teach_what_their_weights_would(most, share):
    successes, trials = share * np.array([[0, 3, 9, most, 1], [0, 30, 11, most, 25]])
    repeats = [10, 5000, 3000, 200, 7000]
    few = pw.BinomialModel().update(successes=successes, trials=trials)
    many = few[np.repeat(np.arange(5), repeats)]
    expected = few.learn_prior("ml", weights=2 * np.array(repeats)).prior
    found = many.learn_prior("ml", weights=2).prior
    assert (found.a, found.b) == pytest.approx((expected.a, expected.b), rel=1e-6)
