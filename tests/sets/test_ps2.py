"""Problem set 2, answered as students would: rightly by other routes, and wrongly."""

import numpy as np
import pytest
import statsmodels.api as sm
from harness import IDS, Routes, definition, function, once, routes_test, slow, student
from iminuit import Minuit
from scipy import stats
from scipy.optimize import brentq, curve_fit

import lsq_teach as lsq
from lsq_teach.checks import mistakes, problem_set

inv, diag = np.linalg.inv, np.diag


def design(t, period, turn=2 * np.pi):
    return np.array([t**0, t, np.cos(turn * t / period), np.sin(turn * t / period)]).T


def design_by_rows(t, period):
    omega = 2 * np.pi / period
    return [[1, ti, np.cos(omega * ti), np.sin(omega * ti)] for ti in t]


def gls(A, y, V):
    result = sm.GLS(y, A, sigma=V).fit()
    return result.params, result.normalized_cov_params


def solve(A, y, W):
    return inv(A.T @ W @ A) @ A.T @ W @ y, inv(A.T @ W @ A)


def whitened(A, y, V):
    L = np.linalg.cholesky(V)
    A, y = np.linalg.solve(L, A), np.linalg.solve(L, y)
    return [np.linalg.lstsq(A, y)[0], inv(A.T @ A)]


def errors(U):
    return np.sqrt(diag(U))


def corrected(d, by=-1, shift=0):
    return d.tide.y + by * d.tide.excess * np.eye(12)[(d.tide.bad + shift) % 12]


@once
def tide_fit(d, power=2, by=0, shift=0, turn=2 * np.pi):
    A = design(d.tide.t, d.tide.period, turn)
    return solve(A, corrected(d, by, shift), diag(d.tide.sigma**-power))


def tide_by_scipy(d, y=None, **options):
    A, y = design(d.tide.t, d.tide.period), d.tide.y if y is None else y
    options = {"sigma": d.tide.sigma, "absolute_sigma": True} | options
    return curve_fit(lambda t, *theta: A @ theta, d.tide.t, y, [200, 1, 50, 50], **options)


@once
def tide_by_library(d):
    return lsq.fit_linear(design(d.tide.t, d.tide.period), d.tide.y, sigma=d.tide.sigma)


def drift_change(d, power=2, by=-1, shift=0, row=1):
    return tide_fit(d, power, by, shift)[0][row] - tide_fit(d, power)[0][row]


def drift_without_the_reading(d):
    weights = d.tide.sigma**-2 * (np.arange(12) != d.tide.bad)
    return solve(design(d.tide.t, d.tide.period), d.tide.y, diag(weights))[0][1]


@once
def line_cov(d, power=2):
    """U of the intercept and the slope."""
    x, sigma = d.spring.x, d.spring.sigma
    return np.polyfit(x, x, 1, w=sigma ** (-power / 2), cov="unscaled")[1][::-1, ::-1]


def slope_error(d, power=2):
    return np.sqrt(line_cov(d, power)[1, 1])


def unweighted_slope_error(d):
    return np.linalg.norm(np.polyfit(d.spring.x, diag(d.spring.sigma), 1)[0])


def shortcut(d, combine=lambda light, heavy: np.sqrt(sum(light**2) + sum(heavy**2)) / 4):
    """The error of the shortcut's slope. The two mean loads are 200 g apart."""
    return combine(d.spring.sigma[:4], d.spring.sigma[4:]) / 200


def shortcut_ratio(combine):
    return lambda d: shortcut(d, combine) / slope_error(d)


def simulated_shortcut(d):
    x, sigma = d.spring.x, d.spring.sigma
    y = np.random.default_rng(1).normal(x, sigma, (200_000, 8))
    return np.std((y[:, 4:].mean(1) - y[:, :4].mean(1)) / (x[4:].mean() - x[:4].mean()))


def gain_by_minuit(d):
    minuit = Minuit(lambda theta: theta @ d.H @ theta / 2, np.array([0.1, 0.1]))
    minuit.errordef = Minuit.LIKELIHOOD
    return minuit.migrad().hesse().errors[1]


NOISE = np.random.default_rng(1).standard_normal((2, 8, 20_000))


@once
def misses(d, seed=0, power=2):
    """Estimate − truth, for the intercept and the slope, in 20 000 experiments."""
    x, sigma = d.spring.x, d.spring.sigma
    return np.polyfit(x, diag(sigma), 1, w=sigma ** (-power / 2))[::-1] @ NOISE[seed]


@once
def rise(d, seed=0, power=2):
    delta = misses(d, seed, power)
    return np.sum(inv(line_cov(d)) @ delta * delta, axis=0)


def squared_pulls(d):
    return misses(d) ** 2 / diag(line_cov(d))[:, None]


def coverage(d, squares, level=1, power=1):
    """Noise that is k times as large makes any sum of squares k² times as large."""
    return [np.count_nonzero(k**2 * squares <= level) / 20_000 for k in (1, d.spring.factor**power)]


def coverage_by_library(d, told=False):
    spring, found = d.spring, []
    truth = spring.theta[0] + spring.theta[1] * spring.x
    for k in 1, spring.factor:
        fit = lsq.fit_polynomial(spring.x, truth, 1, sigma=spring.sigma * (k if told else 1))
        runs = lsq.simulate(fit, 20_000, seed=1, sigma=k * spring.sigma)
        found.append(np.mean(fit.chi2_at(runs.theta) <= 1))
    return found


def rise_above_unweighted_fit(d):
    A, sigma = np.vander(d.spring.x, 2), d.spring.sigma
    left = (np.eye(8) - A @ np.linalg.pinv(A)) * sigma / sigma[:, None]
    return np.sum((np.eye(8) - left.T @ left) @ NOISE[0] * NOISE[0], axis=0)


def shifted(h, a, h0):
    return a * np.sqrt(h - h0)


def ramp_chi2(d, a, h0):
    return np.sum((d.ramp.d - shifted(d.ramp.h, a, h0)) ** 2) / d.ramp.sigma**2


@once
def ramp_fit(d):
    sigma = np.full(5, d.ramp.sigma)
    return curve_fit(shifted, d.ramp.h, d.ramp.d, [47, 10], sigma=sigma, absolute_sigma=True)


def minos(d):
    minuit = Minuit(lambda a, h0: ramp_chi2(d, a, h0), a=47, h0=10)
    minuit.tol = 1e-4
    ends = minuit.migrad().minos("h0").merrors["h0"]
    return minuit.values["h0"] + np.array([ends.lower, ends.upper])


def profile(d, level=1, sign=1):
    h0 = np.linspace(-120, 120, 1201)
    column = shifted(d.ramp.h, 1, sign * h0[:, None])
    chi2 = -((column @ d.ramp.d) ** 2) / np.sum(column**2, axis=1) / d.ramp.sigma**2  # + a constant
    return h0[chi2 <= chi2.min() + level][[0, -1]]


def contour_on_a_grid(d):
    a, h0 = np.linspace(40, 55, 1001)[:, None], np.linspace(-100, 100, 1001)
    column = shifted(d.ramp.h, 1, h0[:, None])
    chi2 = (a**2 * np.sum(column**2, axis=1) - 2 * a * (column @ d.ramp.d)) / d.ramp.sigma**2
    return h0[(chi2 <= chi2.min() + 1).any(axis=0)][[0, -1]]


def ramp_slice(d):
    a, best = ramp_fit(d)[0]
    level = ramp_chi2(d, a, best) + 1
    return [brentq(lambda h0: ramp_chi2(d, a, h0) - level, best, end) for end in (-100, 100)]


ROUTES = {
    "design_matrix": Routes(
        ids=10,
        valid={"columns": function(design), "a list of rows": function(design_by_rows)},
        named={
            "A is transposed": function(lambda t, T: design(t, T).T),
            "the column for the constant is missing": function(lambda t, T: design(t, T)[:, 1:]),
            "the sine and the cosine changed places": function(
                lambda t, T: np.c_[t**0, t, np.sin(2 * np.pi * t / T), np.cos(2 * np.pi * t / T)]
            ),
            "the phase is not 2πt/T": [
                function(lambda t, T: design(t, T, turn=1)),
                function(lambda t, T: design(t, T, turn=np.pi)),
                function(lambda t, T: design(t, T, turn=360)),
                function(lambda t, T: design(t, 1 / T)),
            ],
            "the tide's own period was used every time": lambda d: (
                lambda t, T: design(t, d.tide.period)
            ),
        },
        wrong={
            "twelve ones": function(lambda t, T: np.c_[np.ones(12), design(t, T)[:, 1:]]),
            "an array of integers": function(lambda t, T: design(t, T).astype(int)),
            "zeros for ones": function(lambda t, T: design(t, T) * [0, 1, 1, 1]),
        },
    ),
    "least_squares": Routes(
        ids=10,
        valid={
            "statsmodels": function(gls),
            "inverses": function(lambda A, y, V: solve(A, y, inv(V))),
            "whitening": function(whitened),
        },
        named={
            mistakes.CORRELATIONS_IGNORED: function(lambda A, y, V: gls(A, y, V.diagonal())),
            mistakes.ERRORS_IGNORED: [
                function(lambda A, y, V: (np.linalg.lstsq(A, y)[0], inv(A.T @ A))),
                function(lambda A, y, V: (np.linalg.lstsq(A, y)[0], whitened(A, y, V)[1])),
            ],
            mistakes.V_NOT_INVERTED: function(solve),
            mistakes.ENTRIES_INVERTED: function(lambda A, y, V: solve(A, y, V**-1)),
            "the errors in place of U": function(
                lambda A, y, V: (whitened(A, y, V)[0], errors(whitened(A, y, V)[1]))
            ),
            "U was returned before the estimates": function(
                lambda A, y, V: whitened(A, y, V)[::-1]
            ),
            "U⁻¹ in place of U": function(lambda A, y, V: (whitened(A, y, V)[0], A.T @ inv(V) @ A)),
            "U is off by a factor of 2": [
                function(lambda A, y, V: solve(A, y, 2 * inv(V))),
                function(lambda A, y, V: solve(A, y, inv(V) / 2)),
            ],
        },
        wrong={
            "V squared": function(lambda A, y, V: solve(A, y, inv(V @ V))),
            "no U": function(lambda A, y, V: whitened(A, y, V)[0]),
        },
    ),
    "tide_errors": Routes(
        valid={
            "numpy, to three digits": lambda d: [float(f"{e:.3g}") for e in errors(tide_fit(d)[1])],
            "curve_fit": slow(lambda d: errors(tide_by_scipy(d)[1])),
            "the library": lambda d: tide_by_library(d).errors,
        },
        named={
            mistakes.VARIANCE_FOR_ERROR: lambda d: diag(tide_fit(d)[1]),
            mistakes.SIGMA_ON_DIAGONAL: lambda d: errors(tide_fit(d, 1)[1]),
            mistakes.POLYFIT_WEIGHTS: lambda d: errors(tide_fit(d, 4)[1]),
            mistakes.ERRORS_IGNORED: [
                lambda d: errors(tide_fit(d, 0)[1]),
                lambda d: errors(tide_by_scipy(d, sigma=None, absolute_sigma=False)[1]),
            ],
            mistakes.RESCALED_ERRORS: lambda d: errors(tide_by_scipy(d, absolute_sigma=False)[1]),
            "the sine and the cosine changed places": lambda d: errors(tide_fit(d)[1])[
                [0, 1, 3, 2]
            ],
            "the estimates in place of their errors": lambda d: tide_fit(d)[0],
            "each error was found with the other parameters held fixed": lambda d: [
                1 / np.linalg.norm(column / d.tide.sigma)
                for column in design(d.tide.t, d.tide.period).T
            ],
        },
        wrong={
            "the mean error": lambda d: errors(tide_fit(d, 0)[1]) * d.tide.sigma.mean(),
            "no 2π": lambda d: errors(tide_fit(d, turn=1)[1]),
        },
    ),
    "drift_change": Routes(
        valid={
            "a second fit": drift_change,
            "curve_fit": slow(
                lambda d: tide_by_scipy(d, corrected(d))[0][1] - tide_by_scipy(d)[0][1]
            ),
            "the library's B": lambda d: -d.tide.excess * tide_by_library(d).B[1, d.tide.bad],
        },
        named={
            "the entry of B alone": lambda d: tide_by_library(d).B[1, d.tide.bad],
            "the new drift in place of its change": lambda d: tide_fit(d, by=-1)[0][1],
            "the reading was moved the wrong way": lambda d: drift_change(d, by=+1),
            "the reading was removed": lambda d: drift_without_the_reading(d) - tide_fit(d)[0][1],
            "θ₀ in place of θ₁": lambda d: drift_change(d, row=0),
            mistakes.ERRORS_IGNORED: lambda d: drift_change(d, 0),
            mistakes.WEIGHTS_NOT_SQUARED: lambda d: drift_change(d, 1),
        },
        wrong={
            "readings counted from 1": lambda d: drift_change(d, shift=-1),
            "the excess over its time": lambda d: -d.tide.excess / d.tide.t[d.tide.bad],
        },
    ),
    "error_ratio": Routes(
        valid={
            "variances, to two decimals": lambda d: round(shortcut(d) / slope_error(d), 2),
            "a simulation": slow(lambda d: simulated_shortcut(d) / slope_error(d), ids=4),
        },
        named={
            mistakes.VARIANCE_FOR_ERROR: lambda d: shortcut(d) ** 2 / line_cov(d)[1, 1],
            mistakes.ERRORS_ADDED: shortcut_ratio(lambda a, b: a.mean() + b.mean()),
            mistakes.ERRORS_IGNORED: lambda d: shortcut(d) / unweighted_slope_error(d),
            mistakes.SIGMA_ON_DIAGONAL: lambda d: shortcut(d) / slope_error(d, 1),
            "the error of least squares was divided by the shortcut's": lambda d: (
                slope_error(d) / shortcut(d)
            ),
            "the four errors of each half were averaged": shortcut_ratio(
                lambda a, b: np.hypot(a.mean(), b.mean()) / np.sqrt(4)
            ),
            "the errors of weighted means": shortcut_ratio(
                lambda a, b: np.sqrt(1 / sum(a**-2) + 1 / sum(b**-2))
            ),
            "the ¼ of each mean was not squared": shortcut_ratio(
                lambda a, b: np.sqrt(np.mean(a**2) + np.mean(b**2))
            ),
        },
        wrong={
            "an unweighted fit for the shortcut": lambda d: (
                unweighted_slope_error(d) / slope_error(d)
            ),
            "sums for means": shortcut_ratio(lambda a, b: np.sqrt(a @ a + b @ b)),
            "the halves' errors added": shortcut_ratio(
                lambda a, b: (np.sqrt(a @ a) + np.sqrt(b @ b)) / 4
            ),
            "variances subtracted": shortcut_ratio(lambda a, b: np.sqrt(abs(b @ b - a @ a)) / 4),
            "the intercept held fixed": lambda d: shortcut(d) * np.sqrt(inv(line_cov(d))[1, 1]),
            "no ratio": shortcut,
        },
    ),
    "gain_error": Routes(
        valid={
            "the offset eliminated": lambda d: (d.H[1, 1] - d.H[0, 1] ** 2 / d.H[0, 0]) ** -0.5,
            "Minuit": slow(gain_by_minuit),
        },
        named={
            mistakes.OTHER_HELD_FIXED: lambda d: np.sqrt(1 / diag(d.H))[1],
            mistakes.FACTOR_TWO: [
                lambda d: errors(inv(d.H / 2))[1],
                lambda d: errors(inv(2 * d.H))[1],
            ],
            mistakes.VARIANCE_FOR_ERROR: lambda d: diag(inv(d.H))[1],
            "θ₀ in place of θ₁": lambda d: errors(inv(d.H))[0],
            "the other parameter was held fixed, and a factor of 2 crept in": [
                lambda d: 1 / np.sqrt(d.H[1, 1] / 2),
                lambda d: 1 / np.sqrt(2 * d.H[1, 1]),
            ],
        },
        wrong={
            "no root": lambda d: 1 / d.H[1, 1],
            "no inverse": lambda d: np.sqrt(d.H[1, 1]),
            "the long axis": lambda d: np.linalg.eigvalsh(d.H)[0] ** -0.5,
            "1 − r² without its root": lambda d: (
                d.H[1, 1] ** -0.5 / (1 - d.H[0, 1] ** 2 / d.H[0, 0] / d.H[1, 1])
            ),
        },
    ),
    "coverage": Routes(
        valid={
            "simulations": [lambda d: coverage(d, rise(d)), lambda d: coverage(d, rise(d, 1))],
            "the library": slow(coverage_by_library, ids=4),
            "the formula": lambda d: 1 - np.exp(-0.5 / np.array([1, d.spring.factor]) ** 2),
        },
        named={
            mistakes.ERRORS_IGNORED: lambda d: coverage(d, rise(d, power=0)),
            mistakes.ONE_FOR_TWO_PARAMETERS: lambda d: coverage(d, squared_pulls(d)[1]),
            mistakes.FACTOR_TWO: [
                lambda d: coverage(d, rise(d), 2),
                lambda d: coverage(d, rise(d), 0.5),
            ],
            "the experiments were counted in a box": lambda d: coverage(
                d, squared_pulls(d).max(axis=0)
            ),
            "the tilt of the ellipse was left out": lambda d: coverage(
                d, squared_pulls(d).sum(axis=0)
            ),
            "the second fit was told the true errors": [
                lambda d: coverage(d, rise(d), power=0),
                slow(lambda d: coverage_by_library(d, told=True), ids=3),
            ],
            "the variance was multiplied by the factor": lambda d: coverage(d, rise(d), power=0.5),
            "χ²min was not subtracted": lambda d: coverage(d, np.sum(NOISE[0] ** 2, axis=0)),
        },
        wrong={
            "χ² of an unweighted fit for the minimum": lambda d: coverage(
                d, rise_above_unweighted_fit(d)
            ),
            "the factor squared": lambda d: coverage(d, rise(d), power=2),
            "divided by the factor": lambda d: coverage(d, rise(d), power=-1),
            "a rise of 2.3": lambda d: coverage(d, rise(d), 2.3),
            "two independent intervals": lambda d: stats.chi2.cdf([1, d.spring.factor**-2], 1) ** 2,
        },
    ),
    "offset_interval": Routes(
        valid={
            "a profile": profile,
            "Minuit": slow(minos),
            "a grid": slow(contour_on_a_grid, ids=10),
        },
        named={
            "the interval is the estimate ± its error": lambda d: (
                ramp_fit(d)[0][1] + errors(ramp_fit(d)[1])[1] * np.array([-1, 1])
            ),
            mistakes.OTHER_HELD_FIXED: ramp_slice,
            mistakes.FACTOR_TWO: [lambda d: profile(d, 0.5), lambda d: profile(d, 2)],
            "distances from the best h₀": lambda d: profile(d) - ramp_fit(d)[0][1],
            "Δχ² = 2.30 for one parameter": lambda d: profile(d, 2.3),
            "the chapter's error was used": lambda d: profile(d, (15 / d.ramp.sigma) ** 2),
            "the offset has the wrong sign": lambda d: profile(d, sign=-1),
        },
    ),
}
test_routes = routes_test("ps2", ROUTES)
test_first_edition = routes_test(
    "ps2", {name: Routes(routes.valid, ids=4) for name, routes in ROUTES.items()}, edition=1
)


def test_a_pair_in_the_wrong_order_or_in_percent_is_sent_back_as_such():
    ps = student("ps2", IDS[0])
    shares = np.array(coverage(ps.data, rise(ps.data)))
    assert "wrong order" in ps.check("coverage", shares[::-1]).message
    assert "wrong order" in ps.check("offset_interval", minos(ps.data)[::-1]).message
    assert "not as a percentage" in ps.check("coverage", 100 * shares).message
    assert "other outcome" in ps.check("coverage", 1 - shares).message


def test_no_mistake_sends_the_reader_to_a_later_chapter():
    assert all(m.section < "3" for q in definition("ps2").questions.values() for m in q.mistakes)


def test_the_bad_reading_really_is_too_high():
    students = [student("ps2", student_id).data for student_id in IDS]
    pulls = [tide_by_library(d).pulls[d.tide.bad] for d in students]
    assert np.mean(pulls) > 5 * np.std(pulls) / np.sqrt(len(pulls))


@pytest.mark.parametrize("sigma", [30, 45])
def test_the_offset_interval_is_in_the_stated_range_and_holds_zero(sigma):
    data = problem_set("ps2").data
    data.ramp.sigma = sigma
    low, high = minos(data)
    assert -100 < low < 0 < high < 100


def test_the_written_solution():
    d = student("ps2", IDS[0]).data
    A, s = design(d.tide.t, d.tide.period), 7.3
    before, after = (sm.WLS(d.tide.y + shift, A, d.tide.sigma**-2).fit() for shift in (0, s))
    assert after.params - before.params == pytest.approx([s, 0, 0, 0], abs=1e-9)
    assert after.ssr == pytest.approx(before.ssr)
    assert np.linalg.matrix_rank(np.c_[A, np.ones(12)]) == 4
