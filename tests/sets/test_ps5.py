"""Problem set 5, solved rightly and wrongly with numpy, scipy and the library, as students do."""

from itertools import pairwise

import numpy as np
import pytest
from harness import IDS, Routes, function, once, routes_test, slow, student
from scipy import integrate, special, stats
from scipy.optimize import curve_fit, minimize_scalar
from scipy.special import xlogy

import lsq_teach as lsq
from lsq_teach.checks import mistakes

RATE = "the rate in place of the lifetime"
SWAPPED = "LS and MLS swapped"
DROPPED = "empty bins dropped"
FITTED_TOTAL = "the normalisation was fitted"


def centres(edges):
    return (edges[1:] + edges[:-1]) / 2


def scaled(n, heights):
    return n * heights / heights.sum()


def decay(t, tau):
    return np.exp(-t / tau)


def not_normalised(edges, n, tau):
    return n * (decay(edges[:-1], tau) - decay(edges[1:], tau))


def by_cdf(edges, n, tau):
    return scaled(n, not_normalised(edges, n, tau))


def by_integral(edges, n, tau):
    return scaled(n, np.array([integrate.quad(decay, a, b, (tau,))[0] for a, b in pairwise(edges)]))


def by_bare_centre(edges, n, tau):
    return n * decay(centres(edges), tau) / tau * np.diff(edges)


def by_centre(edges, n, tau):
    return by_bare_centre(edges, n, tau) / (decay(edges[0], tau) - decay(edges[-1], tau))


def by_rescaled_centre(edges, n, tau):
    return scaled(n, by_bare_centre(edges, n, tau))


def by_height(edges, n, tau):
    return scaled(n, decay(centres(edges), tau))


def with_wrong_bins(route):
    return {
        "the density at the bin centre": [route(by_centre), route(by_bare_centre)],
        "the density at the bin centre, rescaled to the total": route(by_rescaled_centre),
        "the widths of the bins were ignored": route(by_height),
        mistakes.RANGE_IGNORED: route(not_normalised),
    }


def pearson(y, expected):
    return ((y - expected) ** 2 / expected).sum()


def neyman(y, expected):
    return pearson(expected, y)


def over_power(power):
    return function(lambda y, lam: [np.sum((y - lam) ** 2 / v**power) for v in (lam, y)])


def poisson_ratio(y, expected):
    return 2 * special.kl_div(y, expected).sum()


def multinomial(y, expected):
    return -y @ np.log(expected)


def masked(statistic):
    return lambda y, expected: statistic(y[y > 0], expected[y > 0])


@once
def minimum(run, statistic, model=by_cdf):
    n = run.counts.sum()
    return minimize_scalar(
        lambda tau: statistic(run.counts, model(run.edges, n, tau)),
        bounds=(0.5, 40),
        options={"xatol": 1e-4},
    )


def report(statistic=pearson, model=by_cdf, ndf=6, tail=special.chdtrc):
    def route(d):
        best = minimum(d.full, statistic, model)
        return np.array([best.x, best.fun, tail(ndf, best.fun)])

    return route


def by_library(run, pdf=decay, **options):
    fit = lsq.fit_histogram(run.counts, run.edges, [1.0], pdf=pdf, **options)
    return fit.theta[0], fit.chi2, fit.p_value


def by_rate(t, rate):
    return np.exp(-rate * t)


def with_frozen_variances(run):
    """The fourth method of exercise 8: τ̂, ν̂ and χ²."""
    variances, theta = run.counts, [2, 400]
    for _ in range(6):
        theta, _ = curve_fit(
            lambda _, tau, nu: by_cdf(run.edges, nu, tau), None, run.counts, theta, variances**0.5
        )
        variances = by_cdf(run.edges, theta[1], theta[0])
    return *theta, pearson(run.counts, variances)


def frozen_report(d):
    tau, _, chi2 = with_frozen_variances(d.full)
    return tau, chi2, stats.chi2.sf(chi2, 6)


def shifted(left, right):
    return lambda d: np.add(
        [d.reports.nu_left, d.reports.nu_right],
        [left * d.reports.chi2_left, right * d.reports.chi2_right],
    )


def sparse(statistic, model=by_cdf):
    return lambda d: minimum(d.sparse, statistic, model).x


def with_free_height(variance, least=0):
    def route(d):
        use = d.sparse.counts >= least
        t, y = centres(d.sparse.edges)[use], d.sparse.counts[use]
        return curve_fit(lambda t, h, tau: h * decay(t, tau), t, y, [5, 3], variance(y) ** 0.5)[0][
            1
        ]

    return route


@once
def empty_bins(d, seed=5, model=by_cdf):
    """With shares that add up to less than 1, numpy gives the rest to the last bin."""
    p = model(d.plan.edges, 1, d.plan.tau)
    return np.random.default_rng(seed).multinomial(d.plan.n, p, 20_000) == 0


def simulated(**options):
    return slow(lambda d: empty_bins(d, **options).any(axis=1).mean(), 3)


def chance_empty(d, model=by_cdf):
    return np.exp(-model(d.plan.edges, d.plan.n, d.plan.tau))


def any_of(chances):
    return 1 - np.prod(1 - chances)


ALPHAS = lsq.datasets.rutherford_geiger()
SEEN = ALPHAS.counts[1:].sum()
POOLED = np.append(ALPHAS.counts[1:11], ALPHAS.counts[11:].sum())


def mean_by_library(first=1, last=11, **options):
    """μ̂, from the bins with k = `first` up to `last` or more."""
    y = np.append(ALPHAS.counts[first:last], ALPHAS.counts[last:].sum())
    edges = np.append(ALPHAS.edges[first : last + 1], np.inf)
    fit = lsq.fit_histogram(y, edges, [4], cdf=lambda k, mu: stats.poisson.cdf(k, mu), **options)
    return fit.theta[0]


def mean_by_hand(normalise=True, tail=stats.poisson.sf):
    def objective(mu):
        p = np.append(stats.poisson.pmf(np.arange(1, 11), mu), tail(10, mu))
        return poisson_ratio(POOLED, scaled(SEEN, p) if normalise else SEEN * p)

    return minimize_scalar(objective, bounds=(2, 6)).x


def quiet(mu):
    return SEEN / np.expm1(mu)


ROUTES = {
    "expected_counts": Routes(
        valid={
            "the cdf": function(by_cdf),
            "quad": function(by_integral),
            "scipy, as a list": function(
                lambda e, n, tau: list(scaled(n, np.diff(stats.expon.cdf(e, scale=tau))))
            ),
        },
        named={
            **with_wrong_bins(function),
            "the histogram was taken to start at 0": function(
                lambda e, n, tau: not_normalised(e, n, tau) / stats.expon.cdf(e[-1], scale=tau)
            ),
            "probabilities in place of counts": function(lambda e, n, tau: by_cdf(e, 1, tau)),
            RATE: function(lambda e, n, rate: by_cdf(e, n, 1 / rate)),
        },
        wrong={
            "the sign": function(lambda e, n, tau: n * np.diff(decay(e, tau))),
            "τ as scipy's loc": function(
                lambda e, n, tau: scaled(n, np.diff(stats.expon.cdf(e, tau)))
            ),
            "left edges": function(lambda e, n, tau: scaled(n, decay(e[:-1], tau) * np.diff(e))),
        },
        ids=10,
    ),
    "chi2_ls_mls": Routes(
        valid={
            "sums": function(lambda y, lam: (pearson(y, lam), neyman(y, lam))),
            "a list": over_power(1),
        },
        named={
            SWAPPED: function(lambda y, lam: (neyman(y, lam), pearson(y, lam))),
            "the error of a count in place of its variance": over_power(0.5),
            "the variance was squared": over_power(2),
        },
        wrong={
            "LS unweighted": function(lambda y, lam: (np.sum((y - lam) ** 2), neyman(y, lam))),
            "no sum": function(lambda y, lam: ((y - lam) ** 2 / lam, (y - lam) ** 2 / y)),
            "means": function(lambda y, lam: (pearson(y, lam) / len(y), neyman(y, lam) / len(y))),
        },
        ids=10,
    ),
    "chi2_ml": Routes(
        valid={
            "kl_div": function(poisson_ratio),
            "logpmf": function(
                lambda y, lam: 2 * np.sum(stats.poisson.logpmf(y, y) - stats.poisson.logpmf(y, lam))
            ),
            "where": function(
                lambda y, lam: 2 * np.sum(lam - y + np.where(y > 0, y * np.log(y / lam), 0))
            ),
            "a tiny count": function(lambda y, lam: poisson_ratio(y + 1e-12, lam)),
        },
        named={
            "the logarithm of an empty bin": function(
                lambda y, lam: 2 * np.sum(lam - y + y * np.log(y / lam))
            ),
            DROPPED: [
                function(masked(poisson_ratio)),
                function(lambda y, lam: 2 * np.nansum(lam - y + y * np.log(y / lam))),
            ],
            "the terms λ − y were left out": function(
                lambda y, lam: 2 * sum(a * np.log(a / b) for a, b in zip(y, lam) if a)
            ),
            mistakes.FACTOR_TWO: function(lambda y, lam: poisson_ratio(y, lam) / 2),
            "the sign of −2 log L was lost": function(lambda y, lam: -poisson_ratio(y, lam)),
        },
        wrong={
            "log10": function(lambda y, lam: 2 * np.sum(lam - y + xlogy(y, y / lam) / np.log(10))),
            "y − λ": function(lambda y, lam: 2 * np.sum(y - lam + xlogy(y, y / lam))),
            "λ/y": function(lambda y, lam: 2 * np.sum(lam - y + xlogy(y, lam / y))),
            "no ratio": function(lambda y, lam: -2 * stats.poisson.logpmf(y, lam).sum()),
            "1 for 0": function(lambda y, lam: poisson_ratio(np.maximum(y, 1), lam)),
            "Pearson": function(pearson),
        },
        ids=10,
    ),
    "ls_result": Routes(
        valid={
            "by hand": report(),
            "three decimals": lambda d: report()(d).round(3),
            "library": slow(lambda d: by_library(d.full, method="ls")),
        },
        named={
            SWAPPED: [report(neyman), slow(lambda d: by_library(d.full, method="mls"), 3)],
            "an ML fit in place of LS": [
                report(poisson_ratio),
                slow(lambda d: by_library(d.full), 3),
            ],
            "the variances were held fixed during each fit": slow(frozen_report),
            FITTED_TOTAL: slow(lambda d: by_library(d.full, method="ls", free_norm=True)),
            **with_wrong_bins(lambda model: report(model=model)),
            "ndf = N − m for a histogram": report(ndf=7),
            mistakes.NDF_IS_N: report(ndf=8),
            mistakes.CDF_FOR_P: report(tail=special.chdtr),
            RATE: slow(lambda d: by_library(d.full, by_rate, method="ls"), 3),
        },
    ),
    "true_entries": Routes(
        valid={"exact": shifted(-0.5, 1), "whole": lambda d: shifted(-0.5, 1)(d).round()},
        named={
            FITTED_TOTAL: shifted(0, 0),
            SWAPPED: shifted(1, -0.5),
            "the bias was applied again, not removed": shifted(0.5, -1),
            "the factor ½ is in the wrong place": [
                shifted(-1, 1),
                shifted(-0.5, 0.5),
                shifted(-1, 0.5),
            ],
        },
        wrong={
            "right first": lambda d: shifted(-0.5, 1)(d)[::-1],
            "ndf for χ²": lambda d: shifted(0, 0)(d) - [24, -48],
        },
    ),
    "sparse_lifetime": Routes(
        valid={
            "Poisson, to two decimals": lambda d: round(sparse(poisson_ratio)(d), 2),
            "multinomial, at the centres": sparse(multinomial, by_height),
            "library": slow(lambda d: by_library(d.sparse)[0]),
            "a free total": slow(lambda d: by_library(d.sparse, free_norm=True)[0]),
        },
        named={
            "MLS on the bins that are not empty": with_free_height(lambda y: y, least=1),
            "the total was fixed, but the fit is still MLS without the empty bins": sparse(
                masked(neyman)
            ),
            DROPPED: sparse(masked(poisson_ratio)),
            "an error of 1 for each empty bin": [
                with_free_height(lambda y: np.maximum(y, 1)),
                with_free_height(lambda y: y + 1),
            ],
            "LS on a sparse histogram": [
                sparse(pearson),
                slow(lambda d: by_library(d.sparse, method="ls", free_norm=True)[0]),
            ],
            "a fit to the counts with no errors": with_free_height(np.ones_like),
            mistakes.RANGE_IGNORED: [
                sparse(poisson_ratio, not_normalised),
                sparse(poisson_ratio, by_bare_centre),
                lambda d: np.average(centres(d.sparse.edges), weights=d.sparse.counts),
            ],
            RATE: slow(lambda d: by_library(d.sparse, by_rate)[0], 3),
        },
    ),
    "undefined_share": Routes(
        valid={
            "simulated": [simulated(), simulated(seed=6)],
            "independent bins": lambda d: any_of(chance_empty(d)),
        },
        named={
            "the share of empty bins": [
                lambda d: chance_empty(d).mean(),
                slow(lambda d: empty_bins(d).mean(), 3),
            ],
            "only the last bin was examined": lambda d: chance_empty(d)[-1],
            "the share of fits that are defined": lambda d: 1 - any_of(chance_empty(d)),
            "the mean number of empty bins": lambda d: chance_empty(d).sum(),
            mistakes.RANGE_IGNORED: [
                lambda d: any_of(chance_empty(d, not_normalised)),
                lambda d: any_of(chance_empty(d, not_normalised)[:-1]),
                simulated(model=not_normalised),
            ],
        },
        wrong={
            "τ as the rate": lambda d: any_of(
                np.exp(-by_cdf(d.plan.edges, d.plan.n, 1 / d.plan.tau))
            ),
            "fewer than 5": lambda d: any_of(special.pdtr(4, -np.log(chance_empty(d)))),
            "a percentage": lambda d: 100 * any_of(chance_empty(d)),
        },
    ),
    "quiet_intervals": Routes(
        valid={
            "library": lambda d: quiet(mean_by_library()),
            "by hand, to two decimals": lambda d: round(quiet(mean_by_hand()), 2),
            "μ as printed": lambda d: quiet(round(mean_by_library(), 3)),
        },
        named={
            "the visible intervals taken for all of them": lambda d: (
                SEEN * np.exp(-mean_by_library())
            ),
            "the hidden bin was used": [
                lambda d: ALPHAS.counts.sum() * np.exp(-mean_by_library(first=0)),
                lambda d: ALPHAS.counts.sum() * np.exp(-mean_by_library()),
            ],
            mistakes.RANGE_IGNORED: [
                lambda d: quiet(mean_by_hand(normalise=False)),
                lambda d: SEEN * np.exp(-mean_by_hand(normalise=False)),
            ],
            "the last bins were not pooled": lambda d: quiet(mean_by_library(last=14)),
            "the prediction was rounded to a whole number": lambda d: round(quiet(mean_by_hand())),
            "a least-squares fit in place of ML": [
                lambda d: quiet(mean_by_library(method="ls")),
                lambda d: quiet(mean_by_library(method="mls")),
            ],
        },
        wrong={
            "the pool as k = 11": lambda d: quiet(
                mean_by_hand(tail=lambda k, mu: stats.poisson.pmf(k + 1, mu))
            ),
            "the mean of those seen": lambda d: quiet(np.arange(15) @ ALPHAS.counts / SEEN),
            "the observed number": lambda d: ALPHAS.counts[0],
            "the probability": lambda d: np.exp(-mean_by_library()),
        },
        ids=1,
    ),
}

test_routes = routes_test("ps5", ROUTES)
test_first_edition = routes_test(
    "ps5", {name: Routes(r.valid, ids=min(r.ids, 3)) for name, r in ROUTES.items()}, edition=1
)


def test_a_percentage_is_sent_back_for_a_fraction():
    ps = student("ps5", IDS[0])
    verdict = ps.check("undefined_share", 100 * any_of(chance_empty(ps.data)))
    assert verdict.state == "not yet right"
    assert "between 0 and 1" in verdict.message


def test_frozen_variances_end_at_the_total_and_at_the_ml_lifetime():
    run = student("ps5", IDS[0]).data.full
    tau, nu, _ = with_frozen_variances(run)
    assert (tau, nu) == pytest.approx((by_library(run)[0], run.counts.sum()), rel=1e-4)


def test_the_term_that_frozen_variances_leave_out():
    """LS has −χ²/ν in ∂χ²/∂ν, beside the term that fixed variances give."""
    y, p, nu = np.array([9.0, 4.0, 2.0]), np.array([0.5, 0.3, 0.2]), 17
    slope = (pearson(y, (nu + 1e-6) * p) - pearson(y, (nu - 1e-6) * p)) / 2e-6
    frozen = -2 * np.sum(p * (y - nu * p) / (nu * p))
    assert slope == pytest.approx(frozen - pearson(y, nu * p) / nu)
