import csv
from collections import Counter, defaultdict

import flint
import numpy as np
import pytest
from scipy import optimize, special, stats

import priorwise as pw

RNG = np.random.default_rng(3)


def tally(values, times=1):
    return {int(value): n * times for value, n in Counter(values).items()}


TALLIES = {
    "one": {4: 1},
    "one zero": {0: 1},
    "one huge": {10**9: 1},
    "zeros": {0: 12},
    "a billion zeros": {0: 10**9},
    "two far apart": {0: 1, 900: 1},
    "one spike": {0: 400, 5000: 1},
    "constant": {7: 30},
    "underdispersed": tally(RNG.binomial(12, 0.6, 200)),
    "few": tally([3, 0, 12, 5, 1, 9, 2, 4]),
    "borderline": tally(RNG.negative_binomial(20, 0.5, 60)),
    "just overdispersed": {0: 28, 1: 35, 2: 42, 3: 42, 4: 28, 5: 14, 7: 14, 9: 7},
    "sparse": tally(RNG.negative_binomial(0.1, 0.3, 300)),
    "a billion": tally(RNG.negative_binomial(3, 0.2, 1000), times=10**6),
    "huge and tight": tally(RNG.poisson(1e10, 12)),
    "huge and wide": tally(RNG.negative_binomial(2, 1e-11, 9)),
}


class Exact:
    """The model's definition on a dense grid of log s, with 200-bit log-gammas."""

    def __init__(self, counts):
        self.counts = counts
        self.n, self.total = sum(counts.values()), sum(v * c for v, c in counts.items())
        low, high = -30.0, 12.0
        for points in (40, 40, 40, 40, 240):
            log_s = np.linspace(low, high, points)
            logs = np.array([self.log_joint(x) for x in log_s])
            kept = np.flatnonzero(logs > logs.max() - 24)
            low, high = log_s[max(kept[0] - 1, 0)], log_s[min(kept[-1] + 1, points - 1)]
        self.log_evidence = special.logsumexp(logs) + np.log(log_s[1] - log_s[0])
        self.w, self.r = special.softmax(logs), np.exp(-2 * log_s)
        self.a, self.b = self.n * self.r + 2.5, self.total + 0.5
        self.mean = self.w @ (self.r * self.b / (self.a - 1))
        means = self.r * self.b / (self.a - 1)
        within = means * (means + self.r) / (self.a - 2)
        self.sd = np.sqrt(self.w @ (within + (means - self.mean) ** 2))

    def log_joint(self, log_s):
        with flint.ctx.workprec(200):
            r, half = flint.arb(-2 * log_s).exp(), flint.arb(0.5)
            terms = sum(
                c * ((r + v).lgamma() - r.lgamma() - flint.arb(v + 1).lgamma())
                for v, c in self.counts.items()
            )
            a, b = self.n * r + 2.5, self.total + half
            terms += a.lgamma() + b.lgamma() - (a + b).lgamma()
            return float(terms) - special.betaln(2.5, 0.5) + log_s - np.exp(log_s)

    def cdf(self, mean):
        q = mean / (mean + self.r)
        below = special.betainc(self.b, self.a, q)
        return self.w @ np.where(
            q < 0.5, below, special.betaincc(self.a, self.b, self.r / (mean + self.r))
        )

    def next_pmf(self, top):
        k, r, a = np.arange(top)[:, None], self.r, self.a
        ratios = np.log((r + k) * (self.b + k) / ((k + 1) * (r + a + self.b + k)))
        with flint.ctx.workprec(200):
            lg = lambda *terms: sum(map(flint.arb, terms)).lgamma()  # noqa: E731
            first = [
                float(lg(x, y) - lg(x) + lg(x, self.b) - lg(x, y, self.b))
                for x, y in zip(a, r, strict=True)
            ]
        return np.exp(np.cumsum(np.vstack([first, ratios[:-1]]), axis=0)) @ self.w


@pytest.fixture(scope="module", params=TALLIES)
def case(request):
    counts = TALLIES[request.param]
    return pw.CountModel().update(counts=counts), Exact(counts)


def test_posterior_is_within_a_ten_thousandth_of_a_deviation(case):
    model, exact = case
    posterior, slack = model.posterior, 1e-4 * exact.sd
    assert abs(posterior.mean() - exact.mean) < slack
    assert abs(posterior.standard_deviation() - exact.sd) < slack
    for level in (0.005, 0.025, 0.5, 0.975):
        point = posterior.icdf(level)
        assert exact.cdf(max(point - slack, 0)) <= level <= exact.cdf(point + slack)


def test_evidence(case):
    model, exact = case
    assert model.log_evidence == pytest.approx(exact.log_evidence, rel=1e-9, abs=2e-6)


def test_mode_is_the_top_of_the_density(case):
    posterior = case[0].posterior
    mode, near = posterior.mode(), 1e-4 * posterior.standard_deviation()
    rivals = np.r_[mode - near, mode + near, posterior.icdf(np.linspace(0.01, 0.99, 50))]
    assert np.all(posterior.pdf(mode) >= posterior.pdf(rivals))


def test_predictive_splits_where_its_cdf_says(case):
    forecast = case[0].predictive()
    for tail in (0.9, 0.1, 1e-6):
        k = forecast.iccdf(tail)
        assert forecast.ccdf(k) * (1 - 1e-9) <= tail < forecast.ccdf(k - 1) * (1 + 1e-9)


@pytest.mark.parametrize("name", ["one", "zeros", "few", "underdispersed", "sparse", "a billion"])
def test_orders_match_brute_force(name):
    model, exact = pw.CountModel().update(counts=TALLIES[name]), Exact(TALLIES[name])
    p, k = exact.next_pmf(80), np.arange(80)
    forecast = model.predictive()
    assert forecast.pmf(k) == pytest.approx(p, abs=2e-5)
    assert forecast.ccdf(k) == pytest.approx(1 - p.cumsum(), abs=2e-5)
    costs = 10 * np.maximum(k[:, None] - k, 0) @ p + 9 * (exact.mean - k)
    order = pw.decide(forecast, pw.LinearLoss(under=9, over=1))
    assert order.action == costs.argmin()
    assert order.expected_loss == pytest.approx(costs.min(), rel=1e-4)


def test_sums_and_integrals_agree_with_scipy():
    counts, law = pw.BetaNegativeBinomial(size=3, a=6.5, b=9), stats.betanbinom(3, 6.5, 9)
    k = np.arange(60)
    assert counts.pmf(k) == pytest.approx(law.pmf(k), rel=1e-10)
    assert counts.cdf(k) == pytest.approx(law.pmf(k).cumsum(), rel=1e-8)
    assert (counts.mean(), counts.variance()) == pytest.approx((law.mean(), law.var()))
    assert counts.partial_means(7.5)[0] == pytest.approx(np.maximum(7.5 - k, 0) @ law.pmf(k))


def test_ml_predictive_is_the_likeliest_negative_binomial():
    seen = np.array([3, 0, 12, 5, 1, 9, 2, 4])
    best = optimize.brentq(
        lambda r: np.mean(special.digamma(seen + r) - special.digamma(r)) - np.log1p(4.5 / r),
        0.1,
        99,
    )
    forecast = pw.CountModel().update(seen).predictive("ml")
    assert (forecast.mu, forecast.size) == pytest.approx((4.5, best), rel=1e-4)


def test_ml_predictive_is_poisson_without_overdispersion():
    forecast = pw.CountModel().update([[4, 5, 6], [0, 0, 0]]).predictive("ml")
    assert forecast.cdf(3) == pytest.approx([stats.poisson.cdf(3, 5), 1], rel=1e-9)


def test_batches_merges_and_tallies_agree():
    seen = RNG.negative_binomial(2, 1 / (1 + np.geomspace(0.1, 300, 6))[:, None], (6, 20))
    whole = pw.CountModel().update(seen.reshape(2, 3, 20))
    halves = pw.CountModel().update(seen[:, :7]).merge(pw.CountModel().update(seen[:, 7:]))
    for ask in (
        lambda model: model.posterior.interval()[1],
        lambda model: model.estimate("map"),
        lambda model: model.log_evidence,
        lambda model: model.predictive().icdf(0.9),
        lambda model: model.predictive("map").variance(),
    ):
        singles = [ask(pw.CountModel().update(counts=tally(row))) for row in seen]
        assert ask(whole).ravel() == pytest.approx(singles, rel=1e-8)
        assert ask(halves) == pytest.approx(singles, rel=1e-8)


def test_without_data_the_prior_has_no_mean():
    model = pw.CountModel().update(counts={2: [0, 5], 3: [0, 1]})
    assert model.posterior.mean()[0] == model.predictive().variance()[0] == np.inf
    assert model.log_evidence[0] == 0
    s, rate = RNG.exponential(size=200_000), RNG.beta(2.5, 0.5, 200_000)
    assert model.posterior.median()[0] == pytest.approx(np.median((1 / rate - 1) / s**2), rel=0.03)
    with pytest.raises(pw.NoAnswerError) as refusal:
        pw.decide(model.predictive(), pw.AbsoluteLoss())
    assert refusal.value.where.tolist() == [True, False]
    assert pw.CountModel().posterior.median() == pytest.approx(model.posterior.median()[0])


def test_evidence_tells_overdispersed_counts_from_poisson_ones():
    for seen, winner in [(RNG.poisson(6, 300), "poisson"), (RNG.geometric(0.15, 300), "count")]:
        models = {"poisson": pw.PoissonModel(pw.Gamma(1, rate=0.2)), "count": pw.CountModel()}
        weighed = pw.weigh_models({name: model.update(seen) for name, model in models.items()})
        assert weighed.mode() == winner


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"data": [1, 2.5]}, "whole number.*index 1"),
        ({"data": [1, -2]}, "0 or more.*-2"),
        ({"counts": {"many": 3}}, "key of counts"),
        ({"counts": {2: -1}}, r"counts\[2\]"),
        ({"counts": [1, 2]}, "must map each value"),
        ({}, "either raw data"),
    ],
)
def test_bad_input_is_named(given, words):
    with pytest.raises(pw.InputError, match=words):
        pw.CountModel().update(**given)


def test_restaurant_stocking_keeps_its_promise(data):
    earlier, later = defaultdict(list), defaultdict(list)
    with (data / "yaz_demand.csv").open() as file:
        for row in csv.DictReader(file):
            if row["is_closed"] == "0":
                days = earlier if row["date"] < "2015-05-01" else later
                days[row["item"], row["weekday"]].append(int(row["demand"]))
    values = set().union(*earlier.values())
    model = pw.CountModel().update(
        counts={v: [d.count(v) for d in earlier.values()] for v in values}
    )
    loss = pw.LinearLoss(under=9, over=1)
    orders = pw.decide(model.predictive(), loss)
    checked = [later[group] for group in earlier]
    promised = orders.expected_loss @ list(map(len, checked)) / 191
    realised = sum(map(np.sum, map(loss.cost, orders.action, checked, strict=True))) / 191
    assert realised < 93
    assert abs(realised / promised - 1) < 0.2
