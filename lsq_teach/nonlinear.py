"""Models that are not linear in their parameters (section 2.7).

Near a guess θ, a smooth model is λ(θ) + Jδ, with Jᵢⱼ = ∂λᵢ/∂θⱼ. So fit the residuals with J in
place of A, take the step δ, and repeat. That is the Gauss–Newton method, and U ≈ (JᵀV⁻¹J)⁻¹.
`minimise` does it with numerical derivatives, and halves any step that overshoots.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from ._numerics.derivatives import propagate
from ._numerics.inputs import Array, Covariance, curve_data
from ._numerics.model import Model
from ._numerics.search import Minimum, minimise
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
    return CurveFit(Model("model", model, x, start), y, read_errors(sigma, cov, len(y)), start)


class NonlinearFit(Fit):
    """A `Fit` that needs a search. The search that found `minimum` does the refitting too."""

    minimum: Minimum

    def refit(self, y: Array, start: Array) -> tuple[Array, Array, Array]:
        return self.minimum.refit(y, start)

    def profile(self, held: list[int], values: Array) -> Array:
        return self.minimum.profile(held, values) / self.scale**2

    def model_at(self, x: Array | None) -> tuple[Array, Array]:
        if x is not None:
            raise TypeError("This fit predicts only its own data, such as its bins: pass no x.")
        return propagate(self.expected, self.theta, self.U_root, self.minimum.rounding)


class CurveFit(NonlinearFit):
    """A `Fit` of any function of x."""

    def __init__(self, model: Model, y: Array, y_errors: Errors, start: Array):
        self._model = model
        self.y_errors = y_errors
        self.minimum = minimise(self, y, start, model, known_errors=not y_errors.from_scatter)
        super().__init__("Nonlinear fit", model.names, model.x, y, y_errors, **self.minimum.found)

    @property
    def B(self) -> Array:
        """UJᵀV⁻¹, which is the B of the linear problem at the minimum."""
        return self.minimum.U_root @ self.y_errors.weigh(self.minimum.Q()).T

    def expected(self, theta: Array) -> Array:
        return self._model(self._model.x, theta)

    def model_at(self, x: Array | None) -> tuple[Array, Array]:
        if x is None:
            return super().model_at(None)
        # A model may use the whole of x, as x − x[0] does. `elsewhere` keeps its meaning.
        curve = partial(self._model.elsewhere, x, self.sigma)
        return propagate(curve, self.theta, self.U_root, self.minimum.rounding)
