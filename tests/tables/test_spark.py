"""Spark reduces the rows, and only a few numbers a group come back."""

import shutil

import polars as pl
import pytest

import priorwise as pw
from tests.tables.samples import MODELS, assert_same, everything, tolerance_of

pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java 17"),
    pytest.mark.xdist_group("spark"),
]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql", reason="install the spark extra")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def test_spark(spark, tmp_path, monkeypatch):
    """One test, so that a parallel run starts one session."""
    table = everything(2000).with_columns(
        pl.col("spend").cast(pl.String).str.replace(r"^0\.0$", "$$0").alias("as.text"),
        pl.when(pl.col("views") > 2).then("clicks"),
    )
    table.write_parquet(tmp_path / "rows.parquet")
    rows = spark.read.parquet(str(tmp_path / "rows.parquet")).repartition(2)
    returned, to_arrow = [], type(rows).toArrow

    def counting(frame):
        returned.append(len(result := to_arrow(frame)))
        return result

    monkeypatch.setattr(type(rows), "toArrow", counting)
    monkeypatch.setattr(type(rows), "collect", None)
    models = {name: MODELS[name] for name in MODELS if name != "draws"}
    for model, options in (models | {"text": {"outcome": "as.text"}}).items():
        study, expected = (pw.learn(t, by="shop", **options) for t in (rows, table))
        assert_same(study.summary(), expected.summary(), tolerance_of(model))
        assert study.notes == expected.notes
    assert 0 < max(returned) < 60
    with pytest.raises(pw.InputError, match='in column "views" exceeds'):
        pw.learn(rows, outcome="views", trials="clicks")
