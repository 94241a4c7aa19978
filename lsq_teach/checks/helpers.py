"""Calculations that more than one question file needs."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from .._numerics.inputs import Array


def attempts(most: int = 10_000) -> Iterator[int]:
    """0, 1, 2, … for a loop that draws until its data are suitable. Running out is an error."""
    yield from range(most)
    raise ValueError(f"no suitable data in {most} attempts")


def apart(answers: Sequence[ArrayLike], gap: ArrayLike = 0, *, fraction: float = 0) -> bool:
    """Whether every two answers differ in some entry, by more than `gap` and `fraction` of both.

    >>> apart([1.0, 1.2, 2.0], 0.1), apart([1.0, 1.2, 2.0], fraction=0.2)
    (True, False)
    """
    return all(
        (abs(a - b) > np.maximum(gap, fraction * np.maximum(abs(a), abs(b)))).any()
        for a, b in combinations(map(np.asarray, answers), 2)
    )


def gls(A: Array, y: Array, V: Array) -> tuple[Array, Array, float]:
    """θ̂, U and χ²min of the linear model Aθ, for data with the covariance matrix V."""
    L = np.linalg.cholesky(V)
    A, y = np.linalg.solve(L, A), np.linalg.solve(L, y)
    B = np.linalg.pinv(A)
    return B @ y, B @ B.T, float(np.sum((y - A @ B @ y) ** 2))


def powers(x: ArrayLike, degree: int) -> Array:
    """The matrix A of a polynomial: a row (1, x, x², …) for each x."""
    return np.vander(np.atleast_1d(x).astype(float), degree + 1, increasing=True)


def diagonal(V: Array) -> Array:
    """A covariance matrix without its correlations."""
    return np.diag(np.diag(V))
