"""compare and plan: the table's rows against the library's arrays, and exact cases."""

import numpy as np
import polars as pl
import pytest

import priorwise as pw
from priorwise.tables import PriorwiseWarning, verbs

TESTS = pl.DataFrame(
    [
        ("two", "B", 1, 1),
        ("three", "C", 30, 90),
        ("two", "A", 0, 0),
        ("three", "A", 20, 90),
        ("alone", "A", 5, 9),
        ("three", "B", 25, 80),
        ("other", "D", 4, 9),
        ("other", "B", 4, 9),
    ],
    schema=["test", "arm", "k", "n"],
    orient="row",
)
THREE = pw.Beta([21, 26, 31], [71, 56, 61])


def study(by=("test", "arm"), rows=TESTS, **options):
    return pw.learn(rows, outcome="k", trials="n", by=by, **options)


@pytest.mark.parametrize("by", [("test", "arm"), ("arm", "test"), "test"])
def test_experiments_of_different_sizes(by):
    with pytest.warns(PriorwiseWarning, match='test "alone" arm "A": it has no rival'):
        table = study(by).compare(arm="arm")
    assert table.columns == [
        "test",
        "arm",
        "n",
        "mean",
        "low",
        "high",
        "p_best",
        "expected_loss",
        "best",
    ]
    assert table["test"].to_list() == ["alone"] + ["other"] * 2 + ["three"] * 3 + ["two"] * 2
    assert table["p_best"][0] is None
    assert table["p_best"][1:].to_list() == pytest.approx(
        [0.5, 0.5, *pw.compare(THREE).p_best, 1 / 3, 2 / 3]
    )
    assert table["expected_loss"][-2:].to_list() == pytest.approx([1 / 4, 1 / 12])
    assert table["best"].to_list() == [None, True, False, False, False, True, False, True]


def test_by_pools_the_other_columns():
    table = study().compare("arm", by=[])
    assert table["arm", "n"].rows() == [("A", 99), ("B", 90), ("C", 90), ("D", 9)]


def test_against_a_control():
    result = verbs.compare(study(), "arm", control="b")
    three = result.table.filter(test="three")
    contrast = pw.decisions.against_control(THREE, 1)
    for name in ("p_beats_control", "lift", "lift_low", "lift_high"):
        np.testing.assert_allclose(three[name].to_numpy(), getattr(contrast, name))
    assert result.table.filter(test="two")["p_beats_control"].to_list() == [
        pytest.approx(1 / 3),
        None,
    ]
    notes = verbs.compare(study(), "arm", control="A").notes
    assert any('control is not in the experiment of test "other"' in note for note in notes)
    with pytest.raises(pw.InputError, match=r'--control "Z" is not an arm'):
        study().compare("arm", control="Z")


def test_costs_and_lower_is_better():
    three = study("arm", TESTS.filter(test="three"))
    expected = pw.compare(THREE, lower_is_better=True, costs=[0.2, 0, 0]).expected_loss
    for costs in ({"A": 0.2}, [0.2, 0, 0]):
        table = three.compare("arm", costs=costs, lower_is_better=True)
        np.testing.assert_allclose(table["expected_loss"], expected)
        assert table["best"].to_list() == [False, True, False]


def test_an_arm_without_an_answer_empties_only_its_experiment():
    rows = pl.DataFrame(
        {
            "t": [1] * 7 + [2] * 4,
            "arm": [*"AAABBBBAAAB"],
            "x": [-1, 2, 0, 4, 5, 7, 6, 1, 2, 4, None],
        }
    )
    means = pw.learn(rows, outcome="x", by=["t", "arm"])
    result = verbs.compare(means, "arm", control="A")
    assert result.table["p_best"].is_null().to_list() == [False, False, True, True]
    assert any('No answer for t 2 arm "B"' in note for note in result.notes)
    assert any('lift has no meaning against t 1 arm "A"' in note for note in result.notes)
    with pytest.raises(pw.NoAnswerError, match='arm "B"'):
        pw.learn(rows.filter(t=2), outcome="x", by="arm").compare("arm")


def test_draws_are_paired_in_the_order_of_their_rows():
    rows = pl.DataFrame({"arm": [*"ABABAB"], "x": [1.5, 1.25, 9.5, 9.25, 4.5, 5.5]})
    table = pw.learn(rows, outcome="x", by="arm", draws=True).compare("arm")
    assert table["p_best"].to_list() == pytest.approx([2 / 3, 1 / 3])
    assert table["expected_loss"].to_list() == pytest.approx([1 / 3, 1 / 6])
    with pytest.raises(pw.InputError, match="same number of draws"):
        pw.learn(rows[1:], outcome="x", by="arm", draws=True).compare("arm")


def test_a_state_cannot_be_split_by_a_new_column(tmp_path):
    study("test").save(tmp_path / "state")
    with pytest.raises(pw.InputError, match=r'not grouped by "arm"'):
        pw.load(tmp_path / "state").compare("arm")


def test_plan_for_each_experiment():
    table = study().plan(arm="arm", cost=0.01, scale=100)
    assert table.columns == ["test", "evpi", "n", "evsi", "net"]
    assert table["test"].to_list() == ["alone", "other", "three", "two"]
    model = pw.BinomialModel().update(successes=[0, 1], trials=[0, 1])
    best = pw.plan(model, pw.Regret(), cost=0.01, scale=100)
    assert table.row(0)[1:] == (None,) * 4
    assert table.row(3)[1:] == pytest.approx((1 / 12, best.n, best.evsi, best.net))


def test_plan_for_the_oil_wildcatter(file):
    """Raiffa (1968): perfect information is worth 35, and one seismic test 12.5."""
    states = "hypothesis,prior,closed,open,diffuse\ndry,.5,.1,.3,.6\n"
    states += "wet,.3,.3,.4,.3\nsoaking,.2,.5,.4,.1\n"
    costs = file("action,dry,wet,soaking\ndrill,70,-50,-200\nwalk,0,0,0\n")
    site = pw.learn(file("test\n"), outcome="test", hypotheses=file(states))
    assert site.decide(costs).row(0)[:2] == ("drill", pytest.approx(-20))
    assert site.plan(costs, cost=10).row(0) == pytest.approx((35, 1, 12.5, 2.5))
    with pytest.raises(pw.InputError, match=r"--loss .* or --arm"):
        site.plan(cost=1)
    with pytest.raises(pw.InputError, match="go with --arm"):
        site.plan(costs, cost=1, lower_is_better=True)
