"""`plot` draws the right numbers, on axes that follow the mass, in a small valid chart."""

import json

import numpy as np
import polars as pl
import pytest
import vl_convert
from scipy import stats

import priorwise as pw
from priorwise import report

LIMES = [0, 0.25, 0.5, 0.75, 1]
BAGS = pw.HypothesesModel(
    {f"h{i + 1}": {"cherry": 1 - share, "lime": share} for i, share in enumerate(LIMES)},
    prior=[0.1, 0.2, 0.4, 0.2, 0.1],
    values=LIMES,
)
RATES = pw.BinomialModel().update(successes=np.arange(30), trials=np.arange(30) + 20)


class Drawn:
    """A chart's figures by title, read back from its specification."""

    def __init__(self, subject, **options):
        self.spec = pw.plot(subject, **options).to_dict(validate=False)
        self.figures = {f["title"]["text"]: f for f in self.spec.get("vconcat", [self.spec])}

    def layers(self, title):
        (figure,) = (f for name, f in self.figures.items() if title in name)
        for layer in figure.get("layer", [figure]):
            data = layer.get("data") or figure["data"]
            yield layer, data.get("values") or self.spec["datasets"][data["name"]]

    def rows(self, title, series=None):
        rows = [row for _, data in self.layers(title) for row in data]
        return [row for row in rows if series is None or row.get("series") == series]

    def values(self, title, series, field="y"):
        return [row[field] for row in self.rows(title, series)]

    def domain(self, title, axis):
        layer, _ = next(self.layers(title))
        return layer["encoding"][axis]["scale"]["domain"]


def test_prior_and_posterior_with_their_centres():
    drawn = Drawn(pw.BinomialModel(pw.Beta(2, 2)).update(successes=1, trials=5))
    for series, peer in [("prior", stats.beta(2, 2)), ("posterior", stats.beta(3, 6))]:
        x, y = (drawn.values("success rate", series, field) for field in "xy")
        assert y == pytest.approx(peer.pdf(x))
    marks = {row["series"]: row["x"] for row in drawn.rows("success rate")[-3:]}
    expected = {"mode 0.2857": 2 / 7, "median 0.3205": peer.median(), "mean 0.3333": 1 / 3}
    assert marks == pytest.approx(expected)


@pytest.mark.parametrize(
    ("belief", "low", "high"),
    [
        (pw.Beta(100, 1e10), 6e-9, 1.5e-8),
        (pw.Normal(1e9, 1), 1e9 - 4, 1e9 + 4),
        (pw.StudentT(1, 0, 1), -25, 25),
        (pw.Poisson(1e6), 996_000, 1_004_000),
    ],
)
def test_the_axis_follows_the_mass(belief, low, high):
    start, end = Drawn(belief).domain("Belief", "x")
    assert low < start < end < high
    assert belief.cdf(end) - belief.cdf(start) > 0.95


def test_a_flat_prior_does_not_make_a_needle_of_the_posterior():
    model = pw.BinomialModel().update(successes=100, trials=1e10)
    assert Drawn(model).domain("Belief", "x")[1] < 2e-8


def test_a_u_shape_keeps_its_floor_in_view():
    drawn = Drawn(pw.Beta(0.5, 0.5))
    assert drawn.domain("Belief", "x") == [0, 1]
    assert drawn.domain("Belief", "y")[1] < 10 * 2 / np.pi


def test_a_spike_that_no_curve_shows_is_said():
    spend = pw.RevenueModel().update([0] * 17 + [10, 30]).predictive()
    caption = " ".join(Drawn(spend).spec["title"]["subtitle"])
    assert "Exactly 0 has probability 87.5%" in caption


def test_expected_loss_against_action_with_its_minimum():
    *curve, dot = Drawn(pw.decide(pw.Normal(5, 2), pw.SquareLoss())).rows("Expected loss")
    assert [row["y"] for row in curve] == pytest.approx([4 + (row["x"] - 5) ** 2 for row in curve])
    assert (dot["x"], dot["y"]) == (5, 4)


def test_listed_actions_are_bars():
    loans = pw.LossMatrix({"accept": {"good": 0, "bad": 5}, "reject": {"good": 1, "bad": 0}})
    rows = Drawn(pw.decide(pw.Discrete(["good", "bad"], [0.8, 0.2]), loans)).rows("Expected loss")
    assert {row["name"]: row["x"] for row in rows} == pytest.approx({"accept": 1, "reject": 0.8})


@pytest.mark.parametrize("kind", ["blank model", "updated model", "study"])
def test_the_learning_curve_is_that_of_the_candy_tables(kind):
    draws = ["lime", "lime", "lime", "cherry"]
    if kind == "study":
        drawn = Drawn(pw.learn(pl.DataFrame({"flavour": draws}), "flavour", hypotheses=BAGS))
    else:
        drawn = Drawn(BAGS if kind == "blank model" else BAGS.update(draws), data=draws)
    assert drawn.values("Belief as", "h5") == pytest.approx([0.1, 0.2, 4 / 13, 8 / 19, 0])
    bayes = [0.5, 13 / 20, 19 / 26, 121 / 152, 37 / 62]
    assert drawn.values("Prediction as", "Bayes") == pytest.approx(bayes)
    assert drawn.values("Prediction as", "MAP") == [0.5, 0.5, 0.75, 1, 0.5]
    assert drawn.values("Prediction as", "ML") == [None, 1, 1, 1, 0.75]


def test_a_model_that_does_not_fit_is_seen():
    counts = np.random.default_rng(0).negative_binomial(2, 0.1, 2000)

    def misfit(model):
        study = pw.learn(pl.DataFrame({"demand": counts}), "demand", model=model)
        drawn = Drawn(study)
        observed, predicted = (drawn.values("Observed", s) for s in ("observed", "predicted"))
        assert sum(observed) == pytest.approx(1)
        return abs(np.subtract(observed, predicted)).sum() / 2

    assert misfit("count") < 0.05 < 0.3 < misfit("poisson")


def test_a_model_that_needs_data_starts_its_curve_late():
    drawn = Drawn(pw.NormalModel(), data=[1, 3, 8])
    assert drawn.values("Prediction as", "ML") == pytest.approx([None, None, 2, 4])


@pytest.mark.filterwarnings("ignore::priorwise.tables.PriorwiseWarning")
def test_a_group_with_no_answer_leaves_the_others_their_charts():
    rows = pl.DataFrame({"g": ["a"] * 30 + ["b"], "x": range(31)})
    caption = Drawn(pw.learn(rows, "x", by="g")).figures["Observed beside predicted"]["title"]
    assert caption["subtitle"][0].startswith("From 30 observations.")


def test_censored_durations_are_checked_by_kaplan_meier():
    fans = pl.DataFrame({"hours": [1, 2, 3, 4] * 2, "failed": [1, 0, 1, 0] * 2})
    lasting = Drawn(pw.learn(fans, "hours", event="failed")).values("Observed", "observed")
    assert sorted(set(lasting)) == pytest.approx([3 / 8, 3 / 4, 1])


def test_arms_are_overlaid_with_their_lift():
    drawn = Drawn(pw.compare(pw.Beta([1, 2], [1, 1])), labels=["old", "new"])
    assert drawn.values("each arm", "new") == pytest.approx(
        2 * np.array(drawn.values("each arm", "new", "x"))
    )
    assert drawn.values("Chance", "p_best", "x")[:2] == pytest.approx([1 / 3, 2 / 3])
    # P(new / old ≤ r) = 1 − 2/(3r) for r ≥ 1, which is ½ at r = 4/3.
    assert drawn.values("Lift over old", "median", "x") == pytest.approx([1 / 3])


def test_net_value_against_sample_size():
    drawn = Drawn(pw.plan(pw.BinomialModel(), pw.SquareLoss(), cost=1, scale=600))
    n = np.array(drawn.values("Net value", "net value", "x"))
    assert drawn.values("Net value", "net value") == pytest.approx(50 * n / (n + 2) - n)
    assert drawn.rows("Net value")[-1] == pytest.approx({"x": 8, "y": 32})


def test_a_million_groups_make_a_small_chart_of_raw_beside_shrunk():
    trials = np.arange(1_000_000) % 1000 + 1
    successes = np.random.default_rng(0).binomial(trials, 0.1)
    drawn = Drawn(pw.BinomialModel(pw.Beta(10, 90)).update(successes=successes, trials=trials))
    assert len(json.dumps(drawn.spec)) < 60_000
    top = int(np.argmax((successes + 10) / (trials + 100)))
    assert drawn.rows("ranked", "raw")[0] == {
        "name": str(top),
        "series": "raw",
        "x": successes[top] / trials[top],
    }
    raw, shrunk = (drawn.values("beside shrunk", series) for series in ("raw", "posterior"))
    assert np.std(shrunk) < np.std(raw)


def test_labels_that_look_alike_are_still_drawn_apart():
    long = "x" * 40
    drawn = Drawn(pw.Beta([2, 3], 4), labels=[f"{long}a{long}", f"{long}b{long}"])
    assert len({row["series"] for row in drawn.rows("Belief")}) == 2


SUBJECTS = {
    "SciPy": lambda: stats.gamma(3),
    "draws": lambda: pw.Draws(np.random.default_rng(0).normal(size=500)),
    "one value": lambda: pw.Discrete([3]),
    "shares": lambda: pw.Dirichlet([[1, 2], [3, 4]], labels=["__proto__", "constructor"]),
    "joint": lambda: pw.NormalInverseGamma(0, 2, 3, 4),
    "vectors": lambda: pw.NormalInverseWishart([0, 0], 1, 4, np.eye(2)),
    "custom model": lambda: pw.CustomModel(
        lambda a, b, x: -((x - a * b) ** 2), dict.fromkeys("ab", pw.Discrete([1, 2, 3]))
    ).update(x=[2, 4]),
    "a table of beliefs": lambda: pw.Gamma(np.arange(1, 13).reshape(3, 4), rate=2),
    "hypotheses by group": lambda: BAGS.update(counts={"lime": np.arange(5)}),
    "learned prior": RATES.learn_prior,
    "thresholds": lambda: pw.decide(RATES.posterior, pw.ThresholdLoss(0.3)),
    "a loss each": lambda: pw.decide(pw.Poisson(9), pw.LinearLoss(under=[1, 9], over=1)),
    "0-1": lambda: pw.decide(pw.Beta(2, 3), pw.ZeroOneLoss()),
    "mixed arms": lambda: pw.compare([pw.Normal(0, 1), pw.Gamma(1, rate=1)]),
    "experiments": lambda: pw.compare(RATES.posterior.reshape((10, 3))),
    "plans": lambda: pw.plan(RATES[:4].reshape((2, 2)), pw.Regret(costs=[0, 0.01]), cost=1e-4),
}


@pytest.mark.parametrize("name", SUBJECTS)
def test_everything_draws(name):
    spec = pw.plot(SUBJECTS[name]()).to_dict(validate=False)
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    assert "<path" in svg
    assert "NaN" not in svg


def test_a_notebook_can_show_it():
    bundle = pw.plot(BAGS, data=["lime"])._repr_mimebundle_()  # which checks Altair's schema
    assert "vega" in bundle["text/html"]


@pytest.mark.parametrize(
    ("subject", "options", "said"),
    [
        (pl.DataFrame({"mean": [1]}), {}, "Plot the study"),
        ("beta", {}, "belief"),
        (pw.SquareLoss(), {}, "no chart of SquareLoss"),
        (pw.Beta(1, 1), {"data": [1]}, "observations of a model"),
        (RATES, {"data": [1]}, "one model"),
        (pw.Beta([1, 2], 1), {"labels": ["a"]}, "1 `labels` for 2"),
        (pw.Beta([], []), {}, "nothing to plot"),
    ],
)
def test_what_cannot_be_plotted_is_explained(subject, options, said):
    with pytest.raises(pw.InputError, match=said):
        pw.plot(subject, **options)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(report, "find_spec", lambda name: None)
    with pytest.raises(pw.PriorwiseError, match=r"priorwise\[report\]"):
        pw.plot(pw.Beta(1, 1))
