"""The demos of chapter 3, against numpy's polyfit and closed forms."""

import numpy as np
import pytest
from driving import drawn

import lsq_teach as lsq
from lsq_teach._numerics.table import subscript
from lsq_teach.demos import polynomial_degree, shift_origin
from lsq_teach.demos.shapes import Line
from lsq_teach.style import FIT

LECTURE = lsq.datasets.lecture()


def points(demo, N=5):
    return (np.array([demo[f"{s}{subscript(i + 1)}"].value for i in range(N)]) for s in "yσ")


def assert_shows(text, value, error):
    """A read-out 'value ± error' is good to its last digit, a tenth of the error at most."""
    assert [float(part) for part in text.split(" ± ")] == pytest.approx(
        [value, error], abs=0.051 * error
    )


def each_end(demo):
    for control in demo.controls.values():
        for end in (control.min, control.max):
            control.value = end
            yield


def assert_polynomial(demo):
    (y, sigma), d = points(demo), demo["degree"].value
    theta, U = np.polyfit(LECTURE.x, y, d, w=1 / sigma, cov="unscaled")
    a = np.vander([6.0], d + 1)[0]
    chi2 = np.sum(((y - np.polyval(theta, LECTURE.x)) / sigma) ** 2)
    assert (demo.readouts["m"], demo.readouts["N − m"]) == (str(d + 1), str(4 - d))
    assert float(demo.readouts["χ²ₘᵢₙ"]) == pytest.approx(chi2, abs=0.0051)
    assert_shows(demo.readouts["λ̂(6)"], a @ theta, np.sqrt(a @ U @ a))


@pytest.mark.parametrize("degree", range(5))
def test_degree_readouts_with_every_control_at_each_end(degree):
    demo = polynomial_degree()
    for _ in each_end(demo):
        demo["degree"].value = degree
        assert_polynomial(demo)
        assert 0 < len(demo.note) < 75


def test_degree_gives_the_lectures_chi2():
    demo = polynomial_degree()
    for degree, chi2, note in [
        (0, "45.54", "constant"),
        (1, "3.99", "41.55"),
        (4, "0.00", "m = N"),
    ]:
        demo["degree"].value = degree
        assert demo.readouts["χ²ₘᵢₙ"] == chi2
        assert note in demo.note


def test_degree_stops_at_what_the_points_determine():
    repeated = polynomial_degree([1, 1, 2, 2, 3], [1.0, 1.2, 2.0, 2.2, 2.5], 0.1)
    assert repeated["degree"].max == 2
    assert repeated.readouts["χ²ₘᵢₙ"] == "4.00"  # four points, each 1σ from the mean of its pair
    assert polynomial_degree(np.arange(30), np.cos(np.arange(30)), 0.1)["degree"].max == 9


def test_origin_readouts_with_every_control_at_each_end():
    demo = shift_origin()
    for _ in each_end(demo):
        (y, sigma), x0 = points(demo), demo["x₀"].value
        w = sigma**-2
        centre, mean = np.average(LECTURE.x, weights=w), np.average(y, weights=w)
        spread = np.sum(w * (LECTURE.x - centre) ** 2)
        slope = np.sum(w * (LECTURE.x - centre) * y) / spread
        error = np.sqrt(1 / w.sum() + (x0 - centre) ** 2 / spread)
        assert_shows(demo.readouts["η̂₀"], mean + slope * (x0 - centre), error)
        assert_shows(demo.readouts["η̂₁"], slope, spread**-0.5)
        r = (x0 - centre) / np.sqrt(spread) / error
        assert float(demo.readouts["r"]) == pytest.approx(r, abs=0.0051)
        assert 0 < len(demo.note) < 75


def test_origin_at_the_weighted_mean_removes_the_correlation():
    demo = shift_origin()
    assert "to the right" in demo.note
    demo["x₀"].value = 2.56
    assert demo.readouts == {"η̂₀": "2.67 ± 0.13", "η̂₁": "0.68 ± 0.10", "r": "0.00", "χ²ₘᵢₙ": "3.99"}
    assert "weighted mean" in demo.note
    demo["x₀"].value = 3
    assert "to the left" in demo.note


def test_drawn_ellipse_is_where_chi2_has_risen_by_one():
    demo = shift_origin()
    demo["x₀"].value = 4
    fit = lsq.fit_polynomial(LECTURE.x - 4, LECTURE.y, 1, sigma=LECTURE.sigma)
    ellipse = drawn(demo, 1, Line, FIT)[0]
    assert fit.chi2_at(fit.theta + ellipse) == pytest.approx(fit.chi2 + 1)


@pytest.mark.parametrize(("offset", "x_unit", "y_unit"), [(2000, 1, 1e-9), (0, 1e-12, 1e15)])
def test_own_data_in_any_units(offset, x_unit, y_unit):
    data = offset + x_unit * LECTURE.x, y_unit * LECTURE.y, y_unit * LECTURE.sigma
    demo = polynomial_degree(*data)
    demo["degree"].value = 1
    assert demo.readouts["χ²ₘᵢₙ"] == "3.99"
    demo = shift_origin(*data)
    demo["x₀"].value = np.average(data[0], weights=LECTURE.sigma**-2)
    assert (demo.readouts["r"], demo.readouts["χ²ₘᵢₙ"]) == ("0.00", "3.99")
