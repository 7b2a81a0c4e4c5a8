"""Saving a state so that no writer, crash or slip of the hand loses what it counts."""

import glob
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from priorwise.errors import InputError, PriorwiseError
from priorwise.tables import agreement
from priorwise.tables.gathering import Account
from priorwise.tables.ledger import Ledger, combined
from priorwise.tables.reading import streams
from priorwise.tables.sealing import is_state
from priorwise.tables.state import read_state, write_state
from priorwise.tables.wording import listed
from priorwise.tables.writing import replacing


@contextmanager
def locked(path: Any) -> Iterator[None]:
    """Wait for other writers of this state, and keep them waiting."""
    from filelock import FileLock

    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot save to {path}: there is no folder {target.parent}.")
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(target.with_name(f".{target.name}.lock")))
        except OSError as error:
            raise PriorwiseError(f"Cannot save to {path}: {error.strerror}.") from None
        # With the lock held, any draft was left by a writer that was killed.
        for draft in target.parent.glob(f".{glob.escape(target.name)}.????????.tmp"):
            draft.unlink(missing_ok=True)
        yield


def refuse_data_file(path: Any) -> None:
    """A state replaces only a state, or an empty file: anything else may be data."""
    if _is_filled(path) and not is_state(Path(path).expanduser()):
        raise InputError(
            f"--save {path} would overwrite a file that is not a state, such as input "
            "data. Name a new file."
        )


def ledger_to_save(path: Any, account: Account) -> Ledger:
    """The account, with any rows that others have added since the state was loaded."""
    if not _is_filled(path):
        return account.whole
    with ExitStack() as files:
        saved = read_state(streams.open_bytes(os.fspath(path), files), str(path))
    if saved is None or _covers(account.whole, saved):
        return account.whole
    return _caught_up(account, saved, str(path))


def write(ledger: Ledger, path: Any) -> None:
    with replacing(path) as file:
        write_state(ledger, file)


def _is_filled(path: Any) -> bool:
    target = Path(path).expanduser()
    return target.is_file() and target.stat().st_size > 0


def _caught_up(account: Account, saved: Ledger, name: str) -> Ledger:
    whole, earlier, fresh = account.whole, account.earlier, account.fresh
    if not earlier or not earlier.digests <= saved.digests:
        counted = whole.digests
        missing = [record.name for record in saved.inputs if record.digest not in counted]
        raise InputError(
            f"{name} counts rows that this study does not, from {listed(missing)}. "
            "To add to it, give it as an input too. To start afresh, delete it."
        )
    agreement.refuse_disagreement(saved, name, whole, "this study")
    saved = saved.grouped_by(whole.recipe.columns.by).with_prior_of(whole)
    return combined([saved, fresh] if fresh else [saved])


def _covers(new: Ledger, saved: Ledger) -> bool:
    """Whether ``new`` counts all that ``saved`` does, as when a script is run again."""
    missing = saved.digests - new.digests
    if not missing or any(old.size and old.digest in missing for old in saved.inputs):
        return not missing
    # Dataframes have no fingerprints, so only their statistics can show them alike.
    old_table, new_table = (x.statistics.as_read().in_order().table for x in (saved, new))
    numbers = pl.selectors.by_dtype(pl.Float64)
    return (
        len(saved.inputs) == len(new.inputs)
        and (old_table.shape, old_table.schema) == (new_table.shape, new_table.schema)
        and old_table.drop(numbers).equals(new_table.drop(numbers))
        and np.allclose(old_table.select(numbers), new_table.select(numbers), 1e-12, 0, True)
    )
