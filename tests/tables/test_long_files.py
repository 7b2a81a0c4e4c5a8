"""What shows only after many rows, or with many groups."""

import gzip

import numpy as np
import polars as pl
import pytest

import priorwise as pw
from priorwise.tables import Request, limits, read_study
from priorwise.tables.reading import source, streams

ROWS = 120_000


@pytest.fixture(autouse=True)
def _short_pieces(monkeypatch):
    monkeypatch.setattr(source, "SMALL_BYTES", 1 << 16)
    monkeypatch.setattr(source, "PIECE_BYTES", 1 << 17)
    monkeypatch.setattr(source, "PIECE_ROWS", 30_000)


def test_types_may_change_late(file):
    path = file("g,x\n" + "1,1\n1,0\n" * (ROWS // 2) + "x7,2.5\nx7,3.5\n")
    table = pw.learn(path, outcome="x", by="g").summary()
    assert table.select("g", "n", "ml").rows() == [("1", ROWS, 0.5), ("x7", 2, 3.0)]


def test_a_late_bad_value_is_named_with_its_row(file):
    with pytest.raises(pw.InputError, match=f'row {ROWS + 2:,}: "oops"'):
        pw.learn(file("g,x\n" + "a,1.5\n" * ROWS + "a,oops\n"), outcome="x")


def test_a_late_accent_in_an_old_encoding(file):
    text = "g,x\n" + "a,1\n" * ROWS + "Café Zürich,0\n"
    study = pw.learn(file(text.encode("cp1252")), outcome="x", by="g")
    assert study.groups["g"].to_list() == ["Café Zürich", "a"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_character_across_the_end_of_the_sample(encoding, file, monkeypatch):
    path = file(("g,x\n" + "日本é,1\n" * 40).encode(encoding))
    for size in range(200, 212, 2):
        monkeypatch.setattr(streams, "HEAD_BYTES", size)
        assert pw.learn(path, outcome="x", by="g").groups["g"].to_list() == ["日本é"]


def test_a_column_keeps_one_decimal_mark(file):
    with pytest.raises(pw.InputError, match=f"row {ROWS + 2:,}: 2.5 .* decimal comma"):
        pw.learn(file("g;x\n" + "a;1,5\n" * ROWS + "a;2.5\n"), outcome="x")


def test_moments_merge_across_pieces_far_from_zero(file):
    offsets = np.random.default_rng(0).integers(-8, 9, ROWS) / 4
    path = file(pl.DataFrame({"x": 1e9 + offsets}).write_csv())
    posterior = pw.learn(path, outcome="x").model.posterior
    assert posterior.scale == pytest.approx(offsets.std(ddof=1) / ROWS**0.5, rel=1e-7)


@pytest.mark.parametrize("unit", [1, 0.1])
@pytest.mark.parametrize(("groups", "labelled_by"), [(3, str), (3000, int), (3000, str)])
def test_sums_have_the_same_digits_every_time(unit, groups, labelled_by):
    rng = np.random.default_rng(2)
    group, hours = rng.integers(0, groups, 90_000), unit * rng.integers(1, 99, 90_000)
    rows = pl.DataFrame({"g": group.astype(labelled_by), "faults": 1, "hours": hours})
    parts = list(rows.iter_slices(30_000))
    first, *again = (pw.learn(parts, outcome="faults", exposure="hours", by="g") for _ in range(4))
    assert first.model.n == pytest.approx(np.bincount(group, hours), rel=1e-12)
    assert all(np.array_equal(first.model.n, other.model.n) for other in again)


def test_progress_is_reported(file):
    seen = []
    path = file("g,x\n" + "a,1\n" * ROWS)
    request = Request(outcome="x", model="poisson")
    with read_study(path, request, progress=lambda name, rows: seen.append(rows)):
        assert len(seen) > 2
    assert seen == sorted(seen)
    assert seen[-1] == ROWS


def test_too_many_categories_are_refused():
    ids = pl.DataFrame({"x": [f"id{i}" for i in range(limits.CATEGORIES + 1)]})
    with pytest.raises(pw.InputError, match="the limit is 100,000"):
        pw.learn(ids, outcome="x")


def test_too_large_a_tally_is_refused():
    ids = [f"id{i}" for i in range(20_000)]
    with pytest.raises(pw.InputError, match="400,000,000 cells"):
        pw.learn(pl.DataFrame({"g": ids, "x": ids}), outcome="x", by="g").summary()


def test_an_endless_line_is_refused(file):
    with pytest.raises(pw.InputError, match="line longer than the limit"):
        pw.learn(file(b"x" * (limits.LINE_BYTES + 1)), outcome="x")


def test_no_room_for_a_temporary_copy(file, monkeypatch):
    resource = pytest.importorskip("resource")
    path = file(gzip.compress(b"g,x\n" + b"a,1\n" * ROWS))
    monkeypatch.setattr(streams, "PIECE_BYTES", 100)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(pw.PriorwiseError, match=r"temporary copy .* TMPDIR"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
        try:
            pw.learn(path, outcome="x")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_ids_stay_text_in_results_states_and_merges(file, tmp_path):
    study = pw.learn(file("g,x\n" + "10,yes\n9,no\n" * ROWS), outcome="x", by="g")
    study.save(tmp_path / "state.parquet")
    assert pl.read_parquet(tmp_path / "state.parquet").schema["group_0"] == pl.String
    assert study.summary().select("g", "n").rows() == [("9", ROWS), ("10", ROWS)]
    more = study.update(pl.DataFrame({"g": ["09", "9"], "x": ["no", "no"]}))
    assert more.summary().select("g", "n").rows() == [("09", 1), ("9", ROWS + 1), ("10", ROWS)]


def test_whole_numbers_at_first_still_settle_the_decimal_point(file):
    with pytest.raises(pw.InputError, match=f'row {ROWS + 2:,}: "1,5"'):
        pw.learn(file("g,x\n" + "a,2\n" * ROWS + 'a,"1,5"\n'), outcome="x")


def test_rows_may_be_very_wide(file):
    filler = ",0.25" * 6000
    path = file("x" + "".join(f",c{i}" for i in range(6000)) + f"\n1{filler}\n3.5{filler}" * 3)
    assert pw.learn(path, outcome="x").summary()["ml"].item() == 2.25


@pytest.mark.parametrize("late", ["3", "03"])
def test_the_ids_of_draws_stay_text(late, file):
    path = file("g,x\n" + "10,1.5\n9,2.5\n" * ROWS + f"{late},7\n")
    table = pw.learn(path, outcome="x", by="g", draws=True).decide("absolute")
    assert table.select("g", "action").rows() == [(late, 7), ("9", 2.5), ("10", 1.5)]
