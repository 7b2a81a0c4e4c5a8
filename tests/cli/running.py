"""Running commands in this process, on files that a test writes."""

import contextlib
import io
import shlex
from pathlib import Path
from typing import NamedTuple

from priorwise.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
BAGS = (EXAMPLES / "candy" / "bags.csv").read_text()
FILES = {
    "bags.csv": BAGS,
    "limes.csv": "flavour\nlime\nlime\nlime\n",
    "ads.csv": "ad,clicks,views\na,30,98\nb,45,98\n",
    "pair.csv": "arm,wins,games\nA,0,0\nB,1,1\n",
    "costs.csv": "action,good,bad\naccept,0,5\nreject,1,0\n",
    "past.csv": "job,risk\n" + "yes,good\n" * 7 + "yes,bad\n" + "no,bad\n" * 3 + "no,good\n",
    "new.csv": "name,job\nAda,yes\nBo,no\n",
}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def run(command, *more):
    """Run ``command``, followed by the words ``more`` exactly as they are."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([*shlex.split(command), *more])
    return Outcome(status, *(stream.buffer.getvalue().decode() for stream in (out, err)))


def printed(command, *more):
    """What a command that must succeed prints."""
    status, out, err = run(command, *more)
    assert status == 0, err
    return out


def prose(text):
    """The text without its line breaks."""
    return " ".join(text.split())
