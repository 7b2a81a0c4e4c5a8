"""The first observations behind a study, for charts that show the data."""

from contextlib import ExitStack
from typing import Any

import narwhals as nw
import polars as pl

from priorwise.tables.aggregation import Pass
from priorwise.tables.fitting import Fit
from priorwise.tables.gathering import Account
from priorwise.tables.ledger import Recipe
from priorwise.tables.meanings import distinct_outcomes, meanings_of
from priorwise.tables.measuring import Measurer
from priorwise.tables.reading import labels, open_source
from priorwise.tables.reading.frames import to_polars


def first_rows(account: Account, fit: Fit, limit: int) -> pl.DataFrame | None:
    recipe, found = account.whole.recipe, []
    for table in account.tables:
        rows = _first_of(table, recipe, limit)
        if rows is None:
            return None
        found.append(fit.with_members(rows, recipe.columns.keys).drop(recipe.columns.keys))
        if sum(map(len, found)) >= limit:
            break
    if not found:
        return None
    complete = pl.concat(found, how="vertical_relaxed").drop_nulls()
    return complete.select("member", "outcome", "size", "weight").head(limit)


def _first_of(table: Any, recipe: Recipe, limit: int) -> pl.DataFrame | None:
    """None for a database or Spark, whose rows have no order and are never collected."""
    columns, entry = recipe.columns, recipe.entry
    with ExitStack() as files:
        source = open_source(table, list(columns.names.values()), recipe.reading, files)
        if source.check_totals:
            source = Measurer(columns, recipe.reading).without_totals(source)
        reader = Pass(source, columns, entry, recipe.reading)
        piece = next(reader.prepared())
        if isinstance(piece, nw.LazyFrame):
            return None
        roles = list(columns.roles)
        rows = to_polars(piece.select(*columns.keys, *roles).drop_nulls(roles).head(limit))
        if entry.outcomes != "numbers":
            read, places = distinct_outcomes(rows)
            meanings = meanings_of(read, reader, entry, recipe.outcomes)
            rows = rows.with_columns(outcome=recipe.as_outcomes(meanings)[places])
    ones = {role: pl.lit(1.0) for role in ("size", "weight") if role not in roles}
    return rows.with_columns((labels.tidied(rows[key]) for key in columns.keys), **ones)
