"""JSON Lines, and a JSON array of records."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import narwhals as nw
import polars as pl

from priorwise.errors import InputError
from priorwise.tables.reading import source, streams
from priorwise.tables.reading.lines import line_blocks
from priorwise.tables.reading.source import ROW, Frame, Source, Wanted


def read_records(stream: BinaryIO, name: str) -> Source:
    """Open records. A long file has the fields that its first records have."""
    start = len(streams.BOM) if streams.head(stream).startswith(streams.BOM) else 0

    def blocks() -> Iterator[bytes]:
        return line_blocks(stream, start, source.PIECE_BYTES, name)

    if streams.head(stream)[start:].lstrip().startswith(b"["):
        lines = _array_as_lines(b"".join(blocks()), name)
        return _small(lines, name)
    if streams.length(stream) <= source.SMALL_BYTES:
        return _small(b"".join(blocks()), name)
    first = next(blocks())
    columns = _fields(first[: first.find(b"\n", streams.HEAD_BYTES) + 1 or None], name)

    def pieces(wanted: Wanted) -> Iterator[Frame]:
        row = 1
        for block in blocks():
            table = _parse(block, list(wanted), name, row)
            row += table.height
            yield nw.from_native(table)

    return Source(name, columns, pieces)


def _small(lines: bytes, name: str) -> Source:
    return source.in_memory(name, _parse(lines, _fields(lines, name), name, 1))


def _fields(lines: bytes, name: str) -> list[str]:
    fields: dict[str, Any] = {}
    for record in _records(lines, name, 1):
        fields |= record
    if not fields:
        raise InputError(f"{name} is empty: it has no records.")
    return list(fields)


def _parse(block: bytes, columns: Sequence[str], name: str, row: int) -> pl.DataFrame:
    schema = dict.fromkeys(columns, pl.String)
    try:
        table = pl.read_ndjson(block, schema=schema)
    except pl.exceptions.PolarsError:
        # Python's reader names the faulty row, and takes the NaN that Python writes.
        records = _records(block, name, row)
        cells = [[_text(record.get(column)) for column in columns] for record in records]
        table = pl.DataFrame(cells, schema, orient="row")
    return table.with_row_index(ROW, row)


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _records(lines: bytes, name: str, first_row: int) -> Iterator[dict[str, Any]]:
    for row, line in enumerate(lines.splitlines(), first_row):
        if not line.strip():
            continue
        record = _loaded(line, f"{name}, row {row:,}")
        if not isinstance(record, dict):
            raise InputError(f"{name}, row {row:,}: each row must be a JSON object.")
        yield record


def _array_as_lines(text: bytes, name: str) -> bytes:
    return "\n".join(map(json.dumps, _loaded(text, name))).encode()


def _loaded(text: bytes, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not valid JSON: {error}.") from None
