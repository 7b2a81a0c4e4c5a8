"""State files: one Parquet table of statistics, described in its metadata."""

import io
import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any, BinaryIO

import polars as pl

from priorwise.errors import InputError
from priorwise.tables import sealing
from priorwise.tables.catalogue import entry_for
from priorwise.tables.columns import Columns
from priorwise.tables.inputs import Input
from priorwise.tables.ledger import Ledger, Recipe
from priorwise.tables.reading import Reading
from priorwise.tables.serial import decoded, encoded

FORMAT_VERSION = 1
_HABITS = ("usual_encoding", "usual_decimal", "sheet", "totals")
# What a description that is sealed, but was not written by `write_state`, can raise.
_FORGED = (pl.exceptions.PolarsError, AttributeError, LookupError, TypeError, ValueError)


def write_state(ledger: Ledger, file: BinaryIO) -> None:
    recipe, table = ledger.recipe, ledger.statistics.as_read().table
    habits = recipe.reading.as_habits()
    about = {
        "format_version": FORMAT_VERSION,
        "model": recipe.model,
        "chosen": recipe.chosen,
        "prior": encoded(recipe.prior),
        "hypotheses": encoded(recipe.hypotheses),
        "columns": asdict(recipe.columns),
        "reading": {name: getattr(habits, name) for name in _HABITS},
        "inputs": [asdict(record) for record in ledger.inputs],
    }
    contents = io.BytesIO()
    description = json.dumps(about | {"sha256": sealing.UNSEALED})
    table.write_parquet(contents, metadata={sealing.STATE_KEY: description})
    file.write(sealing.sealed(contents.getvalue()))


def read_state(stream: BinaryIO, name: str) -> Ledger | None:
    """The state in ``stream``, or None if it holds something else."""
    version = sealing.format_version(stream)
    if version is None:
        return None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} has state format version {version}, which is newer than the "
            f"version {FORMAT_VERSION} that this release reads. Upgrade priorwise."
        )
    stream.seek(0)
    contents = stream.read()
    if sealing.sealed(contents) == contents:
        with suppress(*_FORGED):
            about = json.loads(pl.read_parquet_metadata(contents)[sealing.STATE_KEY])
            return _ledger(about, pl.read_parquet(contents))
    raise InputError(
        f"{name} is a state file that has been damaged or edited since it was saved. "
        "Restore a copy, or learn afresh from the data."
    )


def _ledger(about: dict[str, Any], table: pl.DataFrame) -> Ledger:
    columns = Columns(**about["columns"] | {"by": tuple(about["columns"]["by"])})
    recipe = Recipe(
        columns,
        about["model"],
        about["chosen"],
        decoded(about["prior"]),
        decoded(about["hypotheses"]),
        Reading(**about["reading"]),
    )
    statistics = entry_for(recipe.model, columns).kind(table, columns.keys)
    return Ledger(recipe, statistics, tuple(Input(**item) for item in about["inputs"]))
