"""The standard figures of the course.

Each function draws on the Axes `ax`, or on a new figure, and returns the Axes for you to add to.
"""

from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython import get_ipython
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy.special import chdtri, gammaln, xlogy

from ._numerics.inputs import Array, finite, vector
from .result import Fit
from .simulation import Simulation
from .style import DATA, FIT, GUIDE, MARK, METHOD, RC, RIVAL, SIMULATED, THIRD, TRUTH

__all__ = ["DATA", "FIT", "GUIDE", "MARK", "METHOD", "RIVAL", "SIMULATED", "THIRD", "TRUTH"]
__all__ += ["contour", "data", "ellipse", "fit", "histogram", "parabola", "simulated"]
__all__ += ["chi2_density", "show", "use_style"]

MANY_POINTS = 2000  # beyond this, error bars would only paint over each other


def use_style() -> None:
    """Give all later matplotlib figures the course's colours and large type.

    >>> with plt.rc_context():
    ...     use_style()
    """
    plt.switch_backend(plt.get_backend())  # loading Jupyter's backend can reset the style
    plt.rcParams.update(RC)


def picture(figure: Figure, description: str) -> None:
    """Display a figure in a notebook, with a description for readers who cannot see it."""
    png = BytesIO()
    figure.savefig(png, format="png", dpi=120, bbox_inches="tight", metadata={"Software": None})
    width = int.from_bytes(png.getvalue()[16:20]) * 3 // 4
    bundle = {"image/png": png.getvalue(), "text/plain": description}
    display(bundle, metadata={"image/png": {"alt": description, "width": width}}, raw=True)


def show(description: str) -> None:
    """Display the current figure and close it. `description` is its text alternative.

    >>> ax = data([1, 2], [3, 5], 0.5)
    >>> show("Two points with error bars.")
    """
    if get_ipython():
        picture(plt.gcf(), description)
    elif plt.get_backend().lower() != "agg":  # a script with a screen
        plt.show()
    plt.close()


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots()[1] if ax is None else ax


def data(
    x: ArrayLike,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    xlabel: str = "x",
    ylabel: str = "y",
    label: str | None = None,
) -> Axes:
    """Draw measurements with their error bars.

    >>> data([1, 2, 3], [2.0, 4.1, 5.9], 0.2, xlabel="time (s)").get_xlabel()
    'time (s)'
    """
    ax, few = _axes(ax), np.size(y) <= MANY_POINTS
    bars = sigma if few else None
    style: Any = {"ms": 6, "lw": 1.5} if np.size(y) < 50 else {"ms": 3, "lw": 0.7, "alpha": 0.5}
    ax.errorbar(x, y, bars, fmt="o" if few else ",", color=DATA, label=label, **style)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def fit(
    result: Fit,
    *,
    x: ArrayLike | None = None,
    ax: Axes | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    color: str = FIT,
) -> Axes:
    """Draw the data and the fit with its ±1σ band. A new figure also gets the pulls, below.

    After `fit_linear`, pass `x` to say where the points lie.

    >>> import lsq_teach as lsq
    >>> ax = fit(lsq.fit_polynomial([1, 2, 3], [2.0, 4.1, 5.9], 1, sigma=0.2))
    >>> len(ax.figure.axes)
    2
    """
    below, edges = None, getattr(result, "edges", None)
    if ax is None:
        _, (ax, below) = plt.subplots(2, sharex=True, height_ratios=[3, 1], figsize=(7.5, 4.4))
    curve = x is None and result.x is not None and result.x.ndim == 1
    if edges is not None:
        edges = _drawable(edges)
        at = (edges[1:] + edges[:-1]) / 2
        line, band = result.fitted, result.band()
        ax.stairs(line + band, edges, baseline=line - band, fill=True, color=color, alpha=0.25)
        ax.stairs(line, edges, baseline=None, color=color, lw=2, label="fit")
    else:
        if curve:
            at = np.asarray(result.x)
            grid = np.linspace(at.min(), at.max(), 400)
            line, band = result.predict(grid), result.band(grid)
        else:
            at = np.arange(1.0, len(result.y) + 1) if x is None else vector("x", x, len(result.y))
            order = np.argsort(at)
            grid, line, band = at[order], result.fitted[order], result.band()[order]
            xlabel = xlabel or ("measurement" if x is None else "x")
            if x is None:
                ax.locator_params(axis="x", integer=True)
        ax.fill_between(grid, line - band, line + band, color=color, alpha=0.25, lw=0)
        ax.plot(grid, line, color=color, label="fit ± 1σ", zorder=3 if len(at) >= 50 else 2)
    ylabel = ylabel or ("y" if edges is None else "entries per bin")
    data(at, result.y, result.sigma, ax=ax, xlabel=xlabel or "x", ylabel=ylabel, label="data")
    ax.legend(loc="best" if len(at) <= MANY_POINTS else "upper left")
    if below is not None:
        below.axhspan(-1, 1, color=GUIDE, alpha=0.15, lw=0)
        below.axhline(0, color=color, lw=1)
        data(at, result.pulls, ax=below, xlabel=ax.get_xlabel(), ylabel="pull")
        reach = max(2.5, 1.3 * abs(result.pulls).max())
        below.set_ylim(-reach, reach)
        ax.set_xlabel("")
        ax.figure.align_ylabels()
    return ax


def _drawable(edges: Array) -> Array:
    """Give an open-ended bin the typical width of the others."""
    inner = edges[np.isfinite(edges)]
    width = np.median(np.diff(inner))
    return np.clip(edges, inner[0] - width, inner[-1] + width)


def _parameters(result: Fit, m: int, name: str) -> None:
    if len(result.theta) != m:
        raise ValueError(f"The fit has {len(result.theta)} parameters: a {name} needs exactly {m}.")


def parabola(result: Fit, *, ax: Axes | None = None) -> Axes:
    """Draw χ²(θ) for a one-parameter fit, with χ²min + 1 and the errors that it marks.

    >>> import lsq_teach as lsq
    >>> parabola(lsq.combine([1.0, 2.0], sigma=0.5)).get_ylabel()
    'χ²'
    """
    _parameters(result, 1, "parabola")
    ax, best, error, least = _axes(ax), result.theta[0], result.errors[0], result.chi2
    theta = best + error * np.linspace(-2.2, 2.2, 200)
    ax.plot(theta, result.chi2_at(theta[:, None]), color=FIT)
    ax.axhline(least + 1, color=GUIDE, ls="--", lw=1.2, label="χ²ₘᵢₙ + 1")
    ax.vlines([best - error, best + error], least - 0.5, least + 1, color=MARK, label="± 1σ")
    ax.plot(best, least, "o", color=FIT)
    ax.set(xlabel=result.labels[0], ylabel="χ²", ylim=(least - 0.5, least + 4.5))
    ax.legend(loc="upper center")
    return ax


def ellipse(centre: ArrayLike, cov: ArrayLike, level: float = 1.0) -> Array:
    """The two coordinates of the curve (θ − centre)ᵀU⁻¹(θ − centre) = level.

    >>> x, y = ellipse([0, 0], [[4, 0], [0, 1]])
    >>> float(x.max().round(2)), float(y.max().round(2))
    (2.0, 1.0)
    """
    angle = np.linspace(0, 2 * np.pi, 121)
    circle = np.sqrt(level) * np.array([np.cos(angle), np.sin(angle)])
    return finite("centre", centre)[:, None] + np.linalg.cholesky(finite("cov", cov)) @ circle


def contour(result: Fit, *, ax: Axes | None = None, levels: tuple[float, ...] = (1.0,)) -> Axes:
    """Draw χ² = χ²min + level for a two-parameter fit, with the tangents at θ̂ ± σ.

    >>> import lsq_teach as lsq
    >>> contour(lsq.fit_polynomial([1, 2, 3], [2.0, 4.1, 5.9], 1, sigma=0.2)).get_xlabel()
    'θ₀'
    """
    _parameters(result, 2, "contour")
    ax, best, errors, levels = _axes(ax), result.theta, result.errors, tuple(sorted(levels))
    # A grid along the axes of the ellipse resolves it however thin it is.
    reach = np.sqrt(levels[-1])
    u = np.stack(np.meshgrid(*2 * [np.linspace(-3 * reach, 3 * reach, 151)]), axis=-1)
    theta = best + u @ result._root.T * result._scale
    rise = np.array([result.chi2_at(row) for row in theta]) - result.chi2
    dashes: list[Any] = ["-", "--", ":", "-."]
    for level, dash in zip(levels, dashes * len(levels)):
        ax.contour(theta[..., 0], theta[..., 1], rise, [level], colors=FIT, linestyles=dash)
        ax.plot([], [], color=FIT, ls=dash, label=f"χ²ₘᵢₙ + {level:g}")
    for sign in (-1, 1):
        ax.axvline(best[0] + sign * errors[0], color=MARK, lw=1.2)
        ax.axhline(best[1] + sign * errors[1], color=MARK, lw=1.2)
    ax.plot([], [], color=MARK, lw=1.2, label="± 1σ")
    ax.plot(*best, "o", color=FIT)
    low, high = best - 1.5 * reach * errors, best + 1.5 * reach * errors
    ax.set(xlabel=result.labels[0], ylabel=result.labels[1])
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def chi2_density(z: Array, ndf: int) -> Array:
    """The χ² pdf, z^(ndf/2 − 1) e^(−z/2) / (2^(ndf/2) Γ(ndf/2))."""
    return np.exp(xlogy(ndf / 2 - 1, z / 2) - z / 2 - gammaln(ndf / 2)) / 2


def histogram(
    values: ArrayLike,
    edges: ArrayLike,
    *,
    ax: Axes | None = None,
    xlabel: str = "",
    label: str | None = None,
    color: str = SIMULATED,
) -> Axes:
    """Draw simulated values as a density: filled in the default colour, otherwise in outline.

    The density is per value *passed*, so it can be laid on a pdf even if some fall outside.

    >>> histogram([0.5, 1.5, 1.6, 9.0], [0, 1, 2]).patches[0].get_data().values
    array([0.25, 0.5 ])
    """
    ax, values, edges = _axes(ax), np.asarray(values), finite("edges", edges)
    density = np.histogram(values, edges)[0] / (values.size * np.diff(edges))
    filled = color == SIMULATED
    ax.stairs(density, edges, fill=filled, color=color, lw=0 if filled else 2, label=label)
    ax.set(xlabel=xlabel, ylabel="probability density")
    return ax


def simulated(runs: Simulation, *, ax: Axes | None = None, observed: float | None = None) -> Axes:
    """Draw the simulated χ²min on the χ² pdf, and mark the share above `observed`.

    >>> import lsq_teach as lsq
    >>> runs = lsq.simulate(lsq.combine([1.0, 2.0, 2.5], sigma=0.5), seed=1)
    >>> simulated(runs, observed=4.67).get_xlabel()
    'χ²ₘᵢₙ'
    """
    chi2, ndf = runs.chi2[~runs.failed], runs.fit.ndf
    if np.isnan(runs.p_value).all():
        raise ValueError("These fits have no χ² to test: draw runs.theta with plots.histogram.")
    top = max(chdtri(ndf, 0.002), np.quantile(chi2, 0.99), 1.1 * (observed or 0))
    bottom = min(chdtri(ndf, 0.9999), chi2.min(), observed or np.inf) if ndf > 30 else 0
    edges = np.linspace(bottom, top, 31)
    label = f"{len(chi2)} experiments"
    if runs.failed.any():
        label += f" ({runs.failed.sum()} more failed)"
    ax = histogram(chi2, edges, ax=ax, xlabel="χ²ₘᵢₙ", label=label)
    z = np.linspace(bottom + (top - bottom) / 300, top, 300)
    ax.plot(z, chi2_density(z, ndf), color=TRUTH, label=f"χ² pdf, ndf = {ndf}")
    if observed is not None:
        ax.axvline(
            observed, color=MARK, label=f"{np.mean(chi2 > observed):.1%} above {observed:.2f}"
        )
    ax.set_xlim(bottom, top)
    ax.legend()
    return ax
