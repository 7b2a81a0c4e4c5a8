"""What every model offers: a likelihood, a prior and the statistics seen so far."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from priorwise.errors import InputError
from priorwise.numerics.arrays import Real, plain, quiet
from priorwise.numerics.batch import Batched, brief
from priorwise.numerics.checks import common_shape, require, require_answer

Method = Literal["bayes", "map", "ml"]
METHODS = ("bayes", "map", "ml")
PLAIN_COUNTS = 1e5  # up to here, plain sums of logs keep ten digits of a likelihood ratio
NO_PRIOR = "there are no data, and the default prior is improper. Give a prior."
NO_DATA = "maximum likelihood needs data, and there are none yet."


class DataFacts(NamedTuple):
    """What a model knows of its data, to tell whether two saw the same."""

    kind: str
    """Evidence is comparable only within a kind: probabilities are not densities."""
    facts: dict[str, Real]


class Model(Batched, ABC):
    """Immutable, like a belief: `update` returns a new model, and a batch slices."""

    _fields: ClassVar = {"statistics": 0, "prior": 0}
    statistics: Any
    prior: Any
    learned: Any = None
    """How the prior was learned, if `learn_prior` gave it."""

    name: ClassVar[str]
    """The word for it on the command line."""
    quantity: ClassVar[str]
    """What the posterior is about."""
    next_size: ClassVar[str | None] = None
    """The keyword of `predictive` that says how much comes next."""

    def _start(self, statistics: Batched, prior: Any, **settings: Any) -> None:
        self.__dict__.update(settings, statistics=statistics, prior=prior)
        if prior is not None and prior.batch_shape:
            self.__dict__.update(self.under(prior).__dict__)

    def under(self, prior: Any) -> Self:
        """The same data under another prior, which is known to suit this model."""
        learned = self.learned if prior is self.prior else None
        if prior is None or not prior.batch_shape:
            return self._with(prior=prior, learned=learned)
        shape = common_shape(data=self.statistics, prior=prior)
        statistics, prior = self.statistics.broadcast_to(shape), prior.broadcast_to(shape)
        return self._with(statistics=statistics, prior=prior, learned=learned)

    def _adding(self, statistics: Any) -> Self:
        """A new model that has also seen these statistics."""
        if statistics.batch_shape:
            shape = common_shape(model=self, data=statistics)
            fresh = not self.batch_shape and self.n == 0
            merged = statistics if fresh else self.statistics + statistics
            model = self._with(statistics=merged.broadcast_to(shape)).under(self.prior)
        else:
            model = self._with(statistics=self.statistics + statistics)
        model._require_possible()
        return model

    def _require_possible(self) -> None:
        """Refuse data that the prior rules out."""
        return

    def merge(self, other: Self) -> Self:
        """A model that has seen the data of both, under this one's prior."""
        mine, theirs = self._likelihood_settings(), other._likelihood_settings()
        if type(other) is not type(self) or not all(map(np.array_equal, mine, theirs, strict=True)):
            raise InputError(
                f"{other!r} has another likelihood than {self!r}, so they cannot merge."
            )
        return self._adding(other.statistics)

    def _likelihood_settings(self) -> list[Any]:
        """Whatever, besides the class, must agree for statistics to merge."""
        return []

    @abstractmethod
    def update(self, data: Any = None) -> Self:
        """A new model that has also seen raw ``data`` (on the last axis), or totals."""

    @property
    @abstractmethod
    def n(self) -> Real:
        """How much data there is: trials, exposure or observations."""

    @property
    @abstractmethod
    def posterior(self) -> Any:
        """The belief after the data."""

    @property
    @abstractmethod
    def log_evidence(self) -> Real:
        """The log probability of the data, as an ordered sequence, under the prior."""

    @abstractmethod
    def predictive(self, method: Method = "bayes") -> Any:
        """The belief about what comes next; "map" and "ml" plug an estimate in."""

    @abstractmethod
    def data_facts(self) -> DataFacts:
        """What `weigh_models` compares."""

    @abstractmethod
    def _maximum_likelihood(self) -> Any:
        """The ML estimate, whatever its value where there are no data."""

    @quiet
    def estimate(self, method: Method = "bayes") -> Any:
        """The posterior mean ("bayes"), its mode ("map"), or the likeliest value ("ml").

        With no data, ML has no answer; in a batch that member's is NaN (None for a label).
        """
        if checked_method(method) != "ml":
            return self.posterior.mean() if method == "bayes" else self.posterior.mode()
        seen = self.n > 0
        if not self.batch_shape:
            require_answer(seen, NO_DATA)
            return plain(self._maximum_likelihood())
        best = self._maximum_likelihood()
        seen = seen.reshape(seen.shape + (1,) * (best.ndim - seen.ndim))
        missing: Any = None if best.dtype == object else np.nan
        return np.where(seen, best, missing)

    def _plug_in(self, method: Method) -> Any:
        """The MAP or ML estimate, which every member must have."""
        if checked_method(method) == "ml":
            require_answer(self.n > 0, NO_DATA)
        return self.estimate(method)

    def learn_prior(self, method: Any = "hierarchical", *, weights: Any = None) -> Self:
        """A model whose prior is learned from the whole batch of groups."""
        raise InputError(
            f"A {type(self).__name__} cannot learn its prior from the groups. Use a binomial, "
            "Poisson or exponential model, or a normal one with standard errors."
        )

    def preposterior(self, n: Any) -> Any:
        """The posteriors that ``n`` more observations could lead to, with their probabilities."""
        from priorwise.models.preposterior import preposterior  # it builds on this module

        return preposterior(self, n)

    def arguments(self) -> dict[str, Any]:
        return {"prior": self.prior}

    def __repr__(self) -> str:
        prior = "" if self.prior is None else f"{self.prior!r}, "
        return f"{type(self).__name__}({prior}{self._describe_size()})"

    def _describe_size(self) -> str:
        return f"batch_shape={self.batch_shape}" if self.batch_shape else f"n={brief(self.n)}"


def checked_method(method: Any) -> Any:
    """The method, if it is one of the three."""
    require("method", method, method in METHODS, 'must be "bayes", "map" or "ml"')
    return method


def require_totals(data: Any, **totals: Any) -> None:
    """Refuse an update that gives both raw data and totals, or only some totals."""
    given = [name for name, value in totals.items() if value is not None]
    if len(given) == (len(totals) if data is None else 0):
        return
    wanted = " and ".join(f"`{name}`" for name in totals)
    got = ", ".join((["raw data"] if data is not None else []) + [f"`{name}`" for name in given])
    raise InputError(f"Give either raw data, or {wanted}; this update has {got or 'neither'}.")
