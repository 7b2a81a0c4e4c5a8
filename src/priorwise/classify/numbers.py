"""What numeric features say about the cause: one multivariate normal model for each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np

from priorwise.classify.completion import expected_moments
from priorwise.classify.redundancy import Relation, independent, relations_among
from priorwise.classify.sketch import Sketch, grouped, mean_and_variance
from priorwise.errors import InputError
from priorwise.models.multivariate_normal import MultivariateNormalModel, VectorMoments
from priorwise.numerics.arrays import Array
from priorwise.numerics.blocks import BLOCK_CELLS
from priorwise.numerics.checks import require_room
from priorwise.numerics.threads import run_all
from priorwise.tables.limits import LARGEST_NUMBER
from priorwise.tables.wording import shown

_ROUNDING = 1e-15
_FARTHEST = 1e100  # standard deviations: the square of more could overflow


@dataclass(frozen=True)
class NumberStatistics:
    """A sketch of the rows, measured from ``origins`` so that a large mean costs no digits."""

    origins: dict[str, float] = field(default_factory=dict)
    sketch: Sketch = field(
        default_factory=lambda: Sketch(np.empty((0, 0)), np.empty(0), np.empty(0, np.intp))
    )

    def renumbered(self, places: Array) -> Self:
        """The same statistics, with each cause at its new place."""
        return replace(self, sketch=replace(self.sketch, causes=places[self.sketch.causes]))

    def updated(self, columns: Mapping[str, Array], causes: Array) -> Self:
        """Add rows. A new column must hold a number, and was missing in all earlier rows."""
        new = {name: _first_number(c) for name, c in columns.items() if name not in self.origins}
        origins = self.origins | new
        if not origins:
            return self
        earlier = np.pad(self.sketch.rows, [(0, 0), (0, len(new))], constant_values=np.nan)
        step = max(8 * BLOCK_CELLS // len(origins), 32 * len(origins))

        def condense(start: int) -> Sketch:
            rows = slice(start, start + step)
            values = np.ascontiguousarray(measured(columns, origins, rows).T)
            return Sketch(values, np.ones(len(values)), causes[rows]).condensed()

        parts = run_all(condense, range(0, len(causes), step), threads=True)
        joined = Sketch.joined([replace(self.sketch, rows=earlier), *parts])
        return type(self)(origins, joined.condensed())


@dataclass(frozen=True)
class NumberEvidence:
    """``model`` has a member a cause, over the ``kept`` features in standard units."""

    origins: dict[str, float]
    centre: Array
    unit: Array
    relations: list[Relation]
    kept: list[int]
    model: MultivariateNormalModel

    @classmethod
    def learned(cls, statistics: NumberStatistics, causes: int) -> Self | None:
        """None if no feature varies."""
        sketch, origins = statistics.sketch, statistics.origins
        centre, variance = mean_and_variance(sketch.rows, sketch.weights)
        varies = np.sqrt(variance) > _ROUNDING * abs(centre + list(origins.values()))
        if not varies.any():
            return None
        require_room(causes * varies.sum() ** 2, "Causes × features²", "Use fewer features.")
        centre, unit = centre[varies, None], np.sqrt(variance[varies, None])
        columns = (sketch.rows.T[varies] - centre) / unit
        relations = relations_among(columns, sketch.weights)
        kept = independent(len(columns), relations)
        model = _model_of(replace(sketch, rows=columns[kept].T), causes)
        varied = {name: origins[name] for name, ok in zip(origins, varies, strict=True) if ok}
        return cls(varied, centre, unit, relations, kept, model)

    @property
    def repeats(self) -> list[str]:
        """The features that others determine."""
        return [name for i, name in enumerate(self.origins) if i not in self.kept]

    def standardised(self, columns: Mapping[str, Array], rows: slice) -> Array:
        """Some rows as the model sees them: a row for each feature that is kept."""
        values = measured(columns, self.origins, rows)
        values -= self.centre
        values /= self.unit
        values.clip(-_FARTHEST, _FARTHEST, out=values)
        for relation in self.relations:
            relation.fill(values)
        return values[self.kept] if self.relations else values


def _model_of(sketch: Sketch, causes: int) -> MultivariateNormalModel:
    prior = MultivariateNormalModel.weak_prior(*mean_and_variance(sketch.rows, sketch.weights))
    model = MultivariateNormalModel(prior)
    order, bounds = grouped(sketch.causes, causes)
    own = (sketch.at(order[start:stop]) for start, stop in pairwise(bounds))
    moments = [expected_moments(part.rows, part.weights, model) for part in own]
    fields = zip(*((m.count, m.mean, m.scatter) for m in moments), strict=True)
    return model.having_seen(VectorMoments(*map(np.array, fields)))


def measured(columns: Mapping[str, Array], origins: dict[str, float], rows: slice) -> Array:
    """Some rows less the origins, with a row for each feature."""
    values = np.array([columns[name][rows] for name in origins], float)
    ends = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if max(map(abs, ends)) > LARGEST_NUMBER:
        feature, row = np.argwhere(abs(values) > LARGEST_NUMBER)[0]
        raise InputError(
            f"Column {shown(list(origins)[feature])} holds {shown(values[feature, row])} at index "
            f"{rows.start + row}. Numbers must be finite and at most {LARGEST_NUMBER:.0e} in "
            "size; NaN marks a missing one."
        )
    values -= np.array(list(origins.values()))[:, None]
    return values


def has_number(column: Array) -> bool:
    return not (np.isnan(column[0]) and np.isnan(column).all())


def _first_number(column: Array) -> float:
    return float(column[np.isnan(column).argmin() if np.isnan(column[0]) else 0])
