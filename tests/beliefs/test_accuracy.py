"""A quick slice of the full sweep."""

import numpy as np
import pytest

import priorwise as pw
from tests.reference.laws import FAMILIES
from tests.reference.sweep import allowed, sizes, sweep


@pytest.mark.parametrize("family", FAMILIES)
def test_errors_stay_within_the_promise(family):
    worst = sweep(family, points=20, seed=1)
    assert {"cdf", "expected loss"} <= worst.keys()
    for quantity, (error, place) in worst.items():
        assert error <= allowed(quantity), f"{quantity} of {place}"


@pytest.mark.parametrize("family", FAMILIES)
def test_points_far_from_a_belief_get_consistent_answers(family):
    powers = 10 ** np.r_[-300.0, -100, -30:30:2.74, 100]
    x, size = np.unique(np.r_[-powers, 0, powers, 1, 1 - powers]), sizes(np.random.default_rng(3))
    for _ in range(8):
        belief = family(size).belief
        assert belief.cdf(x) + belief.ccdf(x) == pytest.approx(1, abs=1e-9)
        surplus, shortfall = belief.partial_means(x)
        scale = surplus + shortfall + abs(belief.mean())
        assert (abs(surplus - shortfall - (x - belief.mean())) <= 1e-9 * scale).all()


def test_a_needle_has_no_mass_far_below_it():
    needles = pw.Beta(np.linspace(8e11, 9e11, 50), 2.05889e6 + 0.1)
    assert not needles.cdf(3.582449235610067e-14).any()
