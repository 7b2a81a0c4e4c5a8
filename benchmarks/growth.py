"""Whether time and memory keep in step with the job: every library path, and rows to answers.

The "peer" is ten times our own run on a tenth of the groups. Memory is NumPy's peak, with
the answer and the copy of the input counted in.
"""

import tracemalloc
import warnings
from functools import partial

import numpy as np

from benchmarks import interfaces, library, verbs
from benchmarks.harness import Race

GROUPS = 1_000_000
IN_STEP = 0.5  # a tenth of the job fits the cache, and the whole does not


def peak_memory(job, *_):
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"peak {peak / 2**20:,.0f} MB"


def race(name, whole, tenth):
    return Race(name, whole, "ours on a tenth", tenth, IN_STEP, partial(peak_memory, whole), 0.1)


def races():
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    for large, small in zip(library.jobs(GROUPS), library.jobs(GROUPS // 10), strict=True):
        yield race(large[0], library.race_for(*large).ours, library.race_for(*small).ours)
    for model in interfaces.FLAGS:
        tables = (interfaces.rows_for(model, groups) for groups in (GROUPS, GROUPS // 10))
        jobs = (partial(interfaces.through_dataframe, rows, model, "learn") for rows in tables)
        yield race(f"dataframe, {model}: learn, {GROUPS:,}", *jobs)
    for title, job in verbs.JOBS.items():
        tables = (job.rows(groups) for groups in (job.most_groups, job.most_groups // 10))
        jobs = (partial(verbs.through_dataframe, job, rows) for rows in tables)
        yield race(f"dataframe, {title}, {job.most_groups:,}", *jobs)
