"""The demos of chapter 2."""

import numpy as np
from numpy.typing import ArrayLike

from .. import datasets
from .._numerics.inputs import Array
from .._numerics.special import chdtr
from .._numerics.table import rounded, subscript
from ..linear import LinearFit
from ..nonlinear import CurveFit, fit_curve
from ..plots import ellipse
from ..polynomial import fit_polynomial
from ..simulation import simulate
from ..style import DATA, FIT, GUIDE, MARK, RIVAL, TRUTH
from .demo import Demo, Readouts, styled
from .parts import Area, Cloud, Marker, curve, own_data, round_step, segments

EXPERIMENTS = 1000


@styled
def one_point(
    x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
) -> Demo:
    """Move one point by Δy: the fitted line moves by Δy times that point's column of B.

    >>> one_point().readouts
    {'B₀₅': '-0.325', 'B₁₅': '0.168', 'Δθ̂₀': '-0.325', 'Δθ̂₁': '0.168'}
    """
    x, y, sigma = own_data(x, y, sigma, least=2)
    demo = Demo(
        "Left: a line fitted before and after one point is moved. Middle and right: the two rows "
        "of B, as a bar for each point, with the moved point's bars picked out.",
        widths=(1.5, 1, 1),
    )
    left, *rows = demo.axes
    N, reach = len(x), max(0.5 * np.ptp(y), 3 * sigma.max())
    chosen = demo.slider("point", N, 1, N, 1)
    shift = demo.slider("Δy", 100 * round_step(reach), -reach, reach, round_step(reach))
    factor = demo.steps("its error ×", [0.25, 0.5, 1, 2, 4], 1)
    demo.handle(
        left,
        shift,
        lambda: (x[chosen.value - 1], y[chosen.value - 1] + shift.value),
        lambda _, height: height - y[chosen.value - 1],
    )

    def line(i: int, dy: float, times: float) -> LinearFit:
        this = np.arange(N) == i
        return fit_polynomial(x, y + dy * this, 1, sigma=np.where(this, times, 1) * sigma)

    ends, room = np.array([x.min(), x.max()]) + np.ptp(x) * np.array([-0.125, 0.125]), 1.4 * reach
    left.set(xlim=ends, ylim=(y.min() - room, y.max() + room), xlabel="x", ylabel="y")
    old, new = curve(left, GUIDE, ls=":"), curve(left, FIT)
    bars, dots = curve(left, DATA, lw=1.5), curve(left, DATA, marker="o", ls="")
    moved = curve(left, MARK, lw=7, alpha=0.6, solid_capstyle="butt", zorder=1)
    left.legend([old, new], ["before", "after"], loc="upper left", handlelength=1.2)

    extremes = np.hstack([line(i, 0, times).B for i in range(N) for times in (0.25, 4)])
    numbers, thick = np.arange(1, N + 1), {"lw": min(14, 70 / N), "solid_capstyle": "butt"}
    for ax, row, title in zip(rows, extremes, ("intercept: B₀ᵢ", "slope: B₁ᵢ")):
        top = 1.05 * abs(row).max()
        ax.set(xlim=(0.4, N + 0.6), ylim=(-top, top), xlabel="point i")
        ax.set_xticks(numbers[:: (N + 5) // 6])
        ax.set_title(title, loc="right")
        ax.axhline(0, color=GUIDE, lw=1)
    columns = [(curve(ax, FIT, **thick), curve(ax, MARK, **thick)) for ax in rows]

    def update() -> Readouts:
        i, n = chosen.value - 1, subscript(chosen.value)
        before, after = line(i, 0, factor.value), line(i, shift.value, factor.value)
        B, change = after.B, after.theta - before.theta
        old.set_data(ends, before.predict(ends))
        new.set_data(ends, after.predict(ends))
        dots.set_data(x, after.y)
        bars.set_data(*segments(x, after.y - after.sigma, x, after.y + after.sigma))
        moved.set_data([x[i], x[i]], [y[i], after.y[i]])
        for (every, this), row in zip(columns, B):
            every.set_data(*segments(numbers, 0, numbers, np.where(numbers == i + 1, 0, row)))
            this.set_data([i + 1, i + 1], [0, row[i]])
        if factor.value == 1:
            demo.note = "Δθ̂ is Δy times the orange column of B. Moving a point leaves B alone."
        else:
            demo.note = "B depends on the error bars: a more precise point has more say."
        change[abs(change) < 1e-10 * after.errors] = 0  # rounding, not a change
        return {
            f"B₀{n}": f"{B[0, i]:z#.3g}",
            f"B₁{n}": f"{B[1, i]:z#.3g}",
            "Δθ̂₀": f"{change[0]:z#.3g}",
            "Δθ̂₁": f"{change[1]:z#.3g}",
        }

    return demo.run(update)


@styled
def contour_coverage(
    x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
) -> Demo:
    """Count how often the contour χ²min + Δχ², and the band between its tangents, hold the truth.

    The fitted line serves as the truth. An experiment's contour holds the truth exactly when the
    same contour, centred on the truth, holds that experiment's estimate.

    >>> contour_coverage().readouts["inside the contour"]
    '40.5% (theory 39.3%)'
    """
    x, y, sigma = own_data(x, y, sigma, least=2)
    fit = fit_polynomial(x, y, 1, sigma=sigma)
    demo = Demo(
        "Left: the estimates of 1000 simulated experiments, with a contour of χ² and its tangents. "
        "Right: coverage against Δχ², which is lower for two parameters together than for one.",
        widths=(1.15, 1),
    )
    left, right = demo.axes
    level = demo.slider("Δχ²", 1.0, 0.1, 9.0, 0.05)
    demo.new_draw_button()

    low, high = fit.theta - 4 * fit.errors, fit.theta + 4 * fit.errors
    left.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    left.set(xlabel="intercept θ₀", ylabel="slope θ₁")
    left.locator_params(nbins=4)
    cloud = Cloud(left, size=3)
    tangents, contour = curve(left, MARK, lw=1.5), curve(left, FIT)
    curve(left, TRUTH, marker="+", ms=11, mew=2).set_data(*fit.theta[:, None])

    grid = np.linspace(0, 3.05, 80) ** 2
    right.set(xlim=(0, 9.3), ylim=(0, 104), xlabel="Δχ²", ylabel="coverage (%)")
    right.axhline(100 * chdtr(1, 1), color=GUIDE, ls=":", lw=1.5)
    right.text(9.2, 61, "68.3%", color=DATA, size=12, ha="right")
    right.plot(grid, 100 * chdtr(1, grid), color=TRUTH, ls="--", label="theory: θ₁ alone")
    right.plot(grid, 100 * chdtr(2, grid), color=TRUTH, label="theory: both")
    right.plot([], [], "s", color=MARK, label="between tangents")
    right.plot([], [], "o", color=FIT, label="inside contour")
    right.legend(loc="lower right", labelspacing=0.25)
    one_dot, both_dot = Marker(right, MARK, "s"), Marker(right, FIT)
    demo.handle(right, level, lambda: (level.value, 0), lambda across, _: across)

    def update() -> Readouts:
        theta = simulate(fit, EXPERIMENTS, seed=demo.seed).theta
        half = np.sqrt(level.value) * fit.errors
        both = np.mean(fit.chi2_at(theta) - fit.chi2 <= level.value)
        one = np.mean(abs(theta[:, 1] - fit.theta[1]) <= half[1])
        cloud.set_data(*theta.T)
        contour.set_data(*ellipse(fit.theta, fit.cov, level.value))
        across, up = (fit.theta + np.outer([-1, 1], half)).T
        tangents.set_data(
            *np.hstack(
                [segments(across, low[1], across, high[1]), segments(low[0], up, high[0], up)]
            )
        )
        one_dot.set_data(level.value, 100 * one)
        both_dot.set_data(level.value, 100 * both)
        demo.note = f"The tangents lie at ±{np.sqrt(level.value):.2f}σ. Each dot is one experiment."
        return {
            "inside the contour": f"{both:.1%} (theory {chdtr(2, level.value):.1%})",
            "θ₁ between its tangents": f"{one:.1%} (theory {chdtr(1, level.value):.1%})",
        }

    return demo.run(update)


def _power_law_contour(fit: CurveFit) -> Array:
    """a and b around χ² = χ²min + 1 for λ = a xᵇ, with equal errors.

    At fixed b the model is linear in a, so χ² is a parabola whose two crossings are known. This
    traces a thin, bent contour that a grid would miss.
    """

    def slices(b: Array) -> tuple[Array, Array, Array]:
        column = fit.x ** b[:, None] / fit.sigma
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


def _power_law_coverage(fit: CurveFit, seed: int) -> tuple[float, float, int]:
    """How often an experiment's own contour, and its own ellipse, hold the truth; and failures."""
    z = np.random.default_rng(seed).standard_normal((EXPERIMENTS, len(fit.y)))
    runs = simulate(fit, EXPERIMENTS, noise=lambda rng, shape: z)
    rise = np.sum(z**2, axis=1) - runs.chi2  # χ² at the truth is Σz²
    (a, b), (da, db) = runs.theta.T, (fit.theta - runs.theta).T
    log_x = np.log(fit.x)[:, None]
    tangent = np.exp(b * log_x) * (da + a * log_x * db) / fit.sigma[:, None]  # J δ, whitened
    return np.mean(rise <= 1), np.mean(np.sum(tangent**2, axis=0) <= 1), runs.failed.sum()


@styled
def nonlinear_contour() -> Demo:
    """Fit d = a (h/h₀)ᵇ to Galileo's ramp, and watch the contour leave its ellipse as σ grows.

    >>> nonlinear_contour().readouts["b"]
    '0.511 ± 0.066'
    """
    demo = Demo(
        "Left: Galileo's five points with a fitted power law. Right: the contour χ²min + 1, which "
        "is bent like a banana, against the straight ellipse of the covariance matrix.",
        widths=(1, 1.25),
    )
    left, right = demo.axes
    sigma = demo.steps("σ (punti)", [2, 5, 10, 15, 20, 30, 45, 60, 80, 100, 120], 60)
    unit = demo.steps("h₀ (punti)", [1, 10, 100, 300, 750], 1)
    demo.new_draw_button()

    ramp, grid = datasets.galileo(), np.linspace(0, 1100**0.5, 30)[1:] ** 2
    h, d = ramp.x, ramp.y
    left.set(xlim=(0, 1100), ylim=(0, 1800), xlabel=ramp.xlabel, ylabel=ramp.ylabel)
    line, band, bars = curve(left, FIT), Area(left, FIT), curve(left, DATA, lw=1.5)
    curve(left, DATA, marker="o", ms=5, ls="").set_data(h, d)
    right.set(xlim=(-1.3, 1.8), ylim=(-1.3, 1.3), xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    right.set(xlabel="change in a / its error", ylabel="change in b / its error")
    right.plot([-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1], color=MARK, lw=1.2)
    oval, contour = curve(right, RIVAL, ls="--", lw=1.5), curve(right, FIT, lw=1.5)
    demo.figure.legend(
        [contour, oval, right.lines[0]],
        ["contour χ²ₘᵢₙ + 1", "ellipse from U", "± 1σ"],
        loc="outside upper right",
        ncols=3,
    )

    def power_law(x: Array, a: Array, b: Array) -> Array:
        return a * x**b

    scale, power = fit_curve(power_law, h, d, [30, 0.6], sigma=ramp.sigma).theta

    def update() -> Readouts:
        h0, s = unit.value, sigma.value
        fit = fit_curve(power_law, h / h0, d, [scale * h0**power, power], sigma=s)
        middle, spread = fit.predict(grid / h0), fit.band(grid / h0)
        line.set_data(grid, middle)
        band.set_data(grid, middle + spread, middle - spread)
        bars.set_data(*segments(h, d - s, h, d + s))
        contour.set_data(*((_power_law_contour(fit).T - fit.theta) / fit.errors).T)
        oval.set_data(*ellipse([0, 0], fit.corr))
        in_contour, in_ellipse, failed = _power_law_coverage(fit, demo.seed)
        if failed:
            demo.note = f"{failed} of {EXPERIMENTS} fits failed, and count as misses."
        elif in_contour - in_ellipse > 0.03:
            demo.note = "The ellipse holds the truth too rarely. A linear model would give 39.3%."
        else:
            demo.note = "Contour and ellipse cover about equally. A linear model would give 39.3%."
        return {
            "a": rounded(fit.theta[0], fit.errors[0]),
            "b": rounded(fit.theta[1], fit.errors[1]),
            "truth in contour": f"{in_contour:.1%}",
            "truth in ellipse": f"{in_ellipse:.1%}",
        }

    return demo.run(update)
