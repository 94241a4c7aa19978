"""The method of section 2.7, for one experiment or for a last axis of thousands."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .derivatives import Derivatives
from .inputs import Array
from .stacked import dot, lengths, orthonormalise

TURNS = 50


class End(NamedTuple):
    """Where a search ended. U = U_root U_rootᵀ, for the linearised model."""

    theta: Array
    U_root: Array
    chi2: Any
    arrived: Any


class GaussNewton:
    """Searches for the minimum of a `problem`, which has the `expected` and `compare` of a Fit."""

    def __init__(self, problem: Any, y: Array, start: Array, first: Array | None = None) -> None:
        self.problem = problem
        self.start = start
        self.first = self.at(y, start, first)
        self.derivatives = Derivatives(problem.expected, start, self.first)

    def at(self, y: Array, theta: Array, expected: Array | None = None) -> tuple:
        """χ², the whitened residuals, the function that whitens, and λ."""
        expected = self.problem.expected(theta) if expected is None else expected
        return (*self.problem.compare(y, expected), expected)

    def chi2(self, y: Array, theta: Array) -> Any:
        return self.at(y, theta)[0]

    def chi2_rounding(self, chi2: Any) -> Any:
        return 10 * self.derivatives.rounding * (chi2**0.5 + self.derivatives.rounding)

    def linearise(self, y: Array, theta: Array) -> tuple[Array, Array]:
        """Q and R⁻¹, where QR is the whitened J of one experiment."""
        Q, directions = self.derivatives.columns(theta, self.at(y, theta), range(len(theta)))
        orthonormalise(Q, directions)
        return np.transpose(Q), np.transpose(directions)

    def undetermined(self, U_root: Array) -> Any:
        """Which errors are so inflated by correlations that they are only noise."""
        inflation = self.derivatives.slopes * lengths(U_root)
        return ~(inflation * self.derivatives.precision.max() < 1e-2)

    def run(
        self, y: Array, theta: Array, tolerance: float, halvings: int, free: Sequence[int] = ()
    ) -> End:
        """Linearise, solve and step, until θ is within `tolerance` errors of the minimum."""
        free = free or range(len(theta))
        now = self.first if theta is self.start else self.at(y, theta)
        if y.ndim == 2:
            m, k = len(theta), y.shape[1]
            roots = np.empty((m, len(free), k))
            ends = End(np.empty((m, k)), roots, np.empty(k), np.empty(k, dtype=bool))
            active = np.arange(k)
        previous: Any = 0.0
        stuck: Any = np.False_
        for turn in range(TURNS):
            chi2, residuals = now[:2]
            far = y.ndim == 1 and previous > 1e4 * chi2 / len(y)  # so a rough J will do
            Q, directions = self.derivatives.columns(
                theta, now, free, rough=far or tolerance > 0.01
            )
            orthonormalise(Q, directions)
            step: Any = 0.0
            gain: Any = 0.0  # the fall in χ² that the step promises
            for column, direction in zip(Q, directions):
                projection = dot(column, residuals)
                step = step + projection * direction
                gain = gain + projection**2

            # The steps shrink by a steady factor, which tells how much is left after this one.
            enough = tolerance**2 * chi2 / len(y) + self.derivatives.rounding**2
            slack = self.chi2_rounding(chi2)
            arrived = (gain <= enough) | ((gain <= 400 * enough) & (gain**2 <= enough * previous))
            arrived = (arrived | (gain <= slack) & (gain >= previous) & (turn > 0)) & (not far)
            done = arrived | stuck | np.logical_not(gain < np.inf) | (turn == TURNS - 1)
            if np.count_nonzero(done):
                last = np.where(arrived, theta + step, theta)
                least = np.where(arrived, abs(chi2 - gain), chi2)[()]
                end = End(last, np.array(directions).swapaxes(0, 1), least, arrived)
                if y.ndim == 1:
                    return end
                for stored, value in zip(ends, end):
                    stored[..., active] = value
                if done.all():
                    break
                going: Any = active, y, last, step, chi2, gain, slack
                active, y, theta, step, chi2, gain, slack = (a.compress(~done, -1) for a in going)

            previous = gain
            fraction: Any = 1.0
            for halved in range(halvings + 2):  # the last pass leaves those that are stuck unmoved
                trial = theta + fraction * step
                now = self.at(y, trial)
                if halved <= halvings:
                    stuck = ~(now[0] <= chi2 + slack - 0.1 * fraction * gain)
                if not np.count_nonzero(stuck):
                    break
                fraction = fraction * np.where(stuck, 0.5 * (halved < halvings), 1)
            theta = trial
        return ends
