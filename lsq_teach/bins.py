"""The probability pᵢ(θ) of each bin of a histogram, from a cdf or by integrating a pdf."""

from typing import Any

import numpy as np

from ._numerics.inputs import Array
from .model import Model

# Gauss–Legendre: four points on [0, 1] that integrate polynomials up to degree 7 exactly.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
PROBE_PANELS = 2**14  # the search for narrow structure divides the histogram at least this finely
TOLERANCE = 1e-4  # of a bin's Poisson error


class FromCdf:
    """pᵢ as the rise of the cdf across each bin."""

    def __init__(self, cdf: Model, edges: Array) -> None:
        self.model, self.edges, self.points = cdf, edges, len(edges)

    def __call__(self, theta: Array) -> Array:
        """Probabilities, (N, k), that add up to 1. NaN where the cdf falls."""
        rise = np.diff(self.model(self.edges, theta), axis=0)
        total = rise.sum(axis=0)
        valid = (rise.min(axis=0) >= -1e-14 * total) & (total > 0)
        return np.maximum(rise, 0) / np.where(valid, total, np.nan)

    def suited_to(self, theta: Array, n: float) -> "FromCdf":
        """A cdf is exact for any parameters."""
        return self

    def accurate(self, theta: Array, n: Array) -> Any:
        """A cdf is exact for any parameters."""
        return np.ones(theta.shape[1], dtype=bool)


class FromPdf:
    """pᵢ by numerical integration, with each bin cut into as many panels as it needs."""

    def __init__(self, pdf: Model, edges: Array, panels: np.ndarray) -> None:
        self.model, self.edges, self.panels = pdf, edges, panels
        self.first = np.cumsum(panels) - panels
        self.width = np.repeat(np.diff(edges) / panels, panels)
        position = np.arange(panels.sum()) - np.repeat(self.first, panels)
        self.x = (np.repeat(edges[:-1], panels) + self.width * (position + _NODES[:, None])).ravel()
        self.points = len(self.x)

    def integrals(self, theta: Array) -> Array:
        """∫f dx over each bin. NaN where the pdf is negative."""
        return self._sum(self.model(self.x, theta))

    def _sum(self, f: Array) -> Array:
        areas = (_WEIGHTS @ f.reshape(4, -1)).reshape(len(self.width), -1) * self.width[:, None]
        areas[:, ~(f.min(axis=0) >= 0)] = np.nan
        return areas if len(areas) == len(self.first) else np.add.reduceat(areas, self.first)

    def __call__(self, theta: Array) -> Array:
        """Probabilities, (N, k), that add up to 1."""
        areas = self.integrals(theta)
        return areas / areas.sum(axis=0)

    def suited_to(self, theta: Array, n: float) -> "FromPdf":
        """This rule if it agrees with a very fine one at θ, and otherwise a finer rule."""
        finest = np.maximum(np.ceil(PROBE_PANELS * np.diff(self.edges) / np.ptp(self.edges)), 4)
        probe = FromPdf(self.model, self.edges, finest.astype(int))
        f = self.model(probe.x, theta)[:, 0]
        if not (f.min() >= 0 and 0 < f.max() < np.inf):
            i = np.argmax(~(np.isfinite(f) & (f >= 0)))
            raise ValueError(
                f"pdf is {f[i]:.3g} at x = {probe.x[i]:.6g} for θ = {theta[:, 0]}: it must be "
                "finite, never negative, and not zero everywhere. Change the start or the model."
            )
        probe._look_between_nodes(theta, f)
        exact, rule = probe._sum(f[:, None]), self
        scale = n / exact.sum()
        while (rough := _differ(scale * rule.integrals(theta), scale * exact)[:, 0]).any():
            hopeless = rough & (rule.panels * 2 >= probe.panels)
            if hopeless.any():
                raise _too_narrow(int(hopeless.argmax()))
            rule = FromPdf(self.model, self.edges, rule.panels * (1 + rough))
        return rule

    def _look_between_nodes(self, theta: Array, f: Array) -> None:
        """A spike can hide from any grid, but people put them at parameters and round numbers."""
        x, f = self.x.reshape(4, -1).T.ravel(), f.reshape(4, -1).T.ravel()
        places = 3 - int(np.floor(np.log10(x[-1] - x[0])))
        likely = np.r_[theta[:, 0], np.round(np.linspace(x[0], x[-1], 10_001), places)]
        likely = likely[(x[0] < likely) & (likely < x[-1])]
        after = np.searchsorted(x, likely)
        spike = self.model(likely, theta)[:, 0] > 10 * np.maximum(f[after - 1], f[after]) + 1e-300
        if spike.any():
            raise _too_narrow(int(np.searchsorted(self.edges, likely[spike][0])) - 1)

    def accurate(self, theta: Array, n: Array) -> Any:
        """For each column of θ, whether twice as many panels would change nothing."""
        finer = FromPdf(self.model, self.edges, 2 * self.panels)
        return np.all(~_differ(n * self(theta), n * finer(theta)), axis=0)


def _too_narrow(i: int) -> ValueError:
    return ValueError(f"pdf has a spike or a jump in bin {i} too narrow to integrate: pass cdf=.")


def _differ(rough: Array, exact: Array) -> np.ndarray:
    return ~(abs(rough - exact) <= TOLERANCE * np.sqrt(exact + 1e-6))
