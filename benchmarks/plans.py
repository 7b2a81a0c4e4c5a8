"""The best amount of more data, for each model and loss and among arms, from rows."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import library, verbs
from benchmarks.harness import PLAIN
from benchmarks.interfaces import FLAGS, Contest, asked, rows_for
from benchmarks.peers import plans as peers
from benchmarks.peers.rows import belief

# A grid takes seconds a group. More of the others would repeat, and the peer solves each anew.
MOST_GROUPS = {"grid": 1, "hypotheses": 1, "listed": 100}


def rows_of_model(model, groups):
    """Ten listed rates leave no doubt after thousands of trials, so they get a few."""
    return few_trials(groups) if model == "listed prior" else rows_for(model, groups)


def few_trials(groups):
    rows = rows_for("binomial", groups)
    trials = rows["size"].to_numpy() % 13 + 1
    rates = np.random.default_rng(9).uniform(0.1, 0.9, groups)[rows["group"].to_numpy()]
    return rows.with_columns(y=np.random.default_rng(10).binomial(trials, rates), size=trials)


def arms_of_model(model, groups):
    return verbs.in_pairs(rows_of_model(model, 2 * groups))


def contest(name, rows, flags, keywords, peer, *settings, target=2):
    script = (peers.__name__, peer.__name__, *map(str, settings))
    question = flags, "plan", keywords | {"cost": settings[-1]}
    return Contest(
        f"plan, {name}", rows, question, lambda rows: peer(rows, *settings), script, "net", target
    )


def contests(folder):
    """Each contest, and whether the command line can spell it."""
    for model in peers.FUTURES:
        rows, flags = partial(rows_of_model, model), FLAGS[model]
        law, is_spelled = belief(rows(10), model)[1], "prior" not in flags
        for question in library.LOSSES:
            # No data lower an exact 0-1 loss about a continuous quantity.
            is_moot = question == "zero-one" and model != "listed prior"
            if is_moot or not library.has_answer(question, law):
                continue
            name, keywords = f"{model}: {question}", asked(model, question)[1]
            cost = peers.price(rows(10), model, question)
            if question == "square" and is_spelled:
                job = contest(name, rows, flags, keywords, peers.plan_square, model, cost)
                job.target = PLAIN
                yield job, True
            elif question != "custom":
                job = contest(name, rows, flags, keywords, peers.plan, model, question, cost)
                yield job, is_spelled
            elif model in ("binomial", "listed prior"):  # the peer can afford only small samples
                cost = 200 * peers.price(few_trials(10), model, question)
                job = contest(name, few_trials, flags, keywords, peers.plan, model, question, cost)
                yield job, False
        arm, cost = {"arm": "arm"}, peers.price(rows(10), model, "absolute") / 10
        arms = partial(arms_of_model, model)
        yield (
            contest(f"{model}: arms", arms, flags | arm, arm, peers.plan_arms, model, cost),
            is_spelled,
        )
    hypotheses, costs, _ = verbs.problem_files(folder)
    rows = partial(verbs.labelled, ("no", "yes"))
    yield contest("5 hypotheses: matrix", rows, hypotheses, costs, peers.plan_matrix, 1e-4), True


def races():
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        for most in (1, max(library.SIZES)):
            for each, is_spelled in contests(Path(name)):
                groups = next((n for word, n in MOST_GROUPS.items() if word in each.name), most)
                if most == 1:
                    yield from each.races(1)
                elif groups > 1:
                    yield from each.races(groups, Path(name) if is_spelled else None)
