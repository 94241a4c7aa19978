"""The demos of chapter 5. Both watch decays of rate θ = 1 per µs, from 0 to 2 µs."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from .. import Fit, fit_histogram
from .._numerics.inputs import Array
from ..style import DATA, MARK, METHOD, TRUTH
from .controls import Slider, Steps
from .demo import Axes, Demo, Frame, Values
from .parts import estimate, key, staircase
from .shapes import Area, Dots, Line, Shape, marker, segments

WINDOW = 2.0
ENTRIES = Steps("entries n", 400, [20, 50, 100, 200, 400, 1000, 2000, 5000])
EXPERIMENTS = 1000
DASHES = {"ls": "-", "mls": "--", "ml": ":"}


def _decay(t: Array, rate: Array | float) -> Array:
    """∫ exp(−rate t) dt from 0. It rises for a negative rate too, which sparse data can prefer."""
    return np.expm1(-rate * t) / -rate


class BinnedFits(Demo):
    """Fit one histogram by LS, MLS and ML, each with its normalisation ν free.

    >>> from lsq_teach import demos
    >>> demos.binned_fits().readouts["ν̂ (ML)"]
    '400.0'
    """

    description = (
        "Left: a histogram of decay times with its LS, MLS and ML fits. Middle: the fitted total "
        "minus the number of entries, which is positive for LS, negative for MLS and zero for ML. "
        "Right: the three fitted decay rates with their errors, against the true rate."
    )
    widths = (2.3, 1, 1)
    controls = (ENTRIES, Slider("bins N", 20, 3, 50, 1))
    random = True

    def background(self, axes: Sequence[Axes]) -> None:
        left, middle, right = axes
        left.set(xlim=(0, WINDOW), ylim=(-0.08, 1.8), xlabel="decay time t (µs)")
        left.set(ylabel="density (per µs)", xticks=[0, 1, 2], yticks=[0, 0.5, 1, 1.5])
        key(left, "data", DATA, marker="o", ls="")
        key(left, "empty bin", MARK, marker="o", ls="")
        for method, color in METHOD.items():
            key(left, method.upper(), color, ls=DASHES[method])
        middle.set(ylim=(-70, 40), ylabel="ν̂ − n (entries)")
        right.set(ylim=(0, 2), ylabel="rate θ̂ (per µs)", yticks=[0, 0.5, 1, 1.5, 2])
        for ax, truth in ((middle, 0), (right, 1)):
            ax.axhline(truth, color=TRUTH, ls=":", lw=1.5)
            ax.set_xlim(-0.5, 2.5)
            ax.set_xticks(range(3), [method.upper() for method in METHOD])

    def update(self, values: Values) -> Frame:
        edges = np.linspace(0, WINDOW, values["bins N"] + 1)
        # A larger n adds entries to the same sample, and another N rebins it.
        uniform = np.random.default_rng(values["seed"]).uniform(size=values["entries n"])
        counts = np.histogram(-np.log1p(uniform * np.expm1(-WINDOW)), edges)[0]
        fits: dict[str, Fit] = {}
        for method in METHOD:
            with suppress(ValueError):  # the fit is undefined, and the note says why
                fits[method] = fit_histogram(
                    counts, edges, [1.0], cdf=_decay, method=method, free_norm=True
                )

        readouts = {}
        for method in METHOD:
            total = f"{fits[method].theta[1]:.1f}" if method in fits else "undefined"
            readouts[f"ν̂ ({method.upper()})"] = total
        for method in "ls", "mls":  # ML's minimum has no bearing on ν̂
            least = f"{fits[method].chi2:.1f}" if method in fits else "undefined"
            readouts[f"χ²ₘᵢₙ ({method.upper()})"] = least
        return Frame(self._shapes(counts, edges, fits), readouts, self._note(counts, fits))

    def _shapes(self, counts: Array, edges: Array, fits: dict[str, Fit]) -> list[list[Shape]]:
        n = counts.sum()
        shapes: list[list[Shape]] = [[], [], []]
        left, middle, right = shapes
        for method, fit in fits.items():
            color, place = METHOD[method], list(METHOD).index(method)
            steps = staircase(edges, fit.fitted / (n * edges[1]))
            left.append(Line(*steps, color, lw=1.8, ls=DASHES[method]))
            middle.append(marker(place, fit.theta[1] - n, color))
            right += estimate(place, fit.theta[0], fit.errors[0], color)
        t, filled = (edges[1:] + edges[:-1]) / 2, counts > 0
        left.append(Dots(t[filled], counts[filled] / (n * edges[1]), DATA, 4.5))
        left.append(Dots(t[~filled], 0, MARK, 4.5))
        return shapes

    def _note(self, counts: Array, fits: dict[str, Fit]) -> str:
        empty = np.sum(counts == 0)
        missing = [method for method in METHOD if method not in fits]
        if missing[-1:] == ["mls"] and empty:
            which = "1 bin is" if empty == 1 else f"{empty} bins are"
            return f"MLS is undefined: {which} empty, and it would divide by 0."
        if missing:
            return f"The {missing[-1].upper()} fit has no minimum: try more entries."
        return "LS finds χ²ₘᵢₙ/2 entries too many, MLS χ²ₘᵢₙ too few, and ML exactly n."


def _least(values: Array) -> Array:
    """The minimum of each row, from a parabola through its least entry and the two beside it."""
    rows, i = np.arange(len(values)), values[:, 1:-1].argmin(axis=1)
    before, at, after = np.log([values[rows, i + k] for k in range(3)])
    return np.exp(at - (after - before) ** 2 / (8 * (before - 2 * at + after)))


def _totals(n: int, edges: Array, seed: int) -> dict[str, Array]:
    """ν̂ by LS and by MLS, for each simulated experiment that has one.

    At a given rate, χ² is least at ν = √(Σ y²/p) for LS, and ν = 1 / Σ (p²/y) for MLS. It is then
    2(ν − n) or n − ν. So one scan of the rate fits all experiments, far sooner than `simulate`.
    """
    error = 1.9 / np.sqrt(n)  # of the rate
    rates = 1 + 3 * error * np.sinh(np.linspace(-3, 3, 51))  # closer together near the truth
    p = np.exp(-np.outer(edges[:-1], rates))
    p /= p.sum(axis=0)
    y = np.random.default_rng(seed).multinomial(n, p[:, len(rates) // 2], EXPERIMENTS).astype(float)
    full = y[y.all(axis=1)]
    # Row by row: one large product would start threads, which keep the browser from its drawing.
    ls = (y[:, None] ** 2 @ (1 / p))[:, 0]
    mls = (1 / full[:, None] @ p**2)[:, 0]
    return {"ls": np.sqrt(_least(ls)), "mls": 1 / _least(mls)}


class NormalisationBias(Demo):
    """Fit ν in 1000 experiments: LS is always too high, and MLS too low or undefined.

    >>> from lsq_teach import demos
    >>> demos.normalisation_bias().readouts["ndf"]
    '18'
    """

    description = (
        "Left: the fitted total minus the number of entries, in 1000 experiments. All LS values "
        "are above zero, all MLS values are below it, and ML gives exactly zero. Right: how many "
        "of the fits are undefined."
    )
    widths = (4, 1)
    controls = (ENTRIES, Slider("bins N", 20, 5, 50, 1))
    random = True
    grid = np.arange(-90.0, 51, 2)
    top = 400

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        left.set(xlim=self.grid[[0, -1]], ylim=(0, self.top))
        left.set(xlabel="ν̂ − n (entries)", ylabel="experiments")
        for method in "ls", "mls":
            left.fill([], [], color=METHOD[method], alpha=0.6, lw=0, label=method.upper())
        left.axvline(0, color=METHOD["ml"], label="ML: always 0")
        key(left, "−ndf and +ndf/2", TRUTH, ls="--", lw=1.5)
        right.set(xlim=(-0.6, 1.6), ylim=(0, EXPERIMENTS), ylabel="undefined fits")
        right.set_xticks([0, 1], ["LS", "MLS"])

    def update(self, values: Values) -> Frame:
        n, ndf = values["entries n"], values["bins N"] - 2
        edges = np.linspace(0, WINDOW, values["bins N"] + 1)
        excess = {method: nu - n for method, nu in _totals(n, edges, values["seed"]).items()}

        readouts = {}
        for method, each in excess.items():
            mean = f"{each.mean():+.1f} ({each.mean() / n:+.1%})" if each.size else "undefined"
            readouts[f"mean ν̂ − n ({method.upper()})"] = mean
        readouts["ndf"] = str(ndf)
        for method, each in excess.items():
            readouts[f"undefined ({method.upper()})"] = str(EXPERIMENTS - each.size)
        note = self._note(EXPERIMENTS - excess["mls"].size)
        return Frame(self._shapes(excess, ndf), readouts, note)

    def _shapes(self, excess: dict[str, Array], ndf: int) -> list[list[Shape]]:
        left: list[Shape] = []
        right: list[Shape] = []
        for place, (method, each) in enumerate(excess.items()):
            color, heights = METHOD[method], np.histogram(each, self.grid)[0]
            left.append(Area(*staircase(self.grid, heights), 0, color, alpha=0.6))
            left.append(marker(self.grid[heights.argmax()] + 1, heights.max(), color, ""))
            left.append(Dots([each.min(initial=0), each.max(initial=0)], 20, color, 9, ""))
            right.append(Area([place - 0.35, place + 0.35], EXPERIMENTS - each.size, 0, color, 0.6))
        predicted = [-ndf, ndf / 2]
        left.append(segments(predicted, 0, predicted, self.top, TRUTH, lw=1.5, ls="--"))
        return [left, right]

    def _note(self, undefined: int) -> str:
        if undefined == EXPERIMENTS:
            return "Every histogram has an empty bin, so MLS is never defined."
        if undefined:
            return f"The MLS mean leaves out {undefined} of 1000 fits: a bin was empty."
        return "The shifts follow the number of bins, and hardly depend on n."
