"""The value of perfect and of sample information."""

import itertools

import numpy as np
import pytest
from scipy import integrate, special, stats

import priorwise as pw

OIL = pw.HypothesesModel(
    {
        "dry": {"closed": 0.1, "open": 0.3, "diffuse": 0.6},
        "wet": {"closed": 0.3, "open": 0.4, "diffuse": 0.3},
        "soaking": {"closed": 0.5, "open": 0.4, "diffuse": 0.1},
    },
    prior=[0.5, 0.3, 0.2],
)
DRILLING = pw.LossMatrix(
    {"drill": {"dry": 70, "wet": -50, "soaking": -200}, "walk": {"dry": 0, "wet": 0, "soaking": 0}}
)
BAGS = pw.HypothesesModel(
    {f"h{i + 1}": {"lime": i / 4, "cherry": 1 - i / 4} for i in range(5)},
    prior=[0.1, 0.2, 0.4, 0.2, 0.1],
    values=np.arange(5) / 4,
)
SIZES = np.array([1, 2, 7, 100, 10**4, 10**6, 10**9])


def unit_loss(z):
    return stats.norm.pdf(z) - abs(z) * special.ndtr(-abs(z))


def test_raiffas_wildcatter():
    assert pw.evpi(OIL.posterior, DRILLING) == pytest.approx(35, rel=1e-12)
    assert pw.evsi(OIL, DRILLING, 1) == pytest.approx(12.5, rel=1e-12)
    assert pw.evpi(OIL.posterior, DRILLING, actions=["walk"]) == 0


def test_hypotheses_against_every_sequence():
    table, prior = OIL.likelihoods, OIL.prior.p
    sequences = itertools.product(range(3), repeat=6)
    later = sum((DRILLING.costs @ (prior * table[:, s].prod(axis=1))).min() for s in sequences)
    assert pw.evsi(OIL, DRILLING, 6) == pytest.approx(-20 - later, rel=1e-12)


@pytest.mark.parametrize("n", [3, 40, 300])
def test_two_outcomes_and_numeric_values(n):
    joint = stats.binom.pmf(np.arange(n + 1)[:, None], n, BAGS.values) * BAGS.prior.p
    later = (joint @ abs(BAGS.values[:, None] - BAGS.values)).min(axis=1).sum()
    assert pw.evsi(BAGS, pw.AbsoluteLoss(), n) == pytest.approx(0.2 - later, rel=1e-9)
    assert pw.evsi(BAGS, pw.ZeroOneLoss(), n) == pytest.approx(joint.max(axis=1).sum() - 0.4)


@pytest.mark.parametrize(
    ("model", "share"),
    [
        (pw.BinomialModel(pw.Beta(2, 5)), lambda n: n / (n + 7)),
        (pw.BinomialModel(pw.Beta(0.01, 0.02)), lambda n: n / (n + 0.03)),
        (pw.BinomialModel(pw.Beta(1e4, 1e6)), lambda n: n / (n + 1.01e6)),
        (pw.PoissonModel().update(events=0, exposure=3), lambda n: n / (n + 3)),
        (pw.ExponentialModel().update(events=3, time=2), lambda n: n / (n + 4.5)),
        (pw.NormalModel(pw.Normal(5, 2), sigma=4), lambda n: n / (n + 4)),
        (pw.NormalModel().update(estimate=1, standard_error=3), lambda n: n / (n + 1)),
        (pw.NormalModel().update([1, 2, 4, 0]), lambda n: n / (n + 4)),
    ],
    ids=lambda item: "" if callable(item) else repr(item),
)
def test_square_loss_saves_the_variance_of_the_next_mean(model, share):
    expect = model.posterior.variance() * share(SIZES)
    # A subclass gets no closed form, so its outcomes are summed.
    for loss in (pw.SquareLoss(), type("Summed", (pw.SquareLoss,), {})()):
        assert pw.evsi(model, loss, SIZES) == pytest.approx(expect, rel=1e-8, abs=0)


def test_each_share_of_a_categorical_model():
    model = pw.CategoricalModel(["a", "b", "c"]).update(["a", "a"])
    expect = stats.dirichlet([3, 1, 1]).var() * 4 / 9
    assert pw.evsi(model, pw.SquareLoss(), 4) == pytest.approx(expect)


@pytest.mark.parametrize("n", [1, 9, 700, 60_000])
def test_a_threshold_against_every_count(n):
    k = np.arange(n + 1)
    above = stats.beta.sf(0.3, 4 + k, 10 + n - k)
    later = stats.betabinom.pmf(k, n, 4, 10) @ np.minimum(2 * above, 1 - above)
    now = min(2 * stats.beta.sf(0.3, 4, 10), stats.beta.cdf(0.3, 4, 10))
    found = pw.evsi(pw.BinomialModel(pw.Beta(4, 10)), pw.ThresholdLoss(0.3, miss=2), n)
    assert found == pytest.approx(now - later, rel=1e-8, abs=1e-14)


def test_normal_beliefs_match_the_closed_form():
    sigma, n = np.array([1.0, 2.0]), SIZES[:, None]
    spread = np.sqrt((sigma**4 / (sigma**2 + 9 / n)).sum(axis=1))
    arms = pw.NormalModel(pw.Normal([1, 0], sigma), sigma=3)
    assert pw.evsi(arms, pw.Regret(), SIZES) == pytest.approx(spread * unit_loss(1 / spread), 1e-8)
    cheaper = pw.evsi(arms, pw.Regret(lower_is_better=True, costs=[0, 0.4]), SIZES)
    assert cheaper == pytest.approx(spread * unit_loss(0.6 / spread), 1e-8)
    assert pw.evpi(arms.posterior, pw.Regret()) == pytest.approx(0.4798107063, abs=1e-9)


def test_listed_actions_and_a_custom_loss():
    model, launch = pw.NormalModel(pw.Normal(1, 2), sigma=3), pw.CustomLoss(lambda a, x: -a * x)
    spread = 4 / np.sqrt(4 + 9 / 5)
    assert pw.evsi(model, launch, 5, [0, 1]) == pytest.approx(spread * unit_loss(1 / spread), 1e-6)
    assert pw.evpi(model.posterior, launch, [0, 1]) == pytest.approx(2 * unit_loss(0.5), 1e-9)
    either = pw.evsi(model, pw.SquareLoss(), 5, actions=[-1, 1])
    assert either == pytest.approx(4 * spread * unit_loss(1 / spread), 1e-8)


def test_a_custom_loss_that_is_never_zero():
    loss = pw.CustomLoss(lambda action, truth: (action - truth) ** 2 + truth + 1)
    assert pw.evpi(pw.Beta(1, 1), loss) == pytest.approx(1 / 12, rel=1e-8)
    assert pw.evsi(pw.BinomialModel(), loss, 4) == pytest.approx(1 / 18, rel=1e-7)


def test_perfect_information_with_a_loss_for_each_member():
    found = pw.evpi(pw.Beta(1, 1), pw.LinearLoss(under=[1, 3], over=1), actions=[0, 1])
    assert found == pytest.approx([1 / 2 - 1 / 4, 1 / 2 - 3 / 8], rel=1e-8)
    assert pw.evpi(BAGS.posterior, pw.ZeroOneLoss(), ["h1", "h3"]) == pytest.approx(0.1)


def test_an_unknown_spread_is_learned_too():
    """Under absolute loss the least loss is a multiple of E[σ], which data do not change."""
    model, n = pw.NormalModel().update([1, 2, 4, 0, 3]), np.array([1, 2, 30, 10**6])
    now = stats.t(4, scale=0.5**0.5).expect(abs)
    expect = now * (1 - np.sqrt(5 / (5 + n)))
    assert pw.evsi(model, pw.AbsoluteLoss(), n) == pytest.approx(expect, rel=1e-6)


def listed_gain(means, chances):
    """E[max] − max E for two lists, by partial sums."""
    below = np.searchsorted(means[1], means[0])
    mass, moment = (np.r_[0, np.cumsum(chances[1] * means[1] ** k)][below] for k in (0, 1))
    return chances[0] @ (means[0] * mass - moment) - max(
        means[0] @ chances[0] - means[1] @ chances[1], 0
    )


@pytest.mark.parametrize(("n", "error"), [(1, 1e-12), (25, 1e-12), (5000, 1e-9), (300_000, 2e-7)])
@pytest.mark.parametrize(
    ("a", "b"), [([4, 5], [10, 9]), ([0.5, 0.5], [3, 3]), ([90, 7], [900, 80])]
)
def test_rates_against_every_count(a, b, n, error):
    k, (a, b) = np.arange(n + 1), np.array([a, b], float)[..., None]
    chances = stats.betabinom.pmf(k, n, a, b)
    expect = listed_gain((a + k) / (a + b + n), chances / chances.sum(axis=1, keepdims=True))
    found = pw.evsi(pw.BinomialModel(pw.Beta(a[:, 0], b[:, 0])), pw.Regret(), n)
    assert found == pytest.approx(expect, rel=error, abs=1e-15)


def test_event_rates_against_every_count():
    shape, rate, k = np.array([[3.5], [5.5]]), np.array([[2.0], [3.0]]), np.arange(900)
    expect = listed_gain(
        (shape + k) / (rate + 7.5), stats.nbinom.pmf(k, shape, rate / (rate + 7.5))
    )
    model = pw.PoissonModel().update(events=[3, 5], exposure=[2, 3])
    assert pw.evsi(model, pw.Regret(), 7.5) == pytest.approx(expect, rel=1e-11)


def test_hazards_against_their_beta_law():
    first, second = (stats.beta(a, 4, scale=(a + 4) / t) for a, t in ((3.5, 2), (5.5, 3)))
    expect, _ = integrate.quad(lambda x: second.cdf(x) * first.sf(x), 0, 3.75, points=[9.5 / 3])
    model = pw.ExponentialModel().update(events=[3, 5], time=[2, 3])
    assert pw.evsi(model, pw.Regret(), 4) == pytest.approx(expect, rel=2e-7)


@pytest.mark.parametrize(
    ("prior", "error"),
    # A grid is promised to 1e-4 of the posterior's deviation, which is above 0.1 here.
    [(pw.Mixture([pw.Beta(2, 1), pw.Beta(1, 2)]), 1e-9), (pw.Grid([0, 1], [1, 1]), 1e-5)],
    ids=["mixture", "grid"],
)
@pytest.mark.parametrize("loss", [pw.Regret(), pw.ThresholdLoss(0.3)], ids=str)
def test_other_ways_to_write_a_flat_prior(prior, error, loss):
    data, n = {"successes": [3, 4], "trials": 12}, [[8], [3000]]
    expect = pw.evsi(pw.BinomialModel().update(**data), loss, n)
    found = pw.evsi(pw.BinomialModel(prior).update(**data), loss, n)
    assert found == pytest.approx(expect, rel=0, abs=error)


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        (pw.BinomialModel().update(successes=[3, 4], trials=12), pw.Regret()),
        (pw.BinomialModel().update(successes=[0, 1, 2], trials=900), pw.Regret(True, [0, 0, 1e-3])),
        (pw.BinomialModel(pw.Discrete([0, 0.2, 0.21, 1])), pw.LinearLoss(under=9, over=1)),
        (pw.PoissonModel().update(events=3, exposure=2), pw.LinexLoss(0.5)),
        (pw.NormalModel().update([[1, 2, 4], [2, 2, 5]]), pw.Regret()),
        (pw.NormalModel(pw.Discrete([-1, 0, 2]), sigma=30), pw.ZeroOneLoss()),
        (BAGS, pw.SquareLoss()),
    ],
    ids=repr,
)
def test_evsi_rises_from_nothing_to_the_evpi(model, loss):
    values, most = (
        pw.evsi(model, loss, np.r_[0:12, 10 ** np.r_[2:12]]),
        pw.evpi(model.posterior, loss),
    )
    assert values[0] == 0
    assert (np.diff(values) >= -1e-9 * most).all()
    assert most * (1 - 1e-4) < values[-1] <= most


@pytest.mark.parametrize(
    ("model", "n"),
    [
        (pw.BinomialModel().update(successes=[3, 40], trials=90), [[5], [10**7]]),
        (pw.ExponentialModel().update(events=3, time=2), 6),
        (pw.NormalModel().update([1, 2, 4, 0, 3]), 6),
        (BAGS, 6),
        (BAGS, 0),
    ],
    ids=repr,
)
def test_the_posterior_is_the_average_of_those_to_come(model, n):
    posteriors, p = model.preposterior(n)
    assert np.allclose(np.vecdot(p, posteriors.cdf(0.45)), model.posterior.cdf(0.45), atol=1e-3)
    assert np.allclose(np.vecdot(p, posteriors.mean()), model.posterior.mean(), rtol=1e-8)


def test_more_data_on_one_group_under_a_learned_prior():
    model = pw.BinomialModel().update(successes=[0, 2, 4, 9, 5], trials=20).learn_prior()
    parts, weights = model.posterior.components[3], model.posterior.weights[3]
    joint = weights * stats.betabinom.pmf(np.arange(7)[:, None], 6, parts.a, parts.b)
    means = np.vecdot(joint, (parts.a + np.arange(7)[:, None]) / (parts.a + parts.b + 6))
    expect = (means**2 / joint.sum(axis=1)).sum() - means.sum() ** 2
    assert pw.evsi(model, pw.SquareLoss(), 6)[3] == pytest.approx(expect, rel=1e-4)


def test_every_tally_is_listed_once():
    posteriors, p = pw.CategoricalModel(["a", "b", "c", "d"]).preposterior(3)
    tallies = [t for t in itertools.product(range(4), repeat=4) if sum(t) == 3]
    assert sorted(map(tuple, posteriors.alpha - 1)) == tallies
    assert p == pytest.approx(1 / 20)


@pytest.mark.parametrize(
    ("model", "loss", "n", "words"),
    [
        (pw.Beta(1, 1), pw.SquareLoss(), 1, "give a model"),
        (pw.RevenueModel().update([0, 3, 5]), pw.SquareLoss(), 1, "normal one"),
        (pw.BinomialModel(), pw.SquareLoss(), 1.5, "whole number"),
        (pw.BinomialModel(), pw.SquareLoss(), -1, "sample size"),
        (pw.BinomialModel(), pw.Regret(), 1, "arms"),
        (pw.BinomialModel(), "square", 1, "must be a loss"),
        (OIL, DRILLING, 10**6, "at most 1,998"),
        (pw.NormalModel(pw.Normal(0, 1)).update([1, 2]), pw.SquareLoss(), 1, "unknown spread"),
        (
            pw.BinomialModel(pw.Mixture(pw.Beta([1, 5], 2), shared=True)).update([[1], [0]]),
            pw.Regret(),
            1,
            "independent arms",
        ),
    ],
)
def test_bad_input(model, loss, n, words):
    with pytest.raises(pw.InputError, match=words):
        pw.evsi(model, loss, n)


def test_members_with_no_answer_are_marked():
    model = pw.ExponentialModel(pw.Gamma([2, 1e-3], rate=1))
    with pytest.raises(pw.NoAnswerError, match="never end") as caught:
        pw.evsi(model, pw.SquareLoss(), [[1], [2]])
    assert caught.value.where.tolist() == [False, True]


def test_a_narrow_component_keeps_its_worth():
    prior = pw.Mixture([pw.Normal(0, 1), pw.Normal(2, 0.001)], [0.9, 0.1])
    # So many values leave a variance of about 1/n, of the 0.9 + 0.9·0.1·2² that there is.
    worth = pw.evsi(pw.NormalModel(prior, sigma=1), pw.SquareLoss(), [3e5, 1e6, 1e7])
    assert worth == pytest.approx(1.26, abs=2e-5)


def test_a_sharp_step_is_found_wherever_it_falls():
    sizes = np.r_[132_904, 500_000, np.geomspace(1e5, 1e7, 40).astype(int)]

    def worth(n):
        k = np.arange(int(0.9 * n) - 8000, int(0.9 * n) + 8000)
        below = special.betainc(k + 1, n - k + 1, 0.9)
        return 0.3 - np.minimum(below, 3 * (1 - below)).sum() / (n + 1)

    found = pw.evsi(pw.BinomialModel(), pw.ThresholdLoss(0.9, miss=3), sizes)
    assert found == pytest.approx([*map(worth, sizes)], rel=1e-8)


@pytest.mark.parametrize("n", [1, 6, 11, 40])
def test_a_steep_linex_loss(n):
    rates, c = np.array([0.2, 1, 50]), 30.0
    logs = stats.poisson.logpmf(np.arange(4000)[:, None], n * rates) - np.log(3)

    def least(logs):
        logs = special.log_softmax(logs, axis=-1)
        return special.logsumexp(logs - c * rates, axis=-1) + c * np.exp(logs) @ rates

    worth = least(np.zeros(3)) - np.exp(logs).sum(axis=1) @ least(logs)
    found = pw.evsi(pw.PoissonModel(pw.Discrete(rates)), pw.LinexLoss(c), n)
    assert found == pytest.approx(worth, rel=1e-8)


def test_a_loss_too_steep_to_compute_is_refused_for_its_own_members():
    with pytest.raises(pw.NoAnswerError, match="index 2:") as caught:
        pw.decide(pw.Beta([3, 5, 0.02], [4, 6, 30]), pw.LinexLoss([1, 1, -1e6]))
    assert caught.value.where.tolist() == [False, False, True]
