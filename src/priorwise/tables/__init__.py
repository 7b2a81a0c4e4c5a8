"""From files and dataframes to studies, and from studies to tables of answers."""

from priorwise.tables import verbs
from priorwise.tables.learning import learn, load, read_study
from priorwise.tables.reading import Reading, read_table
from priorwise.tables.request import Request
from priorwise.tables.result import Part, Result
from priorwise.tables.study import PriorwiseWarning, Study

__all__ = [
    "Part",
    "PriorwiseWarning",
    "Reading",
    "Request",
    "Result",
    "Study",
    "learn",
    "load",
    "read_study",
    "read_table",
    "verbs",
]
