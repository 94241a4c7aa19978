"""Descriptions of controls. A notebook makes ipywidgets from them, and a web page its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10
from typing import Any


@dataclass
class Slider:
    """A slider, of integers if `step` is one. A hidden one is moved by a `Handle` alone."""

    label: str
    value: float
    min: float
    max: float
    step: float
    hidden: bool = False

    def __post_init__(self) -> None:
        # A browser snaps the value to whole steps from the lower end, so start on such a step.
        steps = floor((self.value - self.min) / self.step + 1e-6)
        self.min = max(self.min, self.value - steps * self.step)

    @property
    def digits(self) -> int:
        """The decimal place of one step: 2 for 0.05, and −2 for 100."""
        return -floor(log10(self.step) + 1e-6)

    def allowed(self, value: float) -> float:
        """The nearest value within the slider's range."""
        value = min(max(value, self.min), self.max)
        return round(value) if isinstance(self.step, int) else float(value)


@dataclass
class _Options:
    label: str
    value: Any
    options: Sequence[Any]
    hidden: bool = False

    def allowed(self, value: Any) -> Any:
        """The option that equals `value`."""
        if value not in self.options:
            raise ValueError(f"{self.label} is {value!r}: choose one of {list(self.options)}.")
        return self.options[self.options.index(value)]


class Steps(_Options):
    """A slider over a list of values, such as 10, 20, 50, 100."""


class Choice(_Options):
    """A row of buttons, of which one is pressed."""


Control = Slider | Steps | Choice
