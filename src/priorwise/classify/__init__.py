"""Recognising the hidden cause of an observation, and acting on it."""

from typing import TYPE_CHECKING, Any

from priorwise.classify.recogniser import Recogniser
from priorwise.classify.verb import Classification, classify_tables

if TYPE_CHECKING:
    from priorwise.classify.estimator import BayesClassifier as BayesClassifier

__all__ = ["Classification", "Recogniser", "classify_tables"]


def __getattr__(name: str) -> Any:
    if name != "BayesClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from priorwise.classify.estimator import BayesClassifier
    except ImportError as error:
        raise ImportError(
            'BayesClassifier needs scikit-learn: pip install "priorwise[sklearn]". '
            "The command `priorwise classify` works without it."
        ) from error
    return BayesClassifier
