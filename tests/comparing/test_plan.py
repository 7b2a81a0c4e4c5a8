"""Sample sizes against a search of every size."""

import numpy as np
import pytest
from scipy import special, stats

import priorwise as pw
from tests.comparing.test_information import DRILLING, OIL


@pytest.mark.parametrize(
    ("model", "loss", "arms"),
    [
        (pw.BinomialModel().update(successes=[3, 6], trials=12), pw.Regret(), 2),
        (pw.BinomialModel().update(successes=[1, 2, 2], trials=40), pw.Regret(True), 3),
        (pw.BinomialModel(pw.Beta(1, 30)), pw.ThresholdLoss(0.05), 1),
        (pw.PoissonModel(pw.Gamma(1, rate=20)), pw.AbsoluteLoss(), 1),
        (OIL, DRILLING, 1),
    ],
    ids=repr,
)
def test_the_best_step_of_a_staircase(model, loss, arms):
    sizes, most = np.arange(61 if model is OIL else 201), pw.evpi(model.posterior, loss)
    costs = most / arms / np.linspace(sizes[-1] / 8, sizes[-1] * 2, 12)
    nets = pw.evsi(model, loss, sizes) - costs[:, None] * arms * sizes
    found = pw.plan(model, loss, cost=costs)
    assert (found.net >= 0.999 * nets.max(axis=1)).all()
    assert found.net == pytest.approx(nets[range(12), found.n], abs=1e-9 * most)


@pytest.mark.parametrize("gap", [0, 0.1, 0.25])
def test_normal_arms_against_the_closed_form(gap):
    n, costs = np.arange(1, 400_000), np.geomspace(1e-3, 30, 40)
    spread = np.sqrt(2 * 0.1**4 / (0.1**2 + 25 / n))
    values = spread * stats.norm.pdf(gap / spread) - gap * special.ndtr(-gap / spread)
    best = np.array([max((1e6 * values - 2 * cost * n).max(), 0) for cost in costs])
    model = pw.NormalModel(pw.Normal([gap, 0], 0.1), sigma=5)
    found = pw.plan(model, pw.Regret(), cost=costs, scale=1e6)
    assert found.net == pytest.approx(best, rel=1e-3)
    assert found.value == pytest.approx(1e6 * found.evsi)
    assert found.net == pytest.approx(found.value - 2 * costs * found.n)


def test_a_large_test_of_two_rates():
    model = pw.BinomialModel().update(successes=[500, 520], trials=10_000)
    found = pw.plan(model, pw.Regret(), cost=0.001, scale=1e8)
    assert 1e5 < found.n < 1e7
    sizes, nets = found.curve()
    assert (sizes[0], nets[0]) == (0, 0)
    assert found.net >= 0.999 * nets.max()
    assert found.net_at(found.n) == pytest.approx(found.net)


def test_time_to_act():
    sure = pw.BinomialModel().update(successes=[100, 900], trials=1000)
    assert pw.plan(sure, pw.Regret(), cost=0.01, scale=1e6)[:3] == (0, 0, 0)
    assert pw.plan(OIL, DRILLING, cost=13).n == 0
    assert pw.plan(OIL, DRILLING, cost=10)[:3] == (1, pytest.approx(12.5), pytest.approx(2.5))
    assert pw.plan(pw.BinomialModel(), pw.ZeroOneLoss(), cost=1e-6).n == 0


def test_a_batch_is_its_members():
    model = pw.BinomialModel().update(successes=[[3, 4], [0, 9], [5, 5]], trials=12)
    together = pw.plan(model, pw.Regret(), cost=1e-4)
    assert together.n.tolist() == [pw.plan(m, pw.Regret(), cost=1e-4).n for m in model]
    assert together.curve(5)[1].shape == (5, 3)


@pytest.mark.parametrize("options", [{"cost": 0}, {"cost": -1}, {"cost": 1, "scale": np.inf}])
def test_bad_prices(options):
    with pytest.raises(pw.InputError, match="above 0"):
        pw.plan(pw.BinomialModel(), pw.SquareLoss(), **options)


def test_too_many_outcomes_are_refused():
    faces = range(40)
    dice = {"fair": dict.fromkeys(faces, 1 / 40), "bent": {i: (i + 20.5) / 1600 for i in faces}}
    with pytest.raises(pw.InputError, match="more than 4 observations might pay"):
        pw.plan(pw.HypothesesModel(dice), pw.ZeroOneLoss(), cost=1e-6)


def test_a_peak_just_before_the_data_settle_the_question():
    coins = pw.HypothesesModel({"a": {"x": 0.5, "y": 0.5}, "b": {"x": 0.51, "y": 0.49}})
    costs, n = np.geomspace(3e-9, 1e-6, 12), np.arange(10_000, 700_000, 200)
    errors = (stats.binom.sf(0.505 * n, n, 0.5) + stats.binom.cdf(0.505 * n, n, 0.51)) / 2
    best = (0.5 - errors - costs[:, None] * n).max(axis=1)
    assert pw.plan(coins, pw.ZeroOneLoss(), cost=costs).net == pytest.approx(best, rel=1e-3)


def test_a_square_loss_gets_the_very_best_size():
    a, b, costs = np.array([[1], [7], [40]]), 9, np.array([1e-2, 1e-4, 3e-6])
    more = np.arange(3000)[:, None, None]
    left = a * b / ((a + b) * (a + b + 1) * (a + b + more))  # the variance to expect afterwards
    best = (left + costs * more).argmin(axis=0)
    assert (
        pw.plan(pw.BinomialModel(pw.Beta(a, b)), pw.SquareLoss(), cost=costs).n.tolist()
        == best.tolist()
    )


def test_groups_that_repeat_get_their_own_plans():
    successes, costs = np.tile([0, 2, 5], 40), np.tile([1e-3, 1e-2], 60)
    model, loss = pw.BinomialModel().update(successes=successes, trials=5), pw.AbsoluteLoss()
    alone = [pw.plan(model[j], loss, cost=costs[j]).n for j in range(6)]
    assert pw.plan(model, loss, cost=costs).n.tolist() == alone * 20


@pytest.mark.parametrize(("a", "b"), [(40, 500), (2, 3), (900, 12)])
def test_a_drifting_action_against_every_outcome(a, b):
    def median_loss(a, b):
        x = special.betaincinv(a, b, 0.5)
        return 2 * stats.beta.pdf(x, a, b) * x * (1 - x) / (a + b)

    def worth(n):
        k = np.arange(n + 1)
        return median_loss(a, b) - stats.betabinom.pmf(k, n, a, b) @ median_loss(a + k, b + n - k)

    cost = median_loss(a, b) / 6000
    found = pw.plan(pw.BinomialModel(pw.Beta(a, b)), pw.AbsoluteLoss(), cost=cost)
    assert found.evsi == pytest.approx(worth(found.n), rel=1e-8)
    sizes = np.geomspace(30, 4000, 40).astype(int)
    assert found.net >= 0.999 * max(worth(n) - cost * n for n in sizes)


@pytest.mark.parametrize("radius", [0.003, 0.03, 0.08, 0.5])
def test_a_narrow_window_against_the_closed_form(radius):
    n, costs = np.arange(1, 2_000_000), np.geomspace(1e-6, 1e-3, 12)
    values = 2 * (special.ndtr(radius * np.sqrt(1 + n)) - special.ndtr(radius))
    best = [max((values - cost * n).max(), 0) for cost in costs]
    found = pw.plan(pw.NormalModel(pw.Normal(0, 1), sigma=1), pw.ZeroOneLoss(radius), cost=costs)
    assert found.net == pytest.approx(best, rel=1e-3)


def test_fine_steps_count_where_little_of_the_value_is_net():
    a, b, at = 500, 6600, 0.07

    def worth(n):
        k = np.arange(int(0.035 * n), int(0.1 * n))
        below = special.betainc(np.r_[a, a + k], np.r_[b, b + n - k], at)
        risks = np.minimum(below, 5 * (1 - below))
        return risks[0] - stats.betabinom.pmf(k, n, a, b) @ risks[1:]

    sizes = np.arange(4000, 16_000, 13)
    values = np.array([*map(worth, sizes)])
    costs = (values / sizes).max() * np.linspace(0.9, 0.995, 12)
    found = pw.plan(pw.BinomialModel(pw.Beta(a, b)), pw.ThresholdLoss(at, miss=5), cost=costs)
    assert (found.net >= 0.999 * (values - costs[:, None] * sizes).max(axis=1)).all()
