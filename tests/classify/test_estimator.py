import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import priorwise as pw

X, Y = load_iris(return_X_y=True)
COSTS = np.array([[0, 9, 9], [1, 0, 20], [1, 3, 0], [0.3, 0.3, 0.3]])


def matrix(actions):
    return pw.LossMatrix({a: dict(enumerate(row)) for a, row in zip(actions, COSTS, strict=True)})


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("method", ["bayes", "map"])
def test_scikit_learn_accepts_it(method):
    results = check_estimator(pw.BayesClassifier(method=method), on_fail=None)
    assert [r["check_name"] for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("actions", [[0, 1, 2, "refer"], [0, 1, 2, -1]])
def test_predict_takes_the_cheapest_action(actions):
    model = pw.BayesClassifier(matrix(actions)).fit(X, Y)
    losses = model.predict_proba(X) @ COSTS.T
    expected = [actions[i] for i in losses.argmin(axis=1)]
    assert model.predict(X).tolist() == expected
    assert actions[-1] in expected
    np.testing.assert_allclose(model.decide(X).expected_loss, losses.min(axis=1), rtol=1e-12)
    assert model.score(X, Y) == np.mean([a == y for a, y in zip(expected, Y, strict=True)])


def test_a_loss_about_a_number_takes_the_causes_as_numbers():
    model = pw.BayesClassifier(pw.SquareLoss()).fit(X, 10 * Y)
    np.testing.assert_allclose(model.predict(X), model.predict_proba(X) @ [0, 10, 20], atol=1e-12)


def test_it_clones_pickles_and_works_in_a_pipeline():
    model = pw.BayesClassifier(matrix([0, 1, 2, "refer"]))
    piped = pickle.loads(pickle.dumps(make_pipeline(StandardScaler(), clone(model)).fit(X, Y)))
    np.testing.assert_allclose(piped.predict_proba(X), model.fit(X, Y).predict_proba(X), atol=1e-12)
    assert pickle.loads(pickle.dumps(model)).predict(X).tolist() == piped.predict(X).tolist()
    search = GridSearchCV(pw.BayesClassifier(), {"method": ["bayes", "map"]}, cv=3).fit(X, Y)
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("classes", [None, ["c", "a", "b"]])
def test_partial_fit_equals_fit(classes):
    names, model = np.array(["c", "a", "b"])[Y], pw.BayesClassifier()
    for rows in np.array_split(np.arange(150), 9):
        model.partial_fit(X[rows], names[rows], classes=classes)
    whole = pw.BayesClassifier().fit(X, names)
    assert model.classes_.tolist() == whole.classes_.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(model.predict_proba(X), whole.predict_proba(X), atol=1e-12)


def test_a_refused_chunk_leaves_the_estimator_as_it_was():
    model = pw.BayesClassifier().fit(X, Y)
    before = model.predict_proba(X)
    with pytest.raises(pw.InputError, match="inf"):
        model.partial_fit([[1, 2, 3, np.inf]], [7])
    np.testing.assert_array_equal(model.predict_proba(X), before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "ml"}, '"bayes" or "map"'),
        ({"loss": 3}, "must be a LossMatrix"),
        ({"loss": pw.LossMatrix({"go": {0: 1, 1: 0}})}, "costs for the cause 2"),
    ],
)
def test_bad_settings_are_refused_by_fit(settings, message):
    with pytest.raises(pw.InputError, match=message):
        pw.BayesClassifier(**settings).fit(X, Y)


def test_german_credit_costs_less_than_rejecting_all(data):
    table = pd.read_csv(data / "german_credit.csv")
    truth = table.pop("outcome")
    loss = pw.LossMatrix({"accept": {"good": 0, "bad": 5}, "reject": {"good": 1, "bad": 0}})
    actions = np.empty(len(truth), object)
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(table, truth):
        model = pw.BayesClassifier(loss).fit(table.iloc[train], truth.iloc[train])
        actions[test] = model.predict(table.iloc[test])
    assert loss.cost(actions, truth).mean() < 0.60
    assert set(cross_val_predict(pw.BayesClassifier(loss), table, truth)) == {"accept", "reject"}


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_five_rows_a_class_beat_naive_bayes(load):
    x, y = load(return_X_y=True)
    losses = []
    for rng in map(np.random.default_rng, range(50)):
        train = np.concatenate([rng.choice(np.flatnonzero(y == k), 5, False) for k in range(3)])
        test = np.setdiff1d(np.arange(len(y)), train)
        models = (m.fit(x[train], y[train]) for m in (pw.BayesClassifier(), GaussianNB()))
        losses.append([log_loss(y[test], m.predict_proba(x[test])) for m in models])
    ours, naive = np.mean(losses, axis=0)
    assert ours < naive
