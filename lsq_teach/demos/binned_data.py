"""The demos of chapter 5. Both watch decays of rate θ = 1 per µs, from 0 to 2 µs."""

import numpy as np

from .._numerics.inputs import Array
from ..binned import HistogramFit, fit_histogram
from ..simulation import simulate
from ..style import DATA, MARK, METHOD, TRUTH
from .demo import Demo, Readouts, styled
from .parts import Area, Marker, Overflow, curve, segments, staircase

WINDOW = 2.0
ENTRIES = (20, 50, 100, 200, 400, 1000, 2000, 5000)
EXPERIMENTS = 1000


def _decay(t: Array, rate: Array | float) -> Array:
    """∫ exp(−rate t) dt from 0. It rises for a negative rate too, which sparse data can prefer."""
    return np.expm1(-rate * t) / -rate


def _fit(counts: Array, edges: Array, method: str) -> HistogramFit:
    return fit_histogram(counts, edges, [1.0], cdf=_decay, method=method, free_norm=True)


def _totals(edges: Array, truth: Array, method: str, seed: int) -> Array:
    """ν̂ for each simulated experiment that has one."""
    pattern = _fit(np.ceil(truth), edges, method)  # rounding up leaves no bin empty
    runs = simulate(pattern, EXPERIMENTS, seed=seed, truth=truth)
    return runs.theta[~runs.failed, 1]


@styled
def binned_fits() -> Demo:
    """Fit one histogram by LS, MLS and ML, each with its normalisation ν free.

    >>> binned_fits().readouts["ν̂ (ML)"]
    '400.0'
    """
    demo = Demo(
        "Left: a histogram of decay times with its LS, MLS and ML fits. Middle: the fitted total "
        "minus the number of entries, which is positive for LS, negative for MLS and zero for ML. "
        "Right: the three fitted decay rates with their errors, against the true rate.",
        widths=(2.3, 1, 1),
    )
    left, middle, right = demo.axes
    entries, bins = demo.steps("entries n", ENTRIES, 400), demo.slider("bins N", 20, 3, 50, 1)
    demo.new_draw_button()

    top = 1.8
    left.set(xlim=(0, WINDOW), ylim=(-0.08, top), xlabel="decay time t (µs)")
    left.set(ylabel="density (per µs)", xticks=[0, 1, 2], yticks=[0, 0.5, 1, 1.5])
    dots = curve(left, DATA, marker="o", ms=4.5, ls="", zorder=4)
    too_high = Overflow(left, DATA)
    empty = curve(left, MARK, marker="o", ms=4.5, ls="", zorder=4)
    middle.set(ylim=(-70, 40), ylabel="ν̂ − n (entries)")
    right.set(ylim=(0, 2), ylabel="rate θ̂ (per µs)", yticks=[0, 0.5, 1, 1.5, 2])
    for ax, truth in ((middle, 0), (right, 1)):
        ax.axhline(truth, color=TRUTH, ls=":", lw=1.5)
        ax.set_xlim(-0.5, 2.5)
        ax.set_xticks(range(3), [method.upper() for method in METHOD])
    parts = [
        (
            curve(left, color, ls=dash, lw=1.8),
            Marker(middle, color),
            Marker(right, color),
            curve(right, color),
        )
        for (method, color), dash in zip(METHOD.items(), ("-", "--", ":"))
    ]
    keys = [left.plot([], [], "o", color=color)[0] for color in (DATA, MARK)]
    keys += [left.plot([], [], color=p[0].get_color(), ls=p[0].get_linestyle())[0] for p in parts]
    names = ["data", "empty bin", "LS", "MLS", "ML"]
    demo.figure.legend(keys, names, loc="outside upper center", ncols=5)

    def update() -> Readouts:
        n, edges = entries.value, np.linspace(0, WINDOW, bins.value + 1)
        # A larger n adds entries to the same sample, and another N rebins it.
        uniform = np.random.default_rng(demo.seed).uniform(size=n)
        counts = np.histogram(-np.log1p(uniform * np.expm1(-WINDOW)), edges)[0]
        t, scale, none = (edges[1:] + edges[:-1]) / 2, n * edges[1], counts == 0
        height = counts / scale
        shown = ~none & (height <= top)
        dots.set_data(t[shown], height[shown])
        too_high.set_data(t, height)
        empty.set_data(t[none], height[none])

        demo.note = "LS finds χ²ₘᵢₙ/2 entries too many, MLS χ²ₘᵢₙ too few, and ML exactly n."
        totals, minima = {}, {}
        for i, (method, (line, total, rate, bar)) in enumerate(zip(METHOD, parts)):
            name = method.upper()
            try:
                fit = _fit(counts, edges, method)
            except ValueError:
                demo.note = f"The {name} fit has no minimum: try more entries."
                if method == "mls" and none.any():
                    which = "1 bin is" if none.sum() == 1 else f"{none.sum()} bins are"
                    demo.note = f"MLS is undefined: {which} empty, and it would divide by 0."
                totals[f"ν̂ ({name})"] = minima[f"χ²ₘᵢₙ ({name})"] = "undefined"
                for artist in (line, bar):
                    artist.set_data([], [])
                for marker in (total, rate):
                    marker.set_data(np.nan, np.nan)
                continue
            (theta, nu), error = fit.theta, fit.errors[0]
            line.set_data(*staircase(edges, fit.fitted / scale))
            total.set_data(i, nu - n)
            rate.set_data(i, theta)
            bar.set_data([i, i], [theta - error, theta + error])
            totals[f"ν̂ ({name})"], minima[f"χ²ₘᵢₙ ({name})"] = f"{nu:.1f}", f"{fit.chi2:.1f}"
        del minima["χ²ₘᵢₙ (ML)"]  # it has no bearing on ν̂
        return totals | minima

    return demo.run(update)


@styled
def normalisation_bias() -> Demo:
    """Fit ν in 1000 experiments: LS is always too high, and MLS too low or undefined.

    >>> normalisation_bias().readouts["ndf"]
    '18'
    """
    demo = Demo(
        "Left: the fitted total minus the number of entries, in 1000 experiments. All LS values "
        "are above zero, all MLS values are below it, and ML gives exactly zero. Right: how many "
        "of the fits are undefined.",
        widths=(4, 1),
    )
    left, right = demo.axes
    entries, bins = demo.steps("entries n", ENTRIES, 400), demo.slider("bins N", 20, 5, 50, 1)
    demo.new_draw_button()

    grid, top = np.arange(-90.0, 51, 2), 400
    left.set(xlim=grid[[0, -1]], ylim=(0, top), xlabel="ν̂ − n (entries)", ylabel="experiments")
    right.set(xlim=(-0.6, 1.6), ylim=(0, EXPERIMENTS), ylabel="undefined fits")
    right.set_xticks([0, 1], ["LS", "MLS"])
    parts = {
        method: (
            Area(left, METHOD[method], alpha=0.6),
            [Marker(left, METHOD[method]) for _ in ("peak", "tail")],
            Area(right, METHOD[method], alpha=0.6),
        )
        for method in ("ls", "mls")
    }
    predicted = curve(left, TRUTH, ls="--", lw=1.5, zorder=4)
    for method in parts:
        left.fill([], [], color=METHOD[method], alpha=0.6, lw=0, label=method.upper())
    left.axvline(0, color=METHOD["ml"], label="ML: always 0")
    left.plot([], [], color=TRUTH, ls="--", lw=1.5, label="−ndf and +ndf/2")
    demo.figure.legend(loc="outside upper center", ncols=4)

    def update() -> Readouts:
        n, edges = entries.value, np.linspace(0, WINDOW, bins.value + 1)
        truth, ndf = n * np.diff(_decay(edges, 1.0)) / _decay(edges, 1.0)[-1], bins.value - 2
        predicted.set_data(*segments([-ndf, ndf / 2], 0, [-ndf, ndf / 2], top))
        readouts, undefined = {}, {}
        for i, (method, (area, (peak, tail), bar)) in enumerate(parts.items()):
            totals = _totals(edges, truth, method, demo.seed)
            excess, undefined[method] = totals - n, EXPERIMENTS - len(totals)
            heights = np.histogram(excess, grid)[0]
            area.set_data(*staircase(grid, heights))
            bar.set_data([i - 0.35, i + 0.35], undefined[method])
            peak.set_data(grid[heights.argmax()] + 1, np.inf if heights.max() > top else np.nan)
            beyond = excess[(excess < grid[0]) | (excess > grid[-1])]
            tail.set_data(beyond[0] if beyond.size else np.nan, 0.05 * top)
            text = "undefined"
            if excess.size:
                text = f"{excess.mean():+.1f} ({excess.mean() / n:+.1%})"
            readouts[f"mean ν̂ − n ({method.upper()})"] = text

        if undefined["mls"] == EXPERIMENTS:
            demo.note = "Every histogram has an empty bin, so MLS is never defined."
        elif undefined["mls"]:
            demo.note = f"The MLS mean leaves out {undefined['mls']} of 1000 fits: a bin was empty."
        else:
            demo.note = "The shifts follow the number of bins, and hardly depend on n."
        counted = {f"undefined ({m.upper()})": str(k) for m, k in undefined.items()}
        return readouts | {"ndf": str(ndf)} | counted

    return demo.run(update)
