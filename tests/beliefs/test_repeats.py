"""Rows that repeat are found, whatever their bits."""

import numpy as np
import pytest

from priorwise.numerics.repeats import Register

AWKWARD = [0.0, -0.0, 1.0, -1.0, 5e-324, np.inf, np.nan, *2.0 ** np.arange(-40, 40)]


@pytest.mark.parametrize("width", [1, 2, 5])
def test_rows_get_the_same_number_just_when_they_are_equal(width):
    rng = np.random.default_rng(width)
    for size in rng.integers(1, 300, 400):
        rows = np.where(rng.random((size, width)) < 0.5, rng.choice(AWKWARD, (size, width)), 0.0)
        numbers, examples = Register(width).numbers(list(rows.T))
        assert rows[examples][numbers].tobytes() == rows.tobytes()
        assert len(examples) == len({row.tobytes() for row in rows})
