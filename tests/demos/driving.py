"""Working a demo as a browser does, and reading what it draws."""

from dataclasses import astuple

import numpy as np

from lsq_teach.demos.shapes import Handle


def drawn(demo, panel, kind, color):
    """The points, as rows, of each shape of this kind and colour in a panel."""
    shapes = [shape for shape in demo.player.frame.shapes[panel] if isinstance(shape, kind)]
    return [
        np.column_stack(np.broadcast_arrays(*astuple(shape)[:2]))
        for shape in shapes
        if shape.color == color
    ]


def handles(demo):
    """Each handle, with its panel."""
    panels = zip(demo.player.layout.panels, demo.player.frame.shapes)
    return [(shape, panel) for panel, own in panels for shape in own if isinstance(shape, Handle)]


def drag(demo, index, to):
    """Send the message that a browser sends when a handle is dragged to a point of its panel."""
    across, down = handles(demo)[index][1].place(*to)[0]
    layout = demo.player.layout
    demo.receive({"handle": index, "to": [across / layout.width, 1 - down / layout.height]})
