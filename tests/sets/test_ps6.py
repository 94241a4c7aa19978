"""Problem set 6, solved rightly and wrongly with numpy, scipy and statsmodels, as students do."""

from functools import cache

import numpy as np
import pytest
import statsmodels.api as sm
from harness import IDS, Routes, function, once, routes_test, slow, student
from numpy.linalg import inv
from scipy import special, stats
from scipy.optimize import brentq, curve_fit, minimize_scalar

import lsq_teach as lsq
from lsq_teach.checks import mistakes

CLIPPED = "a negative weight was clipped to 0"
SIGN_DROPPED = "the sign of a negative weight was dropped"
PEELLE = "the scale error was built from the measured values"
FULLY_CORRELATED = "the two speeds were taken as fully correlated"
AVERAGED_DOWN = "a shared error was treated as independent"


def squared_error(route):
    return lambda d: np.power(route(d), [1, 2])


def digits(route, n=3):
    return lambda d: np.vectorize(lambda value: float(f"{value:.{n}g}"))(route(d))


def by_statsmodels(y, V):
    fit = sm.GLS(y, np.ones(len(y)), sigma=V).fit(cov_type="fixed scale")
    return fit.params[0], fit.bse[0]


def from_inverse(y, W):
    return W.sum(axis=0) @ y / W.sum(), W.sum() ** -0.5


def average(y, V):
    return from_inverse(y, inv(V))


def weighted_mean(y, sigma):
    return average(y, np.diag(sigma**2))


def with_weights(y, V, w):
    return w @ y / w.sum(), np.sqrt(w @ V @ w) / w.sum()


def weighted_by(weights_of):
    return function(lambda y, V: with_weights(y, V, weights_of(V)))


def inverted_by(invert):
    return [
        function(lambda y, V: from_inverse(y, invert(V))),
        weighted_by(lambda V: invert(V).sum(0)),
    ]


NEUTRON = lsq.datasets.neutron_lifetime()


def trap_gap(mean=weighted_mean, add=np.hypot, split=3):
    magnets, walls = map(mean, np.split(NEUTRON.y, [split]), np.split(NEUTRON.sigma, [split]))
    return lambda d: (walls[0] - magnets[0], add(magnets[1], walls[1]))


def mean_with(power):
    return lambda y, sigma: with_weights(y, np.diag(sigma**2), sigma**-power)


def with_scale_factor(y, sigma):
    fit = lsq.combine(y, sigma=sigma)
    return fit.value, fit.error * max(1, np.sqrt(fit.chi2 / fit.ndf))


def gap_as_a_parameter(d):
    fit = lsq.fit_linear(np.c_[np.ones(8), np.arange(8) > 2], NEUTRON.y, sigma=NEUTRON.sigma)
    return fit.theta[1], fit.errors[1]


def mass_cov(d, rho):
    s1, s2 = d.masses.sigma
    return np.array([[s1**2, rho * s1 * s2], [rho * s1 * s2, s2**2]])


def mass_weights(d, rho=None):
    (s1, s2), rho = d.masses.sigma, d.masses.rho if rho is None else rho
    w = (s2**2 - rho * s1 * s2) / (s1**2 + s2**2 - 2 * rho * s1 * s2)
    return np.array([w, 1 - w])


@cache
def drawn_cov(seed):
    """That of 50 000 standard normal pairs. The spread of any average of them follows from it."""
    return np.cov(np.random.default_rng(seed).normal(size=(2, 50_000)))


def spread(weights=mass_weights, rho=lambda d: d.masses.true_rho, seed=0, transpose=True):
    def route(d):
        L = np.linalg.cholesky(mass_cov(d, rho(d)))
        w = (L.T if transpose else L) @ weights(d)
        return np.sqrt(w @ drawn_cov(seed) @ w)

    return route


def spread_by_numpy(d):
    V = mass_cov(d, d.masses.true_rho)
    pairs = np.random.default_rng(0).multivariate_normal([150, 150], V, 50_000)
    return np.std(pairs @ mass_weights(d))


@once
def plain_rate(d):
    return weighted_mean(d.rates.y, d.rates.sigma)


def rate_with(shared):
    return lambda d: average(d.rates.y, np.diag(d.rates.sigma**2) + d.rates.scale**2 * shared(d))


def scale_added(plain=plain_rate, add=np.hypot):
    return lambda d: (plain(d)[0], add(plain(d)[1], d.rates.scale * plain(d)[0]))


flawed_rate = rate_with(lambda d: np.outer(d.rates.y, d.rates.y))


def rate_with_fitted_scale(d):
    """The scale as a nuisance parameter that multiplies the model."""
    r = d.rates
    theta, U = curve_fit(
        lambda _, rate, f: np.append(np.full(10, f * rate), f),
        np.arange(11),
        np.append(r.y, 1),
        [50, 1],
        np.append(r.sigma, r.scale),
        absolute_sigma=True,
    )
    return theta[0], U[0, 0] ** 0.5


PUMP_COV = {
    "right": lambda p: np.diag(p.sigma**2) + p.offset**2,
    "no zero error": lambda p: np.diag(p.sigma**2),
    "diagonal": lambda p: np.diag(p.sigma**2 + p.offset**2),
    "nothing squared": lambda p: np.diag(p.sigma) + p.offset,
    "as a scale error": lambda p: np.diag(p.sigma**2) + p.offset**2 * np.outer(p.y, p.y),
}


@once
def pump_fit(d, degree, cov):
    """θ̂, U and χ²min from the normal equations, with the highest power first."""
    A, W = np.vander(d.pump.x, degree + 1), inv(PUMP_COV[cov](d.pump))
    U = inv(A.T @ W @ A)
    theta = U @ A.T @ W @ d.pump.y
    return theta, U, (d.pump.y - A @ theta) @ W @ (d.pump.y - A @ theta)


@once
def chances(d, cov="right", ndf=lambda degree: 9 - degree, tail=special.chdtrc):
    return tail(ndf(np.arange(6)), [pump_fit(d, degree, cov)[2] for degree in range(6)])


def first_good(P):
    return next((degree, chance) for degree, chance in enumerate(P) if chance > 0.05)


def pump_model(**options):
    return lambda d: first_good(chances(d, **options))


def pump_by_statsmodels(d):
    V = PUMP_COV["right"](d.pump)
    fits = [sm.GLS(d.pump.y, np.vander(d.pump.x, m), sigma=V).fit() for m in range(1, 7)]
    return first_good([stats.chi2.sf(fit.ssr, fit.df_resid) for fit in fits])


def pump_by_library(d):
    V = PUMP_COV["right"](d.pump)
    return first_good(lsq.fit_polynomial(d.pump.x, d.pump.y, k, cov=V).p_value for k in range(6))


@once
def speeds(d, cov="right", more=0, change=lambda U, chi2_per_ndf: U):
    degree = pump_model()(d)[0] + more
    (theta, U, chi2), a = pump_fit(d, degree, cov), np.vander(d.settings, degree + 1)
    return a @ theta, a @ change(U, chi2 / (9 - degree)) @ a.T


def speed_cov(**options):
    return lambda d: speeds(d, **options)[1]


@once
def band(d):
    V = PUMP_COV["right"](d.pump)
    return lsq.fit_polynomial(d.pump.x, d.pump.y, pump_model()(d)[0], cov=V).band(d.settings)


def minus_log_L(y, expected):
    return expected.sum() - y @ np.log(expected)


@once
def fitted_length(d, statistic=minus_log_L, normalise=True, rise=0.5, by_curvature=True):
    def cost(length):
        p = np.diff(1 - np.exp(-d.tube.edges / length))
        return statistic(d.tube.counts, d.tube.counts.sum() * (p / p.sum() if normalise else p))

    best = minimize_scalar(cost, bounds=(20, 400), options={"xatol": 1e-3})
    if by_curvature:
        return best.x, np.sqrt(2 * rise / (cost(best.x - 1) - 2 * best.fun + cost(best.x + 1)))
    low, high = (brentq(lambda x: cost(x) - best.fun - rise, best.x, end) for end in (20, 400))
    return best.x, (high - low) / 2


def length(**options):
    return lambda d: fitted_length(d, **options)


def length_by_library(start=100, pdf=lambda z, length: np.exp(-z / length), **options):
    def route(d):
        fit = lsq.fit_histogram(d.tube.counts, d.tube.edges, [start], pdf=pdf, **options)
        return fit.theta[0], fit.errors[0]

    return slow(route, 10)


def mean_distance(d):
    return np.average((d.tube.edges[1:] + d.tube.edges[:-1]) / 2, weights=d.tube.counts)


@once
def runs(d):
    """The two lifetimes, and their counting errors."""
    return np.transpose([fitted_length(d), d.second_run]) / speeds(d)[0]


def lifetime(
    common=lambda d: weighted_mean(*runs(d))[0],
    shared=lambda tau, v, C: np.outer(tau / v, tau / v) * C,
    cov=speed_cov(),  # noqa: B008
):
    return lambda d: average(
        runs(d)[0], np.diag(runs(d)[1] ** 2) + shared(common(d), speeds(d)[0], cov(d))
    )


def lifetime_from_a_scan(d):
    (v, C), first = speeds(d), np.round(fitted_length(d, by_curvature=False), 1)
    tau, counting = np.transpose([first, d.second_run]) / v
    common = weighted_mean(tau, counting)[0]
    return average(tau, np.diag(counting**2) + common**2 * C / np.outer(v, v))


def lifetime_with_fitted_speeds(d):
    (v, C), (lengths, errors) = speeds(d), np.transpose([fitted_length(d), d.second_run])
    V = np.block([[np.diag(errors**2), np.zeros((2, 2))], [np.zeros((2, 2)), C]])
    theta, U = curve_fit(
        lambda _, tau, v1, v2: np.array([tau * v1, tau * v2, v1, v2]),
        np.arange(4),
        [*lengths, *v],
        [10, *v],
        V,
        absolute_sigma=True,
    )
    return theta[0], U[0, 0] ** 0.5


ROUTES = {
    "mean_error": Routes(
        valid={
            "scipy": slow(lambda d: stats.sem(d.readings)),
            "library": lambda d: lsq.combine(d.readings, sigma="scatter").error,
            "three digits": digits(lambda d: d.readings.std() / np.sqrt(7)),
        },
        named={
            mistakes.SCATTER_FOR_ERROR: [
                lambda d: np.std(d.readings, ddof=1),
                lambda d: np.std(d.readings),
            ],
            mistakes.VARIANCE_FOR_ERROR: lambda d: np.cov(d.readings) / 8,
            "the scatter was divided by N": lambda d: np.std(d.readings, ddof=1) / 8,
            "the scatter was estimated with N in place of N − 1": lambda d: (
                np.std(d.readings) / np.sqrt(8)
            ),
        },
        wrong={
            "N − 1 twice": lambda d: np.std(d.readings, ddof=1) / np.sqrt(7),
            "half the range": lambda d: np.ptp(d.readings) / 2 / np.sqrt(8),
            "in seconds": lambda d: np.std(d.readings / 1000, ddof=1) / np.sqrt(8),
            "the mean": lambda d: d.readings.mean(),
        },
    ),
    "best_average": Routes(
        valid={
            "statsmodels": function(by_statsmodels),
            "V⁻¹": inverted_by(inv),
            "solve": weighted_by(lambda V: np.linalg.solve(V, np.ones(len(V)))),
        },
        named={
            mistakes.CORRELATIONS_IGNORED: inverted_by(lambda V: np.diag(1 / V.diagonal())),
            mistakes.VARIANCE_FOR_ERROR: function(lambda y, V: np.power(average(y, V), [1, 2])),
            mistakes.V_NOT_INVERTED: inverted_by(lambda V: V),
            mistakes.ENTRIES_INVERTED: inverted_by(lambda V: V**-1),
            "only the diagonal of V⁻¹ was used": inverted_by(lambda V: inv(V) * np.eye(len(V))),
            CLIPPED: weighted_by(lambda V: np.fmax(inv(V).sum(0), 0)),
            SIGN_DROPPED: weighted_by(lambda V: abs(inv(V).sum(0))),
        },
        wrong={
            "the plain mean": weighted_by(lambda V: np.ones(len(V))),
            "√N again": function(lambda y, V: np.divide(average(y, V), [1, len(y) ** 0.5])),
            "not normalised": function(lambda y, V: (inv(V).sum(0) @ y, average(y, V)[1])),
        },
        ids=10,
    ),
    "trap_gap": Routes(
        valid={"two means": digits(trap_gap()), "one fit": gap_as_a_parameter},
        named={
            mistakes.ERRORS_IGNORED: trap_gap(mean_with(0)),
            mistakes.WEIGHTS_NOT_SQUARED: [
                trap_gap(mean_with(1)),
                trap_gap(lambda y, s: (np.average(y, weights=1 / s), weighted_mean(y, s)[1])),
            ],
            mistakes.ERRORS_ADDED: trap_gap(add=lambda a, b: a + b),
            "the variances were subtracted": trap_gap(add=lambda a, b: np.sqrt(b**2 - a**2)),
            mistakes.VARIANCE_FOR_ERROR: squared_error(trap_gap()),
            "the difference was taken the other way round": lambda d: np.multiply(
                trap_gap()(d), [-1, 1]
            ),
        },
        wrong={
            "errors from the scatter": trap_gap(lambda y, sigma: (y.mean(), stats.sem(y))),
            "a scale factor": trap_gap(with_scale_factor),
            "other groups": [trap_gap(split=2), trap_gap(split=4)],
        },
        ids=1,
    ),
    "average_mass": Routes(
        valid={
            "two decimals": lambda d: round(mass_weights(d) @ d.masses.y, 2),
            "library": lambda d: lsq.combine(d.masses.y, cov=mass_cov(d, d.masses.rho)).value,
        },
        named={
            CLIPPED: lambda d: np.clip(mass_weights(d), 0, 1) @ d.masses.y,
            mistakes.CORRELATIONS_IGNORED: lambda d: weighted_mean(d.masses.y, d.masses.sigma)[0],
            SIGN_DROPPED: lambda d: np.average(d.masses.y, weights=abs(mass_weights(d))),
            "the two weights were swapped": lambda d: (1 - mass_weights(d)) @ d.masses.y,
            mistakes.ERRORS_IGNORED: lambda d: d.masses.y.mean(),
        },
        wrong={
            "the true ρ": lambda d: mass_weights(d, d.masses.true_rho) @ d.masses.y,
            "not normalised": lambda d: inv(mass_cov(d, d.masses.rho)).sum(0) @ d.masses.y,
            "ρ as the covariance": lambda d: (
                mass_weights(d, d.masses.rho / d.masses.sigma.prod()) @ d.masses.y
            ),
        },
    ),
    "real_spread": Routes(
        valid={"Cholesky": [spread(), spread(seed=1)], "numpy": slow(spread_by_numpy)},
        named={
            "the error that the analysis itself quotes": spread(rho=lambda d: d.masses.rho),
            "the weights were built from the true ρ": spread(
                lambda d: mass_weights(d, d.masses.true_rho)
            ),
            CLIPPED: spread(lambda d: mass_weights(d).clip(0, 1)),
            "the weights ignore the correlation": spread(lambda d: mass_weights(d, 0)),
            "the two measurements were treated as independent": spread(rho=lambda d: 0),
            "L in place of its transpose": spread(transpose=False),
            mistakes.VARIANCE_FOR_ERROR: lambda d: spread()(d) ** 2,
        },
        wrong={
            "the plain mean": spread(lambda d: [0.5, 0.5]),
            "the two ρ swapped": spread(
                lambda d: mass_weights(d, d.masses.true_rho), lambda d: d.masses.rho
            ),
            "the error of the mean": lambda d: spread()(d) / np.sqrt(50_000),
        },
    ),
    "mended_rate": Routes(
        valid={
            "added at the end": digits(scale_added()),
            "a fitted scale": slow(rate_with_fitted_scale),
            "about the weighted mean": rate_with(lambda d: plain_rate(d)[0] ** 2),
            "about the plain mean": rate_with(lambda d: d.rates.y.mean() ** 2),
            "about the median": rate_with(lambda d: np.median(d.rates.y) ** 2),
        },
        named={
            PEELLE: flawed_rate,
            mistakes.SHARED_ERROR_LEFT_OUT: [plain_rate, rate_with(lambda d: 1)],
            AVERAGED_DOWN: [
                rate_with(lambda d: np.diag(d.rates.y**2)),
                rate_with(lambda d: plain_rate(d)[0] ** 2 * np.eye(10)),
            ],
            mistakes.ERRORS_ADDED: scale_added(add=np.add),
            "the independent errors were left out of the total": scale_added(add=lambda a, b: b),
            mistakes.ERRORS_IGNORED: [
                scale_added(lambda d: mean_with(0)(d.rates.y, d.rates.sigma)),
                scale_added(lambda d: (d.rates.y.mean(), plain_rate(d)[1])),
            ],
            mistakes.WEIGHTS_NOT_SQUARED: scale_added(
                lambda d: mean_with(1)(d.rates.y, d.rates.sigma)
            ),
            mistakes.VARIANCE_FOR_ERROR: squared_error(scale_added()),
        },
        wrong={"about the flawed average": rate_with(lambda d: flawed_rate(d)[0] ** 2)},
    ),
    "pump_model": Routes(
        valid={
            "three decimals": lambda d: np.round(pump_model()(d), 3),
            "statsmodels": slow(pump_by_statsmodels, 4),
            "library": slow(pump_by_library),
            "the constant absorbs the zero error": pump_model(cov="no zero error"),
        },
        named={
            mistakes.LOWEST_CHI2: lambda d: (5, chances(d)[5]),
            "the highest P wins": lambda d: max(enumerate(chances(d)), key=lambda pair: pair[1]),
            mistakes.PARAMETERS_FOR_DEGREE: lambda d: np.add(pump_model()(d), [1, 0]),
            mistakes.NDF_IS_N: pump_model(ndf=lambda degree: 10),
            "ndf = N − degree": pump_model(ndf=lambda degree: 10 - degree),
            mistakes.CDF_FOR_P: pump_model(tail=special.chdtr),
            "the zero error was taken as a scale error": pump_model(cov="as a scale error"),
            mistakes.SIGMA_ON_DIAGONAL: pump_model(cov="nothing squared"),
            AVERAGED_DOWN: pump_model(cov="diagonal"),
        },
        wrong={
            "the zero error as a parameter": pump_model(ndf=lambda degree: 8 - degree),
        },
    ),
    "speed_cov": Routes(
        valid={
            "aUaᵀ": [speed_cov(), digits(speed_cov(), 4)],
            "added at the end": lambda d: speed_cov(cov="no zero error")(d) + d.pump.offset**2,
        },
        named={
            mistakes.COVARIANCE_DROPPED: speed_cov(change=lambda U, _: np.diag(U.diagonal())),
            mistakes.PREDICTIONS_INDEPENDENT: lambda d: np.diag(band(d) ** 2),
            FULLY_CORRELATED: lambda d: np.outer(band(d), band(d)),
            "the zero error alone": [
                lambda d: np.full((2, 2), d.pump.offset**2),
                lambda d: np.diag(band(d) ** 2) + d.pump.offset**2 * (1 - np.eye(2)),
            ],
            "the zero error was counted twice": lambda d: speeds(d)[1] + d.pump.offset**2,
            AVERAGED_DOWN: speed_cov(cov="diagonal"),
            mistakes.SHARED_ERROR_LEFT_OUT: speed_cov(cov="no zero error"),
            mistakes.RESCALED_ERRORS: speed_cov(change=np.multiply),
            mistakes.REVERSED: speed_cov(change=lambda U, _: U[::-1, ::-1]),
        },
        wrong={
            "another degree": [speed_cov(more=1), speed_cov(more=-1)],
            "nothing squared": speed_cov(cov="nothing squared"),
            "roots": lambda d: np.sqrt(speeds(d)[1]),
            "correlations": lambda d: speeds(d)[1] / np.outer(band(d), band(d)),
        },
    ),
    "decay_length": Routes(
        valid={
            "the curvature": digits(length()),
            "a fall of ½": length(by_curvature=False),
            "library": [length_by_library(), length_by_library(free_norm=True)],
        },
        named={
            "LS in place of maximum likelihood": [
                length(statistic=lambda y, lam: np.sum((y - lam) ** 2 / lam), rise=1),
                length_by_library(method="ls"),
            ],
            "MLS in place of maximum likelihood": [
                length(statistic=lambda y, lam: np.sum((y - lam) ** 2 / y), rise=1),
                length_by_library(method="mls"),
            ],
            mistakes.RANGE_IGNORED: [
                length(normalise=False),
                lambda d: (mean_distance(d), mean_distance(d) / np.sqrt(250)),
            ],
            mistakes.FACTOR_TWO: length(rise=1),
            mistakes.VARIANCE_FOR_ERROR: squared_error(length()),
            "the rate in place of the decay length": length_by_library(
                0.01, lambda z, rate: np.exp(-rate * z)
            ),
        },
        wrong={"ℓ/√n": lambda d: np.divide(fitted_length(d)[0], [1, np.sqrt(250)])},
    ),
    "lifetime": Routes(
        valid={
            "about the weighted mean": digits(lifetime(), 4),
            "about the plain mean": lifetime(lambda d: runs(d)[0].mean()),
            "about the result": lifetime(lambda d: lifetime()(d)[0]),
            "ℓ from a scan, to one decimal": lifetime_from_a_scan,
            "fitted speeds": lifetime_with_fitted_speeds,
        },
        named={
            AVERAGED_DOWN: lifetime(cov=lambda d: np.diag(band(d) ** 2)),
            mistakes.SHARED_ERROR_LEFT_OUT: lambda d: weighted_mean(*runs(d)),
            FULLY_CORRELATED: lifetime(cov=lambda d: np.outer(band(d), band(d))),
            PEELLE: lifetime(lambda d: runs(d)[0]),
            "the speeds' part of V is in the wrong units": [
                lifetime(shared=lambda tau, v, C: C),
                lifetime(shared=lambda tau, v, C: C / np.outer(v, v)),
                lifetime(shared=lambda tau, v, C: tau * C / np.outer(v, v)),
                lifetime(shared=lambda tau, v, C: tau**2 * C),
            ],
            mistakes.VARIANCE_FOR_ERROR: squared_error(lifetime()),
        },
        wrong={
            "no zero error": lifetime(cov=speed_cov(cov="no zero error")),
            "vⱼ² for vᵢvⱼ": lifetime(shared=lambda tau, v, C: tau**2 * C / v**2),
            "anticorrelated": lifetime(cov=lambda d: speeds(d)[1] * [[1, -1], [-1, 1]]),
        },
    ),
}

test_routes = routes_test("ps6", ROUTES)
test_first_edition = routes_test(
    "ps6",
    {
        name: Routes(r.valid, ids=min(r.ids, 40 if name == "mended_rate" else 4))
        for name, r in ROUTES.items()
    },
    edition=1,
)


def test_the_data_bear_out_the_text_for_any_id():
    for student_id in IDS:
        d = student("ps6", student_id).data
        assert spread()(d) > d.masses.sigma[0] > spread(rho=lambda d: d.masses.rho)(d)
        assert d.rates.y.min() > 0 and d.pump.y.min() > 0
        (tau, counting), (v, C) = runs(d), speeds(d)
        V = np.diag(counting**2) + weighted_mean(tau, counting)[0] ** 2 * C / np.outer(v, v)
        assert lsq.combine(tau, cov=V).p_value > 0.05


def test_a_measurement_against_its_own_average():
    """The written answer's formulas, against error propagation on the neutron lifetimes."""
    V, (_, error) = np.diag(NEUTRON.sigma**2), by_statsmodels(NEUTRON.y, NEUTRON.sigma**2)
    w = lsq.combine(NEUTRON.y, sigma=NEUTRON.sigma).weights
    B = np.eye(8) - w  # row i gives yᵢ − λ̂
    assert V @ w == pytest.approx(np.full(8, error**2))
    assert np.diag(B @ V @ B.T) == pytest.approx(NEUTRON.sigma**2 - error**2)
    pull_spread = np.sqrt(np.diag(B @ V @ B.T)) / NEUTRON.sigma
    assert pull_spread == pytest.approx(np.sqrt(1 - w))
    assert (round(w[0], 2), round(pull_spread[0], 2)) == (0.65, 0.59)
