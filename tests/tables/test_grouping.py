"""Groups and their sums in memory, against plain Python."""

import datetime
import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

from priorwise.numerics import repeats
from priorwise.tables import grouping
from priorwise.tables.grouping import Aggregate, Aggregation, aggregated
from priorwise.tables.numbering import Groups

SPELLINGS = ["7", "007", "+7", "0", "00", "-0", "-7", "7 ", "٧", "9" * 18, "9" * 19, "0" + "9" * 18]
LABELS = {
    "close integers": range(-5, 3000),
    "far integers": [-(2**63), 2**63 - 1, *range(0, 10**12, 10**9)],
    "unsigned": pl.Series([2**64 - 1, 2**63, 5, 0], dtype=pl.UInt64),
    "integers and nulls": [None, 0, 1, 9],
    "nothing": pl.Series([None], dtype=pl.Int64),
    "ids": [str(i) for i in range(3000)],
    "text": [f"a rather long label {i}" for i in range(3000)] + [None, ""],
    "floats": [0.0, 0.5, 1e300, None],
    "truths": [True, False, None],
    "dates": [datetime.date(2020, 1, day) for day in (1, 9, 30)],
    "categories": pl.Series(["b", "a", None], dtype=pl.Categorical),
    **{f"7 and {other!r}": ["7", "1", other] for other in SPELLINGS[1:]},
    "long numbers": SPELLINGS[-3:],
}


@pytest.fixture(autouse=True)
def _reduce_each_piece_apart(monkeypatch):
    monkeypatch.setattr(grouping, "_ROWS_A_GROUP", 0)


def drawn(labels, seed, rows=20_000):
    column = pl.Series(labels)
    return column[np.random.default_rng(seed).integers(0, len(column), rows)]


def in_pieces(rows, keys, wanted, cuts):
    groups = Groups(keys, spelled=keys)
    aggregation = Aggregation(groups, wanted)
    for start, stop in itertools.pairwise([0, *cuts, rows.height]):
        piece = rows[start:stop]
        numbers = {name: piece[name].to_numpy() for name in piece.columns if name not in keys}
        aggregation.add(piece, lambda block, found=numbers: {n: found[n][block] for n in found})
    return aggregation.table().cast(dict.fromkeys(groups.spelled_keys, pl.String))


def counted(rows, cuts=()):
    table = in_pieces(rows, rows.columns, [Aggregate("rows", "len")], cuts)
    return [(row[:-1], row[-1]) for row in table.rows()]


@pytest.mark.parametrize("second", [None, "close integers", "truths", "text"])
@pytest.mark.parametrize("first", LABELS)
def test_rows_are_grouped_just_as_their_labels_are_equal(first, second):
    names = [name for name in (first, second) if name]
    rows = pl.DataFrame({str(i): drawn(LABELS[name], i) for i, name in enumerate(names)})
    expected = Counter(rows.rows())
    for cuts in [(), (0, 3, 9000, 9010), (9000,)]:
        found = counted(rows, cuts)
        assert len(found) == len(expected)
        assert dict(found) == expected


def test_groups_keep_their_numbers_as_the_register_grows(monkeypatch):
    monkeypatch.setattr(repeats, "_BLOCK_ROWS", 50)
    rows = drawn(LABELS["text"], 0).to_frame()
    assert sorted(counted(rows), key=str) == sorted(Counter(rows.rows()).items(), key=str)


def test_many_rows_add_up_with_little_rounding():
    rows = pl.DataFrame({"x": np.full(3_000_000, 0.1)})
    total = aggregated(rows, [], [Aggregate("sum", "sum", "x")]).item()
    assert total == pytest.approx(math.fsum(rows["x"].to_numpy()), rel=2e-12)


@pytest.mark.parametrize("cuts", [(), (1, 2, 1000)])
def test_moments_far_from_zero_skip_nulls(cuts):
    values = 1e9 + np.random.default_rng(3).normal(size=3000)
    rows = pl.DataFrame({"g": ["a"] * 3001 + ["b"], "x": [*values, None, None]})
    wanted = [Aggregate(name, name, "x") for name in ("count", "mean", "squares", "min", "max")]
    full, empty = in_pieces(rows, ["g"], wanted, cuts).sort("g").drop("g").rows()
    exact = [Fraction(value) for value in values]
    mean = sum(exact) / 3000
    squares = sum((value - mean) ** 2 for value in exact)
    assert full == (3000, float(mean), pytest.approx(squares, rel=1e-13), min(values), max(values))
    assert empty == (0, 0, 0, 0, 0)


def test_an_outlier_in_the_first_piece_costs_no_digits():
    values = np.r_[500, np.full(300_000, 9.99)]
    wanted = [Aggregate("squares", "squares", "x")]
    found = in_pieces(pl.DataFrame({"x": values}), [], wanted, [1]).item()
    assert found == pytest.approx((500 - 9.99) ** 2 * 300_000 / 300_001, rel=1e-12)


@pytest.mark.parametrize(
    "pieces",
    [
        [[5, 6], [2, 9], [5]],
        [[0, 1], [900, 0], [10**9, 1, 900]],
        [["1", "2"], ["3", "1"], ["01", "3"], ["1"]],
        [["1", str(10**15)], ["2", None], [str(10**15)]],
        [["a", "b"], ["b", None, "c"], [str(i) for i in range(300)], ["a", None]],
        [["a"] * 500 + ["late", None], ["later", "a"]],
    ],
)
@pytest.mark.parametrize("place", [0, 1])
def test_later_pieces_may_bring_any_labels(pieces, place):
    labels = pl.Series("labels", [label for piece in pieces for label in piece])
    rows = pl.DataFrame({"other": np.arange(len(labels)) % 2}).insert_column(place, labels)
    found = counted(rows, np.cumsum([len(piece) for piece in pieces[:-1]]))
    assert sorted(found, key=str) == sorted(Counter(rows.rows()).items(), key=str)


@pytest.mark.parametrize("rows_a_group", [0, 8])
@pytest.mark.parametrize("cuts", [(), (10_000, 60_000, 61_000)])
def test_many_groups_add_up_as_polars_does(cuts, rows_a_group, monkeypatch):
    monkeypatch.setattr(grouping, "_ROWS_A_GROUP", rows_a_group)
    rng = np.random.default_rng(4)
    values = pl.Series(rng.normal(50, 1, 200_000)).scatter(rng.integers(0, 200_000, 9000), None)
    rows = pl.DataFrame({"g": rng.integers(0, 20_000, 200_000), "x": values})
    names, x = ("sum", "count", "mean", "min", "max"), pl.col("x")
    wanted = [Aggregate(name, name, "x") for name in (*names, "squares")]
    expected = rows.group_by("g").agg(
        *(getattr(x, name)().alias(name) for name in names), squares=x.var(0) * x.count()
    )
    found = in_pieces(rows, ["g"], wanted, cuts).sort("g")
    np.testing.assert_allclose(found, expected.sort("g").fill_null(0), rtol=1e-11, atol=1e-12)


def test_a_few_ids_far_apart_take_only_a_few_numbers():
    groups = Groups(["id"])
    groups.numbers(pl.DataFrame({"id": [1, 70_000] * 10_000}))
    assert groups.size == 2
