"""The demos of chapter 6, against the closed forms for two measurements."""

from itertools import product

import numpy as np
import pytest
from driving import drawn

from lsq_teach import rounded
from lsq_teach.demos import correlated_average, two_rulers
from lsq_teach.demos.shapes import Dots
from lsq_teach.demos.svg import to_svg
from lsq_teach.style import FIT


def move(demo, settings):
    with demo.together():
        for label, value in settings.items():
            demo[label].value = value


def corners(demo):
    """Visit every combination of the ends of the sliders."""
    for values in product(*[(c.min, c.max) for c in demo.controls.values()]):
        move(demo, dict(zip(demo.controls, values)))
        yield values


def two_measurements(y1, y2, s1, s2, rho):
    """The lecture's w, average and variance."""
    spread = s1**2 + s2**2 - 2 * rho * s1 * s2
    w = (s2**2 - rho * s1 * s2) / spread
    return w, w * y1 + (1 - w) * y2, (1 - rho**2) * (s1 * s2) ** 2 / spread


def assert_shows(readout, value, error):
    """A read-out "value ± error" is right to its last digit, whichever way a tie is rounded."""
    shown, _, shown_error = readout.split()[:3]
    half_digit = 0.5001 * 10.0 ** -len(shown.partition(".")[2])
    assert [float(shown), float(shown_error)] == pytest.approx([value, error], abs=half_digit)


def assert_weights(demo, w):
    shown = [float(demo.readouts[name]) for name in ("w₁", "w₂")]
    assert shown == pytest.approx([w, 1 - w], abs=5.001e-4)
    assert ("has a negative weight" in demo.note) == (min(w, 1 - w) < -1e-9)
    assert 0 < len(demo.note) < 75


def test_correlated_average_follows_the_lecture_at_every_corner():
    demo = correlated_average()
    assert list(demo.controls) == ["ρ", "σ₁", "σ₂", "y₁", "y₂"]
    for rho, s1, s2, y1, y2 in corners(demo):
        w, value, variance = two_measurements(y1, y2, s1, s2, rho)
        assert_shows(demo.readouts["λ̂"], value, variance**0.5)
        assert_weights(demo, w)
        assert float(demo.readouts["V[λ̂]"]) == pytest.approx(variance, rel=5e-3)


@pytest.mark.parametrize(
    ("settings", "average", "note"),
    [
        ({"ρ": 0.0}, "10.40 ± 0.89", "between"),
        ({"ρ": 0.5}, "10.0 ± 1.0", "weight 0"),
        ({"ρ": 0.8}, "9.33 ± 0.89", "outside"),
        ({"y₂": 10.0}, "10.00 ± 0.89", "λ̂ = y₁ = y₂"),
    ],
)
def test_the_note_says_where_the_average_lies(settings, average, note):
    demo = correlated_average()
    move(demo, settings)
    assert demo.readouts["λ̂"] == average
    assert note in demo.note


def test_an_average_beyond_the_frame_is_marked_at_the_edge():
    demo = correlated_average()
    move(demo, {"ρ": 0.99, "σ₂": 1.15, "y₁": 8.0, "y₂": 14.0})
    assert drawn(demo, 0, Dots, FIT)[0][0, 1] < demo.player.layout.panels[0].ylim[0]
    left_panel = to_svg([demo.player.frame.shapes[0], [], []], demo.player.layout)
    assert left_panel.count(f"fill:{FIT}") == 1  # an arrowhead: a dot has no fill


def test_two_rulers_follow_the_closed_forms_at_every_corner():
    demo, c1 = two_rulers(), 12
    for T, dT, c2, s in corners(demo):
        y1, y2 = 300 + c1 * (23 - T), 300 + c2 * (23 - T)
        s1, s2 = np.hypot(s, c1 * dT), np.hypot(s, c2 * dT)
        rho = c1 * c2 * dT**2 / (s1 * s2)
        w, value, variance = two_measurements(y1, y2, s1, s2, rho)
        assert_shows(demo.readouts["λ̂"], value, variance**0.5)
        assert_weights(demo, w)
        assert float(demo.readouts["ρ"]) == pytest.approx(rho, abs=5.001e-4)

        # The difference of the readings is a second thermometer, of error √2 s / |c₂ − c₁|.
        rulers, dial = (c2 - c1) ** 2 / (2 * s**2), 1 / dT**2
        total = rulers + dial
        assert_shows(demo.readouts["T̂"], (rulers * T + dial * 23) / total, total**-0.5)


def test_rulers_that_expand_alike_leave_the_temperature_alone():
    demo = two_rulers()
    demo["c₂ (µm/K)"].value = 12
    assert demo.readouts["T̂"] == f"{rounded(23, 2)} °C"
    assert_weights(demo, 0.5)
    assert "expand alike" in demo.note


@pytest.mark.parametrize(("c2", "ruler"), [(24, "Ruler 2"), (6, "Ruler 1")])
def test_the_ruler_that_expands_more_gets_the_negative_weight(c2, ruler):
    demo = two_rulers()
    demo["c₂ (µm/K)"].value = c2
    assert demo.note.startswith(ruler)
