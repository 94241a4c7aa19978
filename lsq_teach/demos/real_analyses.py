"""The demo of chapter 8."""

import warnings
from collections.abc import Sequence

import numpy as np

from .. import Fit, fit_histogram
from .._numerics.inputs import Array
from .._numerics.table import rounded
from ..style import DATA, FIT, GUIDE, MARK, RIVAL, TRUTH
from .controls import Slider
from .demo import Axes, Demo, Frame, Values
from .parts import key, staircase
from .shapes import Dots, Line, Shape, marker

EDGES = np.arange(70.0, 111)  # GeV
PEAK = 90.0
MOST = 2500  # more events than the sliders ever ask for
READOUTS = ("Ŝ", "√Ŝ", "interval", "significance")
YIELDS = (-50, 250)  # the range of S on show


def _events(seed: int, signal: float, background: float, width: float) -> Array:
    """The masses in one experiment. A larger expectation adds events to the same sample."""
    rng = np.random.default_rng(seed)
    arrivals = rng.exponential(size=(2, MOST)).cumsum(axis=1)  # so that the numbers are Poisson
    peak = PEAK + width * rng.standard_normal(MOST)
    flat = rng.uniform(EDGES[0], EDGES[-1], MOST)
    return np.r_[peak[arrivals[0] < signal], flat[arrivals[1] < background]]


def _fit(counts: Array, width: float, start: Sequence[float]) -> Fit:
    def density(mass: Array, S: Array, B: Array) -> Array:
        bell = np.exp(-(((mass - PEAK) / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
        return S * bell + B / (EDGES[-1] - EDGES[0])

    return fit_histogram(counts, EDGES, start, density=density)


def _distance(fit: Fit, S: Array) -> Array:
    """√(χ² − χ²min) at each S, with B refitted."""
    return np.sqrt(np.maximum(fit.profile([0], S[None]), 0))


class PeakOnBackground(Demo):
    """Fit a peak on a flat background: its significance and its interval depend on both.

    The events are simulated, and the sliders set the truth. The fit, by ML, knows where the peak
    is and how wide. It finds S and B. The significance is the root of the rise of χ² at S = 0,
    with B refitted, and is 0 if Ŝ is negative.

    >>> from lsq_teach import demos
    >>> demos.peak_on_background().readouts
    {'Ŝ': '74 ± 16', '√Ŝ': '8.6', 'interval': '58 to 91', 'significance': '5.0σ'}
    """

    description = (
        "Left: a histogram of masses, with a fitted peak on a flat background. Right: the root of "
        "the rise of χ² against the signal S, which is shaped like a V. It crosses 1 at the ends "
        "of the interval, and its height at S = 0 is the significance."
    )
    widths = (1.3, 1)
    controls = (
        Slider("signal S", 80, 0, 200, 5),
        Slider("background B", 800, 200, 2000, 50),
        Slider("width (GeV)", 2.0, 1.0, 5.0, 0.1),
    )
    random = True

    def background(self, axes: Sequence[Axes]) -> None:
        left, right = axes
        left.set(xlim=EDGES[[0, -1]], ylim=(0, 100), xlabel="mass (GeV)", ylabel="entries per GeV")
        key(left, "fit", FIT)
        key(left, "its background", RIVAL, ls="--", lw=1.5)
        right.set(xlim=YIELDS, ylim=(0, 10), xlabel="signal S", ylabel="√(χ² − χ²ₘᵢₙ)")
        right.set_yticks([0, 1, 3, 5, 10])
        right.hlines([1, 3, 5], *YIELDS, color=GUIDE, ls=":", lw=1)
        right.axvline(0, color=GUIDE, lw=1)
        key(right, "interval", MARK)
        key(right, "significance", RIVAL, marker="o", ms=9, ls="")
        key(right, "true S", TRUTH, lw=1.5)

    def update(self, values: Values) -> Frame:
        S, B, width = values["signal S"], values["background B"], values["width (GeV)"]
        counts = np.histogram(_events(values["seed"], S, B, width), EDGES)[0]
        dots = Dots((EDGES[1:] + EDGES[:-1]) / 2, counts, DATA, 4)
        try:
            return self._analysis(_fit(counts, width, [S, B]), dots, truth=S)
        except ValueError:
            note = "The fit wants a dip that goes below zero entries. Try a new draw."
            return Frame([[dots], []], dict.fromkeys(READOUTS, "undefined"), note)

    def _analysis(self, fit: Fit, dots: Dots, truth: float) -> Frame:
        with warnings.catch_warnings(action="ignore"):  # an open end is shown as infinite
            low, high = fit.interval("S")
        best, error = fit.theta[0], fit.errors[0]
        Z = _distance(fit, np.zeros(1))[0] if best > 0 else 0.0

        texts = [
            rounded(best, error),
            f"{np.sqrt(best):.1f}" if best >= 0 else "undefined",
            f"{low:z.0f} to {high:z.0f}".replace("inf", "∞"),
            f"{Z:.1f}σ",
        ]
        level = Line(EDGES[[0, -1]], fit.theta[1] / len(fit.y), RIVAL, lw=1.5, ls="--")
        left: list[Shape] = [level, Line(*staircase(EDGES, fit.fitted), FIT), dots]
        right = self._profile(fit, [low, high], Z, truth)
        return Frame([left, right], dict(zip(READOUTS, texts)), self._note(best, error, Z))

    def _profile(self, fit: Fit, ends: list[float], Z: float, truth: float) -> list[Shape]:
        best = fit.theta[0]
        first = min(0, ends[0] if np.isfinite(ends[0]) else best)
        last = best + 6 * fit.errors[0]
        grid = np.r_[np.linspace(first, best, 8), np.linspace(best, last, 10)[1:]]
        return [
            Line(truth, [0, 10], TRUTH, lw=1.5),
            Line(grid, _distance(fit, grid), FIT),
            Line(np.repeat(ends, 2), [0, 1, 1, 0], MARK),
            marker(0, Z, RIVAL),
        ]

    def _note(self, best: float, error: float, Z: float) -> str:
        if best <= 0:
            return "Ŝ is negative: the background happened to dip where the peak would be."
        if Z < 2:
            return "The background alone often makes a bump like this."
        ratio = error / np.sqrt(best)
        return f"The error is {ratio:.1f} times √Ŝ: the background under the peak fluctuates too."
