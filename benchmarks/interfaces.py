"""Rows to answers, through a dataframe and the command line, at 1, 1e3 and 1e6 groups."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import priorwise as pw
from benchmarks import peers
from benchmarks.harness import PLAIN, Race, relative_error

GROUPS = {"1": 1, "1e3": 1000, "1e6": 1_000_000}
ROWS_A_GROUP = 6
FLAGS = {
    "binomial": {"trials": "size"},
    "poisson": {"exposure": "size"},
    "exponential": {"event": "size"},
    "normal": {"model": "normal"},
    "revenue": {"model": "revenue"},
}
LOSSES = {"square": "square", "absolute": "absolute", "linear": "linear(under=9, over=1)"}


def rows_for(model, groups):
    rng, count = np.random.default_rng(5), groups * ROWS_A_GROUP
    size = np.ceil(10 ** rng.uniform(0, 4, count)).astype(int)
    amounts = rng.gamma(3, 10, count).round(2) + 0.01
    y, size = {
        "binomial": lambda: (rng.binomial(size, 0.07), size),
        "poisson": lambda: (rng.poisson(0.01 * size), size),
        "exponential": lambda: (amounts, rng.integers(0, 2, count)),
        "normal": lambda: (amounts, size),
        "revenue": lambda: (amounts * (np.arange(count) < count / 2), size),
    }[model]()
    rows = pl.DataFrame({"group": np.arange(count) % groups, "y": y, "size": size})
    return rows.sample(fraction=1, shuffle=True, seed=0)


def through_dataframe(rows, model, verb):
    study = pw.learn(rows, outcome="y", by="group", **FLAGS[model])
    return study.summary() if verb == "learn" else study.decide(LOSSES[verb])


def through_command(data, output, model, verb):
    question = ["learn"] if verb == "learn" else ["decide", "--loss", LOSSES[verb]]
    flags = [f"--{flag}={value}" for flag, value in FLAGS[model].items()]
    python(
        "-m", "priorwise", *question, data, "--outcome=y", "--by=group", *flags, "--output", output
    )


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def disagreement(ours, theirs):
    mine, other = (ours["high"], theirs["4"]) if "high" in ours else (ours["action"], theirs["0"])
    return relative_error(mine.drop_nulls(), other.filter(mine.is_not_null()))


def other_frames(rows, model, label):
    """Text labels, and pandas, which the peer hands to Polars as that is its quickest way."""
    named = rows.with_columns(group="item " + pl.col("group").cast(pl.String))
    for kind, table, as_polars in [
        ("text labels", named, lambda table: table),
        ("pandas", rows.to_pandas(), pl.from_pandas),
    ]:
        yield Race(
            f"dataframe with {kind}, {model}: learn, {label}",
            partial(through_dataframe, table, model, "learn"),
            "Polars, SciPy",
            lambda table=table, as_polars=as_polars: peers.answer(as_polars(table), model, "learn"),
        )


def races():
    # A few of the million revenue groups have no variance, and both sides say so.
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        data, output = Path(folder, "rows.csv"), Path(folder, "answer.parquet")
        for label, groups in GROUPS.items():
            for model in FLAGS:
                rows = rows_for(model, groups)
                rows.write_csv(data)
                if groups > 1000:
                    yield from other_frames(rows, model, label)
                for verb in peers.VERBS:
                    target = 0 if groups == 1 else PLAIN if verb == "square" else 2
                    yield Race(
                        f"dataframe, {model}: {verb}, {label}",
                        partial(through_dataframe, rows, model, verb),
                        "Polars, SciPy",
                        partial(peers.answer, rows, model, verb),
                        target,
                        disagreement,
                    )
                    if groups > 1000 or verb == "absolute":  # the rest is all start-up
                        yield Race(
                            f"command, {model}: {verb}, {label}",
                            partial(through_command, data, output, model, verb),
                            "Polars, SciPy",
                            partial(python, peers.__file__, model, verb, data, output),
                            target if groups > 1000 else 1 / 1.8,
                        )
