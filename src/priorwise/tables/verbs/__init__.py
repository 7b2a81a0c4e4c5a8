"""The questions a study answers. Each takes the study and gives a `Result`."""

from priorwise.tables.verbs.compare import compare
from priorwise.tables.verbs.decide import decide
from priorwise.tables.verbs.plan import plan
from priorwise.tables.verbs.predict import predict
from priorwise.tables.verbs.summary import summary

__all__ = ["compare", "decide", "plan", "predict", "summary"]
