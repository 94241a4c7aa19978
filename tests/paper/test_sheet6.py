"""The numbers of sheet 6, in the order in which they are printed."""

import numpy as np
from by_computer import average, fit, polynomial, spread
from printed import check
from pytest import approx
from scipy import optimize


def test_1_can_an_average_be_worse_than_its_parts():
    y, sigma = np.array([[9.79, 9.84], [0.03, 0.04]])
    best = average(y, sigma**2)
    w, mean, error, plain = best.B[0, 0], best.theta[0], best.errors[0], np.hypot(*sigma) / 2
    gap = y[1] - y[0]
    assert np.hypot(*sigma) == approx(gap)
    ratio = optimize.brentq(lambda ratio: np.hypot(1, ratio) / 2 - 1, 1, 5)
    shown = [
        y[0], sigma[0], y[1], sigma[1], w, mean, error, gap, gap, plain, ratio,
    ]  # fmt: skip
    check("sheet6", 1, shown, digits="f8a3cb4e")


def test_2_counted_twice():
    early, everything = 100, 400
    y, sigma = np.array([[53.0, 49.0], [2.0, 1.0]])
    means = np.array([(np.arange(everything) < early) / early, np.ones(everything) / everything])
    V = sigma[0] ** 2 * early * means @ means.T
    assert (np.diag(V), average(y, V).B[0]) == (approx(sigma**2), approx([0, 1]))
    rho, his = V[0, 1] / sigma.prod(), average(y, sigma**2)
    weights, his_mean, his_error, his_z = his.B[0], his.theta[0], his.errors[0], his.chi2**0.5
    real, gap, gap_error = spread(weights, V), y[0] - y[1], spread([1, -1], V)
    real_variance, z, later = real**2, gap / gap_error, everything - early
    rest = np.array([-early, everything]) / later
    later_mean, later_error = rest @ y, spread(rest, V)
    split, split_error = y[0] - later_mean, np.hypot(sigma[0], later_error)
    assert split / split_error == approx(z)
    shown = [
        early, y[0], sigma[0], everything, y[1], sigma[1], early, early, everything, early, early,
        everything, everything, rho, *weights, his_mean, his_error, real_variance, real, gap,
        gap_error, z, his_z, later, later_mean, later_error, split, split_error, z,
    ]  # fmt: skip
    check("sheet6", 2, shown, digits="42476946")


def test_3_two_thermocouples_and_a_draught():
    noise, draught, stronger, c, y = 1.0, 2.0, 4.0, np.array([1, 3]), np.array([100.0, 106.0])

    def covariance(c, size):
        return noise**2 * np.eye(2) + size**2 * np.outer(c, c)

    V = covariance(c, draught)
    entries, top, bottom = V.ravel(), V[1, 1] - V[0, 1], spread([1, -1], V) ** 2
    best, free = average(y, V), polynomial(c, y, noise**2)
    w, mean, error = best.B[0], best.theta[0], best.errors[0]
    cancelling, free_mean, free_error = free.B[0], free.theta[0], free.errors[0]
    from_noise, response = noise**2 * w @ w, w @ c
    windy, equal = covariance(c, stronger), covariance([1, 1], draught)
    real_i, alone_i = spread(w, windy), spread([1, 0], windy)
    real_ii, alone_ii = spread(w, equal), spread([1, 0], equal)
    shown = [
        noise, draught, *y, stronger, *entries, top, bottom, *w, mean, error, *cancelling,
        free_mean, free_error, from_noise, response, real_i, alone_i, real_ii, alone_ii,
    ]  # fmt: skip
    check("sheet6", 3, shown, digits="92c1b7d0")


def test_4_improved_without_being_measured():
    y, sigma, rho = np.array([10, 20, 8.5]), np.array([1, 2, 0.5]), 0.8
    V = np.diag(sigma**2)
    V[0, 1] = V[1, 0] = rho * sigma[0] * sigma[1]
    A = [[1, 0], [0, 1], [1, 0]]
    both = fit(A, y, V)
    masses, errors, cov, chi2 = both.theta, both.errors, both.U[0, 1], both.chi2
    k, limit = V[0, 1] / V[0, 0], fit(A, y, V * [1, 1, 1e-10]).errors[1]
    z_variance = spread([-k, 1, 0], V) ** 2
    best = np.array([masses[1] - masses[0], both.error_of([-1, 1])])
    compiled = np.array([y[1] - masses[0], np.hypot(sigma[1], errors[0])])
    own = np.array([y[1] - y[0], spread([-1, 1, 0], V)])
    shown = [
        y[0], sigma[0], y[1], sigma[1], rho, y[2], sigma[2], *masses, chi2, k, z_variance, *errors,
        cov, limit, *best, *compiled, *own,
    ]  # fmt: skip
    check("sheet6", 4, shown, digits="6d4e4efb")
