"""Problem set 6: combining measurements, and a capstone on the whole course."""

from collections.abc import Callable
from itertools import combinations, count
from types import SimpleNamespace

import numpy as np
from numpy.polynomial.polynomial import polyvander
from numpy.typing import ArrayLike
from scipy.special import chdtrc, xlogy

from .. import datasets
from .._numerics.inputs import Array
from .mistakes import (
    CDF_FOR_P,
    CORRELATIONS_IGNORED,
    COVARIANCE_DROPPED,
    ERRORS_IGNORED,
    FACTOR_TWO,
    NDF_IS_N,
    RESCALED_ERRORS,
    SCATTER_FOR_ERROR,
    VARIANCE_FOR_ERROR,
    WEIGHTS_NOT_SQUARED,
    Mistake,
)
from .questions import Data, Function, Number, Question
from .stream import Stream

DIVIDED_BY_N = Mistake(
    "the scatter was divided by N",
    "It is the variance of the mean that falls as 1/N. The error falls as its square root.",
    "6.1",
)
SCATTER_WITH_N = Mistake(
    "the scatter was estimated with N in place of N − 1",
    "The mean has used up one degree of freedom. np.std allows for that only with ddof=1.",
    "6.1",
)
ELEMENTWISE_INVERSE = Mistake(
    "V was inverted entry by entry",
    "In numpy, 1 / V and V**-1 are not the inverse matrix. Use np.linalg.solve or np.linalg.inv.",
    "6.3",
)
DIAGONAL_OF_INVERSE = Mistake(
    "only the diagonal of V⁻¹ was used",
    "Each weight comes from the sum of a whole row of V⁻¹.",
    "6.3",
)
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
WEIGHTS_SWAPPED = Mistake(
    "the two weights were swapped",
    "It is the less precise measurement that gets the negative weight.",
    "6.4",
)
ERRORS_ADDED = Mistake(
    "independent errors were added as they stand",
    "It is their variances that add: square them, add, and take the root.",
    "6.1",
)
GAP_REVERSED = Mistake(
    "the difference was taken the other way round",
    "The question asks for the mean for walls minus the mean for magnets.",
    "6.2",
)
QUOTED_ERROR = Mistake(
    "the error that the analysis itself quotes",
    "That holds only if the assumed ρ is true. Draw the data with the true ρ.",
    "6.6",
)
WEIGHTS_FROM_TRUTH = Mistake(
    "the weights were built from the true ρ",
    "The analyst does not know the true ρ. It goes into the data, and not into the weights.",
    "6.6",
)
DRAWN_INDEPENDENTLY = Mistake(
    "the two measurements were treated as independent",
    "The simulated pairs need the true correlation, and wᵀVw needs its cross term.",
    "6.6",
)
SCALE_FROM_MEASURED = Mistake(
    "the scale error was built from the measured values",
    "That lets the fit lower χ² by shrinking all the data, so the average comes out low. "
    "A scale error is a fraction of the true value, which is the same for every measurement.",
    "6.7",
)
SHARED_ERROR_LEFT_OUT = Mistake(
    "a shared error was left out",
    "It may leave the estimate where it is, but it still belongs in the uncertainty.",
    "6.3",
)
SHARED_ERROR_AVERAGED = Mistake(
    "a shared error was treated as independent",
    "On the diagonal of V alone it averages down, but every measurement has the same one.",
    "6.3",
)
LOWEST_CHI2 = Mistake(
    "the lowest χ² won",
    "χ² falls with every parameter that you add. Stop at the first model that is good enough.",
    "3.6",
)
PARAMETERS_FOR_DEGREE = Mistake(
    "the number of parameters in place of the degree",
    "The degree is the highest power of x. A straight line has two parameters, and degree 1.",
    "3.6",
)
NDF_FROM_DEGREE = Mistake(
    "ndf = N − degree",
    "A polynomial has one more parameter than its degree.",
    "4.2",
)
PREDICTIONS_INDEPENDENT = Mistake(
    "the two predictions were treated as independent",
    "Both come from the same estimates, so they have a covariance too.",
    "3.5",
)
LS_FOR_ML = Mistake(
    "LS in place of maximum likelihood",
    "With few entries in a bin, σ² = λ pulls the fit upwards there.",
    "5.5",
)
MLS_FOR_ML = Mistake(
    "MLS in place of maximum likelihood",
    "With few entries in a bin, σ² = y pulls the fit downwards there.",
    "5.5",
)
RANGE_IGNORED = Mistake(
    "the pdf was not normalised over the histogram",
    "Decays beyond the last edge were never recorded, so the pᵢ must add up to 1 inside it.",
    "5.1",
)
RATE_FOR_LENGTH = Mistake(
    "the rate in place of the decay length",
    "Chapter 5 writes the exponential with a rate θ. Here the parameter is the length, ℓ = 1/θ.",
    "5.1",
)

DEGREES, PARAMETERS = range(6), range(1, 7)
LENGTHS = np.arange(40.0, 250, 0.5)  # the decay lengths that are scanned, in cm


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


def _diagonal(V: Array) -> Array:
    return np.diag(np.diag(V))


def _apart(results: list[Array], margin: float) -> bool:
    """Whether every two results differ, in some entry, by more than this fraction."""
    return all((abs(a - b) > margin * np.maximum(a, b)).any() for a, b in combinations(results, 2))


def _trials(data: Data) -> list[tuple]:
    y = data.readings
    sigma = np.array([1.0, 2.0, 1.5, 3.0, 0.8]) * y.std()
    return [
        (y[:2], _pair_cov(sigma[:2], 0.25)),
        (y[2:4], _pair_cov(sigma[:2], data.masses.rho)),
        (y[3:], np.diag(sigma**2) + np.outer(sigma[::-1], sigma[::-1])),
    ]


def _trap_gap(power: int = 2, add: Callable[..., float] = np.hypot) -> Array:
    """Walls minus magnets, with weights of 1/σ to this power."""
    n = datasets.neutron_lifetime()
    magnets, walls = (
        _weighted(n.y[part], np.diag(n.sigma[part] ** 2), n.sigma[part] ** -power)
        for part in (slice(3), slice(3, None))
    )
    return np.array([walls[0] - magnets[0], add(walls[1], magnets[1])])


def _mass(data: Data, change: Callable[[Array], Array] = lambda w: w) -> float:
    w = change(_weights(_pair_cov(data.masses.sigma, data.masses.rho)))
    return float(w @ data.masses.y / w.sum())


def _spread(data: Data, assumed: float, true: float) -> float:
    w = _weights(_pair_cov(data.masses.sigma, assumed))
    return float(np.sqrt(w @ _pair_cov(data.masses.sigma, true) @ w))


def _rate(rates: Data, add: Callable[..., float] = np.hypot) -> Array:
    value, error = _average(rates.y, np.diag(rates.sigma**2))
    return np.array([value, add(error, rates.scale * value)])


def _peelle_cov(rates: Data) -> Array:
    return np.diag(rates.sigma**2) + rates.scale**2 * np.outer(rates.y, rates.y)


def _pump_cov(pump: Data) -> Array:
    return np.diag(pump.sigma**2) + pump.offset**2


def _polynomial(pump: Data, degree: int, V: Array) -> tuple[Array, Array, float]:
    """θ̂, U and χ² of the pump's calibration."""
    L = np.linalg.cholesky(V)
    A, b = np.linalg.solve(L, polyvander(pump.x, degree)), np.linalg.solve(L, pump.y)
    B = np.linalg.pinv(A)
    return B @ b, B @ B.T, float(np.sum((b - A @ B @ b) ** 2))


def _p_values(pump: Data, V: Array | None = None, used: ArrayLike = PARAMETERS) -> Array:
    """P for each degree, if its fit uses up this many degrees of freedom."""
    V = _pump_cov(pump) if V is None else V
    return chdtrc(np.subtract(len(pump.x), used), [_polynomial(pump, d, V)[2] for d in DEGREES])


def _first_good(P: Array) -> tuple[int, float]:
    degree = int(np.argmax(P > 0.05))
    return degree, P[degree]


def _calibration(data: Data, V: Array | None = None) -> SimpleNamespace:
    """The fit of the chosen degree, with the speeds of the two runs and their covariance."""
    pump = data.pump
    degree = _first_good(_p_values(pump))[0]
    theta, U, chi2 = _polynomial(pump, degree, _pump_cov(pump) if V is None else V)
    a, ndf = polyvander(data.settings, degree), len(pump.x) - degree - 1
    return SimpleNamespace(a=a, U=U, v=a @ theta, cov=a @ U @ a.T, chi2_per_ndf=chi2 / ndf)


def _speed_cov_from_errors(data: Data) -> Array:
    fit = _calibration(data)
    return fit.a @ _diagonal(fit.U) @ fit.a.T


def _decay_length(tube: Data, method: str = "ml", normalised: bool = True) -> Array:
    """The decay length and its error, from a parabola through the lowest points of a scan."""
    y, p = tube.counts, -np.diff(np.exp(-tube.edges / LENGTHS[:, None]))
    expected = y.sum() * (p / p.sum(axis=1, keepdims=True) if normalised else p)
    if method == "ml":
        chi2 = -2 * xlogy(y, expected).sum(axis=1)
    else:
        chi2 = np.sum((y - expected) ** 2 / (expected if method == "ls" else y), axis=1)
    i, step = 1 + chi2[1:-1].argmin(), LENGTHS[1] - LENGTHS[0]
    before, lowest, after = chi2[i - 1 : i + 2]
    bend = before - 2 * lowest + after
    return np.array([LENGTHS[i] + step * (before - after) / (2 * bend), step * np.sqrt(2 / bend)])


def _lifetime(data: Data, change: Callable[[Array], Array] = lambda C: C) -> Array:
    """The average of the two runs, after a change to the covariance of their speeds."""
    fit = _calibration(data)
    tau, error = np.column_stack([_decay_length(data.tube), data.second_run]) / fit.v
    counting = np.diag(error**2)
    common = _average(tau, counting)[0]
    return _average(tau, counting + common**2 * change(fit.cov) / np.outer(fit.v, fit.v))


def _make_masses(stream: Stream) -> SimpleNamespace:
    """A pair with ρ well above σ₁/σ₂, which differ by about their expected difference."""
    better = stream.number("mass error", 2.0, 3.0, 1)
    sigma = np.array([better, round(better * stream.number("error ratio", 1.9, 2.2, 2), 1)])
    first = stream.number("mass", 120, 180, 1)
    gap = better * stream.number("gap", 1.0, 1.8, 2) * (-1) ** int(stream.number("side", 0, 99, 0))
    y, rho = np.array([first, round(first + gap, 1)]), stream.number("rho", 0.88, 0.93, 2)
    true_rho = stream.number("true rho", 0.60, 0.70, 2)
    return SimpleNamespace(y=y, sigma=sigma, rho=rho, true_rho=true_rho)


def _make_rates(stream: Stream) -> SimpleNamespace:
    """Ten rates with a χ² that is acceptable, and large enough for Peelle's bias to show."""
    truth, scale = stream.number("rate", 40, 80, 1), stream.number("scale", 0.12, 0.15, 2)
    sigma = np.round(truth * stream.uniform("rate errors", 10, 0.12, 0.2), 1)
    for attempt in count():
        y = stream.normal(f"rates {attempt}", truth, sigma, 1)
        if 8 < np.sum(((y - _average(y, np.diag(sigma**2))[0]) / sigma) ** 2) < 14:
            break
    return SimpleNamespace(y=y, sigma=sigma, scale=scale)


def _make_pump(stream: Stream) -> tuple[SimpleNamespace, Callable[[Array], Array]]:
    """A calibration of degree 2 or 3 that its P-values single out, and its true curve."""
    degree = 2 + int(stream.uniform("degree", 1)[0] > 0.5)
    bend, twist = stream.number("bend", 0.06, 0.09, 3), stream.number("twist", 0.02, 0.025, 4)
    middle, offset = stream.number("speed", 10.5, 12, 1), stream.number("offset", 0.5, 0.6, 2)

    def speed(x: Array) -> Array:
        u = x - 5.5
        return middle + 1.7 * u - bend * u**2 - (degree - 2) * twist * u**3

    x = np.arange(1.0, 11)
    sigma = np.round(0.1 + 0.015 * x, 2)
    zero = offset * stream.number("zero", -1, 1, 2)
    for attempt in count():
        y = stream.normal(f"speeds {attempt}", speed(x) + zero, sigma, 2)
        pump = SimpleNamespace(x=x, y=y, sigma=sigma, offset=offset)
        chi2 = _polynomial(pump, degree, _pump_cov(pump))[2]
        if 0.1 < chdtrc(len(x) - degree - 1, chi2) < 0.35 and _p_values(pump)[degree - 1] < 1e-3:
            break
    return pump, speed


def _make_tube(stream: Stream, length: float) -> SimpleNamespace:
    """A histogram with no empty bin, on which the methods of chapter 5 clearly disagree."""
    edges = np.linspace(0, 320, 21)
    for attempt in count():
        counts = stream.histogram(f"decays {attempt}", 250, -np.diff(np.exp(-edges / length)))
        tube = SimpleNamespace(counts=counts, edges=edges)
        if counts.all():
            fits = [_decay_length(tube, method) for method in ("ml", "ls", "mls")]
            fits += [_decay_length(tube, normalised=False), fits[0] * [1, np.sqrt(2)]]
            if _apart(fits, 0.045) and abs(fits[0][0] - length) < 2 * fits[0][1]:
                break
    return tube


def make_data(stream: Stream) -> SimpleNamespace:
    """All are simulated, or constructed, for one student."""
    for attempt in count():
        readings = stream.normal(f"readings {attempt}", np.full(8, 2006.0), 12, 0)
        if 10 < readings.std(ddof=1) < 20 and len(set(readings)) == len(readings):
            break
    pump, speed = _make_pump(stream)
    settings = np.array([stream.number("first", 4.2, 4.8, 1), stream.number("second", 6.2, 7.4, 1)])
    tube = _make_tube(stream, stream.number("decay length", 90, 105, 0))
    # The second run is placed within one standard deviation of the first.
    slow, fast = speed(settings)
    second = _decay_length(tube)[0] * fast / slow * stream.number("second run", 0.95, 1.05, 3)
    return SimpleNamespace(
        readings=readings,
        masses=_make_masses(stream),
        rates=_make_rates(stream),
        pump=pump,
        settings=settings,
        tube=tube,
        second_run=np.round([second, 0.055 * second], 1),
    )


QUESTIONS: list[Question] = [
    Number(
        "mean_error",
        lambda d: d.readings.std(ddof=1) / np.sqrt(len(d.readings)),
        [
            "First estimate the error of one reading from their scatter about the mean.",
            "The mean uses up one degree of freedom, so take np.std(readings, ddof=1). Then "
            "put N equal errors into the variance of the weighted mean.",
        ],
        {
            SCATTER_FOR_ERROR: lambda d: d.readings.std(ddof=1),
            VARIANCE_FOR_ERROR: lambda d: d.readings.var(ddof=1) / len(d.readings),
            DIVIDED_BY_N: lambda d: d.readings.std(ddof=1) / len(d.readings),
            SCATTER_WITH_N: lambda d: d.readings.std() / np.sqrt(len(d.readings)),
        },
    ),
    Function(
        "best_average",
        _average,
        [
            "Find the weights first. The average and its variance both follow from them.",
            "The row sums of V⁻¹ are np.linalg.solve(V, np.ones(len(y))). Scale them to add to 1.",
            "The average is w @ y, and its variance is w @ V @ w.",
        ],
        {
            CORRELATIONS_IGNORED: lambda y, V: _average(y, _diagonal(V)),
            VARIANCE_FOR_ERROR: lambda y, V: _average(y, V) ** [1, 2],
            ELEMENTWISE_INVERSE: lambda y, V: _weighted(y, V, (1 / V).sum(axis=1)),
            DIAGONAL_OF_INVERSE: lambda y, V: _weighted(y, V, np.diag(np.linalg.inv(V))),
            WEIGHT_CLIPPED: lambda y, V: _weighted(y, V, _weights(V).clip(0)),
        },
        trials=_trials,
    ),
    Number(
        "trap_gap",
        lambda d: _trap_gap(),
        [
            "Average each group by itself: y[:3] with sigma[:3], and then the rest.",
            "The two averages share no data, so the variance of their difference is the sum of "
            "their variances.",
        ],
        {
            ERRORS_IGNORED: lambda d: _trap_gap(power=0),
            WEIGHTS_NOT_SQUARED: lambda d: _trap_gap(power=1),
            ERRORS_ADDED: lambda d: _trap_gap(add=np.add),
            VARIANCE_FOR_ERROR: lambda d: _trap_gap() ** [1, 2],
            GAP_REVERSED: lambda d: _trap_gap() * [-1, 1],
        },
    ),
    Number(
        "average_mass",
        _mass,
        [
            "Print the weights after each line. Which line has no basis in χ²?",
            "The weights must add up to 1. Nothing in section 6.3 asks them to be positive.",
        ],
        {
            WEIGHT_CLIPPED: lambda d: _mass(d, lambda w: w.clip(0)),
            CORRELATIONS_IGNORED: lambda d: _mass(d, lambda w: d.masses.sigma**-2),
            SIGN_DROPPED: lambda d: _mass(d, abs),
            WEIGHTS_SWAPPED: lambda d: _mass(d, np.flip),
            ERRORS_IGNORED: lambda d: _mass(d, np.ones_like),
        },
        rtol=0,
        atol=0.01,
    ),
    Number(
        "real_spread",
        lambda d: _spread(d, d.masses.rho, d.masses.true_rho),
        [
            "You need two covariance matrices: one makes the data, and the other the weights.",
            "Draw pairs as z @ L.T, with standard normal z and L = np.linalg.cholesky(V_true). The "
            "true mass does not affect the spread.",
            "Average every pair with the same weights, those of the assumed ρ, and take np.std.",
        ],
        {
            QUOTED_ERROR: lambda d: _spread(d, d.masses.rho, d.masses.rho),
            WEIGHTS_FROM_TRUTH: lambda d: _spread(d, d.masses.true_rho, d.masses.true_rho),
            DRAWN_INDEPENDENTLY: lambda d: _spread(d, d.masses.rho, 0),
            VARIANCE_FOR_ERROR: lambda d: _spread(d, d.masses.rho, d.masses.true_rho) ** 2,
        },
        rtol=0.02,
    ),
    Number(
        "mended_rate",
        lambda d: _rate(d.rates),
        [
            "Compare the result with the ten values. What is the scale error a fraction of?",
            "An error that is the same for every measurement cannot change the weights.",
            "Average with the independent errors alone. Then add the scale error of that average "
            "in quadrature.",
        ],
        {
            SCALE_FROM_MEASURED: lambda d: _average(d.rates.y, _peelle_cov(d.rates)),
            SHARED_ERROR_LEFT_OUT: lambda d: _average(d.rates.y, np.diag(d.rates.sigma**2)),
            SHARED_ERROR_AVERAGED: lambda d: _average(d.rates.y, _diagonal(_peelle_cov(d.rates))),
            ERRORS_ADDED: lambda d: _rate(d.rates, np.add),
        },
    ),
    Number(
        "pump_model",
        lambda d: _first_good(_p_values(d.pump)),
        [
            "The zero error is shared by all the readings, so its variance is in every entry of V.",
            "Adding a number to np.diag(sigma**2) adds it to every entry. Then loop over the "
            "degrees, and print the p_value of each fit.",
        ],
        {
            LOWEST_CHI2: lambda d: (DEGREES[-1], _p_values(d.pump)[-1]),
            PARAMETERS_FOR_DEGREE: lambda d: np.add(_first_good(_p_values(d.pump)), [1, 0]),
            NDF_IS_N: lambda d: _first_good(_p_values(d.pump, used=0)),
            NDF_FROM_DEGREE: lambda d: _first_good(_p_values(d.pump, used=DEGREES)),
            CDF_FOR_P: lambda d: _first_good(1 - _p_values(d.pump)),
            SHARED_ERROR_AVERAGED: lambda d: _first_good(
                _p_values(d.pump, _diagonal(_pump_cov(d.pump)))
            ),
        },
        rtol=0,
        atol=0.005,
    ),
    Number(
        "speed_cov",
        lambda d: _calibration(d).cov,
        [
            "Each speed is a linear function of the estimates, so propagate U as in section 2.3.",
            "Make a matrix with a row (1, x, x², …) for each of the two settings. It plays the "
            "part of B in BVBᵀ, and U plays the part of V.",
        ],
        {
            COVARIANCE_DROPPED: _speed_cov_from_errors,
            PREDICTIONS_INDEPENDENT: lambda d: _diagonal(_calibration(d).cov),
            SHARED_ERROR_AVERAGED: lambda d: _calibration(d, _diagonal(_pump_cov(d.pump))).cov,
            SHARED_ERROR_LEFT_OUT: lambda d: _calibration(d, np.diag(d.pump.sigma**2)).cov,
            RESCALED_ERRORS: lambda d: _calibration(d).cov * _calibration(d).chi2_per_ndf,
        },
    ),
    Number(
        "decay_length",
        lambda d: _decay_length(d.tube),
        [
            "Two of the three methods treat each count as Gaussian. Take the one that does not.",
            "Pass pdf=, a function of z and ℓ. The library normalises it over the tube. For a "
            "first guess, see how far the counts take to fall to a third.",
            "The fit holds the estimate in theta[0], and its error in errors[0].",
        ],
        {
            LS_FOR_ML: lambda d: _decay_length(d.tube, "ls"),
            MLS_FOR_ML: lambda d: _decay_length(d.tube, "mls"),
            RANGE_IGNORED: lambda d: _decay_length(d.tube, normalised=False),
            FACTOR_TWO: lambda d: _decay_length(d.tube) * [1, np.sqrt(2)],
            RATE_FOR_LENGTH: lambda d: _decay_length(d.tube) / _decay_length(d.tube)[0] ** 2,
        },
        rtol=0.02,
    ),
    Number(
        "lifetime",
        _lifetime,
        [
            "V is the sum of two matrices: a diagonal one from counting, and a full one from the "
            "speeds.",
            "Multiply the shifts of τᵢ and τⱼ, and take the expectation. The speeds add "
            "τ² cov[vᵢ, vⱼ] / (vᵢvⱼ) to Vᵢⱼ.",
            "For that τ, use the weighted mean of the two lifetimes with their counting errors.",
        ],
        {
            SHARED_ERROR_AVERAGED: lambda d: _lifetime(d, _diagonal),
            SHARED_ERROR_LEFT_OUT: lambda d: _lifetime(d, np.zeros_like),
        },
        rtol=0.02,
    ),
]
