"""The method of section 2.7, for one experiment or for a last axis of thousands."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .derivatives import Derivatives
from .inputs import Array
from .stacked import dot, lengths, orthonormalise

# χ², the whitened residuals, and the function that whitens a change of λ.
Comparison = tuple[Any, Array, Callable[[Array], Array]]


class Problem(Protocol):
    """What a search needs of a kind of fit."""

    def expected(self, theta: Array) -> Array: ...
    def compare(self, y: Array, expected: Array) -> Comparison: ...


class End(NamedTuple):
    """Where a search ended. U = U_root U_rootᵀ, for the linearised model."""

    theta: Array
    U_root: Array
    chi2: Any
    arrived: Any


class GaussNewton:
    """Searches for a problem's minimum. While `tuning`, it adapts the derivatives as it goes."""

    def __init__(self, problem: Problem, y: Array, start: Array, expected: Array) -> None:
        self.problem = problem
        whiten = problem.compare(y, expected)[2]
        self.derivatives = Derivatives(problem.expected, start, expected, whiten)
        self.tuning = True

    def chi2(self, y: Array, theta: Array) -> Any:
        return self.problem.compare(y, self.problem.expected(theta))[0]

    def chi2_rounding(self, chi2: Any) -> Any:
        return 10 * self.derivatives.rounding * (chi2**0.5 + self.derivatives.rounding)

    def columns(
        self, theta: Array, expected: Array, now: Comparison, free: Sequence[int]
    ) -> tuple[list[Array], list[Array]]:
        """A small move of each free parameter, with the whitened change of λ that it causes."""
        chi2, _, whiten = now
        size = self.derivatives.measure(theta, expected, chi2, whiten) if self.tuning else 0
        columns = []
        moves = []
        for j in free:
            if self.tuning:
                column, move = self.derivatives.tuned(theta, j, expected, whiten, size)
            else:
                above, below, move = self.derivatives.across(theta, j)
                column = whiten(above - below)
            columns.append(column)
            moves.append(move)
        return columns, moves

    def undetermined(self, U_root: Array) -> Any:
        """Which parameters have errors so inflated by correlations that they are only noise."""
        inflation = (self.derivatives.slopes * lengths(U_root, axis=1).T).T
        return ~(inflation * self.derivatives.precision.max() < 1e-2)

    def run(
        self,
        y: Array,
        theta: Array,
        tolerance: float,
        halvings: int,
        free: Sequence[int] | None = None,
        expected: Array | None = None,
    ) -> End:
        """Linearise, solve and step, until θ is within `tolerance` errors of the minimum."""
        free = range(len(theta)) if free is None else free
        expected = self.problem.expected(theta) if expected is None else expected
        now = self.problem.compare(y, expected)
        if y.ndim == 2:
            k = y.shape[1]
            ends = End(
                *map(np.empty, [(len(theta), k), (len(theta), len(free), k), k]), np.empty(k, bool)
            )
            active = np.arange(k)
        previous: Any = 0.0
        stuck: Any = np.False_
        for turn in range(50):
            chi2, residuals, _ = now
            Q, directions = self.columns(theta, expected, now, free)
            orthonormalise(Q, directions)
            step = gain = 0.0  # the gain is the fall in χ² that the step promises
            for column, direction in zip(Q, directions):
                projection = dot(column, residuals)
                step = step + projection * direction
                gain = gain + projection**2

            # The steps shrink by a steady factor, which tells how much is left after this one.
            enough = tolerance**2 * chi2 / len(y) + self.derivatives.rounding**2
            slack = self.chi2_rounding(chi2)
            arrived = (gain <= enough) | ((gain <= 400 * enough) & (gain**2 <= enough * previous))
            arrived |= (gain <= slack) & (gain >= previous) & (turn > 0)
            done = arrived | stuck | ~(gain < np.inf) | (turn == 49)
            if np.count_nonzero(done):
                last = np.where(arrived, theta + step, theta)
                end = End(last, np.array(directions).swapaxes(0, 1), chi2 - gain * arrived, arrived)
                if y.ndim == 1:
                    return end
                for stored, value in zip(ends, end):
                    stored[..., active] = value
                if done.all():
                    break
                rest = np.flatnonzero(~done)
                theta = np.broadcast_to(theta, last.shape)
                active, y, theta, step, chi2, gain, slack = (
                    array.take(rest, axis=-1)
                    for array in (active, y, theta, step, chi2, gain, slack)
                )

            previous = gain
            fraction: Any = 1.0
            for _ in range(halvings + 1):
                trial = theta + fraction * step
                expected = self.problem.expected(trial)
                now = self.problem.compare(y, expected)
                stuck = ~(now[0] <= chi2 + slack - 0.1 * fraction * gain)
                if not np.count_nonzero(stuck):
                    break
                fraction = fraction / (1 + stuck)
            else:
                trial = np.where(stuck, theta, trial)
                expected = self.problem.expected(trial)
                now = self.problem.compare(y, expected)
            theta = trial
        return ends
