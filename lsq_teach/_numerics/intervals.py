"""Finding where the profile of χ² has risen by a given amount."""

import warnings
from typing import Any

import numpy as np

from .inputs import finite, require
from .table import lack_of_scatter

FARTHEST = 1e6  # errors from the estimate, beyond which an interval counts as open


def both_ends(fit: Any, j: int, delta_chi2: Any) -> tuple[float, float]:
    """The interval of parameter j."""
    level = finite("delta_chi2", delta_chi2).reshape(())
    require(level > 0, "delta_chi2", level, "pass a positive rise of χ², such as 1 or 3.84")
    if reason := lack_of_scatter(fit):
        raise ValueError(reason)
    return _end(fit, j, -1, float(level) ** 0.5), _end(fit, j, 1, float(level) ** 0.5)


def _end(fit: Any, j: int, side: int, goal: float) -> float:
    """The secant method, within a bracket, on √rise, which for a parabola is a straight line."""
    inside, outside = 0.0, np.inf  # distances from the estimate, in errors
    distance = goal
    last = (0.0, 0.0)
    highest = 0.0
    undefined = False  # whether that is why `outside` is outside
    almost_zero = -0.999 * side * fit.theta[j] / fit.errors[j]
    for _ in range(100):
        if inside < almost_zero < distance:  # a lifetime or a width may have a pole at 0
            distance = almost_zero
        value = float(fit.theta[j] + side * distance * fit.errors[j])
        rise = float(fit.profile([j], np.array([value])))
        if rise < -0.01:
            raise ValueError(
                f"χ² is lower by {-rise:.3g} at {fit.labels[j]} = {value:.6g}, so the fit found "
                "only a local minimum. Start it from there."
            )
        height = abs(rise) ** 0.5
        if height < goal:
            inside = distance
            highest = max(highest, rise)
        else:
            outside = distance
            undefined = bool(np.isnan(rise))
        slope = (height - last[1]) / (distance - last[0])
        secant = distance + (goal - height) / slope if 0 < slope < np.inf else np.inf
        if max(abs(secant / distance - 1), abs(height / goal - 1)) < 2e-3:
            return value + side * (secant - distance) * float(fit.errors[j])
        if outside - inside < 1e-6 * inside or inside > FARTHEST:
            break
        last = (distance, height)
        middle = min((inside + outside) / 2, 4 * distance)
        distance = secant if inside < secant < min(outside, 4 * distance) else middle
    if outside < np.inf and not undefined:  # χ² jumps past the goal
        return value
    limit = "where the model stops being defined" if undefined else "and levels off"
    warnings.warn(
        f"The interval of {fit.labels[j]} does not close {'above' if side > 0 else 'below'}: χ² "
        f"has risen by only {highest:.2g} at {value:.4g}, {limit}.",
        stacklevel=4,
    )
    return side * np.inf
