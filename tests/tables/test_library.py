"""Labels come back as the caller had them, so that a result joins on to its data."""

import datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import priorwise as pw

LABELS = {
    "time zone": pd.to_datetime(["2026-01-02", "2026-01-01"]).tz_localize("Europe/Paris"),
    "dates": [datetime.date(2026, 1, 2), datetime.date(2026, 1, 1)],
    "long ids with a gap": pd.array([2**62 + 1, None], "Int64"),
    "categories": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
    "numbered categories": pd.Categorical([10, 9]),
    "bins": pd.cut([1, 4], [0, 2, 5]),
    "months": pd.period_range("2026-01", periods=2, freq="M"),
    "small numbers": np.array([0.1, 0.2], "float32"),
}


@pytest.mark.parametrize("kind", LABELS)
def test_a_pandas_result_joins_on_to_its_data(kind):
    data = pd.DataFrame({"g": LABELS[kind], "x": [1, 0]})
    study = pw.learn(data, outcome="x", by="g")
    for result in (study.groups, study.summary(), study.compare("g")):
        assert result["g"].dtype == data["g"].dtype
    assert data.merge(study.summary(), on="g")["ml"].tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["b", "a"])])
@pytest.mark.parametrize("engine", [pl.DataFrame, pl.LazyFrame])
def test_polars_categories(dtype, engine):
    data = engine({"g": ["b", "a"], "x": [1, 0]}).cast({"g": dtype})
    assert pw.learn(data, outcome="x", by="g").summary().schema["g"] == dtype


@pytest.mark.parametrize("dtype", [pa.string(), pa.dictionary(pa.int32(), pa.string())])
def test_pyarrow_text(dtype):
    data = pa.table({"g": pa.array(["b", "a"], dtype), "x": [1, 0]})
    labels = pw.learn(data, outcome="x", by="g").summary()["g"]
    assert (labels.type, labels.to_pylist()) == (dtype, ["a", "b"])


def test_pyarrow_categories_that_are_numbers():
    data = pa.table({"g": pa.array([10, 9]).dictionary_encode(), "x": [1, 0]})
    assert pw.learn(data, outcome="x", by="g").summary()["g"].to_pylist() == [9, 10]


def test_numbered_outcomes_stay_numbers():
    study = pw.learn(pd.DataFrame({"stars": [10, 2, 2]}), outcome="stars", model="categorical")
    assert study.predict()["outcome"].tolist() == [2, 10]
    assert study.decide("zero-one", on="next")["action"].tolist() == [2]


@pytest.mark.parametrize("engine", [pl.DataFrame, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
@pytest.mark.parametrize(
    ("dtype", "later", "expected"),
    [
        (pl.Int8, "007", ["007", "7"]),
        (pl.Int8, "300", [7, 300]),
        (pl.Enum(["7"]), "new", ["7", "new"]),
    ],
)
def test_later_labels_that_the_type_cannot_hold_are_kept(engine, dtype, later, expected, file):
    data = engine(pl.DataFrame({"g": ["7"], "x": [1]}).cast({"g": dtype}))
    study = pw.learn(data, outcome="x", by="g").update(file(f"g,x\n{later},0\n"))
    assert pl.DataFrame(study.summary())["g"].to_list() == expected


def test_a_pandas_index_names_groups():
    sums = pd.DataFrame({"ad": [*"aab"], "k": [1, 2, 0], "n": 5}).groupby("ad").sum()
    summary = pw.learn(sums, outcome="k", trials="n", by="ad").summary()
    assert summary[["ad", "ml"]].to_numpy().tolist() == [["a", 0.3], ["b", 0]]


def test_a_database_interval_is_refused():
    with pytest.raises(pw.InputError, match='"g" of the table holds Duration'):
        pw.learn(duckdb.sql("select interval 1 day as g, 1 as x"), outcome="x", by="g")


@pytest.mark.usefixtures("either_size")
def test_a_totals_row_named_in_the_index_is_not_counted():
    data = pd.DataFrame({"k": [1, 2, 4], "n": [5, 6, 9]})
    data.loc["Total"] = data.sum()
    assert pw.learn(data, outcome="k", trials="n").model.n == 20


def test_a_loss_matrix_with_its_actions_in_the_index():
    costs = pd.DataFrame({"good": [0, 1], "bad": [5, 0]}, index=["accept", "reject"])
    study = pw.learn(pd.DataFrame({"x": ["good", "good", "bad"]}), outcome="x")
    decision = study.decide(costs, on="next")
    assert (decision["action"][0], decision["expected_loss"][0]) == ("reject", pytest.approx(0.6))
