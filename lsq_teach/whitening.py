"""Step two of every fit: divide out the errors.

Write V = L Lᵀ (Cholesky). Then χ² = rᵀ V⁻¹ r = |L⁻¹ r|², a plain sum of squares of the
*whitened* residuals L⁻¹ r. For independent errors, L⁻¹ r is just rᵢ / σᵢ.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack, solve_triangular

from ._numerics.inputs import Array, finite, require, vector

MAX_CORRELATED_POINTS = 10_000


@dataclass(frozen=True)
class Errors:
    """The errors of N measurements. The methods act on each column of an (N, k) array."""

    sigma: Array
    L: Array | None = None  # None if the errors are independent: no N × N matrix is made
    from_scatter: bool = False  # σ is 1 for now, and is estimated after the fit

    def whiten(self, r: Array) -> Array:
        """L⁻¹ r."""
        if self.L is None:
            return r / self.sigma[:, None]
        return solve_triangular(self.L, r, lower=True, check_finite=False)

    def weigh(self, white: Array) -> Array:
        """L⁻ᵀ times an array that is already whitened. The two steps together make V⁻¹ r."""
        if self.L is None:
            return self.whiten(white)
        return solve_triangular(self.L, white, lower=True, trans="T", check_finite=False)

    def colour(self, z: Array) -> Array:
        """L z, which turns independent noise of variance 1 into noise of covariance V."""
        return np.multiply(z, self.sigma[:, None], order="C") if self.L is None else self.L @ z


def read_errors(sigma: ArrayLike | None, cov: ArrayLike | None, N: int) -> Errors:
    """Check the `sigma` or `cov` argument of a fit to N points."""
    if (sigma is None) == (cov is None):
        raise TypeError(
            "Pass exactly one of sigma= (the standard deviation of each y) and cov= (their "
            'covariance matrix). With no error bars, sigma="scatter" estimates one from the data.'
        )
    if cov is not None:
        return _correlated(cov, N)
    if isinstance(sigma, str | bool):
        if sigma != "scatter":
            raise TypeError(f'sigma is {sigma!r}: pass numbers, or the word "scatter".')
        return Errors(np.ones(N), from_scatter=True)
    values = finite("sigma", sigma)  # type: ignore[arg-type]
    if N > 1 and values.shape == (N, N):
        raise ValueError("sigma is a matrix: pass a covariance matrix as cov=.")
    require(values > 0, "sigma", values, "an error must be positive, so correct or drop the point")
    if values.shape != (N,):
        values = np.full(N, values) if values.ndim == 0 else vector("sigma", values, N)
    return Errors(values)


def _correlated(cov: ArrayLike, N: int) -> Errors:
    if N > MAX_CORRELATED_POINTS:
        raise ValueError(f"cov is limited to {MAX_CORRELATED_POINTS} points, not {N}: use sigma=.")
    V = finite("cov", cov)
    if V.shape != (N, N):
        raise ValueError(
            f"cov has shape {V.shape}: pass a matrix of shape {(N, N)}, or pass standard "
            "deviations as sigma=."
        )
    diagonal = np.eye(N, dtype=bool)
    require(~diagonal | (V > 0), "cov", V, "a variance must be positive")
    sigma = np.sqrt(V.diagonal())
    rho = V / sigma / sigma[:, None]  # tests on correlations do not depend on the units
    require(abs(rho - rho.T) < 1e-8, "cov", V, "not symmetric, so make it equal its mirror entry")
    L, failed = lapack.dpotrf(rho.T, lower=True, clean=True)
    if not failed and L.diagonal().min() > 3e-7:
        L *= sigma[:, None]
        return Errors(sigma, L)

    size = np.where(diagonal, 0, abs(rho))
    require(size < 1 + 1e-12, "cov", V, "a correlation beyond ±1, so check it against ρσᵢσⱼ")
    require(size < 1 - 1e-12, "cov", V, "a correlation of ±1 makes cov singular, so drop one point")
    last = failed - 1 if failed else L.diagonal().argmin()
    if np.linalg.eigvalsh(rho[: last + 1, : last + 1])[0] < -1e-10:
        raise ValueError(
            f"cov is not positive definite: the correlations among points 0 to {last} contradict "
            "each other, as some combination would have a negative variance. Check their signs."
        )
    raise ValueError(f"cov is singular: point {last} is fixed by those before it, so drop it.")
