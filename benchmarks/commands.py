"""Each verb on a small file, as a whole process, against importing what it stands on."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import priorwise
from benchmarks.harness import Race

SLOWEST = 1.8
IMPORTS = "import polars, scipy.special"
ROWS = 1000
COMMANDS = {
    "learn": "learn users.csv --outcome bought --by variant",
    "learn, hypotheses": "learn users.csv --outcome bought --hypotheses hypotheses.csv",
    "learn, learned prior": "learn users.csv --outcome bought --by shop --prior learn",
    "predict": "predict users.csv --outcome visits --model count",
    "decide": "decide users.csv --outcome bought --by shop --loss absolute",
    "decide, as CSV": "decide users.csv --outcome bought --by shop --loss absolute --format csv",
    "compare": "compare users.csv --outcome bought --arm variant --control A",
    "plan": "plan users.csv --outcome bought --arm variant --cost 0.05 --scale 1e4",
    "classify": "classify users.csv users.csv --outcome bought",
    "--help": "--help",
}


def write_files(folder: Path) -> None:
    rng = np.random.default_rng(0)
    users = {
        "variant": rng.choice(["A", "B"], ROWS),
        "shop": rng.choice([f"shop {number}" for number in range(20)], ROWS),
        "visits": rng.negative_binomial(3, 0.4, ROWS),
        "bought": rng.choice(["yes", "no"], ROWS, p=[0.3, 0.7]),
    }
    pl.DataFrame(users).write_csv(folder / "users.csv")
    (folder / "hypotheses.csv").write_text("hypothesis,yes,no\nlow,0.25,0.75\nhigh,0.35,0.65\n")


def races() -> Iterator[Race]:
    # pip compiles what it installs, the peer included. A checkout may not have been.
    compileall.compile_dir(Path(priorwise.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))

        def python(*arguments: str) -> None:
            command = [sys.executable, *arguments]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        for name, command in COMMANDS.items():
            yield Race(
                f"`priorwise {name}`",
                lambda command=command: python("-m", "priorwise", *command.split()),
                f"`{IMPORTS}`",
                lambda: python("-c", IMPORTS),
                target=1 / SLOWEST,
            )
