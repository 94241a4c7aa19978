"""The numbers of sheet 1, in the order in which they are printed."""

import numpy as np
from by_computer import fit, least
from numpy.linalg import inv
from printed import check
from pytest import approx
from scipy import stats


def test_1_a_trolley():
    x, y, sigma = np.array([[1, 2, 4], [2.3, 3.9, 8.8], [0.2, 0.2, 0.4]])
    setting = 2.0
    line = fit(x, y, sigma**2)
    speed, chi2 = line.theta[0], line.chi2
    top, bottom = sum(x * y / sigma**2), sum(x**2 / sigma**2)
    pulls, set_pulls = (y - speed * x) / sigma, (y - setting * x) / sigma
    set_chi2 = sum(set_pulls**2)
    L = stats.norm.pdf(y, speed * x, sigma).prod()
    ratio = L / stats.norm.pdf(y, setting * x, sigma).prod()
    assert stats.norm.pdf(100 * y, 100 * speed * x, 100 * sigma).prod() == approx(L / 1e6)
    shown = [
        *x, *y, *sigma, setting, top, bottom, speed, *pulls, chi2, *set_pulls, set_chi2, set_chi2,
        chi2, ratio,
    ]  # fmt: skip
    check("sheet1", 1, shown, digits="64ddd246")


def test_2_the_theory_that_misses_by_more():
    s, zero = 0.3, 0.4
    A, B = np.array([[0.6, 0.6], [0.4, -0.4]])
    V = s**2 * np.eye(2) + zero**2
    variance, shared = V[0]
    total, rho = variance**0.5, shared / variance
    turn = np.array([[1, 1], [1, -1]])
    (of_sum, between), (_, of_difference) = turn @ V @ turn.T
    assert between == approx(0)
    naive = np.array([A @ A, B @ B]) / variance
    right = np.array([A @ inv(V) @ A, B @ inv(V) @ B])
    ratio = stats.multivariate_normal.pdf(A, cov=V) / stats.multivariate_normal.pdf(B, cov=V)
    shown = [
        s, zero, *A, *B, variance, shared, shared, variance, total, shared, variance, rho, of_sum,
        of_difference, of_sum, of_difference, *naive, *right, ratio,
    ]  # fmt: skip
    check("sheet1", 2, shown, digits="7a30e772")


def test_3_an_impossible_mean():
    limits, y = np.array([-0.5, 0.5]), np.array([9.7, 9.8, 9.8, 9.9, 10.6])
    many, slip = 100, 10.9
    sigma = stats.uniform.std()
    twelve, mean = 1 / sigma**2, y.mean()
    low, high = y.max() + limits[0], y.min() + limits[1]
    assert stats.uniform.pdf(y, mean - 0.5).prod() == 0
    midrange = (y.min() + y.max()) / 2
    N = np.array([len(y), many])
    of_mean = sigma / np.sqrt(N)
    # From the variance of the largest of N flat readings, and its covariance with the smallest.
    of_midrange = np.sqrt((stats.beta.var(N, 1) + 1 / ((N + 1) ** 2 * (N + 2))) / 2)
    assert of_midrange**2 == approx(1 / (2 * (N + 1) * (N + 2)))
    span, new_mean = slip - y.min(), np.mean([*y[:-1], slip])
    shown = [
        *limits, *y, twelve, many, slip, twelve, sigma, mean, of_mean[0], low, high, midrange,
        of_midrange[0], of_mean[0], many, of_midrange[1], of_mean[1], span, new_mean,
    ]  # fmt: skip
    check("sheet1", 3, shown, digits="12b750a9")


def test_4_twenty_per_cent_of_what():
    f, y = 0.2, np.array([7.0, 9, 11, 13])
    m1, m2 = y.mean(), np.mean(y**2)
    student = least(lambda t: sum((y / t - 1) ** 2), 5, 20)
    ml = least(lambda t: -stats.norm.logpdf(y, t, f * t).sum(), 5, 20)
    assert (student, f**2 * ml**2 + m1 * ml) == approx((m2 / m1, m2))
    bias = stats.norm.moment(2, 1, f) - 1
    N = (f / bias) ** 2
    shown = [
        f, *y, bias, N, m1, m2, student, ml, N,
    ]  # fmt: skip
    check("sheet1", 4, shown, digits="26563cd7")
