"""Tasks shared between the caller and its threads."""

import threading

import numpy as np
import pytest

from priorwise.numerics.threads import run_all


@pytest.fixture(autouse=True)
def _three_threads(monkeypatch):
    monkeypatch.setenv("PRIORWISE_THREADS", "3")


def test_results_keep_their_order_and_no_thread_stays():
    before = threading.active_count()
    assert run_all(lambda item: item * item, range(500), True) == [i * i for i in range(500)]
    assert threading.active_count() == before


def test_the_first_item_that_fails_gives_the_error():
    with pytest.raises(IndexError, match=r"^7$"):
        run_all(lambda item: item < 7 or _fail(item), range(50), True)


def test_every_thread_has_the_callers_error_state():
    together = threading.Barrier(3, timeout=60)
    with np.errstate(divide="raise"):
        states = run_all(lambda _: (together.wait(), np.geterr()["divide"])[1], range(3), True)
    assert states == ["raise"] * 3


def _fail(item):
    raise IndexError(item)
