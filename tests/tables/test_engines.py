"""Every engine gives the numbers that the model gives when fed the raw arrays."""

import datetime
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import priorwise as pw
from priorwise.tables.reading import source
from tests.tables.samples import COINS, MODELS, assert_same, everything, tolerance_of


def in_duckdb(table):
    return duckdb.from_arrow(table.to_arrow())


ENGINES = {
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "pyarrow": pl.DataFrame.to_arrow,
    "duckdb": in_duckdb,
}
ALL = {"polars": lambda table: table} | ENGINES

BY_HAND = {
    "yes/no": lambda t: pw.BinomialModel().update(t["bought"] * 1.0),
    "success": lambda t: pw.BinomialModel().update((t["colour"] == "red") * 1.0),
    "binomial": lambda t: pw.BinomialModel().update(
        successes=t["clicks"].sum(), trials=t["views"].sum()
    ),
    "poisson": lambda t: pw.PoissonModel().update(
        events=t["clicks"].sum(), exposure=t["hours"].sum()
    ),
    "exponential": lambda t: pw.ExponentialModel().update(
        events=t["bought"].sum(), time=t["hours"].sum()
    ),
    "normal": lambda t: pw.NormalModel().update(t["far"]),
    "estimates": lambda t: pw.NormalModel().update(
        estimate=np.average(t["far"], weights=t["hours"] ** -2),
        standard_error=(t["hours"] ** -2).sum() ** -0.5,
    ),
    "revenue": lambda t: pw.RevenueModel().update(t["spend"]),
    "count": lambda t: pw.CountModel().update(t["clicks"]),
    "categorical": lambda t: pw.CategoricalModel(["blue", "green", "red"]).update(t["colour"]),
    "hypotheses": lambda t: pw.HypothesesModel(COINS).update(t["colour"]),
    "frequencies": lambda t: pw.NormalModel().update(t["hours"].repeat(t["views"])),
}


def fingerprint(belief):
    return belief.p if hasattr(belief, "p") else [belief.mean(), belief.variance()]


@pytest.mark.parametrize("model", BY_HAND)
def test_statistics_match_the_raw_arrays(model):
    table = everything()
    study = pw.learn(table, by="shop", **MODELS[model])
    for position, shop in enumerate(study.groups["shop"]):
        rows = {column.name: column.to_numpy() for column in table.filter(shop=shop)}
        np.testing.assert_allclose(
            fingerprint(study.model[position].posterior),
            fingerprint(BY_HAND[model](rows).posterior),
            # The count model's grid follows the batch, and promises 1e-4.
            rtol=1e-4 if model == "count" else tolerance_of(model),
        )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("model", MODELS)
def test_engines_agree_with_gaps_in_every_column(model, engine):
    row = pl.int_range(pl.len())
    table = everything().with_columns(
        pl.when(row % 23 != gap).then(pl.nth(gap)) for gap in [0, *range(2, 9)]
    )
    options = {"by": ["shop", "week"], **MODELS[model]}
    expected, study = pw.learn(table, **options), pw.learn(ENGINES[engine](table), **options)
    assert_same(pl.DataFrame(study.summary()), expected.summary(), tolerance_of(model))
    assert study.notes == expected.notes


@pytest.mark.parametrize(
    ("engine", "kind"),
    [
        ("lazy", pl.DataFrame),
        ("pandas", pd.DataFrame),
        ("pyarrow", pa.Table),
        ("duckdb", pl.DataFrame),
    ],
)
def test_results_are_in_the_callers_library(engine, kind):
    study = pw.learn(ENGINES[engine](everything()), outcome="bought")
    assert isinstance(study.summary(), kind)
    assert study.model.n == 240


@pytest.mark.parametrize("engine", ALL)
def test_text_is_cleaned_in_every_engine(engine):
    table = pl.DataFrame(
        {
            "g": ["a", " a", "b", "b", "b", "Total"],
            "x": ["1.234,5", "5,5", "n/a", "12 %", "3", "1.243,12"],
        }
    )
    summary = pl.DataFrame(pw.learn(ALL[engine](table), outcome="x", by="g").summary())
    assert summary["g", "n", "ml"].rows() == [("a", 2, 620), ("b", 2, 1.56)]


@pytest.mark.parametrize("engine", ALL)
def test_faults_are_named_in_every_engine(engine):
    table = ALL[engine](
        pl.DataFrame({"ad": ["a", "b17"], "k": [1, 12], "n": [3, 9], "y": ["yes", "x"]})
    )
    with pytest.raises(pw.InputError, match=r'ad "b17"\): 12 in column "k" exceeds 9'):
        pw.learn(table, outcome="k", trials="n", by="ad")
    with pytest.raises(pw.InputError, match='"x" in column "y" is neither yes nor no'):
        pw.learn(table, outcome="y", model="binomial")


@pytest.mark.parametrize("engine", ALL)
def test_small_integers_do_not_wrap(engine):
    table = pl.DataFrame({"k": [2**31 - 1] * 3}, schema={"k": pl.Int32})
    assert pw.learn(ALL[engine](table), outcome="k", trials="k").model.n == 3 * (2**31 - 1)


@pytest.mark.parametrize("engine", ALL)
@pytest.mark.parametrize("by", [None, "g"])
def test_no_rows(engine, by):
    table = ALL[engine](pl.DataFrame(schema={"g": pl.String, "x": pl.Boolean}))
    summary = pl.DataFrame(pw.learn(table, outcome="x", by=by).summary())
    assert summary["n", "mean", "ml"].rows() == ([] if by else [(0, 0.5, None)])


@pytest.mark.parametrize("engine", ALL)
def test_dates_and_categories_as_groups(engine):
    days = [datetime.date(2024, 1, day) for day in (10, 2, 10)]
    table = pl.DataFrame({"day": days, "a.b c": ["u", "v", "u"], "x": ["p", "q", "q"]})
    table = table.cast({"a.b c": pl.Categorical, "x": pl.Categorical})
    summary = pw.learn(ALL[engine](table), outcome="x", success="p", by=["day", "a.b c"]).summary()
    assert pl.DataFrame(summary)["a.b c", "ml"].rows() == [("v", 0), ("u", 0.5)]


def test_pandas_oddities():
    table = pd.DataFrame(
        {
            0: ["a", 1, "a", 1],
            "x": [True, None, False, True],
            "k": pd.array([1, None, 2, 3], "Int64"),
        },
        index=[7, 7, 3, 1],
    )
    assert pw.learn(table, outcome="x", by=0).summary()["n"].tolist() == [1, 2]
    assert pw.learn(table, outcome="k", model="poisson").model.n == 3


def test_pandas_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd, priorwise as pw
table = pd.DataFrame({"g": ["a", "b", "a"], "x": ["yes", "no", "yes"]})
print(pw.learn(table, outcome="x", by="g").summary()["mean"].round(2).tolist())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.strip() == "[0.75, 0.33]", run.stderr


def test_what_is_not_a_table():
    with pytest.raises(pw.InputError, match="A dict is not a table"):
        pw.learn({"x": [1]}, outcome="x")


@pytest.mark.parametrize("engine", ["polars", "lazy", "pandas", "file"])
def test_names_that_an_engine_takes_for_patterns(engine, file):
    table = pl.DataFrame({"*": ["a", "a", "b"], "^x.*$": [1, 0, 1], "xy": [1, 2, 3]})
    source = file(table.write_csv()) if engine == "file" else ALL[engine](table)
    study = pw.learn(source, outcome="^x.*$", by="*")
    assert pl.DataFrame(study.summary()).rows()[0][:3] == ("a", 2, 0.5)
    assert pl.DataFrame(study.compare("*")).columns[:2] == ["*", "n"]


@pytest.mark.parametrize("engine", ["polars", "pandas", "pyarrow"])
def test_a_long_dataframe_is_read_in_slices(engine, monkeypatch):
    monkeypatch.setattr(source, "FRAME_ROWS", 4)
    rows = pl.DataFrame({"g": [3, 1, 3, 2, 1, 9, 3, None, 9], "x": range(9)})
    study = pw.learn(ALL[engine](rows.drop_nulls()), outcome="x", by="g", model="poisson")
    assert study.model.statistics.events.tolist() == [1 + 4, 3, 0 + 2 + 6, 5 + 8]
    with pytest.raises(pw.InputError, match=r"row 7\b.*-1"):
        pw.learn(ALL[engine](rows.fill_null(-1)), outcome="g", model="poisson")


@pytest.mark.parametrize("engine", ALL)
def test_a_group_of_only_zeros_in_a_frequency_table(engine):
    rows = pl.DataFrame({"g": list("aaabc"), "x": [0, 10, 25, 0, 3], "n": [90, 6, 4, 50, 0]})
    seen = pw.learn(ALL[engine](rows), outcome="x", by="g", count="n", model="revenue").model
    assert seen.n.tolist() == [100, 50, 0]
    assert seen.statistics.mean.tolist() == [16, 0, 0]
    assert seen.statistics.squares.tolist() == pytest.approx([540, 0, 0])


@pytest.mark.parametrize(
    "labels",
    [
        pd.array([1, 2, 1, None], "Int64"),
        pd.array([0.1, 0.2, 0.1, None], "Float32"),
        pd.array([True, False, True, None], "boolean"),
        pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-01", None]),
        [Decimal("1.0"), Decimal("2.5"), Decimal("1"), Decimal("1.25")],
        [0.0, 1.0, -0.0, 2.0],
    ],
)
def test_pandas_labels_do_not_depend_on_the_slice(labels, monkeypatch):
    monkeypatch.setattr(source, "FRAME_ROWS", 3)
    rows = pd.DataFrame({"g": labels, "x": [1, 2, 4, 8]})
    study = pw.learn(rows, outcome="x", by="g", model="poisson")
    assert sorted(study.model.statistics.events) == [2, 5, 8]
    assert set(study.groups["g"].dropna()) == set(rows["g"].dropna())


def test_a_zero_has_no_sign():
    rows = pl.DataFrame({"x": [-0.0, 1.0, -0.0]})
    assert pw.learn(rows, outcome="x", model="binomial").model.estimate("ml") == 1 / 3


def test_pandas_categories_of_any_kind_and_a_column_with_no_name():
    spans = pd.Categorical(pd.to_timedelta([1, 2] * 2, unit="D"))
    table = pd.DataFrame({"x": [1.0, 2, 5, 8], "span": spans, "": list("aabb")})
    assert pw.learn(table, outcome="x", by="span").summary()["ml"].tolist() == [3, 5]
    assert pw.learn(table, outcome="x", by="").summary()["ml"].tolist() == [1.5, 6.5]
