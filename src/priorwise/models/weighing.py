"""Weighing rival explanations of the same data."""

from collections.abc import Hashable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from priorwise.beliefs import Discrete
from priorwise.beliefs.weights import distinct_labels, positions_of, probabilities
from priorwise.errors import InputError
from priorwise.models.base import Model
from priorwise.numerics.arrays import Array, last_axis, quiet
from priorwise.numerics.checks import common_shape, numbers


@quiet
def weigh_models(models: Mapping[Hashable, Model], prior: Any = None) -> Discrete:
    """The probability of each named model, given the data that all of them saw.

    ``prior`` is a list or a mapping of weights, equal by default.

    >>> from priorwise import BinomialModel, Discrete
    >>> tosses = [1, 1, 1]
    >>> fair, any_coin = BinomialModel(Discrete([0.5])), BinomialModel()
    >>> odds = weigh_models({"fair": fair.update(tosses), "any": any_coin.update(tosses)})
    >>> round(odds.pmf("fair"), 6)
    0.333333
    """
    if not isinstance(models, Mapping) or not all(isinstance(m, Model) for m in models.values()):
        raise InputError(f"`models` must map names to models, not {models!r}.")
    belief = prior_over(distinct_labels("models", models), prior, "models")
    common_shape(**{str(name): model for name, model in models.items()})
    for pair in combinations(models.items(), 2):
        _require_comparable(*pair)
    evidence = np.stack(np.broadcast_arrays(*(m.log_evidence for m in models.values())), -1)
    return belief.reweighted(level_ties(belief.log_p + evidence))


def _require_comparable(first: tuple[Hashable, Model], second: tuple[Hashable, Model]) -> None:
    (kind, facts), (other_kind, other_facts) = (first[1].data_facts(), second[1].data_facts())
    pair = f"The evidence of {first[0]!r} and {second[0]!r} is not comparable"
    if kind != other_kind:
        raise InputError(f"{pair}: one scores {kind}, the other {other_kind}.")
    for name, value in facts.items():
        if name in other_facts and not np.allclose(value, other_facts[name], rtol=1e-12, atol=0):
            raise InputError(
                f"{pair}: their data differ in {name}. Update both with the same raw observations."
            )


def prior_over(names: Array, prior: Any, of: str, scores: Array | None = None) -> Discrete:
    """A belief over names, from a list of weights, a mapping, a `Discrete` or nothing."""
    if isinstance(prior, Discrete):
        prior = dict(zip(prior.values.tolist(), np.moveaxis(prior.p, -1, 0), strict=True))
    weights = in_order("prior", prior, names, of)
    return Discrete.labelled(names, probabilities("prior", weights, len(names), of), scores)


def in_order(name: str, given: Any, names: Array, of: str) -> Any:
    """A mapping or a labelled series as an array in the order of ``names``; a list as it is."""
    if not hasattr(given, "keys"):
        return given
    keys = distinct_labels(name, given.keys())
    unlabelled = not isinstance(given, Mapping) and keys.tolist() == list(range(len(keys)))
    if unlabelled:
        return given
    positions_of(name, keys, names)
    order = positions_of(of, names, keys)
    entries = numbers(name, [entry for _, entry in given.items()])
    return np.moveaxis(entries, 0, -1)[..., order]


def level_ties(logs: Array) -> Array:
    """Raise to the maximum those log weights that fall short of it only by rounding."""
    top = last_axis(logs.max(axis=-1))
    return np.where(logs >= top - (1e-10 + 4e-15 * abs(top)), top, logs)
