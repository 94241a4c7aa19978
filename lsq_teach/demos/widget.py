"""A demo in a notebook: the shared view as an anywidget, above ipywidgets' own controls."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import anywidget
import ipywidgets as widgets
import traitlets
from IPython.display import display

from .background import draw_background
from .demo import Demo
from .player import Message, Player
from .sliders import make_input
from .still import still


def _source(*names: str) -> str:
    return "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)


class Channel(widgets.Widget):
    """Carries frames to the view, and the moves of handles back. It shows nothing itself.

    An anywidget cannot: if a slow browser takes over 2 s to load it, it ignores all later messages.
    """

    frame = traitlets.Dict().tag(sync=True)


class View(anywidget.AnyWidget):
    """Shows the frames of its channel on a fixed background."""

    _esm = _source("view.js", "widget.js")
    _css = _source("view.css", "widget.css")

    fixed = traitlets.Dict().tag(sync=True)
    channel = traitlets.Instance(Channel).tag(sync=True, **widgets.widget_serialization)


class DemoWidget(widgets.VBox):
    """A live demo. ``demo["ρ"]`` is the slider labelled ρ, and ``demo.buttons["Reset"]`` a button.

    Each widget is complete when it is made: a busy browser can miss a change that follows at once.
    """

    def __init__(self, demo: Demo, name: str = "") -> None:
        self._name = name  # by which the website finds it, if it has the website's data
        background, layout = draw_background(demo)
        self.player = Player(demo, layout)
        self._held = False
        fixed = {
            "background": background,
            "description": demo.description,
            "aspect": layout.width / layout.height,
            "still": f"lsq-still-{uuid4().hex}",  # the class of its still pictures
        }
        self.live = Channel(frame=self.player.drawn)
        self._view = View(fixed=fixed, channel=self.live)
        self.live.on_msg(lambda _, message, buffers: self.receive(message))
        self.controls = {control.label: make_input(control) for control in demo.controls}
        for widget in self.controls.values():
            widget.observe(lambda _: self.refresh(), "value")
        self.buttons = {label: widgets.Button(description=label) for label in self.player.buttons}
        for button in self.buttons.values():
            button.on_click(lambda pressed: self.receive({"press": pressed.description}))
        shown = [self[control.label] for control in demo.controls if not control.hidden]
        row = widgets.HBox([*shown, *self.buttons.values()], _dom_classes=["lsq-controls"])
        super().__init__([self._view, row], _dom_classes=["lsq-demo"])

    def __getitem__(self, label: str) -> Any:
        return self.controls[label]

    @property
    def readouts(self) -> Mapping[str, str]:
        """The numbers on show."""
        return self.player.frame.readouts

    @property
    def note(self) -> str:
        """The sentence below them."""
        return self.player.frame.note

    @property
    def seed(self) -> int:
        """The seed of all the demo's random numbers. "New draw" adds 1."""
        return self.player.values["seed"]

    @seed.setter
    def seed(self, seed: int) -> None:
        self.player.values["seed"] = seed
        self.refresh()

    def receive(self, message: Message) -> None:
        """Do what a button or a handle asks, and draw one frame."""
        changes = dict(self.player.changes(message))
        seed = changes.pop("seed", self.seed)
        with self._holding(self[label] for label in changes):
            self.seed = seed
            for label, value in changes.items():
                self[label].value = value

    def together(self) -> Any:
        """Inside ``with demo.together():``, change several controls. It draws once, at the end."""
        return self._holding(self.controls.values())

    @contextmanager
    def _holding(self, changing: Iterable[widgets.Widget]) -> Iterator[None]:
        # A browser answers a new value by sending it back, rounded and by then out of date,
        # unless the slider is told not to report continuously.
        with ExitStack() as stack:
            for slider in changing:
                if isinstance(slider, widgets.FloatSlider):
                    stack.callback(setattr, slider, "continuous_update", True)
                    stack.enter_context(slider.hold_sync())
                    slider.continuous_update = False
            self._held = True
            try:
                yield
            finally:
                self._held = False
                self.refresh()

    def refresh(self) -> None:
        """Update the demo from the controls, and send the frame."""
        if not self._held:
            self.player.values |= {label: widget.value for label, widget in self.controls.items()}
            self.live.frame = self.player.draw()

    def _ipython_display_(self) -> None:
        """Show the widget, and then a still picture, which the widget hides once it has painted."""
        view = {"model_id": self.model_id, "version_major": 2, "version_minor": 0}
        display({"application/vnd.jupyter.widget-view+json": view}, raw=True)
        display(still(self._view.fixed, self.live.frame, self._name), raw=True)
