"""Step one of every fit: turn what the caller passed into clean arrays, or say what is wrong."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .numerals import culprit

Array = NDArray[np.float64]
Covariance = ArrayLike | Mapping[str, ArrayLike] | None


def require(good: Any, name: str, values: NDArray, remedy: str) -> None:
    """Raise a ValueError that names the first entry of `values` that is not `good`."""
    if np.count_nonzero(good) < good.size:
        index = tuple(np.argwhere(~good)[0].tolist())
        where = f"{name}{list(index)}" if index else name
        raise ValueError(f"{where} is {values.item(index)!r}: {remedy}.")


def numbers(name: str, value: Any) -> Array:
    """A private float64 copy of `value`, of any shape. It may hold NaN or infinity."""
    if type(value) is np.ndarray and value.dtype.kind == "f":
        return value.astype(np.float64)
    if np.ma.is_masked(value):
        hidden = np.argwhere(np.ma.getmaskarray(value))[0].tolist()
        raise ValueError(f"{name}{hidden} is under a mask: remove masked points from every array.")
    if type(value).__name__ == "Quantity":  # astropy's or pint's: the unit would be dropped
        raise TypeError(f"{name} carries units: convert all to one unit and pass plain numbers.")
    try:
        raw = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths: make them equal.") from None
    if raw.dtype.kind not in "fiub":
        _refuse_other_than_numbers(name, value, raw)
    array = raw.astype(np.float64)
    if raw.dtype.kind in "iu" and raw.size and np.abs(array).max() >= 2.0**53:
        exact = raw.astype(object) == array.astype(object)
        require(np.asarray(exact), name, raw, "too many digits for a float, so subtract an offset")
    return array


def _refuse_other_than_numbers(name: str, value: Any, raw: NDArray) -> None:
    if raw.dtype.kind in "mM":
        raise TypeError(f"{name} holds dates or durations: pass numbers, such as seconds elapsed.")
    entries = np.asarray(value, dtype=object)
    wrong = [(i, entry) for i, entry in np.ndenumerate(entries) if not isinstance(entry, Real)]
    if wrong:
        position, remedy = culprit([entry for _, entry in wrong])
        index, entry = wrong[position]
        where = f"{name}{list(index)}" if index else name
        raise TypeError(
            f"{where} is {str(entry) if isinstance(entry, str) else entry!r:.60}: {remedy}."
        )


def finite(name: str, value: ArrayLike) -> Array:
    """As `numbers`, with no NaN or infinity."""
    array = numbers(name, value)
    remedy = "it must be finite, so correct it or leave it out"
    if hasattr(value, "iloc"):
        remedy += " (the index is a position, as in .iloc)"
    require(np.isfinite(array), name, array, remedy)
    return array


def vector(name: str, value: ArrayLike, length: int | None = None, other: str = "y") -> Array:
    """A finite one-dimensional array. A single row or column of a table counts as one."""
    array = finite(name, value)
    if array.ndim != 1:
        if array.size not in (*array.shape, 1):
            raise ValueError(f"{name} has shape {array.shape}: pass a single row of numbers.")
        array = array.ravel()
    if array.size == 0:
        raise ValueError(f"{name} is empty: pass at least one number.")
    if length is not None and array.size != length:
        raise ValueError(
            f"{name} has length {array.size}, but {other} has {length}: make them match."
        )
    return array


def whole_number(name: str, value: Any, least: int) -> int:
    """An integer that is at least `least`. A float such as 1e5 will do."""
    if isinstance(value, bool) or not isinstance(value, int | Real):
        raise TypeError(f"{name} is {value!r:.60}: pass a whole number.")
    if value % 1 != 0 or value < least:
        raise ValueError(f"{name} is {value}: pass a whole number, {least} or more.")
    return int(value)  # type: ignore[arg-type]


def same_order(**columns: Any) -> None:
    """Refuse pandas objects whose labels differ, because a fit pairs values by position."""
    cov = columns.pop("cov", None)
    matrices = {f"cov[{k!r}]": V for k, V in cov.items()} if isinstance(cov, dict) else {"cov": cov}
    labels = [(name, c.index) for name, c in (columns | matrices).items() if hasattr(c, "iloc")]
    for name, V in matrices.items():
        if hasattr(V, "columns") and set(V) == set(V.index):
            labels.append((f"the columns of {name}", V.columns))
    for name, index in labels[1:]:
        if len(index) == len(labels[0][1]) and not index.equals(labels[0][1]):
            raise ValueError(
                f"The pandas indexes of {labels[0][0]} and {name} differ in order or in labels, so "
                "the wrong values would be paired: take both from one table, or reindex one."
            )


def enough_points(points: int, parameters: int) -> None:
    """Refuse more unknowns than equations."""
    if parameters > points:
        raise ValueError(
            f"The data cannot determine {parameters} parameters from {points} independent "
            "values: use fewer parameters (a lower degree) or more data."
        )


def design_matrix(A: ArrayLike, N: int) -> Array:
    """A matrix with N rows, or a single column."""
    A = finite("A", A)
    if A.ndim not in (1, 2) or len(A) != N or A.size == 0:
        raise ValueError(
            f"A has shape {A.shape}: it needs a row for each of the {N} points and a column "
            "for each parameter. Build it with np.column_stack."
        )
    return A


def curve_data(x: Any, y: Any, start: Any, **errors: Any) -> tuple[Array, Array, Array]:
    """The arguments of `fit_curve`, where x may have a row for each predictor."""
    rows = {f"x[{i}]": row for i, row in enumerate(x[:20])} if isinstance(x, tuple | list) else {}
    same_order(x=x, y=y, **errors, **rows)
    x = finite("x", x)
    y = vector("y", y)
    several = x.ndim == 2 and 1 not in x.shape
    if several and x.shape[1] != len(y):
        raise ValueError(f"x has shape {x.shape}: pass one row of {len(y)} values per predictor.")
    if not several and x.shape != y.shape:
        x = vector("x", x, len(y))
    start = vector("start", start)
    enough_points(len(y), len(start))
    return x, y, start


def parameter_rows(theta: ArrayLike, m: int) -> tuple[Array, tuple[int, ...]]:
    """Sets of m parameters as the rows of a matrix, and the shape that they came in."""
    theta = np.atleast_1d(finite("theta", theta))
    if theta.shape[-1] != m:
        raise ValueError(f"theta has shape {theta.shape}: its last axis must have length {m}.")
    return theta.reshape(-1, m), theta.shape[:-1]


def parameter_index(parameter: Any, labels: list[str]) -> int:
    """The position of a parameter that is given by its name or by its position."""
    if isinstance(parameter, str) and labels.count(parameter) == 1:
        return labels.index(parameter)
    if isinstance(parameter, int | np.integer) and -len(labels) <= parameter < len(labels):
        return int(parameter) % len(labels)
    raise ValueError(f"There is no parameter {parameter!r}: pass one of {labels}, or its index.")
