"""A demo on a web page. The site's build calls `describe`, and the page's Python calls `start`."""

import json
from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from typing import Any

from .controls import Control, Slider
from .demo import Demo
from .player import Player
from .svg import Layout, Panel


def _demo(name: str) -> Demo:
    return getattr(import_module(__package__), name).__wrapped__()


def _control(control: Control) -> dict[str, Any]:
    fields = {"kind": type(control).__name__.lower(), **asdict(control)}
    del fields["hidden"]
    return fields | ({"digits": max(control.digits, 0)} if isinstance(control, Slider) else {})


def describe(name: str, narrow: bool = False) -> dict[str, Any]:
    """All that a page needs to show a demo before its Python has loaded, ready for JSON.

    `narrow` stacks the panels, for a phone.
    """
    from .background import draw_background, picture  # the page itself has no matplotlib

    demo = _demo(name)
    background, layout = draw_background(demo, narrow)
    opening = Player(demo, layout)
    return {
        "name": name,
        "title": str(demo.__doc__).splitlines()[0],
        "description": demo.description,
        "background": background,
        "aspect": layout.width / layout.height,
        "panels": asdict(layout),
        "controls": [_control(control) for control in demo.controls if not control.hidden],
        "buttons": opening.buttons,
        "frame": opening.drawn,
        "picture": picture(background, opening.drawn["svg"]),
    }


def player(name: str, panels: dict[str, Any] | None = None) -> Player:
    """A new copy of a demo. Without the `panels` that `describe` gave, it needs matplotlib."""
    panels = panels or describe(name)["panels"]
    layout = Layout(panels["width"], panels["height"], [Panel(**p) for p in panels["panels"]])
    return Player(_demo(name), layout)


def start(name: str, panels: str) -> Callable[[str], str]:
    """As `player`, in JSON throughout: the result turns each message into a frame."""
    running = player(name, json.loads(panels))
    return lambda message: json.dumps(running.answer(json.loads(message)))
