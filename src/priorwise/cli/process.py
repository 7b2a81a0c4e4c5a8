"""What a command owes its process: a quick start, a prompt stop and a quiet end."""

import atexit
import gc
import io
import os
import signal
import socket
import sys
import threading
import time
from typing import TextIO

INTERRUPTED = 130
PIPE_CLOSED = 141
_SECONDS_TO_UNWIND = 0.5
_ERASE_LINE = b"\r\x1b[K"


def take_over() -> None:
    """Settle the garbage collector, the text streams and Ctrl-C for one command."""
    gc.disable()
    atexit.register(gc.freeze)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed
            setattr(sys, name, io.StringIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    listener, speaker = socket.socketpair()
    speaker.setblocking(False)
    signal.set_wakeup_fd(speaker.fileno())
    threading.Thread(target=_stop_on_interrupt, args=(listener, speaker), daemon=True).start()


def finish_starting() -> None:
    """Collect garbage from now on. Imports make none, and searching them takes a tenth longer."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


def discard(*streams: TextIO) -> None:
    """Discard what is left to print, or Python would try again, and complain, on exit."""
    for stream in streams:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _stop_on_interrupt(listener: socket.socket, speaker: socket.socket) -> None:
    """Python raises KeyboardInterrupt only between steps, and one query may take minutes."""
    with listener, speaker:
        while listener.recv(1)[0] != signal.SIGINT:
            pass
        time.sleep(_SECONDS_TO_UNWIND)
        if sys.stderr.isatty():
            os.write(sys.stderr.fileno(), _ERASE_LINE)  # which may hold the progress
        os._exit(INTERRUPTED)
