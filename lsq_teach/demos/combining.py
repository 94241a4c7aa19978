"""The demos of chapter 6."""

import numpy as np

from .._numerics.table import rounded
from ..average import combine
from ..linear import fit_linear
from ..plots import ellipse
from ..style import DATA, FIT, GUIDE, MARK, RIVAL, TRUTH
from .demo import Demo, Readouts, styled
from .parts import Area, Marker, curve, segments


@styled
def correlated_average() -> Demo:
    """Average two correlated measurements, and watch a weight turn negative.

    >>> correlated_average().readouts
    {'λ̂': '9.33 ± 0.89', 'w₁': '1.333', 'w₂': '-0.333', 'V[λ̂]': '0.800'}
    """
    demo = Demo(
        "Left: two measurements and their average, which lies outside them. Middle: the two "
        "weights against the correlation ρ; one turns negative. Right: the variance of the "
        "average against ρ, which never exceeds that of the better measurement.",
        widths=(1, 1.1, 1.1),
    )
    left, middle, right = demo.axes
    rho = demo.slider("ρ", 0.8, -0.99, 0.99, 0.01)
    sigmas = demo.slider("σ₁", 1.0, 0.2, 3.0, 0.05), demo.slider("σ₂", 2.0, 0.2, 3.0, 0.05)
    ys = demo.slider("y₁", 10.0, 8.0, 14.0, 0.1), demo.slider("y₂", 12.0, 8.0, 14.0, 0.1)

    left.set(xlim=(0.4, 3.6), ylim=(5, 17.5), ylabel="value", yticks=range(6, 18, 2))
    left.set_xticks([1, 2, 3], ["y₁", "y₂", "λ̂"], size=14)
    between = Area(left, GUIDE, alpha=0.18)
    bars, dots = curve(left, DATA, lw=1.5), curve(left, DATA, marker="o", ls="")
    average_bar, average = curve(left, FIT), Marker(left, FIT)

    def add_handles(x: int) -> None:
        y, sigma, gap = ys[x - 1], sigmas[x - 1], 0.7
        demo.handle(left, y, lambda: (x, y.value))
        demo.handle(
            left,
            sigma,
            lambda: (x, y.value + sigma.value + gap),
            lambda _, end: end - y.value - gap,
            small=True,
        )

    add_handles(1)
    add_handles(2)

    middle.set(xlim=(-1, 1), ylim=(-1.5, 2.5), xlabel="ρ", ylabel="weight")
    middle.axhspan(-1.5, 0, color=GUIDE, alpha=0.18, lw=0)
    middle.text(-0.93, -1.35, "negative", color=DATA, size=12)
    weight_curves = curve(middle, FIT, label="w₁"), curve(middle, RIVAL, ls="--", label="w₂")
    weight_dots = Marker(middle, FIT), Marker(middle, RIVAL)
    right.set(xlim=(-1, 1), ylim=(0, 1.3), xlabel="ρ", ylabel="V[λ̂] / smaller σ²")
    right.axhline(1, color=GUIDE, ls=":", lw=1.5)
    right.text(0, 1.04, "better one alone", color=DATA, size=12, ha="center")
    variance_curve, variance_dot = curve(right, FIT), Marker(right, FIT)
    grid = 0.9995 * np.sin(np.linspace(-np.pi / 2, np.pi / 2, 61))  # closer together near ±1
    for text, color, x in (("— w₁", FIT, -0.93), ("- - w₂", RIVAL, -0.2)):
        middle.text(x, 2.15, text, color=color)

    def update() -> Readouts:
        (s1, s2), y = (s.value for s in sigmas), np.array([y.value for y in ys])
        shared, best = rho.value * s1 * s2, min(s1, s2) ** 2
        fit = combine(y, cov=[[s1**2, shared], [shared, s2**2]])
        weights = fit.weights
        between.set_data(left.get_xlim(), y.max(), y.min())
        dots.set_data([1, 2], y)
        bars.set_data(*segments([1, 2], y - [s1, s2], [1, 2], y + np.array([s1, s2])))
        average.set_data(3, fit.value)
        average_bar.set_data([3, 3], [fit.value - fit.error, fit.value + fit.error])

        # The curves are the formulas for two measurements, and the dots on them come from the fit.
        spread = s1**2 + s2**2 - 2 * grid * s1 * s2
        w = (s2**2 - grid * s1 * s2) / spread
        for line, dot, along, here in zip(weight_curves, weight_dots, (w, 1 - w), weights):
            line.set_data(grid, along)
            dot.set_data(rho.value, here)
        variance_curve.set_data(grid, (1 - grid**2) * (s1 * s2) ** 2 / spread / best)
        variance_dot.set_data(rho.value, fit.error**2 / best)

        if weights.min() < -1e-9:
            where = "λ̂ = y₁ = y₂" if np.isclose(*y) else "λ̂ lies outside both"
            demo.note = f"The less precise one has a negative weight: {where}."
        elif weights.min() < 1e-9:
            demo.note = "The less precise measurement has weight 0: it adds nothing."
        else:
            demo.note = "Both weights are positive: λ̂ lies between y₁ and y₂."
        return {
            "λ̂": rounded(fit.value, fit.error),
            "w₁": f"{weights[0]:z.3f}",
            "w₂": f"{weights[1]:z.3f}",
            "V[λ̂]": f"{fit.error**2:#.3g}",
        }

    return demo.run(update)


@styled
def two_rulers() -> Demo:
    """Measure a rod with two rulers that expand differently, at an uncertain temperature.

    The data are constructed: the rod is 300 µm longer than 1 m, the thermometer says 23 °C, and
    each reading falls exactly on its expectation.

    >>> readouts = two_rulers().readouts
    >>> readouts["λ̂"], readouts["T̂"], readouts["w₂"]
    ('297 ± 11 µm', '24.84 ± 0.57 °C', '-0.880')
    """
    demo = Demo(
        "Left: the length that each ruler implies against the temperature. The two lines cross at "
        "the truth, to one side of the thermometer's reading, and the fitted ellipse lies near the "
        "crossing. Right: the two corrected lengths, and their average, which is above both.",
        widths=(2, 1),
        height=3.6,
    )
    left, right = demo.axes
    length, thermometer, c1 = 300.0, 23.0, 12.0
    room = demo.slider("true T (°C)", 25.0, 22.0, 26.0, 0.1)
    sigma_T = demo.slider("error of T (K)", 2.0, 0.1, 4.0, 0.1)
    c2 = demo.slider("c₂ (µm/K)", 24.0, 0.0, 30.0, 0.5)
    reading = demo.slider("reading error (µm)", 5.0, 1.0, 40.0, 0.5)

    ends, limits = np.array([20.5, 26.5]), (195, 350)
    left.set(xlim=ends, ylim=limits, xlabel="temperature T (°C)", ylabel="length − 1 m (µm)")
    right.set(xlim=(0.4, 3.6), ylim=limits, yticklabels=[])
    right.set_xticks([1, 2, 3], ["y₁", "y₂", "λ̂"], size=14)
    right.axhline(length, color=TRUTH, lw=1.5)
    dial = left.axvline(thermometer, color=MARK, lw=1.5)
    allowed = Area(left, MARK, alpha=0.15)
    lines = curve(left, DATA, lw=1.5), curve(left, DATA, lw=1.5, ls="--")
    bands = Area(left, GUIDE, alpha=0.2), Area(left, GUIDE, alpha=0.2)
    crossings = curve(left, DATA, marker="o", ls="")
    outline, best, truth = curve(left, FIT), Marker(left, FIT), Marker(left, TRUTH, "X")
    bars, dots = curve(right, DATA, lw=1.5), curve(right, DATA, marker="o", ls="")
    average_bar, average_dot = curve(right, FIT), Marker(right, FIT)
    demo.figure.legend(
        [*lines, dial, outline, truth.line],
        ["ruler 1", "ruler 2", "thermometer", "fit", "truth"],
        loc="outside upper center",
        ncols=5,
    )

    def update() -> Readouts:
        c, s, dT = np.array([c1, c2.value]), reading.value, sigma_T.value
        y = length + c * (thermometer - room.value)  # corrected with the thermometer's reading
        V = s**2 * np.eye(2) + dT**2 * np.outer(c, c)
        average = combine(y, cov=V)
        # The same problem, with the correction to the thermometer as a parameter.
        fit = fit_linear([[-c[0], 1], [-c[1], 1], [1, 0]], [*y, 0], sigma=[s, s, dT])
        centre = fit.theta + np.array([thermometer, 0])

        allowed.set_data([thermometer - dT, thermometer + dT], *limits)
        for line, band, slope in zip(lines, bands, c):
            implied = length + slope * (ends - room.value)
            line.set_data(ends, implied)
            band.set_data(ends, implied + s, implied - s)
        crossings.set_data([thermometer] * 2, y)
        outline.set_data(*ellipse(centre, fit.cov)[:, ::2])
        best.set_data(*centre)
        truth.set_data(room.value, length)
        dots.set_data([1, 2], y)
        bars.set_data(*segments([1, 2], y - average.sigma, [1, 2], y + average.sigma))
        average_dot.set_data(3, average.value)
        average_bar.set_data([3, 3], [average.value - average.error, average.value + average.error])

        weights = average.weights
        if np.isclose(*c):
            demo.note = "The rulers expand alike, so they say nothing about the temperature."
        elif weights.min() < -1e-9:
            demo.note = f"Ruler {weights.argmin() + 1} has a negative weight: it helps to find T."
        else:
            demo.note = "No weight is negative: λ̂ lies between y₁ and y₂."
        return {
            "λ̂": f"{rounded(average.value, average.error)} µm",
            "T̂": f"{rounded(centre[0], fit.errors[0])} °C",
            "ρ": f"{V[0, 1] / average.sigma.prod():.3f}",
            "w₁": f"{weights[0]:z.3f}",
            "w₂": f"{weights[1]:z.3f}",
        }

    return demo.run(update)
