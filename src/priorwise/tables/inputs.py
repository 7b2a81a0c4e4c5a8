"""What has been counted, by content, so that nothing is counted twice."""

import hashlib
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from priorwise.errors import InputError
from priorwise.tables.reading import Source, streams

# Short files start alike by chance. Longer ones do so only if one grew from the other.
_TELLING_BYTES = 4096


@dataclass(frozen=True)
class Input:
    """One file or dataframe: ``size`` bytes of contents with the SHA-256 ``digest``.

    A dataframe has no bytes to hash. Its ``size`` is 0 and its ``digest`` is a unique
    mark, by which two states that both count it are still known to overlap.
    """

    name: str
    digest: str
    size: int = 0
    rows: int = 0
    left_out: int = 0


def unrecorded(source: Source) -> Input:
    return Input(source.name, uuid.uuid4().hex)


def fingerprint(source: Source, counted: Sequence[Input]) -> Input:
    """The record of ``source``, refused if it starts with a file already counted."""
    if source.contents is None:
        return unrecorded(source)
    earlier = {old.digest: old for old in counted if old.rows}
    stops = sorted({old.size for old in earlier.values() if old.size >= _TELLING_BYTES})
    digest, size = hashlib.sha256(source.sheet.encode()), 0
    for block in _blocks(source.contents):
        while stops and stops[0] < size + len(block):
            start = digest.copy()
            start.update(block[: stops.pop(0) - size])
            if old := earlier.get(start.hexdigest()):
                raise InputError(
                    f"{source.name} starts with the {old.rows:,} rows already counted "
                    f"from {old.name}. Give only the new rows, or learn afresh from it."
                )
        digest.update(block)
        size += len(block)
    record = Input(source.name, digest.hexdigest(), size)
    if record.digest in earlier:
        raise _counted_twice(record, earlier[record.digest])
    return record


def refuse_repeats(inputs: Sequence[Input]) -> None:
    seen: dict[str, Input] = {}
    for record in inputs:
        if record.rows and record.digest in seen:
            raise _counted_twice(record, seen[record.digest])
        seen[record.digest] = record


def _counted_twice(new: Input, old: Input) -> InputError:
    also = "" if old.name == new.name else f", as {old.name}"
    return InputError(
        f"The contents of {new.name} are already counted{also}, and would be counted "
        "twice. Leave one of the inputs that hold them out."
    )


def _blocks(stream: BinaryIO) -> Iterator[bytes]:
    """The contents, without what saving them again on another system would change."""
    stream.seek(0)
    block = last = stream.read(1 << 20).removeprefix(streams.BOM)
    while block:
        yield (last := block.replace(b"\r", b""))
        block = stream.read(1 << 20)
    if not last.endswith(b"\n"):
        yield b"\n"
