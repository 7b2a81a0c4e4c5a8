"""Sweep the families against python-flint: ``python -m tests.reference.sweep [POINTS [NAME...]]``.

Shapes and counts run from 1e-3 to 1e12, at seeded random points and at round ones. Each
is asked alone and inside a large batch, and the worse of the two errors counts.
"""

import math
import sys
from collections import defaultdict

import numpy as np
from flint import arb

import priorwise as pw
from tests.reference.laws import FAMILIES

ROUND = [1e-3, 0.1, 0.5, 1, 2, 3, 10, 39, 40, 100, 1000, 9092, 1e4, 1e5, 1e6, 1e8, 1e9, 1e12]
USUAL_LEVELS = [0.001, 0.025, 0.1, 0.5, 0.9, 0.975, 0.999]
FAR_LEVELS = [1e-12, 1e-6, 1 - 1e-6, 1 - 1e-12]
BATCH = (500,)


def relative(ours, truth):
    return abs(float((ours - truth) / truth)) if abs(float(truth)) > 1e-290 else abs(ours)


def errors_at(law, belief, level):
    """Each quantity's error at the belief's own quantile, with the error allowed."""

    def first(value):
        return float(np.ravel(value)[0])

    x = first(belief.icdf(level))
    low, high = belief.support()
    if not (first(low) <= x < min(first(high), law.reach)) or (law.density and abs(x) < 1e-290):
        return {}  # the quantile is too near an edge to be a float, or too far out to sum
    point, (below, above) = arb(x), law.tails(arb(x))
    found = {
        "cdf": max(relative(first(belief.cdf(x)), below), relative(first(belief.ccdf(x)), above))
    }
    excess = below - level if level < 0.5 else 1 - arb(level) - above
    if law.density:
        usual = level in USUAL_LEVELS and all(0.5 <= shape <= 1e8 for shape in law.shapes)
        found["usual quantile" if usual else "quantile"] = abs(
            float(excess / law.density(point) / point)
        )
    else:
        before = law.tails(point - law.gap)[0] if x or law.gap < 1 else 0
        slack = 1e-9 * min(level, 1 - level)
        found["quantile"] = float(not (excess > -slack and before - level < slack))
    loss = pw.LinearLoss(under=level, over=1 - level)
    truth = (point - law.mean) * excess + law.lean(point)
    found["expected loss"] = relative(first(pw.expected_loss(belief, loss, x)), truth)
    if not law.density or abs(float(excess)) < 1e-6 * min(level, 1 - level):
        found["least loss"] = relative(first(pw.decide(belief, loss).expected_loss), truth)
    return found


def described(belief):
    """With every digit, unless it holds tables."""
    given = belief.arguments()
    if "components" in given:
        return f"{given['components']} weighted {given['weights']}"
    return repr(belief) if any(map(np.ndim, given.values())) else str(given)


def allowed(quantity):
    return 1e-12 if quantity == "usual quantile" else 1e-9


def sizes(rng):
    """A function that draws a shape or a count."""
    return lambda: float(rng.choice(ROUND) if rng.random() < 0.4 else 10 ** rng.uniform(-3, 12))


def sweep(family, points, seed=0):
    """The worst error of each quantity, with where it was."""
    rng, worst = np.random.default_rng(seed), defaultdict(lambda: (0.0, ""))
    for _ in range(points):
        law = family(sizes(rng))
        level = float(rng.choice(USUAL_LEVELS if rng.random() < 0.7 else FAR_LEVELS))
        for belief in (law.belief, law.belief.broadcast_to(BATCH)):
            for quantity, error in errors_at(law, belief, level).items():
                place = f"{described(law.belief)} at {level}"
                worst[quantity] = max(
                    worst[quantity], (math.inf if error != error else error, place)
                )
    return dict(worst)


def main():
    points, failed = int(sys.argv[1]) if len(sys.argv) > 1 else 1000, False
    for family in [f for f in FAMILIES if f.__name__ in sys.argv[2:]] or FAMILIES:
        for quantity, (error, place) in sorted(sweep(family, points).items()):
            verdict = "ok" if error <= allowed(quantity) else "FAILED"
            failed |= verdict != "ok"
            print(
                f"{family.__name__:22} {quantity:15} {error:8.1e} {verdict:6} {place}", flush=True
            )
    sys.exit(failed)


if __name__ == "__main__":
    main()
