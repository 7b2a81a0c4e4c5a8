"""A few weighted points that have the same moments as many."""

import numpy as np

from priorwise.numerics.arrays import Array


def gauss_rule(points: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """The Gaussian quadrature of each row's weighted points; its weights sum to 1.

    Lanczos's recurrence gives the Jacobi matrix, whose eigenvalues are the nodes.
    """
    vector = np.sqrt(weights / weights.sum(axis=-1, keepdims=True))
    mean = np.vecdot(vector * vector, points)[..., None]
    centred = points - mean
    jacobi = np.zeros((*vector.shape[:-1], count, count))
    carried: Array | float = 0.0
    for order in range(count):
        ahead = centred * vector - carried
        jacobi[..., order, order] = diagonal = np.vecdot(ahead, vector)
        if order + 1 < count:
            ahead -= diagonal[..., None] * vector
            jacobi[..., order + 1, order] = norm = np.sqrt(np.vecdot(ahead, ahead))
            carried, vector = norm[..., None] * vector, ahead / np.maximum(norm, 1e-300)[..., None]
    nodes, vectors = np.linalg.eigh(jacobi)
    return mean + nodes, np.square(vectors[..., 0, :])
