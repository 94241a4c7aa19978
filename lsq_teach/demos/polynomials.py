"""The demos of chapter 3."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import Fit, fit_polynomial
from .._numerics.table import rounded
from ..style import FIT, GUIDE, MARK
from .controls import Slider
from .demo import Axes, Demo, Frame, Values
from .parts import Points, banded, own_data, round_step, widened
from .shapes import Dots, Handle, Line, Shape, marker, segments

TOP_DEGREE = 9


def _height(chi2: Any) -> Any:
    """A scale that is linear up to 1 and logarithmic above, so that both 0 and a bad fit show."""
    return 0.55 * np.minimum(chi2, 1) + np.log10(np.maximum(chi2, 1))


class PolynomialDegree(Demo):
    """Raise the degree of a polynomial: χ²min falls, and the error of a prediction grows.

    The slider stops where the curve can pass through every point, or at degree 9.

    >>> from lsq_teach import demos
    >>> demos.polynomial_degree().readouts
    {'m': '5', 'χ²ₘᵢₙ': '0.00', 'N − m': '0', 'λ̂(6)': '15.4 ± 5.3'}
    """

    description = (
        "Left: measurements with a fitted polynomial, its error band and a prediction beyond the "
        "last point. Right: χ²min against the degree. It never rises as the degree does."
    )
    widths = (1.6, 1)

    def __init__(
        self, x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> None:
        x, y, sigma = own_data(x, y, sigma, least=2)
        self.points = Points(x, y, sigma)
        top = min(len(np.unique(x)) - 1, TOP_DEGREE)
        self.degrees = range(top + 1)
        self.controls = [Slider("degree", top, 0, top, 1), *self.points.controls]
        step = round_step(np.ptp(x))
        self.beyond = step * round((x.max() + np.ptp(x) / 4) / step)
        self.grid = np.linspace(self.points.xlim[0], self.beyond + np.ptp(x) / 10, 121)
        self.fits = lru_cache(1)(self._fits)  # only moving a point changes them

    def _fits(self, y: tuple[float, ...], sigma: tuple[float, ...]) -> list[Fit]:
        return [fit_polynomial(self.points.x, y, d, sigma=sigma) for d in self.degrees]

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        points = self.points
        left.set(xlim=self.grid[[0, -1]], ylim=points.ylim, xlabel="x", ylabel="y")
        left.set_title("the fit and a prediction")
        left.axvline(self.beyond, color=GUIDE, ls=":", lw=1.5)
        worst = fit_polynomial(points.x, points.y, 0, sigma=points.sigma).chi2
        decades = int(np.log10(max(worst, 10))) + 1
        ticks = [0, *10.0 ** np.arange(0, decades + 1, 1 + decades // 6)]
        right.set_yticks(_height(ticks), [f"{tick:g}" for tick in ticks])
        right.set(xlim=(-0.5, self.degrees[-1] + 0.5), xticks=self.degrees, xlabel="degree")
        right.set(ylim=_height([-0.3, 2 * 10.0**decades]), ylabel="χ²ₘᵢₙ")

    def update(self, values: Values) -> Frame:
        y, sigma = self.points.read(values)
        fits = self.fits(tuple(y), tuple(sigma))
        degree = values["degree"]
        fit = fits[degree]
        prediction = fit.predict(self.beyond)

        left = banded(self.grid, fit.predict(self.grid), fit.band(self.grid))
        left += [*self.points.shapes(y, sigma), marker(self.beyond, prediction, MARK)]
        ladder = _height([each.chi2 for each in fits])
        right: list[Shape] = [
            Line(self.degrees, ladder, GUIDE, lw=1.2),
            Dots(self.degrees, ladder, GUIDE, 5),
            marker(degree, ladder[degree], FIT),
        ]
        readouts = {
            "m": str(degree + 1),
            "χ²ₘᵢₙ": f"{fit.chi2:.2f}",
            "N − m": str(fit.ndf),
            f"λ̂({self.beyond:z.12g})": rounded(prediction, fit.band(self.beyond)),
        }
        return Frame([left, right], readouts, self._note(fits, degree))

    def _note(self, fits: Sequence[Fit], d: int) -> str:
        if fits[d].ndf == 0:
            return "m = N: the curve meets every point, wherever you drag it."
        if d == 0:
            return "Degree 0 is a constant: the weighted mean of the points."
        fall = fits[d - 1].chi2 - fits[d].chi2
        return f"From degree {d - 1} to degree {d}, χ²ₘᵢₙ fell by {fall:z.2f}."


class ShiftOrigin(Demo):
    """Fit the line η₀ + η₁(x − x₀), and slide the origin x₀ until η̂₀ and η̂₁ are uncorrelated.

    It opens at x₀ = 0, or as near to it as the slider reaches.

    >>> from lsq_teach import demos
    >>> demos.shift_origin().readouts
    {'η̂₀': '0.93 ± 0.30', 'η̂₁': '0.68 ± 0.10', 'r': '-0.90', 'χ²ₘᵢₙ': '3.99'}
    """

    description = (
        "Left: a fitted line with its error band, and its height η₀ at a movable origin x₀. "
        "Right: the error ellipse of height and slope, which loses its tilt when x₀ is where "
        "the band is narrowest."
    )
    widths = (1.4, 1)

    def __init__(
        self, x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> None:
        x, y, sigma = own_data(x, y, sigma, least=2)
        self.points = Points(x, y, sigma)
        self.step = step = round_step(np.ptp(x))
        first, last = ends = step * np.round(widened(x, 0.5) / step)
        origin = Slider("x₀", np.clip(0, first, last), first, last, step)
        self.controls = [origin, *self.points.controls]

        opening = fit_polynomial(x, y, 1, sigma=sigma)
        heights, widest = opening.predict(ends), opening.band(ends).max()
        self.ylim = widened([*self.points.ylim, heights.min() - widest, heights.max() + widest], 0)
        self.grid = np.linspace(first - np.ptp(x) / 20, last + np.ptp(x) / 20, 61)
        self.wide, self.tall = 1.2 * widest, 1.8 * opening.errors[1]

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        left.figure.set_layout_engine("constrained", w_pad=0.11)  # type: ignore[union-attr]
        left.set(xlim=self.grid[[0, -1]], ylim=self.ylim, xlabel="x", ylabel="y")
        left.set_title("η₀ is the line's height at x₀")
        right.set(xlim=(-self.wide, self.wide), ylim=(-self.tall, self.tall))
        right.set(xlabel="η₀ − η̂₀", ylabel="η₁ − η̂₁", title="χ² = χ²ₘᵢₙ + 1")
        right.locator_params("x", nbins=4, symmetric=True, steps=None)
        right.plot(0, 0, "+", color=FIT)

    def update(self, values: Values) -> Frame:
        y, sigma = self.points.read(values)
        x0 = values["x₀"]
        fit = fit_polynomial(self.points.x - x0, y, 1, sigma=sigma)
        (s0, s1), r = fit.errors, np.clip(fit.corr[0, 1], -1, 1)

        readouts = {
            "η̂₀": rounded(fit.theta[0], s0),
            "η̂₁": rounded(fit.theta[1], s1),
            "r": f"{r:z.2f}",
            "χ²ₘᵢₙ": f"{fit.chi2:.2f}",
        }
        shapes = [self._line(fit, x0), self._ellipse(s0, s1, r)]
        return Frame(shapes, readouts, self._note(r, past_centre=r * s0 / s1))

    def _line(self, fit: Fit, x0: float) -> list[Shape]:
        height, error = fit.theta[0], fit.errors[0]
        return [
            *banded(self.grid, fit.predict(self.grid - x0), fit.band(self.grid - x0)),
            Line(x0, self.ylim, GUIDE, lw=1.2, ls="--"),
            *self.points.shapes(fit.y, fit.sigma),
            Line(x0, [height - error, height + error], MARK, lw=3),
            marker(x0, height, MARK, "D"),
            Handle("x₀", x0, self.ylim[0] + np.ptp(self.ylim) / 20, along="x"),
        ]

    def _ellipse(self, s0: float, s1: float, r: float) -> list[Shape]:
        turn = np.linspace(0, 2 * np.pi, 81)
        return [
            Line(s0 * np.cos(turn), s1 * np.cos(turn + np.arccos(r)), FIT),
            segments([-s0, s0], -self.tall, [-s0, s0], self.tall, MARK, lw=1.2),
            segments(-self.wide, [-s1, s1], self.wide, [-s1, s1], MARK, lw=1.2),
            marker(s0, r * s1, MARK, "D"),
            marker(r * s0, s1, MARK, ""),  # seen only as an arrowhead, if the top leaves the frame
        ]

    def _note(self, r: float, past_centre: float) -> str:
        """`past_centre` is x₀ minus the weighted mean of x."""
        if abs(past_centre) <= 0.501 * self.step or abs(r) < 0.005:
            return "x₀ is at the weighted mean of x: no tilt, and the least error on η̂₀."
        if r < 0:
            return "r < 0: a steeper line is lower at x₀. Move x₀ to the right."
        return "r > 0: a steeper line is higher at x₀. Move x₀ to the left."
