"""What every loss offers."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from priorwise.beliefs import Univariate, as_belief
from priorwise.errors import InputError
from priorwise.numerics.arrays import Flags, Real
from priorwise.numerics.batch import Batched, brief
from priorwise.numerics.checks import numbers, require_answer


class Best(NamedTuple):
    """The action of least expected loss, that loss, and whether another action equals it."""

    action: Any
    expected_loss: Real
    tied: Flags


class Loss(Batched, ABC):
    """The cost of an action, given the truth. Its parameters broadcast over a batch.

    A loss asks a belief only for general quantities, so it works on every family.
    """

    word: ClassVar[str]
    """Its name in a ``--loss`` string."""

    @abstractmethod
    def cost(self, action: Any, truth: Any) -> Real:
        """The loss when the truth is known."""

    @abstractmethod
    def expected(self, belief: Univariate, action: Any) -> Real:
        """The expected loss of an action."""

    @abstractmethod
    def best(self, belief: Univariate) -> Best:
        """The action of least expected loss."""

    def excess(self, belief: Univariate, action: Any) -> Real:
        """How much more an action is expected to lose than the best."""
        return self.expected(belief, action) - self.best(belief).expected_loss

    def checked_action(self, belief: Univariate, action: Any) -> Any:
        """An action as `expected` takes it; a number, unless the loss says otherwise."""
        return numbers("action", action)

    def __str__(self) -> str:
        given = ", ".join(f"{name}={_spelled(v)}" for name, v in self.arguments().items())
        return f"{self.word}({given})" if given else self.word


def _spelled(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else brief(value)


def checked_belief(given: Any) -> Univariate:
    """Whatever was given, as a belief about one quantity."""
    if hasattr(given, "predictive"):
        raise InputError("Give the model's .posterior or .predictive(), not the model.")
    belief = as_belief(given)
    if not isinstance(belief, Univariate):
        raise InputError(f'{belief!r} is about several quantities. Pick one, as in belief["name"].')
    return belief


def require_finite(expected_loss: Real, remedy: str) -> None:
    """Refuse to choose where every action's expected loss is infinite."""
    if (finite := expected_loss < np.inf) is not True:
        reason = "every action has infinite expected loss, as the belief's tail is too heavy."
        require_answer(finite, f"{reason} {remedy}")
