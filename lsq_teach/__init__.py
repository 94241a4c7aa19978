"""Least squares, in the notation of the course.

Nine files follow the lecture. Read them in this order: ``whitening``, ``linear``, ``result`` and
``nonlinear`` (chapter 2), ``polynomial`` (3), ``goodness`` and ``simulation`` (4), ``binned`` (5)
and ``average`` (6). What they import from ``_numerics`` checks input, or saves digits or time.
Throughout, one experiment is a vector, and k experiments are the k columns of a matrix.

>>> import lsq_teach as lsq
>>> data = lsq.datasets.lecture()
>>> fit = lsq.fit_polynomial(data.x, data.y, 1, sigma=data.sigma)
>>> print(lsq.rounded(fit.theta[1], fit.errors[1]))
0.68 ± 0.10
"""

from importlib import import_module
from types import ModuleType

from . import datasets
from ._numerics.table import rounded
from .average import combine
from .binned import fit_histogram
from .goodness import p_value
from .linear import fit_linear
from .nonlinear import fit_curve
from .polynomial import fit_polynomial
from .result import Fit
from .simulation import Simulation, simulate

__all__ = ["Fit", "Simulation", "combine", "datasets", "fit_curve", "fit_histogram", "fit_linear"]
__all__ += ["fit_polynomial", "p_value", "rounded", "simulate"]


def __getattr__(name: str) -> ModuleType:
    """Load matplotlib and the widgets only for those who ask for them."""
    if name in ("plots", "demos"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
