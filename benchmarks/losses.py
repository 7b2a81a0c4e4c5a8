"""The remaining losses and beliefs: windows, linex, custom, matrices, draws, categories."""

import numpy as np
from scipy import integrate, optimize, special
from scipy.optimize import elementwise

import priorwise as pw
from benchmarks.harness import PLAIN, Race, relative_error


def formula_races(rng, size, label):
    a, b = 1 + 10 ** rng.uniform(-1, 4, (2, size))
    rows = min(size, 50_000)
    p, q, radius = a[:rows], b[:rows], 0.002

    def window():
        def slope(x, a, b):
            ratios = (x - radius) / (x + radius), (1 - x + radius) / np.maximum(1 - x - radius, 0)
            return np.tanh((a - 1) * np.log(ratios[0]) + (b - 1) * np.log(ratios[1]))

        with np.errstate(divide="ignore"):
            x = elementwise.find_root(slope, (radius, 1 - radius + 1e-17), args=(p, q)).x
        return x, 1 - special.betainc(p, q, np.minimum(x + radius, 1)) + special.betainc(
            p, q, x - radius
        )

    def linex():
        action = -np.log(special.hyp1f1(p, p + q, -3.0)) / 3
        return action, 3 * (p / (p + q) - action)

    def gamma_linex():
        action = a * np.log1p(3 / b) / 3
        return action, 3 * (a / b - action)

    def first(ours, theirs):
        return relative_error(
            ours[0], np.where(np.isnan(theirs[0]), ours[0][: len(theirs[0])], theirs[0])
        )

    def ours(belief, loss):
        return lambda: pw.decide(belief(), loss)[:2]

    def beta():
        return pw.Beta(a, b)

    share = rows / size
    yield Race(
        f"Beta: zero-one, {label}",
        ours(beta, pw.ZeroOneLoss()),
        "NumPy",
        lambda: [(a - 1) / (a + b - 2)],
        PLAIN,
        first,
    )
    yield Race(
        f"Beta: zero-one(0.002), {label}",
        ours(beta, pw.ZeroOneLoss(radius)),
        "find_root",
        window,
        2,
        first,
        share,
    )
    yield Race(
        f"Beta: linex, {label}", ours(beta, pw.LinexLoss(3)), "hyp1f1", linex, PLAIN, first, share
    )
    yield Race(
        f"Gamma: linex, {label}",
        ours(lambda: pw.Gamma(a, rate=b), pw.LinexLoss(3)),
        "NumPy",
        gamma_linex,
        PLAIN,
        first,
    )

    chances, costs = rng.dirichlet(np.ones(4), size), rng.uniform(0, 9, (5, 4))
    matrix = pw.LossMatrix(
        {f"act {i}": dict(zip("abcd", row, strict=True)) for i, row in enumerate(costs)}
    )

    def by_product():
        losses = chances @ costs.T
        return matrix.actions[losses.argmin(axis=1)], losses.min(axis=1)

    yield Race(
        f"Discrete: loss matrix, {label}",
        ours(lambda: pw.Discrete(list("abcd"), chances), matrix),
        "NumPy",
        by_product,
        PLAIN,
        lambda ours, theirs: relative_error(ours[1], theirs[1]),
    )


def custom_race(rng):
    a, b = 10 ** rng.uniform(0.3, 3, (2, 100))

    def cost(action, truth):
        return np.where(action < truth, 4 * (truth - action), 30 * (action - truth) ** 2)

    def one(a, b):
        log_norm, ends = special.betaln(a, b), special.betaincinv(a, b, [1e-13, 1 - 1e-13])

        def risk(action):
            def weighted(x):
                return cost(action, x) * np.exp(
                    (a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - log_norm
                )

            return integrate.quad(weighted, *ends, points=[action], epsrel=1e-10)[0]

        return optimize.minimize_scalar(risk, bounds=ends, options={"xatol": 1e-8}).fun

    return Race(
        "Beta: custom loss, 100",
        lambda: pw.decide(pw.Beta(a, b), pw.CustomLoss(cost)).expected_loss,
        "quad, one valley only",
        lambda: [one(*shapes) for shapes in zip(a[:20], b[:20], strict=True)],
        error=relative_error,
        share=0.2,
    )


def draws_race(rng):
    draws = rng.gamma(3, size=(1000, 4001))

    def peer():
        action = np.quantile(draws, 0.9, axis=1, method="inverted_cdf")
        miss = action[:, None] - draws
        return action, np.maximum(miss, -9 * miss).mean(axis=1)

    def ours():
        return pw.decide(pw.Draws(draws), pw.LinearLoss(under=9, over=1))[:2]

    return Race("Draws: linear, 1e3 × 4e3", ours, "NumPy", peer, PLAIN, relative_error)


def categories_race(rng):
    counts = rng.poisson(rng.gamma(0.3, 50, (1000, 1000)))

    def ours():
        model = pw.CategoricalModel(range(1000)).update(counts=dict(enumerate(counts.T)))
        return model.posterior.interval()

    def peer():
        alpha = counts + 1.0
        rest = alpha.sum(axis=1, keepdims=True) - alpha
        return [special.betaincinv(alpha, rest, level) for level in (0.025, 0.975)]

    return Race("Categorical intervals, 1e3 × 1e3", ours, "betaincinv", peer, 2, relative_error)


def races():
    rng = np.random.default_rng(9)
    yield from formula_races(rng, 1000, "1e3")
    yield from formula_races(rng, 1_000_000, "1e6")
    yield custom_race(rng)
    yield draws_race(rng)
    yield categories_race(rng)
