import numpy as np
import pytest
from scipy import stats

import priorwise as pw

SCALE = np.array([[2.0, 0.6, 0.1], [0.6, 1.0, -0.3], [0.1, -0.3, 3.0]])
PRIOR = pw.NormalInverseWishart([1, 0, -1], 0.5, 6, SCALE)
ROWS = np.random.default_rng(0).multivariate_normal([2, 1, 0], SCALE, 12)
MODEL = pw.MultivariateNormalModel(PRIOR)


def log_joint(belief, mean, covariance):
    of_mean = stats.multivariate_normal(belief.mu, covariance / belief.count).logpdf(mean)
    return of_mean + stats.invwishart(belief.df, belief.scale).logpdf(covariance)


def test_posterior_and_evidence_obey_bayes_rule():
    model = MODEL.update(ROWS)
    for mean, covariance in [([0, 0, 0], np.eye(3)), ([2, 1, 3], 2 * SCALE)]:
        fit = stats.multivariate_normal(mean, covariance).logpdf(ROWS).sum()
        before, after = (log_joint(b, mean, covariance) for b in (PRIOR, model.posterior))
        assert before + fit == pytest.approx(after + model.log_evidence, rel=1e-12)


def test_the_predictive_is_a_ratio_of_evidences():
    gain = MODEL.update(ROWS).log_evidence - MODEL.update(ROWS[:-1]).log_evidence
    assert MODEL.update(ROWS[:-1]).predictive().logpdf(ROWS[-1]) == pytest.approx(gain, rel=1e-12)


def test_map_is_the_joint_mode_and_ml_the_sample_moments():
    model = MODEL.update(ROWS)
    mean, covariance = model.estimate("map")
    top = log_joint(model.posterior, mean, covariance)
    assert all(log_joint(model.posterior, mean, covariance * c) < top for c in (0.99, 1.01))
    law = stats.multivariate_normal(ROWS.mean(axis=0), np.cov(ROWS.T, ddof=0))
    np.testing.assert_allclose(model.predictive("ml").logpdf(ROWS), law.logpdf(ROWS), rtol=1e-12)
    with pytest.raises(pw.NoAnswerError, match="lie in a plane"):
        MODEL.update(ROWS[:3]).predictive("ml")


def test_rows_totals_merges_and_batches_agree():
    whole = MODEL.update(ROWS).posterior
    totals = MODEL.update(count=12, mean=ROWS.mean(axis=0), covariance=np.cov(ROWS.T))
    merged = MODEL.update(ROWS[0]).merge(MODEL.update(ROWS[1:]))
    member = MODEL.update(np.stack([2 * ROWS, ROWS]))[1]
    for other in (totals, merged, member):
        for name, value in whole.arguments().items():
            np.testing.assert_allclose(getattr(other.posterior, name), value, rtol=1e-12)


def test_a_large_mean_keeps_its_spread():
    rows = 1e9 + np.random.default_rng(1).normal(size=(50_000, 3))
    covariance = MODEL.update(rows[:999]).update(rows[999:]).estimate("ml")[1]
    np.testing.assert_allclose(covariance, np.cov((rows - 1e9).T, ddof=0), atol=1e-8)


@pytest.mark.parametrize("df", [3.5, 1e4, np.inf])
def test_gaps_are_integrated_out(df):
    belief = pw.MultivariateT([df], [1, 0, -1], SCALE)
    seen = np.array([[i & 1, i & 2, i & 4] for i in range(1, 8)], bool)
    table = belief.log_densities(np.where(seen, ROWS[:7], np.nan).T)
    for row, kept, found in zip(ROWS, seen, table[0], strict=False):
        law = stats.multivariate_t(belief.loc[0, kept], SCALE[np.ix_(kept, kept)], df)
        assert found == pytest.approx(law.logpdf(row[kept]), rel=1e-10)
    assert belief.log_densities(np.full((3, 1), np.nan)) == pytest.approx(0, abs=1e-14)


def test_draws_have_the_stated_moments():
    belief = MODEL.update(ROWS).posterior
    law = stats.invwishart(belief.df, belief.scale)
    np.testing.assert_allclose(belief.mean()[1], law.mean(), rtol=1e-12)
    np.testing.assert_allclose(belief.variance()[1], law.var(), rtol=1e-12)
    next_row = belief.of_next()
    draws = [*belief.sample(40_000, rng=0), next_row.sample(40_000, rng=1)]
    means, variances = [*belief.mean(), next_row.mean()], [*belief.variance(), next_row.variance()]
    for sample, mean, variance in zip(draws, means, variances, strict=True):
        assert (abs(sample.mean(axis=0) - mean) < 4 * np.sqrt(variance / 40_000)).all()
        np.testing.assert_allclose(sample.var(axis=0), variance, rtol=0.1)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: MODEL.update([[1, 2]]), "needs 3 numbers"),
        (lambda: MODEL.update([[1, 2, np.nan]]), "finite"),
        (lambda: MODEL.update(count=5, mean=[0, 0, 0], covariance=-SCALE), "eigenvalue"),
        (lambda: pw.MultivariateNormalModel(pw.Normal(0, 1)), "weak_prior"),
        (lambda: pw.NormalInverseWishart([0, 0, 0], 1, 2, SCALE), "above 2"),
        (lambda: pw.MultivariateT(3, [0, 0], [[1, 2], [2, 1]]), "eigenvalue"),
        (lambda: pw.MultivariateT(3, [0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
    ],
)
def test_bad_input_is_explained(attempt, message):
    with pytest.raises(pw.InputError, match=message):
        attempt()
