"""The demos of chapter 4."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import combine, datasets, fit_linear, fit_polynomial, simulate
from .._numerics.inputs import Array
from .._numerics.sketch import chi2_density
from .._numerics.special import chdtr, chdtri
from .._numerics.table import probability, rounded
from ..simulation import NOISE
from ..style import FIT, GUIDE, MARK, SIMULATED, TRUTH
from .controls import Choice, Slider, Steps
from .demo import Axes, Demo, Frame, Values
from .parts import Points, banded, key, measurements, own_data, staircase, widened
from .shapes import Area, Dots, Line, Shape, marker, segments

FEW = 10  # experiments that are shown one by one, and not as a histogram


class MovePoints(Demo):
    """Drag the points under a constant fit: χ²min and P change, and the error does not.

    >>> from lsq_teach import demos
    >>> demos.move_points().readouts
    {'θ̂₀': '2.66 ± 0.13', 'χ²ₘᵢₙ': '45.54', 'ndf': '4', 'P': '3.1e-09'}
    """

    description = (
        "Left: measurements with a fitted horizontal line and its error band. Right: the parabola "
        "χ²(θ₀), whose height follows the scatter of the points while its width stays the same."
    )
    widths = (1, 1)

    def __init__(
        self, x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> None:
        self.points = points = Points(*own_data(x, y, sigma, least=2), sliders=True)
        self.controls = points.controls
        if x is None:
            self.buttons = {
                "Original points": points.placed(points.y, points.sigma),
                "Moved points": points.placed(datasets.lecture_moved().y, points.sigma),
            }
        self.first = combine(points.y, sigma=points.sigma)
        self.top = max(1.5 * self.first.chi2, 5 * self.first.ndf, 20)
        self.around = np.linspace(-1, 1, 61) * np.sqrt(self.top)  # in units of the error

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        left.set(xlim=self.points.xlim, ylim=self.points.ylim, xlabel="x", ylabel="y")
        first = self.first
        reach = max(8 * first.error, 0.3 * np.ptp(first.y))
        right.set(xlim=(first.value - reach, first.value + reach), ylim=(0, self.top))
        right.set(xlabel="θ₀", ylabel="χ²(θ₀)")
        parabola = first.value + first.error * self.around, first.chi2 + self.around**2
        right.plot(*parabola, color=GUIDE, ls=":", lw=1.5, label="χ² at the start")
        key(right, "θ̂₀ ± σ, where χ² = χ²ₘᵢₙ + 1", MARK, lw=1.5)

    def update(self, values: Values) -> Frame:
        y, sigma = self.points.read(values)
        fit = combine(y, sigma=sigma)

        left = banded(self.points.xlim, fit.value, fit.error) + self.points.shapes(y, sigma)
        limits = [fit.value - fit.error, fit.value + fit.error]
        right: list[Shape] = [
            Line(fit.value + fit.error * self.around, fit.chi2 + self.around**2, FIT),
            segments(limits, 0, limits, fit.chi2 + 1, MARK, lw=1.5),
            marker(fit.value, fit.chi2, FIT),
        ]
        readouts = {
            "θ̂₀": rounded(fit.value, fit.error),
            "χ²ₘᵢₙ": f"{fit.chi2:.2f}",
            "ndf": str(fit.ndf),
            "P": probability(fit.p_value),
        }
        note = "Wherever the points lie, the error on θ̂₀ stays put."
        if not np.allclose(sigma, self.points.sigma, atol=0):
            note = "The error bars have changed, and only that can change the error on θ̂₀."
        return Frame([left, right], readouts, note)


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


def _tally(values: Array, edges: Array, top: float) -> list[Shape]:
    """Simulated values: a tick for each while they are few, and then a histogram of density."""
    too_far = marker(values.max(), 0.1 * top, FIT, "")
    if len(values) <= FEW:
        return [segments(values, 0, values, 0.15 * top, FIT, lw=1.5), too_far]
    density = np.histogram(values, edges)[0] / (len(values) * np.diff(edges))
    too_tall = Dots((edges[1:] + edges[:-1]) / 2, density, FIT, marker="")
    return [Area(*staircase(edges, density), 0, SIMULATED, alpha=1), too_tall, too_far]


class RepeatExperiment(Demo):
    """Repeat a line fit up to 1000 times, then break each condition for the χ² distribution.

    The truth is the line fitted to the data. "noise" and "σ factor" (true σ over assumed σ)
    change how the points scatter about it, and "bend" curves it: its ends rise above its middle
    by that many mean error bars. The model "wave" is not linear. It takes the line as known and
    fits θ₀ sin(θ₁x) on top, which is two parameters again, and includes the truth, θ₀ = 0.

    >>> from lsq_teach import demos
    >>> demos.repeat_experiment().readouts["expected"]
    '(26.3 ± 1.4)%'
    """

    description = (
        "Left: the latest simulated experiment, with the truth and its fit. Middle: χ²min of all "
        "the experiments, on the χ² pdf. Right: their P-values, on a flat line. The histograms "
        "follow these curves as long as the three conditions hold."
    )
    widths = (1, 1.35, 0.85)
    height = 3.1
    controls = (
        Steps("experiments", 1000, [1, 10, 100, 1000]),
        Slider("σ factor", 1.0, 0.5, 2.0, 0.05),
        Slider("bend", 0.0, 0.0, 4.0, 0.1),
        Choice("noise", "gaussian", list(NOISE)),
        Choice("model", "line", ["line", "wave"]),
    )
    random = True

    def __init__(
        self, x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> None:
        x, y, sigma = own_data(x, y, sigma, least=3)
        self.x = x
        self.fit = fit = fit_polynomial(x, y, 1, sigma=sigma)
        self.waves = _Waves(x, sigma)
        self.grid = np.linspace(x.min(), x.max(), max(41, 5 * len(x)))
        self.line = fit.predict(self.grid)
        self.P = fit.p_value
        self.edges = np.linspace(0, chdtri(fit.ndf, 0.001), 25)
        self.top = 1.8 * np.diff(chdtr(fit.ndf, self.edges)).max() / self.edges[1]
        z = self.edges[-1] * np.linspace(0.02, 1, 50) ** 2
        self.pdf = Line(z, chi2_density(z, fit.ndf), TRUTH, lw=1.5, ls="--")
        self.deciles = chdtri(fit.ndf, np.linspace(0.9, 0.1, 9))  # χ² at P = 0.9, 0.8, … 0.1

    def background(self, axes: Sequence[Axes]) -> None:
        left, middle, right = axes
        margin = 3 * self.fit.sigma.max()
        left.set(xlim=widened(self.x, 0.08), xlabel="x", ylabel="y")
        left.set_ylim(self.line.min() - margin, self.line.max() + margin)
        key(left, "truth, theory", TRUTH, ls="--", lw=1.5)
        key(left, "latest fit", FIT)
        middle.set(xlim=(0, self.edges[-1]), ylim=(0, self.top), xlabel="χ²ₘᵢₙ", ylabel="density")
        middle.fill([], [], color=SIMULATED, lw=0, label="experiments")
        key(middle, "observed χ²ₘᵢₙ", MARK)
        right.set(xlim=(0, 1), ylim=(0, 3), xlabel="P", ylabel="density", yticks=range(4))
        right.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])

    def _sag(self, at: Array, bend: float) -> Array:
        across = 2 * (at - self.x.min()) / np.ptp(self.x) - 1
        return bend * self.fit.sigma.mean() * (across**2 - 0.5)

    def _experiments(self, values: Values) -> tuple[Array, Array, Array]:
        """χ²min of every experiment, and the last one's points and fitted curve."""
        fit, n, seed, noise = self.fit, values["experiments"], values["seed"], values["noise"]
        truth = fit.fitted + self._sag(self.x, values["bend"])
        spread = values["σ factor"] * fit.sigma
        z = NOISE[noise](np.random.default_rng(seed), (n, len(self.x)))
        data = truth + spread * z
        if values["model"] == "wave":
            chi2, wave = self.waves.fit(data - fit.fitted, self.grid)
            return chi2, data[-1], self.line + wave
        runs = simulate(fit, n, truth=truth, sigma=spread, noise=lambda rng, shape: z)
        return runs.chi2, data[-1], runs.theta[-1, 0] + runs.theta[-1, 1] * self.grid

    def _p_values(self, chi2: Array) -> Array:
        """The P-values, or for a histogram just the middle of each one's bin, which is quicker."""
        if len(chi2) <= FEW:
            return 1 - chdtr(self.fit.ndf, chi2)
        return 0.95 - 0.1 * np.searchsorted(self.deciles, chi2)

    def update(self, values: Values) -> Frame:
        chi2, y, latest = self._experiments(values)
        observed, P = self.fit.chi2, self.P

        truth = self.line + self._sag(self.grid, values["bend"])
        left = [Line(self.grid, truth, TRUTH, lw=1.5, ls="--"), Line(self.grid, latest, FIT)]
        mark, far = Line(observed, [0, self.top], MARK), marker(observed, self.top / 2, MARK, "")
        flat = Line([0, 1], 1, TRUTH, lw=1.5, ls="--")
        shapes: list[list[Shape]] = [
            [*left, *measurements(self.x, y, self.fit.sigma)],
            [*_tally(chi2, self.edges, self.top), self.pdf, mark, far],
            [*_tally(self._p_values(chi2), np.linspace(0, 1, 11), 3), flat],
        ]
        readouts = {
            "mean χ²ₘᵢₙ": f"{chi2.mean():.2f}",
            "ndf": str(self.fit.ndf),
            f"share above {observed:.2f}": f"{np.mean(chi2 > observed):.1%}",
            "expected": f"({100 * P:.1f} ± {100 * np.sqrt(P * (1 - P) / len(chi2)):.1f})%",
        }
        return Frame(shapes, readouts, self._note(values))

    def _note(self, values: Values) -> str:
        faults = {
            "1 (not Gaussian)": values["noise"] != "gaussian",
            "1 (wrong σ)": abs(values["σ factor"] - 1) > 1e-6,
            "2 (not linear)": values["model"] != "line",
            "3 (wrong model)": values["bend"] > 1e-6,
        }
        broken = ", ".join(name for name, fault in faults.items() if fault)
        return f"Broken: {broken}." if broken else "All three conditions hold."
