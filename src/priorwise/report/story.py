"""An answer in words and cells, ready for a terminal or a page to lay out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from rich.cells import cell_len

from priorwise.report import digits
from priorwise.report.text import label


class Column(NamedTuple):
    name: str
    cells: list[str]
    is_text: bool = False

    @property
    def width(self) -> int:
        return max(map(cell_len, [self.name, *self.cells]))


@dataclass(frozen=True)
class Grid:
    """A table whose ``keys`` name each row. ``hidden`` rows are missing from its middle."""

    keys: list[Column]
    columns: list[Column]
    hidden: int
    title: str
    legend: str

    @property
    def height(self) -> int:
        return len(self.columns[0].cells)


@dataclass(frozen=True)
class Story:
    """``headline`` answers the question. ``answers`` and ``basis`` are {term: text}."""

    headline: str
    advice: Sequence[str]
    grids: Sequence[Grid]
    answers: dict[str, str] = field(default_factory=dict)
    basis: dict[str, str] = field(default_factory=dict)


class Room(NamedTuple):
    """A table of up to ``whole`` rows is shown whole, and a longer one by its ``ends``."""

    whole: int
    ends: int


@dataclass(frozen=True)
class Excerpt:
    """The ``rows`` of a table that there is room for, with their ``positions`` in it."""

    rows: pl.DataFrame
    positions: list[int]
    keys: Sequence[str]
    hidden: int

    @classmethod
    def of(
        cls, table: pl.DataFrame, keys: Sequence[str], room: Room, order: pl.Series | None = None
    ) -> Self:
        """The table's ends. Only a table too long to show whole is put in ``order``."""
        positions = np.arange(table.height)
        if table.height > room.whole:
            positions = positions if order is None else order.to_numpy()
            positions = np.r_[positions[: room.ends], positions[-room.ends :]]
        return cls(table[positions], positions.tolist(), keys, table.height - len(positions))

    def values(self, name: str) -> list[digits.Number]:
        return self.rows[name].cast(pl.Float64).to_list()

    def labels(self, name: str, missing: str | None = None) -> Column:
        cells = [label(missing if value is None else value) for value in self.rows[name]]
        return Column(label(name), cells, is_text=True)

    def flags(self, name: str) -> Column:
        return Column(name, ["yes" if flag else "" for flag in self.rows[name]], is_text=True)

    def amounts(self, name: str, significant: int = digits.SIGNIFICANT) -> Column:
        cells = digits.figures([[value] for value in self.values(name)], None, significant)
        return Column(label(name), [cell for (cell,) in cells])

    def estimates(
        self, names: Sequence[str], spreads: Sequence[digits.Number] | None = None
    ) -> list[Column]:
        """Columns on one scale, fine enough for each row's spread."""
        rows = list(zip(*map(self.values, names), strict=True))
        cells = digits.figures(rows, spreads)
        return [
            self.amounts(name)
            if (self.rows[name] % 1 == 0).all()
            else Column(label(name), [row[i] for row in cells])
            for i, name in enumerate(names)
        ]

    def spreads(self) -> list[digits.Number]:
        """About a standard deviation for each row, from its interval."""
        return [spread_of(row) for row in self.rows.iter_rows(named=True)]

    def chances(self, name: str, error: float = 0.0) -> Column:
        return Column(label(name), digits.chances(self.values(name), error))

    def grid(self, columns: Sequence[Column], legend: str = "", title: str = "") -> Grid:
        keys = [self.labels(key) for key in self.keys]
        return Grid(keys, list(columns), self.hidden, title, legend)


def spread_of(row: Mapping[str, float]) -> digits.Number:
    return None if row["low"] is None else (row["high"] - row["low"]) / 4
