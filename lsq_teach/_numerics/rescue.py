"""What follows when Gauss–Newton does not finish: scipy's searches, and then a diagnosis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import special
from .gauss_newton import End, GaussNewton, Problem
from .inputs import Array
from .model import Model
from .stacked import lengths, orthonormalise


def carry_on(search: GaussNewton, y: Array, start: Array, end: End) -> tuple[End, bool]:
    """Search again with scipy. Return where that ends, and whether it is on a kink."""
    if not np.isfinite(search.chi2(y, start)) or never_determined(search.problem, y, start):
        return end._replace(arrived=False), False
    search.derivatives = GaussNewton(
        search.problem, y, start, search.problem.expected(start)
    ).derivatives
    theta = _trust_region(search, y, start)
    for last_try in False, True:
        end = search.run(y, theta, 2e-8, 3)
        gain, U_root = _linearised(search, y, end.theta)
        smooth = end.arrived or gain <= 1e-6 * end.chi2 / len(y)
        if smooth and not search.undetermined(U_root).any():
            return end._replace(arrived=True), False
        if last_try or smooth:
            break
        theta = _simplex(
            lambda theta: search.chi2(y, theta), end.theta, _reach(search, y, end.theta)
        )

    # At a kink the slopes on its two sides differ. Take their mean, across a tenth of an error.
    search.tuning = False
    search.derivatives.steps = (0.1 * _reach(search, y, end.theta)).tolist()
    search.derivatives.precision[:] = 1e-6
    U_root = _linearised(search, y, end.theta)[1]
    error = (end.chi2 / len(y)) ** 0.5
    moves = 0.01 * error * np.hstack([U_root, -U_root])
    rises = search.chi2(y[:, None], end.theta[:, None] + moves) - end.chi2
    on_kink = bool(rises.min() > 0 and rises.max() > 3 * (0.01 * error) ** 2)
    on_kink &= not (smooth or search.undetermined(U_root).any())
    return End(end.theta, U_root, end.chi2, on_kink), on_kink


def _linearised(search: GaussNewton, y: Array, theta: Array) -> tuple[float, Array]:
    """The fall in χ² that a step from θ promises, and the root of U there."""
    expected = search.problem.expected(theta)
    now = search.problem.compare(y, expected)
    Q, directions = search.columns(theta, expected, now, range(len(theta)))
    orthonormalise(Q, directions)
    return sum((column @ now[1]) ** 2 for column in Q), np.transpose(directions)


def _reach(search: GaussNewton, y: Array, theta: Array) -> Array:
    """About one error of each parameter, with the others held."""
    reach = (search.chi2(y, theta) / len(y)) ** 0.5 / search.derivatives.slopes
    return np.where(
        np.isfinite(reach) & (reach > 0), reach, 0.01 * abs(theta) + 0.01 * (theta == 0)
    )


def _trust_region(search: GaussNewton, y: Array, start: Array) -> Array:
    """scipy's least_squares, with our derivatives: its own fail at zero or with a large offset."""

    def linear(theta: Array) -> tuple[Array, Any, float]:
        expected = search.problem.expected(theta)
        now = search.problem.compare(y, expected)
        # A histogram's χ² is not quite the sum of the squared residuals. This factor mends that.
        return expected, now, now[0] ** 0.5 / (lengths(now[1]) or 1)

    def residuals(theta: Array) -> Array:
        _, now, factor = linear(theta)
        return -factor * now[1]

    def jacobian(theta: Array) -> Array:
        expected, now, factor = linear(theta)
        columns, moves = search.columns(theta, expected, now, range(len(theta)))
        J = np.transpose(columns) / np.sum(moves, axis=0) / factor
        return np.where(np.isfinite(J), J, 0)

    tight = dict.fromkeys(["ftol", "xtol"], 1e-15)
    found = special.least_squares(
        residuals, start, jacobian, x_scale="jac", gtol=None, max_nfev=2000, **tight
    )
    return found.x


def _simplex(chi2: Callable[[Array], Any], theta: Array, reach: Array) -> Array:
    """Nelder and Mead's search, which can follow a kink or an edge. It restarts until it stays."""
    m = len(theta)
    for _ in range(5):
        before = chi2(theta)
        unit = before or 1

        def scaled(u: Array, origin: Array = theta, unit: float = unit) -> float:
            return float(np.nan_to_num(chi2(origin + reach * u) / unit, nan=1e300))

        corners = np.vstack([np.zeros(m), np.eye(m)])
        options = {"initial_simplex": corners, "xatol": 1e-4, "fatol": 1e-8, "adaptive": m > 2}
        found = special.minimize(scaled, corners[0], method="Nelder-Mead", options=options)
        theta = theta + reach * found.x
        if found.fun > 1 - 1e-6:
            break
    return theta


def least_with_held(search: GaussNewton, y: Array, guesses: list[Array], free: list[int]) -> float:
    """The least χ² over the free parameters, even on an edge. NaN if no guess is defined."""
    chi2 = np.array([search.chi2(y, guess) for guess in guesses])
    if not np.isfinite(chi2).any():
        return np.nan
    theta = guesses[np.nanargmin(chi2)].copy()

    def held(values: Array) -> Any:
        theta[free] = values
        return search.chi2(y, theta)

    return float(held(_simplex(held, theta[free], _reach(search, y, theta)[free])))


def _undetermined(problem: Problem, y: Array, theta: Array) -> Array | None:
    """Which parameters the data cannot determine at θ, or None if χ² is not defined there."""
    search = GaussNewton(problem, y, theta, problem.expected(theta))
    if not np.isfinite(search.chi2(y, theta)):
        return None
    _linearised(search, y, theta)  # the first pass finds the slopes, which set the rounding
    U_root = _linearised(search, y, theta)[1]
    idle = ~(search.derivatives.precision < 1e-2)
    return idle if idle.any() else search.undetermined(U_root)


def never_determined(problem: Problem, y: Array, start: Array) -> list[int]:
    """The parameters that stay undetermined at all of several very different starts."""
    rng = np.random.default_rng(0)
    always = np.ones(len(start), dtype=bool)
    for decades in 0, 0.1, 0.1, 1, 1, 2, 2, 3, 3, 4, 4, 6:
        theta = (start + decades * (start == 0)) * 10 ** rng.uniform(-decades, decades, len(start))
        undetermined = _undetermined(problem, y, theta)
        if undetermined is not None:
            if not undetermined.any():
                return []
            if decades == 0.1 and not undetermined.all():
                always &= undetermined
    return np.flatnonzero(always).tolist() or list(range(len(start)))


def refusal(minimum: Any, start: Array, model: Model, known_errors: bool = True) -> ValueError:
    """Why a search failed. It blames the start only where another one could help."""
    search, y, theta = minimum.search, minimum.y, minimum.theta
    names = np.array([*model.labels, "ν"][: len(start)])
    at = ", ".join(f"{name} = {value:.4g}" for name, value in zip(names, theta))
    start_advice = "Try a better start."
    if not np.isfinite(search.chi2(y, start)):
        return ValueError(f"χ² is not finite at the start. {start_advice}")
    if never := never_determined(search.problem, y, start):
        flat = not np.any(search.problem.expected(start) - search.problem.expected(1.01 * start))
        return ValueError(
            f"The data cannot determine {', '.join(names[never])}: the model does not change "
            "smoothly with each on its own (as in a*b*x, or if all x are equal). Remove a "
            "parameter." + " If the model is flat only near the start, try a better start." * flat
        )
    nudges = np.diag(np.maximum(1e-3 * _reach(search, y, theta), 1e-5 * abs(start - theta)))
    outside = np.isnan([search.chi2(y, theta + n) + search.chi2(y, theta - n) for n in nudges])
    if outside.any():
        limit = f"raises {model.raised}" if model.raised else "is undefined"
        limit = limit if model.name == "model" else f"turns negative or {limit}"
        return ValueError(
            f"χ² keeps falling up to the edge of where the model is defined, at {at}. Beyond it, "
            f"{model.name} {limit}. The data want {' or '.join(names[outside])} past its limit, as "
            "they may want a background below zero: drop that parameter, or fix it at the limit."
        )
    undetermined = _undetermined(search.problem, y, theta)
    if known_errors and minimum.chi2 < 2 * len(y) + 10:  # it describes the data already
        which = ", ".join(names[undetermined]) if np.any(undetermined) else "every parameter"
        return ValueError(
            f"The data cannot determine {which}: χ² is already {minimum.chi2:.3g} at {at}, and "
            "has no minimum nearby. Use a model with fewer parameters, or data that show more."
        )
    if np.any(undetermined):
        which = ", ".join(names[undetermined])
        return ValueError(
            f"The search ended at {at}, where the data cannot determine {which}. {start_advice}"
        )
    return ValueError(f"The fit did not converge. It ended at {at}. {start_advice}")
