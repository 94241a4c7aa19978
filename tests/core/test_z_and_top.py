"""The two analyses of chapter 8, against their published results and against iminuit."""

from functools import cache

import numpy as np
import pytest
from iminuit import Minuit
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import simpson
from scipy.special import kl_div, voigt_profile

import lsq_teach as lsq

Z = lsq.datasets.z_boson()
NAMES = ["S", "M", "sigma", "b", "k"]
START = [9000, 91, 1.5, 30, 0.05]
FEW = np.floor(Z.counts / 40 + 0.6)  # a small sample, with empty bins and lopsided intervals


def model(x, S, M, sigma, b, k):
    return S * voigt_profile(x - M, sigma, 2.495 / 2) + b * np.exp(-k * (x - 90))


def by_minuit(counts, start):
    places = np.linspace(Z.edges[:-1], Z.edges[1:], 7)

    def chi2(theta):
        return 2 * kl_div(counts, simpson(model(places, *theta), dx=0.5 / 6, axis=0)).sum()

    minuit = Minuit(chi2, start, name=NAMES)
    minuit.tol = 1e-3
    return minuit.migrad().hesse()


@cache
def z_fit():
    return lsq.fit_histogram(Z.counts, Z.edges, START, density=model)


def test_the_z_boson_gives_the_reference_result():
    fit, last_digits = z_fit(), np.array([1, 1e-3, 1e-3, 0.1, 1e-4])
    assert (Z.counts.sum(), Z.edges[0], Z.edges[-1]) == (10_110, 70, 110)
    assert np.all(abs(fit.theta - [9273, 90.776, 1.319, 25.1, 0.0536]) <= last_digits / 2)
    assert np.all(abs(fit.errors - [112, 0.029, 0.041, 1.8, 0.0044]) <= last_digits / 2)
    assert (round(fit.chi2, 2), fit.ndf) == (172.99, 75)


@pytest.mark.parametrize(
    "counts, start", [(Z.counts, START), (FEW, [220, 91, 1.5, 1, 0.05])], ids=["all", "few"]
)
def test_the_z_boson_agrees_with_hesse_and_minos(counts, start):
    fit = lsq.fit_histogram(counts, Z.edges, start, density=model)
    minuit = by_minuit(counts, start).minos()
    assert_allclose((fit.theta - minuit.values) / fit.errors, 0, atol=0.005)
    assert_allclose(fit.errors, minuit.errors, rtol=0.005)
    assert_allclose(fit.corr, minuit.covariance.correlation(), atol=0.005)
    for name, best in zip(NAMES, fit.theta):
        minos = minuit.merrors[name]
        assert_allclose(fit.interval(name) - best, [minos.lower, minos.upper], rtol=0.005)


def test_a_fraction_is_the_signals_share_only_if_each_part_is_normalised():
    x = np.linspace(70, 110, 801)

    def parts(at, M, sigma, k):
        return model(at, 1, M, sigma, 0, k), model(at, 0, M, sigma, 1, k)

    def mixture(at, a, M, sigma, k):
        peak, background = parts(at, M, sigma, k)
        return a * peak + (1 - a) * background

    def normalised(at, a, M, sigma, k):
        (peak, background), areas = parts(at, M, sigma, k), simpson(parts(x, M, sigma, k), x=x)
        return a * peak / areas[0] + (1 - a) * background / areas[1]

    def share(S, M, sigma, b, k):
        return simpson(model(x, S, M, sigma, 0, k), x=x) / simpson(model(x, S, M, sigma, b, k), x=x)

    wrong, right = (
        lsq.fit_histogram(Z.counts, Z.edges, [0.9, 91, 1.5, 0.05], pdf=pdf)
        for pdf in (mixture, normalised)
    )
    S, b = z_fit().theta[[0, 3]]
    assert_allclose([wrong.chi2, right.chi2], z_fit().chi2)
    assert wrong.theta[0] == pytest.approx(S / (S + b))
    assert_allclose([right.theta[0], right.errors[0]], z_fit().derived(share), rtol=1e-3)


def top_sources():
    top = lsq.datasets.top_mass()
    same = np.equal.outer(top.experiments, top.experiments)
    return {
        name: np.where(np.eye(5), 1, np.where(same, top.within[name], top.between[name]))
        * np.outer(errors, errors)
        for name, errors in top.errors.items()
    }


def test_the_top_quarks_published_mass():
    average = lsq.combine(lsq.datasets.top_mass().y, cov=top_sources())
    budget = {name: errors[0] for name, errors in average.budget.items()}
    stat = budget.pop("Statistical")
    syst = np.linalg.norm(list(budget.values()))
    assert len(budget) == 18
    assert f"{average.value:.2f} {stat:.2f} {syst:.2f}" == "173.29 0.23 0.92"
    assert (round(average.chi2, 1), average.ndf) == (1.8, 4)
    assert average.weights.round(3).tolist() == [0.227, 0.037, 0.605, -0.082, 0.214]


def test_the_statistical_error_is_the_scatter_from_that_source_and_not_that_of_a_refit():
    y, sources = lsq.datasets.top_mass().y, top_sources()
    refit = lsq.combine(y, cov=sources["Statistical"])
    assert f"{refit.value:.2f} {refit.error:.2f}" == "172.82 0.15"
    average = lsq.combine(y, cov=sources)
    repeats = stats.multivariate_normal(cov=sources["Statistical"], seed=1).rvs(100_000)
    scatter = np.std(repeats @ average.weights)
    assert average.budget["Statistical"][0] == pytest.approx(scatter, rel=0.01)


def test_pearson_and_yorks_points_give_the_standard_line():
    d = lsq.datasets.pearson_york()

    def chi2(a, b):
        return np.sum((d.y - a - b * d.x) ** 2 / (d.sigma**2 + (b * d.sigma_x) ** 2))

    minuit = Minuit(chi2, 5, -0.5)
    minuit.tol = 1e-6
    minuit.migrad()
    assert_allclose([*minuit.values, minuit.fval], [5.4799, -0.48053, 11.866], rtol=5e-5)
