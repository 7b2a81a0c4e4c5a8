"""Running tasks on every core, in threads that never outlive the call, so `fork` stays safe."""

import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

MAX_THREADS = 8

_inside_task = contextvars.ContextVar("inside_task", default=False)


def thread_count() -> int:
    """The cores this process may use, or the number in ``PRIORWISE_THREADS``."""
    setting = os.environ.get("PRIORWISE_THREADS", "")
    if setting.isdecimal():
        return max(int(setting), 1)
    affinity = getattr(os, "sched_getaffinity", None)
    return min(len(affinity(0)) if affinity else os.cpu_count() or 1, MAX_THREADS)


def run_all[T](task: Callable[[Any], T], items: Iterable[Any], threads: bool) -> list[T]:
    """A task's result for each item, or the error of the first that fails.

    The caller takes its share of the items, so a short job does not wait for a pool to start.
    """
    items = list(items)
    if not threads or len(items) < 2 or _inside_task.get() or (cores := thread_count()) < 2:
        return [task(item) for item in items]
    waiting = deque(enumerate(items))
    results: dict[int, T] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        _inside_task.set(True)
        with suppress(IndexError):  # none are waiting
            while not errors:
                place, item = waiting.popleft()
                try:
                    results[place] = task(item)
                except Exception as error:
                    errors[place] = error

    helpers: list[threading.Thread] = []
    try:
        for _ in range(min(cores, len(items)) - 1):
            # Threads start with an empty context, and NumPy keeps its error state there.
            helper = threading.Thread(target=contextvars.copy_context().run, args=[work])
            helper.start()
            helpers.append(helper)
        contextvars.copy_context().run(work)
    finally:
        waiting.clear()
        for helper in helpers:
            helper.join()
    if errors:
        raise errors[min(errors)]
    return [results[place] for place in range(len(items))]
