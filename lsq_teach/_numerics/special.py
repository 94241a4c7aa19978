"""All that the fits and the demos take from scipy. The website's build swaps this one file."""

from typing import Any

from scipy.linalg import solve_triangular
from scipy.special import chdtr, chdtrc, chdtri, gammaln, ndtri, xlogy

__all__ = ["chdtr", "chdtrc", "chdtri", "gammaln", "ndtri", "solve_triangular", "xlogy"]


def least_squares(*arguments: Any, **options: Any) -> Any:
    """scipy's search. It is slow to import, and most fits never need it."""
    from scipy.optimize import least_squares

    return least_squares(*arguments, **options)


def minimize(*arguments: Any, **options: Any) -> Any:
    """scipy's search that needs no derivatives."""
    from scipy.optimize import minimize

    return minimize(*arguments, **options)
