"""The numbers of sheet 4, in the order in which they are printed."""

import numpy as np
from by_computer import fit, polynomial
from printed import check
from pytest import approx
from scipy import stats


def test_1_a_p_value_without_a_table():
    students, chi2, window, limit, ndf = 60, 5.0, np.array([0.5, 1.5]), 0.05, 4 - 2
    P = stats.chi2.sf(chi2, ndf)
    assert np.exp(-chi2 / 2) == approx(P)
    passing = np.diff(stats.chi2.cdf(ndf * window, ndf))[0]
    sent_back = students * (1 - passing)
    shown = [
        students, chi2, *window, limit, ndf, P, P, passing, sent_back, students * limit,
    ]  # fmt: skip
    check("sheet4", 1, shown, digits="8dfcf241")


def test_2_a_class_that_is_too_good():
    students, points, assumed, total, slope_error = 25, 10, 0.5, 128, 0.01
    ndf = students * (points - 2)
    width = stats.chi2.std(ndf)
    low, factor = (ndf - total) / width, np.sqrt(total / ndf)
    own = assumed * factor
    zero = np.sqrt(assumed**2 - own**2)
    x = np.linspace(-1, 1, points)
    x *= assumed / slope_error / np.sqrt(x @ x)
    reported = polynomial(x, x, assumed**2).errors[0]
    averaged = polynomial(x, x, own**2).errors[0]
    height_error, true_slope_error = polynomial(x, x, own**2 * np.eye(points) + zero**2).errors
    shown = [
        students, points, assumed, total, slope_error, reported, points - 2, ndf, ndf, width, low,
        assumed, total, ndf, own, assumed, own, zero, factor, true_slope_error, own, points,
        averaged, height_error,
    ]  # fmt: skip
    check("sheet4", 2, shown, digits="b817801e")


def test_3_what_chi_squared_throws_away():
    pulls = np.array([-1.6, -0.3, -1.1, -0.2, -1.5, -0.4, 0.9, 0.2, 1.7, 0.3, 0.6, 1.4])
    N = len(pulls)
    chi2, width, gaps = pulls @ pulls, stats.chi2.std(N), N - 1
    patterns, chance = 2**gaps, stats.binom.cdf(1, gaps, 0.5)
    step = fit(np.repeat([-1, 1], 6), pulls, 1)
    h, error = step.theta[0], step.errors[0]
    z, fall = h / error, chi2 - step.chi2
    shown = [
        N, *pulls, chi2, N, N, width, gaps, patterns, gaps, N, patterns, chance, N, h, N, error, z,
        fall, gaps,
    ]  # fmt: skip
    check("sheet4", 3, shown, digits="53c95ef7")


def test_4_the_blunder_that_the_fit_hides():
    x, b = np.array([0, 1, 2, 9]), 10
    line = polynomial(x, [0, 0, 0, b], 1)
    S = sum((x - x.mean()) ** 2)
    H = np.vander(x, 2, increasing=True) @ line.B
    assert np.allclose(H, 1 / 4 + np.outer(x - x.mean(), x - x.mean()) / S)
    column, residuals, clean = H[:, 3], line.residuals, np.trace(np.eye(4) - H)
    assert line.chi2 == approx(b**2 * (1 - H[3, 3]))
    spoilt, shift, error = clean + line.chi2, line.theta[1], line.errors[1]
    z, scaled = shift / error, residuals / np.sqrt(1 - H.diagonal())
    assert (abs(residuals).argmax(), abs(scaled).argmax()) == (2, 3)
    shown = [
        *x, b, x.mean(), S, *column, clean, spoilt, *residuals, scaled[3], S, shift, S, error, z,
    ]  # fmt: skip
    check("sheet4", 4, shown, digits="453af6ed")
