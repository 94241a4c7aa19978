"""Problem set 8, solved rightly and wrongly with numpy, scipy and the library, as students do."""

import numpy as np
import pytest
from harness import IDS, Routes, once, routes_test, slow, student
from iminuit import Minuit
from iminuit.cost import ExtendedBinnedNLL
from scipy import special, stats
from scipy.optimize import brentq, leastsq

import lsq_teach as lsq
from lsq_teach.checks import mistakes

ROOT_S = "√S taken as the error of a yield"
KNOWN = "the background was taken as exactly known"
ROOT_Y = "error bars of √y on small counts"
PEARSON = "LS with a fitted total"
PER_BIN = "entries per bin mixed up with a density"


def window(error):
    return lambda d: lambda y, side, ratio: (y - side / ratio, error(y, side, side / ratio))


RESIDUALS = {
    "ml": lambda y, lam: np.sign(y - lam) * np.sqrt(2 * abs(special.kl_div(y, abs(lam)))),
    "ls": lambda y, lam: (y - lam) / np.sqrt(abs(lam)),
    "mls": lambda y, lam: (y - lam) / np.sqrt(y),
    "plain": lambda y, lam: y - lam,
}


def by_scipy(y, expected, start, method="ml"):
    """θ̂ and χ²min."""

    def residuals(theta):
        return RESIDUALS[method](y, expected(*theta))

    theta = leastsq(residuals, start, ftol=1e-7)[0]
    return theta, np.sum(residuals(theta) ** 2)


def centres(run):
    return (run.edges[1:] + run.edges[:-1]) / 2


@once
def bell(peak):
    return np.diff(special.erf((peak.edges - peak.position) / peak.width / np.sqrt(2))) / 2


@once
def line(peak, method="ml"):
    shape = bell(peak)
    return by_scipy(peak.counts, lambda S, b: S * shape + b, [60, 6], method)


@once
def curvature(peak, method="ml"):
    """Half of the second derivatives of χ², by differences."""
    best = line(peak, method)[0]

    def chi2(step):
        S, b = best + step
        return np.sum(RESIDUALS[method](peak.counts, S * bell(peak) + b) ** 2)

    steps = 0.01 * np.eye(2)
    rises = [[chi2(u + v) - chi2(u - v) - chi2(v - u) + chi2(-u - v) for u in steps] for v in steps]
    return np.array(rises) / (8 * 0.01**2)


def yielded(d, method="ml"):
    error = np.linalg.inv(curvature(d.peak, method))[0, 0] ** 0.5
    return np.array([line(d.peak, method)[0][0], error])


@once
def at_the_centres(peak):
    """The fit with the height at each bin's centre, times its width."""
    z = (centres(peak) - peak.position) / peak.width
    A = np.column_stack([2 * np.exp(-(z**2) / 2) / (peak.width * np.sqrt(2 * np.pi)), np.ones(20)])
    theta, chi2 = by_scipy(peak.counts, lambda *theta: A @ theta, [60, 6])
    error = np.linalg.inv(A.T * peak.counts / (A @ theta) ** 2 @ A)[0, 0] ** 0.5
    return theta[0], error, chi2


def with_expected_curvature(d):
    A, theta = np.column_stack([bell(d.peak), np.ones(20)]), line(d.peak)[0]
    return theta[0], np.linalg.inv(A.T / (A @ theta) @ A)[0, 0] ** 0.5


@once
def library_line(peak, method="ml", normalised=True):
    area = peak.width * np.sqrt(2 * np.pi) if normalised else 1

    def spectrum(E, S, b):
        return S * np.exp(-0.5 * ((E - peak.position) / peak.width) ** 2) / area + b

    return lsq.fit_histogram(peak.counts, peak.edges, [50, 3], density=spectrum, method=method)


def first(fit):
    return fit.theta[0], fit.errors[0]


def by_minuit(run, cumulative, **start):
    minuit = Minuit(ExtendedBinnedNLL(run.counts, run.edges, cumulative), **start)
    return minuit.migrad().hesse()


def minuit_line(d):
    def cumulative(E, S, b):
        return S * stats.norm.cdf(E, d.peak.position, d.peak.width) + b * E

    minuit = by_minuit(d.peak, cumulative, S=60, b=3)
    return minuit.values["S"], minuit.errors["S"]


@once
def rise_to_flat(d, method="ml"):
    flat = by_scipy(d.peak.counts, lambda b: b, [9.0], method)[1]
    return flat - line(d.peak, method)[1]


def over_root_b(bins):
    return lambda d: line(d.peak)[0][0] / np.sqrt(line(d.peak)[0][1] * bins(d.peak))


def not_refitted(d):
    (_, b), least = line(d.peak)
    return np.sqrt(2 * special.kl_div(d.peak.counts, b).sum() - least)


def decays(t, N, tau, C):
    return N * np.exp(-t / tau) + C


@once
def decay(run, method="ml"):
    """The density at the centres: in equal bins, that changes only N."""
    t = centres(run)
    return by_scipy(run.counts, lambda *theta: 0.25 * decays(t, *theta), [250, 2.2, 16], method)


@once
def library_decay(run):
    return lsq.fit_histogram(run.counts, run.edges, [200, 2, 15], density=decays)


def minuit_decay(d):
    def cumulative(t, N, tau, C):
        return C * t - N * tau * np.exp(-t / tau)

    return by_minuit(d.muons, cumulative, N=250, tau=2.2, C=16)


def minos(d):
    minuit = minuit_decay(d).minos("tau", cl=2)
    return minuit.values["tau"] + np.array(
        [minuit.merrors["tau"].lower, minuit.merrors["tau"].upper]
    )


@once
def profile(run):
    """The signed root of the rise of χ², as a function from that root to τ."""
    (N, best, C), least = decay(run)
    taus, t = best * np.array([0.68, 0.82, 1.22, 1.5]), centres(run)
    roots = []
    for tau in taus:
        shape = np.exp(-t / tau)
        chi2 = by_scipy(run.counts, lambda N, C, s=shape: N * s + C, [N / 4, C / 4])[1]
        roots.append(np.sign(tau - best) * np.sqrt(chi2 - least))
    return np.polynomial.Polynomial.fit([*roots, 0], np.log([*taus, best]), 4)


def ends(level):
    return lambda d: np.exp(profile(d.muons)(np.sqrt(level) * np.array([-1, 1])))


def tau_of(d):
    return decay(d.muons)[0][1]


def sliced(d):
    (N, best, C), least = decay(d.muons)
    y, edges = d.muons.counts, d.muons.edges

    def above(tau):
        expected = N * tau * -np.diff(np.exp(-edges / tau)) + C / 4
        return 2 * special.kl_div(y, expected).sum() - least - 4

    return brentq(above, 1, best, xtol=1e-4), brentq(above, best, 5, xtol=1e-4)


def share(low=None, high=None, peak_area=None, flat_area=None):
    def route(d):
        r = d.report
        x = np.linspace(r.low if low is None else low, high or r.high, 2001)
        x, step = (x[1:] + x[:-1]) / 2, x[1] - x[0]
        signal = r.a * (peak_area or step * np.exp(-((x - r.M) ** 2) / (2 * r.sigma**2)).sum())
        return signal / (signal + (1 - r.a) * (flat_area or step * np.exp(-x / r.x0).sum()))

    return route


@once
def average(lab, rig=(0, 0, 1), theory=(0, 0, 0)):
    """Measurements with the same entry in `rig` or `theory` share that error."""
    sources = {
        "stat": np.diag(lab.stat**2),
        "rig": np.equal.outer(rig, rig) * np.outer(lab.calibration, lab.calibration),
        "theory": np.equal.outer(theory, theory) * np.outer(lab.theory, lab.theory),
    }
    fit = lsq.combine(lab.y, cov=sources)
    return fit, *(errors[0] for errors in fit.budget.values())


def quoted(d, **options):
    fit, stat, rig, theory = average(d.masses, **options)
    return fit.value, stat, np.hypot(rig, theory)


def by_weights(lab, w):
    """A shared error moves the average by the weighted sum of what it does to each."""
    shifts = w[:2] @ lab.calibration[:2], w[2] * lab.calibration[2], w @ lab.theory
    return w @ lab.y, np.linalg.norm(w * lab.stat), np.linalg.norm(shifts)


def with_nuisance_parameters(d):
    lab = d.masses
    effects = [lab.calibration * [1, 1, 0], lab.calibration * [0, 0, 1], lab.theory]
    A = np.vstack([np.column_stack([np.ones(3), *effects]) / lab.stat[:, None], np.eye(4)[1:]])
    return by_weights(lab, np.linalg.pinv(A)[0, :3] / lab.stat)


def refit(d):
    return by_weights(d.masses, d.masses.stat**-2 / np.sum(d.masses.stat**-2))


def total(d):
    return average(d.masses)[0].error


@once
def rates_fit(rates, use=(0, 1), outside=True, fixed=False):
    """The strengths of the sources in `use`, and their covariance."""
    ys, sigmas = (rates.first, rates.second), (rates.sigma_first, rates.sigma_second)

    def pulls(theta):
        b = rates.b if fixed else theta[-1]
        parts = [(ys[j] - a / rates.r**2 - b) / sigmas[j] for j, a in zip(use, theta)]
        return np.concatenate([*parts, [outside * (rates.b - theta[-1]) / rates.sigma_b]])

    theta, U, *_ = leastsq(pulls, [3000.0] * len(use) + [30.0], full_output=True)
    return theta[:-1], U[:-1, :-1]


def ratio(a, U):
    relative = U / np.outer(a, a)
    return a[0] / a[1], a[0] / a[1] * np.sqrt(np.trace(relative) - 2 * relative[0, 1])


def separately(outside):
    def route(d):
        fits = [rates_fit(d.rates, (j,), outside) for j in (0, 1)]
        return ratio(np.array([a[0] for a, _ in fits]), np.diag([U[0, 0] for _, U in fits]))

    return route


def with_the_background_in_v(d):
    rates = d.rates
    A = np.kron(np.eye(2), 1 / rates.r[:, None] ** 2)
    V = np.diag(np.r_[rates.sigma_first, rates.sigma_second] ** 2) + rates.sigma_b**2
    fit = lsq.fit_linear(A, np.r_[rates.first, rates.second] - rates.b, cov=V)
    return fit.derived(lambda a1, a2: a1 / a2)


ROUTES = {
    "window_yield": Routes(
        valid={"in quadrature": window(lambda y, side, B: np.hypot(y**0.5, B / side**0.5))},
        named={
            ROOT_S: window(lambda y, side, B: np.sqrt(y - B)),
            KNOWN: window(lambda y, side, B: np.sqrt(y)),
            "the scaled background was treated as a count": window(lambda y, _, B: (y + B) ** 0.5),
            "the side bands' error was not scaled": window(lambda y, side, B: (y + side) ** 0.5),
            "the background's fluctuation in the window was left out": window(
                lambda y, side, B: np.sqrt(y - B + B**2 / side)
            ),
            mistakes.ERRORS_ADDED: window(lambda y, side, B: y**0.5 + B / side**0.5),
            mistakes.VARIANCE_FOR_ERROR: window(lambda y, side, B: y + B**2 / side),
        },
        wrong={
            "variances subtracted": window(lambda y, side, B: np.sqrt(abs(y - B**2 / side))),
            "multiplied by the ratio": lambda d: lambda y, k, r: (y - k * r, (y + k * r**2) ** 0.5),
        },
        ids=1,
    ),
    "peak_yield": Routes(
        valid={
            "scipy": yielded,
            "the bins' centres": lambda d: at_the_centres(d.peak)[:2],
            "the expected curvature": with_expected_curvature,
            "the library": slow(lambda d: first(library_line(d.peak))),
            "half of the interval": slow(
                lambda d: (yielded(d)[0], np.ptp(library_line(d.peak).interval("S")) / 2), 10
            ),
            "iminuit": slow(minuit_line, 5),
        },
        named={
            ROOT_S: lambda d: (yielded(d)[0], yielded(d)[0] ** 0.5),
            KNOWN: lambda d: (yielded(d)[0], curvature(d.peak)[0, 0] ** -0.5),
            ROOT_Y: [
                lambda d: yielded(d, "mls"),
                slow(lambda d: first(library_line(d.peak, "mls")), 5),
            ],
            PEARSON: [
                lambda d: yielded(d, "ls"),
                slow(lambda d: first(library_line(d.peak, "ls")), 5),
            ],
            PER_BIN: [lambda d: 2 * yielded(d), lambda d: yielded(d) / 2],
            "the height of the peak in place of its area": slow(
                lambda d: first(library_line(d.peak, normalised=False)), 5
            ),
        },
        wrong={"every entry": lambda d: (d.peak.counts.sum(), d.peak.counts.sum() ** 0.5)},
    ),
    "significance": Routes(
        valid={
            "two fits": lambda d: np.sqrt(rise_to_flat(d)),
            "the bins' centres": lambda d: np.sqrt(
                rise_to_flat(d) + line(d.peak)[1] - at_the_centres(d.peak)[2]
            ),
            "the library": slow(
                lambda d: library_line(d.peak).profile([0], np.zeros((1, 1)))[0] ** 0.5, 5
            ),
        },
        named={
            "the yield divided by its error": lambda d: np.divide(*yielded(d)),
            "S/√B as the significance": [
                over_root_b(lambda peak: 20),
                over_root_b(lambda peak: 2 * peak.width),
                over_root_b(lambda peak: 3 * peak.width),
            ],
            "the background was not refitted without the peak": not_refitted,
            "the rise of χ² in place of its root": rise_to_flat,
            mistakes.FACTOR_TWO: lambda d: np.sqrt(rise_to_flat(d) / 2),
            ROOT_Y: lambda d: np.sqrt(rise_to_flat(d, "mls")),
            PEARSON: lambda d: np.sqrt(rise_to_flat(d, "ls")),
        },
        wrong={
            "the whole χ² of the background": lambda d: np.sqrt(rise_to_flat(d) + line(d.peak)[1]),
            "the root of S": lambda d: np.sqrt(yielded(d)[0]),
        },
    ),
    "muon_result": Routes(
        valid={
            "scipy": lambda d: decay(d.muons)[0][1:],
            "the library": slow(lambda d: library_decay(d.muons).theta[1:]),
            "iminuit": slow(lambda d: minuit_decay(d).values[1:], 5),
        },
        named={
            ROOT_Y: lambda d: decay(d.muons, "mls")[0][1:],
            PEARSON: lambda d: decay(d.muons, "ls")[0][1:],
            mistakes.ERRORS_IGNORED: lambda d: decay(d.muons, "plain")[0][1:],
            PER_BIN: lambda d: decay(d.muons)[0][1:] / [1, 4],
            "1/τ in place of τ": lambda d: (1 / tau_of(d), decay(d.muons)[0][2]),
        },
        wrong={
            "the last bins as background": lambda d: (tau_of(d), d.muons.counts[-20:].sum() / 5)
        },
    ),
    "lifetime_interval": Routes(
        valid={
            "a scan": ends(4),
            "the library": slow(lambda d: library_decay(d.muons).interval("tau", delta_chi2=4), 10),
            "MINOS": slow(minos, 3),
        },
        named={
            "the estimate ± twice its error": slow(
                lambda d: tau_of(d) + library_decay(d.muons).errors[1] * np.array([-2, 2])
            ),
            "the interval for one standard deviation was doubled": (
                lambda d: tau_of(d) + 2 * (ends(1)(d) - tau_of(d))
            ),
            "the interval for one standard deviation": ends(1),
            "Δχ² = 2 for two standard deviations": ends(2),
            mistakes.FACTOR_TWO: ends(8),
            mistakes.OTHER_HELD_FIXED: sliced,
            "the distances to the ends of the interval": lambda d: ends(4)(d) - tau_of(d),
        },
        wrong={"the level for two parameters": ends(6.18)},
    ),
    "signal_share": Routes(
        valid={"a sum": share()},
        named={
            "the coefficient taken as the share of the entries": lambda d: d.report.a,
            "the background's area was not taken over the histogram": [share(0, 400), share(0)],
            "one part was taken to have an area of 1": [share(peak_area=1), share(flat_area=1)],
            "signal over background, not over the total": lambda d: share()(d) / (1 - share()(d)),
        },
        wrong={"no upper edge": share(high=400)},
    ),
    "mass_result": Routes(
        valid={"the library": quoted, "nuisance parameters": with_nuisance_parameters},
        named={
            "the statistical error came from a refit": [
                lambda d: (quoted(d)[0], refit(d)[1], quoted(d)[2]),
                lambda d: (quoted(d)[0], refit(d)[1], np.sqrt(total(d) ** 2 - refit(d)[1] ** 2)),
            ],
            "the weights came from the statistical errors alone": refit,
            mistakes.CORRELATIONS_IGNORED: lambda d: quoted(d, rig=(0, 1, 2), theory=(0, 1, 2)),
            "the calibration was shared by all three": lambda d: quoted(d, rig=(0, 0, 0)),
            "the total error in place of the systematic one": lambda d: (*quoted(d)[:2], total(d)),
            mistakes.ERRORS_ADDED: [
                lambda d: (*quoted(d)[:2], sum(average(d.masses)[2:])),
                lambda d: (*quoted(d)[:2], total(d) - quoted(d)[1]),
            ],
        },
        wrong={
            "separate calibrations": lambda d: quoted(d, rig=(0, 1, 2)),
            "separate theories": lambda d: quoted(d, theory=(0, 1, 2)),
            "a plain mean": lambda d: by_weights(d.masses, np.ones(3) / 3),
        },
    ),
    "strength_ratio": Routes(
        valid={
            "one χ²": lambda d: ratio(*rates_fit(d.rates)),
            "the background's error in V": with_the_background_in_v,
        },
        named={
            "the outside measurement was left out": lambda d: ratio(
                *rates_fit(d.rates, outside=False)
            ),
            KNOWN: lambda d: ratio(*rates_fit(d.rates, fixed=True)),
            "the two data sets were fitted separately": [separately(True), separately(False)],
            mistakes.COVARIANCE_DROPPED: lambda d: ratio(
                rates_fit(d.rates)[0], rates_fit(d.rates)[1] * np.eye(2)
            ),
            "the second source over the first": lambda d: ratio(*rates_fit(d.rates, (1, 0))),
        },
    ),
}

test_routes = routes_test("ps8", ROUTES)


def test_a_refit_is_too_small_unless_the_weights_stay():
    """The written question."""
    for student_id in IDS[:20]:
        d = student("ps8", student_id).data
        stat = np.diag(d.masses.stat**2)
        assert refit(d)[1] < quoted(d)[1]
        for syst in np.full((3, 3), 0.5), 3 * stat:
            budget = lsq.combine(d.masses.y, cov={"stat": stat, "syst": syst}).budget
            assert budget["stat"][0] == pytest.approx(refit(d)[1])
