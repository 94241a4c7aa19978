"""What every fit returns: θ̂, its covariance U (chapter 2), and χ²min (chapter 4).

U is kept as a square root, U = U_root U_rootᵀ, because squaring loses digits (section 2.8). For a
linear fit, that root is TR⁻¹.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._numerics import drawing, intervals, sketch, table
from ._numerics.derivatives import derive
from ._numerics.inputs import Array, finite, parameter_index, parameter_rows
from ._numerics.stacked import dot, lengths
from .goodness import chi2_tail
from .whitening import Errors, read_errors


class Fit(table.ShownAsTable, ABC):
    """The result of a fit of m parameters to N measurements. It displays as a table.

    `theta` holds the estimates, `errors` their standard deviations, and `fitted` the model at the
    data. `x`, `y` and `sigma` are its own copy of the data. Set `names` to relabel the parameters.
    """

    def __init__(
        self, title: str, names: list[str] | None, x: Array | None, y: Array, y_errors: Errors,
        *, theta: Array, U_root: Array, fitted: Array, chi2: Any, ndf: int,
        notes: tuple[str, ...] = (),
    ):  # fmt: skip
        self.title = title
        self.names = names
        self.notes = notes
        self.x = x
        self.y = y
        self.y_errors = y_errors
        self.theta = theta
        self.fitted = fitted
        self.ndf = ndf
        self.scale, chi2 = y_errors.rescale(chi2, self.ndf)  # 1, unless σ comes from the scatter
        self.chi2 = float(chi2)
        self.sigma = self.scale * y_errors.sigma
        self.U_root = self.scale * U_root
        self.errors = lengths(self.U_root)  # the length of row j is √Uⱼⱼ
        self._unscaled_root = U_root  # the correlations survive even a scatter of 0

    @property
    def labels(self) -> list[str]:
        """The names of the parameters in tables and plots."""
        return self.names or table.default_names(len(self.theta))

    @property
    def cov(self) -> Array:
        """The covariance matrix U of the estimates."""
        return self.U_root @ self.U_root.T

    @property
    def corr(self) -> Array:
        """The correlation coefficients, Uⱼₖ / √(Uⱼⱼ Uₖₖ)."""
        unit_rows = self._unscaled_root / lengths(self._unscaled_root)[:, None]
        return unit_rows @ unit_rows.T

    @property
    def p_value(self) -> float:
        """The chance of a larger χ² if the model is right. NaN if ndf = 0 or σ is estimated."""
        if self.ndf == 0 or self.y_errors.from_scatter:
            return np.nan
        return float(chi2_tail(self.ndf, self.chi2))

    @property
    def residuals(self) -> Array:
        """yᵢ − λᵢ."""
        return self.y - self.fitted

    @property
    def pulls(self) -> Array:
        """(yᵢ − λᵢ) / σᵢ. Their squares add up to χ² if the errors are independent."""
        return self.residuals / np.where(self.sigma > 0, self.sigma, np.inf)  # 0 if σ = 0

    @property
    def budget(self) -> dict[str, Array]:
        """The errors that each named source Vₖ of `cov` causes, √diag(BVₖBᵀ) (chapter 8)."""
        if not self.y_errors.sources:
            return {"total": self.errors}
        B = self.B  # type: ignore[attr-defined]  # every fit that takes cov has one
        variances = {name: np.diag(B @ V @ B.T) for name, V in self.y_errors.sources.items()}
        return {name: np.sqrt(v.clip(0)) for name, v in variances.items()}  # rounding can dip below

    def predict(self, x: ArrayLike | None = None) -> Any:
        """The fitted model λ(x; θ̂), by default at the data. After `fit_linear`, pass rows of A."""
        if x is None:
            return self.fitted.copy()
        value, _ = self.model_at(finite("x", x))
        return value[()]  # [()] makes a plain number of an array with no axes

    def band(self, x: ArrayLike | None = None) -> Any:
        """The standard deviation of `predict(x)`: √(aᵀUa), with aⱼ = ∂λ/∂θⱼ."""
        _, error = self.model_at(None if x is None else finite("x", x))
        return error[()]

    def derived(self, f: Callable[..., Any]) -> tuple[Any, Any]:
        """The value of f(θ̂₀, θ̂₁, …), and its error √(aᵀUa), with aⱼ = ∂f/∂θⱼ."""
        return derive(f, self.theta, self.U_root)

    def chi2_at(self, theta: ArrayLike) -> Any:
        """χ² at other parameters. An array of shape (..., m) gives one value for each row."""
        rows, shape = parameter_rows(theta, len(self.theta))
        rise = self.profile(list(range(len(self.theta))), rows.T)  # with every parameter held
        return (self.chi2 + rise).reshape(shape)[()]

    def interval(self, parameter: str | int, delta_chi2: float = 1.0) -> tuple[float, float]:
        """The two values of a parameter at which χ², with the others refitted, has risen so far.

        An end that χ² never reaches is infinite, and a warning says why.
        """
        return intervals.both_ends(self, parameter_index(parameter, self.labels), delta_chi2)

    def plot(self, **options: Any) -> Any:
        """Draw the data, the fit with its band, and the pulls: see `plots.fit`."""
        from . import plots

        return plots.fit(self, **options)

    # A kind of fit supplies the next four methods. k experiments are k columns.

    @abstractmethod
    def expected(self, theta: Array) -> Array:
        """λ at the data, for these parameters."""

    @abstractmethod
    def model_at(self, x: Array | None) -> tuple[Array, Array]:
        """The fitted λ and its standard deviation, at x or else at the data."""

    @abstractmethod
    def refit(self, y: Array, start: Array) -> tuple[Array, Array, Array]:
        """θ̂, its errors and χ²min for each column of y, with NaN where the fit fails."""

    @abstractmethod
    def profile(self, held: list[int], values: Array) -> Array:
        """The rise of χ² when some parameters are held at these values, and the rest refitted."""

    # If its data are not points with error bars, it also replaces compare, experiment and sketch.

    def compare(self, y: Array, expected: Array) -> tuple[Any, Array, Callable[[Array], Array]]:
        """χ², the whitened residuals, and the function with which a search whitens J."""
        white = self.y_errors.whiten(y - expected)
        return dot(white, white), white, self.y_errors.whiten

    def experiment(self, theta: Array, truth: Any, sigma: Any, cov: Any, noise: Any) -> Any:
        """A function draw(rng, k) that makes k new data sets y = λ + Lz, as columns."""
        if truth is None:
            truth = self.fitted if theta is self.theta else finite("λ(theta)", self.expected(theta))
        errors = Errors(self.sigma, self.y_errors.L)  # after "scatter", σ is the estimated one
        if sigma is not None or cov is not None:
            errors = read_errors(sigma, cov, len(truth))
        return drawing.measurements(truth, errors, noise)

    def sketch(self, x: Any, log: bool) -> sketch.Sketch:
        """What a plot of this fit should show."""
        return sketch.of_points(self, x, log)

    _table = table.of_fit
