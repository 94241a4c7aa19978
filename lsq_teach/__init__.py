"""Least squares, in the notation of the course.

Every fit takes three steps: check the input (``inputs``), divide out the errors
(``whitening``), and solve (``linear`` in one step, ``minimise`` in several).
Start reading at ``linear.py``.

>>> import lsq_teach as lsq
>>> data = lsq.datasets.lecture()
>>> fit = lsq.fit_polynomial(data.x, data.y, 1, sigma=data.sigma)
>>> print(lsq.rounded(fit.theta[1], fit.errors[1]))
0.68 ± 0.10
"""

from importlib import import_module
from types import ModuleType

import scipy.linalg  # noqa: F401  (Python 3.11 loads it faster here than from deep in the package)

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

__all__ = [
    "Fit",
    "Simulation",
    "combine",
    "datasets",
    "fit_curve",
    "fit_histogram",
    "fit_linear",
    "fit_polynomial",
    "p_value",
    "rounded",
    "simulate",
]


def __getattr__(name: str) -> ModuleType:
    """Load matplotlib and the widgets only for those who ask for them."""
    if name in ("plots", "demos"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
