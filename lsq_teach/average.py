"""Combining measurements (chapter 6): the linear problem in which A is a column of ones."""

import numpy as np
from numpy.typing import ArrayLike

from ._numerics.inputs import Array, same_order, vector
from .basis import Powers
from .linear import LinearFit
from .whitening import read_errors


def combine(
    y: ArrayLike, *, sigma: ArrayLike | None = None, cov: ArrayLike | None = None
) -> "Average":
    """Average N measurements of one quantity: λ̂ = Σ wᵢyᵢ, with wᵢ = Σⱼ(V⁻¹)ᵢⱼ / Σₖₗ(V⁻¹)ₖₗ.

    `sigma` and `cov` are as in `fit_linear`. Strong correlations can make a weight negative:

    >>> average = combine([10.0, 11.0], cov=[[1.0, 1.6], [1.6, 4.0]])
    >>> round(average.value, 3), round(average.error, 3), average.weights.round(3)
    (9.667, 0.894, array([ 1.333, -0.333]))
    """
    same_order(y=y, sigma=sigma, cov=cov)
    y = vector("y", y)
    V = read_errors(sigma, cov, len(y))
    average = Average(Powers(np.zeros(len(y)), 0, V), y, V)
    average.names = ["λ"]
    return average


class Average(LinearFit):
    """A `Fit` of one constant."""

    title = "Weighted average"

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
        """The weights w, which add up to 1."""
        return self.B[0]
