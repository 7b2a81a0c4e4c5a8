"""P(best) and expected losses against values found without the library."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import priorwise as pw
from priorwise.models import deferred
from tests.reference import cases, make_cases


def assert_promised(race, p_best, losses, widest):
    np.testing.assert_allclose(race.p_best, p_best, rtol=0, atol=1e-9)
    np.testing.assert_allclose(race.expected_loss, losses, rtol=1e-6, atol=1e-9 * widest)


def assert_regret(arms, expect):
    widest = arms.standard_deviation().max()
    np.testing.assert_allclose(pw.compare(arms).expected_loss, expect, 1e-6, 1e-9 * widest)


@cases("beta_p_best")
def test_beta_p_best(args, expect):
    assert pw.compare(pw.Beta(**args)).p_best == pytest.approx(expect, rel=0, abs=1e-9)


@cases("gamma_p_best")
def test_gamma_p_best(args, expect):
    assert pw.compare(pw.Gamma(**args)).p_best == pytest.approx(expect, rel=0, abs=1e-9)


@cases("beta_expected_regret")
def test_beta_regret(args, expect):
    assert_regret(pw.Beta(**args), expect)


@cases("gamma_expected_regret")
def test_gamma_regret(args, expect):
    assert_regret(pw.Gamma(**args), expect)


def close_race(seed):
    """Shapes from 1e-3 to 1e12, a needle beside a wide arm, and means that overlap."""
    rng = np.random.default_rng(seed)
    shape = (10 ** rng.uniform(-3, 12) * 10 ** rng.uniform(-1.5, 1.5, 3)).clip(1e-3, 1e12)
    shape[0] = 10 ** rng.uniform(-1, 2) if seed % 3 == 0 else shape[0]
    return shape, shape * 10 ** rng.uniform(0, 4) * np.exp(rng.normal(size=3) / np.sqrt(shape + 1))


def oracle(monkeypatch, family, first, second):
    monkeypatch.setattr(make_cases, "GRID_NATS", 70)
    monkeypatch.setitem(make_cases.SETTINGS, "nodes", 32)
    return make_cases.plain(list(make_cases.contest(family, tuple(first), tuple(second))))


@pytest.mark.parametrize("seed", range(12))
def test_random_betas_near_either_end(monkeypatch, seed):
    a, b = close_race(seed)[:: (-1) ** seed]
    expect, widest = oracle(monkeypatch, make_cases.Beta, a, b), stats.beta.std(a, b).max()
    assert_promised(pw.compare(pw.Beta(a, b)), *expect, widest)
    assert_promised(pw.compare(pw.Beta(b, a), lower_is_better=True), *expect, widest)


@pytest.mark.parametrize("seed", range(20, 28))
def test_random_gammas(monkeypatch, seed):
    shape, rate = close_race(seed)
    expect = oracle(monkeypatch, make_cases.Gamma, shape, rate)
    assert_promised(pw.compare(pw.Gamma(shape, rate=rate)), *expect, max(shape**0.5 / rate))


def by_quantiles(laws, side, costs):
    """Tanh-sinh quadrature over each arm's quantiles, cut where a rival's support ends."""
    p_best, top = [], 0.0
    for law, cost in zip(laws, costs, strict=True):
        rivals = [(r, side * (c - cost)) for r, c in zip(laws, costs, strict=True) if r is not law]

        def wins(level, power, quantile, rivals=rivals, cost=cost):
            x = quantile(np.maximum(level, 1e-100))
            beaten = [(r.cdf if side > 0 else r.sf)(x + shift) for r, shift in rivals]
            return np.prod(beaten, axis=0) * (side * x - cost) ** power

        kinks = np.array([end - shift for r, shift in rivals for end in (*r.support(), r.median())])
        totals = np.zeros(2)
        for quantile, tail in ((law.ppf, law.cdf), (law.isf, law.sf)):
            cuts = np.unique(np.r_[0, tail(kinks), 0.5].clip(0, 0.5))
            totals += integrate.tanhsinh(
                lambda level, power, quantile=quantile: wins(level, power, quantile),
                cuts[:-1, None],
                cuts[1:, None],
                args=(np.array([0, 1]),),
                atol=1e-14,
                minlevel=5,
                maxlevel=7,
            ).integral.sum(axis=0)
        p_best.append(totals[0])
        top += totals[1]
    return p_best, top - (side * np.array([law.mean() for law in laws]) - costs)


RACES = {
    "betas with costs": (pw.Beta([20, 30, 9], [80, 90, 20]), [0, 0.03, 0.1]),
    "poles with costs": (pw.Beta([0.3, 0.5, 2], [3, 0.4, 0.5]), [0, 0.2, 0.5]),
    "gammas with costs": (pw.Gamma([0.5, 4, 40], rate=[0.5, 3, 20]), [0, 0.1, 0.9]),
    "t with 2 df": (pw.StudentT([2, 2, 30], [0, 1, 0.5], [1, 0.2, 3]), [0, 0, 0.2]),
    "t with 1.3 df": (pw.StudentT([1.3, 3], [0, 1], [1, 0.5]), [0, 0]),
    "t with light tails": (pw.StudentT([4, 9, 1e4], [0, 1, 0.5], [1, 0.2, 3]), [0, 0.5, 0]),
    "beta primes": (pw.BetaPrime([20, 0.7, 90], [15, 5, 60], [1, 8, 1]), [0, 0, 0]),
    "mixed families": ([pw.Beta(2, 3), pw.Normal(0.4, 0.1), pw.Gamma(2, rate=4)], [0, 0, 0.1]),
    "foreign": ([stats.lognorm(0.5), stats.weibull_min(2)], [0, 0]),
}


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("name", RACES)
def test_every_family_against_another_quadrature(name, lower_is_better):
    arms, costs = RACES[name]
    laws = [pw.as_belief(arm).to_scipy() for arm in arms]
    expect = by_quantiles(laws, -1 if lower_is_better else 1, costs)
    assert_promised(pw.compare(arms, lower_is_better, costs), *expect, widest=0.1)


@pytest.mark.parametrize("origin", [0, 1e9])
def test_two_normals_have_a_closed_form(origin):
    rng = np.random.default_rng(0)
    mu, sigma = origin + rng.normal(size=(500, 2)), 10 ** rng.uniform(-6, 1, (500, 2))
    spread = np.hypot(*sigma.T)[:, None]
    z = (mu - mu[:, ::-1]) / spread
    losses = spread * (stats.norm.pdf(z) - z * special.ndtr(-z))
    race = pw.compare(pw.Normal(mu, sigma))
    np.testing.assert_allclose(race.p_best, special.ndtr(z), rtol=0, atol=1e-9)
    assert (abs(race.expected_loss - losses) <= 1e-6 * losses + 1e-9 * spread).all()


@pytest.mark.parametrize("count", [3, 20, 1000])
def test_powers_of_uniforms_win_in_proportion(count):
    a = np.random.default_rng(count).uniform(1, 5, count)
    top = a.sum() / (a.sum() + 1)
    assert_promised(pw.compare(pw.Beta(a, 1)), a / a.sum(), top - a / (a + 1), widest=0.1)


def test_the_shortest_of_many_waits():
    rate = np.random.default_rng(1).uniform(1, 5, 300)
    race = pw.compare(pw.Gamma(1, rate=rate), lower_is_better=True)
    assert_promised(race, rate / rate.sum(), 1 / rate - 1 / rate.sum(), widest=1)


@pytest.mark.parametrize("b", [[1.05, 1.5], [2, 2.5], [4, 9]])
def test_heavy_tails_on_one_scale(b):
    """The least of Lomax variables is Lomax, and the largest of two is their sum less that."""
    b = np.array(b)
    arms, least = pw.BetaPrime(1, b), 1 / (b.sum() - 1)
    losses = 1 / (b - 1) - least
    assert_promised(pw.compare(arms, lower_is_better=True), b / b.sum(), losses, widest=1)
    assert_promised(pw.compare(arms), b[::-1] / b.sum(), losses[::-1], widest=1)


@pytest.mark.parametrize("shapes", [[0.3, 0.35], [0.5, 0.4]])
def test_poles_that_meet_at_one_cost(shapes):
    """The third arm never wins, but its cost keeps the others off their shared scale."""
    a = np.array([*shapes, 1])
    wins = [*a[:2] / a[:2].sum(), 0]
    at_zero = pw.compare(pw.Beta(a, 1), costs=[0.3, 0.3, 5])
    at_one = pw.compare(pw.Beta(1, a), lower_is_better=True, costs=[0.3, 0.3, 5])
    assert at_zero.p_best == pytest.approx(wins, abs=1e-9)
    assert at_one.p_best == pytest.approx(wins, abs=1e-9)


def test_grids():
    triangles = pw.Grid([0, 1], [[0, 1], [1, 1]])
    assert_promised(pw.compare(triangles), [2 / 3, 1 / 3], [1 / 12, 1 / 4], widest=0.3)
    x = np.linspace(0, 1, 1001)
    race = pw.compare([pw.Grid(x, x**2), pw.Grid(x[::2], x[::2] ** 4)])
    assert race.p_best == pytest.approx([3 / 8, 5 / 8], abs=1e-5)
    assert race.expected_loss == pytest.approx([8 / 9 - 3 / 4, 8 / 9 - 5 / 6], abs=1e-5)


def test_a_batch_too_large_to_tabulate_at_once(monkeypatch):
    monkeypatch.setattr(deferred, "MAX_HELD_MEMBERS", 4)
    data = {"successes": np.arange(12).reshape(-1, 2) % 5, "trials": 4}
    race = pw.compare(pw.BinomialModel(pw.Grid([0, 1], [1, 1])).update(**data).posterior)
    exact = pw.compare(pw.BinomialModel().update(**data).posterior)
    assert race.p_best == pytest.approx(exact.p_best, abs=1e-5)


@pytest.mark.parametrize("shared", [False, True])
def test_mixtures_average_over_components(shared):
    a, w = np.array([[1.0, 6.0], [2.0, 0.5]]), np.array([0.3, 0.7])
    joint = np.diag(w) if shared else np.outer(w, w)
    total = a[0][:, None] + a[1]
    first, top = (joint * a[0][:, None] / total).sum(), (joint * total / (total + 1)).sum()
    race = pw.compare(pw.Mixture(pw.Beta(a, 1), w, shared=shared))
    assert_promised(race, [first, 1 - first], top - a / (a + 1) @ w, widest=0.2)


def test_shares_of_a_dirichlet_are_joint():
    race = pw.compare(pw.Dirichlet([1, 1, 1]))
    assert_promised(race, [1 / 3] * 3, [11 / 18 - 1 / 3] * 3, widest=0.2)
    assert math.isclose(pw.compare(pw.Dirichlet([3, 1])).p_best[0], 7 / 8, abs_tol=1e-9)
