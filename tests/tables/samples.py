"""One table that every model can be learned from, and the options for each."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

COINS = {
    "fair": {"red": 0.4, "green": 0.3, "blue": 0.3},
    "bent": {"red": 0.1, "green": 0.1, "blue": 0.8},
}

MODELS = {
    "yes/no": {"outcome": "bought"},
    "success": {"outcome": "colour", "success": "red"},
    "binomial": {"outcome": "clicks", "trials": "views"},
    "poisson": {"outcome": "clicks", "exposure": "hours"},
    "exponential": {"outcome": "hours", "event": "bought"},
    "normal": {"outcome": "far"},
    "estimates": {"outcome": "far", "se": "hours"},
    "revenue": {"outcome": "spend"},
    "count": {"outcome": "clicks", "model": "count"},
    "categorical": {"outcome": "colour"},
    "hypotheses": {"outcome": "colour", "hypotheses": COINS},
    "frequencies": {"outcome": "hours", "count": "views"},
    "draws": {"outcome": "hours", "draws": True},
}


def everything(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    views, bought = rng.integers(1, 30, rows), rng.random(rows) < 0.3
    return pl.DataFrame(
        {
            "shop": rng.choice(["NA", "007", "b"], rows),
            "week": rng.choice([2, 10], rows),
            "bought": bought,
            "views": views.astype(np.int32),
            "clicks": rng.binomial(views, 0.2).astype(np.int32),
            "hours": rng.gamma(2, 3, rows),
            "far": rng.normal(1e9, 1, rows),
            "spend": bought * rng.gamma(2, 20, rows),
            "colour": rng.choice(["red", "green", "blue"], rows),
        }
    )


def assert_same(first, second, tolerance=1e-11):
    assert_frame_equal(first, second, rel_tol=tolerance, abs_tol=0, check_dtypes=False)


def tolerance_of(model):
    """A value near 1e9 is itself held to 1e-7, which limits its spread of 1."""
    return 1e-6 if model == "normal" else 1e-11
