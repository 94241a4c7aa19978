"""The linear problem, λ = Aθ (chapter 2).

The lecture solves it as θ̂ = (AᵀV⁻¹A)⁻¹AᵀV⁻¹y. Forming AᵀV⁻¹A would throw away half of the
digits, so we whiten A and factorise it as QR, with orthonormal columns in Q and a triangular R.
With b for the whitened y, the same formulas then read

    θ̂ = R⁻¹Qᵀb,    U = R⁻¹R⁻ᵀ,    χ² = |b − QQᵀb|².

The work is done with centred columns C = AT (see ``basis.py``), whose parameters φ give θ = Tφ.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from . import accurate
from ._numerics.inputs import Array, enough_points, finite, same_order, vector
from .basis import Basis, Columns
from .result import Batch, Fit, lengths
from .whitening import Errors, read_errors


def fit_linear(
    A: ArrayLike, y: ArrayLike, *, sigma: ArrayLike | None = None, cov: ArrayLike | None = None
) -> "LinearFit":
    """Fit λ = Aθ, by minimising χ² = (y − Aθ)ᵀV⁻¹(y − Aθ).

    Parameters
    ----------
    A
        The design matrix, Aᵢⱼ = aⱼ(xᵢ), with a row for each point and a column for each parameter.
    y
        The N measurements.
    sigma
        Their standard deviations (a number or N numbers), or "scatter" to estimate one common σ
        from the residuals.
    cov
        Their covariance matrix V, in place of `sigma`. Neither is ever rescaled by χ²/ndf.

    Examples
    --------
    >>> fit = fit_linear([[1, 0], [1, 1], [1, 2]], [1.0, 3.0, 5.0], sigma=0.1)
    >>> fit.theta.round(3), fit.errors.round(3)
    (array([1., 2.]), array([0.091, 0.071]))
    """
    same_order(A=A, y=y, sigma=sigma, cov=cov)
    A, y = finite("A", A), vector("y", y)
    x = A if A.ndim == 1 else None  # a single column is the line θx
    A = A if x is None else x[:, None]
    if A.ndim != 2 or len(A) != len(y) or A.size == 0:
        raise ValueError(
            f"A has shape {A.shape}: it needs a row for each of the {len(y)} points and a column "
            "for each parameter. Build it with np.column_stack."
        )
    enough_points(*A.shape)
    V = read_errors(sigma, cov, len(y))
    fit = LinearFit(Columns(A, V), y, V)
    fit.x = x
    return fit


class LinearFit(Fit):
    """A `Fit` whose estimates are linear in the measurements."""

    title = "Linear fit"

    def __init__(self, basis: Basis, y: Array, V: Errors) -> None:
        self._basis, self._V = basis, V
        self._C = C = basis.columns(basis.points)
        self._T = T = basis.to_theta(float)
        N, m = C.shape

        packed, reflectors, *_ = lapack.dgeqrf(V.whiten(C), overwrite_a=True)
        R = packed[:m] * (np.arange(m)[:, None] <= np.arange(m))
        self._Q = lapack.dorgqr(packed, reflectors, overwrite_a=True)[0]
        self._R_inverse, singular = lapack.dtrtri(R)
        if singular:
            raise ValueError(basis.undetermined([singular - 1]))
        basis.check_determined(R, self._R_inverse)

        phi, minima = self._solve(y[:, None])
        self._phi, chi2 = phi[:, 0], minima[0]
        theta, root = T @ self._phi, T @ self._R_inverse
        if accurate.digits_at_risk(R, self._R_inverse, T, self._phi, theta, chi2, N, V):
            theta, self._phi, chi2 = accurate.refine(basis, y, V, self._R_inverse, self._phi)
        super().__init__(y, V, theta, root, C @ self._phi, chi2, N - m)

    def _solve(self, y: Array) -> tuple[Array, Array]:
        """φ̂ and χ² for each column of y."""
        b = self._V.whiten(y)
        projection = self._Q.T @ b
        b -= self._Q @ projection
        return self._R_inverse @ projection, np.einsum("ik,ik->k", b, b)

    @property
    def B(self) -> Array:
        """The matrix that turns measurements into estimates: θ̂ = By."""
        return self._root @ self._V.weigh(self._Q).T

    def _refit(self, y: Array, start: Array) -> Batch:
        phi, chi2 = self._solve(y)
        return Batch(self._T @ phi, lengths(self._root)[:, None], chi2)

    def _expected(self, theta: Array) -> Array:
        return self.fitted[:, None] + self._C @ np.linalg.solve(self._T, (theta.T - self.theta).T)

    def _predict(self, x: Array | None) -> tuple[Array, Array]:
        C = self._C if x is None else self._basis.columns(x)
        spread = lengths(C.reshape(-1, C.shape[-1]) @ self._R_inverse)
        return np.asarray(C @ self._phi), spread.reshape(C.shape[:-1])
