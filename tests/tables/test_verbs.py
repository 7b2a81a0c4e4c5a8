from fractions import Fraction as F
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import priorwise as pw
from priorwise.tables import PriorwiseWarning, verbs

CANDY = Path(__file__).parents[2] / "examples" / "candy"
ADS = pl.DataFrame({"ad": ["10", "9", "x"], "clicks": [3, 0, 7], "views": [10, 0, 8]})
LOANS = pl.DataFrame({"kind": [*"aaaaaaaab"], "end": ["good"] * 8 + ["bad"]})
COSTS = "Action,GOOD,bad\naccept,0,5\nreject,1,0\n"


def exactly(*values):
    return pytest.approx([float(value) for value in values], rel=1e-12)


def ads(**options):
    return pw.learn(ADS, outcome="clicks", trials="views", by="ad", **options)


def candy(hypotheses=CANDY / "bags.csv"):
    return pw.learn(CANDY / "draws.csv", outcome="flavour", hypotheses=hypotheses)


def test_summary_of_rates():
    table = ads().summary(mass=0.9)
    assert table.columns == ["ad", "n", "mean", "median", "map", "ml", "sd", "low", "high"]
    assert table["ad", "n", "ml"].rows() == [("9", 0, None), ("10", 10, 0.3), ("x", 8, 0.875)]
    truth = stats.beta([1, 4, 8], [1, 8, 2])
    for column, level in {"low": 0.05, "median": 0.5, "high": 0.95}.items():
        assert table[column].to_list() == exactly(*truth.ppf(level))
    shortest = ads().summary(mass=0.9, hdi=True).row(2, named=True)
    assert stats.beta(8, 2).pdf(shortest["low"]) == pytest.approx(
        stats.beta(8, 2).pdf(shortest["high"])
    )


@pytest.mark.parametrize("prior", ["beta(2, 6)", pw.Beta(2, 6)])
def test_a_prior_as_text_or_as_a_belief(prior):
    assert ads(prior=prior).summary()["mean"].to_list() == exactly(F(2, 8), F(5, 18), F(9, 16))


def test_three_limes():
    table = candy().summary()
    assert table.columns == [
        "hypothesis",
        "prior",
        "log_likelihood",
        "posterior",
        "is_map",
        "is_ml",
    ]
    assert table["posterior"].to_list() == exactly(0, F(1, 76), F(4, 19), F(27, 76), F(8, 19))
    assert table["is_map"].to_list() == table["is_ml"].to_list() == [False] * 4 + [True]
    assert candy().predict().row(1) == ("lime", pytest.approx(121 / 152), 1, 1)
    assert candy().decide("absolute").row(0) == (0.75, pytest.approx(25 / 152), False)


def test_hypotheses_as_people_save_them(file):
    text = (CANDY / "bags.csv").read_text().upper().replace(",", ";").replace(".", ",")
    saved = file(
        "The bags\n\n" + text.replace("\n", ";seen once\n").replace("LIME;seen once", "LIME;note")
    )
    assert candy(saved).summary()["posterior"][4] == pytest.approx(8 / 19)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("h2,", "h1,", "row 3: the name .* is used twice"),
        ("0.75,0.25\n", ",0.25\n", 'row 3: column "cherry" is empty'),
        ("0.75,0.25\n", "3:4,0.25\n", 'row 3: "3:4" in column "cherry"'),
        ("0.75,0.25\n", "0.7,0.25\n", "'h2' sum to 0.95"),
        ("lime", "limes", 'row 2: "lime" .* not an outcome .* Did you mean "limes"'),
    ],
)
def test_faults_in_hypotheses(old, new, message, file):
    with pytest.raises(pw.InputError, match=message):
        candy(file((CANDY / "bags.csv").read_text().replace(old, new)))


def test_hypotheses_about_numbers_take_numeric_losses(file):
    dice = file("hypothesis,1,2,3\nlow,.5,.5,0\nhigh,0,.2,.8\n")
    study = pw.learn(file("roll\n3\n"), outcome="roll", hypotheses=dice)
    table = study.decide("absolute", on="next", check=pl.DataFrame({"roll": [1, 3]}))
    assert table.row(0) == (3, pytest.approx(0.2), False, 1)
    with pytest.raises(pw.InputError, match='The data of die "b" are impossible'):
        rolls = file("die,roll\na,1\nb,1\nb,3\n")
        pw.learn(rolls, outcome="roll", by="die", hypotheses=dice).summary()


def test_predict_yes_or_no_and_numbers():
    with pytest.warns(PriorwiseWarning, match='No ml prediction for ad "9"'):
        table = ads().predict()
    assert table.rows()[2:4] == [
        ("10", "yes", *map(pytest.approx, (1 / 3, 0.3, 0.3))),
        ("10", "no", *map(pytest.approx, (2 / 3, 0.7, 0.7))),
    ]
    table = ads().predict(next=100).filter(ad="10")
    assert table["method"].to_list() == ["bayes", "map", "ml"]
    assert table.row(0)[2:] == exactly(
        100 / 3, *stats.betabinom(100, 4, 8).ppf([0.5, 0.025, 0.975])
    )
    assert table.row(2)[2:] == exactly(30, *stats.binom(100, 0.3).ppf([0.5, 0.025, 0.975]))


def test_categories_get_a_row_each():
    study = pw.learn(LOANS, outcome="end", by="kind")
    assert study.summary()["kind", "outcome", "n"].rows()[:2] == [("a", "bad", 8), ("a", "good", 8)]
    shares = exactly(F(1, 10), F(9, 10), F(2, 3), F(1, 3))
    assert study.summary()["mean"].to_list() == shares
    assert study.predict()["bayes"].to_list() == shares
    assert study.decide("square")["action"].to_list() == shares
    assert study.decide("zero-one", on="next")["action"].to_list() == ["good", "bad"]


@pytest.mark.parametrize("on", ["parameter", "next"])
@pytest.mark.parametrize("options", [{}, {"success": "bad"}, {"success": "Good"}])
def test_a_loss_matrix_from_a_file(options, on, file):
    table = pw.learn(LOANS, outcome="end", by="kind", **options).decide(file(COSTS), on=on)
    assert table["action"].to_list() == ["accept", "reject"]
    assert table["expected_loss"].to_list() == exactly(F(1, 2), F(1, 3))


def test_a_matrix_may_name_its_actions_in_any_column(file):
    table = pw.learn(LOANS, outcome="end").decide(file("bad,good,action\n5,0,accept\n0,1,reject\n"))
    assert table.row(0) == ("reject", pytest.approx(9 / 11), False)


def test_a_state_that_the_matrix_lists_is_possible_though_never_seen(file):
    table = pw.learn(LOANS.head(8), outcome="end").decide(str(file(COSTS)), on="next")
    assert table["expected_loss"].to_list() == exactly(F(1, 2))


def test_listed_actions_and_a_loss_for_each_group():
    assert ads().decide("square", actions=[0.25, 0.6])["action"].to_list() == [0.6, 0.25, 0.6]
    table = ads().decide(pw.LinearLoss(under=[1, 3, 9], over=1))
    assert table["action"].to_list() == exactly(
        *stats.beta([1, 4, 8], [1, 8, 2]).ppf([0.5, 0.75, 0.9])
    )


def test_check_gives_the_mean_loss_of_later_rows(file):
    earlier = pl.DataFrame({"day": [1, 1, 2, 3], "sold": [3, 6, 10, 1]})
    later = file("DAY,sold\n1,2\n1,2\n1,8\n2,10\n2,\n4,1\n")
    study = pw.learn(earlier, outcome="sold", by="day", model="poisson")
    result = verbs.decide(study, "square", on="next", check=later)
    assert result.table["action"].to_list() == exactly(4.75, 10.5, 1.5)
    assert result.table["realised_loss"].to_list() == [
        pytest.approx((2 * 2.75**2 + 3.25**2) / 3),
        0.25,
        None,
    ]
    assert any("1 later row of groups with no earlier" in note for note in result.notes)


def test_check_of_labels(file):
    for options in ({}, {"success": "bad"}):
        study = pw.learn(LOANS, outcome="end", by="kind", **options)
        later = pl.DataFrame({"kind": [*"aab"], "end": ["bad", "good", "good"]})
        assert study.decide(file(COSTS), on="next", check=later)["realised_loss"].to_list() == [
            2.5,
            1,
        ]


def test_check_needs_rows_of_the_size_decided_on():
    with pytest.raises(pw.InputError, match=r"is not the trials that the action is for, 1\."):
        ads().decide("square", on="next", check=ADS)


def test_one_group_without_an_answer_leaves_the_others_theirs():
    rows = pl.DataFrame({"g": [*"abbbcc"], "x": [5.0, 0.1, 0.1, 0.1, 1, 3]})
    study = pw.learn(rows, outcome="x", by="g")
    with pytest.warns(PriorwiseWarning, match='No answer for g "a", g "b": the spread'):
        table = study.summary()
    assert table["n", "median"].rows() == [(1, None), (3, None), (2, pytest.approx(2))]
    with pytest.raises(pw.NoAnswerError, match="infinite expected loss"):
        study.decide("square")
    with pytest.raises(pw.NoAnswerError, match="the spread"):
        pw.learn(rows.head(1), outcome="x").summary()


def test_estimates_pool_by_precision_and_a_group_may_have_none():
    rows = pl.DataFrame({"g": [*"aab"], "x": [1, 6, None], "se": [1, 2, 1]})
    table = pw.learn(rows, outcome="x", se="se", by="g").summary()
    assert table["n", "mean", "sd"].rows() == [(2, 2, pytest.approx(0.8**0.5)), (0, None, None)]


def test_a_note_when_the_flat_prior_swamps_a_rare_rate():
    rows = pl.DataFrame({"g": ["new", "old"], "k": [0, 100], "n": [100, 100_000]})
    (note,) = pw.learn(rows, outcome="k", trials="n", by="g").notes
    assert all(word in note for word in ('g "new"', "between", "learn"))
    assert not pw.learn(rows, outcome="k", trials="n", by="g", prior="between(0.001, 0.002)").notes
    assert not pw.learn(rows.tail(1), outcome="k", trials="n").notes


@pytest.mark.parametrize(
    ("values", "model"),
    [
        ([0, 1, 1], "binomial"),
        (["Yes", "NO", "NA"], "binomial"),
        (["yes", "no", "maybe"], "categorical"),
        ([0, 0, 0, 9.5, 2], "revenue"),
        ([0, 0, 0, 9.5, -2], "normal"),
        ([0, 3, 4], "normal"),
    ],
)
def test_the_data_choose_the_model(values, model):
    assert (
        pw.learn(pl.Series("x", values, strict=False).to_frame(), outcome="x").model.name == model
    )


def test_the_next_number_needs_a_model():
    study = pw.learn(ADS, outcome="clicks")
    for ask in (study.predict, lambda: study.decide("square", on="next")):
        with pytest.raises(pw.InputError, match=r"--model: count for counts"):
            ask()


@pytest.mark.parametrize("model", ["normal", "poisson", "count", "categorical", "exponential"])
def test_a_count_column_repeats_its_rows(model):
    short = pl.DataFrame({"x": [0, 1, 4, 7], "times": [3, 2, 1, 4]})
    long = pl.DataFrame({"x": np.repeat(short["x"], short["times"])})
    tables = [
        pw.learn(short, outcome="x", count="times", model=model).summary(),
        pw.learn(long, outcome="x", model=model).summary(),
    ]
    np.testing.assert_allclose(*(table.select(pl.selectors.numeric()) for table in tables), 1e-12)


def test_draws_in_groups_of_different_lengths():
    rows = pl.DataFrame({"g": [*"abbab"], "x": [1.5, 10.5, 30.5, 2.5, 11.5]})
    table = pw.learn(rows, outcome="x", by="g", draws=True).summary()
    assert table["n", "median", "ml", "high"].rows() == [(2, 1.5, None, 2.5), (3, 11.5, None, 30.5)]


def test_a_group_column_may_share_a_result_columns_name():
    table = pw.learn(ADS.rename({"ad": "action"}), outcome="clicks", trials="views", by="action")
    assert table.decide("square").columns[:2] == ["action_group", "action"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": None}, "--outcome"),
        ({"trials": "views", "exposure": "views"}, "--trials and --exposure do not go"),
        ({"trials": "views", "model": "normal"}, "--trials belongs to the binomial"),
        ({"model": "poison"}, 'Did you mean "poisson"'),
        ({"model": "poisson", "prior": "beta(1, 1"}, "cannot be read"),
        ({"model": "revenue", "prior": "beta(1, 1)"}, "takes no --prior"),
        ({"model": "binomial"}, "row 1: 0|neither yes nor no"),
        ({"outcome": "ad", "success": "y"}, '--success "y" is never'),
        ({"event": "views"}, r"row 0: 10 .* not 1 \(observed\)"),
        ({"se": "views"}, "row 1: 0 .* not above 0"),
        ({"by": ["ad", "AD"]}, "twice"),
        ({"trials": "views", "prior": "learn"}, "--by"),
    ],
)
def test_wrong_requests(options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.learn(ADS, **{"outcome": "clicks"} | options).summary()


def test_first_rows_come_in_order_with_their_groups(file, tmp_path):
    study = pw.learn(file("g,x\nb ,yes\na,n/a\na,No\nb,1\nb,0\n"), outcome="x", by="g")
    assert study.first_rows(4).rows() == [(1, 1, 1, 1), (0, 0, 1, 1), (1, 1, 1, 1)]
    assert ads().first_rows(1).rows() == [(1, 3, 10, 1)]
    assert candy().first_rows(9)["outcome"].to_list() == ["lime"] * 3
    study.save(tmp_path / "state")
    assert pw.load(tmp_path / "state").first_rows(4) is None


@pytest.mark.parametrize(
    ("outcomes", "costs", "message"),
    [
        (["good", "bad"], {"good": 0, "badd": 5}, 'outcome "bad". Did you mean "badd"'),
        (["yes", "no"], {"no": 1}, 'outcome "yes"'),
    ],
)
def test_an_outcome_with_no_cost_is_named(outcomes, costs, message):
    study = pw.learn(pl.DataFrame({"x": outcomes}), outcome="x")
    with pytest.raises(pw.InputError, match=message):
        study.decide({"accept": costs}, on="next")


def test_hypotheses_may_be_typed_as_fractions(file):
    bags = file("hypothesis,prior,cherry,lime\na,1/3,3/4,1 / 4\nb,2/3,0.5,50%\n")
    study = pw.learn(file("x\nlime\n"), outcome="x", hypotheses=bags)
    assert study.summary()["posterior"].to_list() == pytest.approx([1 / 5, 4 / 5], rel=1e-14)


def test_the_next_estimate_is_as_noisy_as_a_typical_row():
    study = pw.learn(pl.DataFrame({"y": [1.0, 2, 3, 4], "se": 2.0}), outcome="y", se="se")
    bayes = study.predict().row(0, named=True)
    assert (bayes["low"], bayes["high"]) == pytest.approx(stats.norm(2.5, 5**0.5).interval(0.95))
    # Of the variance 1, n more rows leave 4/(4 + n).
    assert study.plan("square", cost=0.01)["n"].item() == 16


@pytest.mark.parametrize("kind", ["conjugate", "listed", "mixture"])
def test_predictions_of_a_few_trials_for_many_groups(kind):
    rng, counts = np.random.default_rng(3), np.arange(41)[:, None, None]
    n = rng.integers(1, 60, 300)
    k = rng.binomial(n, rng.random(300))[:, None]
    rates, a, b = np.array([0.02, 0.3, 0.6, 0.97]), np.array([2, 9]), np.array([7, 3])
    if kind == "listed":
        prior, fits = pw.Discrete(rates), stats.binom.pmf(k, n[:, None], rates)
        below = stats.binom.cdf(counts, 40, rates)
    else:
        a, b = (a[:1], b[:1]) if kind == "conjugate" else (a, b)
        prior = pw.Beta(2, 7) if kind == "conjugate" else pw.Mixture(pw.Beta(a, b))
        fits = stats.betabinom.pmf(k, n[:, None], a, b)
        below = stats.betabinom.pmf(counts, 40, a + k, b + n[:, None] - k).cumsum(axis=0)
    below = (below * fits).sum(axis=-1) / fits.sum(axis=-1)
    rows = pl.DataFrame({"id": np.arange(300), "k": k[:, 0], "n": n})
    found = pw.learn(rows, outcome="k", trials="n", by="id", prior=prior).predict(next=40)
    for column, level in (("median", 0.5), ("low", 0.025), ("high", 0.975)):
        wanted = (below < level - 1e-12).sum(axis=0)
        assert found.filter(method="bayes")[column].to_list() == wanted.tolist()


@pytest.mark.parametrize("start", ["", "item ", "é", "a start that every label shares, "])
@pytest.mark.parametrize("longest", [5, 24])
def test_many_text_labels_come_in_order(start, longest):
    rng = np.random.default_rng(longest)
    letters = np.array([*"aaaaaaaaaaaaaaaaaaaabZß語"] if longest > 5 else [*"abcdgGZ_é語q"])
    sizes = rng.integers(4, longest + 1, 40_000)
    words = {start + "".join(rng.choice(letters, size)) for size in sizes}
    rows = pl.DataFrame({"name": rng.permutation(sorted(words)), "y": True})
    assert pw.learn(rows, outcome="y", by="name").groups["name"].to_list() == sorted(words)
