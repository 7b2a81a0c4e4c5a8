"""What is particular to some families, and to batches."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import priorwise as pw


def wide_batch(size):
    rng = np.random.default_rng(0)
    return 10 ** rng.uniform(-1, 9, size), 10 ** rng.uniform(-1, 9, size)


@pytest.mark.parametrize("make", [pw.Beta, lambda a, b: pw.Gamma(a, rate=b), pw.StudentT])
def test_the_series_agrees_with_the_exact_solver(make):
    a, b = wide_batch(3000)
    belief = make(a) if make is pw.StudentT else make(a, b)
    for level in (0.001, 0.3, 0.975):
        exact = np.hstack(
            [belief[start : start + 300].icdf(level) for start in range(0, 3000, 300)]
        )
        np.testing.assert_allclose(belief.icdf(level), exact, rtol=1e-12)
        np.testing.assert_allclose(belief.icdf(np.full(3000, level)), exact, rtol=1e-12)


@pytest.mark.parametrize("make", [pw.Beta, lambda a, b: pw.Gamma(a, rate=b)])
def test_batch_hdis_agree_with_small_ones_just_above_shape_one(make):
    a, b = 1 + 10 ** np.random.default_rng(1).uniform(-6, 6, (2, 1200))
    belief = make(a, b)
    low, high = belief.hdi()
    exact = np.hstack([belief[start : start + 300].hdi() for start in range(0, 1200, 300)])
    assert np.max(abs(exact - (low, high)) / (high - low)) < 1e-9
    np.testing.assert_allclose(belief.cdf(high) - belief.cdf(low), 0.95, atol=1e-9)


def medians():
    return pw.Beta(*wide_batch(40_000)).median()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_digits_do_not_depend_on_threads_or_forks(monkeypatch):
    monkeypatch.setenv("PRIORWISE_THREADS", "1")
    alone = medians()
    monkeypatch.setenv("PRIORWISE_THREADS", "3")
    with ThreadPoolExecutor(3) as callers:
        assert all(np.array_equal(alone, r) for r in callers.map(lambda _: medians(), range(3)))
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: os._exit(not np.array_equal(alone, medians())))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_belief_keeps_its_own_copy():
    a = np.array([1.0, 2.0])
    belief = pw.Beta(a, 1)
    a[0] = 99
    assert belief.a.tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        belief.a[0] = 5


def test_slicing_leaves_the_last_axis_of_values_alone():
    belief = pw.Discrete([1, 2, 3], np.arange(1.0, 13).reshape(2, 2, 3))
    assert belief[..., 1].mean() == pytest.approx(belief.mean()[..., 1])
    assert belief[[True, False]].batch_shape == (1, 2)
    assert [member.batch_shape for member in belief] == [(2,), (2,)]


@pytest.mark.parametrize(("a", "b"), [(2, 3), (0.02, 0.5), (3e4, 5e4), (0.5, 4e3)])
def test_beta_binomial_tails_by_integral_match_the_sum(a, b):
    n = 20_000
    belief, masses = pw.BetaBinomial(n, a, b), stats.betabinom.pmf(np.arange(n + 1), n, a, b)
    k = belief.icdf([1e-9, 0.1, 0.6, 0.999]).clip(max=n - 1).astype(int)
    np.testing.assert_allclose(belief.cdf(k), np.cumsum(masses)[k], rtol=1e-8)
    np.testing.assert_allclose(belief.ccdf(k), np.cumsum(masses[::-1])[::-1][k + 1], rtol=1e-8)


def test_regions_of_beliefs_with_two_humps():
    z = stats.norm.ppf(0.95)
    region = pw.Mixture([pw.Normal(-10, 1), pw.Normal(10, 1)]).hdr(0.9)
    np.testing.assert_allclose(region, [(-10 - z, -10 + z), (10 - z, 10 + z)], rtol=1e-9)
    edge = stats.beta.ppf(0.25, 0.5, 0.5)
    np.testing.assert_allclose(pw.Beta(0.5, 0.5).hdr(0.5), [(0, edge), (1 - edge, 1)], atol=1e-9)
    assert pw.Discrete(range(5), [3, 3, 0.1, 0.1, 3]).hdr(0.9) == [(0, 1), (4, 4)]


def test_the_mode_of_draws_is_a_density_estimate():
    rng = np.random.default_rng(0)
    stuck_chain = np.r_[rng.normal(5, 1, 4000), [1.234] * 20]
    assert pw.Draws(stuck_chain).mode() == pytest.approx(5, abs=0.3)
    assert pw.Draws(rng.exponential(size=4000)).mode() < 0.1
    assert pw.Draws(rng.standard_cauchy(40_000)).mode() == pytest.approx(0, abs=0.2)
    assert pw.Draws([2.5, 2.5]).mode() == 2.5


def test_a_whole_member_gets_a_whole_window_whatever_its_neighbours():
    centres, _ = pw.Draws([[1, 2, 9], [1.5, 2.5, 9]]).likeliest_window(1.0)
    assert centres.tolist() == [1, 2]


def test_draws_and_shared_mixtures_are_sampled_jointly():
    draws = pw.Draws([[1, 2, 3], [10, 20, 30]]).sample(50, rng=0)
    assert np.array_equal(draws[:, 1], 10 * draws[:, 0])
    together = pw.Mixture(pw.Normal([[-9, 9], [-9, 9]], 1), shared=True).sample(50, rng=0)
    assert np.all(together[:, 0] * together[:, 1] > 0)


def test_joint_beliefs_match_scipy():
    shares = pw.Dirichlet([2, 3, 4.5], labels=["a", "b", "c"])
    assert shares.logpdf([0.2, 0.3, 0.5]) == pytest.approx(
        shares.to_scipy().logpdf([0.2, 0.3, 0.5])
    )
    assert shares.variance() == pytest.approx(stats.dirichlet([2, 3, 4.5]).var())
    assert shares.sample(5000, rng=0).mean(axis=0) == pytest.approx(shares.mean(), abs=0.01)
    assert shares["b"].arguments() == {"a": 3, "b": 6.5}
    joint, law = pw.NormalInverseGamma(1, 2, 5, 4), stats.normal_inverse_gamma(1, 2, 5, 4)
    assert joint.logpdf([0.5, 1.5]) == pytest.approx(law.logpdf(0.5, 1.5))
    assert (*joint.mean(), *joint.variance()) == pytest.approx((*law.mean(), *law.var()))
    assert joint.sample(5000, rng=0).mean(axis=0) == pytest.approx(law.mean(), abs=0.04)


@pytest.mark.parametrize(
    "law",
    [
        stats.beta(2, 3, loc=1, scale=4),
        stats.gamma([2, 3], scale=3),
        stats.lognorm([0.5, 1]),
        stats.uniform(2, 3),
        stats.nbinom(3, 0.2),
        stats.geom([0.3, 0.4]),
        stats.rv_discrete(values=([1, 5, 6], [0.2, 0.5, 0.3])),
        stats.Normal(mu=1, sigma=2),
        stats.Uniform(a=1, b=3),
        stats.Binomial(n=9, p=0.4),
    ],
)
def test_scipy_distributions_become_beliefs(law):
    belief = pw.as_belief(law)
    np.testing.assert_allclose(belief.mean(), law.mean(), rtol=1e-10)
    np.testing.assert_allclose(belief.cdf(2.0), law.cdf(2.0), rtol=1e-10)
    np.testing.assert_allclose(pw.decide(law, pw.AbsoluteLoss()).action, law.median(), rtol=1e-10)


def test_arviz_draws_pool_their_chains():
    values = np.arange(24.0).reshape(2, 4, 3)
    draws = xr.Dataset(
        {"theta": (("chain", "draw", "school"), values), "mu": (("chain", "draw"), values[..., 0])}
    )
    tree = xr.DataTree.from_dict({"posterior": draws})
    assert pw.as_belief(tree, "theta").mean() == pytest.approx(values.mean(axis=(0, 1)))
    with pytest.raises(pw.InputError, match="theta"):
        pw.as_belief(tree)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pw.Beta([1, -2], 1), "`a` must be a positive number.*-2 at index 1"),
        (lambda: pw.Normal(np.nan, 1), "`mu`.*nan"),
        (lambda: pw.Beta(1, 1).icdf(1.5), "between 0 and 1"),
        (lambda: pw.Beta(1, 1).interval(95), "such as 0.95"),
        (lambda: pw.Beta([1, 2], 1).hdr(), "one belief"),
        (lambda: pw.Discrete(["a", "a"]), "repeats 'a'"),
        (lambda: pw.Discrete([1, 2], [0, 0]), "positive sum"),
        (lambda: pw.Discrete(["a", "b"]).pmf("c"), "'c'"),
        (lambda: pw.Draws([]), "no draws"),
        (lambda: pw.Grid([0, 2, 1], [1, 1, 1]), "must increase.*index 2"),
        (lambda: pw.Mixture([pw.Normal(0, 1), pw.Poisson(2)]), "only other counts"),
        (lambda: pw.Mixture([pw.Gamma(1, rate=0)]), "improper"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(pw.InputError, match=message):
        make()
