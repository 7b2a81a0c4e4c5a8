"""The one parser of ``--prior`` and ``--loss`` strings. It never evaluates anything."""

import difflib
import functools
import inspect
import re
import reprlib
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from priorwise import beliefs, decisions
from priorwise.beliefs import Belief
from priorwise.beliefs.lattice import Lattice
from priorwise.decisions import Loss
from priorwise.errors import InputError

MAX_LENGTH = 500

_signature = functools.lru_cache(inspect.signature)

_CALL = re.compile(r"\s*([a-z0-9_\- ]+?)\s*(?:\(([^()]*)\))?\s*")
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(%?)", re.ASCII)


class LearnPrior(NamedTuple):
    """A request to learn the prior from the groups."""

    method: Literal["hierarchical", "ml"]


def parse_loss(text: str) -> Loss:
    """The loss that a string such as ``"linear(under=9, over=1)"`` spells.

    >>> parse_loss("zero-one(0.01)")
    ZeroOneLoss(tolerance=0.01)
    """
    losses = {cls.word: cls for cls in _spellable(decisions, Loss)}
    loss: Loss = _build("loss", text, losses)
    return loss


def parse_prior(text: str, model_class: type | None = None) -> Belief | LearnPrior:
    """The prior that a string spells. ``between`` needs the model, to know its family.

    >>> parse_prior("gamma(1, rate=0.1)")
    Gamma(shape=1, rate=0.1)
    """
    name, inside = _split("prior", text)
    if name == "learn":
        method = inside.strip() or "hierarchical"
        if method not in ("hierarchical", "ml"):
            raise InputError(f'The prior {text!r} is not known. Write "learn" or "learn(ml)".')
        return LearnPrior("ml" if method == "ml" else "hierarchical")

    def between(low: float, high: float) -> Any:
        family = getattr(model_class, "conjugate", None)
        if family is None:
            raise InputError("`between` needs a binomial, Poisson, exponential or normal model.")
        return family.between(low, high)

    families: dict[str, Callable[..., Any]] = {
        re.sub(r"(?<=.)([A-Z])", r"-\1", cls.__name__).lower(): cls
        for cls in _spellable(beliefs, Belief)
        if not issubclass(cls, Lattice)
    }
    prior: Belief = _build("prior", text, {**families, "between": between, "learn": LearnPrior})
    return prior


@functools.cache
def _spellable(package: Any, base: type) -> list[Any]:
    """The exported classes whose every argument is one number a member."""
    exported = (getattr(package, name) for name in package.__all__)
    return [
        cls
        for cls in exported
        if isinstance(cls, type) and issubclass(cls, base) and not inspect.isabstract(cls)
        if _takes_only_numbers(cls)
    ]


def _takes_only_numbers(cls: Any) -> bool:
    return all(cls._fields.get(name) == 0 for name in inspect.signature(cls).parameters)


def _split(kind: str, text: str) -> tuple[str, str]:
    short = isinstance(text, str) and len(text) <= MAX_LENGTH
    call = _CALL.fullmatch(" ".join(text.lower().replace("−", "-").split())) if short else None
    if call is None:
        example = "beta(2, 2)" if kind == "prior" else "linear(under=9, over=1)"
        raise InputError(
            f"The {kind} {reprlib.repr(text)} cannot be read. Write a name and, in one pair "
            f'of brackets, its numbers: "{example}".'
        )
    return re.sub("[_ ]", "-", call[1]).replace("0-1", "zero-one"), call[2] or ""


def _build(kind: str, text: str, makers: Mapping[str, Callable[..., Any]]) -> Any:
    name, inside = _split(kind, text)
    if name not in makers:
        near = difflib.get_close_matches(name, makers, n=1)
        hint = f"Did you mean {near[0]}? " if near else ""
        raise InputError(
            f"There is no {kind} called {name!r}. {hint}Choose from {', '.join(makers)}."
        )
    signature = _signature(makers[name])
    try:
        positional, named = _arguments(inside)
        signature.bind(*positional, **named)
    except TypeError as error:
        raise InputError(
            f"In the {kind} {text!r}: {error}. Write {_usage(name, signature)}."
        ) from None
    try:
        return makers[name](*positional, **named)
    except InputError as error:
        raise InputError(f"In the {kind} {text!r}: {error}") from None


def _arguments(inside: str) -> tuple[list[float], dict[str, float]]:
    positional: list[float] = []
    named: dict[str, float] = {}
    for argument in inside.split(",") if inside.strip() else []:
        keyword, equals, value = (part.strip() for part in argument.rpartition("="))
        number = _NUMBER.fullmatch(value)
        keyword = keyword.replace("-", "_")
        if number is None:
            raise TypeError(f"{value!r} is not a number")
        if keyword in named or (named and not equals):
            raise TypeError(f"{argument.strip()!r} is repeated or out of place")
        amount = float(number[1]) / (100 if number[2] else 1)
        if equals:
            named[keyword] = amount
        else:
            positional.append(amount)
    return positional, named


def _usage(name: str, signature: inspect.Signature) -> str:
    parts = [
        f"{p.name}=…" if p.kind is p.KEYWORD_ONLY else p.name for p in signature.parameters.values()
    ]
    return f"{name}({', '.join(parts)})" if parts else name
