"""What the user asked for, and the recipe that it and any saved states make together."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from priorwise.errors import InputError
from priorwise.tables import agreement, priors
from priorwise.tables.catalogue import entry_for, model_of_flags
from priorwise.tables.columns import Columns
from priorwise.tables.given import read_hypotheses
from priorwise.tables.ledger import Ledger, Recipe
from priorwise.tables.reading import Reading
from priorwise.tables.reading.header import folded

_COMMAND = "the request"
_OPEN_CHOICE = "binomial"


@dataclass(frozen=True, kw_only=True)
class Request:
    """The keywords of `learn`, which describes them."""

    outcome: str | None = None
    by: str | Sequence[str] | None = None
    arm: str | None = None
    trials: str | None = None
    exposure: str | None = None
    event: str | None = None
    se: str | None = None
    count: str | None = None
    success: Any = None
    draws: bool = False
    hypotheses: Any = None
    model: str | None = None
    prior: Any = None
    encoding: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    totals: str | None = None

    @property
    def reading(self) -> Reading:
        return Reading(self.encoding, self.decimal, self.sheet, self.totals)

    @property
    def data_flags(self) -> dict[str, Any]:
        """The fields of `Columns` that were given."""
        names = ("outcome", "trials", "exposure", "event", "se", "count", "success")
        given = {name: getattr(self, name) for name in names}
        flags: dict[str, Any] = {k: str(v) for k, v in given.items() if v is not None}
        by = group_columns(self.by, self.arm)
        return flags | ({"by": by} if by else {})

    @property
    def named_model(self) -> str | None:
        implied = {"hypotheses": self.hypotheses is not None, "draws": self.draws}
        named = [name for name, given in implied.items() if given]
        if self.model is not None:
            if not isinstance(self.model, str):
                raise InputError('`model` is a name, such as "poisson". See also `prior`.')
            named.append(folded(self.model))
        if len(set(named)) > 1:
            flags = [f"--{n}" if n in implied else f"--model {n}" for n in named]
            raise InputError(f"{' and '.join(flags)} do not go together. Give one.")
        return named[0] if named else None

    def recipe(self, states: Sequence[tuple[str, Ledger]]) -> tuple[Recipe, tuple[str, ...]]:
        """The recipe for new data, with any notes. ``states`` come with their names."""
        given = self.hypotheses
        hypotheses, notes = (None, ()) if given is None else read_hypotheses(given, self.reading)
        recipe = self._continuing(states, hypotheses) if states else self._starting(hypotheses)
        if not recipe.chosen:
            priors.check_prior(recipe)
        return recipe, notes

    def _starting(self, hypotheses: Any) -> Recipe:
        if self.outcome is None:
            raise InputError("Name the column that holds the result with --outcome.")
        columns = Columns(**self.data_flags)
        model = self.named_model or model_of_flags(columns)
        if model == "hypotheses" and hypotheses is None:
            raise InputError("Give the table of hypotheses with --hypotheses FILE.")
        entry = entry_for(model or _OPEN_CHOICE, columns)
        if priors.learns_from_frequencies(self.prior, columns) and not columns.by:
            described = [name for role, name in columns.roles.items() if role != "weight"]
            columns = replace(columns, by=tuple(described))
        return Recipe(columns, entry.model, not model, self.prior, hypotheses, self.reading)

    def _continuing(self, states: Sequence[tuple[str, Ledger]], hypotheses: Any) -> Recipe:
        name, state = max(states, key=lambda s: (not s[1].recipe.chosen, not s[1].is_undecided))
        for other_name, other in states:
            agreement.refuse_disagreement(state, name, other, other_name)
            if self.prior is None:
                agreement.refuse_other_prior(state, name, other, other_name)
        recipe, flags = state.recipe, self.data_flags
        implied = model_of_flags(replace(Columns(""), **flags))
        if model := self.named_model or implied:
            agreement.refuse_other_model(state, name, model, _COMMAND)
            recipe = replace(recipe, model=model, chosen=False)
        saved_by = map(folded, recipe.columns.by)
        if not self.by and self.arm is not None and folded(self.arm) in saved_by:
            del flags["by"]
        agreement.refuse_other_columns(state, name, flags, _COMMAND)
        if hypotheses is not None:
            agreement.refuse_other_hypotheses(state, name, hypotheses, _COMMAND)
        orders = {k: v for k, v in asdict(self.reading).items() if v is not None}
        return replace(
            recipe,
            prior=recipe.prior if self.prior is None else self.prior,
            reading=replace(recipe.reading.as_habits(), **orders),
        )


def group_columns(by: str | Sequence[str] | None, arm: str | None) -> tuple[str, ...]:
    """The ``by`` columns, then the arm unless it is among them."""
    several = isinstance(by, Sequence) and not isinstance(by, str)
    names = tuple(map(str, () if by is None else by if several else [by]))
    if arm is not None and folded(arm) not in map(folded, names):
        return (*names, arm)
    return names
