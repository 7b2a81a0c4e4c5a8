"""The worked example of J. Hoey's "Bayesian Learning Example", as exact fractions."""

import math
from fractions import Fraction as F

import numpy as np
import pytest

import priorwise as pw

SHARES = [0, 0.25, 0.5, 0.75, 1]
PRIOR = [0.1, 0.2, 0.4, 0.2, 0.1]
NAMES = ["h1", "h2", "h3", "h4", "h5"]
TABLE = {h: {"cherry": 1 - s, "lime": s} for h, s in zip(NAMES, SHARES, strict=True)}
BAGS = pw.HypothesesModel(TABLE, PRIOR, values=SHARES)
RATE = pw.BinomialModel(pw.Discrete(SHARES, PRIOR))

STAGES = pytest.mark.parametrize(
    ("draws", "posterior", "evidence", "bayes", "best", "likeliest"),
    [
        ("L", [F(n, 10) for n in (0, 1, 4, 3, 2)], F(1, 2), F(13, 20), 2, 4),
        ("LLL", [F(n, 76) for n in (0, 1, 16, 27, 32)], F(19, 80), F(121, 152), 4, 4),
        ("LLLC", [F(n, 62) for n in (0, 3, 32, 27, 0)], F(31, 640), F(37, 62), 2, 3),
    ],
)


def exactly(value):
    return pytest.approx(np.asarray(value, float), rel=1e-14)


@STAGES
def test_hypotheses(draws, posterior, evidence, bayes, best, likeliest):
    flavours = ["lime" if draw == "L" else "cherry" for draw in draws]
    stepwise = BAGS
    for flavour in flavours:
        stepwise = stepwise.update(flavour)
    totals = BAGS.update(counts={"lime": draws.count("L"), "cherry": draws.count("C")})
    for model in (BAGS.update(flavours), BAGS.update(np.array(flavours)), stepwise, totals):
        assert model.posterior.pmf(NAMES) == exactly(posterior)
        assert math.exp(model.log_evidence) == exactly(evidence)
        assert (model.estimate("map"), model.estimate("ml")) == (NAMES[best], NAMES[likeliest])
        predictions = [model.predictive(method).pmf("lime") for method in ("bayes", "map", "ml")]
        assert predictions == exactly([bayes, SHARES[best], SHARES[likeliest]])


@STAGES
def test_the_same_bags_as_a_listed_prior(draws, posterior, evidence, bayes, best, likeliest):
    model = RATE.update([draw == "L" for draw in draws])
    assert model.posterior.pmf(SHARES) == exactly(posterior)
    assert math.exp(model.log_evidence) == exactly(evidence)
    predictions = [model.predictive(method).pmf(1) for method in ("bayes", "map", "ml")]
    assert predictions == exactly([bayes, SHARES[best], SHARES[likeliest]])


def test_a_beta_prior_counts_imagined_sweets():
    a, b, cherries, limes = 2, 3, 4, 7
    model = pw.BinomialModel(pw.Beta(a, b)).update([1] * cherries + [0] * limes)
    next_lime = [model.predictive(method).pmf(0) for method in ("bayes", "map", "ml")]
    assert next_lime == exactly([F(10, 16), F(9, 14), F(7, 11)])
    fact = math.factorial
    evidence = F(fact(5) * fact(9), fact(15)) / F(fact(1) * fact(2), fact(4))
    assert math.exp(model.log_evidence) == exactly(evidence)


@pytest.mark.parametrize("model", [BAGS.update(["lime"] * 3), RATE.update([1, 1, 1])])
def test_the_two_texts_meet(model):
    decision = pw.decide(model.posterior, pw.AbsoluteLoss())
    assert (decision.action, decision.tied) == (0.75, False)
    assert decision.expected_loss == exactly(F(25, 152))
    assert pw.decide(model.posterior, pw.ZeroOneLoss()).expected_loss == exactly(F(11, 19))
    assert pw.decide(model.posterior, pw.SquareLoss()).action == exactly(F(121, 152))
    assert pw.expected_loss(model.posterior, pw.ZeroOneLoss(), 0.5) == exactly(F(15, 19))


def test_a_bag_that_underflowed_comes_back():
    model = BAGS
    for flavour in ["lime"] * 700 + ["cherry"] * 1400:
        model = model.update(flavour)
    assert model.estimate("map") == "h2"
    odds = 700 * math.log(0.5 / 0.25) + 1400 * math.log(0.5 / 0.75) + math.log(2)
    assert model.posterior.logpmf("h3") == pytest.approx(odds, rel=1e-12)


def test_a_billion_sweets_as_totals():
    assert BAGS.update(counts={"lime": 3e8, "cherry": 7e8}).estimate("map") == "h2"
    assert RATE.update(successes=7e8, trials=1e9).estimate("map") == 0.75


def test_close_hypotheses_keep_their_digits_at_huge_counts():
    rates = [0.5, 0.5 + 2**-20]
    table = {name: {1: p, 0: 1 - p} for name, p in zip("ab", rates, strict=True)}
    odds = 5e11 * math.log1p(-(2**-38))
    named = pw.HypothesesModel(table).update(counts={1: 5e11, 0: 5e11}).posterior
    listed = pw.BinomialModel(pw.Discrete(rates)).update(successes=5e11, trials=1e12).posterior
    for posterior in (named, listed):
        assert posterior.log_p[1] - posterior.log_p[0] == pytest.approx(odds, rel=1e-9)


@pytest.mark.parametrize("count", [1, 7, 1e9])
def test_rounding_never_breaks_a_tie(count):
    table = {"first": {"x": 0.3, "y": 0.7}, "second": {"x": 0.7, "y": 0.3}}
    model = pw.HypothesesModel(table).update(counts={"x": count, "y": count})
    decision = pw.decide(model.posterior, pw.ZeroOneLoss())
    assert (decision.action, decision.tied, model.estimate("ml")) == ("first", True, "first")
    listed = pw.BinomialModel(pw.Discrete([0.7, 0.3])).update(successes=count, trials=2 * count)
    assert listed.posterior.summit() == (0.3, True)


def test_a_batch_of_bags():
    model = BAGS.update([["lime", "lime"], ["cherry", "lime"]])
    assert model.estimate("ml").tolist() == ["h5", "h3"]
    assert model[1].predictive().pmf("lime") == exactly(0.5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: BAGS.update(["lime", "plum"]), "'plum' at index 1"),
        (lambda: BAGS.update(counts={"lime": -1}), "lime.*-1"),
        (lambda: pw.HypothesesModel(TABLE, [1, 0, 0, 0, 0]).update("lime"), "impossible.*'lime'"),
        (lambda: pw.BinomialModel(pw.Discrete([0, 1])).update([1, 0]), "1 successes in 2"),
        (lambda: pw.HypothesesModel({"h": {"x": 0.5, "y": 0.4}}), "'h' sum to 0.9"),
        (lambda: pw.HypothesesModel({"h": {"x": 1.5, "y": -0.5}}), "'h' gives 'x'"),
        (lambda: pw.HypothesesModel(TABLE, [1, 2]), "each of the 5 hypotheses"),
        (lambda: pw.decide(pw.HypothesesModel(TABLE).posterior, pw.SquareLoss()), "labels"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(pw.InputError, match=message):
        make()
