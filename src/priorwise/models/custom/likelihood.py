"""A user's log likelihood, summed over rows on a grid, in blocks of bounded size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from priorwise.errors import InputError
from priorwise.models.custom.rows import Rows
from priorwise.numerics.arrays import Array, plain, quiet
from priorwise.numerics.batch import brief
from priorwise.numerics.blocks import BLOCK_CELLS
from priorwise.numerics.checks import first_place

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Likelihood:
    """``function`` takes the parameters ``names`` and the columns of ``rows``, by keyword."""

    function: Callable[..., Any]
    names: tuple[str, ...]
    rows: Rows

    @quiet
    def table(self, axes: Sequence[Array]) -> Array:
        """The log likelihood of all rows, at every combination of the parameters' values."""
        table, count = np.zeros([len(axis) for axis in axes]), len(self.rows.counts)
        tile = _tile(table.shape, BLOCK_CELLS // max(min(count, _ROWS_AT_ONCE), 1))
        step = BLOCK_CELLS // math.prod(tile)
        for cells in product(*map(_slices, table.shape, tile, strict=True)):
            values = np.ix_(*(axis[part] for axis, part in zip(axes, cells, strict=True)))
            parameters = {name: v[..., None] for name, v in zip(self.names, values, strict=True)}
            for rows in _slices(count, step):
                table[cells] += self._summed(parameters, rows)
        return table

    def _summed(self, parameters: dict[str, Array], rows: slice) -> Array:
        index: Any = (*[None] * len(parameters), rows)
        arguments = parameters | {name: column[index] for name, column in self.rows.columns.items()}
        terms = self._terms(arguments)
        total = np.asarray(np.einsum("...r,r->...", terms, self.rows.counts[rows]))
        if not total.max() < np.inf:
            _refuse_undefined(terms, arguments)
        return total

    def _terms(self, arguments: dict[str, Array]) -> Array:
        shape = np.broadcast_shapes(*(argument.shape for argument in arguments.values()))
        try:
            terms = np.asarray(self.function(**arguments), float)
            if terms.ndim == len(shape):
                return np.broadcast_to(terms, shape)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The log likelihood failed on arrays: {error}. Write it with NumPy, and "
                "np.where for `if`, or wrap it in np.vectorize."
            ) from error
        raise InputError(
            f"The log likelihood gave shape {terms.shape}, not {shape}. Return a term for each "
            "parameter value and row, and leave the sum over rows to the model."
        )


def _refuse_undefined(terms: Array, arguments: dict[str, Array]) -> None:
    place = first_place(~(terms < np.inf))
    values = {name: np.broadcast_to(a, terms.shape)[place] for name, a in arguments.items()}
    at = ", ".join(f"{name}={brief(plain(value))}" for name, value in values.items())
    raise InputError(
        f"The log likelihood is {'NaN' if np.isnan(terms[place]) else '+inf'} at {at}. Keep the "
        "prior to values where it is defined, return -inf for what is impossible, and write "
        "k·log(p) as scipy.special.xlogy(k, p)."
    )


def _tile(shape: Sequence[int], cells: int) -> list[int]:
    """The sides of a block of at most so many cells, as even as the shape allows."""
    sides = list(shape)
    while math.prod(sides) > cells:
        longest = sides.index(max(sides))
        sides[longest] = -(-sides[longest] // 2)
    return sides


def _slices(size: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, size, step)]
