"""Why a search failed. The start is blamed only where another one could help."""

from typing import Any

import numpy as np

from .gauss_newton import GaussNewton
from .inputs import Array


def one_error(search: GaussNewton, y: Array, theta: Array) -> Array:
    """About one error of each parameter, with the others held."""
    error = (search.chi2(y, theta) / len(y)) ** 0.5 / search.derivatives.slopes
    return np.where(np.isfinite(error) & (error > 0), error, 0.01 * (abs(theta) + (theta == 0)))


def undetermined(fit: Any, y: Array, theta: Array) -> tuple[Any, bool]:
    """Which parameters the data cannot determine at θ, and whether that is as they do nothing."""
    search = GaussNewton(fit, y, theta)
    search.linearise(y, theta)  # the first pass finds the slopes, which set the rounding
    U_root = search.linearise(y, theta)[1]
    idle = ~(search.derivatives.precision < 1e-2)
    return (idle, True) if idle.any() else (search.undetermined(U_root), False)


def _names(search: GaussNewton, which: Any) -> list[str]:
    return [name for name, chosen in zip([*search.problem.model.labels, "ν"], which) if chosen]


def check_start(search: GaussNewton, y: Array) -> None:
    """Refuse at once if no search could succeed."""
    fit, start = search.problem, search.start
    if not np.isfinite(search.first[0]):
        raise ValueError("χ² overflows at the start. Try a better start.")
    which, idle = undetermined(fit, y, start)
    if idle:  # it may be flat only here, unless even NaN in its place changes nothing
        spoilt = np.where(np.eye(len(start)), np.nan, start)
        which &= [np.isfinite(fit.expected(theta)).all() for theta in spoilt]
    else:  # a fault of the model stays nearby, and no very different start is free of it
        rng = np.random.default_rng(0)
        for decades in (0.1, 0.1, 1, 1, 2, 2, 3, 3, 4, 6) * bool(which.any()):
            theta = (start + (start == 0)) * 10 ** rng.uniform(-decades, decades, len(start))
            there, idle = undetermined(fit, y, theta)
            if not there.any() or (idle and decades < 1):
                return
    if which.any():
        raise ValueError(
            f"The data cannot determine {', '.join(_names(search, which))}. Each parameter must "
            "change the model smoothly, and in a way of its own (as a and b in a*b*x do not): "
            "remove one."
        )


def refusal(search: GaussNewton, y: Array, theta: Array) -> ValueError:
    """What to say of a search that ended at θ, which is not a minimum with errors."""
    model = search.problem.model
    at = ", ".join(map("{} = {:.4g}".format, _names(search, theta == theta), theta))
    nudges = np.diag(np.fmax(1e-3 * one_error(search, y, theta), 1e-5 * abs(search.start - theta)))
    outside = np.isnan([search.chi2(y, theta + n) + search.chi2(y, theta - n) for n in nudges])
    chi2 = search.chi2(y, theta)
    good = chi2 < 2 * len(y) + 10 and search.problem.known_errors  # it describes the data
    if outside.any():
        strayed = " If these values are absurd, begin nearer." * (len(theta) > 1 and not good)
        beyond = "is undefined" if model.name == "model" else "is negative or undefined"
        return ValueError(
            f"χ² keeps falling up to the edge of where the model is defined, at {at}. Beyond that, "
            f"{model.name} {f'raises {model.raised}' if model.raised else beyond}. Drop the "
            "parameter that has reached its limit, such as a background of zero, or fix it there."
            + strayed
        )
    at_start, idle = undetermined(search.problem, y, search.start)
    if idle:
        return ValueError(
            f"The data cannot determine {', '.join(_names(search, at_start))} from this start, "
            "where the model does not depend on it (as when a peak lies outside the data). Try a "
            "better start."
        )
    which = ", ".join(_names(search, undetermined(search.problem, y, theta)[0]))
    if good:
        return ValueError(
            f"The data cannot determine {which or 'every parameter'}: χ² is already {chi2:.3g} at "
            f"{at}, and has no minimum nearby. Use fewer parameters, or data that show more."
        )
    why = f"the data cannot determine {which}" if which else "it had not converged"
    return ValueError(f"The search ended at {at}, where {why}. Try a better start.")
