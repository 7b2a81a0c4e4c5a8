"""Fit and predict on a million rows, against scikit-learn's nearest models."""

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import priorwise as pw
from benchmarks.harness import Race

ROWS, FEATURES, CAUSES = 1_000_000, 10, 3


def race(name, ours, peer_name, peer, theirs, causes, error=None):
    return Race(
        f"classifier, fit and predict_proba: {name}",
        lambda: pw.BayesClassifier().fit(ours, causes).predict_proba(ours),
        peer_name,
        lambda: peer.fit(theirs, causes).predict_proba(theirs),
        error=error,
    )


def largest_gap(ours, theirs):
    return float(abs(ours - theirs).max())


def races():
    rng = np.random.default_rng(0)
    causes = rng.integers(CAUSES, size=ROWS)
    mixing = np.eye(FEATURES) + 0.1 * rng.normal(size=(FEATURES, FEATURES))
    x = rng.normal(size=(ROWS, FEATURES)) @ mixing + 0.3 * causes[:, None]
    quadratic, numbers = QuadraticDiscriminantAnalysis(), f"1e6 × {FEATURES} numbers"
    yield race(numbers, x, "QuadraticDiscriminantAnalysis", quadratic, x, causes, largest_gap)
    yield race(numbers, x, "GaussianNB (no correlations)", GaussianNB(), x, causes)

    gapped = np.where(rng.random(x.shape) < 0.05, np.nan, x)
    imputing = make_pipeline(SimpleImputer(), quadratic)
    yield race(f"{numbers}, 5% missing", gapped, "SimpleImputer and QDA", imputing, gapped, causes)

    codes = (rng.poisson(2, (ROWS, FEATURES)) + causes[:, None]) % 8
    words = [f"label {code}" for code in range(8)]
    frame = pd.DataFrame(
        {f"x{i}": pd.Categorical.from_codes(column, words) for i, column in enumerate(codes.T)}
    )
    naive, name = CategoricalNB(), f"1e6 × {FEATURES} categories"
    yield race(name, frame, "CategoricalNB on ready codes", naive, codes, causes, largest_gap)

    text = frame.iloc[:, :3].astype(str)
    encoding = make_pipeline(OrdinalEncoder(), naive)
    peer_name = "OrdinalEncoder and CategoricalNB"
    yield race("1e6 × 3 text columns", text, peer_name, encoding, text, causes, largest_gap)
