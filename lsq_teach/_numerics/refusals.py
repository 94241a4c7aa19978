"""Why a search failed. The start is blamed only where another one could help."""

from itertools import product
from typing import Any

import numpy as np

from .gauss_newton import GaussNewton
from .inputs import Array


class Undetermined(ValueError):
    """No start would let the data determine every parameter."""


def one_error(search: GaussNewton, y: Array, theta: Array) -> Array:
    """About one error of each parameter, with the others held."""
    error = (search.chi2(y, theta) / len(y)) ** 0.5 / search.derivatives.slopes
    return np.where(np.isfinite(error) & (error > 0), error, 0.01 * (abs(theta) + (theta == 0)))


def _undetermined(fit: Any, y: Array, theta: Array) -> Any:
    """Which parameters the data cannot determine at θ."""
    search = GaussNewton(fit, y, theta)
    if not np.isfinite(search.first[0]):
        return np.ones(len(theta), dtype=bool)
    search.linearise(y, theta)  # the first pass finds the slopes, which set the rounding
    U_root = search.linearise(y, theta)[1]
    idle = ~(search.derivatives.precision < 1e-2)
    return idle if idle.any() else search.undetermined(U_root)


def never_determined(fit: Any, y: Array, start: Array) -> Array:
    """The fewest parameters that are undetermined at any of several very different starts."""
    rng = np.random.default_rng(0)
    fewest = _undetermined(fit, y, start)
    for decades, centre in product([0.1, 1, 2, 3, 4, 6], [start + (start == 0), 1]):
        if fewest.any():
            theta = centre * 10 ** rng.uniform(-decades, decades, len(start))
            fewest = min(fewest, _undetermined(fit, y, theta), key=sum)
    return fewest


def _names(search: GaussNewton, which: Any) -> list[str]:
    return [name for name, chosen in zip([*search.problem.model.labels, "ν"], which) if chosen]


def check_start(search: GaussNewton, y: Array) -> None:
    """Refuse at once if no search could succeed."""
    chi2, _, _, first = search.first
    if not np.isfinite(chi2):
        raise ValueError("χ² overflows at the start. Try a better start.")
    if (never := never_determined(search.problem, y, search.start)).any():
        flat = not first.any() or np.array_equal(
            first, search.problem.expected(1.01 * search.start + 0.01)
        )
        raise Undetermined(
            f"The data cannot determine {', '.join(_names(search, never))}. Each parameter must "
            "change the model smoothly, and in a way of its own (as a and b in a*b*x do not): "
            "remove one." + " If the model is flat only near the start, try a better start." * flat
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
    which = ", ".join(_names(search, _undetermined(search.problem, y, theta)))
    if good:
        return ValueError(
            f"The data cannot determine {which or 'every parameter'}: χ² is already {chi2:.3g} at "
            f"{at}, and has no minimum nearby. Use fewer parameters, or data that show more."
        )
    why = f"the data cannot determine {which}" if which else "it had not converged"
    return ValueError(f"The search ended at {at}, where {why}. Try a better start.")
