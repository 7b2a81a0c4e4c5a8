"""Predict and compare from rows, under every kind of prior, and on counts and draws."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import library, verbs
from benchmarks.harness import PLAIN
from benchmarks.interfaces import BINOMIAL, Contest
from benchmarks.peers import priors as peers

PRIORS = library.PRIORS | {"ml prior": "learn(ml)", "hierarchical prior": "learn"}
ARM = {"arm": "arm"}


def contest(model, job, rows, flags, keywords, peer, column, target=2):
    verb = job.split()[0]
    if verb == "compare":
        rows, flags = partial(in_pairs, rows), flags | ARM
    script, question = (peers.__name__, peer.__name__, model), (flags, verb, keywords)
    answer = partial(peer, model=model)
    return Contest(f"{model}: {job}", rows, question, answer, script, column, target)


def in_pairs(rows, groups):
    return verbs.in_pairs(rows(2 * groups))


def contests(folder):
    """Each contest, and whether the command line can spell it."""
    for model, prior in PRIORS.items():
        data, next_trials = (
            (verbs.varied_rates, BINOMIAL | {"prior": prior}),
            {"next": peers.TRIALS},
        )
        for job, *rest in [
            ("predict one trial", {}, peers.predict_one_trial, "bayes", PLAIN),
            ("predict 50 trials", next_trials, peers.predict_trials, "high"),
            ("compare", ARM, peers.compare, "p_best", PLAIN if model == "listed prior" else 2),
        ]:
            yield contest(model, job, *data, *rest), isinstance(prior, str)
    for job, *rest in [
        ("learn", {}, peers.learn_counts, "high"),
        ("predict", {}, peers.predict_counts, "high"),
        ("compare", ARM, peers.compare_counts, "p_best"),
    ]:
        yield contest("count", job, verbs.demand, {"model": "count"}, *rest), True
    draws = (verbs.draws, {"draws": True}, ARM, peers.compare_draws, "p_best", PLAIN)
    yield contest("draws", "compare", *draws), True


def races():
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        for most in library.SIZES:
            for each, is_spelled in contests(Path(name)):
                is_learned = each.name.startswith(("ml", "hierarchical"))
                groups = min(most, verbs.MOST_WITH_DRAWS // 10) if "draws" in each.name else most
                if most > 1 or not is_learned:
                    yield from each.races(groups, Path(name) if is_spelled else None)
