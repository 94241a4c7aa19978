"""Polynomials (chapter 3): the linear problem with Aᵢⱼ = xᵢʲ."""

from numpy.typing import ArrayLike

from ._numerics.design import Powers
from ._numerics.inputs import Covariance, same_order, vector, whole_number
from .linear import LinearFit
from .whitening import read_errors


def fit_polynomial(
    x: ArrayLike,
    y: ArrayLike,
    degree: int,
    *,
    sigma: ArrayLike | None = None,
    cov: Covariance = None,
) -> LinearFit:
    """Fit λ(x) = θ₀ + θ₁x + θ₂x² + …, so that ``theta[j]`` multiplies ``x**j``.

    A polynomial has `degree` + 1 parameters. `sigma` and `cov` are as in `fit_linear`.

    >>> x, y = [1, 2, 3, 4, 5], [1.58, 2.25, 3.40, 3.15, 4.51]
    >>> fit_polynomial(x, y, 1, sigma=[0.30, 0.20, 0.33, 0.35, 0.40])
    Polynomial of degree 1
        estimate     r with θ₀  r with θ₁
    θ₀  0.93 ± 0.30  1.00       -0.90
    θ₁  0.68 ± 0.10  -0.90      1.00
    χ² = 3.99, ndf = 3, P = 0.263
    """
    same_order(x=x, y=y, sigma=sigma, cov=cov)
    y = vector("y", y)
    x = vector("x", x, len(y))
    degree = whole_number("degree", degree, 0)
    design = Powers(x, degree, read_errors(sigma, cov, len(y)))
    return LinearFit(design, y, f"Polynomial of degree {degree}")
