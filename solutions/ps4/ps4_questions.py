"""Problem set 4: goodness of fit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtr, chdtrc, chdtri, chndtr, fdtrc, gammaln

from lsq_teach.checks import (
    Choice,
    Data,
    Function,
    Mistake,
    Number,
    Share,
    Stream,
    Written,
    mistakes,
)
from lsq_teach.checks.helpers import apart, attempts, diagonal, powers
from lsq_teach.datasets import galileo

Array = NDArray[Any]
LEVEL = 0.05  # a fit is rejected if its P-value is below this


def _residuals(points: Data, degree: int = 1, power: int = 2) -> Array:
    """The residuals about a polynomial that is fitted with weights of 1/σ to this power."""
    A, w = powers(points.x - points.x.mean(), degree), points.sigma ** (-power / 2)
    return points.y - A @ np.linalg.lstsq(A * w[:, None], points.y * w)[0]


def _chi2(points: Data, degree: int = 1, power: int = 2) -> float:
    return float(np.sum((_residuals(points, degree, power) / points.sigma) ** 2))


def _density(chi2: float, ndf: int) -> float:
    return float(np.exp((ndf / 2 - 1) * np.log(chi2 / 2) - chi2 / 2 - gammaln(ndf / 2)) / 2)


def _tail(chi2: float, N: int, m: int) -> tuple[int, float]:
    return N - m, chdtrc(N - m, np.maximum(chi2, 0))  # as chi2.sf treats a wrong χ² below zero


ONE_MORE_LOST = Mistake(
    "ndf = N − m − 1",
    "Only the fitted parameters use up degrees of freedom. A line has two, its constant included.",
    "4.2",
)

# Each turns χ², N and m into what a student would take for (ndf, P).
Tail = Callable[[float, int, int], tuple[int, float]]
WRONG_TAILS: dict[Mistake, Tail] = {
    mistakes.NDF_IS_N: lambda chi2, N, m: _tail(chi2, N, 0),
    mistakes.NDF_IS_N_MINUS_1: lambda chi2, N, m: _tail(chi2, N, 1),
    ONE_MORE_LOST: lambda chi2, N, m: _tail(chi2, N, m + 1),
    mistakes.CDF_FOR_P: lambda chi2, N, m: (N - m, chdtr(N - m, chi2)),
    Mistake(
        "the density in place of the P-value",
        "The pdf gives the height of the curve at χ²min. The P-value is the area to the right of "
        "it.",
        "4.3",
    ): lambda chi2, N, m: (N - m, _density(chi2, N - m)),
    Mistake(
        "χ²/ndf in the P-value",
        "It is χ²min itself that follows the χ² distribution. Do not divide it by ndf first.",
        "4.3",
    ): lambda chi2, N, m: _tail(chi2 / (N - m), N, m),
    Mistake(
        "χ² and ndf changed places",
        "stats.chi2.sf takes χ²min first, and the degrees of freedom second.",
        "4.3",
    ): lambda chi2, N, m: (N - m, chdtrc(chi2, N - m)),
}


def _p(points: Data, tail: Tail = _tail, *, degree: int = 1, power: int = 2) -> float:
    return tail(_chi2(points, degree, power), len(points.x), degree + 1)[1]


def _p_with(points: Data, variance: Array | float, power: int = 2) -> float:
    """The P-value of a line whose squared residuals are divided by another variance."""
    chi2 = np.sum(_residuals(points, power=power) ** 2 / variance)
    return chdtrc(len(points.x) - 2, chi2)


# The ways to go wrong in testing a line, as functions of the points.
WRONG_TESTS: dict[Mistake, Callable[[Data], float]] = {
    **{mistake: partial(_p, tail=tail) for mistake, tail in WRONG_TAILS.items()},
    Mistake(
        "the known errors are in χ², but not in the fit",
        "An unweighted line does not minimise this χ², so the value that you tested is not χ²min. "
        "Fit again, with weights.",
        "3.2",
    ): partial(_p, power=0),
    mistakes.WEIGHTS_NOT_SQUARED: partial(_p, power=1),
    mistakes.POLYFIT_WEIGHTS: partial(_p, power=4),
    Mistake(
        "the P-value was doubled",
        "Residuals of both signs already raise χ², so the test has only the upper tail.",
        "4.3",
    ): lambda points: 2 * _p(points),
    Mistake(
        "σ was taken from the scatter that it is meant to test",
        "That makes χ² equal to ndf whatever the data. A test needs errors that are known "
        "beforehand.",
        "4.6",
    ): lambda points: chdtrc(len(points.x) - 2, len(points.x) - 2),
    Mistake(
        "the fitted values were taken as the variances",
        "That is for counts, and stats.chisquare assumes it. These points have errors of their "
        "own, so divide each squared residual by σ².",
        "4.2",
    ): lambda points: _p_with(points, points.y - _residuals(points)),
}


def _slips_in_testing(name: str) -> dict[Mistake, Callable[[Data], float]]:
    def on_its_points(test: Callable[[Data], float]) -> Callable[[Data], float]:
        return lambda d: test(getattr(d, name))

    return {mistake: on_its_points(test) for mistake, test in WRONG_TESTS.items()}


def _fit_matters(points: Data) -> bool:
    """Whether other weights, one common error or a parabola each give a clearly different P."""
    right = _p(points)
    others = [_p(points, power=power) for power in (0, 1, 4)]
    others += [_p(points, degree=2), _p_with(points, points.sigma.mean() ** 2, power=0)]
    others += [_p_with(points, points.sigma), _p_with(points, 1)]
    return all(apart([right, other], fraction=0.08) for other in others)


def _spring(stream: Stream, d: Data, edition: int = 2) -> dict:
    x, sigma = np.arange(50.0, 400, 50), np.array([0.2, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9])
    if edition == 1:
        sigma = np.array([0.4, 0.4, 0.5, 0.5, 0.6, 0.7, 0.8])
    truth = stream.number("length", 80, 120, 1) + stream.number("stretch", 0.15, 0.25, 3) * x
    for attempt in attempts():
        spring = Data(x=x, y=stream.normal(f"spring {attempt}", truth, sigma, 1), sigma=sigma)
        # In this range, no way of misreading the distribution gives the right P.
        if 5.5 < _chi2(spring) < 8 and (edition == 1 or _fit_matters(spring)):
            break
    return {"spring": spring}


p_line = Share(
    data=_spring,
    right=lambda d: _p(d.spring),
    within=0.002,
    mistakes=_slips_in_testing("spring"),
    hints=[
        "You need two numbers from the fit: χ²min and the number of degrees of freedom.",
        "ndf is the number of points less the number of fitted parameters.",
        "P is the area to the right of χ²min: scipy.stats.chi2.sf(chi2, ndf).",
    ],
    earlier={1: {"data": partial(_spring, edition=1)}},
)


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


goodness = Function(
    data=lambda stream, d: {"residuals": stream.normal("residuals", np.zeros(9), 1, 2)},
    trials=_goodness_trials,
    right=_goodness(),
    mistakes={
        **{mistake: _goodness(tail) for mistake, tail in WRONG_TAILS.items()},
        Mistake(
            "ndf = N − 2, whatever the model",
            "That holds for a straight line. Use the number m of parameters that you are given.",
            "4.2",
        ): _goodness(lambda chi2, N, m: _tail(chi2, N, 2)),
        mistakes.CORRELATIONS_IGNORED: _goodness(weights=lambda V: np.linalg.inv(diagonal(V))),
        mistakes.V_NOT_INVERTED: _goodness(weights=lambda V: V),
        mistakes.ENTRIES_INVERTED: _goodness(weights=lambda V: 1 / V),
    },
    hints=[
        "With correlated errors, χ² is the residuals times V⁻¹ times the residuals.",
        "np.linalg.solve(V, residuals) gives V⁻¹ times the residuals. N is len(residuals).",
        "Correlations change χ², but not the degrees of freedom or the formula for P.",
    ],
)

# The range of ndf, of P and of the error, for each of four groups: the one with the lowest P,
# with the highest χ²/ndf, with the highest χ², and with the largest error.
REPORTS = [
    [(60, 90), (0.0002, 0.001), (0.006, 0.008)],
    [(2, 3), (0.06, 0.1), (0.02, 0.04)],
    [(2000, 3000), (0.08, 0.15), (0.001, 0.003)],
    [(15, 25), (0.4, 0.7), (0.1, 0.15)],
]
REPORTS_1 = [
    [(120, 180), (0.0002, 0.001), (0.003, 0.005)],
    REPORTS[1],
    [(500, 700), (0.2, 0.5), (0.006, 0.008)],
    REPORTS[3],
]


def _reports(stream: Stream, d: Data, ranges: list = REPORTS) -> dict:
    order = np.argsort(stream.uniform("order", 4))
    ndf, P, error = (
        (low + stream.uniform(label, 4) * (high - low))[order]
        for label, low, high in zip(["ndf", "P", "error"], *np.transpose(ranges))
    )
    chi2 = chdtri(ndf.round(), P)
    return {"reports": Data(chi2=chi2.round(1), ndf=ndf.round(), error=error.round(3))}


def _group(badness: Callable[[Data], Array]) -> Callable[[Data], str]:
    return lambda d: "ABCD"[np.argmax(badness(d.reports))]


worst_fit = Choice(
    data=_reports,
    options=list("ABCD"),
    right=_group(lambda reports: -chdtrc(reports.ndf, reports.chi2)),
    mistakes={
        Mistake(
            "the fit was judged by χ²/ndf",
            "How far this ratio may stray from 1 depends on ndf. The P-value allows for that.",
            "4.3",
        ): _group(lambda reports: reports.chi2 / reports.ndf),
        Mistake(
            "the fit was judged by χ², or by χ² − ndf",
            "χ²min grows with the number of points even if all is well, and so does its spread.",
            "4.2",
        ): _group(lambda reports: reports.chi2),
        Mistake(
            "the fit was judged by the error of its result",
            "The error comes from the curvature of χ². The goodness of fit comes from its height.",
            "4.4",
        ): [
            _group(lambda reports: reports.error),
            _group(lambda reports: -reports.error),
        ],
        Mistake(
            "the highest P was taken as the worst",
            "It is a small P that counts against a model: chance would seldom fit so badly.",
            "4.3",
        ): _group(lambda reports: chdtrc(reports.ndf, reports.chi2)),
    },
    hints=[
        "Which one number puts fits with different ndf on the same scale?",
        "lsq.p_value takes arrays. Look for the result that chance would give least often.",
    ],
    earlier={1: {"data": partial(_reports, ranges=REPORTS_1)}},
)


def _target(stream: Stream, d: Data) -> dict:
    P, error = (
        stream.number("target P", 0.15, 0.4, 2),
        stream.number("target error", 0.001, 0.004, 4),
    )
    return {"target": Data(P=P, error=error)}


def _variance_of_one(d: Data) -> float:
    return d.target.P * (1 - d.target.P)


n_needed = Number(
    data=_target,
    right=lambda d: _variance_of_one(d) / d.target.error**2,
    mistakes={
        Mistake(
            "the factor 1 − P was left out",
            "An error of √k on a count holds only for rare outcomes. Out of a fixed number of "
            "experiments, the count is binomial.",
            "4.1",
        ): lambda d: d.target.P / d.target.error**2,
        Mistake(
            "an error that falls as 1/K",
            "The variance of a share of K experiments falls as 1/K. Its error is the square root "
            "of that.",
            "4.1",
        ): lambda d: np.sqrt(_variance_of_one(d)) / d.target.error,
        Mistake(
            "the variance of the share was set equal to the target",
            "The target is an error, so it is the square root of the variance that must equal it.",
            "4.1",
        ): lambda d: _variance_of_one(d) / d.target.error,
        Mistake(
            "the expected P was not used",
            "The error of a share depends on the share. A rule without P in it gives more "
            "experiments than she needs.",
            "4.1",
        ): [lambda d: 1 / d.target.error**2, lambda d: 0.25 / d.target.error**2],
    },
    hints=[
        "Each experiment lands above the observed χ²min or not, so the count is binomial.",
        "Write down the error of a share of K experiments, and solve for K.",
    ],
)


def _least_sigma(ndf: int = 4, P: float = LEVEL, intercept: bool = False) -> float:
    """The σ at which the fit of a√h to Galileo's data has this P-value."""
    ramp = galileo()
    A = powers(np.sqrt(ramp.x), 1)[:, 0 if intercept else 1 :]
    return float(np.sqrt(np.linalg.lstsq(A, ramp.y)[1][0] / chdtri(ndf, P)))


sigma_least = Number(
    right=lambda d: _least_sigma(),
    within=0.005,
    mistakes={
        mistakes.NDF_IS_N: lambda d: _least_sigma(ndf=5),
        Mistake(
            "ndf = N − 2",
            "That is right for a line with an intercept. Count the parameters that this law leaves "
            "free.",
            "4.2",
        ): lambda d: _least_sigma(ndf=3),
        Mistake(
            "a constant was fitted too",
            "A line in √h has an intercept, and Galileo's law has none. Give fit_linear the one "
            "column √h.",
            "2.1",
        ): [lambda d: _least_sigma(3, intercept=True), lambda d: _least_sigma(4, intercept=True)],
        mistakes.VARIANCE_FOR_ERROR: lambda d: _least_sigma() ** 2,
        mistakes.CDF_FOR_P: lambda d: _least_sigma(P=1 - LEVEL),
        Mistake(
            "χ² scaled as 1/σ",
            "Every term of χ² is divided by σ², so halving the errors multiplies χ² by four.",
            "4.5",
        ): lambda d: _least_sigma() ** 2 / 15,
        Mistake(
            "σ was chosen to make χ² = ndf",
            "That is the estimate of σ from the scatter. A smaller σ can still pass the test.",
            "4.6",
        ): lambda d: _least_sigma(P=chdtrc(4, 4)),
    },
    hints=[
        "Changing a common σ leaves the fitted curve where it is. What does it do to χ²min?",
        "Which χ²min is only just not rejected? Count the fitted parameters to get its ndf.",
        "χ²min is the sum of the squared residuals over σ². Set it equal to that limit.",
    ],
    earlier={1: {"within": "1%"}},
)


def _sensor(stream: Stream, d: Data, edition: int = 2) -> dict:
    x, sigma = np.arange(10.0, 110, 10), np.round(np.linspace(0.2, 0.65, 10), 2)
    truth = stream.number("offset", 2, 6, 1) + stream.number("gain", 0.3, 0.5, 2) * x
    truth += 0.0006 * (x - 55) ** 2
    for attempt in attempts():
        sensor = Data(x=x, y=stream.normal(f"sensor {attempt}", truth, sigma, 2), sigma=sigma)
        chi2 = _chi2(sensor)
        is_rejected = 22 < chi2 < 35 and _chi2(sensor, power=0) > chi2 + 1
        if is_rejected and (edition == 1 or _fit_matters(sensor)):
            break
    return {"sensor": sensor}


p_sensor = Share(
    data=_sensor,
    right=lambda d: _p(d.sensor),
    within="2%",
    mistakes=_slips_in_testing("sensor"),
    hints=[
        "Put the formula for s into the formula for χ², on paper. What is left?",
        "The voltmeter's errors are known. The analysis never uses them.",
        "Use them twice: as the weights of the fit, and in χ².",
    ],
    earlier={1: {"data": partial(_sensor, edition=1)}},
)


def _plan(stream: Stream, d: Data) -> dict:
    x = np.arange(8.0)
    truth = np.round(2 + 1.5 * x + stream.number("curvature", 0.063, 0.080, 3) * x**2, 3)
    return {"plan": Data(x=x, truth=truth, sigma=np.full(8, 0.25))}


def _noiseless(plan: Data) -> Data:
    return Data(x=plan.x, y=plan.truth, sigma=plan.sigma)


def _power(d: Data, assumed: int = 6, ndf: int = 6) -> float:
    """With a wrong model χ²min is noncentral, offset by the χ²min of data that have no noise."""
    offset = _chi2(_noiseless(d.plan))
    return float(1 - chndtr(chdtri(assumed, LEVEL), ndf, offset))


power = Share(
    data=_plan,
    right=_power,
    within=0.008,  # five standard errors of 100 000 experiments, whatever the share
    mistakes={
        Mistake(
            "the experiments were drawn from the fitted model",
            "Then the model is right, and you count false alarms. Draw the data from the true "
            "curve.",
            "4.4",
        ): lambda d: LEVEL,
        Mistake(
            "the experiments that pass were counted",
            "A model is rejected when P is small, which is when χ²min is large.",
            "4.3",
        ): lambda d: 1 - _power(d),
        mistakes.NDF_IS_N: lambda d: _power(d, assumed=8),
        mistakes.NDF_IS_N_MINUS_1: lambda d: _power(d, assumed=7),
        ONE_MORE_LOST: lambda d: _power(d, assumed=5),
        Mistake(
            "the P-value of the true values themselves",
            "Real data have noise, so each experiment has its own P. Count those that are small.",
            "4.1",
        ): lambda d: _p(_noiseless(d.plan)),
        Mistake(
            "one line served for all the experiments",
            "The test uses χ²min, so each experiment needs a fit of its own.",
            "4.1",
        ): [lambda d: _power(d, ndf=8), lambda d: _power(d, assumed=8, ndf=8)],
    },
    hints=[
        "Draw each experiment about the true values, but fit it with a straight line.",
        "lsq.simulate(fit, n, truth=...) repeats a fit on data drawn about other values. "
        "Any line fit with the right x and σ will do for fit.",
        "Find the share of runs.p_value that lies below the limit.",
    ],
    points=2,
)

referee_reply = Written(points=2)


def _fall(track: Data) -> float:
    return _chi2(track) - _chi2(track, 2)


def _rescaled_p(track: Data) -> list[float]:
    """P if σ is taken from the scatter: with the Gaussian's tail, and with that of the F test."""
    ndf = len(track.x) - 3
    ratio = _fall(track) / (_chi2(track, 2) / ndf)
    return [chdtrc(1, ratio), fdtrc(1, ndf, ratio)]


def _track(stream: Stream, d: Data, edition: int = 2) -> dict:
    """A line passes the test, although the bend is plain to a test that looks for it."""
    x, sigma = np.arange(1.0, 41), np.full(40, 0.5)
    truth = stream.number("entry", 1, 3, 1) + stream.number("angle", 0.05, 0.15, 2) * x
    truth += 0.0022 * (x - 20.5) ** 2
    for attempt in attempts():
        track = Data(x=x, y=stream.normal(f"track {attempt}", truth, sigma, 2), sigma=sigma)
        if not (41 < _chi2(track) < 49 and 9 < _fall(track) < 14):
            continue
        if edition == 1 or apart([chdtrc(1, _fall(track)), *_rescaled_p(track)], fraction=0.1):
            break
    return {"track": track}


p_bend = Share(
    data=_track,
    right=lambda d: chdtrc(1, _fall(d.track)),
    within="2%",
    mistakes={
        Mistake(
            "the P-value of the line's whole χ²min",
            "That test looks in all N − m directions, and the noise in the others hides the bend. "
            "Test the fall in χ²min alone.",
            "4.2",
        ): lambda d: _p(d.track),
        Mistake(
            "the P-value of the parabola's χ²min",
            "That says whether the parabola fits, not whether it is needed. Test the fall in "
            "χ²min.",
            "4.2",
        ): lambda d: _p(d.track, degree=2),
        Mistake(
            "the fall in χ² was given the ndf of a whole fit",
            "Count only the directions that the parabola can absorb and the line cannot.",
            "4.2",
        ): lambda d: chdtrc(len(d.track.x) - 3, _fall(d.track)),
        mistakes.CDF_FOR_P: lambda d: chdtr(1, _fall(d.track)),
        Mistake(
            "a negative fall",
            "The parabola has the lower χ²min, so subtract it from the line's.",
            "3.6",
        ): lambda d: 1.0,
        Mistake(
            "the fall in χ² was given a degree of freedom for every parameter",
            "Both fits absorb the directions of the intercept and the slope, so those cancel.",
            "4.2",
        ): lambda d: chdtrc(3, _fall(d.track)),
        Mistake(
            "the fall in χ² was given two degrees of freedom",
            "Neither the degree nor the number of fits sets its ndf. Count the directions that the "
            "parabola can absorb and the line cannot.",
            "4.2",
        ): lambda d: chdtrc(2, _fall(d.track)),
        Mistake(
            "only a bend in one direction was counted",
            "The fall is a square. A chance bend to the other side lowers χ²min just as much.",
            "3.6",
        ): lambda d: chdtrc(1, _fall(d.track)) / 2,
        Mistake(
            "the errors were estimated from the scatter",
            "An F test does that, and so do curve_fit and polyfit by default. Here the errors are "
            "known, so use the fall in χ²min as it stands.",
            "4.6",
        ): [lambda d: _rescaled_p(d.track)[0], lambda d: _rescaled_p(d.track)[1]],
    },
    hints=[
        "In section 4.2, each parameter took one squared Gaussian out of χ². How many more "
        "does the parabola take than the line?",
        "Or simulate: with the same seed and the same truth=, lsq.simulate gives both fits "
        "the same data. The mean of a χ² distribution is its ndf.",
        "The P-value is the area to the right of the observed fall, for that ndf.",
    ],
    points=2,
    earlier={1: {"data": partial(_track, edition=1)}},
)
