"""The lines of a text: its first, its last, and all of them in blocks."""

from collections.abc import Iterator
from typing import BinaryIO

from priorwise.errors import InputError
from priorwise.tables import limits
from priorwise.tables.reading import header, streams

_TAIL_BYTES = 4096


def head_lines(stream: BinaryIO, name: str) -> list[bytes]:
    stream.seek(0)
    lines: list[bytes] = []
    while len(lines) < header.HEAD_ROWS and (line := _read_line(stream, name)):
        lines.append(line)
        if stream.tell() > streams.HEAD_BYTES and not line.startswith(b"#"):
            break
    return lines


def tail_lines(stream: BinaryIO, start: int) -> list[str]:
    begin = max(start, streams.length(stream) - _TAIL_BYTES)
    stream.seek(begin)
    lines = stream.read().decode(errors="replace").splitlines()
    return [line.strip(" ") for line in lines[begin > start :] if line.strip()]


def line_blocks(stream: BinaryIO, start: int, length: int, name: str) -> Iterator[bytes]:
    """Blocks of whole lines, cut outside quotes. There is always at least one."""
    size = streams.length(stream)
    while True:
        stream.seek(min(start + length, size))
        _read_line(stream, name)
        end = stream.tell()
        stream.seek(start)
        block = stream.read(end - start)
        if b'"' in block and block.count(b'"') % 2:
            block += _until_quote_closes(stream, name)
        start += len(block)
        yield block
        if start >= size or not block:
            return


def _read_line(stream: BinaryIO, name: str) -> bytes:
    line = stream.readline(limits.LINE_BYTES + 1)
    if len(line) > limits.LINE_BYTES:
        raise InputError(
            f"{name} has a line longer than the limit of {limits.LINE_BYTES:,} "
            "bytes. Is it a table?"
        )
    return line


def _until_quote_closes(stream: BinaryIO, name: str) -> bytes:
    rest = bytearray()
    while len(rest) < 4 * limits.CELL_BYTES and (line := _read_line(stream, name)):
        rest += line
        if line.count(b'"') % 2:
            break
    return bytes(rest)
