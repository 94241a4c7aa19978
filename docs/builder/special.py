"""Stands in for lsq_teach/_numerics/special.py on the website, where there is no scipy.

Each function has the name and the values of scipy's.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import mpmath
import numpy as np


def _elementwise(function):
    """Let a function of numbers take arrays, as a numpy ufunc does."""
    each = np.vectorize(lru_cache(maxsize=4096)(function), otypes=[float])

    def ufunc(*arguments):
        with np.errstate(all="ignore"):
            return each(*(np.asarray(argument, float) for argument in arguments))[()]

    return ufunc


def _chi2_between(ndf, low, high):
    """The probability that χ² lies between two values, one of which is 0 or infinity."""
    if not (0 <= ndf < math.inf and low >= 0 and high >= 0):
        return math.nan
    if ndf == 0:  # χ² is then exactly 0
        return math.nan if high == 0 or (low, high) == (0, math.inf) else float(low == 0)
    return float(mpmath.gammainc(ndf / 2, low / 2, high / 2, regularized=True))


@_elementwise
def chdtr(ndf, chi2):
    return _chi2_between(ndf, 0, chi2)


@_elementwise
def chdtrc(ndf, chi2):
    return _chi2_between(ndf, chi2, math.inf)


@_elementwise
def chdtri(ndf, p):
    """The χ² whose P-value is p, by Newton's method on the logarithm of the smaller tail.

    That is concave in ln χ², so the steps converge.
    """
    if not (ndf > 0 and 0 < p < 1):
        return {0: math.inf, 1: 0}.get(p, math.nan)
    if p < 0.5:
        tail, target, sign, chi2 = chdtrc, p, -1, 2 * ndf - 2 * math.log(p)
    else:
        tail, target, sign, chi2 = chdtr, 1 - p, 1, ndf
    step = math.inf
    while abs(step) > 1e-9:
        value = tail(ndf, chi2)
        slope = math.exp(ndf / 2 * math.log(chi2 / 2) - chi2 / 2 - math.lgamma(ndf / 2))
        step = sign * math.log(target / value) * value / slope
        chi2 *= math.exp(step)
    return chi2


@_elementwise
def gammaln(x):
    return math.inf if x <= 0 and x % 1 == 0 else math.lgamma(x)


@_elementwise
def ndtri(p):
    return NormalDist().inv_cdf(p) if 0 < p < 1 else {0: -math.inf, 1: math.inf}.get(p, math.nan)


def xlogy(x, y):
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(x, 0) & ~np.isnan(y), 0.0, x * np.log(y))[()]


def solve_triangular(a, b, trans=0, lower=False, check_finite=True):
    """Substitution, one row at a time."""
    a, x = np.asarray(a, float), np.array(b, float)
    if trans not in (0, "N"):
        a, lower = a.T, not lower
    if not np.diagonal(a).all():
        raise np.linalg.LinAlgError("singular matrix")
    for i in range(len(a)) if lower else reversed(range(len(a))):
        known = slice(i) if lower else slice(i + 1, None)
        x[i] = (x[i] - a[i, known] @ x[known]) / a[i, i]
    return x


def least_squares(*arguments, **options):
    raise ValueError("The fit did not converge, and this page has no scipy to search further.")


minimize = least_squares
