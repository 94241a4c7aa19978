"""The integral of a function over each bin of a histogram."""

from functools import cached_property
from typing import Any

import numpy as np

from .inputs import Array, require
from .model import Model

# Gauss–Legendre: four points on [0, 1] that integrate polynomials up to degree 7 exactly.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
TOLERANCE = 1e-4  # of a bin's Poisson error
CACHE = 2**15  # values computed at a time, which keeps them in the processor's cache


def integrate(edges: Array, start: Array, **functions: Any) -> "Bins":
    """The bins for whichever of pdf, cdf and density was passed."""
    given = {name: f for name, f in functions.items() if f is not None}
    if len(given) != 1:
        raise TypeError("Pass exactly one of pdf=, cdf= and density=, as a function f(x, a, b, …).")
    ((name, f),) = given.items()
    if name == "cdf":
        return Bins(Model(name, f, edges, start), edges)
    require(np.isfinite(edges), "edges", edges, f"an infinite edge needs cdf= and not {name}=")
    sample = np.linspace(edges[0], edges[-1], 20)[1:-2]  # lopsided, so that its halves differ
    return Panels(Model(name, f, sample, start), edges, np.ones(len(edges) - 1, dtype=int))


class Bins:
    """Integrals as the rise of a cdf across each bin, which is exact for any parameters."""

    def __init__(self, model: Model, edges: Array) -> None:
        self.model = model
        self.edges = edges
        self.m = len(model.start)  # any further parameter is not the function's
        self.shape_only = model.name != "density"

    def __call__(self, theta: Array) -> Array:
        """The integrals, or NaN if any is negative."""
        F = self.model(self.edges, theta[: self.m])
        rise = F[1:] - F[:-1]
        valid = rise.min(axis=0) >= -1e-14 * (F[-1] - F[0])
        return np.maximum(rise, np.where(valid, 0, np.nan), out=rise)

    def suited_to(self, theta: Array, n: float, thorough: bool) -> "Bins":
        """These bins if they are accurate at θ, and otherwise finer ones."""
        F = self.model(self.edges, theta[: self.m])
        rising = np.isfinite(F) & (F[-1] != F[0])
        rising[1:] &= F[1:] - F[:-1] >= -1e-14 * (F[-1] - F[0])
        require(rising, "cdf(edges, *start)", F, "a cdf must be finite and must rise")
        return self

    def accurate(self, theta: Array, counts: Array) -> Any:
        """For each column of θ, whether finer bins would change nothing."""
        return np.True_

    def smooth(self, theta: Array) -> bool:
        """Whether the integrals have second derivatives that can be measured."""
        return True

    @cached_property
    def finer(self) -> "Bins":
        """The same bins, with more accurate integrals."""
        return self


class Panels(Bins):
    """Numerical integrals, with each bin cut into as many panels as it needs."""

    def __init__(self, model: Model, edges: Array, panels: np.ndarray) -> None:
        super().__init__(model, edges)
        self.panels = panels
        self.first = panels.cumsum() - panels
        width = (edges[1:] - edges[:-1]) / panels
        self.width = width.repeat(panels)
        self.left = (edges[:-1] - width * self.first).repeat(panels)
        self.left += self.width * np.arange(len(self.width))
        self.x = self._nodes(slice(None)) if len(self.width) <= CACHE // 4 else None

    def _nodes(self, part: slice) -> Array:
        return (self.left[part] + self.width[part] * _NODES[:, None]).ravel()

    def _means(self, x: Array, theta: Array) -> Array:
        f = self.model(x, theta[: self.m])
        means = _WEIGHTS.dot(f.reshape(4, -1)).reshape(-1, *theta.shape[1:])
        if not f.min() >= 0:
            means *= np.where(f.min(axis=0) >= 0, 1, np.nan)
        return means

    def __call__(self, theta: Array) -> Array:
        if theta.ndim == 2 and theta.shape[1] > (size := max(4 * CACHE // len(self.width), 1)):
            return np.hstack([self(theta[:, i : i + size]) for i in range(0, theta.shape[1], size)])
        if self.x is None:
            size = len(self.width) if self.model.uses_whole_x else CACHE // 8
            parts = [slice(i, i + size) for i in range(0, len(self.width), size)]
            areas = np.concatenate([self._means(self._nodes(part), theta) for part in parts])
        else:
            areas = self._means(self.x, theta)
        areas.T[...] *= self.width
        return areas if len(areas) == len(self.first) else np.add.reduceat(areas, self.first)

    def suited_to(self, theta: Array, n: float, thorough: bool) -> "Panels":
        """The judge is a very fine rule, of 65 536 points or more if `thorough`."""
        share = (self.edges[1:] - self.edges[:-1]) / (self.edges[-1] - self.edges[0])
        in_all = 2**14 if thorough else 2**9
        finest = np.maximum(np.ceil(share * in_all).astype(int), 4 * self.panels)
        probe = Panels(self.model, self.edges, finest)
        exact = probe(theta)
        if not 0 < exact.sum() < np.inf:
            raise probe._not_positive(theta[: self.m], at_minimum=thorough)
        if not self.shape_only and self.model.uses_whole_x:
            raise self._whole_of_x()
        if thorough:
            self._look_for_spikes(theta[: self.m])
        rule = self
        while (rough := self._differ(rule(theta), exact, n)).any():
            hopeless = rough & (rule.panels * 2 >= finest)
            if hopeless.any() and not thorough:
                return rule.suited_to(theta, n, thorough=True)
            if hopeless.any():
                raise self._too_narrow(int(hopeless.argmax()))
            rule = Panels(self.model, self.edges, rule.panels * (1 + rough))
        return rule

    def accurate(self, theta: Array, counts: Array) -> Any:
        return ~self._differ(self(theta), self.finer(theta), counts.sum(axis=0)).any(axis=0)

    def smooth(self, theta: Array) -> bool:
        """Not if f has a corner at a parameter, as exp(−|x − m|) has: it kinks at every node."""
        theta = theta[: self.m]
        offsets = (self.edges[-1] - self.edges[0]) / 2**20 * np.arange(-2, 3)
        for x in theta[:, None] + offsets:
            if self.edges[0] < x[0] and x[-1] < self.edges[-1]:
                f = self.model(x, theta).tolist()
                near = abs(f[1] - 2 * f[2] + f[3])
                far = abs(f[0] - 2 * f[2] + f[4])  # four times as much, if f is a parabola
                if near > 1e-10 * f[2] and abs(far - 2 * near) < 0.1 * near:
                    return False
        return True

    @cached_property
    def finer(self) -> "Bins":
        return Panels(self.model, self.edges, 2 * self.panels)

    def _differ(self, rough: Array, exact: Array, n: Any) -> np.ndarray:
        if self.shape_only and self.model.uses_whole_x:  # as f / f.sum() does: ignore that factor
            rough = rough * (exact.sum(axis=0) / rough.sum(axis=0))
        scale = n / exact.sum(axis=0)
        return ~(scale * abs(rough - exact) <= TOLERANCE * np.sqrt(scale * exact + 1e-6))

    def _look_for_spikes(self, theta: Array) -> None:
        """A spike can hide from any grid, but people put them at parameters and round numbers."""
        low, high = self.edges[[0, -1]]
        per_unit = 10 ** (3 - np.floor(np.log10(high - low)))
        likely = np.append(np.arange(np.ceil(low * per_unit), high * per_unit) / per_unit, theta)
        gap = (high - low) / 2**16
        likely = likely[(low + gap < likely) & (likely < high - gap)]
        peak = self.model(likely, theta) / 10 - 1e-300
        for side in -gap, gap:
            standing_out = peak > self.model(likely + side, theta)
            if not standing_out.any():
                return
            likely, peak = likely[standing_out], peak[standing_out]
        raise self._too_narrow(int(np.searchsorted(self.edges, likely[0])) - 1)

    def _too_narrow(self, i: int) -> ValueError:
        if self.model.uses_whole_x:
            return self._whole_of_x()
        return ValueError(
            f"{self.model.name} has a spike or a jump in bin {i} too narrow to integrate: pass "
            "cdf=, or put an edge at the jump."
        )

    def _whole_of_x(self) -> ValueError:
        return ValueError(
            f"{self.model.name} uses the whole of x (as a sum, a convolution or x[0] does), so it "
            "cannot be integrated. Rewrite it so that each value needs only its own x."
        )

    def _not_positive(self, theta: Array, at_minimum: bool) -> ValueError:
        x = self._nodes(slice(None))
        f = self.model(x, theta)
        i = np.argmax(~(np.isfinite(f) & (f >= 0)))
        remedy = "Change the start or the model."
        if at_minimum:
            remedy = "If the best fit wants a background below zero, drop that parameter."
        raised = f" (It raises {self.model.raised}.)" if self.model.raised else ""
        return ValueError(
            f"{self.model.name} is {f[i]:.3g} at x = {x[i]:.6g} for θ = {theta}: it must be "
            f"finite, never negative, and not zero everywhere.{raised} {remedy}"
        )
