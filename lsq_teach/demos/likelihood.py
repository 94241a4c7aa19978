"""The demos of chapter 1."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import fit_linear, fit_polynomial
from .._numerics.inputs import Array
from .._numerics.sketch import ellipse
from ..style import DATA, FIT, GUIDE, MARK, RIVAL, SIMULATED, TRUTH
from .controls import Slider
from .demo import Axes, Demo, Frame, Values
from .parts import key, measurements, own_data, round_step, widened
from .shapes import Dots, Handle, Line, Shape, marker, segments

MAX_PULL = 6
SAMPLES = 300


def _to_precision(value: float, error: float) -> str:
    """`value` alone, down to the second significant digit of `error`."""
    places = 1 - int(np.floor(np.log10(error)))
    return f"{value:z.{places}f}" if 0 <= places <= 6 else f"{round(value, places):z.12g}"


class FitByHand(Demo):
    """Move the ends of a line, and watch the pulls, χ² and log L (with its constant).

    >>> from lsq_teach import demos
    >>> demo = demos.fit_by_hand()
    >>> demo.buttons["Best fit"].click()
    >>> demo.readouts
    {'θ₀': '0.93', 'θ₁': '0.68', 'χ²': '3.99', 'log L': '-0.70'}
    """

    description = (
        "Left: measurements and a line that misses most of them, with a Gaussian bell centred on "
        "the line at each point. Right: the pull of each point, as a bar."
    )
    widths = (1.6, 1)

    def __init__(
        self, x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> None:
        self.x, self.y, self.sigma = x, y, sigma = own_data(x, y, sigma, least=2)
        self.errors = fit_polynomial(x, y, 1, sigma=sigma).errors
        # The controls are the heights of the two ends. Unlike θ₀, they suit any origin of x.
        self.ends = widened(x, 0.125)
        along = (x - self.ends[0]) / np.ptp(self.ends)
        self.A = np.column_stack([1 - along, along])
        self.fit = fit_linear(self.A, y, sigma=sigma)

        best = self.fit.theta
        self.shown = shown = np.r_[y - 3 * sigma, y + 3 * sigma, best]
        step, (low, high) = round_step(np.ptp(shown)), widened(shown, 0.05)
        # Start a whole number of steps from the best fit, so that the sliders can reach it exactly.
        tilt = np.copysign(step * round(0.25 * np.ptp(shown) / step), best[1] - best[0])
        start = np.clip(best + np.array([tilt, -tilt]), shown.min(), shown.max())
        start = best + step * np.round((start - best) / step)
        self.controls = [
            Slider("left end", start[0], low, high, step),
            Slider("right end", start[1], low, high, step),
        ]
        self.buttons = {"Best fit": {"left end": best[0], "right end": best[1]}}

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        left.errorbar(self.x, self.y, self.sigma, fmt="o", lw=1.5, color=DATA)
        left.set(xlim=widened(self.ends, 0.06), ylim=widened(self.shown, 0.08))
        left.set(xlabel="x", ylabel="y")
        right.set(xlim=self.ends, ylim=(-MAX_PULL, MAX_PULL), xlabel="x", ylabel="pull")
        right.axhspan(-1, 1, color=GUIDE, alpha=0.18, lw=0)
        right.axhline(0, color=FIT, lw=1)

    def update(self, values: Values) -> Frame:
        heights = np.array([values["left end"], values["right end"]])
        slope = (heights[1] - heights[0]) / np.ptp(self.ends)
        expected = self.A @ heights
        pulls = (self.y - expected) / self.sigma
        chi2 = pulls @ pulls
        log_l = -np.sum(np.log(np.sqrt(2 * np.pi) * self.sigma)) - chi2 / 2

        style = "z.2f" if chi2 < 1e6 else ".3g"
        readouts = {
            "θ₀": _to_precision(heights[0] - slope * self.ends[0], self.errors[0]),
            "θ₁": _to_precision(slope, self.errors[1]),
            "χ²": format(chi2, style),
            "log L": format(log_l, style),
        }
        return Frame(self._shapes(heights, expected, pulls), readouts, self._note(pulls, chi2))

    def _shapes(self, heights: Array, expected: Array, pulls: Array) -> list[list[Shape]]:
        x, sigma = self.x, self.sigma
        z = np.append(np.linspace(-3, 3, 25), np.nan)
        width = 0.7 * np.ptp(x) / max(len(x), 4) * sigma.min() / sigma
        bell_x = x[:, None] + np.outer(width, np.exp(-(z**2) / 2))
        bell_y = expected[:, None] + np.outer(sigma, z)
        left: list[Shape] = [
            Line(self.ends, heights, FIT),
            Line(bell_x.ravel(), bell_y.ravel(), TRUTH, lw=1.2),
            Handle("left end", self.ends[0], heights[0]),
            Handle("right end", self.ends[1], heights[1]),
        ]
        bars = segments(x, 0, x, pulls, MARK, lw=min(12, 80 / len(x)))
        return [left, [bars, Dots(x, pulls, DATA, marker="")]]

    def _note(self, pulls: Array, chi2: float) -> str:
        if chi2 - self.fit.chi2 < 1e-6:
            return "This is the best fit: no line has a smaller χ² or a larger log L."
        if chi2 - self.fit.chi2 < 1:
            return "Close: χ² is less than 1 above its minimum."
        worst = np.argmax(abs(pulls))
        share = pulls[worst] ** 2 / chi2
        return f"The point at x = {self.x[worst]:g} pulls hardest: it gives {share:.0%} of χ²."


class CorrelatedErrors(Demo):
    """Change the correlation of two errors: the same residuals get a very different χ².

    Both errors are 1, so the residuals δ₁ and δ₂ are also the pulls.

    >>> from lsq_teach import demos
    >>> demos.correlated_errors().readouts["χ²"]
    '10.00'
    """

    description = (
        "Left: two residuals, one above the model and one below. Middle: simulated pairs of "
        "residuals form a tilted cloud, and this pair lies outside it. Right: the χ² of this pair "
        "against the correlation ρ, far above the value for independent errors."
    )
    widths = (0.55, 1.15, 1)
    random = True

    def __init__(self) -> None:
        self.controls = [
            Slider("ρ", 0.8, -0.95, 0.95, 0.01),
            Slider("δ₁", 1.0, -3.0, 3.0, 0.05),
            Slider("δ₂", -1.0, -3.0, 3.0, 0.05),
        ]
        self.buttons = {"Same side": {"δ₁": 1, "δ₂": 1}, "Opposite sides": {"δ₁": 1, "δ₂": -1}}

    def background(self, axes: Sequence[Axes]) -> None:
        left, middle, right = axes
        frame, ticks = (-4.2, 4.2), range(-4, 5, 2)
        left.set(xlim=(0.4, 2.6), ylim=frame, yticks=ticks, ylabel="residual δ = y − λ")
        left.set(xticks=[1, 2], xlabel="point")
        left.axhline(0, color=FIT)
        middle.set(xlim=frame, ylim=frame, xticks=ticks, yticks=ticks, xlabel="δ₁", ylabel="δ₂")
        key(middle, "χ² = 1", TRUTH, lw=1.5)
        key(middle, "χ² = 4", TRUTH, lw=1.5, ls="--")
        right.set(xlim=(-1, 1), ylim=(0, 20), yticks=range(0, 21, 5), xlabel="ρ", ylabel="χ²")
        key(right, "χ² of your pair", FIT)
        key(right, "with ρ ignored", RIVAL, ls=":")

    def update(self, values: Values) -> Frame:
        rho = values["ρ"]
        d1, d2 = delta = np.array([values["δ₁"], values["δ₂"]])
        V = np.array([[1, rho], [rho, 1]])
        chi2 = delta @ np.linalg.solve(V, delta)
        plain = delta @ delta
        noise = np.random.default_rng(values["seed"]).standard_normal((2, SAMPLES))
        samples = np.linalg.cholesky(V) @ noise
        # The curve is the formula for two points, and the dot on it comes from the matrix.
        grid = 0.99 * np.sin(np.linspace(-np.pi / 2, np.pi / 2, 61))  # closer together near ±1
        against_rho = (plain - 2 * grid * d1 * d2) / (1 - grid**2)

        left = [*measurements([1, 2], delta, 1), Handle("δ₁", 1, d1), Handle("δ₂", 2, d2)]
        inner, outer = ellipse([0, 0], V, 1), ellipse([0, 0], V, 4)
        middle: list[Shape] = [
            Dots(samples[0], samples[1], SIMULATED, 3),
            Line(inner[0], inner[1], TRUTH, lw=1.5),
            Line(outer[0], outer[1], TRUTH, lw=1.5, ls="--"),
            marker(d1, d2, DATA),
        ]
        ignored = Line([-1, 1], plain, RIVAL, ls=":")
        right: list[Shape] = [ignored, Line(grid, against_rho, FIT), marker(rho, chi2, FIT)]
        readouts = {
            "χ²": f"{chi2:.2f}",
            "with ρ ignored": f"{plain:.2f}",
            "samples with a larger χ²": f"{np.sum(np.sum(noise**2, axis=0) > chi2)} of {SAMPLES}",
        }
        return Frame([left, middle, right], readouts, self._note(rho, chi2 - plain))

    def _note(self, rho: float, rise: float) -> str:
        if abs(rho) < 1e-9:
            return "With ρ = 0, χ² is the plain sum of the squared pulls."
        if abs(rise) < 0.005:
            return "For this pair, ignoring ρ happens to give the same χ²."
        if rise > 0:
            return "This pair lies off the long axis of the cloud: ρ raises its χ²."
        return "This pair lies near the long axis of the cloud: ρ lowers its χ²."
