import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import priorwise as pw
from priorwise.classify import Recogniser, classify_tables

TRAIN = """id,shop,amount,paid
1,007,10.5,yes
2,007,12,yes
3,12,11,yes
4,A,30,no
5,A,n/a,no
6,12,35,no
7,A,20,
"""
NEW = "Amount,id,shop\n11,a,007\n,b,12\n33,c,99\n"
COSTS = "action,Yes,No\nlend,0,5\nrefuse,1,0\nrefer,0.4,0.4\n"


@pytest.fixture
def run(tmp_path):
    def run(train=TRAIN, new=NEW, costs=None, **options):
        paths = [tmp_path / name for name in ("train.csv", "new.csv", "costs.csv")]
        for path, text in zip(paths, (train, new, costs or ""), strict=True):
            path.write_text(text)
        settings = {"outcome": "paid", "loss": costs and paths[2]} | options
        return classify_tables(*paths[:2], **settings)

    return run


def test_files_give_what_typed_rows_do(run):
    result = run(costs=COSTS, ids=["id"])
    rows = [["007", 10.5], ["007", 12], ["12", 11], ["A", 30], ["A", None], ["12", 35]]
    learned = Recogniser().update(rows, ["yes"] * 3 + ["no"] * 3)
    unpaid = learned.posterior([["007", 11], ["12", None], [None, 33]]).pmf("no")
    expected = pl.DataFrame(
        {
            "id": ["a", "b", "c"],
            "p_no": unpaid,
            "p_yes": 1 - unpaid,
            "action": ["lend", "refer", "refuse"],
            "expected_loss": [5 * unpaid[0], 0.4, 1 - unpaid[2]],
        }
    )
    assert_frame_equal(result.table, expected, rel_tol=1e-10)
    assert result.keys == ("id",)
    assert sum(record.rows for record in result.inputs) == 10
    assert [record.left_out for record in result.inputs] == [1, 0]
    assert (result.numeric_features, result.label_features) == (("amount",), ("shop",))
    assert result.shares == pytest.approx({"no": 0.5, "yes": 0.5})


def test_notes_say_what_was_set_aside(run):
    left_out, serial, unseen = run().notes
    assert "Left out 1 row" in left_out
    assert '"id" is an identifier' in serial
    assert 'never learned ("99")' in unseen


def test_by_default_the_action_is_the_likeliest_cause(run):
    table = run().table
    assert table.columns == ["p_no", "p_yes", "action", "expected_loss"]
    assert table["action"].to_list() == ["yes", "no", "no"]
    assert table["expected_loss"].to_list() == pytest.approx(
        table[:, :2].min_horizontal().to_list()
    )


def test_features_may_be_chosen(run):
    assert run(new="shop\n007\n", features=["Shop"]).table["p_yes"].item() == pytest.approx(3 / 4)


def test_columns_that_are_not_chosen_are_not_read(run):
    train = "ticket,shop,paid\n1,A,yes\n2,A,yes\nPC 3,B,no\n"
    result = run(train, "ticket,shop\n4,a\n5,B\nX 6,A\n", features=["shop"])
    assert result.table["action"].to_list() == ["yes", "no", "yes"]
    assert result.notes == ()


def test_a_row_with_no_features_keeps_its_place(run):
    result = run(new="amount,shop\n11,007\n,\n33,A\n")
    assert result.table["p_yes"].round(1).to_list()[1:] == [0.5, 0.0]
    assert "Every feature is missing in 1 row" in result.notes[-1]


def test_causes_that_are_numbers_keep_their_order_and_suit_a_numeric_loss(run):
    train = "size,paid\ns,2\ns,2\nl,10\nl,10\n"
    table = run(train, "size\nl\n", loss="square").table
    assert table.columns[:2] == ["p_2", "p_10"]
    assert table.row(0) == pytest.approx((0.25, 0.75, 8, 12))


def test_no_new_rows_give_an_empty_table(run):
    assert run(new="amount,shop\n", costs=COSTS).table.shape == (0, 4)


def test_with_no_telling_feature_the_answer_is_the_prior(run):
    table = run("x,paid\n1,a\n1,a\n1,b\n", "x\n1\n5\n").table
    assert table["p_a"].to_list() == pytest.approx([0.6, 0.6])


def test_german_credit_by_checking_account_alone(data):
    credit = data / "german_credit.csv"
    options = {"outcome": "outcome", "features": ["checking"], "ids": ["checking", "outcome"]}
    result = classify_tables(credit, credit, loss=data / "german_credit_costs.csv", **options)
    table = result.table
    assert set(table.filter(action="accept")["checking"]) == {"A14"}
    assert result.loss.cost(table["action"].to_list(), table["outcome"].to_list()).sum() == 582


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"new": "amount\n3\n"}, 'no column "shop"'),
        ({"new": "amount,shop\nlots,A\n"}, 'row 2: "lots"'),
        ({"train": "x,paid\n1,a\n2,a\n"}, 'only "a"'),
        ({"train": "paid\na\nb\n"}, "no column to learn"),
        ({"features": ["paid"]}, "is the outcome"),
        ({"costs": "action,yes\nlend,0\n"}, 'costs for the cause "no"'),
        ({"loss": "square"}, "is about a number"),
        ({"new": "amount,shop,action\n1,A,x\n", "ids": ["action"]}, "Rename that id"),
    ],
)
def test_bad_input_is_explained(run, options, message):
    with pytest.raises(pw.InputError, match=message):
        run(**options)


def test_only_the_estimator_needs_scikit_learn():
    script = """
import sys
sys.modules["sklearn"] = None
import polars as pl, priorwise as pw
from priorwise.classify import classify_tables
rows = pl.DataFrame({"x": [1.0, 2.0, 8.0, 9.0], "y": ["a", "a", "b", "b"]})
print(classify_tables(rows, rows, outcome="y").table["action"].to_list())
pw.BayesClassifier
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "['a', 'a', 'b', 'b']\n"
    assert 'pip install "priorwise[sklearn]"' in done.stderr
