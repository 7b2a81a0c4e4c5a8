import errno
import gzip
import itertools
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import priorwise as pw
from priorwise.tables import Request, read_study
from tests.tables.samples import MODELS, assert_same, everything, tolerance_of

VERSION_1 = Path(__file__).with_name("state_version_1.parquet")
FLAGS = {"outcome": "k", "trials": "n", "by": "ad"}


@pytest.fixture
def day(file):
    return lambda n: file(f"ad,k,n\na,1,{n}\n", f"day{n}.csv")


@pytest.fixture
def state(tmp_path, day):
    pw.learn(day(10), prior="beta(2, 2)", **FLAGS).save(tmp_path / "state.parquet")
    return tmp_path / "state.parquet"


def job(*arguments, **options):
    with read_study(*arguments, **options):
        pass


def trials(path):
    return pw.load(path).model.n.sum()


@pytest.mark.parametrize("model", MODELS)
def test_states_and_data_merge_in_any_order_to_one_pass(model, tmp_path, file):
    table, options = everything().sort("shop"), {"by": ["week", "shop"], **MODELS[model]}
    inputs = [tmp_path / "a.parquet", tmp_path / "b.parquet", file(table[160:].write_csv())]
    pw.learn(table[:70], **options).save(inputs[0])
    pw.learn(table[70:160], **options | {"by": ["shop", "week"]}).save(inputs[1])
    expected = pw.learn(table, **options).summary().cast({"week": pl.String})
    for order in list(itertools.permutations(inputs))[::2]:
        merged = pw.learn(list(order)).summary().select(expected.columns)
        merged = merged.sort(pl.col("week").cast(int), "shop", maintain_order=True)
        assert_same(merged, expected, max(1e-9, tolerance_of(model)))


def test_the_daily_job_needs_no_flags(tmp_path, file):
    path = tmp_path / "state.parquet"
    request = Request(outcome="x", by="g", model="normal", decimal=",")
    job(file("g;x\na;1.000\na;2\n"), request, save=path)
    job([path, file("G;X\na;3.000\n")], Request(), save=path)
    assert pw.load(path).summary()["g", "n", "ml"].rows() == [("a", 3, 1334)]


@pytest.mark.parametrize(
    "prior",
    [
        pw.Beta(2, 3),
        pw.Discrete([0.1, 0.5], [0.3, 0.7]),
        pw.Mixture([pw.Beta(1, 9), pw.Beta(9, 1)], [0.2, 0.8]),
        pw.Grid([0, 0.5, 1], [0, 1, 0]),
    ],
    ids=repr,
)
def test_the_prior_is_saved(prior, tmp_path, day):
    study = pw.learn(day(10), prior=prior, **FLAGS)
    study.save(tmp_path / "s")
    assert_same(pw.load(tmp_path / "s").summary(), study.summary())


def test_a_chosen_model_follows_all_the_data(tmp_path):
    days = [pl.DataFrame({"x": x}) for x in ([0.0] * 9, [0.0, 4.5, 7.0], [-3.0])]
    study = pw.learn(days[0], outcome="x")
    for seen, model in [(2, "revenue"), (3, "normal")]:
        study.save(tmp_path / "s")
        study = pw.load(tmp_path / "s").update(days[seen - 1])
        assert study.model.name == model
        assert_same(study.summary(), pw.learn(pl.concat(days[:seen]), outcome="x").summary())


def test_contents_already_counted_are_refused(state, file, tmp_path):
    text = (tmp_path / "day10.csv").read_text()
    for again in (text, text.replace("\n", "\r\n"), gzip.compress(text.encode())):
        with pytest.raises(pw.InputError, match=r"already counted, as .*day10\.csv"):
            pw.learn([file(again), state])


def test_a_file_that_grew_is_refused(file):
    text = "x\n" + "".join(f"{i}\n" for i in range(2000))
    with pytest.raises(pw.InputError, match="starts with the 2,000 rows already counted"):
        pw.learn(file(text), outcome="x").update(file(text + "7\n"))


def test_overlapping_states_are_refused(state, tmp_path, day):
    pw.load(state).update(day(20)).save(tmp_path / "later")
    with pytest.raises(pw.InputError, match=r"day10\.csv are already counted"):
        pw.learn([state, tmp_path / "later"])
    pw.learn(pl.DataFrame({"x": [True]}), outcome="x").save(tmp_path / "frame")
    with pytest.raises(pw.InputError, match="already counted"):
        pw.learn([tmp_path / "frame"] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "poisson"}, "holds a binomial model, but .* has a poisson"),
        ({"exposure": "n"}, "holds a binomial model, but .* has a poisson"),
        ({"outcome": "n"}, '--outcome "k", but .* --outcome "n"'),
        ({"by": "k"}, '--by "ad", but .* --by "k"'),
    ],
)
def test_flags_that_disagree_with_a_state(state, options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.learn(state, **options)


def test_states_that_disagree(state, tmp_path, day):
    pw.learn(day(20), outcome="k", exposure="n", by="ad").save(tmp_path / "poisson")
    with pytest.raises(pw.InputError, match=r"poisson.*binomial|binomial.*poisson"):
        pw.learn([state, tmp_path / "poisson"])
    pw.learn(day(20), **FLAGS).save(tmp_path / "flat")
    with pytest.raises(pw.InputError, match=r"prior beta\(2, 2\), but .* the default"):
        pw.learn([state, tmp_path / "flat"])
    assert pw.learn([state, tmp_path / "flat"], prior="beta(1, 1)").model.posterior.b[0] == 29


def rewritten(path, target, **changes):
    about = json.loads(pl.read_parquet_metadata(path)["priorwise"]) | changes
    pl.read_parquet(path).write_parquet(target, metadata={"priorwise": json.dumps(about)})
    return target


def test_a_newer_format_is_refused_by_name(state):
    with pytest.raises(pw.InputError, match="format version 2, which is newer"):
        pw.load(rewritten(state, state, format_version=2))


def test_every_changed_byte_of_the_pages_is_noticed(file):
    intact = VERSION_1.read_bytes()
    for place in range(0, 400, 4):
        changed = intact[:place] + bytes([intact[place] ^ 0x80]) + intact[place + 1 :]
        with pytest.raises(pw.InputError, match="damaged or edited"):
            pw.load(file(changed, "s"))


def test_version_1_opens_for_ever():
    table = pw.load(VERSION_1).summary()
    assert table["ad", "n"].rows() == [("007", 30), ("NA", 8)]
    assert table["mean"].to_list() == pytest.approx([(2 + 5) / (5 + 30), (2 + 7) / (5 + 8)])


def test_saving_never_destroys_data_or_another_state(state, day):
    data = day(20)
    with pytest.raises(pw.InputError, match="not a state"):
        job(data, Request(**FLAGS), save=data)
    with pytest.raises(pw.InputError, match=r"counts rows that this study does not.*day10"):
        job(data, Request(**FLAGS), save=state)
    assert (data.read_text(), trials(state)) == ("ad,k,n\na,1,20\n", 10)
    pw.learn(data, **FLAGS).save(state, replace=True)
    assert trials(state) == 20


def test_a_command_that_fails_saves_nothing(state, day):
    with pytest.raises(pw.InputError), read_study([state, day(20)], Request(), save=state) as study:
        study.decide("sqare")
    assert trials(state) == 10


def test_a_script_can_be_run_again(state, day, tmp_path):
    pw.learn(day(10), **FLAGS).save(state)
    for _ in range(2):
        pw.learn(everything(), outcome="far", by="shop").save(tmp_path / "frame")
    assert (trials(state), trials(tmp_path / "frame")) == (10, 240)


def test_concurrent_writers_lose_nothing(state, day):
    def writer(n):
        if n % 2:
            job([state, day(n)], Request(), save=state)
        else:
            pw.load(state).update(day(n)).save(state)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(writer, range(11, 23)))
    assert trials(state) == sum(range(10, 23))


def test_a_full_disk_leaves_the_old_state(state, day, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(pw.PriorwiseError, match="No space left"):
        job([state, day(20)], Request(), save=state)
    assert trials(state) == 10
    assert not list(state.parent.glob(".*.tmp"))


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_a_killed_writer_leaves_the_old_state_and_no_lock(state, day):
    script = """
import os, signal, sys
from priorwise.tables import Request, read_study
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
with read_study(sys.argv[1:], Request(), save=sys.argv[1]):
    pass
"""
    run = subprocess.run([sys.executable, "-c", script, state, day(20)])
    assert (run.returncode, trials(state)) == (-signal.SIGKILL, 10)
    job([state, day(20)], Request(), save=state)
    assert trials(state) == 30
    assert not list(state.parent.glob(".*.tmp"))


def loads_intact_or_is_refused(path):
    try:
        table = pw.load(path).summary()
    except pw.PriorwiseError:
        return True
    return table.equals(pw.load(VERSION_1).summary())


fuzzing = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
    max_leaves=4,
)


@fuzzing
@given(st.integers(0, VERSION_1.stat().st_size), st.integers(0, 8), st.binary(max_size=8))
def test_damaged_bytes(file, start, length, patch):
    intact = VERSION_1.read_bytes()
    assert loads_intact_or_is_refused(file(intact[:start] + patch + intact[start + length :], "s"))


@fuzzing
@given(st.sampled_from(["format_version", "model", "prior", "columns", "inputs", "sha256"]), JSON)
def test_damaged_descriptions(tmp_path, key, value):
    assert loads_intact_or_is_refused(rewritten(VERSION_1, tmp_path / "s", **{key: value}))


def test_two_studies_merge_once():
    one, other = (pw.learn(pl.DataFrame({"x": x}), outcome="x") for x in ([1, 1, 0], [1]))
    both = one.update(other)
    assert repr(both.model.posterior) == "Beta(a=4, b=2)"
    with pytest.raises(pw.InputError, match="already counted"):
        both.update(other)
