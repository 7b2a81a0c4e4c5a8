"""The recogniser as a scikit-learn estimator."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from priorwise.classify import features
from priorwise.classify.acting import decided, is_plain_error_rate, likeliest, loss_for
from priorwise.classify.recogniser import Recogniser
from priorwise.decisions import Decision, LossMatrix
from priorwise.errors import InputError
from priorwise.models.base import Method
from priorwise.numerics.arrays import Array


class BayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learn p(cause) and p(features | cause), then take the action of least expected loss.

    ``X`` is an array, or a pandas, Polars or PyArrow table whose columns are matched by
    name. Given the cause, numbers are jointly normal, and each column of text, categories
    or booleans is categorical. Missing values are integrated out, and an unseen label is
    no evidence. Constant, repeated and identifier columns count for nothing.

    ``loss`` is a `LossMatrix`, whose actions need not be causes; by default every error
    costs the same. ``method`` is "bayes" to integrate the parameters out, or "map" to
    plug in their likeliest values.

    >>> from priorwise import LossMatrix
    >>> costs = {"pass": {"ok": 0, "bad": 9}, "refer": {"ok": 1, "bad": 1}}
    >>> weights, causes = [[9.9], [10.0], [10.1], [12.0], [13.0]], ["ok"] * 3 + ["bad"] * 2
    >>> BayesClassifier(LossMatrix(costs)).fit(weights, causes).predict([[10], [11.5]]).tolist()
    ['pass', 'refer']
    """

    def __init__(self, loss: Any = None, method: Method = "bayes") -> None:
        self.loss = loss
        self.method = method

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn afresh from the rows of ``X`` and their causes ``y``."""
        return self._learn(Recogniser(), X, y)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from more rows, to the result of one `fit` on all of them.

        Causes and labels may first appear at any time, so ``classes`` is optional.
        """
        known: Recogniser = getattr(self, "recogniser_", Recogniser())
        return self._learn(known if classes is None else known.allowing(classes), X, y)

    def _learn(self, known: Recogniser, X: Any, y: Any) -> Self:
        if y is None:
            raise InputError("BayesClassifier requires y to be passed, but the target y is None.")
        causes = features.keeping_types(y)
        causes = causes if causes.ndim == 1 else column_or_1d(causes, warn=True)
        learned = known.update(_checked(X, least_rows=0 if known.names else 1), causes)
        # A wrong method or loss is refused now, and not at the first prediction.
        learned.prior(self.method)
        loss_for(learned.causes, self.loss)
        self.recogniser_, self.classes_ = learned, learned.causes
        self.n_features_in_ = len(learned.names)
        self.__dict__.pop("feature_names_in_", None)
        if learned.named:
            self.feature_names_in_ = np.array(learned.names, object)
        return self

    def predict_log_proba(self, X: Any) -> Array:
        """The log probability of each of ``classes_``, for each row."""
        check_is_fitted(self)
        return self.recogniser_.probabilities(_checked(X), self.method)[0]

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of ``classes_``, for each row."""
        check_is_fitted(self)
        return self.recogniser_.probabilities(_checked(X), self.method)[1]

    def decide(self, X: Any) -> Decision:
        """Each row's best action, with its expected loss and whether it is tied."""
        check_is_fitted(self)
        loss, _ = loss_for(self.classes_, self.loss)
        return decided(self.recogniser_.posterior(_checked(X), self.method), loss)

    def predict(self, X: Any) -> Array:
        """Each row's action of least expected loss: by default, its likeliest cause."""
        check_is_fitted(self)
        loss, _ = loss_for(self.classes_, self.loss)
        belief = self.recogniser_.posterior(_checked(X), self.method)
        if is_plain_error_rate(loss):
            return np.asarray(self.classes_[likeliest(belief)])
        action = np.asarray(decided(belief, loss).action)
        numeric = isinstance(loss, LossMatrix) and all(isinstance(a, Real) for a in loss.actions)
        return np.array(action.tolist()) if numeric else action

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose action is their cause. Any other action counts as wrong."""
        hits = self.predict(X).astype(object) == np.ravel(np.asarray(y, object))
        return float(np.average(hits, weights=sample_weight))


def _checked(X: Any, least_rows: int = 0) -> Any:
    """A dataframe as it is, and anything else as scikit-learn accepts arrays."""
    if features.is_frame(X):
        return X
    rows = features.keeping_types(X) if isinstance(X, list | tuple) else X
    return check_array(rows, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows)
