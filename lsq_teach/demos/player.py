"""A demo in use: the values of its controls, what each event does to them, and the frames."""

from typing import Any

from .controls import Slider
from .demo import Demo, Values
from .shapes import Handle
from .svg import Layout, Panel, to_svg

Message = dict[str, Any]


class Player:
    """Answers the messages of a view or of its controls with frames, all ready for JSON.

    A message is ``{"set": label, "value": value}``, ``{"press": label}``, or for a handle
    ``{"handle": index, "to": [x, y]}``, in fractions of the figure from its lower left corner, or
    ``{"handle": index, "by": [right, up]}``, in steps. An empty one changes nothing.
    """

    def __init__(self, demo: Demo, layout: Layout) -> None:
        self.demo = demo
        self.layout = layout
        self.controls = {control.label: control for control in demo.controls}
        self.buttons = [*demo.buttons, *["New draw"] * demo.random, "Reset"]
        self.opening: Values = {c.label: c.allowed(c.value) for c in demo.controls} | {"seed": 1}
        self.values = dict(self.opening)
        self.answered = 0  # moves of a handle: the view waits for these before it sends more
        self.draw()

    def answer(self, message: Message) -> Message:
        """Do what the message asks, and return the new frame."""
        self.values |= self.changes(message)
        return self.draw()

    def changes(self, message: Message) -> Values:
        """The new values that a message asks for."""
        wanted: Values = {}
        if "handle" in message:
            self.answered += 1
            wanted = self._moved(message)
        elif "set" in message:
            wanted = {message["set"]: message["value"]}
        elif message.get("press") == "Reset":
            return self.opening
        elif message.get("press") == "New draw":
            return {"seed": self.values["seed"] + 1}
        elif "press" in message:
            wanted = self.demo.buttons[message["press"]]
        return {label: self.controls[label].allowed(value) for label, value in wanted.items()}

    def _moved(self, message: Message) -> Values:
        handle, panel = self._handles[message["handle"]]
        slider, axis = self._slider(handle), "xy".index(handle.along)
        if "to" in message:
            x, y = message["to"]
            target = panel.data_at(x * self.layout.width, (1 - y) * self.layout.height)
            steps = round((target[axis] - (handle.x, handle.y)[axis]) / slider.step)
        else:
            steps = message["by"][axis]
        return {handle.label: self.values[handle.label] + handle.sign * steps * slider.step}

    def _slider(self, handle: Handle) -> Slider:
        slider = self.controls.get(handle.label)
        if not isinstance(slider, Slider):
            raise ValueError(f"The handle {handle.label!r} needs a Slider with that label.")
        return slider

    def draw(self) -> Message:
        """Update the demo. `frame` is then its own result, and `drawn` what the view is sent."""
        self.frame = frame = self.demo.update(dict(self.values))
        self._handles = [
            (shape, panel)
            for panel, shapes in zip(self.layout.panels, frame.shapes)
            for shape in shapes
            if isinstance(shape, Handle)
        ]
        readouts = [f"{name} = {text}".replace("= <", "<") for name, text in frame.readouts.items()]
        self.drawn: Message = {
            "svg": to_svg(frame.shapes, self.layout),
            "handles": [self._describe(handle, panel) for handle, panel in self._handles],
            "readouts": readouts,
            "note": frame.note,
            "values": dict(self.values),
            "answered": self.answered,
        }
        return self.drawn

    def _describe(self, handle: Handle, panel: Panel) -> Message:
        across, down = panel.confine(panel.place(handle.x, handle.y))[0].tolist()
        slider = self._slider(handle)
        return {
            "label": handle.label,
            "value": self.values[handle.label],
            "min": float(slider.min),
            "max": float(slider.max),
            "x": across / self.layout.width,
            "y": 1 - down / self.layout.height,
            "along": handle.along,
            "small": handle.small,
        }
