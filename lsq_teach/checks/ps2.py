"""Problem set 2: the linear problem. All data but Galileo's are simulated."""

from itertools import combinations, count
from types import SimpleNamespace

import numpy as np
from scipy.special import chdtr

from .. import datasets
from .._numerics.inputs import Array
from .mistakes import (
    CORRELATIONS_IGNORED,
    ERRORS_IGNORED,
    FACTOR_TWO,
    ONE_FOR_TWO_PARAMETERS,
    OTHER_HELD_FIXED,
    VARIANCE_FOR_ERROR,
    WEIGHTS_NOT_SQUARED,
    Mistake,
)
from .questions import Data, Function, Number, Question, Share
from .stream import Stream

TRANSPOSED = Mistake(
    "A is transposed",
    "A has a row for each point and a column for each parameter.",
    "2.1",
)
NO_CONSTANT = Mistake(
    "the column for the constant is missing",
    "θ₀ multiplies the function a₀ = 1, so it needs a column too.",
    "2.1",
)
NO_TWO_PI = Mistake(
    "the factor 2π is missing",
    "np.cos and np.sin take radians, and one period must be one full turn.",
    "2.1",
)
COLUMNS_SWAPPED = Mistake(
    "the sine and the cosine changed places",
    "Column j belongs to θⱼ, so the columns come in the order of the terms in the model.",
    "2.1",
)
V_NOT_INVERTED = Mistake(
    "V in place of V⁻¹",
    "That gives the most weight to the least precise points.",
    "2.2",
)
V_ENTRIES_INVERTED = Mistake(
    "V was inverted entry by entry",
    "1 / V and V**-1 are not the inverse matrix. Use np.linalg.inv or np.linalg.solve.",
    "1.4",
)
ERRORS_FOR_U = Mistake(
    "the errors in place of U",
    "Return the whole covariance matrix. The errors alone leave out the correlations.",
    "2.3",
)
U_FIRST = Mistake(
    "U was returned before the estimates",
    "Both are right, but the pair should be theta, U.",
    "2.3",
)
U_NOT_INVERTED = Mistake(
    "U⁻¹ in place of U",
    "AᵀV⁻¹A grows as the data improve. The covariance of the estimates is its inverse.",
    "2.3",
)
SIGMA_ON_DIAGONAL = Mistake(
    "σ on the diagonal of V",
    "The diagonal of a covariance matrix holds the variances, σ².",
    "2.2",
)
ESTIMATES_FOR_ERRORS = Mistake(
    "the estimates in place of their errors",
    "The fit is right. The question asks how widely these would scatter, which U tells you.",
    "2.3",
)
OTHERS_HELD_FIXED = Mistake(
    "each error was found with the other parameters held fixed",
    "That uses only the diagonal of AᵀV⁻¹A. Invert the whole matrix, and then take the diagonal.",
    "2.6",
)
SCALED_BY_SCATTER = Mistake(
    "the errors were rescaled to match the scatter of the points",
    "With known error bars, U does not depend on y. scipy's curve_fit rescales unless you "
    "pass absolute_sigma=True.",
    "2.3",
)
WRONG_WAY = Mistake(
    "the reading was moved the wrong way",
    "It was too high, so the correction Δy is negative. The change is new minus old.",
    "2.2",
)
ENTRY_OF_B = Mistake(
    "the entry of B alone",
    "That is the change when the reading rises by 1 cm. The correction has another size and sign.",
    "2.2",
)
NEW_DRIFT = Mistake(
    "the new drift in place of its change",
    "Subtract the old estimate. What is left depends on the correction, and not on the readings.",
    "2.2",
)
ERRORS_ADDED = Mistake(
    "errors were added, not variances",
    "Independent errors partly cancel. The variance of Σcᵢyᵢ is Σcᵢ²σᵢ².",
    "2.3",
)
UPSIDE_DOWN = Mistake(
    "the ratio is upside down",
    "No linear unbiased estimator has a smaller error than least squares.",
    "2.5",
)
FIXED_AND_FACTOR_TWO = Mistake(
    "the other parameter was held fixed, and a factor of 2 crept in",
    "The whole matrix must be inverted, and it is the curvature of −log L, not of χ².",
    "2.4",
)
WRONG_PARAMETER = Mistake(
    "the error of the offset",
    "The method is right, but parameters are numbered from 0, and the gain is θ₁.",
    "2.3",
)
FITTED_WITH_TRUE_ERRORS = Mistake(
    "the second fit was told the true errors",
    "Draw the data with the larger errors, but work out χ² with the stated ones.",
    "2.3",
)
VARIANCE_SCALED = Mistake(
    "the variance was multiplied by the factor",
    "The factor multiplies the standard deviation, so the variance grows by its square.",
    "2.3",
)
MINIMUM_FORGOTTEN = Mistake(
    "χ²min was not subtracted",
    "The region is set by the rise of χ² above each experiment's own minimum.",
    "2.6",
)
SYMMETRIC = Mistake(
    "the interval is the estimate ± its error",
    "That comes from the ellipse. In a nonlinear model the contour reaches further on one side.",
    "2.7",
)
DISTANCES_FOR_ENDS = Mistake(
    "distances from the best h₀",
    "Those are the two asymmetric errors. The question asks for h₀ itself at each end.",
    "2.7",
)
TWO_FOR_ONE_PARAMETER = Mistake(
    "Δχ² = 2.30 for one parameter",
    "That level is for a region that holds two parameters at once. Here only one is reported.",
    "2.6",
)


def _design(t: Array, period: float) -> Array:
    phase = 2 * np.pi * t / period
    return np.column_stack([np.ones_like(t), t, np.cos(phase), np.sin(phase)])


def _solve(A: Array, y: Array, V: Array) -> tuple[Array, Array]:
    weighted = np.linalg.solve(V, A).T
    U = np.linalg.inv(weighted @ A)
    return U @ weighted @ y, U


def _with_errors(A: Array, y: Array, V: Array) -> tuple[Array, Array]:
    theta, U = _solve(A, y, V)
    return theta, np.sqrt(np.diag(U))


def _with_weights(A: Array, y: Array, W: Array) -> tuple[Array, Array]:
    U = np.linalg.inv(A.T @ W @ A).astype(float)
    return U @ A.T @ W @ y, U


def _tide_fit(tide: Data, power: int = 2) -> tuple[Array, Array]:
    """θ̂ and U with weights 1/σ to this power."""
    return _solve(_design(tide.t, tide.period), tide.y, np.diag(tide.sigma**power))


def _tide_errors(tide: Data, power: int = 2) -> Array:
    return np.sqrt(np.diag(_tide_fit(tide, power)[1]))


def _tide_scale(tide: Data) -> float:
    """√(χ²/ndf)."""
    pulls = (tide.y - _design(tide.t, tide.period) @ _tide_fit(tide)[0]) / tide.sigma
    return np.sqrt(pulls @ pulls / (len(pulls) - 4))


def _drift_change(tide: Data, power: int = 2) -> float:
    correction = -tide.excess * (np.arange(len(tide.t)) == tide.bad)
    return _solve(_design(tide.t, tide.period), correction, np.diag(tide.sigma**power))[0][1]


def _new_drift(tide: Data) -> float:
    return _tide_fit(tide)[0][1] + _drift_change(tide)


def _tide(stream: Stream) -> Data:
    """Readings whose χ²/ndf is not near 1, and whose bad point feels the choice of weights."""
    for attempt in count():
        t = np.round(stream.uniform(f"times {attempt}", 12) + np.linspace(0, 16.5, 12), 1)
        sigma = np.round(stream.uniform(f"errors {attempt}", 12, 2, 9), 1)
        theta = stream.uniform("tide", 4) * [100, 1.5, 60, 60] + [250, 1, 50, 30]
        bad = [0, 1, 10, 11][int(stream.uniform(f"bad {attempt}", 1, 0, 4)[0])]
        excess = stream.number("excess", 8, 15, 1)
        level = _design(t, 12.42) @ theta + excess * (np.arange(12) == bad)
        tide = SimpleNamespace(
            t=t,
            y=stream.normal(f"noise {attempt}", level, sigma, 1),
            sigma=sigma,
            period=12.42,
            bad=bad,
            excess=excess,
        )
        changes = [_drift_change(tide, power) for power in (0, 1, 2)]
        apart = all(0 < min(a / b, b / a) < 0.92 for a, b in combinations(changes, 2))
        apart = apart and abs(_new_drift(tide)) > 1.1 * np.abs(changes).max()
        if apart and abs(changes[2]) > 0.05 and 0.08 < abs(_tide_scale(tide) - 1) < 0.35:
            break
    return tide


def make_data(stream: Stream) -> Data:
    """A tide gauge, a spring, the curvature of a calibration, and Galileo's ramp."""
    spring = SimpleNamespace(
        x=np.arange(50.0, 401, 50),
        sigma=np.round(np.linspace(0.4, 1.5, 8) * stream.uniform("spring errors", 8, 0.8, 1.2), 2),
        theta=np.array([stream.number("length", 80, 120, 1), stream.number("give", 0.2, 0.4, 3)]),
        factor=stream.number("factor", 1.3, 1.7, 2),
    )
    errors = np.array([stream.number("offset", 0.3, 0.6, 3), stream.number("gain", 0.03, 0.09, 4)])
    r = stream.number("r", -0.92, -0.8, 3)
    H = np.array([[1, -r], [-r, 1]]) / np.outer(errors, errors) / (1 - r**2)
    galileo = datasets.galileo()
    ramp = SimpleNamespace(h=galileo.x, d=galileo.y, sigma=stream.number("ramp", 30, 45, 1))
    return SimpleNamespace(tide=_tide(stream), spring=spring, H=np.round(H, 2), ramp=ramp)


def _problems(data: Data) -> list[tuple]:
    """Fits of two, three and four parameters, with neighbouring errors correlated."""
    tide, problems = data.tide, []
    for N, m, rho in (5, 2, 0.5), (8, 3, -0.3), (12, 4, 0.7):
        lag = abs(np.subtract.outer(np.arange(N), np.arange(N)))
        V = rho**lag * np.outer(tide.sigma[:N], tide.sigma[:N])
        problems.append((_design(tide.t[:N], tide.period)[:, :m], tide.y[:N], V))
    return problems


def _error_ratio(spring: Data, power: int = 2) -> float:
    """The error of the slope from two halves, its terms added to this power, over that of LS."""
    x, sigma = spring.x, spring.sigma
    rival = np.sum((sigma / (x[4:].sum() - x[:4].sum())) ** power) ** (1 / power)
    U = _solve(np.vander(x, 2, increasing=True), x, np.diag(sigma**2))[1]
    return rival / np.sqrt(U[1, 1])


def _coverage(parameters: int, factor: float) -> Array:
    return chdtr(parameters, [1, 1 / factor**2])


def _ramp_scan(ramp: Data) -> tuple[Array, Array, Array]:
    """A grid of offsets h₀, with √(h − h₀) and the best a for each."""
    h0 = np.linspace(-250, 150, 2001)
    column = np.sqrt(ramp.h - h0[:, None])
    return h0, column, column @ ramp.d / np.sum(column**2, axis=1)


def _ramp_interval(ramp: Data, level: float = 1, refit: bool = True) -> Array:
    """Where χ² has risen by `level`, with a refitted or held at its best value."""
    h0, column, a = _ramp_scan(ramp)
    chi2 = np.sum((ramp.d - a[:, None] * column) ** 2, axis=1) / ramp.sigma**2
    best = chi2.argmin()
    if not refit:
        chi2 = np.sum((ramp.d - a[best] * column) ** 2, axis=1) / ramp.sigma**2
    distance = np.sign(h0 - h0[best]) * np.sqrt(abs(chi2 - chi2[best]))
    return np.interp(np.sqrt(level) * np.array([-1, 1]), distance, h0)


def _ramp_best(ramp: Data) -> float:
    return _ramp_interval(ramp, 0)[0]


def _ramp_symmetric(ramp: Data) -> Array:
    h0, column, a = _ramp_scan(ramp)
    best = np.sum((ramp.d - a[:, None] * column) ** 2, axis=1).argmin()
    J = np.column_stack([column[best], -a[best] / (2 * column[best])]) / ramp.sigma
    return h0[best] + np.sqrt(np.linalg.inv(J.T @ J)[1, 1]) * np.array([-1, 1])


QUESTIONS: list[Question] = [
    Function(
        "design_matrix",
        _design,
        trials=lambda d: [(d.tide.t[:3], d.tide.period), (d.tide.t[:6], 24.0), (d.tide.t, 7.5)],
        hints=[
            "Column j holds the function that multiplies θⱼ, worked out at every time t.",
            "np.column_stack puts arrays side by side. The column for θ₀ is np.ones(len(t)).",
        ],
        mistakes={
            TRANSPOSED: lambda t, period: _design(t, period).T,
            NO_CONSTANT: lambda t, period: _design(t, period)[:, 1:],
            NO_TWO_PI: lambda t, period: _design(t, 2 * np.pi * period),
            COLUMNS_SWAPPED: lambda t, period: _design(t, period)[:, [0, 1, 3, 2]],
        },
    ),
    Function(
        "least_squares",
        _solve,
        trials=_problems,
        hints=[
            "Find U first: the estimates are then U times AᵀV⁻¹y.",
            "Use @ for matrix products, A.T for the transpose and np.linalg.inv for an inverse. "
            "1 / V is not the inverse matrix.",
        ],
        mistakes={
            CORRELATIONS_IGNORED: lambda A, y, V: _solve(A, y, np.diag(np.diag(V))),
            ERRORS_IGNORED: lambda A, y, V: _solve(A, y, np.eye(len(y))),
            V_NOT_INVERTED: lambda A, y, V: _solve(A, y, np.linalg.inv(V)),
            V_ENTRIES_INVERTED: lambda A, y, V: _with_weights(A, y, 1 / V),
            ERRORS_FOR_U: _with_errors,
            U_FIRST: lambda A, y, V: _solve(A, y, V)[::-1],
            U_NOT_INVERTED: lambda A, y, V: (_solve(A, y, V)[0], A.T @ np.linalg.solve(V, A)),
        },
    ),
    Number(
        "tide_errors",
        lambda d: _tide_errors(d.tide),
        hints=[
            "The errors come from U, and U needs only A and V.",
            "For independent readings, V has the variances on its diagonal: use np.diag.",
            "Take the square roots of the diagonal of U, after inverting the whole matrix.",
        ],
        mistakes={
            VARIANCE_FOR_ERROR: lambda d: _tide_errors(d.tide) ** 2,
            SIGMA_ON_DIAGONAL: lambda d: _tide_errors(d.tide, 1),
            ERRORS_IGNORED: lambda d: _tide_errors(d.tide, 0),
            ESTIMATES_FOR_ERRORS: lambda d: _tide_fit(d.tide)[0],
            OTHERS_HELD_FIXED: lambda d: np.diag(np.linalg.inv(_tide_fit(d.tide)[1])) ** -0.5,
            SCALED_BY_SCATTER: lambda d: _tide_errors(d.tide) * _tide_scale(d.tide),
        },
    ),
    Number(
        "drift_change",
        lambda d: _drift_change(d.tide),
        hints=[
            "θ̂ = By, and B does not depend on y.",
            "You need one entry of B: the row of the drift and the column of the bad reading.",
            "Multiply that entry by the correction to the reading, with its sign.",
        ],
        mistakes={
            WRONG_WAY: lambda d: -_drift_change(d.tide),
            ERRORS_IGNORED: lambda d: _drift_change(d.tide, 0),
            WEIGHTS_NOT_SQUARED: lambda d: _drift_change(d.tide, 1),
            ENTRY_OF_B: lambda d: -_drift_change(d.tide) / d.tide.excess,
            NEW_DRIFT: lambda d: _new_drift(d.tide),
        },
    ),
    Number(
        "error_ratio",
        lambda d: _error_ratio(d.spring),
        hints=[
            "Write the shortcut as Σcᵢyᵢ. The eight cᵢ differ only in sign.",
            "Its variance is cᵀVc. That of the least-squares slope is an entry of U. Neither "
            "needs any y.",
        ],
        mistakes={
            VARIANCE_FOR_ERROR: lambda d: _error_ratio(d.spring) ** 2,
            ERRORS_ADDED: lambda d: _error_ratio(d.spring, 1),
            UPSIDE_DOWN: lambda d: 1 / _error_ratio(d.spring),
        },
    ),
    Number(
        "gain_error",
        lambda d: np.sqrt(np.linalg.inv(d.H)[1, 1]),
        hints=[
            "Which entries of H does the analysis never use? What do they say about the fit?",
            "−log L is χ²/2 plus a constant. So how is H related to U⁻¹?",
            "The diagonal of an inverse is not the inverse of the diagonal.",
        ],
        mistakes={
            OTHER_HELD_FIXED: lambda d: d.H[1, 1] ** -0.5,
            FACTOR_TWO: lambda d: np.sqrt(2 * np.linalg.inv(d.H)[1, 1]),
            FIXED_AND_FACTOR_TWO: lambda d: np.sqrt(2 / d.H[1, 1]),
            VARIANCE_FOR_ERROR: lambda d: np.linalg.inv(d.H)[1, 1],
            WRONG_PARAMETER: lambda d: np.sqrt(np.linalg.inv(d.H)[0, 0]),
        },
    ),
    Share(
        "coverage",
        lambda d: _coverage(2, d.spring.factor),
        rtol=0,
        atol=0.02,
        points=2,
        hints=[
            "In each experiment, draw y about the true line, fit it, and ask whether χ² at the "
            "true parameters is within 1 of that experiment's minimum.",
            "The rise in χ² is δᵀU⁻¹δ, with δ the estimate minus the truth. U comes from the "
            "stated errors in both cases.",
            "Fit the exact points of the true line, with the stated errors. Then "
            "lsq.simulate(fit, n, sigma=...) draws with other errors, and fits with the stated "
            "ones. Count as section 2.6 does.",
        ],
        mistakes={
            ONE_FOR_TWO_PARAMETERS: lambda d: _coverage(1, d.spring.factor),
            FITTED_WITH_TRUE_ERRORS: lambda d: _coverage(2, 1),
            VARIANCE_SCALED: lambda d: _coverage(2, d.spring.factor**0.5),
            MINIMUM_FORGOTTEN: lambda d: _coverage(len(d.spring.x), d.spring.factor),
        },
    ),
    Number(
        "offset_interval",
        lambda d: _ramp_interval(d.ramp),
        rtol=0,
        atol=0.5,
        points=2,
        hints=[
            "For a fixed h₀ the model is linear in a, with the single column √(h − h₀).",
            "Step h₀ along a fine grid. At each step fit a again, and keep that fit's χ².",
            "Keep the values of h₀ whose χ² is within 1 of the lowest, and take the two ends.",
        ],
        mistakes={
            SYMMETRIC: lambda d: _ramp_symmetric(d.ramp),
            OTHER_HELD_FIXED: lambda d: _ramp_interval(d.ramp, refit=False),
            FACTOR_TWO: lambda d: _ramp_interval(d.ramp, 0.5),
            TWO_FOR_ONE_PARAMETER: lambda d: _ramp_interval(d.ramp, 2.3),
            DISTANCES_FOR_ENDS: lambda d: _ramp_interval(d.ramp) - _ramp_best(d.ramp),
        },
    ),
]
