"""How much more data is worth its cost?"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorwise.decisions.loss import Loss
from priorwise.decisions.regret import Regret
from priorwise.decisions.sample_information import Question, evsi, question_of
from priorwise.decisions.showing import answer_repr
from priorwise.errors import InputError
from priorwise.models.preposterior import MAX_SIZE, largest_size
from priorwise.numerics.arrays import Array, Real, plain, quiet, shape_of
from priorwise.numerics.checks import Domain, common_shape, numbers, require_answer
from priorwise.numerics.repeats import distinct

SLACK = 4e-4  # the share of the best net value that a search may leave unclaimed
STEPPED_SLACK = 7e-4  # the same on a staircase, where nothing is taken on trust
STAIRCASE = 1600  # with this many outcomes, the EVSI's steps are at most `SLACK` of it
SHORT_STAIRCASE = 50  # where each value is costly, or the best action does not jump
WIDE = 2.5  # the ratio between the ends of a gap
LEAST_MOVE = 0.015  # in log(n)
MAX_ROUNDS = 200
SEARCHED_AT_ONCE = 4096

_PRICE = Domain(1e-100, 1e100, "a number above 0 (from 1e-100 to 1e100)")


class Plan(NamedTuple):
    """The best sample size and what it is worth, with the question that was asked."""

    n: Any
    """How many more observations to take, for each arm. At 0 it is time to act."""
    value: Real
    """What they are worth in the currency of ``cost``: scale·evsi."""
    net: Real
    """value − cost·n·arms."""
    evsi: Real
    """Their EVSI, in the units of the loss."""
    evpi: Real
    """The most that any data could be worth, in the units of the loss."""
    model: Any
    loss: Loss | Regret
    cost: Real
    scale: Real
    actions: list[Any] | None = None

    def __repr__(self) -> str:
        return answer_repr(self, ("n", "value", "net", "evsi", "evpi"))

    def net_at(self, n: ArrayLike) -> Real:
        """The net value of any other sample size."""
        value = evsi(self.model, self.loss, n, self.actions)
        return plain(self.scale * value - self._step_cost() * np.asarray(n))

    def curve(self, points: int = 33) -> tuple[Array, Array]:
        """Sample sizes from 0 to well past the best, and their net values, on the first axis."""
        pays_until = self.scale * self.evpi / self._step_cost()
        far = np.maximum(np.where(self.n > 0, 4 * self.n, pays_until), 10)
        far = np.minimum(far, largest_size(self.model))
        shares = np.linspace(0, 1, points).reshape(-1, *[1] * far.ndim) ** 2
        sizes = np.rint(far * shares) if far.ndim else np.unique(np.rint(far * shares))
        return sizes, self.net_at(sizes)

    def _step_cost(self) -> Real:
        return self.cost * (self.model.batch_shape[-1] if isinstance(self.loss, Regret) else 1)


@quiet
def plan(
    model: Any,
    loss: Loss | Regret,
    *,
    cost: ArrayLike,
    scale: ArrayLike = 1,
    actions: Iterable[Any] | None = None,
) -> Plan:
    """The sample size n that maximises scale·EVSI(n) − cost·n·arms, to within 0.1%.

    ``cost`` is the price of one observation. ``scale`` turns a unit of loss into the same
    currency: for a conversion rate, the users to come times a conversion's worth.

    >>> from priorwise import BinomialModel, SquareLoss
    >>> plan(BinomialModel(), SquareLoss(), cost=1, scale=600)
    Plan(n=8, value=40, net=32, evsi=0.0666667, evpi=0.0833333)
    """
    cost, scale = numbers("cost", cost, _PRICE), numbers("scale", scale, _PRICE)
    actions = list(actions) if isinstance(actions, Iterable) else actions
    question = question_of(model, loss, actions)
    shape = common_shape(decisions=question.evpi, cost=cost, scale=scale)
    price = cost * question.arms / scale
    members, price = (np.broadcast_to(v, shape).ravel() for v in (question.members(), price))
    n, worth, bounded = _planned(question, members, price)
    _require_bounded(bounded.reshape(shape), largest_size(question.model))
    pays = worth > price * n
    n, worth = (plain((v * pays).reshape(shape)) for v in (n.astype(np.int64), worth))
    most = plain(np.broadcast_to(question.evpi, shape))
    net = scale * worth - cost * question.arms * n
    return Plan(n, scale * worth, net, worth, most, model, loss, cost, scale, actions)


def _require_bounded(bounded: Array, largest: float) -> None:
    reason = f"more than {largest:,.0f} observations might pay, and that is the most"
    if largest < MAX_SIZE and not bounded.all():
        raise InputError(f"At this `cost`, {reason} whose outcomes can be listed. Pool outcomes.")
    require_answer(bounded, f"{reason} that can be planned. Check the cost and the scale.")


def _planned(question: Question, members: Array, price: Array) -> tuple[Array, Array, Array]:
    """Each member's best size, its EVSI, and whether no larger size could beat it."""
    if question.half_size is not None:
        half, most = question.half_size[members], question.evpi.ravel()[members]
        n = np.floor(np.sqrt(most * half / price) - half).clip(0, MAX_SIZE)
        n += (most * half > price * (n + half) * (n + half + 1)) & (n < MAX_SIZE)
        return n, question.worth(members, n)[0], (n < MAX_SIZE) | (half < SLACK * MAX_SIZE)
    alike = (part[members] if shape_of(part) else part for part in question.identity())
    first, back = distinct(*alike, price)
    members, price = members[first], price[first]
    n, worth, bounded = np.empty(len(price)), np.zeros(len(price)), np.empty(len(price), bool)
    for start in range(0, len(price), SEARCHED_AT_ONCE):
        part = slice(start, start + SEARCHED_AT_ONCE)
        n[part], bounded[part] = _best_sizes(question, members[part], price[part])
    if bounded.all():
        worth, _ = question.worth(members, n)
    return n[back], worth[back], bounded[back]


def _best_sizes(question: Question, members: Array, price: Array) -> tuple[Array, Array]:
    """Branch and bound, for all members at once; and whether no larger n could beat each.

    The EVSI never falls, so between two tried sizes it is at most its value at the larger.
    Each member's sizes run from 0 to infinity, where the value is the EVPI.
    """
    count, largest = len(members), largest_size(question.model)
    whose, n = np.repeat(np.arange(count), 2), np.tile([0, np.inf], count)
    value, spans = np.where(n > 0, question.evpi.ravel()[members][whose], 0), np.zeros(2 * count)
    # The steps of a difference between two arms are half as high as those of one.
    staircase = STAIRCASE / min(question.arms, 2) ** 0.5
    staircase = SHORT_STAIRCASE if question.costly or question.drifts else staircase
    for _ in range(MAX_ROUNDS):
        net = value - price[whose] * n
        best = np.maximum.reduceat(net, np.flatnonzero(n == 0))[whose]
        # A step could lift a gap this far above its ends. Steps shrink as the outcomes' square.
        step = value[1:] * SLACK * (staircase / spans[:-1]) ** 2
        is_beaten = np.maximum(net[:-1], net[1:]) + step <= best[1:] * (1 + SLACK)
        stepped = ~is_beaten | (spans[:-1] <= SHORT_STAIRCASE)
        slack = np.where(stepped & (not question.costly), STEPPED_SLACK, SLACK)
        # Nothing beyond this size can beat the best, even at the value of the gap's end.
        limit = (value[1:] - best[1:] * (1 + slack)) / price[whose[1:]]
        hopeful = (limit > n[:-1] + 1) & (n[1:] > n[:-1] + 1)
        # A smooth EVSI can hide a better size only in a wide gap, or beside a peak.
        rises_to_last = np.r_[n[2:] == np.inf, False] & (np.diff(net) > 0)
        searched = stepped | rises_to_last | (n[1:] > WIDE * n[:-1])
        vertex = _near_peaks(n, net, best)
        gap = np.flatnonzero(hopeful & (searched | (vertex > 0)) & (n[:-1] < largest))
        if not gap.size:
            break
        # Reach the best net value first, as knowing it rules most small sizes out.
        reaching = n[gap + 1] == np.inf
        gap = gap[reaching | ~np.isin(whose[gap], whose[gap[reaching]])]
        low, high = n[gap], n[gap + 1]
        # Unless every outcome must be listed, a large size costs no more than a small one.
        leap = np.sqrt(np.maximum(low, 1) * np.minimum(limit[gap], 1e5 * (low + 1)))
        onward = np.minimum(np.maximum(4 * low, leap * (largest == MAX_SIZE)), limit[gap])
        tried = np.where(high < np.inf, np.sqrt(np.maximum(low, high / 64) * high), onward)
        tried = np.where(searched[gap], tried, vertex[gap])
        tried = np.clip(np.rint(tried), low + 1, np.minimum(high - 1, largest))
        found = (whose[gap], tried, *question.worth(members[whose[gap]], tried, final=False))
        whose, n, value, spans = (
            np.insert(old, gap + 1, new)
            for old, new in zip((whose, n, value, spans), found, strict=True)
        )
    sizes = np.full(count, np.inf)
    np.minimum.at(sizes, whose[net >= best], n[net >= best])
    return sizes, ~hopeful[n[1:] == np.inf]


def _near_peaks(n: Array, net: Array, best: Array) -> Array:
    """For each gap, a size to try if it borders a peak that might beat the best; otherwise 0.

    The size is the top of the parabola, in log(n), through the peak and its neighbours.
    """
    widths = np.diff(np.log(n))
    slopes = np.diff(net) / widths
    before, after, rise, fall = widths[:-1], widths[1:], slopes[:-1], -slopes[1:]
    bend = 2 * (rise + fall) / (before + after)
    move = rise / bend - before / 2
    doubt = abs(move) + before * after / 2  # the curve is not quite a parabola
    promising = net[1:-1] + bend * doubt**2 / 2 > best[1:-1] * (1 + SLACK)
    # A move too short to teach anything goes to the wider side instead.
    short = abs(move) < np.maximum(np.minimum(before, after) / 4, LEAST_MOVE)
    move = np.where(short, np.where(after > before, after, -before) / 4, move)
    peak = np.flatnonzero((rise >= 0) & (fall >= 0) & promising & (abs(move) > LEAST_MOVE / 4))
    sizes = np.zeros(len(widths))
    sizes[peak + (move[peak] > 0)] = n[peak + 1] * np.exp(move[peak])
    return sizes
