"""What a search needs to know about counts, and the checks on a histogram."""

from itertools import compress
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, enough_points, numbers, require, vector
from .refusals import never_determined, undetermined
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
def minimise(fit: Any, counts: Array, start: Array) -> Minimum:
    """Search, and search again if the integrals that suited the start are too coarse at the end."""
    enough_points(len(counts) - fit.bins.shape_only, fit.bins.m)
    finer = fit.bins.suited_to(start, fit.n, thorough=False)
    while True:
        fit.bins = finer
        if fit.method != "mls":
            remedy = "the model expects nothing in this bin, so change the start or the model"
            require((fit.expected(start) > 0) | (counts == 0), "counts", counts, remedy)
        try:
            minimum = Minimum(fit, counts, start, curvature=True, noise=fit.bins.noise)
        except ValueError:
            if (finer := fit.bins.suited_to(start, fit.n, thorough=True)) is not fit.bins:
                continue
            if names := ", ".join(_amplitudes(fit, counts, start)):
                raise ValueError(
                    f"The data cannot determine {names}: an amplitude has no effect in "
                    f"{fit.model.name}=, whose normalisation comes from the counts. Remove the "
                    "overall factor, or pass entries per unit of x as density=."
                ) from None
            raise
        if (finer := fit.bins.suited_to(minimum.theta, fit.n, thorough=True)) is fit.bins:
            return minimum


def _amplitudes(fit: Any, counts: Array, start: Array) -> list[str]:
    """The parameters of a shape that do only what a factor in front of it would do."""
    if not fit.bins.shape_only:
        return []
    scaled = SimpleNamespace(
        expected=lambda theta: theta[-1] * fit.bins(theta), compare=fit.compare, model=fit.model
    )
    start = np.append(start[: fit.bins.m], fit.n / fit.bins(start).sum())
    if not never_determined(scaled, counts, start)[-1]:
        return []
    return list(compress(fit.model.labels, undetermined(scaled, counts, start)[0]))


@np.errstate(all="ignore")
def profile(fit: Any, held: list[int], values: Array) -> Array:
    """The rise of χ², with integrals that are fine enough for wherever the parameters go."""
    own = fit.bins
    try:
        for _ in range(8):
            rise, theta = fit.minimum.profile(held, values)
            fit.bins = fit.bins.finer
            check = fit.minimum.profile(list(range(len(theta))), theta)[0]
            if not np.any(abs(check - rise) > 3e-3 * (1 + abs(rise))):
                break
    finally:
        fit.bins = own
    return rise
