"""Repeating an experiment many times (chapters 2, 4 and 5)."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from ._numerics.inputs import Array, finite, require, vector, whole_number
from ._numerics.table import ShownAsTable, Table, rounded
from .binned import HistogramFit
from .goodness import tail
from .result import Fit
from .whitening import read_errors

MAX_ESTIMATES = 10**8  # experiments × parameters
MAX_MEASUREMENTS = 10**11  # experiments × points
CHUNK = 2**16  # measurements fitted at a time: few enough to stay in the processor's cache

Noise = Callable[[Generator, tuple[int, int]], Array]
NOISE: dict[str, Noise] = {  # each has mean 0 and variance 1
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "uniform": lambda rng, shape: rng.uniform(-(3**0.5), 3**0.5, shape),
    "laplace": lambda rng, shape: rng.laplace(0, 0.5**0.5, shape),
    "skewed": lambda rng, shape: rng.exponential(1, shape) - 1,
}


def simulate(
    fit: Fit,
    n: int = 1000,
    *,
    seed: int | Generator | None = None,
    theta: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    cov: ArrayLike | None = None,
    noise: str | Noise | None = None,
) -> "Simulation":
    """Draw n new data sets y = λ + Lz, where V = LLᵀ, and fit each one as `fit` was fitted.

    The options change how the data are *drawn*. The fits keep the model and the errors of `fit`,
    so they show what happens to an analysis whose assumptions are wrong.

    Parameters
    ----------
    seed
        The same seed gives the same experiments.
    theta
        The true parameters. The default is ``fit.theta``.
    truth
        The true expectation of each y, in place of `theta`. It need not follow the model.
    sigma, cov
        The true errors. The default is those of the fit.
    noise
        The distribution of z: "gaussian" (the default), "uniform", "laplace", "skewed" (an
        exponential), or a function ``noise(rng, shape)`` with mean 0 and variance 1. A histogram is
        refilled with the same number of entries ("multinomial", the default), or with a number that
        fluctuates ("poisson"). With `truth`, that number is its sum.

    Examples
    --------
    >>> import lsq_teach as lsq
    >>> data = lsq.datasets.lecture()
    >>> fit = lsq.fit_polynomial(data.x, data.y, 1, sigma=data.sigma)
    >>> runs = simulate(fit, 100_000, seed=1)
    >>> print(f"{np.mean(runs.chi2 > fit.chi2):.2f} against P = {fit.p_value:.2f}")
    0.26 against P = 0.26
    """
    if not isinstance(fit, Fit):
        raise TypeError(f"fit is {fit!r:.60}: pass the result of a fit.")
    n, N, m = whole_number("n", n, 1), len(fit.y), len(fit.theta)
    most = min(MAX_ESTIMATES // m, MAX_MEASUREMENTS // N)
    if n > most:
        raise ValueError(f"n is {n}: the limit for this fit is {most}, so run several with less.")
    if theta is not None and truth is not None:
        raise TypeError("Pass theta= (the true parameters) or truth= (the true y), not both.")
    start = fit.theta if theta is None else vector("theta", theta, m, "fit.theta")
    with np.errstate(all="ignore"):
        mean = fit.fitted if theta is None else finite("λ(theta)", fit._expected(start[:, None]))
    mean = mean.ravel() if truth is None else vector("truth", truth, N)

    rng, chunk = np.random.default_rng(seed), CHUNK // N
    if isinstance(fit, HistogramFit):
        if sigma is not None or cov is not None:
            raise TypeError("The errors of a histogram follow from its counts: omit sigma and cov.")
        draw = _counts(mean, fit.y.sum() if truth is None else mean.sum(), noise, rng)
        chunk = min(chunk, 8 * CHUNK // fit._bins.points)
    else:
        draw = _measurements(fit, mean, sigma, cov, noise, rng)
    return _run(fit, n, draw, start, max(chunk, 1 if fit._V.L is None else 256))


def _measurements(
    fit: Fit, mean: Array, sigma: Any, cov: Any, noise: str | Noise | None, rng: Generator
) -> Callable[[int], Array]:
    V, scale = fit._V, fit._scale
    if sigma is not None or cov is not None:
        V, scale = read_errors(sigma, cov, len(mean)), 1.0
        if V.from_scatter:
            raise ValueError('sigma is "scatter": pass the true errors as numbers, or omit sigma.')
    if not callable(noise) and noise not in (None, *NOISE):
        raise ValueError(f"noise is {noise!r}: pass a function, or one of {list(NOISE)}.")

    def draw(k: int) -> Array:
        shape = (k, len(mean))
        if callable(noise):
            z = finite("noise(rng, shape)", noise(rng, shape))
            if z.shape != shape:
                raise ValueError(f"noise gave shape {z.shape}: return the shape that it is passed.")
        else:
            z = NOISE[noise or "gaussian"](rng, shape)
        y = V.colour(z.T if scale == 1 else scale * z.T)
        y += mean[:, None]
        return y

    return draw


def _counts(mean: Array, total: float, noise: Any, rng: Generator) -> Callable[[int], Array]:
    require((mean >= 0) & (mean.sum() > 0), "truth", mean, "expected counts must be positive")
    if noise not in (None, "multinomial", "poisson"):
        raise ValueError(f'noise is {noise!r}: a histogram takes "multinomial" or "poisson".')
    p = mean / mean.sum()

    def draw(k: int) -> Array:
        if noise == "poisson":
            return rng.poisson(total * p, (k, len(p))).T.astype(float, order="C")
        return rng.multinomial(round(total), p, k).T.astype(float, order="C")

    return draw


def _run(fit: Fit, n: int, draw: Callable[[int], Array], start: Array, chunk: int) -> "Simulation":
    m = len(start)
    theta, errors, chi2 = np.empty((m, n)), np.empty((m, n)), np.empty(n)
    report_at, reported = time.monotonic() + 3, False
    for first in range(0, n, chunk):
        part = slice(first, min(first + chunk, n))
        batch = fit._refit(draw(part.stop - first), start)
        theta[:, part], errors[:, part], chi2[part] = batch
        if fit._V.from_scatter:  # each experiment estimates its own σ
            errors[:, part] *= np.sqrt(batch.chi2 / fit.ndf)
            chi2[part] = np.where(np.isnan(batch.chi2), np.nan, fit.ndf)
        if time.monotonic() > report_at or (reported and part.stop == n):
            ending = "\n" if part.stop == n else ""
            print(f"\rSimulated {part.stop:,} of {n:,}", end=ending, file=sys.stderr, flush=True)
            report_at, reported = time.monotonic() + 0.5, True
    return Simulation(theta.T, errors.T, chi2, fit)


@dataclass(repr=False, eq=False)
class Simulation(ShownAsTable):
    """The fits of n simulated experiments. One that failed, or is undefined, holds NaN.

    Attributes
    ----------
    theta
        The estimates, of shape (n, m).
    errors
        The errors that each experiment would report, of shape (n, m).
    chi2
        The minimum of χ², of shape (n,).
    fit
        The fit that was repeated.
    """

    theta: Array
    errors: Array
    chi2: Array
    fit: Fit

    @property
    def failed(self) -> NDArray[np.bool_]:
        """Which experiments have no result, such as MLS with an empty bin."""
        return np.isnan(self.chi2)

    @cached_property
    def p_value(self) -> Array:
        """The P-value that each experiment would report."""
        return tail(self.chi2, self.fit.ndf, self.fit._V.from_scatter)

    def plot(self, **options: Any) -> Any:
        """Draw the histogram of χ² on the χ² pdf: see `plots.simulated`."""
        from . import plots

        return plots.simulated(self, **options)

    def _table(self) -> Table:
        good, n = ~self.failed, len(self.chi2)
        count, rows, notes = good.sum(), [["", "mean", "spread", "mean reported error"]], []
        if count > 1:
            for name, theta, errors in zip(
                self.fit.labels, self.theta[good].T, self.errors[good].T
            ):
                spread = theta.std(ddof=1)
                mean = rounded(theta.mean(), spread / count**0.5)
                rows.append([name, mean, f"{spread:.3g}", f"{errors.mean():.3g}"])
            notes.append(f"mean χ² = {self.chi2[good].mean():.2f}, ndf = {self.fit.ndf}")
        if count < n:
            notes.append(f"{n - count} of {n} fits failed or are undefined: they hold NaN")
        return Table(f"{n} simulated experiments", rows, notes)
