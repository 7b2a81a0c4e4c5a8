"""Beliefs mixed over the nodes of a learned prior, whose components are built when needed.

A million groups with a hundred nodes each would not fit in memory. Their statistics do,
and a block's components take a few additions.
"""

from math import prod
from typing import Any, ClassVar

import numpy as np

from priorwise.beliefs import Univariate
from priorwise.beliefs.blend import Blend, Quadrature
from priorwise.beliefs.mixture import CountMixture
from priorwise.models.one_parameter import OneParameterModel
from priorwise.models.pooling.charts import GROUPS_A_TILE, OUTPUTS, Chart
from priorwise.numerics.arrays import Array, Real, last_axis, plain, quiet, shape_of, where
from priorwise.numerics.checks import common_shape, require_room

SUMMED_NODES = 16  # moments over more nodes than this are read from a chart too


class OverNodes(Quadrature):
    """Each group's posterior or, given a ``size``, its predictive."""

    _fields: ClassVar = {"statistics": 0, "size": 0}
    _costly = shared = True
    is_deferred = False
    statistics: Any
    size: Real
    nodes: OneParameterModel
    """A model whose prior lists the nodes."""
    node_weights: Array
    prior_moments: int

    @property
    def weights(self) -> Array:  # type: ignore[override]
        return np.broadcast_to(self.node_weights, (*self.batch_shape, len(self.node_weights)))

    @property
    def parts(self) -> tuple[Univariate, ...]:  # type: ignore[override]
        return (self._remember("components", self._components),)

    def _components(self) -> Univariate:
        cells = prod(self.batch_shape) * self._cells
        require_room(cells, "Groups × nodes of the prior", 'Use fewer groups, or the "ml" method.')
        model = self.nodes._with(statistics=self.statistics[..., None])
        posterior = model._conjugate_posterior()
        if self.size is None:
            return posterior
        return model._conjugate_predictive(posterior, last_axis(self.size))

    def _at_first_node(self) -> Univariate:
        nodes = self.nodes._with(prior=self.nodes.prior[:1])
        return self._with(nodes=nodes, node_weights=np.ones(1))._components()[..., 0]

    def __repr__(self) -> str:
        batch = f", batch_shape={self.batch_shape}" if self.batch_shape else ""
        family = type(self._at_first_node()).__name__
        return f"Mixture({len(self.node_weights):,} components of {family}{batch})"

    @property
    def _cells(self) -> float:
        return len(self.node_weights)

    def support(self) -> tuple[Real, Real]:
        return self._at_first_node().support()

    @property
    def finite_moments(self) -> Any:
        if self.prior_moments == 2:
            return 2
        return where(self.nodes._with(statistics=self.statistics).n > 0, 2, self.prior_moments)

    @quiet
    def _moment(self, formula: str) -> Real:
        built = "components" in self.__dict__.get("_memo", ())
        return plain(getattr(self, formula)()) if built else self._apply(formula)


class SmoothOverNodes(OverNodes, Blend):
    """A posterior, or the next lifetime or estimate."""

    @quiet
    def _apply(self, formula: str, *args: Any, weight: float = 1) -> Any:
        charted = formula in OUTPUTS and self.size is None and not any(map(shape_of, args))
        charted &= formula not in ("_mean", "_variance") or self._cells > SUMMED_NODES
        if charted and prod(self.batch_shape) >= GROUPS_A_TILE:
            chart = Chart(self.nodes, self.node_weights, self.statistics.reshape(-1))
            if chart.pays:
                return self._from_chart(chart, formula, args)
        return super()._apply(formula, *args, weight=weight)

    def _from_chart(self, chart: Chart, formula: str, args: tuple[Any, ...]) -> Any:
        def exact(statistics: Any) -> tuple[Array, ...]:
            found = Blend._apply(self._with(statistics=statistics), formula, *args)
            return found if isinstance(found, tuple) else (found,)

        columns = chart.read(exact, OUTPUTS[formula])
        missed = np.flatnonzero(np.isnan(columns[0]))
        rest = exact(chart.statistics[missed])
        columns += [np.zeros(len(chart.statistics), bool)] * (len(rest) - len(columns))
        for column, values in zip(columns, rest, strict=True):
            column[missed] = values
        shaped = tuple(column.reshape(self.batch_shape) for column in columns)
        return shaped if len(shaped) > 1 else shaped[0]


class CountOverNodes(OverNodes, CountMixture):
    """The next successes or events."""

    def _short_length(self) -> int:
        first: Any = self._at_first_node()
        return int(first._short_length())


class NodePrior(Quadrature, Blend):
    """A mixture of conjugate priors, whose weights already hold the groups' data."""

    shared = True

    def given(self, model: OneParameterModel, size: Real = None) -> Any:
        """The posterior of the model's groups or, with a ``size``, their predictive."""
        shape = common_shape(model=model, **{model.next_size or "standard_error": size})
        kind = CountOverNodes if size is not None and model.next_size else SmoothOverNodes
        return kind._of(
            statistics=model.statistics.broadcast_to(shape),
            size=None if size is None else plain(np.broadcast_to(size, shape)),
            nodes=model._with(statistics=type(model.statistics)(), prior=self.parts[0]),
            node_weights=self.weights,
            prior_moments=self.finite_moments,
        )
