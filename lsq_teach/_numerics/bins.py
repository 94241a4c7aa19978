"""The integral of a function over each bin of a histogram."""

from functools import cached_property
from typing import Any

import numpy as np

from .inputs import Array, require
from .model import Model

# Gauss–Legendre: four points on [0, 1] that integrate polynomials up to degree 7 exactly.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
_PLACING = np.array([np.ones(4), _NODES])  # x = left + width × node, as one product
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
    sample = np.linspace(edges[0], edges[-1], 400)[1:-9]  # lopsided, so that its halves differ
    return Panels(Model(name, f, sample, start), edges, 1)


class Bins:
    """Integrals as the rise of a cdf across each bin, which is exact for any parameters."""

    noise: float | None = None  # relative to the integrals, if they ripple as θ changes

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

    @cached_property
    def finer(self) -> "Bins":
        """The same bins, with more accurate integrals."""
        return self


class Panels(Bins):
    """Numerical integrals. Each bin is cut into `panels`, or into its share of those `in_all`."""

    def __init__(self, model: Model, edges: Array, panels: Any, in_all: int = 0) -> None:
        super().__init__(model, edges)
        span = edges[1:] - edges[:-1]
        share = np.ceil(span * (in_all / (edges[-1] - edges[0])))
        self.panels = panels = np.maximum(share.astype(int), panels)
        self.first = panels.cumsum() - panels
        width = span / panels
        self.width = width.repeat(panels)
        self.left = (edges[:-1] - width * self.first).repeat(panels)
        self.left += self.width * np.arange(len(self.width))
        self.x = self._nodes(slice(None)) if len(self.width) <= CACHE // 4 else None

    def _nodes(self, part: slice) -> Array:
        """In rising order, which a function that calls np.trapezoid relies on."""
        return np.array([self.left[part], self.width[part]]).T.dot(_PLACING).ravel()

    def _means(self, x: Array, theta: Array) -> Array:
        f = self.model(x, theta[: self.m])
        by_panel = f.reshape(-1, 4, *theta.shape[1:])
        means = by_panel.dot(_WEIGHTS) if theta.ndim == 1 else _WEIGHTS @ by_panel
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
        probe = Panels(self.model, self.edges, 4 * self.panels, 2**14 if thorough else 2**9)
        exact = probe(theta)
        if not 0 < exact.sum() < np.inf:
            raise probe._not_positive(theta[: self.m], at_minimum=thorough)
        if not self.shape_only and self.model.uses_whole_x:
            raise self._whole_of_x()
        if thorough:
            self._look_for_spikes(theta[: self.m])
        rule = self
        while (rough := self._differ(rule(theta), exact, n)).any():
            hopeless = rough & (rule.panels * 2 >= probe.panels)
            if hopeless.any() and not thorough:
                return rule.suited_to(theta, n, thorough=True)
            if hopeless.any():
                raise self._too_narrow(int(hopeless.argmax()))
            rule = Panels(self.model, self.edges, rule.panels * (1 + rough))
            rule.noise = self.noise
        if thorough and not self.noise:
            return rule._around_corners(theta, n, probe, exact)
        return rule

    def accurate(self, theta: Array, counts: Array) -> Any:
        return ~self._differ(self(theta), self.finer(theta), counts.sum(axis=0)).any(axis=0)

    @cached_property
    def finer(self) -> "Bins":
        return Panels(self.model, self.edges, 2 * self.panels)

    def _error(self, rough: Array, exact: Array) -> Array:
        """In each bin, as a share of all entries."""
        if self.shape_only and self.model.uses_whole_x:  # as f / f.sum() does: ignore that factor
            return rough / rough.sum(axis=0) - exact / exact.sum(axis=0)
        return (rough - exact) / exact.sum(axis=0)

    def _differ(self, rough: Array, exact: Array, n: Any) -> np.ndarray:
        sigma = np.sqrt(exact * (n / exact.sum(axis=0)) + 1e-6)
        return ~(n * abs(self._error(rough, exact)) <= TOLERANCE * sigma)

    def _around_corners(self, theta: Array, n: float, probe: "Panels", exact: Array) -> "Panels":
        """These panels, or finer ones with a `noise` if θ moves a corner of f past the nodes."""
        staggered = self.edges.copy()  # so that a corner cannot hide on an edge
        staggered[1:-1] += 0.382 * (self.edges[2:] - self.edges[1:-1])
        total = Panels(self.model, staggered, 2 * self.panels, 2**9)(theta).sum()
        if abs(total / exact.sum() - 1) < 1e-11:  # only a smooth f is integrated so well
            return self
        fine = Panels(self.model, self.edges, self.panels, 2**9)
        fine.noise = 0.1 * TOLERANCE / n**0.5
        here = fine(theta)
        error = self._error(here, exact)
        for move in np.diag(1e-6 * (abs(theta) + (theta == 0)))[: self.m]:
            for _ in range(2):  # until it shifts 0.1% of the entries
                move *= 1e-3 / abs(self._error(fine(theta + move), here)).sum()
            for there in theta + move, theta - move:  # a fixed corner's error hardly changes
                change = self._error(fine(there), probe(there)) - error
                if abs(change).sum() > 0.05 * abs(error).sum() + min(fine.noise, 2e-8):
                    return fine
        return self

    def _look_for_spikes(self, theta: Array) -> None:
        """A spike can hide from any grid, but people put them at parameters and round numbers."""
        low, high = self.edges[[0, -1]]
        per_unit = 10 ** (3 - np.floor(np.log10(high - low)))
        likely = np.append(np.arange(np.ceil(low * per_unit), high * per_unit) / per_unit, theta)
        gap = (high - low) / 2**16
        likely = np.sort(likely[(low + gap < likely) & (likely < high - gap)], kind="stable")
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
            f"{self.model.name} has a spike, a jump or a threshold in bin {i}, too narrow to "
            "integrate: pass cdf=, or put an edge at the jump."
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
