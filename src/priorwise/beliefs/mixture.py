"""A weighted mixture of beliefs."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import humps
from priorwise.beliefs.atoms import Atoms
from priorwise.beliefs.base import Massed, Univariate
from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.discrete import Discrete, random_choice
from priorwise.beliefs.lattice import Lattice
from priorwise.beliefs.slab import spiked_quantile
from priorwise.beliefs.weights import probabilities
from priorwise.errors import InputError
from priorwise.numerics.arrays import (
    TIE,
    Array,
    Flags,
    Real,
    Shape,
    all_of,
    amend,
    any_of,
    last_axis,
    plain,
    quiet,
    shape_of,
    where,
)
from priorwise.numerics.blocks import blockwise, thin_product
from priorwise.numerics.checks import common_shape
from priorwise.numerics.lists import (
    flatten_last_two,
    laid_out,
    log_sum_exp,
    pick,
    side_by_side,
    weighted_sum,
)
from priorwise.numerics.roots import iterate

FEW_COMPONENTS, LONG_BATCH = 8, 2000


class Mixture(Univariate):
    """One of several ``components`` holds, with probabilities ``weights``.

    ``components`` is a list of beliefs, or one belief with the components on its last
    batch axis. With ``shared``, the same component holds for the whole batch, so the
    members are dependent. A mixture of `Discrete` beliefs alone is itself a `Discrete`.

    >>> from priorwise import Normal
    >>> two_humps = Mixture([Normal(-3, 1), Normal(3, 1)], [1, 3])
    >>> two_humps.mean(), round(two_humps.mode(), 4)
    (1.5, 3.0)
    """

    _fields: ClassVar = {"weights": 1, "parts": 1}
    weights: Array
    parts: tuple[Univariate, ...]
    """Beliefs whose last batch axes, end to end, list the components."""
    shared: bool

    def __new__(
        cls,
        components: Univariate | Sequence[Univariate] | None = None,
        weights: ArrayLike | None = None,
        shared: bool = False,
    ) -> Any:
        if components is None and cls is not Mixture:  # as pickle and copy call it
            return object.__new__(cls)
        parts = _stacked(components)
        count = sum(part.batch_shape[-1] for part in parts)
        return mix(parts, probabilities("weights", weights, count, "components"), shared)

    def __init__(
        self,
        components: Univariate | Sequence[Univariate],
        weights: ArrayLike | None = None,
        shared: bool = False,
    ) -> None:
        """`__new__` builds the kind of mixture that suits the components."""

    @property
    def components(self) -> Univariate | list[Univariate]:
        """One belief with components on its last axis or, if their families differ, a list."""
        if len(self.parts) == 1:
            return self.parts[0]
        return [one for part in self.parts for one in part._singly()]

    def arguments(self) -> dict[str, Any]:
        return {
            "components": self.components,
            "weights": self.weights,
            "shared": self.shared,
        }

    def __repr__(self) -> str:
        families = ", ".join(dict.fromkeys(type(part).__name__ for part in self.parts))
        batch = f", batch_shape={self.batch_shape}" if self.batch_shape else ""
        return f"Mixture({self.weights.shape[-1]:,} components of {families}{batch})"

    @property
    def _cells(self) -> float:
        return sum(part.batch_shape[-1] * part._cells for part in self.parts)

    @property
    def is_deferred(self) -> bool:  # type: ignore[override]
        return any(part.is_deferred for part in self.parts)

    def held(self) -> Any:
        return self._with(parts=tuple(p.held() for p in self.parts)) if self.is_deferred else self

    def _formula(self, name: str) -> Callable[..., Any]:
        formula = super()._formula(name)
        # A search asks each part many times, and its tables should be built only once.
        return (lambda block, *args: formula(block.held(), *args)) if self.is_deferred else formula

    def _joined(self, results: Sequence[Real]) -> Array:
        """One result from each part, side by side on the component axis."""
        batch = np.broadcast_shapes(self.batch_shape, *(shape_of(r)[:-1] for r in results))
        shapes = ((*batch, part.batch_shape[-1]) for part in self.parts)
        full = [
            result if shape_of(result) == shape else np.broadcast_to(result, shape)
            for result, shape in zip(results, shapes, strict=True)
        ]
        return full[0] if len(full) == 1 else np.concatenate(full, axis=-1)

    def _each(self, formula: str, *args: Real) -> Array:
        wide = [last_axis(arg) if shape_of(arg) else arg for arg in args]

        def ask(part: Univariate) -> Real:
            if not are_few(part, self.batch_shape):
                return part._apply(formula, *wide)
            return side_by_side([one._apply(formula, *args) for one in part._singly()])

        return self._joined([ask(part) for part in self.parts])

    def _average(self, values: Array) -> Real:
        return plain(weighted_sum(self.weights, values))

    def _extent(self, lows: Array, highs: Array) -> tuple[Real, Real]:
        held = self.weights > 0
        low, high = np.where(held, lows, np.inf), np.where(held, highs, -np.inf)
        return plain(low.min(axis=-1)), plain(high.max(axis=-1))

    def support(self) -> tuple[Real, Real]:
        lows, highs = zip(*(part.support() for part in self.parts), strict=True)
        return self._extent(self._joined(lows), self._joined(highs))

    def _means(self) -> Array:
        return self._joined([part.mean() for part in self.parts])

    @quiet
    def mean(self) -> Real:
        return self._average(self._means())

    def variance(self) -> Real:
        return self.moments()[1]

    @quiet
    def moments(self) -> tuple[Real, Real]:
        whole = self.is_deferred  # then each part has its own blocks, and remembers its answer
        found = self._moments() if whole else blockwise(Mixture._moments, self, cells=self._cells)
        return plain(found[0]), plain(found[1])

    def _moments(self) -> tuple[Real, Real]:
        means, within = map(self._joined, zip(*(p.moments() for p in self.parts), strict=True))
        mean = self._average(means)
        total = self._average(within + np.square(means - last_axis(mean)))
        return mean, where(np.isnan(total), np.inf, total)

    def _tail(self, x: Real, upper: Flags) -> Real:
        return np.minimum(self._average(self._each("_tail", x, upper)), 1.0)

    def _mass_outside(self, centre: Real, radius: Real) -> Real:
        return self._average(self._each("_mass_outside", centre, radius))

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        sides = zip(*(part.partial_means(last_axis(x)) for part in self.parts), strict=True)
        surplus, shortfall = (self._average(self._joined(side)) for side in sides)
        return surplus, shortfall

    def _cumulant(self, t: Real) -> Real:
        powers = self._each("_cumulant", t) + last_axis(t) * (
            self._means() - last_axis(self.mean())
        )
        powers = np.where(self.weights > 0, np.where(np.isnan(powers), np.inf, powers), 0.0)
        excess = self._average(np.expm1(powers))
        return where(excess < 1, np.log1p(excess), log_sum_exp(powers + np.log(self.weights)))

    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        wide = tuple(map(last_axis, args))
        return self._average(
            self._joined([p._expect(function, wide, tolerance) for p in self.parts])
        )

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        lead = len(size) - len(self.batch_shape)
        uniform = rng.random(size[:lead] + (1,) * len(self.batch_shape) if self.shared else size)
        choice = np.broadcast_to(random_choice(self.weights, uniform), size).ravel()
        drawn = np.empty(choice.size)
        for part, columns in self._columns():
            chosen = np.flatnonzero((choice >= columns.start) & (choice < columns.stop))
            members = part.broadcast_to((*self.batch_shape, part.batch_shape[-1])).reshape(-1)
            member = chosen % (len(members) // part.batch_shape[-1])
            index = member * part.batch_shape[-1] + choice[chosen] - columns.start
            if len(members) == 1:
                drawn[chosen] = members[0].sample(len(chosen), rng=rng)
            else:
                drawn[chosen] = members[index].sample(rng=rng)
        return drawn.reshape(size)

    def _columns(self) -> Iterator[tuple[Univariate, slice]]:
        start = 0
        for part in self.parts:
            yield part, slice(start, start + part.batch_shape[-1])
            start += part.batch_shape[-1]


class SmoothMixture(Mixture, Continuous):
    """A mixture of densities."""

    _costly = True

    def _logpdf(self, x: Real) -> Real:
        weights = laid_out(self.weights)
        logs = self._each("_logpdf", x) + np.log(weights)
        return log_sum_exp(np.where(weights > 0, logs, -np.inf))

    def _quantile(self, below: Real, above: Real) -> Real:
        each = self._each("_quantile", below, above)
        low, high = self._extent(each, each)
        # Components' quantiles, moved out by the spread that mixing adds.
        within = self._average(self._joined([p.standard_deviation() for p in self.parts]))
        plain_guess, (mean, variance) = self._average(each), self.moments()
        guess = mean + (plain_guess - mean) * np.sqrt(variance) / within
        guess = where((guess > low) & (guess < high), guess, plain_guess)
        ends = where(below > 0, high, low) + np.zeros(shape_of(guess))
        open_ = (below > 0) & (above > 0) & (low < high)
        return amend(ends, open_, _solve, guess, low, high, self, below, above)

    def _is_gap(self, point: Real, below: Real, above: Real) -> Flags:
        return self._logpdf(point) + self._logpdf(np.nextafter(point, np.inf)) == -np.inf

    def _landmarks(self) -> Array:
        levels = (1e-4, 0.02, 0.16, 0.5, 0.84, 0.98, 1 - 1e-4)
        own = np.stack([self._each("_quantile", p, 1 - p) for p in levels], axis=-1)
        return np.sort(np.concatenate([super()._landmarks(), humps.leading(self, own)], axis=-1))

    def _mode_candidates(self) -> Array:
        """Every hump lies between the components' modes, unless they have humps of their own."""
        modes = self._joined([part.mode() for part in self.parts])
        if all(part._one_hump for part in self.parts):
            return humps.near_modes(self, modes)
        marks = [humps.around(self, modes, np.zeros(1)), super()._mode_candidates()]
        return np.sort(np.concatenate(marks, axis=-1))

    def _window(self, radius: Real) -> tuple[Real, Flags]:
        """The best window lies between the components' own, if each has only one."""
        if shape_of(radius) not in ((), self.batch_shape):
            return self.broadcast_to(shape_of(radius))._window(radius)
        if not all(part._one_hump and not any_of(part._is_hollow()) for part in self.parts):
            return super()._window(radius)
        found = [part._apply("_window", last_axis(radius)) for part in self.parts]
        own, tied = map(self._joined, zip(*found, strict=True))
        if tied.any():
            return super()._window(radius)
        return humps.likeliest_window(self, own, radius)


class SpikedMixture(SmoothMixture, Massed):
    """Densities mixed with single values, such as the zero of a user who buys nothing."""

    mass_outside = Univariate.mass_outside

    def _of_kind(self, kind: type, formula: str, x: Real) -> Real:
        logs = [
            part._apply(formula, last_axis(x)) if isinstance(part, kind) else -np.inf
            for part in self.parts
        ]
        return log_sum_exp(self._joined(logs) + np.log(self.weights))

    def _logpdf(self, x: Real) -> Real:
        return self._of_kind(Continuous, "_logpdf", x)

    def _logpmf(self, x: Real) -> Real:
        return self._of_kind(Discrete, "_logpmf", x)

    def _spikes(self) -> Discrete:
        return _merged(
            [(p, self.weights[..., c]) for p, c in self._columns() if isinstance(p, Discrete)]
        )

    def _quantile(self, below: Real, above: Real) -> Real:
        spikes = self._spikes().values
        values = np.broadcast_to(spikes, (*self.batch_shape, spikes.shape[-1]))
        is_pair = values.shape[-1] == 1 and self.weights.shape[-1] == 2
        is_nested = any(isinstance(part, Mixture) for part in self.parts)
        if is_pair and not is_nested and all_of((below > 0) & (above > 0)):
            at = int(isinstance(self.parts[1], Discrete))
            slab, rest = self.parts[1 - at][..., 0], self.weights[..., 1 - at]
            return spiked_quantile(values[..., 0], self.weights[..., at], slab, rest, below, above)
        wide = self._wide()
        reached, level = wide.cdf(values), last_axis(below)
        holds = (reached >= level * (1 - TIE)) & (reached - wide.pmf(values) < level * (1 - TIE))
        spike = pick(values, holds.argmax(axis=-1))
        between = np.logical_not(holds.any(axis=-1))
        return amend(spike, between, SmoothMixture._quantile, self, below, above)

    def _is_gap(self, point: Real, below: Real, above: Real) -> Flags:
        return super()._is_gap(point, below, above) & (
            self._tail(point, False) <= below * (1 + TIE)
        )

    def _summit(self) -> tuple[Real, Flags]:
        return self._spikes()._summit()

    def _region(self, mass: float) -> list[tuple[Real, Real]]:
        return [self._shortest(mass)]

    def _search(
        self,
        objective: Callable[..., Array],
        candidates: Array,
        *args: Real,
        slope: Callable[..., Array] | None = None,
    ) -> tuple[Real, Flags]:
        return super()._search(objective, candidates, *args)  # a spike has no slope


class CountMixture(Mixture, Lattice):
    """A mixture of counts."""

    def _log_mass(self, k: Real) -> Real:
        return log_sum_exp(self._each("_logpmf", k) + np.log(self.weights))

    def _logpmf(self, x: Real) -> Real:
        return self._log_mass(x)

    def _short_length(self) -> int:
        lengths = {p._short_length() if isinstance(p, Lattice) else 0 for p in self.parts}
        return lengths.pop() if len(lengths) == 1 else 0

    def _masses(self, length: int) -> Array:
        def block(mixture: Any) -> Any:
            return sum(
                weighed_lists(mixture.weights[..., columns], part._masses(length))
                for part, columns in mixture._columns()
            )

        return np.asarray(blockwise(block, self, cells=self._cells * length / 8))

    def _quantile(self, below: Real, above: Real) -> Real:
        length = self._short_length()
        if length and all_of((below > 0) & (above > 0)):
            return self._as_list(length)._quantile(below, above)
        return super()._quantile(below, above)

    def _count_tail(self, k: Real, upper: Flags) -> Real:
        return self._tail(k, upper)

    def _lean(self, k: Real) -> Real:
        gap = k - self.mean()
        lean = self._partial_means(k)[0] - gap * self._tail(k, False)
        return lean * np.exp(-self._log_mass(k))

    def _split(self, below: Real, above: Real) -> tuple[Real, Real, Flags]:
        k, excess, _ = self._locate(below, above)
        return k, self._spread_at(k, below, above), abs(excess) <= TIE * np.minimum(below, above)


def weighed_lists(weights: Array, masses: Array) -> Array:
    """The components' lists, which the members may share, as one for each member."""
    if masses.ndim == weights.ndim == 2:
        return thin_product(masses.T, weights.T).T
    return np.asarray(np.einsum("...n,...nk->...k", weights, masses))


def are_few(part: Univariate, batch: Shape) -> bool:
    """Whether components are sooner asked one at a time, as long lists of members."""
    return part.batch_shape[-1] <= FEW_COMPONENTS and math.prod(batch) >= LONG_BATCH


def mix(parts: Sequence[Univariate], weights: Array, shared: bool = False) -> Univariate:
    """The mixture of parts that list components on their last axes, under valid weights."""
    batches = {
        f"components[{i}]": np.broadcast_to(0, p.batch_shape[:-1]) for i, p in enumerate(parts)
    }
    batch = common_shape(weights=weights[..., 0], **batches)
    weights = np.broadcast_to(weights, (*batch, weights.shape[-1]))
    parts = tuple(
        part.broadcast_to((*batch, part.batch_shape[-1])) if len(part.batch_shape) > 1 else part
        for part in (Discrete(p.values, p.p) if isinstance(p, Atoms) else p for p in parts)
    )
    mixture = _kind_for(parts)._of(weights=weights, parts=parts, shared=bool(shared))
    if all(isinstance(part, Discrete) for part in parts) and not shared:
        return _merged([(part, weights[..., columns]) for part, columns in mixture._columns()])
    return mixture


def _kind_for(parts: Sequence[Univariate]) -> type[Mixture]:
    if all(isinstance(part, Continuous) for part in parts):
        return SmoothMixture
    if not any(isinstance(part, Lattice) for part in parts):
        return SpikedMixture
    if all(part.is_whole and np.all(part.support()[0] >= 0) for part in parts):
        return CountMixture
    raise InputError("A mixture that holds a count can hold only other counts.")


def _merged(parts: Sequence[tuple[Any, Array]]) -> Discrete:
    """The values of `Discrete` parts in one list, each part with its weights."""
    values, logs = [], []
    for part, weights in parts:
        with np.errstate(divide="ignore"):
            log_p = part.log_p + np.log(last_axis(weights))
        values.append(flatten_last_two(np.broadcast_to(part._numbers, log_p.shape)))
        logs.append(flatten_last_two(log_p))
    return Discrete.from_logs(np.concatenate(values, axis=-1), np.concatenate(logs, axis=-1))


def _stacked(components: Any) -> list[Univariate]:
    """The components as parts: one stack if they are of one plain family."""
    if isinstance(components, Univariate) and components.batch_shape:
        listed, parts = [components], [components]
    elif isinstance(components, Sequence) and all(isinstance(c, Univariate) for c in components):
        listed, parts = list(components), [c[..., None] for c in components]
    else:
        raise InputError(f"`components` must be a list of beliefs, not {components!r}.")
    for position, component in enumerate(listed):
        if not np.all(component.is_proper):
            raise InputError(
                f"Component {position}, {component!r}, is improper. Give it a rate above 0."
            )
    if len(parts) > 1 and all(parts[0].stacks_with(part) for part in parts):
        common_shape(**{f"components[{i}]": c for i, c in enumerate(listed)})
        return [type(parts[0]).stack(listed)]
    return parts


def _solve(guess: Real, low: Real, high: Real, *args: Any) -> Real:
    return iterate(_quantile_step, guess, low, high, *args)


def _quantile_step(
    x: Real, belief: SmoothMixture, below: Real, above: Real
) -> tuple[Real, Real, Flags]:
    upper, level = above < below, np.minimum(below, above)
    tail = belief._tail(x, upper)
    miss = where(upper, -1.0, 1.0) * np.log(tail / level)
    step = -miss * tail * np.exp(-belief._logpdf(x))
    return miss, step, (abs(miss) < 1e-8) & np.isfinite(step)
