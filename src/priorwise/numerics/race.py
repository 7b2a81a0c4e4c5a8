"""The chance that one Beta variable lies below another, to full relative precision."""

import numpy as np

from priorwise.numerics.arrays import Array, Real, last_axis, where
from priorwise.numerics.kernels import LogitBeta
from priorwise.numerics.quadrature import integrate

_STEPS = np.array([-256.0, -32, -9, -3, 0, 3, 9, 32, 256])


def chance_below(first: LogitBeta, second: LogitBeta) -> Real:
    """P(X < Y), for X and Y of one batch shape with at most one axis.

    The sharper density is integrated against the other's tail. This is the cdf of the
    beta-binomial and beta-negative-binomial, at a cost that does not grow with counts.
    """
    shape = np.broadcast_shapes(first.batch_shape, second.batch_shape)
    swap = _width(second) < _width(first)
    sharp, broad = (
        LogitBeta(where(swap, y.a, x.a), where(swap, y.b, x.b)).broadcast_to(shape).reshape(-1)
        for x, y in ((first, second), (second, first))
    )
    upper = np.broadcast_to(np.logical_not(swap), shape).reshape(-1)
    shift = np.log((sharp.a * broad.b) / (sharp.b * broad.a))
    # A small chance comes from between the two peaks, where the densities' product peaks.
    product = LogitBeta(sharp.a + broad.a, sharp.b + broad.b)
    between = np.log((product.a * sharp.b) / (product.b * sharp.a))
    centre = np.where(upper == (shift > 0), between, 0.0)
    left, right = (np.maximum(_width(sharp), 0.2 / slope) for slope in sharp.shapes)
    steps = np.where(_STEPS < 0, last_axis(left), last_axis(right)) * _STEPS
    edges = steps + last_axis(centre)

    def integrand(t: Array, row: Array, _: Array) -> Array:
        tail = broad[row, None].tail(t + shift[row, None], upper[row, None])
        return np.asarray(np.exp(sharp[row, None].log_density(t)) * tail)

    return np.minimum(integrate(integrand, edges, 1e-9), 1.0).reshape(shape)[()]


def _width(kernel: LogitBeta) -> Real:
    return np.sqrt(1 / kernel.a + 1 / kernel.b)
