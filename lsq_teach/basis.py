"""The columns of a linear fit, measured from the middle of the data (chapter 3).

If x is far from 0, the columns 1, x, x², … are almost parallel, and rounding blurs the little
that tells them apart. Centred columns C = AT span the same models and stay distinct.
"""

from abc import ABC, abstractmethod
from math import comb, frexp
from typing import Any

import numpy as np

from . import accurate
from ._numerics.inputs import Array
from .result import lengths
from .whitening import Errors

# A column that the others can imitate to this relative precision adds nothing but rounding.
PARALLEL = 1e-13


def _weighted_mean(values: Array, V: Errors) -> Any:
    weights = (V.sigma.min() / V.sigma) ** 2
    return weights @ values / weights.sum()


class Basis(ABC):
    """Centred columns, and the way back to the caller's parameters."""

    points: Array

    @abstractmethod
    def columns(self, points: Array) -> Array:
        """C at the given points, with the parameters along the last axis."""

    @abstractmethod
    def exact_columns(self) -> accurate.Pair:
        """C at the data, and what rounding removed from it."""

    @abstractmethod
    def to_theta(self, number: type) -> Array:
        """T, computed in the given kind of number: float, or Fraction to be exact."""

    @abstractmethod
    def undetermined(self, parameters: list[int]) -> str:
        """What to tell the caller if the data cannot determine these parameters."""

    def check_determined(self, R: Array, R_inverse: Array) -> None:
        """Refuse if freeing the others inflates the error of a parameter beyond all meaning."""
        inflation = lengths(R.T) * lengths(R_inverse)
        if not inflation.max() < 1 / PARALLEL:
            raise ValueError(self.undetermined(np.flatnonzero(~(inflation < 1e10)).tolist()))


class Columns(Basis):
    """The caller's own matrix. If it has a column of ones, the others are centred."""

    def __init__(self, A: Array, V: Errors) -> None:
        self.points, self.centre, self.ones = A, np.zeros(A.shape[1]), 0
        for j, first in enumerate(A[0].tolist()):
            if first == 1 and (A[:, j] == 1).all():
                self.centre, self.ones = _weighted_mean(A, V), j
                self.centre[j] = 0
                break

    def columns(self, points: Array) -> Array:
        m = len(self.centre)
        if m == 1 and (points.ndim < 2 or points.shape[-1] != 1):
            points = points[..., None]
        if points.shape[-1:] != (m,):
            raise ValueError(f"x has shape {points.shape}: pass rows of A, each of length {m}.")
        C = np.multiply.outer(-self.centre, points.T[self.ones])
        C += points.T
        return C.T

    def exact_columns(self) -> accurate.Pair:
        return accurate.add(self.points, -self.centre)

    def to_theta(self, number: type) -> Array:
        T = np.eye(len(self.centre), dtype=np.dtype(number))
        T[self.ones] -= [number(c) for c in self.centre.tolist()]
        return T

    def check_determined(self, R: Array, R_inverse: Array) -> None:
        # The caller's columns were rounded before we centred them, so judge those.
        T = self.to_theta(float)
        super().check_determined(R + R[:, self.ones, None] * self.centre, T @ R_inverse)

    def undetermined(self, parameters: list[int]) -> str:
        return (
            f"The data cannot determine every parameter: each of the columns {parameters} of A "
            "is zero or a combination of the others. Remove one, or use fit_polynomial for powers."
        )


class Powers(Basis):
    """The powers of t = (x − centre) / unit, where t lies between −1 and 1."""

    def __init__(self, x: Array, degree: int, V: Errors) -> None:
        self.points, self.m = x, degree + 1
        self.centre = float(_weighted_mean(x, V))
        self.unit = 2.0 ** frexp(abs(x - self.centre).max())[1]  # a power of 2 divides exactly

    def columns(self, points: Array) -> Array:
        t = (points.T - self.centre) / self.unit
        C = np.empty((self.m, *t.shape))
        C[0] = 1
        for k in range(1, self.m):
            C[k] = C[k - 1] * t
        return C.T

    def exact_columns(self) -> accurate.Pair:
        t, rest = accurate.add(self.points, -self.centre)
        return accurate.powers(t / self.unit, rest / self.unit, self.m)

    def to_theta(self, number: type) -> Array:
        """The binomial theorem: Tⱼₖ is the coefficient of xʲ in tᵏ."""
        unit, m = number(self.unit), range(self.m)
        shift = -number(self.centre) / unit
        try:
            T = [[comb(k, j) * shift ** (k - j) / unit**j if k >= j else 0 for k in m] for j in m]
        except ArithmeticError:
            raise ValueError(f"x**{self.m - 1} is beyond a float: use other units for x.") from None
        return np.array(T)

    def check_determined(self, R: Array, R_inverse: Array) -> None:
        # Centring cannot separate values of x that differ only in their rounding.
        blur = max(1, abs(self.centre) / self.unit) if self.m > 1 else 1
        super().check_determined(R, R_inverse * blur)

    def undetermined(self, parameters: list[int]) -> str:
        return (
            f"The data cannot determine a polynomial of degree {self.m - 1}: it needs {self.m} "
            f"well-separated values of x, and x has {len(np.unique(self.points))} distinct ones. "
            "Lower the degree."
        )
