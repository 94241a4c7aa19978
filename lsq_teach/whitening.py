"""Dividing out the errors, which section 2.8 calls whitening.

For independent errors, χ² is the sum of the squares of rᵢ/σᵢ, where r = y − λ. For correlated
ones, write V = LLᵀ with a triangular L (the Cholesky factor), which plays the part of σ:

    χ² = rᵀV⁻¹r = |L⁻¹r|².

It works backwards too. If z is independent noise of variance 1, then Lz has the covariance V.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._numerics.covariance import cholesky, named_sources, standard_deviations
from ._numerics.inputs import Array, Covariance
from ._numerics.special import solve_triangular  # a quicker np.linalg.solve


@dataclass(frozen=True)
class Errors:
    """The errors of N measurements. The methods take N numbers, or many columns of them."""

    sigma: Array
    L: Array | None = None  # None if the errors are independent
    sources: dict[str, Array] = field(default_factory=dict)  # the parts of V, by name (chapter 8)
    from_scatter: bool = False  # σ is taken as 1, and estimated after the fit (section 4.6)

    def whiten(self, r: Array) -> Array:
        """L⁻¹r. (Transposing lets numpy divide every column by σ.)"""
        if self.L is None:
            return (r.T / self.sigma).T
        return solve_triangular(self.L, r, lower=True, check_finite=False)

    def weigh(self, white: Array) -> Array:
        """(Lᵀ)⁻¹ times an array that is already whitened. The two steps together make V⁻¹r."""
        if self.L is None:
            return self.whiten(white)
        return solve_triangular(self.L, white, lower=True, trans="T", check_finite=False)

    def colour(self, z: Array) -> Array:
        """Lz for each column of z: the reverse of `whiten`."""
        if self.L is None:
            return np.multiply(z, self.sigma[:, None], order="C")  # that order is quicker to fit
        return self.L @ z

    def rescale(self, chi2: Any, ndf: int) -> tuple[Any, Any]:
        """The factor for all errors, and χ² after it. Only "scatter" has one: √(χ²/ndf)."""
        if not self.from_scatter:
            return 1.0, chi2
        if ndf == 0:
            raise ValueError('sigma="scatter" needs more points than parameters: add points.')
        new_chi2 = np.where(np.isnan(chi2), np.nan, ndf)  # a failed fit stays NaN
        return np.sqrt(chi2 / ndf), new_chi2


def read_errors(sigma: Any, cov: Covariance, N: int) -> Errors:
    """Check the `sigma` or `cov` argument of a fit to N points."""
    if (sigma is None) == (cov is None):
        raise TypeError(
            "Pass exactly one of sigma= (the standard deviation of each y) and cov= (their "
            'covariance matrix). With no error bars, sigma="scatter" estimates one from the data.'
        )
    if cov is not None:
        V, sources = named_sources(cov, N)
        L = cholesky(V)  # np.linalg.cholesky, or a refusal that says why
        return Errors(np.sqrt(V.diagonal()), L, sources)
    if isinstance(sigma, str) and sigma == "scatter":
        return Errors(np.ones(N), from_scatter=True)
    return Errors(standard_deviations(sigma, N))
