"""Ties, edges, missing moments, and the losses that are not formulas."""

import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats

import priorwise as pw

LOANS = pw.LossMatrix({"accept": {"good": 0, "bad": 5}, "reject": {"good": 1, "bad": 0}})


@pytest.mark.parametrize(
    ("belief", "loss", "action", "least", "tied"),
    [
        (pw.Discrete([4, 1, 3, 2]), pw.AbsoluteLoss(), 2, 1, True),
        (pw.Discrete(range(10)), pw.LinearLoss(under=3, over=7), 2, 10.5, True),
        (pw.Discrete([1, 2, 3], [0.1 + 0.2, 0.3, 0.2]), pw.ZeroOneLoss(), 1, 0.625, True),
        (pw.Discrete(["b", "a"]), pw.ZeroOneLoss(), "b", 0.5, True),
        (pw.Discrete([0, 1], [1, 1e-30]), pw.ZeroOneLoss(), 0, 1e-30, False),
        (pw.Draws([1, 2, 3, 4]), pw.AbsoluteLoss(), 2, 1, True),
        (pw.Draws([1, 2, 2, 4]), pw.ZeroOneLoss(), 2, 0.5, False),
        (pw.NegativeBinomial(size=1, mu=1), pw.AbsoluteLoss(), 0, 1, True),
        (pw.Poisson(3), pw.ZeroOneLoss(), 2, 1 - 4.5 * np.exp(-3), True),
        (pw.Poisson(0), pw.AbsoluteLoss(), 0, 0, False),
        (pw.Binomial(5, 1), pw.AbsoluteLoss(), 5, 0, False),
        (pw.BetaBinomial(3, 1, 1), pw.ZeroOneLoss(), 0, 0.75, True),
        (pw.BetaBinomial(10**9 - 1, 1, 1), pw.AbsoluteLoss(), 5e8 - 1, 2.5e8, True),
        (pw.Beta(3, 2), pw.ZeroOneLoss(), 2 / 3, 1, False),
        (pw.Beta(1, 5), pw.ZeroOneLoss(), 0, 1, False),
        (pw.Beta(5, 0.5), pw.ZeroOneLoss(), 1, 1, False),
        (pw.Beta(1, 1), pw.ZeroOneLoss(), 0, 1, True),
        (pw.Beta(0.5, 0.5), pw.ZeroOneLoss(), 0, 1, True),
        (pw.Beta(1, 2), pw.ZeroOneLoss(0.1), 0.1, 0.64, False),
        (pw.Beta(1, 1), pw.ZeroOneLoss(0.1), 0.1, 0.8, True),
        (pw.Beta(2, 2), pw.ZeroOneLoss(0.7), 0.5, 0, True),
        (pw.Grid([0, 1], [1, 1]), pw.ZeroOneLoss(), 0, 1, True),
        (pw.Grid([0, 1, 2, 3, 4, 5], [0, 1, 0, 0, 1, 0]), pw.AbsoluteLoss(), 2, 1.5, True),
        (pw.Mixture([pw.Normal(-9, 1), pw.Normal(9, 1)]), pw.ZeroOneLoss(), -9, 1, True),
        (pw.Normal(0, 1), pw.ThresholdLoss(0), "above", 0.5, True),
        (pw.Discrete(["bad", "good"], [1, 5]), LOANS, "accept", 5 / 6, True),
    ],
)
def test_ties_and_edges(belief, loss, action, least, tied):
    decision = pw.decide(belief, loss)
    assert decision.action == (
        action if isinstance(action, str) else pytest.approx(action, 1e-10, 1e-7)
    )
    assert decision.expected_loss == pytest.approx(least, rel=1e-9, abs=0)
    assert decision.tied is tied


@pytest.mark.parametrize(
    ("belief", "loss"),
    [
        (pw.StudentT(2), pw.SquareLoss()),
        (pw.StudentT(1), pw.AbsoluteLoss()),
        (pw.StudentT(30), pw.LinexLoss(0.1)),
        (pw.Gamma(2, rate=1), pw.LinexLoss(-1)),
        (pw.Gamma(2, rate=1), pw.LinexLoss(-2)),
        (pw.BetaPrime(1, 0.5), pw.LinearLoss(under=1, over=2)),
        (pw.BetaPrime(1, 5), pw.LinexLoss(-0.1)),
        (pw.NegativeBinomial(size=1, mu=5), pw.LinexLoss(-1)),
        (pw.Mixture([pw.Normal(0, 1), pw.StudentT(1)]), pw.SquareLoss()),
        (pw.StudentT(1), pw.CustomLoss(lambda a, t: abs(a - t))),
        (pw.StudentT(2), pw.CustomLoss(lambda a, t: (a - t) ** 2)),
        (stats.cauchy(), pw.AbsoluteLoss()),
    ],
)
def test_a_missing_moment_is_never_a_finite_number(belief, loss):
    assert pw.expected_loss(belief, loss, 1.0) == np.inf
    with pytest.raises(pw.NoAnswerError, match="Use"):
        pw.decide(belief, loss)


def test_a_batch_names_the_member_with_infinite_loss():
    with pytest.raises(pw.NoAnswerError, match="index 1") as caught:
        pw.decide(pw.StudentT([5, 2]), pw.SquareLoss())
    assert caught.value.where.tolist() == [False, True]


@pytest.mark.parametrize(
    ("a", "b", "c"), [(2, 50, 300), (2, 50, -300), (1e9, 1e9, 1e4), (0.5, 0.5, 40)]
)
def test_steep_linex_on_a_beta(a, b, c):
    mpmath = pytest.importorskip("mpmath")
    with mpmath.workdps(60):
        action = -mpmath.log(mpmath.hyp1f1(a, a + b, -c, maxterms=10**6, maxprec=10**5)) / c
        least = c * (mpmath.mpf(a) / (a + b) - action)
    decision = pw.decide(pw.Beta(a, b), pw.LinexLoss(c))
    assert (decision.action, decision.expected_loss) == pytest.approx((action, least), rel=1e-9)


def test_a_custom_loss_finds_the_deeper_of_two_valleys():
    belief = pw.Mixture([pw.Normal(0, 1), pw.Normal(40, 0.01)], [0.7, 0.3])
    decision = pw.decide(belief, pw.CustomLoss(lambda a, t: 1 - np.exp(-50 * (a - t) ** 2)))
    assert decision.action == pytest.approx(40, abs=1e-6)
    assert decision.expected_loss == pytest.approx(1 - 0.3 / np.sqrt(1.01), rel=1e-9)


def test_a_custom_action_may_be_on_another_scale():
    decision = pw.decide(pw.Beta(2, 6), pw.CustomLoss(lambda a, t: (a - 5000 * t) ** 2))
    assert decision.action == pytest.approx(1250, rel=1e-6)


def test_a_custom_loss_may_be_undefined_for_some_actions():
    log_loss = pw.CustomLoss(lambda a, t: -t * np.log(a) - (1 - t) * np.log(1 - a))
    assert pw.decide(pw.Beta(2, 6), log_loss).action == pytest.approx(0.25, rel=1e-6)


def test_a_custom_loss_on_tiny_shapes():
    law, belief = stats.beta(0.05, 3), pw.Beta(0.05, 3)
    pinball = pw.CustomLoss(lambda a, t: np.maximum(19 * (t - a), a - t))
    assert pw.decide(belief, pinball).action == pytest.approx(law.ppf(0.95), rel=1e-5)


def test_a_custom_loss_on_labels():
    soaked = pw.CustomLoss(lambda a, t: np.where(a == "umbrella", 1, 10 * (t == "rain")))
    decision = pw.decide(pw.Discrete(["rain", "sun"], [1, 4]), soaked, ["nothing", "umbrella"])
    assert (decision.action, decision.expected_loss) == ("umbrella", 1)
    launch = pw.CustomLoss(lambda a, t: np.where(a == "launch", 0.3 - t, 0))
    assert pw.decide(pw.Beta([1, 3], 3), launch, ["wait", "launch"]).action.tolist() == [
        "wait",
        "launch",
    ]


def test_the_likeliest_window_of_a_skewed_belief():
    law = stats.gamma(3)
    centre = optimize.brentq(lambda x: law.pdf(x - 1) - law.pdf(x + 1), 1.01, 5, xtol=1e-14)
    assert pw.decide(pw.Gamma(3, rate=1), pw.ZeroOneLoss(1)).action == pytest.approx(centre, 1e-11)


def test_a_matrix_on_counts_and_on_other_classifiers_probabilities():
    bet = pw.LossMatrix({"bet": {0: 1, 1: -2}, "pass": {0: 0, 1: 0}})
    future = pw.BinomialModel().update(successes=[1, 5], trials=8).predictive()
    assert pw.decide(future, bet).action.tolist() == ["pass", "bet"]
    chances = pw.Discrete(["bad", "good"], [[0.1, 0.9], [0.2, 0.8]])
    assert pw.decide(chances, LOANS).expected_loss == pytest.approx([0.5, 0.8])
    assert pw.decide(chances, LOANS, actions=["accept"]).expected_loss == pytest.approx([0.5, 1])
    assert LOANS.cost(["accept", "reject"], "bad").tolist() == [5, 0]


def test_listed_actions_tie_to_the_smallest():
    decision = pw.decide(pw.Normal(0.3, 1), pw.SquareLoss(), actions=[0.5, 0.1, 9])
    assert (decision.action, decision.tied) == (0.1, True)


def test_old_faithful_has_its_mean_in_the_valley(data):
    draws = pw.Draws(pl.read_csv(data / "old_faithful.csv")["eruptions"])
    square, absolute = (pw.decide(draws, loss) for loss in (pw.SquareLoss(), pw.AbsoluteLoss()))
    assert square[:2] == pytest.approx((3.487783, 1.297939), abs=1e-6)
    assert absolute[:2] == pytest.approx((4.0, 0.972467), abs=1e-6)
    assert 4.2 < draws.mode() < 4.6  # the commonest value is 1.867
    assert not any(low < draws.mean() < high for low, high in draws.hdr(0.8))


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (lambda: pw.LinearLoss(under=0, over=1), "`under` must be a cost above 0"),
        (lambda: pw.LinexLoss(0), "use square"),
        (lambda: pw.LossMatrix({"a": {"x": 1}, "b": {"y": 1}}), "'a' has no cost for state 'y'"),
        (lambda: pw.decide(pw.Discrete(["good", "ugly"]), LOANS), "'ugly'"),
        (lambda: pw.decide(pw.Beta(1, 1), LOANS), "listed states"),
        (lambda: pw.decide(pw.Poisson(2), pw.LossMatrix({"a": {0: 1, 1: 2}})), "every possible"),
        (lambda: pw.decide(pw.Beta(1, 1), "square"), "must be a loss"),
        (lambda: pw.decide(pw.BinomialModel(), pw.SquareLoss()), "posterior"),
        (lambda: pw.decide([1, 2], pw.SquareLoss()), "Draws"),
        (lambda: pw.decide(pw.Beta(1, 1), pw.SquareLoss(), actions=[]), "at least one"),
        (lambda: pw.decide(pw.Beta([1, 2], 1), pw.LinexLoss([1, 2, 3])), "broadcast"),
        (lambda: pw.decide(pw.Beta(1, 1), pw.CustomLoss(lambda a, t: 1 if a > t else 0)), "where"),
        (lambda: pw.expected_loss(pw.Beta(1, 1), pw.SquareLoss(), np.nan), "`action`"),
        (
            lambda: pw.expected_loss(pw.Normal(0, 1), pw.CustomLoss(lambda a, t: np.log(t)), 1),
            "NaN",
        ),
    ],
)
def test_bad_input_is_named(question, message):
    with pytest.raises(pw.InputError, match=message):
        question()


def test_a_loss_with_no_minimum():
    with pytest.raises(pw.NoAnswerError, match="falls without end"):
        pw.decide(pw.Normal(0, 1), pw.CustomLoss(lambda a, t: a - t))


def test_the_order_of_a_matrix_changes_no_digit():
    rng = np.random.default_rng(0)
    belief, costs = pw.Discrete(list("abcde"), rng.random((50, 5))), rng.normal(size=5)
    listed = list(zip("abcde", costs, strict=True))
    first, second = (pw.LossMatrix({"act": dict(row)}) for row in (listed, listed[::-1]))
    assert (pw.decide(belief, first).expected_loss == pw.decide(belief, second).expected_loss).all()
