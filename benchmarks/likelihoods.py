"""A user's own likelihood: Weibull lifetimes, of which some are censored."""

from functools import partial

import numpy as np
from scipy import optimize, special

import priorwise as pw
from benchmarks.harness import Race, relative_error

RANGES = {"shape": (0.3, 5.0), "life": (100.0, 5000.0)}
POINTS = 101


def weibull(shape, life, hours, failed):
    wear = (hours / life) ** shape
    return failed * np.log(shape * wear / hours) - wear


def ours(**rows):
    priors = {name: pw.Grid(ends, [1, 1]) for name, ends in RANGES.items()}
    return pw.CustomModel(weibull, priors).update(**rows).posterior["shape"].moments()


def on_a_grid(**rows):
    """Find the peak, and lay a grid over as many deviations as its curvature suggests."""

    def total(shape, life):
        return weibull(shape, life, **rows).sum(axis=-1)

    peak = optimize.minimize(lambda logs: -total(*np.exp(logs)), np.log([1.0, 1000.0]))
    reach = 8 * np.sqrt(np.diagonal(peak.hess_inv))
    shapes, lives = (
        np.linspace(*np.exp([top - far, top + far]).clip(*ends), POINTS)
        for top, far, ends in zip(peak.x, reach, RANGES.values(), strict=True)
    )
    p = special.softmax([total(shape, lives[:, None]) for shape in shapes]).sum(axis=1)
    return p @ shapes, p @ np.square(shapes - p @ shapes)


def races():
    rng = np.random.default_rng(3)
    for size in (30, 1000, 30_000):
        hours = 1000 * rng.weibull(1.8, size)
        rows = {"hours": hours.clip(max=1400), "failed": 1.0 * (hours < 1400)}
        name, peer = f"Two parameters of one's own, {size:,} rows", partial(on_a_grid, **rows)
        yield Race(name, partial(ours, **rows), "a NumPy grid", peer, error=relative_error)
