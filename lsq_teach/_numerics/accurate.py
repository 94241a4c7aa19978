"""Arithmetic with twice the usual precision, for the last digits of a linear fit.

Each number is a pair: the float nearest to it, and what that float leaves out.
"""

from typing import Any

import numpy as np

from .inputs import Array

Pair = tuple[Array, Array]


def add(a: Any, b: Any) -> Pair:
    """a + b exactly (Knuth's two-sum)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(a: Array) -> Pair:
    big = a * (2.0**27 + 1)
    high = big - (big - a)
    return high, a - high


def multiply(a: Array, b: Array) -> Pair:
    """a × b exactly (Dekker's product): products of 26-bit halves need no rounding."""
    (a1, a2), (b1, b2), product = _halves(a), _halves(b), a * b
    return product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2


def powers(t: Array, t_rest: Array, m: int) -> Pair:
    """The columns 1, t, t², …, with their rounding carried along."""
    high, rest = np.ones((m, len(t))), np.zeros((m, len(t)))
    for k in range(1, m):
        high[k], rest[k] = multiply(high[k - 1], t)
        rest[k] += rest[k - 1] * t + high[k - 1] * t_rest
    return high.T, rest.T


def matmul(M: Array, M_rest: Array, v: Array, v_rest: Array) -> Pair:
    """A matrix times a vector."""
    terms, rest = multiply(M, v)
    # Cut every term at a common binary place, so that the upper parts add up exactly.
    grid = np.ldexp(4.0, np.frexp(abs(terms).sum(axis=1, keepdims=True))[1])
    upper = (terms + grid) - grid
    return add(upper.sum(axis=1), (terms - upper + rest).sum(axis=1) + M_rest @ v + M @ v_rest)
