"""One command, from its words to its exit status. Bad input ends here, as one message."""

import re
import shlex

from cyclopts import CycloptsError, MissingArgumentError, UnusedCliTokensError

from priorwise.cli import process, screen
from priorwise.cli.commands import app
from priorwise.errors import PriorwiseError

BAD_INPUT = 2

# The mathematics names its keywords. These are the flags that reach them.
_FLAGS = {
    **{name: f"--{name}" for name in ("actions", "cost", "costs", "loss", "mass", "scale")},
    **{name: f"--{name}" for name in ("method", "model", "prior")},
    "action": "--actions",
    "trials": "--next",
    "exposure": "--next",
}
_KEYWORD = re.compile(r"`([a-z_]+)`")


def run(arguments: list[str]) -> int:
    try:
        if job := app(arguments or ["--help"]):
            from priorwise.cli.answering import answer  # --help need not wait for Polars

            process.finish_starting()
            answer(job, shlex.join(["priorwise", *arguments]))
    except CycloptsError as error:
        verb = "".join(f" {word}" for word in error.command_chain or ())
        screen.say("error", f"{_in_plain_words(error)} See priorwise{verb} --help.")
    except PriorwiseError as error:
        screen.say("error", in_flags(str(error)))
    except MemoryError:
        screen.say("error", "There is not enough memory for this. Try fewer groups at a time.")
    else:
        return 0
    return BAD_INPUT


def _in_plain_words(error: CycloptsError) -> str:
    if isinstance(error, MissingArgumentError) and error.argument:
        return f"Give a value for {error.argument.name}."
    if isinstance(error, UnusedCliTokensError):
        return (
            f"There is no use for {shlex.join(error.unused_tokens or ())}. List the files "
            "together, and repeat a flag such as --by for each of its values."
        )
    return str(error).replace("into float", "into a number")


def in_flags(message: str) -> str:
    """The message with Python's keywords put as flags.

    >>> in_flags("`mass` must be below 1.")
    '--mass must be below 1.'
    """
    return _KEYWORD.sub(lambda keyword: _FLAGS.get(keyword[1], keyword[0]), message)
