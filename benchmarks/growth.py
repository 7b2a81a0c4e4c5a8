"""Whether time and memory keep in step with the job: every library path, and rows to answers.

The "peer" is ten times our own run on a tenth of the groups. Memory is NumPy's peak, with
the answer and the copy of the input counted in.
"""

import tempfile
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import interfaces, library, plans, priors, verbs
from benchmarks.harness import OUR_SECONDS, Later, Race, affordable

GROUPS = 1_000_000
IN_STEP = 0.5  # a tenth of the job fits the cache, and the whole does not


def peak_memory(job, *_):
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"peak {peak / 2**20:,.0f} MB"


def race(name, job_of):
    groups = affordable(job_of, GROUPS, OUR_SECONDS / 2)
    whole, tenth = job_of(groups), job_of(groups // 10)
    memory = partial(peak_memory, whole)
    return Race(f"{name}, {groups:,}", whole, "ours on a tenth", tenth, IN_STEP, memory, 0.1)


def races():
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    for job, _ in library.jobs():
        yield Later(job.name, partial(race, job.name, job.ours))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        every = (*interfaces.contests(), *verbs.decisions(folder))
        learning = (c for c, _ in every if c.name.endswith(("learn", "counts: linear")))
        planning = (c for c, spelled in plans.contests(folder) if spelled and "binomial" in c.name)
        others = (c for c, _ in priors.contests(folder))
        for contest in (*learning, *verbs.contests(folder), *planning, *others):
            name = f"dataframe, {contest.name}"
            yield Later(name, partial(race, name, contest.ours))
