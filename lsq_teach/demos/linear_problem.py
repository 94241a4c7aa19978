"""The demos of chapter 2."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import Fit, datasets, fit_curve, fit_polynomial, simulate
from .._numerics.inputs import Array
from .._numerics.sketch import ellipse
from .._numerics.special import chdtr
from .._numerics.table import rounded, subscript
from ..style import DATA, FIT, GUIDE, MARK, RIVAL, SIMULATED, TRUTH
from .controls import Slider, Steps
from .demo import Axes, Demo, Frame, Values
from .parts import banded, key, measurements, own_data, round_step, widened
from .shapes import Dots, Handle, Line, Shape, marker, segments

EXPERIMENTS = 1000


class OnePoint(Demo):
    """Move one point by Δy: the fitted line moves by Δy times that point's column of B.

    >>> from lsq_teach import demos
    >>> demos.one_point().readouts
    {'B₀₅': '-0.325', 'B₁₅': '0.168', 'Δθ̂₀': '-0.325', 'Δθ̂₁': '0.168'}
    """

    description = (
        "Left: a line fitted before and after one point is moved. Middle and right: the two rows "
        "of B, as a bar for each point, with the moved point's bars picked out."
    )
    widths = (1.5, 1, 1)

    def __init__(
        self, x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> None:
        self.x, self.y, self.sigma = own_data(x, y, sigma, least=2)
        self.numbers = np.arange(1, len(self.x) + 1)
        self.ends = widened(self.x, 0.125)
        self.reach = reach = max(0.5 * np.ptp(self.y), 3 * self.sigma.max())
        self.controls = [
            Slider("point", len(self.x), 1, len(self.x), 1),
            Slider("Δy", 100 * round_step(reach), -reach, reach, round_step(reach)),
            Steps("its error ×", 1, [0.25, 0.5, 1, 2, 4]),
        ]

    def _fit(self, point: int, shift: float, times: float) -> Any:
        this = self.numbers == point
        sigma = np.where(this, times, 1) * self.sigma
        return fit_polynomial(self.x, self.y + shift * this, 1, sigma=sigma)

    def background(self, axes: Sequence[Axes]) -> None:
        left, *rows = axes
        ylim = self.y.min() - 1.4 * self.reach, self.y.max() + 1.4 * self.reach
        left.set(xlim=self.ends, ylim=ylim, xlabel="x", ylabel="y")
        key(left, "before", GUIDE, ls=":")
        key(left, "after", FIT)
        left.legend(loc="upper left", handlelength=1.2)
        N = len(self.x)
        extremes = np.hstack([self._fit(i + 1, 0, by).B for i in range(N) for by in (0.25, 4)])
        for ax, row, title in zip(rows, extremes, ("intercept: B₀ᵢ", "slope: B₁ᵢ")):
            top = 1.05 * abs(row).max()
            ax.set(xlim=(0.4, N + 0.6), ylim=(-top, top), xlabel="point i")
            ax.set_xticks(self.numbers[:: (N + 5) // 6])
            ax.set_title(title, loc="right")
            ax.axhline(0, color=GUIDE, lw=1)

    def update(self, values: Values) -> Frame:
        point, times = values["point"], values["its error ×"]
        before, after = self._fit(point, 0, times), self._fit(point, values["Δy"], times)
        column = after.B[:, point - 1]
        change = after.theta - before.theta
        change[abs(change) < 1e-10 * after.errors] = 0  # rounding, not a change

        names = f"B₀{subscript(point)}", f"B₁{subscript(point)}", "Δθ̂₀", "Δθ̂₁"
        readouts = {name: f"{value:z#.3g}" for name, value in zip(names, [*column, *change])}
        note = "Δθ̂ is Δy times the orange column of B. Moving a point leaves B alone."
        if times != 1:
            note = "B depends on the error bars: a more precise point has more say."
        rows = [self._bars(row, point) for row in after.B]
        return Frame([self._lines(before, after, point - 1), *rows], readouts, note)

    def _lines(self, before: Fit, after: Fit, i: int) -> list[Shape]:
        return [
            Line(self.x[i], [before.y[i], after.y[i]], MARK, lw=7, alpha=0.6),
            Line(self.ends, before.predict(self.ends), GUIDE, ls=":"),
            Line(self.ends, after.predict(self.ends), FIT),
            *measurements(self.x, after.y, after.sigma),
            Handle("Δy", self.x[i], after.y[i]),
        ]

    def _bars(self, row: Array, point: int) -> list[Shape]:
        others, thick = self.numbers[self.numbers != point], min(14, 70 / len(row))
        chosen = Line(point, [0, row[point - 1]], MARK, lw=thick)
        return [segments(others, 0, others, row[others - 1], FIT, lw=thick), chosen]


class ContourCoverage(Demo):
    """Count how often the contour χ²min + Δχ², and the band between its tangents, hold the truth.

    The fitted line serves as the truth. An experiment's contour holds the truth exactly when the
    same contour, centred on the truth, holds that experiment's estimate.

    >>> from lsq_teach import demos
    >>> demos.contour_coverage().readouts["inside the contour"]
    '40.5% (theory 39.3%)'
    """

    description = (
        "Left: the estimates of 1000 simulated experiments, with a contour of χ² and its tangents. "
        "Right: coverage against Δχ², which is lower for two parameters together than for one."
    )
    widths = (1.15, 1)
    controls = (Slider("Δχ²", 1.0, 0.1, 9.0, 0.05),)
    random = True

    def __init__(
        self, x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> None:
        x, y, sigma = own_data(x, y, sigma, least=2)
        self.fit = fit = fit_polynomial(x, y, 1, sigma=sigma)
        self.xlim, self.ylim = fit.theta[:, None] + np.outer(fit.errors, [-4, 4])
        self.experiments = lru_cache(1)(self._experiments)  # only a new draw changes them

    def _experiments(self, seed: int) -> tuple[Array, Array]:
        """Each experiment's estimates, and how far they raise χ²."""
        theta = simulate(self.fit, EXPERIMENTS, seed=seed).theta
        return theta, self.fit.chi2_at(theta) - self.fit.chi2

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        left.set(xlim=self.xlim, ylim=self.ylim, xlabel="intercept θ₀", ylabel="slope θ₁")
        left.locator_params(nbins=4)
        grid = np.linspace(0, 3.05, 80) ** 2
        right.set(xlim=(0, 9.3), ylim=(0, 104), xlabel="Δχ²", ylabel="coverage (%)")
        right.axhline(100 * chdtr(1, 1), color=GUIDE, ls=":", lw=1.5)
        right.text(9.2, 61, "68.3%", color=DATA, size=12, ha="right")
        right.plot(grid, 100 * chdtr(1, grid), color=TRUTH, ls="--", label="theory: θ₁ alone")
        right.plot(grid, 100 * chdtr(2, grid), color=TRUTH, label="theory: both")
        key(right, "between tangents", MARK, marker="s", ls="")
        key(right, "inside contour", FIT, marker="o", ls="")
        right.legend(loc="lower right", labelspacing=0.25)

    def update(self, values: Values) -> Frame:
        fit, level = self.fit, values["Δχ²"]
        theta, rise = self.experiments(values["seed"])
        half = np.sqrt(level) * fit.errors
        both = np.mean(rise <= level)
        one = np.mean(abs(theta[:, 1] - fit.theta[1]) <= half[1])

        across, up = fit.theta[:, None] + np.outer(half, [-1, 1])
        contour = ellipse(fit.theta, fit.cov, level)
        left: list[Shape] = [
            Dots(theta[:, 0], theta[:, 1], SIMULATED, 2),
            segments(across, self.ylim[0], across, self.ylim[1], MARK, lw=1.5),
            segments(self.xlim[0], up, self.xlim[1], up, MARK, lw=1.5),
            Line(contour[0], contour[1], FIT),
            Dots(fit.theta[0], fit.theta[1], TRUTH, 11, "+"),
        ]
        right: list[Shape] = [
            marker(level, 100 * one, MARK, "s"),
            marker(level, 100 * both, FIT),
            Handle("Δχ²", level, 0, along="x"),
        ]
        readouts = {
            "inside the contour": f"{both:.1%} (theory {chdtr(2, level):.1%})",
            "θ₁ between its tangents": f"{one:.1%} (theory {chdtr(1, level):.1%})",
        }
        note = f"The tangents lie at ±{np.sqrt(level):.2f}σ. Each dot is one experiment."
        return Frame([left, right], readouts, note)


def _power_law(x: Array, a: Array, b: Array) -> Array:
    return a * x**b


def _power_law_contour(fit: Fit, x: Array) -> Array:
    """a and b around χ² = χ²min + 1 for λ = a xᵇ, with equal errors.

    At fixed b the model is linear in a, so χ² is a parabola whose two crossings are known. This
    traces a thin, bent contour that a grid would miss.
    """

    def slices(b: Array) -> tuple[Array, Array, Array]:
        column = x ** b[:, None] / fit.sigma
        curvature = np.sum(column**2, axis=1)
        a = column @ (fit.y / fit.sigma) / curvature
        return a, fit.chi2_at(np.column_stack([a, b])) - fit.chi2, curvature

    b = fit.theta[1] + fit.errors[1] * np.linspace(-2, 2, 60)
    distance = np.sign(b - fit.theta[1]) * np.sqrt(slices(b)[1])
    low, high = np.interp([-1, 1], distance, b)
    angle = np.linspace(0, 2 * np.pi, 81)
    b = low + (high - low) * (1 + np.cos(angle)) / 2
    a, rise, curvature = slices(b)
    side = np.sign(np.sin(angle).round(9))
    return np.array([a + side * np.sqrt(np.maximum(1 - rise, 0) / curvature), b])


def _power_law_coverage(fit: Fit, x: Array, seed: int) -> tuple[float, float, int]:
    """How often an experiment's own contour, and its own ellipse, hold the truth; and failures."""
    z = np.random.default_rng(seed).standard_normal((EXPERIMENTS, len(fit.y)))
    # In units of the middle x, the contour is hardly bent, and the same fits take fewer steps.
    middle = np.median(x)
    start = fit.theta * [middle ** fit.theta[1], 1]
    unbent = fit_curve(_power_law, x / middle, fit.y, start, sigma=fit.sigma)
    runs = simulate(unbent, EXPERIMENTS, noise=lambda rng, shape: z)
    rise = np.sum(z**2, axis=1) - runs.chi2  # χ² at the truth is Σz²
    b = runs.theta[:, 1]
    a = runs.theta[:, 0] / middle**b
    da, db = fit.theta[:, None] - [a, b]
    log_x = np.log(x)[:, None]
    tangent = np.exp(b * log_x) * (da + a * log_x * db) / fit.sigma[:, None]  # J δ, whitened
    return np.mean(rise <= 1), np.mean(np.sum(tangent**2, axis=0) <= 1), runs.failed.sum()


class NonlinearContour(Demo):
    """Fit d = a (h/h₀)ᵇ to Galileo's ramp, and watch the contour leave its ellipse as σ grows.

    >>> from lsq_teach import demos
    >>> demos.nonlinear_contour().readouts["b"]
    '0.511 ± 0.066'
    """

    description = (
        "Left: Galileo's five points with a fitted power law. Right: the contour χ²min + 1, which "
        "is bent like a banana, against the straight ellipse of the covariance matrix."
    )
    widths = (1, 1.25)
    controls = (
        Steps("σ (punti)", 60, [2, 5, 10, 15, 20, 30, 45, 60, 80, 100, 120]),
        Steps("h₀ (punti)", 1, [1, 10, 100, 300, 750]),
    )
    random = True

    def __init__(self) -> None:
        self.ramp = ramp = datasets.galileo()
        self.best = fit_curve(_power_law, ramp.x, ramp.y, [30, 0.6], sigma=ramp.sigma).theta

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        left.set(xlim=(0, 1100), ylim=(0, 1800), xlabel=self.ramp.xlabel, ylabel=self.ramp.ylabel)
        right.set(xlim=(-1.3, 1.8), ylim=(-1.3, 1.3), xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        right.set(xlabel="change in a / its error", ylabel="change in b / its error")
        key(right, "contour χ²ₘᵢₙ + 1", FIT, lw=1.5)
        key(right, "ellipse from U", RIVAL, ls="--", lw=1.5)
        right.plot([-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1], color=MARK, lw=1.2, label="± 1σ")

    def update(self, values: Values) -> Frame:
        h0, sigma = values["h₀ (punti)"], values["σ (punti)"]
        (a, b), x = self.best, self.ramp.x / h0
        fit = fit_curve(_power_law, x, self.ramp.y, [a * h0**b, b], sigma=sigma)
        in_contour, in_ellipse, failed = _power_law_coverage(fit, x, values["seed"])

        readouts = {
            "a": rounded(fit.theta[0], fit.errors[0]),
            "b": rounded(fit.theta[1], fit.errors[1]),
            "truth in contour": f"{in_contour:.1%}",
            "truth in ellipse": f"{in_ellipse:.1%}",
        }
        return Frame(self._shapes(fit, h0), readouts, self._note(in_contour - in_ellipse, failed))

    def _shapes(self, fit: Fit, h0: float) -> list[list[Shape]]:
        grid = np.linspace(0, 1100**0.5, 30)[1:] ** 2
        left = banded(grid, fit.predict(grid / h0), fit.band(grid / h0))
        left += measurements(self.ramp.x, fit.y, fit.sigma, size=5)
        oval = ellipse([0, 0], fit.corr)
        a, b = ((_power_law_contour(fit, self.ramp.x / h0).T - fit.theta) / fit.errors).T
        return [left, [Line(oval[0], oval[1], RIVAL, lw=1.5, ls="--"), Line(a, b, FIT, lw=1.5)]]

    def _note(self, shortfall: float, failed: int) -> str:
        if failed:
            return f"{failed} of {EXPERIMENTS} fits failed, and count as misses."
        if shortfall > 0.03:
            return "The ellipse holds the truth too rarely. A linear model would give 39.3%."
        return "Contour and ellipse cover about equally. A linear model would give 39.3%."
