"""Knowing a state file, and that it is intact, from its bytes alone.

Parquet does not notice a changed digit, and a damaged page can abort the process that
decodes it. So a state carries the SHA-256 of its own bytes, taken with that field zeroed.
"""

import hashlib
import io
import re
from pathlib import Path
from typing import BinaryIO

STATE_KEY = "priorwise"
UNSEALED = "0" * 64

_MAGIC = b"PAR1"
_VERSION = re.compile(rb'"format_version":\s*([0-9]{1,9})\b')
_SEAL = b'"sha256": "'


def format_version(stream: BinaryIO) -> int | None:
    """The version in a state's footer. None if the file is not a state."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(max(0, size - 8))
    end = stream.read(8)
    if not end.endswith(_MAGIC):
        return None
    stream.seek(max(0, size - 8 - int.from_bytes(end[:4], "little")))
    footer = stream.read()
    found = _VERSION.search(footer) if STATE_KEY.encode() in footer else None
    return int(found[1]) if found else None


def is_state(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return format_version(stream) is not None
    except OSError:
        return False


def sealed(contents: bytes) -> bytes:
    """``contents`` with the right digest in its last ``sha256`` field."""
    start = contents.rfind(_SEAL) + len(_SEAL)
    before, after = contents[:start], contents[start + len(UNSEALED) :]
    digest = hashlib.sha256(before + UNSEALED.encode() + after).hexdigest()
    return before + digest.encode() + after
