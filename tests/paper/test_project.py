"""The numbers of the lab project, in the order in which they are printed."""

import numpy as np
from by_computer import average, spread
from numpy.linalg import inv
from printed import check
from pytest import approx
from scipy import optimize, stats


def test_4_worked_example_a_bouncing_ball():
    sigma, planned, contact_time = 2.0, np.array([800, 0.85]), 1.0
    times = np.array([501, 1298, 1982, 2557, 3047, 3469, 3823, 4122, 4381])
    k, flights, D = np.arange(8), np.diff(times), np.diff(np.eye(9), axis=0)
    V = sigma**2 * D @ D.T
    rho = V[0, 1] / V[0, 0]

    def model(k, d0, e, c=0):
        return d0 * e**k * (1 + c * k**2)

    def fitted(y, start=planned):
        n = len(y)
        theta, U = optimize.curve_fit(model, k[:n], y, start, V[:n, :n], absolute_sigma=True)
        residuals = y - model(k[:n], *theta)
        return theta, U, residuals @ inv(V[:n, :n]) @ residuals

    forecast = [fitted(model(k[:n], *planned))[1][1, 1] ** 0.5 for n in (4, 8)]
    (d0, e), U, chi2 = fitted(flights)
    d0_error, e_error = np.sqrt(np.diag(U))
    r, rough, ndf = (
        U[0, 1] / (d0_error * e_error),
        (flights[-1] / flights[0]) ** (1 / 7),
        len(k) - 2,
    )
    duration = d0 / (1 - e)
    gradient = np.array([1, duration]) / (1 - e)
    duration_error, naive = spread(gradient, U), np.hypot(*gradient * [d0_error, e_error])
    P, pulls = stats.chi2.sf(chi2, ndf), (flights - model(k, d0, e)) / np.sqrt(np.diag(V))
    fall = chi2 - fitted(flights, [*planned, 1e-3])[2]
    noise = np.random.default_rng(1).normal(0, sigma, (500, 9)) @ D.T
    simulated = [fitted(model(k, d0, e) + each)[0][1] for each in noise]
    assert np.mean(simulated) == approx(e, abs=e_error / 10)
    scatter, contact = np.std(simulated), fitted(flights - contact_time)[0][1] - e
    drops = np.array([e, 0.8462, 0.8531, 0.8478, 0.8519])
    drops_chi2, between = average(drops, e_error**2).chi2, drops.std(ddof=1)
    mean, mean_error = drops.mean(), stats.sem(drops)
    shown = [
        sigma, *planned, forecast[0], forecast[1], *k, *times, *flights, rho, d0, d0_error, e,
        e_error, r, rough, duration, duration_error, naive, chi2, ndf, P, pulls[0], pulls[1],
        pulls[2], pulls[3], pulls[4], pulls[5], pulls[6], pulls[7], fall, scatter, contact_time,
        contact, e, drops[1], drops[2], drops[3], drops[4], drops_chi2, len(drops) - 1, between,
        mean_error, -contact, mean, mean_error, -contact,
    ]  # fmt: skip
    check("project", 4, shown, digits="0e614365")
