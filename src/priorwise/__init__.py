"""From data to a decision: exact Bayesian learning and the action of least expected loss.

>>> import priorwise as pw
>>> rate = pw.BinomialModel().update(successes=3, trials=10).posterior
>>> pw.decide(rate, pw.AbsoluteLoss())
Decision(action=0.323804, expected_loss=0.105714, tied=False)
"""

import importlib
from typing import TYPE_CHECKING, Any

from priorwise import beliefs, decisions, models
from priorwise.beliefs import *  # noqa: F403
from priorwise.decisions import *  # noqa: F403
from priorwise.errors import InputError, NoAnswerError, PriorwiseError
from priorwise.models import *  # noqa: F403

if TYPE_CHECKING:
    from priorwise.classify import BayesClassifier as BayesClassifier
    from priorwise.report import plot
    from priorwise.tables import Study, learn, load

__version__ = "0.1.0"

__all__ = [
    "InputError",
    "NoAnswerError",
    "PriorwiseError",
    "Study",
    "learn",
    "load",
    "plot",
]
__all__ += beliefs.__all__
__all__ += decisions.__all__
__all__ += models.__all__

# These need Polars, scikit-learn or Altair, so they load on first use.
_HOMES = {
    "BayesClassifier": "classify",
    "Study": "tables",
    "learn": "tables",
    "load": "tables",
    "plot": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'priorwise' has no attribute {name!r}")
    return getattr(importlib.import_module(f"priorwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_HOMES})
