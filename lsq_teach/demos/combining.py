"""The demos of chapter 6."""

from collections.abc import Sequence

import numpy as np

from .. import Fit, combine, fit_linear
from .._numerics.inputs import Array
from .._numerics.sketch import ellipse
from .._numerics.table import rounded
from ..style import DATA, FIT, GUIDE, MARK, RIVAL, TRUTH
from .controls import Slider
from .demo import Axes, Demo, Frame, Values
from .parts import estimate, key, measurements
from .shapes import Area, Dots, Handle, Line, Shape, marker

PLACES = (0.4, 3.6)  # the limits of a panel that shows y₁, y₂ and λ̂ at 1, 2 and 3


def _name_places(ax: Axes) -> None:
    ax.set_xlim(PLACES)
    ax.set_xticks([1, 2, 3], ["y₁", "y₂", "λ̂"], size=14)


def _pair_and_average(fit: Fit) -> list[Shape]:
    return measurements([1, 2], fit.y, fit.sigma) + estimate(3, fit.theta[0], fit.errors[0])


class CorrelatedAverage(Demo):
    """Average two correlated measurements, and watch a weight turn negative.

    >>> from lsq_teach import demos
    >>> demos.correlated_average().readouts
    {'λ̂': '9.33 ± 0.89', 'w₁': '1.333', 'w₂': '-0.333', 'V[λ̂]': '0.800'}
    """

    description = (
        "Left: two measurements and their average, which lies outside them. Middle: the two "
        "weights against the correlation ρ; one turns negative. Right: the variance of the "
        "average against ρ, which never exceeds that of the better measurement."
    )
    widths = (1, 1.1, 1.1)
    controls = (
        Slider("ρ", 0.8, -0.99, 0.99, 0.01),
        Slider("σ₁", 1.0, 0.2, 3.0, 0.05),
        Slider("σ₂", 2.0, 0.2, 3.0, 0.05),
        Slider("y₁", 10.0, 8.0, 14.0, 0.1),
        Slider("y₂", 12.0, 8.0, 14.0, 0.1),
    )
    grid = 0.9995 * np.sin(np.linspace(-np.pi / 2, np.pi / 2, 61))  # ρ, closer together near ±1

    def background(self, axes: Sequence[Axes]) -> None:
        left, middle, right = axes
        left.set(ylim=(5, 17.5), ylabel="value", yticks=range(6, 18, 2))
        _name_places(left)
        middle.set(xlim=(-1, 1), ylim=(-1.5, 2.5), xlabel="ρ", ylabel="weight")
        middle.axhspan(-1.5, 0, color=GUIDE, alpha=0.18, lw=0)
        middle.text(-0.93, -1.35, "negative", color=DATA, size=12)
        middle.text(-0.93, 2.15, "— w₁", color=FIT)
        middle.text(-0.2, 2.15, "- - w₂", color=RIVAL)
        right.set(xlim=(-1, 1), ylim=(0, 1.3), xlabel="ρ", ylabel="V[λ̂] / smaller σ²")
        right.axhline(1, color=GUIDE, ls=":", lw=1.5)
        right.text(0, 1.04, "better one alone", color=DATA, size=12, ha="center")

    def update(self, values: Values) -> Frame:
        rho, s1, s2 = values["ρ"], values["σ₁"], values["σ₂"]
        V = [[s1**2, rho * s1 * s2], [rho * s1 * s2, s2**2]]
        fit = combine([values["y₁"], values["y₂"]], cov=V)
        # The curves are the formulas for two measurements, and the dots on them come from the fit.
        spread = s1**2 + s2**2 - 2 * self.grid * s1 * s2
        w = (s2**2 - self.grid * s1 * s2) / spread
        variance = (1 - self.grid**2) * (s1 * s2) ** 2 / spread
        best = min(s1, s2) ** 2

        w1, w2 = fit.weights
        curves = [Line(self.grid, w, FIT), Line(self.grid, 1 - w, RIVAL, ls="--")]
        shapes: list[Sequence[Shape]] = [
            self._measurements(fit),
            [*curves, marker(rho, w1, FIT), marker(rho, w2, RIVAL)],
            [Line(self.grid, variance / best, FIT), marker(rho, fit.error**2 / best, FIT)],
        ]
        readouts = {
            "λ̂": rounded(fit.value, fit.error),
            "w₁": f"{w1:z.3f}",
            "w₂": f"{w2:z.3f}",
            "V[λ̂]": f"{fit.error**2:#.3g}",
        }
        return Frame(shapes, readouts, self._note(min(w1, w2), fit.y))

    def _measurements(self, fit: Fit) -> list[Shape]:
        shapes = [Area(PLACES, fit.y.max(), fit.y.min(), GUIDE, 0.18), *_pair_and_average(fit)]
        for x, n, y, sigma in zip([1, 2], "₁₂", fit.y, fit.sigma):
            shapes += [Handle(f"y{n}", x, y), Handle(f"σ{n}", x, y + sigma + 0.7, small=True)]
        return shapes

    def _note(self, least_weight: float, y: Array) -> str:
        if least_weight < -1e-9:
            where = "λ̂ = y₁ = y₂" if np.isclose(*y) else "λ̂ lies outside both"
            return f"The less precise one has a negative weight: {where}."
        if least_weight < 1e-9:
            return "The less precise measurement has weight 0: it adds nothing."
        return "Both weights are positive: λ̂ lies between y₁ and y₂."


class TwoRulers(Demo):
    """Measure a rod with two rulers that expand differently, at an uncertain temperature.

    The data are constructed: the rod is 300 µm longer than 1 m, the thermometer says 23 °C, and
    each reading falls exactly on its expectation.

    >>> from lsq_teach import demos
    >>> readouts = demos.two_rulers().readouts
    >>> readouts["λ̂"], readouts["T̂"], readouts["w₂"]
    ('297 ± 11 µm', '24.84 ± 0.57 °C', '-0.880')
    """

    description = (
        "Left: the length that each ruler implies against the temperature. The two lines cross at "
        "the truth, to one side of the thermometer's reading, and the fitted ellipse lies near the "
        "crossing. Right: the two corrected lengths, and their average, which is above both."
    )
    widths = (2, 1)
    height = 3.6
    controls = (
        Slider("true T (°C)", 25.0, 22.0, 26.0, 0.1),
        Slider("error of T (K)", 2.0, 0.1, 4.0, 0.1),
        Slider("c₂ (µm/K)", 24.0, 0.0, 30.0, 0.5),
        Slider("reading error (µm)", 5.0, 1.0, 40.0, 0.5),
    )
    length = 300.0
    thermometer = 23.0
    c1 = 12.0
    xlim = np.array([20.5, 26.5])
    ylim = (195, 350)

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        left.set(xlim=self.xlim, ylim=self.ylim)
        left.set(xlabel="temperature T (°C)", ylabel="length − 1 m (µm)")
        key(left, "ruler 1", DATA, lw=1.5)
        key(left, "ruler 2", DATA, lw=1.5, ls="--")
        left.axvline(self.thermometer, color=MARK, lw=1.5, label="thermometer")
        key(left, "fit", FIT)
        key(left, "truth", TRUTH, marker="X", ms=9, ls="")
        right.set(ylim=self.ylim, ylabel=left.get_ylabel())
        right.label_outer()  # it needs its own labels only on a phone, where it lies below
        right.axhline(self.length, color=TRUTH, lw=1.5)
        _name_places(right)

    def update(self, values: Values) -> Frame:
        room, dT, s = values["true T (°C)"], values["error of T (K)"], values["reading error (µm)"]
        c = np.array([self.c1, values["c₂ (µm/K)"]])
        y = self.length + c * (self.thermometer - room)  # corrected with the thermometer's reading
        V = s**2 * np.eye(2) + dT**2 * np.outer(c, c)
        average = combine(y, cov=V)
        # The same problem, with the temperature as a parameter.
        A = np.array([[-c[0], 1], [-c[1], 1], [1, 0]])
        fit = fit_linear(A, [*(y - c * self.thermometer), self.thermometer], sigma=[s, s, dT])

        readouts = {
            "λ̂": f"{rounded(average.value, average.error)} µm",
            "T̂": f"{rounded(fit.theta[0], fit.errors[0])} °C",
            "ρ": f"{V[0, 1] / average.sigma.prod():.3f}",
            "w₁": f"{average.weights[0]:z.3f}",
            "w₂": f"{average.weights[1]:z.3f}",
        }
        shapes = [self._crossing(fit, c, y, room), _pair_and_average(average)]
        return Frame(shapes, readouts, self._note(c, average.weights))

    def _crossing(self, fit: Fit, c: Array, y: Array, room: float) -> list[Shape]:
        s, _, dT = fit.sigma
        allowed = [self.thermometer - dT, self.thermometer + dT]
        shapes: list[Shape] = [Area(allowed, *self.ylim, MARK, 0.15)]
        for slope, dashes in zip(c, ("-", "--")):
            implied = self.length + slope * (self.xlim - room)
            shapes.append(Area(self.xlim, implied + s, implied - s, GUIDE, 0.2))
            shapes.append(Line(self.xlim, implied, DATA, lw=1.5, ls=dashes))
        outline = ellipse(fit.theta, fit.cov)
        return [
            *shapes,
            Dots(self.thermometer, y, DATA),
            Line(outline[0], outline[1], FIT),
            marker(fit.theta[0], fit.theta[1], FIT),
            marker(room, self.length, TRUTH, "X"),
        ]

    def _note(self, c: Array, weights: Array) -> str:
        if np.isclose(*c):
            return "The rulers expand alike, so they say nothing about the temperature."
        if weights.min() < -1e-9:
            return f"Ruler {weights.argmin() + 1} has a negative weight: it helps to find T."
        return "No weight is negative: λ̂ lies between y₁ and y₂."
