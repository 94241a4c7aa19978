"""The linear problem, λ = Aθ (chapter 2).

The lecture solves it as θ̂ = (AᵀV⁻¹A)⁻¹AᵀV⁻¹y = By. As in section 2.8, we whiten A and y, and
factorise the whitened A as QR. With ỹ for the whitened y, the same results then read

    θ̂ = R⁻¹Qᵀỹ,    U = R⁻¹(R⁻¹)ᵀ,    χ² = |ỹ − QQᵀỹ|².

To save digits, we first move the origin to the middle of the data (section 3.4). The fit then finds
the parameters η that belong to that origin, and θ = Tη. On a first reading, take T to be the
identity, and stop after `B`. `whiten` and `weigh` are in ``whitening.py``.
"""

import numpy as np
from numpy.typing import ArrayLike

from ._numerics.design import Columns, Design
from ._numerics.inputs import Array, Covariance, design_matrix, same_order, vector
from ._numerics.stacked import dot, lengths
from .result import Fit
from .whitening import read_errors


def fit_linear(
    A: ArrayLike, y: ArrayLike, *, sigma: ArrayLike | None = None, cov: Covariance = None
) -> "LinearFit":
    """Fit λ = Aθ, by minimising χ² = (y − Aθ)ᵀV⁻¹(y − Aθ).

    A has a row for each point and a column for each parameter: Aᵢⱼ = aⱼ(xᵢ). Pass the errors of
    y as `sigma` (one number, N numbers, or "scatter" to estimate one σ from the residuals), or as
    `cov` (the matrix V, or a dict of named matrices that add up to V).

    >>> fit = fit_linear([[1, 0], [1, 1], [1, 2]], [1.0, 3.0, 5.0], sigma=0.1)
    >>> fit.theta.round(3), fit.errors.round(3)
    (array([1., 2.]), array([0.091, 0.071]))
    """
    same_order(A=A, y=y, sigma=sigma, cov=cov)  # refuses pandas columns whose rows differ
    y = vector("y", y)
    A = design_matrix(A, len(y))
    design = Columns(A, read_errors(sigma, cov, len(y)))  # A for the new origin, with its T
    return LinearFit(design, y, "Linear fit")


class LinearFit(Fit):
    """A `Fit` whose estimates are linear in the measurements."""

    def __init__(self, design: Design, y: Array, title: str, names: list[str] | None = None):
        self._design = design
        self.y_errors = design.y_errors
        self._Q, R = np.linalg.qr(self.y_errors.whiten(design.A))
        self._R_inverse = design.invert(R)  # np.linalg.inv, or a refusal that says why
        projection, chi2 = self._project(y)
        eta = self._R_inverse @ projection
        # θ = Tη, polished if rounding has cost it any digits
        theta, self._eta, chi2 = design.last_digits(y, R, self._R_inverse, eta, chi2)
        self._U_root = design.T_matrix @ self._R_inverse
        super().__init__(
            title, names, design.x, y, self.y_errors, ndf=len(y) - len(theta),
            theta=theta, U_root=self._U_root, fitted=design.A @ self._eta, chi2=chi2,
        )  # fmt: skip

    def _project(self, y: Array) -> tuple[Array, Array]:
        """Qᵀỹ and χ²min, for one y or for each column of many."""
        white = self.y_errors.whiten(y)
        projection = self._Q.T @ white
        white -= self._Q @ projection  # what is left are the whitened residuals
        return projection, dot(white, white)  # a sum of squares for each column

    @property
    def B(self) -> Array:
        """The matrix that turns measurements into estimates: θ̂ = By, with B = TR⁻¹QᵀL⁻¹."""
        return self._U_root @ self.y_errors.weigh(self._Q).T

    def expected(self, theta: Array) -> Array:
        """Aθ, measured from the fit to save digits. Transposing lets θ have many columns."""
        change_of_eta = np.linalg.solve(self._design.T_matrix, (theta.T - self.theta).T)
        return (self.fitted + (self._design.A @ change_of_eta).T).T

    def model_at(self, x: Array | None) -> tuple[Array, Array]:
        a = self._design.A if x is None else self._design.rows(x)
        return a @ self._eta, self.scale * lengths(a @ self._R_inverse)  # √(aᵀUa)

    def refit(self, y: Array, start: Array) -> tuple[Array, Array, Array]:
        projection, chi2 = self._project(y)
        return self._U_root @ projection, lengths(self._U_root)[:, None], chi2

    def profile(self, held: list[int], values: Array) -> Array:
        """χ² is exactly quadratic, so it rises by dᵀU⁻¹d, with U cut down to those held."""
        d = (values.T - self.theta[held]).T
        _, R = np.linalg.qr(self.U_root[held].T)  # that part of U is RᵀR, without forming it
        white = np.linalg.solve(R.T, d)
        return dot(white, white)
