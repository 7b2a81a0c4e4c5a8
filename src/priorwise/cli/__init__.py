"""The command line: parse, call the library, render."""

import sys
from collections.abc import Sequence

from priorwise.cli import process


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status: 0, 2 for bad input, or 130 after Ctrl-C.

    With no ``arguments`` it runs the process's own, and treats the process as its own.
    """
    try:
        if arguments is None:
            process.take_over()
        from priorwise.cli.running import run  # after Ctrl-C is provided for

        return run(sys.argv[1:] if arguments is None else list(arguments))
    except KeyboardInterrupt:
        return process.INTERRUPTED
    except BrokenPipeError:
        process.discard(sys.stdout, sys.stderr)
        return process.PIPE_CLOSED
