"""Linear algebra for one small problem, or for thousands stacked along a last axis."""

from typing import Any

import numpy as np

from .inputs import Array


def dot(a: Array, b: Array) -> Any:
    """The scalar product along the first axis."""
    return a.dot(b) if a.ndim == 1 else np.einsum("i...,i...->...", a, b)


def norm(a: Array) -> Any:
    """The length along the first axis."""
    return dot(a, a) ** 0.5


def lengths(rows: Array, axis: int = -1) -> Any:
    """The length of each row, without the overflow that squaring would risk in extreme units."""
    return np.hypot.reduce(rows, axis=axis, initial=0.0)
