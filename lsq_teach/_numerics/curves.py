"""Two curves that the plots and the demos both draw."""

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, finite
from .special import gammaln, xlogy


def ellipse(centre: ArrayLike, cov: ArrayLike, level: float = 1.0) -> Array:
    """The two coordinates of the curve (θ − centre)ᵀU⁻¹(θ − centre) = level.

    >>> x, y = ellipse([0, 0], [[4, 0], [0, 1]])
    >>> float(x.max().round(2)), float(y.max().round(2))
    (2.0, 1.0)
    """
    angle = np.linspace(0, 2 * np.pi, 121)
    circle = np.sqrt(level) * np.array([np.cos(angle), np.sin(angle)])
    return finite("centre", centre)[:, None] + np.linalg.cholesky(finite("cov", cov)) @ circle


def chi2_density(z: Array, ndf: int) -> Array:
    """The χ² pdf, z^(ndf/2 − 1) e^(−z/2) / (2^(ndf/2) Γ(ndf/2))."""
    return np.exp(xlogy(ndf / 2 - 1, z / 2) - z / 2 - gammaln(ndf / 2)) / 2
