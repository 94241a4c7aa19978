"""Calling a user's function, for one set of parameters or for thousands at once."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ._numerics.inputs import Array


class Model:
    """A function f(x, θ₀, θ₁, …). The points run along the last axis of x."""

    def __init__(self, name: str, function: Callable[..., Any], x: Array, start: Array) -> None:
        if not callable(function):
            raise TypeError(f"{name} is {function!r:.60}: pass a function {name}(x, a, b, …).")
        self.name, self.function = name, function
        self.names = _parameter_names(name, function, len(start))
        self._broadcasts: bool | None = None
        self._pointwise = False
        try:
            function(x.copy(), *start)
        except (TypeError, ValueError):  # math.exp(x), or `if x > 0`, wants one point at a time
            self.function = np.vectorize(function, [float], signature=_one_point(x, len(start)))
            self._broadcasts, self._pointwise = False, True

    def __call__(self, x: Array, theta: Array) -> Array:
        """The values, (N, k), for parameters of shape (m, k)."""
        if theta.shape[1] > 1 and self._takes_many(x, theta[:, 0]):
            return self._many(x, theta)
        columns = [self._one(x, column) for column in theta.T]
        return columns[0][:, None] if len(columns) == 1 else np.column_stack(columns)

    def _one(self, x: Array, theta: Array) -> Array:
        N = x.shape[-1]
        try:
            values = np.asarray(self.function(x.T.copy() if self._pointwise else x.copy(), *theta))
        except (ArithmeticError, ValueError):  # math.log(-1) raises where np.log(-1) gives NaN
            if not self._pointwise:
                raise
            return np.full(N, np.nan)
        if values.dtype.kind not in "fiub":
            raise TypeError(f"{self.name} gave {values.flat[0]!r}: it must return real numbers.")
        if values.shape == (N,):
            return values.astype(float)
        if values.shape not in ((), (N, 1), (1, N)):
            raise ValueError(
                f"{self.name} gave shape {values.shape}: return {N} values, one per x."
            )
        return np.full(N, values.ravel(), dtype=float)

    def _many(self, x: Array, theta: Array) -> Array:
        values = np.asarray(self.function(x[..., None].copy(), *theta.copy()), dtype=float)
        shape = (x.shape[-1], theta.shape[1])
        return values if values.shape == shape else np.broadcast_to(values, shape).copy()

    def _takes_many(self, x: Array, theta: Array) -> bool:
        """Whether arrays of parameters give what a loop gives. If not, we loop."""
        if self._broadcasts is None:
            trial = theta[:, None] * [1, 1.001, 0.998] + np.outer(theta == 0, [0, 1e-3, 2e-3])
            loop = np.column_stack([self._one(x, column) for column in trial.T])
            try:
                self._broadcasts = np.allclose(self._many(x, trial), loop, 1e-12, 0, equal_nan=True)
            except Exception:  # whatever the function makes of arrays, the loop is right
                self._broadcasts = False
        return self._broadcasts


def _one_point(x: Array, m: int) -> str:
    return ("(p)" if x.ndim == 2 else "()") + ",()" * m + "->()"


def _parameter_names(name: str, function: Callable[..., Any], m: int) -> list[str] | None:
    try:
        signature = inspect.signature(function)
    except ValueError:  # a compiled function need not have one
        return None
    try:
        _, *names = signature.bind(*range(m + 1)).arguments
    except TypeError:
        raise TypeError(
            f"start has length {m}, which does not suit {name}{signature}: the function takes x "
            "and then the parameters, and start has one value for each parameter."
        ) from None
    starred = any(p.kind is p.VAR_POSITIONAL for p in signature.parameters.values())
    return None if starred else names
