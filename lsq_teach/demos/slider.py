"""A slider for any units. The browser's cannot take steps as small as 1e-19, so it is rescaled."""

from typing import Any

from ipywidgets import FloatSlider
from traitlets import CFloat, Unicode

from .controls import Slider

_SCALED: dict[str, Any] = {
    "sync": True,
    "echo_update": False,  # the echo would be sent ahead of the frame, and delay it
    "to_json": lambda value, slider: value / 10.0**slider.power,
    "from_json": lambda value, slider: value * 10.0**slider.power,
}


def _with_unit(label: str, slider: "ScaledSlider") -> str:
    return f"{label} / 1e{slider.power}" if slider.power else label


class ScaledSlider(FloatSlider):
    """Python sees the true values. The browser sees them in units of 10**power."""

    value, min, max, step = (CFloat().tag(**_SCALED) for _ in range(4))
    description = Unicode().tag(sync=True, to_json=_with_unit)

    def __init__(self, slider: Slider, **traits: Any) -> None:
        self.power = 0 if -2 <= slider.digits <= 4 else 2 - slider.digits
        traits["readout_format"] = f".{max(0, self.power + slider.digits)}f"
        super().__init__(slider.value, min=slider.min, max=slider.max, step=slider.step, **traits)
