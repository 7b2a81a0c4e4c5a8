"""Arms against a control."""

import numpy as np
import pytest
from scipy import integrate, stats

import priorwise as pw

LEVELS = [0.5, 0.025, 0.975]


def ratios(contrast, place=1):
    return 1 + np.array(contrast[1:])[:, place]


def chance_of_ratio_below(arm, control, ratio):
    def given(level):
        x = control.ppf(np.maximum(level, 1e-20))
        return np.where(x > 0, arm.cdf(ratio * x), arm.sf(ratio * x))

    cuts = np.unique([0, 1, *control.cdf([0, arm.support()[1] / ratio, arm.median() / ratio])])
    return integrate.tanhsinh(given, cuts[:-1], cuts[1:], atol=1e-13, minlevel=5).integral.sum()


@pytest.mark.parametrize(
    "arms",
    [
        pw.Beta([8503, 8280], [36199, 37211]),
        pw.Beta([3, 900], [98, 30000]),
        pw.Beta([900, 0.5], [30000, 10.5]),
        pw.Beta([95, 99], [6, 2]),
        pw.Beta([1, 1], [1, 1]),
        pw.Gamma([0.5, 30], rate=[2, 9]),
        pw.BetaPrime([20, 30], [15, 0.8], [1, 2]),
        pw.Normal([3.2, -1], [1, 2]),
        pw.Normal([3.2, -4], [1, 0.01]),
        pw.StudentT([2, 40], [100, 103], [1, 2]),
    ],
    ids=repr,
)
def test_lift_is_a_quantile_of_the_ratio(arms):
    control, arm = (belief.to_scipy() for belief in arms)
    reached = [chance_of_ratio_below(arm, control, r) for r in ratios(pw.against_control(arms, 0))]
    assert reached == pytest.approx(LEVELS, abs=1e-8)


def test_the_ratio_of_two_uniforms_held_in_other_ways():
    for arms in (pw.Grid([0, 1], np.ones((2, 2))), [pw.Beta(1, 1), pw.Grid([0, 1], [1, 1])]):
        assert ratios(pw.against_control(arms, 0)) == pytest.approx([1, 0.05, 20], rel=1e-5)


def test_a_shared_mixture_mixes_the_ratio():
    parts, weights = pw.Beta([[20, 30], [30, 40]], [[90, 10], [90, 12]]), [0.3, 0.7]
    contrast = pw.against_control(pw.Mixture(parts, weights, shared=True), 0)
    laws = [(parts[1, j].to_scipy(), parts[0, j].to_scipy()) for j in range(2)]

    def below(ratio):
        return np.dot(weights, [chance_of_ratio_below(*pair, ratio) for pair in laws])

    assert [below(r) for r in ratios(contrast)] == pytest.approx(LEVELS, abs=1e-8)
    assert contrast.p_beats_control[1] == pytest.approx(1 - below(1), abs=1e-9)


def test_listed_values():
    joint = pw.against_control(pw.Draws([[1, 2, 4], [2, 2, 12]]), 0)
    assert np.array(joint)[:, 1] == pytest.approx([5 / 6, 1, 0, 2])
    independent = pw.against_control(pw.Discrete([[1, 2, 4], [2, 2, 12]]), 0)
    assert np.array(independent)[:, 1] == pytest.approx([2 / 3, 1, -0.5, 11])


def test_beating_the_control_is_not_being_best():
    a = np.array([[1.0, 2, 5], [3, 1, 4]])
    expect = np.array([[np.nan, 2 / 3, 5 / 6], [3 / 7, 1 / 5, np.nan]])
    higher = pw.against_control(pw.Beta(a, 1), [0, -1])
    lower = pw.against_control(pw.Beta(a, 1), [0, 2], lower_is_better=True)
    np.testing.assert_allclose(higher.p_beats_control, expect, atol=1e-9)
    np.testing.assert_allclose(lower.p_beats_control, 1 - expect, atol=1e-9)
    np.testing.assert_array_equal(higher.lift, lower.lift)
    np.testing.assert_array_equal(np.isnan(higher.lift), np.isnan(expect))


def test_no_lift_over_a_control_that_may_not_be_positive():
    contrast = pw.against_control(pw.Normal([[3.0, 4], [3.1, 4], [-9, 4]], 1), 0)
    assert np.isnan(contrast.lift[:, 1]).tolist() == [True, False, True]
    assert contrast.p_beats_control[0, 1] == pytest.approx(stats.norm.cdf(0.5**0.5), abs=1e-9)


@pytest.mark.parametrize("index", [2, -3, 0.5, [0, 1, 0]])
def test_bad_control(index):
    with pytest.raises(pw.InputError, match="control_index"):
        pw.against_control(pw.Beta(np.ones((2, 2)), 1), index)


def test_an_arm_centred_on_zero_loses_everything_at_the_median():
    contrast = pw.against_control(pw.StudentT(9, [8, 0], 1), 0)
    assert contrast.lift[1] == pytest.approx(-1, abs=1e-9)
    assert contrast.lift_low[1] + contrast.lift_high[1] == pytest.approx(-2, abs=1e-7)
