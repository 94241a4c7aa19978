"""Problem set 1, answered as students would: rightly by other routes, and wrongly."""

from functools import cache

import numpy as np
import pytest
from harness import IDS, Routes, function, routes_test, slow, student
from scipy import optimize, stats

import lsq_teach as lsq
from lsq_teach.checks import mistakes

inv, diag = np.linalg.inv, np.diag


def scan(terms, low, high, steps=2000):
    grid = np.linspace(low, high, steps + 1)
    return grid[terms(grid[:, None]).sum(axis=1).argmin()]


def residuals(d):
    return d.spring.y - d.spring.claimed * d.spring.x


def stretch(d, score=lambda r, s: (r / s) ** 2):
    s = d.spring
    return scan(lambda a: score(s.y - a * s.x, s.sigma), s.claimed - 0.6, s.claimed + 0.4, 1000)


def through_origin(d, sigma):
    return optimize.curve_fit(lambda x, a: a * x, d.spring.x, d.spring.y, sigma=sigma)[0][0]


def pulls(d, theta):
    return (d.spring.y - theta * d.spring.x) / d.spring.sigma


def best_slope(d):
    return np.linalg.lstsq((d.spring.x / d.spring.sigma)[:, None], d.spring.y / d.spring.sigma)[0]


def squares(y, mu, s):
    return sum((y - mu) ** 2 / s**2)


def sine(degrees):
    return np.sin(np.pi * degrees / 180)


def snell(x, n):
    return 180 / np.pi * np.arcsin(sine(x) / n)


UNCONVERTED = [
    lambda x, n: np.arcsin(np.sin(x) / n),
    lambda x, n: np.degrees(np.arcsin(np.sin(x) / n)),
    lambda x, n: np.arcsin(sine(x) / n),
]


def index(d, residual=lambda x, y, n: y - snell(x, n)):
    return scan(lambda n: residual(d.refraction.x, d.refraction.y, n) ** 2, 1.2, 1.4, 1000)


def fitted_index(d):
    return optimize.curve_fit(snell, d.refraction.x, d.refraction.y, p0=[1.3])[0][0]


def likelihood(d, n):
    return stats.norm.pdf(d.refraction.y, snell(d.refraction.x, n), 0.5).prod()


def chi2(d, n, variance=0.25, model=snell):
    return np.sum((d.refraction.y - model(d.refraction.x, n)) ** 2) / variance


def ratio(d, modern=1.333, **options):
    return np.exp((chi2(d, modern, **options) - chi2(d, 1.3, **options)) / 2)


def thermometer(weights):
    """χ² with the weight matrix that `weights` makes from u and s."""

    def route(d):
        probe = d.thermometer
        delta = probe.y - probe.reference
        return np.sum(np.outer(delta, delta) * weights(probe.u, probe.s))

    return route


def with_zero(d, zero, cost=1):
    """χ² of the readings less this zero, and of the zero itself."""
    probe = d.thermometer
    return squares(probe.y - zero, probe.reference, probe.u) + cost * (zero / probe.s) ** 2


def mean_miss(d, power=0):
    probe = d.thermometer
    return np.average(probe.y - probe.reference, weights=probe.u**-power)


@cache
def totals(stages, seed):
    """A million total delays, in units of the mean of one stage."""
    last = np.random.default_rng([seed, stages]).exponential(1, 1_000_000)
    return last + (totals(stages - 1, seed) if stages > 1 else 0)


def lost(d, seed=1, stages=None, mean=None):
    delays = totals(stages or d.chain.stages, seed)
    return np.count_nonzero(delays > d.chain.limit / (mean or d.chain.tau)) / len(delays)


def gaussian_tail(d, power=0.5):
    chain = d.chain
    return stats.norm.sf(chain.limit, chain.stages * chain.tau, chain.stages**power * chain.tau)


def distance(d, score):
    low, high = d.sensor.y.min(), d.sensor.y.max()
    return scan(
        lambda t: score(d.sensor.y - t, d.sensor.sigma), low, high, round(100 * (high - low))
    )


def laplace_cost(d):
    return lambda theta: np.sum(abs(d.sensor.y - theta) / d.sensor.sigma)


ROUTES = {
    "label_pulls": Routes(
        valid={
            "arrays": lambda d: pulls(d, d.spring.claimed),
            "a rounded list": lambda d: [
                round(r / s, 2) for r, s in zip(residuals(d), d.spring.sigma)
            ],
        },
        named={
            "residuals in place of pulls": residuals,
            "the residuals were divided by σ²": lambda d: residuals(d) / d.spring.sigma**2,
            "the model minus the data": lambda d: (
                (d.spring.claimed * d.spring.x - d.spring.y) / d.spring.sigma
            ),
            "the pulls were squared": lambda d: residuals(d) ** 2 / d.spring.sigma**2,
            "the signs were dropped": lambda d: np.sqrt(residuals(d) ** 2 / d.spring.sigma**2),
            "the pulls of the best fit": lambda d: pulls(d, best_slope(d)),
            "only the model was divided by σ": lambda d: (
                d.spring.y - d.spring.claimed * d.spring.x / d.spring.sigma
            ),
        },
        wrong={
            "the mean error": lambda d: residuals(d) / d.spring.sigma.mean(),
            "the scatter for the error": lambda d: residuals(d) / residuals(d).std(),
            "θ for θx": lambda d: (d.spring.y - d.spring.claimed) / d.spring.sigma,
        },
    ),
    "log_likelihood": Routes(
        ids=10,
        valid={
            "scipy": function(lambda y, mu, s: stats.norm.logpdf(y, mu, s).sum()),
            "the product": function(lambda y, mu, s: np.log(stats.norm.pdf(y, mu, s).prod())),
            "one Gaussian": function(
                lambda y, mu, s: stats.multivariate_normal(mu, diag(s**2)).logpdf(y)
            ),
        },
        named={
            "σ in place of σ² under the root": function(
                lambda y, mu, s: -sum(np.log(np.sqrt(2 * np.pi * s))) - squares(y, mu, s) / 2
            ),
            "L in place of log L": function(lambda y, mu, s: stats.norm.pdf(y, mu, s).prod()),
            "the constant was dropped": function(lambda y, mu, s: -0.5 * squares(y, mu, s)),
            "a part of the constant was dropped": [
                function(lambda y, mu, s: -0.5 * squares(y, mu, s) - sum(np.log(s))),
                function(lambda y, mu, s: -0.5 * (squares(y, mu, s) + len(y) * np.log(2 * np.pi))),
            ],
            "the constant has the wrong sign": function(
                lambda y, mu, s: (sum(np.log(2 * np.pi * s**2)) - squares(y, mu, s)) / 2
            ),
            mistakes.FACTOR_TWO: function(
                lambda y, mu, s: -sum(np.log(s * np.sqrt(2 * np.pi))) - squares(y, mu, s)
            ),
            "the square root in front of the Gaussian was lost": function(
                lambda y, mu, s: -sum(np.log(2 * np.pi * s**2)) - squares(y, mu, s) / 2
            ),
            "−log L in place of log L": function(
                lambda y, mu, s: (sum(np.log(2 * np.pi * s**2)) + squares(y, mu, s)) / 2
            ),
            "a logarithm to base 10": function(
                lambda y, mu, s: np.log10(stats.norm.pdf(y, mu, s).prod())
            ),
            "the densities were added": function(
                lambda y, mu, s: np.log(stats.norm.pdf(y, mu, s).sum())
            ),
        },
        wrong={"no sum": function(stats.norm.logpdf), "no return": function(lambda y, mu, s: None)},
    ),
    "stretch": Routes(
        valid={
            "a scan in steps of 0.001": stretch,
            "lstsq": best_slope,
            "curve_fit": slow(lambda d: through_origin(d, d.spring.sigma)),
            "the library": slow(
                lambda d: lsq.fit_linear(d.spring.x, d.spring.y, sigma=d.spring.sigma).theta
            ),
        },
        named={
            "the sizes of the pulls were added": lambda d: stretch(d, lambda r, s: abs(r / s)),
            mistakes.ERRORS_IGNORED: [
                lambda d: stretch(d, lambda r, s: r**2),
                slow(lambda d: through_origin(d, None)),
            ],
            mistakes.WEIGHTS_NOT_SQUARED: lambda d: stretch(d, lambda r, s: r**2 / s),
            mistakes.POLYFIT_WEIGHTS: lambda d: through_origin(d, d.spring.sigma**2),
            "the label's value was given": lambda d: d.spring.claimed,
            "the line was given an intercept": [
                lambda d: np.polyfit(d.spring.x, d.spring.y, 1, w=1 / d.spring.sigma)[0],
                lambda d: np.polyfit(d.spring.x, d.spring.y, 1)[0],
            ],
            "a plain average of one estimate from each point": lambda d: (
                sum(d.spring.y / d.spring.x) / 8
            ),
        },
        wrong={
            "a weighted average of y/x": lambda d: np.average(
                d.spring.y / d.spring.x, weights=d.spring.sigma**-2
            ),
            "a ratio of sums": lambda d: sum(d.spring.y) / sum(d.spring.x),
        },
    ),
    "water_index": Routes(
        valid={
            "a scan": index,
            "curve_fit, to three decimals": lambda d: round(fitted_index(d), 3),
            "the library": slow(
                lambda d: (
                    lsq.fit_curve(snell, d.refraction.x, d.refraction.y, [1.3], sigma=0.5).theta
                )
            ),
        },
        named={
            "the angle was taken to be x/n": lambda d: index(d, lambda x, y, n: y - x / n),
            "degrees and radians were mixed": [
                lambda d, f=f: index(d, lambda x, y, n: y - f(x, n)) for f in UNCONVERTED
            ],
            "a plain average of one estimate from each point": lambda d: np.mean(
                sine(d.refraction.x) / sine(d.refraction.y)
            ),
            "the residuals were taken between sines": [
                lambda d: index(d, lambda x, y, n: sine(y) - sine(x) / n),
                lambda d: index(d, lambda x, y, n: n * sine(y) - sine(x)),
            ],
        },
        wrong={
            "the sizes of the residuals": lambda d: index(
                d, lambda x, y, n: abs(y - snell(x, n)) ** 0.5
            ),
            "the modern value": lambda d: 1.333,
        },
    ),
    "ratio": Routes(
        valid={
            "two products of pdfs": lambda d: likelihood(d, 1.3) / likelihood(d, 1.333),
            "χ², to three digits": lambda d: float(f"{ratio(d):.3g}"),
        },
        named={
            mistakes.FACTOR_TWO: lambda d: np.exp(-chi2(d, 1.3)) / np.exp(-chi2(d, 1.333)),
            mistakes.WEIGHTS_NOT_SQUARED: lambda d: ratio(d, variance=0.5),
            "the residuals were not divided by σ": lambda d: ratio(d, variance=1),
            "degrees and radians were mixed": [
                lambda d, f=f: ratio(d, model=f) for f in UNCONVERTED
            ],
            "the ratio is upside down": lambda d: np.exp((chi2(d, 1.3) - chi2(d, 1.333)) / 2),
            "a ratio of the two χ²": [
                lambda d: chi2(d, 1.333) / chi2(d, 1.3),
                lambda d: chi2(d, 1.3) / chi2(d, 1.333),
            ],
            "the logarithm of the ratio": lambda d: np.log(ratio(d)),
            "the difference of the two χ²": lambda d: chi2(d, 1.333) - chi2(d, 1.3),
        },
        wrong={
            "n = 1.33": lambda d: ratio(d, 1.33),
            "n = 4/3": lambda d: ratio(d, 4 / 3),
            "the best n for 1.300": lambda d: np.exp((chi2(d, 1.333) - chi2(d, index(d))) / 2),
            "a ratio of logs": lambda d: np.log(likelihood(d, 1.3)) / np.log(likelihood(d, 1.333)),
        },
    ),
    "chi2_thermometer": Routes(
        valid={
            "the matrix": thermometer(lambda u, s: inv(diag(u**2) + s**2)),
            "a fitted zero with its own term": lambda d: (
                optimize.minimize_scalar(lambda zero: with_zero(d, zero)).fun
            ),
        },
        named={
            mistakes.CORRELATIONS_IGNORED: thermometer(lambda u, s: inv(diag(u**2 + s**2))),
            mistakes.SHARED_ERROR_LEFT_OUT: thermometer(lambda u, s: diag(1 / u**2)),
            mistakes.SIGMA_ON_DIAGONAL: [
                thermometer(lambda u, s: inv(diag(u) + s**2)),
                thermometer(lambda u, s: inv(diag(u) + s)),
            ],
            mistakes.V_NOT_INVERTED: thermometer(lambda u, s: diag(u**2) + s**2),
            mistakes.ENTRIES_INVERTED: thermometer(lambda u, s: (diag(u**2) + s**2) ** -1),
            "s in place of s² in V": thermometer(
                lambda u, s: inv(diag(u**2) + s * np.ones((6, 6)))
            ),
            "s² stands twice on the diagonal of V": thermometer(
                lambda u, s: inv(diag(u**2 + s**2) + s**2)
            ),
            "the average miss was subtracted": [
                lambda d: with_zero(d, mean_miss(d), cost=0),
                lambda d: with_zero(d, mean_miss(d, 2), cost=0),
            ],
            "the zero was taken to be the plain mean of the misses": lambda d: with_zero(
                d, mean_miss(d)
            ),
        },
        wrong={
            "errors added": thermometer(lambda u, s: diag((u + s) ** -2)),
            "s² off the diagonal only": thermometer(lambda u, s: inv(diag(u**2 - s**2) + s**2)),
            "the mean error": thermometer(lambda u, s: inv(np.eye(6) * u.mean() ** 2 + s**2)),
            "s subtracted": lambda d: with_zero(d, d.thermometer.s, cost=0),
        },
    ),
    "late": Routes(
        valid={
            "simulations": [lambda d, seed=seed: lost(d, seed) for seed in (1, 2)],
            "the gamma distribution": lambda d: stats.gamma.sf(
                d.chain.limit, d.chain.stages, scale=d.chain.tau
            ),
        },
        named={
            "the total was taken to be Gaussian": [gaussian_tail, lambda d: gaussian_tail(d, 1)],
            "one delay was multiplied by the number of stages": lambda d: lost(
                d, stages=1, mean=d.chain.stages * d.chain.tau
            ),
            "the delays are too short for any signal to be lost": lambda d: lost(
                d, mean=1 / d.chain.tau
            ),
        },
        wrong={
            "one stage": lambda d: lost(d, stages=1),
            "a stage too few": lambda d: lost(d, stages=d.chain.stages - 1),
            "a stage too many": lambda d: lost(d, stages=d.chain.stages + 1),
        },
    ),
    "distance": Routes(
        valid={
            "a scan": lambda d: distance(d, lambda r, s: abs(r) / s),
            "scipy's pdf": slow(
                lambda d: distance(d, lambda r, s: -stats.laplace.logpdf(r, 0, s / np.sqrt(2)))
            ),
            "the best reading": lambda d: min(d.sensor.y, key=laplace_cost(d)),
            "a minimiser": lambda d: optimize.minimize_scalar(laplace_cost(d)).x,
        },
        named={
            "the most precise reading alone": lambda d: d.sensor.y[d.sensor.sigma.argmin()],
            "χ² was minimised": lambda d: distance(d, lambda r, s: (r / s) ** 2),
            "a mean with weights of 1/σ": lambda d: distance(d, lambda r, s: r**2 / s),
            "the plain median of the readings": lambda d: np.median(d.sensor.y),
            "the plain mean of the readings": lambda d: sum(d.sensor.y) / 11,
            "the sizes of the residuals were divided by σ²": lambda d: distance(
                d, lambda r, s: abs(r) / s**2
            ),
            "the densities were added": lambda d: distance(
                d, lambda r, s: -np.exp(-np.sqrt(2) * abs(r) / s) / s
            ),
        },
        wrong={
            "weights of σ": lambda d: min(
                d.sensor.y, key=lambda t: abs(d.sensor.y - t) @ d.sensor.sigma
            ),
        },
    ),
}
test_routes = routes_test("ps1", ROUTES)
test_first_edition = routes_test(
    "ps1", {name: Routes(routes.valid, ids=10) for name, routes in ROUTES.items()}, edition=1
)


def test_a_percentage_a_count_or_the_complement_is_sent_back_as_such():
    for student_id in IDS[:20]:
        ps = student("ps1", student_id)
        share = lost(ps.data)
        for answer in 100 * share, 1_000_000 * share:
            assert "not as a percentage" in ps.check("late", answer).message
        assert "other outcome" in ps.check("late", 1 - share).message
        assert "percentage" not in ps.check("late", 2 * share).message


def test_what_the_notebook_says_of_the_data_holds_for_every_id():
    reported = ROUTES["chi2_thermometer"].named[mistakes.CORRELATIONS_IGNORED]
    correct, limit = ROUTES["chi2_thermometer"].valid["the matrix"], stats.chi2.isf(0.05, 6)
    for student_id in IDS:
        d = student("ps1", student_id).data
        assert abs(best_slope(d) - d.spring.claimed) < 0.5
        assert 10 < ratio(d) < 100_000
        assert abs(index(d) - 1.3) > 0.001  # the next exercise does not give it away
        assert correct(d) < limit < reported(d)
        assert lost(d) > 3 * gaussian_tail(d)
        assert 0.1 * lost(d) > 5 * np.sqrt(lost(d) / 1_000_000)


@pytest.mark.parametrize("N", [1, 5, 40])
def test_the_written_solution(N):
    misses = np.random.default_rng(N).normal(0, 2, N)
    S, sigma = misses @ misses, np.geomspace(0.01, 100, 20_001)
    cost = -2 * stats.norm.logpdf(misses, 0, sigma[:, None]).sum(axis=1)
    assert np.allclose(cost, N * np.log(2 * np.pi) + 2 * N * np.log(sigma) + S / sigma**2)
    slope = 2 * N / sigma - 2 * S / sigma**3
    assert np.allclose(np.gradient(cost, sigma)[1:-1], slope[1:-1], rtol=1e-4, atol=1e-3)
    assert sigma[cost.argmin()] ** 2 == pytest.approx(S / N, rel=1e-3)
    assert np.sum((misses / sigma[:, None]) ** 2, axis=1).argmin() == len(sigma) - 1
