"""Arms with mass nearer to 0 or 1 than floats resolve.

A Beta(a, 1) has the cdf x^a, so among several the largest is arm i with chance aᵢ/Σa.
"""

import numpy as np
import pytest
from scipy.special import gamma, gammainc, gammaincc

import priorwise as pw

SHAPES = [1e-3, 0.02, 0.1, 0.6]


def near(expected):
    return pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("cost", [1.5, 1e3])
def test_two_arms_share_a_cost(shape, cost):
    a, costs = np.array([shape, 3 * shape, 5]), [0.3, 0.3, cost]
    assert pw.compare(pw.Beta(a, 1), costs=costs).p_best == near([0.25, 0.75, 0])
    assert pw.compare(pw.Beta(1, a), True, costs).p_best == near([0.25, 0.75, 0])
    assert pw.compare(pw.Beta(1, a), costs=costs).p_best == near([0.75, 0.25, 0])


@pytest.mark.parametrize("shape", SHAPES)
def test_mixtures(shape):
    first, second = shape * np.array([[1, 7], [2, 30]])
    wins = np.array([0.6, 0.4]) @ (first[:, None] / (first[:, None] + second)) @ [0.1, 0.9]
    weights = [[0.6, 0.4], [0.1, 0.9]]
    at_zero, at_one = pw.Beta([first, second], 1), pw.Beta(1, [first, second])
    assert pw.compare(pw.Mixture(at_zero, weights)).p_best[0] == near(wins)
    assert pw.compare(pw.Mixture(at_one, weights)).p_best[1] == near(wins)


@pytest.mark.parametrize("shape", SHAPES)
def test_families_differ(shape):
    # For X ~ Gamma(s) and the cdf min(x, 1)^a: P(X wins) = E[X^a; X < 1] + P(X > 1).
    a = 2 * shape
    wins = gamma(shape + a) / gamma(shape) * gammainc(shape + a, 1) + gammaincc(shape, 1)
    assert pw.compare([pw.Gamma(shape, rate=1), pw.Beta(a, 1)]).p_best[0] == near(wins)


def test_a_pole_beats_an_atom_on_it():
    spiked = pw.Mixture([pw.Discrete([0]), pw.Beta(0.002, 1)], [0.5, 0.5])
    assert pw.compare([spiked, pw.Beta(0.006, 1)]).p_best[0] == near(0.5 * 0.25)
    assert pw.compare([spiked, pw.Discrete([0])]).p_best[0] == near(0.75)


def test_only_some_experiments_are_crowded():
    arms = pw.Beta([[1e-3, 3e-3, 1], [2, 6, 1], [1e-3, 4e-3, 1]], 1)
    race = pw.compare(arms, costs=[0, 0, 2])
    assert race.p_best[:, 0] == near([0.25, 0.25, 0.2])
    size = arms.a[:, :2].sum(axis=1)
    assert race.expected_loss[:, 0] == pytest.approx(size / (size + 1) - arms.mean()[:, 0])
