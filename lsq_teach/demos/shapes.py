"""The moving parts of a picture, in the coordinates of the data. Sizes are in points."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike


@dataclass
class Line:
    """A line through points, with a gap at each NaN. `ls` is "-", "--" or ":"."""

    x: ArrayLike
    y: ArrayLike
    color: str
    lw: float = 2
    ls: str = "-"
    alpha: float = 1


@dataclass
class Area:
    """The region between two curves: an error band, or a histogram."""

    x: ArrayLike
    upper: ArrayLike
    lower: ArrayLike
    color: str
    alpha: float = 0.25


@dataclass
class Dots:
    """Points. One that leaves the panel becomes an arrowhead at its edge.

    `marker` is "o", "s", "D", "X" or "+", or "" to draw the arrowheads alone. NaN hides a point.
    """

    x: ArrayLike
    y: ArrayLike
    color: str
    size: float = 6
    marker: str = "o"


@dataclass
class Handle:
    """A place that can be dragged `along` one axis. The slider `label` changes by as much.

    With ``sign=-1`` the slider falls as the handle rises.
    """

    label: str
    x: float
    y: float
    along: Literal["x", "y"] = "y"
    sign: float = 1
    small: bool = False


Shape = Line | Area | Dots | Handle


def segments(
    x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, color: str, **style: Any
) -> Line:
    """Separate straight lines, each from (x0, y0) to (x1, y1)."""
    x0, y0, x1, y1, gap = np.broadcast_arrays(x0, y0, x1, y1, [np.nan])
    x = np.column_stack([x0, x1, gap]).ravel()
    y = np.column_stack([y0, y1, gap]).ravel()
    return Line(x, y, color, **style)


def marker(x: float, y: float, color: str, shape: str = "o") -> Dots:
    """One large dot, for a result."""
    return Dots(x, y, color, 9, shape)
