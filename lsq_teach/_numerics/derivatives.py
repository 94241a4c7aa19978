"""∂λ/∂θ by central differences, with steps that suit the model whatever its units."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .inputs import Array
from .stacked import lengths, norm

EPSILON = float(np.finfo(float).eps)
Function = Callable[[Array], Array]


class Derivatives:
    """The differences of a model in each parameter, and what is known of their precision."""

    def __init__(self, model: Function, theta: Array, centre: Array, whiten: Function) -> None:
        self.model = model
        self.steps = [1e-5 * abs(value) or 1e-5 for value in theta.tolist()]
        self.slopes = np.zeros(len(theta))  # the length of each whitened column of J
        self.precision = np.zeros(len(theta))  # relative to that length
        self.rounding = 0.0  # of the whitened model
        # Over a tiny range, a third difference holds only the noise of the model's own arithmetic.
        h = theta * 2.0**-26
        third = model(theta + 2 * h) - model(theta - h) - 3 * (model(theta + h) - centre)
        noise = norm(whiten(third)) / 4 / norm(whiten(centre))
        self.noise = noise if noise < 1e-6 else 0.0

    def across(self, theta: Array, j: int) -> tuple[Array, Array, Array]:
        """The model a step above and a step below θⱼ, and the move of θ from one to the other."""
        up = theta.copy()
        down = theta.copy()
        up[j] += self.steps[j]
        down[j] -= up[j] - theta[j]
        return self.model(up), self.model(down), up - down

    def measure(self, theta: Array, centre: Array, chi2: float, whiten: Function) -> float:
        """Note the rounding at θ, and return the size of the whitened numbers that it comes from."""
        signal = norm(whiten(centre))
        size = signal + chi2**0.5 + self.slopes.dot(abs(theta))
        self.rounding = max(EPSILON * size, self.noise * signal)
        return size

    def tuned(
        self, theta: Array, j: int, centre: Array, whiten: Function, size: float
    ) -> tuple[Array, Array]:
        """The whitened change of the model across θⱼ, and the move of θ that causes it.

        A small step is lost in the rounding, and a large one feels the model bend. We measure both
        effects, and move the step towards where they balance.
        """
        for _ in range(25):
            self.steps[j] = max(self.steps[j], 4 * EPSILON * abs(theta[j]))
            above, below, move = self.across(theta, j)
            column = whiten(above - below)
            above += below
            above -= centre
            above -= centre
            change = norm(column)
            bend = norm(whiten(above))
            curved = bend / change
            factor = (self.rounding / change / curved**2) ** (1 / 3)  # where the two would be equal
            if curved < 1e-5:  # straight enough
                factor = max(factor, 1)
            factor = min(factor, max(1e-3 * size, 1e5 * self.rounding) / change)
            if factor > 1e3 or change + bend <= 10 * self.rounding:  # no effect is seen
                factor = 1e3
            elif not factor > 1e-2:  # also if the step left the domain, or leapt a peak
                factor = 1e-2
            self.steps[j] *= factor
            precision = self.rounding / change + curved**2
            if precision < 1e-7 or 0.2 < factor < 5:
                break
        self.precision[j] = precision
        self.slopes[j] = change / move[j]
        return column, move


@np.errstate(all="ignore")
def propagate(f: Function, theta: Array, U_root: Array, rounding: float = 0) -> tuple[Any, Any]:
    """f(θ̂), and its standard deviation √(aᵀUa), where a = ∂f/∂θ.

    The columns of the root are independent changes of θ by one error, so their effects add in
    quadrature. `rounding` is that of f, in errors, if it is known.
    """
    value = f(theta)
    digits = np.fmax.reduce(abs(theta) / lengths(U_root), initial=0)
    h = min(max(1e-3, (rounding + EPSILON * digits) ** (1 / 3)), 1)
    effects = np.array([f(theta + h * move) - f(theta - h * move) for move in U_root.T]) / (2 * h)
    return value[()], lengths(effects, axis=0)
