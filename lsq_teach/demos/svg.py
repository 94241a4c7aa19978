"""Shapes as SVG. It has no ids and no style rules, so that figures can share a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from .._numerics.inputs import Array
from .shapes import Area, Dots, Line, Shape

_FAR = 10_000  # points beyond the figure: browsers are slow to draw much further
_DASHES = {"-": [], "--": [3.7, 1.6], ":": [1, 1.65]}  # in line widths, as in matplotlib
# The corners of each marker, as x + iy for a size of 1.
_TURNS = np.array([1, 1j, -1, -1j])
_ARROWHEAD = np.array([0.5, -0.5 + 0.5j, -0.5 - 0.5j])
_MARKERS = {
    "s": (0.5 + 0.5j) * _TURNS,
    "D": 0.7 * _TURNS,
    "X": np.outer(_TURNS, [0.25, 0.5 + 0.25j, 0.25 + 0.5j]).ravel(),
    "+": np.outer(_TURNS, [0.5 - 0.04j, 0.5 + 0.04j, 0.04 + 0.04j]).ravel(),
}


@dataclass
class Panel:
    """Where a pair of axes lies, in points from the figure's top left corner, and its limits."""

    left: float
    top: float
    width: float
    height: float
    xlim: Sequence[float]
    ylim: Sequence[float]

    def place(self, x: ArrayLike, y: ArrayLike) -> Array:
        """The rows (across, down) at which points of the data lie in the figure."""
        (x0, x1), (y0, y1) = self.xlim, self.ylim
        points = np.empty((np.broadcast(x, y).size, 2))
        points[:, 0] = self.left + self.width * np.subtract(x, x0) / (x1 - x0)
        points[:, 1] = self.top + self.height * np.subtract(y1, y) / (y1 - y0)
        return points.clip(-_FAR, _FAR)

    def data_at(self, across: float, down: float) -> tuple[float, float]:
        """The reverse of `place`, for one point."""
        (x0, x1), (y0, y1) = self.xlim, self.ylim
        x = x0 + (x1 - x0) * (across - self.left) / self.width
        return x, y1 - (y1 - y0) * (down - self.top) / self.height

    def confine(self, points: Array) -> Array:
        """Bring points that are outside the panel to its edge."""
        return points.clip((self.left, self.top), (self.left + self.width, self.top + self.height))


@dataclass
class Layout:
    """The size of a figure, in points, and its panels."""

    width: float
    height: float
    panels: Sequence[Panel]


def to_svg(shapes: Sequence[Sequence[Shape]], layout: Layout) -> str:
    """Draw each panel's shapes, in order, on a clear sheet the size of the figure."""
    parts = []
    for panel, own in zip(layout.panels, shapes, strict=True):
        for shape in own:
            if isinstance(shape, Dots):
                parts.append(_dots(shape, panel))
            elif isinstance(shape, Line):
                parts.append(_cut_off(_line(shape, panel), panel))
            elif isinstance(shape, Area):
                parts.append(_cut_off(_area(shape, panel), panel))
    size = f"0 0 {layout.width:g} {layout.height:g}"
    return f'<svg viewBox="{size}" fill="none" stroke-linejoin="round">{"".join(parts)}</svg>'


def _cut_off(svg: str, panel: Panel) -> str:
    """An inner <svg> hides whatever leaves its box."""
    box = f'x="{panel.left}" y="{panel.top}" width="{panel.width}" height="{panel.height}"'
    view = f"{panel.left} {panel.top} {panel.width} {panel.height}"
    return f'<svg {box} viewBox="{view}">{svg}</svg>'


def _each(pattern: str, rows: Array) -> str:
    """The pattern, filled in with each row."""
    return pattern * len(rows) % tuple(rows.ravel().tolist())


def _path(outline: str, style: str) -> str:
    return f'<path d="{outline}" style="{escape(style)}"/>' if outline else ""


def _line(line: Line, panel: Panel) -> str:
    outline = _each("L%.1f %.1f", panel.place(line.x, line.y))
    pieces = re.split(r"(?:L(?:nan [^L]+|[^L]+ nan))+", outline) if "nan" in outline else [outline]
    dashes = " ".join(f"{line.lw * length:g}" for length in _DASHES[line.ls]) or "none"
    style = f"stroke:{line.color};stroke-width:{line.lw};stroke-opacity:{line.alpha}"
    outline = "".join("M" + piece[1:] for piece in pieces if piece)
    return _path(outline, f"{style};stroke-dasharray:{dashes}")


def _area(area: Area, panel: Panel) -> str:
    points = np.vstack([panel.place(area.x, area.upper), panel.place(area.x, area.lower)[::-1]])
    outline = _each(" %.1f %.1f", points[~np.isnan(points).any(axis=1)])
    return _path(outline and "M" + outline, f"fill:{area.color};fill-opacity:{area.alpha}")


def _dots(dots: Dots, panel: Panel) -> str:
    points = panel.place(dots.x, dots.y)
    points = points[~np.isnan(points).any(axis=1)]
    shown = panel.confine(points)
    beyond = points - shown
    gone = abs(beyond).max(axis=1) > 0.01
    svg = polygons = ""
    if dots.marker == "o":  # a line of no length, with round ends
        style = f"stroke:{dots.color};stroke-width:{dots.size + 1};stroke-linecap:round"
        svg = _path(_each("M%.1f %.1fh0", shown[~gone]), style)
    elif dots.marker:
        polygons = _polygons(shown[~gone], dots.size * _MARKERS[dots.marker])
    if gone.any():
        across, down = np.sign(beyond[gone]).T
        direction = np.where(down, 1j * down, across)
        polygons += _polygons(shown[gone], 1.45 * dots.size * np.outer(direction, _ARROWHEAD))
    return svg + _path(polygons, f"fill:{dots.color};stroke:{dots.color}")


def _polygons(centres: Array, corners: np.ndarray) -> str:
    points = centres[:, :1] + 1j * centres[:, 1:] + corners
    return _each("M" + " %.1f %.1f" * points.shape[1] + "z", points.view(float))
