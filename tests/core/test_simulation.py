import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lsq_teach as lsq
from lsq_teach import simulation

DATA = lsq.datasets.lecture()
LINE = lsq.fit_polynomial(DATA.x, DATA.y, 1, sigma=DATA.sigma)
EDGES = np.linspace(0, 2, 21)
P = np.diff(stats.expon.cdf(EDGES)) / stats.expon.cdf(2)


def histogram(n=400, **options):
    return lsq.fit_histogram(
        np.ceil(n * P - 0.5), EDGES, [1], pdf=lambda t, k: np.exp(-k * t), **options
    )


def test_the_lectures_thousand_experiments():
    runs = lsq.simulate(LINE, seed=1)
    assert runs.theta.shape == runs.errors.shape == (1000, 2)
    assert abs(np.mean(runs.chi2 > 3.99) - 0.263) < 3 * np.sqrt(0.263 * 0.737 / 1000)
    assert stats.kstest(runs.chi2, stats.chi2(3).cdf).pvalue > 0.01
    assert_allclose(runs.p_value, stats.chi2.sf(runs.chi2, 3))


@pytest.mark.parametrize("noise", simulation.NOISE)
def test_the_covariance_holds_for_any_noise(noise):
    V = np.outer(DATA.sigma, DATA.sigma) * (0.5 + 0.5 * np.eye(5))
    A = np.vander(DATA.x, 2, increasing=True)
    runs = lsq.simulate(
        lsq.fit_linear(A, DATA.y, cov=V), 100_000, seed=2, noise=noise, theta=[1, 2]
    )
    assert_allclose(runs.theta.mean(axis=0), [1, 2], atol=0.005)
    assert_allclose(np.cov(runs.theta.T), np.linalg.inv(A.T @ np.linalg.solve(V, A)), rtol=0.04)


def test_other_errors_and_another_truth():
    assert_allclose(lsq.simulate(LINE, 50_000, seed=3, sigma=2 * DATA.sigma).chi2.mean(), 12, 0.02)
    # With the lecture's y as the truth, χ² is non-central, by the observed 3.99.
    assert_allclose(lsq.simulate(LINE, 50_000, seed=3, truth=DATA.y).chi2.mean(), 3 + 3.99, 0.02)


def test_errors_from_the_scatter_follow_students_t():
    fit = lsq.fit_polynomial(DATA.x, DATA.y, 1, sigma="scatter")
    runs = lsq.simulate(fit, 5000, seed=4)
    assert (
        stats.kstest((runs.theta - fit.theta)[:, 1] / runs.errors[:, 1], stats.t(3).cdf).pvalue
        > 0.01
    )
    assert_allclose(
        runs.theta.std(axis=0), stats.linregress(DATA.x, DATA.y).stderr * np.sqrt([11, 1]), 0.05
    )
    assert np.isnan(runs.p_value).all() and not runs.failed.any()


def test_a_binned_fit_loses_a_degree_of_freedom_to_n():
    assert abs(lsq.simulate(histogram(method="ls"), 10_000, seed=5).chi2.mean() - 18) < 0.3


@pytest.mark.parametrize(("method", "shift"), [("ls", 0.5), ("mls", -1), ("ml", 0)])
def test_the_bias_of_a_fitted_normalisation(method, shift):
    runs = lsq.simulate(histogram(method=method, free_norm=True), seed=6, truth=400 * P)
    assert runs.failed.sum() < 10
    assert_allclose(runs.theta[:, 1], 400 + shift * runs.chi2, atol=0.03)


def test_a_total_that_fluctuates():
    fit = histogram(free_norm=True)
    assert_allclose(lsq.simulate(fit, 4000, seed=7, noise="poisson").theta[:, 1].std(), 20, 0.05)


@pytest.mark.parametrize("seed", range(4))
def test_undefined_fits_are_counted_and_shown(seed):
    runs = lsq.simulate(histogram(100, method="mls"), seed=seed, truth=100 * P)
    empty = (np.random.default_rng(seed).multinomial(100, P, 1000) == 0).any(axis=1)
    assert (runs.failed == empty).all() and np.isnan(runs.theta[empty]).all()
    assert f"{empty.sum()} of 1000 fits failed" in repr(runs)
    assert f"{empty.sum()} more failed" in runs.plot().get_legend().get_texts()[0].get_text()


def test_chunks_change_nothing_and_bound_the_memory():
    tracemalloc.start()
    runs = lsq.simulate(LINE, 1e6, seed=9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * (runs.theta.nbytes + runs.errors.nbytes + runs.chi2.nbytes)
    last = np.random.default_rng(9).normal(LINE.fitted, DATA.sigma, (10**6, 5))[-1]
    assert_allclose(runs.theta[-1], np.polyfit(DATA.x, last, 1, w=1 / DATA.sigma)[::-1])


def test_a_long_run_shows_progress(monkeypatch, capsys):
    clock = iter(range(0, 10_000, 2))
    monkeypatch.setattr("lsq_teach._numerics.drawing.time.monotonic", lambda: next(clock))
    lsq.simulate(LINE, 100_000)
    assert capsys.readouterr().err.endswith("100,000 of 100,000\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 10**12}, "the limit for this fit"),
        ({"n": 0}, "n is 0"),
        ({"n": 2.5}, "n is 2.5"),
        ({"theta": [1]}, "theta has length 1"),
        ({"truth": [1, 2]}, "truth has length 2"),
        ({"theta": [1, 2], "truth": DATA.y}, "not both"),
        ({"sigma": -1}, "sigma is -1"),
        ({"noise": "pink"}, "noise is 'pink'"),
        ({"noise": lambda rng, shape: rng.normal()}, "noise gave shape"),
        ({"fit": DATA}, "the result of a fit"),
        ({"fit": histogram(), "sigma": 1}, "omit sigma"),
        ({"fit": histogram(), "truth": -P}, r"truth\[0\]"),
    ],
)
def test_refusals(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lsq.simulate(**{"fit": LINE} | options)
