"""What holds for all demos. The file for each chapter checks their numbers."""

import inspect
import json
import re
import subprocess
import sys
from functools import cache
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

from lsq_teach import demos
from lsq_teach._numerics import special
from lsq_teach.demos import page
from lsq_teach.demos.controls import Slider

OWN_DATA = [name for name in demos.__all__ if inspect.signature(getattr(demos, name)).parameters]
X = np.array([1, 2, 2, 3.5, 4, 6, 7.5])
Y = np.array([2.1, 2.9, 3.3, 4.2, 4.8, 6.1, 7.0])

described = cache(page.describe)


def ends(control):
    if isinstance(control, Slider):
        return control.min, control.max
    return control.options[0], control.options[-1]


def drive(demo):
    """Each control to each end alone, and then some corners where all are at an end."""
    controls, rng, opening = demo.player.demo.controls, np.random.default_rng(0), demo.live.frame
    moves = [{control.label: end} for control in controls for end in ends(control)]
    moves += [{c.label: ends(c)[rng.integers(2)] for c in controls} for _ in range(12)]
    for move in {str(move): move for move in moves}.values():
        with demo.together():
            for label, value in move.items():
                demo[label].value = value
        assert not re.search(r"nan|\binf\b", json.dumps(demo.live.frame, allow_nan=False)), move
    demo.buttons["Reset"].click()
    assert demo.live.frame == opening  # so nothing stale was left in the picture


@pytest.mark.parametrize("name", demos.__all__)
def test_every_control_to_its_ends_without_touching_another_copy(name):
    settings = dict(mpl.rcParams)
    demo, other = getattr(demos, name)(), page.player(name, described(name)["panels"])
    drive(demo)
    with demo.together():
        for control in demo.player.demo.controls:
            demo[control.label].value = ends(control)[0]
    assert other.answer({}) == described(name)["frame"] != demo.live.frame
    assert dict(mpl.rcParams) == settings and not plt.get_fignums()
    ElementTree.fromstring(described(name)["picture"])


@pytest.mark.parametrize("name", demos.__all__)
def test_a_handle_follows_the_pointer_and_goes_the_way_an_arrow_points(name):
    player = page.player(name, described(name)["panels"])
    for index, start in enumerate(described(name)["frame"]["handles"]):
        along = start["along"]
        for arrow in [1, 0], [-1, 0], [0, 1], [0, -1]:
            moved = player.answer({"handle": index, "by": arrow})["handles"][index]
            wanted = [arrow[0], 0] if along == "x" else [0, arrow[1]]
            assert np.sign([moved[k] - start[k] for k in "xy"]).tolist() == wanted
            player.values = dict(player.opening)
        player.answer({})
        moved = player.answer({"handle": index, "to": [start["x"] + 0.02, start["y"] + 0.02]})
        assert moved["handles"][index][along] == pytest.approx(start[along] + 0.02, abs=0.004)
        player.answer({"press": "Reset"})


ON_A_PAGE = """
import json, sys
sys.modules.update(dict.fromkeys(["matplotlib", "ipywidgets", "anywidget", "IPython", "cycler"]))
from lsq_teach.demos.page import start
for demo in json.load(sys.stdin):
    answer = start(demo["name"], json.dumps(demo["panels"]))
    for label in demo["buttons"]:
        frame = answer(json.dumps({"press": label}))
    print(frame)
"""


@pytest.mark.parametrize("name", ["binned_fits", "nonlinear_contour", "peak_on_background"])
def test_no_setting_needs_the_search_that_a_page_lacks(name, monkeypatch):
    monkeypatch.setattr(special, "least_squares", lambda *_, **__: pytest.fail(f"{values}"))
    demo, rng = getattr(demos, name)().player.demo, np.random.default_rng(0)
    for seed in range(500):
        values = {"seed": seed}
        for control in demo.controls:
            if isinstance(control, Slider):
                values[control.label] = control.allowed(rng.uniform(*ends(control)))
            else:
                values[control.label] = control.options[rng.integers(len(control.options))]
        assert demo.update(values).readouts


def test_a_page_gets_the_same_frames_with_no_matplotlib_and_no_widgets():
    built = json.dumps([described(name) for name in demos.__all__])
    command = [sys.executable, "-c", ON_A_PAGE]
    result = subprocess.run(command, input=built, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    frames = [json.loads(line) for line in result.stdout.splitlines()]
    assert frames == [demo["frame"] for demo in json.loads(built)]


@pytest.mark.parametrize("name", OWN_DATA)
@pytest.mark.parametrize("data", [(1e14 * X, 1e-19 * Y, 4e-20), (1.7e9 + 60 * X, -Y, 0.1 * Y)])
def test_an_instructors_own_data(name, data):
    drive(getattr(demos, name)(*data))


@pytest.mark.parametrize("name", OWN_DATA)
def test_bad_data_are_refused(name):
    with pytest.raises(ValueError, match=r"sigma\[1\]"):
        getattr(demos, name)([1, 2, 3], [1, 2, 3], [1, 0, 1])
    with pytest.raises(TypeError, match="all of x, y and sigma"):
        getattr(demos, name)(X, Y)
