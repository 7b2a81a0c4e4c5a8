"""Several measurements at a time, normal about an unknown mean with an unknown covariance."""

from math import inf, log, pi
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from priorwise.beliefs.multivariate_t import MultivariateT, vectors
from priorwise.beliefs.normal_inverse_wishart import NormalInverseWishart, per_matrix
from priorwise.errors import InputError
from priorwise.models.base import DataFacts, Method, Model, checked_method, require_totals
from priorwise.numerics.arrays import Array, Real, last_axis, plain, quiet
from priorwise.numerics.batch import Batched
from priorwise.numerics.checks import COUNT, common_shape, numbers, require, require_answer

WEAK_COUNT = 0.01


class VectorMoments(Batched):
    """The total weight of some vectors, their mean, and their centred sums of products."""

    _fields: ClassVar = {"count": 0, "mean": 1, "scatter": 2}
    count: Real
    mean: Array
    scatter: Array

    def __init__(self, count: Real, mean: Array, scatter: Array) -> None:
        shape = common_shape(count=count, mean=mean[..., 0], covariance=scatter[..., 0, 0])
        self.__dict__.update(
            count=plain(np.broadcast_to(count, shape)),
            mean=np.broadcast_to(mean, shape + mean.shape[-1:]),
            scatter=np.broadcast_to(scatter, shape + scatter.shape[-2:]),
        )

    @classmethod
    def of_rows(cls, rows: Array, weights: Array | None = None) -> Self:
        """The moments over the last axis but one."""
        each = np.ones(rows.shape[-2]) if weights is None else weights
        count = float(each.sum())
        shares = each / (count or 1.0)
        first = shares @ rows
        # A second pass removes the first one's rounding, which a large mean magnifies.
        deviations = rows - first[..., None, :]
        shift = shares @ deviations
        if weights is not None:
            deviations *= np.sqrt(weights)[:, None]
        return cls(count, first + shift, deviations.mT @ deviations - count * outer(shift))

    def __add__(self, other: Self) -> Self:
        count, gap = self.count + other.count, other.mean - self.mean
        total = np.where(count > 0, count, 1.0)
        mine, theirs = last_axis(self.count / total), last_axis(other.count / total)
        between = outer(gap * np.sqrt(mine * last_axis(other.count)))
        return self._of(
            count=count,
            mean=np.where(theirs > 0.5, other.mean - gap * mine, self.mean + gap * theirs),
            scatter=self.scatter + other.scatter + between,
        )


class MultivariateNormalModel(Model):
    """Each observation is a vector. The posterior is about their mean and covariance.

    >>> prior = MultivariateNormalModel.weak_prior(mean=[170, 70], variances=[100, 225])
    >>> people = MultivariateNormalModel(prior).update([[160, 55], [180, 85], [185, 85]])
    >>> people.predictive().marginal(0)
    StudentT(df=6, loc=174.983, scale=9.99861)
    """

    name, quantity = "multivariate-normal", "mean and covariance"
    statistics: VectorMoments
    prior: NormalInverseWishart

    def __init__(self, prior: NormalInverseWishart) -> None:
        if not isinstance(prior, NormalInverseWishart):
            raise InputError(
                f"The prior of a MultivariateNormalModel must be a NormalInverseWishart, not "
                f"{prior!r}. MultivariateNormalModel.weak_prior makes one."
            )
        self._start(VectorMoments.of_rows(np.empty((0, prior.dimension))), prior)

    @staticmethod
    def weak_prior(mean: Any, variances: Any) -> NormalInverseWishart:
        """The weakest prior that expects these variances, with almost no say about the mean."""
        diagonal = np.atleast_1d(numbers("variances", variances))
        size = diagonal.shape[-1]
        return NormalInverseWishart(mean, WEAK_COUNT, size + 2, diagonal[..., None] * np.eye(size))

    def update(
        self, data: Any = None, *, count: Any = None, mean: Any = None, covariance: Any = None
    ) -> Self:
        """Add a vector, rows of them, or their ``count``, ``mean`` and ``covariance`` (n − 1)."""
        require_totals(data, count=count, mean=mean, covariance=covariance)
        size = self.prior.dimension
        if data is not None:
            return self._adding(VectorMoments.of_rows(np.atleast_2d(vectors("data", data, size))))
        count, matrix = numbers("count", count, COUNT), vectors("covariance", covariance, size)
        square = matrix.shape[-2:] == (size, size)
        require("covariance", str(matrix.shape), square, f"must be {size} × {size} in shape")
        least, most = np.moveaxis(np.linalg.eigvalsh(matrix)[..., [0, -1]], -1, 0)
        require("the least eigenvalue of covariance", least, least >= -1e-12 * most, "must be ≥ 0")
        common_shape(count=count, covariance=least)
        scatter = (matrix + matrix.mT) / 2 * per_matrix(np.maximum(count - 1, 0))
        return self._adding(VectorMoments(count, vectors("mean", mean, size), scatter))

    def having_seen(self, moments: VectorMoments) -> Self:
        """A new model that has also seen vectors with these moments."""
        return self._adding(moments)

    @property
    def n(self) -> Real:
        return self.statistics.count

    def _likelihood_settings(self) -> list[Any]:
        return [self.prior.dimension]

    @property
    def posterior(self) -> NormalInverseWishart:
        prior = self.prior
        both = VectorMoments(prior.count, prior.mu, prior.scale) + self.statistics
        return prior._with(mu=both.mean, count=both.count, df=prior.df + self.n, scale=both.scatter)

    @property
    def log_evidence(self) -> Real:
        gain = _log_normaliser(self.posterior) - _log_normaliser(self.prior)
        return plain(gain - self.n * self.prior.dimension / 2 * log(pi))

    def data_facts(self) -> DataFacts:
        seen = self.statistics
        spread = np.trace(seen.scatter, axis1=-2, axis2=-1)
        facts = {"size": seen.count, "sum": seen.count * seen.mean.sum(axis=-1), "spread": spread}
        return DataFacts(f"the density of vectors of {self.prior.dimension}", facts)

    @quiet
    def estimate(self, method: Method = "bayes") -> Any:
        """The pair (mean, covariance). In a batch, ML is NaN for a member with no data."""
        if checked_method(method) != "ml" or not self.batch_shape:
            return super().estimate(method)
        return self._maximum_likelihood()

    def _maximum_likelihood(self) -> tuple[Array, Array]:
        seen = self.statistics
        mean = np.where(last_axis(seen.count) > 0, seen.mean, np.nan)
        return mean, seen.scatter / per_matrix(seen.count)

    @quiet
    def predictive(self, method: Method = "bayes") -> MultivariateT:
        if method == "bayes":
            return self.posterior.of_next()
        mean, covariance = self._plug_in(method)
        if method == "ml":
            widths = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
            least = np.linalg.eigvalsh(np.nan_to_num(covariance / outer(widths)))[..., 0]
            require_answer(least > 1e-13, "the rows lie in a plane, so ML gives them no density.")
        df = plain(np.full(self.batch_shape, inf))
        return MultivariateT._of(df=df, loc=mean, scale=covariance)


def _log_normaliser(belief: NormalInverseWishart) -> Real:
    gammas = scipy.special.gammaln((last_axis(belief.df) - np.arange(belief.dimension)) / 2).sum(
        axis=-1
    )
    volume = belief.df * np.linalg.slogdet(belief.scale).logabsdet
    return gammas - (volume + belief.dimension * np.log(belief.count)) / 2


def outer(vector: Array) -> Array:
    """Each vector times its own transpose."""
    return np.asarray(vector[..., :, None] * vector[..., None, :])
