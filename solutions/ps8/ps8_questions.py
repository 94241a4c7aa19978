"""Problem set 8: peaks, intervals and error budgets."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.special import ndtr, xlogy

from lsq_teach.checks import Data, Function, Mistake, Number, Share, Stream, Written, mistakes
from lsq_teach.checks.helpers import apart, attempts, diagonal, gls

Array = NDArray[Any]

# Mistakes that turn up in more than one of this set's questions.
ROOT_S = Mistake(
    "√S taken as the error of a yield",
    "That is the fluctuation of the signal alone. The background under it fluctuates too.",
    "8.2",
)
BACKGROUND_KNOWN = Mistake(
    "the background was taken as exactly known",
    "It is estimated from data, so its error is a part of the error of the result.",
    "8.2",
)
ROOT_Y = Mistake(
    "error bars of √y on small counts",
    "That is MLS: counts that fell low get too much weight, and drag the curve down. Use ML.",
    "5.4",
)
PER_BIN = Mistake(
    "entries per bin mixed up with a density",
    "A bin expects the integral of the density, so its width matters. With density=, the library "
    "integrates for you. Your own χ² must do so itself.",
    "8.1",
)
PEARSON = Mistake(
    "LS with a fitted total",
    "A density sets its own total, which LS makes too high. Use ML.",
    "5.4",
)


def _window(
    variance: Callable[[float, float, float], float],
) -> Callable[[float, float, float], tuple[float, float]]:
    return lambda y, side, ratio: (y - side / ratio, np.sqrt(variance(y, side, ratio)))


window_yield = Function(
    trials=lambda d: [(150, 300, 3.0), (90, 25, 0.5), (1240, 2200, 2.5)],
    right=_window(lambda y, side, ratio: y + side / ratio**2),
    mistakes={
        ROOT_S: _window(lambda y, side, ratio: y - side / ratio),
        BACKGROUND_KNOWN: _window(lambda y, side, ratio: y),
        Mistake(
            "the scaled background was treated as a count",
            "Only the count in the side bands is Poisson. Dividing it by a number divides its "
            "variance by the square of that number.",
            "8.2",
        ): _window(lambda y, side, ratio: y + side / ratio),
        Mistake(
            "the side bands' error was not scaled",
            "You subtract only a share of their count, so only that share of its error enters.",
            "8.2",
        ): _window(lambda y, side, ratio: y + side),
        Mistake(
            "the background's fluctuation in the window was left out",
            "The variance of the window's count is S + B, however well you know B.",
            "8.2",
        ): _window(lambda y, side, ratio: y - side / ratio + side / ratio**2),
        mistakes.ERRORS_ADDED: _window(lambda y, side, ratio: (y**0.5 + side**0.5 / ratio) ** 2),
        mistakes.VARIANCE_FOR_ERROR: _window(lambda y, side, ratio: (y + side / ratio**2) ** 2),
    },
    hints=[
        "The background is flat, so the window expects side / ratio entries of it.",
        "Ŝ is one count minus a multiple of another. Each count estimates its own variance.",
    ],
)

# For each method: its χ², and the weights of a linear fit that ends at its minimum when repeated.
METHODS: dict[str, tuple[Callable[..., Array], Callable[..., Array]]] = {
    "ml": (lambda y, lam: 2 * (xlogy(y, y / lam) - y + lam), lambda y, lam: 1 / lam),
    "ls": (lambda y, lam: (y - lam) ** 2 / lam, lambda y, lam: (y + lam) / lam**2),
    "mls": (lambda y, lam: (y - lam) ** 2 / y, lambda y, lam: np.ones_like(lam) / y),
    "plain": (lambda y, lam: (y - lam) ** 2, lambda y, lam: np.ones_like(lam)),
}


def _chi2(y: Array, expected: Array, method: str = "ml") -> Any:
    return METHODS[method][0](y, expected).sum(axis=-1)


def _on_a_level(y: Array, shape: Array, method: str = "ml") -> tuple[Array, Array, Array]:
    """S, b and λ in the fit of λ = S shape + b. Each row of `shape` is fitted separately."""
    expected = np.broadcast_to(y, shape.shape)
    for _ in range(12 if method in ("ml", "ls") else 1):
        w = METHODS[method][1](y, expected)
        w = w / w.sum(axis=-1, keepdims=True)
        mean = np.sum(w * shape, axis=-1, keepdims=True)
        centred = shape - mean
        S = ((w * centred) @ y / np.sum(w * centred**2, axis=-1))[..., None]
        b = (w @ y)[..., None] - S * mean
        expected = np.maximum(S * shape + b, 0.2)  # a fit that far off is of no interest
    return S[..., 0], b[..., 0], expected


def _bell(peak: Data) -> Array:
    return np.diff(ndtr((peak.edges - peak.position) / peak.width))


def _bell_at_centres(peak: Data) -> Array:
    """Height times width, which is fair in bins this narrow."""
    z = (peak.edges - peak.position) / peak.width
    return np.exp(-((z[1:] + z[:-1]) ** 2) / 8) * np.diff(z) / np.sqrt(2 * np.pi)


def _yield(
    peak: Data, method: str = "ml", curvature: str = "observed", bell: Callable = _bell
) -> Array:
    """Ŝ and its error. Programs differ in whether the curvature is that of y or of λ."""
    y, A = peak.counts, np.column_stack([bell(peak), np.ones_like(peak.counts)])
    S, _, expected = _on_a_level(y, A[:, 0], method)
    weights = {"ml": y / expected**2, "ls": y**2 / expected**3, "mls": 1 / y}[method]
    weights = 1 / expected if curvature == "expected" else weights
    return np.array([S, np.linalg.inv(A.T * weights @ A)[0, 0] ** 0.5])


def _yield_alone(peak: Data) -> Array:
    S, _, expected = _on_a_level(peak.counts, _bell(peak))
    return np.array([S, np.sum(_bell(peak) ** 2 * peak.counts / expected**2) ** -0.5])


def _significance(
    peak: Data, method: str = "ml", refitted: bool = True, bell: Callable = _bell
) -> float:
    y = peak.counts
    _, b, expected = _on_a_level(y, bell(peak), method)
    levels = {"ml": y.mean(), "ls": np.mean(y**2) ** 0.5, "mls": 1 / np.mean(1 / y)}
    level = np.full_like(y, levels[method] if refitted else b)
    return np.sqrt(_chi2(y, level, method) - _chi2(y, expected, method))


def _over_root_b(peak: Data, reach: float) -> float:
    """Ŝ/√B, with B counted over this range of energy."""
    S, b, _ = _on_a_level(peak.counts, _bell(peak))
    return S / np.sqrt(b * reach / np.diff(peak.edges)[0])


def _peak(stream: Stream, d: Data) -> dict:
    """A modest peak, for which each shortcut gives another yield and another significance."""
    edges = np.linspace(640, 680, 21)
    position, width = stream.number("position", 657, 663, 1), stream.number("width", 3.4, 4, 1)
    known = {"edges": edges, "position": position, "width": width}
    S, B = stream.number("signal", 55, 70, 0), stream.number("background", 110, 140, 0)
    expected = S * _bell(Data(**known)) + B / 20
    for attempt in attempts():
        counts = stream.histogram(f"peak {attempt}", round(S + B), expected)
        peak = Data(counts=counts, **known)
        if counts.min() == 0:
            continue
        right, significance = _yield(peak), _significance(peak)
        if not 3.5 < significance < 6 or significance < 1.06 * right[0] / right[1]:
            continue
        fair = right[0], _yield(peak, bell=_bell_at_centres)[0]
        biased = _yield(peak, "ls")[0], _yield(peak, "mls")[0]
        if abs(np.divide.outer(biased, fair) - 1).min() < 0.015:
            continue
        others = [_significance(peak, "ls"), _significance(peak, "mls")]
        others += [_over_root_b(peak, reach) for reach in (40, 4 * width, 6 * width)]
        if all(apart([significance, other], 0.1) for other in others):
            break
    return {"peak": peak}


peak_yield = Number(
    data=_peak,
    right=lambda d: _yield(d.peak),
    also=[
        lambda d: _yield(d.peak, curvature="expected"),
        lambda d: _yield(d.peak, bell=_bell_at_centres),
    ],
    within=["0.5%", "2%"],
    mistakes={
        ROOT_S: lambda d: _yield(d.peak)[0] ** np.array([1, 0.5]),
        BACKGROUND_KNOWN: lambda d: _yield_alone(d.peak),
        ROOT_Y: lambda d: _yield(d.peak, "mls"),
        PEARSON: lambda d: _yield(d.peak, "ls"),
        PER_BIN: [lambda d: _yield(d.peak) * 2, lambda d: _yield(d.peak) / 2],
        Mistake(
            "the height of the peak in place of its area",
            "S is a number of entries only if the shape that it multiplies has an area of 1.",
            "8.1",
        ): lambda d: _yield(d.peak) / (d.peak.width * np.sqrt(2 * np.pi)),
    },
    hints=[
        "Write density(E, S, b) as S times a Gaussian pdf, plus b. The position and the width "
        "are not parameters.",
        "Pass it to fit_histogram as density=. The answer is in theta[0] and errors[0].",
    ],
    points=2,
)

significance = Number(
    right=lambda d: _significance(d.peak),
    also=[lambda d: _significance(d.peak, bell=_bell_at_centres)],
    within=0.02,
    mistakes={
        Mistake(
            "the yield divided by its error",
            "That error includes the signal's own fluctuation, which is absent if there is no "
            "signal. Compare the χ² of two fits.",
            "8.3",
        ): lambda d: np.divide(*_yield(d.peak)),
        Mistake(
            "S/√B as the significance",
            "That depends on the range in which you count B, and treats B as known. Compare the "
            "χ² of two fits.",
            "8.3",
        ): [
            lambda d: _over_root_b(d.peak, 40),
            lambda d: _over_root_b(d.peak, 4 * d.peak.width),
            lambda d: _over_root_b(d.peak, 6 * d.peak.width),
        ],
        Mistake(
            "the background was not refitted without the peak",
            "If there is no signal, the background must explain every entry, so it is higher.",
            "8.3",
        ): lambda d: _significance(d.peak, refitted=False),
        Mistake(
            "the rise of χ² in place of its root",
            "A rise of 9 is three standard deviations.",
            "8.3",
        ): lambda d: _significance(d.peak) ** 2,
        mistakes.FACTOR_TWO: [
            lambda d: _significance(d.peak) / np.sqrt(2),
            lambda d: _significance(d.peak) * np.sqrt(2),
        ],
        ROOT_Y: lambda d: _significance(d.peak, "mls"),
        PEARSON: lambda d: _significance(d.peak, "ls"),
    },
    hints=[
        "Fit the same histogram again, with the background alone.",
        "The best flat background is simply the mean count. Take the root of the difference of "
        "the two χ².",
    ],
)

MUON_EDGES, MUON_BIN = np.linspace(0.5, 10.5, 41, retstep=True)
TRIED = np.geomspace(1, 5, 17)  # χ² is worked out at these lifetimes,
LIFETIMES = np.geomspace(1, 5, 4001)  # and interpolated to these


def _decays(tau: Array | float) -> Array:
    """The integral of exp(−t/τ) over each bin, with a row for each τ."""
    tau = np.asarray(tau)[..., None]
    return -tau * np.diff(np.exp(-MUON_EDGES / tau))


def _rise(chi2: Array) -> Array:
    smooth = CubicSpline(np.log(TRIED), chi2)(np.log(LIFETIMES))
    return smooth - smooth.min()


@lru_cache(maxsize=8)
def _profile(counts: tuple[float, ...], method: str = "ml") -> Array:
    y = np.array(counts)
    return _rise(_chi2(y, _on_a_level(y, _decays(TRIED), method)[2], method))


def _lifetime(y: Array, method: str = "ml") -> float:
    return LIFETIMES[_profile(tuple(y), method).argmin()]


def _decay_fit(y: Array, method: str = "ml") -> Array:
    """τ̂, and the background in entries per µs."""
    tau = _lifetime(y, method)
    return np.array([tau, _on_a_level(y, _decays(tau), method)[1] / MUON_BIN])


def _ends(rise: Array, level: float = 4) -> Array:
    return LIFETIMES[rise <= level][[0, -1]]


def _interval(y: Array, level: float = 4) -> Array:
    return _ends(_profile(tuple(y)), level)


def _symmetric(y: Array) -> Array:
    """τ̂ ± twice its error, which is taken from the curvature of the profile at its minimum."""
    rise = _profile(tuple(y))
    near = rise < 0.1
    error = np.polyfit(LIFETIMES[near], rise[near], 2)[0] ** -0.5
    return _lifetime(y) + error * np.array([-2, 2])


def _slice(y: Array) -> Array:
    N, C, _ = _on_a_level(y, _decays(_lifetime(y)))
    return _ends(_rise(_chi2(y, N * _decays(TRIED) + C)))


def _muons(stream: Stream, d: Data) -> dict:
    """No empty bin, so that every method runs, and a lifetime that shows if errors were used."""
    decays = _decays(2.197) / _decays(2.197).sum()
    n, share = round(stream.number("muons", 540, 600, 0)), stream.number("noise", 0.26, 0.3, 2)
    for attempt in attempts():
        y = stream.histogram(f"muons {attempt}", n, (1 - share) * decays + share / len(decays))
        if y.min() == 0 or not 1.95 < _lifetime(y) < 2.5:
            continue
        if apart([_lifetime(y), _lifetime(y, "plain")], fraction=0.02):
            break
    return {"muons": Data(counts=y, edges=MUON_EDGES.copy())}


muon_result = Number(
    data=_muons,
    right=lambda d: _decay_fit(d.muons.counts),
    within=["0.5%", "1%"],
    mistakes={
        ROOT_Y: lambda d: _decay_fit(d.muons.counts, "mls"),
        PEARSON: lambda d: _decay_fit(d.muons.counts, "ls"),
        mistakes.ERRORS_IGNORED: lambda d: _decay_fit(d.muons.counts, "plain"),
        PER_BIN: lambda d: _decay_fit(d.muons.counts) * [1, MUON_BIN],
        Mistake(
            "1/τ in place of τ",
            "Your parameter is the rate of decay. The lifetime is its inverse.",
            "5.1",
        ): lambda d: _decay_fit(d.muons.counts) ** [-1, 1],
    },
    hints=[
        "Look at the counts in the last bins. What do error bars of √y do to counts so small?",
        "The model is already a density, with three parameters. Fit it by ML.",
    ],
)

lifetime_interval = Number(
    right=lambda d: _interval(d.muons.counts),
    within=0.01,
    mistakes={
        Mistake(
            "the estimate ± twice its error",
            "That is the interval only if the profile is a parabola. Draw it, and see.",
            "8.3",
        ): lambda d: _symmetric(d.muons.counts),
        Mistake(
            "the interval for one standard deviation was doubled",
            "The profile grows more lopsided further out. Follow it all the way.",
            "8.3",
        ): lambda d: 2 * _interval(d.muons.counts, 1) - _lifetime(d.muons.counts),
        Mistake(
            "the interval for one standard deviation",
            "The question asks for two. interval takes the rise of χ² as delta_chi2.",
            "8.3",
        ): lambda d: _interval(d.muons.counts, 1),
        Mistake(
            "Δχ² = 2 for two standard deviations",
            "χ² rises as the square of the distance, counted in standard deviations.",
            "8.3",
        ): lambda d: _interval(d.muons.counts, 2),
        mistakes.FACTOR_TWO: lambda d: _interval(d.muons.counts, 8),
        mistakes.OTHER_HELD_FIXED: lambda d: _slice(d.muons.counts),
        Mistake(
            "the distances to the ends of the interval",
            "Give the two lifetimes themselves.",
            "8.3",
        ): [
            lambda d: _interval(d.muons.counts) - _lifetime(d.muons.counts),
            lambda d: abs(_interval(d.muons.counts) - _lifetime(d.muons.counts)),
        ],
    },
    hints=[
        "How far does χ² rise at two standard deviations?",
        "At each trial τ, both N and C must be refitted. A fit's interval method does that.",
    ],
    points=2,
)


def _report(stream: Stream, d: Data) -> dict:
    a, slope = stream.number("a", 0.2, 0.3, 3), stream.number("slope", 16, 20, 1)
    position, width = stream.number("mass", 19, 22, 1), stream.number("mass width", 1.1, 1.5, 2)
    return {"report": Data(a=a, M=position, sigma=width, x0=slope, low=10.0, high=30.0)}


def _signal_share(r: Data, signal: float | None = None, background: float | None = None) -> float:
    """The areas of the two parts are those inside the histogram, unless they are given."""
    signal = signal or r.sigma * np.sqrt(2 * np.pi)
    background = background or r.x0 * (np.exp(-r.low / r.x0) - np.exp(-r.high / r.x0))
    return r.a * signal / (r.a * signal + (1 - r.a) * background)


signal_share = Share(
    data=_report,
    right=lambda d: _signal_share(d.report),
    within=0.001,
    mistakes={
        Mistake(
            "the coefficient taken as the share of the entries",
            "It is that only if the two parts have the same area inside the histogram.",
            "8.4",
        ): lambda d: d.report.a,
        Mistake(
            "the background's area was not taken over the histogram",
            "Only what lies between the first edge and the last was fitted.",
            "8.4",
        ): [
            lambda d: _signal_share(d.report, background=d.report.x0),
            lambda d: _signal_share(
                d.report, background=d.report.x0 * (1 - np.exp(-d.report.high / d.report.x0))
            ),
        ],
        Mistake(
            "one part was taken to have an area of 1",
            "Neither part of this pdf is normalised. Integrate both.",
            "8.4",
        ): [
            lambda d: _signal_share(d.report, signal=1),
            lambda d: _signal_share(d.report, background=1),
        ],
        Mistake(
            "signal over background, not over the total",
            "The share is S / (S + B).",
            "8.4",
        ): lambda d: 1 / (1 / _signal_share(d.report) - 1),
    },
    hints=[
        "The entries of each kind are in proportion to the area of that term, with its "
        "coefficient, between low and high.",
        "The peak lies well inside the range, so its area is σ√(2π). You may also integrate "
        "numerically.",
    ],
)


def _sources(lab: Data) -> list[Array]:
    same_rig = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])
    calibration = same_rig * np.outer(lab.calibration, lab.calibration)
    return [np.diag(lab.stat**2), calibration, np.outer(lab.theory, lab.theory)]


def _quoted(lab: Data, sources: list[Array], weights_from: Array | None = None) -> Array:
    """The average, its statistical error and its systematic error."""
    w = np.linalg.solve(sum(sources) if weights_from is None else weights_from, np.ones(3))
    w /= w.sum()
    return np.array([w @ lab.y, np.sqrt(w @ sources[0] @ w), np.sqrt(w @ sum(sources[1:]) @ w)])


def _budget_mistakes() -> dict[Mistake, list[Callable[[Data], Array]]]:
    def right(lab: Data) -> Array:
        return _quoted(lab, _sources(lab))

    def total(lab: Data) -> float:
        return np.hypot(*right(lab)[1:])

    def refit(lab: Data) -> Array:
        return _quoted(lab, _sources(lab), _sources(lab)[0])

    def by_subtraction(lab: Data) -> Array:
        return np.array(
            [right(lab)[0], refit(lab)[1], np.sqrt(total(lab) ** 2 - refit(lab)[1] ** 2)]
        )

    def added(lab: Data) -> Array:
        stat, *others = _sources(lab)
        parts = [_quoted(lab, [stat, V], stat + sum(others))[2] for V in others]
        return np.append(right(lab)[:2], sum(parts))

    def all_shared(lab: Data) -> Array:
        stat, _, theory = _sources(lab)
        return _quoted(lab, [stat, np.outer(lab.calibration, lab.calibration), theory])

    return {
        Mistake(
            "the statistical error came from a refit",
            "With the statistical errors alone you get other weights, and so the error of another "
            "average. Keep the weights of the full V.",
            "8.6",
        ): [by_subtraction, lambda lab: np.array([right(lab)[0], refit(lab)[1], right(lab)[2]])],
        Mistake(
            "the weights came from the statistical errors alone",
            "The best weights allow for every source. Find them from the sum of the matrices.",
            "8.6",
        ): [refit],
        mistakes.CORRELATIONS_IGNORED: [lambda lab: _quoted(lab, [*map(diagonal, _sources(lab))])],
        Mistake(
            "the calibration was shared by all three",
            "The third measurement has a calibration of its own, so its ρ with the others is 0.",
            "8.6",
        ): [all_shared],
        Mistake(
            "the total error in place of the systematic one",
            "The systematic error holds every source except the statistical one.",
            "8.6",
        ): [lambda lab: np.append(right(lab)[:2], total(lab))],
        mistakes.ERRORS_ADDED: [
            added,
            lambda lab: np.append(right(lab)[:2], total(lab) - right(lab)[1]),
        ],
    }


def _laboratories(stream: Stream, d: Data) -> dict:
    """The measurements with the best statistics have the worst calibration."""

    def errors(name: str, typical: list[float]) -> Array:
        return np.round(typical * stream.uniform(name, 3, 0.9, 1.1), 2)

    stat, calibration = errors("stat", [0.25, 0.35, 0.6]), errors("rig", [0.85, 0.9, 0.3])
    theory = errors("theory", [0.4, 0.4, 0.3])
    offsets = np.array([0.3, 0.7, -0.6]) + stream.uniform("y", 3, -0.2, 0.2)
    y = np.round(stream.number("level", 120, 130, 1) + offsets, 2)
    return {"masses": Data(y=y, stat=stat, calibration=calibration, theory=theory)}


def _on(entry: str, table: dict[Mistake, list]) -> dict[Mistake, list]:
    """Methods that take one entry of the data, as methods that take all of it."""
    return {
        mistake: [lambda d, method=method: method(getattr(d, entry)) for method in methods]
        for mistake, methods in table.items()
    }


mass_result = Number(
    data=_laboratories,
    right=lambda d: _quoted(d.masses, _sources(d.masses)),
    within=0.005,
    mistakes=_on("masses", _budget_mistakes()),
    hints=[
        "Build one 3 × 3 matrix for each source, with the entries ρ sᵢ sⱼ. Their sum is V.",
        "Find the weights once, from V. Each source then contributes the variance wᵀVₖw.",
        "combine takes a dictionary of matrices as cov, and its result has a budget.",
    ],
    points=2,
)

refit_is_too_small = Written(points=2)


def _joint(rates: Data, outside: float | None = 1) -> tuple[Array, Array]:
    """θ̂ and U for (a₁, a₂, b). `outside` multiplies the constraint's error, and None drops it."""
    A = np.column_stack([np.kron(np.eye(2), rates.r[:, None] ** -2.0), np.ones(2 * len(rates.r))])
    y = np.concatenate([rates.first, rates.second])
    sigma = np.concatenate([rates.sigma_first, rates.sigma_second])
    if outside is not None:
        A, y = np.vstack([A, [0, 0, 1]]), np.append(y, rates.b)
        sigma = np.append(sigma, outside * rates.sigma_b)
    return gls(A, y, np.diag(sigma**2))[:2]


def _separate(rates: Data, constrained: bool) -> tuple[Array, Array]:
    """The two strengths, and their variances, from a fit to each source alone."""
    rows = slice(None) if constrained else slice(-1)
    A = np.vstack([np.column_stack([rates.r**-2.0, np.ones_like(rates.r)]), [0, 1]])[rows]
    fits = [
        gls(A, np.append(y, rates.b)[rows], np.diag(np.append(sigma, rates.sigma_b)[rows] ** 2))
        for y, sigma in [(rates.first, rates.sigma_first), (rates.second, rates.sigma_second)]
    ]
    return np.array([fit[0][0] for fit in fits]), np.diag([fit[1][0, 0] for fit in fits])


def _ratio(theta: Array, U: Array, correlated: bool = True) -> Array:
    gradient = np.array([1 / theta[1], -theta[0] / theta[1] ** 2])
    U = U[:2, :2] if correlated else diagonal(U[:2, :2])
    return np.array([theta[0] / theta[1], np.sqrt(gradient @ U @ gradient)])


RATIO_MISTAKES: dict[Mistake, list[Callable[[Data], Array]]] = {
    Mistake(
        "the outside measurement was left out",
        "The run with no source is one more measurement, and its prediction is b itself.",
        "8.7",
    ): [lambda rates: _ratio(*_joint(rates, None))],
    BACKGROUND_KNOWN: [lambda rates: _ratio(*_joint(rates, 1e-5))],
    Mistake(
        "the two data sets were fitted separately",
        "Each fit then has its own b, but there is only one background. Fit everything at once.",
        "8.7",
    ): [
        lambda rates: _ratio(*_separate(rates, True)),
        lambda rates: _ratio(*_separate(rates, False)),
    ],
    mistakes.COVARIANCE_DROPPED: [lambda rates: _ratio(*_joint(rates), correlated=False)],
    Mistake(
        "the second source over the first",
        "The question asks for a₁/a₂.",
        "8.7",
    ): [lambda rates: _ratio(_joint(rates)[0][1::-1], _joint(rates)[1][1::-1, 1::-1])],
}


def _rates(stream: Stream, d: Data) -> dict:
    r, b = np.array([10.0, 11, 12, 14, 16]), stream.number("b", 28, 34, 1)
    strengths = stream.number("a1", 3300, 3900, 0), stream.number("a2", 2100, 2500, 0)
    first, second = (np.round(0.12 * np.sqrt(a / r**2 + b), 2) for a in strengths)
    for attempt in attempts():
        rates = Data(
            r=r,
            first=stream.normal(f"first {attempt}", strengths[0] / r**2 + b, first, 2),
            sigma_first=first,
            second=stream.normal(f"second {attempt}", strengths[1] / r**2 + b, second, 2),
            sigma_second=second,
            b=float(stream.normal(f"b {attempt}", b, 0.8, 2)[0]),
            sigma_b=0.8,
        )
        right = _ratio(*_joint(rates))
        wrong = (method(rates) for methods in RATIO_MISTAKES.values() for method in methods)
        if all(apart([right, other], fraction=0.03) for other in wrong):
            break
    return {"rates": rates}


strength_ratio = Number(
    data=_rates,
    right=lambda d: _ratio(*_joint(d.rates)),
    within=["0.1%", "1%"],
    mistakes=_on("rates", RATIO_MISTAKES),
    hints=[
        "There are 11 measurements and three parameters, a₁, a₂ and b. The model is linear.",
        "The rows of A are (1/r², 0, 1) for the first source, (0, 1/r², 1) for the second, and "
        "(0, 0, 1) for the run with no source.",
        "The two strengths are correlated through b. A fit's derived method allows for that.",
    ],
    points=3,
)
