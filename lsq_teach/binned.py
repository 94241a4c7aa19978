"""Fits to a histogram (chapter 5). Bin i expects λᵢ = n pᵢ(θ), with pᵢ = ∫ f(x; θ) dx over it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._numerics import counting, drawing, sketch
from ._numerics.bins import Bins, integrate
from ._numerics.inputs import Array, vector
from .nonlinear import NonlinearFit
from .whitening import Errors


def least_squares(y: Array, expected: Array) -> Array:
    """LS: χ² = Σ (yᵢ − λᵢ)² / λᵢ."""
    return np.sum((y - expected) ** 2 / expected, axis=0)


def modified_least_squares(y: Array, expected: Array) -> Array:
    """MLS: χ² = Σ (yᵢ − λᵢ)² / yᵢ."""
    return np.sum((y - expected) ** 2 / y, axis=0)


def maximum_likelihood(y: Array, expected: Array) -> Array:
    """ML: χ² = 2 Σ (yᵢ log(yᵢ/λᵢ) − yᵢ + λᵢ), in which an empty bin has y log y = 0."""
    terms = counting.y_log_ratio(y, expected) - (y - expected)
    return 2 * abs(np.sum(terms, axis=0))  # rounding can leave a perfect fit just below 0


METHODS = {"ls": least_squares, "mls": modified_least_squares, "ml": maximum_likelihood}


def fit_histogram(
    counts: ArrayLike,
    edges: ArrayLike,
    start: ArrayLike,
    *,
    pdf: Callable[..., Any] | None = None,
    cdf: Callable[..., Any] | None = None,
    density: Callable[..., Any] | None = None,
    method: str = "ml",
    free_norm: bool = False,
) -> "HistogramFit":
    """Fit the N `counts` between N + 1 `edges`, by the `method` "ls", "mls" or "ml".

    Pass one function f(x, θ₀, θ₁, …), and a `start` for its m parameters. A `pdf` or a `cdf` gives
    only the shape: it is normalised over the histogram, and ndf = N − m − 1. `free_norm` then fits
    a total ν in place of n, as a last parameter that needs no start. A `density` (chapter 8) gives
    entries per unit of x, so λᵢ is its integral, and ndf = N − m. U comes from the curvature of χ².

    >>> def decay(t, tau):
    ...     return np.exp(-t / tau)
    >>> fit = fit_histogram([80, 40, 20, 10], [0, 1, 2, 3, 4], [1.0], pdf=decay)
    >>> fit.theta.round(4), fit.ndf  # the counts halve in each bin, so τ = 1 / log 2
    (array([1.4427]), 2)
    """
    counts, edges = counting.histogram(counts, edges, method)
    start = vector("start", start)
    if free_norm and density is not None:
        raise TypeError("A density sets its own total: omit free_norm.")
    bins = integrate(edges, start, pdf=pdf, cdf=cdf, density=density)
    return HistogramFit(counts, start, bins, method, bool(free_norm))


class HistogramFit(NonlinearFit):
    """A `Fit` that also has `edges`, `method` and `free_norm`. Its predictions are for the bins."""

    def __init__(self, counts: Array, start: Array, bins: Bins, method: str, free_norm: bool):
        self.bins = bins  # integrates f over each bin
        self.model = bins.model
        self.edges = bins.edges
        self.method = method
        self.free_norm = free_norm
        self.n = counts.sum()
        self.fixed_total = bins.shape_only and not free_norm
        start = np.append(start[: bins.m], self.n) if free_norm else start
        found = counting.minimise(self, counts, start)
        sigma = np.sqrt(counts if method == "mls" else found.fitted)
        names = [*self.model.labels, "ν"] if free_norm else self.model.labels
        ndf = len(counts) - len(start)
        if self.fixed_total:  # taking n from the data costs one more
            ndf -= 1
        super().__init__(
            f"Histogram fit by {method.upper()}", names, None, Errors(sigma), found, ndf
        )

    def expected(self, theta: Array) -> Array:
        integrals = self.bins(theta)
        if not self.bins.shape_only:
            return integrals
        total = theta[-1] if self.free_norm else self.n
        return integrals * (total / integrals.sum(axis=0))

    def compare(self, y: Array, expected: Array) -> tuple[Any, Array, Callable[[Array], Array]]:
        """χ², with the residuals and weights that give Gauss–Newton the slope of this χ²."""
        n_ratio = y.sum(axis=0) / self.n if self.fixed_total else 1  # a repeat has its own n
        expected = counting.above_zero(n_ratio * expected, y)
        white, weight = counting.linearised(self.method, y, expected)
        return METHODS[self.method](y, expected), white, partial(np.multiply, n_ratio * weight)

    def experiment(self, theta: Array, truth: Any, sigma: Any, cov: Any, noise: Any) -> Any:
        """A shape is refilled with n entries. The total of a density fluctuates."""
        if sigma is not None or cov is not None:
            raise TypeError("The errors of a histogram follow from its counts: omit sigma and cov.")
        mean = self.expected(theta) if truth is None else truth
        if self.bins.shape_only:
            return drawing.counts(mean, self.n if truth is None else None, noise or "multinomial")
        return drawing.counts(mean, None, noise or "poisson")

    def refit(self, y: Array, start: Array) -> tuple[Array, Array, Array]:
        alone = partial(HistogramFit, bins=self.bins, method=self.method, free_norm=self.free_norm)
        return self.minimum.refit(y, start, alone, self.bins.accurate)

    def profile(self, held: list[int], values: Array) -> Array:
        return counting.profile(self, held, values)  # with finer integrals, if a peak narrows

    def sketch(self, x: Any, log: bool) -> sketch.Sketch:
        return sketch.of_bins(self, "√y" if self.method == "mls" else "√λ")
