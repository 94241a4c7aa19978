"""Problem set 5: binned data."""

from collections.abc import Callable
from itertools import count
from types import SimpleNamespace

import numpy as np
from scipy.special import chdtrc, gammaln, xlogy

from .. import datasets
from .._numerics.inputs import Array
from .mistakes import CDF_FOR_P, FACTOR_TWO, Mistake
from .questions import Data, Function, Number, Question, Share
from .stream import Stream

CENTRE_DENSITY = Mistake(
    "the density at the bin centre",
    "Height at the centre times width is close to the integral only in a narrow bin. Take the "
    "difference of the cdf between the edges.",
    "5.1",
)
CENTRE_RESCALED = Mistake(
    "the density at the bin centre, rescaled to the total",
    "Rescaling repairs the total, but wide bins still get the wrong share of it. Take the "
    "difference of the cdf between the edges.",
    "5.1",
)
RANGE_IGNORED = Mistake(
    "the pdf was not normalised over the histogram",
    "n counts only the entries inside the histogram, so the pᵢ of its bins must add up to 1.",
    "5.1",
)
SHARES_FOR_COUNTS = Mistake(
    "probabilities in place of counts",
    "These are the chances pᵢ for one entry. A bin expects its share of all n entries.",
    "5.1",
)
RATE_FOR_LIFETIME = Mistake(
    "the rate in place of the lifetime",
    "The chapter fits the rate θ. Here the parameter is the lifetime, τ = 1/θ.",
    "5.1",
)
SWAPPED = Mistake(
    "LS and MLS swapped",
    "LS takes each variance from the model, σ² = λ. MLS takes it from the data, σ² = y.",
    "5.2",
)
ROOT_FOR_VARIANCE = Mistake(
    "the error of a count in place of its variance",
    "χ² divides by the variance. For a count that is λ (or y), not its square root.",
    "5.2",
)
VARIANCE_SQUARED = Mistake(
    "the variance was squared",
    "λ (or y) is already the variance σ² of a count, so the denominator needs no square.",
    "5.2",
)
ML_FOR_LS = Mistake(
    "an ML fit in place of LS",
    'fit_histogram maximises the likelihood unless you pass method="ls".',
    "5.3",
)
TOTALS_OMITTED = Mistake(
    "the terms λ − y were left out",
    "They cancel in the sum only when the model's total equals the number of entries.",
    "5.3",
)
NDF_IGNORES_TOTAL = Mistake(
    "ndf = N − m for a histogram",
    "Taking n from the data forces the residuals to add up to 0, which costs one more degree "
    "of freedom.",
    "5.3",
)
NORMALISATION_FITTED = Mistake(
    "the normalisation was fitted",
    "A total fitted by LS or MLS is biased. Use the number of entries that the histogram holds.",
    "5.4",
)
SHIFT_REVERSED = Mistake(
    "the bias was applied again, not removed",
    "The identities give ν̂ from n. You have ν̂, so solve them for n.",
    "5.4",
)
EMPTY_DROPPED = Mistake(
    "empty bins dropped",
    "An empty bin is a measurement: it says that λ is small there. ML needs no special "
    "treatment for it, so keep every bin.",
    "5.5",
)
MLS_WITHOUT_EMPTY = Mistake(
    "MLS on the bins that are not empty",
    "That discards the lowest counts and gives too much weight to the other low ones. Use a "
    "method that is defined for every bin.",
    "5.5",
)
ONLY_TOTAL_FIXED = Mistake(
    "the total was fixed, but the fit is still MLS without the empty bins",
    "Taking n from the data is right, but it does not bring the empty bins back, and low counts "
    "still get too much weight.",
    "5.5",
)
EMPTY_PATCHED = Mistake(
    "an error of 1 for each empty bin",
    "That lets MLS run, but low counts still get too much weight and drag the curve down.",
    "5.5",
)
LS_WHEN_SPARSE = Mistake(
    "LS on a sparse histogram",
    "LS is defined here, but a stray entry where λ is small drags the curve up. With so few "
    "entries in a bin, use the Poisson likelihood itself.",
    "5.5",
)
SHARE_OF_BINS = Mistake(
    "the share of empty bins",
    "One empty bin spoils a whole fit. Count the histograms that have any, not the bins.",
    "5.5",
)
LAST_BIN_ONLY = Mistake(
    "only the last bin was examined",
    "It is the likeliest to be empty, but any empty bin leaves MLS undefined.",
    "5.5",
)
SHARE_DEFINED = Mistake(
    "the share of fits that are defined",
    "You counted the histograms with no empty bin. The question asks for the others.",
    "5.5",
)
HIDDEN_BIN_USED = Mistake(
    "the hidden bin was used in the fit",
    "A prediction must not use the number that it predicts. Fit k ≥ 1 alone.",
    "5.6",
)
VISIBLE_FOR_ALL = Mistake(
    "the visible intervals taken for all of them",
    "The entries that you fitted are only the fraction P(k ≥ 1) of all the intervals.",
    "5.1",
)

Shape = Callable[[Array, Array | float], Array]
Statistic = Callable[[Array, Array], Array]


# These take the bins along the last axis, so that a column of parameters is tried at once.
def _unit_sum(p: Array) -> Array:
    return p / p.sum(axis=-1, keepdims=True)


def _integrals(edges: Array, tau: Array | float) -> Array:
    return -np.diff(np.exp(-edges / tau))


def _shares(edges: Array, tau: Array | float) -> Array:
    return _unit_sum(_integrals(edges, tau))


def _centres(edges: Array, tau: Array | float) -> Array:
    """Density at the centre times width, for the pdf normalised over the histogram."""
    areas = np.exp(-(edges[1:] + edges[:-1]) / (2 * tau)) / tau * np.diff(edges)
    return areas / _integrals(edges, tau).sum(axis=-1, keepdims=True)


def _centres_rescaled(edges: Array, tau: Array | float) -> Array:
    return _unit_sum(_centres(edges, tau))


def _ls(y: Array, expected: Array) -> Array:
    return np.sum((y - expected) ** 2 / expected, axis=-1)


def _mls(y: Array, expected: Array) -> Array:
    """An empty bin gets a variance of 1."""
    return np.sum((y - expected) ** 2 / np.maximum(y, 1), axis=-1)


def _ml(y: Array, expected: Array) -> Array:
    return 2 * np.sum(xlogy(y, y / expected) - y + expected, axis=-1)


def _without_empty(statistic: Statistic) -> Statistic:
    return lambda y, expected: statistic(y[y > 0], expected[..., y > 0])


def _ls_free(y: Array, expected: Array) -> Array:
    """LS at the best normalisation."""
    scale = np.sqrt(np.sum(y**2 / expected, axis=-1) / expected.sum(axis=-1))
    return _ls(y, scale[..., None] * expected)


def _mls_free(y: Array, expected: Array) -> Array:
    """MLS at the best normalisation."""
    weighted = expected / np.maximum(y, 1)
    scale = np.sum(weighted * y, axis=-1) / np.sum(weighted * expected, axis=-1)
    return _mls(y, scale[..., None] * expected)


def _scan(y: Array, edges: np.ndarray, statistic: Statistic, shape: Shape) -> tuple[float, float]:
    """The best parameter between 0.3 and 30, and χ² there, from ever finer grids."""
    best, reach = 3.0, np.log(10)
    for _ in range(4):
        grid = best * np.exp(reach * np.linspace(-1, 1, 41))
        chi2 = statistic(y, y.sum() * shape(edges, grid[:, None]))
        best, reach = grid[chi2.argmin()], reach / 20
    return float(best), float(chi2.min())


def _report(run: Data, statistic: Statistic = _ls, shape: Shape = _shares, lost: int = 2) -> Array:
    """τ̂, χ²min and P, for N − `lost` degrees of freedom."""
    tau, chi2 = _scan(run.counts, run.edges, statistic, shape)
    return np.array([tau, chi2, chdtrc(len(run.counts) - lost, chi2)])


def _lifetime(run: Data, statistic: Statistic) -> float:
    return _scan(run.counts, run.edges, statistic, _shares)[0]


def _separated(answers: list[Array] | list[float], gap: float) -> bool:
    """Whether every two answers differ by more than `gap`, in at least one entry."""
    rows = np.reshape(answers, (len(answers), -1))
    distances = abs(rows[:, None] - rows).max(axis=-1)
    return bool(distances[np.triu_indices(len(rows), 1)].min() > gap)


def _full_histogram(stream: Stream) -> Data:
    """Well-filled bins of unequal width, with an unremarkable P, on which methods disagree."""
    edges = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, 10])
    tau, n = stream.number("tau", 2, 2.6, 2), round(stream.number("n", 350, 500, 0))
    for attempt in count():
        counts = stream.histogram(f"full {attempt}", n, _shares(edges, tau))
        run = SimpleNamespace(counts=counts, edges=edges)
        right = _report(run)
        if counts.min() < 10 or not 0.05 < right[2] < 0.42:
            continue
        others = [_report(run, statistic) for statistic in (_mls, _ml, _ls_free)]
        others += [_report(run, shape=shape) for shape in (_centres, _centres_rescaled)]
        if _separated([right, *others], 0.01):
            break
    return run


def _sparse_histogram(stream: Stream) -> Data:
    """Several empty bins, and a different lifetime from each way of treating them."""
    edges, tau = np.linspace(0, 10, 26), stream.number("sparse tau", 2.2, 2.8, 2)
    statistics = [_ml, _ls, _mls_free, *map(_without_empty, (_ml, _mls, _mls_free))]
    for attempt in count():
        counts = stream.histogram(f"sparse {attempt}", 70, _shares(edges, tau))
        run = SimpleNamespace(counts=counts, edges=edges)
        if np.sum(counts == 0) < 5:
            continue
        logs = np.log([_lifetime(run, statistic) for statistic in statistics])
        typical = abs(logs[0] - np.log(tau)) < 0.2 and logs.max() < np.log(8)
        if typical and _separated(list(logs), 0.02):
            break
    return run


def _two_reports(stream: Stream) -> Data:
    """What an LS and an MLS fit with ν free would report for two nearly equal samples."""
    n = round(stream.number("left n", 560, 640, 0))
    excess = stream.number("right excess", -15, 15, 0)
    ls, mls = stream.number("left chi2", 38, 58, 1), stream.number("right chi2", 40, 62, 1)
    return SimpleNamespace(
        nu_left=round(n + ls / 2, 2),
        chi2_left=ls,
        nu_right=round(n + excess - mls, 2),
        chi2_right=mls,
    )


def make_data(stream: Stream) -> Data:
    """The histograms, the reports and the planned experiment of one student."""
    plan = SimpleNamespace(
        n=round(stream.number("plan n", 310, 350, 0)),
        tau=stream.number("plan tau", 2.2, 2.3, 2),
        edges=np.linspace(0, 6, 31),
    )
    return SimpleNamespace(
        full=_full_histogram(stream),
        reports=_two_reports(stream),
        sparse=_sparse_histogram(stream),
        plan=plan,
    )


def _undefined_share(plan: Data) -> float:
    """The exact chance of an empty bin.

    Multinomial counts are Poisson counts that happen to add up to n. So convolve the Poisson
    distributions with their zeros removed, and divide by the chance of that total.
    """
    k = np.arange(plan.n + 1)

    def poisson(mean: float) -> Array:
        return np.exp(xlogy(k, mean) - mean - gammaln(k + 1))

    filled = 1.0 * (k == 0)
    for mean in plan.n * _shares(plan.edges, plan.tau):
        filled = np.convolve(filled, poisson(mean) * (k > 0))[: len(k)]
    return 1 - filled[-1] / poisson(plan.n)[-1]


def _chance_empty(plan: Data) -> Array:
    return (1 - _shares(plan.edges, plan.tau)) ** plan.n


def _poisson(k: np.ndarray, mean: Array | float) -> Array:
    """The chance of each k. The last stands for itself and all above it."""
    every = np.arange(k[-1])
    p = np.exp(xlogy(every, mean) - mean - gammaln(every + 1))
    return np.concatenate([p, 1 - p.sum(axis=-1, keepdims=True)], axis=-1)[..., k].clip(1e-300)


def _quiet_intervals(first: int = 1, rescale: bool = True) -> float:
    """The intervals with k = 0 that a fit to the bins from k = `first` predicts."""
    counts = datasets.rutherford_geiger().counts
    y, k = np.append(counts[first:11], counts[11:].sum()), np.arange(first, 12)
    mean, _ = _scan(y, k, _ml, lambda k, mean: _unit_sum(_poisson(k, mean)))
    return y.sum() * np.exp(-mean) / (_poisson(k, mean).sum() if rescale else 1)


def _pairs(data: Data) -> list[tuple]:
    return [
        (np.array([4.0, 14.0]), np.array([9.0, 8.0])),
        (np.array([12.0, 7.0, 3.0, 1.0]), np.array([10.5, 6.0, 4.5, 3.0])),
        (data.full.counts, 400 * _shares(data.full.edges, 2.0)),
    ]


QUESTIONS: list[Question] = [
    Function(
        "expected_counts",
        lambda edges, n, tau: n * _shares(edges, tau),
        hints=[
            "The integral of exp(−t/τ)/τ from a to b is exp(−a/τ) − exp(−b/τ).",
            "edges[:-1] holds the lower edges, and edges[1:] the upper ones.",
            "Divide the integrals by their sum, and multiply by n.",
        ],
        mistakes={
            CENTRE_DENSITY: lambda edges, n, tau: n * _centres(edges, tau),
            CENTRE_RESCALED: lambda edges, n, tau: n * _centres_rescaled(edges, tau),
            RANGE_IGNORED: lambda edges, n, tau: n * _integrals(edges, tau),
            SHARES_FOR_COUNTS: lambda edges, n, tau: _shares(edges, tau),
            RATE_FOR_LIFETIME: lambda edges, n, tau: n * _shares(edges, 1 / tau),
        },
        trials=lambda data: [
            (np.array([0.0, 1.0, 3.0]), 100, 2.0),
            (np.array([0.5, 1.0, 2.0, 4.0]), 250, 0.8),
            (data.full.edges, int(data.full.counts.sum()), 3.0),
        ],
    ),
    Function(
        "chi2_ls_mls",
        lambda y, expected: (_ls(y, expected), _mls(y, expected)),
        hints=[
            "Both are sums of (y − λ)²/σ². They differ only in σ².",
            "The variance of a Poisson count equals its mean. LS takes that from the model.",
        ],
        mistakes={
            SWAPPED: lambda y, expected: (_mls(y, expected), _ls(y, expected)),
            ROOT_FOR_VARIANCE: lambda y, expected: [
                np.sum((y - expected) ** 2 / np.sqrt(variance)) for variance in (expected, y)
            ],
            VARIANCE_SQUARED: lambda y, expected: [
                np.sum(((y - expected) / variance) ** 2) for variance in (expected, y)
            ],
        },
        trials=_pairs,
    ),
    Function(
        "chi2_ml",
        _ml,
        hints=[
            "Each bin adds 2 (y log(y/λ) − y + λ). What does y log y tend to as y → 0?",
            "In an empty bin only the logarithmic term vanishes. The rest must still be added.",
            "scipy.special.xlogy(a, b) is a log b, and gives 0 where a is 0.",
        ],
        mistakes={
            EMPTY_DROPPED: _without_empty(_ml),
            TOTALS_OMITTED: lambda y, expected: 2 * np.sum(xlogy(y, y / expected)),
            FACTOR_TWO: lambda y, expected: _ml(y, expected) / 2,
        },
        trials=lambda data: [
            (np.array([4.0, 14.0]), np.array([9.0, 8.0])),
            (np.array([5.0, 0.0, 2.0, 0.0]), np.array([4.0, 2.5, 1.5, 0.5])),
            (data.sparse.counts, 60 * _shares(data.sparse.edges, 2.0)),
        ],
    ),
    Number(
        "ls_result",
        lambda data: _report(data.full),
        hints=[
            "Give fit_histogram a pdf or a cdf with τ as its parameter, or scan τ finely with "
            "your own functions. LS is not the default method. A fit holds its numbers in "
            "theta[0], chi2 and p_value.",
            "The bins have unequal widths, so they must be integrated. Do not fit the total.",
            "You took two things from these data: τ and n. Each costs a degree of freedom.",
        ],
        mistakes={
            SWAPPED: lambda data: _report(data.full, _mls),
            ML_FOR_LS: lambda data: _report(data.full, _ml),
            NORMALISATION_FITTED: lambda data: _report(data.full, _ls_free),
            CENTRE_DENSITY: lambda data: _report(data.full, shape=_centres),
            CENTRE_RESCALED: lambda data: _report(data.full, shape=_centres_rescaled),
            NDF_IGNORES_TOTAL: lambda data: _report(data.full, lost=1),
            CDF_FOR_P: lambda data: _report(data.full) * [1, 1, -1] + [0, 0, 1],
            RATE_FOR_LIFETIME: lambda data: _report(data.full) ** [-1, 1, 1],
        },
        rtol=0,
        atol=0.002,
        points=2,
    ),
    Number(
        "true_entries",
        lambda data: [
            data.reports.nu_left - data.reports.chi2_left / 2,
            data.reports.nu_right + data.reports.chi2_right,
        ],
        hints=[
            "Read the variances in the two reports. Which is LS, and which is MLS?",
            "Section 5.4 gives each ν̂ in terms of n and χ²min. Solve for n: you should get "
            "whole numbers.",
        ],
        mistakes={
            NORMALISATION_FITTED: lambda data: [data.reports.nu_left, data.reports.nu_right],
            SWAPPED: lambda data: [
                data.reports.nu_left + data.reports.chi2_left,
                data.reports.nu_right - data.reports.chi2_right / 2,
            ],
            SHIFT_REVERSED: lambda data: [
                data.reports.nu_left + data.reports.chi2_left / 2,
                data.reports.nu_right - data.reports.chi2_right,
            ],
        },
        rtol=0,
        atol=0.5,
    ),
    Number(
        "sparse_lifetime",
        lambda data: _lifetime(data.sparse, _ml),
        hints=[
            "Print the counts. Which bins does the analysis discard, and which of the rest get "
            "the smallest error bars?",
            "One of the three methods is defined for empty bins and makes no Gaussian "
            "approximation. Give it every bin.",
        ],
        mistakes={
            MLS_WITHOUT_EMPTY: lambda data: _lifetime(data.sparse, _without_empty(_mls_free)),
            ONLY_TOTAL_FIXED: lambda data: _lifetime(data.sparse, _without_empty(_mls)),
            EMPTY_DROPPED: lambda data: _lifetime(data.sparse, _without_empty(_ml)),
            EMPTY_PATCHED: lambda data: _lifetime(data.sparse, _mls_free),
            LS_WHEN_SPARSE: lambda data: _lifetime(data.sparse, _ls),
            RATE_FOR_LIFETIME: lambda data: 1 / _lifetime(data.sparse, _ml),
        },
        rtol=0.005,
        points=2,
    ),
    Share(
        "undefined_share",
        lambda data: _undefined_share(data.plan),
        hints=[
            "You need no fits. What must be true of a histogram for MLS to be undefined?",
            "rng.multinomial(n, p, size=20_000) gives one histogram in each row. p must add up "
            "to 1.",
            "(counts == 0).any(axis=1) says which rows have an empty bin.",
        ],
        mistakes={
            SHARE_OF_BINS: lambda data: _chance_empty(data.plan).mean(),
            LAST_BIN_ONLY: lambda data: _chance_empty(data.plan)[-1],
            SHARE_DEFINED: lambda data: 1 - _undefined_share(data.plan),
        },
        rtol=0,
        atol=0.02,
        points=2,
    ),
    Number(
        "quiet_intervals",
        lambda data: _quiet_intervals(),
        hints=[
            "Remove the first count and the first edge. fit_histogram then normalises the "
            "Poisson distribution over k ≥ 1.",
            "The entries that you fitted are the fraction 1 − exp(−μ) of all intervals. What "
            "fraction has k = 0?",
        ],
        mistakes={
            VISIBLE_FOR_ALL: lambda data: _quiet_intervals(rescale=False),
            HIDDEN_BIN_USED: lambda data: _quiet_intervals(first=0),
        },
        rtol=0,
        atol=0.05,
        points=3,
    ),
]
