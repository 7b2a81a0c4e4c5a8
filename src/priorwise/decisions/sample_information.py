"""What it would be worth to see more data before acting."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorwise.beliefs import Mixture, Univariate
from priorwise.beliefs.continuous import Continuous
from priorwise.decisions import arms as lineup
from priorwise.decisions.comparing import side_of
from priorwise.decisions.contest import contest
from priorwise.decisions.custom import CustomLoss
from priorwise.decisions.deciding import Decision, decide, expected_loss
from priorwise.decisions.linear import LinearLoss
from priorwise.decisions.linex import LinexLoss
from priorwise.decisions.loss import Loss
from priorwise.decisions.perfect_information import avoidable_loss, evpi
from priorwise.decisions.regret import Regret
from priorwise.decisions.square import SquareLoss
from priorwise.decisions.zero_one import ZeroOneLoss
from priorwise.errors import InputError, NoAnswerError, PriorwiseError
from priorwise.models import BinomialModel, CategoricalModel
from priorwise.models.outlooks import Outlook
from priorwise.models.preposterior import checked_size, outlook
from priorwise.numerics.arrays import (
    Array,
    Flags,
    Real,
    any_of,
    branch,
    plain,
    power_of_two_above,
    quiet,
    rows_of,
)
from priorwise.numerics.blocks import blockwise
from priorwise.numerics.checks import common_shape
from priorwise.numerics.listed_maximum import listed_losses
from priorwise.numerics.summation import adaptive_sum, bell_sum

ROWS_AT_ONCE = 512
FULL_EFFORT_ARMS = 100  # more arms than this share the nodes that so many would have
LEAST_ARM_NODES = 600
MANY_COMPONENTS = 50
STEEP_NATS = 10
FEW_OUTCOMES, FEW_COSTLY_OUTCOMES = 200, 64  # which are sooner listed than summed adaptively


class Effort(NamedTuple):
    """How hard to work on one value."""

    tolerance: float
    """The relative error allowed in an adaptive sum."""
    nodes: int
    """The outcomes visited for each arm."""
    bell_nodes: tuple[int, ...]
    """The outcomes visited at each try, where the worth may be smooth in them."""
    ripple: float
    """The roughness allowed there. The error is about its square, and at most a quarter of it."""
    is_final: bool


# Each is first for a search, and then for an answer.
CHEAP_EFFORTS = (
    Effort(tolerance=1e-5, nodes=800, bell_nodes=(36, 90), ripple=4e-4, is_final=False),
    Effort(tolerance=1e-10, nodes=38_400, bell_nodes=(96, 256), ripple=1e-8, is_final=True),
)
COSTLY_EFFORTS = (
    Effort(tolerance=2e-4, nodes=800, bell_nodes=(28,), ripple=2e-3, is_final=False),
    Effort(tolerance=1e-6, nodes=4800, bell_nodes=(), ripple=0.0, is_final=True),
)


@quiet
def evsi(
    model: Any, loss: Loss | Regret, n: ArrayLike, actions: Iterable[Any] | None = None
) -> Real:
    """The expected value of sample information: the loss that n more observations would save.

    They are trials, units of exposure, complete lifetimes or values, as the model counts
    them. Under `Regret` each arm gets n. ``n`` broadcasts against the groups, or against
    the experiments. Outcomes are summed or integrated over, and never simulated.

    >>> from priorwise import BinomialModel, SquareLoss
    >>> evsi(BinomialModel(), SquareLoss(), [0, 1, 10]).round(6)
    array([0.      , 0.027778, 0.069444])
    """
    question = question_of(model, loss, actions)
    sizes = checked_size(question.model, n)
    shape = common_shape(decisions=question.evpi, n=sizes)
    members, sizes = (np.broadcast_to(v, shape).ravel() for v in (question.members(), sizes))
    return plain(question.worth(members, sizes)[0].reshape(shape))


def question_of(model: Any, loss: Any, actions: Iterable[Any] | None) -> Question:
    """The decisions that more data could inform."""
    checked_size(model, 0)
    if isinstance(loss, Regret):
        return ChoiceOfArm(model, loss, actions)
    if isinstance(model, CategoricalModel):
        # About one share, the counts of all other labels say no more than their sum.
        model = BinomialModel(model.posterior.marginals())
    return ChoiceOfAction(model, loss, actions)


class Question(ABC):
    """A batch of decisions, which are numbered as its *members*."""

    model: Any
    evpi: Array
    costly: bool
    """Whether each possible posterior takes a table or a search."""
    drifts = False
    """Whether the best action moves smoothly with the data, and never jumps."""
    arms = 1
    half_size: Array | None = None
    """For each member, the n₀ for which EVSI = EVPI·n/(n + n₀), where that holds."""

    def identity(self) -> tuple[Any, ...]:
        """Lists that agree only where two members face the same decision."""
        return (self.members().ravel(),)

    def members(self) -> Array:
        """The number of each decision, in the shape of the batch."""
        return np.arange(self.evpi.size).reshape(self.evpi.shape)

    def worth(self, members: Array, n: Array, *, final: bool = True) -> tuple[Array, Array]:
        """The EVSI of each member at its n, and how many outcomes that n has."""
        if self.half_size is not None:
            values = self.evpi.ravel()[members] * n / (n + self.half_size[members])
            return values, np.full(len(n), np.inf)
        values, spans = np.zeros((2, len(n)))
        asked, most = np.flatnonzero(n > 0), self.evpi.ravel()[members]
        rows = max(ROWS_AT_ONCE // (self.arms * (16 if self.costly else 1)), 1)
        effort = (COSTLY_EFFORTS if self.costly else CHEAP_EFFORTS)[final]
        for start in range(0, len(asked), rows):
            part = asked[start : start + rows]
            values[part], spans[part] = self._worth(members[part], n[part], effort)
        return values.clip(0, most), spans

    @abstractmethod
    def _worth(self, members: Array, n: Array, effort: Effort) -> tuple[Array, Array]: ...


class ChoiceOfAction(Question):
    """Any loss on one belief: the worth is what changing one's action would save."""

    def __init__(self, model: Any, loss: Loss, actions: Iterable[Any] | None) -> None:
        self.now = decide(model.posterior, loss, actions)
        self.evpi = np.asarray(avoidable_loss(self.now))
        self.model = model.broadcast_to(self.evpi.shape)
        self.loss = loss.broadcast_to(self.evpi.shape).reshape(-1) if loss.batch_shape else loss
        self.costly = isinstance(loss, CustomLoss) or _is_large(self.now.belief)
        self.by_fall = np.broadcast_to(_suits_a_fall(self.now), self.evpi.shape).ravel()
        averages = isinstance(loss, SquareLoss | LinexLoss) and not self.by_fall.any()
        follows = isinstance(loss, LinearLoss | LinexLoss | ZeroOneLoss)
        self.drifts = actions is None and (averages or (follows and self.now.belief._one_hump))
        if type(loss) is SquareLoss and actions is None and self.evpi.size:
            members = self.members().ravel()
            with suppress(PriorwiseError):  # which matters only if some n above 0 is asked about
                future = outlook(self.model, members, np.ones(len(members)))
                self.half_size = future.equivalent_size()

    def identity(self) -> tuple[Any, ...]:
        return self.model.reshape(-1), self.loss

    def _worth(self, members: Array, n: Array, effort: Effort) -> tuple[Array, Array]:
        future = outlook(self.model, members, n).prepared(roughly=not effort.is_final)
        edges = future.edges()

        def saving(outcome: Array, row: Array) -> Array:
            posteriors, p = future[row].after(outcome)
            possible = np.flatnonzero(p > 0)
            if possible.size:
                whose = members[row][possible // future.branches]
                by_fall, later = self.by_fall[whose], posteriors[possible]
                p[possible] *= branch(by_fall, self._fall, self._saving, later, whose)
            return np.asarray(p.reshape(len(row), -1).sum(axis=1))

        def terms(outcome: Array, row: Array) -> Any:
            # A custom loss is not known to be safe in threads.
            threads = not isinstance(self.loss, CustomLoss)
            return blockwise(saving, outcome, row, cells=future.cells, threads=threads)

        spans = future.spans(edges)
        if not future.smooth:
            return _summed(terms, edges), spans
        values = np.full(len(n), np.nan)

        def attempt(where: Any, method: Callable[..., Array], *settings: Any) -> None:
            if (rows := np.flatnonzero(where & np.isnan(values))).size:
                own = (rows_of(setting, rows, n.shape) for setting in settings)
                values[rows] = method(lambda x, row: terms(x, rows[row]), edges[rows], *own)

        for count in effort.bell_nodes if self._may_be_a_bell else ():
            attempt(spans > 2 * count, bell_sum, future.step, count, effort.ripple)
        attempt(spans <= (FEW_COSTLY_OUTCOMES if self.costly else FEW_OUTCOMES), _summed)
        if self.costly or not effort.is_final:
            edges = np.c_[edges[:, : -1 : 4 if self.costly else 3], edges[:, -1]]
        noise = 1e-4 * effort.tolerance * abs(np.ravel(self.now.expected_loss)[members])
        floor = np.maximum(noise, 1e-13 * self.evpi.ravel()[members])
        attempt(True, adaptive_sum, future.step, effort.tolerance, floor)
        return values, spans

    @property
    def _may_be_a_bell(self) -> bool:
        if self.now.actions is not None or not isinstance(self.now.belief, Continuous):
            return False
        # A saving under any other loss may turn or dip between two nodes.
        return isinstance(self.loss, LinearLoss | LinexLoss | SquareLoss) or any_of(self.by_fall)

    def _loss_of(self, members: Array) -> Loss:
        return self.loss[members] if self.loss.batch_shape else self.loss

    def _fall(self, posteriors: Any, members: Array) -> Real:
        later = self._loss_of(members).best(posteriors)
        return np.ravel(self.now.expected_loss)[members] - later.expected_loss

    def _saving(self, posteriors: Any, members: Array) -> Real:
        loss, action = self._loss_of(members), np.ravel(self.now.action)[members]
        if self.now.actions is None:
            return loss.excess(posteriors, action)
        staying = expected_loss(posteriors, loss, action)
        return staying - decide(posteriors, loss, self.now.actions).expected_loss


def _suits_a_fall(now: Decision) -> Flags:
    """Whether to sum the fall in the least loss, which on average is what changing action saves.

    A fall is smoother, and under a steep loss it does not hide in outcomes too rare to visit.
    But it takes one belief's loss from another's, so the errors of two tables would not cancel.
    """
    if now.actions is not None:
        return False
    if isinstance(now.loss, LinearLoss | ZeroOneLoss | CustomLoss):
        return isinstance(now.belief, Continuous) and not lineup.is_tabulated(now.belief)
    if not isinstance(now.loss, LinexLoss):
        return False
    try:
        return np.logical_not(now.belief.cumulant(-2 * now.loss.c) < STEEP_NATS)
    except NoAnswerError:
        return True


def _is_large(belief: Univariate) -> bool:
    many = isinstance(belief, Mixture) and belief._cells > MANY_COMPONENTS
    return many or lineup.is_tabulated(belief)


def _summed(terms: Callable[[Array, Array], Array], edges: Array) -> Array:
    """The total of each row's terms at every whole number, a million at a time."""
    counts = (edges[:, -1] - edges[:, 0]).astype(np.intp)
    starts, total = np.cumulative_sum(counts, include_initial=True), np.zeros(len(counts))
    for first in range(0, starts[-1], 2**20):
        place = np.arange(first, min(first + 2**20, int(starts[-1])))
        row = np.searchsorted(starts, place, side="right") - 1
        total += np.bincount(row, terms(edges[row, 0] + (place - starts[row]), row), len(counts))
    return total


class ChoiceOfArm(Question):
    """Independent arms: the worth is the regret among their future posterior means."""

    def __init__(self, model: Any, loss: Regret, actions: Iterable[Any] | None) -> None:
        belief = model.posterior
        if isinstance(model, CategoricalModel):
            raise InputError(
                "Planning a choice needs independent arms, and the shares of a categorical "
                "model are not. Give each arm a binomial model."
            )
        if lineup.is_shared(belief):
            raise InputError(
                "Planning a choice needs independent arms, but data on one of these would speak "
                'of the others too. For a learned prior use "ml", as in --prior "learn(ml)".'
            )
        self.evpi = np.asarray(evpi(belief, loss, actions))
        self.arms = common_shape(arms=belief, costs=loss.costs)[-1]
        self.side, self.costly = side_of(loss.lower_is_better), lineup.is_tabulated(belief)
        self.model = model.broadcast_to((*self.evpi.shape, self.arms))
        self.costs = np.broadcast_to(loss.costs, self.model.batch_shape).reshape(-1, self.arms)

    def _worth(self, members: Array, n: Array, effort: Effort) -> tuple[Array, Array]:
        arms = members[:, None] * self.arms + np.arange(self.arms)
        future = outlook(self.model, arms.ravel(), np.repeat(n, self.arms))
        if self.costly and isinstance(future.belief, Continuous):
            # Only means are wanted, and lumps give them far sooner than a table for each outcome.
            future = future._with(belief=future.belief.held().lumped())
        costs = self.costs[members]
        if (means := future.future_mean()) is not None:
            _, losses = contest(means.reshape(arms.shape), costs, self.side)
            return losses.min(axis=1), np.full(len(n), np.inf)
        edges, values = future.edges(), np.empty(len(n))
        spans = future.spans(edges).reshape(arms.shape).max(axis=1)
        size = max(int(effort.nodes * min(FULL_EFFORT_ARMS / self.arms, 1)), LEAST_ARM_NODES)

        def block(rows: Array) -> Array:
            own = (rows[:, None] * self.arms + np.arange(self.arms)).ravel()
            return self._regret(future[own], edges[own], costs[rows], size)

        # Experiments with similar numbers of outcomes go together, so that few are padded.
        octaves = power_of_two_above(np.minimum(spans / size, 2 if future.smooth else np.inf))
        for octave in np.unique(octaves):
            rows = np.flatnonzero(octaves == octave)
            values[rows] = blockwise(block, rows, cells=self.arms * size * octave)
        return values, spans

    def _regret(self, future: Outlook, edges: Array, costs: Array, size: int) -> Array:
        def mean_after(outcome: Array, row: Array) -> tuple[Array, Array]:
            posteriors, p = future[row].after(outcome)
            return np.where(p > 0, posteriors.mean(), now[row]), p

        now, (outcomes, weights) = future.belief.mean(), future.nodes(edges, size)
        rows = np.arange(len(future))[:, None]
        means, p = blockwise(mean_after, outcomes, rows, cells=future.cells)
        scores = self.side * means.reshape(*costs.shape, -1) - costs[..., None]
        order = np.argsort(scores, kind="stable")
        p = np.take_along_axis((p * weights).reshape(scores.shape), order, axis=-1)
        scores = np.take_along_axis(scores, order, axis=-1)
        return np.asarray(listed_losses(scores, p / p.sum(axis=-1, keepdims=True)).min(axis=1))
