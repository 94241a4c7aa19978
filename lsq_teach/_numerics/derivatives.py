"""∂λ/∂θ by central differences, with steps that suit the model whatever its units."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .inputs import Array, finite
from .stacked import lengths, norm

EPSILON = float(np.finfo(float).eps)
Function = Callable[[Array], Array]


class Point(NamedTuple):
    """A choice of θ, with its λ and what `Fit.compare` says of that."""

    theta: Array
    expected: Array
    chi2: Any
    residuals: Array
    whiten: Function


def _first_step(value: float) -> float:
    return 1e-5 * abs(value) or 1e-5


class Derivatives:
    """Differences of a model. While `tuning`, it adapts their steps and notes their precision."""

    def __init__(self, model: Function, start: Array, noise: float | None) -> None:
        self.model = model
        self.tuning = True
        self.steps = list(map(_first_step, start.tolist()))
        self.slopes = np.zeros(len(start))  # the length of each whitened column of J
        self.precision = np.zeros(len(start))  # relative to that length
        self.noise = noise  # of the model's own arithmetic, relative to λ
        self.size = 0.0  # of the whitened numbers involved
        self.rounding = 0.0  # of the whitened model

    def gauge(self, at: Point) -> None:
        """Note the rounding here. Over a tiny range, a third difference holds nothing else."""
        signal = norm(at.whiten(at.expected))
        if self.noise is None:
            for power in -26, -18, -11:  # float32 shows no change over the tiniest range
                h = at.theta * 2.0**power
                first = self.model(at.theta + 2 * h) - self.model(at.theta - h)
                third = norm(at.whiten(first - 3 * (self.model(at.theta + h) - at.expected)))
                mostly_changed = np.count_nonzero(first) > len(first) / 2
                if mostly_changed or third < 0.03 * norm(at.whiten(first)):
                    break
            noise = third / 4 / signal
            self.noise = noise if noise < 1e-6 else 0.0
        self.size = signal + at.chi2**0.5 + self.slopes.dot(abs(at.theta))
        self.rounding = max(EPSILON * self.size, self.noise * signal)

    def column(self, at: Point, j: int, rough: bool = False) -> tuple[Array, Array]:
        """The whitened change of λ when parameter j moves, and that move. `rough` is one-sided."""
        for _ in range(4 if self.precision[j] else 25):  # only the first guess may be far out
            up = at.theta.copy()
            up[j] += self.steps[j] + 4 * EPSILON * abs(up[j])
            move = up - at.theta
            if rough:
                return at.whiten(self.model(up) - at.expected), move
            if not self.tuning:
                return at.whiten(self.model(up) - self.model(at.theta - move)), 2 * move
            column = at.whiten(self.model(up) - at.expected)
            fall = at.whiten(self.model(at.theta - move) - at.expected)
            bend = norm(column + fall)
            column -= fall
            change = norm(column)
            self.slopes[j] = change / (2 * move[j]) if change < np.inf else 0
            if self._suits(j, change, bend):
                break
        else:  # a step that grew in vain would be absurd once the parameter has an effect
            if not self.precision[j] < 1:
                self.steps[j] = _first_step(at.theta[j])
        return column, 2 * move

    def _suits(self, j: int, change: Any, bend: Any) -> bool:
        """Judge step j, and improve it: a small one is lost in rounding, and a large one bends."""
        curved = bend / change
        factor = (self.rounding / change / curved**2) ** (1 / 3)  # where the two would be equal
        if curved < 1e-5:  # straight enough
            factor = max(factor, 1)
        factor = min(factor, max(1e-3 * self.size, 1e5 * self.rounding) / change)
        if factor > 1e3 or change + bend <= 10 * self.rounding:  # no effect is seen
            factor = 1e3
        elif not factor > 1e-2:  # also if the step left the domain, or leapt a peak
            factor = 1e-2
        self.steps[j] *= factor
        self.precision[j] = precision = self.rounding / change + curved**2
        return bool(precision < 1e-7 or 0.2 < factor < (5 if precision < 1e-4 else 1.5))

    def undetermined(self, U_root: Array) -> Any:
        """Which errors are so inflated by correlations that they are only noise."""
        inflation = self.slopes * lengths(U_root)
        return ~((inflation > 0) & (inflation * self.precision.max() < 1e-2))

    def one_error(self, at: Point) -> Array:
        """About one error of each parameter, with the others held."""
        error = (at.chi2 / len(at.expected)) ** 0.5 / self.slopes
        guess = 0.01 * (abs(at.theta) + (at.theta == 0))
        return np.where(np.isfinite(error) & (error > 0), error, guess)

    def chi2_rounding(self, chi2: Any) -> Any:
        return 10 * self.rounding * (chi2**0.5 + self.rounding)


def _spread(f: Function, theta: Array, U_root: Array, h: float) -> Any:
    """√(aᵀUa), where a = ∂f/∂θ, from steps of h errors.

    The columns of the root are independent changes of θ by one error, so their effects add in
    quadrature.
    """
    effects = np.array([f(theta + h * move) - f(theta - h * move) for move in U_root.T])
    return lengths(effects, axis=0) / (2 * h)


@np.errstate(all="ignore")
def propagate(f: Function, theta: Array, U_root: Array, rounding: float) -> tuple[Any, Any]:
    """f(θ̂) and its standard deviation, for a model whose `rounding` is known, in errors."""
    return f(theta), _spread(f, theta, U_root, min(max(1e-3, rounding ** (1 / 3)), 1))


@np.errstate(all="ignore")
def derive(f: Callable[..., Any], theta: Array, U_root: Array) -> tuple[Any, Any]:
    """The same for any f(θ₀, θ₁, …). The step grows until rounding or a grid in f stops showing."""
    value = finite("f(*theta)", f(*theta))

    def at(theta: Array) -> Array:
        return np.asarray(f(*theta), dtype=float)

    error = last = np.full_like(value, np.nan)
    for h in 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1:
        now = _spread(at, theta, U_root, h)
        settled = abs(now - last) < (1e-3 if h < 1 else 0.2) * now
        if h == 1 and np.any(flat := now <= 1e-14 * abs(value)):
            for move in 30 * U_root.T:  # unlike a constant, a staircase goes on to either side
                with suppress(ArithmeticError, ValueError):
                    slopes = (at(theta + move) - value) * (value - at(theta - move))
                    flat &= ~(slopes > (1e-9 * value) ** 2)
            settled |= flat
        error = np.where(np.isnan(error) & settled, last if h < 1 else now, error)
        if not np.isnan(error).any():
            return value[()], error[()]
        last = now
    raise ValueError(
        "f has no slope that can be measured within the errors. It is undefined there, or it jumps "
        "(as a value read from a coarse grid does), or its arithmetic loses the digits: if x is "
        "far from 0, subtract an offset and fit again."
    )
