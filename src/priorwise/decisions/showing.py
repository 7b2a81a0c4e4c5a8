"""How the answers of this package print."""

from collections.abc import Iterable

from priorwise.numerics.batch import brief


def answer_repr(answer: object, fields: Iterable[str]) -> str:
    """The fields that answer the question, without those that keep the question itself."""
    shown = (f"{name}={brief(getattr(answer, name))}" for name in fields)
    return f"{type(answer).__name__}({', '.join(shown)})"
