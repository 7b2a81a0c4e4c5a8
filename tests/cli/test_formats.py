"""Each verb's columns and numbers, as CSV, JSON and Parquet. Expected values are fractions."""

import csv
import io
import json
from pathlib import Path

import polars as pl
import pytest

from tests.cli.running import printed, run, write

CANDY = "limes.csv --outcome flavour --hypotheses bags.csv"
ADS = "ads.csv --outcome clicks --trials views"
PAIR = "pair.csv --outcome wins --trials games --arm arm"
ARM_COLUMNS = "arm n mean low high p_best expected_loss best"


def records(command, *more):
    return json.loads(printed(command, *more, "--format", "json"))


def column(command, name):
    return [row[name] for row in records(command)]


def exactly(value):
    return pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    ("command", "columns"),
    [
        (f"learn {ADS} --by ad", "ad n mean median map ml sd low high"),
        (f"learn {CANDY}", "hypothesis prior log_likelihood posterior is_map is_ml"),
        (f"predict {CANDY}", "outcome bayes map ml"),
        (f"predict {ADS} --next 10", "method mean median low high"),
        (f"decide {ADS} --loss square", "action expected_loss tied"),
        (
            f"decide {ADS} --loss absolute --on next --next 98 --check ads.csv",
            "action expected_loss tied realised_loss",
        ),
        (f"compare {PAIR}", ARM_COLUMNS),
        (f"compare {PAIR} --control A", f"{ARM_COLUMNS} p_beats_control lift lift_low lift_high"),
        (f"plan {PAIR} --cost 1", "evpi n evsi net"),
        ("classify past.csv new.csv --outcome risk", "p_bad p_good action expected_loss"),
    ],
)
def test_columns_are_as_documented(command, columns):
    header = printed(f"{command} --format csv").splitlines()[0]
    assert header.split(",") == columns.split() == list(records(command)[0])


def test_csv_and_json_in_full():
    write("coins.csv", "coin,heads\n=1+1,yes\n=1+1,no\n")
    command = "decide coins.csv --outcome heads --by coin --prior 'beta(0.5, 0.5)' --loss square"
    assert printed(command, "--format=csv") == (
        "coin,action,expected_loss,tied\n'=1+1,0.5,0.0625,false\n"
    )
    assert printed(command, "--format=json") == (
        '[{"coin":"=1+1","action":0.5,"expected_loss":0.0625,"tied":false}]\n'
    )


def test_the_candy_answers_keep_every_digit():
    assert column(f"learn {CANDY}", "posterior") == exactly([0, 1 / 76, 4 / 19, 27 / 76, 8 / 19])
    lime = list(csv.DictReader(io.StringIO(printed(f"predict {CANDY} --format csv"))))[1]
    assert float(lime["bayes"]) == exactly(121 / 152)
    assert records(f"decide {CANDY} --loss absolute") == [
        {"action": 0.75, "expected_loss": exactly(25 / 152), "tied": False}
    ]


def test_interval_flags():
    sure = "learn limes.csv --outcome flavour --success lime --mass 0.9375"  # Beta(4, 1): cdf x⁴
    assert column(sure, "low") == exactly([(1 / 32) ** 0.25])
    assert column(f"{sure} --hdi", "low") == exactly([0.5])


def test_prior_and_actions():
    command = f"decide {ADS} --prior 'beta(25, 79)' --loss square"
    assert column(command, "action") == exactly([1 / 3])
    assert column(f"{command} --actions -1,0.3 --actions 0.5", "action") == [0.3]


def test_arm_flags():
    # A is flat and B is Beta(2, 1), so P(B − A > c) = ∫ 2b(b − c) db from c to 1.
    assert column(f"compare {PAIR}", "p_best") == pytest.approx([1 / 3, 2 / 3])
    assert column(f"compare {PAIR} --lower-is-better", "p_best") == pytest.approx([2 / 3, 1 / 3])
    for costs in ("B=0.5", "'A=0.25, B=0.75'", "A=-0.5 --costs B=0"):
        assert column(f"compare {PAIR} --costs {costs}", "p_best")[1] == pytest.approx(5 / 24)


@pytest.mark.parametrize("control", ["none", "null", "-1", "[1]", "true"])
def test_a_label_on_the_command_line_stays_text(control):
    write("odd.csv", f"arm,wins,games\n{control},0,0\nzz,1,1\n")
    rows = records("compare odd.csv --outcome wins --trials games --arm arm --control", control)
    assert rows[1]["p_beats_control"] == pytest.approx(2 / 3)


def test_plan():
    # Under a flat prior and square loss, n trials are worth 600·n / (12·(n + 2)) − n.
    write("none.csv", "sold\n")
    command = "plan none.csv --outcome sold --model binomial --loss square --cost 1 --scale 600"
    assert records(command) == [pytest.approx({"evpi": 1 / 12, "n": 8, "evsi": 1 / 15, "net": 32})]


def test_classify():
    rows = records("classify past.csv new.csv --outcome risk --loss costs.csv --id name")
    good, bad = 9 / 14 * 8 / 10, 5 / 14 * 2 / 6
    assert rows[0]["p_good"] == exactly(good / (good + bad))
    assert [(row["name"], row["action"]) for row in rows] == [("Ada", "reject"), ("Bo", "reject")]
    plugged = "classify past.csv new.csv --outcome risk --method map --feature job"
    assert column(plugged, "p_good") == exactly([7 / 8, 1 / 4])


def test_reading_flags():
    Path("old.csv").write_bytes("größe;x\nα;1,500\nα;2,500\n".encode("utf-16-le"))
    rows = records("learn old.csv --outcome x --by größe --encoding utf-16-le --decimal comma")
    assert (rows[0]["größe"], rows[0]["ml"]) == ("α", 2)


def test_sheet():
    import openpyxl

    book = openpyxl.Workbook()
    for name, sold in [("May", "no"), ("June", "yes")]:
        sheet = book.create_sheet(name)
        sheet.append(["sold"])
        sheet.append([sold])
    book.save("sales.xlsx")
    assert column("learn sales.xlsx --outcome sold --sheet June", "ml") == [1]


@pytest.mark.parametrize("read", [pl.read_csv, pl.read_json, pl.read_parquet])
def test_output_goes_to_the_file_alone(read):
    name = f"out.{read.__name__.removeprefix('read_')}"
    assert run(f"learn {ADS} --by ad --output {name}") == (0, "", "")
    assert read(name)["mean"].to_list() == exactly([0.31, 0.46])


def test_output_with_a_format_prints_too():
    assert printed(f"learn {ADS} --output out.csv --format csv") == Path("out.csv").read_text()


def test_notes_stay_out_of_the_results():
    write("gaps.csv", "sold,day\nyes,1\n,2\n")
    _, out, err = run("learn gaps.csv --outcome sold --format json")
    assert json.loads(out)[0]["n"] == 1
    assert err.startswith("note: Left out 1 row")


def test_a_daily_job_needs_no_flags_and_survives_a_slip():
    printed(f"learn {ADS} --by ad --save state.parquet")
    write("today.csv", "ad,clicks,views\na,0,100\n")
    job = "decide state.parquet today.csv --save state.parquet --loss"
    assert run(job, "sqare").status == 2
    assert column(f"{job} square", "action") == exactly([31 / 200, 0.46])
    assert column("learn state.parquet", "n") == [198, 98]
