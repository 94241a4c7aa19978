"""What every fit returns."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._numerics.inputs import Array, finite
from ._numerics.table import ShownAsTable, Table, probability, rounded, subscript
from .goodness import tail
from .whitening import Errors


class Batch(NamedTuple):
    """The fits of k experiments. Inside the library, experiments run along the last axis."""

    theta: Array  # (m, k)
    errors: Array  # (m, k), or (m, 1) if all experiments have the same
    chi2: Array  # (k,)


def lengths(rows: Array) -> Array:
    """√Σx² along axis 1, without the overflow that squaring would risk in extreme units."""
    return np.hypot.reduce(rows, axis=1, initial=0.0)


class Fit(ShownAsTable, ABC):
    """The result of a fit of m parameters to N measurements. It displays as a table.

    Attributes
    ----------
    theta
        The estimates θ̂, of shape (m,).
    errors
        Their standard deviations, √Uⱼⱼ.
    chi2
        χ² at the minimum.
    ndf
        The number of degrees of freedom.
    x
        The fit's own copy of x, or None if it was given none.
    y
        The fit's own copy of the measurements.
    sigma
        The standard deviation of each y, as given or as estimated.
    fitted
        The model at the data, λ(xᵢ; θ̂).
    """

    title: str
    x: Array | None = None
    names: list[str] | None = None

    def __init__(
        self, y: Array, V: Errors, theta: Array, root: Array, fitted: Array, chi2: float, ndf: int
    ) -> None:
        """`root` is a square root of the covariance of the estimates: U = root rootᵀ."""
        self._scale = 1.0
        if V.from_scatter:
            if ndf == 0:
                raise ValueError('sigma="scatter" needs more points than parameters: add points.')
            self._scale, chi2 = np.sqrt(chi2 / ndf), ndf
        self._V, self._root = V, root
        self.y, self.theta, self.fitted, self.chi2, self.ndf = y, theta, fitted, float(chi2), ndf
        self.errors = self._scale * lengths(root)

    @property
    def sigma(self) -> Array:
        return self._scale * self._V.sigma

    @property
    def labels(self) -> list[str]:
        """The names of the parameters in tables and plots."""
        return self.names or [f"θ{subscript(j)}" for j in range(len(self.theta))]

    @property
    def cov(self) -> Array:
        """The covariance matrix U of the estimates."""
        return self._scale**2 * self._root @ self._root.T

    @property
    def corr(self) -> Array:
        """The correlation coefficients, Uⱼₖ / √(Uⱼⱼ Uₖₖ)."""
        unit = self._root / lengths(self._root)[:, None]
        return unit @ unit.T

    @property
    def p_value(self) -> float:
        """The chance of a larger χ² if the model is right. NaN if ndf = 0 or σ is estimated."""
        return float(tail(self.chi2, self.ndf, self._V.from_scatter))

    @property
    def residuals(self) -> Array:
        """yᵢ − λᵢ."""
        return self.y - self.fitted

    @property
    def pulls(self) -> Array:
        """(yᵢ − λᵢ) / σᵢ. Their squares add up to χ² if the errors are independent."""
        return np.divide(self.residuals, self.sigma, np.zeros_like(self.y), where=self.sigma > 0)

    def predict(self, x: ArrayLike | None = None) -> Any:
        """The fitted model λ(x; θ̂), by default at the data. After `fit_linear`, pass rows of A."""
        return self._predict(None if x is None else finite("x", x))[0][()]

    def band(self, x: ArrayLike | None = None) -> Any:
        """The standard deviation of `predict(x)`: √(aᵀUa), with aⱼ = ∂λ/∂θⱼ."""
        return self._scale * self._predict(None if x is None else finite("x", x))[1][()]

    def chi2_at(self, theta: ArrayLike) -> Any:
        """χ² at other parameters. An array of shape (..., m) gives one value for each row."""
        theta, m = np.atleast_1d(finite("theta", theta)), len(self.theta)
        if theta.shape[-1] != m:
            raise ValueError(f"theta has shape {theta.shape}: its last axis must have length {m}.")
        with np.errstate(all="ignore"):
            chi2 = self._chi2(self._expected(theta.reshape(-1, m).T)) / self._scale**2
        return chi2.reshape(theta.shape[:-1])[()]

    def plot(self, **options: Any) -> Any:
        """Draw the data, the fit with its band, and the pulls: see `plots.fit`."""
        from . import plots

        return plots.fit(self, **options)

    def _chi2(self, expected: Array) -> Array:
        return np.sum(self._V.whiten(self.y[:, None] - expected) ** 2, axis=0)

    @abstractmethod
    def _expected(self, theta: Array) -> Array:
        """The model at the data, (N, k), for parameters of shape (m, k)."""

    @abstractmethod
    def _predict(self, x: Array | None) -> tuple[Array, Array]:
        """The model at x and its standard deviation, before any scaling by the scatter."""

    @abstractmethod
    def _refit(self, y: Array, start: Array) -> Batch:
        """The same fit to each column of y, with NaN for those that fail."""

    def _table(self) -> Table:
        m = len(self.theta)
        rows = [["", "estimate"]]
        rows += [[n, rounded(t, e)] for n, t, e in zip(self.labels, self.theta, self.errors)]
        if 1 < m <= 6:
            rows[0] += [f"r with {name}" for name in self.labels]
            for row, correlations in zip(rows[1:], self.corr):
                row += [f"{r:z.{4 if 0.995 < abs(r) < 1 - 1e-14 else 2}f}" for r in correlations]
        note = f"χ² = {self.chi2:.2f}, ndf = {self.ndf}, "
        if self._V.from_scatter:
            note = f"σ = {self._scale:.3g} from the scatter, ndf = {self.ndf}, "
            note += "no P-value: σ was chosen to make χ² = ndf"
            if self._scale <= 1e-14 * abs(self.y).max():
                note += ". The data do not scatter at all, so pass their resolution as sigma"
        elif self.ndf == 0:
            note += "no P-value: the model can match any data"
        else:
            note += f"P = {probability(self.p_value)}".replace("= <", "<")
        return Table(self.title, rows, [note])
