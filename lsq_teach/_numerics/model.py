"""Calling a user's function: safely, for thousands of parameter sets at once, and at new x."""

import inspect
import re
from collections.abc import Callable, Iterator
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
            values = self._at_once(x, theta) if theta.shape[1] > 3 and self._broadcasts else None
            return np.column_stack([self(x, t) for t in theta.T]) if values is None else values
        if not self._called:
            return self._checked(self._first_call(x, theta), x.shape[-1])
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
    def _broadcasts(self) -> bool:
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

    def elsewhere(self, new: Array, sigma: Array, theta: Array) -> Array:
        """The model at new x, with the meaning that it has at the data.

        It is called on the data and the new points together, and is believed only if that leaves
        its values at the data unchanged.
        """
        predictors = self.x.shape[:-1]
        if new.shape[: len(predictors)] != predictors:
            raise ValueError(f"x has shape {new.shape}: pass {len(self.x)} rows, as in the fit.")
        at_data = self(self.x, theta)
        tolerance = 0.01 * sigma / len(sigma) ** 0.5 + 1e-12 * abs(at_data)
        self.raised = ""
        for grid, data, wanted in _mixtures(self.x, new.reshape(*predictors, -1)):
            with suppress(ValueError, IndexError):
                values = self(grid, theta)
                if np.all(abs(values[data] - at_data) <= tolerance):
                    return values[wanted].reshape(new.shape[len(predictors) :])
        if self.raised and "shape" not in self.raised:
            raise ValueError(f"{self.name} works at the data, but at this x raises {self.raised}.")
        raise ValueError(
            f"{self.name} uses the whole of x (as a sum, a mean, a convolution or x[0] does), so "
            "it would be another model at this x. Call predict() and band() with no x, for the "
            "data, or rewrite it so that each value needs only its own x."
        )


def _mixtures(x: Array, new: Array) -> Iterator[tuple[Array, Any, Any]]:
    """Grids to try, each with the places in it of the data and of the new points."""
    N = x.shape[-1]
    if np.array_equal(x, new):
        yield x, slice(None), slice(None)
    if x.ndim == 1 and new.size <= N and np.isin(new, x).all() and len(np.unique(x)) == N:
        order = np.argsort(x)
        yield x, slice(None), order[np.searchsorted(x[order], new)]
    # The data, and then everything shuffled. This suits a model that looks only at x[0].
    both = np.concatenate([x, new], axis=-1)
    places = N + np.random.default_rng(0).permutation(both.shape[-1])
    grid = np.concatenate([x, both], axis=-1)
    grid[..., places] = both
    yield grid, np.array([np.arange(N), places[:N]]), places[N:]
    if x.ndim == 1:  # everything in order, with points between, as a differential equation needs
        grid = np.unique(np.r_[both, (x[1:] + x[:-1]) / 2])
        yield grid, np.searchsorted(grid, x), np.searchsorted(grid, new)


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
