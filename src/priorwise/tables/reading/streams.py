"""From a path to plain bytes that can be read twice, and from those to UTF-8."""

import gzip
import io
import re
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO, cast

from priorwise.errors import InputError, PriorwiseError
from priorwise.tables.reading.source import PIECE_BYTES, Reading

HEAD_BYTES = 256 << 10
BOM = b"\xef\xbb\xbf"
_BLOCK = 1 << 20
_GZIP = b"\x1f\x8b"
_OLD_MAC_LINE_END = re.compile(rb"\r[^\n]")


def name_of(path: str) -> str:
    return "standard input" if path == "-" else path


def open_bytes(path: str, files: ExitStack) -> BinaryIO:
    """The file, or standard input for ``-``, unzipped and seekable."""
    name = name_of(path)
    stream = sys.stdin.buffer if path == "-" else files.enter_context(_opened(path))
    if path == "-" or not stream.seekable():
        stream = _copied(_blocks(stream), name, files)
    if head(stream, 2) != _GZIP:
        return stream
    try:
        return _copied(_blocks(gzip.GzipFile(fileobj=stream, mode="rb")), name, files)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.") from None


def head(stream: BinaryIO, size: int = HEAD_BYTES) -> bytes:
    stream.seek(0)
    start = stream.read(size)
    stream.seek(0)
    return start


def is_copy(stream: BinaryIO) -> bool:
    """Whether the bytes came from a pipe or were unzipped, and so are held apart."""
    return isinstance(stream, tempfile.SpooledTemporaryFile)


def length(stream: BinaryIO) -> int:
    return stream.seek(0, io.SEEK_END)


def as_utf8(
    stream: BinaryIO, name: str, reading: Reading, files: ExitStack
) -> tuple[BinaryIO, tuple[str, ...]]:
    """The text in UTF-8 with ordinary line ends, and a note if that took a guess."""
    encoding, notes = _encoding(stream, name, reading)
    if encoding == "utf-8" and not _OLD_MAC_LINE_END.search(head(stream)):
        return stream, notes
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        blocks = iter(partial(text.read, _BLOCK), "")
        return _copied(map(str.encode, blocks), name, files), notes
    except UnicodeError:
        raise not_text(name, encoding) from None
    finally:
        text.detach()


def not_text(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name} is not all {encoding} text. Name its encoding with --encoding, "
        "or save it again as UTF-8."
    )


def _opened(path: str) -> BinaryIO:
    try:
        return Path(path).expanduser().open("rb")
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from None


def _copied(blocks: Iterable[bytes], name: str, files: ExitStack) -> BinaryIO:
    """The bytes in memory or, if they are many, in a temporary file."""
    copy = tempfile.SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115
    files.callback(_discard, copy)
    for block in blocks:
        try:
            copy.write(block)
            copy.flush()
        except OSError as error:
            raise PriorwiseError(
                f"Cannot make a temporary copy of {name}: {error.strerror}. "
                "Set TMPDIR to a folder with room for it."
            ) from None
    return cast(BinaryIO, copy)


def _discard(copy: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing tries to write once more
        copy.close()


def _blocks(stream: BinaryIO | gzip.GzipFile) -> Iterator[bytes]:
    return iter(partial(stream.read, _BLOCK), b"")


def _encoding(stream: BinaryIO, name: str, reading: Reading) -> tuple[str, tuple[str, ...]]:
    """The encoding, and a note if it is a guess."""
    if reading.encoding is not None:
        return reading.encoding, ()
    if not (sample := _first_block_beyond_ascii(stream)):
        return "utf-8", ()
    import chardet

    guess = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=False,
        max_bytes=len(sample),
    )["encoding"]
    if guess is None:
        raise InputError(
            f"{name} is not a table that priorwise reads: "
            "CSV, TSV, xlsx, Parquet or JSON Lines, plain or gzipped."
        )
    if guess.lower().startswith("utf"):
        return guess.lower().removesuffix("-sig"), ()
    encoding = reading.usual_encoding or guess
    return encoding, (f"Read {name} as {encoding}. If its labels look wrong, give --encoding.",)


def _first_block_beyond_ascii(stream: BinaryIO) -> bytes:
    """A file's first accent may come late. UTF-16 shows at once, by its zero bytes."""
    stream.seek(0)
    while block := stream.read(HEAD_BYTES):
        if not block.isascii() or b"\0" in block[:2]:
            return block + stream.readline(HEAD_BYTES)
    return b""
