"""Problem set 3: polynomial fits.

Data are drawn again until wrong methods give clearly different answers. Handed-in notebooks
depend on every draw and on every test of one: to change either, add an edition.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from lsq_teach import datasets
from lsq_teach.checks import Data, Function, Mistake, Number, Share, Stream, Written, mistakes
from lsq_teach.checks.helpers import apart, attempts, diagonal, powers

Array = np.ndarray


def _fit(points: Data, degree: int = 1, power: int = 2) -> Data:
    """The fit with weights 1/σ**power. Its `scale` is √(χ²/ndf)."""
    A, weights = powers(points.x, degree), points.sigma**-power
    U = np.linalg.inv(A.T * weights @ A)
    B = U @ A.T * weights
    theta = B @ points.y
    scale = np.sqrt(weights @ (points.y - A @ theta) ** 2 / (len(A) - degree - 1))
    return Data(theta=theta, U=U, B=B, errors=np.sqrt(U.diagonal()), scale=scale)


def _falls(points: Data) -> Array:
    """How far χ²min falls on reaching degree 1, 2, …, N − 1."""
    Q = np.linalg.qr(np.vander(points.x, increasing=True) / points.sigma[:, None])[0]
    return (Q.T @ (points.y / points.sigma))[1:] ** 2


def _band(x: ArrayLike, U: Array) -> Array:
    a = powers(x, len(U) - 1)
    return np.sqrt(np.sum(a @ U * a, axis=1))


# 1. Calibrate a spring

UNKNOWN_LOADS = 6.5, 7.8  # the range of the load in exercise 8


def _springs(stream: Stream) -> Iterator[Data]:
    """Points that look straight, and on which wrong weights or rescaled errors would show."""
    x = np.arange(1.0, 9)
    truth = np.array([stream.number("length", 80, 150, 1), stream.number("stretch", 15, 30, 1)])
    sigma = np.round((0.3 + 0.4 * x) * stream.uniform("errors", len(x), 0.8, 1.2), 1)
    for attempt in attempts():
        y = stream.normal(f"noise {attempt}", truth[0] + truth[1] * x, sigma, 1)
        spring = Data(x=x, y=y, sigma=sigma, true_theta=truth)
        scale = _fit(spring).scale
        if (
            (0.72 < scale < 0.85 or 1.15 < scale < 1.4)
            and _falls(spring)[1:3].max() < 2.5
            and apart([_fit(spring, power=power).theta for power in (2, 0, 1, 4)], 0.05)
        ):
            yield spring


def _more_slips_would_show(spring: Data) -> bool:
    """The true line in exercise 8, polyfit with w = σ, and curve_fit with no sigma."""
    fit, plain = _fit(spring), _fit(spring, power=0)
    shifts = powers(UNKNOWN_LOADS, 1) @ (fit.theta - spring.true_theta) / fit.theta[1]
    return (
        (shifts.min() > 0.04 or shifts.max() < -0.04)
        and apart([fit.theta, _fit(spring, power=-2).theta], 0.05)
        and apart([fit.errors, plain.errors * plain.scale], fraction=0.04)
    )


spring_theta = Number(
    data=lambda stream, d: {"spring": next(filter(_more_slips_would_show, _springs(stream)))},
    right=lambda d: _fit(d.spring).theta,
    within=0.01,
    mistakes={
        mistakes.ERRORS_IGNORED: lambda d: _fit(d.spring, power=0).theta,
        mistakes.WEIGHTS_NOT_SQUARED: lambda d: _fit(d.spring, power=1).theta,
        mistakes.POLYFIT_WEIGHTS.citing("3.2"): lambda d: _fit(d.spring, power=4).theta,
        mistakes.REVERSED: lambda d: _fit(d.spring).theta[::-1],
        Mistake(
            "polyfit was given w = σ",
            "That makes the poorest points count most. Its w is 1/σ, unlike the sigma of "
            "curve_fit.",
            "3.2",
        ): [
            lambda d: _fit(d.spring, power=-2).theta,
            lambda d: _fit(d.spring, power=-2).theta[::-1],
        ],
        Mistake(
            "polyfit was given w = 1/σ², and its coefficients are in reverse order",
            "np.polyfit wants w = 1/σ, and it returns the highest power first.",
            "3.2",
        ): lambda d: _fit(d.spring, power=4).theta[::-1],
        Mistake(
            "the errors were ignored, and the coefficients are in reverse order",
            "np.polyfit treats all points alike unless it is given w, and it returns the highest "
            "power first.",
            "3.2",
        ): lambda d: _fit(d.spring, power=0).theta[::-1],
    },
    hints=[
        "A straight line is a polynomial of degree 1. Each point has the weight 1/σ².",
        "Section 3.2 does this fit in four ways. If you use np.polyfit, look at what its w "
        "means, and at the order of its result.",
    ],
    earlier={1: {"data": lambda stream, d: {"spring": next(_springs(stream))}}},
)


# 2. Find the pivot


def _centre(d: Data, power: int = 2) -> float:
    return float(np.average(d.spring.x, weights=d.spring.sigma**-power))


pivot = Number(
    right=_centre,
    within="1%",
    mistakes={
        mistakes.ERRORS_IGNORED: partial(_centre, power=0),
        mistakes.WEIGHTS_NOT_SQUARED: partial(_centre, power=1),
        mistakes.POLYFIT_WEIGHTS.citing("3.2"): partial(_centre, power=4),
        Mistake(
            "the origin was moved the wrong way",
            "The new variable is x − x₀, and the covariance of the new parameters is U₀₁ + x₀U₁₁.",
            "3.4",
        ): lambda d: -_centre(d),
        Mistake(
            "U₀₁ was divided by the variance of the intercept",
            "Check the units: x₀ is a load. If U came from np.polyfit, its slope comes first.",
            "3.4",
        ): lambda d: -_fit(d.spring).U[0, 1] / _fit(d.spring).U[0, 0],
    },
    hints=[
        "The height of the line at x₀ is θ₀ + θ₁x₀. What is its covariance with θ₁?",
        "Set U₀₁ + x₀U₁₁ to zero. Or take the mean of the loads with the weights of the fit.",
    ],
)


# 3. Repair a report


def _rescaled_errors(d: Data, power: int = 2) -> Array:
    fit = _fit(d.spring, power=power)
    return fit.errors * fit.scale


spring_errors = Number(
    right=lambda d: _fit(d.spring).errors,
    within="1%",
    mistakes={
        mistakes.RESCALED_ERRORS: _rescaled_errors,
        mistakes.VARIANCE_FOR_ERROR: lambda d: _fit(d.spring).errors ** 2,
        Mistake(
            "both flaws are still there",
            "These are the report's own numbers: variances, rescaled by χ²/ndf.",
            "3.2",
        ): lambda d: _rescaled_errors(d) ** 2,
        Mistake(
            "curve_fit was given no sigma",
            "It then treats all points alike, and knows nothing of their errors. The report was "
            "right to pass sigma.",
            "3.2",
        ): [partial(_rescaled_errors, power=0), lambda d: _fit(d.spring, power=0).errors],
        mistakes.POLYFIT_WEIGHTS.citing("3.2"): [
            partial(_rescaled_errors, power=4),
            lambda d: _fit(d.spring, power=4).errors,
        ],
        mistakes.OTHER_HELD_FIXED: lambda d: np.diag(np.linalg.inv(_fit(d.spring).U)) ** -0.5,
        mistakes.REVERSED: lambda d: _fit(d.spring).errors[::-1],
    },
    hints=[
        "Run the report's code again with every σ doubled. What should happen to the errors, "
        "and what does?",
        "There are two flaws. One is an argument that curve_fit was not given.",
        "The other is in the last line: what stands on the diagonal of a covariance matrix?",
    ],
)


# 4. An error band for any degree


def _band_trials(d: Data) -> list[tuple]:
    x, at = np.arange(1.0, 7), np.array([-1.0, 0.5, 2.0, 4.5, 8.0])
    return [(at, _fit(Data(x=x, y=x, sigma=d.trial_errors), degree).U) for degree in (1, 2, 3)]


CROSS_TERMS_ONCE = Mistake(
    "each cross term was counted once",
    "The double sum holds both Uⱼₖ and Uₖⱼ, which is where the 2 in 2xU₀₁ comes from.",
    "3.5",
)

error_band = Function(
    data=lambda stream, d: {"trial_errors": stream.uniform("trial errors", 6, 0.5, 2.0).round(2)},
    trials=_band_trials,
    right=_band,
    mistakes={
        mistakes.COVARIANCE_DROPPED: lambda x, U: _band(x, diagonal(U)),
        mistakes.VARIANCE_FOR_ERROR: lambda x, U: _band(x, U) ** 2,
        mistakes.REVERSED: lambda x, U: _band(x, U[::-1, ::-1]),
        CROSS_TERMS_ONCE: lambda x, U: _band(x, np.triu(U)),
        Mistake(
            "the formula for a straight line was used at every degree",
            "U₀₀ + 2xU₀₁ + x²U₁₁ is the case m = 2. A larger U brings higher powers of x with it.",
            "3.5",
        ): lambda x, U: _band(x, U[:2, :2]),
        Mistake(
            "U⁻¹ in the variance of the curve",
            "The inverse belongs in χ². The variance of a·θ̂ has U itself between the two a.",
            "3.5",
        ): lambda x, U: _band(x, np.linalg.inv(U)),
    },
    hints=[
        "At one x, the prediction is a·θ̂ with a = (1, x, x², …). The size of U tells you "
        "how many powers there are.",
        "The variance of a·θ̂ is aᵀUa, with the whole of U.",
        "Loop over x, with a = value ** np.arange(len(U)), and take a square root at the end.",
    ],
)


# 5. How much further does Galileo's ball fly?


TABLE = datasets.galileo()
GALILEO = Data(x=TABLE.x, y=TABLE.y, sigma=TABLE.sigma)
PARABOLA = _fit(GALILEO, 2)


@cache
def _rise_errors(*heights: float) -> dict[str, float]:
    """The error of the parabola's rise between two heights, by the right method and by others."""
    fit, (low, high) = PARABOLA, powers(heights, 2)
    bands, a = _band(heights, fit.U), high - low
    step = powers(heights[1] - heights[0], 2)[0]
    error = np.sqrt(a @ fit.U @ a)
    return {
        "right": error,
        "variance": error**2,
        "rescaled": error * fit.scale,
        "diagonal": np.sqrt(a @ diagonal(fit.U) @ a),
        "quadrature": np.hypot(*bands),
        "subtracted": np.ptp(bands),
        "added": bands.sum(),
        "sum": np.sqrt((high + low) @ fit.U @ (high + low)),
        "cross term once": np.sqrt(bands @ bands - low @ fit.U @ high),
        "band at the step": np.sqrt(step @ fit.U @ step),
        "two points": np.sqrt(2) * GALILEO.sigma[0],
    }


def _galileo(heights: Array) -> dict:
    return {"galileo": GALILEO, "heights": heights}


def _own_heights(stream: Stream, d: Data) -> dict:
    """Both are in the upper half, where the parabola's slope is far from that of a line."""
    low, high = stream.number("low", 600, 700, -1), stream.number("high", 800, 900, -1)
    return _galileo(np.array([low, high]))


def _extra(method: str) -> Callable[[Data], list[float]]:
    return lambda d: [
        np.ptp(powers(d.heights, 2) @ PARABOLA.theta),
        _rise_errors(*d.heights)[method],
    ]


extra_distance = Number(
    data=_own_heights,
    right=_extra("right"),
    within="1%",
    mistakes={
        mistakes.PREDICTIONS_INDEPENDENT: _extra("quadrature"),
        mistakes.COVARIANCE_DROPPED: _extra("diagonal"),
        mistakes.VARIANCE_FOR_ERROR: _extra("variance"),
        mistakes.RESCALED_ERRORS: _extra("rescaled"),
        Mistake(
            "one error was subtracted from the other",
            "That holds only if the two predictions are fully correlated. Write their difference "
            "as one linear combination of the parameters.",
            "3.5",
        ): _extra("subtracted"),
        Mistake(
            "the two errors were added",
            "That is the worst case, in which the two predictions always err in opposite "
            "directions. Write their difference as one linear combination of the parameters.",
            "3.5",
        ): _extra("added"),
        Mistake(
            "the covariance of the two predictions has the wrong factor",
            "The variance of a difference is the sum of the two variances, minus twice their "
            "covariance.",
            "3.5",
        ): [_extra("sum"), _extra("cross term once")],
        Mistake(
            "the band at the difference of the heights",
            "The curve is not a line through the origin, so a difference of two predictions is "
            "not the prediction at the difference.",
            "3.5",
        ): _extra("band at the step"),
        Mistake(
            "the errors of two single measurements",
            "The two distances are not measured. They are read from the fit, so their errors "
            "come from U.",
            "3.5",
        ): _extra("two points"),
    },
    hints=[
        "Write λ at the greater height minus λ at the lesser in terms of θ₀, θ₁ and θ₂. One "
        "of them drops out.",
        "The difference is a·θ̂ for one vector a, so its variance is aᵀUa.",
    ],
    earlier={1: {"data": lambda stream, d: _galileo(np.array([400.0, 700.0]))}},
)


# 6. The shape of a rail

NEEDED = 9  # a fall in χ²min beyond this puts the new coefficient over three errors from zero


def _degree(rail: Data) -> int:
    return int(np.flatnonzero(_falls(rail) > NEEDED)[-1]) + 1


def _rails(stream: Stream, sizes: Array, error: float) -> Iterator[Data]:
    """A polynomial to which each power adds a shape of one of these sizes, but the last but one."""
    x, sigma, degree = np.linspace(-0.9, 0.9, 10).round(1), np.full(10, error), len(sizes) - 1
    Q, R = np.linalg.qr(powers(x, degree))
    # LAPACK may flip any column of Q. It flips R's diagonal with it, so the product is fixed.
    sizes = sizes * np.sign(stream.uniform("signs", degree + 1, -1, 1) * np.diag(R))
    sizes[degree - 1] = 0
    for attempt in attempts():
        rail = Data(x=x, y=stream.normal(f"rail noise {attempt}", Q @ sizes, sigma, 2), sigma=sigma)
        falls = _falls(rail)
        spare, needed = falls[degree:], np.delete(falls[:degree], degree - 2)
        if spare.max() < 2.5 and spare.sum() > 2 and falls[degree - 2] < 1 and needed.min() > 30:
            yield rail


def _sizes(stream: Stream, lowest_degree: int) -> Array:
    degree = int(stream.uniform("degree", 1, lowest_degree, lowest_degree + 3)[0])
    return stream.uniform("shape", degree + 1, 4, 7)


def _only_the_rule_gives_the_degree(rail: Data) -> bool:
    """Not the largest fall, the last fall above 1, or the χ²/ndf that is lowest or nearest 1."""
    falls, degree = _falls(rail), _degree(rail)
    per_ndf = np.cumsum(falls[::-1])[::-1] / np.arange(len(falls), 0, -1)
    rivals = falls.argmax() + 1, per_ndf.argmin(), abs(per_ndf - 1).argmin()
    return degree not in rivals and falls[degree:].max() > 1 and per_ndf[degree] < 1.5


def _rail(stream: Stream, d: Data) -> dict:
    rails = _rails(stream, 8 * np.sort(_sizes(stream, 3))[::-1], error=4.0)
    return {"rail": next(filter(_only_the_rule_gives_the_degree, rails))}


def _too_high(d: Data, by: int) -> int:
    return min(_degree(d.rail) + by, len(d.rail.x) - 1)


rail_degree = Number(
    data=_rail,
    right=lambda d: _degree(d.rail),
    within=0,
    mistakes={
        mistakes.LOWEST_CHI2: lambda d: len(d.rail.x) - 1,
        Mistake(
            "a needless power was kept",
            "A power that is not needed still lowers χ²min by about 1, provided that χ² is "
            "worked out with the errors.",
            "3.6",
        ): [partial(_too_high, by=by) for by in range(1, 7)],
        mistakes.PARAMETERS_FOR_DEGREE: partial(_too_high, by=1),
        Mistake(
            "the search stopped at the first small fall in χ²",
            "One power can be useless and the next one essential. Look further, and at the pulls.",
            "3.6",
        ): lambda d: int(np.argmax(_falls(d.rail) < NEEDED)),
        Mistake(
            "the largest fall in χ² was taken",
            "A later power can gain less, and still far more than chance would give.",
            "3.6",
        ): lambda d: int(_falls(d.rail).argmax()) + 1,
        Mistake(
            "a power that is needed was left out",
            "Plot the pulls of this fit. They are large, and they follow a smooth curve.",
            "3.6",
        ): lambda d: _degree(d.rail) - 1,
    },
    hints=[
        "Print χ²min for every degree, and how far it falls at each step.",
        "A power that is not needed lowers χ²min by 1 on average, and hardly ever by 9.",
        "Find the last step that is far too large to be chance. Then check the pulls there.",
    ],
    earlier={1: {"data": lambda stream, d: {"rail": next(_rails(stream, _sizes(stream, 2), 0.5))}}},
)


# 7. How often does a cubic beat the line?


def _misses(d: Data, power: int = 2) -> list[Array]:
    """What one σ of noise in each length adds to the line's predictions, and to the cubic's."""
    return [powers(d.targets, k) @ _fit(d.spring, k, power).B * d.spring.sigma for k in (1, 3)]


def _wins(line: Array, cubic: Array) -> Array:
    """The cubic wins if the sum and the difference of the two misses have the same sign.

    For two Gaussians, the chance of that depends only on their correlation.
    """
    total, difference = line + cubic, line - cubic
    sizes = np.linalg.norm(total, axis=1) * np.linalg.norm(difference, axis=1)
    return np.arccos(-np.sum(total * difference, axis=1) / sizes) / np.pi


def _wins_on_separate_draws(d: Data) -> Array:
    line, cubic = _misses(d)
    return _wins(np.hstack([line, 0 * line]), np.hstack([0 * cubic, cubic]))


def _wins_against_a_measurement(d: Data) -> Array:
    return _wins(*(np.hstack([miss, np.diag(d.spring.sigma[[0, -1]])]) for miss in _misses(d)))


WRONG_CONTEST = {
    mistakes.LOWEST_CHI2: lambda d: np.ones(len(d.targets)),
    Mistake(
        "the share of experiments that the line wins",
        "The question asks for the other share. Check which way your inequality points.",
        "3.6",
    ): lambda d: 1 - _wins(*_misses(d)),
    Mistake(
        "the misses were compared with their signs",
        "That asks which prediction is lower, which is the toss of a coin. The closer one "
        "has the smaller absolute miss.",
        "3.6",
    ): lambda d: np.full(len(d.targets), 0.5),
}


def _one_target(stream: Stream, d: Data) -> dict:
    target = stream.number("target", 7.5, 9.0, 1)
    return {"target": target, "targets": np.array([target])}


cubic_wins = Share(
    data=lambda stream, d: {"targets": np.array([1.0, 9.0])},
    right=lambda d: _wins(*_misses(d)),
    within=0.01,
    points=2,
    mistakes={
        **WRONG_CONTEST,
        mistakes.ERRORS_IGNORED: lambda d: _wins(*_misses(d, 0)),
        mistakes.WEIGHTS_NOT_SQUARED: lambda d: _wins(*_misses(d, 1)),
        mistakes.POLYFIT_WEIGHTS.citing("3.2"): lambda d: _wins(*_misses(d, 4)),
        Mistake(
            "the line and the cubic were fitted to different draws",
            "One experiment gives one set of lengths. Fitted to the same ones, the two tend to "
            "miss on the same side.",
            "3.6",
        ): _wins_on_separate_draws,
        Mistake(
            "every length was drawn with the same error",
            "Each load has its own σ, in the simulated noise as well as in the fit.",
            "3.2",
        ): lambda d: _wins(*(miss / d.spring.sigma for miss in _misses(d))),
        Mistake(
            "the predictions were compared with a new measurement",
            "The true length lies exactly on the true line, with no noise added.",
            "3.5",
        ): _wins_against_a_measurement,
    },
    hints=[
        "One experiment is y = rng.normal(true lengths, sigma). Fit that same y twice.",
        "At a load, compare each fit's prediction with the true length, and count the "
        "experiments in which the cubic's miss is smaller in size.",
        "To do without a loop: the estimates of many experiments, one in each row of Y, are "
        "Y @ fit.B.T.",
    ],
    earlier={1: {"data": _one_target, "within": 0.025, "mistakes": WRONG_CONTEST}},
)


# 8. Weigh something


def _reading(stream: Stream, d: Data) -> dict:
    load, (length, stretch) = stream.number("unknown load", *UNKNOWN_LOADS, 2), d.spring.true_theta
    return {"reading": round(float(length + stretch * load), 1), "reading_error": 0.6}


def _load(
    d: Data,
    *,
    theta: Array | None = None,
    change: Callable = np.asarray,
    combine: Callable = np.hypot,
) -> Array:
    """The load and its error. `change` alters U, and `combine` joins the two errors in mm."""
    fit = _fit(d.spring)
    intercept, slope = fit.theta if theta is None else theta
    load = (d.reading - intercept) / slope
    return np.array([load, combine(d.reading_error, _band(load, change(fit.U))[0]) / slope])


unknown_load = Number(
    data=_reading,
    right=_load,
    within=[0.01, "1%"],
    points=2,
    mistakes={
        Mistake(
            "the true line was used",
            "An experimenter does not know it. The load and its error must come from the "
            "calibration.",
            "3.5",
        ): lambda d: _load(d, theta=d.spring.true_theta),
        mistakes.COVARIANCE_DROPPED: partial(_load, change=diagonal),
        CROSS_TERMS_ONCE: partial(_load, change=np.triu),
        Mistake(
            "the cross term has the wrong sign",
            "The load falls when either θ₀ or θ₁ rises, so those two derivatives have the same "
            "sign.",
            "3.5",
        ): partial(_load, change=lambda U: U * [[1, -1], [-1, 1]]),
        mistakes.RESCALED_ERRORS: lambda d: _load(
            d, change=lambda U: U * _fit(d.spring).scale ** 2
        ),
        mistakes.ERRORS_ADDED: partial(_load, combine=np.add),
        Mistake(
            "the fitted line was taken as exact",
            "The reading is not the only uncertain thing: the line has an error band there too.",
            "3.5",
        ): partial(_load, combine=lambda own, band: own),
        Mistake(
            "the new reading was taken as exact",
            "The band is the error of the line alone. A new measurement adds a variance of its "
            "own.",
            "3.5",
        ): partial(_load, combine=lambda own, band: band),
        Mistake(
            "the error is still one of y, not of x",
            "Check its units. The slope of the line converts a step in y into a step in x.",
            "2.3",
        ): lambda d: _load(d) * [1, _fit(d.spring).theta[1]],
        mistakes.VARIANCE_FOR_ERROR: lambda d: _load(d) ** [1, 2],
    },
    hints=[
        "Solve reading = θ₀ + θ₁x for x. Three uncertain numbers go in, and two of them are "
        "correlated.",
        "Differentiate x with respect to the reading, θ₀ and θ₁. Each derivative has a "
        "factor 1/θ₁.",
        "Take out that factor, and the terms in U are the variance of the line at your x.",
    ],
    earlier={1: {"within": "1%"}},
)

choose_the_loads = Written(points=2)
