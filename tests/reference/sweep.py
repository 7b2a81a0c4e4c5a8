"""Sweep every family against python-flint: ``python -m tests.reference.sweep [POINTS]``.

Shapes and counts run from 1e-3 to 1e12, at seeded random points and at round ones. Each
is asked alone and inside a large batch, and the worse of the two errors counts.
"""

import math
import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from flint import arb

import priorwise as pw
from tests.reference import make_cases as exact

ROUND = [1e-3, 0.1, 0.5, 1, 2, 3, 10, 39, 40, 100, 1000, 9092, 1e4, 1e5, 1e6, 1e8, 1e9, 1e12]
USUAL_LEVELS = [0.001, 0.025, 0.1, 0.5, 0.9, 0.975, 0.999]
FAR_LEVELS = [1e-12, 1e-6, 1 - 1e-6, 1 - 1e-12]
BATCH = (500,)


@dataclass
class Law:
    """A belief beside its exact tails, mean, and lean: E[mean − θ; θ ≤ x]."""

    belief: object
    tails: object
    mean: object
    lean: object
    density: object = None
    shapes: tuple = ()
    reach: float = math.inf


def density_at(law, u):
    return law.log_pdf(u).exp()


def beta(size):
    a, b = size(), size()
    law = exact.Beta(a, b)

    def logit(x):
        return (x / (1 - x)).log()

    return Law(
        pw.Beta(a, b),
        lambda x: exact.tails(law, logit(x)),
        law.mean,
        lambda x: density_at(law, logit(x)) / law.size,
        lambda x: density_at(law, logit(x)) / (x * (1 - x)),
        (a, b),
    )


def gamma(size):
    shape, rate = size(), size()
    law = exact.Gamma(shape, rate)
    return Law(
        pw.Gamma(shape, rate=rate),
        lambda x: exact.tails(law, x.log()),
        law.mean,
        lambda x: density_at(law, x.log()) / rate,
        lambda x: density_at(law, x.log()) / x,
        (shape,),
    )


def beta_prime(size):
    a, b = size(), 1 + size()
    law = exact.Beta(a, b)
    return Law(
        pw.BetaPrime(a, b),
        lambda x: exact.tails(law, x.log()),
        law.a / (law.b - 1),
        lambda x: density_at(law, x.log()) * (1 + x) / (law.b - 1),
        lambda x: density_at(law, x.log()) / x,
        (a, b),
    )


def student(size):
    df = 1 + size()
    square = exact.Beta(0.5, df / 2)

    def tails(x):
        outer = exact.tails(square, (x * x / df).log())[1] / 2
        return (outer, 1 - outer) if x < 0 else (1 - outer, outer)

    def density(x):
        return density_at(square, (x * x / df).log()) / abs(x)

    def lean(x):
        return density(x) * (df + x * x) / (arb(df) - 1)

    return Law(pw.StudentT(df), tails, arb(0), lean, density, (df,))


def normal(size):
    sigma = size()

    def tails(x):
        return tuple((side * x / sigma / arb(2).sqrt()).erfc() / 2 for side in (-1, 1))

    def density(x):
        return (-(x * x) / sigma / sigma / 2).exp() / (2 * arb.pi()).sqrt() / sigma

    return Law(pw.Normal(0, sigma), tails, arb(0), lambda x: density(x) * sigma * sigma, density)


def poisson(size):
    mu = size()
    return Law(
        pw.Poisson(mu),
        lambda k: exact.tails(exact.Gamma(k + 1, 1), arb(mu).log())[::-1],
        arb(mu),
        lambda k: ((k + 1) * arb(mu).log() - mu - (k + 1).lgamma()).exp(),
    )


def binomial(size):
    n, odds = math.ceil(size()), size() / size()
    p = arb(min(odds / (1 + odds), 1 - 1e-12))
    logit = (p / (1 - p)).log()
    return Law(
        pw.Binomial(n, float(p)),
        lambda k: exact.tails(exact.Beta(k + 1, n - k), logit)[::-1],
        n * p,
        lambda k: density_at(exact.Beta(k + 1, n - k), logit),
    )


def negative_binomial(size):
    r, mu = size(), size()
    logit = (arb(r) / mu).log()
    return Law(
        pw.NegativeBinomial(size=r, mu=mu),
        lambda k: exact.tails(exact.Beta(r, k + 1), logit),
        arb(mu),
        lambda k: density_at(exact.Beta(r, k + 1), logit) * (1 + arb(mu) / r),
    )


def beta_binomial(size):
    """Summed term by term, so its trials stop a little past where summing gives way."""
    n, a, b = min(math.ceil(size()), 12_000), size(), size()
    masses = [exact.beta_binomial_log_evidence(a, b, 0, n).exp()]
    for k in range(n):
        masses.append(masses[-1] * (n - k) * (arb(a) + k) / (k + 1) / (arb(b) + (n - k - 1)))
    mean = n * arb(a) / (arb(a) + b)

    def split(k):
        return int(float(k)) + 1

    return Law(
        pw.BetaBinomial(n, a, b),
        lambda k: (sum(masses[: split(k)]), sum(masses[split(k) :])),
        mean,
        lambda k: sum((mean - j) * mass for j, mass in enumerate(masses[: split(k)])),
    )


def beta_negative_binomial(size):
    """Summed term by term too, so its mean is kept within reach."""
    r, a = size(), 3 + size()
    b = max(min(size(), 30 * a / r), 1e-3)
    a = max(a, r * b / 30)
    size_, shape, other = arb(r), arb(a), arb(b)
    first = (shape + size_).lgamma() + (shape + other).lgamma() - shape.lgamma()
    masses = [(first - (shape + other + size_).lgamma()).exp()]
    mean = size_ * other / (shape - 1)

    def up_to(k):
        for j in range(len(masses) - 1, int(float(k))):
            masses.append(
                masses[j] * (size_ + j) * (other + j) / (j + 1) / (shape + other + size_ + j)
            )
        return masses[: int(float(k)) + 1]

    return Law(
        pw.BetaNegativeBinomial(size=r, a=a, b=b),
        lambda k: (below := sum(up_to(k)), 1 - below),
        mean,
        lambda k: sum((mean - j) * mass for j, mass in enumerate(up_to(k))),
        reach=50_000,
    )


FAMILIES = [
    beta, gamma, beta_prime, student, normal, poisson, binomial, negative_binomial, beta_binomial,
    beta_negative_binomial,
]  # fmt: skip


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
        before = law.tails(point - 1)[0] if x else 0
        slack = 1e-9 * min(level, 1 - level)
        found["quantile"] = float(not (excess > -slack and before - level < slack))
    loss = pw.LinearLoss(under=level, over=1 - level)
    truth = (point - law.mean) * excess + law.lean(point)
    found["expected loss"] = relative(first(pw.expected_loss(belief, loss, x)), truth)
    if not law.density or abs(float(excess)) < 1e-6 * min(level, 1 - level):
        found["least loss"] = relative(first(pw.decide(belief, loss).expected_loss), truth)
    return found


def allowed(quantity):
    return 1e-12 if quantity == "usual quantile" else 1e-9


def sweep(family, points, seed=0):
    """The worst error of each quantity, with where it was."""
    rng, worst = np.random.default_rng(seed), defaultdict(lambda: (0.0, ""))

    def size():
        return float(rng.choice(ROUND) if rng.random() < 0.4 else 10 ** rng.uniform(-3, 12))

    for _ in range(points):
        law = family(size)
        level = float(rng.choice(USUAL_LEVELS if rng.random() < 0.7 else FAR_LEVELS))
        for belief in (law.belief, law.belief.broadcast_to(BATCH)):
            for quantity, error in errors_at(law, belief, level).items():
                place = f"{law.belief.arguments()} at {level}"
                worst[quantity] = max(
                    worst[quantity], (math.inf if error != error else error, place)
                )
    return dict(worst)


def main():
    points, failed = int(sys.argv[1]) if len(sys.argv) > 1 else 1000, False
    for family in FAMILIES:
        for quantity, (error, place) in sorted(sweep(family, points).items()):
            verdict = "ok" if error <= allowed(quantity) else "FAILED"
            failed |= verdict != "ok"
            print(
                f"{family.__name__:22} {quantity:15} {error:8.1e} {verdict:6} {place}", flush=True
            )
    sys.exit(failed)


if __name__ == "__main__":
    main()
