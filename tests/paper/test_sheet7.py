"""The numbers of sheet 7, in the order in which they are printed."""

import numpy as np
from by_computer import average
from printed import check
from pytest import approx
from scipy import optimize, stats


def test_1_straightened_by_a_logarithm():
    sigma, ends, slope, slope_error = 0.05, np.array([8.0, 0.5]), -0.5031, 0.0062
    tail = np.array([0.16, 0.04, -0.03, 0.07])
    log_errors = sigma * (np.log(ends + 1e-6) - np.log(ends)) / 1e-6
    ratio, tau = (log_errors[1] / log_errors[0]) ** 2, -1 / slope
    error = slope_error / slope**2
    relative = error / tau
    shown = [
        sigma, *ends, slope, slope_error, *tail, *log_errors, ratio, relative, tau, error,
    ]  # fmt: skip
    check("sheet7", 1, shown, digits="1f306780")


def test_2_absolute_zero_and_a_bath():
    centre, eta, sigma = 50.0, np.array([118.0, 0.364]), np.array([0.1, 0.003])
    p, p_error, scale, zero = 125.0, 0.3, 0.01, 0.5

    def temperature(inputs):
        pressure, height, slope = inputs
        return centre + (pressure - height) / slope

    def terms(pressure, error):
        return optimize.approx_fprime([pressure, *eta], temperature) * [error, *sigma]

    T0, parts = temperature([0, *eta]), abs(terms(0, 0)[1:])
    T0_error = np.hypot(*parts)
    intercept, intercept_error = eta @ [1, -centre], np.hypot(sigma[0], centre * sigma[1])
    naive = -T0 * np.hypot(intercept_error / intercept, sigma[1] / eta[1])
    bath, bath_error = temperature([p, *eta]), np.linalg.norm(terms(p, p_error))
    systematic = T0 - temperature([0, eta[0] + zero, eta[1]])
    assert temperature([p + zero, eta[0] + zero, eta[1]]) == approx(bath)
    assert temperature((1 + scale) * np.array([p, *eta])) == approx(bath)
    assert temperature([0, *(1 + scale) * eta]) == approx(T0)
    shown = [
        centre, eta[0], sigma[0], eta[1], sigma[1], p, p_error, scale, zero, T0, *parts, T0_error,
        intercept, intercept_error, naive, bath, bath_error, zero, eta[1], systematic, T0, T0_error,
        systematic,
    ]  # fmt: skip
    check("sheet7", 2, shown, digits="3fa73d46")


def test_3_two_bad_readings():
    sigma, y = 0.15, np.array([9.8, 9.9, 10.0, 10.0, 10.1, 10.2, 11.4, 11.6])

    def against_the_others(y):
        others = np.array([np.delete(y, i).mean() for i in range(len(y))])
        return (y - others) / (sigma * np.sqrt(1 + 1 / (len(y) - 1)))

    mean, z, s = y.mean(), against_the_others(y), y.std(ddof=1)
    worst, bound = stats.zscore(y, ddof=1).max(), stats.zscore(np.eye(8)[0], ddof=1).max()
    second_mean, second_z, kept = y[:-1].mean(), abs(against_the_others(y[:-1])).max(), y[:-2]
    last_z, final = abs(against_the_others(kept)).max(), average(kept, sigma**2)
    result, chi2 = np.array([final.theta[0], final.errors[0]]), final.chi2
    shown = [
        sigma, *y, mean, *z, s, worst, bound, y[7], second_mean, y[6], second_z, last_z, *result,
        chi2, len(kept) - 1,
    ]  # fmt: skip
    check("sheet7", 3, shown, digits="877943d9")


def test_4_which_meter_goes_on_the_x_axis():
    N, sigma, Sxx, Sxy, Syy = 16, 1.0, 100, 100, 130
    first, second = Sxy / Sxx, Syy / Sxy
    # The best and the worst line are the principal axes of the points.
    sums, axes = np.linalg.eigh([[Sxx, Sxy], [Sxy, Syy]])
    roots, chi2, ndf = (axes[1] / axes[0])[::-1], sums[0] / sigma**2, N - 2
    assert Sxy * roots**2 + (Sxx - Syy) * roots == approx([Sxy, Sxy])
    noise = sigma**2 * np.trace(np.eye(N) - 1 / N)
    S0 = Sxx - noise
    corrected = Sxy / S0
    shown = [
        N, sigma, Sxx, Sxy, Syy, first, second, first, *roots, chi2, ndf, noise, Sxx, Sxy, S0,
        corrected,
    ]  # fmt: skip
    check("sheet7", 4, shown, digits="3685e800")
