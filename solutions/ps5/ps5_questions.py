"""Problem set 5: binned data."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, gammaln, xlogy

from lsq_teach.checks import Data, Function, Mistake, Number, Share, Stream, Written, mistakes
from lsq_teach.checks.helpers import apart, attempts
from lsq_teach.datasets import rutherford_geiger

Array = NDArray[Any]
Shape = Callable[[Array, Array | float], Array]
Statistic = Callable[[Array, Array], Array]

# Mistakes that turn up in more than one of this set's questions.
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
NORMALISATION_FITTED = Mistake(
    "the normalisation was fitted",
    "A total fitted by LS or MLS is biased. Use the number of entries that the histogram holds.",
    "5.4",
)
EMPTY_DROPPED = Mistake(
    "empty bins dropped",
    "An empty bin is a measurement: it says that λ is small there. ML needs no special "
    "treatment for it, so keep every bin.",
    "5.5",
)


# These take the bins along the last axis, so that a column of parameters is tried at once.
def _unit_sum(p: Array) -> Array:
    return p / p.sum(axis=-1, keepdims=True)


def _integrals(edges: Array, tau: Array | float) -> Array:
    return -np.diff(np.exp(-edges / tau))


def _shares(edges: Array, tau: Array | float) -> Array:
    return _unit_sum(_integrals(edges, tau))


def _heights(edges: Array, tau: Array | float) -> Array:
    """The density at the centre of each bin."""
    return np.exp(-(edges[1:] + edges[:-1]) / (2 * tau)) / tau


def _areas(edges: Array, tau: Array | float) -> Array:
    return _heights(edges, tau) * np.diff(edges)


def _centres(edges: Array, tau: Array | float) -> Array:
    """Density at the centre times width, for the pdf normalised over the histogram."""
    return _areas(edges, tau) / _integrals(edges, tau).sum(axis=-1, keepdims=True)


def _centres_rescaled(edges: Array, tau: Array | float) -> Array:
    return _unit_sum(_areas(edges, tau))


WRONG_SHAPES: dict[Mistake, list[Shape]] = {
    Mistake(
        "the density at the bin centre",
        "Height at the centre times width is close to the integral only in a narrow bin. Take the "
        "difference of the cdf between the edges.",
        "5.1",
    ): [_centres, _areas],
    Mistake(
        "the density at the bin centre, rescaled to the total",
        "Rescaling repairs the total, but wide bins still get the wrong share of it. Take the "
        "difference of the cdf between the edges.",
        "5.1",
    ): [_centres_rescaled],
    Mistake(
        "the widths of the bins were ignored",
        "At the same density, a wider bin collects more entries. Integrate the pdf over each bin.",
        "5.1",
    ): [lambda edges, tau: _unit_sum(_heights(edges, tau))],
    mistakes.RANGE_IGNORED: [_integrals],
}


def _with_each_wrong_shape(method: Callable[..., Array]) -> dict[Mistake, list]:
    return {
        mistake: [partial(method, shape=shape) for shape in shapes]
        for mistake, shapes in WRONG_SHAPES.items()
    }


def _expected(edges: Array, n: int, tau: float, shape: Shape = _shares) -> Array:
    return n * shape(edges, tau)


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


def _frozen_report(run: Data) -> Array:
    """A fit that is repeated with its last variances ends at the ML estimate, with Pearson's χ²."""
    tau = _report(run, _ml)[0]
    chi2 = _ls(run.counts, run.counts.sum() * _shares(run.edges, tau))
    return np.array([tau, chi2, chdtrc(len(run.counts) - 2, chi2)])


def _full(stream: Stream, d: Data, edition: int = 2) -> dict:
    """Well-filled bins of unequal width, with an unremarkable P, on which methods disagree."""
    edges = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, 10])
    tau, n = stream.number("tau", 2, 2.6, 2), round(stream.number("n", 350, 500, 0))
    for attempt in attempts():
        counts = stream.histogram(f"full {attempt}", n, _shares(edges, tau))
        run = Data(counts=counts, edges=edges)
        right = _report(run)
        if counts.min() < 10 or not 0.05 < right[2] < 0.42:
            continue
        others = [_report(run, statistic) for statistic in (_mls, _ml, _ls_free)]
        others += [_report(run, shape=shape) for shape in (_centres, _centres_rescaled)]
        if edition > 1:
            others += [_frozen_report(run), _report(run, shape=_integrals)]
        if apart([right, *others], 0.01):
            break
    return {"full": run}


expected_counts = Function(
    data=_full,
    trials=lambda d: [
        (np.array([0.0, 1.0, 3.0]), 100, 2.0),
        (np.array([0.5, 1.0, 2.0, 4.0]), 250, 0.8),
        (d.full.edges, int(d.full.counts.sum()), 3.0),
    ],
    right=_expected,
    mistakes={
        **_with_each_wrong_shape(_expected),
        Mistake(
            "the histogram was taken to start at 0",
            "It may start later. Divide by the integral from its first edge to its last.",
            "5.1",
        ): lambda edges, n, tau: n * _integrals(edges, tau) / (1 - np.exp(-edges[-1] / tau)),
        Mistake(
            "probabilities in place of counts",
            "These are the chances pᵢ for one entry. A bin expects its share of all n entries.",
            "5.1",
        ): lambda edges, n, tau: _shares(edges, tau),
        RATE_FOR_LIFETIME: lambda edges, n, tau: n * _shares(edges, 1 / tau),
    },
    hints=[
        "The integral of exp(−t/τ)/τ from a to b is exp(−a/τ) − exp(−b/τ).",
        "edges[:-1] holds the lower edges, and edges[1:] the upper ones.",
        "Divide the integrals by their sum, and multiply by n.",
    ],
    earlier={1: {"data": partial(_full, edition=1)}},
)

chi2_ls_mls = Function(
    trials=lambda d: [
        (np.array([4.0, 14.0]), np.array([9.0, 8.0])),
        (np.array([12.0, 7.0, 3.0, 1.0]), np.array([10.5, 6.0, 4.5, 3.0])),
        (d.full.counts, 400 * _shares(d.full.edges, 2.0)),
    ],
    right=lambda y, expected: (_ls(y, expected), _mls(y, expected)),
    mistakes={
        SWAPPED: lambda y, expected: (_mls(y, expected), _ls(y, expected)),
        Mistake(
            "the error of a count in place of its variance",
            "χ² divides by the variance. For a count that is λ (or y), not its square root.",
            "5.2",
        ): lambda y, expected: [
            np.sum((y - expected) ** 2 / np.sqrt(variance)) for variance in (expected, y)
        ],
        Mistake(
            "the variance was squared",
            "λ (or y) is already the variance σ² of a count, so the denominator needs no square.",
            "5.2",
        ): lambda y, expected: [
            np.sum(((y - expected) / variance) ** 2) for variance in (expected, y)
        ],
    },
    hints=[
        "Both are sums of (y − λ)²/σ². They differ only in σ².",
        "The variance of a Poisson count equals its mean. LS takes that from the model.",
    ],
)


def _lifetime(run: Data, statistic: Statistic, shape: Shape = _shares) -> float:
    return _scan(run.counts, run.edges, statistic, shape)[0]


def _unweighted(y: Array, expected: Array) -> Array:
    """The plain sum of squares, at the best normalisation."""
    return y @ y - (expected @ y) ** 2 / np.sum(expected**2, axis=-1)


def _one_added(y: Array, expected: Array) -> Array:
    """Variances of y + 1, at the best normalisation."""
    return _unweighted(y / np.sqrt(y + 1), expected / np.sqrt(y + 1))


def _sparse(stream: Stream, d: Data, edition: int = 2) -> dict:
    """Several empty bins, and a different lifetime from each way of treating them."""
    # So many decays come after the last edge that a fit must allow for them.
    edges, n = np.linspace(0, 6, 31), 60
    if edition == 1:
        edges, n = np.linspace(0, 10, 26), 70
    tau = stream.number("sparse tau", 2.2, 2.8, 2)
    statistics = [_ml, _ls, _mls_free, *map(_without_empty, (_ml, _mls, _mls_free))]
    for attempt in attempts():
        counts = stream.histogram(f"sparse {attempt}", n, _shares(edges, tau))
        run = Data(counts=counts, edges=edges)
        if np.sum(counts == 0) < 5:
            continue
        logs = np.log([_lifetime(run, statistic) for statistic in statistics])
        is_typical = abs(logs[0] - np.log(tau)) < 0.2 and logs.max() < np.log(8)
        if not (is_typical and apart(list(logs), 0.02)):
            continue
        others = [_lifetime(run, statistic) for statistic in (_unweighted, _one_added, _ls_free)]
        others += [_lifetime(run, _ml, _integrals)]
        if edition == 1 or abs(np.log(others) - logs[0]).min() > 0.025:
            break
    return {"sparse": run}


chi2_ml = Function(
    data=_sparse,
    trials=lambda d: [
        (np.array([4.0, 14.0]), np.array([9.0, 8.0])),
        (np.array([5.0, 0.0, 2.0, 0.0]), np.array([4.0, 2.5, 1.5, 0.5])),
        (d.sparse.counts, 60 * _shares(d.sparse.edges, 2.0)),
    ],
    right=_ml,
    mistakes={
        Mistake(
            "the logarithm of an empty bin",
            "numpy makes 0 × log 0 into NaN, but y log y tends to 0 as y does. Put in that limit, "
            "and keep the rest of the bin's term.",
            "5.3",
        ): lambda y, expected: 2 * np.sum(y * np.log(y / expected) - y + expected),
        EMPTY_DROPPED: _without_empty(_ml),
        Mistake(
            "the terms λ − y were left out",
            "They cancel in the sum only when the model's total equals the number of entries.",
            "5.3",
        ): lambda y, expected: 2 * np.sum(xlogy(y, y / expected)),
        mistakes.FACTOR_TWO: lambda y, expected: _ml(y, expected) / 2,
        Mistake(
            "the sign of −2 log L was lost",
            "L is never above its best value, so −2 log(L / L_best) cannot be negative.",
            "5.3",
        ): lambda y, expected: -_ml(y, expected),
    },
    hints=[
        "Each bin adds 2 (y log(y/λ) − y + λ). What does y log y tend to as y → 0?",
        "In an empty bin only the logarithmic term vanishes. The rest must still be added.",
        "scipy.special.xlogy(a, b) is a log b, and gives 0 where a is 0.",
    ],
    earlier={1: {"data": partial(_sparse, edition=1)}},
)

ls_result = Number(
    right=lambda d: _report(d.full),
    within=0.002,
    mistakes={
        SWAPPED: lambda d: _report(d.full, _mls),
        Mistake(
            "an ML fit in place of LS",
            'fit_histogram maximises the likelihood unless you pass method="ls".',
            "5.3",
        ): lambda d: _report(d.full, _ml),
        Mistake(
            "the variances were held fixed during each fit",
            "Repeating such a fit leads to the ML estimate. In LS, the λ in the denominator "
            "changes with τ while χ² is minimised.",
            "5.2",
        ): lambda d: _frozen_report(d.full),
        NORMALISATION_FITTED: lambda d: _report(d.full, _ls_free),
        **_with_each_wrong_shape(lambda d, shape: _report(d.full, shape=shape)),
        Mistake(
            "ndf = N − m for a histogram",
            "Taking n from the data forces the residuals to add up to 0, which costs one more "
            "degree of freedom.",
            "5.3",
        ): lambda d: _report(d.full, lost=1),
        mistakes.NDF_IS_N: lambda d: _report(d.full, lost=0),
        mistakes.CDF_FOR_P: lambda d: _report(d.full) * [1, 1, -1] + [0, 0, 1],
        RATE_FOR_LIFETIME: lambda d: _report(d.full) ** [-1, 1, 1],
    },
    hints=[
        "Give fit_histogram a pdf or a cdf with τ as its parameter, or scan τ finely with "
        "your own functions. LS is not the default method. A fit holds its numbers in "
        "theta[0], chi2 and p_value.",
        "The bins have unequal widths, so they must be integrated. Do not fit the total.",
        "You took two things from these data: τ and n. Each costs a degree of freedom.",
    ],
    points=2,
)


def _reports(stream: Stream, d: Data, least_excess: int = 2) -> dict:
    """What an LS and an MLS fit with ν free would report for two nearly equal samples."""
    n = round(stream.number("left n", 560, 640, 0))
    excess = stream.number("right excess", -15, 15, 0)
    excess += least_excess if excess > 0 else -least_excess
    ls, mls = stream.number("left chi2", 38, 58, 1), stream.number("right chi2", 40, 62, 1)
    left, right = round(n + ls / 2, 2), round(n + excess - mls, 2)
    return {"reports": Data(nu_left=left, chi2_left=ls, nu_right=right, chi2_right=mls)}


def _shifted(left: float, right: float) -> Callable[[Data], list[float]]:
    """The two totals, with these multiples of their χ²min added."""
    return lambda d: [
        d.reports.nu_left + left * d.reports.chi2_left,
        d.reports.nu_right + right * d.reports.chi2_right,
    ]


true_entries = Number(
    data=_reports,
    right=_shifted(-0.5, 1),
    within=0,
    mistakes={
        NORMALISATION_FITTED: _shifted(0, 0),
        SWAPPED: _shifted(1, -0.5),
        Mistake(
            "the bias was applied again, not removed",
            "The identities give ν̂ from n. You have ν̂, so solve them for n.",
            "5.4",
        ): _shifted(0.5, -1),
        Mistake(
            "the factor ½ is in the wrong place",
            "One method's total is off by half of its χ²min, and the other's by the whole of it.",
            "5.4",
        ): [_shifted(-1, 1), _shifted(-0.5, 0.5), _shifted(-1, 0.5)],
    },
    hints=[
        "Read the variances in the two reports. Which is LS, and which is MLS?",
        "Section 5.4 gives each ν̂ in terms of n and χ²min. Solve for n: you should get "
        "whole numbers.",
    ],
    earlier={1: {"data": partial(_reports, least_excess=0), "within": 0.5}},
)

sparse_lifetime = Number(
    right=lambda d: _lifetime(d.sparse, _ml),
    within="0.5%",
    mistakes={
        Mistake(
            "MLS on the bins that are not empty",
            "That discards the lowest counts and gives too much weight to the other low ones. Use "
            "a method that is defined for every bin.",
            "5.5",
        ): lambda d: _lifetime(d.sparse, _without_empty(_mls_free)),
        Mistake(
            "the total was fixed, but the fit is still MLS without the empty bins",
            "Taking n from the data is right, but it does not bring the empty bins back, and low "
            "counts still get too much weight.",
            "5.5",
        ): lambda d: _lifetime(d.sparse, _without_empty(_mls)),
        EMPTY_DROPPED: lambda d: _lifetime(d.sparse, _without_empty(_ml)),
        Mistake(
            "an error of 1 for each empty bin",
            "That lets MLS run, as does adding 1 to every variance. But low counts still get too "
            "much weight and drag the curve down.",
            "5.5",
        ): [lambda d: _lifetime(d.sparse, _mls_free), lambda d: _lifetime(d.sparse, _one_added)],
        Mistake(
            "LS on a sparse histogram",
            "LS is defined here, but a stray entry where λ is small drags the curve up. With so "
            "few entries in a bin, use the Poisson likelihood itself.",
            "5.5",
        ): [lambda d: _lifetime(d.sparse, _ls), lambda d: _lifetime(d.sparse, _ls_free)],
        Mistake(
            "a fit to the counts with no errors",
            "That keeps the empty bins, but a full bin fluctuates more than a nearly empty one. "
            "The Poisson likelihood allows for both.",
            "5.3",
        ): lambda d: _lifetime(d.sparse, _unweighted),
        mistakes.RANGE_IGNORED: [
            lambda d: _lifetime(d.sparse, _ml, _integrals),
            lambda d: _lifetime(d.sparse, lambda y, expected: -np.log(expected) @ y, _integrals),
        ],
        RATE_FOR_LIFETIME: lambda d: 1 / _lifetime(d.sparse, _ml),
    },
    hints=[
        "Print the counts. Which bins does the analysis discard, and which of the rest get "
        "the smallest error bars?",
        "One of the three methods is defined for empty bins and makes no Gaussian "
        "approximation. Give it every bin.",
    ],
    points=2,
)


def _plan(stream: Stream, d: Data, edition: int = 2) -> dict:
    # A sixth of the decays come after the last edge, so the shares must be normalised.
    edges, n = np.linspace(0, 4, 41), stream.number("plan n", 285, 305, 0)
    if edition == 1:
        edges, n = np.linspace(0, 6, 31), stream.number("plan n", 310, 350, 0)
    return {"plan": Data(n=round(n), tau=stream.number("plan tau", 2.2, 2.3, 2), edges=edges)}


def _any_empty(plan: Data, shape: Shape = _shares, bins: slice = slice(None)) -> float:
    """The exact chance that one of these bins is empty. Other entries may fall anywhere.

    Multinomial counts are Poisson counts that happen to add up to n. So convolve the Poisson
    distributions with their zeros removed, and divide by the chance of that total.
    """
    k = np.arange(plan.n + 1)

    def poisson(mean: float) -> Array:
        return np.exp(xlogy(k, mean) - mean - gammaln(k + 1))

    means = plan.n * shape(plan.edges, plan.tau)[bins]
    filled = poisson(max(plan.n - means.sum(), 0))
    for mean in means:
        filled = np.convolve(filled, poisson(mean) * (k > 0))[: len(k)]
    return 1 - filled[-1] / poisson(plan.n)[-1]


def _chance_empty(plan: Data) -> Array:
    return (1 - _shares(plan.edges, plan.tau)) ** plan.n


undefined_share = Share(
    data=_plan,
    right=lambda d: _any_empty(d.plan),
    within=0.02,
    mistakes={
        Mistake(
            "the share of empty bins",
            "One empty bin spoils a whole fit. Count the histograms that have any, not the bins.",
            "5.5",
        ): lambda d: _chance_empty(d.plan).mean(),
        Mistake(
            "only the last bin was examined",
            "It is the likeliest to be empty, but any empty bin leaves MLS undefined.",
            "5.5",
        ): lambda d: _chance_empty(d.plan)[-1],
        Mistake(
            "the share of fits that are defined",
            "You counted the histograms with no empty bin. The question asks for the others.",
            "5.5",
        ): lambda d: 1 - _any_empty(d.plan),
        Mistake(
            "the mean number of empty bins",
            "A histogram with two empty bins is still only one fit that fails.",
            "5.5",
        ): lambda d: _chance_empty(d.plan).sum(),
        # Decays beyond the last edge are either lost, or put in the last bin by rng.multinomial.
        mistakes.RANGE_IGNORED: [
            lambda d: _any_empty(d.plan, _integrals),
            lambda d: _any_empty(d.plan, _integrals, slice(-1)),
        ],
    },
    hints=[
        "You need no fits. What must be true of a histogram for MLS to be undefined?",
        "rng.multinomial(n, p, size=20_000) gives one histogram in each row. p must add up to 1.",
        "(counts == 0).any(axis=1) says which rows have an empty bin.",
    ],
    points=2,
    earlier={1: {"data": partial(_plan, edition=1)}},
)

frozen_variances = Written(points=2)


def _poisson(k: np.ndarray, mean: Array | float) -> Array:
    """The chance of each k. The last stands for itself and all above it."""
    every = np.arange(k[-1])
    p = np.exp(xlogy(every, mean) - mean - gammaln(every + 1))
    return np.concatenate([p, 1 - p.sum(axis=-1, keepdims=True)], axis=-1)[..., k].clip(1e-300)


def _quiet_intervals(
    first: int = 1, last: int = 11, statistic: Statistic = _ml, normalised: bool = True
) -> float:
    """The intervals with k = 0 that a fit predicts. Its bins run from `first` to `last` or more."""
    counts = rutherford_geiger().counts
    y, k = np.append(counts[first:last], counts[last:].sum()), np.arange(first, last + 1)
    shape = (lambda k, mean: _unit_sum(_poisson(k, mean))) if normalised else _poisson
    mean, _ = _scan(y, k, statistic, shape)
    return y.sum() * np.exp(-mean) / _poisson(k, mean).sum()


def _quiet_share(normalised: bool = True) -> float:
    quiet = _quiet_intervals(normalised=normalised)
    return quiet / (quiet + rutherford_geiger().counts[1:].sum())


quiet_intervals = Number(
    right=lambda d: _quiet_intervals(),
    within=0.01,
    mistakes={
        Mistake(
            "the visible intervals taken for all of them",
            "The entries that you fitted are only the fraction P(k ≥ 1) of all the intervals.",
            "5.1",
        ): lambda d: _quiet_share() * rutherford_geiger().counts[1:].sum(),
        Mistake(
            "the hidden bin was used",
            "A prediction must not use the number that it predicts, in the fit or in the total. "
            "Work from k ≥ 1 alone.",
            "5.6",
        ): [
            lambda d: _quiet_intervals(first=0),
            lambda d: _quiet_share() * rutherford_geiger().counts.sum(),
        ],
        mistakes.RANGE_IGNORED: [
            lambda d: _quiet_intervals(normalised=False),
            lambda d: _quiet_share(normalised=False) * rutherford_geiger().counts[1:].sum(),
        ],
        Mistake(
            "the last bins were not pooled",
            "That is a sound fit too, and nearly the same. But the question asks for one bin that "
            "holds all k ≥ 11.",
            "5.6",
        ): lambda d: _quiet_intervals(last=14),
        Mistake(
            "the prediction was rounded to a whole number",
            "An expected count need not be whole. Keep two decimals.",
            "5.1",
        ): lambda d: round(_quiet_intervals()),
        Mistake(
            "a least-squares fit in place of ML",
            "LS and MLS treat each count as Gaussian. The question asks for the Poisson "
            "likelihood.",
            "5.3",
        ): [lambda d: _quiet_intervals(statistic=_ls), lambda d: _quiet_intervals(statistic=_mls)],
    },
    hints=[
        "Remove the first count and the first edge. fit_histogram then normalises the "
        "Poisson distribution over k ≥ 1.",
        "The entries that you fitted are the fraction 1 − exp(−μ) of all intervals. What "
        "fraction has k = 0?",
    ],
    points=3,
    earlier={1: {"within": 0.05}},
)
