"""Which hypothesis is true? The working is shown: prior × likelihood, scaled to sum to 1."""

import numpy as np
import polars as pl

from priorwise.report import digits
from priorwise.report.stories import phrases
from priorwise.report.story import Column, Excerpt, Grid, Room, Story
from priorwise.tables import Result
from priorwise.tables.wording import counted


def tell(result: Result, room: Room) -> Story:
    table, grid = result.table, _working(result, room)
    likeliest = table.filter("is_map")
    if result.keys:
        leaders = phrases.tally(likeliest["hypothesis"], "group")
        return Story(f"The likeliest hypothesis is {leaders}.", [], [grid])
    seen, name = int(result.fit.n[0]), phrases.names(likeliest["hypothesis"])
    verdict = f"{name} is the likeliest hypothesis, with"
    if likeliest.height > 1:
        verdict = f"{name} are the likeliest hypotheses, each with"
    when = f"After {counted(seen, 'observation')}" if seen else "Before any data"
    headline = f"{when}, {verdict} probability {digits.percent(likeliest['posterior'][0])}."
    return Story(headline, [], [grid], answers=_answers(result))


def _working(result: Result, room: Room) -> Grid:
    model = result.model
    each = len(model.hypotheses)
    log_posterior = model.posterior.log_p.ravel()
    log_prior = np.broadcast_to(model.prior.log_p, (result.fit.size, each)).ravel()
    order = None if result.keys else pl.Series(np.argsort(-log_posterior, kind="stable"))
    shown = Excerpt.of(result.table, [*result.keys, "hypothesis"], room, order)
    log_likelihood = shown.rows["log_likelihood"].to_numpy()
    logs = {
        "prior": log_prior[shown.positions],
        "likelihood": log_likelihood,
        "prior × likelihood": log_prior[shown.positions] + log_likelihood,
        "posterior": log_posterior[shown.positions],
    }
    marks = [
        " ".join(["MAP"] * is_map + ["ML"] * bool(is_ml))
        for is_map, is_ml in shown.rows.select("is_map", "is_ml").iter_rows()
    ]
    columns = [Column(name, digits.from_logs(values.tolist())) for name, values in logs.items()]
    legend = "The posterior is prior × likelihood, divided by that column's sum"
    if not result.keys:
        legend += f", {digits.from_logs([float(model.log_evidence[0])])[0]}"
    legend += ". The likeliest come first." if shown.hidden and not result.keys else "."
    return shown.grid([*columns, Column("best by", marks, is_text=True)], legend)


def _answers(result: Result) -> dict[str, str]:
    table, model = result.table, result.model
    bayes = "all of them, weighted by the posterior"
    if model.values is not None:
        bayes += f"; their mean value is {digits.figure(float(model.posterior.mean()[0]))}"
    best_fits = phrases.names(table.filter("is_ml")["hypothesis"])
    return {
        "Bayes": bayes,
        "MAP": f"{phrases.names(table.filter('is_map')['hypothesis'])}, for the highest posterior",
        "ML": f"{best_fits}, for the highest likelihood" if best_fits else "none without data",
    }
