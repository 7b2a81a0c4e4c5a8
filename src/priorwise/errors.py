"""The errors priorwise raises on purpose."""

from typing import Any


class PriorwiseError(Exception):
    """The base of every error that priorwise raises on purpose."""


class InputError(PriorwiseError, ValueError):
    """The input is wrong. The message names the value, its place and the remedy."""


class NoAnswerError(PriorwiseError, ValueError):
    """The input is valid, but the question has no answer.

    In a batch, ``where`` is a boolean array that marks the members with no answer, so
    that a caller can ask again about the others. ``reason`` is the message without
    the place.
    """

    def __init__(self, reason: str, *, where: Any = None, place: str = "") -> None:
        super().__init__(f"No answer{place}: {reason}" if place else reason)
        self.reason = reason
        self.where = where
