"""Parts that several demos use."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import datasets
from .._numerics.inputs import Array, same_order, vector
from .._numerics.table import subscript
from ..style import DATA, FIT
from ..whitening import read_errors
from .controls import Slider
from .demo import Axes, Values
from .shapes import Area, Dots, Handle, Line, Shape, marker, segments

MAX_POINTS = 30


def staircase(edges: ArrayLike, heights: ArrayLike) -> tuple[Array, Array]:
    """The outline of a histogram, for a `Line` or an `Area`."""
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)


def measurements(x: ArrayLike, y: Any, sigma: Any, size: float = 6) -> list[Shape]:
    """Points with their error bars."""
    return [segments(x, y - sigma, x, y + sigma, DATA, lw=1.5), Dots(x, y, DATA, size)]


def estimate(x: float, value: float, error: float, color: str = FIT) -> list[Shape]:
    """One result with its error bar."""
    return [Line(x, [value - error, value + error], color), marker(x, value, color)]


def banded(x: ArrayLike, middle: Any, spread: Any) -> list[Shape]:
    """A fitted curve with its error band."""
    return [Area(x, middle + spread, middle - spread, FIT), Line(x, middle, FIT)]


def key(ax: Axes, label: str, color: str, **style: Any) -> None:
    """Put a shape that moves in the background's legend. `style` is as for ``ax.plot``."""
    ax.plot([], [], label=label, color=color, **style)


def own_data(x: Any, y: Any, sigma: Any, least: int) -> tuple[Array, Array, Array]:
    """The instructor's x, y and σ, checked, or the lecture's if none are given."""
    if x is None and y is None and sigma is None:
        lecture = datasets.lecture()
        x, y, sigma = lecture.x, lecture.y, lecture.sigma
    if x is None or y is None or sigma is None or isinstance(sigma, str):
        raise TypeError("Pass numbers for all of x, y and sigma, or none for the lecture's data.")
    same_order(x=x, y=y, sigma=sigma)
    y = vector("y", y)
    x = vector("x", x, len(y))
    if len(np.unique(x)) < least or len(x) > MAX_POINTS:
        raise ValueError(f"x must have at least {least} distinct values and {MAX_POINTS} at most.")
    return x, y, read_errors(sigma, None, len(y)).sigma


def round_step(span: float) -> float:
    """A power of ten that crosses `span` in 100 to 1000 steps."""
    return 10.0 ** float(np.floor(np.log10(span)) - 2)


def widened(values: ArrayLike, share: float) -> Array:
    """The least and the greatest value, moved apart on each side by a share of their distance."""
    return np.array([np.min(values), np.max(values)]) + share * np.ptp(values) * np.array([-1, 1])


class Points:
    """Measurements whose values and errors can be dragged.

    Its `controls` are labelled y₁, y₂, … and σ₁, σ₂, …. `sliders` shows those for y.
    """

    def __init__(self, x: Array, y: Array, sigma: Array, *, sliders: bool = False) -> None:
        self.x, self.y, self.sigma = x, y, sigma
        margin = max(0.3 * np.ptp(y), 2 * sigma.max())
        self.xlim = widened(x, 0.125)
        self.ylim = low, high = (y - sigma).min() - margin, (y + sigma).max() + margin
        step, inset = round_step(high - low), 0.04 * (high - low)
        self._labels = [(f"y{subscript(i + 1)}", f"σ{subscript(i + 1)}") for i in range(len(x))]
        self.controls = []
        for (of_y, of_sigma), value, error in zip(self._labels, y, sigma):
            least, most = min(error, inset / 2), max(error, (high - low) / 3)
            self.controls += [
                Slider(of_y, value, low + inset, high - inset, step, hidden=not sliders),
                Slider(of_sigma, error, least, most, step, hidden=True),
            ]

    def read(self, values: Values) -> tuple[Array, Array]:
        """y and σ, where the controls have put them."""
        y, sigma = np.array([[values[label] for label in pair] for pair in self._labels]).T
        return y, sigma

    def placed(self, y: Array, sigma: Array) -> Values:
        """The reverse of `read`, for a button."""
        pairs = zip(self._labels, zip(y, sigma))
        return {label: value for pair in pairs for label, value in zip(*pair)}

    def shapes(self, y: Array, sigma: Array) -> list[Shape]:
        """The points, their bars and their handles."""
        shapes = measurements(self.x, y, sigma)
        low, high = self.ylim
        # The handle of σ rides a little beyond the end of the bar, on the side that has room.
        sides = np.where(y <= (low + high) / 2, 1, -1)
        ends = y + sides * (sigma + 0.05 * (high - low))
        for (of_y, of_sigma), x, value, end, side in zip(self._labels, self.x, y, ends, sides):
            shapes += [Handle(of_y, x, value), Handle(of_sigma, x, end, sign=side, small=True)]
        return shapes
