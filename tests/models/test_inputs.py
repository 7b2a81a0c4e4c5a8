"""Inputs in the forms that users have them, and what they are told when one will not do."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw

COINS = {"fair": {"heads": 0.5, "tails": 0.5}, "trick": {"heads": 1.0}}


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_labelled_weights_and_values_go_by_label(kind):
    prior, values = kind({"trick": 1, "fair": 3}), kind({"trick": 1.0, "fair": 0.5})
    model = pw.HypothesesModel(COINS, prior, values)
    assert model.posterior.pmf("trick") == pytest.approx(0.25)
    assert model.posterior.mean() == pytest.approx(0.625)
    rivals = {"fair": pw.BinomialModel(), "trick": pw.BinomialModel()}
    assert pw.weigh_models(rivals, prior).pmf("trick") == pytest.approx(0.25)


def test_an_unlabelled_series_is_a_list():
    assert pw.HypothesesModel(COINS, pd.Series([3, 1])).posterior.p == pytest.approx([0.75, 0.25])


def test_rows_may_be_series():
    table = {"fair": pd.Series(COINS["fair"]), "trick": pd.Series(COINS["trick"])}
    assert pw.HypothesesModel(table).predictive().pmf("heads") == pytest.approx(0.75)


def test_scipy_distributions_and_draws_are_priors():
    assert pw.BinomialModel(stats.beta(2, 3)).update([1]).estimate() == pytest.approx(0.5)
    drawn = pw.BinomialModel(pw.Draws([0.2, 0.2, 0.6])).update([1])
    assert drawn.estimate() == pytest.approx(0.44)


def test_an_empty_batch_has_a_preposterior():
    assert pw.BinomialModel().update(successes=[], trials=[]).preposterior(2).p.shape == (0, 1)


@pytest.mark.parametrize("trials", [100, 10_000, 1_000_000])
def test_a_grid_prior_predicts_a_large_sample(trials):
    ahead = pw.BinomialModel(pw.Grid([0, 1], [1, 1])).predictive(trials=trials)
    counts = np.floor(trials * np.array([0.1, 0.501, 0.504]))
    assert ahead.cdf(counts) == pytest.approx((counts + 1) / (trials + 1), abs=3e-5)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: pw.BinomialModel().update(successes=[1, 2], trials=[4, 5, 6]), "`trials` .3"),
        (lambda: pw.ExponentialModel().update(events=[1, 2], time=[4, 5, 6]), "`time` .3"),
        (lambda: pw.NormalModel().update(count=3, mean=[1, 2], variance=[1] * 3), "`variance` .3"),
        (lambda: pw.NormalModel().update([1e200, -1e200, 3]), "at most 1e150"),
        (lambda: pw.CountModel().update([[1, 2], [3, 4]]).learn_prior(), "cannot learn its prior"),
        (lambda: pw.HypothesesModel(COINS, {"fair": 1, "trik": 1}), "trik"),
        (lambda: pw.compare({"a": pw.Beta(1, 2), "b": pw.Beta(2, 1)}), "arms.values"),
        (lambda: pw.decide(pw.Beta([1, 2], 3), pw.Regret()), "use compare"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(pw.InputError, match=message):
        mistake()


def test_data_impossible_under_every_component_are_refused():
    prior = pw.Mixture([pw.Discrete([0.0]), pw.Discrete([1.0])], shared=True)
    with pytest.raises(pw.InputError, match="impossible"):
        pw.BinomialModel(prior).update(successes=1, trials=2).posterior  # noqa: B018


def test_an_empty_batch_of_counts():
    assert pw.CountModel().update(np.zeros((0, 5))).batch_shape == (0,)
