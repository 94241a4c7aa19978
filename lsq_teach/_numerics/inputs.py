"""Step one of every fit: turn what the caller passed into clean arrays, or say what is wrong."""

import re
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
_NUMERAL = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def require(good: Any, name: str, values: NDArray, remedy: str) -> None:
    """Raise a ValueError that names the first entry of `values` that is not `good`."""
    if np.count_nonzero(good) < good.size:
        index = tuple(np.argwhere(~good)[0].tolist())
        where = f"{name}{list(index)}" if index else name
        raise ValueError(f"{where} is {values.item(index)!r}: {remedy}.")


def numbers(name: str, value: Any) -> Array:
    """A private float64 copy of `value`, of any shape. It may hold NaN or infinity."""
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
    # A single bad entry turns a whole column of a file into text, so name that one first.
    wrong = [(i, entry) for i, entry in np.ndenumerate(entries) if not isinstance(entry, Real)]
    if wrong:
        index, entry = min(wrong, key=lambda item: bool(_NUMERAL.fullmatch(str(item[1]))))
        where = f"{name}{list(index)}" if index else name
        remedy = "pass real numbers, in a list or an array"
        if isinstance(entry, str):
            entry, remedy = str(entry), "convert text to numbers"
            if "," in entry:
                remedy += ', and change the decimal comma to a point (decimal="," in read_csv)'
        raise TypeError(f"{where} is {entry!r:.60}: {remedy}.")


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
    labels = [(name, c.index) for name, c in columns.items() if hasattr(c, "iloc")]
    if hasattr(columns.get("cov"), "columns") and set(columns["cov"]) == set(columns["cov"].index):
        labels.append(("the columns of cov", columns["cov"].columns))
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
