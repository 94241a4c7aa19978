"""The last digits of a linear fit. No idea of the course is here: skip it on a first reading.

Where rounding could show in the estimates, we compute the gradient of χ² with twice the usual
precision and step to where it vanishes. Each number is then a pair: the float nearest to it,
and what that float leaves out.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from ._numerics.inputs import Array
from .whitening import Errors

Pair = tuple[Array, Array]
MANY_POINTS = 20_000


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


def _matmul(M: Array, M_rest: Array, v: Array, v_rest: Array) -> Pair:
    terms, rest = multiply(M, v)
    # Cut every term at a common binary place, so that the upper parts add up exactly.
    grid = np.ldexp(4.0, np.frexp(abs(terms).sum(axis=1, keepdims=True))[1])
    upper = (terms + grid) - grid
    return add(upper.sum(axis=1), (terms - upper + rest).sum(axis=1) + M_rest @ v + M @ v_rest)


def digits_at_risk(
    R: Array, R_inverse: Array, T: Array, phi: Array, theta: Array, chi2: float, N: int, V: Errors
) -> bool:
    """Whether rounding may have reached the 13th digit of a parameter, or the 10th of χ².

    Refinement costs several fits. With many points it is therefore kept for rounding that
    reaches a millionth of the statistical error.
    """
    size, inverse = abs(R), abs(R_inverse)
    signal, misfit = (size @ abs(phi)).sum(), chi2**0.5
    white_rounding = 4e-16 * (signal + misfit * (size @ inverse).max())
    if N > MANY_POINTS:
        return white_rounding > 1e-6 * (misfit / N**0.5 if V.from_scatter else 1)
    rounding = white_rounding * (abs(T) @ inverse.sum(axis=1))
    return white_rounding > 1e-10 * misfit or bool((rounding > 2e-13 * abs(theta)).any())


def refine(
    basis: Any, y: Array, V: Errors, R_inverse: Array, phi: Array
) -> tuple[Array, Array, float]:
    """Improve φ̂ by Newton's method, and return θ̂, φ̂ and χ²."""
    C, C_rest = basis.exact_columns()
    phi_rest = np.zeros_like(phi)
    for _ in range(2):
        model, model_rest = _matmul(C, C_rest, phi, phi_rest)
        r, r_rest = add(y, -model)
        white = V.whiten(np.column_stack(add(r, r_rest - model_rest)))
        downhill, _ = _matmul(C.T, C_rest.T, *V.weigh(white).T)  # CᵀV⁻¹r
        phi, phi_rest = add(phi, phi_rest + R_inverse @ (R_inverse.T @ downhill))
    exact = [Fraction(a) + Fraction(b) for a, b in zip(phi, phi_rest)]
    theta = (basis.to_theta(Fraction) @ np.array(exact)).astype(float)
    return theta, phi, float(white[:, 0] @ white[:, 0])
