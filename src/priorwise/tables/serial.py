"""Priors and hypotheses as JSON. Only priorwise's own classes are ever rebuilt."""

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
    name = type(value).__name__
    if _class_named(name) is not type(value):
        raise InputError(f"A {name} cannot be saved in a state. Use a priorwise belief.")
    arguments = {key: encoded(item) for key, item in value.arguments().items()}
    return {"class": name, "arguments": arguments}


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


def _class_named(name: str) -> Any:
    if name == HypothesesModel.__name__:
        return HypothesesModel
    family = getattr(beliefs, name, None)
    return family if isinstance(family, type) and hasattr(family, "arguments") else None
