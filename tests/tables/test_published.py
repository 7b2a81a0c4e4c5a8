"""Published data sets with known answers, from the file to the table."""

import polars as pl
import pytest

import priorwise as pw


def near(value, digits=6):
    return pytest.approx(value, rel=10.0**-digits)


def test_cookie_cats(data):
    table = pw.learn(data / "cookie_cats.csv", outcome="retention_7", by="version").compare(
        "version"
    )
    assert table["version", "n", "best"].rows() == [
        ("gate_30", 44700, True),
        ("gate_40", 45489, False),
    ]
    assert table["p_best"][0] == near(0.999222661335, 9)
    assert table["expected_loss"].to_list() == near([5.478131606e-7, 0.00820172596])


def test_hillstrom(data):
    path = data / "hillstrom_email.csv"
    conversion = pw.learn(path, outcome="conversion").compare(arm="segment")
    assert conversion["p_best"][0] == near(0.999899123067, 9)
    spend = pw.learn(path, outcome="spend", by="segment", model="normal").compare("segment")
    assert spend["p_best"][0] == near(0.98477, 4)
    revenue = pw.learn(path, outcome="spend", by="segment")
    assert revenue.model.name == "revenue"
    mens, control, womens = revenue.summary()["ml"]
    assert (round(mens - control, 3), round(womens - control, 3)) == (0.770, 0.424)


def test_lahman(data):
    study = pw.learn(
        data / "lahman_career.csv", outcome="H", trials="AB", by="playerID", prior="learn(ml)"
    )
    assert [study.model.prior.a, study.model.prior.b] == near([74.636, 222.380], 4)
    means = dict(study.summary()["playerID", "mean"].rows())
    assert [means["hornsro01"], means["bergebi01"]] == near([0.354738, 0.177634], 5)


def test_hierarchical_priors(data):
    rats = pw.learn(
        data / "rat_tumours.csv", outcome="tumours", trials="rats", by="experiment", prior="learn"
    )
    assert rats.summary()["experiment", "mean"].row(-1) == ("71", near(0.208887, 4))
    schools = pw.learn(
        data / "eight_schools.csv", outcome="effect", se="se", by="school", prior="learn"
    )
    assert schools.summary()["mean"][0] == near(11.400261, 4)


@pytest.mark.parametrize("by", [None, "claims"])
def test_insurance_claims(data, by):
    path = data / "insurance_claims.csv"
    study = pw.learn(
        path, outcome="claims", count="policies", by=by, model="poisson", prior="learn(ml)"
    )
    shape, rate = 0.701512, 3.272686
    assert [study.model.prior.shape, study.model.prior.rate] == near([shape, rate], 5)
    assert study.summary()["claims", "mean"].row(2) == ("2", near((shape + 2) / (rate + 1), 5))


def test_newcomb(data):
    table = pw.learn(data / "newcomb.csv", outcome="deviation_ns").summary()
    assert table["low", "high"].row(0) == near((23.570591, 28.853652))


def test_generator_fans(data):
    study = pw.learn(data / "generator_fans.csv", outcome="hours", event="failed")
    assert study.summary()["n", "mean"].row(0) == (70, near(12.5 / 344440, 12))
    assert study.model.predictive().ccdf(8000) == near(0.750507)


def test_cmdstan(data):
    chains = sorted(data.glob("cmdstan_bernoulli_*.csv"))
    study = pw.learn(chains, outcome="theta", draws=True)
    assert study.decide("square").row(0)[:2] == near((0.248800374, 0.01235054))
    assert not study.notes


def test_old_faithful(data):
    study = pw.learn(data / "old_faithful.csv", outcome="eruptions", draws=True)
    assert study.decide("square").row(0)[:2] == near((3.487783, 1.297939))
    assert study.decide("absolute").row(0)[:2] == near((4.0, 0.972467))


def test_german_credit(data):
    path = data / "german_credit.csv"
    study = pw.learn(path, outcome="outcome", by="checking")
    table = study.decide(data / "german_credit_costs.csv", on="next", check=path)
    assert table["action"].to_list() == ["reject", "reject", "reject", "accept"]
    assert table["realised_loss"].dot(pl.Series(study.model.n)) == near(582)


def cost_a_day(data, model, by):
    """The cost promised and the cost realised, over the 191 later open days."""
    days = pl.read_csv(data / "yaz_demand.csv").filter(is_closed=0)
    is_later = pl.col("date") >= "2015-05-01"
    study = pw.learn(days.filter(~is_later), outcome="demand", by=by, model=model)
    table = study.decide("linear(under=9, over=1)", on="next", check=days.filter(is_later))
    rows = table.join(days.filter(is_later), on=by)
    return [rows[column].sum() / 191 for column in ("expected_loss", "realised_loss")]


def test_poisson_stocking_promises_too_much(data):
    assert cost_a_day(data, "poisson", ["item"]) == pytest.approx([51.6, 121.8], abs=0.05)


def test_stocking_by_overdispersed_counts_keeps_its_promise(data):
    promised, realised = cost_a_day(data, "count", ["item", "weekday"])
    assert realised < min(93, 1.2 * promised)
