"""The numbers of sheet 3, in the order in which they are printed."""

import numpy as np
from by_computer import fit, polynomial
from printed import check
from pytest import approx
from scipy import stats


def test_1_a_line_by_hand():
    sigma = 0.2
    x, y = np.array([[10, 20, 30, 40, 50], [104.0, 107.6, 111.9, 115.4, 119.6]])
    pivot = x.mean()
    S = sum((x - pivot) ** 2)
    centred, plain = polynomial(x - pivot, y, sigma**2), polynomial(x, y, sigma**2)
    eta, eta_errors = centred.theta, centred.errors
    intercept, error, cov, r = plain.theta[0], plain.errors[0], plain.U[0, 1], plain.r
    r_kelvin = polynomial(x + 273.15, y, sigma**2).r
    shown = [
        sigma, *x, *y, r_kelvin, pivot, S, *eta, *eta_errors, intercept, error, cov, r,
    ]  # fmt: skip
    check("sheet3", 1, shown, digits="9ef25928")


def test_2_the_missing_covariance():
    intercept, intercept_error, slope, slope_error = 5.0, 0.5, 1.2, 0.04
    pivot, at, reading, reading_error, start = 12.0, 15.0, 23.9, 0.2, 10.0
    # Two points that would give such a report.
    reach = np.sqrt((intercept_error / slope_error) ** 2 - pivot**2)
    x = pivot + np.array([-reach, reach])
    line = polynomial(x, intercept + slope * x, 2 * (reach * slope_error) ** 2)
    assert line.errors == approx([intercept_error, slope_error])
    cov, r, waist = line.U[0, 1], line.r, line.error_of([1, pivot])
    prediction, error = line.theta @ [1, at], line.error_of([1, at])
    waist_variance, variance = waist**2, error**2
    naive, gap = np.hypot(intercept_error, at * slope_error), reading - prediction
    gap_error = np.hypot(error, reading_error)
    z, naive_z = gap / gap_error, gap / np.hypot(naive, reading_error)
    step = at - start
    change_error = line.error_of([0, step])
    shown = [
        intercept, intercept_error, slope, slope_error, pivot, at, reading, reading_error, start,
        at, cov, r, waist_variance, waist, prediction, waist_variance, variance, error, naive, gap,
        gap_error, z, naive_z, step, change_error,
    ]  # fmt: skip
    check("sheet3", 2, shown, digits="0f6b7299")


def test_3_every_degree_at_once():
    sigma, x, y = 0.2, np.arange(-2, 3), np.array([1.2, 4.2, 5.4, 4.4, 1.3])
    p = np.array([x**0, x, x**2 - 2, (5 * x**3 - 17 * x) / 6, (35 * x**4 - 155 * x**2 + 72) / 12])
    p0, _, p2, p3, p4 = p
    norms = np.diag(p @ p.T)
    assert np.allclose(p @ p.T, np.diag(norms))
    c = fit(p.T, y, sigma**2).theta
    fits = [polynomial(x, y, sigma**2, degree) for degree in range(5)]
    minima = np.array([each.chi2 for each in fits])
    falls = -np.diff(minima)
    z, middle, error = falls[1] ** 0.5, fits[2].theta[0], fits[2].errors[0]
    assert fits[4].errors[0] == approx(sigma)
    shown = [
        sigma, *x, *y, *p0, *x, *p2, *p3, *p4, *norms, *c, *falls, *minima, z, middle, error, sigma,
    ]  # fmt: skip
    check("sheet3", 3, shown, digits="77a36e90")


def test_4_when_the_wrong_model_predicts_better():
    x, sigma, bend, at = np.array([-1.0, 0, 1]), 0.1, 0.2, 2.0
    line, parabola = (polynomial(x, bend * x**2, sigma**2, degree) for degree in (1, 2))
    reported, honest = line.error_of([1, at]), parabola.error_of([1, at, at**2])
    bias, bend_error = line.theta @ [1, at] - bend * at**2, parabola.errors[2]
    q = at**2 - 2 / 3
    assert (bias, bend_error**2) == approx((-bend * q, 1.5 * sigma**2))
    assert reported**2 == approx(sigma**2 * (1 / 3 + at**2 / 2))
    assert honest**2 == approx(reported**2 + (q * bend_error) ** 2)
    real, z = np.hypot(reported, bias), bend / bend_error
    assert 4 < real / reported < 5
    needed, kept = 3 - z, stats.ncx2.sf(9, 1, z**2)
    distances = np.array([1.0, 1.2, 1.4, 1.6])
    tails = stats.norm.sf(distances)
    shown = [
        *x, sigma, bend, at, *distances, *tails, reported, bias, real, honest, bend_error, z,
        needed, kept,
    ]  # fmt: skip
    check("sheet3", 4, shown, digits="ddc7d8e3")
