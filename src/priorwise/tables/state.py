"""State files: one Parquet table of statistics, described in its metadata."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from priorwise.errors import InputError
from priorwise.tables.catalogue import entry_for
from priorwise.tables.columns import Columns
from priorwise.tables.inputs import Input
from priorwise.tables.ledger import Ledger, Recipe
from priorwise.tables.reading import Reading, labels, streams
from priorwise.tables.reading.opening import PARQUET
from priorwise.tables.serial import decoded, encoded
from priorwise.tables.writing import STATE_KEY, state_metadata

FORMAT_VERSION = 1
_HABITS = ("usual_encoding", "usual_decimal", "sheet", "totals")
_DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    ArithmeticError,
    AttributeError,
    LookupError,
    OSError,
    RecursionError,
    TypeError,
    ValueError,
)


def write_state(ledger: Ledger, file: BinaryIO) -> None:
    recipe, table = ledger.recipe, ledger.statistics.table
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
    about["checksum"] = checksum(about, table)
    table.write_parquet(file, metadata={STATE_KEY: json.dumps(about)})


def read_state(stream: BinaryIO, name: str) -> Ledger | None:
    """The state in ``stream``, or None if it holds something else."""
    if streams.head(stream, 4) != PARQUET:
        return None
    if not streams.is_copy(stream) and state_metadata(Path(stream.name)) is None:
        return None
    # Read once: the file may be replaced between two looks at it.
    contents = stream.read()
    if (description := state_metadata(contents)) is None:
        return None
    try:
        about = json.loads(description)
        version = about["format_version"]
        if version <= FORMAT_VERSION:
            return _ledger(about, pl.read_parquet(contents))
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(
            f"{name} is a damaged state file ({reason}). "
            "Restore a copy, or learn afresh from the data."
        ) from None
    raise InputError(
        f"{name} has state format version {version}, which is newer than the "
        f"version {FORMAT_VERSION} that this release reads. Upgrade priorwise."
    )


def checksum(about: dict[str, Any], table: pl.DataFrame) -> str:
    """Parquet does not notice a changed digit, so the contents carry their own hash."""
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for column in table:
        digest.update(column.name.encode())
        if column.dtype == pl.Float64:
            digest.update(column.fill_null(0.0).to_numpy().astype("<f8").tobytes())
        else:
            text = column if column.dtype == pl.String else column.to_physical()
            joined = labels.as_text(text).fill_null("").str.join("\n")
            digest.update(joined.item().encode())
    return digest.hexdigest()


def _ledger(about: dict[str, Any], table: pl.DataFrame) -> Ledger:
    if about.pop("checksum") != checksum(about, table):
        raise ValueError("its checksum does not match")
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
