"""The numbers of sheet 5, in the order in which they are printed."""

import numpy as np
from by_computer import average, least
from numpy.linalg import inv
from printed import check
from pytest import approx
from scipy import optimize, stats


def test_1_three_means():
    y = np.array([4, 9, 12, 15])
    ls = optimize.minimize_scalar(lambda mu: sum((y - mu) ** 2 / mu), (5, 10))
    mls = average(y, y)
    ml = least(lambda mu: -stats.poisson.logpmf(y, mu).sum(), 5, 20)
    estimates, minima = np.array([ls.x, mls.theta[0], ml]), np.array([ls.fun, mls.chi2])
    assert estimates == approx([np.sqrt(np.mean(y**2)), stats.hmean(y), y.mean()])
    totals, n = len(y) * estimates, y.sum()
    excess = totals[0] - n
    assert (excess, n - totals[1]) == approx((ls.fun / 2, mls.chi2))
    shown = [
        *y, *estimates, *totals, n, *minima, excess,
    ]  # fmt: skip
    check("sheet5", 1, shown, digits="f8732d16")


def test_2_a_lifetime_from_two_looks():
    T, y = 2.0, np.array([130, 40, 30])
    n = y.sum()

    def expected_at(tau):
        return n * np.diff(stats.expon.cdf([0, T, 2 * T, np.inf], scale=tau))

    def cost(tau):
        return -y @ np.log(expected_at(tau))

    tau = least(cost, 1, 4)
    error = 1e-3 / np.sqrt(cost(tau + 1e-3) - 2 * cost(tau) + cost(tau - 1e-3))
    decays, survivals = y[0] + y[1], y[1] + 2 * y[2]
    chances, q = decays + survivals, np.exp(-T / tau)
    q_error, expected = error * q * T / tau**2, expected_at(tau)
    chi2 = stats.chisquare(y, expected).statistic
    pull, exact = chi2**0.5, tau / np.sqrt(n)
    loss = error / exact - 1
    shown = [
        n, T, *y, decays, survivals, survivals, chances, q, tau, decays, survivals, q_error, error,
        *expected, chi2, chi2, pull, exact, loss,
    ]  # fmt: skip
    check("sheet5", 2, shown, digits="aa579e42")


def test_3_what_to_do_about_the_zeros():
    count, bins, mu = np.arange(7), np.array([14, 27, 27, 18, 9, 4, 1]), 2.0
    y = np.repeat(count, bins)
    N, n, filled = len(y), y.sum(), y[y > 0]
    ml, error, kept, reciprocals = y.mean(), np.sqrt(n) / N, len(filled), sum(1 / filled)
    first, second = average(filled, filled).theta[0], average(y, np.maximum(y, 1)).theta[0]
    third, limit = filled.mean(), stats.poisson(mu).expect(lb=1, conditional=True)
    shown = [
        N, *count, *bins, mu, n, n, ml, error, kept, reciprocals, first, bins[0], second, n, kept,
        third, limit, ml, third, first,
    ]  # fmt: skip
    check("sheet5", 3, shown, digits="1b65b61b")


def test_4_the_wrong_variance_that_is_right():
    y, p = np.array([32, 50, 18]), np.array([0.25, 0.5, 0.25])
    n = y.sum()
    expected, V = n * p, stats.multinomial.cov(n, p)
    delta, W = y - expected, inv(V[:-1, :-1])
    assert np.allclose(W, np.diag(1 / expected[:-1]) + 1 / expected[-1])
    chi2, P = stats.chisquare(y, expected)
    assert delta[:-1] @ W @ delta[:-1] == approx(chi2)
    his, mean = sum(delta**2 / np.diag(V)), sum(np.diag(V) / expected)
    shown = [
        n, *y, *expected, chi2, P, his, len(y), mean,
    ]  # fmt: skip
    check("sheet5", 4, shown, digits="f1146cf2")
