"""Combining measurements (chapter 6): the linear problem in which A is a column of ones."""

from numpy.typing import ArrayLike

from ._numerics.design import Powers
from ._numerics.inputs import Array, Covariance, same_order, vector
from .linear import LinearFit
from .whitening import read_errors


def combine(y: ArrayLike, *, sigma: ArrayLike | None = None, cov: Covariance = None) -> "Average":
    """Average N measurements of one quantity: λ̂ = Σ wᵢyᵢ, with wᵢ = Σⱼ(V⁻¹)ᵢⱼ / Σₖₗ(V⁻¹)ₖₗ.

    `sigma` and `cov` are as in `fit_linear`. Strong correlations can make a weight negative:

    >>> average = combine([10.0, 11.0], cov=[[1.0, 1.6], [1.6, 4.0]])
    >>> round(average.value, 3), round(average.error, 3), average.weights.round(3)
    (9.667, 0.894, array([ 1.333, -0.333]))
    """
    same_order(y=y, sigma=sigma, cov=cov)
    y = vector("y", y)
    ones = Powers(None, 0, read_errors(sigma, cov, len(y)))  # x⁰: a column of ones
    return Average(ones, y, "Weighted average", ["λ"])


class Average(LinearFit):
    """A `Fit` of one constant."""

    @property
    def value(self) -> float:
        """The average λ̂."""
        return float(self.theta[0])

    @property
    def error(self) -> float:
        """Its standard deviation, √(wᵀVw)."""
        return float(self.errors[0])

    @property
    def weights(self) -> Array:
        """The weights w, which add up to 1. They are the one row of B."""
        return self.B[0]
