"""Fits to a histogram (chapter 5), in which bin i is expected to hold λᵢ = n pᵢ(θ) entries."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._numerics.inputs import Array, enough_points, numbers, require, vector
from ._numerics.table import subscript
from .bins import FromCdf, FromPdf
from .derivatives import propagate
from .minimise import Comparison, Minimum, minimise
from .model import Model
from .result import Batch, Fit
from .stacked import dot
from .whitening import Errors

Terms = tuple[Array, Array, Array]  # χ², the whitened residuals, and 1/σ for each bin


def least_squares(y: Array, expected: Array) -> Terms:
    """LS: χ² = Σ (y − λ)² / λ.

    The variance moves with θ, so the residuals and weights handed to the search are those that
    give the slope and the curvature of this χ² as a function of log λ.
    """
    ratio = y / expected
    weight = np.sqrt((ratio**2 + 1) / (2 * expected))
    return dot(y - expected, ratio - 1), (ratio**2 - 1) / (2 * weight), weight


def modified_least_squares(y: Array, expected: Array) -> Terms:
    """MLS: χ² = Σ (y − λ)² / y."""
    weight = 1 / np.sqrt(y)
    r = (y - expected) * weight
    return dot(r, r), r, weight


def maximum_likelihood(y: Array, expected: Array) -> Terms:
    """ML: χ² = 2 Σ (y log(y/λ) − y + λ), the Poisson likelihood ratio."""
    weight, excess = 1 / np.sqrt(expected), y - expected
    log_ratio = np.log1p(excess / expected + (y == 0))  # an empty bin has y log y = 0
    return 2 * abs(y * log_ratio - excess).sum(axis=0), excess * weight, weight


METHODS = {"ls": least_squares, "mls": modified_least_squares, "ml": maximum_likelihood}


def fit_histogram(
    counts: ArrayLike,
    edges: ArrayLike,
    start: ArrayLike,
    *,
    pdf: Callable[..., Any] | None = None,
    cdf: Callable[..., Any] | None = None,
    method: str = "ml",
    free_norm: bool = False,
) -> "HistogramFit":
    """Fit λᵢ = n ∫ f(x; θ) dx, taken over bin i, to the counts of a histogram.

    The errors come from the curvature of χ² at its minimum: (U⁻¹)ⱼₖ = ½ ∂²χ²/∂θⱼ∂θₖ.

    Parameters
    ----------
    counts, edges
        The N counts and N + 1 edges, as `np.histogram` returns them.
    start
        First guesses for the m parameters of the shape.
    pdf, cdf
        One of the two, as a function f(x, θ₀, θ₁, …). It is normalised here, over the range of the
        histogram. With `cdf`, the outer edges may be infinite.
    method
        "ls" takes σᵢ² = λᵢ, and "mls" takes σᵢ² = yᵢ. "ml" maximises the likelihood, and its `chi2`
        is the likelihood ratio 2 Σ (yᵢ log(yᵢ/λᵢ) − yᵢ + λᵢ).
    free_norm
        Fit a total ν in place of n, as the last entry of `theta`. It needs no start. Either way,
        ndf = N − m − 1.

    Examples
    --------
    >>> def decay(t, tau):
    ...     return np.exp(-t / tau)
    >>> fit = fit_histogram([80, 40, 20, 10], [0, 1, 2, 3, 4], [1.0], pdf=decay)
    >>> fit.theta.round(4), fit.ndf  # the counts halve in each bin, so τ = 1 / log 2
    (array([1.4427]), 2)
    """
    counts, edges = vector("counts", counts), numbers("edges", edges).ravel()
    start = vector("start", start)
    whole = (counts >= 0) & (counts == np.floor(counts))
    require(whole, "counts", counts, "pass whole numbers of entries, not weights or densities")
    if len(edges) != len(counts) + 1:
        raise ValueError(
            f"edges has length {len(edges)}: pass {len(counts) + 1}, one more than counts."
        )
    require(~np.isnan(edges), "edges", edges, "every edge must be a number")
    require(np.r_[True, edges[1:] > edges[:-1]], "edges", edges, "each must exceed the one before")
    if not counts.any():
        raise ValueError("counts are all 0: check that the edges cover the data.")
    if method not in METHODS:
        raise ValueError(f'method is {method!r}: choose "ls", "mls" or "ml".')
    if method == "mls" and not counts.all():
        raise ValueError(
            f"MLS is undefined, because bin {counts.argmin()} is empty (counts[{counts.argmin()}] "
            'is 0) and its variance would be 0: use method="ml", or merge bins.'
        )
    enough_points(len(counts) - 1, len(start))

    with np.errstate(all="ignore"):
        bins: FromCdf | FromPdf
        if cdf is not None and pdf is None:
            bins = FromCdf(Model("cdf", cdf, edges, start), edges)
        elif pdf is not None and cdf is None:
            require(np.isfinite(edges), "edges", edges, "an infinite edge needs cdf= and not pdf=")
            model = Model("pdf", pdf, (edges[1:] + edges[:-1]) / 2, start)
            bins = FromPdf(model, edges, np.ones(len(counts), dtype=int))
        else:
            raise TypeError("Pass exactly one of pdf= and cdf=, as a function f(x, a, b, …).")
        return HistogramFit(counts, bins, start, method, bool(free_norm))


class HistogramFit(Fit):
    """A `Fit` that also has `edges`, `method` and `free_norm`. Its predictions are for the bins."""

    def __init__(
        self, counts: Array, bins: FromCdf | FromPdf, start: Array, method: str, free_norm: bool
    ) -> None:
        self.edges, self.method, self.free_norm = bins.edges, method, free_norm
        self._n, m = counts.sum(), len(start)
        self._bins = bins.suited_to(start[:, None], self._n)
        self._check_start(counts, start)
        theta = np.append(start, self._n) if free_norm else start
        while True:  # the integration that suited the start may be too coarse at the minimum
            end = self._minimise(counts[:, None], theta)
            theta, root, chi2 = end.single()
            used, self._bins = self._bins, self._bins.suited_to(end.theta[:m], self._n)
            if self._bins is used:
                break
        self._steps, fitted = end.steps, self._expected(end.theta)[:, 0]
        V = Errors(np.sqrt(counts if method == "mls" else fitted))
        super().__init__(counts, V, theta, root, fitted, chi2, len(counts) - m - 1)
        self.title = f"Histogram fit by {method.upper()}"
        names = bins.model.names or [f"θ{subscript(j)}" for j in range(m)]
        self.names = [*names, "ν"] if free_norm else names

    def _check_start(self, counts: Array, start: Array) -> None:
        p = self._bins(start[:, None])[:, 0]
        if np.isnan(p).any():
            F = self._bins.model(self.edges, start[:, None])[:, 0]
            rising = np.isfinite(F) & np.r_[True, F[1:] >= F[:-1]] & (F[-1] != F[0])
            require(rising, "cdf(edges, *start)", F, "a cdf must be finite and must rise")
        if self.method != "mls":
            remedy = "the model expects nothing in this bin, so change the start or the model"
            require((p > 0) | (counts == 0), "counts", counts, remedy)

    def _compare(self, y: Array, expected: Array) -> Comparison:
        """With n fixed, the model gives pᵢ, and each experiment multiplies by its own n."""
        n = 1 if self.free_norm else y.sum(axis=0)
        # An empty bin far out in a tail may expect 0. It then adds nothing to χ².
        chi2, r, weight = METHODS[self.method](y, n * expected + 1e-100 * (y == 0))
        return chi2, r, partial(np.multiply, n * weight)

    def _shape(self, theta: Array) -> Array:
        return theta[-1] * self._bins(theta[:-1]) if self.free_norm else self._bins(theta)

    def _minimise(self, y: Array, start: Array, steps: Array | None = None) -> Minimum:
        end = minimise(self._shape, self._compare, y, start, steps)
        return end.with_curvature(lambda theta: self._compare(y, self._shape(theta))[0])

    def _expected(self, theta: Array) -> Array:
        return self._shape(theta) * (1 if self.free_norm else self._n)

    def _chi2(self, expected: Array) -> Array:
        return self._compare(self.y[:, None], expected / (1 if self.free_norm else self._n))[0]

    @np.errstate(all="ignore")
    def _refit(self, y: Array, start: Array) -> Batch:
        batch = self._minimise(y, start, self._steps).batch()
        m = len(start) - self.free_norm
        doubtful = np.isfinite(batch.chi2) & ~self._bins.accurate(batch.theta[:m], y.sum(axis=0))
        for i in np.flatnonzero(doubtful):  # these need a finer integration, so fit them singly
            guess = batch.theta[:m, i].copy()
            batch.theta[:, i] = batch.errors[:, i] = batch.chi2[i] = np.nan
            with suppress(ValueError):
                fit = HistogramFit(y[:, i], self._bins, guess, self.method, self.free_norm)
                batch.theta[:, i], batch.errors[:, i] = fit.theta, fit.errors
                batch.chi2[i] = fit.chi2
        return batch

    def _predict(self, x: Array | None) -> tuple[Array, Array]:
        if x is not None:
            raise TypeError("A histogram fit predicts the counts in its own bins: pass no x.")
        return propagate(self._expected, self.theta, self._steps[:, 0], self._root)
