"""The numbers of sheet 8, in the order in which they are printed."""

import numpy as np
from by_computer import average, fit, spread
from numpy.linalg import inv
from printed import check
from pytest import approx
from scipy import optimize, stats


def test_1_why_the_error_is_not_s():
    n, k = 260, 400
    counts = np.array([n, k])
    both = fit([[1, 1], [0, 2]], counts, counts)
    (S, B), error = both.theta, both.errors[0]
    variance, naive, known, total = error**2, S**0.5, n**0.5, n + k
    expected = total * np.array([1, 2]) / 3
    null_B, null_variance = expected[0], spread(both.B[0], np.diag(expected)) ** 2
    z, claimed = stats.chisquare(counts, expected).statistic ** 0.5, S / B**0.5
    shown = [
        *counts, B, S, variance, error, naive, known, total, null_B, null_variance, z, claimed,
    ]  # fmt: skip
    check("sheet8", 1, shown, digits="3025cff6")


def test_2_where_the_error_comes_from():
    X, Y = np.array([[52, 0.3, 0.9, 0.4], [53, 0.6, 0.3, 0.4]])
    y, stat, calibration, theory = np.array([X, Y]).T
    sources = [np.diag(stat**2), np.diag(calibration**2), np.outer(theory, theory)]
    V = sum(sources)
    best, hers = average(y, V), average(y, sources[0])
    w, mean, total = best.B[0], best.theta[0], best.errors[0]
    assert w == approx([1 / 3, 2 / 3])
    own = stat**2 + calibration**2
    from_own = average(y, own).U[0, 0]
    errors = np.array([spread(w, source) for source in [*sources, V]])
    variances, systematic = errors**2, spread(w, sources[1] + sources[2])
    her_weights, her_result = hers.B[0], np.array([hers.theta[0], hers.errors[0]])
    her_real = spread(her_weights, V)
    terms = np.array([*(w * stat) ** 2, *(w * calibration) ** 2, variances[2]])
    improved = spread(w, V - 0.75 * sources[2])
    assert improved == approx(spread(w, V - np.diag([0, 0.75 * stat[1] ** 2])))
    shown = [
        *X, *Y, *own, mean, from_own, variances[2], total, *variances, *errors, mean, errors[0],
        systematic, *her_weights, *her_result, her_real, *terms, improved,
    ]  # fmt: skip
    check("sheet8", 2, shown, digits="f306a845")


def test_3_an_interval_that_does_not_close():
    y, sigma = np.array([6.0, 2.0]), 1.0

    def crossing(level, low, high):
        return optimize.brentq(lambda R: fit([R, 1], y, sigma**2).chi2 - level, low, high)

    R, relative = y[0] / y[1], np.hypot(*sigma / y)
    error = R * relative
    symmetric, ends = (
        R + np.array([-error, error]),
        np.array([crossing(1, 0, R), crossing(1, R, 99)]),
    )
    linear, constant = 3 * ends.sum(), 3 * ends.prod()
    sides, sliced, limit, false_limit = ends - R, sigma / y[1], crossing(4, 0, R), R + 2 * error
    plateau = fit([1e9, 1], y, sigma**2).chi2
    inverted, inverse = 1 / ends[::-1], np.array([1, relative]) / R
    back = 1 / (inverse[0] + np.array([1, -1]) * inverse[1])
    shown = [
        y[0], sigma, y[1], sigma, R, error, *symmetric, linear, constant, *ends, *sides, sliced,
        limit, plateau, false_limit, *inverted, *inverse, *back,
    ]  # fmt: skip
    check("sheet8", 3, shown, digits="575113db")


def test_4_planning_a_search():
    s, b, W, sigma_b, k = 2.0, 400, 20, 4.0, np.array([1.0, 1.4, 3.0])
    shares = 2 * stats.norm.cdf(k) - 1
    windows = np.sqrt(2 * k * s * b) / shares.round(3)
    x, width = np.linspace(-W / 2, W / 2, 100, endpoint=False, retstep=True)
    A = width * np.column_stack([stats.norm.pdf(x + width / 2, 0, s), np.ones(100)])
    y = np.full(100, b * width)
    known, free = fit(A[:, 0], y, y), fit(A, y, y)
    assert b * inv(free.U).ravel() == approx([1 / (2 * np.pi**0.5 * s), 1, 1, W], rel=1e-5)
    tied = fit([*A, [0, 1]], [*y, b], [*y, sigma_b**2])
    fixed_error, free_error, tied_error = known.errors[0], free.errors[0], tied.errors[0]
    before, after, cov = inv(free.U)[1, 1], inv(tied.U)[1, 1], tied.U[0, 1]
    outside, inside = abs(tied.B[0, -1]) * sigma_b, spread(tied.B[0, :-1], np.diag(y))
    shown = [
        s, b, W, *k, *shares, sigma_b, *windows, fixed_error, free_error, before, after, tied_error,
        cov, outside, inside, fixed_error,
    ]  # fmt: skip
    check("sheet8", 4, shown, digits="ba61b19f")
