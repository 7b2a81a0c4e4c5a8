"""Standard output and standard error, whether or not a person is watching them."""

import itertools
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from priorwise.cli import process
from priorwise.errors import PriorwiseError
from priorwise.report.text import inert, shortened, wrapped

_SECONDS_BEFORE_PROGRESS = 1.0
_SECONDS_BETWEEN_FRAMES = 0.15
_NARROWEST = 40


def width() -> int:
    return max(shutil.get_terminal_size().columns, _NARROWEST)


def takes_style(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(kind: str, message: str) -> None:
    """A note or an error: wrapped for a person, and on one line for a log."""
    text = f"{kind}: {inert(message)}"
    lines = wrapped(text, width() - 2) if sys.stderr.isatty() else [text]
    print("\n  ".join(lines), file=sys.stderr)


def show(text: str) -> None:
    """Print text that was laid out for a person."""
    with _writing():
        sys.stdout.write(text)
        sys.stdout.flush()


def emit(data: str) -> None:
    """Print CSV or JSON: exact UTF-8 for a program, and harmless text for a terminal."""
    if sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
        show("\n".join(map(inert, data.split("\n"))))
        return
    with _writing():
        unwritten = memoryview(data.encode())
        while unwritten:  # an unbuffered stream may take only a part
            unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
        sys.stdout.buffer.flush()


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        process.discard(sys.stdout)
        raise PriorwiseError(f"Cannot write to standard output: {error.strerror}.") from None


class Progress:
    """One line that says what is happening, on a terminal, once work has taken a second."""

    def __init__(self) -> None:
        self.stage = "Reading"
        self._done = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def reading(self, name: str, rows: int) -> None:
        self.stage = f"Reading {shortened(inert(name), 30)}: {rows:,} rows"

    def __enter__(self) -> Progress:
        if sys.stderr.isatty():
            self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._painter.is_alive():
            self._painter.join()

    def _paint(self) -> None:
        started, room = time.monotonic(), width() - 1
        if self._done.wait(_SECONDS_BEFORE_PROGRESS):
            return
        for spoke in itertools.cycle("|/-\\"):
            line = f"{spoke} {self.stage} ({time.monotonic() - started:.0f} s)"
            print(f"\r{' ' * room}\r{shortened(line, room)}", end="", file=sys.stderr, flush=True)
            if self._done.wait(_SECONDS_BETWEEN_FRAMES):
                break
        print(f"\r{' ' * room}\r", end="", file=sys.stderr, flush=True)
