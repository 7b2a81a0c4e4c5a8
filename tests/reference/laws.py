"""Each family beside its exact quantities in python-flint, at parameters drawn by ``size()``."""

import math
from dataclasses import dataclass

from flint import arb

import priorwise as pw
from tests.reference import make_cases as exact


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
    gap: float = 1
    """No two of a discrete belief's values are closer."""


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


def listed(belief, values, weights):
    total = sum(map(arb, weights))
    atoms = [(arb(value), weight / total) for value, weight in zip(values, weights, strict=True)]
    mean = sum(value * p for value, p in atoms)
    return Law(
        belief,
        lambda x: (
            sum((p for value, p in atoms if value <= x), arb(0)),
            sum((p for value, p in atoms if value > x), arb(0)),
        ),
        mean,
        lambda x: sum((mean - value) * p for value, p in atoms if value <= x),
        gap=1e-30,
    )


def discrete(size):
    values, weights = ([size() for _ in range(40)] for _ in range(2))
    return listed(pw.Discrete(values, weights), values, weights)


def draws(size):
    centre = size()
    values = [centre + math.log(size()) for _ in range(201)]
    return listed(pw.Draws(values), values, [1.0] * len(values))


def grid(size):
    points = sorted({size() for _ in range(30)})
    heights = [size() for _ in points]
    cells = [
        tuple(map(arb, (*points[i : i + 2], *heights[i : i + 2]))) for i in range(len(points) - 1)
    ]

    def moment(power, low, high):
        """∫ θ^power·height from low to high, where the height is a straight line in each cell."""
        total = arb(0)
        for start, end, first, second in cells:
            a, b, slope = max(start, low), min(end, high), (second - first) / (end - start)
            for degree, factor in enumerate([first - slope * start, slope], power + 1):
                total += factor * (b**degree - a**degree) / degree if a < b else 0
        return total

    def height(x):
        start, end, first, second = next(cell for cell in cells if x <= cell[1])
        return first + (second - first) * (x - start) / (end - start)

    low, high = arb(points[0]), arb(points[-1])
    area = moment(0, low, high)
    mean = moment(1, low, high) / area
    return Law(
        pw.Grid(points, heights),
        lambda x: (moment(0, low, x) / area, moment(0, x, high) / area),
        mean,
        lambda x: (mean * moment(0, low, x) - moment(1, low, x)) / area,
        lambda x: height(x) / area,
    )


def mixed(parts, size):
    weights = [math.pi + abs(math.log(size())) ** 3 for _ in parts]
    weights = [weight * 1.1**position for position, weight in enumerate(weights)]
    shares = [weight / sum(map(arb, weights)) for weight in weights]

    def average(quantity):
        return sum(share * quantity(part) for share, part in zip(shares, parts, strict=True))

    mean = average(lambda part: part.mean)
    return Law(
        pw.Mixture([part.belief for part in parts], weights),
        lambda x: tuple(average(lambda part, i=i: part.tails(x)[i]) for i in (0, 1)),
        mean,
        lambda x: average(lambda part: part.lean(x) + (mean - part.mean) * part.tails(x)[0]),
        parts[0].density and (lambda x: average(lambda part: part.density(x))),
        tuple(shape for part in parts for shape in part.shapes),
    )


def beta_mixture(size):
    return mixed([beta(size) for _ in range(3)], size)


def unlike_mixture(size):
    return mixed([gamma(size), beta_prime(size)], size)


def count_mixture(size):
    return mixed([poisson(size), negative_binomial(size)], size)


FAMILIES = [
    beta, gamma, beta_prime, student, normal, poisson, binomial, negative_binomial, beta_binomial,
    beta_negative_binomial, discrete, draws, grid, beta_mixture, unlike_mixture, count_mixture,
]  # fmt: skip
