"""Checking that a saved state, other states and the flags describe one study."""

import json
from dataclasses import fields
from typing import Any

from priorwise.errors import InputError
from priorwise.tables import choice
from priorwise.tables.columns import Columns
from priorwise.tables.ledger import Ledger
from priorwise.tables.reading.header import folded
from priorwise.tables.serial import encoded
from priorwise.tables.wording import listed, shown


def refuse_other_columns(state: Ledger, name: str, asked: dict[str, Any], by: str) -> None:
    """``asked`` holds the data flags that ``by``, a state or the user, gives."""
    for flag, value in asked.items():
        saved = getattr(state.recipe.columns, flag)
        if _folded(saved) != _folded(value):
            raise InputError(
                f"{name} was learned with {_spelled(flag, saved)}, but {by} has "
                f"{_spelled(flag, value)}. They cannot be merged."
            )


def refuse_other_model(state: Ledger, name: str, model: str, by: str) -> None:
    saved = state.recipe
    same_statistics = saved.chosen and {saved.model, model} <= set(choice.MEANS)
    if same_statistics and (model == "normal" or not choice.has_negatives(state.statistics)):
        return
    if saved.model != model:
        raise InputError(
            f"{name} holds a {saved.model} model, but {by} has a {model} model. "
            "They cannot be merged: learn afresh from the data."
        )


def refuse_other_hypotheses(state: Ledger, name: str, hypotheses: Any, by: str) -> None:
    if not same(state.recipe.hypotheses, hypotheses):
        raise InputError(
            f"{name} was learned with other hypotheses than {by} has. "
            "They cannot be merged: learn afresh from the data."
        )


def refuse_other_prior(state: Ledger, name: str, other: Ledger, by: str) -> None:
    if not same(state.recipe.prior, other.recipe.prior):
        mine, theirs = (x.recipe.prior or "the default" for x in (state, other))
        raise InputError(
            f"{name} has the prior {mine}, but {by} has {theirs}. Say which to use with --prior."
        )


def refuse_disagreement(state: Ledger, name: str, other: Ledger, by: str) -> None:
    """Refuse two states whose statistics do not mean the same."""
    if state is other:
        return
    mine, theirs = state.recipe, other.recipe
    both_means = {mine.model, theirs.model} <= set(choice.MEANS)
    one_is_open = state.is_undecided or other.is_undecided
    if not (mine.chosen and theirs.chosen and (both_means or one_is_open)):
        chosen_first = [(state, name), (other, by)][:: 1 if mine.chosen else -1]
        (first, first_name), (second, second_name) = chosen_first
        refuse_other_model(first, first_name, second.recipe.model, second_name)
    flags = {flag.name: getattr(theirs.columns, flag.name) for flag in fields(Columns)}
    refuse_other_columns(state, name, flags, by)
    refuse_other_hypotheses(state, name, theirs.hypotheses, by)


def same(first: Any, second: Any) -> bool:
    """Whether two priors, or two sets of hypotheses, are written alike."""
    # Probabilities are normalised again as they are loaded, which moves the last digit.
    spelled = [
        json.loads("".join(json.dumps(encoded(value)).split()), parse_float=_rounded)
        for value in (first, second)
    ]
    return bool(spelled[0] == spelled[1])


def _rounded(number: str) -> float:
    return float(f"{float(number):.12g}")


def _folded(value: Any) -> Any:
    if isinstance(value, tuple):
        return sorted(map(folded, value))
    return value and folded(value)


def _spelled(flag: str, value: Any) -> str:
    if not value:
        return f"no --{flag}"
    names = value if isinstance(value, tuple) else (value,)
    return f"--{flag} {listed([shown(name) for name in names])}"
