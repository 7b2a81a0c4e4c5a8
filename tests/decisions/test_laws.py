"""What holds for every loss on every belief."""

import contextlib
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorwise as pw
from tests.catalogue import BELIEFS, LOSSES

EVERY_PAIR = pytest.mark.parametrize(
    ("family", "kind"),
    [
        (family, kind)
        for family in BELIEFS
        for kind in LOSSES
        if (family, kind) != ("student", "linex")  # infinite: see test_losses.py
    ],
)


@EVERY_PAIR
def test_no_action_beats_the_chosen_one_and_losses_match_brute_force(family, kind):
    (belief, truth), (loss, definition, kinks) = BELIEFS[family], LOSSES[kind]
    decision = pw.decide(belief, loss)

    for action in (decision.action, belief.icdf(0.3) + 0.011):
        brute = truth.expect(lambda t, a=action: definition(a, t), [0.5, *kinks(action)])
        assert pw.expected_loss(belief, loss, action) == pytest.approx(brute, rel=1e-8, abs=1e-13)
    own = pw.expected_loss(belief, loss, decision.action)
    assert decision.expected_loss == pytest.approx(own, rel=1e-9, abs=1e-13)

    nearby = decision.action + np.array([-1, -1e-3, 1e-3, 1])
    rivals = np.r_[np.linspace(*belief.interval(0.999), 41), nearby]
    if belief.is_whole and kind not in ("square", "linex", "custom"):
        assert decision.action == round(decision.action)
        rivals = rivals.round()
    assert pw.expected_loss(belief, loss, rivals).min() >= own * (1 - 1e-9) - 1e-13

    listed = pw.decide(belief, loss, actions=rivals)
    assert listed.expected_loss == pytest.approx(pw.expected_loss(belief, loss, rivals).min())


@EVERY_PAIR
def test_a_batch_decides_as_its_members_do(family, kind):
    belief, loss = BELIEFS[family][0], LOSSES[kind][0]
    alone, batch = pw.decide(belief, loss), pw.decide(belief.broadcast_to((2, 1)), loss)
    assert batch.action.shape == batch.expected_loss.shape == batch.tied.shape == (2, 1)
    np.testing.assert_allclose(batch.action, alone.action, rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(batch.expected_loss, alone.expected_loss, rtol=1e-9)


@pytest.mark.parametrize("kind", LOSSES)
def test_cost_is_the_definition(kind):
    loss, definition, _ = LOSSES[kind]
    action, truth = np.random.default_rng(0).normal(size=(2, 200))
    np.testing.assert_allclose(loss.cost(action, truth), definition(action, truth), atol=1e-14)


@pytest.mark.parametrize("family", BELIEFS)
def test_threshold_weighs_the_two_tails(family):
    belief, truth = BELIEFS[family]
    below = truth.cdf(0.2)
    decision = pw.decide(belief, pw.ThresholdLoss(0.2, miss=3, false_alarm=5))
    assert decision.action == ("above" if 5 * below < 3 * (1 - below) else "below")
    assert decision.expected_loss == pytest.approx(min(5 * below, 3 * (1 - below)), rel=1e-9)


@pytest.mark.parametrize("family", BELIEFS)
def test_loss_parameters_broadcast(family):
    belief, amounts = BELIEFS[family][0], np.array([0.25, 0.5, 3.0])
    makers = [
        lambda x: pw.LinearLoss(under=x, over=1),
        lambda x: pw.ZeroOneLoss(x - 0.25),
        lambda x: pw.ThresholdLoss(x, miss=2),
    ]
    for make in makers + [pw.LinexLoss] * (family != "student"):
        each = [pw.decide(belief, make(x)).expected_loss for x in amounts]
        np.testing.assert_allclose(pw.decide(belief, make(amounts)).expected_loss, each, rtol=1e-9)


sizes = st.floats(-3, 9).map(lambda power: 10**power)


@given(sizes, sizes, sizes, sizes)
def test_no_quantile_beats_the_best_at_any_shape(a, b, under, over):
    loss = pw.LinearLoss(under=under, over=over)
    counts = pw.NegativeBinomial(size=a, mu=b)
    for belief in (pw.Beta(a, b), pw.Gamma(a, rate=b), pw.StudentT(1.5 + a, 0, b), counts):
        rivals = pw.expected_loss(belief, loss, belief.icdf([1e-6, 0.1, 0.5, 0.9, 1 - 1e-6]))
        assert pw.decide(belief, loss).expected_loss <= rivals.min() * (1 + 1e-9)


@given(st.floats(-12, 12).map(lambda power: 10**power))
def test_a_change_of_units_changes_only_units(unit):
    def answers(unit):
        beliefs = [
            pw.Gamma(3, rate=2 / unit),
            pw.Draws(np.array([0.3, 1.1, 1.2, 1.25, 4.7]) * np.pi * unit),
            pw.Mixture([pw.Normal(0, unit), pw.Normal(5 * unit, unit / 2)]),
        ]
        losses = [pw.SquareLoss(), pw.LinearLoss(under=3, over=2), pw.ZeroOneLoss(0.3 * unit)]
        losses += [pw.ZeroOneLoss(), pw.LinexLoss(0.5 / unit)]
        return [pw.decide(belief, loss).action / unit for belief in beliefs for loss in losses]

    np.testing.assert_allclose(answers(unit), answers(1.0), rtol=1e-7)


ROUND = (0.25, 0.5, 1, 2, 3, 4)
FAMILIES = {
    "beta": pw.Beta,
    "gamma": lambda a, b: pw.Gamma(a, rate=b),
    "student": lambda a, b: pw.StudentT(a, 0, b),
    "beta prime": pw.BetaPrime,
    "poisson": lambda a, b: pw.Poisson(a - 0.25),
    "binomial": lambda a, b: pw.Binomial(int(a), min(b, 1) - 0.25 * (a > 2)),
    "negative binomial": lambda a, b: pw.NegativeBinomial(size=a, mu=b - 0.25),
    "beta-binomial": lambda a, b: pw.BetaBinomial(int(a * b), a, b),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_round_numbers_give_an_answer_or_say_there_is_none(family):
    """Single beliefs stay in Python floats, which raise where arrays reach infinity."""
    for a, b in itertools.product(ROUND, ROUND):
        belief = FAMILIES[family](a, b)
        assert not np.isnan([*belief.hdi(), *belief.cdf([0, 1]), belief.variance()]).any()
        linex = [pw.LinexLoss(c) for c in (-2, -1, 2)]
        for loss in [
            pw.SquareLoss(),
            pw.AbsoluteLoss(),
            pw.ZeroOneLoss(),
            pw.ZeroOneLoss(0.5),
            *linex,
        ]:
            with contextlib.suppress(pw.NoAnswerError):
                least = pw.decide(belief, loss).expected_loss
                assert 0 <= least <= pw.expected_loss(belief, loss, 1) + 1e-12, (belief, loss)
