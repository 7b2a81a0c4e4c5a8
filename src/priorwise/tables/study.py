"""A model learned from tables, and the questions it answers as tables."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from priorwise.errors import InputError
from priorwise.tables import fitting, saving, verbs
from priorwise.tables.first_rows import first_rows
from priorwise.tables.gathering import Account, as_list, gather
from priorwise.tables.ledger import Ledger
from priorwise.tables.library import Library
from priorwise.tables.reading.header import folded
from priorwise.tables.request import Request
from priorwise.tables.result import Result
from priorwise.tables.wording import counted, listed, shown


class PriorwiseWarning(UserWarning):
    """A note on a result: rows were left out, or cells left empty, and why."""


def warn(notes: Iterable[str], stacklevel: int = 3) -> None:
    for note in notes:
        warnings.warn(note, PriorwiseWarning, stacklevel=stacklevel)


class Study:
    """The statistics of some data, by group, with the model that reads them.

    `learn` and `load` make one, and it never changes: `update` returns another.
    Results are tables of the library that the data came in, sorted by the group
    columns. Where a group has no answer its cells are empty, and a
    `PriorwiseWarning` says why.

    >>> import polars as pl, priorwise as pw
    >>> ads = pl.DataFrame({"ad": ["a", "b"], "clicks": [30, 45], "views": [98, 98]})
    >>> study = pw.learn(ads, outcome="clicks", trials="views", by="ad")
    >>> study
    Study(binomial, outcome "clicks", by "ad", 2 rows)
    >>> study.summary().select("ad", "n", "mean").rows()
    [('a', 98, 0.31), ('b', 98, 0.46)]
    >>> study.decide("square")["action"].to_list()
    [0.31, 0.46]
    """

    def __init__(self, account: Account, library: Library, request: Request) -> None:
        self._account, self._library, self._request = account, library, request

    def __repr__(self) -> str:
        recipe = self.ledger.recipe
        by = [f"by {listed([shown(name) for name in recipe.columns.by])}"]
        rows = counted(sum(record.rows for record in self.ledger.inputs), "row")
        outcome = f"outcome {shown(recipe.columns.outcome)}"
        return f"Study({', '.join([recipe.model, outcome, *by[: len(recipe.columns.by)], rows])})"

    @property
    def ledger(self) -> Ledger:
        """The statistics, with the recipe and the inputs behind them."""
        return self._account.whole

    @cached_property
    def fit(self) -> fitting.Fit:
        """The model as a batch, with each member's labels."""
        return fitting.fit(self.ledger)

    @property
    def model(self) -> Any:
        """The model: a batch in the order of `groups`, or a single one without ``by``."""
        return self.fit.model if self.ledger.recipe.columns.by else self.fit.model[0]

    @property
    def groups(self) -> Any:
        """The labels of each member of `model`, as a table."""
        return self._library.table(
            self.fit.groups, {name: name for name in self.fit.groups.columns}
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out in reading the data, and any doubts about the prior."""
        return (*self._account.notes, *self.fit.notes)

    def summary(self, *, mass: float = 0.95, hdi: bool = False) -> Any:
        """What is the truth? Columns ``n mean median map ml sd low high``.

        ``low`` to ``high`` holds ``mass``, with equal tails or, with ``hdi``, at its
        shortest. Categories get a row each, named in ``outcome``. So do hypotheses:
        ``hypothesis prior log_likelihood posterior is_map is_ml``.
        """
        return self._table(verbs.summary(self, mass=mass, hdi=hdi))

    def predict(self, *, next: float | None = None, mass: float = 0.95, hdi: bool = False) -> Any:
        """What comes next, in ``next`` more trials or units of exposure (default 1)?

        Labels and yes/no get a row each: ``outcome bayes map ml``. Numbers get a row
        for each method: ``method mean median low high``.
        """
        return self._table(verbs.predict(self, next=next, mass=mass, hdi=hdi))

    def decide(
        self,
        loss: Any,
        on: str = "parameter",
        *,
        next: float | None = None,
        actions: Sequence[Any] | None = None,
        check: Any = None,
    ) -> Any:
        """What do I do? Columns ``action expected_loss tied``.

        ``loss`` is a loss, its ``--loss`` spelling, or a table of costs with actions as
        rows. It applies to the parameter, or with ``on="next"`` to the next observation.
        Then ``check`` takes later rows, and adds ``realised_loss``, their mean loss.
        ``actions`` limits the choice to a list.
        """
        return self._table(verbs.decide(self, loss, on=on, next=next, actions=actions, check=check))

    def compare(
        self,
        arm: str | None = None,
        control: Any = None,
        *,
        by: str | Sequence[str] | None = None,
        costs: Any = 0,
        lower_is_better: bool = False,
        mass: float = 0.95,
        hdi: bool = False,
    ) -> Any:
        """Which is best? Columns ``n mean low high p_best expected_loss best``.

        The column ``arm`` names the arms. The study's other group columns, or ``by``,
        name the experiments. ``costs`` maps arms to their cost, in the outcome's units.
        A ``control`` arm adds ``p_beats_control lift lift_low lift_high``.
        """
        options: dict[str, Any] = {"by": by, "costs": costs, "lower_is_better": lower_is_better}
        return self._table(verbs.compare(self, arm, control=control, mass=mass, hdi=hdi, **options))

    def plan(
        self,
        loss: Any = None,
        *,
        cost: float,
        scale: float = 1,
        arm: str | None = None,
        by: str | Sequence[str] | None = None,
        costs: Any = 0,
        lower_is_better: bool = False,
    ) -> Any:
        """Is more data worth it? Columns ``evpi n evsi net``.

        ``n`` more observations (of each arm), at ``cost`` each, have the greatest net
        value when the decision is worth ``scale`` times its loss. Give ``loss`` for a
        decision about each group, or ``arm`` for a choice among arms, as in `compare`.
        """
        options: dict[str, Any] = {"by": by, "costs": costs, "lower_is_better": lower_is_better}
        return self._table(verbs.plan(self, loss, cost=cost, scale=scale, arm=arm, **options))

    def update(self, source: Any, **options: Any) -> Study:
        """A study of these data and ``source``: more rows, a saved state or another study.

        ``options`` are those of `learn`, of which the study remembers its own.
        """
        request = Request(**options)
        account = gather(as_list(source), request, known=self._account)
        warn(account.notes[len(self._account.notes) :])
        return Study(account, self._library, self._request)

    def save(self, path: Any, *, replace: bool = False) -> None:
        """Write the statistics, model and prior to one Parquet file, for `load`.

        If others have added to that state since it was loaded, their rows are kept too.
        An unrelated state is overwritten only with ``replace``, and other files never.
        """
        with saving.locked(path):
            saving.refuse_data_file(path)
            ledger = self.ledger if replace else saving.ledger_to_save(path, self._account)
            saving.write(ledger, path)

    def first_rows(self, limit: int) -> pl.DataFrame | None:
        """Up to ``limit`` observations in order, or None if they are no longer at hand.

        The columns are ``member`` (a position in `fit`), ``outcome``, ``size`` (trials,
        exposure, event or standard error, else 1) and ``weight`` (the count, else 1).
        """
        return first_rows(self._account, self.fit, limit)

    def regrouped(self, by: Sequence[str]) -> Study:
        """The same data in other groups. A column not yet grouped by is read again."""
        account, grouped = self._account, self.ledger.recipe.columns.by
        if tuple(by) == grouped:
            return self
        new = [name for name in by if folded(name) not in map(folded, grouped)]
        if not new:
            parts = (account.whole, account.earlier, account.fresh)
            whole, earlier, fresh = (part and part.grouped_by(by) for part in parts)
            assert whole is not None
            account = replace(account, whole=whole, earlier=earlier, fresh=fresh)
        elif account.tables:
            request = replace(self._request, by=by, arm=None, prior=self.ledger.recipe.prior)
            account = gather(account.tables, request)
        else:
            raise InputError(
                f"This study is not grouped by {shown(new[0])}, and its rows are no "
                "longer at hand. Learn from the data with that column in --by."
            )
        return Study(account, self._library, self._request)

    def allowing(self, labels: Sequence[str]) -> Study:
        """The same study, in which these categories are possible even if never seen."""
        recipe = replace(self.ledger.recipe, also_possible=tuple(labels))
        account = replace(self._account, whole=replace(self.ledger, recipe=recipe))
        return Study(account, self._library, self._request)

    def _table(self, result: Result) -> Any:
        warn((note for note in result.notes if note not in self._account.notes), 4)
        return self._library.table(result.table, result.origins)
