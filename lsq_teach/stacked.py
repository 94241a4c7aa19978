"""Linear algebra for thousands of small problems at once, stacked along the last axis."""

import numpy as np

from ._numerics.inputs import Array


def dot(a: Array, b: Array) -> Array:
    """The scalar product along the last axis but one, for each experiment."""
    return np.einsum("...ik,...ik->...k", a, b)


def norm(a: Array) -> Array:
    """The length along the last axis but one, for each experiment."""
    return np.sqrt(dot(a, a))


def qr(columns: Array, r: Array) -> tuple[Array, Array]:
    """R and Qᵀr, by modified Gram–Schmidt. `columns`, of shape (m, N, k), is overwritten with Q."""
    m = len(columns)
    R, projection = np.zeros((m, m, r.shape[-1])), np.empty((m, r.shape[-1]))
    for j, q in enumerate(columns):
        R[j, j] = norm(q)
        q /= np.where(R[j, j] > 0, R[j, j], 1)
        projection[j] = dot(q, r)
        if j + 1 < m:
            R[j, j + 1 :] = dot(q, columns[j + 1 :])
            columns[j + 1 :] -= R[j, j + 1 :, None] * q
            r = r - projection[j] * q
    return R, projection


def inverse(R: Array) -> Array:
    """The inverse of each triangular R, by back substitution."""
    result = np.zeros_like(R)
    for j in reversed(range(len(R))):
        result[j] = -np.einsum("ik,ilk->lk", R[j], result)
        result[j, j] = 1
        result[j] /= R[j, j]
    return result
