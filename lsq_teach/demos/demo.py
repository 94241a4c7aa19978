"""What a demo is: controls, a background in matplotlib, and an update in plain numpy."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec

from .controls import Control
from .shapes import Shape

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .widget import DemoWidget
else:
    Axes = Any  # a web page has no matplotlib

Arguments = ParamSpec("Arguments")
Values = dict[str, Any]  # each control's value under its label, and "seed"


class Frame(NamedTuple):
    """What a demo shows: a list of shapes for each panel, named numbers, and a sentence."""

    shapes: Sequence[Sequence[Shape]]
    readouts: Mapping[str, str]
    note: str = ""


class Demo(ABC):
    """One demo, for the notebook, the web page and the still picture alike.

    Attributes
    ----------
    description
        What the figure shows, in words, for readers who cannot see it.
    widths
        The relative width of each panel.
    height
        The height of the figure, in inches. It is 8.5 wide.
    controls
        The sliders and choices.
    buttons
        For each button's label, the values that it sets. "Reset" is added.
    random
        Whether to add "New draw", the button that changes ``values["seed"]``.
    """

    description: str
    widths: Sequence[float] = (1,)
    height: float = 3.3
    controls: Sequence[Control] = ()
    buttons: Mapping[str, Values] = MappingProxyType({})
    random: bool = False

    @abstractmethod
    def background(self, axes: Sequence[Axes]) -> None:
        """Draw what never moves, and set the limits. Whatever has a label goes in the legend."""

    @abstractmethod
    def update(self, values: Values) -> Frame:
        """The frame for these values of the controls. It must not need matplotlib or scipy."""


def live(kind: Callable[Arguments, Demo]) -> Callable[Arguments, "DemoWidget"]:
    """The call that makes this kind of demo as a widget: MovePoints gives move_points."""
    name = re.sub(r"(?<=.)(?=[A-Z])", "_", kind.__name__).lower()

    @wraps(kind, updated=())
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> "DemoWidget":
        from .widget import DemoWidget  # a web page has no ipywidgets

        return DemoWidget(kind(*args, **kwargs), "" if args or kwargs else name)

    call.__name__ = call.__qualname__ = name
    return call
