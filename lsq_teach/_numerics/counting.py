"""What a search needs to know about counts, and the checks on a histogram."""

from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import rescue
from .inputs import Array, enough_points, numbers, require, vector
from .search import Minimum


def histogram(counts: ArrayLike, edges: ArrayLike, method: str) -> tuple[Array, Array]:
    """The counts and edges, if this method can fit them."""
    counts = vector("counts", counts)
    edges = numbers("edges", edges).ravel()
    whole = (counts >= 0) & (counts == np.floor(counts))
    require(whole, "counts", counts, "pass whole numbers of entries, not weights or densities")
    if len(edges) != len(counts) + 1:
        needed = len(counts) + 1
        raise ValueError(f"edges has length {len(edges)}: pass {needed}, one more than counts.")
    require(~np.isnan(edges), "edges", edges, "every edge must be a number")
    rising = np.append(True, edges[1:] > edges[:-1])
    require(rising, "edges", edges, "each must exceed the one before")
    if not counts.any():
        raise ValueError("counts are all 0: check that the edges cover the data.")
    if method not in ("ls", "mls", "ml"):
        raise ValueError(f'method is {method!r}: choose "ls", "mls" or "ml".')
    if method == "mls" and not counts.all():
        raise ValueError(
            f"MLS is undefined, because bin {counts.argmin()} is empty (counts[{counts.argmin()}] "
            'is 0) and its variance would be 0: use method="ml", or merge bins.'
        )
    return counts, edges


def above_zero(expected: Array, y: Array) -> Array:
    """An empty bin far out in a tail may expect 0. It should then add nothing to χ²."""
    return expected if expected.min() > 0 else expected + 1e-100 * (y == 0)


def y_log_ratio(y: Array, expected: Array) -> Array:
    """y log(y/λ), which keeps its digits when y is near λ, and is 0 when y is."""
    return y * np.log1p(np.maximum((y - expected) / expected, -1 + 2**-53))


def linearised(method: str, y: Array, expected: Array) -> tuple[Array, Array]:
    """Whitened residuals and 1/σ that give a linear problem the slope of this method's χ².

    For LS, whose variance moves with θ, they also give its curvature as a function of log λ.
    """
    if method == "ls":
        squared = (y / expected) ** 2
        weight = np.sqrt((squared + 1) / (2 * expected))
        return (squared - 1) / (2 * weight), weight
    weight = 1 / np.sqrt(y if method == "mls" else expected)
    return (y - expected) * weight, weight


@np.errstate(all="ignore")
def minimise_bins(fit: Any, counts: Array, start: Array) -> Minimum:
    """Search, and search again if the integrals that suited the start are too coarse at the end."""
    enough_points(len(counts) - fit.bins.shape_only, fit.bins.m)
    fit.bins = fit.bins.suited_to(start, fit.n, thorough=False)
    while True:
        first = fit.expected(start)
        if fit.method != "mls":
            remedy = "the model expects nothing in this bin, so change the start or the model"
            require((first > 0) | (counts == 0), "counts", counts, remedy)
        minimum = Minimum(fit, counts, start, first, curvature=True)
        finer = fit.bins.suited_to(start if minimum.failed else minimum.theta, fit.n, thorough=True)
        if finer is not fit.bins:
            fit.bins = finer
        elif minimum.failed:
            raise _refusal(fit, minimum, start)
        else:
            return minimum


def _refusal(fit: Any, minimum: Minimum, start: Array) -> ValueError:
    bins = fit.bins
    unnormalised: Any = SimpleNamespace(expected=bins, compare=fit.compare)
    if rescue.never_determined(fit, minimum.y, start) and not rescue.never_determined(
        unnormalised, minimum.y, start[: bins.m]
    ):
        return ValueError(
            f"The data cannot determine an amplitude in {bins.model.name}=, because its "
            "normalisation is taken from the counts. Remove the overall factor, or pass entries "
            "per unit of x as density=."
        )
    return rescue.refusal(minimum, start, bins.model)


def refit_bins(fit: Any, y: Array, start: Array) -> tuple[Array, Array, Array]:
    """Refit each column of y. Those that need finer integrals are fitted one at a time."""
    theta, errors, chi2 = fit.minimum.refit(y, start)
    found = np.isfinite(chi2)
    accurate = fit.bins.accurate(np.where(found, theta, start[:, None]), y.sum(axis=0))
    for i in np.flatnonzero(found & ~accurate):
        guess = theta[: fit.bins.m, i].copy()
        theta[:, i] = errors[:, i] = chi2[i] = np.nan
        with suppress(ValueError):
            single = type(fit)(y[:, i], fit.bins, guess, fit.method, fit.free_norm)
            theta[:, i] = single.theta
            errors[:, i] = single.errors
            chi2[i] = single.chi2
    return theta, errors, chi2
