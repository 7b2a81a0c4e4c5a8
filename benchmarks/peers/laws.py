"""Distributions and decisions as SciPy's users would spell them.

Each works out only what it is asked, and imports no more than that needs.
"""

from functools import cached_property

import numpy as np
from scipy import special

MASS = 0.95
LINEX = 0.3


def lopsided(action, truth):
    """The custom loss."""
    return np.where(action < truth, 4 * (truth - action), 30 * (action - truth) ** 2)


def root(function, low, high, *args):
    from scipy.optimize import elementwise

    return elementwise.find_root(function, (low, high), args=args, tolerances={"xrtol": 1e-12}).x


class Law:
    """A family names its ``parameters``. Its ``lean(x)`` is E[mean − θ; θ ≤ x]."""

    parameters = ""

    def __init__(self, *values):
        self.values = values
        self.__dict__.update(zip(self.parameters.split(), values, strict=True))

    def summary(self):
        return [self.ppf(level) for level in (0.5, 0.025, 0.975)]

    def linear(self, under, over):
        x, total = self.ppf(under / (under + over)), under + over
        return x, (x - self.mean) * (total * self.cdf(x) - under) + total * self.lean(x)

    def threshold(self, at):
        below = self.cdf(at)
        return below < 5 * (1 - below), np.minimum(below, 5 * (1 - below))

    def linex(self):
        action = -self.log_mgf(-LINEX) / LINEX
        return action, LINEX * (self.mean - action)

    def custom(self):
        members = zip(*np.atleast_1d(*np.broadcast_arrays(*self.values)), strict=True)
        return np.transpose([type(self)(*member).one_custom() for member in members])

    def one_custom(self):
        """A local search, which finds one valley only."""
        from scipy import optimize

        low, high = self.ppf(1e-13), self.ppf(1 - 1e-13)
        options = {"xatol": 1e-7 * (self.ppf(0.99) - low) + 1e-12}
        best = optimize.minimize_scalar(self.risk(low, high), bounds=(low, high), options=options)
        return best.x, best.fun


class Smooth(Law):
    """One hump on ``support``."""

    support = (0.0, np.inf)

    def zero_one(self):
        return self.mode, np.ones(np.shape(self.mode))

    def window(self, radius):
        def slope(x, radius, *values):
            law = type(self)(*values)
            return np.tanh(law.log_shape(x - radius) - law.log_shape(x + radius))

        low, high = self.support[0] + radius * (1 + 1e-12), self.support[1] - radius * (1 + 1e-12)
        low, high = (np.clip(self.mode + step, low, high) for step in (-radius, radius))
        x = root(slope, low, high, radius, *self.values)
        x = np.where(np.isnan(x), np.clip(self.mode, low, high), x)
        return x, self.cdf(np.maximum(x - radius, self.support[0])) + 1 - self.cdf(x + radius)

    def hdi(self):
        def slope(below, *values):
            law = type(self)(*values)
            return np.tanh(law.log_shape(law.ppf(below)) - law.log_shape(law.ppf(below + MASS)))

        below = np.nan_to_num(root(slope, 1e-12, 1 - MASS - 1e-12, *self.values))
        return self.ppf(below), self.ppf(below + MASS)

    def risk(self, low, high):
        from scipy import integrate

        def at(action):
            def weighted(x):
                return lopsided(action, x) * np.exp(self.log_shape(x) - self.log_norm)

            return integrate.quad(weighted, low, high, points=[action], epsrel=1e-10)[0]

        return at


class Beta(Smooth):
    parameters, support = "a b", (0.0, 1.0)
    mean = cached_property(lambda self: self.a / (self.a + self.b))
    log_norm = cached_property(lambda self: special.betaln(self.a, self.b))

    @property
    def variance(self):
        size = self.a + self.b
        return self.a * self.b / (size * size * (size + 1))

    @cached_property
    def mode(self):
        humped = (self.a > 1) & (self.b > 1)
        return np.where(humped, np.divide(self.a - 1, self.a + self.b - 2), self.a > self.b)

    def ppf(self, q):
        return special.betaincinv(self.a, self.b, q)

    def cdf(self, x):
        return special.betainc(self.a, self.b, np.minimum(x, 1))

    def log_shape(self, x):
        return special.xlogy(self.a - 1, x) + special.xlog1py(self.b - 1, -x)

    def lean(self, x):
        logs = special.xlogy(self.a, x) + special.xlog1py(self.b, -x) - self.log_norm
        return np.exp(logs) / (self.a + self.b)

    def log_mgf(self, t):
        return np.log(special.hyp1f1(self.a, self.a + self.b, t))

    def draws(self, rng, size):
        return rng.beta(self.a, self.b, size)


class Gamma(Smooth):
    parameters = "shape rate"
    mean = cached_property(lambda self: self.shape / self.rate)
    variance = property(lambda self: self.mean / self.rate)
    mode = cached_property(lambda self: np.maximum(self.shape - 1, 0) / self.rate)

    @cached_property
    def log_norm(self):
        return special.gammaln(self.shape) - self.shape * np.log(self.rate)

    def ppf(self, q):
        return special.gammaincinv(self.shape, q) / self.rate

    def cdf(self, x):
        return special.gammainc(self.shape, self.rate * x)

    def log_shape(self, x):
        return special.xlogy(self.shape - 1, x) - self.rate * x

    def lean(self, x):
        return np.exp(special.xlogy(self.shape, x) - self.rate * x - self.log_norm) / self.rate

    def log_mgf(self, t):
        return -self.shape * np.log1p(-t / self.rate)

    def draws(self, rng, size):
        return rng.standard_gamma(self.shape, size) / self.rate


class Symmetric(Smooth):
    mean = mode = property(lambda self: self.loc)

    def summary(self):
        high = self.ppf(0.975)
        return self.loc, 2 * self.loc - high, high

    def hdi(self):
        return self.summary()[1:]

    def linear(self, under, over):
        if np.ndim(under) or under != over:
            return super().linear(under, over)
        return self.loc, 2 * under * self.lean(self.loc)

    def window(self, radius):
        return self.loc, 2 * self.cdf(self.loc - radius)


class Normal(Symmetric):
    parameters = "loc scale"
    variance = property(lambda self: self.scale**2)
    log_norm = cached_property(lambda self: np.log(self.scale * np.sqrt(2 * np.pi)))

    def ppf(self, q):
        return self.loc + self.scale * special.ndtri(q)

    def cdf(self, x):
        return special.ndtr((x - self.loc) / self.scale)

    def log_shape(self, x):
        return -0.5 * ((x - self.loc) / self.scale) ** 2

    def lean(self, x):
        return self.scale * np.exp(self.log_shape(x)) / np.sqrt(2 * np.pi)

    def log_mgf(self, t):
        return t * self.loc + t * t / 2 * self.variance

    def draws(self, rng, size):
        return rng.normal(self.loc, self.scale, size)


class Student(Symmetric):
    parameters = "df loc scale"
    variance = property(lambda self: self.scale**2 * self.df / (self.df - 2))

    @cached_property
    def log_norm(self):
        return special.betaln(0.5, self.df / 2) + np.log(self.scale * np.sqrt(self.df))

    def ppf(self, q):
        return self.loc + self.scale * special.stdtrit(self.df, q)

    def cdf(self, x):
        return special.stdtr(self.df, (x - self.loc) / self.scale)

    def log_shape(self, x):
        return -(self.df + 1) / 2 * np.log1p(((x - self.loc) / self.scale) ** 2 / self.df)

    def lean(self, x):
        spread = (self.df * self.scale**2 + (x - self.loc) ** 2) / (self.df - 1)
        return spread * np.exp(self.log_shape(x) - self.log_norm)

    def draws(self, rng, size):
        return self.loc + self.scale * rng.standard_t(self.df, size)


class BetaPrime(Smooth):
    parameters = "a b scale"
    mean = cached_property(lambda self: self.scale * self.a / (self.b - 1))
    variance = property(lambda self: self.mean * (self.mean + self.scale) / (self.b - 2))
    mode = cached_property(lambda self: self.scale * np.maximum(self.a - 1, 0) / (self.b + 1))
    inner = cached_property(lambda self: Beta(self.a, self.b))
    log_norm = cached_property(lambda self: self.inner.log_norm + np.log(self.scale))

    def ppf(self, q):
        return self.scale / (1 / self.inner.ppf(q) - 1)

    def cdf(self, x):
        return self.inner.cdf(x / (x + self.scale))

    def log_shape(self, x):
        odds = x / self.scale
        return special.xlogy(self.a - 1, odds) - (self.a + self.b) * np.log1p(odds)

    def lean(self, x):
        stretch = (self.a + self.b) * (self.scale + x) / (self.b - 1)
        return self.inner.lean(x / (x + self.scale)) * stretch

    def log_mgf(self, t):
        """The trapezoid rule in the log of x, as `hyperu` overflows."""
        steps = np.multiply.outer(np.linspace(-20, 10, 121), np.sqrt(1 / self.a + 1 / self.b))
        odds = self.a / self.b * np.exp(steps)
        p = special.softmax(self.a * steps - (self.a + self.b) * np.log1p(odds), axis=0)
        return np.log((p * np.exp(t * self.scale * odds)).sum(axis=0))

    def draws(self, rng, size):
        return self.scale * rng.standard_gamma(self.a, size) / rng.standard_gamma(self.b, size)


def revenue(n, k, mean, variance):
    shape = k * (k + 3) / (variance * (k - 1) / mean**2 + 4)
    share = (k + 0.5) * (n + 2) / (n - k + 0.5)
    return BetaPrime(share, shape, (k + 0.5) / (n + 1) / share * shape * mean)


class TwoBetas(Smooth):
    """Its searches start from the best point of a coarse table, as it may have two humps."""

    parameters = "w a b c d"
    PRIOR = ((2, 30), (20, 20))
    log_norm = 0.0
    parts = cached_property(lambda self: (Beta(self.a, self.b), Beta(self.c, self.d)))
    mean = cached_property(lambda self: self.mixed(lambda part: part.mean))

    @classmethod
    def after(cls, k, n):
        shapes = [(a + k, b + n - k) for a, b in cls.PRIOR]
        logs = special.betaln(*shapes[0]) - special.betaln(*shapes[1])
        logs = logs - special.betaln(*cls.PRIOR[0]) + special.betaln(*cls.PRIOR[1])
        return cls(special.expit(logs), *shapes[0], *shapes[1])

    def mixed(self, quantity):
        return self.w * quantity(self.parts[0]) + (1 - self.w) * quantity(self.parts[1])

    @property
    def variance(self):
        return self.mixed(lambda part: part.variance + (part.mean - self.mean) ** 2)

    def least(self, objective, low, high, *args):
        from scipy.optimize import elementwise

        def of_values(x, *values):
            return objective(TwoBetas(*values[len(args) :]), x, *values[: len(args)])

        points = np.linspace(low, high, 12)
        best = objective(self, points, *args)[1:-1].argmin(axis=0)[None]
        bracket = [np.take_along_axis(points, best + step, 0)[0] for step in range(3)]
        found = elementwise.find_minimum(of_values, bracket, args=(*args, *self.values))
        return np.where(found.success, found.x, bracket[1])

    def between_modes(self, objective, *args):
        low, high = np.sort([part.mode for part in self.parts], axis=0)
        return self.least(objective, low - (high - low) / 9, high + (high - low) / 9, *args)

    mode = cached_property(lambda self: self.between_modes(lambda law, x: -law.log_shape(x)))

    def window(self, radius):
        def miss(law, x, radius):
            return law.cdf(np.maximum(x - radius, 0)) + 1 - law.cdf(x + radius)

        x = self.between_modes(miss, radius)
        return x, miss(self, x, radius)

    def ppf(self, q):
        return root(lambda x, q, *values: TwoBetas(*values).cdf(x) - q, 0, 1, q, *self.values)

    def cdf(self, x):
        return self.mixed(lambda part: part.cdf(x))

    def log_shape(self, x):
        return np.log(self.mixed(lambda part: np.exp(part.log_shape(x) - part.log_norm)))

    def lean(self, x):
        return self.mixed(lambda part: part.lean(x) + (self.mean - part.mean) * part.cdf(x))

    def log_mgf(self, t):
        return np.log(self.mixed(lambda part: np.exp(part.log_mgf(t))))

    def draws(self, rng, size):
        first = rng.random(size) < self.w
        return rng.beta(np.where(first, self.a, self.c), np.where(first, self.b, self.d))


class Counts(Law):
    """A law of `scipy.stats` with one hump."""

    def __getattr__(self, name):
        if name not in ("ppf", "cdf", "pmf"):
            raise AttributeError(name)
        return lambda x: getattr(self.family, name)(x, *self.shapes)

    def lean(self, k):
        return self.pmf(k) * self.lean_by_mass(k)

    def zero_one(self):
        return self.mode, 1 - self.pmf(self.mode)

    def window(self, radius):
        reach = np.floor(radius)
        centres = np.add.outer(np.arange(-2, 3), np.maximum(self.mode, reach))
        misses = self.cdf(centres - reach - 1) + 1 - self.cdf(centres + reach)
        return np.choose(misses.argmin(axis=0), centres), misses.min(axis=0)

    def hdi(self):
        """The narrowest of a few splits of the outside mass."""
        below = np.multiply.outer(np.linspace(1e-9, 0.04, 5), np.ones(np.shape(self.mean)))
        low = self.ppf(below)
        high = self.ppf(self.cdf(low - 1) + MASS)
        best = (high - low).argmin(axis=0)
        return np.choose(best, low), np.choose(best, high)

    def risk(self, low, high):
        counts = np.arange(low, high + 1)
        p = self.pmf(counts)
        return lambda action: p @ lopsided(action, counts)


class NegativeBinomial(Counts):
    """The next count, after a Gamma belief about the rate."""

    parameters = "shape rate"
    mean = cached_property(lambda self: self.shape / self.rate)
    variance = property(lambda self: self.mean * (1 + 1 / self.rate))
    mode = cached_property(lambda self: np.floor(np.maximum(self.shape - 1, 0) / self.rate))
    shapes = cached_property(lambda self: (self.shape, self.rate / (1 + self.rate)))

    @property
    def family(self):
        from scipy import stats

        return stats.nbinom

    def lean_by_mass(self, k):
        return (self.shape + k) / self.rate

    def log_mgf(self, t):
        return -self.shape * np.log1p(-np.expm1(t) / self.rate)


class BetaBinomial(Counts):
    parameters = "n a b"
    mean = cached_property(lambda self: self.n * self.a / (self.a + self.b))
    shapes = property(lambda self: self.values)

    @property
    def family(self):
        from scipy import stats

        return stats.betabinom

    @property
    def variance(self):
        size = self.a + self.b
        return self.mean * self.b / size * (size + self.n) / (size + 1)

    @cached_property
    def mode(self):
        return np.minimum(np.floor((self.n + 1) * Beta(self.a, self.b).mode), self.n)

    def lean_by_mass(self, k):
        return (self.n - k) * (self.a + k) / (self.a + self.b)

    def log_mgf(self, t):
        return np.log(special.hyp2f1(-self.n, self.a, self.a + self.b, -np.expm1(t)))


class Listed(Law):
    """Evenly spaced ``points``, and a row of probabilities for each member."""

    parameters = "points p"
    mean = cached_property(lambda self: self.p @ self.points)
    variance = property(lambda self: self.p @ self.points**2 - self.mean**2)
    totals = cached_property(lambda self: np.cumsum(self.p, axis=-1))

    @classmethod
    def after(cls, rates, prior, k, n):
        logs = np.multiply.outer(k, np.log(rates)) + np.multiply.outer(n - k, np.log1p(-rates))
        weights = np.exp(logs - logs.max(axis=-1, keepdims=True)) * prior
        return cls(rates, weights / weights.sum(axis=-1, keepdims=True))

    def below(self, x):
        return self.p * (self.points <= np.asarray(x)[..., None])

    def ppf(self, q):
        return self.points[(self.totals[..., :-1] < np.asarray(q)[..., None]).sum(axis=-1)]

    def cdf(self, x):
        return self.below(x).sum(axis=-1)

    def lean(self, x):
        return (self.below(x) * (np.asarray(self.mean)[..., None] - self.points)).sum(axis=-1)

    def log_mgf(self, t):
        return np.log(self.p @ np.exp(t * self.points))

    def zero_one(self):
        return self.points[self.p.argmax(axis=-1)], 1 - self.p.max(axis=-1)

    def window(self, radius):
        steps = (2 * np.asarray(radius)[..., None] / (self.points[1] - self.points[0])).astype(int)
        last = np.minimum(np.arange(len(self.points)) + steps, len(self.points) - 1)
        held = np.take_along_axis(self.totals, np.broadcast_to(last, self.p.shape), -1)
        held = held - self.totals + self.p
        return self.points[held.argmax(axis=-1)] + radius, 1 - held.max(axis=-1)

    def hdi(self):
        """The likeliest points, which lie together where there is one hump."""
        falling = -np.sort(-self.p, axis=-1)
        needed = (np.cumsum(falling, axis=-1) < MASS).sum(axis=-1, keepdims=True)
        kept = self.p >= np.take_along_axis(falling, needed, -1)
        return self.points[kept.argmax(axis=-1)], self.points[-1 - kept[..., ::-1].argmax(axis=-1)]

    def custom(self):
        return np.transpose([Listed(self.points, p).one_custom() for p in np.atleast_2d(self.p)])

    def risk(self, low, high):
        return lambda action: self.p @ lopsided(action, self.points)


class Draws(Law):
    """A sorted row of draws for each member. The mode is that of a binned kernel estimate."""

    parameters = "draws"
    mean = cached_property(lambda self: self.draws.mean(axis=-1))
    variance = property(lambda self: self.draws.var(axis=-1))

    @property
    def mode(self):
        draws, step = self.draws, np.ptp(self.draws, axis=1) / 1023
        cells = np.rint((draws - draws[:, :1]) / step[:, None]).astype(int)
        cells += 2048 * np.arange(len(draws))[:, None]
        counts = np.bincount(cells.ravel(), minlength=2048 * len(draws)).reshape(len(draws), -1)
        bandwidth = 0.9 * self.variance**0.5 * draws.shape[1] ** -0.2
        widths = np.outer(bandwidth / step, np.arange(1025) * np.pi / 1024)
        heights = np.fft.irfft(np.fft.rfft(counts) * np.exp(-0.5 * widths**2))
        return draws[:, 0] + step * heights.argmax(axis=1)

    zero_one = Smooth.zero_one

    def ppf(self, q):
        return self.draws[..., int(np.ceil(self.draws.shape[-1] * q)) - 1]

    def cdf(self, x):
        return (self.draws <= x).mean(axis=-1)

    def linear(self, under, over):
        action = self.ppf(under / (under + over))
        miss = action[:, None] - self.draws
        return action, np.maximum(over * miss, -under * miss).mean(axis=-1)

    def log_mgf(self, t):
        return np.log(np.exp(t * self.draws).mean(axis=-1))

    def window(self, radius):
        ends = np.array([row.searchsorted(row + 2 * radius, "right") for row in self.draws])
        held = ends - np.arange(ends.shape[1])
        start = np.take_along_axis(self.draws, held.argmax(axis=1)[:, None], 1)[:, 0]
        return start + radius, 1 - held.max(axis=1) / ends.shape[1]

    def custom(self):
        return np.transpose([Draws(row).one_custom() for row in self.draws])

    def risk(self, low, high):
        return lambda action: lopsided(action, self.draws).mean()


RATES = np.linspace(0.05, 0.95, 10)
KNOTS = np.linspace(0, 1, 201)
HEIGHTS = 1.2 + np.sin(9 * KNOTS)


def under_listed_prior(k, n):
    return Listed.after(RATES, 1.0, k, n)


def under_grid_prior(k, n):
    fine = (np.arange(20_000) + 0.5) / 20_000
    return Listed.after(fine, np.interp(fine, KNOTS, HEIGHTS), k, n)


# Each takes a law, a threshold, a tolerance and the cost of acting too low.
QUESTIONS = {
    "median and interval": lambda law, *_: law.summary(),
    "hdi": lambda law, *_: law.hdi(),
    "square": lambda law, *_: (law.mean, law.variance),
    "absolute": lambda law, *_: law.linear(1, 1),
    "linear": lambda law, at, radius, under: law.linear(under, 1),
    "threshold": lambda law, at, *_: law.threshold(at),
    "zero-one": lambda law, *_: law.zero_one(),
    "window": lambda law, at, radius, _: law.window(radius),
    "linex": lambda law, *_: law.linex(),
    "custom": lambda law, *_: law.custom(),
}
