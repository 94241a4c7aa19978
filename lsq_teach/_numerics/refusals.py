"""Why a search failed. The start is blamed only where another one could help."""

from itertools import product
from typing import Any

import numpy as np

from .gauss_newton import GaussNewton
from .inputs import Array, require
from .table import default_names


def undetermined(fit: Any, y: Array, theta: Array) -> tuple[Any, bool]:
    """Which parameters the data cannot determine at θ, and whether that is as they do nothing."""
    search = GaussNewton(fit, theta)
    at = search.at(y, theta)
    search.solve(at)  # the first pass finds the slopes, which set the rounding
    _, _, U_root = search.solve(at)
    idle = ~(search.derivatives.precision < 1e-2)
    return (idle, True) if idle.any() else (search.derivatives.undetermined(U_root), False)


def _names(fit: Any, which: Any) -> list[str]:
    names = [*fit.model.labels, "ν"] if fit.model else default_names(len(which))
    return [name for name, chosen in zip(names, which) if chosen]


def never_determined(fit: Any, y: Array, start: Array) -> Any:
    """Which parameters are undetermined here, at two starts nearby, and at very different ones."""
    which, idle = undetermined(fit, y, start)
    if idle and fit.model and any(unused := list(map(fit.model.ignores, range(len(start))))):
        return unused
    # Only the suspects move far, because an ODE solver may crawl at absurd values.
    decades = np.where(which, np.c_[[0.1, 0.1, 1, 1, 2, 2, 3, 3, 4, 6]], 0.1)
    exponents = decades * np.random.default_rng(0).uniform(-1, 1, decades.shape)
    others = list((start + (start == 0)) * 10**exponents)
    if fit.model:  # a parameter may be a place, such as a joint, that works only among the data
        others += list(np.where(np.eye(len(start)), np.median(fit.model.x), start))
    if idle:
        return _acting_in_steps(fit, y, start, which, others)
    for i, theta in enumerate(others):
        if not which.any():
            break
        there, flat = undetermined(fit, y, theta)
        which &= i > 1 if flat else there  # a flat model tells nothing, unless next to the start
    return which


def _acting_in_steps(fit: Any, y: Array, start: Array, idle: Any, others: list[Array]) -> Any:
    """Those that change the model but never have a slope, as c does in np.where(x < c, a, b)."""
    here = fit.expected(start)
    stepping = np.zeros_like(idle)
    for j, other in product(np.flatnonzero(idle), others):
        theta = start.copy()
        theta[j] = other[j]
        if abs(fit.expected(theta) - here).max() > 1e-6 * abs(y).max():
            if not undetermined(fit, y, theta)[0][j]:
                return np.zeros_like(idle)  # so another start could help
            stepping[j] = True
    return stepping


def check_start(search: GaussNewton, y: Array, start: Array) -> None:
    """Refuse at once if no search could succeed."""
    at = search.at(y, start)
    finite = np.isfinite(at.expected)
    require(finite, "model(x, *start)", at.expected, "choose a start where it is finite")
    if not np.isfinite(at.chi2):
        raise ValueError("χ² overflows at the start. Try a better start.")
    if names := ", ".join(_names(search.fit, never_determined(search.fit, y, start))):
        raise ValueError(
            f"The data cannot determine {names}. Each parameter must change the model smoothly, "
            "and in a way of its own (as a and b in a*b*x do not): remove one."
        )


def refusal(search: GaussNewton, y: Array, start: Array, theta: Array) -> str:
    """What to say of a search that ended at θ, which is not a minimum with errors."""
    fit = search.fit
    at = search.at(y, theta)
    place = ", ".join(map("{} = {:.4g}".format, _names(fit, theta == theta), theta))
    good = at.chi2 < 2 * len(y) + 10 and fit.known_errors  # it describes the data
    at_start, idle = undetermined(fit, y, start)
    nudges = np.diag(np.fmax(1e-3 * search.derivatives.one_error(at), 1e-5 * abs(start - theta)))
    if np.isnan(search.around(y, theta, nudges)).any() and (good or not idle):
        strayed = " If these values are absurd, begin nearer." * (len(theta) > 1 and not good)
        return (
            f"χ² keeps falling up to the edge of where the model is defined, at {place}. Beyond "
            f"that, {fit.model.beyond() if fit.model else 'it is not'}. Drop the parameter that "
            f"has reached its limit, such as a background of zero, or fix it there.{strayed}"
        )
    if idle:
        return (
            f"The data cannot determine {', '.join(_names(fit, at_start))} from this start, where "
            "the model does not depend on it (as when a peak lies outside the data). Try a better "
            "start."
        )
    which = ", ".join(_names(fit, undetermined(fit, y, theta)[0]))
    if good:
        return (
            f"The data cannot determine {which or 'every parameter'}: χ² is already {at.chi2:.3g} "
            f"at {place}, and has no minimum nearby. Use fewer parameters, or data that show more."
        )
    why = f"the data cannot determine {which}" if which else "it had not converged"
    return f"The search ended at {place}, where {why}. Try a better start."
