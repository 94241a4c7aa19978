"""Problem set 1: maximum likelihood and χ²."""

from collections.abc import Callable
from functools import partial
from itertools import combinations, count
from types import SimpleNamespace

import numpy as np
from scipy.special import gammaincc, ndtr

from .. import datasets
from .._numerics.inputs import Array
from .mistakes import (
    CORRELATIONS_IGNORED,
    ERRORS_IGNORED,
    FACTOR_TWO,
    WEIGHTS_NOT_SQUARED,
    Mistake,
)
from .questions import Data, Function, Number, Question, Share
from .stream import Stream

LOWER_N, MODERN_N = 1.300, 1.333

RESIDUALS_FOR_PULLS = Mistake(
    "residuals in place of pulls",
    "A residual has the units of y. A pull counts it in error bars.",
    "1.1",
)
DIVIDED_BY_VARIANCE = Mistake(
    "the residuals were divided by σ²",
    "The variance belongs with the squared residual. A pull is not squared, and has no units.",
    "1.1",
)
MODEL_MINUS_DATA = Mistake(
    "the model minus the data",
    "A point that lies above the model has a positive pull.",
    "1.1",
)
PULLS_SQUARED = Mistake(
    "the pulls were squared",
    "Their squares are the terms of χ². A pull itself keeps the sign of its residual.",
    "1.1",
)
SIGNS_DROPPED = Mistake(
    "the signs were dropped",
    "A pull says which way the model misses: it is negative for a point below the model.",
    "1.1",
)
CONSTANT_DROPPED = Mistake(
    "the constant was dropped",
    "That is harmless in a fit, but here the factor in front of each exponential is wanted too.",
    "1.3",
)
ROOT_FORGOTTEN = Mistake(
    "the square root in front of the Gaussian was lost",
    "The pdf is divided by the root of 2πσ², and the log of a root is half the log.",
    "1.2",
)
SIGMA_UNDER_ROOT = Mistake(
    "σ in place of σ² under the root",
    "The factor in front of the Gaussian holds the variance, as its exponent does.",
    "1.2",
)
NO_LOG = Mistake(
    "L in place of log L",
    "That is the joint pdf itself. Take the log of each factor, and add.",
    "1.3",
)
NEGATIVE_LOG = Mistake(
    "−log L in place of log L",
    "A larger miss makes the data less probable, so it must lower log L.",
    "1.3",
)
BASE_TEN = Mistake(
    "a logarithm to base 10",
    "Only the natural logarithm, np.log, undoes the exponential.",
    "1.3",
)
DENSITIES_ADDED = Mistake(
    "the densities were added",
    "Independent probabilities multiply. It is their logarithms that add.",
    "1.2",
)
MEAN_OF_RATIOS = Mistake(
    "a plain average of one estimate from each point",
    "Some points fix the parameter much better than others, and χ² allows for that.",
    "1.3",
)
INTERCEPT_FITTED = Mistake(
    "the line was given an intercept",
    "With no load there is no extension. The model θx has one parameter, so scan only that.",
    "1.3",
)
SINES_COMPARED = Mistake(
    "the residuals were taken between sines",
    "The error belongs to the measured angle, so the model must predict that angle itself.",
    "1.3",
)
RATIO_INVERTED = Mistake(
    "the ratio is upside down",
    "The model with the smaller χ² has the larger likelihood.",
    "1.3",
)
RATIO_OF_CHI2 = Mistake(
    "a ratio of the two χ²",
    "χ² sits in the exponent of L, so a ratio of likelihoods depends on a difference of χ².",
    "1.3",
)
LOG_OF_RATIO = Mistake(
    "the logarithm of the ratio",
    "That is the difference in log L. One more step turns it into a ratio of L.",
    "1.3",
)
DIFFERENCE_OF_CHI2 = Mistake(
    "the difference of the two χ²",
    "That is a first step. L is proportional to an exponential of χ².",
    "1.3",
)
OFFSET_LEFT_OUT = Mistake(
    "the shared error was left out",
    "The offset is a real part of every reading's error, so it must appear in V.",
    "1.4",
)
OFFSET_SUBTRACTED = Mistake(
    "the average miss was subtracted",
    "That lets the zero be wrong by any amount, at no cost. The maker claims that its "
    "standard deviation is s, and that claim belongs in V.",
    "1.4",
)
OFFSET_NOT_SQUARED = Mistake(
    "s in place of s² in V",
    "The entries of V are variances and covariances, which have the units of y squared.",
    "1.4",
)
NOT_INVERTED = Mistake(
    "V in place of its inverse",
    "Larger errors must make χ² smaller.",
    "1.4",
)
ENTRIES_INVERTED = Mistake(
    "V was inverted entry by entry",
    "1 / V and V**-1 are not the inverse matrix. Use np.linalg.solve or np.linalg.inv.",
    "1.4",
)
GAUSSIAN_TAIL = Mistake(
    "the total was taken to be Gaussian",
    "A sum of a few lopsided terms is still lopsided, most of all in its tails.",
    "1.5",
)
ONE_DRAW_REUSED = Mistake(
    "one delay was multiplied by the number of stages",
    "That makes the stages perfectly correlated. Each needs a random number of its own.",
    "1.5",
)
SQUARES_FOR_LAPLACE = Mistake(
    "χ² was minimised",
    "Least squares is maximum likelihood for Gaussian errors only. Take the log of this pdf.",
    "1.6",
)
PLAIN_MEDIAN = Mistake(
    "the plain median of the readings",
    "That maximises this likelihood only if the errors are equal. Each term keeps its own σ.",
    "1.6",
)
PLAIN_MEAN = Mistake(
    "the plain mean of the readings",
    "That maximises the likelihood for equal Gaussian errors, and these are neither.",
    "1.6",
)
SIZES_OVER_VARIANCE = Mistake(
    "the sizes of the residuals were divided by σ²",
    "Weights of 1/σ² come from the Gaussian. See what power of σ this pdf has in its exponent.",
    "1.6",
)


def _apart(values: list[float], gap: float) -> bool:
    # Decimal data can differ by exactly the gap, and a platform's last bit must not decide then.
    return all(round(abs(a - b), 9) > gap for a, b in combinations(values, 2))


def _slope(spring: Data, power: int) -> float:
    """The line through the origin, with weights 1/σ**power."""
    weighted = spring.x / spring.sigma**power
    return weighted @ spring.y / (weighted @ spring.x)


def _slope_with_intercept(spring: Data) -> float:
    return np.polyfit(spring.x, spring.y, 1, w=1 / spring.sigma)[0]


def _spring(stream: Stream) -> Data:
    x, true = np.arange(1.0, 9), stream.number("stretch", 2.0, 4.0, 2)
    for attempt in count():
        sigma = stream.uniform(f"spring errors {attempt}", 8, 0.2, 1.5).round(1)
        y = stream.normal(f"spring {attempt}", true * x, sigma, 1)
        spring = SimpleNamespace(x=x, y=y, sigma=sigma, claimed=round(true + 0.1, 1))
        slopes = [*(_slope(spring, power) for power in (0, 1, 2)), float(np.mean(y / x))]
        misses = np.round(y - spring.claimed * x, 1)
        both_signs = misses.min() < 0 < misses.max()
        if _apart([*slopes, _slope_with_intercept(spring)], 0.01) and both_signs and y.min() > 0:
            break
    return spring


def _snell_chi2(table: Data, n: float | Array) -> Array:
    angle = np.arcsin(np.sin(np.radians(table.x)) / np.asarray(n)[..., None])
    return np.sum(((table.y - np.degrees(angle)) / table.sigma) ** 2, axis=-1)


def _index(table: Data) -> float:
    """Three scans, each finer than the last, so that the grid uses up none of the tolerance."""
    best = 1.3
    for reach in 0.05, 0.001, 0.00002:
        n = best + np.linspace(-reach, reach, 101)
        best = float(n[_snell_chi2(table, n).argmin()])
    return best


def _index_from_ratios(table: Data) -> float:
    return float(np.mean(np.sin(np.radians(table.x)) / np.sin(np.radians(table.y))))


def _index_from_sines(table: Data) -> float:
    incident, refracted = np.sin(np.radians([table.x, table.y]))
    return incident @ incident / (incident @ refracted)


def _rise(table: Data) -> float:
    """How much higher χ² is at the modern index."""
    return float(_snell_chi2(table, MODERN_N) - _snell_chi2(table, LOWER_N))


def _chi2_ratio(table: Data) -> float:
    return float(_snell_chi2(table, MODERN_N) / _snell_chi2(table, LOWER_N))


def _refraction(stream: Stream) -> Data:
    ptolemy = datasets.ptolemy()
    for attempt in count():
        rows = np.sort(np.argsort(stream.uniform(f"rows {attempt}", 8), kind="stable")[:6])
        table = SimpleNamespace(x=ptolemy.x[rows], y=ptolemy.y[rows], sigma=np.full(6, 0.5))
        indices = [_index(table), _index_from_ratios(table), _index_from_sines(table)]
        rise = _rise(table)
        if rise > 3 and _apart(indices, 0.0011):
            logs = [rise / 2, np.log(rise / 2), np.log(rise), np.log(_chi2_ratio(table))]
            if _apart(logs, 0.1):
                break
    return table


def _with_matrix(probe: Data, shared: float, invert: Callable = np.linalg.inv) -> float:
    """χ² with `shared` added to every entry of V."""
    delta = probe.y - probe.reference
    return delta @ invert(np.diag(probe.u**2) + shared) @ delta


def _with_diagonal(probe: Data, shared: float) -> float:
    return np.sum((probe.y - probe.reference) ** 2 / (probe.u**2 + shared))


def _about_mean(probe: Data) -> float:
    delta = probe.y - probe.reference
    return np.sum(((delta - delta.mean()) / probe.u) ** 2)


def _thermometer(stream: Stream) -> Data:
    reference, s = np.arange(20.0, 80, 10), stream.number("zero error", 0.4, 0.6, 2)
    for attempt in count():
        u = stream.uniform(f"reading errors {attempt}", 6, 0.08, 0.16).round(2)
        offset = stream.number(f"offset {attempt}", 1.7, 2.2, 2) * s
        y = stream.normal(f"readings {attempt}", reference + offset, u, 2)
        probe = SimpleNamespace(reference=reference, y=y, u=u, s=s)
        values = [_with_matrix(probe, s**2), _with_matrix(probe, s), _with_diagonal(probe, s**2)]
        values += [_with_matrix(probe, s**2, invert) for invert in (np.asarray, np.reciprocal)]
        values += [_with_diagonal(probe, 0), _about_mean(probe)]
        if values[0] < 10 and values[2] > 16 and _apart(list(np.log(values)), 0.05):
            break
    return probe


def _chain(stream: Stream) -> Data:
    stages, tau = int(stream.uniform("stages", 1, 4, 9)[0]), stream.number("delay", 2.0, 5.0, 1)
    limit = tau * (stages + stream.number("margin", 2.6, 3.0, 2) * stages**0.5)
    return SimpleNamespace(stages=stages, tau=tau, limit=round(limit, 1))


def _median(sensor: Data, power: int) -> float:
    """Where Σ|y − θ| / σ**power is least, which is always at one of the readings."""
    return sensor.y[(abs(sensor.y - sensor.y[:, None]) @ sensor.sigma**-power).argmin()]


def _mean(sensor: Data) -> float:
    return float(np.average(sensor.y, weights=sensor.sigma**-2))


def _sensor(stream: Stream) -> Data:
    true = stream.number("distance", 40, 90, 1)
    for attempt in count():
        sigma = stream.uniform(f"sensor errors {attempt}", 11, 0.3, 3.0).round(1)
        p = stream.uniform(f"sensor {attempt}", 11, -1, 1)
        y = (true - np.sign(p) * np.log1p(-abs(p)) * sigma / np.sqrt(2)).round(2)
        sensor = SimpleNamespace(y=y, sigma=sigma)
        medians = [_median(sensor, k) for k in (0, 1, 2)]
        if not _apart([_mean(sensor), y.mean(), *medians], 0.035):
            continue
        # A sum of sizes can have a flat bottom. Keep only data for which each has a sharp one.
        slopes = [np.sign(y[:, None] + 0.001 - y) @ sigma**-k for k in (1, 2)]
        if np.abs(slopes).min().round(9) > 0.05:
            break
    return sensor


def make_data(stream: Stream) -> SimpleNamespace:
    """Each part is drawn again until its known mistakes give clearly different answers."""
    return SimpleNamespace(
        spring=_spring(stream),
        refraction=_refraction(stream),
        thermometer=_thermometer(stream),
        chain=_chain(stream),
        sensor=_sensor(stream),
    )


def _residuals(data: Data) -> Array:
    return data.spring.y - data.spring.claimed * data.spring.x


def _log_l(y: Array, expected: Array, sigma: Array, front: float = 0.5, half: float = 0.5) -> float:
    chi2 = np.sum(((y - expected) / sigma) ** 2)
    return -front * np.sum(np.log(2 * np.pi * sigma**2)) - half * chi2


def _log_of_sum(y: Array, expected: Array, sigma: Array) -> float:
    return np.log(np.sum(np.exp(-(((y - expected) / sigma) ** 2) / 2) / sigma) / np.sqrt(2 * np.pi))


def _log_l_trials(data: Data) -> list[tuple]:
    spring = data.spring
    return [
        (np.array([1.0, 4.0]), np.array([2.0, 3.0]), np.array([0.5, 2.0])),
        (spring.y, spring.claimed * spring.x, spring.sigma),
        (np.array([0.25]), np.array([0.27]), np.array([0.01])),
    ]


def _limit(data: Data) -> float:
    """The time limit, in units of the mean delay of one stage."""
    return data.chain.limit / data.chain.tau


QUESTIONS: list[Question] = [
    Number(
        "label_pulls",
        lambda d: _residuals(d) / d.spring.sigma,
        hints=[
            "First compute what the model predicts at each load, with the label's θ.",
            "A pull is the measurement minus the model, divided by that measurement's error.",
        ],
        mistakes={
            RESIDUALS_FOR_PULLS: _residuals,
            DIVIDED_BY_VARIANCE: lambda d: _residuals(d) / d.spring.sigma**2,
            MODEL_MINUS_DATA: lambda d: -_residuals(d) / d.spring.sigma,
            PULLS_SQUARED: lambda d: (_residuals(d) / d.spring.sigma) ** 2,
            SIGNS_DROPPED: lambda d: abs(_residuals(d)) / d.spring.sigma,
        },
        rtol=0,
        atol=0.01,
    ),
    Function(
        "log_likelihood",
        _log_l,
        hints=[
            "Write down the Gaussian pdf of one measurement, and take its logarithm on paper.",
            "Each point gives two terms: one from the exponential, one from the factor before it.",
            "Work out both terms for all the points as arrays, and add them up with np.sum.",
        ],
        mistakes={
            CONSTANT_DROPPED: partial(_log_l, front=0),
            FACTOR_TWO: partial(_log_l, half=1),
            ROOT_FORGOTTEN: partial(_log_l, front=1),
            SIGMA_UNDER_ROOT: lambda y, mu, sigma: _log_l(y, mu, sigma) + np.log(sigma).sum() / 2,
            NO_LOG: lambda *a: np.exp(_log_l(*a)),
            NEGATIVE_LOG: lambda *a: -_log_l(*a),
            BASE_TEN: lambda *a: _log_l(*a) / np.log(10),
            DENSITIES_ADDED: _log_of_sum,
        },
        trials=_log_l_trials,
    ),
    Number(
        "stretch",
        lambda d: _slope(d.spring, 2),
        hints=[
            "The best value lies within 0.5 of the label's. Make a grid there with np.linspace.",
            "For each value on the grid, add up the squared pulls. A step of 0.0001 is plenty.",
            "argmin gives the position of the smallest χ². You want the grid value there.",
        ],
        mistakes={
            ERRORS_IGNORED: lambda d: _slope(d.spring, 0),
            WEIGHTS_NOT_SQUARED: lambda d: _slope(d.spring, 1),
            MEAN_OF_RATIOS: lambda d: np.mean(d.spring.y / d.spring.x),
            INTERCEPT_FITTED: lambda d: _slope_with_intercept(d.spring),
        },
        rtol=0,
        atol=0.002,
    ),
    Number(
        "water_index",
        lambda d: _index(d.refraction),
        hints=[
            "np.sin takes radians and np.arcsin returns them, but the data and σ are in degrees.",
            "Convert x with np.radians, and convert the predicted angle back with np.degrees.",
            "Scan n from 1.2 to 1.4 in steps of 0.0001, and plot χ² to see that it has a minimum.",
        ],
        mistakes={
            MEAN_OF_RATIOS: lambda d: _index_from_ratios(d.refraction),
            SINES_COMPARED: lambda d: _index_from_sines(d.refraction),
        },
        rtol=0,
        atol=0.0005,
    ),
    Number(
        "ratio",
        lambda d: np.exp(_rise(d.refraction) / 2),
        hints=[
            "Compute χ² at each of the two values of n. No scan is needed.",
            "log L is −χ²/2 plus a constant, and the constant is the same for both.",
            "The log of a ratio is a difference of logs. Find that, and then undo the log.",
        ],
        mistakes={
            FACTOR_TWO: lambda d: np.exp(_rise(d.refraction)),
            RATIO_INVERTED: lambda d: np.exp(-_rise(d.refraction) / 2),
            RATIO_OF_CHI2: lambda d: _chi2_ratio(d.refraction),
            LOG_OF_RATIO: lambda d: _rise(d.refraction) / 2,
            DIFFERENCE_OF_CHI2: lambda d: _rise(d.refraction),
        },
        rtol=0.02,
    ),
    Number(
        "chi2_thermometer",
        lambda d: _with_matrix(d.thermometer, d.thermometer.s**2),
        hints=[
            "Look at the pulls. Do they look like six separate accidents?",
            "The total error of each reading is right. But adding squared pulls assumes more.",
            "Build the 6 × 6 matrix V for a shared offset, as in section 1.4, and use its inverse.",
        ],
        mistakes={
            CORRELATIONS_IGNORED: lambda d: _with_diagonal(d.thermometer, d.thermometer.s**2),
            OFFSET_LEFT_OUT: lambda d: _with_diagonal(d.thermometer, 0),
            OFFSET_SUBTRACTED: lambda d: _about_mean(d.thermometer),
            OFFSET_NOT_SQUARED: lambda d: _with_matrix(d.thermometer, d.thermometer.s),
            NOT_INVERTED: lambda d: _with_matrix(d.thermometer, d.thermometer.s**2, np.asarray),
            ENTRIES_INVERTED: lambda d: _with_matrix(
                d.thermometer, d.thermometer.s**2, np.reciprocal
            ),
        },
    ),
    Share(
        "late",
        lambda d: gammaincc(d.chain.stages, _limit(d)),
        hints=[
            "Draw an array of delays with a row for each signal and a column for each stage.",
            "rng.exponential(tau, size=...) has mean tau. Add along each row with sum(axis=1).",
            "Comparing the totals with the limit gives True or False. Their mean is a fraction.",
        ],
        mistakes={
            GAUSSIAN_TAIL: lambda d: ndtr((d.chain.stages - _limit(d)) / d.chain.stages**0.5),
            ONE_DRAW_REUSED: lambda d: np.exp(-_limit(d) / d.chain.stages),
        },
        rtol=0.1,
    ),
    Number(
        "distance",
        lambda d: _median(d.sensor, 1),
        hints=[
            "Take the log of the product of the pdfs, and drop what does not depend on θ.",
            "What is left is a sum over the readings, with no squares in it. Each keeps its own σ.",
            "Scan θ from the lowest reading to the highest, in steps of 0.001.",
        ],
        mistakes={
            SQUARES_FOR_LAPLACE: lambda d: _mean(d.sensor),
            PLAIN_MEDIAN: lambda d: _median(d.sensor, 0),
            PLAIN_MEAN: lambda d: d.sensor.y.mean(),
            SIZES_OVER_VARIANCE: lambda d: _median(d.sensor, 2),
        },
        rtol=0,
        atol=0.015,
        points=2,
    ),
]
