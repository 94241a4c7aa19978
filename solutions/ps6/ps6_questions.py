"""Problem set 6: combining measurements, and a capstone on the whole course."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, xlogy

from lsq_teach import datasets
from lsq_teach.checks import Data, Function, Mistake, Number, Stream, Written, mistakes
from lsq_teach.checks.helpers import apart, attempts, diagonal, gls, powers

Array = NDArray[Any]
Range = tuple[float, float]

# Mistakes that turn up in more than one of this set's questions.
WEIGHT_CLIPPED = Mistake(
    "a negative weight was clipped to 0",
    "A negative weight is how the average subtracts a shared error. Clipping it throws that away.",
    "6.4",
)
SIGN_DROPPED = Mistake(
    "the sign of a negative weight was dropped",
    "That adds the shared error where the best average subtracts it.",
    "6.4",
)
SCALE_FROM_MEASURED = Mistake(
    "the scale error was built from the measured values",
    "That lets the fit lower χ² by shrinking all the data, so the average comes out low. "
    "A scale error is a fraction of the true value, which is the same for every measurement.",
    "6.7",
)
SHARED_ERROR_AVERAGED = Mistake(
    "a shared error was treated as independent",
    "On the diagonal of V alone it averages down, but every measurement has the same one.",
    "6.3",
)
SPEEDS_FULLY_CORRELATED = Mistake(
    "the two speeds were taken as fully correlated",
    "The product of their errors is their covariance only if ρ = 1. They share the zero error, "
    "but the noise of the points moves each in its own way.",
    "3.5",
)
SHARED_ERROR_LEFT_OUT = mistakes.SHARED_ERROR_LEFT_OUT.citing("6.3")
ERRORS_ADDED = mistakes.ERRORS_ADDED.citing("6.1")


def _pair_cov(sigma: Array, rho: float) -> Array:
    return np.outer(sigma, sigma) * np.array([[1, rho], [rho, 1]])


def _weights(V: Array) -> Array:
    rows = np.linalg.solve(V, np.ones(len(V)))
    return rows / rows.sum()


def _weighted(y: Array, V: Array, w: Array) -> Array:
    """The average with weights in proportion to w, and its error."""
    w = w / w.sum()
    return np.array([w @ y, np.sqrt(w @ V @ w)])


def _average(y: Array, V: Array) -> Array:
    return _weighted(y, V, _weights(V))


def _stand_out(rights: list, wrongs: list, fraction: float) -> bool:
    """Whether each wrong answer differs from every right one by more than this fraction."""
    return all(apart([right, wrong], fraction=fraction) for right in rights for wrong in wrongs)


def _readings(stream: Stream, d: Data) -> dict:
    for attempt in attempts():
        readings = stream.normal(f"readings {attempt}", np.full(8, 2006.0), 12, 0)
        if 10 < readings.std(ddof=1) < 20 and len(set(readings)) == len(readings):
            break
    return {"readings": readings}


mean_error = Number(
    data=_readings,
    right=lambda d: d.readings.std(ddof=1) / np.sqrt(len(d.readings)),
    mistakes={
        mistakes.SCATTER_FOR_ERROR: [lambda d: d.readings.std(ddof=1), lambda d: d.readings.std()],
        mistakes.VARIANCE_FOR_ERROR: lambda d: d.readings.var(ddof=1) / len(d.readings),
        Mistake(
            "the scatter was divided by N",
            "It is the variance of the mean that falls as 1/N. The error falls as its square root.",
            "6.1",
        ): lambda d: d.readings.std(ddof=1) / len(d.readings),
        Mistake(
            "the scatter was estimated with N in place of N − 1",
            "The mean has used up one degree of freedom. np.std allows for that only with ddof=1.",
            "6.1",
        ): lambda d: d.readings.std() / np.sqrt(len(d.readings)),
    },
    hints=[
        "First estimate the error of one reading from their scatter about the mean.",
        "The mean uses up one degree of freedom, so take np.std(readings, ddof=1). Then "
        "put N equal errors into the variance of the weighted mean.",
    ],
)


def _spread(masses: Data, assumed: float, true: float) -> float:
    w = _weights(_pair_cov(masses.sigma, assumed))
    return float(np.sqrt(w @ _pair_cov(masses.sigma, true) @ w))


def _masses(stream: Stream, d: Data, edition: int = 2) -> dict:
    """A pair with ρ well above σ₁/σ₂, which differ by about their expected difference."""
    better = stream.number("mass error", 2.0, 3.0, 1)
    sigma = np.array([better, round(better * stream.number("error ratio", 1.9, 2.2, 2), 1)])
    first = stream.number("mass", 120, 180, 1)
    gap = better * stream.number("gap", 1.0, 1.8, 2) * (-1) ** int(stream.number("side", 0, 99, 0))
    y, rho = np.array([first, round(first + gap, 1)]), stream.number("rho", 0.88, 0.93, 2)
    masses = Data(y=y, sigma=sigma, rho=rho, true_rho=stream.number("true rho", 0.60, 0.70, 2))
    # Lower the true ρ until neither the plain nor the weighted mean has the same spread.
    for _ in attempts(30):
        true = masses.true_rho
        others = [_spread(masses, 0, true), np.sqrt(_pair_cov(sigma, true).sum()) / 2]
        if edition == 1 or _stand_out([_spread(masses, rho, true)], others, 0.06):
            break
        masses.true_rho = round(true - 0.01, 2)
    return {"masses": masses}


def _trials(data: Data) -> list[tuple]:
    y = data.readings
    sigma = np.array([1.0, 2.0, 1.5, 3.0, 0.8]) * y.std()
    return [
        (y[:2], _pair_cov(sigma[:2], 0.25)),
        (y[2:4], _pair_cov(sigma[:2], data.masses.rho)),
        (y[3:], np.diag(sigma**2) + np.outer(sigma[::-1], sigma[::-1])),
    ]


def _from_matrix(y: Array, W: Array) -> Array:
    """The average and its error, with W in the place of V⁻¹."""
    return np.array([W.sum(axis=0) @ y / W.sum(), W.sum() ** -0.5])


def _with_matrix(invert: Callable[[Array], Array]) -> list[Callable[[Array, Array], Array]]:
    """A wrong V⁻¹, with the error from its sum, and with the error from wᵀVw."""
    return [
        lambda y, V: _from_matrix(y, invert(V)),
        lambda y, V: _weighted(y, V, invert(V).sum(axis=1)),
    ]


best_average = Function(
    data=_masses,
    trials=_trials,
    right=_average,
    mistakes={
        mistakes.CORRELATIONS_IGNORED: _with_matrix(lambda V: np.linalg.inv(diagonal(V))),
        mistakes.VARIANCE_FOR_ERROR: lambda y, V: _average(y, V) ** [1, 2],
        mistakes.V_NOT_INVERTED: _with_matrix(lambda V: V),
        mistakes.ENTRIES_INVERTED: _with_matrix(lambda V: 1 / V),
        Mistake(
            "only the diagonal of V⁻¹ was used",
            "Each weight comes from the sum of a whole row of V⁻¹.",
            "6.3",
        ): _with_matrix(lambda V: diagonal(np.linalg.inv(V))),
        WEIGHT_CLIPPED: lambda y, V: _weighted(y, V, _weights(V).clip(0)),
        SIGN_DROPPED: lambda y, V: _weighted(y, V, abs(_weights(V))),
    },
    hints=[
        "Find the weights first. The average and its variance both follow from them.",
        "The row sums of V⁻¹ are np.linalg.solve(V, np.ones(len(y))). Scale them to add to 1.",
        "The average is w @ y, and its variance is w @ V @ w.",
    ],
    earlier={1: {"data": partial(_masses, edition=1)}},
)


def _trap_gap(power: int = 2, add: Callable[..., float] = np.hypot) -> Array:
    """Walls minus magnets, with weights of 1/σ to this power."""
    n = datasets.neutron_lifetime()
    magnets, walls = (
        _weighted(n.y[part], np.diag(n.sigma[part] ** 2), n.sigma[part] ** -power)
        for part in (slice(3), slice(3, None))
    )
    return np.array([walls[0] - magnets[0], add(walls[1], magnets[1])])


trap_gap = Number(
    right=lambda d: _trap_gap(),
    mistakes={
        mistakes.ERRORS_IGNORED: lambda d: _trap_gap(power=0),
        mistakes.WEIGHTS_NOT_SQUARED: [
            lambda d: _trap_gap(power=1),
            lambda d: [_trap_gap(power=1)[0], _trap_gap()[1]],
        ],
        ERRORS_ADDED: lambda d: _trap_gap(add=np.add),
        Mistake(
            "the variances were subtracted",
            "Either mean can fluctuate and spoil the difference, so their variances add.",
            "2.3",
        ): lambda d: _trap_gap(add=lambda a, b: np.sqrt(abs(a**2 - b**2))),
        mistakes.VARIANCE_FOR_ERROR: lambda d: _trap_gap() ** [1, 2],
        Mistake(
            "the difference was taken the other way round",
            "The question asks for the mean for walls minus the mean for magnets.",
            "6.2",
        ): lambda d: _trap_gap() * [-1, 1],
    },
    hints=[
        "Average each group by itself: y[:3] with sigma[:3], and then the rest.",
        "The two averages share no data, so the variance of their difference is the sum of "
        "their variances.",
    ],
)


def _mass(data: Data, change: Callable[[Array], Array] = lambda w: w) -> float:
    w = change(_weights(_pair_cov(data.masses.sigma, data.masses.rho)))
    return float(w @ data.masses.y / w.sum())


average_mass = Number(
    right=_mass,
    within=0.01,
    mistakes={
        WEIGHT_CLIPPED: lambda d: _mass(d, lambda w: w.clip(0)),
        mistakes.CORRELATIONS_IGNORED: lambda d: _mass(d, lambda w: d.masses.sigma**-2),
        SIGN_DROPPED: lambda d: _mass(d, abs),
        Mistake(
            "the two weights were swapped",
            "It is the less precise measurement that gets the negative weight.",
            "6.4",
        ): lambda d: _mass(d, np.flip),
        mistakes.ERRORS_IGNORED: lambda d: _mass(d, np.ones_like),
    },
    hints=[
        "Print the weights after each line. Which line has no basis in χ²?",
        "The weights must add up to 1. Nothing in section 6.3 asks them to be positive.",
    ],
)

real_spread = Number(
    right=lambda d: _spread(d.masses, d.masses.rho, d.masses.true_rho),
    within="2%",
    mistakes={
        Mistake(
            "the error that the analysis itself quotes",
            "That holds only if the assumed ρ is true. Draw the data with the true ρ.",
            "6.6",
        ): lambda d: _spread(d.masses, d.masses.rho, d.masses.rho),
        Mistake(
            "the weights were built from the true ρ",
            "The analyst does not know the true ρ. It goes into the data, and not into the "
            "weights.",
            "6.6",
        ): lambda d: _spread(d.masses, d.masses.true_rho, d.masses.true_rho),
        WEIGHT_CLIPPED: lambda d: d.masses.sigma[0],
        Mistake(
            "the weights ignore the correlation",
            "Average each pair as your mended analysis does, with V built from the assumed ρ.",
            "6.4",
        ): lambda d: _spread(d.masses, 0, d.masses.true_rho),
        Mistake(
            "the two measurements were treated as independent",
            "The simulated pairs need the true correlation, and wᵀVw needs its cross term.",
            "6.6",
        ): lambda d: _spread(d.masses, d.masses.rho, 0),
        Mistake(
            "L in place of its transpose",
            "With one experiment in each row of z, it is z @ L.T that has the covariance LLᵀ.",
            "6.4",
        ): lambda d: np.linalg.norm(
            np.linalg.cholesky(_pair_cov(d.masses.sigma, d.masses.true_rho))
            @ _weights(_pair_cov(d.masses.sigma, d.masses.rho))
        ),
        mistakes.VARIANCE_FOR_ERROR: lambda d: (
            _spread(d.masses, d.masses.rho, d.masses.true_rho) ** 2
        ),
    },
    hints=[
        "You need two covariance matrices: one makes the data, and the other the weights.",
        "Draw pairs as z @ L.T, with standard normal z and L = np.linalg.cholesky(V_true). The "
        "true mass does not affect the spread.",
        "Average every pair with the same weights, those of the assumed ρ, and take np.std.",
    ],
)


def _rate(rates: Data, *, power: int = 2, common: float | None = None) -> Array:
    """The mean with weights of 1/σ to this power, and with its scale error or that of `common`."""
    value, error = _weighted(rates.y, np.diag(rates.sigma**2), rates.sigma**-power)
    return np.array([value, np.hypot(error, rates.scale * (value if common is None else common))])


def _peelle_cov(rates: Data) -> Array:
    return np.diag(rates.sigma**2) + rates.scale**2 * np.outer(rates.y, rates.y)


def _scale_error_alone(rates: Data) -> Array:
    return _rate(rates)[0] * np.array([1, rates.scale])


def _rates(stream: Stream, d: Data, edition: int = 2) -> dict:
    """Ten rates with a χ² that is acceptable, and large enough for Peelle's bias to show."""
    truth, scale = stream.number("rate", 40, 80, 1), stream.number("scale", 0.12, 0.15, 2)
    # The errors are so unequal that the weights matter.
    fractions = np.linspace(0.09, 0.3, 10)[np.argsort(stream.uniform("rate errors", 10))]
    if edition == 1:
        fractions = stream.uniform("rate errors", 10, 0.12, 0.2)
    sigma = np.round(truth * fractions, 1)
    for attempt in attempts():
        y = stream.normal(f"rates {attempt}", truth, sigma, 1)
        rates = Data(y=y, sigma=sigma, scale=scale)
        if not 8 < np.sum(((y - _rate(rates)[0]) / sigma) ** 2) < 14:
            continue
        if edition == 1 or _weights_matter(rates):
            break
    return {"rates": rates}


def _weights_matter(rates: Data) -> bool:
    """Whether other weights move the average, and no common value hides a fault in the error."""
    averages = [_rate(rates, power=power)[0] for power in (2, 0, 1)]
    if not _stand_out(averages[:1], averages[1:], 0.03):
        return False
    rights = [_rate(rates, common=value) for value in (None, rates.y.mean(), np.median(rates.y))]
    flawed = _average(rates.y, _peelle_cov(rates))[0]
    return _stand_out(rights, [_scale_error_alone(rates), _rate(rates, common=flawed)], 0.03)


def _rate_about(common: Callable[[Array], float]) -> Callable[[Data], Array]:
    return lambda d: _rate(d.rates, common=common(d.rates.y))


mended_rate = Number(
    data=_rates,
    right=lambda d: _rate(d.rates),
    also=[_rate_about(np.mean), _rate_about(np.median)],
    mistakes={
        SCALE_FROM_MEASURED: lambda d: _average(d.rates.y, _peelle_cov(d.rates)),
        SHARED_ERROR_LEFT_OUT: lambda d: _rate(d.rates, common=0),
        SHARED_ERROR_AVERAGED: [
            lambda d: _average(d.rates.y, diagonal(_peelle_cov(d.rates))),
            lambda d: _average(
                d.rates.y, np.diag(d.rates.sigma**2 + _scale_error_alone(d.rates)[1] ** 2)
            ),
        ],
        ERRORS_ADDED: lambda d: _rate(d.rates, common=0) + _scale_error_alone(d.rates) * [0, 1],
        Mistake(
            "the independent errors were left out of the total",
            "They average down, but not to nothing. The total error has both parts.",
            "6.3",
        ): lambda d: _scale_error_alone(d.rates),
        mistakes.ERRORS_IGNORED: [
            lambda d: _rate(d.rates, power=0),
            lambda d: [d.rates.y.mean(), _rate(d.rates, common=d.rates.y.mean())[1]],
        ],
        mistakes.WEIGHTS_NOT_SQUARED: lambda d: _rate(d.rates, power=1),
        mistakes.VARIANCE_FOR_ERROR: lambda d: _rate(d.rates) ** [1, 2],
    },
    hints=[
        "Compare the result with the ten values. What is the scale error a fraction of?",
        "An error that is the same for every measurement cannot change the weights.",
        "Average with the independent errors alone. Then add the scale error of that average "
        "in quadrature.",
    ],
    earlier={1: {"data": partial(_rates, edition=1)}},
)

own_average = Written(points=2)

DEGREES, PARAMETERS = range(6), range(1, 7)


def _pump_cov(pump: Data) -> Array:
    return np.diag(pump.sigma**2) + pump.offset**2


def _chi2s(pump: Data, V: Array) -> Array:
    """χ²min for each degree. The columns of Q span the polynomials, one degree after another."""
    L = np.linalg.cholesky(V)
    y, Q = np.linalg.solve(L, pump.y), np.linalg.qr(np.linalg.solve(L, powers(pump.x, 5)))[0]
    return y @ y - np.cumsum((y @ Q) ** 2)


def _p_values(pump: Data, V: Array | None = None, used: ArrayLike = PARAMETERS) -> Array:
    """P for each degree, if its fit uses up this many degrees of freedom."""
    chi2 = _chi2s(pump, _pump_cov(pump) if V is None else V)
    return chdtrc(np.subtract(len(pump.x), used), chi2)


def _first_good(P: Array) -> tuple[int, float]:
    degree = int(np.argmax(P > 0.05))
    return degree, P[degree]


def _true_degree(stream: Stream) -> int:
    return 2 + int(stream.uniform("degree", 1)[0] > 0.5)


def _true_speed(stream: Stream, x: Array, edition: int) -> Array:
    u, is_cubic = x - 5.5, _true_degree(stream) == 3
    bend, twist = stream.number("bend", 0.06, 0.09, 3), stream.number("twist", 0.02, 0.025, 4)
    if edition == 1:
        return stream.number("speed", 10.5, 12, 1) + 1.7 * u - bend * u**2 - is_cubic * twist * u**3
    middle = stream.number("speed", 6.8, 7.2, 1)
    return middle + 0.75 * u - bend * u**2 + is_cubic * twist * u * (u**2 - 17)


def _pump(stream: Stream, d: Data, edition: int = 2) -> dict:
    """A calibration of degree 2 or 3 that its P-values single out."""
    x, degree = np.arange(1.0, 11), _true_degree(stream)
    sigma, offset = np.round(0.15 + 0.02 * x, 2), stream.number("offset", 0.95, 1.05, 2)
    zero = offset * stream.number("zero", -0.3, 0.3, 2)
    if edition == 1:
        sigma, offset = np.round(0.1 + 0.015 * x, 2), stream.number("offset", 0.5, 0.6, 2)
        zero = offset * stream.number("zero", -1, 1, 2)
    truth = _true_speed(stream, x, edition) + zero
    for attempt in attempts():
        y = stream.normal(f"speeds {attempt}", truth, sigma, 2)
        pump = Data(x=x, y=y, sigma=sigma, offset=offset)
        P = _p_values(pump)
        # The simplest model that passes is not the one with the highest P.
        if (
            0.1 < P[degree] < 0.35
            and P[degree - 1] < 1e-3
            and (edition == 1 or P.argmax() > degree)
        ):
            break
    return {"pump": pump}


pump_model = Number(
    data=_pump,
    right=lambda d: _first_good(_p_values(d.pump)),
    within=0.005,
    mistakes={
        mistakes.LOWEST_CHI2: lambda d: (DEGREES[-1], _p_values(d.pump)[-1]),
        Mistake(
            "the highest P wins",
            "A model that passes the test is not made better by a higher P. Stop at the first one.",
            "4.3",
        ): lambda d: (_p_values(d.pump).argmax(), _p_values(d.pump).max()),
        mistakes.PARAMETERS_FOR_DEGREE: lambda d: np.add(_first_good(_p_values(d.pump)), [1, 0]),
        mistakes.NDF_IS_N: lambda d: _first_good(_p_values(d.pump, used=0)),
        Mistake(
            "ndf = N − degree",
            "A polynomial has one more parameter than its degree.",
            "4.2",
        ): lambda d: _first_good(_p_values(d.pump, used=DEGREES)),
        mistakes.CDF_FOR_P: lambda d: _first_good(1 - _p_values(d.pump)),
        Mistake(
            "the zero error was taken as a scale error",
            "It is so many cm/s at every speed, and not a fraction of the speed.",
            "6.3",
        ): lambda d: _first_good(
            _p_values(d.pump, _peelle_cov(Data(**vars(d.pump), scale=d.pump.offset)))
        ),
        mistakes.SIGMA_ON_DIAGONAL: lambda d: _first_good(_p_values(d.pump, np.diag(d.pump.sigma))),
        SHARED_ERROR_AVERAGED: lambda d: _first_good(
            _p_values(d.pump, diagonal(_pump_cov(d.pump)))
        ),
    },
    hints=[
        "The zero error is shared by all the readings, so its variance is in every entry of V.",
        "Adding a number to np.diag(sigma**2) adds it to every entry. Then loop over the "
        "degrees, and print the p_value of each fit.",
    ],
    earlier={1: {"data": partial(_pump, edition=1)}},
)


def _settings(
    stream: Stream, d: Data, first: Range = (4.6, 5.2), second: Range = (9.8, 10)
) -> dict:
    """Far apart, so that the two speeds have errors of their own besides the zero error."""
    settings = [stream.number("first", *first, 1), stream.number("second", *second, 1)]
    return {"settings": np.array(settings)}


def _calibration(d: Data, V: Array | None = None) -> Data:
    """The fit of the chosen degree, with the speeds of the two runs and their covariance."""
    pump = d.pump
    degree = _first_good(_p_values(pump))[0]
    theta, U, chi2 = gls(powers(pump.x, degree), pump.y, _pump_cov(pump) if V is None else V)
    a, ndf = powers(d.settings, degree), len(pump.x) - degree - 1
    return Data(a=a, U=U, v=a @ theta, cov=a @ U @ a.T, chi2_per_ndf=chi2 / ndf)


def _from_calibration(method: Callable[[Data], Array]) -> Callable[[Data], Array]:
    return lambda d: method(_calibration(d))


speed_cov = Number(
    data=_settings,
    right=lambda d: _calibration(d).cov,
    within="0.1%",
    mistakes={
        mistakes.COVARIANCE_DROPPED: _from_calibration(
            lambda fit: fit.a @ diagonal(fit.U) @ fit.a.T
        ),
        mistakes.PREDICTIONS_INDEPENDENT: lambda d: diagonal(_calibration(d).cov),
        Mistake(
            "the zero error alone",
            "It is the larger part of each entry. But the independent errors of the points also "
            "reach both speeds, and add to their covariance.",
            "3.5",
        ): [
            lambda d: np.full((2, 2), d.pump.offset**2),
            lambda d: np.where(np.eye(2), _calibration(d).cov, d.pump.offset**2),
        ],
        SPEEDS_FULLY_CORRELATED: _from_calibration(
            lambda fit: _pair_cov(np.sqrt(fit.cov.diagonal()), 1)
        ),
        Mistake(
            "the zero error was counted twice",
            "It is in V, so the fit has already carried it into U.",
            "6.3",
        ): lambda d: _calibration(d).cov + d.pump.offset**2,
        SHARED_ERROR_AVERAGED: lambda d: _calibration(d, diagonal(_pump_cov(d.pump))).cov,
        SHARED_ERROR_LEFT_OUT: lambda d: _calibration(d, np.diag(d.pump.sigma**2)).cov,
        mistakes.RESCALED_ERRORS: _from_calibration(lambda fit: fit.cov * fit.chi2_per_ndf),
        mistakes.REVERSED: _from_calibration(lambda fit: fit.a @ np.flip(fit.U) @ fit.a.T),
    },
    hints=[
        "Each speed is a linear function of the estimates, so propagate U as in section 2.3.",
        "Make a matrix with a row (1, x, x², …) for each of the two settings. It plays the "
        "part of B in BVBᵀ, and U plays the part of V.",
    ],
    earlier={1: {"data": partial(_settings, first=(4.2, 4.8), second=(6.2, 7.4)), "within": "1%"}},
)

LENGTHS = np.arange(40.0, 250, 0.5)  # the decay lengths that are scanned, in cm


def _decay_length(tube: Data, method: str = "ml", normalised: bool = True) -> Array:
    """The decay length and its error, from a parabola through the lowest points of a scan."""
    y, p = tube.counts, -np.diff(np.exp(-tube.edges / LENGTHS[:, None]))
    expected = y.sum() * (p / p.sum(axis=1, keepdims=True) if normalised else p)
    if method in ("ml", "poisson"):  # these differ only if the model is not normalised
        chi2 = -2 * xlogy(y, expected).sum(axis=1) + 2 * expected.sum(axis=1) * (method != "ml")
    else:
        chi2 = np.sum((y - expected) ** 2 / (expected if method == "ls" else y), axis=1)
    i, step = 1 + chi2[1:-1].argmin(), LENGTHS[1] - LENGTHS[0]
    before, lowest, after = chi2[i - 1 : i + 2]
    bend = before - 2 * lowest + after
    return np.array([LENGTHS[i] + step * (before - after) / (2 * bend), step * np.sqrt(2 / bend)])


def _tube(stream: Stream, d: Data, lengths: Range = (115, 125)) -> dict:
    """A histogram with no empty bin, on which the methods of chapter 5 clearly disagree."""
    edges, length = np.linspace(0, 320, 21), stream.number("decay length", *lengths, 0)
    for attempt in attempts():
        counts = stream.histogram(f"decays {attempt}", 250, -np.diff(np.exp(-edges / length)))
        tube = Data(counts=counts, edges=edges)
        if counts.all():
            fits = [_decay_length(tube, method) for method in ("ml", "ls", "mls")]
            fits += [_decay_length(tube, normalised=False), fits[0] * [1, np.sqrt(2)]]
            if apart(fits, fraction=0.045) and abs(fits[0][0] - length) < 2 * fits[0][1]:
                break
    return {"tube": tube}


decay_length = Number(
    data=_tube,
    right=lambda d: _decay_length(d.tube),
    within="2%",
    mistakes={
        Mistake(
            "LS in place of maximum likelihood",
            "With few entries in a bin, σ² = λ pulls the fit upwards there.",
            "5.5",
        ): lambda d: _decay_length(d.tube, "ls"),
        Mistake(
            "MLS in place of maximum likelihood",
            "With few entries in a bin, σ² = y pulls the fit downwards there.",
            "5.5",
        ): lambda d: _decay_length(d.tube, "mls"),
        mistakes.RANGE_IGNORED: [
            lambda d: _decay_length(d.tube, normalised=False),
            lambda d: _decay_length(d.tube, "poisson", normalised=False),
        ],
        mistakes.FACTOR_TWO: lambda d: _decay_length(d.tube) * [1, np.sqrt(2)],
        mistakes.VARIANCE_FOR_ERROR: lambda d: _decay_length(d.tube) ** [1, 2],
        Mistake(
            "the rate in place of the decay length",
            "Chapter 5 writes the exponential with a rate θ. Here the parameter is the length, ℓ = "
            "1/θ.",
            "5.1",
        ): lambda d: _decay_length(d.tube) / _decay_length(d.tube)[0] ** 2,
    },
    hints=[
        "Two of the three methods treat each count as Gaussian. Take the one that does not.",
        "Pass pdf=, a function of z and ℓ. The library normalises it over the tube. For a "
        "first guess, see how far the counts take to fall to a third.",
        "The fit holds the estimate in theta[0], and its error in errors[0].",
    ],
    earlier={1: {"data": partial(_tube, lengths=(90, 105))}},
)


def _second_run(stream: Stream, d: Data, edition: int = 2) -> dict:
    """It agrees with the first, but only just, so that Peelle's bias shows."""
    length, error = _decay_length(d.tube)
    if edition == 1:
        slow, fast = _true_speed(stream, d.settings, edition)
        ratio = stream.number("second run", 0.95, 1.05, 3)
    else:
        slow, fast = _calibration(d).v
        ratio = 1 - stream.number("second run", 1.6, 1.7, 2) * np.hypot(error / length, 0.045)
    second = length * fast / slow * ratio
    return {"second_run": np.round([second, 0.055 * second], 1)}


def _runs(d: Data) -> Data:
    """The two lifetimes and their counting errors, with the speeds v and their covariance C."""
    fit = _calibration(d)
    tau, error = np.column_stack([_decay_length(d.tube), d.second_run]) / fit.v
    counting = np.diag(error**2)
    common = _average(tau, counting)[0]
    relative = fit.cov / np.outer(fit.v, fit.v)
    return Data(tau=tau, counting=counting, common=common, v=fit.v, C=fit.cov, relative=relative)


def _speed_part(runs: Data) -> Array:
    return runs.common**2 * runs.relative


def _combined(runs: Data, shared: Callable[[Data], Array] = _speed_part) -> Array:
    return _average(runs.tau, runs.counting + shared(runs))


def _lifetime(shared: Callable[[Data], Array] = _speed_part) -> Callable[[Data], Array]:
    """The average of the two runs, if the speeds add `shared(runs)` to V."""
    return lambda d: _combined(_runs(d), shared)


def _with_fitted_speeds(d: Data) -> Array:
    """τ and both speeds fitted to both lengths and both speeds, by Gauss–Newton steps."""
    runs, zeros = _runs(d), np.zeros((2, 2))
    V = np.block([[runs.counting * runs.v**2, zeros], [zeros, runs.C]])
    tau, v = runs.common, runs.v
    for _ in range(5):
        A = np.block([[v[:, None], tau * np.eye(2)], [np.zeros((2, 1)), np.eye(2)]])
        theta, U, _ = gls(A, np.append(runs.tau * runs.v + tau * v, runs.v), V)
        tau, v = theta[0], theta[1:]
    return np.array([tau, np.sqrt(U[0, 0])])


lifetime = Number(
    data=_second_run,
    right=_lifetime(),
    also=[
        _lifetime(lambda runs: runs.tau.mean() ** 2 * runs.relative),
        _lifetime(lambda runs: _combined(runs)[0] ** 2 * runs.relative),
        _with_fitted_speeds,
    ],
    within=["0.2%", "1%"],
    mistakes={
        SPEEDS_FULLY_CORRELATED: _lifetime(
            lambda runs: _pair_cov(np.sqrt(_speed_part(runs).diagonal()), 1)
        ),
        SHARED_ERROR_AVERAGED: _lifetime(lambda runs: diagonal(_speed_part(runs))),
        SHARED_ERROR_LEFT_OUT: _lifetime(lambda runs: 0 * runs.C),
        SCALE_FROM_MEASURED: _lifetime(lambda runs: np.outer(runs.tau, runs.tau) * runs.relative),
        Mistake(
            "the speeds' part of V is in the wrong units",
            "V is in s², and the covariance of the speeds is in (cm/s)². Each δvᵢ must be "
            "multiplied by τ/vᵢ, so a covariance takes two such factors.",
            "6.7",
        ): [
            _lifetime(lambda runs: runs.C),
            _lifetime(lambda runs: runs.relative),
            _lifetime(lambda runs: runs.common * runs.relative),
            _lifetime(lambda runs: runs.common**2 * runs.C),
        ],
        mistakes.VARIANCE_FOR_ERROR: lambda d: _combined(_runs(d)) ** [1, 2],
    },
    hints=[
        "V is the sum of two matrices: a diagonal one from counting, and a full one from the "
        "speeds.",
        "Multiply the shifts of τᵢ and τⱼ, and take the expectation. The speeds add "
        "τ² cov[vᵢ, vⱼ] / (vᵢvⱼ) to Vᵢⱼ.",
        "For that τ, use the weighted mean of the two lifetimes with their counting errors.",
    ],
    earlier={1: {"data": partial(_second_run, edition=1), "also": [], "within": "2%"}},
)
