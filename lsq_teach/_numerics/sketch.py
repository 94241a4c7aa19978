"""What the plots and the demos show, as plain numbers."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, finite, vector
from .special import gammaln, xlogy


class Sketch(NamedTuple):
    """The data lie at `x`. The fit is `line` ± `band` along `grid`. No bar goes below `floor`."""

    x: Array
    grid: Array
    line: Array
    band: Array
    xlabel: str = "x"
    ylabel: str = "y"
    data_label: str = "data"
    floor: float = -np.inf


def of_points(fit: Any, x: Any, log: bool) -> Sketch:
    """A smooth curve where the model allows one, and otherwise its values at the data."""
    if x is not None:
        x = vector("x", x, len(fit.y))
    elif fit.x is not None and fit.x.ndim == 1:
        x = fit.x
        space = np.geomspace if log and x.min() > 0 else np.linspace
        with suppress(ValueError):  # a model that uses the whole of x is known only at the data
            for points, extra in (400, []), (4000, []), (20_000, np.r_[x, (x[1:] + x[:-1]) / 2]):
                grid = np.union1d(space(x.min(), x.max(), points), extra)
                line, band = fit.model_at(grid)
                if not abs(np.interp(x, grid, line) - fit.fitted).max() > 0.01 * np.ptp(fit.fitted):
                    break  # it has no finer detail
            return Sketch(x, grid, line, band)
    at = np.arange(1.0, len(fit.y) + 1) if x is None else x
    order = np.argsort(at)
    return Sketch(
        at, at[order], fit.fitted[order], fit.band()[order], "measurement" if x is None else "x"
    )


def of_bins(fit: Any, error: str) -> Sketch:
    """Steps. An open-ended bin gets the typical width of the others."""
    inner = fit.edges[np.isfinite(fit.edges)]
    width = np.median(np.diff(inner))
    edges = np.clip(fit.edges, inner[0] - width, inner[-1] + width)
    steps = edges.repeat(2)[1:-1], fit.fitted.repeat(2), fit.band().repeat(2)
    return Sketch(
        (edges[1:] + edges[:-1]) / 2, *steps, "x", "entries per bin", f"counts ± {error}", 0
    )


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
