"""Shapes, the player and the still picture, on demos small enough to check by hand."""

import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from lsq_teach import demos
from lsq_teach.demos import page, widget
from lsq_teach.demos.demo import Demo, Frame, live
from lsq_teach.demos.shapes import Area, Dots, Handle, Line
from lsq_teach.demos.svg import Layout, Panel, to_svg

# x = 0 … 1 lies at 10 … 110 across, and y = 0 … 1 at 70 … 20 down.
LAYOUT = Layout(120, 80, [Panel(10, 20, 100, 50, (0, 1), (0, 1))])


def outlines(shape):
    """The corners of each separate piece that is drawn."""
    paths = ElementTree.fromstring(to_svg([[shape]], LAYOUT)).iter("path")
    pieces = "".join(path.get("d") for path in paths).replace("h0", "").split("M")[1:]
    return [np.array(re.findall(r"-?[\d.]+", p), float).reshape(-1, 2).tolist() for p in pieces]


def test_a_line_has_a_gap_at_each_nan():
    x, y = [np.nan, 0, 1, 0.5, np.nan, 0, 1, np.nan], [0, 0, 1, np.nan, np.nan, 1, 1, np.nan]
    assert outlines(Line(x, y, "red")) == [[[10, 70], [110, 20]], [[10, 20], [110, 20]]]
    assert outlines(Line([], [], "red")) == outlines(Dots(np.nan, 0, "red")) == []


def test_an_area_goes_out_along_the_top_and_back_along_the_bottom():
    assert outlines(Area([0, 1], [1, 0.5], 0, "red")) == [
        [[10, 20], [110, 45], [110, 70], [10, 70]]
    ]


@pytest.mark.parametrize(
    ("x", "y", "edge", "direction"),
    [
        (0.5, 5, (60, 20), (0, -1)),
        (0.5, -np.inf, (60, 70), (0, 1)),
        (5, 0.5, (110, 45), (1, 0)),
        (-5, 0.5, (10, 45), (-1, 0)),
        (5, 5, (110, 20), (0, -1)),
    ],
)
def test_a_point_that_leaves_the_panel_is_an_arrowhead_at_its_edge(x, y, edge, direction):
    dot, (tip, *base) = outlines(Dots([0.5, x], [0.5, y], "red"))
    assert dot == [[60, 45]]
    assert (tip + np.mean(base, axis=0)) / 2 == pytest.approx(edge, abs=0.1)
    assert np.sign(np.round(tip - np.mean(base, axis=0))).tolist() == list(direction)


def test_the_example_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "writing-demos.md").read_text(encoding="utf-8")
    first, second = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    names = {}
    exec(first, names)
    assert f"`{names['tail_area']().live.frame['readouts'][0]}`" in manual
    exec(second, names)
    assert names["demo"].readouts == {"P": f"{np.exp(-4 / 2):.3f}"}


class Plain(Demo):
    description = '<b> & "quoted"'

    def __init__(self, scale="linear", shapes=()):
        self.scale, self.shapes = scale, shapes

    def background(self, axes):
        axes[0].set(xlim=(1, 2), xscale=self.scale)

    def update(self, values):
        return Frame([self.shapes], {"<i>": "< 1"}, "<u>")


def test_mistakes_in_a_new_demo_are_named():
    with pytest.raises(ValueError, match="must be linear"):
        live(Plain)("log")
    with pytest.raises(ValueError, match="'a' needs a Slider"):
        live(Plain)(shapes=[Handle("a", 1, 1)])


def outputs(demo, monkeypatch):
    shown = []
    monkeypatch.setattr(widget, "display", lambda bundle, raw: shown.append(bundle))
    demo._ipython_display_()
    return shown


def test_the_still_picture_is_the_frame_on_show(monkeypatch):
    demo = demos.move_points()
    demo.buttons["Moved points"].click()
    view, still = outputs(demo, monkeypatch)
    assert view["application/vnd.jupyter.widget-view+json"]["model_id"] == demo.model_id
    assert "χ²ₘᵢₙ = 4.48" in still["text/plain"] and 'data-demo="move_points"' in still["text/html"]
    svg = b64decode(re.search(r'base64,([^"]+)', still["text/html"])[1]).decode()
    assert demo.live.frame["svg"] in svg


def test_a_demos_text_stays_text_and_only_a_call_without_data_is_named(monkeypatch):
    html = outputs(live(Plain)("linear"), monkeypatch)[1]["text/html"]
    assert not re.search('<[biu]>|"quoted"|data-demo', html)


def test_a_widget_is_complete_when_it_is_made(monkeypatch):
    changes = []

    def send(sender, message, buffers):
        if sender.comm:  # which opens with the widget's whole state
            changes.append(message)

    monkeypatch.setattr("ipywidgets.Widget._send", send)
    demo = demos.repeat_experiment()
    outputs(demo, monkeypatch)
    assert changes == []
    demo["bend"].value = 1
    assert any("frame" in change["state"] for change in changes)


def test_a_page_keeps_each_value_within_its_control():
    player = page.player("one_point", page.describe("one_point", narrow=True)["panels"])
    assert player.answer({"set": "point", "value": 99})["values"]["point"] == 5
    assert "B₀₂" in player.answer({"set": "point", "value": 2.0})["readouts"][0]
    with pytest.raises(ValueError, match="choose one of"):
        player.answer({"set": "its error ×", "value": 3})
