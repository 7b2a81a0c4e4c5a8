"""Families that are an increasing function of a log-concave kernel's offset."""

import math
from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from priorwise.beliefs.continuous import Continuous
from priorwise.numerics.arrays import Array, Flags, Real, amend, last_axis, rows_of, where
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import MASS, Domain, numbers, require
from priorwise.numerics.kernels import Kernel
from priorwise.numerics.quadrature import integrate
from priorwise.numerics.quantiles import quantile_offsets
from priorwise.numerics.roots import solve_between

PANEL_DROPS = np.array([3.0, 12, 34, 135, 520])
"""How far the log density has fallen at the edges of an expectation's first panels."""


class Transformed(Continuous):
    """θ = point(t), where t follows a `Kernel`.

    A family gives the kernel and the map between the two scales. Densities, tails,
    quantiles and expectations then come at full precision, on the fast paths.
    """

    _one_hump = True

    @property
    @abstractmethod
    def kernel(self) -> Kernel:
        """The law of the offset t."""

    @abstractmethod
    def point(self, t: Real) -> Real:
        """The value of θ at an offset."""

    @abstractmethod
    def offset(self, x: Real) -> Real:
        """The offset at a value of θ: infinite outside the support."""

    @abstractmethod
    def log_stretch(self, x: Real) -> Real:
        """log(dθ/dt) at a value of θ."""

    @abstractmethod
    def _lean(self, t: Real) -> Real:
        """E[mean − θ; θ ≤ point(t)], divided by the kernel's density at t."""

    def _logpdf(self, x: Real) -> Real:
        t = self.offset(x)
        inside = self.kernel.log_density(t) - self.log_stretch(x)
        return amend(inside, np.isinf(t), type(self)._logpdf_at_edge, self, x)

    def _logpdf_at_edge(self, x: Real) -> Real:
        """The log density on or outside the edge of the support."""
        return -np.inf

    def _tail(self, x: Real, upper: Flags) -> Real:
        return self.kernel.tail(self.offset(x), upper)

    def _offsets(self, *levels: tuple[Real, Real]) -> list[Real]:
        return list(quantile_offsets(self.kernel, levels))

    def _quantile(self, below: Real, above: Real) -> Real:
        return self.point(*self._offsets((below, above)))

    def _at_scores(self, scores: Array) -> Array:
        wide = self._wide()
        left, right = wide.kernel.reach(scores * scores / 2)
        return np.asarray(wide.point(np.where(scores < 0, -left, right)))

    def _interval(self, tail: Real) -> tuple[Real, Real]:
        low, high = self._offsets((tail, 1 - tail), (1 - tail, tail))
        return self.point(low), self.point(high)

    def _split(self, below: Real, above: Real) -> tuple[Real, Real, Flags]:
        # At a quantile the terms in x − mean cancel exactly, and only the lean is left.
        (t,) = self._offsets((below, above))
        return self.point(t), self._leaning(t), False

    def _leaning(self, t: Real) -> Real:
        density = np.exp(self.kernel.log_density(t))
        return np.where(density > 0, density * self._lean(t), 0.0)

    def _partial_means(self, x: Real) -> tuple[Real, Real]:
        return self._partial_means_from(x, x, self._leaning(self.offset(x)))

    def _balanced(self, imbalance: Callable[..., Real], radius: Real) -> tuple[Real, Flags]:
        """With one hump, the best window has equal densities at its ends.

        ``imbalance(centre, belief, radius)`` rises through 0 there.
        """
        mode, tied = self._summit()
        low, high, covers = self._window_range(radius)
        low, high = np.clip(mode - radius, low, high), np.clip(mode + radius, low, high)
        return solve_between(imbalance, low, high, self, radius), tied | covers

    def _region(self, mass: float) -> list[tuple[Real, Real]]:
        return [self._shortest(mass)]

    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        def block(belief: Transformed, *args: Real) -> Real:
            return belief._integral(function, args, tolerance)

        # The caller's function is not known to be safe in threads.
        return blockwise(block, self, *args, cells=200, threads=False)

    def _integral(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        shape = np.broadcast_shapes(self.batch_shape, *map(np.shape, args))
        left, right = self[..., None].kernel.reach(PANEL_DROPS)
        edges = np.concatenate([-left[..., ::-1], 0 * left[..., :1], right], axis=-1)
        edges = np.broadcast_to(edges, (math.prod(shape), edges.shape[-1]))
        kink = np.clip(self.offset(args[0]) if args else 0.0, edges[:, 0], edges[:, -1])

        def integrand(t: Array, row: Array, _: object = None) -> Array:
            belief = self[row, None] if self.batch_shape else self
            low, high = belief.support()
            # Rounding must not land on an edge, where a log loss would be infinite.
            x = belief.point(t).clip(np.nextafter(low, high), np.nextafter(high, low))
            values = function(x, *(last_axis(rows_of(arg, row, shape)) for arg in args))
            return np.asarray(values * np.exp(belief.kernel.log_density(t)))

        total = integrate(integrand, np.sort(np.column_stack([edges, kink])), tolerance)
        # An integrand that has not died away so far out has no finite integral.
        ends, inner = np.hsplit(integrand(edges[:, [0, -1, 1, -2]], np.arange(len(edges))), 2)
        alive = abs(ends) > 1e-6 * abs(inner) + 1e-200
        return (total + np.where(alive, ends * np.inf, 0.0).sum(axis=1)).reshape(shape)


def beyond_rounding(gap: Real, centre: Real) -> Real:
    """0 for a gap of mere rounding, so that a window on the edge ends exactly there."""
    return where(abs(gap) <= 2.3e-16 * centre, 0.0, gap)


def interval_ends(
    low: float, high: float, mass: float, domain: Domain
) -> tuple[float, float, float]:
    """The checked ends of a credible interval, and the mass in each tail."""
    low, high = numbers("low", low, domain), numbers("high", high, domain)
    require("high", high, high > low, f"must be above `low`, {low}", "Are the two swapped?")
    return low, high, (1 - numbers("mass", mass, MASS)) / 2


def log_density_at_zero(shape: Real, log_if_one: Real) -> Real:
    """The log of a density that behaves as x^(shape − 1), at x = 0."""
    return np.where(shape == 1, log_if_one, np.sign(1 - shape) * np.inf)
