"""scipy's searches, for whatever Gauss–Newton does not finish."""

from typing import Any

import numpy as np

from . import special
from .derivatives import Derivatives
from .gauss_newton import End, GaussNewton
from .inputs import Array
from .refusals import check_start, one_error
from .stacked import lengths, norm


def carry_on(search: GaussNewton, y: Array, tolerance: float) -> tuple[End, bool]:
    """Search again from the start. Return where that ends, and whether it is on a kink."""
    check_start(search, y)
    search.derivatives = Derivatives(search.problem.expected, search.start, search.first)
    theta = _trust_region(search, y)
    for attempt in range(2):
        end = search.run(y, theta, tolerance, 3)
        chi2, residuals, _, _ = search.at(y, end.theta)
        Q, U_root = search.linearise(y, end.theta)
        error = (chi2 / len(y)) ** 0.5
        if end.arrived or norm(residuals @ Q) <= 1e-3 * error:
            return end._replace(arrived=not search.undetermined(U_root).any()), False
        if attempt == 0:
            theta = _simplex(search, y, end.theta, list(range(len(theta))))

    # At a kink the slopes on its two sides differ. Take their mean, across a tenth of an error.
    search.derivatives.steps = (0.1 * one_error(search, y, end.theta)).tolist()
    search.derivatives.tuning = False
    U_root = search.linearise(y, end.theta)[1]
    moves = error * np.hstack([U_root, -U_root])
    nearest, near, far = (
        (search.chi2(y[:, None], end.theta[:, None] + h * moves) - chi2) / (h * error) ** 2
        for h in (0.001, 0.01, 0.3)
    )
    # At a smooth minimum these are all 1. Beside a kink χ² rises linearly, so they grow as 1/h.
    on_kink = near.min() > 0 and 2 < nearest.max() / near.max() < 20
    on_kink &= 0.03 < far.min() <= far.max() < 100
    on_kink = bool(on_kink and max(search.derivatives.slopes * lengths(U_root)) < 1e6)
    return End(end.theta, U_root, chi2, on_kink), on_kink


def _trust_region(search: GaussNewton, y: Array) -> Array:
    """scipy's least_squares, with our derivatives: its own fail at zero or with a large offset."""

    def factor(now: tuple) -> Any:  # a histogram's χ² is not quite its squared residuals
        return now[0] ** 0.5 / (lengths(now[1]) or 1)

    def residuals(theta: Array) -> Array:
        now = search.at(y, theta)
        return -factor(now) * now[1]

    def jacobian(theta: Array) -> Array:
        now = search.at(y, theta)
        columns, moves = search.derivatives.columns(theta, now, range(len(theta)))
        J = np.transpose(columns) / np.sum(moves, axis=0) / factor(now)
        return np.where(np.isfinite(J), J, 0)

    options = {"x_scale": "jac", "ftol": 1e-15, "xtol": 1e-15, "gtol": None, "max_nfev": 2000}
    return special.least_squares(residuals, search.start, jacobian, **options).x


def _simplex(search: GaussNewton, y: Array, theta: Array, free: list[int]) -> Array:
    """Nelder and Mead's search, which can follow a kink or an edge. It restarts until it stays."""
    moves = np.diag(one_error(search, y, theta))[free]
    corners = np.eye(len(free) + 1, len(free), -1)
    options = {"initial_simplex": corners, "xatol": 1e-4, "fatol": 1e-8, "adaptive": len(free) > 2}

    def relative(u: Array, origin: Array, before: float) -> float:
        return float(np.fmin(search.chi2(y, origin + u @ moves) / before, 1e300))

    for _ in range(5):
        at = theta, search.chi2(y, theta) or 1
        found = special.minimize(relative, corners[0], at, "Nelder-Mead", options=options)
        theta = theta + found.x @ moves
        if found.fun > 1 - 1e-6:
            break
    return theta


def least_with_held(search: GaussNewton, y: Array, guesses: list[Array], free: list[int]) -> Array:
    """Where χ² is least over the free parameters, even on an edge, if any guess is defined."""
    chi2 = np.array([search.chi2(y, guess) for guess in guesses])
    if not np.isfinite(chi2).any():
        return guesses[0]
    return _simplex(search, y, guesses[np.nanargmin(chi2)], free)
