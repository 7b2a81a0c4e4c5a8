"""Running a reduction over rows in memory, quickly even with millions of groups."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import polars as pl

from priorwise.tables.reading import source
from priorwise.tables.reading.frames import to_polars

_MANY_GROUPS = 20_000
_SAMPLE = 200_000
_LONG_BATCH = 22_000_000
_PARTS = 64
_ROW_BITS = 1 << 32


def batch_rows(groups: int) -> int:
    """How many rows to gather before reducing them.

    A merge costs as much as reducing several rows a group, so batches grow with the
    groups. They never grow with the length of the input, which keeps memory flat.
    """
    return max(source.PIECE_ROWS, min(32 * groups, _LONG_BATCH), 4 * groups)


def group_count(rows: nw.DataFrame[Any], keys: Sequence[str]) -> int:
    """A quick estimate, on the low side, of the number of groups."""
    table = rows.to_native()
    if not keys or not isinstance(table, pl.DataFrame):
        return 1
    return int(table.select(_hash(keys, seed=0).approx_n_unique()).item())


def aggregated(
    rows: nw.DataFrame[Any], keys: Sequence[str], columns: Sequence[nw.Expr], exact: bool
) -> pl.DataFrame:
    """``exact`` says that only whole numbers are added, so order cannot matter."""
    if not rows.implementation.is_polars():
        return to_polars(rows.group_by(*keys, drop_null_keys=False).agg(columns))
    table = rows.to_polars()
    many = len(rows) > _SAMPLE and group_count(rows.head(_SAMPLE), keys) > _MANY_GROUPS
    if not exact:
        return _in_row_order(_parts(table, keys) if many else [table], keys, columns)
    numbered = all(table[key].dtype.is_numeric() for key in keys)
    if many and not numbered and (found := _by_hash(table, keys, columns)) is not None:
        return found
    return to_polars(rows.lazy().group_by(*keys).agg(columns).collect(engine="streaming"))


def _in_row_order(
    parts: Sequence[pl.DataFrame], keys: Sequence[str], columns: Sequence[nw.Expr]
) -> pl.DataFrame:
    """Reduce each part, to the same digits every time.

    Polars streams plain sums, whatever the engine, and adds them in the order its
    threads finish. Asking for a variance too stops that.
    """
    ordered = nw.col("outcome").var().alias("ordered")
    queries = [
        nw.from_native(part.lazy()).group_by(*keys).agg(*columns, ordered).to_native()
        for part in parts
    ]
    return pl.concat(pl.collect_all(queries, engine="in-memory")).drop("ordered")


def _parts(rows: pl.DataFrame, keys: Sequence[str]) -> list[pl.DataFrame]:
    """The rows of a share of the groups at a time, which fits the cache."""
    share = (_hash(keys, seed=0) % _PARTS).cast(pl.UInt8)
    return rows.with_columns(part=share).partition_by("part", include_key=False)


def _by_hash(
    rows: pl.DataFrame, keys: Sequence[str], columns: Sequence[nw.Expr]
) -> pl.DataFrame | None:
    """Group by a 64-bit hash of the labels, which takes a third of the time.

    Each row also carries a second hash, above its row number. That finds a row with
    each group's labels, and shows if two groups shared a hash: then there is no result.
    """
    row = pl.int_range(pl.len(), dtype=pl.UInt64)
    check = _hash(keys, seed=1) & pl.lit(2**64 - _ROW_BITS, pl.UInt64)
    hashed = rows.lazy().with_columns(code=_hash(keys, seed=0), mark=check | row)
    mark = nw.col("mark")
    query = (
        nw.from_native(hashed).group_by("code").agg(*columns, lowest=mark.min(), highest=mark.max())
    )
    table = to_polars(query.collect(engine="streaming"))
    if (table["lowest"] // _ROW_BITS != table["highest"] // _ROW_BITS).any():
        return None
    labels = rows.select(keys)[table["lowest"] % _ROW_BITS]
    return labels.hstack(table.drop("code", "lowest", "highest"))


def _hash(keys: Sequence[str], seed: int) -> pl.Expr:
    return (pl.struct(keys) if len(keys) > 1 else pl.col(keys[0])).hash(seed)
