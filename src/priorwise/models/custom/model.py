"""Any likelihood of one to three parameters."""

import inspect
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from priorwise.beliefs import Discrete
from priorwise.beliefs.parameters import Parameters, named
from priorwise.errors import InputError, NoAnswerError
from priorwise.models.base import DataFacts, Method, Model, checked_method
from priorwise.models.custom.axes import axis_of
from priorwise.models.custom.cliffs import confined
from priorwise.models.custom.likelihood import Likelihood
from priorwise.models.custom.rows import Rows
from priorwise.models.custom.summit import summit
from priorwise.models.custom.table import Table, live_ends, possible, refined
from priorwise.numerics.arrays import Array, Real, quiet
from priorwise.numerics.batch import brief

MAX_GRID_CELLS = 30_000_000
LEAST_NODES = {1: 512, 2: 64, 3: 24}
"""The fewest nodes on the first look at a continuous parameter, by number of parameters."""

# Errors are in standard deviations, and are those that half the nodes would leave.
TOLERANCE = 1e-4
NO_ANSWER = 0.1


class CustomModel(Model):
    """``log_likelihood(**parameters, **columns)`` gives each row's term, on arrays that broadcast.

    ``priors`` maps each of one to three parameters to a `Discrete`, a `Grid` or another
    continuous belief. The grid closes in on the posterior until it is right to 1e-4 of a
    standard deviation, however coarse the prior's points are, and warns if it cannot.
    ``posterior["name"]`` is a
    marginal, and with one parameter the posterior is that marginal.

    >>> from priorwise import Discrete
    >>> def serial(trains, seen):
    ...     return np.where(seen <= trains, -np.log(trains), -np.inf)
    >>> fleet = CustomModel(serial, {"trains": Discrete(range(1, 1001))}).update(seen=[60])
    >>> round(fleet.posterior["trains"].mean(), 2), fleet.estimate("ml")
    (333.42, {'trains': 60.0})
    """

    name, quantity = "custom", "parameters"
    _fields: ClassVar = {}
    statistics: Rows
    prior: dict[str, Any]
    log_likelihood: Callable[..., Any]
    _first_look: Table

    def __init__(self, log_likelihood: Callable[..., Any], priors: Mapping[str, Any]) -> None:
        if not callable(log_likelihood):
            raise InputError(f"`log_likelihood` must be a function, not {log_likelihood!r}.")
        is_named = isinstance(priors, Mapping) and all(isinstance(name, str) for name in priors)
        if not is_named or len(priors) not in LEAST_NODES:
            raise InputError(
                f"`priors` must map one to three parameter names to beliefs, not {priors!r}. For "
                "more parameters use a sampler, and decide on its Draws."
            )
        axes = tuple(axis_of(name, p, LEAST_NODES[len(priors)]) for name, p in priors.items())
        shape = [len(axis.values) for axis in axes]
        if math.prod(shape) > MAX_GRID_CELLS:
            raise InputError(
                f"The priors make a grid of {' × '.join(f'{size:,}' for size in shape)} cells; "
                f"the limit is {MAX_GRID_CELLS:,}. Use fewer points: a Grid is refined as needed."
            )
        self.__dict__.update(
            log_likelihood=log_likelihood,
            prior={name: axis.prior for name, axis in zip(priors, axes, strict=True)},
            statistics=Rows({}, np.empty(0)),
            _first_look=Table(axes, np.broadcast_to(0.0, shape)),
        )

    def update(self, /, *rows: Any, **columns: Any) -> Self:
        """Add rows, given as columns by name: lists of equal length, or single values."""
        if rows or not columns:
            raise InputError("Give the data as columns by name, as in update(dose=…, deaths=…).")
        self._require_arguments(columns)
        return self._adding(Rows.of_columns(columns))

    def _require_arguments(self, columns: Mapping[str, Any]) -> None:
        if both := [name for name in columns if name in self.prior]:
            raise InputError(f"`{both[0]}` is both a parameter and a column. Rename one.")
        try:
            inspect.signature(self.log_likelihood).bind(**self.prior, **columns)
        except TypeError as error:
            raise InputError(
                f"The log likelihood cannot take the parameters {list(self.prior)} and the "
                f"columns {list(columns)}: {error}."
            ) from None

    def _adding(self, statistics: Rows) -> Self:
        seen, first = self.statistics + statistics, self._first_look
        added = Table.of(first.axes, replace(self._likelihood, rows=statistics))
        model = self._with(statistics=seen, _first_look=Table(first.axes, first.logs + added.logs))
        possible(model._first_look, model._likelihood)
        return model

    def under(self, prior: Any) -> Self:
        return type(self)(self.log_likelihood, prior)._adding(self.statistics)

    def _likelihood_settings(self) -> list[Any]:
        return [self.log_likelihood]

    @property
    def _likelihood(self) -> Likelihood:
        return Likelihood(self.log_likelihood, tuple(self.prior), self.statistics)

    @property
    def n(self) -> Real:
        return float(self.statistics.counts.sum())

    @property
    def _table(self) -> Table:
        table: Table = self._remember("table", self._resolved)
        return table

    def _start_of_search(self) -> Table:
        return confined(possible(self._first_look, self._likelihood), self._likelihood)

    def _resolved(self) -> Table:
        table, error = refined(self._start_of_search(), self._likelihood, TOLERANCE)
        for position, axis in table.fine_axes.items():
            if any(map(axis.is_cut_short, axis.values[live_ends(table, position)])):
                name = list(self.prior)[position]
                raise NoAnswerError(
                    f"The data put `{name}` far outside its prior. Widen the prior."
                )
        advice = (
            "Parameters that depend strongly on each other do this, as does a likelihood that "
            "jumps. Centre any predictor on its mean, write a < b as a and a positive gap, or "
            "give a Discrete prior."
        )
        if error > NO_ANSWER:
            raise NoAnswerError(f"No affordable grid resolves this posterior. {advice}")
        if error > TOLERANCE:
            doubt = f"The posterior may be wrong by about {error:.0e} of a standard deviation."
            warnings.warn(f"{doubt} {advice}", stacklevel=2)
        return table

    @property
    def posterior(self) -> Any:
        return self._remember("posterior", self._posterior)

    @quiet
    def _posterior(self) -> Any:
        marginals = dict(zip(self.prior, self._table.marginals, strict=True))
        if len(marginals) == 1:
            return named(*marginals.popitem())
        return Parameters._of(
            marginals=marginals,
            log_masses=self._table.log_masses,
            log_density=self._log_density,
            summit=self._most_probable,
        )

    def _log_density(self, point: Array) -> float:
        pairs = list(zip(self._first_look.axes, point, strict=True))
        log_prior = sum(axis.log_prior(x) for axis, x in pairs)
        if log_prior == -np.inf:
            return -np.inf
        values = [axis.inside(np.array([x], axis.values.dtype)) for axis, x in pairs]
        return float(log_prior + self._likelihood.table(values).item() - self.log_evidence)

    @property
    @quiet
    def log_evidence(self) -> Real:
        return self._table.log_evidence if self.n else 0.0

    def estimate(self, method: Method = "bayes") -> dict[str, Any]:
        """By name: the posterior means ("bayes"), the joint mode ("map") or the likeliest values.

        A parameter whose values are labels has no mean, so "bayes" gives its likeliest label.
        """
        if checked_method(method) == "bayes":
            return {name: _centre(self.posterior[name]) for name in self.prior}
        return dict(self._most_probable() if method == "map" else super().estimate(method))

    def _most_probable(self) -> dict[str, Any]:
        return summit(self._table, self._likelihood, with_prior=True)

    def _maximum_likelihood(self) -> dict[str, Any]:
        first = self._start_of_search()
        flat = Table(tuple(axis.flattened() for axis in first.axes), first.logs)
        return summit(refined(flat, self._likelihood, 1.0)[0], self._likelihood, with_prior=False)

    def predictive(self, method: Method = "bayes") -> NoReturn:
        raise NoAnswerError(
            "A CustomModel cannot tell what data are possible, so it has no predictive. "
            "Simulate one from posterior.sample(), and decide on those Draws."
        )

    def data_facts(self) -> DataFacts:
        return DataFacts("a custom likelihood", self.statistics.facts())

    def arguments(self) -> dict[str, Any]:
        return {"log_likelihood": self.log_likelihood, "priors": self.prior}

    def __repr__(self) -> str:
        function = getattr(self.log_likelihood, "__name__", "function")
        return f"CustomModel({function}, parameters={list(self.prior)}, n={brief(self.n)})"


def _centre(belief: Any) -> Any:
    is_label = isinstance(belief, Discrete) and not belief.is_numeric
    return belief.mode() if is_label else belief.mean()
