"""Densities, intervals, derived quantities, budgets and LaTeX, against iminuit and closed forms."""

import math

import numpy as np
import pandas as pd
import pytest
from iminuit import Minuit
from numpy.testing import assert_allclose
from scipy import optimize, special

import lsq_teach as lsq
from lsq_teach import plots

DATA = lsq.datasets.lecture()
LINE = lsq.fit_polynomial(DATA.x, DATA.y, 1, sigma=DATA.sigma)
RAMP = lsq.datasets.galileo()
COUNTS, EDGES = np.array([64, 27, 12, 6, 3, 3, 0, 2, 1, 3.0]), np.arange(0.0, 21, 2)
STATISTICS = {
    "ls": lambda y, expected: np.sum((y - expected) ** 2 / expected),
    "mls": lambda y, expected: np.sum((y - expected) ** 2 / y),
    "ml": lambda y, expected: 2 * np.sum(special.kl_div(y, expected)),
}


def muons(t, N, tau, C):
    return N * np.exp(-t / tau) + C


def muons_in_bins(N, tau, C):
    return np.diff(C * EDGES - N * tau * np.exp(-EDGES / tau))


def power_law(h, a, b):
    return a * h**b


def minuit(chi2, start):
    found = Minuit(lambda theta: np.nan_to_num(chi2(*theta), nan=1e9), start)
    found.tol, found.strategy = 1e-4, 2
    return found.migrad().hesse().minos()


def assert_as_minos(fit, found):
    assert np.all(abs(fit.theta - found.values) < 2e-3 * fit.errors)
    for j, minos in enumerate(found.merrors.values()):
        reach = np.subtract(fit.interval(j), fit.theta[j])
        assert_allclose(reach, [minos.lower, minos.upper], rtol=1e-2)  # the precision of MINOS


@pytest.mark.parametrize("method", STATISTICS)
def test_a_density_agrees_with_hesse_and_minos(method):
    y = COUNTS.clip(method == "mls")
    fit = lsq.fit_histogram(y, EDGES, [40, 3, 1], density=muons, method=method)
    found = minuit(lambda *theta: STATISTICS[method](y, muons_in_bins(*theta)), [50, 2, 1])
    assert_as_minos(fit, found)
    assert_allclose(fit.errors, found.errors, rtol=2e-3)
    assert_allclose(fit.chi2, found.fval, rtol=1e-5)
    assert fit.ndf == 7 and fit.labels == ["N", "tau", "C"]


def test_the_total_of_a_simulated_density_fluctuates():
    fit = lsq.fit_histogram(np.full(10, 40), EDGES, [5], density=lambda t, C: C)
    runs = lsq.simulate(fit, 4000, seed=1)
    assert_allclose([runs.theta.mean(), runs.theta.std(), runs.chi2.mean()], [20, 1, 9], rtol=0.04)
    assert_allclose(lsq.simulate(fit, 4000, seed=1, theta=[80]).theta.std(), 2, rtol=0.04)
    assert lsq.simulate(fit, 100, seed=1, noise="multinomial").theta.std() < 1e-2
    with pytest.raises(TypeError, match="omit free_norm"):
        lsq.fit_histogram(COUNTS, EDGES, [40, 3, 1], density=muons, free_norm=True)


@pytest.mark.parametrize("sigma", [15, 60, 120])
def test_the_interval_of_a_curve_is_that_of_minos(sigma):
    fit = lsq.fit_curve(power_law, RAMP.x, RAMP.y, [30, 0.6], sigma=sigma)

    def chi2(a, b):
        return np.sum((RAMP.y - power_law(RAMP.x, a, b)) ** 2) / sigma**2

    def profile(b):  # the model is linear in a
        return chi2(RAMP.y @ RAMP.x**b / np.sum(RAMP.x ** (2 * b)), b) - fit.chi2

    assert_as_minos(fit, minuit(chi2, fit.theta))
    ends = [optimize.brentq(lambda b: profile(b) - 9, 0.511, far) for far in (-1, 2)]
    assert_allclose(fit.interval("b", delta_chi2=9), ends, rtol=1e-5)
    b, drawn = plots.parabola(fit, "b").lines[0].get_data()
    assert_allclose(drawn - fit.chi2, [profile(value) for value in b], atol=1e-4)


def test_the_interval_of_a_linear_fit_is_its_error():
    assert_allclose(LINE.interval("θ₁"), [0.67651 - 0.10495, 0.67651 + 0.10495], atol=1e-5)
    assert_allclose(LINE.interval(0, 4), [0.9332 - 0.5955, 0.9332 + 0.5955], atol=1e-4)
    mean = lsq.combine(DATA.y, sigma="scatter")
    error = DATA.y.std(ddof=1) / 5**0.5
    assert_allclose(mean.interval(-1), [DATA.y.mean() - error, DATA.y.mean() + error])
    same = lsq.fit_curve(lambda x, c: c, DATA.x, DATA.y, [1], sigma="scatter")
    assert_allclose(same.interval("c"), [DATA.y.mean() - error, DATA.y.mean() + error])


def test_an_interval_that_does_not_close_says_so():
    fit = lsq.fit_curve(lambda x, tau: np.exp(-x / tau), [1], [0.9], [5], sigma=0.2)
    with pytest.warns(UserWarning, match="tau does not close above.*levels off"):
        assert_allclose(fit.interval("tau"), [-1 / np.log(0.7), np.inf], rtol=1e-5)
    fit = lsq.fit_curve(lambda x, a: a**0.5, [1], [0.1], [1], sigma=0.2)
    with pytest.warns(UserWarning, match="a does not close below.*stops being defined"):
        assert_allclose(fit.interval("a"), [-np.inf, 0.09], rtol=1e-5)


def test_an_interval_follows_another_parameter_to_its_edge():
    """Below a = 1.2 the best √c is free, and above it √c is stuck at 0."""
    fit = lsq.fit_curve(lambda x, a, c: a + c**0.5 * x, [0, 1], [1, 1.2], [1, 0.1], sigma=1)
    assert_allclose(fit.interval("a"), [0, 1.1 + np.sqrt(0.49)], atol=2e-3)


def test_an_interval_follows_a_strongly_correlated_parameter():
    counts, middles = np.array([20, 25, 22, 31, 28, 35]), np.arange(0.5, 6)
    years = np.arange(2000, 2007)
    fit = lsq.fit_histogram(counts, years, [-5000, 2.51], density=lambda x, a, b: a + b * x)
    minos = minuit(lambda a, b: STATISTICS["ml"](counts, a + b * middles), [20, 2]).merrors[1]
    assert_allclose(fit.interval("b") - fit.theta[1], [minos.lower, minos.upper], rtol=1e-2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("slope",), "no parameter 'slope'.*θ₀"), ((2,), "no parameter 2"), ((0, 0), "positive")],
)
def test_refusals_of_an_interval(arguments, message):
    with pytest.raises(ValueError, match=message):
        LINE.interval(*arguments)


def test_an_interval_integrates_a_peak_that_narrows_on_the_way():
    edges = np.linspace(0, 10, 21)

    def expected(S, width, B):
        return np.diff(S * special.ndtr((edges - 5.1) / width) + B * edges)

    def density(x, S, width, B):
        return S * np.exp(-0.5 * ((x - 5.1) / width) ** 2) / width / (2 * np.pi) ** 0.5 + B

    y = np.round(expected(60, 0.5, 300))
    fit = lsq.fit_histogram(y, edges, [50, 0.6, 280], density=density)
    for theta in [60, 0.03, 300], [40, 0.1, 310]:
        assert_allclose(fit.chi2_at(theta), STATISTICS["ml"](y, expected(*theta)), rtol=3e-3)
    low, _ = fit.interval("S", 3)
    options = {"method": "Nelder-Mead", "options": {"fatol": 1e-6}}
    least = optimize.minimize(
        lambda rest: STATISTICS["ml"](y, expected(low, *rest)), [0.4, 300], **options
    )
    assert_allclose(least.fun - fit.chi2, 3, atol=0.01)


def test_a_derived_quantity_with_rounding_or_a_grid_in_it():
    def summit(a, b, c):
        return a - b * b / 4 / c

    t, y = np.arange(1.0, 7), [1, 4, 6.1, 5.9, 4.2, 1.1]
    (c, b, _), U = np.polyfit(t, y, 2, w=np.full(6, 10), cov="unscaled")
    row = (-b / 2 / c) ** np.array([2, 1, 0])
    _, error = lsq.fit_polynomial(2.46e6 + t, y, 2, sigma=0.1).derived(summit)
    assert_allclose(error, (row @ U @ row) ** 0.5, rtol=0.03)
    grid = np.linspace(0, 6, 1000)
    _, error = LINE.derived(lambda a, b: grid[np.argmin(abs(a + b * grid - 2.6618))])
    assert_allclose(error, 0.12942 / 0.67651, rtol=0.06)
    assert LINE.derived(lambda a, b: 3) == (3, 0)
    assert LINE.derived(lambda a, b: 0 * math.log(b)) == (0, 0)
    with pytest.raises(ValueError, match="coarse grid"):
        LINE.derived(lambda a, b: np.round(b + 0.3))
    with pytest.raises(ValueError, match="subtract an offset"):
        lsq.fit_polynomial(1.7e9 + 10 * t, y, 2, sigma=0.1).derived(summit)


def test_the_curve_of_dense_data_reaches_a_narrow_peak():
    x = np.linspace(0, 1000, 3000)
    y = 50 / (1 + ((x - x[1501]) / 0.4) ** 2)
    fit = lsq.fit_curve(lambda x, a: a / (1 + ((x - 500.5) / 0.4) ** 2), x, y, [1], sigma=1)
    assert_allclose(fit.plot().lines[0].get_ydata().max(), 50, rtol=1e-3)


def test_derived_quantities_use_the_whole_of_U():
    (b, a), U = np.polyfit(DATA.x, DATA.y, 1, w=1 / DATA.sigma, cov="unscaled")
    slopes = np.array([a / b**2, -1 / b])
    assert_allclose(LINE.derived(lambda a, b: -a / b), [-a / b, (slopes @ U @ slopes) ** 0.5], 1e-6)
    values, errors = LINE.derived(lambda a, b: (a, 2 * b))
    assert_allclose([*values, *errors], [0.9332, 1.35302, 0.29775, 0.2099], rtol=1e-4)
    far = lsq.fit_polynomial(1.7e9 + DATA.x, DATA.y, 1, sigma=DATA.sigma)
    assert_allclose(far.derived(lambda a, b: a + b * 1.7e9), [0.9332, 0.29775], rtol=2e-3)
    fit = lsq.fit_histogram(np.full(10, 40), EDGES, [5], density=lambda t, C: C)
    assert_allclose(fit.derived(lambda C: 20 * C), [400, 20], rtol=1e-5)
    with pytest.raises(ValueError, match=r"f\(\*theta\) is nan"):
        LINE.derived(lambda a, b: np.log(-a))


SOURCES = {
    "stat": np.diag(DATA.sigma**2),
    "offset": np.full((5, 5), 0.25),
    "none": np.zeros((5, 5)),
}


@pytest.mark.parametrize(
    "fit",
    [
        lambda **errors: lsq.fit_polynomial(DATA.x, DATA.y, 1, **errors),
        lambda **errors: lsq.fit_linear(np.vander(DATA.x, 2)[:, ::-1], DATA.y, **errors),
        lambda **errors: lsq.fit_curve(lambda x, a, b: a + b * x, DATA.x, DATA.y, [1, 1], **errors),
    ],
)
def test_a_common_offset_falls_wholly_on_the_intercept(fit):
    result = fit(cov=SOURCES)
    budget = [[0.29775, 0.10495], [0.5, 0], [0, 0]]
    assert list(result.budget) == list(SOURCES)
    assert_allclose(list(result.budget.values()), budget, atol=1e-5)
    assert_allclose(result.errors, np.linalg.norm(budget, axis=0), atol=1e-5)
    runs = lsq.simulate(fit(sigma=DATA.sigma), 20_000, seed=1, cov=SOURCES)
    assert_allclose(runs.theta.std(axis=0), np.linalg.norm(budget, axis=0), rtol=0.02)
    assert_allclose(fit(sigma=DATA.sigma).budget["total"], budget[0], atol=1e-5)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (DATA.sigma, r"cov\['bad'\] has shape \(5,\).*np.diag"),
        (-np.eye(5) / 100, r"cov\['bad'\].*negative variance"),
        (np.triu(np.ones((5, 5))), r"cov\['bad'\]\[0, 1\].*not symmetric"),
        (np.full((5, 5), np.nan), r"cov\['bad'\]\[0, 0\] is nan"),
        (pd.DataFrame(np.eye(5)).iloc[::-1, ::-1], r"indexes of y and cov\['bad'\]"),
    ],
)
def test_a_bad_source_is_named(source, message):
    with pytest.raises(ValueError, match=message):
        lsq.combine(pd.Series(DATA.y), cov=SOURCES | {"bad": source})


def test_latex():
    assert r"$\theta$\textsubscript{1} & 0.68 $\pm$ 0.10 & $-$0.90 & 1.00 \\" in LINE.to_latex()
    assert r"$\chi$\textsuperscript{2} = 3.99, ndf = 3, P = 0.263" in LINE.to_latex()
    fit = lsq.combine([-6.48e-34], sigma=1.1e-35)
    fit.names = [r"\input{x} 5% a_b & µ"]
    text = fit.to_latex()
    assert r"\textbackslash{}input\{x\} 5\% a\_b \& $\mu$" in text and text.isascii()
    assert r"($-$6.48 $\pm$ 0.11)$\times 10^{-34}$" in text
    assert lsq.simulate(LINE, 10, seed=1).to_latex().startswith(r"\begin{tabular}{lrrr}")


def test_a_contour_of_two_among_three_parameters_reaches_the_ends_of_minos():
    fit = lsq.fit_histogram(COUNTS, EDGES, [40, 3, 1], density=muons)
    found = minuit(lambda *theta: STATISTICS["ml"](COUNTS, muons_in_bins(*theta)), fit.theta)
    ax = plots.contour(fit, ["tau", "C"])
    reach = ax.collections[0].get_paths()[0].vertices - fit.theta[1:]
    for j in 1, 2:
        minos = found.merrors[j]
        assert_allclose(np.sort(reach[:, j - 1])[[0, -1]], [minos.lower, minos.upper], rtol=1e-2)
    with pytest.raises(ValueError, match="two different parameters"):
        plots.contour(lsq.combine(DATA.y, sigma=1))


def test_a_thin_bent_contour_is_one_closed_curve():
    fit = lsq.fit_curve(power_law, RAMP.x, RAMP.y, [30, 0.6], sigma=90)
    (outline,) = plots.contour(fit).collections[0].allsegs[0]
    chi2 = np.sum((RAMP.y[:, None] - power_law(RAMP.x[:, None], *outline.T)) ** 2, axis=0) / 90**2
    assert_allclose(chi2, 3.7559 / 36 + 1, atol=0.02)
    assert_allclose(outline[0], outline[-1])


def test_figures_for_a_report():
    ax = lsq.fit_histogram(COUNTS, EDGES, [40, 3, 1], density=muons).plot()
    assert min(bar[0, 1] for bar in ax.containers[0][2][0].get_segments()) == 0
    assert "counts ± √λ" in [text.get_text() for text in ax.get_legend().get_texts()]
    ax = LINE.plot(sigma_x=0.25, yscale="log")
    assert ax.get_yscale() == "log"
    assert_allclose(ax.containers[0][2][0].get_segments()[0], [[0.75, 1.58], [1.25, 1.58]])
    ax = plots.average(lsq.combine([1, 3], sigma=[1, 2]), ["$a_{", "b"])
    ax.figure.canvas.draw()
    assert_allclose(ax.containers[1][0].get_xydata(), [[1.4, 2]])


@pytest.mark.parametrize("own_axes", [False, True])
def test_the_legend_of_a_contour_is_inside_the_saved_figure(own_axes):
    ax = plots.contour(LINE, levels=(1, 2.3), ax=plots.plt.subplots()[1] if own_axes else None)
    ax.figure.canvas.draw()
    assert ax.get_legend().get_window_extent().x1 <= ax.figure.bbox.x1
