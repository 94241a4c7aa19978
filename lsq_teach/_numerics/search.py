"""The minimum of χ² for one experiment, and the refits that start from it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from . import rescue
from .gauss_newton import End, GaussNewton
from .inputs import Array
from .jumps import refuse_jumps
from .refusals import check_start, offset_advice, refusal
from .stacked import lengths

ON_KINK = "The model is not smooth here (it may have a kink), so the errors are approximate"


class Minimum:
    """By Gauss–Newton, or by scipy where that does not finish. A failure raises, and says why.

    U is that of the linearised model. With `curvature`, U⁻¹ is ½ ∂²χ²/∂θ² wherever χ² is smooth.
    If λ is known not to be, `noise` is the relative size of its ripples.
    """

    @np.errstate(all="ignore")  # a trial step may leave the model's domain, and is then rejected
    def __init__(
        self, fit: Any, y: Array, start: Array, curvature: bool = False, noise: float | None = None
    ) -> None:
        self.y = y
        self.search = search = GaussNewton(fit, start, noise)
        # With many points the errors are so small that a larger share of them is as many digits.
        tolerance = min(max(2e-8, 1e-10 * len(y)), 1e-4)
        end = search.run(y, start, tolerance, 3)
        on_kink = False
        if rescued := not end.arrived or search.derivatives.undetermined(end.U_root).any():
            self.search = search = GaussNewton(fit, start, noise)
            check_start(search, y, start)
            end, on_kink = rescue.carry_on(search, y, start, tolerance)
        derivatives = search.derivatives
        derivatives.tuning = False
        at = search.at(y, end.theta)
        self.theta, self.fitted, self.chi2, _, _ = at
        smooth = not (on_kink or noise)
        self.notes = () if smooth else (ON_KINK,)
        self.curvature = curvature and end.arrived and smooth
        self.U_root = self._U_root(y, end)

        found = end.arrived and np.isfinite(self.U_root.sum() + self.chi2)
        measured = derivatives.noise or 0
        if rescued or measured > 3e-15:  # a plain formula rounds less than that
            refuse_jumps(fit, at, measured, end.U_root if found else None)
        if not found:
            raise ValueError(refusal(search, y, start, end.theta) + offset_advice(fit))
        self.rounding = derivatives.rounding / max(self.chi2 / len(y), 1e-4) ** 0.5
        if smooth and derivatives.rounding < 1e-10:  # let a refit come right up to a model's edge
            derivatives.steps = np.minimum(derivatives.steps, 1e-3 * lengths(self.U_root)).tolist()

    def _U_root(self, y: Array, end: End) -> Array:
        """Along the columns of the root the curvature is near 1, so the step is free of units."""
        if not self.curvature:
            return end.U_root
        least = self.search.at(y, end.theta).chi2
        h = np.clip((1e3 * self.search.derivatives.chi2_rounding(least)) ** 0.5, 0.003, 0.3)

        def curvature(direction: Array) -> Any:
            above, below = self.search.around(y, end.theta, [h * direction])
            return ((above + below) / 2 - least) / h**2

        axes: list[Array] = []  # Gram–Schmidt, with the curvature as the squared length
        for direction in end.U_root.swapaxes(0, 1):
            own = curvature(direction)
            overlaps = [(curvature(direction + axis) - own - 1) / 2 for axis in axes]
            rest = direction - sum(overlap * axis for overlap, axis in zip(overlaps, axes))
            axes.append(rest / np.sqrt(own - sum(overlap**2 for overlap in overlaps)))
        return np.array(axes).swapaxes(0, 1)

    def refit(
        self, y: Array, start: Array, alone: Callable, accurate: Callable = lambda theta, y: True
    ) -> tuple[Array, Array, Array]:
        """θ̂, its errors and χ²min for each column of y, to about a thousandth of the errors.

        An experiment that does not finish, or is not `accurate`, is then fitted `alone(y, start)`.
        """
        end = self.search.run(y, start[:, None], 1e-3, 10)
        U_root = self._U_root(y, end)
        errors = np.sqrt(np.einsum("ijk,ijk->ik", U_root, U_root))
        failed = ~(end.arrived & np.isfinite(errors).all(axis=0) & accurate(end.theta, y))
        # There is no hope for MLS with an empty bin, nor for a search pressed against an edge.
        for i in np.flatnonzero(failed & np.isfinite(end.chi2)):
            if not end.arrived[i]:
                nearby = self.search.around(y[:, i], end.theta[:, i], 2e-3 * self.U_root.T)
                if not np.isfinite(nearby).all():
                    continue
            with suppress(ValueError):
                single = alone(y[:, i], start)
                end.theta[:, i] = single.theta
                errors[:, i] = lengths(single.U_root)
                end.chi2[i] = single.chi2
                failed[i] = False
        end.theta[:, failed] = errors[:, failed] = end.chi2[failed] = np.nan
        return end.theta, errors, end.chi2

    @np.errstate(all="ignore")
    def profile(self, held: list[int], values: Array) -> tuple[Any, Array]:
        """The rise of χ² with these parameters held and the rest refitted, and where that is."""
        free = [j for j in range(len(self.theta)) if j not in held]
        y = self.y
        if values.ndim == 2:
            y = np.broadcast_to(y[:, None], (len(y), values.shape[1]))
        if not free:
            theta = values[np.argsort(held)]
            return self.search.at(y, theta).chi2 - self.chi2, theta
        # The others start where the correlations predict, or failing that where they are.
        rows = self.U_root[held]
        errors = lengths(rows)
        unit = rows.T / errors
        pulls = ((values.T - self.theta[held]) / errors).T
        shift = unit @ pulls if len(held) == 1 else np.linalg.lstsq(unit.T, pulls)[0]
        guess = (self.theta + (self.U_root @ shift).T).T
        guess[held] = values
        theta, _, chi2, arrived = self.search.run(y, guess, 3e-2, 10, free)
        rise = chi2 - self.chi2
        if values.ndim == 2:
            for i in np.flatnonzero(~arrived & ~(rise > 10 * (self.chi2 / len(y) + 1))):
                rise[i], theta[:, i] = self.profile(held, values[:, i])
        elif not arrived:
            guess[free] = self.theta[free]
            ends = [self.search.at(y, theta), self.search.at(y, guess)]
            at = min(ends, key=lambda at: np.fmin(at.chi2, np.inf))  # NaN counts as infinite
            theta = rescue.simplex(self.search, y, at, free) if at.chi2 < np.inf else theta
            rise = self.search.at(y, theta).chi2 - self.chi2
        return rise, theta
