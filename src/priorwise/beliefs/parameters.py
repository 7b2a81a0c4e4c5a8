"""Beliefs about named parameters, whose marginals are ``belief["name"]``."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs.base import Univariate
from priorwise.beliefs.discrete import Discrete, random_choice
from priorwise.beliefs.grid import Grid
from priorwise.beliefs.joint import Joint
from priorwise.errors import InputError
from priorwise.numerics.arrays import Array, Real, Shape, plain
from priorwise.numerics.checks import require


class Parameters(Joint):
    """Several parameters, in the order of ``names``, known on a grid of cells.

    ``log_masses()`` gives the cells' log weights. ``log_density`` and ``summit`` go back to the
    model, so they are exact between the grid's points.
    """

    marginals: dict[str, Univariate]
    log_masses: Callable[[], Array]
    log_density: Callable[[Array], float]
    summit: Callable[[], dict[str, Any]]

    @property
    def names(self) -> list[str]:
        return list(self.marginals)

    def __repr__(self) -> str:
        return f"Parameters({', '.join(self.names)})"

    def marginal(self, name: Any) -> Univariate:
        _require_among(name, self.names)
        return self.marginals[name]

    def mean(self) -> Real:
        return np.array([belief.mean() for belief in self.marginals.values()])

    def variance(self) -> Real:
        return np.array([belief.variance() for belief in self.marginals.values()])

    def mode(self) -> Any:
        return np.array(list(self.summit().values()), self._dtype)

    @property
    def _dtype(self) -> type:
        beliefs = self.marginals.values()
        return (
            object if any(isinstance(b, Discrete) and not b.is_numeric for b in beliefs) else float
        )

    def logpdf(self, x: ArrayLike) -> Real:
        points: Array = np.asarray(x, self._dtype)
        if points.shape[-1:] != (len(self.names),):
            raise InputError(f"`x` needs {self.names} on its last axis, not shape {points.shape}.")
        flat = [self.log_density(point) for point in points.reshape(-1, len(self.names))]
        return plain(np.reshape(flat, points.shape[:-1]))

    def _sample(self, size: Shape, rng: np.random.Generator) -> Any:
        """Draw a cell, then spread it over that cell's share of each exact marginal."""
        logs = self.log_masses()
        masses = np.exp(logs - logs.max())
        cells = np.unravel_index(random_choice(masses.ravel(), rng.random(size)), masses.shape)
        draws: Array = np.empty((*size, masses.ndim), self._dtype)
        for position, belief in enumerate(self.marginals.values()):
            if isinstance(belief, Discrete):
                draws[..., position] = belief.values[cells[position]]
                continue
            own = np.moveaxis(masses, position, 0).reshape(masses.shape[position], -1).sum(axis=1)
            level = np.cumsum(own)[cells[position]] - rng.random(size) * own[cells[position]]
            draws[..., position] = belief.icdf(np.clip(level / own.sum(), 0, 1))
        return draws


class _Sole:
    """A model's only parameter: a belief in its own right, and its own marginal."""

    names: list[str]

    def marginal(self, name: Any) -> Any:
        _require_among(name, self.names)
        return self

    def __repr__(self) -> str:
        return super().__repr__().removeprefix("Named")

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            return self.marginal(index)
        return Univariate.__getitem__(self, index)  # type: ignore[type-var]


class NamedGrid(_Sole, Grid):
    pass


class NamedDiscrete(_Sole, Discrete):
    pass


def named(name: str, belief: Univariate) -> Univariate:
    """A `Grid` or a `Discrete` that also answers to ``belief[name]``."""
    cls: Any = NamedGrid if isinstance(belief, Grid) else NamedDiscrete
    sole: Univariate = cls._of(**belief._with(names=[name]).__dict__)
    return sole


def _require_among(name: Any, names: list[str]) -> None:
    require("name", name, name in names, f"must be one of the parameters {names}")
