"""The ways to a study: from data, from a saved state, and from both under a lock."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from priorwise.errors import InputError
from priorwise.tables import saving
from priorwise.tables.aggregation import Progress
from priorwise.tables.gathering import Account, as_list, gather
from priorwise.tables.library import Library
from priorwise.tables.reading import is_path, streams
from priorwise.tables.request import Request
from priorwise.tables.state import read_state
from priorwise.tables.study import Study, warn


def learn(
    source: Any,
    outcome: str | None = None,
    *,
    by: str | Sequence[str] | None = None,
    arm: str | None = None,
    trials: str | None = None,
    exposure: str | None = None,
    event: str | None = None,
    se: str | None = None,
    count: str | None = None,
    success: Any = None,
    draws: bool = False,
    hypotheses: Any = None,
    model: str | None = None,
    prior: Any = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    totals: str | None = None,
) -> Study:
    """Learn about the column ``outcome``, for each group of the columns ``by``.

    ``source`` is a path (CSV, TSV, xlsx, Parquet or JSON Lines, plain or gzipped, or a
    saved state), a Polars, pandas, PyArrow, DuckDB or Spark table, or a list of these.
    Each is reduced to a few numbers a group; DuckDB and Spark do that themselves.

    ``trials``, ``exposure``, ``event`` (1 observed, 0 censored) and ``se`` name a second
    column, and choose the binomial, Poisson, exponential and normal model. ``success``
    is the label that counts as one. ``count`` names a column of frequencies, and ``arm``
    one more group column. ``draws`` says that the column holds posterior draws.
    ``hypotheses`` is a table with columns ``hypothesis``, optionally ``prior`` and
    ``value``, and one for each outcome.

    Otherwise ``model`` names the model, or the data choose it: binomial for yes/no,
    categorical for other text, revenue for numbers that are mostly zero and never
    negative, and normal for the rest. ``prior`` is a belief, or text such as
    ``"beta(2, 2)"``, ``"between(0.01, 0.05)"`` or ``"learn"``.

    ``encoding``, ``decimal`` and ``sheet`` settle what a file leaves in doubt, and
    ``totals`` (``"keep"`` or ``"drop"``) a row that may be a total.

    >>> import polars as pl
    >>> sweets = pl.DataFrame({"flavour": ["lime", "lime", "cherry"]})
    >>> learn(sweets, outcome="flavour", success="lime").model.posterior
    Beta(a=3, b=2)
    """
    request = Request(
        outcome=outcome,
        by=by,
        arm=arm,
        trials=trials,
        exposure=exposure,
        event=event,
        se=se,
        count=count,
        success=success,
        draws=draws,
        hypotheses=hypotheses,
        model=model,
        prior=prior,
        encoding=encoding,
        decimal=decimal,
        sheet=sheet,
        totals=totals,
    )
    tables = as_list(source)
    account = gather(tables, request)
    warn(account.notes)
    frames = [table for table in tables if not is_path(table) and not isinstance(table, Study)]
    return Study(account, Library.of(frames[0]) if frames else Library(), request)


def load(path: Any) -> Study:
    """The study that `Study.save` or ``--save`` wrote to ``path``.

    >>> import pathlib, tempfile, polars as pl
    >>> folder = tempfile.TemporaryDirectory()
    >>> state = pathlib.Path(folder.name, "state.parquet")
    >>> learn(pl.DataFrame({"sold": ["yes", "no"]}), outcome="sold").save(state)
    >>> load(state).update(pl.DataFrame({"sold": ["yes"]})).model.posterior
    Beta(a=3, b=2)
    >>> folder.cleanup()
    """
    with ExitStack() as files:
        name = os.fspath(path)
        state = read_state(streams.open_bytes(name, files), name)
    if state is None:
        raise InputError(
            f"{name} is not a state file, or is a damaged one. To read data, use learn."
        )
    return Study(Account(state, state, None, (), ()), Library(), Request())


@contextmanager
def read_study(
    source: Any, request: Request, *, save: Any = None, progress: Progress | None = None
) -> Iterator[Study]:
    """`learn` for a command: no warnings, Polars results, and an optional ``save``.

    The state is saved only if the block ends well, so a failed command can be run
    again. Its lock is held throughout, so that concurrent runs of a daily job each add
    to what the last one left. ``progress(name, rows)`` is called as inputs are read.
    """
    tables = as_list(source)
    if save is None:
        account = gather(tables, request, progress=progress, record=len(tables) > 1)
        yield Study(account, Library(), request)
        return
    with saving.locked(save):
        saving.refuse_data_file(save)
        account = gather(tables, request, progress=progress)
        ledger = saving.ledger_to_save(save, account)
        yield Study(account, Library(), request)
        saving.write(ledger, save)
