"""Problem set 3, answered as students would: rightly by other routes, and wrongly."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
import statsmodels.api as sm
from harness import IDS, Routes, function, once, routes_test, slow, student
from scipy import stats
from scipy.optimize import brentq, curve_fit

import lsq_teach as lsq
from lsq_teach.checks import mistakes, problem_set

diag = np.diag


def straight(x, theta0, theta1):
    return theta0 + theta1 * x


def wls(points, degree=1, origin=0):
    A = np.vander(points.x - origin, degree + 1, increasing=True)
    return sm.WLS(points.y, A, weights=points.sigma**-2).fit(cov_type="fixed scale")


@once
def polyfit(points, degree=1, power=1, cov="unscaled"):
    """The estimates and U, constant first, with w = 1/σ**power."""
    theta, U = np.polyfit(points.x, points.y, degree, w=points.sigma**-power, cov=cov)
    return theta[::-1], U[::-1, ::-1]


@once
def by_scipy(d, power=1, absolute_sigma=False):
    sigma = d.spring.sigma**power if power else None
    return curve_fit(straight, d.spring.x, d.spring.y, sigma=sigma, absolute_sigma=absolute_sigma)


@once
def by_library(points, degree=1):
    return lsq.fit_polynomial(points.x, points.y, degree, sigma=points.sigma)


def errors(fit):
    return np.sqrt(diag(fit[1]))


def centre(d, power):
    return np.sum(d.spring.x / d.spring.sigma**power) / np.sum(1 / d.spring.sigma**power)


def band(x, U):
    return [np.sqrt(v ** np.arange(len(U)) @ U @ v ** np.arange(len(U))) for v in x]


def band_with_each_pair_once(x, U):
    pairs = [(j, k) for j in range(len(U)) for k in range(j, len(U))]
    return np.sqrt(sum(x**j * x**k * U[j, k] for j, k in pairs))


def band_with_default_vander(x, U):
    A = np.vander(x, len(U))
    return np.sqrt(np.diag(A @ U @ A.T))


def rows(x, U):
    return np.vander(x, len(U), increasing=True)


def galileo(error, degree=2, **options):
    """`error` takes U and the rows of A at the two heights."""

    def route(d):
        theta, U = polyfit(d.galileo, degree, **options)
        low, high = rows(d.heights, U)
        return (high - low) @ theta, error(U, low, high)

    return route


def variance_of_difference(U, low, high, cross=-2):
    return high @ U @ high + low @ U @ low + cross * high @ U @ low


def error_of_difference(U, low, high, cross=-2):
    return np.sqrt(variance_of_difference(U, low, high, cross))


def difference_by_library(d):
    fit, (low, high) = by_library(d.galileo, 2), d.heights
    a = np.array([0, high - low, high**2 - low**2])
    return fit.predict(high) - fit.predict(low), np.sqrt(a @ fit.cov @ a)


@once
def rail_chi2(d):
    x, y, sigma = d.rail.x, d.rail.y, d.rail.sigma
    curves = [np.polyval(np.polyfit(x, y, k, w=1 / sigma), x) for k in range(len(x))]
    return np.sum(((y - curves) / sigma) ** 2, axis=1)


def last_fall_above(d, limit):
    return np.flatnonzero(np.diff(rail_chi2(d)) < -limit)[-1] + 1


def per_ndf(d):
    return rail_chi2(d)[:9] / np.arange(9, 0, -1)


def last_significant_power(d):
    return max(k for k in range(9) if abs(wls(d.rail, k).tvalues[-1]) > 3)


# Sobol points fill the space so evenly that 16 384 of them do the work of 100 000 random ones.
EVEN = stats.norm.ppf(stats.qmc.Sobol(18, seed=1).random(2**14)).T.copy()
RANDOM = np.random.default_rng(7).standard_normal((2, 8, 100_000), dtype=np.float32)


@once
def sensitivity(d, degree, power=1):
    """What 1 mm more in each length adds to the prediction at 1 N, and at 9 N."""
    x, sigma = d.spring.x, d.spring.sigma
    return np.vander([1, 9], degree + 1) @ np.polyfit(x, np.eye(8), degree, w=sigma**-power)


def misses(d, degree, power=1, noise=EVEN[:8], sigma=None):
    sigma = d.spring.sigma if sigma is None else sigma
    return (sensitivity(d, degree, power) * sigma).astype(noise.dtype) @ noise


def share(wins):
    return np.array([np.count_nonzero(row) for row in wins]) / wins.shape[1]


def contest(d, degree=3, truth=0, **options):
    line, rival = (misses(d, k, **options) - truth for k in (1, degree))
    return share(abs(rival) < abs(line))


def whole_experiments(d, loads, n):
    """The share that the cubic wins in the size of its miss, and in χ²."""
    x, sigma, truth = d.spring.x, d.spring.sigma, d.spring.true_theta
    Y = np.random.default_rng(7).normal(straight(x, *truth), sigma, (n, len(x))).T
    fits = [np.polyfit(x, Y, k, w=1 / sigma, full=True) for k in (1, 3)]
    at = np.c_[loads]
    line, cubic = (abs(np.polyval(fit[0], at) - straight(at, *truth)) for fit in fits)
    return share(cubic < line), [np.mean(fits[1][1] < fits[0][1])] * len(at)


def weigh(d, keep=1, power=0.5, in_mm=False, theta=None, fit=None):
    """Propagate the errors of (reading, θ₀, θ₁), with `keep` multiplying their covariance."""
    (best, U), C = fit or polyfit(d.spring), np.zeros((3, 3))
    C[0, 0], C[1:, 1:] = d.reading_error**2, U
    intercept, slope = best if theta is None else theta
    load = (d.reading - intercept) / slope
    gradient = np.array([1, -1, -load]) / (1 if in_mm else slope)
    return load, (gradient @ (C * keep) @ gradient) ** power


def weigh_by_simulation(d):
    theta, U = polyfit(d.spring)
    intercept, slope = theta[:, None] + np.linalg.cholesky(U) @ EVEN[:2]
    loads = (d.reading + d.reading_error * EVEN[2] - intercept) / slope
    return loads.mean(), loads.std()


ROUTES = {
    "spring_theta": Routes(
        valid={
            "polyfit, to two decimals": lambda d: polyfit(d.spring)[0].round(2),
            "curve_fit": lambda d: by_scipy(d)[0],
            "the library": lambda d: by_library(d.spring).theta,
            "statsmodels": slow(lambda d: wls(d.spring).params),
        },
        named={
            mistakes.ERRORS_IGNORED: lambda d: by_scipy(d, 0)[0],
            mistakes.WEIGHTS_NOT_SQUARED: [
                lambda d: polyfit(d.spring, power=0.5)[0],
                slow(
                    lambda d: (
                        sm.WLS(d.spring.y, sm.add_constant(d.spring.x), 1 / d.spring.sigma)
                        .fit()
                        .params
                    )
                ),
            ],
            mistakes.POLYFIT_WEIGHTS: [
                lambda d: polyfit(d.spring, power=2)[0],
                lambda d: by_scipy(d, 2)[0],
            ],
            mistakes.REVERSED: lambda d: polyfit(d.spring)[0][::-1],
            "polyfit was given w = σ": [
                lambda d: polyfit(d.spring, power=-1)[0],
                lambda d: polyfit(d.spring, power=-1)[0][::-1],
            ],
            "polyfit was given w = 1/σ², and its coefficients are in reverse order": lambda d: (
                polyfit(d.spring, power=2)[0][::-1]
            ),
            "the errors were ignored, and the coefficients are in reverse order": lambda d: (
                np.polyfit(d.spring.x, d.spring.y, 1)
            ),
        },
        wrong={
            "the true line": lambda d: d.spring.true_theta,
            "x against y": lambda d: np.polyfit(d.spring.y, d.spring.x, 1)[::-1],
        },
    ),
    "pivot": Routes(
        valid={
            "the weighted mean": lambda d: centre(d, 2),
            "from U": lambda d: -np.divide(*polyfit(d.spring)[1][1]),
            "a search": slow(
                lambda d: brentq(lambda x0: wls(d.spring, origin=x0).cov_params()[0, 1], 0, 9),
                ids=4,
            ),
        },
        named={
            mistakes.ERRORS_IGNORED: lambda d: d.spring.x.mean(),
            mistakes.WEIGHTS_NOT_SQUARED: lambda d: centre(d, 1),
            mistakes.POLYFIT_WEIGHTS: lambda d: centre(d, 4),
            "the origin was moved the wrong way": lambda d: np.divide(*polyfit(d.spring)[1][1]),
            "U₀₁ was divided by the variance of the intercept": lambda d: (
                -1 / np.divide(*polyfit(d.spring)[1][0])
            ),
        },
        wrong={
            "weights of σ²": lambda d: centre(d, -2),
            "the ratio of the errors": lambda d: np.divide(*errors(polyfit(d.spring))),
            "the length there": lambda d: np.average(d.spring.y, weights=d.spring.sigma**-2),
        },
    ),
    "spring_errors": Routes(
        valid={
            "curve_fit": lambda d: errors(by_scipy(d, 1, True)),
            "the library": lambda d: by_library(d.spring).errors,
        },
        named={
            mistakes.RESCALED_ERRORS: lambda d: errors(by_scipy(d)),
            mistakes.VARIANCE_FOR_ERROR: lambda d: diag(by_scipy(d, 1, True)[1]),
            "both flaws are still there": lambda d: diag(by_scipy(d)[1]),
            "curve_fit was given no sigma": [
                lambda d: errors(by_scipy(d, 0)),
                lambda d: errors(by_scipy(d, 0, True)),
            ],
            mistakes.POLYFIT_WEIGHTS: [
                lambda d: errors(by_scipy(d, 2)),
                lambda d: errors(by_scipy(d, 2, True)),
            ],
            mistakes.OTHER_HELD_FIXED: lambda d: [
                np.sum((column / d.spring.sigma) ** 2) ** -0.5 for column in (1, d.spring.x)
            ],
            mistakes.REVERSED: lambda d: errors(polyfit(d.spring))[::-1],
        },
        wrong={"sigma = 1/σ": lambda d: errors(polyfit(d.spring, power=-1))},
    ),
    "error_band": Routes(
        ids=10,
        valid={
            "a loop": function(band),
            "a diagonal": function(lambda x, U: np.sqrt(diag(rows(x, U) @ U @ rows(x, U).T))),
        },
        named={
            mistakes.COVARIANCE_DROPPED: function(
                lambda x, U: np.sqrt(sum(x ** (2 * j) * U[j, j] for j in range(len(U))))
            ),
            mistakes.VARIANCE_FOR_ERROR: function(lambda x, U: np.square(band(x, U))),
            mistakes.REVERSED: function(band_with_default_vander),
            "each cross term was counted once": function(band_with_each_pair_once),
            "the formula for a straight line was used at every degree": function(
                lambda x, U: np.sqrt(U[0, 0] + 2 * x * U[0, 1] + x**2 * U[1, 1])
            ),
            "U⁻¹ in the variance of the curve": function(lambda x, U: band(x, np.linalg.inv(U))),
        },
        wrong={
            "the whole matrix": function(lambda x, U: np.sqrt(rows(x, U) @ U @ rows(x, U).T)),
            "its rows summed": function(lambda x, U: np.sqrt(sum(rows(x, U) @ U @ rows(x, U).T))),
            "errors added": function(lambda x, U: rows(x, U) @ np.sqrt(diag(U))),
        },
    ),
    "extra_distance": Routes(
        valid={"polyfit": galileo(error_of_difference), "the library": slow(difference_by_library)},
        named={
            mistakes.PREDICTIONS_INDEPENDENT: galileo(lambda *a: error_of_difference(*a, cross=0)),
            mistakes.COVARIANCE_DROPPED: galileo(
                lambda U, low, high: np.sqrt((high - low) ** 2 @ diag(U))
            ),
            mistakes.VARIANCE_FOR_ERROR: galileo(variance_of_difference),
            mistakes.RESCALED_ERRORS: galileo(error_of_difference, cov=True),
            "one error was subtracted from the other": galileo(
                lambda U, low, high: abs(np.sqrt(high @ U @ high) - np.sqrt(low @ U @ low))
            ),
            "the two errors were added": galileo(
                lambda U, low, high: np.sqrt(high @ U @ high) + np.sqrt(low @ U @ low)
            ),
            "the covariance of the two predictions has the wrong factor": [
                galileo(lambda *a: error_of_difference(*a, cross=2)),
                galileo(lambda *a: error_of_difference(*a, cross=-1)),
            ],
            "the band at the difference of the heights": galileo(
                lambda U, low, high: band([high[1] - low[1]], U)[0]
            ),
            "the errors of two single measurements": galileo(lambda *_: np.hypot(15, 15)),
        },
        wrong={
            "a line": galileo(error_of_difference, 1),
            "a cubic": galileo(error_of_difference, 3),
            "no errors": galileo(error_of_difference, power=0),
            "the wrong way round": lambda d: np.multiply(galileo(error_of_difference)(d), [-1, 1]),
            "the difference squared": galileo(
                lambda U, low, high: band([high[1] - low[1]], U * np.outer([0, 1, 1], [0, 1, 1]))[0]
            ),
        },
    ),
    "rail_degree": Routes(
        valid={
            "the last fall above 9": lambda d: last_fall_above(d, 9),
            "the last fall above 4": lambda d: last_fall_above(d, 4),
            "the first good P-value": lambda d: np.argmax(
                stats.chi2.sf(rail_chi2(d)[:9], np.arange(9, 0, -1)) > 0.05
            ),
            "the last significant power": slow(last_significant_power, ids=4),
        },
        named={
            mistakes.LOWEST_CHI2: lambda d: np.argmin(rail_chi2(d)),
            mistakes.PARAMETERS_FOR_DEGREE: lambda d: last_fall_above(d, 9) + 1,
            "the search stopped at the first small fall in χ²": lambda d: np.flatnonzero(
                np.diff(rail_chi2(d)) > -4
            )[0],
            "the largest fall in χ² was taken": lambda d: np.diff(rail_chi2(d)).argmin() + 1,
            "a power that is needed was left out": lambda d: last_fall_above(d, 9) - 1,
            "a needless power was kept": [
                lambda d: last_fall_above(d, 1),
                lambda d: last_fall_above(d, 9 / d.rail.sigma[0] ** 2),  # χ² without the errors
                lambda d: per_ndf(d).argmin(),
                lambda d: abs(per_ndf(d) - 1).argmin(),
            ],
        },
    ),
    "cubic_wins": Routes(
        valid={
            "simulations": [lambda d, noise=noise: contest(d, noise=noise) for noise in RANDOM],
            "every fit made": slow(lambda d: whole_experiments(d, [1, 9], 100_000)[0], ids=3),
        },
        named={
            mistakes.LOWEST_CHI2: slow(lambda d: whole_experiments(d, [1, 9], 1000)[1]),
            mistakes.ERRORS_IGNORED: lambda d: contest(d, power=0),
            mistakes.WEIGHTS_NOT_SQUARED: lambda d: contest(d, power=0.5),
            mistakes.POLYFIT_WEIGHTS: lambda d: contest(d, power=2),
            "the share of experiments that the line wins": lambda d: 1 - contest(d),
            "the misses were compared with their signs": lambda d: share(
                misses(d, 3) < misses(d, 1)
            ),
            "the line and the cubic were fitted to different draws": lambda d: share(
                abs(misses(d, 3, noise=EVEN[8:16])) < abs(misses(d, 1))
            ),
            "every length was drawn with the same error": lambda d: contest(d, sigma=1),
            "the predictions were compared with a new measurement": lambda d: contest(
                d, truth=d.spring.sigma[[0, -1], None] * EVEN[16:]
            ),
        },
        wrong={
            "only the cubic unweighted": lambda d: share(abs(misses(d, 3, 0)) < abs(misses(d, 1))),
            "a parabola": lambda d: contest(d, 2),
            "degree 4": lambda d: contest(d, 4),
            "compared with the fit of exercise 1": lambda d: contest(
                d, truth=straight(np.c_[[1, 9]], *polyfit(d.spring)[0] - d.spring.true_theta)
            ),
        },
    ),
    "unknown_load": Routes(
        valid={
            "the gradient": weigh,
            "estimates to two decimals": lambda d: weigh(d, theta=polyfit(d.spring)[0].round(2)),
            "a simulation": weigh_by_simulation,
        },
        named={
            "the true line was used": lambda d: weigh(d, theta=d.spring.true_theta),
            mistakes.COVARIANCE_DROPPED: lambda d: weigh(d, keep=np.eye(3)),
            mistakes.VARIANCE_FOR_ERROR: lambda d: weigh(d, power=1),
            mistakes.RESCALED_ERRORS: lambda d: weigh(d, fit=by_scipy(d)),
            mistakes.ERRORS_ADDED: lambda d: np.add(
                weigh(d, keep=diag([1, 0, 0])), [0, weigh(d, keep=[0, 1, 1])[1]]
            ),
            "each cross term was counted once": lambda d: weigh(d, keep=np.tri(3)),
            "the cross term has the wrong sign": lambda d: weigh(d, keep=2 * np.eye(3) - 1),
            "the fitted line was taken as exact": lambda d: weigh(d, keep=diag([1, 0, 0])),
            "the new reading was taken as exact": lambda d: weigh(d, keep=[0, 1, 1]),
            "the error is still one of y, not of x": lambda d: weigh(d, in_mm=True),
        },
        wrong={
            "an unweighted fit": [
                lambda d: weigh(d, fit=by_scipy(d, 0)),
                lambda d: weigh(d, fit=by_scipy(d, 0, True)),
            ],
            "the error of the slope alone": lambda d: weigh(d, keep=diag([1, 0, 1])),
        },
    ),
}
test_routes = routes_test("ps3", ROUTES)

FIRST_EDITION = {name: Routes(routes.valid, ids=4) for name, routes in ROUTES.items()}
FIRST_EDITION["cubic_wins"] = Routes(
    ids=4,
    valid={"every fit made": lambda d: whole_experiments(d, [d.target], 10_000)[0][0]},
    named={
        mistakes.LOWEST_CHI2: lambda d: whole_experiments(d, [d.target], 1000)[1][0],
        "the share of experiments that the line wins": lambda d: (
            1 - whole_experiments(d, [d.target], 10_000)[0][0]
        ),
        "the misses were compared with their signs": lambda d: 0.5,
    },
)
test_first_edition = routes_test("ps3", FIRST_EDITION, edition=1)


def test_a_percentage_is_told_the_range():
    ps = student("ps3", IDS[0])
    verdict = ps.check("cubic_wins", 100 * contest(ps.data))
    assert verdict.state == "not yet right"
    assert "between 0 and 1" in verdict.message
    assert "between 0 and 1" not in ps.check("cubic_wins", [0, 0]).message


@pytest.mark.parametrize("edition", [1, 2])
@pytest.mark.parametrize("student_id", IDS[:4])
def test_the_rail_does_not_depend_on_the_signs_that_qr_chooses(student_id, edition, monkeypatch):
    usual, qr = student("ps3", student_id, edition).data.rail.y, np.linalg.qr

    def flipped(A):
        Q, R = qr(A)
        signs = (-1) ** np.arange(len(R))
        return Q * signs, signs[:, None] * R

    monkeypatch.setattr(np.linalg, "qr", flipped)
    assert np.array_equal(problem_set("ps3", student_id, edition=edition).data.rail.y, usual)


@pytest.mark.parametrize("N", [2, 4, 6])
def test_the_written_solution(N):
    L, sigma = 3.0, 0.7
    plans = [x for x in combinations_with_replacement(np.linspace(0, L, 5), N) if np.ptp(x)]
    found = [sigma * np.linalg.norm(np.polyfit(x, np.eye(N), 1)[0]) for x in plans]
    best = plans[np.argmin(found)]
    assert best == (0,) * (N // 2) + (L,) * (N // 2)
    assert np.var(best) == pytest.approx(L**2 / 4)
    assert min(found) == pytest.approx(2 * sigma / (L * np.sqrt(N)))
    assert np.linalg.matrix_rank(np.vander(best, 3)) == 2
