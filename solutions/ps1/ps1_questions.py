"""Problem set 1: maximum likelihood and χ².

Data are drawn again until wrong methods give clearly different answers. Handed-in notebooks
depend on every draw and on every test of one: to change either, add an edition.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.special import gammaincc, ndtr

from lsq_teach import datasets
from lsq_teach.checks import Data, Function, Mistake, Number, Share, Stream, Written, mistakes
from lsq_teach.checks.helpers import apart, attempts

Array = np.ndarray


def _median(values: Array, weights: Array) -> float:
    """Where Σ weight·|value − θ| is least, which is always at one of the values."""
    return values[(abs(values - values[:, None]) @ weights).argmin()]


# 1. Pulls


def _slope(spring: Data, power: int = 2) -> float:
    """The line through the origin, with weights 1/σ**power."""
    weighted = spring.x / spring.sigma**power
    return weighted @ spring.y / (weighted @ spring.x)


def _slope_with_intercept(spring: Data, power: int = 2) -> float:
    weights = spring.sigma**-power
    centred = weights * (spring.x - weights @ spring.x / weights.sum())
    return centred @ spring.y / (centred @ spring.x)


def _springs(stream: Stream) -> Iterator[Data]:
    x, true = np.arange(1.0, 9), stream.number("stretch", 2.0, 4.0, 2)
    for attempt in attempts():
        sigma = stream.uniform(f"spring errors {attempt}", 8, 0.2, 1.5).round(1)
        y = stream.normal(f"spring {attempt}", true * x, sigma, 1)
        spring = Data(x=x, y=y, sigma=sigma, claimed=round(true + 0.1, 1))
        slopes = [_slope(spring, power) for power in (0, 1, 2)]
        slopes += [float(np.mean(y / x)), _slope_with_intercept(spring)]
        misses = np.round(y - spring.claimed * x, 1)
        # Decimal data can differ by exactly 0.01, and a platform's last bit must not decide then.
        if misses.min() < 0 < misses.max() and y.min() > 0 and apart(slopes, 0.01 + 5e-10):
            yield spring


def _only_chi2_gives_the_slope(spring: Data) -> bool:
    ratios = spring.y / spring.x
    rivals = [
        spring.claimed,
        _slope(spring, 4),
        _slope_with_intercept(spring, 0),
        spring.y.sum() / spring.x.sum(),
        np.average(ratios, weights=spring.sigma**-2),
        _median(ratios, spring.x / spring.sigma),
    ]
    slope = _slope(spring)
    return np.abs(np.subtract.outer(rivals, [slope, round(slope, 1)])).min() > 0.008


def _residuals(d: Data) -> Array:
    return d.spring.y - d.spring.claimed * d.spring.x


label_pulls = Number(
    data=lambda stream, d: {"spring": next(filter(_only_chi2_gives_the_slope, _springs(stream)))},
    right=lambda d: _residuals(d) / d.spring.sigma,
    within=0.01,
    mistakes={
        Mistake(
            "residuals in place of pulls",
            "A residual has the units of y. A pull counts it in error bars.",
            "1.1",
        ): _residuals,
        Mistake(
            "the residuals were divided by σ²",
            "The variance belongs with the squared residual. A pull is not squared, and has no "
            "units.",
            "1.1",
        ): lambda d: _residuals(d) / d.spring.sigma**2,
        Mistake(
            "the model minus the data",
            "A point that lies above the model has a positive pull.",
            "1.1",
        ): lambda d: -_residuals(d) / d.spring.sigma,
        Mistake(
            "the pulls were squared",
            "Their squares are the terms of χ². A pull itself keeps the sign of its residual.",
            "1.1",
        ): lambda d: (_residuals(d) / d.spring.sigma) ** 2,
        Mistake(
            "the signs were dropped",
            "A pull says which way the model misses: it is negative for a point below the model.",
            "1.1",
        ): lambda d: abs(_residuals(d)) / d.spring.sigma,
        Mistake(
            "the pulls of the best fit",
            "Pulls can be taken about any model. Here it is the line on the label.",
            "1.1",
        ): lambda d: (d.spring.y - _slope(d.spring) * d.spring.x) / d.spring.sigma,
        Mistake(
            "only the model was divided by σ",
            "The whole residual is divided by the error, so it needs brackets around it.",
            "1.1",
        ): lambda d: d.spring.y - d.spring.claimed * d.spring.x / d.spring.sigma,
    },
    hints=[
        "First compute what the model predicts at each load, with the label's θ.",
        "A pull is the measurement minus the model, divided by that measurement's error.",
    ],
    earlier={1: {"data": lambda stream, d: {"spring": next(_springs(stream))}}},
)


# 2. The log-likelihood


def _log_l(y: Array, expected: Array, sigma: Array, front: float = 0.5, half: float = 0.5) -> float:
    chi2 = np.sum(((y - expected) / sigma) ** 2)
    return -front * np.sum(np.log(2 * np.pi * sigma**2)) - half * chi2


def _log_of_sum(y: Array, expected: Array, sigma: Array) -> float:
    return np.log(np.sum(np.exp(-(((y - expected) / sigma) ** 2) / 2) / sigma) / np.sqrt(2 * np.pi))


DENSITIES_ADDED = Mistake(
    "the densities were added",
    "Independent probabilities multiply. It is their logarithms that add.",
    "1.2",
)

log_likelihood = Function(
    trials=lambda d: [
        (np.array([1.0, 4.0]), np.array([2.0, 3.0]), np.array([0.5, 2.0])),
        (d.spring.y, d.spring.claimed * d.spring.x, d.spring.sigma),
        (np.array([0.25]), np.array([0.27]), np.array([0.01])),
    ],
    right=_log_l,
    mistakes={
        Mistake(
            "the constant was dropped",
            "That is harmless in a fit, but here the factor in front of each exponential is "
            "wanted too.",
            "1.3",
        ): partial(_log_l, front=0),
        Mistake(
            "a part of the constant was dropped",
            "The factor in front of each exponential holds both 2π and that point's own σ.",
            "1.2",
        ): [
            lambda y, mu, sigma: _log_l(y, mu, sigma) + np.log(sigma).sum(),
            lambda y, mu, sigma: _log_l(y, mu, sigma, front=0) - np.log(sigma).sum(),
        ],
        Mistake(
            "the constant has the wrong sign",
            "The pdf is divided by the root of 2πσ², so the log of that root is subtracted.",
            "1.3",
        ): partial(_log_l, front=-0.5),
        mistakes.FACTOR_TWO: partial(_log_l, half=1),
        Mistake(
            "the square root in front of the Gaussian was lost",
            "The pdf is divided by the root of 2πσ², and the log of a root is half the log.",
            "1.2",
        ): partial(_log_l, front=1),
        Mistake(
            "σ in place of σ² under the root",
            "The factor in front of the Gaussian holds the variance, as its exponent does.",
            "1.2",
        ): lambda y, mu, sigma: _log_l(y, mu, sigma) + np.log(sigma).sum() / 2,
        Mistake(
            "L in place of log L",
            "That is the joint pdf itself. Take the log of each factor, and add.",
            "1.3",
        ): lambda *a: np.exp(_log_l(*a)),
        Mistake(
            "−log L in place of log L",
            "A larger miss makes the data less probable, so it must lower log L.",
            "1.3",
        ): lambda *a: -_log_l(*a),
        Mistake(
            "a logarithm to base 10",
            "Only the natural logarithm, np.log, undoes the exponential.",
            "1.3",
        ): lambda *a: _log_l(*a) / np.log(10),
        DENSITIES_ADDED: _log_of_sum,
    },
    hints=[
        "Write down the Gaussian pdf of one measurement, and take its logarithm on paper.",
        "Each point gives two terms: one from the exponential, one from the factor before it.",
        "Work out both terms for all the points as arrays, and add them up with np.sum.",
    ],
)


# 3. A fit by scanning

MEAN_OF_RATIOS = Mistake(
    "a plain average of one estimate from each point",
    "Some points fix the parameter much better than others, and χ² allows for that.",
    "1.3",
)

stretch = Number(
    right=lambda d: _slope(d.spring),
    within=0.002,
    mistakes={
        mistakes.ERRORS_IGNORED: lambda d: _slope(d.spring, 0),
        mistakes.WEIGHTS_NOT_SQUARED: lambda d: _slope(d.spring, 1),
        mistakes.POLYFIT_WEIGHTS: lambda d: _slope(d.spring, 4),
        Mistake(
            "the label's value was given",
            "That is the maker's claim. The estimate is the θ at which your own χ² is lowest.",
            "1.3",
        ): lambda d: d.spring.claimed,
        Mistake(
            "the sizes of the pulls were added",
            "For Gaussian errors, it is their squares that stand in the exponent of L.",
            "1.3",
        ): lambda d: _median(d.spring.y / d.spring.x, d.spring.x / d.spring.sigma),
        MEAN_OF_RATIOS: lambda d: np.mean(d.spring.y / d.spring.x),
        Mistake(
            "the line was given an intercept",
            "With no load there is no extension. The model θx has one parameter, so scan only "
            "that.",
            "1.3",
        ): [
            lambda d: _slope_with_intercept(d.spring),
            lambda d: _slope_with_intercept(d.spring, 0),
        ],
    },
    hints=[
        "The best value lies within 0.5 of the label's. Make a grid there with np.linspace.",
        "For each value on the grid, add up the squared pulls. A step of 0.0001 is plenty.",
        "argmin gives the position of the smallest χ². You want the grid value there.",
    ],
)


# 4. Ptolemy's water

LOWER_N, MODERN_N = 1.300, 1.333
DEGREE = np.pi / 180
# The units in which x is read and the predicted angle is given, when one of them is not degrees.
WRONG_UNITS = [(1, 1), (1, DEGREE), (DEGREE, 1)]


def _snell_chi2(table: Data, n: float | Array, units: tuple = (DEGREE, DEGREE)) -> Array:
    angle = np.arcsin(np.sin(table.x * units[0]) / np.asarray(n)[..., None]) / units[1]
    return np.sum(((table.y - angle) / table.sigma) ** 2, axis=-1)


def _index(table: Data) -> float:
    """Three scans, each finer than the last, so that the grid uses up none of the tolerance."""
    best = 1.3
    for reach in 0.05, 0.001, 0.00002:
        n = best + np.linspace(-reach, reach, 101)
        best = float(n[_snell_chi2(table, n).argmin()])
    return best


def _index_in_units(d: Data, units: tuple) -> float:
    n = np.linspace(1.2, 1.4, 401)
    return n[_snell_chi2(d.refraction, n, units).argmin()]


def _index_from_ratios(table: Data) -> float:
    return float(np.mean(np.sin(np.radians(table.x)) / np.sin(np.radians(table.y))))


def _indices_from_sines(table: Data) -> tuple[float, float]:
    """From fitting sin y = sin x / n, and from fitting sin x = n sin y."""
    incident, refracted = np.sin(np.radians([table.x, table.y]))
    product = incident @ refracted
    return incident @ incident / product, product / (refracted @ refracted)


def _rise(table: Data, units: tuple = (DEGREE, DEGREE)) -> float:
    """How much higher χ² is at the modern index."""
    return float(_snell_chi2(table, MODERN_N, units) - _snell_chi2(table, LOWER_N, units))


def _chi2_ratio(table: Data) -> float:
    return float(_snell_chi2(table, MODERN_N) / _snell_chi2(table, LOWER_N))


def _refraction(stream: Stream, d: Data) -> dict:
    ptolemy = datasets.ptolemy()
    for attempt in attempts():
        rows = np.sort(np.argsort(stream.uniform(f"rows {attempt}", 8), kind="stable")[:6])
        table = Data(x=ptolemy.x[rows], y=ptolemy.y[rows], sigma=np.full(6, 0.5))
        indices = [_index(table), _index_from_ratios(table), _indices_from_sines(table)[0]]
        rise = _rise(table)
        if rise > 3 and apart(indices, 0.0011):
            logs = [rise / 2, np.log(rise / 2), np.log(rise), np.log(_chi2_ratio(table))]
            if apart(logs, 0.1):
                break
    return {"refraction": table}


DEGREES_FOR_RADIANS = Mistake(
    "degrees and radians were mixed",
    "np.sin takes radians and np.arcsin returns them, but the table is in degrees. "
    "Convert on the way in and on the way out, and compare your predictions with the "
    "table.",
    "1.3",
)

water_index = Number(
    data=_refraction,
    right=lambda d: _index(d.refraction),
    within=0.0005,
    mistakes={
        DEGREES_FOR_RADIANS: [partial(_index_in_units, units=units) for units in WRONG_UNITS],
        Mistake(
            "the angle was taken to be x/n",
            "That holds only for small angles, and these are not small.",
            "1.3",
        ): lambda d: 1.4,  # the end of the scan
        MEAN_OF_RATIOS: lambda d: _index_from_ratios(d.refraction),
        Mistake(
            "the residuals were taken between sines",
            "The error belongs to the measured angle, so the model must predict that angle itself.",
            "1.3",
        ): [
            lambda d: _indices_from_sines(d.refraction)[0],
            lambda d: _indices_from_sines(d.refraction)[1],
        ],
    },
    hints=[
        "np.sin takes radians and np.arcsin returns them, but the data and σ are in degrees.",
        "Convert x with np.radians, and convert the predicted angle back with np.degrees.",
        "Scan n from 1.2 to 1.4 in steps of 0.0001, and plot χ² to see that it has a minimum.",
    ],
)


# 5. Ptolemy against the modern value


def _ratio(d: Data, units: tuple = (DEGREE, DEGREE)) -> float:
    return np.exp(_rise(d.refraction, units) / 2)


ratio = Number(
    right=_ratio,
    within="2%",
    mistakes={
        mistakes.FACTOR_TWO: lambda d: _ratio(d) ** 2,
        mistakes.WEIGHTS_NOT_SQUARED: lambda d: _ratio(d) ** d.refraction.sigma[0],
        Mistake(
            "the residuals were not divided by σ",
            "Equal errors do not move the minimum of χ², but they do set its size, and so that "
            "of L.",
            "1.3",
        ): lambda d: _ratio(d) ** d.refraction.sigma[0] ** 2,
        DEGREES_FOR_RADIANS: [partial(_ratio, units=units) for units in WRONG_UNITS],
        Mistake(
            "the ratio is upside down",
            "The model with the smaller χ² has the larger likelihood.",
            "1.3",
        ): lambda d: 1 / _ratio(d),
        Mistake(
            "a ratio of the two χ²",
            "χ² sits in the exponent of L, so a ratio of likelihoods depends on a difference of "
            "χ².",
            "1.3",
        ): [lambda d: _chi2_ratio(d.refraction), lambda d: 1 / _chi2_ratio(d.refraction)],
        Mistake(
            "the logarithm of the ratio",
            "That is the difference in log L. One more step turns it into a ratio of L.",
            "1.3",
        ): lambda d: _rise(d.refraction) / 2,
        Mistake(
            "the difference of the two χ²",
            "That is a first step. L is proportional to an exponential of χ².",
            "1.3",
        ): lambda d: _rise(d.refraction),
    },
    hints=[
        "Compute χ² at each of the two values of n. No scan is needed.",
        "log L is −χ²/2 plus a constant, and the constant is the same for both.",
        "The log of a ratio is a difference of logs. Find that, and then undo the log.",
    ],
)


# 6. Find the flaw


def _chi2(probe: Data, own: Array, shared: float, invert: Callable = np.linalg.inv) -> float:
    """χ² for a V that has `shared` in every entry, and `own` added on its diagonal."""
    delta = probe.y - probe.reference
    return delta @ invert(np.diag(own) + shared) @ delta


def _about_mean(probe: Data, power: int = 0) -> float:
    """χ² of what is left after taking away the mean miss, with weights 1/u**power."""
    delta = probe.y - probe.reference
    return np.sum(((delta - np.average(delta, weights=probe.u**-power)) / probe.u) ** 2)


def _with_plain_zero(probe: Data) -> float:
    return _about_mean(probe) + (np.mean(probe.y - probe.reference) / probe.s) ** 2


def _thermometers(stream: Stream) -> Iterator[Data]:
    reference, s = np.arange(20.0, 80, 10), stream.number("zero error", 0.4, 0.6, 2)
    for attempt in attempts():
        u = stream.uniform(f"reading errors {attempt}", 6, 0.08, 0.16).round(2)
        offset = stream.number(f"offset {attempt}", 1.7, 2.2, 2) * s
        y = stream.normal(f"readings {attempt}", reference + offset, u, 2)
        probe = Data(reference=reference, y=y, u=u, s=s)
        right, reported = _chi2(probe, u**2, s**2), _chi2(probe, u**2 + s**2, 0)
        if right < 10 and reported > 16:
            values = [right, reported, _chi2(probe, u**2, s), _chi2(probe, u**2, 0)]
            values += [_chi2(probe, u**2, s**2, invert) for invert in (np.asarray, np.reciprocal)]
            if apart([*np.log([*values, _about_mean(probe)])], 0.05):
                yield probe


def _only_the_matrix_gives_chi2(probe: Data) -> bool:
    u, s = probe.u, probe.s
    diagonals = u, u**2 + s**2, u**2 - s**2, np.full(6, u.mean() ** 2)
    rivals = [_with_plain_zero(probe), *(_chi2(probe, own, s**2) for own in diagonals)]
    return np.min(abs(np.array(rivals) / _chi2(probe, u**2, s**2) - 1)) > 0.03


def _on_probe(method: Callable[[Data], float]) -> Callable[[Data], float]:
    return lambda d: method(d.thermometer)


chi2_thermometer = Number(
    data=lambda stream, d: {
        "thermometer": next(filter(_only_the_matrix_gives_chi2, _thermometers(stream)))
    },
    right=_on_probe(lambda p: _chi2(p, p.u**2, p.s**2)),
    within="1%",
    mistakes={
        mistakes.CORRELATIONS_IGNORED: _on_probe(lambda p: _chi2(p, p.u**2 + p.s**2, 0)),
        mistakes.SHARED_ERROR_LEFT_OUT: _on_probe(lambda p: _chi2(p, p.u**2, 0)),
        mistakes.SIGMA_ON_DIAGONAL: [
            _on_probe(lambda p: _chi2(p, p.u, p.s**2)),
            _on_probe(lambda p: _chi2(p, p.u, p.s)),
        ],
        mistakes.V_NOT_INVERTED: _on_probe(lambda p: _chi2(p, p.u**2, p.s**2, np.asarray)),
        mistakes.ENTRIES_INVERTED: _on_probe(lambda p: _chi2(p, p.u**2, p.s**2, np.reciprocal)),
        Mistake(
            "s in place of s² in V",
            "The entries of V are variances and covariances, which have the units of y squared.",
            "1.4",
        ): _on_probe(lambda p: _chi2(p, p.u**2, p.s)),
        Mistake(
            "s² stands twice on the diagonal of V",
            "The report's total error already holds s. Each entry of V needs s² once.",
            "1.4",
        ): _on_probe(lambda p: _chi2(p, p.u**2 + p.s**2, p.s**2)),
        Mistake(
            "the average miss was subtracted",
            "That lets the zero be wrong by any amount, at no cost. The maker claims that its "
            "standard deviation is s, and that claim belongs in V.",
            "1.4",
        ): [_on_probe(_about_mean), _on_probe(partial(_about_mean, power=2))],
        Mistake(
            "the zero was taken to be the plain mean of the misses",
            "Counting the zero once is the right idea. But the readings are not equally precise, "
            "so their plain mean is not its best value. The inverse of V allows for that.",
            "1.4",
        ): _on_probe(_with_plain_zero),
    },
    hints=[
        "Look at the pulls. Do they look like six separate accidents?",
        "The total error of each reading is right. But adding squared pulls assumes more.",
        "Build the 6 × 6 matrix V for a shared offset, as in section 1.4, and use its inverse.",
    ],
    earlier={1: {"data": lambda stream, d: {"thermometer": next(_thermometers(stream))}}},
)


# 7. Design a simulation


def _chain(stream: Stream, d: Data) -> dict:
    stages, tau = int(stream.uniform("stages", 1, 4, 9)[0]), stream.number("delay", 2.0, 5.0, 1)
    limit = tau * (stages + stream.number("margin", 2.6, 3.0, 2) * stages**0.5)
    return {"chain": Data(stages=stages, tau=tau, limit=round(limit, 1))}


def _limit(d: Data) -> float:
    """The time limit, in units of the mean delay of one stage."""
    return d.chain.limit / d.chain.tau


late = Share(
    data=_chain,
    right=lambda d: gammaincc(d.chain.stages, _limit(d)),
    within="10%",
    mistakes={
        Mistake(
            "the total was taken to be Gaussian",
            "A sum of a few lopsided terms is still lopsided, most of all in its tails.",
            "1.5",
        ): [
            lambda d: ndtr((d.chain.stages - _limit(d)) / d.chain.stages**0.5),
            lambda d: ndtr((d.chain.stages - _limit(d)) / d.chain.stages),
        ],
        Mistake(
            "one delay was multiplied by the number of stages",
            "That makes the stages perfectly correlated. Each needs a random number of its own.",
            "1.5",
        ): lambda d: np.exp(-_limit(d) / d.chain.stages),
        Mistake(
            "the delays are too short for any signal to be lost",
            "rng.exponential takes the mean, not the rate. And it is the sum over all the stages "
            "that must be compared with the limit.",
            "1.5",
        ): lambda d: 0,
    },
    hints=[
        "Draw an array of delays with a row for each signal and a column for each stage.",
        "rng.exponential(tau, size=...) has mean tau. Add along each row with sum(axis=1).",
        "Comparing the totals with the limit gives True or False. Their mean is a fraction.",
    ],
)


# 8. Another pdf


def _sensor_median(sensor: Data, power: int) -> float:
    return _median(sensor.y, sensor.sigma**-power)


def _sensor_mean(sensor: Data, power: int) -> float:
    return float(np.average(sensor.y, weights=sensor.sigma**-power))


def _peak_of_sum(sensor: Data) -> float:
    """Where the sum of the pdfs is highest, which is also at one of the readings."""
    pdfs = np.exp(-np.sqrt(2) * abs(sensor.y - sensor.y[:, None]) / sensor.sigma) / sensor.sigma
    return sensor.y[pdfs.sum(axis=1).argmax()]


def _sensors(stream: Stream) -> Iterator[Data]:
    true = stream.number("distance", 40, 90, 1)
    for attempt in attempts():
        sigma = stream.uniform(f"sensor errors {attempt}", 11, 0.3, 3.0).round(1)
        p = stream.uniform(f"sensor {attempt}", 11, -1, 1)
        y = (true - np.sign(p) * np.log1p(-abs(p)) * sigma / np.sqrt(2)).round(2)
        sensor = Data(y=y, sigma=sigma)
        medians = [_sensor_median(sensor, power) for power in (0, 1, 2)]
        if not (
            apart(medians, 0.035) and apart([*medians, _sensor_mean(sensor, 2), y.mean()], 0.035)
        ):
            continue
        # A sum of sizes can have a flat bottom. Keep only data for which each has a sharp one.
        slopes = [np.sign(y[:, None] + 0.001 - y) @ sigma**-k for k in (1, 2)]
        if np.abs(slopes).min().round(9) > 0.05:
            yield sensor


def _only_laplace_gives_the_distance(sensor: Data) -> bool:
    most_precise = sensor.y[sensor.sigma == sensor.sigma.min()]
    rivals = [
        *most_precise,
        _sensor_mean(sensor, 1),
        _sensor_median(sensor, -1),
        _peak_of_sum(sensor),
    ]
    return np.min(abs(np.array(rivals) - _sensor_median(sensor, 1))) > 0.035


distance = Number(
    data=lambda stream, d: {
        "sensor": next(filter(_only_laplace_gives_the_distance, _sensors(stream)))
    },
    right=lambda d: _sensor_median(d.sensor, 1),
    within=0.01,
    points=2,
    mistakes={
        Mistake(
            "χ² was minimised",
            "Least squares is maximum likelihood for Gaussian errors only. Take the log of this "
            "pdf.",
            "1.6",
        ): lambda d: _sensor_mean(d.sensor, 2),
        Mistake(
            "a mean with weights of 1/σ",
            "Those are the weights of this pdf, but a mean minimises squares, and this log L has "
            "none.",
            "1.6",
        ): lambda d: _sensor_mean(d.sensor, 1),
        Mistake(
            "the plain median of the readings",
            "That maximises this likelihood only if the errors are equal. Each term keeps its "
            "own σ.",
            "1.6",
        ): lambda d: _sensor_median(d.sensor, 0),
        Mistake(
            "the plain mean of the readings",
            "That maximises the likelihood for equal Gaussian errors, and these are neither.",
            "1.6",
        ): lambda d: _sensor_mean(d.sensor, 0),
        Mistake(
            "the sizes of the residuals were divided by σ²",
            "Weights of 1/σ² come from the Gaussian. See what power of σ this pdf has in its "
            "exponent.",
            "1.6",
        ): lambda d: _sensor_median(d.sensor, 2),
        Mistake(
            "the most precise reading alone",
            "It counts most, but the others together can outweigh it.",
            "1.6",
        ): lambda d: d.sensor.y[d.sensor.sigma.argmin()],
        DENSITIES_ADDED: lambda d: _peak_of_sum(d.sensor),
    },
    hints=[
        "Take the log of the product of the pdfs, and drop what does not depend on θ.",
        "What is left is a sum over the readings, with no squares in it. Each keeps its own σ.",
        "Scan θ from the lowest reading to the highest, in steps of 0.001.",
    ],
    earlier={1: {"data": lambda stream, d: {"sensor": next(_sensors(stream))}, "within": 0.015}},
)

unknown_sigma = Written(points=2)
