"""Losses whose best action takes a shortcut or a search, against brute force in SciPy."""

import mpmath
import numpy as np
import pytest
from scipy import integrate, optimize, stats

import priorwise as pw


def best_window(cdf, radius, low, high):
    centres = np.linspace(low, high, 20_001)
    near = centres[np.argmax(cdf(centres + radius) - cdf(centres - radius))]
    step = centres[1] - centres[0]
    found = optimize.minimize_scalar(
        lambda move: cdf(near + move - radius) - cdf(near + move + radius),
        bounds=(-step, step),
        options={"xatol": 1e-13},
    )
    return near + found.x, 1 + found.fun


@pytest.mark.parametrize("share", [0.02, 0.5, 2])
@pytest.mark.parametrize(
    ("belief", "law"),
    [
        (pw.Beta(3, 40), stats.beta(3, 40)),
        (pw.Beta(900, 1.5), stats.beta(900, 1.5)),
        (pw.Gamma(2.5, rate=4), stats.gamma(2.5, scale=0.25)),
        (pw.BetaPrime(4, 7, 30), stats.betaprime(4, 7, scale=30)),
    ],
)
def test_a_window_on_one_hump(belief, law, share):
    radius = share * law.std()
    action, least = best_window(law.cdf, radius, *law.ppf([1e-6, 1 - 1e-6]))
    found = pw.decide(belief, pw.ZeroOneLoss(radius))
    assert found.expected_loss == pytest.approx(least, rel=1e-9)
    assert found.action == pytest.approx(action, abs=1e-4 * law.std())


@pytest.mark.parametrize("radius", [0.1, 1.55, 4])
def test_a_window_may_reach_for_two_humps(radius):
    centres, widths, weights = np.array([0, 3, 20]), np.array([0.1, 0.2, 0.3]), [0.3, 0.3, 0.4]

    def cdf(x):
        return stats.norm.cdf(np.asarray(x)[..., None], centres, widths) @ weights

    found = pw.decide(pw.Mixture(pw.Normal(centres, widths), weights), pw.ZeroOneLoss(radius))
    assert found.expected_loss == pytest.approx(best_window(cdf, radius, -5, 25)[1], rel=1e-9)


@pytest.mark.parametrize("radius", [0, 1, 2.5, 9])
def test_a_window_on_counts(radius):
    size, mu = 10 ** np.random.default_rng(0).uniform(-0.5, 1.7, (2, 200))
    centres, reach = np.arange(1000)[:, None], np.floor(radius)
    law = stats.nbinom(size, size / (size + mu))
    missed = law.cdf(centres - reach - 1) + law.sf(centres + reach)
    found = pw.decide(pw.NegativeBinomial(size=size, mu=mu), pw.ZeroOneLoss(radius))
    assert found.expected_loss == pytest.approx(missed.min(axis=0), rel=1e-9)
    assert (found.action == missed.argmin(axis=0)).all()
    assert not found.tied.any()


def test_two_windows_of_counts_can_tie():
    found = pw.decide(pw.Binomial(9, [0.5, 0.4]), pw.ZeroOneLoss(1))
    assert (found.action.tolist(), found.tied.tolist()) == ([4, 4], [True, False])


@pytest.mark.parametrize("c", [1e-7, 0.3, -0.3, 40])
def test_linex_on_a_batch_of_next_successes(c):
    trials, a, b = np.array([[1, 0.5, 2], [50, 3, 900], [200, 1e4, 1e4]]).T
    found = pw.decide(pw.BetaBinomial(trials, a, b), pw.LinexLoss(c)).expected_loss
    with mpmath.workdps(120):
        for least, *values in zip(found, trials, a, b, strict=True):
            n, p, q = map(mpmath.mpf, values)
            moment = mpmath.hyp2f1(-n, p, p + q, -mpmath.expm1(-c))
            assert least == pytest.approx(float(mpmath.log(moment) + c * n * p / (p + q)), rel=1e-9)


@pytest.mark.parametrize("c", [1e-6, 0.3, 20])
@pytest.mark.parametrize(("a", "b"), [(1, 2.5), (1, 300), (40, 9), (0.2, 6)])
def test_linex_on_a_beta_prime(a, b, c):
    with mpmath.workdps(50):
        p, q, z = map(mpmath.mpf, (a, b, 2 * c))
        moment = mpmath.gamma(p + q) / mpmath.gamma(q) * mpmath.hyperu(p, 1 - q, z)
        least = float(mpmath.log(moment) + z * p / (q - 1))
    found = pw.decide(pw.BetaPrime(a, b, 2), pw.LinexLoss(c)).expected_loss
    assert found == pytest.approx(least, rel=1e-9)


@pytest.mark.parametrize("spike", [-1.0, 0.0, 3.0])
def test_quantiles_of_a_spike_and_a_slab(spike):
    levels, slab = np.linspace(0.013, 0.999, 40), stats.gamma(4)
    start = 0.7 * slab.cdf(spike)
    beside = slab.ppf(np.where(levels <= start, levels, levels - 0.3) / 0.7)
    expected = np.where((levels > start) & (levels <= start + 0.3), spike, beside)
    belief = pw.Mixture([pw.Gamma(4, rate=1), pw.Discrete([spike])], [0.7, 0.3])
    assert belief.icdf(levels) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("radius", [1e-3, 0.3])
def test_a_custom_loss_with_jumps_that_a_sketch_would_miss(radius):
    loss = pw.CustomLoss(lambda action, truth: 1.0 * (abs(action - truth) > radius))
    least = best_window(stats.gamma(5).cdf, radius, 1, 9)[1]
    assert pw.decide(pw.Gamma(5, rate=1), loss).expected_loss == pytest.approx(least, rel=1e-9)


def test_a_custom_loss_on_a_fine_grid_and_on_many_counts():
    def lopsided(action, truth):
        return np.where(action < truth, 4 * (truth - action), 30 * (action - truth) ** 2)

    def triangle(action):
        terms = lambda x: lopsided(action, x) * (1 - abs(x - 1))  # noqa: E731
        return integrate.quad(terms, 0, 2, points=[1, action], epsabs=1e-13)[0]

    def counted(action):
        return stats.poisson.pmf(np.arange(9000), 5000) @ lopsided(action, np.arange(9000))

    points = np.linspace(0, 2, 401)
    for belief, risk, bounds in [
        (pw.Grid(points, 1 - abs(points - 1)), triangle, (0, 2)),
        (pw.Poisson(5000), counted, (4500, 5000)),
    ]:
        least = optimize.minimize_scalar(risk, bounds=bounds, options={"xatol": 1e-9}).fun
        found = pw.decide(belief, pw.CustomLoss(lopsided)).expected_loss
        assert found == pytest.approx(least, rel=1e-9)


def test_mixtures_of_round_numbers_have_their_true_modes_and_windows():
    rng = np.random.default_rng(1)
    centres, widths = rng.integers(-25, 25, (300, 3)) / 10, rng.integers(5, 25, (300, 3)) / 10
    weights = rng.integers(1, 4, (300, 3))
    belief, x = pw.Mixture(pw.Normal(centres, widths), weights), np.linspace(-3, 3, 1201)[:, None]
    law = stats.norm(centres, widths)

    def mixed(values):
        return (values * weights).sum(axis=-1) / weights.sum(axis=-1)

    highest = mixed(law.pdf(x[..., None])).max(axis=0)
    assert (mixed(law.pdf(belief.mode()[:, None])) >= highest - 1e-14).all()
    fullest = mixed(law.cdf(x[..., None] + 0.2) - law.cdf(x[..., None] - 0.2)).max(axis=0)
    assert (pw.decide(belief, pw.ZeroOneLoss(0.2)).expected_loss <= 1 - fullest + 1e-14).all()


@pytest.mark.parametrize(("centre", "radius"), [(1.01, 0), (1.05, 0.2), (9, 0.2)])
def test_twin_humps_tie_however_close(centre, radius):
    twins = pw.Mixture(pw.Normal([-centre, centre], 1))
    found = pw.decide(twins, pw.ZeroOneLoss(radius))
    assert found.tied
    assert found.action < 0


def test_a_window_slides_to_the_end_of_a_needle():
    centres, widths, weights = [3, -6, 5, 4], [0.034, 5.6, 0.038, 0.19], np.array([6, 3, 1, 2]) / 12

    def cdf(x):
        return stats.norm.cdf(np.asarray(x)[..., None], centres, widths) @ weights

    found = pw.decide(pw.Mixture(pw.Normal(centres, widths), weights), pw.ZeroOneLoss(0.3))
    assert found.expected_loss == pytest.approx(best_window(cdf, 0.3, 2, 6)[1], rel=1e-9)


def test_a_window_that_holds_a_needle_is_tied():
    belief = pw.Mixture(pw.Normal([1, 7], [1e-4, 0.1]), [4, 1])
    found = pw.decide(belief, pw.ZeroOneLoss(1))
    assert (found.expected_loss, found.tied) == (pytest.approx(0.2), True)


def test_a_window_may_be_best_at_either_end_of_a_hollow_component():
    belief = pw.Mixture([pw.Beta(0.39, 0.55), pw.Beta(6.5, 1.4)], [3, 7])
    least = stats.beta.cdf(0.8, [0.39, 6.5], [0.55, 1.4]) @ [0.3, 0.7]
    assert pw.decide(belief, pw.ZeroOneLoss(0.1))[:2] == pytest.approx((0.9, least), rel=1e-9)


def test_windows_at_extreme_shapes():
    at_the_edge = pw.decide(pw.Beta(100, 1.001), pw.ZeroOneLoss(0.1)).expected_loss
    assert at_the_edge == pytest.approx(stats.beta.cdf(0.8, 100, 1.001), rel=1e-9)
    # At this shape a beta prime is an inverse gamma, to twelve digits.
    _, least = best_window(stats.invgamma(2).cdf, 1, 1, 3)
    found = pw.decide(pw.BetaPrime(1e12, 2), pw.ZeroOneLoss(1e12)).expected_loss
    assert found == pytest.approx(least, rel=1e-9)


def test_a_custom_action_may_lie_just_beside_a_listed_value():
    values, p = np.linspace(0.05, 0.95, 10)[3:6], np.array([0.15, 0.58, 0.27])
    loss = pw.CustomLoss(
        lambda a, truth: np.where(a < truth, 4 * (truth - a), 30 * (a - truth) ** 2)
    )
    level = (4 * p[2] / 60 + p[:2] @ values[:2]) / p[:2].sum()  # where the slope is 0
    assert values[1] < level < values[2]
    assert pw.decide(pw.Discrete(values, p), loss).action == pytest.approx(level, rel=1e-6)


def test_a_rare_slab_keeps_its_digits():
    belief = pw.Mixture([pw.Discrete([0.0]), pw.Gamma(2, rate=1)], [1 - 1e-12, 1e-12])
    assert belief.iccdf(1e-13) == pytest.approx(stats.gamma.isf(0.1, 2), rel=1e-10)


@pytest.mark.parametrize(
    ("belief", "law"),
    [
        (pw.Poisson(200), stats.poisson(200)),
        (pw.NegativeBinomial(size=2, mu=30), stats.nbinom(2, 1 / 16)),
    ],
)
def test_a_custom_loss_with_a_valley_at_every_count(belief, law):
    loss = pw.CustomLoss(lambda stock, demand: 1e9 * (stock < demand) + abs(stock))
    stocks = np.arange(1000)
    assert pw.decide(belief, loss).action == pytest.approx((1e9 * law.sf(stocks) + stocks).argmin())


@pytest.mark.parametrize("radius", [0.002, 0.03, 0.2])
def test_windows_on_components_that_are_close_or_apart(radius):
    a, b = np.array([[40, 41], [40, 90], [0.9, 0.95], [3, 3.2]]), 300
    found = pw.decide(pw.Mixture(pw.Beta(a, b), [0.4, 0.6]), pw.ZeroOneLoss(radius))
    for shapes, action, loss in zip(a, found.action, found.expected_loss, strict=True):
        law = stats.beta(shapes, b)

        def missed(x, law=law):
            x = np.asarray(x)[..., None]
            return (law.cdf(x - radius) + law.sf(x + radius)) @ [0.4, 0.6]

        assert loss == pytest.approx(missed(action), rel=1e-8)
        assert loss <= missed(np.linspace(0, 0.6, 6001)).min() * (1 + 1e-9)


@pytest.mark.parametrize(
    "cost",
    [
        lambda a, x: np.where(a < x, 4 * (x - a), 3 * (a - x) ** 2),
        lambda a, x: np.cosh(x - a) + 2 * (abs(a - x) > 0.3),
        lambda a, x: (a - x) ** 2 + 5 * (x > 2.345),
    ],
    ids=["kink", "jumps beside the action", "a jump elsewhere"],
)
def test_a_custom_loss_on_a_long_and_rough_table(cost):
    rng = np.random.default_rng(4)
    points = np.sort(rng.uniform(0, 4, 700))
    heights = rng.random((2, 700)) * ((points < 1) | (points > 1.4))
    found = pw.decide(pw.Grid(points, heights), pw.CustomLoss(cost))
    nodes, weights = np.polynomial.legendre.leggauss(8)

    def risk(action, density):
        edges = np.sort(np.r_[points, 2.345, action + np.array([-0.3, 0, 0.3])])
        x = edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2
        mass = np.interp(x, points, density, 0, 0) * np.diff(edges)[:, None] * weights
        return np.sum(mass * cost(action, x)) / mass.sum()

    for action, loss, density in zip(found.action, found.expected_loss, heights, strict=True):
        assert loss == pytest.approx(risk(action, density), rel=1e-9)
        rivals = np.r_[np.linspace(0, 7, 71), action + 1e-3, action - 1e-3]
        assert loss <= min(risk(rival, density) for rival in rivals)


@pytest.mark.parametrize(
    "cost",
    [
        lambda a, k: np.where(a < k, 4 * (k - a), (a - k) ** 2),
        lambda a, k: abs(a) + 3e4 * (k > a),
        lambda a, k: (a - k) ** 2 * (1 + 1e3 * (k == 150)),
        lambda a, k: -stats.poisson.logpmf(k, np.maximum(a, 1e-9)),
    ],
    ids=["in the bulk", "far in the tail", "one dear count", "for whole numbers only"],
)
def test_a_custom_loss_on_a_heavy_tail_of_counts(cost):
    belief = pw.CountModel().update([3, 0, 12, 5, 1, 9]).predictive()
    counts, parts = np.arange(60_000.0), belief.components
    shapes = (value[:, None] for value in (parts.size, parts.a, parts.b))
    p = belief.weights @ np.exp(stats.betanbinom._logpmf(counts, *shapes))
    found = pw.decide(belief, pw.CustomLoss(cost))
    assert found.expected_loss == pytest.approx(p @ cost(found.action, counts), rel=1e-6)
    least = min(p @ cost(action, counts) for action in np.arange(1.0, 200))
    assert found.expected_loss <= least * (1 + 1e-6)


@pytest.mark.parametrize("start", np.linspace(0.35, 0.365, 6))
def test_a_custom_loss_sees_a_band_two_cells_wide(start):
    points = np.linspace(0, 1, 2001)
    flat = pw.Grid(points, np.ones(2001))
    loss = pw.CustomLoss(lambda a, x: (a - x) ** 2 * (1 + 1e3 * ((x > start) & (x < start + 1e-3))))
    # The band weighs as much as all the rest.
    assert pw.decide(flat, loss).action == pytest.approx((0.5 + start + 5e-4) / 2, abs=1e-6)


def test_a_window_on_two_close_and_heavy_humps():
    def cdf(x):
        return (stats.cauchy.cdf(x, -0.9) + stats.cauchy.cdf(x, 0.9)) / 2

    found = pw.decide(pw.Mixture(pw.StudentT(1, [-0.9, 0.9])), pw.ZeroOneLoss(0.05))
    assert found[:3] == (*map(pytest.approx, best_window(cdf, 0.05, -3, 0)), True)


@pytest.mark.parametrize(
    "belief",
    [
        pw.Normal(np.ones(0), 1),
        pw.Poisson(np.ones(0)),
        pw.Grid(np.arange(300), np.ones((0, 300))),
        pw.CountModel().update(np.ones((0, 4))).predictive(),
    ],
)
def test_a_custom_loss_on_no_beliefs(belief):
    assert pw.decide(belief, pw.CustomLoss(lambda a, x: abs(a - x))).action.shape == (0,)


def test_a_steep_linex_loss_heeds_a_value_too_unlikely_for_a_float():
    belief = pw.PoissonModel(pw.Discrete([1, 50])).update(events=500, exposure=10).posterior
    log_odds = 490 - 500 * np.log(50)  # about −1466, against a power of 49·40
    found = pw.decide(belief, pw.LinexLoss(40))
    assert found.expected_loss == pytest.approx(log_odds + 49 * 40, rel=1e-10)
