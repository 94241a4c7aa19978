"""Every public function beside its peers. A ratio below 1 means that lsq_teach is faster.

python benchmarks/library.py [fits | analysis | simulations | memory | importing ...]
"""

import subprocess
import sys
import timeit
import tracemalloc
from functools import partial

import numpy as np
import statsmodels.api as sm
from iminuit import Minuit, cost
from jacobi import propagate
from scipy import optimize, special, stats

import lsq_teach as lsq

rng = np.random.default_rng(0)


def seconds(call):
    once = timeit.timeit(call, number=1)
    number = max(1, int(0.05 / once))
    return min(timeit.repeat(call, number=number, repeat=7 if once < 0.3 else 2)) / number


def compare(task, ours, **peers):
    own = seconds(ours)
    times = sorted((seconds(peer), name) for name, peer in peers.items())
    ratios = "  ".join(f"{own / time:.3g} × {name}" for time, name in times)
    print(f"{task:42}{1000 * own:10.3f} ms  {ratios}", flush=True)


def line(x, a, b):
    return a + b * x


def decay(x, height, rate):
    return height * np.exp(-rate * x)


def peak(x, mean, width):
    return np.exp(-0.5 * ((x - mean) / width) ** 2)


def peak_cdf(x, mean, width):
    return special.ndtr((x - mean) / width)


def report(fit):
    return fit.theta, fit.errors, fit.p_value


def minuit(pulls, y, start):
    return Minuit(lambda theta: np.sum(pulls(theta, y) ** 2), start).migrad()


def binned_peers(counts, edges, method, shape, start):
    """One fit by least_squares and one by iminuit, of the same statistic."""
    nodes, weights = np.polynomial.legendre.leggauss(4)
    x = (edges[:-1, None] + edges[1:, None] + np.diff(edges)[:, None] * nodes) / 2

    def pulls(theta, y):
        p = (
            np.diff(shape["cdf"](edges, *theta))
            if "cdf" in shape
            else shape["pdf"](x, *theta) @ weights
        )
        expected = y.sum() * p / p.sum()
        if method == "ml":
            return np.sign(y - expected) * np.sqrt(2 * special.kl_div(y, expected).clip(0))
        return (y - expected) / np.sqrt(expected if method == "ls" else y)

    return {
        "least_squares": lambda: [optimize.least_squares(pulls, start, args=(y,)) for y in counts],
        "iminuit": lambda: [minuit(pulls, y, start) for y in counts],
    }


def fits_of_size(N, correlated):
    x = np.linspace(1, 5, N)
    sigma = rng.uniform(0.2, 0.4, N)
    y, falling = rng.normal(line(x, 0.9, 0.7), sigma), rng.normal(decay(x, 20, 0.5), sigma)
    A, size = np.column_stack([x**0, x]), f"{N} points" + ", full cov" * correlated
    V = np.outer(sigma, sigma) * (0.3 + 0.7 * np.eye(N)) if correlated else sigma
    errors = {"cov" if correlated else "sigma": V}

    def curve_fit(model, y, start):
        return lambda: optimize.curve_fit(model, x, y, start, V, absolute_sigma=True)

    linear = {"curve_fit": curve_fit(line, y, [1, 1])}
    if correlated:
        linear["statsmodels"] = lambda: sm.GLS(y, A, V).fit().bse
        mean = {"numpy.linalg.solve": lambda: np.linalg.solve(V, x**0) @ y}
    else:
        linear["polyfit"] = lambda: np.polyfit(x, y, 1, w=1 / sigma, cov="unscaled")
        mean = {"numpy.average": lambda: np.average(y, weights=sigma**-2, returned=True)}
    compare(
        f"fit_polynomial, {size}", lambda: report(lsq.fit_polynomial(x, y, 1, **errors)), **linear
    )
    compare(f"fit_linear, {size}", lambda: report(lsq.fit_linear(A, y, **errors)), **linear)
    compare(f"combine, {size}", lambda: report(lsq.combine(y, **errors)), **mean)
    compare(
        f"fit_curve, {size}",
        lambda: report(lsq.fit_curve(decay, x, falling, [15, 0.4], **errors)),
        curve_fit=curve_fit(decay, falling, [15, 0.4]),
    )
    if correlated:
        return
    chi2 = rng.chisquare(3, N)
    compare(
        f"p_value, {N} values",
        lambda: lsq.p_value(chi2, 3),
        **{"chi2.sf": lambda: stats.chi2.sf(chi2, 3)},
    )
    edges = np.linspace(-2, 2, N + 1)
    counts = rng.poisson(100 * N * np.diff(special.ndtr(edges)))
    for shape in {"cdf": peak_cdf}, {"pdf": peak}:
        compare(
            f"fit_histogram({next(iter(shape))}), {N} bins",
            lambda shape=shape: report(lsq.fit_histogram(counts, edges, [0.2, 1.2], **shape)),
            **binned_peers([counts], edges, "ml", shape, [0.2, 1.2]),
        )


def fits():
    for N, correlated in (5, 0), (1000, 0), (10**6, 0), (5, 1), (1000, 1), (2000, 1):
        fits_of_size(N, correlated)
    harder_fits()


def harder_fits():
    """More parameters, a curved valley that is left to scipy, and a pdf whose corner moves."""
    sigma = np.full(25, 0.1)
    for name, model, x, theta in (
        ("peak", lambda x, a, m, w, c: a * peak(x, m, w) + c, np.linspace(0, 9, 25), [5, 4, 1, 1]),
        ("Arrhenius", lambda T, a, E: a * np.exp(-E / T), np.linspace(290, 350, 25), [2e9, 7000]),
    ):
        y = np.random.default_rng(0).normal(model(x, *theta), sigma)
        compare(
            f"fit_curve, {name}, 25 points",
            partial(lsq.fit_curve, model, x, y, theta, sigma=sigma),
            curve_fit=partial(optimize.curve_fit, model, x, y, theta, sigma, True),
        )
    edges = np.linspace(-4, 4, 21)
    counts = np.random.default_rng(0).poisson(2000 * np.diff(stats.laplace.cdf(edges, 0.3)))
    shape = {"pdf": lambda x, m, b: np.exp(-abs(x - m) / b)}
    compare(
        "fit_histogram(pdf), a corner, 20 bins",
        partial(lsq.fit_histogram, counts, edges, [0.2, 1.2], **shape),
        **binned_peers([counts], edges, "ml", shape, [0.2, 1.2]),
    )


def analysis():
    """A fit and one further result, against iminuit for the same result, from the same start."""
    ramp, z = lsq.datasets.galileo(), lsq.datasets.z_boson()

    def power_law(h, a, b):
        return a * h**b

    def muons(t, N, tau, C):
        return N * np.exp(-t / tau) + C

    def boson(m, S, M, width, B, k):
        return S * special.voigt_profile(m - M, width, 1.2475) + B * np.exp(-k * (m - 90))

    def binned(density, counts, edges, start):
        nodes, weights = np.polynomial.legendre.leggauss(4)
        half = np.diff(edges)[:, None] / 2
        x = edges[:-1, None] + half * (1 + nodes)

        def chi2(theta):
            return 2 * special.kl_div(counts, (half * density(x, *theta)) @ weights).sum()

        builtin = cost.ExtendedBinnedNLL(counts, edges, density, use_pdf="numerical")
        return lambda: lsq.fit_histogram(counts, edges, start, density=density), {
            "iminuit": lambda: Minuit(builtin, *start).migrad(),
            "iminuit on four fixed nodes a bin": lambda: Minuit(chi2, start).migrad(),
        }

    def muons_so_far(t, N, tau, C):
        return -N * tau * np.exp(-t / tau) + C * t

    counts = np.array([640, 270, 118, 62, 33, 27, 19, 22])
    edges = np.arange(0.0, 17, 2)
    exact = cost.ExtendedBinnedNLL(counts, edges, muons_so_far)
    squares = cost.LeastSquares(ramp.x, ramp.y, 15, power_law)
    problems = {
        "power law": (
            lambda: lsq.fit_curve(power_law, ramp.x, ramp.y, [30, 0.6], sigma=15),
            {"iminuit": lambda: Minuit(squares, 30, 0.6).migrad()},
        ),
        "muons": binned(muons, counts, edges, [500, 2, 10]),
        "Z boson": binned(boson, z.counts, z.edges, [9000, 91, 1.5, 30, 0.05]),
    }
    problems["muons"][1]["iminuit from the cdf"] = lambda: Minuit(exact, 500, 2, 10).migrad()
    for name, (ours, peers) in problems.items():
        fit, minima = ours(), {peer: search() for peer, search in peers.items()}
        found = minima["iminuit"]
        compare(f"{name}: fit", ours, **peers)
        compare(
            f"{name}: one interval",
            lambda fit=fit: fit.interval(1),
            **{peer: partial(minimum.minos, 1) for peer, minimum in minima.items()},
        )
        compare(
            f"{name}: derived",
            lambda fit=fit: fit.derived(lambda *theta: theta[0] * theta[1]),
            jacobi=lambda found=found: propagate(
                lambda theta: theta[0] * theta[1], np.array(found.values), found.covariance
            ),
        )


def simulations():
    def curve_fits(fit, model, n):
        data = rng.normal(fit.fitted, fit.sigma, (n, len(fit.y)))
        return lambda: [
            optimize.curve_fit(model, fit.x, y, fit.theta, fit.sigma, True) for y in data
        ]

    data = lsq.datasets.lecture()
    fit = lsq.fit_polynomial(data.x, data.y, 1, sigma=data.sigma)
    compare("1000 line fits", lambda: lsq.simulate(fit), curve_fit=curve_fits(fit, line, 1000))
    for n, N in (10**5, 5), (10**4, 1000), (10, 10**6):
        wide = lsq.fit_polynomial(np.arange(N), rng.normal(size=N), 1, sigma=1)
        compare(
            f"{n} line fits of {N} points",
            lambda n=n, wide=wide: lsq.simulate(wide, n),
            **{"the random numbers": lambda n=n, N=N: rng.standard_normal((n, N))},
        )
    simulated_curves("power law", lambda h, a, b: a * h**b, lsq.datasets.galileo().x, [44, 0.5], 15)
    simulated_curves(
        "peak", lambda x, a, m, w: a * peak(x, m, w), np.linspace(-3, 3, 20), [5, 0, 1], 0.2
    )
    for method in "ls", "mls", "ml":
        simulated_histograms(
            "exponential", {"pdf": lambda t, tau: np.exp(-t / tau)}, (0, 2), [1], method
        )
    simulated_histograms("Gaussian pdf", {"pdf": peak}, (-1.8, 1.8), [0.1, 1], "ml")
    simulated_histograms("Gaussian cdf", {"cdf": peak_cdf}, (-1.8, 1.8), [0.1, 1], "ml")


def simulated_curves(name, model, x, theta, sigma):
    fit = lsq.fit_curve(model, x, model(x, *theta), theta, sigma=sigma)
    data = rng.normal(fit.fitted, sigma, (1000, len(x)))

    def pulls(theta, y):
        return (y - model(x, *theta)) / sigma

    compare(
        f"1000 fits of a {name}, {len(x)} points",
        lambda: lsq.simulate(fit),
        least_squares=lambda: [optimize.least_squares(pulls, theta, args=(y,)) for y in data],
        iminuit=lambda: [minuit(pulls, y, theta) for y in data],
    )


def simulated_histograms(name, shape, limits, theta, method):
    edges = np.linspace(*limits, 21)
    values = next(iter(shape.values()))(edges, *theta)
    p = np.diff(values) if "cdf" in shape else values[1:] + values[:-1]
    fit = lsq.fit_histogram(np.round(400 * p / p.sum()), edges, theta, method=method, **shape)
    counts = rng.multinomial(400, p / p.sum(), 1000).clip(1)
    peers = binned_peers(counts, edges, method, shape, fit.theta)
    compare(f"1000 histograms, {name}, {method}", lambda: lsq.simulate(fit), **peers)


def memory():
    data = lsq.datasets.lecture()
    fit = lsq.fit_polynomial(data.x, data.y, 1, sigma=data.sigma)
    tracemalloc.start()
    runs = lsq.simulate(fit, 10**7)
    peak, results = (
        tracemalloc.get_traced_memory()[1],
        runs.theta.nbytes + runs.errors.nbytes + runs.chi2.nbytes,
    )
    tracemalloc.stop()
    print(f"10⁷ line fits need {peak / results:.3f} × the {results / 1e6:.0f} MB of their results")


def importing():
    def python(code):
        return lambda: subprocess.run([sys.executable, "-c", code], check=True)

    compare(
        "import lsq_teach",
        python("import lsq_teach"),
        **{"numpy and scipy": python("import scipy.linalg, scipy.special")},
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["importing", "fits", "analysis", "simulations", "memory"]:
        globals()[part]()
