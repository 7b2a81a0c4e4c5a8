"""Whatever is offered as arms, as one belief with the arms on its last batch axis."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from priorwise.beliefs import Discrete, Draws, Grid, Mixture, Univariate
from priorwise.beliefs.atoms import Atoms
from priorwise.beliefs.blend import Quadrature
from priorwise.beliefs.lattice import Lattice
from priorwise.beliefs.mixture import mix
from priorwise.decisions.loss import checked_belief
from priorwise.errors import InputError
from priorwise.models.deferred import DeferredGrid
from priorwise.numerics.arrays import Array, Real, last_axis
from priorwise.numerics.checks import common_shape, require, require_answer

MAX_ARMS = 100_000
MAX_MIXED_ARMS = 100
MAX_COUNTS = 20_000_000  # listed for one experiment
COUNT_TAIL = 1e-14
APPROXIMATE_TOLERANCE = 1e-7


def checked_arms(arms: Any) -> Univariate:
    """The arms as one proper belief."""
    if isinstance(arms, Mapping):
        raise InputError("Arms are known by their places, not names. Give list(arms.values()).")
    arms = _lined_up(arms) if isinstance(arms, list | tuple) else checked_belief(arms)
    count = arms.batch_shape[-1] if arms.batch_shape else 1
    if not 2 <= count <= MAX_ARMS:
        raise InputError(
            f"A comparison takes 2 to {MAX_ARMS:,} arms, but there {'is' if count == 1 else 'are'} "
            f"{count:,}. Put them on the last axis, as in Beta([3, 5], [9, 7]), or in a list."
        )
    arms._require_proper()
    checked: Univariate = arms
    return checked


def require_fit(arms: Univariate, costs: Real) -> Univariate:
    """The arms, repeated for any batch axes that only the costs have."""
    return arms.broadcast_to(common_shape(arms=arms, costs=costs))


def _lined_up(listed: Sequence[Any]) -> Univariate:
    if not listed:
        raise InputError("`arms` is empty. Give at least two beliefs.")
    arms = [checked_belief(arm) for arm in listed]
    shape = common_shape(**{f"arms[{i}]": arm for i, arm in enumerate(arms)})
    proper = np.stack([np.broadcast_to(arm.is_proper, shape) for arm in arms], axis=-1)
    require_answer(proper, "an improper prior says nothing until it has data.")
    if all(arms[0].stacks_with(arm) for arm in arms):
        return type(arms[0]).stack(arms)
    if any(is_shared(arm) for arm in arms):
        raise InputError(
            "Arms that share a mixture's component depend on each other. Give them as one "
            "belief, as in posterior[[0, 3]], and not as a list."
        )
    return _joined([as_atoms(arm) if isinstance(arm, Lattice) else arm for arm in arms])


def _joined(arms: list[Any]) -> Univariate:
    """Arms that hold tables, or whose families differ."""
    if all(isinstance(arm, Draws) for arm in arms):
        sizes = np.array([arm.values.shape[-1] for arm in arms])
        remedy = "Draws are joint; for independent samples use Discrete(values)."
        require("number of draws", sizes, sizes == sizes[0], "must be the same in each arm", remedy)
        return Draws(_padded([a.values for a in arms]), _padded([a.p for a in arms]))
    if all(isinstance(arm, Atoms) for arm in arms):
        return Discrete(_padded([a._numbers for a in arms]), _padded([a.p for a in arms], 0.0))
    if all(isinstance(arm, Grid) for arm in arms):
        tables = _padded([a.points for a in arms]), _padded([a.density for a in arms])
        return Grid.from_table(*np.broadcast_arrays(*tables))
    rule = f"must be at most {MAX_MIXED_ARMS} where their families differ"
    require("len(arms)", len(arms), len(arms) <= MAX_MIXED_ARMS, rule)
    # Arm i is the mixture that is certain of component i.
    return mix([arm[..., None, None] for arm in arms], np.eye(len(arms)))


def _padded(tables: list[Array], filler: float | None = None) -> Array:
    """Tables as lines of one, the short ones filled out; by default with their last entry."""
    size = max(table.shape[-1] for table in tables)
    lines = [table[..., np.minimum(np.arange(size), table.shape[-1] - 1)] for table in tables]
    if filler is not None:
        for line, table in zip(lines, tables, strict=True):
            line[..., table.shape[-1] :] = filler
    return np.stack(np.broadcast_arrays(*lines), axis=-2)


def as_atoms(counts: Lattice) -> Discrete:
    """Beliefs about counts, with every count but those of the far tails listed."""
    low = counts.icdf(COUNT_TAIL)
    size = listed_size(counts, low)
    values = last_axis(low) + np.arange(size)
    return Discrete.from_logs(values, counts[..., None].logpmf(values))


def listed_size(counts: Lattice, low: Real) -> int:
    """How many counts from ``low`` up must be listed."""
    size = int(np.max(counts.iccdf(COUNT_TAIL) - low, initial=0)) + 1
    if size * (counts.batch_shape or (1,))[-1] > MAX_COUNTS:
        raise InputError(
            f"These arms each range over {size:,} counts; the limit is {MAX_COUNTS:,} for all "
            "arms together. Compare their rates, which are continuous."
        )
    return size


def is_shared(arms: Univariate) -> bool:
    """Whether the arms are independent only given a mixture's component."""
    return isinstance(arms, Mixture) and arms.shared


def given_components(arms: Any) -> Iterator[tuple[Univariate, Array]]:
    """A shared mixture (experiment, arm) as beliefs (experiment, component, arm), with weights."""
    if not np.allclose(arms.weights, arms.weights[:, :1], rtol=0, atol=1e-12):
        raise InputError("The arms of a shared mixture must give its components the same weights.")
    for part, columns in arms._columns():
        weights = arms.weights[:, 0, columns]
        experiment, arm, _ = np.indices(shape := (*arms.batch_shape, weights.shape[1]), sparse=True)
        component = np.arange(weights.shape[1])[:, None]
        yield part.broadcast_to(shape)[experiment, component * 0 + arm[..., 0], component], weights


def tails_at(arms: Univariate, x: Array, row: Array, upper: bool) -> Array:
    """Tails at points with axes (node, panel, ...), where each panel is of one row of the batch."""
    if not isinstance(arms, Grid):
        return np.array(arms[row]._apply("_tail", x, upper))
    return np.array(arms._remember("in place", arms.in_place)[row]._tail(x, upper))


def tolerance_for(arms: Univariate, exact: float) -> float:
    """The error to allow in an integral over arms that may themselves be approximate."""
    approximate = is_tabulated(arms) or (isinstance(arms, Quadrature) and not arms.shared)
    return APPROXIMATE_TOLERANCE if approximate else exact


def is_tabulated(arms: Univariate) -> bool:
    """Whether a density is a table, whose many small kinks are not worth chasing."""
    if isinstance(arms, Mixture):
        return any(map(is_tabulated, arms.parts))
    return isinstance(arms, Grid | DeferredGrid)
