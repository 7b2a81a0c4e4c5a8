"""From data to a decision: exact Bayesian learning and the action of least expected loss.

>>> import priorwise as pw
>>> rate = pw.BinomialModel().update(successes=3, trials=10).posterior
>>> pw.decide(rate, pw.AbsoluteLoss())
Decision(action=0.323804, expected_loss=0.105714, tied=False)
"""

import importlib
from typing import TYPE_CHECKING, Any

from priorwise.errors import InputError as InputError
from priorwise.errors import NoAnswerError as NoAnswerError
from priorwise.errors import PriorwiseError as PriorwiseError

__version__ = "0.2.0"

if TYPE_CHECKING:
    from priorwise.beliefs import *  # noqa: F403
    from priorwise.classify import BayesClassifier as BayesClassifier
    from priorwise.decisions import *  # noqa: F403
    from priorwise.models import *  # noqa: F403
    from priorwise.report import plot as plot
    from priorwise.tables import PriorwiseWarning as PriorwiseWarning
    from priorwise.tables import Study as Study
    from priorwise.tables import learn as learn
    from priorwise.tables import load as load
else:
    # Names load on first use, so that `--help` waits for nothing and the mathematics
    # never waits for Polars, scikit-learn or Altair.
    _CORE = ("beliefs", "models", "decisions")
    _HOMES = {
        "BayesClassifier": "classify",
        "PriorwiseWarning": "tables",
        "Study": "tables",
        "learn": "tables",
        "load": "tables",
        "plot": "report",
    }

    def _homes() -> dict[str, str]:
        core = {home: importlib.import_module(f"priorwise.{home}").__all__ for home in _CORE}
        return {name: home for home, names in core.items() for name in names} | _HOMES

    def __getattr__(name: str) -> Any:
        if name == "__all__":  # a star import must work without scikit-learn
            errors = ["InputError", "NoAnswerError", "PriorwiseError"]
            return sorted({*errors, *_homes()} - {"BayesClassifier"})
        home = None if name.startswith("_") else _HOMES.get(name) or _homes().get(name)
        if home is None:
            raise AttributeError(f"module 'priorwise' has no attribute {name!r}")
        found = globals()[name] = getattr(importlib.import_module(f"priorwise.{home}"), name)
        return found

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *_HOMES, "__version__"})
