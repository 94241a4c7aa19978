"""The matrix A of a linear fit, measured from the middle of the data, and the fit's last digits.

If x is far from 0, the columns 1, x, x², … are almost parallel, and rounding hides the little
that tells them apart. Centred columns span the same models and stay distinct.
"""

from collections.abc import Callable
from fractions import Fraction
from math import comb, frexp
from typing import Any

import numpy as np

from . import accurate
from .inputs import Array, enough_points
from .stacked import lengths

PARALLEL = 1e-13  # a column that the others imitate so closely adds nothing but rounding
MAX_DEGREE = 40
MANY_POINTS = 20_000


class Design:
    """The centred matrix `A`, whose parameters η give the caller's as θ = Tη."""

    rows: Callable[[Array], Array]  # A at any points, with the parameters along the last axis
    exact_rows: Callable[[], accurate.Pair]  # A, and what rounding removed from it
    to_theta: Callable[[type], Array]  # T, computed in float, or in Fraction to be exact
    check: Callable[[Array, Array], None]  # refuses R and R⁻¹ if a parameter is undetermined

    def __init__(self, points: Array, x: Array | None, y_errors: Any) -> None:
        self.points = points
        self.x = x
        self.y_errors = y_errors
        self.A = self.rows(points)
        self.T_matrix = self.to_theta(float)

    def invert(self, R: Array) -> Array:
        """R⁻¹, if the data determine every parameter."""
        missing = R.diagonal() == 0
        if np.count_nonzero(missing):
            self.check(np.eye(len(R)), np.diag(missing / PARALLEL**2))
        R_inverse: Any = np.linalg.inv(R)
        self.check(R, R_inverse)
        return R_inverse

    def last_digits(
        self, y: Array, R: Array, R_inverse: Array, eta: Array, chi2: Any
    ) -> tuple[Array, Array, Any]:
        """θ̂, η̂ and χ², refined if rounding may have reached θ̂'s 13th digit or χ²'s 10th.

        That costs several fits. With many points it is kept for a millionth of the errors.
        """
        theta = self.T_matrix @ eta
        size = abs(R)
        inverse = abs(R_inverse)
        misfit = chi2**0.5
        rounding = 4e-16 * ((size @ abs(eta)).sum() + misfit * (size @ inverse).max())
        if len(y) > MANY_POINTS:
            sigma = misfit / len(y) ** 0.5 if self.y_errors.from_scatter else 1
            at_risk = rounding > 1e-6 * sigma
        else:
            of_theta = rounding * (abs(self.T_matrix) @ inverse.sum(axis=1))
            at_risk = rounding > 1e-10 * misfit or (of_theta > 2e-13 * abs(theta)).any()
        return self._refine(y, R_inverse, eta) if at_risk else (theta, eta, chi2)

    def _refine(self, y: Array, R_inverse: Array, eta: Array) -> tuple[Array, Array, float]:
        """Newton's method, with the gradient of χ² in twice the usual precision."""
        A, A_rest = self.exact_rows()
        eta_rest = np.zeros_like(eta)
        for _ in range(2):
            model, model_rest = accurate.matmul(A, A_rest, eta, eta_rest)
            r, r_rest = accurate.add(y, -model)
            white = self.y_errors.whiten(np.column_stack(accurate.add(r, r_rest - model_rest)))
            downhill, _ = accurate.matmul(A.T, A_rest.T, *self.y_errors.weigh(white).T)  # AᵀV⁻¹r
            eta, eta_rest = accurate.add(eta, eta_rest + R_inverse @ (R_inverse.T @ downhill))
        exact = [Fraction(a) + Fraction(b) for a, b in zip(eta, eta_rest)]
        theta = (self.to_theta(Fraction) @ np.array(exact)).astype(float)
        return theta, eta, float(white[:, 0] @ white[:, 0])


def _weighted_mean(values: Array, sigma: Array) -> Any:
    weights = (sigma.min() / sigma) ** 2
    return weights @ values / weights.sum()


class Columns(Design):
    """The caller's own matrix, or x for the line θx. A column of ones centres the others."""

    def __init__(self, given: Array, y_errors: Any) -> None:
        A = given.reshape(len(given), -1)
        enough_points(*A.shape)
        self.centre = np.zeros(A.shape[1])
        self.ones = 0  # which column that is
        for j, first in enumerate(A[0].tolist()):
            if first == 1 and (A[:, j] == 1).all():
                self.ones = j
                self.centre = _weighted_mean(A, y_errors.sigma)
                self.centre[j] = 0
                break
        super().__init__(A, given if given.ndim == 1 else None, y_errors)

    def rows(self, points: Array) -> Array:
        m = len(self.centre)
        if m == 1 and (points.ndim < 2 or points.shape[-1] != 1):
            points = points[..., None]
        if points.shape[-1:] != (m,):
            raise ValueError(f"x has shape {points.shape}: pass rows of A, each of length {m}.")
        columns = np.multiply.outer(-self.centre, points.T[self.ones])
        columns += points.T
        return columns.T

    def exact_rows(self) -> accurate.Pair:
        return accurate.add(self.points, -self.centre)

    def to_theta(self, number: type) -> Array:
        T = np.eye(len(self.centre), dtype=np.dtype(number))
        T[self.ones] -= [number(c) for c in self.centre.tolist()]
        return T

    def check(self, R: Array, R_inverse: Array) -> None:
        # The caller's columns were rounded before we centred them, so judge those.
        uncentred = R + R[:, self.ones, None] * self.centre
        inflation = lengths(uncentred.T) * lengths(self.T_matrix @ R_inverse)
        if not inflation.max() < 1 / PARALLEL:
            raise ValueError(
                "The data cannot determine every parameter: each of the columns "
                f"{np.flatnonzero(~(inflation < 1e10)).tolist()} of A is zero or a combination of "
                "the others. Remove one, or use fit_polynomial for powers."
            )


class Powers(Design):
    """The powers of t = (x − centre) / unit, where t lies between −1 and 1."""

    def __init__(self, x: Array | None, degree: int, y_errors: Any) -> None:
        enough_points(len(y_errors.sigma), degree + 1)
        if degree > MAX_DEGREE:
            raise ValueError(f"degree is {degree}: powers can be told apart up to {MAX_DEGREE}.")
        points = y_errors.sigma if x is None else x  # a constant takes no notice of them
        self.m = degree + 1
        self.centre = float(_weighted_mean(points, y_errors.sigma)) if degree else 0.0
        # A power of 2 divides exactly.
        self.unit = 2.0 ** frexp(abs(points - self.centre).max())[1] if degree else 1.0
        super().__init__(points, x, y_errors)

    def rows(self, points: Array) -> Array:
        columns = np.ones((self.m, *points.T.shape))
        if self.m > 1:
            columns[1] = (points.T - self.centre) / self.unit
        for k in range(2, self.m):
            columns[k] = columns[k - 1] * columns[1]
        return columns.T

    def exact_rows(self) -> accurate.Pair:
        t, rest = accurate.add(self.points, -self.centre)
        return accurate.powers(t / self.unit, rest / self.unit, self.m)

    def to_theta(self, number: type) -> Array:
        """The binomial theorem: Tⱼₖ is the coefficient of xʲ in tᵏ."""
        unit = number(self.unit)
        shift = -number(self.centre) / unit
        m = range(self.m)
        try:
            T = [[comb(k, j) * shift ** (k - j) / unit**j if k >= j else 0 for k in m] for j in m]
        except ArithmeticError:
            raise ValueError(f"x**{self.m - 1} is beyond a float: use other units for x.") from None
        return np.array(T)

    def check(self, R: Array, R_inverse: Array) -> None:
        # Centring cannot separate values of x that differ only in their rounding.
        coarseness = max(1, abs(self.centre) / self.unit)
        if not (lengths(R.T) * lengths(R_inverse)).max() * coarseness < 1 / PARALLEL:
            raise ValueError(
                f"The data cannot determine a polynomial of degree {self.m - 1}: it needs {self.m} "
                f"well-separated values of x, and x has {len(np.unique(self.points))} distinct "
                "ones. Lower the degree."
            )
