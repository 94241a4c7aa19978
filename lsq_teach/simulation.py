"""Repeating an experiment many times (chapters 2, 4 and 5): draw y = λ + Lz, refit, and collect."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._numerics import drawing, table
from ._numerics.inputs import Array, Covariance, vector
from .goodness import chi2_tail
from .result import Fit

NOISE = drawing.NOISE  # the distributions of z, by name


def simulate(
    fit: Fit,
    n: int = 1000,
    *,
    seed: int | np.random.Generator | None = None,
    theta: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    cov: Covariance = None,
    noise: str | drawing.Noise | None = None,
) -> "Simulation":
    """Draw n new data sets, and fit each one as `fit` was fitted. A `seed` makes them repeatable.

    Chapter 4 calls their number K. The options change how the data are *drawn*, while the fits
    keep the model and errors of `fit`. So they show what wrong assumptions do to an analysis.

    - `theta` gives the true parameters, or `truth` the true expectation of each y.
    - `sigma` or `cov` gives the true errors.
    - `noise` is the distribution of z: "gaussian", "uniform", "laplace", "skewed", or a function
      ``noise(rng, shape)`` with mean 0 and variance 1. For a histogram, it is "multinomial" (a
      fixed total, the default for a pdf or cdf) or "poisson" (the default for a density).

    >>> import lsq_teach as lsq
    >>> data = lsq.datasets.lecture()
    >>> fit = lsq.fit_polynomial(data.x, data.y, 1, sigma=data.sigma)
    >>> runs = simulate(fit, 100_000, seed=1)
    >>> print(f"{np.mean(runs.chi2 > fit.chi2):.2f} against P = {fit.p_value:.2f}")
    0.26 against P = 0.26
    """
    if not isinstance(fit, Fit):
        raise TypeError(f"fit is {fit!r:.60}: pass the result of a fit.")
    if theta is not None and truth is not None:
        raise TypeError("Pass theta= (the true parameters) or truth= (the true y), not both.")
    m = len(fit.theta)
    n = drawing.within_limits(n, m, len(fit.y))
    theta = fit.theta if theta is None else vector("theta", theta, m, "fit.theta")
    truth = None if truth is None else vector("truth", truth, len(fit.y))

    rng = np.random.default_rng(seed)
    # A row for each experiment. Stored transposed, these are quicker to fill from columns.
    runs = Simulation(np.empty((m, n)).T, np.empty((m, n)).T, np.empty(n), fit)
    with np.errstate(all="ignore"):  # an experiment that fails gets NaN, without a warning
        draw = fit.experiment(theta, truth, sigma, cov, noise)
        for batch in drawing.batches(n, fit.y_errors):  # thousands of experiments at a time
            estimates, errors, chi2 = fit.refit(draw(rng, batch.stop - batch.start), theta)
            scale, runs.chi2[batch] = fit.y_errors.rescale(chi2, fit.ndf)
            runs.theta[batch] = estimates.T
            runs.errors[batch] = (scale * errors).T
    return runs


@dataclass(repr=False, eq=False)
class Simulation(table.ShownAsTable):
    """The fits of n simulated experiments. One that failed, or is undefined, holds NaN."""

    theta: Array  #: The estimates, of shape (n, m).
    errors: Array  #: The errors that each experiment would report, of shape (n, m).
    chi2: Array  #: The minimum of χ², of shape (n,).
    fit: Fit  #: The fit that was repeated.

    @property
    def failed(self) -> NDArray[np.bool_]:
        """Which experiments have no result, such as MLS with an empty bin."""
        return np.isnan(self.chi2)

    @cached_property
    def p_value(self) -> Array:
        """The P-value that each experiment would report."""
        if np.isnan(self.fit.p_value):
            return np.full_like(self.chi2, np.nan)
        return chi2_tail(self.fit.ndf, self.chi2)

    def plot(self, **options: Any) -> Any:
        """Draw the histogram of χ² on the χ² pdf: see `plots.simulated`."""
        from . import plots

        return plots.simulated(self, **options)

    _table = table.of_simulation
