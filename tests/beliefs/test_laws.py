"""What holds for every family."""

import copy
import pickle

import numpy as np
import pytest

import priorwise as pw
from tests.catalogue import BELIEFS

LEVELS = np.array([1e-6, 0.01, 0.2, 0.5, 0.77, 0.999])


@pytest.fixture(params=BELIEFS)
def case(request):
    return BELIEFS[request.param]


def test_moments_match_brute_force(case):
    belief, truth = case
    mean = truth.expect(lambda x: x, [0.5])
    assert belief.mean() == pytest.approx(mean, rel=1e-9)
    assert belief.variance() == pytest.approx(truth.expect(lambda x: (x - mean) ** 2, [0.5]), 1e-9)
    assert belief.standard_deviation() ** 2 == pytest.approx(belief.variance())


def test_tails_match_brute_force(case):
    belief, truth = case
    for x in [-np.inf, -3, 0, 0.05, 0.2, 1, 2.5, 7.5, np.inf]:
        assert belief.cdf(x) == pytest.approx(truth.cdf(x), rel=1e-10, abs=1e-15)
        assert belief.ccdf(x) == pytest.approx(1 - truth.cdf(x), abs=1e-13)


def test_a_quantile_is_the_first_point_to_reach_its_level(case):
    belief, truth = case
    for level, x in zip(LEVELS, belief.icdf(LEVELS), strict=True):
        assert truth.cdf(x) >= level * (1 - 1e-9)
        assert truth.cdf(x - 1e-7 * abs(x) - 1e-200) < level
        assert belief.icdf(level) == pytest.approx(x, rel=1e-12)
    np.testing.assert_allclose(belief.iccdf(1 - LEVELS[1:]), belief.icdf(LEVELS[1:]), rtol=1e-11)
    assert (belief.icdf(0), belief.icdf(1)) == belief.support()


def test_densities_match(case):
    belief, truth = case
    x = np.array([-2.1, 0.01, 0.3, 1, 2.5, 7])
    if truth.densities:
        expected = sum(weight * law.pdf(x) for weight, law in truth.densities)
        np.testing.assert_allclose(belief.pdf(x), expected, rtol=1e-10)
    if len(truth.p):
        np.testing.assert_allclose(belief.pmf(truth.values[:40]), truth.p[:40], rtol=1e-10)
        assert belief.pmf(0.123456) == 0


def test_nothing_is_likelier_than_the_mode(case):
    belief, truth = case
    if isinstance(belief, pw.Draws):
        assert 0.5 < belief.mode() < 1.5  # Gamma(3, rate=2) peaks at 1
        return
    height = belief.pmf if len(truth.p) else belief.pdf
    rivals = belief.icdf(np.linspace(0.001, 0.999, 999))
    assert height(belief.mode()) >= height(rivals).max() * (1 - 1e-12)


def test_no_interval_is_shorter_than_the_hdi(case):
    belief, truth = case
    low, high = belief.hdi(0.9)
    assert truth.cdf(high + 1e-12) - truth.cdf(low - 1e-12) >= 0.9 - 1e-7
    starts = np.linspace(1e-9, 0.1 - 1e-9, 201)
    rivals = belief.icdf(starts + 0.9) - belief.icdf(starts)
    assert high - low <= rivals.min() * (1 + 1e-7)


def test_the_hdr_holds_its_mass_in_no_more_room(case):
    belief, truth = case
    region, (low, high) = belief.hdr(0.9), belief.hdi(0.9)
    assert sum(truth.cdf(b + 1e-12) - truth.cdf(a - 1e-12) for a, b in region) >= 0.9 - 1e-7
    assert sum(b - a for a, b in region) <= (high - low) * 1.05


def test_samples_follow_the_belief(case):
    belief, truth = case
    draws = belief.sample(4000, rng=1)
    assert np.array_equal(draws, belief.sample(4000, rng=1))
    for x in belief.icdf([0.1, 0.5, 0.9]):
        assert np.mean(draws <= x) == pytest.approx(truth.cdf(x), abs=0.03)


def test_scipy_sees_the_same_distribution(case):
    belief, truth = case
    law = belief.to_scipy()
    assert law.cdf(1.0) == pytest.approx(truth.cdf(1.0), rel=1e-9)
    assert law.mean() == pytest.approx(belief.mean(), rel=1e-9)


@pytest.mark.parametrize(
    "question",
    [
        lambda b: b.mean(),
        lambda b: b.variance(),
        lambda b: b.median(),
        lambda b: b.mode(),
        lambda b: b.cdf(0.4),
        lambda b: b.interval()[1],
        lambda b: b.hdi()[1],
    ],
)
def test_a_batch_answers_as_its_members_do(case, question):
    belief, _ = case
    batch = belief.broadcast_to((2, 3))
    answers = question(batch)
    assert answers.shape == (2, 3)
    np.testing.assert_allclose(answers, question(belief), rtol=1e-7)
    assert question(batch[1, 2]) == pytest.approx(question(belief), rel=1e-7)
    assert question(batch[:0]).shape == (0, 3)
    assert batch.sample(4, rng=0).shape == (4, 2, 3)


def test_each_member_may_be_asked_about_many_points(case):
    belief, _ = case
    batch, levels = belief.broadcast_to((2, 1)), np.linspace(0.1, 0.9, 12).reshape(3, 1, 4)
    points = np.broadcast_to(belief.icdf(levels), (3, 2, 4))
    np.testing.assert_allclose(batch.icdf(levels), points, rtol=1e-12)
    np.testing.assert_allclose(batch.cdf(points), belief.cdf(points), rtol=1e-12)
    np.testing.assert_allclose(batch.partial_means(points), belief.partial_means(points), 1e-9)


def test_beliefs_are_immutable_values(case):
    belief, _ = case
    with pytest.raises(AttributeError):
        belief.anything = 1
    assert len(repr(belief)) < 120
    assert pickle.loads(pickle.dumps(belief)).mean() == belief.mean()
    assert copy.deepcopy(belief).median() == belief.median()
