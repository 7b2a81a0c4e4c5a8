"""What is the truth?"""

from typing import Any

import numpy as np
import polars as pl

from priorwise.beliefs.discrete import is_highest
from priorwise.tables.result import Part, Result
from priorwise.tables.verbs.answering import (
    Subject,
    ask,
    cells,
    labelled,
    limits_of,
    repeated,
    result,
)

_COLUMNS = ("mean", "median", "map", "ml", "sd", "low", "high")


def summary(study: Subject, *, mass: float = 0.95, hdi: bool = False) -> Result:
    """A row for each group; for hypotheses and categories, for each of those too."""
    fit, name = study.fit, study.ledger.recipe.model
    if name == "hypotheses":
        return _of_hypotheses(study)

    def figures(belief: Any) -> tuple[Any, ...]:
        mean, deviation = belief.mean(), belief.standard_deviation()
        mode = np.nan if name == "categorical" else belief.mode()
        return mean, belief.median(), mode, deviation, *limits_of(belief, mass, hdi).values()

    def question(model: Any, _: Any) -> tuple[Any, dict[str, Any]]:
        belief = model.posterior.marginals() if name == "categorical" else model.posterior
        mean, median, mode, *spread = belief.together(figures)
        mode = model.estimate("map") if name == "categorical" else mode
        found = (mean, median, mode, model.estimate("ml"), *spread)
        return belief, dict(zip(_COLUMNS, found, strict=True))

    answers = ask(question, fit)
    if not fit.groups.width:
        answers.required()
    belief, found = answers.value or (None, dict.fromkeys(_COLUMNS, np.nan))
    outcomes = fit.model.labels if name == "categorical" else ()
    each = len(outcomes) or 1
    columns = [
        labelled("outcome", outcomes, fit.size) if each > 1 else pl.DataFrame(),
        repeated(fit.n.to_frame(), each),
        cells(found, answers.members, fit.size, each),
    ]
    parts = [Part(answers.members, belief)] if answers.value else []
    return result("learn", study, columns, answers.notes, parts, mass=mass, hdi=hdi)


def _of_hypotheses(study: Subject) -> Result:
    fit = study.fit
    model, members = fit.model, np.arange(fit.size)
    posterior, log_likelihood = model.posterior, model.log_likelihood()
    has_data = fit.n.to_numpy()[:, None] > 0
    found = {
        "prior": model.prior.p,
        "log_likelihood": log_likelihood,
        "posterior": posterior.p,
        "is_map": is_highest(posterior.log_p),
        "is_ml": is_highest(log_likelihood) & has_data,
    }
    each = len(model.hypotheses)
    table = cells(found, members, fit.size, each)
    is_ml = pl.when(pl.Series(has_data.repeat(each))).then("is_ml")
    columns = [labelled("hypothesis", model.hypotheses, fit.size), table.with_columns(is_ml)]
    return result("learn", study, columns, (), [Part(members, posterior)])
