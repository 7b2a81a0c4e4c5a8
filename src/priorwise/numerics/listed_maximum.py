"""The largest of several independent variables that each list their values.

Arrays have the axes (contest, rival, value), and each rival's values increase.
"""

import functools
import math

import numpy as np
from numpy.polynomial import legendre

from priorwise.numerics.arrays import Array
from priorwise.numerics.lists import laid_out, running_sum


def listed_losses(values: Array, p: Array) -> Array:
    """E[max] less each rival's mean. The leader's is ∫ F(1 − ∏ others), where no terms cancel."""
    means = np.einsum("ckv,ckv->ck", values - values[:, :1, :1], p)
    order, ranked = _ranking(values)
    steps = _in_order(np.log1p(-_hazards(p)), order)[:, :-1]
    leads = (order // values.shape[-1])[:, :-1] == means.argmax(axis=1)[:, None]
    own, others = (np.where(side, steps, 0.0).cumsum(axis=1) for side in (leads, ~leads))
    regret = np.einsum("cv,cv,cv->c", np.diff(ranked), np.exp(own), np.expm1(others))
    return np.asarray(means.max(axis=1, keepdims=True) - means + regret[:, None])


def listed_wins(values: Array, p: Array, grain: Array) -> Array:
    """Each rival's chance to win. Values within ``grain`` tie, and a tie is split equally."""
    order, ranked = _ranking(values)
    fresh = np.diff(ranked, prepend=np.inf) < -grain.reshape(-1, 1)
    level = _in_place(fresh.cumsum().reshape(order.shape) - 1, order).reshape(values.shape)
    hazards = _hazards(_merged(p, level))
    steps = np.log1p(-_in_order(hazards, order))
    log_none_above = np.cumulative_sum(steps[:, :-1], axis=1, include_initial=True)[fresh]
    return np.asarray((np.exp(log_none_above)[level] * _tie_shares(hazards, level)).sum(axis=-1))


def on_one_list(values: Array, p: Array) -> tuple[Array, Array]:
    """The wins and losses of a few rivals that all list the same distinct values."""
    count = p.shape[1]
    rivals = [laid_out(p[:, rival]) for rival in range(count)]
    below = [running_sum(own) for own in rivals]
    above = [running_sum(own[:, :0:-1])[:, :0:-1] for own in rivals]
    draws, weights = legendre.leggauss((count + 1) // 2)  # which break ties, as in `_tie_shares`
    wins, losses = np.zeros((2, count, len(p)))
    for rival, own in enumerate(rivals):
        others = [other for other in range(count) if other != rival]
        for draw, weight in zip((draws + 1) / 2, weights / 2, strict=True):
            beaten = math.prod(below[j][:, :-1] + draw * rivals[j] for j in others)
            wins[rival] += weight * (own * beaten).sum(axis=1)
        any_above = functools.reduce(lambda x, y: x + y * (1 - x), (above[j] for j in others))
        losses[rival] = (below[rival][:, 1:-1] * any_above * np.diff(values)).sum(axis=1)
    return wins.T, losses.T


def _ranking(values: Array) -> tuple[Array, Array]:
    """Each contest's values from the largest down, and the order that puts them so."""
    flat = values.reshape(len(values), -1)
    order = np.argsort(flat, kind="stable")[:, ::-1]
    return order, _in_order(flat, order)


def _in_order(table: Array, order: Array) -> Array:
    return np.take_along_axis(table.reshape(order.shape), order, axis=1)


def _in_place(ranked: Array, order: Array) -> Array:
    table = np.empty_like(ranked)
    np.put_along_axis(table, order, ranked, axis=1)
    return table


def _hazards(p: Array) -> Array:
    """The chance of each value, given that the rival has none larger."""
    return np.asarray(p / np.maximum(p.cumsum(axis=-1), 5e-324))


def _merged(p: Array, level: Array) -> Array:
    """A rival does not tie with itself: its mass at one level moves to a single value."""
    starts = np.flatnonzero(np.diff(level, prepend=-1))
    merged = np.zeros(p.shape)
    merged.flat[starts] = np.add.reduceat(p.ravel(), starts)
    return merged


def _tie_shares(hazards: Array, level: Array) -> Array:
    """Break ties by a uniform draw s: a value wins if no other at its level draws higher."""
    crowd = np.bincount(level[hazards > 0]).max()
    if crowd == 1:
        return hazards
    shares = np.zeros(hazards.shape)
    for node, weight in zip(*legendre.leggauss((crowd + 1) // 2), strict=True):
        logs = np.log1p(-(node + 1) / 2 * hazards)
        shares += weight / 2 * np.exp(np.bincount(level.ravel(), logs.ravel())[level] - logs)
    return np.asarray(shares * hazards)
