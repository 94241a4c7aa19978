"""Problem set 4: goodness of fit."""

from collections.abc import Callable
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import chdtr, chdtrc, chdtri, chndtr, gammaln

from .._numerics.inputs import Array
from ..datasets import galileo
from .mistakes import CDF_FOR_P, CORRELATIONS_IGNORED, NDF_IS_N, VARIANCE_FOR_ERROR, Mistake
from .questions import Choice, Data, Function, Number, Question, Share
from .stream import Stream

NDF_IS_N_MINUS_1 = Mistake(
    "ndf = N − 1",
    "That is right for one parameter. Count all the fitted parameters, the constant included.",
    "4.2",
)
DENSITY_FOR_P = Mistake(
    "the density in place of the P-value",
    "The pdf gives the height of the curve at χ²min. The P-value is the area to the right of it.",
    "4.3",
)
REDUCED_IN_P = Mistake(
    "χ²/ndf in the P-value",
    "It is χ²min itself that follows the χ² distribution. Do not divide it by ndf first.",
    "4.3",
)
V_NOT_INVERTED = Mistake(
    "V in place of its inverse",
    "A large error must make a residual count for less. χ² has V⁻¹ between the residuals.",
    "1.4",
)
JUDGED_BY_RATIO = Mistake(
    "the fit was judged by χ²/ndf",
    "How far this ratio may stray from 1 depends on ndf. The P-value allows for that.",
    "4.3",
)
JUDGED_BY_CHI2 = Mistake(
    "the fit was judged by χ² alone",
    "χ²min grows with the number of points even if all is well. Set it against its ndf.",
    "4.2",
)
JUDGED_BY_ERROR = Mistake(
    "the fit was judged by the error of its result",
    "The error comes from the curvature of χ². The goodness of fit comes from its height.",
    "4.4",
)
NOT_BINOMIAL = Mistake(
    "the factor 1 − P was left out",
    "An error of √k on a count holds only for rare outcomes. Out of a fixed number of "
    "experiments, the count is binomial.",
    "4.1",
)
FALLS_AS_ONE_OVER_K = Mistake(
    "an error that falls as 1/K",
    "The variance of a share of K experiments falls as 1/K. Its error is the square root of that.",
    "4.1",
)
TARGET_NOT_SQUARED = Mistake(
    "the variance of the share was set equal to the target",
    "The target is an error, so it is the square root of the variance that must equal it.",
    "4.1",
)
TWO_PARAMETERS = Mistake(
    "ndf = N − 2",
    "That is right for a line with an intercept. Count the parameters that this law leaves free.",
    "4.2",
)
SCALES_AS_ONE_OVER_SIGMA = Mistake(
    "χ² scaled as 1/σ",
    "Every term of χ² is divided by σ², so halving the errors multiplies χ² by four.",
    "4.5",
)
SCATTER_FOR_LIMIT = Mistake(
    "σ was chosen to make χ² = ndf",
    "That is the estimate of σ from the scatter. A smaller σ can still pass the test.",
    "4.6",
)
CIRCULAR = Mistake(
    "σ was taken from the scatter that it is meant to test",
    "That makes χ² equal to ndf whatever the data. A test needs errors that are known beforehand.",
    "4.6",
)
FIT_NOT_WEIGHTED = Mistake(
    "the known errors are in χ², but not in the fit",
    "An unweighted line does not minimise this χ², so the value that you tested is not χ²min. "
    "Fit again, with weights.",
    "3.2",
)
DRAWN_FROM_THE_FIT = Mistake(
    "the experiments were drawn from the fitted model",
    "Then the model is right, and you count false alarms. Draw the data from the true curve.",
    "4.4",
)
PASSES_COUNTED = Mistake(
    "the experiments that pass were counted",
    "A model is rejected when P is small, which is when χ²min is large.",
    "4.3",
)
WHOLE_LINE_TESTED = Mistake(
    "the P-value of the line's whole χ²min",
    "That test looks in all N − m directions, and the noise in the others hides the bend. "
    "Test the fall in χ²min alone.",
    "4.2",
)
WHOLE_PARABOLA_TESTED = Mistake(
    "the P-value of the parabola's χ²min",
    "That says whether the parabola fits, not whether it is needed. Test the fall in χ²min.",
    "4.2",
)
NDF_OF_THE_FIT = Mistake(  # both slips give nearly 1, so no check can tell them apart
    "the fall in χ² was given the ndf of a whole fit, or the cdf was used",
    "Either gives a value near 1. Count only the directions that the parabola can absorb and the "
    "line cannot, and take the area to the right.",
    "4.2",
)
NDF_IS_M = Mistake(
    "the fall in χ² was given a degree of freedom for every parameter",
    "Both fits absorb the directions of the intercept and the slope, so those cancel.",
    "4.2",
)
NDF_IS_TWO = Mistake(
    "the fall in χ² was given two degrees of freedom",
    "Neither the degree nor the number of fits sets its ndf. Count the directions that the "
    "parabola can absorb and the line cannot.",
    "4.2",
)
ONE_TAIL = Mistake(
    "only a bend in one direction was counted",
    "The fall is a square. A chance bend to the other side lowers χ²min just as much.",
    "3.6",
)

LEVEL = 0.05  # a fit is rejected if its P-value is below this
GROUPS = "ABCD"


def _chi2(data: Data, degree: int = 1, weighted: bool = True) -> float:
    """χ² of a polynomial, fitted with or without its weights."""
    A = np.vander(data.x - data.x.mean(), degree + 1)
    w = 1 / data.sigma if weighted else np.ones(len(A))
    theta = np.linalg.lstsq(A * w[:, None], data.y * w)[0]
    return float(np.sum(((data.y - A @ theta) / data.sigma) ** 2))


def _density(chi2: float, ndf: int) -> float:
    return float(np.exp((ndf / 2 - 1) * np.log(chi2 / 2) - chi2 / 2 - gammaln(ndf / 2)) / 2)


# Each turns χ², N and m into what a student would take for (ndf, P).
Tail = Callable[[float, int, int], tuple[int, float]]
WRONG_TAILS: dict[Mistake, Tail] = {
    NDF_IS_N: lambda chi2, N, m: (N, chdtrc(N, chi2)),
    NDF_IS_N_MINUS_1: lambda chi2, N, m: (N - 1, chdtrc(N - 1, chi2)),
    CDF_FOR_P: lambda chi2, N, m: (N - m, chdtr(N - m, chi2)),
    DENSITY_FOR_P: lambda chi2, N, m: (N - m, _density(chi2, N - m)),
    REDUCED_IN_P: lambda chi2, N, m: (N - m, chdtrc(N - m, chi2 / (N - m))),
}


def _tail(chi2: float, N: int, m: int) -> tuple[int, float]:
    return N - m, chdtrc(N - m, chi2)


def _spring(stream: Stream) -> Data:
    x, sigma = np.arange(50.0, 400, 50), np.array([0.4, 0.4, 0.5, 0.5, 0.6, 0.7, 0.8])
    truth = stream.number("length", 80, 120, 1) + stream.number("stretch", 0.15, 0.25, 3) * x
    for attempt in count():
        data = SimpleNamespace(x=x, y=stream.normal(f"spring {attempt}", truth, sigma, 1))
        data.sigma = sigma
        if 5.5 < _chi2(data) < 8:  # where no two ways of misreading the distribution agree
            break
    return data


def _reports(stream: Stream) -> Data:
    """The lowest P, the highest χ²/ndf, the highest χ² and the largest error, shuffled."""
    ndf = np.round(stream.uniform("ndf", 4) * [60, 1, 200, 10] + [120, 2, 500, 15])
    P = stream.uniform("P", 4) * [0.0008, 0.04, 0.3, 0.3] + [0.0002, 0.06, 0.2, 0.4]
    error = stream.uniform("error", 4) * [0.002, 0.02, 0.002, 0.05] + [0.003, 0.02, 0.006, 0.1]
    order = np.argsort(stream.uniform("order", 4))
    chi2 = np.round(chdtri(ndf, P), 1)
    return SimpleNamespace(chi2=chi2[order], ndf=ndf[order], error=error.round(3)[order])


def _sensor(stream: Stream) -> Data:
    x, sigma = np.arange(10.0, 110, 10), np.round(np.linspace(0.2, 0.65, 10), 2)
    truth = stream.number("offset", 2, 6, 1) + stream.number("gain", 0.3, 0.5, 2) * x
    truth += 0.0006 * (x - 55) ** 2
    for attempt in count():
        data = SimpleNamespace(x=x, y=stream.normal(f"sensor {attempt}", truth, sigma, 2))
        data.sigma = sigma
        if 22 < _chi2(data) < 35 and _chi2(data, weighted=False) > _chi2(data) + 1:
            break
    return data


def _track(stream: Stream) -> Data:
    """A line passes the test, although the bend is plain to a test that looks for it."""
    x, sigma = np.arange(1.0, 41), np.full(40, 0.5)
    truth = stream.number("entry", 1, 3, 1) + stream.number("angle", 0.05, 0.15, 2) * x
    truth += 0.0022 * (x - 20.5) ** 2
    for attempt in count():
        data = SimpleNamespace(x=x, y=stream.normal(f"track {attempt}", truth, sigma, 2))
        data.sigma = sigma
        line = _chi2(data)
        if 41 < line < 49 and 9 < line - _chi2(data, 2) < 14:
            break
    return data


def make_data(stream: Stream) -> Data:
    """One student's data."""
    x = np.arange(8.0)
    truth = np.round(2 + 1.5 * x + stream.number("curvature", 0.063, 0.080, 3) * x**2, 3)
    return SimpleNamespace(
        spring=_spring(stream),
        residuals=stream.normal("residuals", np.zeros(9), 1, 2),
        reports=_reports(stream),
        target=SimpleNamespace(
            P=stream.number("target P", 0.15, 0.4, 2),
            error=stream.number("target error", 0.001, 0.004, 4),
        ),
        sensor=_sensor(stream),
        plan=SimpleNamespace(x=x, truth=truth, sigma=np.full(8, 0.25)),
        track=_track(stream),
    )


def _p_of_line(name: str, tail: Tail = _tail, weighted: bool = True) -> Callable[[Data], float]:
    def method(data: Data) -> float:
        points = getattr(data, name)
        return tail(_chi2(points, weighted=weighted), len(points.x), 2)[1]

    return method


def _goodness(
    tail: Tail = _tail, weights: Callable[..., Any] = np.linalg.inv
) -> Callable[..., Any]:
    def method(residuals: Array, V: Array, m: int) -> tuple[float, int, float]:
        chi2 = float(residuals @ weights(V) @ residuals)
        return chi2, *tail(chi2, len(residuals), m)

    return method


def _goodness_trials(data: Data) -> list[tuple]:
    trials = []
    for N, m, rho, unit in [(4, 2, 0.0, 1.0), (6, 1, 0.5, 0.1), (9, 3, 0.3, 20.0)]:
        sigma, i = unit * np.linspace(0.8, 1.5, N), np.arange(N)
        V = np.outer(sigma, sigma) * rho ** abs(i[:, None] - i)
        trials.append((unit * data.residuals[:N], V, m))
    return trials


def _group(badness: Callable[[Data], Array]) -> Callable[[Data], str]:
    return lambda data: GROUPS[np.argmax(badness(data.reports))]


def _galileo_squares() -> float:
    """The sum of the squared residuals about a√h, in punti²."""
    data = galileo()
    return float(np.linalg.lstsq(np.sqrt(data.x)[:, None], data.y)[1][0])


def _power(data: Data, ndf_lost: int = 2) -> float:
    """With a wrong model χ²min is noncentral, offset by the χ²min of data that have no noise."""
    plan, N = data.plan, len(data.plan.x)
    offset = _chi2(SimpleNamespace(x=plan.x, y=plan.truth, sigma=plan.sigma))
    return float(1 - chndtr(chdtri(N - ndf_lost, LEVEL), N - 2, offset))


def _fall(data: Data) -> float:
    return _chi2(data.track) - _chi2(data.track, 2)


QUESTIONS: list[Question] = [
    Share(
        "p_line",
        _p_of_line("spring"),
        [
            "You need two numbers from the fit: χ²min and the number of degrees of freedom.",
            "ndf is the number of points less the number of fitted parameters.",
            "P is the area to the right of χ²min: scipy.stats.chi2.sf(chi2, ndf).",
        ],
        {mistake: _p_of_line("spring", tail) for mistake, tail in WRONG_TAILS.items()},
        rtol=0,
        atol=0.002,
    ),
    Function(
        "goodness",
        _goodness(),
        [
            "With correlated errors, χ² is the residuals times V⁻¹ times the residuals.",
            "np.linalg.solve(V, residuals) gives V⁻¹ times the residuals. N is len(residuals).",
            "Correlations change χ², but not the degrees of freedom or the formula for P.",
        ],
        {mistake: _goodness(tail) for mistake, tail in WRONG_TAILS.items()}
        | {
            CORRELATIONS_IGNORED: _goodness(weights=lambda V: np.diag(1 / np.diag(V))),
            V_NOT_INVERTED: _goodness(weights=lambda V: V),
        },
        trials=_goodness_trials,
    ),
    Choice(
        "worst_fit",
        _group(lambda reports: -chdtrc(reports.ndf, reports.chi2)),
        [
            "Which one number puts fits with different ndf on the same scale?",
            "lsq.p_value takes arrays. Look for the result that chance would give least often.",
        ],
        {
            JUDGED_BY_RATIO: _group(lambda reports: reports.chi2 / reports.ndf),
            JUDGED_BY_CHI2: _group(lambda reports: reports.chi2),
            JUDGED_BY_ERROR: _group(lambda reports: reports.error),
        },
        options=list(GROUPS),
    ),
    Number(
        "n_needed",
        lambda data: data.target.P * (1 - data.target.P) / data.target.error**2,
        [
            "Each experiment lands above the observed χ²min or not, so the count is binomial.",
            "Write down the error of a share of K experiments, and solve for K.",
        ],
        {
            NOT_BINOMIAL: lambda data: data.target.P / data.target.error**2,
            FALLS_AS_ONE_OVER_K: lambda data: (
                np.sqrt(data.target.P * (1 - data.target.P)) / data.target.error
            ),
            TARGET_NOT_SQUARED: lambda data: (
                data.target.P * (1 - data.target.P) / data.target.error
            ),
        },
    ),
    Number(
        "sigma_least",
        lambda data: np.sqrt(_galileo_squares() / chdtri(4, LEVEL)),
        [
            "Changing a common σ leaves the fitted curve where it is. What does it do to χ²min?",
            "Which χ²min is only just not rejected? Count the fitted parameters to get its ndf.",
            "χ²min is the sum of the squared residuals over σ². Set it equal to that limit.",
        ],
        {
            NDF_IS_N: lambda data: np.sqrt(_galileo_squares() / chdtri(5, LEVEL)),
            TWO_PARAMETERS: lambda data: np.sqrt(_galileo_squares() / chdtri(3, LEVEL)),
            VARIANCE_FOR_ERROR: lambda data: _galileo_squares() / chdtri(4, LEVEL),
            CDF_FOR_P: lambda data: np.sqrt(_galileo_squares() / chdtri(4, 1 - LEVEL)),
            SCALES_AS_ONE_OVER_SIGMA: lambda data: _galileo_squares() / 15 / chdtri(4, LEVEL),
            SCATTER_FOR_LIMIT: lambda data: np.sqrt(_galileo_squares() / 4),
        },
    ),
    Share(
        "p_sensor",
        _p_of_line("sensor"),
        [
            "Put the formula for s into the formula for χ², on paper. What is left?",
            "The voltmeter's errors are known. The analysis never uses them.",
            "Use them twice: as the weights of the fit, and in χ².",
        ],
        {
            CIRCULAR: _p_of_line("sensor", lambda chi2, N, m: _tail(N - m, N, m)),
            FIT_NOT_WEIGHTED: _p_of_line("sensor", weighted=False),
        }
        | {
            mistake: _p_of_line("sensor", WRONG_TAILS[mistake])
            for mistake in (NDF_IS_N, NDF_IS_N_MINUS_1, CDF_FOR_P)
        },
        rtol=0.02,
    ),
    Share(
        "power",
        _power,
        [
            "Draw each experiment about the true values, but fit it with a straight line.",
            "lsq.simulate(fit, n, truth=...) repeats a fit on data drawn about other values. "
            "Any line fit with the right x and σ will do for fit.",
            "Find the share of runs.p_value that lies below the limit.",
        ],
        {
            DRAWN_FROM_THE_FIT: lambda data: LEVEL,
            PASSES_COUNTED: lambda data: 1 - _power(data),
            NDF_IS_N: lambda data: _power(data, ndf_lost=0),
            NDF_IS_N_MINUS_1: lambda data: _power(data, ndf_lost=1),
        },
        rtol=0,
        atol=0.008,  # five standard errors of 100 000 experiments, whatever the share
        points=2,
    ),
    Share(
        "p_bend",
        lambda data: chdtrc(1, _fall(data)),
        [
            "In section 4.2, each parameter took one squared Gaussian out of χ². How many more "
            "does the parabola take than the line?",
            "Or simulate: with the same seed and the same truth=, lsq.simulate gives both fits "
            "the same data. The mean of a χ² distribution is its ndf.",
            "The P-value is the area to the right of the observed fall, for that ndf.",
        ],
        {
            WHOLE_LINE_TESTED: _p_of_line("track"),
            WHOLE_PARABOLA_TESTED: lambda data: chdtrc(len(data.track.x) - 3, _chi2(data.track, 2)),
            NDF_OF_THE_FIT: lambda data: chdtrc(len(data.track.x) - 3, _fall(data)),
            NDF_IS_M: lambda data: chdtrc(3, _fall(data)),
            NDF_IS_TWO: lambda data: chdtrc(2, _fall(data)),
            ONE_TAIL: lambda data: chdtrc(1, _fall(data)) / 2,
        },
        rtol=0.02,
        points=2,
    ),
]
