"""Refusing a model that jumps as θ changes, because its slopes say nothing about the errors."""

from typing import Any

import numpy as np

from .derivatives import Point
from .stacked import norm


def refuse_jumps(fit: Any, at: Point, least: float) -> None:
    """Raise if the model is rounded, or if a jump of `least` (when whitened) lies close by."""
    tiny, large = (abs(fit.expected(at.theta * (1 + h)) - at.expected) for h in (1e-6, 0.1))
    if np.mean(tiny == 0) > 0.6 and np.mean(large > 1e-4 * abs(at.expected).max()) > 0.5:
        raise ValueError(
            "The model changes in steps, as one that is rounded or read from a table does, so it "
            "has no slope. Keep all of its digits, or interpolate the table."
        )
    if _jumps(fit, at, max(least, 1e-6 * norm(at.whiten(at.expected)))):
        remedy = "If it uses a solver such as solve_ivp, pass that rtol=1e-8 and atol=1e-10."
        if fit.model and fit.model.name != "model":
            remedy += " If a parameter is the place of a jump, pass cdf=."
        raise ValueError(f"The model jumps as its parameters change, so it has no slope. {remedy}")


def _jumps(fit: Any, at: Point, least: float) -> bool:
    """Zoom in on the roughest place within 2% of θ. A bend or a kink fades, and a jump stays."""
    centre, reach = 1.0, 0.02
    heights = []
    for _ in range(8):
        factors = centre + reach * np.linspace(-1, 1, 9)
        values = np.array([fit.expected(at.theta * factor) for factor in factors])
        bends = np.diff(values, 2, axis=0)
        sizes = np.array([norm(at.whiten(bend)) for bend in bends])
        i = sizes.argmax()
        if not least < sizes[i] < np.inf:
            return False
        heights.append(sizes[i])
        centre, reach = factors[i + 1], reach / 4
    # A pole, or a step that passes one x, moves only a point or two.
    moved = np.count_nonzero(abs(bends[i]) > 0.01 * abs(bends[i]).max())
    return bool(moved > 3 and heights[-1] > 0.5 * heights[-3])
