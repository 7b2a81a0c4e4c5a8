"""What every belief offers. Families write formulas; this module guards and batches them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorwise.errors import InputError
from priorwise.numerics.arrays import (
    Array,
    Flags,
    Real,
    Shape,
    amend,
    plain,
    quiet,
    shape_of,
    where,
)
from priorwise.numerics.batch import Batched
from priorwise.numerics.blocks import blockwise, memberwise
from priorwise.numerics.checks import (
    MASS,
    NUMBER,
    PROBABILITY,
    common_shape,
    numbers,
    require_answer,
)
from priorwise.numerics.repeats import once_each

Seed = int | np.random.Generator | None


class Belief(Batched, ABC):
    """An immutable probability distribution, or a batch of them that slices like an array."""

    def sample(self, shape: int | Shape = (), *, rng: Seed = None) -> Any:
        """Random draws, of shape ``shape + batch_shape``."""
        self._require_proper()
        size = (
            (shape,) if isinstance(shape, int | np.integer) else tuple(shape)
        ) + self.batch_shape
        with np.errstate(all="ignore"):
            return plain(self._sample(size, np.random.default_rng(rng)))

    @abstractmethod
    def _sample(self, size: Shape, rng: np.random.Generator) -> Any: ...

    @abstractmethod
    def mean(self) -> Real:
        """The expected value: infinite or NaN where it does not exist."""

    @abstractmethod
    def variance(self) -> Real:
        """The variance: infinite where it does not exist."""

    def standard_deviation(self) -> Real:
        """The square root of the variance."""
        return self.variance() ** 0.5

    @property
    def is_proper(self) -> Flags:
        """Whether the probabilities sum to 1. Only a prior can be improper."""
        return True

    def _require_single(self, method: str) -> None:
        if self.batch_shape:
            raise InputError(
                f"`{method}` is for one belief, but this is a batch of shape "
                f"{self.batch_shape}. Pick one first, as in belief[0]."
            )

    def _require_proper(self) -> None:
        require_answer(self.is_proper, "an improper prior says nothing until it has data.")


class Split(NamedTuple):
    """A quantile x, with below·E[(θ − x)⁺] + above·E[(x − θ)⁺] at it."""

    point: Real
    spread: Real
    tied: Flags


class Univariate(Belief):
    """A belief about one quantity.

    A public method checks its input, and runs the family's private formula over the
    batch in blocks. Formulas see one member, or a one-dimensional batch.
    """

    is_whole: bool = False
    """Whether the quantity is always a whole number."""

    @property
    def _cells(self) -> float:
        """The size of a formula's temporaries for one member."""
        return 1

    _one_hump: bool = False
    """Whether a belief of this family never has a second hump inside its support."""

    _pointwise: tuple[str, ...] = ()
    """Formulas that can ask a member's table about many points, without a copy for each."""

    _costly: bool = False
    """Whether it pays to look for repeated members before applying a formula."""

    is_deferred: bool = False
    """Whether it builds tables only when it is asked, because they are too many to hold."""

    def held(self) -> Any:
        """The same belief with any such tables built, for a batch small enough."""
        return self

    @quiet
    def _apply(self, formula: str, *args: Any, weight: float = 1) -> Any:
        self._require_proper()
        shape = self.batch_shape
        if shape and not {shape, ()}.issuperset(map(shape_of, args)):
            shape = common_shape(belief=self, **{f"argument {i}": v for i, v in enumerate(args, 1)})
        run = once_each if self._costly else blockwise
        if formula in self._pointwise and shape != self.batch_shape:
            run = memberwise
        result = run(self._formula(formula), self, *args, cells=self._cells * weight)
        return tuple(map(plain, result)) if isinstance(result, tuple) else plain(result)

    def _formula(self, name: str) -> Callable[..., Any]:
        formula: Callable[..., Any] = getattr(type(self), name)
        return formula

    def cdf(self, x: ArrayLike) -> Real:
        """P(θ ≤ x)."""
        return self._apply("_tail", numbers("x", x, NUMBER), False)

    def ccdf(self, x: ArrayLike) -> Real:
        """P(θ > x), to full precision however small."""
        return self._apply("_tail", numbers("x", x, NUMBER), True)

    def icdf(self, p: ArrayLike) -> Real:
        """The smallest x with P(θ ≤ x) ≥ p."""
        level = numbers("p", p, PROBABILITY)
        return self._apply("_quantile", level, 1 - level, weight=0.5)

    def iccdf(self, p: ArrayLike) -> Real:
        """The smallest x with P(θ > x) ≤ p."""
        level = numbers("p", p, PROBABILITY)
        return self._apply("_quantile", 1 - level, level, weight=0.5)

    def median(self) -> Real:
        """The smallest x with P(θ ≤ x) ≥ ½."""
        return self.icdf(0.5)

    def mode(self) -> Any:
        """The likeliest value; of several, the smallest or first listed."""
        return self.summit()[0]

    def interval(self, mass: float = 0.95) -> tuple[Real, Real]:
        """The credible interval ``(low, high)`` with equal tails."""
        low, high = self._apply("_interval", (1 - numbers("mass", mass, MASS)) / 2, weight=0.5)
        return low, high

    def hdi(self, mass: float = 0.95) -> tuple[Real, Real]:
        """The shortest interval ``(low, high)`` that holds ``mass``."""
        low, high = self._apply("_shortest", _one_mass(mass), weight=0.5)
        return low, high

    @quiet
    def hdr(self, mass: float = 0.95) -> list[tuple[float, float]]:
        """The smallest region that holds ``mass``, as a list of intervals."""
        self._require_single("hdr")
        self._require_proper()
        return [(float(low), float(high)) for low, high in self._region(_one_mass(mass))]

    @abstractmethod
    def support(self) -> tuple[Real, Real]:
        """The least and greatest possible values."""

    @abstractmethod
    def to_scipy(self) -> Any:
        """The same distribution as a frozen `scipy.stats` object."""

    # The general quantities from which every loss is computed.

    def moments(self) -> tuple[Real, Real]:
        """The mean and the variance, often for the price of one."""
        return self.mean(), self.variance()

    def summit(self) -> tuple[Any, Flags]:
        """The mode, and whether another value is as likely."""
        mode, tied = self._apply("_summit")
        return mode, tied

    def tails(self, x: Real) -> tuple[Real, Real]:
        """P(θ ≤ x) and P(θ > x), usually for the price of one."""
        below, above = self._apply("_tails", x)
        return below, above

    def split(self, below: Real, above: Real) -> Split:
        """The point with mass ``below`` under it and ``above`` = 1 − below over it."""
        return Split(*self._apply("_split", below, above))

    def partial_means(self, x: Real) -> tuple[Real, Real]:
        """E[(x − θ)⁺] and E[(θ − x)⁺]."""
        surplus, shortfall = self._apply("_partial_means", x)
        return surplus, shortfall

    def cumulant(self, t: Real) -> Real:
        """log E[exp(t·(θ − mean))]."""
        return self._apply("_cumulant", t)

    def mass_outside(self, centre: Any, radius: Real) -> Real:
        """P(|θ − centre| > radius)."""
        return self._apply("_mass_outside", centre, radius)

    def likeliest_window(self, radius: Real) -> tuple[Real, Flags]:
        """The centre of the window of this radius with most mass, and whether it is tied."""
        centre, tied = self._apply("_window", radius)
        return centre, tied

    @quiet
    def expect(self, function: Callable[..., Array], *args: Real, tolerance: float = 1e-11) -> Real:
        """E[function(θ, *args)]. The first of ``args`` marks where it may have a kink."""
        self._require_proper()
        return plain(self._expect(function, args, tolerance))

    def together(self, questions: Callable[[Univariate], tuple[Real, ...]]) -> tuple[Real, ...]:
        """``questions(belief)``, so asked that they share any costly preparation."""
        if not self.is_deferred:
            return questions(self)
        found = once_each(lambda block: block.held().together(questions), self, cells=self._cells)
        return tuple(found)

    def expecting(self, questions: Callable[[Univariate], Any]) -> Any:
        """``questions(belief)``, with the belief in the form that suits many expectations."""
        return questions(self.held())

    def abridging(self, questions: Callable[[Univariate, Univariate], Any]) -> Any:
        """``questions(quick, check)`` of two stand-ins for a costly belief; None if it has none.

        The first suits a search, but may miss a narrow feature of a function that the second sees.
        """
        return None

    def landmarks(self) -> Array:
        """Sorted points, on the last axis, that resolve every hump of the belief."""
        return np.asarray(self._apply("_landmarks", weight=1 + 64 / self._cells))

    # A family's formulas.

    @abstractmethod
    def _tail(self, x: Real, upper: Flags) -> Real: ...

    @abstractmethod
    def _quantile(self, below: Real, above: Real) -> Real: ...

    @abstractmethod
    def _summit(self) -> tuple[Any, Flags]: ...

    @abstractmethod
    def _shortest(self, mass: float) -> tuple[Real, Real]: ...

    @abstractmethod
    def _region(self, mass: float) -> list[tuple[Real, Real]]: ...

    @abstractmethod
    def _cumulant(self, t: Real) -> Real: ...

    @abstractmethod
    def _mass_outside(self, centre: Any, radius: Real) -> Real: ...

    @abstractmethod
    def _window(self, radius: Real) -> tuple[Real, Flags]: ...

    @abstractmethod
    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real: ...

    @abstractmethod
    def _landmarks(self) -> Array: ...

    @abstractmethod
    def _partial_means(self, x: Real) -> tuple[Real, Real]: ...

    def _gap(self, x: Real) -> Real:
        """x − mean, which a family may know with less rounding."""
        return x - self.mean()

    def _partial_means_from(self, x: Real, edge: Real, lean: Real) -> tuple[Real, Real]:
        """The partial means, given lean = E[mean − θ; θ ≤ edge] for an edge next to x."""
        gap = self._gap(x)
        upper = gap > 0
        outer = np.maximum(lean - abs(gap) * self._tail(edge, upper), 0.0)
        inner = outer + abs(gap)
        return where(upper, inner, outer), where(upper, outer, inner)

    def _tails(self, x: Real) -> tuple[Real, Real]:
        upper = x > self.mean()
        near = self._tail(x, upper)
        far = amend(1 - near, near > 0.999, type(self)._tail, self, x, np.logical_not(upper))
        return where(upper, far, near), where(upper, near, far)

    def _interval(self, tail: Real) -> tuple[Real, Real]:
        return self._quantile(tail, 1 - tail), self._quantile(1 - tail, tail)

    def _split(self, below: Real, above: Real) -> tuple[Real, Real, Flags]:
        point = self._quantile(below, above)
        surplus, shortfall = self._partial_means(point)
        return (
            point,
            above * surplus + below * shortfall,
            self._is_gap(point, below, above),
        )

    def _is_hollow(self) -> Flags:
        """Whether it rises towards both ends of its support."""
        return False

    def _is_gap(self, point: Real, below: Real, above: Real) -> Flags:
        """Whether no mass lies just above this quantile, so that others equal it."""
        return False

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        return self.icdf(rng.random(size))


class CostlyMoments(Univariate):
    """A belief that works out its mean and variance together, and only once."""

    @abstractmethod
    def _moments(self) -> tuple[Real, Real]: ...

    def moments(self) -> tuple[Real, Real]:
        mean, variance = self._remember("moments", lambda: self._apply("_moments"))
        return mean + 0.0, variance + 0.0  # copies, which a caller may edit

    def mean(self) -> Real:
        return self.moments()[0]

    def variance(self) -> Real:
        return self.moments()[1]


class Massed(Univariate):
    """A belief that gives single values a probability."""

    def logpmf(self, value: Any) -> Real:
        """The log probability of a value."""
        return self._apply("_logpmf", numbers("value", value, NUMBER))

    @quiet
    def pmf(self, value: Any) -> Real:
        """The probability of a value."""
        return plain(np.exp(self.logpmf(value)))

    @abstractmethod
    def _logpmf(self, x: Real) -> Real: ...


def _one_mass(mass: float) -> float:
    checked = numbers("mass", mass, MASS)
    if not isinstance(checked, float):
        raise InputError(f"`mass` must be one number, such as 0.95, not {mass!r}.")
    return checked
