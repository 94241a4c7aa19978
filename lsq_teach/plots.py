"""The standard figures of the course.

Each function draws on the Axes `ax`, or on a new figure, and returns the Axes for you to add to.
"""

import os
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython import get_ipython
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ._numerics.inputs import Array, finite, parameter_index
from ._numerics.sketch import chi2_density, ellipse
from ._numerics.special import chdtri
from .result import Fit
from .simulation import Simulation
from .style import DATA, FIT, GUIDE, MARK, METHOD, RC, RIVAL, SIMULATED, THIRD, TRUTH

__all__ = ["DATA", "FIT", "GUIDE", "MARK", "METHOD", "RIVAL", "SIMULATED", "THIRD", "TRUTH"]
__all__ += ["average", "contour", "data", "ellipse", "fit", "histogram", "parabola", "simulated"]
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
    dpi = int(os.environ.get("LSQ_TEACH_DPI", 120))  # `lsq-teach present` asks for more
    figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight", metadata={"Software": None})
    width = int.from_bytes(png.getvalue()[16:20]) * 90 // dpi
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
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def data(
    x: ArrayLike,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    xlabel: str = "x",
    ylabel: str = "y",
    label: str | None = None,
    sigma_x: ArrayLike | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
) -> Axes:
    """Draw measurements with their error bars, in x too if given. A scale may be "log".

    >>> data([1, 2, 3], [2.0, 4.1, 5.9], 0.2, xlabel="time (s)").get_xlabel()
    'time (s)'
    """
    ax, few = _axes(ax), np.size(y) <= MANY_POINTS
    bars: Any = {"yerr": sigma, "xerr": sigma_x} if few else {}
    style: Any = {"ms": 6, "lw": 1.5} if np.size(y) < 50 else {"ms": 3.5, "lw": 0.9}
    style["alpha"] = 1 if np.size(y) <= 200 else 0.5
    ax.errorbar(x, y, fmt="o" if few else ",", color=DATA, label=label, **bars, **style)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set(**{name: scale for name, scale in [("xscale", xscale), ("yscale", yscale)] if scale})
    return ax


def fit(
    result: Fit,
    *,
    x: ArrayLike | None = None,
    ax: Axes | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    color: str = FIT,
    sigma_x: ArrayLike | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
) -> Axes:
    """Draw the data and the fit with its ±1σ band. A new figure also gets the pulls, below.

    After `fit_linear`, pass `x` to say where the points lie. The last options are as in `data`.
    A histogram's bars are the σ that its method assumes, cut off at zero.

    >>> import lsq_teach as lsq
    >>> ax = fit(lsq.fit_polynomial([1, 2, 3], [2.0, 4.1, 5.9], 1, sigma=0.2), yscale="log")
    >>> len(ax.figure.axes)
    2
    """
    below = None
    if ax is None:
        shape: Any = {"height_ratios": [5, 2], "figsize": (7.5, 4.4), "layout": "constrained"}
        _, (ax, below) = plt.subplots(2, sharex=True, **shape)
    shown = result.sketch(x, log=xscale == "log")
    lower = np.maximum(shown.line - shown.band, shown.floor)
    ax.fill_between(shown.grid, lower, shown.line + shown.band, color=color, alpha=0.25, lw=0)
    in_front = len(shown.x) >= 50
    ax.plot(shown.grid, shown.line, color=color, label="fit ± 1σ", zorder=3 if in_front else 2)
    bars = np.array([np.minimum(result.sigma, result.y - shown.floor), result.sigma])
    labels: Any = {"xlabel": xlabel or shown.xlabel, "ylabel": ylabel or shown.ylabel}
    scales: Any = {"xscale": xscale, "yscale": yscale}
    data(
        shown.x, result.y, bars, ax=ax, label=shown.data_label, sigma_x=sigma_x, **labels, **scales
    )
    if yscale == "log" and (result.y > 0).any():  # the model's tails must not flatten the data
        top = max((result.y + result.sigma).max(), shown.line.max())
        bottom = np.maximum(result.y - result.sigma, result.y / 3)[result.y > 0].min()
        bottom = np.clip(shown.line.min(), bottom / 10, bottom)
        margin = (top / bottom) ** 0.06
        ax.set_ylim(bottom / margin, top * margin)
    if shown.xlabel == "measurement":
        ax.locator_params(axis="x", integer=True)
    ax.legend(loc="best" if len(shown.x) <= MANY_POINTS else "upper left")
    if below is not None:
        below.axhspan(-1, 1, color=GUIDE, alpha=0.15, lw=0)
        below.axhline(0, color=color, lw=1)
        data(shown.x, result.pulls, ax=below, xlabel=ax.get_xlabel(), ylabel="pull")
        reach = max(2.5, 1.3 * abs(result.pulls).max())
        below.set_ylim(-reach, reach)
        ax.set_xlabel("")
        ax.figure.align_ylabels()
    return ax


def average(result: Fit, names: Sequence[str], *, ax: Axes | None = None, xlabel: str = "") -> Axes:
    """Draw each measurement in a row beside its name, with their average below.

    >>> import lsq_teach as lsq
    >>> ax = average(lsq.combine([1.0, 2.0], sigma=0.5), ["ruler", "laser"])
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['ruler', 'laser', 'average']
    """
    N = len(result.y)
    if len(result.theta) != 1 or np.ptp(result.fitted) > 0:
        raise ValueError("This fit is not an average: pass the result of combine.")
    if isinstance(names, str) or len(names) != N:
        raise ValueError(f"names is {names!r:.60}: pass a list of {N}, one for each measurement.")
    if ax is None:
        ax = plt.subplots(figsize=(7.5, 1.4 + 0.36 * N), layout="constrained")[1]
    value = result.fitted[0]
    error = result.band()[0]
    ax.axvspan(value - error, value + error, color=FIT, alpha=0.25, lw=0)
    ax.axvline(value, color=FIT, lw=1)
    ax.errorbar(result.y, range(N), xerr=result.sigma, fmt="o", color=DATA, lw=1.5)
    ax.errorbar(value, N, xerr=error, fmt="s", color=FIT, lw=1.5)
    ax.set_yticks(range(N + 1), [*map(str, names), "average"], parse_math=False)
    ax.set(xlabel=xlabel or result.labels[0], ylim=(N + 0.6, -0.6))
    return ax


def parabola(result: Fit, parameter: str | int = 0, *, ax: Axes | None = None) -> Axes:
    """Draw χ² against one parameter, with the others refitted, and mark where it has risen by 1.

    >>> import lsq_teach as lsq
    >>> parabola(lsq.combine([1.0, 2.0], sigma=0.5)).get_ylabel()
    'χ²'
    """
    j = parameter_index(parameter, result.labels)
    best = result.theta[j]
    least = result.chi2
    ends = np.array(result.interval(j))
    low, high = best + 2.2 * _reach(result, j, 1)
    theta = np.linspace(low, high, 200)
    ax = _axes(ax)
    ax.plot(theta, least + result.profile([j], theta[None]), color=FIT)
    ax.axhline(least + 1, color=GUIDE, ls="--", lw=1.2, label="χ²ₘᵢₙ + 1")
    ax.vlines(ends[np.isfinite(ends)], least - 0.5, least + 1, color=MARK, label="± 1σ")
    ax.plot(best, least, "o", color=FIT)
    ax.set(xlabel=result.labels[j], ylabel="χ²", ylim=(least - 0.5, least + 4.5))
    ax.legend(loc="upper center")
    return ax


def contour(
    result: Fit,
    parameters: Sequence[str | int] = (0, 1),
    *,
    ax: Axes | None = None,
    levels: tuple[float, ...] = (1.0,),
) -> Axes:
    """Draw χ² = χ²min + level for two parameters, with the others refitted.

    The straight lines are the tangents to χ²min + 1, which are the ends of each `interval`.

    >>> import lsq_teach as lsq
    >>> contour(lsq.fit_polynomial([1, 2, 3], [2.0, 4.1, 5.9], 1, sigma=0.2)).get_xlabel()
    'θ₀'
    """
    pair = [parameter_index(p, result.labels) for p in parameters] if len(result.theta) > 1 else []
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(f"A contour needs two different parameters, from {result.labels}.")
    outside = {"loc": "upper left", "bbox_to_anchor": (1, 1)}  # only our own figure makes room
    corner = "upper left" if result.corr[pair[0], pair[1]] > 0 else "upper right"
    place: Any = outside if ax is None else {"loc": corner, "frameon": True, "framealpha": 0.9}
    ax = _axes(ax)
    best = result.theta[pair]
    x, y, rise = _profile_grid(result, pair, max(*levels, 1))
    dashes: list[Any] = ["-", "--", ":", "-."]
    for level, dash in zip(sorted(levels), dashes * len(levels)):
        ax.contour(x, y, rise, [level], colors=FIT, linestyles=dash)
        ax.plot([], [], color=FIT, ls=dash, label=f"χ²ₘᵢₙ + {level:g}")
    for j, tangent in zip(pair, (ax.axvline, ax.axhline)):
        for end in filter(np.isfinite, result.interval(j)):
            tangent(end, color=MARK, lw=1.2)
    ax.plot([], [], color=MARK, lw=1.2, label="± 1σ")
    ax.plot(*best, "o", color=FIT)
    for values, limit in (x, ax.set_xlim), (y, ax.set_ylim):
        inside = values[rise <= max(*levels, 1)]
        limit(inside.min() - np.ptp(inside) / 4, inside.max() + np.ptp(inside) / 4)
    ax.set(xlabel=result.labels[pair[0]], ylabel=result.labels[pair[1]])
    ax.legend(**place)
    return ax


def _profile_grid(result: Fit, pair: list[int], level: float) -> tuple[Array, Array, Array]:
    """A grid that follows the valley of χ², and so resolves it however thin and bent it is."""
    along, rows = (101, 61) if len(result.theta) == 2 else (41, 17)  # refitting takes longer
    reach = 1.05 * _reach(result, pair[0], level)
    dx = np.interp(-np.cos(np.linspace(0, np.pi, along)), [-1, 0, 1], [reach[0], 0, reach[1]])
    x = result.theta[pair[0]] + dx

    def rise(y: Array) -> Array:
        return result.profile(pair, np.array([x, y]))

    R = np.linalg.qr(result.U_root[pair].T).R  # the floor and half-width of the ellipse's valley
    floor = result.theta[pair[1]] + dx * R[0, 1] / R[0, 0]
    width = np.full_like(x, abs(R[1, 1]))
    with np.errstate(all="ignore"):
        for _ in range(4):  # move to the foot of a parabola across the valley
            below, middle, above = (rise(floor + u * width) for u in (-0.5, 0, 0.5))
            bend = 2 * (above + below - 2 * middle)
            foot = floor - width * (above - below) / (2 * bend)
            better = (bend > 0) & (rise(np.where(bend > 0, foot, floor)) < middle)
            floor = np.where(better, foot, floor)
            width = np.where(better, width / np.sqrt(bend), width)
            if not np.any(better & (abs(above - below) > 0.5)):
                break
    for across in np.sqrt(level) * np.array([1.5, 3, 6]):  # until the contour is inside
        y = floor + np.linspace(-across, across, rows)[:, None] * width
        rises = np.array([rise(row) for row in y])
        if not np.any(rises[[0, -1]] <= level):
            break
    return np.broadcast_to(x, y.shape), y, rises


def _reach(result: Fit, j: int, level: float) -> Array:
    """From θ̂ⱼ to each end of its interval, or three times the parabola's reach if that is open."""
    reach = np.array(result.interval(j, level)) - result.theta[j]
    return np.where(np.isfinite(reach), reach, 3 * np.sign(reach) * level**0.5 * result.errors[j])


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
