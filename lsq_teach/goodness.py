"""Goodness of fit (chapter 4): P = ∫ f(z; ndf) dz, from χ²min to ∞, where f is the χ² pdf."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._numerics.inputs import finite, require
from ._numerics.special import chdtrc as chi2_tail  # the same as scipy.stats.chi2.sf


def p_value(chi2: ArrayLike, ndf: ArrayLike) -> Any:
    """The chance of a χ² at least this large, if the model and the errors are right.

    It is not computed as 1 − cdf, so it keeps its digits down to 1e-300. Arrays give an array.

    >>> round(p_value(3.99, 3), 3)
    0.263
    """
    chi2 = finite("chi2", chi2)
    ndf = finite("ndf", ndf)
    require(chi2 >= 0, "chi2", chi2, "a sum of squares cannot be negative, so check its formula")
    require((ndf >= 1) & (ndf == np.floor(ndf)), "ndf", ndf, "pass N − m, a whole number from 1 up")
    P = chi2_tail(ndf, chi2)
    return P if np.ndim(P) else float(P)
