"""Beliefs whose tables are too many to hold: each block is tabulated when it is asked about."""

from abc import abstractmethod, update_abstractmethods
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from priorwise.beliefs import Grid, Univariate
from priorwise.beliefs.base import CostlyMoments
from priorwise.beliefs.continuous import Continuous
from priorwise.beliefs.lattice import Lattice
from priorwise.models.tabulation import CELLS, tabulated
from priorwise.numerics.arrays import Array, Real, Shape, plain, spread
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import common_shape

if TYPE_CHECKING:
    from priorwise.models.one_parameter import OneParameterModel

MAX_HELD_MEMBERS = 1000
MAX_LUMPED_MEMBERS = 50_000

_FORMULAS = (
    *("_tail", "_tails", "_quantile", "_interval", "_split", "_partial_means"),
    *("_summit", "_shortest", "_region", "_window", "_mass_outside", "_cumulant", "_landmarks"),
)


def _forwarding(*formulas: str) -> Callable[[type], Any]:
    """Have a class answer these formulas by putting them to its `held` belief."""

    def forward(formula: str) -> Callable[..., Any]:
        return lambda self, *args: getattr(self.held(), formula)(*args)

    def decorate(cls: type) -> type:
        for formula in formulas:
            setattr(cls, formula, forward(formula))
        return update_abstractmethods(cls)

    return decorate


@_forwarding(*_FORMULAS)
class Deferred(CostlyMoments):
    """A belief that follows from a ``model`` with a tabulated posterior."""

    is_deferred, _costly, _cells = True, True, CELLS / 2
    model: OneParameterModel

    @abstractmethod
    def held(self) -> Any: ...

    def _table(self) -> tuple[Grid, Real]:
        table: tuple[Grid, Real] = self._remember("table", lambda: tabulated(self.model))
        return table

    def _moments(self) -> tuple[Real, Real]:
        mean, variance = self.held().moments()
        return mean, variance

    def _expect(
        self, function: Callable[..., Array], args: tuple[Real, ...], tolerance: float
    ) -> Real:
        def block(belief: Deferred, *args: Any) -> Real:
            return belief.held()._expect(function, args, tolerance)

        return blockwise(block, self, *args, cells=CELLS, threads=False)


@_forwarding("_logpdf", "_lump_centres")
class DeferredGrid(Deferred, Continuous):
    """The posterior."""

    _fields: ClassVar = {"model": 0}
    _pointwise = Grid._pointwise

    def __repr__(self) -> str:
        return f"Grid(batch_shape={self.batch_shape})"

    def held(self) -> Grid:
        return self._table()[0]

    def abridging(self, questions: Callable[[Univariate, Univariate], Any]) -> Any:
        return self.held().abridging(questions)

    def _log_fit(self) -> Real:
        return self._table()[1]

    def support(self) -> tuple[Real, Real]:
        low, high = self.model.prior.support()
        return low, high


class _DeferredNext(Deferred):
    _fields: ClassVar = {"model": 0, "size": 0}
    _pointwise = ("_tail", "_quantile", "_logpdf", "_logpmf")
    size: Real

    def __repr__(self) -> str:
        return f"Predictive(batch_shape={self.batch_shape})"

    def held(self) -> Any:
        return self._remember("held", lambda: self.model._averaged(self._table()[0], self.size))

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        theta = DeferredGrid._of(model=self.model)._sample(size, rng)
        return self.model._sampling(theta, self.size).sample(rng=rng)

    def support(self) -> tuple[Real, Real]:
        return self.model._sampling(self.model.prior.median(), self.size).support()


@_forwarding("_logpdf")
class DeferredValue(_DeferredNext, Continuous):
    """The next lifetime or measurement."""


@_forwarding("_logpmf", "_log_mass", "_count_tail", "_lean")
class DeferredCounts(_DeferredNext, Lattice):
    """The next successes or events."""


def averaged(posterior: DeferredGrid, size: Real) -> Univariate:
    """What comes next, averaged over a deferred posterior."""
    model, shape = posterior.model, common_shape(model=posterior, size=size)
    kind: Any = DeferredCounts if model.next_size else DeferredValue
    later: Univariate = kind._of(model=model.broadcast_to(shape), size=plain(spread(size, shape)))
    return later
