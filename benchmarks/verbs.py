"""Predict and compare, loss matrices, and the models of labels and counts, from rows."""

import tempfile
import warnings
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import library
from benchmarks.harness import PLAIN
from benchmarks.interfaces import BINOMIAL, FLAGS, QUESTIONS, Contest, rows_for
from benchmarks.peers import verbs as peers
from benchmarks.peers.rows import UNDER

MOST_WITH_DRAWS = 100_000  # which make 1e7 rows
ARMS = ("binomial", "poisson", "exponential", "normal", "estimates", "revenue")


@lru_cache(maxsize=8)
def labelled(names, groups):
    table = rows_for("binomial", groups)
    drawn = np.r_[: len(names), table["size"][len(names) :] % len(names)]
    return table.select("group", y=pl.Series(names).gather(drawn))


@lru_cache(maxsize=8)
def demand(groups):
    table = rows_for("binomial", groups)
    counts = np.random.default_rng(6).negative_binomial(3, 1 / (2 + table["group"].to_numpy() % 7))
    return table.select("group", y=counts)


@lru_cache(maxsize=8)
def varied_rates(groups):
    table, rng = rows_for("binomial", groups), np.random.default_rng(7)
    rates = rng.beta(3, 20, groups)[table["group"].to_numpy()]
    return table.with_columns(y=rng.binomial(table["size"], rates))


def draws(groups):
    """A hundred for each group."""
    values = np.random.default_rng(8).gamma(3, 10, 100 * groups)
    return pl.DataFrame({"group": np.arange(len(values)) % groups, "y": values})


def in_pairs(rows):
    return rows.with_columns(pl.col("group") // 2, arm=pl.col("group") % 2)


def arms(model, groups):
    return in_pairs(rows_for(model, 2 * groups))


def problem_files(folder):
    """The keywords that name a file of hypotheses, and files of costs for labels and for yes/no."""
    names = {"hypothesis": list("abcde"), "no": 1 - peers.SHARES, "yes": peers.SHARES}
    pl.DataFrame(names | {"value": range(5)}).write_csv(folder / "hypotheses.csv")
    for name, states in (("five.csv", "abcde"), ("two.csv", ("yes", "no"))):
        costs = dict(zip(states, peers.COSTS.T, strict=False))
        pl.DataFrame({"action": peers.ACTIONS, **costs}).write_csv(folder / name)
    five, two = ({"loss": str(folder / name)} for name in ("five.csv", "two.csv"))
    return {"hypotheses": folder / "hypotheses.csv"}, five, two


def contests(folder):
    hypotheses, five_costs, two_costs = problem_files(folder)
    yes_or_no, categories = partial(labelled, ("no", "yes")), partial(labelled, tuple("abcde"))
    rates, events, lifetimes, values, spend = (
        partial(rows_for, model)
        for model in ("binomial", "poisson", "exponential", "normal", "revenue")
    )
    # Name, rows, data flags, verb, question, peer, our column for the peer's last, and target.
    jobs = [
        ("learn, yes or no", yes_or_no, {}, "learn", {}, peers.learn_yes_or_no, "high", 2),
        ("learn, 5 hypotheses", yes_or_no, hypotheses, "learn", {},
         peers.learn_hypotheses, "posterior", PLAIN),
        ("matrix, one trial", rates, BINOMIAL, "decide", two_costs,
         peers.matrix_of_one_trial, "expected_loss", PLAIN),
        ("matrix, 5 categories", categories, {}, "decide", five_costs,
         peers.matrix_of_categories, "expected_loss", PLAIN),
        ("matrix, 5 hypotheses", yes_or_no, hypotheses, "decide", five_costs,
         peers.matrix_of_hypotheses, "expected_loss", PLAIN),
        ("predict one trial", rates, BINOMIAL, "predict", {},
         peers.predict_one_trial, "bayes", PLAIN),
        ("predict a category", categories, {}, "predict", {},
         peers.predict_categories, "bayes", PLAIN),
        ("predict by hypotheses", yes_or_no, hypotheses, "predict", {},
         peers.predict_by_hypotheses, "bayes", PLAIN),
        ("predict a count", events, FLAGS["poisson"], "predict", {"next": 100},
         peers.predict_counts, "high", 2),
        ("predict a lifetime", lifetimes, FLAGS["exponential"], "predict", {},
         peers.predict_lifetimes, "high", PLAIN),
        ("predict a value", values, FLAGS["normal"], "predict", {},
         peers.predict_values, "high", 2),
        ("predict spend", spend, FLAGS["revenue"], "predict", {}, peers.predict_spend, "high", 2),
        *(
            (f"compare, {model}", partial(arms, model), FLAGS[model] | {"arm": "arm"}, "compare",
             {"arm": "arm"}, partial(peers.compare_by_draws, model=model), "p_best", 2)
            for model in ARMS
        ),
        ("compare, with lifts", partial(arms, "binomial"), BINOMIAL | {"arm": "arm"}, "compare",
         {"arm": "arm", "control": 0}, peers.lift_by_draws, "lift_high", 2),
    ]  # fmt: skip
    for name, rows, flags, verb, keywords, peer, column, target in jobs:
        job, model = getattr(peer, "func", peer), getattr(peer, "keywords", {}).values()
        script = (peers.__name__, job.__name__, *model)
        yield Contest(name, rows, (flags, verb, keywords), peer, script, column, target)


def decisions(folder):
    """Every loss on the other models, and whether the command line can spell it."""
    for model, rows, flags, on in [
        ("5 categories", partial(labelled, tuple("abcde")), {}, {}),
        ("ml prior", varied_rates, BINOMIAL | {"prior": "learn(ml)"}, {}),
        ("hierarchical prior", varied_rates, BINOMIAL | {"prior": "learn"}, {}),
        ("5 hypotheses", partial(labelled, ("no", "yes")), problem_files(folder)[0], {}),
        ("draws", draws, {"draws": True}, {}),
        ("overdispersed counts", demand, {"model": "count"}, {"on": "next"}),
    ]:
        for question in QUESTIONS[bool(on or "hypotheses" in flags) :]:
            loss, settings = library.LOSSES.get(question), peers.BELIEFS[model][1:]
            keywords = {"loss": loss(*settings, UNDER), **on} if loss else {}
            contest = Contest(
                f"{model}: {question}",
                rows,
                (flags, "decide" if keywords else "learn", keywords),
                partial(peers.answer, model=model, question=question),
                (peers.__name__, "answer", model, question),
                "expected_loss" if keywords else "high",
                PLAIN
                if model == "draws" and question != "custom"
                else library.target_for(question, None),
            )
            yield contest, question != "custom"


def races():
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        for most in library.SIZES:
            for contest in contests(Path(name)):
                yield from contest.races(most, Path(name))
            for contest, is_spelled in decisions(Path(name)):
                teaches_nothing = most == 1 and "prior" in contest.name
                if not teaches_nothing and (is_spelled or most <= 1000):
                    groups = min(most, MOST_WITH_DRAWS) if "draws" in contest.name else most
                    yield from contest.races(groups, Path(name) if is_spelled else None)
