"""The numbers of sheet 2, in the order in which they are printed."""

import numpy as np
from by_computer import fit, spread
from numpy.linalg import inv
from printed import check
from pytest import approx
from scipy import stats


def test_1_a_survey_that_does_not_close():
    y, sigma = np.array([120.4, 85.3, 205.1]), 0.3
    survey = fit([[1, 0], [-1, 1], [0, 1]], y, sigma**2)
    assert approx(np.array([[2, -1, 1], [1, 1, 2]])) == 3 * survey.B
    assert 3 * survey.U / sigma**2 == approx(np.array([[2, 1], [1, 2]]))
    heights, error, r = survey.theta, survey.errors[0], survey.r
    gap, move = y @ [1, 1, -1], survey.residuals[0]
    step = heights[1] - heights[0]
    assert survey.error_of([-1, 1]) == approx(error)
    naive = np.hypot(*survey.errors)
    shown = [
        *y, sigma, *heights, error, r, gap, move, step, error, naive,
    ]  # fmt: skip
    check("sheet2", 1, shown, digits="30d73f9a")


def test_2_inside_both_error_bars():
    terms = np.array([25, 80, 100])
    half = terms[1] / 2
    M = np.array([[terms[0], half], [half, terms[2]]])
    X, Y = np.array([[0.3, 0.15], [0.4, -0.2]])
    U, determinant = inv(M), np.linalg.det(M)
    errors = np.sqrt(np.diag(U))
    r, sliced, follows = U[0, 1] / errors.prod(), terms[0] ** -0.5, U[0, 1] / U[0, 0]
    x_away, y_away = X[0] / errors[0], Y[0] / errors[0]
    assert (X[1] / errors[1], -Y[1] / errors[1]) == approx((x_away, y_away))
    rises = np.array([X @ M @ X, Y @ M @ Y])
    coverage = stats.chi2.cdf(1, 1)
    level, worse = stats.chi2.ppf(coverage, 2), stats.chi2.sf(rises, 2)
    shown = [
        *terms, *X, *Y, coverage, terms[0], half, half, terms[2], determinant, terms[2], -half,
        -half, terms[0], *errors, r, terms[0], sliced, follows, 1 / U[0, 0], errors[0], x_away,
        y_away, *rises, level, *worse, level,
    ]  # fmt: skip
    check("sheet2", 2, shown, digits="2f587db7")


def test_3_sixteen_weighings_for_the_price_of_four():
    sigma, y = 2.0, np.array([1000, 120, 40, -20])
    A = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
    plan = fit(A, y, sigma**2)
    masses, error = plan.theta, plan.errors[0]
    assert np.allclose(plan.U, error**2 * np.eye(4))
    singly = 4 * (sigma / error) ** 2
    assert plan.B.sum(axis=1) == approx([1, 0, 0, 0])
    shown = [
        sigma, *y, *masses, error, singly, singly,
    ]  # fmt: skip
    check("sheet2", 3, shown, digits="3834e856")


def test_4_a_clock_that_never_forgets():
    N, sigma = 100, 1.0
    day = np.arange(1.0, N + 1)
    steps = np.tri(N)
    V = sigma**2 * steps @ steps.T
    assert np.allclose(V, np.minimum.outer(day, day))
    right, hers = fit(day, day, V), fit(day, day, np.diag(V))
    assert right.B[0] == approx(np.eye(N)[-1] / N, abs=1e-9)
    assert hers.B[0] == approx(np.ones(N) / day.sum())
    best, reported, real = right.errors[0], hers.errors[0], spread(hers.B[0], V)
    assert (reported**2, real**2) == approx(np.array([2, 2 * (2 * N + 1) / 3]) / (N * (N + 1)))
    factor = real / reported
    shown = [
        N, sigma, best, real, reported, factor,
    ]  # fmt: skip
    check("sheet2", 4, shown, digits="85471eb9")
