"""Beliefs from other libraries' objects: SciPy distributions and ArviZ draws."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import scipy

from priorwise.beliefs.base import Belief
from priorwise.beliefs.beta import Beta
from priorwise.beliefs.beta_binomial import BetaBinomial
from priorwise.beliefs.binomial import Binomial
from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.discrete import Discrete
from priorwise.beliefs.draws import Draws
from priorwise.beliefs.gamma import Gamma
from priorwise.beliefs.negative_binomial import NegativeBinomial
from priorwise.beliefs.normal import Normal
from priorwise.beliefs.poisson import Poisson
from priorwise.beliefs.student_t import StudentT
from priorwise.beliefs.transformed import Transformed
from priorwise.errors import InputError
from priorwise.numerics.arrays import Flags, Real, last_axis, plain, where
from priorwise.numerics.checks import require_room
from priorwise.numerics.kernels import StandardNormal, normal_quantile

# SciPy's name, then the belief from its shapes, loc and scale; None if it has no twin.
_TWINS: dict[str, Callable[..., Belief | None]] = {
    "norm": lambda loc, scale: Normal(loc, scale),
    "t": lambda df, loc, scale: StudentT(df, loc, scale),
    "beta": lambda a, b, loc, scale: None if loc.any() or (scale != 1).any() else Beta(a, b),
    "gamma": lambda a, loc, scale: None if loc.any() else Gamma(a, rate=1 / scale),
    "expon": lambda loc, scale: None if loc.any() else Gamma(1, rate=1 / scale),
    "poisson": lambda mu, loc, _: None if loc.any() else Poisson(mu),
    "binom": lambda n, p, loc, _: None if loc.any() else Binomial(n, p),
    "betabinom": lambda n, a, b, loc, _: None if loc.any() else BetaBinomial(n, a, b),
    "nbinom": lambda n, p, loc, _: (
        None if loc.any() else NegativeBinomial(size=n, mu=n * (1 - p) / p)
    ),
}
_OLD_SPELLING = {"ccdf": "sf", "icdf": "ppf", "iccdf": "isf", "variance": "var"}


def as_belief(obj: Any, name: str | None = None) -> Belief:
    """A belief from a SciPy distribution, or from variable ``name`` of an ArviZ DataTree.

    Chains are pooled, and a variable's other dimensions become the batch.

    >>> from scipy import stats
    >>> as_belief(stats.beta(2, 4))
    Beta(a=2, b=4)
    """
    if isinstance(obj, Belief):
        return obj
    if hasattr(obj, "cdf") and hasattr(obj, "support"):
        return _from_scipy(obj)
    if any(hasattr(obj, sign) for sign in ("posterior", "data_vars", "dims")):
        return _from_arviz(obj, name)
    raise InputError(
        f"A {type(obj).__name__} is not a belief, a SciPy distribution or an ArviZ result. "
        "For samples, use Draws(values)."
    )


def _from_arviz(result: Any, name: str | None) -> Draws:
    draws = getattr(result, "posterior", result)
    if hasattr(draws, "data_vars"):
        names = list(draws.data_vars)
        if name not in names and (name is not None or len(names) != 1):
            raise InputError(f"`name` must be one of the variables {names}, but it is {name!r}.")
        draws = draws[name or names[0]]
    pooled = [dim for dim in ("chain", "draw", "sample") if dim in getattr(draws, "dims", ())]
    if not pooled:
        raise InputError("These are not draws: they have no `chain` or `draw` dimension.")
    values = draws.transpose(..., *pooled).to_numpy()
    return Draws(values.reshape(*values.shape[: -len(pooled)], -1))


def _from_scipy(distribution: Any) -> Belief:
    from scipy import stats

    if isinstance(distribution, stats.Normal):
        return Normal(distribution.mu, distribution.sigma)
    if isinstance(distribution, stats.rv_continuous | stats.rv_discrete):
        if distribution.numargs:
            raise InputError(f"Give scipy.stats.{distribution.name} its parameters first.")
        distribution = distribution()
    if np.isnan(distribution.support()).any():
        raise InputError("This SciPy distribution has invalid parameters: its support is NaN.")
    family = getattr(distribution, "dist", None)
    if family is None:
        return _from_new_scipy(distribution)
    shapes, loc, scale = family._parse_args(*distribution.args, **distribution.kwds)
    parameters = tuple(np.broadcast_arrays(*shapes, loc, scale))
    twin = _TWINS[family.name](*parameters) if family.name in _TWINS else None
    if twin is not None:
        return twin
    if hasattr(family, "xk"):
        return Discrete(family.xk + loc, family.pk)
    if isinstance(family, stats.rv_discrete):
        return _listed(distribution.ppf(1e-16), distribution.isf(1e-15), distribution.pmf)
    return Wrapped._of(
        parameters=tuple(map(plain, parameters)),
        anchor=plain(parameters[0]),
        family=family,
    )


def _from_new_scipy(distribution: Any) -> Belief:
    median = distribution.median()
    if np.all(distribution.pmf(median) > 0):
        return _listed(distribution.icdf(1e-16), distribution.iccdf(1e-15), distribution.pmf)
    if np.ndim(median):
        raise InputError("Convert a batch as a frozen distribution, such as stats.lognorm(s).")
    return Wrapped._of(parameters=(), anchor=0.0, family=distribution)


def _listed(low: Real, high: Real, pmf: Callable[..., Real]) -> Discrete:
    count = np.max(high - low) + 1
    require_room(10 * count * np.size(low), "Listing this distribution", "Use Draws of it.")
    values = last_axis(low) + np.arange(count)
    return Discrete(values, np.moveaxis(pmf(np.moveaxis(values, -1, 0)), 0, -1))


class Wrapped(Transformed):
    """Any continuous SciPy distribution, seen as a function of a normal score."""

    _fields: ClassVar = {"anchor": 0, "parameters": 0}
    _one_hump = False
    parameters: tuple[Real, ...]
    family: Any

    def __repr__(self) -> str:
        return f"as_belief({getattr(self.family, 'name', self.family)})"

    def _call(self, method: str, *args: Real) -> Real:
        spelling = _OLD_SPELLING.get(method, method) if self.parameters else method
        return getattr(self.family, spelling)(*args, *self.parameters)

    def support(self) -> tuple[Real, Real]:
        low, high = self._call("support")
        return plain(low), plain(high)

    def mean(self) -> Real:
        return plain(self._call("mean"))

    def variance(self) -> Real:
        variance = self._call("variance")
        return plain(where(np.isnan(variance), np.inf, variance))

    @property
    def kernel(self) -> StandardNormal:
        return StandardNormal()

    def point(self, t: Real) -> Real:
        tail = scipy.special.ndtr(-abs(t))
        x = where(t > 0, self._call("iccdf", tail), self._call("icdf", tail))
        # Some families lose their far tails, where nothing is left to count.
        return where(np.isfinite(x) | (tail > 1e-16) | (tail == 0), x, self._call("median"))

    def offset(self, x: Real) -> Real:
        return normal_quantile(self._call("cdf", x), self._call("ccdf", x))

    def log_stretch(self, x: Real) -> Real:
        return self.kernel.log_density(self.offset(x)) - self._logpdf(x)

    def _logpdf(self, x: Real) -> Real:
        return self._call("logpdf", x)

    def _tail(self, x: Real, upper: Flags) -> Real:
        return where(upper, self._call("ccdf", x), self._call("cdf", x))

    def _lean(self, t: Real) -> Real:
        _, shortfall = self._partial_means(x := self.point(t))
        lean = shortfall + (x - self.mean()) * scipy.special.ndtr(-t)
        return lean * np.exp(-self.kernel.log_density(t))

    # Nothing is known of its shape, so the general methods serve.
    _partial_means, _split = Continuous._partial_means, Continuous._split
    _region = Continuous._region

    def to_scipy(self) -> Any:
        return self.family(*self.parameters) if self.parameters else self.family
