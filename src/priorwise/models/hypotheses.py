"""A finite list of hypotheses, each of which gives every outcome a probability."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Discrete
from priorwise.beliefs.discrete import highest
from priorwise.beliefs.weights import distinct_labels, frozen, one_for_each
from priorwise.errors import InputError
from priorwise.models.base import NO_DATA, PLAIN_COUNTS, Method, checked_method
from priorwise.models.categorical import LabelModel
from priorwise.models.statistics import Tally
from priorwise.models.weighing import in_order, level_ties, prior_over
from priorwise.numerics.arrays import Array, Real, last_axis, plain, quiet
from priorwise.numerics.blocks import blockwise, by_rows
from priorwise.numerics.checks import describe_place, first_place, require_answer, require_room
from priorwise.numerics.lists import SHORT_AXIS, log_sum_exp, normalised
from priorwise.numerics.special import deviance

ROUNDED_SUM = 0.0051  # typed probabilities such as 0.333 miss 1 by this much at most


class HypothesesModel(LabelModel):
    """``table`` maps each hypothesis to its ``{outcome: probability}``.

    ``prior`` weights the hypotheses, equally by default. ``values`` gives each a number,
    so that numeric losses apply to the posterior.

    >>> coins = {"fair": {"heads": 0.5, "tails": 0.5}, "trick": {"heads": 1.0}}
    >>> seen = HypothesesModel(coins, prior=[0.8, 0.2]).update(["heads"] * 4)
    >>> round(seen.posterior.pmf("trick"), 12), seen.estimate("map")
    (0.8, 'trick')
    """

    name, quantity = "hypotheses", "hypothesis"
    prior: Discrete
    likelihoods: Array
    """P(outcome | hypothesis), with a row for each hypothesis."""
    _logs: Array
    _forbidden: Any
    """Where the likelihood is 0, if anywhere. Kept apart from the logs, as 0·log 0 is 0."""

    def __init__(
        self,
        table: Mapping[Hashable, Mapping[Hashable, float]],
        prior: Any = None,
        values: ArrayLike | Mapping[Hashable, float] | None = None,
    ) -> None:
        names, outcomes, likelihoods = _read_table(table)
        scores = None
        if values is not None:
            listed = in_order("values", values, names, "hypotheses")
            scores = one_for_each("values", listed, names, "hypothesis")
        belief = prior_over(names, prior, "hypotheses", scores)
        zeros = likelihoods.T == 0
        self._start(
            Tally(outcomes),
            belief,
            likelihoods=likelihoods,
            _logs=np.log(np.where(zeros, 1.0, likelihoods.T)),
            _forbidden=1.0 * zeros if zeros.any() else None,
        )

    @property
    def hypotheses(self) -> Array:
        """The names of the hypotheses."""
        return self.prior.values

    @property
    def outcomes(self) -> Array:
        """The possible outcomes."""
        return self.statistics.values

    @property
    def values(self) -> Array | None:
        """The number that stands for each hypothesis, if they have any."""
        return self.prior.scores

    def arguments(self) -> dict[str, Any]:
        rows = (dict(zip(self.outcomes, row, strict=True)) for row in self.likelihoods.tolist())
        table = dict(zip(self.hypotheses, rows, strict=True))
        return {"table": table, "prior": self.prior.p, "values": self.values}

    def __repr__(self) -> str:
        return f"HypothesesModel({len(self.hypotheses):,} hypotheses, {self._describe_size()})"

    def _likelihood_settings(self) -> list[Any]:
        return [self.outcomes, self.likelihoods]

    def _ruled_out(self, counts: Array) -> Array:
        return np.asarray((1.0 * (counts > 0)) @ self._forbidden > 0)

    def _require_possible(self) -> None:
        cells = math.prod(self.batch_shape) * len(self.hypotheses)
        require_room(cells, "Groups × hypotheses", "Use fewer groups at a time.")
        if self._forbidden is None:
            return
        counts = self.statistics.counts
        impossible = (self._ruled_out(counts) | (self.prior.log_p == -np.inf)).all(axis=-1)
        if impossible.any():
            seen = self.outcomes[
                (counts[first_place(impossible)] > 0) & ~self.likelihoods.all(axis=0)
            ]
            raise InputError(
                f"The data{describe_place(impossible)} are impossible under every hypothesis with "
                f"prior weight: none allows {' with '.join(map(repr, seen[:8]))}. Check the data, "
                "or add a hypothesis that does."
            )

    @quiet
    def log_likelihood(self) -> Array:
        """The log probability of the data under each hypothesis, on the last axis."""
        counts = self.statistics.counts
        # With few hypotheses, the layout that suits later sums over them is column by column.
        by_column = counts.ndim == 2 and len(self.hypotheses) <= SHORT_AXIS
        logs: Array = (self._logs.T @ counts.T).T if by_column else counts @ self._logs
        return logs if self._forbidden is None else np.where(self._ruled_out(counts), -np.inf, logs)

    def _log_ratios(self) -> Array:
        """The log likelihoods, up to a constant, centred where counts are too large to sum."""
        if np.all(self.n <= PLAIN_COUNTS):
            return self.log_likelihood()

        def centred(seen: Tally) -> Real:
            counts = seen.counts[..., None, :]
            expected = counts.sum(axis=-1, keepdims=True) * self.likelihoods
            return -deviance(counts, expected, expected - counts).sum(axis=-1)

        return np.asarray(blockwise(centred, self.statistics, cells=self.likelihoods.size))

    @property
    @quiet
    def posterior(self) -> Discrete:
        def weigh() -> Discrete:
            return self.prior.with_log_p(*self._in_blocks(HypothesesModel._weighed))

        posterior: Discrete = self._remember("posterior", weigh)
        return posterior

    def _in_blocks(self, formula: Callable[..., Any]) -> Any:
        return blockwise(formula, self, cells=len(self.hypotheses) / 2)

    def _weighed(self) -> tuple[Array, Array]:
        return normalised(level_ties(self.prior.log_p + self._log_ratios()))[:2]

    @property
    @quiet
    def log_evidence(self) -> Real:
        return plain(log_sum_exp(self.prior.log_p + self.log_likelihood()))

    def _best_fitting(self) -> Any:
        return highest(level_ties(self._log_ratios()))[0]

    @quiet
    def _maximum_likelihood(self) -> Any:
        return self.hypotheses[self._in_blocks(HypothesesModel._best_fitting)]

    @quiet
    def predictive(self, method: Method = "bayes") -> Discrete:
        if checked_method(method) == "bayes":
            chances = by_rows(lambda p: p @ self.likelihoods, self.posterior.p)
            return Discrete.from_weights(self.outcomes, chances)
        if method == "ml":
            require_answer(self.n > 0, NO_DATA)
            chosen = self._in_blocks(HypothesesModel._best_fitting)
        else:
            chosen, _ = by_rows(highest, self.posterior.log_p)
        return Discrete.from_weights(self.outcomes, self.likelihoods.take(chosen, axis=0))


def _read_table(table: Any) -> tuple[Array, Array, Array]:
    if not isinstance(table, Mapping) or not all(hasattr(row, "keys") for row in table.values()):
        raise InputError(
            "`table` must map each hypothesis to its {outcome: probability}. A pandas table with "
            'a row for each gives that by .to_dict("index").'
        )
    names = distinct_labels("table", table)
    outcomes = distinct_labels(
        "outcomes",
        {outcome: None for row in table.values() for outcome in row.keys()},  # noqa: SIM118
    )
    require_room(len(names) * len(outcomes), "Hypotheses × outcomes", "Use fewer of either.")
    try:
        columns = [[row.get(outcome, 0.0) for row in table.values()] for outcome in outcomes]
        likelihoods = np.array(columns, float).reshape(len(outcomes), len(names)).T
    except (TypeError, ValueError) as error:
        raise InputError(f"`table` must hold probabilities: {error}.") from None
    if (invalid := ~((likelihoods >= 0) & (likelihoods <= 1))).any():
        row, column = first_place(invalid)
        raise InputError(
            f"Hypothesis {names[row]!r} gives {outcomes[column]!r} the probability "
            f"{likelihoods[row, column]:g}. It must be between 0 and 1."
        )
    totals = likelihoods.sum(axis=-1)
    if (off := abs(totals - 1) > ROUNDED_SUM).any():
        row = int(off.argmax())
        raise InputError(
            f"The probabilities of hypothesis {names[row]!r} sum to {totals[row]:g}. List every "
            "outcome, so that they sum to 1."
        )
    return names, outcomes, frozen(likelihoods / last_axis(totals))
