"""The demos of chapter 1, against scipy's Gaussians and numpy's line fit."""

import re
from itertools import product

import numpy as np
import pytest
from driving import drag, drawn, handles
from scipy import stats

from lsq_teach import datasets
from lsq_teach.demos import correlated_errors, fit_by_hand
from lsq_teach.demos.shapes import Dots
from lsq_teach.style import DATA, SIMULATED

LECTURE = datasets.lecture()


def line_ends(demo):
    return [(handle.x, handle.y) for handle, _ in handles(demo)]


def assert_describes_its_line(demo):
    (x0, y0), (x1, y1) = line_ends(demo)
    slope = (y1 - y0) / (x1 - x0)
    expected = y0 + slope * (LECTURE.x - x0)
    wanted = {
        "θ₀": y0 - slope * x0,
        "θ₁": slope,
        "χ²": np.sum(((LECTURE.y - expected) / LECTURE.sigma) ** 2),
        "log L": stats.norm.logpdf(LECTURE.y, expected, LECTURE.sigma).sum(),
    }
    shown = {name: float(text) for name, text in demo.readouts.items()}
    assert shown == pytest.approx(wanted, abs=0.00501)
    assert 0 < len(demo.note) < 75


def test_line_opens_poor_and_the_button_gives_the_lectures_fit():
    demo = fit_by_hand()
    assert float(demo.readouts["χ²"]) > 20
    assert_describes_its_line(demo)
    demo.buttons["Best fit"].click()
    assert [demo.readouts[name] for name in ("θ₀", "θ₁", "χ²")] == ["0.93", "0.68", "3.99"]
    assert "best fit" in demo.note
    demo["left end"].value += demo["left end"].step
    assert demo.note.startswith("Close")


def test_line_at_the_ends_of_its_sliders_marks_the_pulls_that_leave_the_frame():
    demo = fit_by_hand()
    for ends in product(("min", "max"), repeat=2):
        for slider, end in zip(demo.controls.values(), ends):
            slider.value = getattr(slider, end)
        assert_describes_its_line(demo)
        expected = np.interp(LECTURE.x, *zip(*line_ends(demo)))
        pulls = (LECTURE.y - expected) / LECTURE.sigma
        assert drawn(demo, 1, Dots, DATA)[0][:, 1] == pytest.approx(pulls)
        assert demo.live.frame["svg"].count("z") == np.sum(abs(pulls) > 6)  # closed outlines


def test_dragging_one_end_leaves_the_other():
    demo = fit_by_hand()
    before = demo["left end"].value
    drag(demo, 1, (5.5, 5.0))
    assert demo["right end"].value == pytest.approx(5.0, abs=0.005)
    assert demo["left end"].value == before
    assert_describes_its_line(demo)


@pytest.mark.parametrize(
    ("x", "y", "sigma"),
    [
        (LECTURE.x + 2000, LECTURE.y * 1e-19, LECTURE.sigma * 1e-19),
        (LECTURE.x * 1e-9, 1e9 - LECTURE.y * 1e6, LECTURE.sigma * 1e6),
        (LECTURE.x, np.full(5, 3.0), LECTURE.sigma),
        (LECTURE.x, np.array([1.0, 9.0, 9.0, 9.0, 9.0]), np.array([0.01, 0.01, 1, 1, 1])),
    ],
    ids=["tiny", "huge", "flat", "line far from the points"],
)
def test_line_takes_other_data_in_any_units(x, y, sigma):
    demo = fit_by_hand(x, y, sigma)
    opening = float(demo.readouts["χ²"])
    demo.buttons["Best fit"].click()
    best, cov = np.polyfit(x, y, 1, w=1 / sigma, cov="unscaled")
    shown = np.array([float(demo.readouts[name]) for name in ("θ₁", "θ₀")])
    assert np.all(abs(shown - best) <= 0.05 * np.sqrt(np.diag(cov)))
    log_l = stats.norm.logpdf(y, np.polyval(best, x), sigma).sum()
    assert float(demo.readouts["log L"]) == pytest.approx(log_l, abs=0.00501)
    assert opening > float(demo.readouts["χ²"]) + 1
    for slider in demo.controls.values():  # a browser allows only whole steps from the lower end
        steps = (slider.value - slider.min) / slider.step
        assert steps == pytest.approx(round(steps), abs=1e-4)


def test_line_needs_two_distinct_x():
    with pytest.raises(ValueError, match="distinct"):
        fit_by_hand([1, 1], [2, 3], 0.1)


def test_correlated_chi2_at_every_corner():
    demo = correlated_errors()
    for ends in product(("min", "max"), repeat=3):
        for slider, end in zip(demo.controls.values(), ends):
            slider.value = getattr(slider, end)
        rho, *delta = (slider.value for slider in demo.controls.values())
        gaussian = stats.multivariate_normal(cov=[[1, rho], [rho, 1]])
        chi2 = 2 * (gaussian.logpdf([0, 0]) - gaussian.logpdf(delta))
        assert float(demo.readouts["χ²"]) == pytest.approx(chi2, abs=0.00501)
        assert demo.readouts["with ρ ignored"] == "18.00"
        assert ("raises" if chi2 > 18 else "lowers") in demo.note


def test_correlated_buttons_and_handles():
    demo = correlated_errors()
    demo.buttons["Same side"].click()
    assert demo.readouts["χ²"] == f"{2 / (1 + 0.8):.2f}"
    demo.buttons["Opposite sides"].click()
    assert demo.readouts["χ²"] == f"{2 / (1 - 0.8):.2f}"
    demo["ρ"].value = 0
    drag(demo, 1, (2, 2.0))
    assert demo.readouts["χ²"] == demo.readouts["with ρ ignored"] == "5.00"


def test_every_sample_is_drawn():
    frame = correlated_errors().live.frame["svg"]
    paths = re.findall(r'<path d="([^"]*)"[^>]*' + SIMULATED, frame, flags=re.IGNORECASE)
    assert [len(re.findall(r"M[^M]+h0", path)) for path in paths] == [300]


def test_samples_follow_rho_and_change_only_with_a_new_draw():
    demo = correlated_errors()

    def samples():
        return drawn(demo, 1, Dots, SIMULATED)[0]

    opening = samples()
    demo["ρ"].value = -0.6
    assert np.corrcoef(samples().T)[0, 1] == pytest.approx(-0.6, abs=4 * 0.64 / np.sqrt(300))
    assert np.array_equal(samples()[:, 0], opening[:, 0])
    gaussian = stats.multivariate_normal(cov=[[1, -0.6], [-0.6, 1]])
    rarer = np.sum(gaussian.pdf(samples()) < gaussian.pdf([1, -1]))
    assert demo.readouts["samples with a larger χ²"] == f"{rarer} of 300"
    demo.buttons["New draw"].click()
    assert not np.array_equal(samples()[:, 0], opening[:, 0])
