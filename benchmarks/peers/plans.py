"""The worth of more data: list the likely outcomes of a size, and decide after each.

Twelve sizes are tried, and then a local search, which ignores any steps in the curve.
As a module it is the command line's peer, with arguments ``JOB MODEL [QUESTION] DATA OUTPUT``.
"""

import sys

import numpy as np
import polars as pl
from scipy import special

from benchmarks.peers import laws
from benchmarks.peers.rows import MODELS, UNDER, belief, beside

LARGEST = 50_000
LEVELS = (np.arange(400) + 0.5) / 400
EVEN = np.full(len(LEVELS), 1 / len(LEVELS))
# The price of an observation, as a share of the loss that perfect information would save.
PRICE = 2e-5


def likely_counts(mean, variance, most=np.inf):
    reach = 8 * np.sqrt(variance) + 8
    return np.arange(max(np.floor(mean - reach), 0), min(mean + reach, most) + 0.5)


def likely_successes(law, more):
    return likely_counts(more * law.mean, more * (law.mean + more * law.variance), more)


def after_trials(law, more):
    hits = likely_successes(law, more)
    later = laws.Beta(law.a + hits, law.b + more - hits)
    return special.softmax(later.log_norm - special.betaln(hits + 1, more - hits + 1)), later


def after_exposure(law, more):
    hits = likely_counts(more * law.mean, more * (law.mean + more * law.variance))
    later = laws.Gamma(law.shape + hits, law.rate + more)
    return special.softmax(later.log_norm + hits * np.log(more) - special.gammaln(hits + 1)), later


def after_lifetimes(law, more):
    share = special.betaincinv(law.shape, more, LEVELS)
    return EVEN, laws.Gamma(law.shape + more + 0 * share, law.rate / share)


def after_values(law, more):
    count, squares = law.df + 1, law.scale**2 * law.df * (law.df + 1)
    t = special.stdtrit(law.df, LEVELS)[:, None]
    rest = special.betaincinv(count / 2, (more - 1) / 2, LEVELS[10::20])
    squares, size = squares * (1 + t * t / law.df) / rest, count + more
    centres = law.loc + law.scale * np.sqrt(more / size) * t + 0 * rest
    later = laws.Student(size - 1, centres.ravel(), np.sqrt(squares.ravel() / (size * (size - 1))))
    return np.full(centres.size, 1 / centres.size), later


def after_estimates(law, more):
    """Each is as precise as a typical one of the six so far."""
    left = 6 / (6 + more)
    centres = law.loc + law.scale * np.sqrt(1 - left) * special.ndtri(LEVELS)
    return EVEN, laws.Normal(centres, law.scale * np.sqrt(left) + 0 * centres)


def after_listed(law, more):
    hits, held = likely_successes(law, more)[:, None], law.p > 1e-16
    points = law.points[held.argmax() : len(held) - held[::-1].argmax()]
    points = law.points if len(points) < 2 else points
    logs = hits * np.log(points) + (more - hits) * np.log1p(-points)
    logs += np.log(law.p[np.searchsorted(law.points, points)])
    evidence = special.logsumexp(logs, axis=1, keepdims=True)
    p = special.softmax(evidence - special.betaln(hits + 1, more - hits + 1))
    return p[:, 0], laws.Listed(points, np.exp(logs - evidence))


def after_mixture(law, more):
    hits = likely_successes(law, more)
    later = [laws.Beta(part.a + hits, part.b + more - hits) for part in law.parts]
    weights = zip(np.log([law.w, 1 - law.w]), law.parts, later, strict=True)
    first, second = (weight + new.log_norm - old.log_norm for weight, old, new in weights)
    p = special.softmax(np.logaddexp(first, second) - special.betaln(hits + 1, more - hits + 1))
    return p, laws.TwoBetas(special.expit(first - second), *later[0].values, *later[1].values)


FUTURES = {
    "binomial": after_trials,
    "poisson": after_exposure,
    "exponential": after_lifetimes,
    "normal": after_values,
    "estimates": after_estimates,
    "listed prior": after_listed,
    "mixture prior": after_mixture,
    "grid prior": after_listed,
}


def singly(law):
    if isinstance(law, laws.Listed):
        return [laws.Listed(law.points, p) for p in law.p]
    return [type(law)(*values) for values in zip(*law.values, strict=True)]


def risk(law, model, question):
    return laws.QUESTIONS[question](law, *MODELS[model][2:], UNDER)[1]


def price(rows, model, question):
    """A price at which the typical group should gather a few thousand more."""
    typical = np.mean(risk(belief(rows, model)[1], model, question))
    return float(f"{PRICE * typical:.0e}")


def best_net(worth, cost, most=np.inf):
    """No data can be worth more than ``most``."""
    from scipy import optimize

    def lost(log_size):
        more = round(np.exp(log_size))
        return cost * more - worth(more)

    logs = np.linspace(np.log(3), np.log(np.clip(most / cost, 30, LARGEST)), 12)
    top = np.clip(np.argmin([lost(size) for size in logs]), 1, len(logs) - 2)
    bounds = logs[top - 1], logs[top + 1]
    return max(0, -optimize.minimize_scalar(lost, bounds=bounds, options={"xatol": 0.02}).fun)


def plan(rows, model, question, cost):
    def net(law):
        def worth(more):
            p, later = FUTURES[model](law, more)
            return now - p @ risk(later, model, question)

        now = np.sum(risk(law, model, question))
        return best_net(worth, float(cost), now)

    groups, law = belief(rows, model)
    return beside(groups, [net(one) for one in singly(law)])


def plan_square(rows, model, cost):
    groups, law = belief(rows, model)
    sizes = {
        "binomial": lambda: law.a + law.b,
        "poisson": lambda: law.rate,
        "exponential": lambda: law.shape + 1,
        "normal": lambda: law.df + 1,
        "estimates": lambda: 6,
    }
    variance, size, cost = law.variance, sizes[model](), float(cost)
    more = np.rint(np.sqrt(variance * size / cost) - size).clip(0)
    worth = variance * more / (more + size)
    return beside(groups, variance, more, worth, worth - cost * more)


def plan_arms(rows, model, cost):
    """The expected larger of two future means, from their sorted lists."""

    def net(*arms):
        def worth(more):
            futures = [FUTURES[model](arm, more) for arm in arms]
            (p, first), (q, second) = ((p, later.mean) for p, later in futures)
            order = np.argsort(second)
            q, second = q[order], second[order]
            below = np.searchsorted(second, first)
            mass, moment = (np.r_[0, np.cumsum(v)] for v in (q, q * second))
            larger = p @ (first * mass[below] + moment[-1] - moment[below])
            return larger - max(p @ first, moment[-1])

        return best_net(worth, 2 * float(cost))

    groups, law = belief(rows, model, by=("group", "arm"))
    each = singly(law)
    return beside(groups[::2], [net(*arms) for arms in zip(each[::2], each[1::2], strict=True)])


def plan_matrix(rows, cost):
    """Five hypotheses about a rate, and a table of costs."""
    from benchmarks.peers.verbs import COSTS, SHARES, hypotheses

    def net(p):
        def worth(more):
            chances, later = after_listed(laws.Listed(SHARES, p), more)
            columns = np.searchsorted(SHARES, later.points)
            return (COSTS @ p).min() - chances @ (later.p @ COSTS[:, columns].T).min(axis=1)

        return best_net(worth, float(cost))

    groups, logs = hypotheses(rows)
    return beside(groups, [net(p) for p in special.softmax(logs, axis=1)])


if __name__ == "__main__":
    job, *settings, data, output = sys.argv[1:]
    globals()[job](pl.scan_csv(data), *settings).write_parquet(output)
