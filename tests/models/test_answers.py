"""Known answers, and what each model does when there is none."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import priorwise as pw


def test_newcomb(data):
    model = pw.NormalModel().update(pl.read_csv(data / "newcomb.csv")["deviation_ns"])
    assert model.posterior.interval() == pytest.approx((23.570591, 28.853652), abs=1e-6)


@pytest.mark.parametrize("users", [300, 1000])
def test_revenue_intervals_cover(data, users):
    spend = pl.read_csv(data / "hillstrom_email.csv")["spend"].to_numpy()
    model = pw.RevenueModel().update(np.random.default_rng(0).choice(spend, (4000, users)))
    low, high = model[model.statistics.weight > 0].posterior.interval()
    assert np.mean((low <= spend.mean()) & (spend.mean() <= high)) >= 0.92


def test_revenue_predicts_what_it_believes():
    model = pw.RevenueModel().update([0, 0, 12, 0, 30, 0, 0, 7, 0, 0])
    for method in ("bayes", "map", "ml"):
        assert model.predictive(method).mean() == pytest.approx(model.estimate(method))
    assert model.estimate("ml") == pytest.approx(4.9)
    assert model.predictive().pmf(0) == pytest.approx(7.5 / 11)


def test_normal_predictions():
    values = np.array([9.0, 10, 11, 14, 8])
    model, squares = pw.NormalModel().update(values), np.var(values) * 5
    truth = stats.t(4, values.mean(), np.std(values, ddof=1) * np.sqrt(1.2))
    assert model.predictive().interval() == pytest.approx(truth.interval(0.95))
    assert model.predictive("map").variance() == pytest.approx(squares / 7)
    assert model.predictive("ml").variance() == pytest.approx(squares / 5)
    totals = pw.NormalModel().update(count=5, mean=values.mean(), variance=np.var(values, ddof=1))
    assert totals.posterior.interval() == pytest.approx(model.posterior.interval())


def test_estimates_are_weighted_by_precision():
    model = pw.NormalModel().update(estimate=10, standard_error=1)
    posterior = model.update(estimate=20, standard_error=2).posterior
    assert (posterior.mean(), posterior.variance()) == pytest.approx((12, 0.8))


def test_categorical_estimates():
    prior = pw.Dirichlet([3, 1, 2], labels=["c", "a", "b"])
    model = pw.CategoricalModel(["a", "b", "c"], prior).update(counts={"a": 4, "c": 1})
    assert model.estimate("bayes") == pytest.approx(np.array([5, 2, 4]) / 11)
    assert model.estimate("map") == pytest.approx(np.array([4, 1, 3]) / 8)
    assert model.estimate("ml") == pytest.approx([0.8, 0, 0.2])


def test_weighing_models():
    counts = [3, 0, 4]
    known = pw.PoissonModel(pw.Discrete([2])).update(counts)
    vague = pw.PoissonModel(pw.Gamma(1, rate=1)).update(counts)
    evidence = stats.poisson.pmf(counts, 2).prod(), 5040 / 4**8 / (6 * 24)
    weighed = pw.weigh_models({"known": known, "vague": vague}, prior={"vague": 3, "known": 1})
    assert weighed.pmf("known") == pytest.approx(evidence[0] / (evidence[0] + 3 * evidence[1]))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (pw.PoissonModel(pw.Gamma(1, rate=1)).update([3, 0, 5]), "differ in sum"),
        (pw.PoissonModel(pw.Gamma(1, rate=1)).update(events=7, exposure=3), "raw observations"),
        (pw.NormalModel(pw.Normal(0, 1), sigma=1).update([3, 0, 4]), "density"),
        (pw.PoissonModel().update([3, 0, 4]), "proper prior"),
    ],
)
def test_evidence_that_cannot_be_compared(other, message):
    counted = pw.PoissonModel(pw.Gamma(2, rate=1)).update([3, 0, 4])
    with pytest.raises(pw.PriorwiseError, match=message):
        pw.weigh_models({"counted": counted, "other": other})


@pytest.mark.parametrize(
    "question",
    [
        lambda: pw.BinomialModel().estimate("ml"),
        lambda: pw.BinomialModel().predictive("ml"),
        lambda: pw.PoissonModel().posterior,
        lambda: pw.PoissonModel().prior.median(),
        lambda: pw.PoissonModel().update([1]).log_evidence,
        lambda: pw.NormalModel().posterior,
        lambda: pw.NormalModel().update([4.0]).posterior,
        lambda: pw.NormalModel().update([0.1, 0.1, 0.1]).posterior,
        lambda: pw.NormalModel(pw.Normal(0, 1)).update([4.0]).posterior,
        lambda: pw.NormalModel(pw.Normal(0, 1)).update([4.0, 5.0]).log_evidence,
        lambda: pw.RevenueModel().update([0, 0]).posterior,
        lambda: pw.ExponentialModel().update(events=0, time=5).predictive("ml"),
    ],
)
def test_no_answer(question):
    with pytest.raises(pw.NoAnswerError):
        question()


def test_with_no_data_a_proper_prior_is_the_answer():
    assert pw.BinomialModel(pw.Beta(2, 3)).update([]).posterior.arguments() == {"a": 2, "b": 3}
    assert pw.NormalModel(pw.Normal(1, 2)).update([]).posterior.median() == pytest.approx(1)
    assert pw.BinomialModel().log_evidence == 0


def test_a_batch_marks_the_members_with_no_answer():
    model = pw.NormalModel().update(count=[5, 1, 5], mean=2, variance=[1, 0, 0])
    with pytest.raises(pw.NoAnswerError, match="index 1") as caught:
        _ = model.posterior
    assert caught.value.where.tolist() == [False, True, True]
    assert model[~caught.value.where].estimate() == pytest.approx([2])
    rates = pw.BinomialModel().update(successes=[1, 0], trials=[4, 0]).estimate("ml")
    np.testing.assert_array_equal(rates, [0.25, np.nan])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pw.BinomialModel().update(successes=[1, 12], trials=9), "12 at index 1.*swapped"),
        (lambda: pw.BinomialModel().update([1, 2]), "1 or 0, but it is 2 at index 1"),
        (lambda: pw.BinomialModel().update(successes=1), "`successes` and `trials`"),
        (lambda: pw.BinomialModel().update(successes=[1, 2], trials=[3, 4, 5]), "broadcast"),
        (lambda: pw.BinomialModel().update(["yes"]), "must be a number"),
        (lambda: pw.BinomialModel(pw.Normal(0, 1)), "between 0 and 1"),
        (lambda: pw.BinomialModel("beta(1, 1)"), "must be a belief"),
        (lambda: pw.PoissonModel().update([1.5]), "whole number"),
        (lambda: pw.PoissonModel().update(events=2, exposure=0), "above 0 where there are events"),
        (lambda: pw.NormalModel().update([1, np.nan]), "nan at index 1"),
        (lambda: pw.NormalModel().update([1, 2]).update(estimate=1, standard_error=1), "join"),
        (lambda: pw.RevenueModel().update([5, -2]), "refunds"),
        (lambda: pw.BinomialModel().estimate("mle"), "bayes"),
        (lambda: pw.BinomialModel().merge(pw.PoissonModel()), "cannot merge"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(pw.InputError, match=message):
        make()
