"""Moving parts that several demos use. Each is drawn once, and then told where to be."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from numpy.typing import ArrayLike

from .. import datasets
from .._numerics.inputs import Array, same_order, vector
from .._numerics.table import subscript
from ..style import DATA, SIMULATED
from ..whitening import read_errors
from .demo import Demo

MAX_POINTS = 30


def curve(ax: Axes, color: str, **style: Any) -> Line2D:
    """An empty animated line: fill it with ``set_data``."""
    return ax.plot([], [], color=color, animated=True, **style)[0]


def segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike) -> tuple[Array, Array]:
    """Data for one `curve` that draws many separate segments, far faster than a line for each."""
    x0, y0, x1, y1, gap = np.broadcast_arrays(x0, y0, x1, y1, [np.nan])
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()


def staircase(edges: ArrayLike, heights: ArrayLike) -> tuple[Array, Array]:
    """The outline of a histogram, for a `curve` or an `Area`."""
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)


class Area:
    """A filled region between two curves: an error band, or a histogram."""

    def __init__(self, ax: Axes, color: str, alpha: float = 0.25, **style: Any) -> None:
        self.polygon = Polygon(np.zeros((1, 2)), color=color, alpha=alpha, lw=0, **style)
        self.polygon.set_animated(True)
        ax.add_artist(self.polygon)

    def set_data(self, x: ArrayLike, upper: ArrayLike, lower: ArrayLike = 0) -> None:
        x, upper, lower = np.broadcast_arrays(x, upper, lower)
        self.polygon.set_xy(np.column_stack([np.r_[x, x[::-1]], np.r_[upper, lower[::-1]]]))


class Marker:
    """A point that becomes an arrowhead at the edge when it leaves the frame."""

    def __init__(self, ax: Axes, color: str, marker: str = "o", **style: Any) -> None:
        self.ax, self.shape = ax, marker
        self.line = curve(ax, color, marker=marker, ms=9, ls="", clip_on=False, zorder=5, **style)

    def set_data(self, x: float, y: float) -> None:
        """Move the point. NaN hides it."""
        (left, right), (bottom, top) = self.ax.get_xbound(), self.ax.get_ybound()
        outside = {"^": y > top, "v": y < bottom, ">": x > right, "<": x < left}
        shape = next((arrow for arrow, gone in outside.items() if gone), self.shape)
        if shape != self.line.get_marker():
            self.line.set(marker=shape, ms=9 if shape == self.shape else 13)
        self.line.set_data([min(max(x, left), right)], [min(max(y, bottom), top)])


class Overflow:
    """Arrowheads at the top and bottom edges, for any number of values that leave the frame."""

    def __init__(self, ax: Axes, color: str) -> None:
        self.ax = ax
        self.heads = [curve(ax, color, marker=m, ms=9, ls="", clip_on=False) for m in "v^"]

    def set_data(self, x: Array, y: Array) -> None:
        low, high = self.ax.get_ylim()
        for head, gone in zip(self.heads, (y < low, y > high)):
            head.set_data(x[gone], np.clip(y[gone], low, high))
            head.set_visible(bool(gone.any()))


class Cloud:
    """Hundreds of simulated points, drawn as one line. A stray one is drawn on the edge."""

    def __init__(self, ax: Axes, size: float) -> None:
        self.ax, self.line = ax, curve(ax, SIMULATED, lw=size, solid_capstyle="round", snap=False)

    def set_data(self, x: Array, y: Array) -> None:
        x, y = np.clip(x, *self.ax.get_xlim()), np.clip(y, *self.ax.get_ylim())
        # Each dot is a segment with round ends. matplotlib would drop one of no length.
        self.line.set_data(*segments(x, y, x + 3e-4 * np.ptp(self.ax.get_xlim()), y))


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


class Points:
    """Measurements whose values, and perhaps errors, can be dragged. This sets the axis limits.

    The controls are labelled y₁, y₂, … and σ₁, σ₂, …. `sliders` shows those for y.
    """

    def __init__(
        self,
        demo: Demo,
        ax: Axes,
        x: Array,
        y: Array,
        sigma: Array,
        *,
        sliders: bool = False,
        drag_errors: bool = True,
    ) -> None:
        self.x, self._sigma = x, sigma
        margin = max(0.3 * np.ptp(y), 2 * sigma.max())
        low, high = (y - sigma).min() - margin, (y + sigma).max() + margin
        side = 0.125 * np.ptp(x)
        ax.set(xlim=(x.min() - side, x.max() + side), ylim=(low, high), xlabel="x", ylabel="y")
        self._bars = curve(ax, DATA, lw=1.5, zorder=4)
        self._dots = curve(ax, DATA, marker="o", ls="", zorder=4)
        step, inset = round_step(high - low), 0.04 * (high - low)
        self.values, self.errors = [], []
        for i in range(len(x)):
            n = subscript(i + 1)
            value = demo.slider(f"y{n}", y[i], low + inset, high - inset, step, hidden=not sliders)
            self.values.append(value)
            if drag_errors:
                least, most = min(sigma[i], inset / 2), max(sigma[i], (high - low) / 3)
                self.errors.append(demo.slider(f"σ{n}", sigma[i], least, most, step, hidden=True))
            self._add_handles(demo, ax, i)

    def _add_handles(self, demo: Demo, ax: Axes, i: int) -> None:
        x, y = self.x[i], self.values[i]
        demo.handle(ax, y, lambda: (x, y.value))
        if self.errors:
            # This handle rides a little beyond the end of the bar, clear of the point's own, and
            # on the side that has room.
            sigma, gap, middle = (
                self.errors[i],
                0.05 * np.ptp(ax.get_ylim()),
                np.mean(ax.get_ylim()),
            )
            demo.handle(
                ax,
                sigma,
                lambda: (x, y.value + np.copysign(sigma.value + gap, middle - y.value)),
                lambda _, end: abs(end - y.value) - gap,
                small=True,
            )

    def read(self) -> tuple[Array, Array]:
        """Draw the points where their controls have put them, and return y and σ."""
        y = np.array([slider.value for slider in self.values])
        sigma = np.array([slider.value for slider in self.errors]) if self.errors else self._sigma
        self._dots.set_data(self.x, y)
        self._bars.set_data(*segments(self.x, y - sigma, self.x, y + sigma))
        return y, sigma

    def place(self, y: Array, sigma: Array) -> None:
        """Move all the controls. Call it from a button, or inside `demo.together()`."""
        for slider, value in [*zip(self.values, y), *zip(self.errors, sigma)]:
            slider.value = value
