"""A quick slice of the full sweep."""

import pytest

from tests.reference.sweep import FAMILIES, allowed, sweep


@pytest.mark.parametrize("family", FAMILIES)
def test_errors_stay_within_the_promise(family):
    worst = sweep(family, points=20, seed=1)
    assert {"cdf", "expected loss"} <= worst.keys()
    for quantity, (error, place) in worst.items():
        assert error <= allowed(quantity), f"{quantity} of {place}"
