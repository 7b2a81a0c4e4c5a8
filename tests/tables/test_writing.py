import json
import math

import polars as pl
import pytest

import priorwise as pw
from priorwise.tables import read_table
from priorwise.tables.writing import to_csv, to_json, write_table

TABLE = pl.DataFrame({"g": ["a", "b", "c"], "x": [0.1 + 0.2, 5e-324, -1.7976931348623157e308]})


@pytest.mark.parametrize("ending", ["csv", "json", "PARQUET"])
def test_every_digit_is_written(ending, tmp_path):
    write_table(TABLE, tmp_path / f"out.{ending}")
    assert read_table(tmp_path / f"out.{ending}").table.equals(TABLE)


def test_labels_never_become_formulas():
    labels = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-5", "1e3", "a=b"]
    written = pl.read_csv(to_csv(pl.DataFrame({"=g": labels})).encode())
    assert written["'=g"].to_list() == [f"'{label}" for label in labels[:6]] + labels[6:]


def test_json_is_valid_when_numbers_are_not_finite():
    text = to_json(pl.DataFrame({"x": [math.inf, math.nan, None, 1.5]}))
    assert [row["x"] for row in json.loads(text, parse_constant=int)] == [None, None, None, 1.5]


def test_an_output_never_replaces_an_input_or_a_state(file, tmp_path):
    data, link, state = file("x\nyes\n"), tmp_path / "link.csv", tmp_path / "state.parquet"
    link.symlink_to(data)
    pw.learn(data, outcome="x").save(state)
    for path, what in [(data, "an input"), (link, "an input"), (state, "a state")]:
        with pytest.raises(pw.InputError, match=f"would overwrite {what}"):
            write_table(TABLE, path, inputs=[data])
    assert data.read_text() == "x\nyes\n"


def test_paths_that_cannot_be_written(tmp_path):
    with pytest.raises(pw.InputError, match="there is no folder"):
        write_table(TABLE, tmp_path / "absent" / "out.csv")
    with pytest.raises(pw.InputError, match="must end in"):
        write_table(TABLE, tmp_path / "out.txt")
