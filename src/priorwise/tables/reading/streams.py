"""From a path to plain bytes that can be read twice, and from those to UTF-8."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from priorwise.errors import InputError
from priorwise.tables.reading.source import PIECE_BYTES, Reading

HEAD_BYTES = 256 << 10
_GZIP = b"\x1f\x8b"
_NOT_PLAIN_ASCII = re.compile(rb"[\x80-\xff]")
_OLD_MAC_LINE_END = re.compile(rb"\r[^\n]")


def open_bytes(path: str, files: ExitStack) -> BinaryIO:
    """The file, or standard input for ``-``, unzipped and seekable."""
    stream = sys.stdin.buffer if path == "-" else files.enter_context(_opened(path))
    if path == "-" or not stream.seekable():
        stream = _spooled(stream, files)
    if head(stream, 2) != _GZIP:
        return stream
    try:
        return _spooled(gzip.GzipFile(fileobj=stream, mode="rb"), files)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}.") from None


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
    encoding, notes = reading.encoding, ()
    if encoding is None:
        encoding, notes = _encoding(stream, name, reading.usual_encoding)
    if encoding == "utf-8" and not _OLD_MAC_LINE_END.search(head(stream)):
        return stream, notes
    stream.seek(0)
    text, recoded = io.TextIOWrapper(stream, encoding), _spool(files)
    try:
        while block := text.read(1 << 20):
            recoded.write(block.encode())
    except UnicodeError:
        raise not_text(name, encoding) from None
    finally:
        text.detach()
    return recoded, notes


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


def _spool(files: ExitStack) -> BinaryIO:
    spool = tempfile.SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115
    return cast(BinaryIO, files.enter_context(spool))


def _spooled(stream: IO[Any] | gzip.GzipFile, files: ExitStack) -> BinaryIO:
    spool = _spool(files)
    shutil.copyfileobj(stream, spool)
    return spool


def _encoding(stream: BinaryIO, name: str, usual: str | None) -> tuple[str, Any]:
    sample = _telling_sample(stream)
    # Importing the detector would be a fifth of a small command's time.
    is_utf8 = "\ufffd" not in sample.decode(errors="replace")
    if is_utf8 and sample.count(0) * 4 <= len(sample):
        return "utf-8", ()
    import chardet

    guess = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=False
    )["encoding"]
    if guess is None:
        raise InputError(
            f"{name} is not a table that priorwise reads: "
            "CSV, TSV, xlsx, Parquet or JSON Lines, plain or gzipped."
        )
    if guess.lower().startswith("utf"):
        return guess, ()
    note = f"Read {name} as {usual or guess}. If its labels look wrong, give --encoding."
    return usual or guess, (note,)


def _telling_sample(stream: BinaryIO) -> bytes:
    """The first lines that are not all ASCII, however late they come, else the head."""
    stream.seek(0)
    while block := stream.read(HEAD_BYTES):
        if not block.isascii():
            stream.seek(-len(block), io.SEEK_CUR)
            if stream.tell():
                first = _NOT_PLAIN_ASCII.search(block)
                stream.seek(max(0, first.start() - 256) if first else 0, io.SEEK_CUR)
            return stream.read(HEAD_BYTES) + stream.readline(HEAD_BYTES)
    return head(stream)
