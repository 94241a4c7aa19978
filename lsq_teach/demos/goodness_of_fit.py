"""The demos of chapter 4."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import datasets
from .._numerics.inputs import Array
from .._numerics.special import chdtr, chdtri
from .._numerics.table import probability, rounded
from ..average import combine
from ..goodness import p_value
from ..linear import fit_linear
from ..plots import chi2_density
from ..polynomial import fit_polynomial
from ..simulation import NOISE, simulate
from ..style import DATA, FIT, GUIDE, MARK, SIMULATED, TRUTH
from .demo import Demo, Readouts, styled
from .parts import Area, Marker, Overflow, Points, curve, own_data, segments, staircase


@styled
def move_points(
    x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
) -> Demo:
    """Drag the points under a constant fit: χ²min and P change, and the error does not.

    >>> move_points().readouts
    {'θ̂₀': '2.66 ± 0.13', 'χ²ₘᵢₙ': '45.54', 'ndf': '4', 'P': '3.1e-09'}
    """
    from_lecture = x is None
    x, y, sigma = own_data(x, y, sigma, least=2)
    demo = Demo(
        "Left: measurements with a fitted horizontal line and its error band. Right: the parabola "
        "χ²(θ₀), whose height follows the scatter of the points while its width stays the same.",
        widths=(1, 1),
    )
    left, right = demo.axes
    points = Points(demo, left, x, y, sigma, sliders=True)
    line, band = curve(left, FIT), Area(left, FIT)

    first = combine(y, sigma=sigma)
    reach = max(8 * first.error, 0.3 * np.ptp(y))
    top = max(1.5 * first.chi2, 5 * first.ndf, 20)
    right.set(xlim=(first.value - reach, first.value + reach), ylim=(0, top))
    right.set(xlabel="θ₀", ylabel="χ²(θ₀)")
    around = np.linspace(-1, 1, 61) * np.sqrt(top)  # in units of the error
    right.plot(
        first.value + first.error * around, first.chi2 + around**2, color=GUIDE, ls=":", lw=1.5
    )
    parabola, lowest = curve(right, FIT), Marker(right, FIT)
    limits = curve(right, MARK, lw=1.5)
    demo.figure.legend(
        [right.lines[0], limits],
        ["χ² at the start", "θ̂₀ ± σ, where χ² = χ²ₘᵢₙ + 1"],
        loc="outside upper right",
        ncols=2,
    )

    def update() -> Readouts:
        y, errors = points.read()
        fit = combine(y, sigma=errors)
        low, high = fit.value - fit.error, fit.value + fit.error
        line.set_data(left.get_xlim(), [fit.value] * 2)
        band.set_data(left.get_xlim(), high, low)
        parabola.set_data(fit.value + fit.error * around, fit.chi2 + around**2)
        lowest.set_data(fit.value, fit.chi2)
        limits.set_data(*segments([low, high], 0, [low, high], fit.chi2 + 1))
        if np.allclose(errors, sigma, atol=0):
            demo.note = "Wherever the points lie, the error on θ̂₀ stays put."
        else:
            demo.note = "The error bars have changed, and only that can change the error on θ̂₀."
        return {
            "θ̂₀": rounded(fit.value, fit.error),
            "χ²ₘᵢₙ": f"{fit.chi2:.2f}",
            "ndf": str(fit.ndf),
            "P": probability(fit.p_value),
        }

    if from_lecture:
        demo.button("Original points", lambda: points.place(datasets.lecture().y, sigma))
        demo.button("Moved points", lambda: points.place(datasets.lecture_moved().y, sigma))
    return demo.run(update)


class _Waves:
    """Fits of θ₀ sin(θ₁u), where u counts the points: u = 1 … N if they are evenly spaced.

    χ² has many minima in θ₁, and a search would stop at the nearest. So this makes the linear fit
    of θ₀ at each θ₁ of a grid from 0 to π, and keeps the best.
    """

    def __init__(self, x: Array, sigma: Array) -> None:
        self.x, self.sigma = x, sigma
        self.rates = np.linspace(0, np.pi, 12 * len(x) + 2)[1:-1]
        fits = [fit_linear(self.shape(rate, x), 0 * x, sigma=sigma) for rate in self.rates]
        self.B = np.vstack([fit.B for fit in fits])
        self.errors = np.concatenate([fit.errors for fit in fits])

    def shape(self, rate: float, at: Array) -> Array:
        u = 1 + (len(self.x) - 1) * (at - self.x.min()) / np.ptp(self.x)
        return np.sin(rate * u)

    def fit(self, y: Array, at: Array) -> tuple[Array, Array]:
        """χ²min for each row of y, and the last row's fitted wave at `at`."""
        amplitudes = y @ self.B.T
        gains = (amplitudes / self.errors) ** 2  # how far each wave lowers χ²
        chi2, best = np.sum((y / self.sigma) ** 2, axis=1) - gains.max(axis=1), gains[-1].argmax()
        return np.maximum(chi2, 0), amplitudes[-1, best] * self.shape(self.rates[best], at)


class _Tally:
    """Simulated values: a tick for each while they are few, and then a histogram of density."""

    def __init__(self, ax: Axes, edges: Array, top: float) -> None:
        ax.set(xlim=(edges[0], edges[-1]), ylim=(0, top))
        self.edges, self.top = edges, top
        self.bars, self.ticks = Area(ax, SIMULATED, alpha=1), curve(ax, FIT, lw=1.5)
        self.too_tall, self.too_far = Overflow(ax, FIT), Marker(ax, FIT)

    def set_data(self, values: Array) -> None:
        few, edges = len(values) <= 10, self.edges
        density = np.histogram([] if few else values, edges)[0] / (len(values) * np.diff(edges))
        self.bars.set_data(*staircase(edges, density))
        ticks = values if few else values[:0]
        self.ticks.set_data(*segments(ticks, 0, ticks, 0.15 * self.top))
        self.too_tall.set_data((edges[1:] + edges[:-1]) / 2, density)
        self.too_far.set_data(values.max() if values.max() > edges[-1] else np.nan, 0.1 * self.top)


@styled
def repeat_experiment(
    x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
) -> Demo:
    """Repeat a line fit up to 1000 times, then break each condition for the χ² distribution.

    The truth is the line fitted to the data. "noise" and "σ factor" (true σ over assumed σ)
    change how the points scatter about it, and "bend" curves it: its ends rise above its middle
    by that many mean error bars. The model "wave" is not linear. It takes the line as known and
    fits θ₀ sin(θ₁x) on top, which is two parameters again, and includes the truth, θ₀ = 0.

    >>> repeat_experiment().readouts["expected"]
    '(26.3 ± 1.4)%'
    """
    x, y, sigma = own_data(x, y, sigma, least=3)
    fit, waves = fit_polynomial(x, y, 1, sigma=sigma), _Waves(x, sigma)
    demo = Demo(
        "Left: the latest simulated experiment, with the truth and its fit. Middle: χ²min of all "
        "the experiments, on the χ² pdf. Right: their P-values, on a flat line. The histograms "
        "follow these curves as long as the three conditions hold.",
        widths=(1, 1.35, 0.85),
        height=3.1,
    )
    left, middle, right = demo.axes
    count = demo.steps("experiments", [1, 10, 100, 1000], 1000)
    scale = demo.slider("σ factor", 1.0, 0.5, 2.0, 0.05)
    bend = demo.slider("bend", 0.0, 0.0, 4.0, 0.1)
    noise, model = demo.choice("noise", list(NOISE)), demo.choice("model", ["line", "wave"])
    demo.new_draw_button()

    grid = np.linspace(x.min(), x.max(), max(41, 5 * len(x)))
    line, side, margin = fit.predict(grid), 0.08 * np.ptp(x), 3 * sigma.max()
    left.set(xlim=(x.min() - side, x.max() + side), ylim=(line.min() - margin, line.max() + margin))
    left.set(xlabel="x", ylabel="y")
    true_curve, fitted_curve = curve(left, TRUTH, ls="--", lw=1.5), curve(left, FIT)
    bars, dots = curve(left, DATA, lw=1.5), curve(left, DATA, marker="o", ls="")
    outside = Overflow(left, DATA)

    edges = np.linspace(0, chdtri(fit.ndf, 0.001), 25)
    top = 1.8 * np.diff(chdtr(fit.ndf, edges)).max() / edges[1]
    tallies = _Tally(middle, edges, top), _Tally(right, np.linspace(0, 1, 11), 3)
    z = edges[-1] * np.linspace(0.02, 1, 50) ** 2
    middle.plot(z, chi2_density(z, fit.ndf), color=TRUTH, ls="--", lw=1.5, animated=True)
    right.plot([0, 1], [1, 1], color=TRUTH, ls="--", lw=1.5, animated=True)  # above the bars
    observed = middle.plot([fit.chi2] * 2, [0, top], color=MARK, animated=True)[0]
    if fit.chi2 > edges[-1]:
        Marker(middle, MARK).set_data(fit.chi2, top / 2)
    middle.set(xlabel="χ²ₘᵢₙ", ylabel="density")
    right.set(xlabel="P", ylabel="density", yticks=range(4))
    right.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    demo.figure.legend(
        [true_curve, fitted_curve, tallies[0].bars.polygon, observed],
        ["truth, theory", "latest fit", "experiments", "observed χ²ₘᵢₙ"],
        loc="outside upper center",
        ncols=4,
    )

    def sag(at: Array) -> Array:
        return bend.value * sigma.mean() * ((2 * (at - x.min()) / np.ptp(x) - 1) ** 2 - 0.5)

    def update() -> Readouts:
        n, truth, spread = count.value, fit.fitted + sag(x), scale.value * sigma
        data = truth + spread * NOISE[noise.value](np.random.default_rng(demo.seed), (n, len(x)))
        if model.value == "line":  # the same seed gives simulate the same data
            runs = simulate(fit, n, seed=demo.seed, truth=truth, sigma=spread, noise=noise.value)
            chi2, latest = runs.chi2, runs.theta[-1, 0] + runs.theta[-1, 1] * grid
        else:
            chi2, wave = waves.fit(data - fit.fitted, grid)
            latest = line + wave
        true_curve.set_data(grid, line + sag(grid))
        fitted_curve.set_data(grid, latest)
        dots.set_data(x, data[-1])
        bars.set_data(*segments(x, data[-1] - sigma, x, data[-1] + sigma))
        outside.set_data(x, data[-1])
        tallies[0].set_data(chi2)
        tallies[1].set_data(p_value(chi2, fit.ndf))

        faults = {
            "1 (not Gaussian)": noise.value != "gaussian",
            "1 (wrong σ)": abs(scale.value - 1) > 1e-6,
            "2 (not linear)": model.value != "line",
            "3 (wrong model)": bend.value > 1e-6,
        }
        broken = ", ".join(name for name, fault in faults.items() if fault)
        demo.note = f"Broken: {broken}." if broken else "All three conditions hold."
        P = fit.p_value
        return {
            "mean χ²ₘᵢₙ": f"{chi2.mean():.2f}",
            "ndf": str(fit.ndf),
            f"share above {fit.chi2:.2f}": f"{np.mean(chi2 > fit.chi2):.1%}",
            "expected": f"({100 * P:.1f} ± {100 * np.sqrt(P * (1 - P) / n):.1f})%",
        }

    return demo.run(update)
