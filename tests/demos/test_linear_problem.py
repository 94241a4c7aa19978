"""The demos of chapter 2, against numpy, scipy and closed forms."""

from itertools import product

import numpy as np
import pytest
from driving import drawn
from scipy.optimize import curve_fit
from scipy.stats import chi2

import lsq_teach as lsq
from lsq_teach._numerics.table import subscript
from lsq_teach.demos import contour_coverage, nonlinear_contour, one_point
from lsq_teach.demos.shapes import Line
from lsq_teach.style import FIT, MARK

LECTURE = lsq.datasets.lecture()
DATA = [
    (LECTURE.x, LECTURE.y, LECTURE.sigma),
    (1e9 + 1e8 * LECTURE.x, 1e-20 * LECTURE.y, 1e-20 * LECTURE.sigma),
    (np.array([1.0, 3.0]), np.array([2.0, 2.0]), np.array([0.5, 0.1])),
]


def fraction(text):
    return float(text.split("%")[0]) / 100


@pytest.mark.parametrize(("x", "y", "sigma"), DATA)
def test_one_point_moves_the_line_by_its_column_of_b(x, y, sigma):
    demo = one_point(x, y, sigma)
    shifts = demo["Δy"].min, 0, demo["Δy"].max
    for point, shift, times in product([1, len(x)], shifts, [0.25, 1, 4]):
        demo["point"].value, demo["Δy"].value, demo["its error ×"].value = point, shift, times
        this, n = np.arange(len(x)) == point - 1, subscript(point)
        column = np.polyfit(x, 1.0 * this, 1, w=1 / np.where(this, times * sigma, sigma))[::-1]
        shown = [float(demo.readouts[name]) for name in (f"B₀{n}", f"B₁{n}", "Δθ̂₀", "Δθ̂₁")]
        np.testing.assert_allclose(shown, [*column, *(shift * column)], rtol=0.006)
        for panel, entry in zip((1, 2), column):
            assert drawn(demo, panel, Line, MARK)[0][1] == pytest.approx([point, entry])
            assert abs(entry) < demo.player.layout.panels[panel].ylim[1]


@pytest.mark.parametrize(("x", "y", "sigma"), DATA)
def test_contour_coverage_counts_the_experiments(x, y, sigma):
    demo = contour_coverage(x, y, sigma)
    for level in 0.1, 1, 2.3, 9:
        check_coverage(demo, x, y, sigma, level)


def check_coverage(demo, x, y, sigma, level):
    demo["Δχ²"].value = level
    fit = lsq.fit_polynomial(x, y, 1, sigma=sigma)
    miss = (lsq.simulate(fit, 1000, seed=demo.seed).theta - fit.theta) / fit.errors
    rises = np.sum(miss @ np.linalg.inv(fit.corr) * miss, axis=1), miss[:, 1] ** 2
    for text, rise, parameters in zip(demo.readouts.values(), rises, (2, 1), strict=True):
        p = chi2.cdf(level, parameters)
        assert text == f"{np.mean(rise <= level):.1%} (theory {p:.1%})"
        assert abs(fraction(text) - p) < 4 * np.sqrt(p * (1 - p) / 1000)
    (contour,), (upright, level_lines) = drawn(demo, 0, Line, FIT), drawn(demo, 0, Line, MARK)
    np.testing.assert_allclose(fit.chi2_at(contour) - fit.chi2, level, rtol=1e-6)
    touching = np.array([upright[3, 0], level_lines[3, 1]])
    np.testing.assert_allclose((contour.max(axis=0) - touching) / fit.errors, 0, atol=0.002)


@pytest.mark.parametrize(("sigma", "unit"), list(product([2, 15, 120], [1, 750])))
def test_nonlinear_contour_is_the_true_contour(sigma, unit):
    demo, ramp = nonlinear_contour(), lsq.datasets.galileo()
    demo["σ (punti)"].value, demo["h₀ (punti)"].value = sigma, unit
    x, start = ramp.x / unit, [45 * unit**0.5, 0.5]
    theta, U = curve_fit(
        lambda x, a, b: a * x**b, x, ramp.y, start, np.full(5, sigma), absolute_sigma=True
    )
    errors = np.sqrt(np.diag(U))
    assert [demo.readouts[name] for name in "ab"] == list(map(lsq.rounded, theta, errors))
    a, b = np.vstack([theta, theta + errors * drawn(demo, 1, Line, FIT)[0]]).T[..., None]
    values = np.sum((ramp.y - a * x**b) ** 2, axis=1) / sigma**2
    np.testing.assert_allclose(values[1:] - values[0], 1, atol=0.003)
    assert fraction(demo.readouts["truth in contour"]) == pytest.approx(0.393, abs=0.05)


def test_the_nonlinear_ellipse_fails_as_the_errors_grow_and_a_better_parameter_mends_it():
    demo = nonlinear_contour()

    def shortfall(sigma, unit):
        demo["σ (punti)"].value, demo["h₀ (punti)"].value = sigma, unit
        contour, ellipse = (demo.readouts[f"truth in {name}"] for name in ("contour", "ellipse"))
        return fraction(contour) - fraction(ellipse)

    assert abs(shortfall(2, 1)) < 0.01
    assert shortfall(120, 1) > 0.15
    assert "too rarely" in demo.note
    assert abs(shortfall(120, 750)) < 0.02
    assert "about equally" in demo.note


@pytest.mark.parametrize(
    ("make", "label", "other"),
    [(contour_coverage, "Δχ²", 4.0), (nonlinear_contour, "σ (punti)", 120)],
)
def test_only_new_draw_changes_the_random_numbers(make, label, other):
    demo = make()
    first, value = demo.readouts, demo[label].value
    demo[label].value = other
    demo[label].value = value
    assert demo.readouts == first
    demo.buttons["New draw"].click()
    assert demo.readouts != first
