"""Models that are not linear in their parameters (section 2.7).

Near a guess θ, a smooth model is λ(θ) + Jδ, with Jᵢⱼ = ∂λᵢ/∂θⱼ. So fit the residuals with J in
place of A, take the step δ, and repeat. That is the Gauss–Newton method, and U ≈ (JᵀV⁻¹J)⁻¹.

    repeat:  Q, R = qr(whiten(J));  δ = R⁻¹Qᵀ whiten(y − λ);  θ = θ + δ

`Minimum` runs that loop (it is in ``_numerics/gauss_newton.py``) with numerical derivatives, and
halves any step that overshoots. If that does not finish, scipy takes over.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._numerics import new_points
from ._numerics.derivatives import propagate
from ._numerics.inputs import Array, Covariance, curve_data
from ._numerics.model import Model
from ._numerics.search import Minimum
from .result import Fit
from .whitening import Errors, read_errors


def fit_curve(
    model: Callable[..., Any],
    x: ArrayLike,
    y: ArrayLike,
    start: ArrayLike,
    *,
    sigma: ArrayLike | None = None,
    cov: Covariance = None,
) -> "CurveFit":
    """Fit λ = model(x, θ₀, θ₁, …), by searching from `start` for the nearest minimum of χ².

    For several predictors, give x a row for each. `sigma` and `cov` are as in `fit_linear`.

    >>> def power_law(h, a, b):
    ...     return a * h**b
    >>> h, d = [1000, 828, 800, 600, 300], [1500, 1340, 1328, 1172, 800]
    >>> fit = fit_curve(power_law, h, d, [30, 0.6], sigma=15)
    >>> fit.theta.round(2), round(fit.chi2, 2)
    (array([43.76,  0.51]), 3.76)
    """
    x, y, start = curve_data(x, y, start, sigma=sigma, cov=cov)
    y_errors = read_errors(sigma, cov, len(y))
    checked = Model("model", model, x, start)  # calls the function, and checks what it returns
    return CurveFit(checked, y, y_errors, start)


class NonlinearFit(Fit):
    """A `Fit` that needs a search. The search that found `minimum` does the refitting too."""

    model: Model | None = None  # the caller's function, if there is one
    known_errors = True  # so that the size of χ² means something

    def __init__(self, title: str, names: Any, x: Any, y_errors: Errors, found: Minimum, ndf: int):
        self.minimum = found
        super().__init__(
            title, names, x, found.y, y_errors, ndf=ndf, notes=found.notes,
            theta=found.theta, U_root=found.U_root, fitted=found.fitted, chi2=found.chi2,
        )  # fmt: skip

    def refit(self, y: Array, start: Array) -> tuple[Array, Array, Array]:
        """All experiments step together. Any that do not finish are searched for alone."""
        return self.minimum.refit(y, start, alone=partial(Minimum, self))

    def profile(self, held: list[int], values: Array) -> Array:
        rise, _ = self.minimum.profile(held, values)
        return rise / self.scale**2

    def model_at(self, x: Array | None) -> tuple[Array, Array]:
        if x is not None:
            raise TypeError("This fit predicts only its own data, such as its bins: pass no x.")
        # √(aᵀUa) by numerical derivatives, whose step must be well above the model's rounding
        return propagate(self.expected, self.theta, self.U_root, self.minimum.rounding)


class CurveFit(NonlinearFit):
    """A `Fit` of any function of x."""

    model: Model

    def __init__(self, model: Model, y: Array, y_errors: Errors, start: Array):
        self.model = model
        self.y_errors = y_errors
        self.known_errors = not y_errors.from_scatter
        found = Minimum(self, y, start)  # it calls `expected` and `compare`
        super().__init__(
            "Nonlinear fit", model.names, model.x, y_errors, found, len(y) - len(start)
        )

    @property
    def B(self) -> Array:
        """UJᵀV⁻¹, which is the B of the linear problem at the minimum."""
        search = self.minimum.search
        Q, R_inverse = map(np.transpose, search.linearise(search.at(self.y, self.theta)))
        return R_inverse @ self.y_errors.weigh(Q).T

    def expected(self, theta: Array) -> Array:
        return self.model(self.model.x, theta)

    def model_at(self, x: Array | None) -> tuple[Array, Array]:
        if x is None:
            return super().model_at(None)
        # A model may use the whole of x, as x − x[0] does, so call it on old and new x together.
        curve = partial(new_points.model_at, self, x)
        return propagate(curve, self.theta, self.U_root, self.minimum.rounding)
