"""Calling a user's function: safely, and for thousands of parameter sets at once."""

import inspect
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from .inputs import Array
from .table import default_names


class Model:
    """A function f(x, θ₀, θ₁, …). The points run along the last axis of x."""

    def __init__(self, name: str, function: Callable[..., Any], x: Array, start: Array) -> None:
        if not callable(function):
            raise TypeError(f"{name} is {function!r:.60}: pass a function {name}(x, a, b, …).")
        self.name = name
        self.function = function
        self.x = x
        self.start = start
        self.names = _parameter_names(name, function, len(start))
        self.labels = self.names or default_names(len(start))
        self.raised = ""  # the last error that was taken for the edge of its domain
        self._pointwise = False
        self._called = False

    def __call__(self, x: Array, theta: Array) -> Array:
        """The values, (N,) or (N, k), for parameters of shape (m,) or (m, k). NaN if undefined."""
        if theta.ndim == 2:
            values = self._at_once(x, theta) if theta.shape[1] > 3 and self.broadcasts else None
            return np.column_stack([self(x, t) for t in theta.T]) if values is None else values
        if not self._called:
            return self._checked(self._first_call(x, theta), x.shape[-1])
        if not math.isfinite(sum(theta.tolist())):  # an ODE solver would never return
            return np.full(x.shape[-1], np.nan)
        try:
            values = self._call(x, theta)
        except (ArithmeticError, ValueError, AssertionError) as error:  # as math.sqrt(-1) does
            self.raised = repr(error)
            return np.full(x.shape[-1], np.nan)
        return self._checked(values, x.shape[-1])

    def _first_call(self, x: Array, start: Array) -> Any:
        """An error at the start is the function's own, and is shown as it is."""
        self._called = True
        try:
            return self._call(x, start)
        except (TypeError, ValueError) as error:  # math.exp(x) wants one point at a time
            self._pointwise = True
            try:
                return self._call(x, start)
            except Exception:
                if re.search("scalar|ambiguous|ndarray", str(error)):
                    raise
                raise error from None

    def _call(self, x: Array, theta: Array) -> Any:
        if self._pointwise:
            values = [self.function(point, *theta) for point in x.T.copy()]
            return np.array(values, float).reshape(len(values))
        locked = x.view()
        locked.setflags(write=False)
        try:
            return self.function(locked, *theta)
        except Exception:  # only a function that overwrites its x need wait for a copy
            pass
        return self.function(x.copy(), *theta)

    def beyond(self) -> str:
        """What happens beyond the edge of the function's domain."""
        kind = "undefined" if self.name == "model" else "negative or undefined"
        return f"{self.name} raises {self.raised}" if self.raised else f"{self.name} is {kind}"

    def _checked(self, result: Any, N: int) -> Array:
        values = np.asarray(result)
        if values.dtype.kind not in "fiub":
            raise TypeError(f"{self.name} gave {values.flat[0]!r}: it must return real numbers.")
        if values.shape == (N,):
            return values.astype(float)
        if values.shape not in ((), (N, 1), (1, N)):
            raise ValueError(f"{self.name} gave shape {values.shape}: return {N}, one for each x.")
        return np.full(N, values.ravel(), dtype=float)

    def _at_once(self, x: Array, theta: Array) -> Array | None:
        """Pass arrays of parameters. None unless the first and last columns are what a loop gives.

        Every call is checked: a line such as `if np.any(c < 0)` lets one column spoil the rest.
        """
        with suppress(Exception):  # whatever the function makes of arrays, the loop is right
            values = np.asarray(self.function(x[..., None].copy(), *theta.copy()), dtype=float)
            if values.shape != (shape := (x.shape[-1], theta.shape[1])):
                values = np.broadcast_to(values, shape).copy()
            for i in 0, -1:
                alone = self(x, theta[:, i])
                if np.count_nonzero(abs(values[:, i] - alone) <= 1e-12 * abs(alone)) < len(alone):
                    return None
            return values
        return None

    @cached_property
    def broadcasts(self) -> bool:
        """Whether it takes arrays of parameters, as plain numpy does and a solver does not."""
        trial = self.start[:, None] * [1.001, 1, 0.998] + np.outer(self.start == 0, [1, 0, 2]) / 1e3
        return not self._pointwise and self._at_once(self.x, trial) is not None

    @cached_property
    def uses_whole_x(self) -> bool:
        """Whether its values change when its x is passed in two parts."""
        try:
            parts = np.concatenate([self(x, self.start) for x in np.array_split(self.x, 2, -1)])
            return not np.allclose(parts, self(self.x, self.start), 1e-6, 0, equal_nan=True)
        except (ValueError, IndexError):  # it needs more points than that
            return True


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
