"""A demo's fixed parts, drawn once by matplotlib: in the kernel, or when the website is built."""

from collections.abc import Sequence
from io import StringIO
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..style import RC
from .demo import Demo
from .svg import Layout, Panel

_STYLE = ["default", RC, {"svg.hashsalt": "lsq"}]  # the salt gives the same ids each time
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def draw_background(demo: Demo, narrow: bool = False) -> tuple[str, Layout]:
    """The background as SVG, in the course's style and not the user's, and where its panels are.

    `narrow` suits a phone: it puts the widest panel above the others.
    """
    with matplotlib.style.context(_STYLE):
        figure = Figure((4.8, 5.2) if narrow else (8.5, demo.height), dpi=72)
        axes = fill(figure, demo, narrow)
        svg = StringIO()
        figure.savefig(svg, format="svg", metadata=_NO_METADATA)
    width, height = map(float, figure.bbox.size)
    text = svg.getvalue()
    return text[text.index("<svg") :], Layout(width, height, [_panel(ax, height) for ax in axes])


def fill(figure: Figure, demo: Demo, narrow: bool = False) -> Sequence[Axes]:
    """Give an empty figure the demo's panels, their background, and a legend above them."""
    panels = list(range(len(demo.widths)))
    rows: Any = [panels]
    ratios: Any = {"width_ratios": demo.widths}
    if narrow and len(panels) > 1:
        widest = panels.pop(demo.widths.index(max(demo.widths)))
        rows = [[widest] * len(panels), panels]
        ratios = {"height_ratios": [min(demo.widths[widest] / min(demo.widths), 1.4), 1]}
    named = figure.subplot_mosaic(rows, **ratios)
    axes = [named[i] for i in sorted(named)]
    demo.background(axes)

    owners = [ax for ax in axes if not ax.get_legend() and ax.get_legend_handles_labels()[0]]
    keys = [key for ax in owners for key in ax.get_legend_handles_labels()[0]]
    legend: Any = {"loc": "outside upper center", "ncols": len(keys)}
    if narrow:
        legend |= {"ncols": 2 + len(keys) // 5, "columnspacing": 1, "handlelength": 1.4}
    elif axes[0] not in owners:
        legend["loc"] = "outside upper right"
    if keys:
        figure.legend(handles=keys, **legend)
    return axes


def _panel(ax: Axes, figure_height: float) -> Panel:
    if (ax.get_xscale(), ax.get_yscale()) != ("linear", "linear"):
        raise ValueError("A demo's axes must be linear: draw the logarithm, and label the ticks.")
    left, bottom, width, height = ax.bbox.bounds
    box = [round(float(size), 2) for size in (left, figure_height - bottom - height, width, height)]
    x0, x1, y0, y1 = map(float, ax.axis())
    return Panel(box[0], box[1], box[2], box[3], (x0, x1), (y0, y1))


def picture(background: str, moving: str) -> str:
    """One SVG of the background and a frame's shapes."""
    return background.rstrip().removesuffix("</svg>") + moving + "</svg>"
