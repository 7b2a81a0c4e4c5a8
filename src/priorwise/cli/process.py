"""What a command owes its process: a quick start, a prompt stop and a quiet end."""

import atexit
import gc
import os
import signal
import socket
import sys
import threading
import time

INTERRUPTED = 130
PIPE_CLOSED = 141
_SECONDS_TO_UNWIND = 0.5
_ERASE_LINE = b"\r\x1b[K"
# Imports make several hundred thousand objects, and none is garbage. Looking for it in
# every 700, as Python does, takes a tenth of a short command's time.
_OBJECTS_BETWEEN_COLLECTIONS = 400_000


def take_over() -> None:
    """Settle the garbage collector, the text streams and Ctrl-C for one command."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    listener, speaker = socket.socketpair()
    speaker.setblocking(False)
    signal.set_wakeup_fd(speaker.fileno())
    threading.Thread(target=_stop_on_interrupt, args=(listener, speaker), daemon=True).start()


def close_output() -> None:
    """Discard what is left to print, or Python would report the closed pipe on exit."""
    for stream in (sys.stdout, sys.stderr):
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
