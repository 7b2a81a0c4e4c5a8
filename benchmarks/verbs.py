"""Predict, compare and plan, and the models of labels and counts, from rows to answers."""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import priorwise as pw
from benchmarks import table_peers as peers
from benchmarks.harness import PLAIN, Race
from benchmarks.interfaces import FLAGS, GROUPS, python, rows_for

HYPOTHESES = pl.DataFrame(
    {"hypothesis": list("abcde"), "no": 1 - peers.SHARES, "yes": peers.SHARES}
)


class Job(NamedTuple):
    """``data`` and ``asked`` are keywords in Python, and flags on the command line."""

    rows: Callable
    data: dict
    verb: str
    asked: dict
    peer: Callable
    shared_column: str
    """Ours, for the peer's last."""
    target: float = 2
    peer_groups: int = 10**6
    most_groups: int = 10**6


def labels(*names):
    def rows(groups):
        table = rows_for("binomial", groups)
        drawn = np.r_[: len(names), table["size"][len(names) :] % len(names)]
        return table.select("group", y=pl.Series(names).gather(drawn))

    return rows


def demand(groups):
    table = rows_for("binomial", groups)
    counts = np.random.default_rng(6).negative_binomial(3, 1 / (2 + table["group"].to_numpy() % 7))
    return table.select("group", y=counts)


def arms(groups):
    return rates(2 * groups).with_columns(pl.col("group") // 2, arm=pl.col("group") % 2)


rates, events, values = (partial(rows_for, model) for model in ("binomial", "poisson", "normal"))
TRIALS = FLAGS["binomial"]
JOBS = {
    "learn, yes or no": Job(labels("no", "yes"), {}, "learn", {}, peers.learn_yes_or_no, "high"),
    "learn, 5 categories": Job(labels(*"abcde"), {}, "learn", {}, peers.learn_categories, "high"),
    "learn, 5 hypotheses": Job(
        labels("no", "yes"), {"hypotheses": HYPOTHESES}, "learn", {},
        peers.learn_hypotheses, "posterior", PLAIN,
    ),
    "predict one trial": Job(rates, TRIALS, "predict", {}, peers.predict_one_trial, "bayes", PLAIN),
    "predict a count": Job(
        events, FLAGS["poisson"], "predict", {"next": 100}, peers.predict_counts, "high",
        peer_groups=100_000,
    ),
    "predict a value": Job(values, FLAGS["normal"], "predict", {}, peers.predict_values, "high"),
    "order for overdispersed counts": Job(
        demand, {"model": "count"}, "decide", {"loss": "linear(under=9, over=1)", "on": "next"},
        peers.order_overdispersed, "action", peer_groups=200, most_groups=100_000,
    ),
    "compare two arms": Job(
        arms, TRIALS | {"arm": "arm"}, "compare", {"arm": "arm"}, peers.compare_by_draws, "p_best",
        peer_groups=200,
    ),
    "plan, square": Job(
        rates, TRIALS, "plan", {"loss": "square", "cost": peers.COST}, peers.plan_square, "net",
        PLAIN,
    ),
    "plan, threshold": Job(
        rates, TRIALS, "plan", {"loss": "threshold(0.07, miss=5)", "cost": 1e-5},
        peers.plan_threshold, "net", peer_groups=5, most_groups=100,
    ),
}  # fmt: skip


def through_dataframe(job, rows):
    study = pw.learn(rows, outcome="y", by="group", **job.data)
    return getattr(study, job.verb.replace("learn", "summary"))(**job.asked)


def through_command(job, folder):
    given = job.data | job.asked | {"outcome": "y", "by": "group", "output": folder / "a.parquet"}
    if "hypotheses" in given:
        HYPOTHESES.write_csv(given.setdefault("file", folder / "hypotheses.csv"))
        given["hypotheses"] = given.pop("file")
    flags = (f"--{flag}={value}" for flag, value in given.items())
    python("-m", "priorwise", job.verb, folder / "rows.csv", *flags)


def disagreement(job, ours, theirs):
    other = theirs.to_series(-1).to_numpy()
    mine = ours[job.shared_column].to_numpy()[: len(other)]
    return np.nanmax(abs(mine - other)) / max(np.nanmax(abs(other)), 1e-300)


def races():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, job in JOBS.items():
            for groups in dict.fromkeys(min(size, job.most_groups) for size in GROUPS.values()):
                rows, share = job.rows(groups), min(job.peer_groups / groups, 1)
                peer = partial(job.peer, rows.filter(pl.col("group") < job.peer_groups))
                label, target = f"{title}, {groups:,}", job.target if groups > 1 else 0
                ours, error = partial(through_dataframe, job, rows), partial(disagreement, job)
                yield Race(f"dataframe, {label}", ours, "Polars, SciPy", peer, target, error, share)
                if groups < job.most_groups:
                    continue
                rows.write_csv(folder / "rows.csv")
                # A peer that does only a share is spared its start-up, which would be scaled too.
                if share == 1:
                    files = folder / "rows.csv", folder / "b.parquet"
                    peer = partial(python, peers.__file__, job.peer.__name__, *files)
                ours = partial(through_command, job, folder)
                yield Race(f"command, {label}", ours, "Polars, SciPy", peer, target, share=share)
