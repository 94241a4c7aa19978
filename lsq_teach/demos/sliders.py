"""The ipywidgets that controls describe."""

from typing import Any

from ipywidgets import FloatSlider, IntSlider, SelectionSlider, ToggleButtons
from traitlets import CFloat, CInt, Int, Unicode

from .controls import Choice, Control, Slider, Steps

# The kernel's echo of a new value would be sent ahead of the frame, and delay it.
_NO_ECHO: dict[str, Any] = {"sync": True, "echo_update": False}
_SCALED = _NO_ECHO | {
    "to_json": lambda value, slider: value / 10.0**slider.power,
    "from_json": lambda value, slider: value * 10.0**slider.power,
}


def _with_unit(label: str, slider: "ScaledSlider") -> str:
    return f"{label} / 1e{slider.power}" if slider.power else label


class ScaledSlider(FloatSlider):
    """A slider for any units. Python sees the true values.

    The browser cannot take steps as small as 1e-19, so it sees them in units of 10**power.
    """

    value, min, max, step = (CFloat().tag(**_SCALED) for _ in range(4))
    description = Unicode().tag(sync=True, to_json=_with_unit)

    def __init__(self, slider: Slider, **traits: Any) -> None:
        self.power = 0 if -2 <= slider.digits <= 4 else 2 - slider.digits
        traits["readout_format"] = f".{max(0, self.power + slider.digits)}f"
        super().__init__(slider.value, min=slider.min, max=slider.max, step=slider.step, **traits)


class _WholeSlider(IntSlider):
    value = CInt().tag(**_NO_ECHO)


class _ListSlider(SelectionSlider):
    index = Int().tag(**_NO_ECHO)


def make_input(control: Control) -> Any:
    """The ipywidget that a control describes."""
    traits = {"description": control.label, "style": {"description_width": "initial"}}
    if isinstance(control, Steps | Choice):
        kind = _ListSlider if isinstance(control, Steps) else ToggleButtons
        return kind(options=control.options, value=control.value, **traits)
    if isinstance(control.step, int):
        return _WholeSlider(control.value, control.min, control.max, control.step, **traits)
    return ScaledSlider(control, **traits)
