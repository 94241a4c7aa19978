"""scipy's searches, for whatever Gauss–Newton does not finish."""

from typing import Any

import numpy as np

from . import special
from .derivatives import Point
from .gauss_newton import End, GaussNewton
from .inputs import Array
from .stacked import lengths


def carry_on(search: GaussNewton, y: Array, start: Array, tolerance: float) -> tuple[End, bool]:
    """Search again from the start. Return where that ends, and whether it is on a kink."""
    theta = _trust_region(search, y, start)
    for attempt in range(2):
        end = search.run(y, theta, tolerance, 3)
        at = search.at(y, end.theta)
        _, gain, U_root = search.solve(at)
        if end.arrived or gain <= 1e-6 * at.chi2 / len(y):
            if search.derivatives.undetermined(U_root).any():  # or so a kink makes it seem
                break
            return end._replace(arrived=True), False
        if attempt == 0:
            theta = simplex(search, y, at, list(range(len(theta))))

    # At a kink the slopes on its two sides differ. Take their mean, across a tenth of an error.
    search.derivatives.steps = (0.1 * search.derivatives.one_error(at)).tolist()
    search.derivatives.tuning = False
    _, _, U_root = search.solve(at)
    variance = at.chi2 / len(y)
    moves = variance**0.5 * U_root.T
    nearest, near, far = (
        (search.around(y, at.theta, h * moves) - at.chi2) / h**2 / variance
        for h in (0.001, 0.01, 0.3)
    )
    # At a smooth minimum these are all 1. They grow as 1/h beside a kink, and as 1/h² at a jump.
    on_kink = near.min() > 0 and 1.05 < nearest.max() / near.max() < 20
    on_kink &= 0.03 < far.min() <= far.max() < 100
    on_kink = bool(on_kink and max(search.derivatives.slopes * lengths(U_root)) < 1e6)
    return End(at.theta, U_root, at.chi2, on_kink), on_kink


def _trust_region(search: GaussNewton, y: Array, start: Array) -> Array:
    """scipy's least_squares, with our derivatives: its own fail at zero or with a large offset."""

    def factor(at: Point) -> Any:  # a histogram's χ² is not quite its squared residuals
        return at.chi2**0.5 / (lengths(at.residuals) or 1)

    def residuals(theta: Array) -> Array:
        at = search.at(y, theta)
        return -factor(at) * at.residuals

    def jacobian(theta: Array) -> Array:
        at = search.at(y, theta)
        search.derivatives.gauge(at)
        columns, moves = zip(*(search.derivatives.column(at, j) for j in range(len(theta))))
        J = np.transpose(columns) / np.diagonal(moves) / factor(at)
        return np.where(np.isfinite(J), J, 0)

    options = {"x_scale": "jac", "ftol": 1e-15, "xtol": 1e-15, "gtol": None, "max_nfev": 2000}
    return special.least_squares(residuals, start, jacobian, **options).x


def simplex(search: GaussNewton, y: Array, at: Point, free: list[int]) -> Array:
    """Nelder and Mead's search, which can follow a kink or an edge. It restarts until it stays."""
    moves = np.diag(search.derivatives.one_error(at))[free]
    corners = np.eye(len(free) + 1, len(free), -1)
    options = {"initial_simplex": corners, "xatol": 1e-4, "fatol": 1e-8, "adaptive": len(free) > 2}

    def relative(u: Array) -> float:
        return float(np.fmin(search.at(y, at.theta + u @ moves).chi2 / (at.chi2 or 1), 1e300))

    for _ in range(5):
        found = special.minimize(relative, corners[0], method="Nelder-Mead", options=options)
        at = search.at(y, at.theta + found.x @ moves)
        if found.fun > 1 - 1e-6:
            break
    return at.theta
