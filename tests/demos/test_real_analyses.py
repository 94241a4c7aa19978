"""The demo of chapter 8, against iminuit's HESSE and MINOS."""

from itertools import product

import numpy as np
import pytest
from driving import drawn
from iminuit import Minuit
from scipy import stats

from lsq_teach.demos import peak_on_background, real_analyses
from lsq_teach.demos.player import Player
from lsq_teach.demos.real_analyses import _events
from lsq_teach.demos.shapes import Dots
from lsq_teach.style import DATA

LABELS = "signal S", "background B", "width (GeV)"


@pytest.fixture(scope="module")
def demo():
    return peak_on_background()


@pytest.mark.parametrize("truth", [(80, 800, 2), *product((0, 200), (200, 2000), (1, 5))])
def test_the_yield_its_interval_and_its_significance(demo, truth):
    with demo.together():
        for label, value in zip(LABELS, truth):
            demo[label].value = value
    counts = drawn(demo, 0, Dots, DATA)[0][:, 1]
    share = np.diff(stats.norm.cdf(np.arange(70, 111), 90, truth[2]))

    def cost(S, B):
        expected = S * share + B / 40
        return 2 * np.sum(expected - counts * np.log(np.maximum(expected, 1e-9)))

    minuit = Minuit(cost, *truth[:2]).migrad().hesse().minos("S")
    best, ends = minuit.values["S"], minuit.merrors["S"]
    shown = [float(part) for part in demo.readouts["Ŝ"].split(" ± ")]
    assert shown == pytest.approx([best, minuit.errors["S"]], abs=0.06 * minuit.errors["S"])
    shown = [float(part) for part in demo.readouts["interval"].split(" to ")]
    assert shown == pytest.approx([best + ends.lower, best + ends.upper], abs=0.6)
    Z = np.sqrt(cost(0, counts.sum()) - minuit.fval) if best > 0 else 0
    assert float(demo.readouts["significance"][:-1]) == pytest.approx(Z, abs=0.06)


def test_the_number_of_events_is_poisson():
    numbers = [len(_events(seed, 50, 200, 2)) for seed in range(1000)]
    assert np.mean(numbers) == pytest.approx(250, abs=4 * np.sqrt(250 / 1000))
    assert np.var(numbers) == pytest.approx(250, rel=4 * np.sqrt(2 / 1000))


def test_every_draw_of_the_sparsest_histogram_is_shown(demo):
    player = Player(demo.player.demo, demo.player.layout)
    player.values |= dict(zip(LABELS, (0, 200, 1.0)))
    for _ in range(100):
        assert "nan" not in str(player.answer({"press": "New draw"}))


def test_a_hole_under_the_peak_has_no_fit_and_says_so(demo, monkeypatch):
    masses = np.linspace(70.1, 109.9, 300)
    monkeypatch.setattr(real_analyses, "_events", lambda *_: masses[abs(masses - 90) > 5])
    frame = demo.player.demo.update(demo.player.opening | {"width (GeV)": 1.0})
    assert set(frame.readouts.values()) == {"undefined"} and "below zero" in frame.note
