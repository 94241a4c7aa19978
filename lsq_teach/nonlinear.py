"""Models that are not linear in their parameters (the end of chapter 2)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._numerics.inputs import Array, enough_points, finite, require, same_order, vector
from .derivatives import propagate
from .minimise import Comparison, minimise
from .model import Model
from .result import Batch, Fit
from .stacked import dot
from .whitening import Errors, read_errors


def fit_curve(
    model: Callable[..., Any],
    x: ArrayLike,
    y: ArrayLike,
    start: ArrayLike,
    *,
    sigma: ArrayLike | None = None,
    cov: ArrayLike | None = None,
) -> "CurveFit":
    """Fit λ = model(x, θ₀, θ₁, …), by searching from `start` for the nearest minimum of χ².

    The covariance is that of the linearised model, U = (JᵀV⁻¹J)⁻¹ with Jᵢⱼ = ∂λᵢ/∂θⱼ.
    For several predictors, give x a row for each. `sigma` and `cov` are as in `fit_linear`.

    >>> def power_law(h, a, b):
    ...     return a * h**b
    >>> h, d = [1000, 828, 800, 600, 300], [1500, 1340, 1328, 1172, 800]
    >>> fit = fit_curve(power_law, h, d, [30, 0.6], sigma=15)
    >>> fit.theta.round(2), round(fit.chi2, 2)
    (array([43.76,  0.51]), 3.76)
    """
    rows = {f"x[{i}]": row for i, row in enumerate(x[:20])} if isinstance(x, tuple | list) else {}
    same_order(x=x, y=y, sigma=sigma, cov=cov, **rows)
    x, y, start = finite("x", x), vector("y", y), vector("start", start)
    if x.ndim != 2 or 1 in x.shape:
        x = vector("x", x, len(y))
    elif x.shape[1] != len(y):
        raise ValueError(f"x has shape {x.shape}: pass one row of {len(y)} values per predictor.")
    enough_points(len(y), len(start))
    V = read_errors(sigma, cov, len(y))
    with np.errstate(all="ignore"):
        return CurveFit(Model("model", model, x, start), x, y, V, start)


class CurveFit(Fit):
    """A `Fit` found by iteration."""

    title = "Nonlinear fit"
    x: Array

    def __init__(self, model: Model, x: Array, y: Array, V: Errors, start: Array) -> None:
        self._model, self._V, self.x, self.names = model, V, x, model.names
        first = self._expected(start[:, None])[:, 0]
        require(np.isfinite(first), "model(x, *start)", first, "choose a start where it is finite")
        end = minimise(self._expected, self._compare, y[:, None], start)
        theta, root, chi2 = end.single()
        self._steps, fitted = end.steps, self._expected(end.theta)[:, 0]
        super().__init__(y, V, theta, root, fitted, chi2, len(y) - len(theta))

    def _compare(self, y: Array, expected: Array) -> Comparison:
        r = self._V.whiten(y - expected)
        return dot(r, r), r, self._V.whiten

    def _expected(self, theta: Array) -> Array:
        return self._model(self.x, theta)

    def _refit(self, y: Array, start: Array) -> Batch:
        return minimise(self._expected, self._compare, y, start, self._steps).batch()

    def _predict(self, x: Array | None) -> tuple[Array, Array]:
        x = self.x if x is None else x
        predictors = self.x.shape[:-1]
        if x.shape[: len(predictors)] != predictors:
            raise ValueError(f"x has shape {x.shape}: pass {len(self.x)} rows, one per predictor.")
        model = partial(self._model, x.reshape(*predictors, -1))
        value, spread = propagate(model, self.theta, self._steps[:, 0], self._root)
        return value.reshape(x.shape[len(predictors) :]), spread.reshape(x.shape[len(predictors) :])
