"""Every model and loss through a dataframe and the command line, at 1, 1e3 and 1e6 groups."""

import subprocess
import sys
import tempfile
import warnings
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
import polars as pl

import priorwise as pw
from benchmarks import library
from benchmarks.harness import OUR_SECONDS, Later, Race, affordable
from benchmarks.peers import rows as peers

ROWS_A_GROUP = 6
START_UP = 1 / 1.8  # the target for a command that has little to do but start
BINOMIAL = {"trials": "size"}
FLAGS = {
    "binomial": BINOMIAL,
    "poisson": {"exposure": "size"},
    "exponential": {"event": "size"},
    "normal": {"model": "normal"},
    "estimates": {"se": "size"},
    "revenue": {"model": "revenue"},
    "next count": {"exposure": "size"},
    **{name: BINOMIAL | {"prior": prior} for name, prior in library.PRIORS.items()},
}
QUESTIONS = ("learn", *library.LOSSES)


@lru_cache(maxsize=8)
def rows_for(model, groups):
    rng, count = np.random.default_rng(5), groups * ROWS_A_GROUP
    size = np.ceil(10 ** rng.uniform(0, 4, count)).astype(int)
    y = rng.gamma(3, 10, count).round(2) + 0.01
    if "trials" in FLAGS[model]:
        y = rng.binomial(size, 0.07)
    elif "exposure" in FLAGS[model]:
        y = rng.poisson(0.01 * size)
    elif model == "exponential":
        size = (np.arange(count) < 2 * groups) | rng.integers(0, 2, count)
    elif model == "revenue":
        y = y * (np.arange(count) < count / 2)
    rows = pl.DataFrame({"group": np.arange(count) % groups, "y": y, "size": size})
    return rows.sample(fraction=1, shuffle=True, seed=0)


def asked(model, question):
    """The verb, and its keywords, which are also its flags."""
    if question == "learn":
        return "learn", {}
    loss = library.LOSSES[question](*peers.MODELS[model][2:], peers.UNDER)
    next_count = {"on": "next", "next": 1000} if model == "next count" else {}
    return "decide", {"loss": loss, **next_count}


def through_dataframe(rows, flags, verb, keywords):
    study = pw.learn(rows, outcome="y", by="group", **flags)
    return getattr(study, verb.replace("learn", "summary"))(**keywords)


def through_command(data, flags, verb, keywords):
    given = flags | keywords | {"outcome": "y", "by": "group", "output": f"{data}.parquet"}
    python("-m", "priorwise", verb, data, *(f"--{flag}={value}" for flag, value in given.items()))


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def disagreement(column, ours, theirs):
    """The gap between our ``column`` and the peer's last, as a share of the largest value."""
    other = theirs.to_series(-1).to_numpy()
    if "method" in ours.columns and not theirs["group"].is_duplicated().any():
        ours = ours.filter(method="bayes")
    mine = ours[column].to_numpy()[: len(other)]
    return np.nanmax(abs(mine - other)) / max(np.nanmax(abs(other)), 1e-300)


class Contest:
    """One question about some rows, by each interface, at the largest size that we can afford.

    ``rows`` makes a table of so many groups. ``peer`` answers for a table, and ``script``
    holds the arguments with which Python does that for a file.
    """

    def __init__(self, name, rows, question, peer, script, column, target):
        self.name, self.rows, self.question, self.peer = name, rows, question, peer
        self.script, self.error, self.target = script, partial(disagreement, column), target
        self.sizes = cache(self._sizes)

    def ours(self, groups):
        return partial(through_dataframe, self.rows(groups), *self.question)

    def _sizes(self, most):
        groups = affordable(self.ours, most, OUR_SECONDS)
        return groups, affordable(lambda n: partial(self.peer, self.rows(n)), groups, OUR_SECONDS)

    def first_groups(self, groups, kept):
        rows = self.rows(groups)
        return rows if kept == groups else rows.filter(pl.col("group").rank("dense") <= kept)

    def dataframe(self, most):
        groups, peer_groups = self.sizes(most)
        return Race(
            f"dataframe, {self.name}, {groups:,}",
            self.ours(groups),
            "Polars, SciPy",
            partial(self.peer, self.first_groups(groups, peer_groups)),
            self.target if groups > 1 else 0,
            self.error,
            peer_groups / groups,
        )

    def command(self, most, folder):
        (groups, peer_groups), data = self.sizes(most), folder / "rows.csv"
        self.rows(groups).write_csv(data)
        script = partial(python, "-m", *self.script, data, folder / "peer.parquet")
        return Race(
            f"command, {self.name}, {groups:,}",
            partial(through_command, data, *self.question),
            "Polars, SciPy",
            # A peer that does only a share is spared its start-up, which would be scaled too.
            script if peer_groups == groups else self.dataframe(most).peer,
            self.target if most > 1000 else START_UP,
            share=peer_groups / groups,
        )

    def races(self, most, folder=None):
        yield Later(f"dataframe, {self.name}, {most:.0e}", partial(self.dataframe, most))
        if folder:
            yield Later(f"command, {self.name}, {most:.0e}", partial(self.command, most, folder))


def contests():
    """Each contest, and whether the command line can spell its prior and its loss."""
    for model, flags in FLAGS.items():
        law = peers.belief(rows_for(model, 10), model)[1]
        for question in QUESTIONS:
            if library.has_answer(question, law) and (model, question) != ("next count", "learn"):
                contest = Contest(
                    f"{model}: {question}",
                    partial(rows_for, model),
                    (flags, *asked(model, question)),
                    partial(peers.answer, model=model, question=question),
                    (peers.__name__, model, question),
                    "high" if question == "learn" else "expected_loss",
                    library.target_for(question, law),
                )
                yield contest, "prior" not in flags and question != "custom"


def other_tables(model, kind, folder):
    """Text labels, and pandas, which the peer hands to Polars as that is its quickest way."""

    @cache
    def named(groups):
        return rows_for(model, groups).with_columns(group="item " + pl.col("group").cast(str))

    question, peer = (
        (FLAGS[model], "learn", {}),
        partial(peers.answer, model=model, question="learn"),
    )
    name, script = f"{model}: learn, {kind}", (peers.__name__, model, "learn")
    if kind == "text labels":
        yield from Contest(name, named, question, peer, script, "high", 2).races(10**6, folder)
        return

    def from_pandas():
        table = rows_for(model, 10**6).to_pandas()
        ours = partial(through_dataframe, table, *question)
        return Race(
            f"dataframe, {name}", ours, "Polars, SciPy", lambda: peer(pl.from_pandas(table))
        )

    yield Later(f"dataframe, {name}, 1e+06", from_pandas)


def races():
    np.seterr(all="ignore")
    # A few of the million revenue groups have no variance, and both sides say so.
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for most in library.SIZES:
            for contest, is_spelled in contests():
                if "custom" not in contest.name or most <= 1000:
                    yield from contest.races(most, folder if is_spelled else None)
        for model in ("binomial", "normal"):
            for kind in ("text labels", "pandas"):
                yield from other_tables(model, kind, folder)
