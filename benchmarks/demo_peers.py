"""The demos' figures in `interact` and in iminuit, for demos.py to run in a notebook."""

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from iminuit import Minuit
from iminuit.cost import LeastSquares

import lsq_teach as lsq
from lsq_teach import plots
from lsq_teach.demos.background import fill
from lsq_teach.demos.shapes import Area, Dots, Line

plots.use_style()


def draw_shape(ax, shape):
    if isinstance(shape, Area):
        curves = np.broadcast_arrays(shape.x, shape.upper, shape.lower)
        ax.fill_between(*curves, color=shape.color, alpha=shape.alpha, lw=0)
    elif isinstance(shape, Line):
        style = {"lw": shape.lw, "ls": shape.ls, "alpha": shape.alpha}
        ax.plot(*np.broadcast_arrays(shape.x, shape.y), color=shape.color, **style)
    elif isinstance(shape, Dots):
        style = {"marker": shape.marker, "ms": shape.size, "ls": ""}
        ax.plot(*np.broadcast_arrays(shape.x, shape.y), color=shape.color, **style)


def with_interact(name, label):
    """As `interact` is used: each step of the slider builds the figure and shows it."""
    widget = getattr(lsq.demos, name)()
    demo, model = widget.player.demo, widget[label]

    def draw(value):
        axes = fill(plt.figure(figsize=(8.5, demo.height), dpi=96), demo)
        for ax, shapes in zip(axes, demo.update(widget.player.opening | {label: value}).shapes):
            for shape in shapes:
                draw_shape(ax, shape)
        plt.show()

    names = {"value", "min", "max", "step", "options"} & set(model.trait_names())
    plain = next(kind for kind in type(model).__mro__ if kind.__module__.startswith("ipywidgets"))
    ipywidgets.interact(draw, value=plain(**{n: getattr(model, n) for n in sorted(names)}))


def with_iminuit(name):
    """iminuit's one panel: a constant through the same measurements."""
    data = lsq.datasets.lecture()
    points = (data.x, data.y, data.sigma) if name == "move_points" else ([1, 2], [10, 12], [1, 2])
    minuit = Minuit(LeastSquares(*points, lambda x, level: level + 0 * x), level=3)
    return minuit.migrad().interactive()
