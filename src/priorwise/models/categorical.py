"""Labels that come in unknown shares."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import scipy

from priorwise.beliefs import Dirichlet, Discrete
from priorwise.beliefs.dirichlet import sum_after
from priorwise.beliefs.weights import distinct_labels, positions_of
from priorwise.errors import InputError
from priorwise.models.base import DataFacts, Method, Model, require_totals
from priorwise.models.binomial import log_beta_fit, log_peak
from priorwise.models.statistics import Tally
from priorwise.numerics.arrays import Array, Real, last_axis, plain, quiet


class LabelModel(Model):
    """A model of outcomes from a fixed list."""

    statistics: Tally

    def update(self, data: Any = None, *, counts: Mapping[Hashable, Any] | None = None) -> Self:
        """Add one outcome, a list of them, or ``counts={outcome: how often}``."""
        require_totals(data, counts=counts)
        known = self.statistics.values
        return self._adding(
            Tally.of_observations(known, data) if counts is None else Tally.of_counts(known, counts)
        )

    @property
    def n(self) -> Real:
        return self.statistics.total

    def _likelihood_settings(self) -> list[Any]:
        return [self.statistics.values]

    def data_facts(self) -> DataFacts:
        values, counts = self.statistics.values, self.statistics.counts
        facts = {"size": self.n, "repeats": scipy.special.xlogy(counts, counts).sum(axis=-1)}
        facts |= {f"the count of {value!r}": counts[..., i] for i, value in enumerate(values)}
        return DataFacts("the probability of outcomes", facts)


class CategoricalModel(LabelModel):
    """Each observation is one of ``labels``. The default prior is a flat `Dirichlet`.

    >>> sweets = CategoricalModel(["cherry", "lime", "plum"]).update(["lime", "lime"])
    >>> round(sweets.predictive().pmf("lime"), 12)
    0.6
    """

    name, quantity = "categorical", "shares"
    prior: Dirichlet

    def __init__(self, labels: Iterable[Hashable], prior: Dirichlet | None = None) -> None:
        names = distinct_labels("labels", labels)
        if len(names) < 2:
            raise InputError(
                f"`labels` must list at least two outcomes, but it is {names.tolist()}."
            )
        if not isinstance(prior, Dirichlet | None):
            raise InputError(
                f"The prior of a CategoricalModel must be a Dirichlet, not {prior!r}. Give it one "
                "pseudo-count for each label, as in Dirichlet([2, 3])."
            )
        alpha = np.ones(len(names)) if prior is None else _in_order(prior, names)
        self._start(Tally(names), Dirichlet(alpha, names))

    @property
    def labels(self) -> Array:
        """The possible outcomes, in the order of the shares."""
        return self.statistics.values

    def arguments(self) -> dict[str, Any]:
        return {"labels": self.labels, "prior": self.prior}

    @property
    def posterior(self) -> Dirichlet:
        return self.prior._with(alpha=self.prior.alpha + self.statistics.counts)

    @property
    @quiet
    def log_evidence(self) -> Real:
        # Each label against all later ones is a binomial of its own.
        alpha, counts = self.prior.alpha, self.statistics.counts
        a, b, hits, misses = (
            v[..., :-1] for v in (alpha, sum_after(alpha), counts, sum_after(counts))
        )
        return plain((log_peak(hits, misses) + log_beta_fit(a, b, hits, misses)).sum(axis=-1))

    def _maximum_likelihood(self) -> Array:
        return np.asarray(self.statistics.counts / last_axis(self.n))

    def predictive(self, method: Method = "bayes") -> Discrete:
        weights = self.posterior.alpha if method == "bayes" else self._plug_in(method)
        return Discrete.from_weights(self.labels, weights)


def _in_order(prior: Dirichlet, labels: Array) -> Array:
    """The prior's shapes in the order of the model's labels."""
    if len(prior.labels) != len(labels):
        raise InputError(
            f"The prior has {len(prior.labels)} shares, but there are {len(labels)} labels."
        )
    unnamed = prior.labels.tolist() == list(range(len(labels)))
    return (
        prior.alpha if unnamed else prior.alpha[..., positions_of("labels", labels, prior.labels)]
    )
