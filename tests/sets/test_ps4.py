"""Problem set 4, solved rightly and wrongly with numpy, scipy and statsmodels, as students do."""

from functools import cache, partial

import numpy as np
import pytest
import statsmodels.api as sm
from harness import IDS, Routes, once, routes_test, slow, student
from scipy import linalg, optimize, special, stats

import lsq_teach as lsq
from lsq_teach.checks import mistakes

isf = cache(stats.chi2.isf)


def sf(chi2, ndf):
    """What stats.chi2.sf gives, without its overhead."""
    return special.gammaincc(ndf / 2, np.maximum(chi2, 0) / 2)


def three_digits(value):
    return float(f"{value:.3g}")


@once
def residuals(points, degree=1, w=1):
    """About the polynomial that polyfit finds with weights of 1/σ to the power w."""
    theta = np.polyfit(points.x, points.y, degree, w=points.sigma**-w)
    return points.y - np.polyval(theta, points.x)


def chi2(points, degree=1, w=1):
    return np.sum((residuals(points, degree, w) / points.sigma) ** 2)


def wls(points, degree=1):
    return sm.WLS(points.y, np.vander(points.x, degree + 1), weights=points.sigma**-2).fit()


def by_curve_fit(p):
    (a, b), _ = optimize.curve_fit(lambda x, a, b: a + b * x, p.x, p.y, sigma=p.sigma)
    return np.sum(((p.y - a - b * p.x) / p.sigma) ** 2)


def right_tail(chi2, N, m):
    return N - m, sf(chi2, N - m)


TAILS = {
    mistakes.NDF_IS_N: lambda chi2, N, m: (N, sf(chi2, N)),
    mistakes.NDF_IS_N_MINUS_1: lambda chi2, N, m: (N - 1, sf(chi2, N - 1)),
    "ndf = N − m − 1": lambda chi2, N, m: (N - m - 1, sf(chi2, N - m - 1)),
    mistakes.CDF_FOR_P: lambda chi2, N, m: (N - m, stats.chi2.cdf(chi2, N - m)),
    "the density in place of the P-value": lambda chi2, N, m: (N - m, stats.chi2.pdf(chi2, N - m)),
    "χ²/ndf in the P-value": lambda chi2, N, m: (N - m, sf(chi2 / (N - m), N - m)),
    "χ² and ndf changed places": lambda chi2, N, m: (N - m, sf(N - m, chi2)),
}


def routes_for_a_line(name, N):
    """The routes to the P-value of a line through the N points of this name."""

    def on_points(method):
        return lambda d: method(getattr(d, name))

    def tested(statistic, tail=right_tail):
        return on_points(lambda p: tail(statistic(p), N, 2)[1])

    def with_errors(errors, w=1):
        return tested(lambda p: np.sum((residuals(p, 1, w) / errors(p)) ** 2))

    return Routes(
        valid={
            "polyfit": tested(chi2),
            "statsmodels": slow(tested(lambda p: wls(p).ssr)),
            "curve_fit": slow(on_points(lambda p: 1 - stats.chi2.cdf(by_curve_fit(p), N - 2))),
            "library": on_points(lambda p: lsq.fit_polynomial(p.x, p.y, 1, sigma=p.sigma).p_value),
            "three digits": on_points(lambda p: three_digits(stats.chi2.sf(chi2(p), N - 2))),
            "χ² as printed": tested(lambda p: round(chi2(p), 2)),
        },
        named={
            **{mistake: tested(chi2, tail) for mistake, tail in TAILS.items()},
            "the known errors are in χ², but not in the fit": tested(partial(chi2, w=0)),
            mistakes.WEIGHTS_NOT_SQUARED: tested(partial(chi2, w=0.5)),
            "the P-value was doubled": on_points(lambda p: 2 * sf(chi2(p), N - 2)),
            mistakes.POLYFIT_WEIGHTS: tested(partial(chi2, w=2)),
            "σ was taken from the scatter that it is meant to test": with_errors(
                lambda p: residuals(p, 1, 0).std(ddof=2), w=0
            ),
            "the fitted values were taken as the variances": with_errors(
                lambda p: np.sqrt(p.y - residuals(p))
            ),
        },
        wrong={
            "w = σ": tested(partial(chi2, w=-1)),
            "squares over σ": with_errors(lambda p: np.sqrt(p.sigma)),
            "no errors": with_errors(lambda p: 1),
            "the mean σ": with_errors(lambda p: p.sigma.mean(), w=0),
            "a parabola": on_points(lambda p: sf(chi2(p, 2), N - 3)),
            "ndf = m": on_points(lambda p: sf(chi2(p), 2)),
            "a percentage": on_points(lambda p: 100 * sf(chi2(p), N - 2)),
            "χ² itself": on_points(chi2),
        },
    )


def goodness(statistic=lambda r, V: r @ np.linalg.inv(V) @ r, tail=right_tail):
    return lambda d: lambda r, V, m: (statistic(r, V), *tail(statistic(r, V), len(r), m))


def whitened(r, V):
    return np.sum(linalg.solve_triangular(np.linalg.cholesky(V), r, lower=True) ** 2)


def largest(badness):
    return lambda d: max(zip(badness(d.reports), "ABCD"))[1]


def experiments(formula):
    return lambda d: formula(d.target.P, d.target.error)


def solved_for_n(error_of):
    return experiments(lambda P, error: optimize.brentq(lambda n: error_of(P, n) - error, 1, 1e7))


RAMP = lsq.datasets.galileo()
ROOT_H = np.sqrt(RAMP.x)


def galileo_chi2(sigma, a=None):
    a = sm.OLS(RAMP.y, ROOT_H).fit().params[0] if a is None else a
    return np.sum((RAMP.y - a * ROOT_H) ** 2) / sigma**2


def sigma_where(function, value=0.05, a=None):
    squares = galileo_chi2(1, a)
    return lambda d: optimize.brentq(lambda sigma: function(squares / sigma**2) - value, 1, 100)


def with_intercept(ndf):
    return lambda d: np.sqrt(np.polyfit(ROOT_H, RAMP.y, 1, full=True)[1][0] / isf(0.05, ndf))


@cache
def simulated_chi2(truth, seed=1, noise=0.25, about_the_line=False, refit=True):
    """Sorted. Few ids differ in their true curve, so one simulation serves many."""
    x = np.arange(8.0)
    line = np.polyval(np.polyfit(x, truth, 1), x)
    y = (line if about_the_line else np.array(truth)) + noise * gaussians(seed)
    A = np.vander(x, 2)
    fitted = y @ (A @ np.linalg.pinv(A)) if refit else line
    return np.sort(np.sum((y - fitted) ** 2, axis=1)) / 0.25**2


@cache
def gaussians(seed):
    return np.random.default_rng(seed).normal(size=(100_000, 8))


def above(limit, **options):
    return lambda d: 1 - simulated_chi2(tuple(d.plan.truth), **options).searchsorted(limit) / 1e5


def rejected(ndf=6, **options):
    return above(isf(0.05, ndf), **options)


def noiseless(plan):
    return lsq.fit_polynomial(plan.x, plan.truth, 1, sigma=plan.sigma)


def power_by_library(d):
    runs = lsq.simulate(noiseless(d.plan), 100_000, seed=3, truth=d.plan.truth)
    return np.mean(runs.p_value < 0.05)


def fall(d):
    return chi2(d.track) - chi2(d.track, 2)


@once
def bend_in_errors(d, cov="unscaled"):
    theta, U = np.polyfit(d.track.x, d.track.y, 2, w=1 / d.track.sigma, cov=cov)
    return abs(theta[0]) / np.sqrt(U[0, 0])


ROUTES = {
    "p_line": routes_for_a_line("spring", 7),
    "goodness": Routes(
        valid={
            "inv": goodness(),
            "solve": goodness(lambda r, V: r @ np.linalg.solve(V, r)),
            "Cholesky": goodness(whitened),
            "1 − cdf": goodness(tail=lambda c, N, m: (N - m, 1 - stats.chi2.cdf(c, N - m))),
        },
        named={
            **{mistake: goodness(tail=tail) for mistake, tail in TAILS.items()},
            "ndf = N − 2, whatever the model": goodness(tail=lambda c, N, m: right_tail(c, N, 2)),
            mistakes.CORRELATIONS_IGNORED: goodness(lambda r, V: np.sum(r**2 / np.diag(V))),
            mistakes.V_NOT_INVERTED: goodness(lambda r, V: r @ V @ r),
            mistakes.ENTRIES_INVERTED: goodness(lambda r, V: r @ V**-1 @ r),
        },
        wrong={
            "the diagonal of V⁻¹": goodness(lambda r, V: r**2 @ np.diag(np.linalg.inv(V))),
            "* for @": goodness(lambda r, V: np.sum(r * np.linalg.inv(V) * r)),
            "the variance squared": goodness(lambda r, V: np.sum((r / np.diag(V)) ** 2)),
            "no return": lambda d: lambda r, V, m: None,
        },
        ids=20,
    ),
    "worst_fit": Routes(
        valid={
            "the cdf": largest(lambda r: stats.chi2.cdf(r.chi2, r.ndf)),
            "standard deviations": largest(lambda r: (r.chi2 - r.ndf) / np.sqrt(2 * r.ndf)),
            "lower case": lambda d: largest(lambda r: -sf(r.chi2, r.ndf))(d).lower(),
        },
        named={
            "the fit was judged by χ²/ndf": largest(lambda r: abs(r.chi2 / r.ndf - 1)),
            "the fit was judged by χ², or by χ² − ndf": [
                largest(lambda r: r.chi2),
                largest(lambda r: r.chi2 - r.ndf),
            ],
            "the fit was judged by the error of its result": [
                largest(lambda r: r.error),
                largest(lambda r: 1 / r.error),
            ],
            "the highest P was taken as the worst": largest(lambda r: sf(r.chi2, r.ndf)),
        },
    ),
    "n_needed": Routes(
        valid={
            "binomial": slow(solved_for_n(lambda P, n: stats.binom.std(round(n), P) / round(n)), 4),
            "rounded up": experiments(lambda P, e: int(np.ceil(P * (1 - P) / e**2))),
            "three digits": experiments(lambda P, e: three_digits(P * (1 - P) / e**2)),
        },
        named={
            "the factor 1 − P was left out": solved_for_n(lambda P, n: np.sqrt(n * P) / n),
            "an error that falls as 1/K": solved_for_n(lambda P, n: np.sqrt(P - P**2) / n),
            "the variance of the share was set equal to the target": solved_for_n(
                lambda P, n: (P - P**2) / n
            ),
            "the expected P was not used": [
                solved_for_n(lambda P, n: 1 / np.sqrt(n)),
                solved_for_n(lambda P, n: 0.5 / np.sqrt(n)),
            ],
        },
        wrong={
            "a relative error": experiments(lambda P, e: (1 - P) / P / e**2),
            "95% confidence": experiments(lambda P, e: 1.96**2 * P * (1 - P) / e**2),
            "all squared": experiments(lambda P, e: (P * (1 - P) / e) ** 2),
        },
    ),
    "sigma_least": Routes(
        valid={
            "a root": sigma_where(stats.chi2(4).sf),
            "rescaled, to two decimals": lambda d: round(
                15 * np.sqrt(galileo_chi2(15) / isf(0.05, 4)), 2
            ),
            "library": lambda d: optimize.brentq(
                lambda s: lsq.fit_linear(ROOT_H[:, None], RAMP.y, sigma=s).p_value - 0.05, 1, 100
            ),
        },
        named={
            mistakes.NDF_IS_N: sigma_where(stats.chi2(5).sf),
            "ndf = N − 2": sigma_where(stats.chi2(3).sf),
            "a constant was fitted too": [with_intercept(3), with_intercept(4)],
            mistakes.VARIANCE_FOR_ERROR: lambda d: galileo_chi2(1) / isf(0.05, 4),
            mistakes.CDF_FOR_P: sigma_where(stats.chi2(4).cdf),
            "χ² scaled as 1/σ": lambda d: 15 * galileo_chi2(15) / isf(0.05, 4),
            "σ was chosen to make χ² = ndf": sigma_where(lambda chi2: chi2 / 4, 1),
        },
        wrong={
            "two tails": sigma_where(stats.chi2(4).sf, 0.025),
            "the mean of d/√h": sigma_where(stats.chi2(4).sf, a=np.mean(RAMP.y / ROOT_H)),
            "d² fitted to h": sigma_where(
                stats.chi2(4).sf, a=np.sqrt(RAMP.y**2 @ RAMP.x / (RAMP.x @ RAMP.x))
            ),
            "rescaled the wrong way": lambda d: 15 * np.sqrt(isf(0.05, 4) / galileo_chi2(15)),
            "the factor alone": lambda d: np.sqrt(galileo_chi2(15) / isf(0.05, 4)),
            "the assumed σ": lambda d: 15,
        },
        ids=1,
    ),
    "p_sensor": routes_for_a_line("sensor", 10),
    "power": Routes(
        valid={
            "numpy": [rejected(), rejected(seed=2)],
            "library": slow(power_by_library, 3),
            "noncentral χ²": lambda d: stats.ncx2.sf(isf(0.05, 6), 6, noiseless(d.plan).chi2),
        },
        named={
            "the experiments were drawn from the fitted model": rejected(about_the_line=True),
            "the experiments that pass were counted": lambda d: 1 - rejected()(d),
            mistakes.NDF_IS_N: rejected(8),
            mistakes.NDF_IS_N_MINUS_1: rejected(7),
            "ndf = N − m − 1": rejected(5),
            "the P-value of the true values themselves": lambda d: noiseless(d.plan).p_value,
            "one line served for all the experiments": [
                rejected(6, refit=False),
                rejected(8, refit=False),
            ],
        },
        wrong={
            "σ² for the noise": rejected(noise=0.25**2),
            "noise of 1": rejected(noise=1),
            "χ²/ndf above 1 or 2": [above(6), above(12)],
            "two tails": lambda d: 1 + above(isf(0.025, 6))(d) - above(isf(0.975, 6))(d),
            "a percentage": lambda d: 100 * rejected()(d),
        },
    ),
    "p_bend": Routes(
        valid={
            "the fall": lambda d: three_digits(sf(fall(d), 1)),
            "the fall as printed": lambda d: sf(round(fall(d), 2), 1),
            "the curvature": lambda d: 2 * stats.norm.sf(bend_in_errors(d)),
            "statsmodels": slow(lambda d: sf(wls(d.track).ssr - wls(d.track, 2).ssr, 1)),
        },
        named={
            "the P-value of the line's whole χ²min": lambda d: sf(chi2(d.track), 38),
            "the P-value of the parabola's χ²min": lambda d: sf(chi2(d.track, 2), 37),
            "the fall in χ² was given the ndf of a whole fit": lambda d: sf(fall(d), 38),
            mistakes.CDF_FOR_P: lambda d: stats.chi2.cdf(fall(d), 1),
            "a negative fall": lambda d: stats.chi2.sf(-fall(d), 1),
            "the fall in χ² was given a degree of freedom for every parameter": lambda d: sf(
                fall(d), 3
            ),
            "the fall in χ² was given two degrees of freedom": lambda d: sf(fall(d), 2),
            "only a bend in one direction was counted": lambda d: stats.norm.sf(fall(d) ** 0.5),
            "the errors were estimated from the scatter": [
                lambda d: 2 * stats.norm.sf(bend_in_errors(d, cov=True)),
                lambda d: 2 * stats.t.sf(bend_in_errors(d, cov=True), 37),
            ],
        },
        wrong={
            "the density": lambda d: stats.chi2.pdf(fall(d), 1),
            "the root of the fall": lambda d: sf(np.sqrt(fall(d)), 1),
            "doubled": lambda d: 2 * sf(fall(d), 1),
            "the rise in P": lambda d: sf(chi2(d.track, 2), 37) - sf(chi2(d.track), 38),
            "the fall itself": fall,
        },
    ),
}

test_routes = routes_test("ps4", ROUTES)
test_first_edition = routes_test(
    "ps4", {name: Routes(r.valid, ids=min(r.ids, 4)) for name, r in ROUTES.items()}, edition=1
)


@pytest.mark.parametrize(("name", "route"), [("p_line", "polyfit"), ("power", "noncentral χ²")])
def test_a_percentage_is_told_the_range(name, route):
    ps = student("ps4", IDS[0])
    assert "between 0 and 1" in ps.check(name, 100 * ROUTES[name].valid[route](ps.data)).message


def test_the_data_bear_out_the_text_for_any_id():
    for student_id in IDS:
        d = student("ps4", student_id).data
        assert sf(chi2(d.spring), 5) > 0.1
        assert sf(chi2(d.sensor), 8) < 0.01
        assert sf(chi2(d.track), 38) > 0.1
        assert sf(fall(d), 1) < 0.003
        P = sf(d.reports.chi2, d.reports.ndf)
        assert np.sum(P < 0.05) == 1
        assert d.reports.error[P.argmin()] < 0.01


def test_the_example_in_the_reply_to_the_report():
    """If every x is 5% too large, the slope is divided by 1.05, and χ²min stays as it is."""
    assert np.mean(sf(simulated_chi2((0.0,) * 8), 6) > 0.92) == pytest.approx(0.08, abs=0.004)
    p = student("ps4", IDS[0]).data.spring
    true, stretched = (
        sm.WLS(p.y, np.vander(scale * p.x, 2), weights=p.sigma**-2).fit() for scale in (1, 1.05)
    )
    assert stretched.ssr == pytest.approx(true.ssr)
    assert round(100 * (1 - stretched.params[0] / true.params[0])) == 5
