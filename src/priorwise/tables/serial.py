"""Priors and hypotheses as JSON. Only priorwise's own classes are ever rebuilt."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from priorwise import beliefs
from priorwise.errors import InputError
from priorwise.models import HypothesesModel


def encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": encoded(value.tolist())}
    if isinstance(value, np.generic):
        return encoded(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [encoded(item) for item in value]
    if isinstance(value, Mapping):
        return {"pairs": encoded(list(value.items()))}
    # A mixture is built as one of several private kinds, so look among the bases too.
    family = next((base for base in type(value).__mro__ if _rebuilds(base, value)), None)
    if family is None:
        raise InputError(
            f"A {type(value).__name__} cannot be saved in a state. Use a Grid or a named family."
        )
    arguments = {key: encoded(item) for key, item in value.arguments().items()}
    return {"class": family.__name__, "arguments": arguments}


def decoded(value: Any) -> Any:
    match value:
        case list():
            return [decoded(item) for item in value]
        case {"array": items}:
            return np.array(decoded(items))
        case {"float": text}:
            return float(text)
        case {"pairs": pairs}:
            return dict(decoded(pairs))
        case {"class": name, "arguments": dict(arguments)} if family := _class_named(name):
            return family(**{key: decoded(item) for key, item in arguments.items()})
        case dict():
            raise ValueError("it describes an unknown prior")
    return value


def _rebuilds(family: type, value: Any) -> bool:
    is_public = _class_named(family.__name__) is family
    return is_public and set(value.arguments()) <= set(inspect.signature(family).parameters)


def _class_named(name: str) -> Any:
    if name == HypothesesModel.__name__:
        return HypothesesModel
    family = getattr(beliefs, name, None)
    return family if isinstance(family, type) and issubclass(family, beliefs.Belief) else None
