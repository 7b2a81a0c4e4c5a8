"""A whole command on a 20-million-row CSV with a million groups, and on ten times the rows.

The long file takes 3 GB of temporary disk, so it runs only with ``PRIORWISE_HUGE=1``.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Race, relative_error

ROWS, GROUPS = 20_000_000, 1_000_000

COMMAND = "from priorwise.cli import main; raise SystemExit(main())"
BARE_POLARS = """
import sys, polars as pl
pl.scan_csv(sys.argv[1]).group_by("ad").agg(pl.col("clicks", "views").sum()).collect()
"""
PANDAS_AND_SCIPY = """
import sys, pandas as pd
from scipy.special import betainc, betaincinv
sums = pd.read_csv(sys.argv[1]).groupby("ad")[["clicks", "views"]].sum()
a, b = 1.0 + sums.clicks, 1.0 + sums.views - sums.clicks
action = betaincinv(a, b, 0.5)
loss = a / (a + b) * (1 - 2 * betainc(a + 1, b, action))
pd.DataFrame({"action": action, "expected_loss": loss}).reset_index().to_parquet(sys.argv[2])
"""


def write_ads(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, ROWS // 4):
            views = rng.integers(1, 50, ROWS // 4)
            ads = pl.Series(rng.integers(0, GROUPS, len(views))).cast(pl.String)
            table = {"ad": "ad" + ads, "views": views, "clicks": rng.binomial(views, 0.1)}
            pl.DataFrame(table).write_csv(file, include_header=not start)


def python(script: str, *arguments: object) -> tuple[float, float]:
    """Run a new process. Gives its seconds, and its peak memory in GB (on Linux)."""
    start = time.perf_counter()
    command = [sys.executable, "-c", script, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def decide(data: Path, output: Path) -> tuple[float, float]:
    flags = ["--outcome", "clicks", "--trials", "views", "--by", "ad", "--loss", "absolute"]
    return python(COMMAND, "decide", data, *flags, "--output", output)


def races() -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as folder:
        data, ours, theirs = (Path(folder, n) for n in ("ads.csv", "a.parquet", "b.parquet"))
        write_ads(data, ROWS)

        def disagreement(*_: object) -> float:
            answers = (pl.read_parquet(path).sort("ad")["action"] for path in (ours, theirs))
            return relative_error(*answers)

        job = "decide on a CSV of 2e7 rows and 1e6 groups, whole process"
        yield Race(
            job,
            lambda: decide(data, ours),
            "a bare Polars group-by",
            lambda: python(BARE_POLARS, data),
            target=1 / 1.5,
        )
        yield Race(
            job,
            lambda: decide(data, ours),
            "pandas with SciPy",
            lambda: python(PANDAS_AND_SCIPY, data, theirs),
            error=disagreement,
        )
        if os.environ.get("PRIORWISE_HUGE"):
            longer = Path(folder, "longer.csv")
            write_ads(longer, 10 * ROWS)
            yield Race(
                "the same on 2e8 rows",
                lambda: decide(longer, ours),
                "ten times the run on 2e7 rows",
                lambda: decide(data, ours),
                target=0.8,
                error=lambda long, short: f"peak memory {long[1]:.1f} GB, from {short[1]:.1f} GB",
                share=0.1,
            )
