import math

import numpy as np
import pytest
from iminuit import Minuit
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import ndtr, xlogy

import lsq_teach as lsq

SPARSE = [1, 6, 2, 0, 5, 1, 3, 7, 2, 4, 1, 4]
UNEVEN = np.array([-4, -2, -1, -0.5, 0, 0.2, 1, 2.5, 6])
COUNTS = np.array([9, 31, 27, 41, 11, 63, 48, 12.0])
STATISTICS = {
    "ls": lambda y, expected: np.sum((y - expected) ** 2 / expected),
    "mls": lambda y, expected: np.sum((y - expected) ** 2 / y),
    "ml": lambda y, expected: 2 * np.sum(xlogy(y, y / expected) - y + expected),
}


def decay(t, rate):
    return np.exp(-rate * t)


def bell(x, mean, width):
    return np.exp(-0.5 * ((x - mean) / width) ** 2)


@pytest.mark.parametrize("method", STATISTICS)
@pytest.mark.parametrize("free", [False, True])
@pytest.mark.parametrize("shape", [{"pdf": bell}, {"cdf": lambda x, m, w: 7 * ndtr((x - m) / w)}])
def test_uneven_bins_agree_with_minuit(method, free, shape):
    def chi2(theta):
        p = np.diff(stats.norm.cdf(UNEVEN, *theta[:2]))
        return STATISTICS[method](COUNTS, (theta[2] if free else COUNTS.sum()) * p / p.sum())

    minuit = Minuit(chi2, [0.2, 1.3, 240][: 2 + free])
    minuit.tol, minuit.strategy = 1e-6, 2
    minuit.migrad().hesse()
    fit = lsq.fit_histogram(COUNTS, UNEVEN, [1, 3], **shape, method=method, free_norm=free)
    assert np.all(abs(fit.theta - minuit.values) < 1e-3 * fit.errors)
    assert_allclose(fit.errors, minuit.errors, rtol=1e-3)
    assert_allclose(fit.corr, minuit.covariance.correlation(), atol=2e-3)
    assert_allclose(fit.chi2, minuit.fval, rtol=1e-4)
    assert_allclose(fit.chi2_at(fit.theta * 1.1), chi2(fit.theta * 1.1), rtol=1e-4)
    assert fit.ndf == 5


def test_a_cdf_across_very_narrow_bins():
    edges = np.linspace(-2, 2, 200_001)
    counts = np.random.default_rng(1).poisson(2e7 * np.diff(ndtr(edges)))
    fit = lsq.fit_histogram(counts, edges, [0.2, 1.2], cdf=lambda x, m, w: ndtr((x - m) / w))
    assert np.all(abs(fit.theta - [0, 1]) < 3 * fit.errors)
    assert_allclose(fit.errors[0], (counts.sum() * stats.truncnorm.var(-2, 2)) ** -0.5, rtol=0.01)


def test_empty_bins():
    arguments = SPARSE, np.arange(13), [0]
    assert_allclose(lsq.fit_histogram(*arguments, pdf=decay, free_norm=True).theta[-1], 36)
    fit = lsq.fit_histogram(*arguments, pdf=decay, free_norm=True, method="ls")
    assert_allclose(fit.theta[-1], 36 + fit.chi2 / 2)
    with pytest.raises(ValueError, match="bin 3 is empty"):
        lsq.fit_histogram(*arguments, pdf=decay, method="mls")


@pytest.mark.parametrize(
    "pdf", [lambda x, w: bell(x, 0, w), lambda x, w: math.exp(-0.5 * (x / w) ** 2)]
)
@pytest.mark.parametrize("unit", [1, 1e-15, 1e12])
def test_bins_are_integrated(pdf, unit):
    fit = lsq.fit_histogram(
        [13, 1573, 6827, 1573, 13], unit * np.arange(-5, 6, 2), [2 * unit], pdf=pdf
    )
    assert round(fit.theta[0] / unit, 2) == 1.00


@pytest.mark.parametrize("method", ["ls", "ml"])
def test_empty_tails_that_expect_nothing(method):
    edges = np.arange(-60.0, 61)
    counts = np.round(1e4 * np.diff(ndtr(edges)))
    for shape in {"pdf": bell}, {"cdf": lambda x, m, w: ndtr((x - m) / w)}:
        fit = lsq.fit_histogram(counts, edges, [0.3, 1.2], **shape, method=method)
        assert_allclose(fit.theta, [0, 1], atol=3e-3)
        assert np.isfinite(fit.pulls).all()


@pytest.mark.parametrize("width", [0.1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8])
def test_a_spike_is_integrated_or_refused(width):
    def pdf(x, share):
        return (1 - share) / 5 + share * stats.norm.pdf(x, 2.37, width)

    try:
        fit = lsq.fit_histogram([100, 100, 600, 100, 100], np.arange(6), [0.2], pdf=pdf)
    except ValueError as error:
        assert width < 1e-3 and ("too narrow" in str(error) or "cannot determine" in str(error))
    else:
        assert_allclose(fit.theta, 0.5, atol=1e-4)


@pytest.mark.parametrize("width", [1e-3, 1e-5, 1e-7, 1e-10])
def test_a_spike_on_a_sloping_background_is_never_missed(width):
    def pdf(x, rate):
        return rate * np.exp(-rate * x) + stats.norm.pdf(x, centre, width)

    centre, edges = 2.37, np.arange(6)
    counts = np.round(1e5 * (-np.diff(np.exp(-0.5 * edges)) + [0, 0, 1, 0, 0]))
    try:
        fit = lsq.fit_histogram(counts, edges, [1], pdf=pdf)
    except ValueError as error:
        assert "cdf=" in str(error)
    else:
        assert_allclose(fit.theta, 0.5, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counts": [5, -1, 2]}, r"counts\[1\] is -1.0"),
        ({"counts": [5, 1.5, 2]}, r"counts\[1\] is 1.5.*not weights"),
        ({"counts": [5, np.nan, 2]}, r"counts\[1\] is nan"),
        ({"counts": np.ma.masked_equal([5, 1, 2], 1)}, r"counts\[1\] is under a mask"),
        ({"counts": [0, 0, 0]}, "all 0"),
        ({"counts": [5], "edges": [0, 1]}, "cannot determine"),
        ({"edges": [0, 1, 2]}, "one more than counts"),
        ({"edges": [0, 2, 1, 3]}, r"edges\[2\] is 1.0: each must exceed"),
        ({"edges": [0, 1, 1, 3]}, r"edges\[2\]"),
        ({"edges": [0, 1, np.nan, 3]}, r"edges\[2\] is nan"),
        ({"edges": [0, 1, 2, np.inf]}, "needs cdf="),
        ({"method": "chi2"}, "method is 'chi2'"),
        ({"pdf": None}, "exactly one"),
        ({"cdf": decay}, "exactly one"),
        ({"pdf": None, "cdf": decay}, "must rise"),
        ({"pdf": lambda x, a: 2.9 - a * x}, "never negative"),
        ({"pdf": lambda x, a: 0 * x}, "not zero everywhere"),
        ({"pdf": lambda x, a: np.exp(-a * x) * (x < 2)}, r"counts\[2\].*expects nothing"),
        ({"pdf": lambda x, a, b: b * np.exp(-a * x), "start": [1, 1]}, "determine b: an"),
        ({"pdf": lambda x, a, b: a * b * np.exp(-x), "start": [1, 2]}, "a, b: an amplitude"),
        ({"counts": [90, 10, 0], "pdf": lambda x, a: 1 - a * x, "start": [0.1]}, "edge of where"),
        ({"counts": [90, 0, 0]}, "cannot determine rate.*no minimum"),
    ],
)
def test_refusals(change, message):
    arguments = {"counts": [9, 4, 2], "edges": [0, 1, 2, 3], "start": [1], "pdf": decay} | change
    with pytest.raises((ValueError, TypeError), match=message):
        lsq.fit_histogram(**arguments)


@pytest.mark.parametrize("seed", range(40))
def test_a_pdf_with_a_corner_has_the_errors_of_its_fisher_information(seed):
    n, edges = [400, 100_000][seed % 2], np.linspace(0, 10, 21)

    def shares(theta):
        p = np.diff(stats.laplace.cdf(edges, *theta))
        return p / p.sum()

    counts = np.random.default_rng(seed).multinomial(n, shares([5.1, 1.5]))
    fit = lsq.fit_histogram(counts, edges, [5.2, 1.3], pdf=lambda x, m, b: np.exp(-abs(x - m) / b))
    J = optimize.approx_fprime(fit.theta, shares)
    U = np.linalg.inv(n * J.T @ (J / shares(fit.theta)[:, None]))
    assert_allclose(fit.errors, np.sqrt(U.diagonal()), rtol=0.02)
    assert "errors are approximate" in repr(fit)


def triangle_cdf(x, w):
    return stats.triang.cdf(x, 0.5, 5 - w, 2 * w) + 0.03 * x


CORNERS = {  # a pdf, its integral, and the true parameters
    "at twice a parameter": (
        lambda x, m, b: np.exp(-abs(x - 2 * m) / b),
        lambda x, m, b: stats.laplace.cdf(x, 2 * m, b),
        [2.35, 1.3],
    ),
    "at the feet of a triangle": (
        lambda x, w: np.maximum(1 - abs(x - 5) / w, 0) / w + 0.03,
        triangle_cdf,
        [2.8],
    ),
    "a square-root threshold": (
        lambda x, m, b: np.sqrt(np.maximum(x - 2 * m, 0)) + b,
        lambda x, m, b: np.maximum(x - 2 * m, 0) ** 1.5 / 1.5 + b * x,
        [1.6, 0.5],
    ),
}


@pytest.mark.parametrize("corner", CORNERS)
def test_any_corner_that_moves_gets_the_errors_of_its_fisher_information(corner):
    pdf, cdf, truth = CORNERS[corner]
    n, edges = 2000, np.linspace(0, 10, 21)

    def shares(theta):
        p = np.diff(cdf(edges, *theta))
        return p / p.sum()

    for counts in np.random.default_rng(0).multinomial(n, shares(truth), 15):
        fit = lsq.fit_histogram(counts, edges, truth, pdf=pdf)
        J = optimize.approx_fprime(fit.theta, shares)
        U = np.linalg.inv(n * J.T @ (J / shares(fit.theta)[:, None]))
        assert_allclose(fit.errors, np.sqrt(U.diagonal()), rtol=0.04)
        assert abs(U @ J.T @ (counts / shares(fit.theta)) / fit.errors).max() < 0.05  # no slope
        assert "errors are approximate" in repr(fit)


@pytest.mark.parametrize(
    ("pdf", "cdf", "truth"),
    [
        (lambda x, T: x**0.5 * np.exp(-x / T), lambda x, T: stats.gamma.cdf(x / T, 1.5), [1.5]),
        (
            lambda x, b: np.exp(-abs(x - 4.63) / b),
            lambda x, b: stats.laplace.cdf(x, 4.63, b),
            [1.3],
        ),
        (
            lambda x, m, w: stats.crystalball.pdf(x, 1.2, 3, m, w),
            lambda x, m, w: stats.crystalball.cdf(x, 1.2, 3, m, w),
            [6, 0.7],
        ),
    ],
)
def test_a_fixed_corner_or_a_smooth_joint_keeps_the_curvature_of_chi2(pdf, cdf, truth):
    edges = np.linspace(0, 10, 21)
    p = np.diff(cdf(edges, *truth))
    counts = np.random.default_rng(0).multinomial(300, p / p.sum())

    def chi2(theta):
        p = np.diff(cdf(edges, *theta))
        return -2 * xlogy(counts, p / p.sum()).sum()

    fit = lsq.fit_histogram(counts, edges, truth, pdf=pdf)
    assert_allclose(fit.errors, Minuit(chi2, truth).migrad().hesse().errors, rtol=3e-3)
    assert "approximate" not in repr(fit)


def test_a_poor_start_is_not_taken_for_an_amplitude():
    edges = np.linspace(0, 10, 7)
    counts = np.round(1e5 * np.diff(stats.laplace.cdf(edges, 5.1, 1.5)))
    for start in (10.5, 1.5), (14, 0.7), (25, 3), (-3, 1), (-40, 9):
        try:
            fit = lsq.fit_histogram(
                counts, edges, start, pdf=lambda x, m, b: np.exp(-abs(x - m) / b)
            )
        except ValueError as error:
            assert "better start" in str(error)
        else:
            assert_allclose(fit.theta, [5.1, 1.5], rtol=1e-3)
