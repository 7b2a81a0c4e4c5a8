"""Reading every input, states and data alike, into one account."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from priorwise.errors import InputError
from priorwise.tables import choice, inputs, priors
from priorwise.tables.aggregation import Progress
from priorwise.tables.catalogue import entry_for
from priorwise.tables.inputs import Input
from priorwise.tables.ledger import Ledger, Recipe, combined
from priorwise.tables.measuring import Measurer
from priorwise.tables.reading import Source, is_path, open_source, streams
from priorwise.tables.reading.opening import open_stream
from priorwise.tables.reading.streams import name_of
from priorwise.tables.request import Request
from priorwise.tables.state import read_state

_MERGE_EVERY = 16


@dataclass(frozen=True)
class Account:
    """``whole`` merges ``earlier``, from state files, with ``fresh``, from data.

    They are kept apart so that ``fresh`` can be added to a state that has moved on.
    ``tables`` are the inputs as given, while all their rows can be read again.
    """

    whole: Ledger
    earlier: Ledger | None
    fresh: Ledger | None
    notes: tuple[str, ...]
    tables: tuple[Any, ...]


def as_list(source: Any) -> list[Any]:
    tables = list(source) if isinstance(source, list | tuple) else [source]
    if not tables:
        raise InputError("There are no inputs. Give a file, or a dataframe.")
    if sum(isinstance(table, str) and table == "-" for table in tables) > 1:
        raise InputError("Standard input (-) can be read only once.")
    return tables


def gather(
    tables: Sequence[Any],
    request: Request,
    *,
    known: Account | None = None,
    progress: Progress | None = None,
    record: bool = True,
) -> Account:
    """Add ``tables`` to what is ``known``. Without ``record``, files are not hashed."""
    with ExitStack() as pipes:
        states, data = _sorted_out(tables, pipes)
        basis = [("this study", known.whole)] if known else []
        recipe, notes = request.recipe(basis + states)
        before = [ledger for _, ledger in basis + states]
        counted = [item for ledger in before for item in ledger.inputs]
        inputs.refuse_repeats(counted)
        reader = _Reader(recipe, before, counted if record else None, progress)
        fresh = [_conformed(known.fresh, recipe)] if known and known.fresh else []
        for table, stream in data:
            fresh.append(reader.read(table, stream))
            fresh = [combined(fresh)] if len(fresh) >= _MERGE_EVERY else fresh
    saved = [known.earlier] if known and known.earlier else []
    saved = [_conformed(ledger, recipe) for ledger in saved + [s for _, s in states]]
    earlier, new = (combined(part) if part else None for part in (saved, fresh))
    whole = combined([part for part in (earlier, new) if part])
    priors.check_prior(whole.recipe)
    notes = (*(known.notes if known else ()), *notes, *reader.notes)
    if before and not reader.is_open and whole.recipe.model != recipe.model:
        notes += (f"The model is now {whole.recipe.model}: it was {recipe.model}.",)
    at_hand = not earlier and (not known or known.tables) and all(map(_can_reopen, tables))
    given = (*(known.tables if known else ()), *tables) if at_hand else ()
    return Account(whole, earlier, new, notes, given)


def _can_reopen(table: Any) -> bool:
    return not is_path(table) or (table != "-" and Path(table).expanduser().is_file())


def _sorted_out(
    tables: Sequence[Any], pipes: ExitStack
) -> tuple[list[tuple[str, Ledger]], list[tuple[Any, BinaryIO | None]]]:
    """The states, read; and the data, each with its bytes if they cannot be reopened."""
    states = []
    data: list[tuple[Any, BinaryIO | None]] = []
    for table in tables:
        if isinstance(getattr(table, "ledger", None), Ledger):
            states.append(("the other study", table.ledger))
            continue
        if not is_path(table):
            data.append((table, None))
            continue
        path = os.fspath(table)
        with ExitStack() as files:
            stream = streams.open_bytes(path, files)
            if state := read_state(stream, name_of(path)):
                states.append((name_of(path), state))
            elif streams.is_copy(stream):
                pipes.enter_context(files.pop_all())
                data.append((path, stream))
            else:
                data.append((path, None))
    return states, data


def _conformed(ledger: Ledger, recipe: Recipe) -> Ledger:
    """The ledger under ``recipe``, keeping a model that its own data chose."""
    ledger = ledger.grouped_by(recipe.columns.by)
    own = replace(recipe, model=ledger.recipe.model) if recipe.chosen else recipe
    return replace(ledger, recipe=own)


class _Reader:
    """Reads data files for one recipe, and refuses any that are already counted."""

    def __init__(
        self,
        recipe: Recipe,
        before: Sequence[Ledger],
        counted: list[Input] | None,
        progress: Progress | None,
    ) -> None:
        self.recipe, self.counted = recipe, counted
        self.notes: list[str] = []
        self.is_open = recipe.chosen and all(old.is_undecided for old in before)
        self.measurer = Measurer(
            recipe.columns, recipe.reading, recipe.outcomes, bool(before), progress
        )

    def read(self, table: Any, stream: BinaryIO | None) -> Ledger:
        recipe = self.recipe
        model = "normal" if recipe.chosen and recipe.model in choice.MEANS else recipe.model
        entry = None if self.is_open else entry_for(model, recipe.columns)
        with ExitStack() as files:
            source = self._opened(table, stream, files)
            if self.counted is None:
                record = inputs.unrecorded(source)
            else:
                record = inputs.fingerprint(source, self.counted)
            measured = self.measurer.measure(source, entry)
        record = replace(record, rows=measured.rows, left_out=measured.left_out)
        if self.counted is not None:
            self.counted.append(record)
        self.notes += measured.notes
        if not measured.rows:
            self.notes.append(f"There are no rows of data in {source.name}.")
        return Ledger(replace(recipe, model=measured.model), measured.statistics, (record,))

    def _opened(self, table: Any, stream: BinaryIO | None, files: ExitStack) -> Source:
        wanted, reading = list(self.recipe.columns.names.values()), self.recipe.reading
        if stream is None:
            return open_source(table, wanted, reading, files)
        return open_stream(stream, name_of(table), wanted, reading, files)
