"""Goodness of fit (chapter 4)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ._numerics.inputs import finite, require


def p_value(chi2: ArrayLike, ndf: ArrayLike) -> Any:
    """The chance of a χ² at least this large, if the model and the errors are right.

    P = ∫ f(z; ndf) dz from χ² to ∞. The tail is computed directly, not as 1 − cdf, so it keeps
    its digits down to 1e-300. Arrays give an array.

    >>> round(p_value(3.99, 3), 3)
    0.263
    """
    chi2, ndf = finite("chi2", chi2), finite("ndf", ndf)
    require(chi2 >= 0, "chi2", chi2, "a sum of squares cannot be negative, so check its formula")
    require((ndf >= 1) & (ndf == np.floor(ndf)), "ndf", ndf, "pass N − m, a whole number from 1 up")
    P = chdtrc(ndf, chi2)
    return P if P.ndim else float(P)


def tail(chi2: Any, ndf: int, from_scatter: bool) -> Any:
    """The P-value of a fit, which is NaN where χ² has nothing to test."""
    return chi2 * np.nan if from_scatter or ndf == 0 else chdtrc(ndf, chi2)
