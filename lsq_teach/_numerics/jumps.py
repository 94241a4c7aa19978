"""Refusing a model that jumps as θ changes, because its slopes say nothing about the errors."""

from typing import Any

import numpy as np

from .derivatives import Point
from .inputs import Array
from .stacked import norm


def refuse_jumps(fit: Any, at: Point, noise: float, U_root: Array | None) -> None:
    """Check where a search ended. `U_root` is None if it found no minimum there."""
    if noise < 1e-9 and _rounded(fit, at):  # float32 is rounded too, but its noise is allowed for
        raise ValueError(
            "The model changes in steps, as one that is rounded or read from a table does, so it "
            "has no slope. Keep all of its digits, or interpolate the table."
        )
    if fit.model and fit.model.name == "model" and fit.model.broadcasts:
        return
    signal = norm(at.whiten(at.expected))
    scatter = (at.chi2 / len(at.expected)) ** 0.5
    if U_root is None:  # a slight jump is to blame only if the model is close to the data
        least = signal * (1e-8 if scatter < 2 else 1e-6)
    elif scatter > 1e-6 * signal and any(_slope(fit, at, d, scatter / 2) < 0.6 for d in U_root.T):
        least = signal * 1e-8
    else:
        least = max(0.05 * scatter, 1e-6 * signal)
    if _jump_nearby(fit, at, least):
        remedy = "If it calls solve_ivp, pass that rtol=1e-10, and as atol 1e-12 of the size of y."
        if fit.model and fit.model.name != "model":
            remedy += " If a parameter is the place of a jump, pass cdf=."
        raise ValueError(f"The model jumps as its parameters change, so it has no slope. {remedy}")


def _rounded(fit: Any, at: Point) -> bool:
    def change(h: float) -> Array:
        return abs(fit.expected(at.theta * (1 + h)) - at.expected)

    noticeable = 1e-4 * abs(at.expected).max()
    return np.mean(change(1e-6) == 0) > 0.6 and np.mean(change(0.1) > noticeable) > 0.5


def _slope(fit: Any, at: Point, move: Array, h: float) -> float:
    """Along a column of U_root this is 1, unless J was taken on a ramp between tiny jumps."""
    change = fit.expected(at.theta + h * move) - fit.expected(at.theta - h * move)
    return norm(at.whiten(change)) / (2 * h)


def _jump_nearby(fit: Any, at: Point, least: float) -> bool:
    """Zoom in on the roughest place within 2% of θ. A bend fades, a pole grows, a jump stays."""
    centre = 1.0
    heights = []
    for reach in 0.02 / 4.0 ** np.arange(13):
        factors = centre + reach * np.linspace(-1, 1, 9)
        bends = np.diff([fit.expected(at.theta * factor) for factor in factors], 2, axis=0)
        sizes = np.array([norm(at.whiten(bend)) for bend in bends])
        i = sizes.argmax()
        if not least < sizes[i] < np.inf:
            return False
        heights.append(sizes[i])
        centre = factors[i + 1]
    # A solver's jump spoils all that follows it. A step that passes one x moves only its points.
    amounts = np.unique(np.round(abs(bends[i]) / abs(bends[i]).max(), 2))
    small = abs(bends[i]).max() < 0.3 * np.ptp(at.expected)  # unlike a whole peak that is leapt
    return small and len(amounts) > 4 and 0.25 < heights[-1] / heights[-8] < 4
