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


def _other_starts(fit: Any, start: Array, suspects: Any) -> list[Array]:
    """Two nearby, then very different ones. Only the suspects go far, or a solver might crawl."""
    decades = np.where(suspects, np.c_[[0.1, 0.1, 1, 1, 2, 2, 3, 3, 4, 6]], 0.1)
    exponents = decades * np.random.default_rng(0).uniform(-1, 1, decades.shape)
    others = list((start + (start == 0)) * 10**exponents)
    if fit.model:  # a parameter may be a place, such as a joint, that works only among the data
        x = fit.model.x[np.isfinite(fit.model.x)]
        middle = np.median(x)
        places = suspects | (start == 0) | (1e3 * abs(start) > abs(middle))
        for rest in others[0], np.where(suspects, x.std(), start):
            others += list(np.where(np.eye(len(start))[places], middle, rest))
    return others


def never_determined(fit: Any, y: Array, start: Array) -> Any:
    """Which parameters are undetermined here, and at any other start."""
    which, idle = undetermined(fit, y, start)
    others = _other_starts(fit, start, which)
    if idle:  # it may be unused, cancel, or act only in steps, as c does in np.where(x < c, a, b)
        slight = 1e-6 * abs(y).max()
        for theta, j in product(others, np.flatnonzero(which)):
            back = theta.copy()
            back[j] = start[j]
            if which[j] and abs(fit.expected(theta) - fit.expected(back)).max() > slight:
                there, flat = undetermined(fit, y, theta)
                which &= there & flat
        return which
    for i, theta in enumerate(others):
        if not which.any():
            break
        there, flat = undetermined(fit, y, theta)
        which &= i > 1 if flat else there  # a flat model tells nothing, unless next to the start
    return which


def offset_advice(fit: Any) -> str:
    """Far from x = 0, rounding can hide what tells the parameters apart."""
    far = fit.model and abs(fit.model.x).min() > 1e4 * np.ptp(fit.model.x) > 0
    return " It may be enough to subtract an offset from x." if far else ""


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
            + offset_advice(search.fit)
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
