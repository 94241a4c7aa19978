"""The minimum of χ²: by Gauss–Newton, by scipy where that does not finish, or a reason why not."""

from contextlib import suppress
from typing import Any

import numpy as np

from . import rescue
from .gauss_newton import End, GaussNewton, Problem
from .inputs import Array, require
from .model import Model
from .stacked import lengths, orthonormalise

ON_KINK = "The minimum lies on a kink of the model, so the errors are approximate"


@np.errstate(all="ignore")  # a trial step may leave the model's domain, and is then rejected
def minimise(
    problem: Problem, y: Array, start: Array, model: Model, *, known_errors: bool = True
) -> "Minimum":
    """Fit a curve from `start`, or refuse and say why."""
    first = model.at_start
    require(np.isfinite(first), "model(x, *start)", first, "choose a start where it is finite")
    minimum = Minimum(problem, y, start, first)
    if minimum.failed:
        raise rescue.refusal(minimum, start, model, known_errors)
    return minimum


class Minimum:
    """The search of one experiment, which can then refit others near it.

    With `curvature`, U⁻¹ is ½ ∂²χ²/∂θ², in place of the value for the linearised model.
    """

    def __init__(
        self, problem: Problem, y: Array, start: Array, first: Array, curvature: bool = False
    ) -> None:
        self.y = y
        self.curvature = curvature
        self.search = search = GaussNewton(problem, y, start, first)
        end = search.run(y, start, 2e-8, 3, expected=first)
        on_kink = False
        if not end.arrived or search.undetermined(end.U_root).any():
            end, on_kink = rescue.carry_on(search, y, start, end)
        search.tuning = False
        self.theta = end.theta
        self.U_root = end.U_root
        fitted = problem.expected(end.theta)
        self.chi2 = problem.compare(y, fitted)[0]
        if curvature and end.arrived and not on_kink:
            self.U_root = self._from_curvature(y, end)
        self.failed = not (end.arrived and np.isfinite(self.U_root.sum() + self.chi2))
        self.rounding = search.derivatives.rounding / max((self.chi2 / len(y)) ** 0.5, 1e-300)
        self.found: dict[str, Any] = {
            "theta": self.theta,
            "U_root": self.U_root,
            "fitted": fitted,
            "chi2": self.chi2,
            "notes": (ON_KINK,) * on_kink,
        }

    def _from_curvature(self, y: Array, end: End) -> Array:
        """Along the columns of the root the curvature is near 1, so the step is free of units."""
        least = self.search.chi2(y, end.theta)
        h = np.minimum(np.maximum((1e3 * self.search.chi2_rounding(least)) ** 0.5, 0.003), 0.3)

        def curvature(direction: Array) -> Any:
            above = self.search.chi2(y, end.theta + h * direction)
            below = self.search.chi2(y, end.theta - h * direction)
            return ((above + below) / 2 - least) / h**2

        axes: list[Array] = []  # Gram–Schmidt, with the curvature as the squared length
        for direction in end.U_root.swapaxes(0, 1):
            own = curvature(direction)
            overlaps = [(curvature(direction + axis) - own - 1) / 2 for axis in axes]
            rest = direction - sum(overlap * axis for overlap, axis in zip(overlaps, axes))
            axes.append(rest / np.sqrt(own - sum(overlap**2 for overlap in overlaps)))
        return np.array(axes).swapaxes(0, 1)

    def Q(self) -> Array:
        """The Q in the factorisation QR of the whitened J."""
        now = self.search.problem.compare(self.y, self.found["fitted"])
        Q, moves = self.search.columns(self.theta, now[1], now, range(len(self.theta)))
        orthonormalise(Q, moves)
        return np.column_stack(Q)

    def refit(self, y: Array, start: Array) -> tuple[Array, Array, Array]:
        """θ̂, its errors and χ²min for each column of y, to about a thousandth of the errors."""
        end = self.search.run(y, start[:, None], 1e-3, 10)
        U_root = self._from_curvature(y, end) if self.curvature else end.U_root
        errors = np.sqrt(np.einsum("ijk,ijk->ik", U_root, U_root))
        unfinished = ~(end.arrived & np.isfinite(errors).all(axis=0))
        problem = self.search.problem
        for i in np.flatnonzero(unfinished):
            end.theta[:, i] = errors[:, i] = end.chi2[i] = np.nan
            if np.isfinite(self.search.chi2(y[:, i], start)):
                with suppress(ValueError):  # the website has no scipy
                    single = Minimum(
                        problem, y[:, i], start, problem.expected(start), self.curvature
                    )
                    if not single.failed:
                        end.theta[:, i] = single.theta
                        errors[:, i] = lengths(single.U_root)
                        end.chi2[i] = single.chi2
        return end.theta, errors, end.chi2

    @np.errstate(all="ignore")
    def profile(self, held: list[int], values: Array) -> Any:
        """The rise of χ² with these parameters held and the rest refitted. NaN where undefined."""
        free = [j for j in range(len(self.theta)) if j not in held]
        y = self.y if values.ndim == 1 else np.repeat(self.y[:, None], values.shape[1], axis=1)
        # The others start where the correlations predict, or else where they are.
        rows = self.U_root[held] / lengths(self.U_root[held])[:, None]
        pulls = (values.T - self.theta[held]) / lengths(self.U_root[held])
        guess = (self.theta + pulls @ np.linalg.solve(rows @ rows.T, rows @ self.U_root.T)).T
        guess[held] = values
        if not free:
            return self.search.chi2(y, guess) - self.chi2
        end = self.search.run(y, guess, 1e-3, 10, free)
        if np.all(end.arrived):
            return end.chi2 - self.chi2
        if values.ndim == 2:
            near = ~end.arrived & ~(end.chi2 > 100 * (self.chi2 + 1))
            for i in np.flatnonzero(near):
                end.chi2[i] = self.chi2 + self.profile(held, values[:, i])
            return end.chi2 - self.chi2
        unmoved = self.theta.copy()
        unmoved[held] = values
        return rescue.least_with_held(self.search, y, [end.theta, unmoved], free) - self.chi2
