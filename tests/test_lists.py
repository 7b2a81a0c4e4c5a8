"""Picking from and searching tables, however they lie in memory."""

import numpy as np
import pytest

from priorwise.numerics.lists import count_below, pick

VIEWS = {
    "by row": lambda table: table,
    "by column": np.asfortranarray,
    "mirrored": lambda table: table[..., ::-1].copy()[..., ::-1],
    "every other, upwards": lambda table: table[::-1].repeat(2, axis=0)[::-2],
    "one for all": lambda table: np.broadcast_to(table[0], table.shape),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("shape", [(1500, 1), (1500, 7), (1500, 51), (1200, 300), (40, 30, 65)])
def test_each_member_gets_its_own_entry(view, shape):
    rng = np.random.default_rng(0)
    table = view(np.sort(1.0 * rng.integers(0, 90, shape)))
    index, x = rng.integers(0, shape[-1], shape[:-1]), rng.integers(-1, 91, shape[:-1])
    assert (pick(table, index) == np.take_along_axis(table, index[..., None], -1)[..., 0]).all()
    assert (count_below(table, x, inclusive=True) == (table <= x[..., None]).sum(axis=-1)).all()
    assert (count_below(table, x, inclusive=False) == (table < x[..., None]).sum(axis=-1)).all()
