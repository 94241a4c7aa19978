"""The method of section 2.7, for one experiment or for a last axis of thousands."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .derivatives import Derivatives, Point
from .inputs import Array
from .stacked import dot, norm

TURNS = 50


class End(NamedTuple):
    """Where a search ended. U = U_root U_rootᵀ, for the linearised model."""

    theta: Array
    U_root: Array
    chi2: Any
    arrived: Any


class GaussNewton:
    """Searches for the minimum of χ², given the `expected` and `compare` of a `fit`."""

    def __init__(self, fit: Any, start: Array, noise: float | None = None) -> None:
        self.fit = fit
        self.derivatives = Derivatives(fit.expected, start, noise)

    def at(self, y: Array, theta: Array) -> Point:
        expected = self.fit.expected(theta)
        return Point(theta, expected, *self.fit.compare(y, expected))

    def around(self, y: Array, theta: Array, moves: Any) -> list:
        """χ² at θ plus and minus each of the `moves`."""
        return [self.at(y, there).chi2 for move in moves for there in (theta + move, theta - move)]

    def linearise(self, at: Point, free: Sequence[int] = (), rough: bool = False) -> tuple:
        """The columns of Q and of R⁻¹, where QR is the whitened J, by modified Gram–Schmidt.

        Each column of Q is the effect of moving θ by that column of R⁻¹, and stays so throughout.
        """
        if self.derivatives.tuning and not rough:
            self.derivatives.gauge(at)
        Q: list[Array] = []
        moves: list[Array] = []
        for j in free or range(len(at.theta)):
            column, move = self.derivatives.column(at, j, rough)
            for earlier, its_move in zip(Q, moves):
                overlap = dot(earlier, column)
                column -= overlap * earlier
                move = move - overlap * its_move
            factor = 1 / norm(column)
            column *= factor
            Q.append(column)
            moves.append(move * factor)
        return Q, moves

    def solve(self, at: Point, free: Sequence[int] = (), rough: bool = False) -> tuple:
        """The step δ = R⁻¹Qᵀr, the fall in χ² that it promises, and R⁻¹."""
        Q, moves = self.linearise(at, free, rough)
        step = gain = 0.0
        for column, move in zip(Q, moves):
            projection = dot(column, at.residuals)
            step = step + projection * move
            gain = gain + projection**2
        return step, gain, np.array(moves).swapaxes(0, 1)

    def run(
        self, y: Array, theta: Array, tolerance: float, halvings: int, free: Sequence[int] = ()
    ) -> End:
        """Linearise, solve and step, until θ is within `tolerance` errors of the minimum."""
        at = self.at(y, theta)
        if y.ndim == 2:
            m, k = len(theta), y.shape[1]
            roots = np.empty((m, len(free) or m, k))
            ends = End(np.empty((m, k)), roots, np.empty(k), np.empty(k, dtype=bool))
            active = np.arange(k)
        previous: Any = 0.0
        stuck: Any = np.False_
        for turn in range(TURNS):
            theta, chi2 = at.theta, at.chi2
            enough = tolerance**2 * chi2 / len(y)
            far = y.ndim == 1 and previous > 1e12 * enough  # so a rough J will do
            step, gain, U_root = self.solve(at, free, rough=far or tolerance > 0.01)

            enough += self.derivatives.rounding**2
            slack = self.derivatives.chi2_rounding(chi2)
            # The steps shrink by a steady factor, which tells how much is left after this one.
            last_step = (gain <= 400 * enough) & (gain**2 <= enough * previous)
            only_rounding = (gain <= slack) & (gain >= previous) & (turn > 0)
            arrived = ((gain <= enough) | last_step | only_rounding) & (not far)
            done = arrived | stuck | np.logical_not(gain < np.inf) | (turn == TURNS - 1)
            if np.count_nonzero(done):  # put those experiments away, and go on with the rest
                last = np.where(arrived, theta + step, theta)
                end = End(last, U_root, np.where(arrived, abs(chi2 - gain), chi2)[()], arrived)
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
            for _ in range(halvings + 1):  # until χ² falls by a tenth of what was promised
                at = self.at(y, theta + fraction * step)
                stuck = ~(at.chi2 <= chi2 + slack - 0.1 * fraction * gain)
                if not np.count_nonzero(stuck):
                    break
                fraction = fraction * np.where(stuck, 0.5, 1)
            else:
                at = self.at(y, np.where(stuck, theta, at.theta))
            if far and stuck:  # the rough J may be to blame, so try an accurate one
                previous = 0.0
                stuck = np.False_
        return ends
