from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from scipy.special import softmax

import priorwise as pw
from priorwise.classify import Recogniser
from priorwise.classify.completion import expected_moments

METHODS = ["bayes", "map"]


def sample(rows=900, features=4, gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    causes = rng.choice(3, rows, p=[0.7, 0.2, 0.1])
    mixing = np.eye(features) + 0.5 * rng.normal(size=(3, features, features))
    x = np.matvec(mixing[causes], rng.normal(size=(rows, features))) + causes[:, None]
    return np.where(rng.random(x.shape) < gaps, np.nan, x), causes


def mixed(rows=900, gaps=0.1):
    x, causes = sample(rows, gaps=gaps)
    rng = np.random.default_rng(1)
    colour = np.array(["red", "green", "blue", None])[(causes + rng.poisson(0.7, rows)) % 4]
    table = pl.DataFrame(x, schema=list("abcd")).with_columns(
        colour=pl.Series(colour.tolist()), ripe=rng.random(rows) < 0.3 + 0.2 * causes
    )
    return table, causes


def p(train, causes, new=None, method="bayes"):
    return Recogniser().update(train, causes).posterior(train if new is None else new, method).p


def by_the_book(x, causes, row, method):
    kept, size, logs = ~np.isnan(row), x.shape[1], []
    for own in (x[causes == cause] for cause in np.unique(causes)):
        n, gap = len(own), own.mean(axis=0) - x.mean(axis=0)
        count, df = 0.01 + n, size + 2 + n
        mean = x.mean(axis=0) + gap * n / count
        scale = np.diag(x.var(axis=0)) + n * np.cov(own.T, ddof=0)
        scale = (scale + 0.01 * n / count * np.outer(gap, gap))[np.ix_(kept, kept)]
        free = df - size + 1
        bayes = stats.multivariate_t(mean[kept], scale * (count + 1) / (count * free), free)
        plug_in = stats.multivariate_normal(mean[kept], scale / (df + size + 2))
        law, share = (bayes, n + 1) if method == "bayes" else (plug_in, n)
        logs.append(np.log(share) + law.logpdf(row[kept]))
    return softmax(logs)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("rows", "features"), [(40, 4), (3000, 4), (30, 70)])
def test_numbers_follow_the_textbook(method, rows, features):
    x, causes = sample(rows, features)
    new = sample(12, features, gaps=0.25, seed=5)[0]
    new = new[~np.isnan(new).all(axis=1)]
    expected = [by_the_book(x, causes, row, method) for row in new]
    np.testing.assert_allclose(p(x, causes, new, method), expected, rtol=1e-8, atol=1e-300)


def test_labels_as_exact_fractions():
    train = [["red", True], ["red", False], ["green", True], [None, True], ["blue", False]]
    causes = ["a", "a", "a", "b", "b"]
    a, b = Fraction(4 * 3 * 3, 7 * 6 * 5), Fraction(3 * 1 * 2, 7 * 4 * 4)
    found = p(train, causes, [["red", True], ["mauve", None], [None, None]])
    np.testing.assert_allclose(found[:, 0], [float(a / (a + b)), 4 / 7, 4 / 7], rtol=1e-14)
    found = p(train, causes, [["red", True], [None, True]], "map")
    np.testing.assert_allclose(found[:, 0], [1, 2 / 3], rtol=1e-14)


def test_map_still_answers_when_it_rules_out_every_cause():
    train, causes = [["x", "u"], ["x", "u"], ["y", "v"], ["y", "w"]], [0, 0, 1, 1]
    np.testing.assert_allclose(p(train, causes, [["x", "v"]], "map"), [[2 / 3, 1 / 3]], rtol=1e-9)


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_units_origins_and_order_change_nothing(gaps):
    x, causes = sample(gaps=gaps)
    x = np.round(x * 1024) / 1024  # so that adding 1e9 is exact
    moved = (x * [1, -1e-100, 1e100, 3] + [1e9, 0, 0, -40])[:, ::-1]
    np.testing.assert_allclose(p(moved, causes), p(x, causes), atol=1e-9)


@pytest.mark.parametrize(("gaps", "method"), [(0, "map"), (0.15, "bayes")])
@pytest.mark.parametrize(
    "extra",
    [
        pl.lit(0.1),
        pl.lit(None, pl.Float64),
        pl.lit("same"),
        pl.when(pl.col("ripe")).then(0.1 + 0.2).otherwise(0.3),
        pl.col("a"),
        pl.col("b") * 1.8 + 32,
        pl.col("a") - 2 * pl.col("c"),
        pl.col("colour").str.to_uppercase(),
        pl.format("row {}", pl.int_range(pl.len())),
    ],
    ids=["constant", "empty", "one label", "rounding", "copy", "units", "total", "respelled", "id"],
)
def test_an_idle_column_changes_nothing(extra, gaps, method):
    table, causes = mixed(gaps=gaps)
    wider = table.with_columns(extra=extra)
    expected = p(table, causes, method=method)
    np.testing.assert_allclose(p(wider, causes, method=method), expected, atol=1e-8)
    assert list(Recogniser().update(wider, causes).unused) == ["extra"]


def test_a_copy_stands_in_for_its_missing_original():
    table, causes = mixed(gaps=0)
    wider = table.with_columns(twin=pl.col("a") * 2, hue=pl.col("colour") + "!")
    gapped = wider.with_columns(pl.when(pl.int_range(pl.len()) % 3 > 0).then("a"))
    found = p(gapped, causes, wider.with_columns(a=None, colour=None))
    np.testing.assert_allclose(found, p(table, causes), atol=1e-9)


def test_chunks_equal_one_pass_when_causes_labels_and_columns_come_late():
    table, causes = mixed(3000)
    order = np.argsort(-causes, kind="stable")
    late = pl.when(pl.int_range(pl.len()) >= 200).then(pl.col("d", "colour"))
    table, causes = table[order].with_columns(late), causes[order]
    pieces = Recogniser().update(table[:1].with_columns(colour=np.nan, d=None), causes[:1])
    for start in range(1, 3000, 170):
        pieces = pieces.update(table[start : start + 170], causes[start : start + 170])
    np.testing.assert_allclose(pieces.posterior(table).p, p(table, causes), atol=1e-9)


def test_statistics_stay_small():
    x, causes = sample(200_000, 3, gaps=0.3)
    assert len(Recogniser().update(x, causes).numbers.sketch.rows) < 1000


def test_filled_moments_maximise_the_fit_to_what_was_seen():
    x = sample(40, 3, gaps=0.35)[0]
    x = x[~np.isnan(x).all(axis=1)]
    model = pw.MultivariateNormalModel(pw.MultivariateNormalModel.weak_prior([0] * 3, [1] * 3))
    mean, covariance = model.having_seen(expected_moments(x, np.ones(len(x)), model)).estimate()

    def misfit(v):
        mu, sigma = v[:3], v[3:].reshape(3, 3) + v[3:].reshape(3, 3).T
        total = np.trace(np.linalg.solve(sigma, np.eye(3) + 0.01 * np.outer(mu, mu)))
        total += np.linalg.slogdet(sigma)[1]
        for row, seen in zip(x - mu, ~np.isnan(x), strict=True):
            corner = sigma[np.ix_(seen, seen)]
            total += row[seen] @ np.linalg.solve(corner, row[seen]) + np.linalg.slogdet(corner)[1]
        return total

    found = np.r_[mean, covariance.ravel() / 2]
    for step in 1e-5 * np.eye(12):
        assert misfit(found) < min(misfit(found + step), misfit(found - step))


def test_gaps_that_depend_on_another_feature_cause_no_bias():
    rng = np.random.default_rng(2)
    causes = rng.integers(2, size=100_000)
    x = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], len(causes))
    x[:, 1] += causes
    x[(x[:, 0] > -1) & (causes == 1), 1] = np.nan  # five rows in six, and the high ones
    found = p(x, causes, [[np.nan, 0.5], [np.nan, 1.5]])[:, 1]
    np.testing.assert_allclose(found, [0.5, 1 / (1 + np.exp(-1))], atol=0.015)


def test_no_complete_row_is_needed():
    x, causes = sample(1500, 12)
    gapped = np.where(np.arange(12) == np.arange(1500)[:, None] % 12, np.nan, x)
    assert abs(p(gapped, causes, x) - p(x, causes)).mean() < 0.01


def test_every_library_gives_the_same_answer():
    table, causes = mixed()
    frame = table.to_pandas()
    forms = [
        frame,
        frame.convert_dtypes(),
        frame.astype(object),
        frame.astype({"colour": "category", "ripe": "category"}),
        frame.to_numpy(),
        table.rows(),
        table.to_arrow(),
        table.lazy(),
        table.cast({"colour": pl.Categorical}),
    ]
    expected = p(table, causes)
    for form in forms:
        np.testing.assert_allclose(p(form, causes, table), expected, atol=1e-9)
        np.testing.assert_allclose(p(table, causes, form), expected, atol=1e-9)


def test_columns_are_matched_by_name_and_keep_their_learned_type():
    table, causes = mixed()
    other = table.select(pl.lit("x").alias("note"), *table.columns[::-1])
    np.testing.assert_array_equal(p(table, causes, other.cast({"ripe": int})), p(table, causes))
    codes = pd.DataFrame({"shop": pd.Categorical([1, 1, 2, 7])})
    assert p(codes, [0, 0, 1, 1], pd.DataFrame({"shop": [1.0]}))[0, 0] == pytest.approx(3 / 4)
    with pytest.raises(pw.InputError, match=r'lacks the feature "colour".*Did you mean "color"'):
        p(table, causes, table.rename({"colour": "color"}))


def test_a_far_outlier_and_no_rows_get_answers():
    x, causes = sample()
    for method in METHODS:
        assert p(x * 1e-90, causes, np.full((1, 4), 1e150), method).sum() == pytest.approx(1)
    assert p(x, causes, x[:0]).shape == (0, 3)


@pytest.mark.parametrize(
    ("train", "causes", "new", "message"),
    [
        ([[1.0], [np.inf]], [0, 1], None, '"0" holds inf at index 1'),
        (
            [[1.0], [2.0]],
            [0, 1],
            [[1], ["tall"]],
            'learned as numbers, but holds "tall" at index 1',
        ),
        ([[1.0], [2.0]], [0, 1], [[1, 2]], "2 features"),
        ([[1.0], [2.0]], [0, 1, 1], None, "2 rows of 1 features, and 3 causes"),
        ([[1.0], [2.0]], ["a", np.nan], None, "a cause in every row.*index 1"),
        ([[1.0], [2.0]], [0.5, 1.0], None, "continuous"),
        ([[1.0], [2.0]], np.array(["a", 1], object), None, "mix text"),
        ([1.0, 2.0], [0, 1], None, "rows of equal length"),
    ],
)
def test_bad_input_is_explained(train, causes, new, message):
    with pytest.raises(pw.InputError, match=message):
        p(train, causes, new)
