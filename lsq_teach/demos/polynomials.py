"""The demos of chapter 3."""

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .._numerics.table import rounded
from ..polynomial import fit_polynomial
from ..style import FIT, GUIDE, MARK
from .demo import Demo, Readouts, styled
from .parts import Area, Marker, Points, curve, own_data, round_step, segments

TOP_DEGREE = 9


@styled
def polynomial_degree(
    x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
) -> Demo:
    """Raise the degree of a polynomial: χ²min falls, and the error of a prediction grows.

    The slider stops where the curve can pass through every point, or at degree 9.

    >>> polynomial_degree().readouts
    {'m': '5', 'χ²ₘᵢₙ': '0.00', 'N − m': '0', 'λ̂(6)': '15.4 ± 5.3'}
    """
    x, y, sigma = own_data(x, y, sigma, least=2)
    demo = Demo(
        "Left: measurements with a fitted polynomial, its error band and a prediction beyond the "
        "last point. Right: χ²min against the degree. It never rises as the degree does.",
        widths=(1.6, 1),
    )
    left, right = demo.axes
    top = min(len(np.unique(x)) - 1, TOP_DEGREE)
    degree, degrees = demo.slider("degree", top, 0, top, 1), range(top + 1)
    points = Points(demo, left, x, y, sigma)
    step = round_step(np.ptp(x))
    beyond = step * round((x.max() + np.ptp(x) / 4) / step)
    start, end = left.set_xlim(right=beyond + np.ptp(x) / 10)
    left.set_title("the fit and a prediction")
    left.axvline(beyond, color=GUIDE, ls=":", lw=1.5)
    grid, (low, high) = np.linspace(start, end, 121), left.get_ylim()
    line, band, prediction = curve(left, FIT), Area(left, FIT), Marker(left, MARK)

    # The scale is linear up to 1 and logarithmic above, so that both 0 and a bad fit show.
    worst = fit_polynomial(x, y, 0, sigma=sigma).chi2
    decades = int(np.log10(max(worst, 10))) + 1
    ticks = [0, *10.0 ** np.arange(0, decades + 1, 1 + decades // 6)]
    right.set_yscale("symlog", linthresh=1, linscale=0.5)
    right.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    right.set(xlim=(-0.5, top + 0.5), ylim=(-0.3, 2 * 10.0**decades), xticks=degrees)
    right.set(xlabel="degree", ylabel="χ²ₘᵢₙ")
    ladder, chosen = curve(right, GUIDE, marker="o", ms=5, lw=1.2), Marker(right, FIT)

    def update() -> Readouts:
        y, errors = points.read()
        fits = [fit_polynomial(x, y, d, sigma=errors) for d in degrees]
        d = degree.value
        fit = fits[d]
        middle, spread = fit.predict(grid), fit.band(grid)
        middle, upper, lower = np.clip(
            [middle, middle + spread, middle - spread], 11 * low - 10 * high, 11 * high - 10 * low
        )
        line.set_data(grid, middle)
        band.set_data(grid, upper, lower)
        prediction.set_data(beyond, fit.predict(beyond))
        ladder.set_data(degrees, [each.chi2 for each in fits])
        chosen.set_data(d, fit.chi2)
        if fit.ndf == 0:
            demo.note = "m = N: the curve meets every point, wherever you drag it."
        elif d == 0:
            demo.note = "Degree 0 is a constant: the weighted mean of the points."
        else:
            fall = fits[d - 1].chi2 - fit.chi2
            demo.note = f"From degree {d - 1} to degree {d}, χ²ₘᵢₙ fell by {fall:z.2f}."
        return {
            "m": str(d + 1),
            "χ²ₘᵢₙ": f"{fit.chi2:.2f}",
            "N − m": str(fit.ndf),
            f"λ̂({beyond:z.12g})": rounded(fit.predict(beyond), fit.band(beyond)),
        }

    return demo.run(update)


@styled
def shift_origin(
    x: ArrayLike | None = None, y: ArrayLike | None = None, sigma: ArrayLike | None = None
) -> Demo:
    """Fit the line η₀ + η₁(x − x₀), and slide the origin x₀ until η̂₀ and η̂₁ are uncorrelated.

    It opens at x₀ = 0, or as near to it as the slider reaches.

    >>> shift_origin().readouts
    {'η̂₀': '0.93 ± 0.30', 'η̂₁': '0.68 ± 0.10', 'r': '-0.90', 'χ²ₘᵢₙ': '3.99'}
    """
    x, y, sigma = own_data(x, y, sigma, least=2)
    demo = Demo(
        "Left: a fitted line with its error band, and its height η₀ at a movable origin x₀. "
        "Right: the error ellipse of height and slope, which loses its tilt when x₀ is where "
        "the band is narrowest.",
        widths=(1.4, 1),
    )
    left, right = demo.axes
    demo.figure.set_layout_engine("constrained", w_pad=0.11)  # room for an arrowhead at the edge
    span, step = np.ptp(x), round_step(np.ptp(x))
    first, last = step * np.round([(x.min() - span / 2) / step, (x.max() + span / 2) / step])
    origin = demo.slider("x₀", float(np.clip(0, first, last)), first, last, step)
    points = Points(demo, left, x, y, sigma)
    opening = fit_polynomial(x, y, 1, sigma=sigma)
    ends, widest = opening.predict([first, last]), opening.band([first, last]).max()
    low, high = left.get_ylim()
    low, high = min(low, ends.min() - widest), max(high, ends.max() + widest)
    grid = np.linspace(first - span / 20, last + span / 20, 61)
    left.set(xlim=(grid[0], grid[-1]), ylim=(low, high), title="η₀ is the line's height at x₀")
    line, band, axis = curve(left, FIT), Area(left, FIT), curve(left, GUIDE, ls="--", lw=1.2)
    bar, height = curve(left, MARK, lw=3, zorder=5), Marker(left, MARK, "D")
    demo.handle(left, origin, lambda: (origin.value, low + (high - low) / 20), lambda x, _: x)

    wide, tall = 1.2 * widest, 1.8 * opening.errors[1]
    right.set(xlim=(-wide, wide), ylim=(-tall, tall), xlabel="η₀ − η̂₀", ylabel="η₁ − η̂₁")
    right.set_title("χ² = χ²ₘᵢₙ + 1")
    right.xaxis.set_major_locator(MaxNLocator(4, symmetric=True))
    right.plot(0, 0, "+", color=FIT)
    ellipse, tangents = curve(right, FIT), curve(right, MARK, lw=1.2)
    touching = Marker(right, MARK, "D"), Marker(right, MARK, "")
    turn, both = np.linspace(0, 2 * np.pi, 81), np.array([-1, 1])

    def update() -> Readouts:
        y, errors = points.read()
        x0 = origin.value
        fit = fit_polynomial(x - x0, y, 1, sigma=errors)
        (s0, s1), r = fit.errors, np.clip(fit.corr[0, 1], -1, 1)
        middle, spread = fit.predict(grid - x0), fit.band(grid - x0)
        line.set_data(grid, middle)
        band.set_data(grid, middle + spread, middle - spread)
        axis.set_data([x0, x0], [low, high])
        bar.set_data([x0, x0], fit.theta[0] + s0 * both)
        height.set_data(x0, fit.theta[0])
        ellipse.set_data(s0 * np.cos(turn), s1 * np.cos(turn + np.arccos(r)))
        upright = segments(s0 * both, -tall, s0 * both, tall)
        tangents.set_data(*np.hstack([upright, segments(-wide, s1 * both, wide, s1 * both)]))
        touching[0].set_data(s0, r * s1)
        touching[1].set_data(r * s0, s1)  # seen only as an arrowhead, if the top leaves the frame

        past_centre = r * s0 / s1  # x₀ minus the weighted mean of x
        if abs(past_centre) <= 0.501 * step or abs(r) < 0.005:
            demo.note = "x₀ is at the weighted mean of x: no tilt, and the least error on η̂₀."
        elif r < 0:
            demo.note = "r < 0: a steeper line is lower at x₀. Move x₀ to the right."
        else:
            demo.note = "r > 0: a steeper line is higher at x₀. Move x₀ to the left."
        return {
            "η̂₀": rounded(fit.theta[0], s0),
            "η̂₁": rounded(fit.theta[1], s1),
            "r": f"{r:z.2f}",
            "χ²ₘᵢₙ": f"{fit.chi2:.2f}",
        }

    return demo.run(update)
