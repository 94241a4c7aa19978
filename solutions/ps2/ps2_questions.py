"""Problem set 2: the linear problem. All data but Galileo's are simulated.

Data are drawn again until wrong methods give clearly different answers. Handed-in notebooks
depend on every draw and on every test of one: to change either, add an edition.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
from scipy.special import chdtr

from lsq_teach import datasets
from lsq_teach.checks import Data, Function, Mistake, Number, Share, Stream, Written, mistakes
from lsq_teach.checks.helpers import apart, attempts, diagonal, gls, powers

Array = np.ndarray


def _estimator(A: Array, sigma: Array, power: int = 2) -> tuple[Array, Array]:
    """B and U of a fit with weights 1/σ**power."""
    weighted = A.T / sigma**power
    U = np.linalg.inv(weighted @ A)
    return U @ weighted, U


# 1. A design matrix for the tide


def _design(t: Array, period: float) -> Array:
    phase = 2 * np.pi * t / period
    return np.column_stack([np.ones_like(t), t, np.cos(phase), np.sin(phase)])


def _tide_fit(tide: Data, power: int = 2) -> tuple[Array, Array]:
    return _estimator(_design(tide.t, tide.period), tide.sigma, power)


def _tide_errors(tide: Data, power: int = 2) -> Array:
    return np.sqrt(np.diag(_tide_fit(tide, power)[1]))


def _tide_scale(tide: Data, power: int = 2) -> float:
    """√(χ²/ndf)."""
    residuals = tide.y - _design(tide.t, tide.period) @ _tide_fit(tide, power)[0] @ tide.y
    return np.sqrt(np.sum(residuals**2 / tide.sigma**power) / (len(residuals) - 4))


def _drift_change(tide: Data, power: int = 2) -> float:
    return -tide.excess * _tide_fit(tide, power)[0][1, tide.bad]


def _new_drift(tide: Data) -> float:
    return _tide_fit(tide)[0][1] @ tide.y + _drift_change(tide)


def _change_on_removal(tide: Data) -> float:
    kept = np.arange(len(tide.t)) != tide.bad
    B = _estimator(_design(tide.t[kept], tide.period), tide.sigma[kept])[0]
    return B[1] @ tide.y[kept] - _tide_fit(tide)[0][1] @ tide.y


def _tides(stream: Stream) -> Iterator[Data]:
    """Readings whose χ²/ndf is not near 1, and whose bad point feels the choice of weights."""
    theta = stream.uniform("tide", 4) * [100, 1.5, 60, 60] + [250, 1, 50, 30]
    excess = stream.number("excess", 8, 15, 1)
    for attempt in attempts():
        t = np.round(stream.uniform(f"times {attempt}", 12) + np.linspace(0, 16.5, 12), 1)
        sigma = np.round(stream.uniform(f"errors {attempt}", 12, 2, 9), 1)
        bad = [0, 1, 10, 11][int(stream.uniform(f"bad {attempt}", 1, 0, 4)[0])]
        level = _design(t, 12.42) @ theta + excess * (np.arange(12) == bad)
        y = stream.normal(f"noise {attempt}", level, sigma, 1)
        tide = Data(t=t, y=y, sigma=sigma, period=12.42, bad=bad, excess=excess)
        changes = [_drift_change(tide, power) for power in (0, 1, 2)]
        if (
            all(0 < min(a / b, b / a) < 0.92 for a, b in combinations(changes, 2))
            and abs(changes[2]) > 0.05
            and abs(_new_drift(tide)) > 1.1 * np.abs(changes).max()
            and 0.08 < abs(_tide_scale(tide) - 1) < 0.35
        ):
            yield tide


def _slips_would_show(tide: Data) -> bool:
    """Swapped columns, errors from the scatter, the wrong entry of B, or a removed reading."""
    B, errors = _tide_fit(tide)[0], _tide_errors(tide)
    other_errors = errors[[0, 1, 3, 2]], _tide_errors(tide, 0) * _tide_scale(tide, 0)
    entries = np.array([B[0, tide.bad], B[1, tide.bad - 1]])
    other_changes = *(-tide.excess * entries), _change_on_removal(tide)
    pairs: list[tuple] = [(errors, other) for other in other_errors]
    pairs += [(_drift_change(tide), other) for other in other_changes]
    return all(apart(pair, fraction=0.04) for pair in pairs)


COLUMNS_SWAPPED = Mistake(
    "the sine and the cosine changed places",
    "Column j belongs to θⱼ, so the columns come in the order of the terms in the model.",
    "2.1",
)

design_matrix = Function(
    data=lambda stream, d: {"tide": next(filter(_slips_would_show, _tides(stream)))},
    trials=lambda d: [(d.tide.t[:3], d.tide.period), (d.tide.t[:6], 24.0), (d.tide.t, 7.5)],
    right=_design,
    mistakes={
        Mistake(
            "A is transposed",
            "A has a row for each point and a column for each parameter.",
            "2.1",
        ): lambda t, period: _design(t, period).T,
        Mistake(
            "the column for the constant is missing",
            "θ₀ multiplies the function a₀ = 1, so it needs a column too.",
            "2.1",
        ): lambda t, period: _design(t, period)[:, 1:],
        Mistake(
            "the phase is not 2πt/T",
            "np.cos and np.sin take radians, and one period must be one full turn of 2π.",
            "2.1",
        ): [
            lambda t, period: _design(t, 2 * np.pi * period),
            lambda t, period: _design(t, 2 * period),
            lambda t, period: _design(t, np.radians(period)),
            lambda t, period: _design(t, 1 / period),
        ],
        Mistake(
            "the tide's own period was used every time",
            "The function must use its argument period, and not tide.period or a fixed number.",
            "2.1",
        ): lambda t, period: _design(t, 12.42),
        COLUMNS_SWAPPED: lambda t, period: _design(t, period)[:, [0, 1, 3, 2]],
    },
    hints=[
        "Column j holds the function that multiplies θⱼ, worked out at every time t.",
        "np.column_stack puts arrays side by side. The column for θ₀ is np.ones(len(t)).",
    ],
    earlier={1: {"data": lambda stream, d: {"tide": next(_tides(stream))}}},
)


# 2. Your own least squares


def _problems(d: Data) -> list[tuple]:
    """Fits of two, three and four parameters, with neighbouring errors correlated."""
    tide, problems = d.tide, []
    for N, m, rho in (5, 2, 0.5), (8, 3, -0.3), (12, 4, 0.7):
        lag = abs(np.subtract.outer(np.arange(N), np.arange(N)))
        V = rho**lag * np.outer(tide.sigma[:N], tide.sigma[:N])
        problems.append((_design(tide.t[:N], tide.period)[:, :m], tide.y[:N], V))
    return problems


def _with_weights(A: Array, y: Array, W: Array) -> tuple[Array, Array]:
    U = np.linalg.inv(A.T @ W @ A)
    return U @ A.T @ W @ y, U


def _in_place_of_u(change: Callable[[Array], Array]) -> Callable:
    """The right estimates, with something made from U."""
    return lambda A, y, V: (gls(A, y, V)[0], change(gls(A, y, V)[1]))


least_squares = Function(
    trials=_problems,
    right=lambda A, y, V: gls(A, y, V)[:2],
    mistakes={
        mistakes.CORRELATIONS_IGNORED: lambda A, y, V: gls(A, y, diagonal(V))[:2],
        mistakes.ERRORS_IGNORED: [
            lambda A, y, V: _with_weights(A, y, np.eye(len(y))),
            lambda A, y, V: (np.linalg.pinv(A) @ y, gls(A, y, V)[1]),
        ],
        mistakes.V_NOT_INVERTED: _with_weights,
        mistakes.ENTRIES_INVERTED: lambda A, y, V: _with_weights(A, y, 1 / V),
        Mistake(
            "the errors in place of U",
            "Return the whole covariance matrix. The errors alone leave out the correlations.",
            "2.3",
        ): _in_place_of_u(lambda U: np.sqrt(np.diag(U))),
        Mistake(
            "U⁻¹ in place of U",
            "AᵀV⁻¹A grows as the data improve. The covariance of the estimates is its inverse.",
            "2.3",
        ): _in_place_of_u(np.linalg.inv),
        Mistake(
            "U is off by a factor of 2",
            "The second derivatives of χ² are 2AᵀV⁻¹A, and U⁻¹ is half of that.",
            "2.4",
        ): [_in_place_of_u(lambda U: 2 * U), _in_place_of_u(lambda U: U / 2)],
        Mistake(
            "U was returned before the estimates",
            "Both are right, but the pair should be theta, U.",
            "2.3",
        ): lambda A, y, V: gls(A, y, V)[1::-1],
    },
    hints=[
        "Find U first: the estimates are then U times AᵀV⁻¹y.",
        "Use @ for matrix products, A.T for the transpose and np.linalg.inv for an inverse. "
        "1 / V is not the inverse matrix.",
    ],
)


# 3. How well is the tide known?

tide_errors = Number(
    right=lambda d: _tide_errors(d.tide),
    within="1%",
    mistakes={
        mistakes.VARIANCE_FOR_ERROR: lambda d: _tide_errors(d.tide) ** 2,
        mistakes.SIGMA_ON_DIAGONAL: lambda d: _tide_errors(d.tide, 1),
        mistakes.POLYFIT_WEIGHTS: lambda d: _tide_errors(d.tide, 4),
        mistakes.ERRORS_IGNORED: [
            lambda d: _tide_errors(d.tide, 0),
            lambda d: _tide_errors(d.tide, 0) * _tide_scale(d.tide, 0),
        ],
        mistakes.RESCALED_ERRORS.citing("2.3"): lambda d: (
            _tide_errors(d.tide) * _tide_scale(d.tide)
        ),
        COLUMNS_SWAPPED: lambda d: _tide_errors(d.tide)[[0, 1, 3, 2]],
        Mistake(
            "the estimates in place of their errors",
            "The fit is right. The question asks how widely these would scatter, which U tells "
            "you.",
            "2.3",
        ): lambda d: _tide_fit(d.tide)[0] @ d.tide.y,
        Mistake(
            "each error was found with the other parameters held fixed",
            "That uses only the diagonal of AᵀV⁻¹A. Invert the whole matrix, and then take the "
            "diagonal.",
            "2.6",
        ): lambda d: np.diag(np.linalg.inv(_tide_fit(d.tide)[1])) ** -0.5,
    },
    hints=[
        "The errors come from U, and U needs only A and V.",
        "For independent readings, V has the variances on its diagonal: use np.diag.",
        "Take the square roots of the diagonal of U, after inverting the whole matrix.",
    ],
)


# 4. A bad reading

WRONG_PARAMETER = Mistake(
    "θ₀ in place of θ₁",
    "The method is right, but parameters are numbered from 0, so θ₁ is the second.",
    "2.1",
)

drift_change = Number(
    right=lambda d: _drift_change(d.tide),
    within="1%",
    mistakes={
        Mistake(
            "the reading was moved the wrong way",
            "It was too high, so the correction Δy is negative. The change is new minus old.",
            "2.2",
        ): lambda d: -_drift_change(d.tide),
        mistakes.ERRORS_IGNORED: lambda d: _drift_change(d.tide, 0),
        mistakes.WEIGHTS_NOT_SQUARED: lambda d: _drift_change(d.tide, 1),
        WRONG_PARAMETER: lambda d: -d.tide.excess * _tide_fit(d.tide)[0][0, d.tide.bad],
        Mistake(
            "the entry of B alone",
            "That is the change when the reading rises by 1 cm. The correction has another size "
            "and sign.",
            "2.2",
        ): lambda d: -_drift_change(d.tide) / d.tide.excess,
        Mistake(
            "the new drift in place of its change",
            "Subtract the old estimate. What is left depends on the correction, and not on the "
            "readings.",
            "2.2",
        ): lambda d: _new_drift(d.tide),
        Mistake(
            "the reading was removed",
            "Its excess is known, so it can be corrected. It then counts like any other reading.",
            "2.2",
        ): lambda d: _change_on_removal(d.tide),
    },
    hints=[
        "θ̂ = By, and B does not depend on y.",
        "You need one entry of B: the row of the drift and the column of the bad reading.",
        "Multiply that entry by the correction to the reading, with its sign.",
    ],
)


# 5. The price of a shortcut


def _line(spring: Data, power: int = 2) -> tuple[Array, Array]:
    return _estimator(powers(spring.x, 1), spring.sigma, power)


def _slope_error(spring: Data, power: int = 2) -> float:
    """The real error of the slope that is fitted with weights 1/σ**power."""
    return float(np.linalg.norm(_line(spring, power)[0][1] * spring.sigma))


def _shortcut_error(spring: Data, of_mean: Callable = lambda s: np.linalg.norm(s) / 4) -> float:
    """`of_mean` gives the error of the mean of four lengths, from their errors."""
    light, heavy = spring.sigma.reshape(2, 4)
    return np.hypot(of_mean(light), of_mean(heavy)) / (spring.x[4:].mean() - spring.x[:4].mean())


def _error_ratio(spring: Data) -> float:
    return _shortcut_error(spring) / _slope_error(spring)


def _with_mean_errors(spring: Data) -> float:
    return _shortcut_error(spring, lambda s: s.mean() / 2) / _slope_error(spring)


def _with_weighted_means(spring: Data) -> float:
    return _shortcut_error(spring, lambda s: 1 / np.linalg.norm(1 / s)) / _slope_error(spring)


def _with_sigma_in_v(spring: Data) -> float:
    return _shortcut_error(spring) / np.sqrt(_line(spring, 1)[1][1, 1])


def _spring(stream: Stream, label: str, spread: float) -> Data:
    return Data(
        x=np.arange(50.0, 401, 50),
        sigma=np.round(
            np.linspace(0.4, 1.5, 8) * stream.uniform(label, 8, 1 - spread, 1 + spread), 2
        ),
        theta=np.array([stream.number("length", 80, 120, 1), stream.number("give", 0.2, 0.4, 3)]),
        factor=stream.number("factor", 1.3, 1.7, 2),
    )


def _uneven_spring(stream: Stream, d: Data) -> dict:
    """Errors that differ within each half too, so that no average of them will do."""
    for attempt in attempts():
        spring = _spring(stream, f"spring errors {attempt}", 0.6)
        best, unweighted = _slope_error(spring), _slope_error(spring, 0)
        ratios = [_error_ratio(spring), _with_mean_errors(spring), _with_weighted_means(spring)]
        ratios += [_with_sigma_in_v(spring), unweighted / best]
        if unweighted > 1.3 * best and apart(ratios, fraction=0.04):
            break
    return {"spring": spring}


error_ratio = Number(
    data=_uneven_spring,
    right=lambda d: _error_ratio(d.spring),
    within="1%",
    mistakes={
        mistakes.VARIANCE_FOR_ERROR: lambda d: _error_ratio(d.spring) ** 2,
        mistakes.ERRORS_ADDED: lambda d: (
            _error_ratio(d.spring) * d.spring.sigma.sum() / np.linalg.norm(d.spring.sigma)
        ),
        mistakes.ERRORS_IGNORED: lambda d: _shortcut_error(d.spring) / _slope_error(d.spring, 0),
        mistakes.SIGMA_ON_DIAGONAL: lambda d: _with_sigma_in_v(d.spring),
        Mistake(
            "the error of least squares was divided by the shortcut's",
            "No linear unbiased estimator has a smaller error than least squares.",
            "2.5",
        ): lambda d: 1 / _error_ratio(d.spring),
        Mistake(
            "the four errors of each half were averaged",
            "σ/√4 is the error of a mean only if the four errors are equal. Add the variances.",
            "2.3",
        ): lambda d: _with_mean_errors(d.spring),
        Mistake(
            "the errors of weighted means",
            "The manual takes plain means, in which a poor point counts as much as a good one.",
            "2.3",
        ): lambda d: _with_weighted_means(d.spring),
        Mistake(
            "the ¼ of each mean was not squared",
            "The variance of Σcᵢyᵢ is Σcᵢ²σᵢ², and every cᵢ holds a factor ¼.",
            "2.3",
        ): lambda d: 2 * _error_ratio(d.spring),
    },
    hints=[
        "Write the shortcut as Σcᵢyᵢ. The eight cᵢ differ only in sign.",
        "Its variance is cᵀVc. That of the least-squares slope is an entry of U. Neither "
        "needs any y.",
    ],
    earlier={1: {"data": lambda stream, d: {"spring": _spring(stream, "spring errors", 0.2)}}},
)


# 6. Find the flaw


def _curvature(stream: Stream, d: Data) -> dict:
    errors = np.array([stream.number("offset", 0.3, 0.6, 3), stream.number("gain", 0.03, 0.09, 4)])
    r = stream.number("r", -0.92, -0.8, 3)
    H = np.array([[1, -r], [-r, 1]]) / np.outer(errors, errors) / (1 - r**2)
    return {"H": np.round(H, 2)}


gain_error = Number(
    data=_curvature,
    right=lambda d: np.sqrt(np.linalg.inv(d.H)[1, 1]),
    within="1%",
    mistakes={
        mistakes.OTHER_HELD_FIXED: lambda d: d.H[1, 1] ** -0.5,
        mistakes.FACTOR_TWO: [
            lambda d: np.sqrt(2 * np.linalg.inv(d.H)[1, 1]),
            lambda d: np.sqrt(np.linalg.inv(d.H)[1, 1] / 2),
        ],
        Mistake(
            "the other parameter was held fixed, and a factor of 2 crept in",
            "The whole matrix must be inverted, and it is the curvature of −log L, not of χ².",
            "2.4",
        ): [lambda d: np.sqrt(2 / d.H[1, 1]), lambda d: np.sqrt(0.5 / d.H[1, 1])],
        mistakes.VARIANCE_FOR_ERROR: lambda d: np.linalg.inv(d.H)[1, 1],
        WRONG_PARAMETER: lambda d: np.sqrt(np.linalg.inv(d.H)[0, 0]),
    },
    hints=[
        "Which entries of H does the analysis never use? What do they say about the fit?",
        "−log L is χ²/2 plus a constant. So how is H related to U⁻¹?",
        "The diagonal of an inverse is not the inverse of the diagonal.",
    ],
)


# 7. Coverage with optimistic error bars


def _coverage(parameters: int, factor: float, rise: float = 1) -> Array:
    return chdtr(parameters, [rise, rise / factor**2])


def _coverage_of(spring: Data, size: Callable[[Array, Array], Array], power: int = 2) -> Array:
    """How often size(miss, U) ≤ 1, for estimates that are fitted with weights 1/σ**power.

    The miss is L times a round Gaussian, which lies within a radius r with chance 1 − exp(−r²/2).
    That is averaged over all directions, each with its own distance r to the edge.
    """
    B, angle = _line(spring, power)[0], np.linspace(0, np.pi, 180, endpoint=False)
    L = np.linalg.cholesky(B * spring.sigma**2 @ B.T)
    r = 1 / size(np.column_stack([np.cos(angle), np.sin(angle)]) @ L.T, _line(spring)[1])
    return np.array([np.mean(1 - np.exp(-((r / k) ** 2) / 2)) for k in (1, spring.factor)])


def _ellipse(misses: Array, U: Array) -> Array:
    return np.sqrt(np.sum(misses @ np.linalg.inv(U) * misses, axis=1))


def _box(misses: Array, U: Array) -> Array:
    return np.max(abs(misses) / np.sqrt(np.diag(U)), axis=1)


coverage = Share(
    right=lambda d: _coverage(2, d.spring.factor),
    within=0.02,
    points=2,
    mistakes={
        mistakes.ONE_FOR_TWO_PARAMETERS: lambda d: _coverage(1, d.spring.factor),
        mistakes.FACTOR_TWO: [
            lambda d: _coverage(2, d.spring.factor, 2),
            lambda d: _coverage(2, d.spring.factor, 0.5),
        ],
        Mistake(
            "the experiments were counted in a box",
            "Each estimate within its own error makes a rectangle. The region is the tilted "
            "ellipse inside that rectangle, so test χ² itself.",
            "2.6",
        ): lambda d: _coverage_of(d.spring, _box),
        Mistake(
            "the tilt of the ellipse was left out",
            "The two estimates are correlated, so the rise in χ² is not the sum of their squared "
            "pulls.",
            "2.6",
        ): lambda d: _coverage_of(d.spring, lambda misses, U: _ellipse(misses, diagonal(U))),
        mistakes.ERRORS_IGNORED: lambda d: _coverage_of(d.spring, _ellipse, 0),
        Mistake(
            "the second fit was told the true errors",
            "Draw the data with the larger errors, but work out χ² with the stated ones.",
            "2.3",
        ): lambda d: _coverage(2, 1),
        Mistake(
            "the variance was multiplied by the factor",
            "The factor multiplies the standard deviation, so the variance grows by its square.",
            "2.3",
        ): lambda d: _coverage(2, d.spring.factor**0.5),
        Mistake(
            "χ²min was not subtracted",
            "The region is set by the rise of χ² above each experiment's own minimum.",
            "2.6",
        ): lambda d: _coverage(len(d.spring.x), d.spring.factor),
    },
    hints=[
        "In each experiment, draw y about the true line, fit it, and ask whether χ² at the "
        "true parameters is within 1 of that experiment's minimum.",
        "The rise in χ² is δᵀU⁻¹δ, with δ the estimate minus the truth. U comes from the "
        "stated errors in both cases.",
        "Fit the exact points of the true line, with the stated errors. Then "
        "lsq.simulate(fit, n, sigma=...) draws with other errors, and fits with the stated "
        "ones. Count as section 2.6 does.",
    ],
)


# 8. Did Galileo measure from the right place?

GALILEO = datasets.galileo()
OFFSETS = np.linspace(-250, 150, 2001)
COLUMNS = np.sqrt(GALILEO.x - OFFSETS[:, None])  # √(h − h₀), with a row for each h₀
BEST_A = COLUMNS @ GALILEO.y / np.sum(COLUMNS**2, axis=1)
PROFILE = np.sum((GALILEO.y - BEST_A[:, None] * COLUMNS) ** 2, axis=1)  # χ², for errors of 1
BEST = PROFILE.argmin()
SLICE = np.sum((GALILEO.y - BEST_A[BEST] * COLUMNS) ** 2, axis=1)  # the same, with a held fixed


def _ramp(stream: Stream, d: Data) -> dict:
    sigma = stream.number("ramp", 30, 45, 1)
    return {"ramp": Data(h=GALILEO.x.copy(), d=GALILEO.y.copy(), sigma=sigma)}


def _interval(sigma: float, rise: float = 1, squares: Array = PROFILE) -> Array:
    """The two offsets at which χ² has risen by `rise`."""
    distance = np.sign(OFFSETS - OFFSETS[BEST]) * np.sqrt(abs(squares - squares[BEST])) / sigma
    return np.interp(np.sqrt(rise) * np.array([-1, 1]), distance, OFFSETS)


def _symmetric(sigma: float) -> Array:
    J = np.column_stack([COLUMNS[BEST], -BEST_A[BEST] / (2 * COLUMNS[BEST])]) / sigma
    return OFFSETS[BEST] + np.sqrt(np.linalg.inv(J.T @ J)[1, 1]) * np.array([-1, 1])


offset_interval = Number(
    data=_ramp,
    right=lambda d: _interval(d.ramp.sigma),
    within=0.5,
    points=2,
    mistakes={
        Mistake(
            "the interval is the estimate ± its error",
            "That comes from the ellipse. In a nonlinear model the contour reaches further on "
            "one side.",
            "2.7",
        ): lambda d: _symmetric(d.ramp.sigma),
        mistakes.OTHER_HELD_FIXED: lambda d: _interval(d.ramp.sigma, squares=SLICE),
        mistakes.FACTOR_TWO: [
            lambda d: _interval(d.ramp.sigma, 0.5),
            lambda d: _interval(d.ramp.sigma, 2),
        ],
        Mistake(
            "Δχ² = 2.30 for one parameter",
            "That level is for a region that holds two parameters at once. Here only one is "
            "reported.",
            "2.6",
        ): lambda d: _interval(d.ramp.sigma, 2.3),
        Mistake(
            "distances from the best h₀",
            "Those are the two asymmetric errors. The question asks for h₀ itself at each end.",
            "2.7",
        ): lambda d: _interval(d.ramp.sigma) - OFFSETS[BEST],
        Mistake(
            "the chapter's error was used",
            "This exercise assumes a larger one, ramp.sigma, and the interval grows with it.",
            "2.7",
        ): lambda d: _interval(np.asarray(GALILEO.sigma)[0]),
        Mistake(
            "the offset has the wrong sign", "The model has h − h₀ under the root.", "2.7"
        ): lambda d: -_interval(d.ramp.sigma)[::-1],
    },
    hints=[
        "For a fixed h₀ the model is linear in a, with the single column √(h − h₀).",
        "Step h₀ along a fine grid. At each step fit a again, and keep that fit's χ².",
        "Keep the values of h₀ whose χ² is within 1 of the lowest, and take the two ends.",
    ],
)

shared_offset = Written(points=2)
