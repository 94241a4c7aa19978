"""What the plot of a fit shows, as plain numbers."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .inputs import Array, vector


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
        grid = (np.geomspace if log and x.min() > 0 else np.linspace)(x.min(), x.max(), 400)
        with suppress(ValueError):  # a model that uses the whole of x is known only at the data
            line, band = fit.model_at(grid)
            if abs(np.interp(x, grid, line) - fit.fitted).max() > 0.01 * np.ptp(fit.fitted):
                grid = np.unique(np.r_[grid, x, (x[1:] + x[:-1]) / 2])  # it has finer detail
                line, band = fit.model_at(grid)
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
