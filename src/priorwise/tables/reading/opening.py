"""Telling what an input is by its contents, and opening it."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from priorwise.errors import InputError
from priorwise.tables.reading import source, streams
from priorwise.tables.reading.delimited import read_delimited
from priorwise.tables.reading.frames import read_frame, read_lazy
from priorwise.tables.reading.records import read_records
from priorwise.tables.reading.source import Reading, Source

_PARQUET = b"PAR1"
# JSON from the first line or, below a comment or a code fence, from the second.
_RECORDS = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*[{\]]|((#|//|```).*\n)?\{\s*")')
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_path(table: Any) -> bool:
    return isinstance(table, str | os.PathLike)


def open_source(table: Any, wanted: Sequence[str], reading: Reading, files: ExitStack) -> Source:
    """Open a path or a dataframe. ``wanted`` are columns that the header must name."""
    if not is_path(table):
        return read_frame(table)
    path = os.fspath(table)
    stream = streams.open_bytes(path, files)
    return open_stream(stream, streams.name_of(path), wanted, reading, files)


def open_stream(
    stream: BinaryIO, name: str, wanted: Sequence[str], reading: Reading, files: ExitStack
) -> Source:
    magic = streams.head(stream, 4)
    if magic == _PARQUET:
        return replace(_read_parquet(stream, name), contents=stream)
    if magic == _OLD_EXCEL:
        raise InputError(
            f"{name} is an old or password-protected workbook. Save it as xlsx or CSV."
        )
    if magic == _ZIP:
        from priorwise.tables.reading.spreadsheet import read_spreadsheet

        return replace(read_spreadsheet(stream, name, wanted, reading), contents=stream)
    text, notes = streams.as_utf8(stream, name, reading, files)
    if _RECORDS.match(streams.head(text, 1000)):
        opened = read_records(text, name)
    else:
        opened = read_delimited(text, name, wanted, reading.keep_empty)
    return replace(opened, notes=notes + opened.notes, contents=text)


def _read_parquet(stream: BinaryIO, name: str) -> Source:
    try:
        stream.seek(0)
        file = stream.read() if streams.is_copy(stream) else Path(stream.name).resolve()
        rows = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        cells = rows.select(pl.len()).collect().item() * len(rows.collect_schema())
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        raise InputError(f"{name} is a damaged or incomplete Parquet file.") from None
    return read_lazy(rows, name, first_row=1, check_totals=cells <= source.SMALL_CELLS)
