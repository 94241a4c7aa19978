"""Problem set 3: polynomial fits."""

from itertools import combinations, count
from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike

from .. import datasets
from .._numerics.inputs import Array
from ..polynomial import fit_polynomial
from ..result import Fit
from .mistakes import (
    COVARIANCE_DROPPED,
    ERRORS_IGNORED,
    OTHER_HELD_FIXED,
    POLYFIT_WEIGHTS,
    RESCALED_ERRORS,
    REVERSED,
    VARIANCE_FOR_ERROR,
    WEIGHTS_NOT_SQUARED,
    Mistake,
)
from .questions import Data, Function, Number, Question, Share
from .stream import Stream

POLYFIT_TWICE = Mistake(
    "polyfit was given w = 1/σ², and its coefficients are in reverse order",
    "np.polyfit wants w = 1/σ, and it returns the highest power first.",
    "3.2",
)
POLYFIT_PLAIN = Mistake(
    "the errors were ignored, and the coefficients are in reverse order",
    "np.polyfit treats all points alike unless it is given w, and it returns the highest power "
    "first.",
    "3.2",
)
BOTH_FLAWS = Mistake(
    "both flaws are still there",
    "These are the report's own numbers: variances, rescaled by χ²/ndf.",
    "3.2",
)
SHIFT_SIGN = Mistake(
    "the origin was moved the wrong way",
    "The new variable is x − x₀, and the covariance of the new parameters is U₀₁ + x₀U₁₁.",
    "3.4",
)
CROSS_TERMS_ONCE = Mistake(
    "each cross term was counted once",
    "The double sum holds both Uⱼₖ and Uₖⱼ, which is where the 2 in 2xU₀₁ comes from.",
    "3.5",
)
ONLY_A_LINE = Mistake(
    "the formula for a straight line was used at every degree",
    "U₀₀ + 2xU₀₁ + x²U₁₁ is the case m = 2. A larger U brings higher powers of x with it.",
    "3.5",
)
BANDS_SUBTRACTED = Mistake(
    "one error was subtracted from the other",
    "That holds only if the two predictions are fully correlated. Write their difference as one "
    "linear combination of the parameters.",
    "3.5",
)
BANDS_ADDED = Mistake(
    "the two errors were added",
    "That is the worst case, in which the two predictions always err in opposite directions. "
    "Write their difference as one linear combination of the parameters.",
    "3.5",
)
PREDICTIONS_INDEPENDENT = Mistake(
    "two predictions from one fit were taken as independent",
    "They share the same estimates, so their errors do not add in quadrature. Write their "
    "difference as one linear combination of the parameters.",
    "3.5",
)
LOWEST_CHI2_WINS = Mistake(
    "the lowest χ² wins",
    "Another parameter can only lower χ²min, even when all that it follows is noise. A lower "
    "χ² does not by itself put a curve closer to the truth.",
    "3.6",
)
STOPPED_EARLY = Mistake(
    "the search stopped at the first small fall in χ²",
    "One power can be useless and the next one essential. Look further, and at the pulls.",
    "3.6",
)
PARAMETERS_FOR_DEGREE = Mistake(
    "parameters were counted in place of the degree, or a needless power was kept",
    "Degree d has d + 1 parameters. A power that is not needed still lowers χ²min by about 1.",
    "3.6",
)
POWER_MISSING = Mistake(
    "a power that is needed was left out",
    "Plot the pulls of this fit. They are large, and they follow a smooth curve.",
    "3.6",
)
SIGNS_KEPT = Mistake(
    "the misses were compared with their signs",
    "That asks which prediction is lower, which is the toss of a coin. The closer one has the "
    "smaller absolute miss.",
    "3.6",
)
LINE_WINS = Mistake(
    "the share of experiments that the line wins",
    "The question asks for the other share. Check which way your inequality points.",
    "3.6",
)
CALIBRATION_EXACT = Mistake(
    "the fitted line was taken as exact",
    "The reading is not the only uncertain thing: the line has an error band there too.",
    "3.5",
)
READING_EXACT = Mistake(
    "the new reading was taken as exact",
    "The band is the error of the line alone. A new measurement adds a variance of its own.",
    "3.5",
)
SLOPE_FORGOTTEN = Mistake(
    "the error is still one of y, not of x",
    "Check its units. The slope of the line converts a step in y into a step in x.",
    "2.3",
)

NEEDED = 9  # a fall in χ²min beyond this puts the new coefficient over three errors from zero
HEIGHTS = np.array([400.0, 700.0])


def make_data(stream: Stream) -> SimpleNamespace:
    """A spring's calibration, the profile of a rail, and Galileo's table."""
    spring = _draw_spring(stream)
    load = stream.number("unknown load", 6.5, 7.8, 2)
    reading = round(float(spring.true_theta[0] + spring.true_theta[1] * load), 1)
    galileo = datasets.galileo()
    return SimpleNamespace(
        spring=spring,
        rail=_draw_rail(stream),
        galileo=SimpleNamespace(x=galileo.x, y=galileo.y, sigma=galileo.sigma),
        target=stream.number("target", 7.5, 9.0, 1),
        reading=reading,
        reading_error=0.6,
        trial_errors=np.round(stream.uniform("trial errors", 6, 0.5, 2.0), 2),
    )


def _draw_spring(stream: Stream) -> Data:
    """Redraw until the points look straight, and wrong weights or rescaled errors would show."""
    x = np.arange(1.0, 9)
    truth = np.array([stream.number("length", 80, 150, 1), stream.number("stretch", 15, 30, 1)])
    sigma = np.round((0.3 + 0.4 * x) * stream.uniform("errors", len(x), 0.8, 1.2), 1)
    for attempt in count():
        y = stream.normal(f"noise {attempt}", truth[0] + truth[1] * x, sigma, 1)
        fits = [fit_polynomial(x, y, 1, sigma=sigma ** (power / 2)) for power in (2, 0, 1, 4)]
        scale = np.sqrt(fits[0].chi2 / fits[0].ndf)
        apart = all(abs(a.theta - b.theta).max() > 0.05 for a, b in combinations(fits, 2))
        spring = SimpleNamespace(x=x, y=y, sigma=sigma, true_theta=truth)
        straight = _falls(spring)[1:3].max() < 2.5
        if apart and straight and (0.72 < scale < 0.85 or 1.15 < scale < 1.4):
            break
    return spring


def _draw_rail(stream: Stream) -> Data:
    """A polynomial of degree 2, 3 or 4, for which the step just before the last gains little."""
    x, sigma = np.linspace(-0.9, 0.9, 10).round(1), np.full(10, 0.5)
    degree = int(stream.uniform("degree", 1, 2, 5)[0])
    Q, R = np.linalg.qr(np.vander(x, degree + 1, increasing=True))
    sizes = stream.uniform("shape", degree + 1, 4, 7)
    # LAPACK may flip any column of Q. It flips R's diagonal with it, so the product is fixed.
    sizes *= np.sign(stream.uniform("signs", degree + 1, -1, 1) * np.diag(R))
    sizes[degree - 1] = 0
    for attempt in count():
        y = stream.normal(f"rail noise {attempt}", Q @ sizes, sigma, 2)
        rail = SimpleNamespace(x=x, y=y, sigma=sigma)
        falls = _falls(rail)
        spare, needed = falls[degree:], np.delete(falls[:degree], degree - 2)
        if spare.max() < 2.5 and spare.sum() > 2 and falls[degree - 2] < 1 and needed.min() > 30:
            break
    return rail


def _falls(points: Data) -> Array:
    """How far χ²min falls on reaching degree 1, 2, …, N − 1."""
    Q = np.linalg.qr(np.vander(points.x, increasing=True) / points.sigma[:, None])[0]
    return (Q.T @ (points.y / points.sigma))[1:] ** 2


def _fit(points: Data, degree: int = 1, power: int = 2) -> Fit:
    """The fit with weights 1/σ to this power."""
    return fit_polynomial(points.x, points.y, degree, sigma=points.sigma ** (power / 2))


def _scale(fit: Fit) -> float:
    return float(np.sqrt(fit.chi2 / fit.ndf))


def _centre(points: Data, power: int = 2) -> float:
    return float(np.average(points.x, weights=points.sigma**-power))


def _band(x: ArrayLike, U: Array) -> Array:
    a = np.vander(np.asarray(x), len(U), increasing=True)
    return np.sqrt(np.sum(a @ U * a, axis=1))


def _diagonal(U: Array) -> Array:
    return np.diag(np.diag(U))


def _band_trials(data: Data) -> list[tuple]:
    x, at = np.arange(1.0, 7), np.array([-1.0, 0.5, 2.0, 4.5, 8.0])
    return [(at, fit_polynomial(x, x, d, sigma=data.trial_errors).cov) for d in (1, 2, 3)]


def _gain(data: Data, mistake: Mistake | None = None) -> list[float]:
    """The rise of Galileo's parabola between the two heights, and its error."""
    fit = _fit(data.galileo, 2)
    a = np.diff(np.vander(HEIGHTS, 3, increasing=True), axis=0)[0]
    variance = a @ fit.cov @ a
    errors = {
        None: np.sqrt(variance),
        PREDICTIONS_INDEPENDENT: np.hypot(*fit.band(HEIGHTS)),
        BANDS_SUBTRACTED: np.ptp(fit.band(HEIGHTS)),
        BANDS_ADDED: np.sum(fit.band(HEIGHTS)),
        COVARIANCE_DROPPED: np.sqrt(a @ _diagonal(fit.cov) @ a),
        VARIANCE_FOR_ERROR: variance,
        RESCALED_ERRORS: np.sqrt(variance) * _scale(fit),
    }
    return [a @ fit.theta, errors[mistake]]


def _degree(data: Data) -> int:
    return int(np.flatnonzero(_falls(data.rail) > NEEDED)[-1]) + 1


def _cubic_wins(data: Data) -> float:
    """The cubic misses by e + d, where e is the line's miss and d is independent of it.

    It wins if d and 2e + d differ in sign, and for two Gaussians that is a wedge of the plane.
    """
    line, cubic = (_fit(data.spring, degree).band(data.target) for degree in (1, 3))
    return float(np.arctan(2 * line / np.sqrt(cubic**2 - line**2)) / np.pi)


def _load(data: Data, mistake: Mistake | None = None) -> list[float]:
    """The load at which the line reaches the reading, and its error."""
    fit, own = _fit(data.spring), data.reading_error
    intercept, slope = fit.theta
    load = (data.reading - intercept) / slope
    total = np.hypot(own, fit.band(load))
    errors = {
        None: total / slope,
        COVARIANCE_DROPPED: np.hypot(own, _band([load], _diagonal(fit.cov))[0]) / slope,
        CALIBRATION_EXACT: own / slope,
        READING_EXACT: fit.band(load) / slope,
        SLOPE_FORGOTTEN: total,
        VARIANCE_FOR_ERROR: (total / slope) ** 2,
    }
    return [load, errors[mistake]]


QUESTIONS: list[Question] = [
    Number(
        "spring_theta",
        lambda d: _fit(d.spring).theta,
        hints=[
            "A straight line is a polynomial of degree 1. Each point has the weight 1/σ².",
            "Section 3.2 does this fit in four ways. If you use np.polyfit, look at what its w "
            "means, and at the order of its result.",
        ],
        mistakes={
            ERRORS_IGNORED: lambda d: _fit(d.spring, power=0).theta,
            WEIGHTS_NOT_SQUARED: lambda d: _fit(d.spring, power=1).theta,
            POLYFIT_WEIGHTS: lambda d: _fit(d.spring, power=4).theta,
            REVERSED: lambda d: _fit(d.spring).theta[::-1],
            POLYFIT_TWICE: lambda d: _fit(d.spring, power=4).theta[::-1],
            POLYFIT_PLAIN: lambda d: _fit(d.spring, power=0).theta[::-1],
        },
        rtol=0,
        atol=0.01,
    ),
    Number(
        "pivot",
        lambda d: _centre(d.spring),
        hints=[
            "The height of the line at x₀ is θ₀ + θ₁x₀. What is its covariance with θ₁?",
            "Set U₀₁ + x₀U₁₁ to zero. Or take the mean of the loads with the weights of the fit.",
        ],
        mistakes={
            ERRORS_IGNORED: lambda d: _centre(d.spring, 0),
            WEIGHTS_NOT_SQUARED: lambda d: _centre(d.spring, 1),
            SHIFT_SIGN: lambda d: -_centre(d.spring),
        },
    ),
    Number(
        "spring_errors",
        lambda d: _fit(d.spring).errors,
        hints=[
            "Run the report's code again with every σ doubled. What should happen to the errors, "
            "and what does?",
            "There are two flaws. One is an argument that curve_fit was not given.",
            "The other is in the last line: what stands on the diagonal of a covariance matrix?",
        ],
        mistakes={
            RESCALED_ERRORS: lambda d: _fit(d.spring).errors * _scale(_fit(d.spring)),
            VARIANCE_FOR_ERROR: lambda d: _fit(d.spring).errors ** 2,
            BOTH_FLAWS: lambda d: (_fit(d.spring).errors * _scale(_fit(d.spring))) ** 2,
            OTHER_HELD_FIXED: lambda d: np.diag(np.linalg.inv(_fit(d.spring).cov)) ** -0.5,
            REVERSED: lambda d: _fit(d.spring).errors[::-1],
        },
    ),
    Function(
        "error_band",
        _band,
        hints=[
            "At one x, the prediction is a·θ̂ with a = (1, x, x², …). The size of U tells you how "
            "many powers there are.",
            "The variance of a·θ̂ is aᵀUa, with the whole of U.",
            "Loop over x, with a = value ** np.arange(len(U)), and take a square root at the end.",
        ],
        mistakes={
            COVARIANCE_DROPPED: lambda x, U: _band(x, _diagonal(U)),
            CROSS_TERMS_ONCE: lambda x, U: _band(x, np.triu(U)),
            VARIANCE_FOR_ERROR: lambda x, U: _band(x, U) ** 2,
            REVERSED: lambda x, U: _band(x, U[::-1, ::-1]),
            ONLY_A_LINE: lambda x, U: _band(x, U[:2, :2]),
        },
        trials=_band_trials,
    ),
    Number(
        "extra_distance",
        _gain,
        hints=[
            "Write λ(700) − λ(400) in terms of θ₀, θ₁ and θ₂. One of them drops out.",
            "The difference is a·θ̂ for one vector a, so its variance is aᵀUa.",
        ],
        mistakes={
            PREDICTIONS_INDEPENDENT: lambda d: _gain(d, PREDICTIONS_INDEPENDENT),
            BANDS_SUBTRACTED: lambda d: _gain(d, BANDS_SUBTRACTED),
            BANDS_ADDED: lambda d: _gain(d, BANDS_ADDED),
            COVARIANCE_DROPPED: lambda d: _gain(d, COVARIANCE_DROPPED),
            VARIANCE_FOR_ERROR: lambda d: _gain(d, VARIANCE_FOR_ERROR),
            RESCALED_ERRORS: lambda d: _gain(d, RESCALED_ERRORS),
        },
    ),
    Number(
        "rail_degree",
        _degree,
        hints=[
            "Print χ²min for every degree, and how far it falls at each step.",
            "A power that is not needed lowers χ²min by 1 on average, and hardly ever by 9.",
            "Find the last step that is far too large to be chance. Then check the pulls there.",
        ],
        mistakes={
            LOWEST_CHI2_WINS: lambda d: len(d.rail.x) - 1,
            STOPPED_EARLY: lambda d: int(np.argmax(_falls(d.rail) < NEEDED)),
            PARAMETERS_FOR_DEGREE: lambda d: _degree(d) + 1,
            POWER_MISSING: lambda d: _degree(d) - 1,
        },
        rtol=0,
        atol=0.1,
    ),
    Share(
        "cubic_wins",
        _cubic_wins,
        hints=[
            "One experiment is y = rng.normal(true lengths, sigma). Fit that same y twice.",
            "Compare each fit's prediction at the target with the true length there, and count "
            "the experiments in which the cubic's miss is smaller in size.",
            "To do without a loop: the estimates of many experiments, one in each row of Y, are "
            "Y @ fit.B.T.",
        ],
        mistakes={
            LOWEST_CHI2_WINS: lambda d: 1.0,
            LINE_WINS: lambda d: 1 - _cubic_wins(d),
            SIGNS_KEPT: lambda d: 0.5,
        },
        rtol=0,
        atol=0.025,
        points=2,
    ),
    Number(
        "unknown_load",
        _load,
        hints=[
            "Solve reading = θ₀ + θ₁x for x. Three uncertain numbers go in, and two of them are "
            "correlated.",
            "Differentiate x with respect to the reading, θ₀ and θ₁. Each derivative has a "
            "factor 1/θ₁.",
            "Take out that factor, and the terms in U are the variance of the line at your x.",
        ],
        mistakes={
            COVARIANCE_DROPPED: lambda d: _load(d, COVARIANCE_DROPPED),
            CALIBRATION_EXACT: lambda d: _load(d, CALIBRATION_EXACT),
            READING_EXACT: lambda d: _load(d, READING_EXACT),
            SLOPE_FORGOTTEN: lambda d: _load(d, SLOPE_FORGOTTEN),
            VARIANCE_FOR_ERROR: lambda d: _load(d, VARIANCE_FOR_ERROR),
        },
        points=2,
    ),
]
