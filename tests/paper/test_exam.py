"""The numbers of the practice exam, in the order in which they are printed."""

import numpy as np
from by_computer import average, fit, polynomial, spread
from numpy.linalg import inv
from printed import check
from pytest import approx
from scipy import integrate, optimize, stats


def test_1_table_and_formulas():
    P = np.array([0.95, 0.5, 0.2, 0.1, 0.05, 0.01, 0.001])
    table = np.array([[ndf, *stats.chi2.isf(P, ndf)] for ndf in range(1, 13)]).ravel()
    shown = [
        *P, *table,
    ]  # fmt: skip
    check("exam", 1, shown, digits="5823859e")


def test_2_five_claims():
    ratio, ndf = 1.2, 800
    one, two = stats.chi2.cdf(1, [1, 2])
    level, width = stats.chi2.ppf(one, 2), stats.chi2.std(ndf) / ndf
    z = (ratio - 1) / width
    shown = [
        one, ratio, ndf, two, one, level, one, width, z,
    ]  # fmt: skip
    check("exam", 2, shown, digits="3efd616e")


def test_3_the_angles_of_a_triangle():
    y, sigma, straight = np.array([50.2, 60.1, 70.0]), np.array([0.1, 0.1, 0.2]), 180
    A, turned = np.array([[1, 0], [0, 1], [1, 1]]), np.array([y[0], y[1], straight - y[2]])
    triangle = fit(A, turned, sigma**2)
    M, right = inv(triangle.U).ravel(), A.T @ (turned / sigma**2)
    angles, excess = np.array([*triangle.theta, straight - sum(triangle.theta)]), y.sum() - straight
    assert y - angles == approx(excess * sigma**2 / sum(sigma**2))
    U, errors = triangle.U[0], np.array([triangle.errors[0], triangle.error_of([1, 1])])
    shown = [
        y[0], sigma[0], y[1], sigma[0], y[2], sigma[2], straight, straight, turned[2], *M, *right,
        *angles, excess, *U, errors[0], errors[1],
    ]  # fmt: skip
    check("exam", 3, shown, digits="cdef4c8f")


def test_4_a_strain_gauge():
    x, y, sigma = np.array([[1, 2, 3, 5], [2.9, 5.1, 7.2, 10.8], [0.1, 0.1, 0.2, 0.2]])
    at, plain = 4.0, polynomial(x, y, sigma**2)
    pivot, w = -plain.U[0, 1] / plain.U[1, 1], sigma**-2
    centred = polynomial(x - pivot, y, sigma**2)
    total, S = np.diag(inv(centred.U))
    (height, slope), errors, pulls = centred.theta, centred.errors, centred.residuals / sigma
    between = np.array([0.1, 0.2])
    assert between[0] < stats.chi2.sf(centred.chi2, 2) < between[1]
    intercept, r = plain.theta[0], plain.r
    prediction, error = plain.theta @ [1, at], plain.error_of([1, at])
    naive = np.hypot(*plain.errors * [1, at])
    shown = [
        *x, *y, *sigma, at, *w, total, pivot, S, height, slope, total, errors[0], S, errors[1],
        *pulls, centred.chi2, *between, intercept, plain.errors[0], r, prediction, error, naive,
    ]  # fmt: skip
    check("exam", 4, shown, digits="e9ee874c")


def test_5_choosing_a_degree():
    N, minima, stretch = 12, np.array([412.0, 31.2, 9.4, 8.9]), 0.02
    ndf, below, between = N - 2, 0.001, np.array([0.2, 0.5])
    assert stats.chi2.sf(minima[1], ndf) < below
    assert between[0] < stats.chi2.sf(minima[2], N - 3) < between[1]
    _, fall, last_fall = -np.diff(minima)
    z, factor = fall**0.5, np.sqrt(minima[1] / ndf)
    shown = [
        N, *minima, stretch, ndf, minima[1], below, N - 3, *between, last_fall, fall, z, minima[1],
        ndf, factor,
    ]  # fmt: skip
    check("exam", 5, shown, digits="8bf44602")


def test_6_forwards_or_backwards():
    y, below, bins = np.array([74, 86, 116, 124]), 0.001, 200
    n, expected = y.sum(), y.mean()
    chi2, P = stats.chisquare(y)
    assert below > P
    F = y[2:].sum() / n
    F_error = stats.binom.std(n, F) / n
    alpha = optimize.brentq(lambda a: integrate.quad(lambda x: (1 + a * x) / 2, 0, 1)[0] - F, -1, 1)
    error, S = 4 * F_error, sum(y**2 / 0.25)
    free = optimize.minimize_scalar(lambda nu: sum((y - nu / 4) ** 2 / (nu / 4)), (300, 400))
    nu = free.x
    assert nu == approx(n + free.fun / 2)
    shown = [
        n, *y, bins, expected, chi2, len(y) - 1, below, F, F_error, alpha, error, S, nu,
    ]  # fmt: skip
    check("exam", 6, shown, digits="e6543bc9")


def test_7_a_doubtful_correlation():
    y, sigma, rho = np.array([20.0, 23.0]), np.array([1.0, 2.0]), 0.75
    V = np.outer(sigma, sigma) * [[1, rho], [rho, 1]]
    apart, together = (average(y, each) for each in (sigma**2, V))
    independent = np.array([apart.B[0, 0], apart.theta[0], apart.errors[0]])
    correlated = np.array([together.B[0, 0], together.theta[0], together.errors[0]])
    gap, chi2, between = y[1] - y[0], together.chi2, np.array([0.01, 0.05])
    assert between[0] < stats.chi2.sf(chi2, 1) < between[1]
    real = spread(together.B[0], np.diag(sigma**2))
    shown = [
        y[0], sigma[0], y[1], sigma[1], rho, rho, rho, *independent, *correlated, gap,
        spread([1, -1], V) ** 2, chi2, *between, real,
    ]  # fmt: skip
    check("exam", 7, shown, digits="4af0e097")
