"""Checking the errors that a caller passes, and saying what is wrong with them."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np

from .inputs import Array, finite, require, vector

MAX_CORRELATED_POINTS = 10_000


def standard_deviations(sigma: Any, N: int) -> Array:
    """N positive numbers, from N or from one."""
    if isinstance(sigma, str | bool):
        raise TypeError(f'sigma is {sigma!r}: pass numbers, or the word "scatter".')
    if isinstance(sigma, Mapping):
        raise TypeError("sigma is a dict: pass named sources of error as matrices, in cov=.")
    values = finite("sigma", sigma)
    if N > 1 and values.shape == (N, N):
        raise ValueError("sigma is a matrix: pass a covariance matrix as cov=.")
    require(values > 0, "sigma", values, "an error must be positive, so correct or drop the point")
    if values.shape == (N,):
        return values
    return np.full(N, values) if values.ndim == 0 else vector("sigma", values, N)


def named_sources(cov: Any, N: int) -> tuple[Array, dict[str, Array]]:
    """V, and the parts that it is the sum of, if it has any. A part may be singular."""
    if N > MAX_CORRELATED_POINTS:
        raise ValueError(f"cov is limited to {MAX_CORRELATED_POINTS} points, not {N}: use sigma=.")
    if not isinstance(cov, Mapping):
        return _symmetric("cov", cov, N, "standard deviations as sigma="), {}
    sources = {}
    for name, source in cov.items():
        label = f"cov[{name!r}]"
        sources[name] = V = _symmetric(label, source, N, "np.diag(σ**2) or np.outer(σ, σ)")
        if _factor(V + np.diag(1e-9 * V.diagonal() + 1e-300)) is None:
            raise ValueError(f"{label} gives some combination a negative variance: check its ρ.")
    return sum(sources.values(), np.zeros((N, N))), sources


def _symmetric(name: str, value: Any, N: int, instead: str) -> Array:
    V = finite(name, value)
    if V.shape != (N, N):
        shapes = f"has shape {V.shape}: pass a matrix of shape {(N, N)}"
        raise ValueError(f"{name} {shapes}, or pass {instead}.")
    size = np.sqrt(abs(V.diagonal()))
    mirrored = abs(V - V.T) <= 1e-8 * size * size[:, None]
    require(mirrored, name, V, "not symmetric, so make it equal its mirror entry")
    return V


def _factor(V: Array) -> Any:
    try:
        L = np.linalg.cholesky(V)
    except np.linalg.LinAlgError:
        return None
    return L if (L.diagonal() > 3e-7 * np.sqrt(V.diagonal())).all() else None


def cholesky(V: Array) -> Array:
    """The triangular L with V = LLᵀ."""
    if (L := _factor(V)) is not None:
        return L
    diagonal = np.eye(len(V), dtype=bool)
    require(~diagonal | (V > 0), "cov", V, "a variance must be positive")
    sigma = np.sqrt(V.diagonal())
    rho = V / sigma / sigma[:, None]
    size = np.where(diagonal, 0, abs(rho))
    require(size < 1 + 1e-12, "cov", V, "a correlation beyond ±1, so check it against ρσᵢσⱼ")
    require(size < 1 - 1e-12, "cov", V, "a correlation of ±1 makes cov singular, so drop one point")
    last = bisect_left(range(len(V)), True, key=lambda i: _factor(V[: i + 1, : i + 1]) is None)
    if np.linalg.eigvalsh(rho[: last + 1, : last + 1])[0] < -1e-10:
        raise ValueError(
            f"cov is not positive definite: the correlations among points 0 to {last} contradict "
            "each other, as some combination would have a negative variance. Check their signs."
        )
    raise ValueError(f"cov is singular: point {last} is fixed by those before it, so drop it.")
