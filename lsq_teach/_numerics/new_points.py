"""A fitted model at new x, with the meaning that it has at the data.

A model may use the whole of x, as x − x[0], odeint or a sum do. So it is called on the data and the
new points together, and is believed only if that leaves its values at the data unchanged.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .inputs import Array
from .stacked import lengths


class Grid(NamedTuple):
    """Values of x, with the places among them of the data and of the new points."""

    x: Array
    data: Any
    new: Any


def model_at(fit: Any, new: Array, theta: Array) -> Array:
    """The model of `fit` at these points, to a tenth of its error."""
    model = fit.model
    predictors = fit.x.shape[:-1]
    if new.shape[: len(predictors)] != predictors:
        raise ValueError(f"x has shape {new.shape}: pass {len(fit.x)} rows, as in the fit.")
    at_data = model(fit.x, theta)
    for grid, *coarser in _grids(fit.x, new.reshape(*predictors, -1)):
        model.raised = ""
        with suppress(ValueError, IndexError):
            values = model(grid.x, theta)
            change = _change(values[grid.data], at_data)
            if not lengths(fit.y_errors.whiten(change.T), axis=0).max() <= 0.1 * fit.scale:
                continue
            values = values[grid.new]
            changes = [_change(model(other.x, theta)[other.new], values) for other in coarser]
            if np.all(np.abs(changes) <= 0.1 * fit.sigma.max() / len(at_data) ** 0.5):
                return values.reshape(new.shape[len(predictors) :])
    if model.raised and "shape" not in model.raised:
        raise ValueError(f"model works at the data, but at this x raises {model.raised}.")
    raise ValueError(
        "model uses the whole of x (as a sum, a mean, a convolution or x[0] does), so it would be "
        "another model at this x. Call predict() and band() with no x, for the data, or rewrite "
        "it so that each value needs only its own x."
    )


def _change(values: Array, reference: Array) -> Array:
    """The difference, where it is more than rounding."""
    difference = values - reference
    return np.where(abs(difference) <= 1e-12 * abs(reference), 0, difference)


def _grids(x: Array, new: Array) -> Iterator[list[Grid]]:
    """Ways to call the model. Each is a grid, and any coarser one that must agree with it."""
    N = x.shape[-1]
    if np.array_equal(x, new):
        yield [Grid(x, slice(None), slice(None))]
    if x.ndim == 1 and new.size <= N and np.isin(new, x).all() and len(np.unique(x)) == N:
        order = np.argsort(x)
        yield [Grid(x, slice(None), order[np.searchsorted(x[order], new)])]
    # The data, and then everything shuffled. This suits a model that looks only at x[0].
    both = np.concatenate([x, new], axis=-1)
    places = N + np.random.default_rng(0).permutation(both.shape[-1])
    shuffled = np.concatenate([x, both], axis=-1)
    shuffled[..., places] = both
    yield [Grid(shuffled, np.array([np.arange(N), places[:N]]), places[N:])]
    if x.ndim == 1:  # a differential equation or a running integral needs everything in order
        yield [_in_order(x, new, 2), _in_order(x, new, 1)]


def _in_order(x: Array, new: Array, fineness: int) -> Grid:
    """Rising or falling as x does, with any wider gap than the data's filled in."""
    sign = -1 if x[-1] < x[0] else 1
    points, which = np.unique(sign * np.r_[x, new], return_inverse=True)
    widest = np.diff(np.unique(x)).max(initial=1e-300)
    steps = fineness * np.ceil(np.diff(points) / widest).clip(1, 1000).astype(int)
    places = np.append(0, steps.cumsum())
    grid = sign * np.interp(np.arange(places[-1] + 1), places, points)
    return Grid(grid, places[which[: len(x)]], places[which[len(x) :]])
