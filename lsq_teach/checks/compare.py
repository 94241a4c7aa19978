"""Comparing the numbers of an answer with those of a worked one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from .._numerics.inputs import Array
from .answers import Answer

Within = float | str | Sequence[float | str]


class Unreadable(Exception):
    """An answer that is not the kind of thing asked for. The text says so to the student."""


@dataclass(frozen=True)
class Tolerance:
    """An amount, as in 0.01, or a percentage of the right value, as in "1%"."""

    size: float
    percent: bool

    @classmethod
    def read(cls, within: Any) -> "Tolerance":
        """A tolerance as a question file or a question's text gives it."""
        if isinstance(within, str) and re.fullmatch(r"\d*\.?\d+ ?%", within):
            return cls(float(within[:-1]), True)
        if isinstance(within, Real) and 0 <= float(within) < np.inf:
            return cls(float(within), False)
        raise ValueError(f'within={within!r} is neither an amount, such as 0.01, nor like "1%"')

    def __str__(self) -> str:
        return f"{self.size:g}" + "%" * self.percent


def allowed(tolerances: Sequence[Tolerance], wanted: Array) -> Array:
    """How far each number may be from the wanted one. One tolerance serves for all."""
    size = np.array([tolerance.size for tolerance in tolerances])
    percent = np.array([tolerance.percent for tolerance in tolerances])
    # A percentage of zero would refuse the rounding error of a right calculation.
    return np.where(percent, np.where(wanted == 0, 1e-12, size / 100 * abs(wanted)), size)


def _shape(array: Array) -> str:
    if array.ndim < 2:
        return "one number" if array.size == 1 else f"{array.size} numbers"
    return f"an array of shape {array.shape}"


def side_by_side(answer: Answer, target: Any) -> tuple[Array, Array]:
    """The given numbers and the wanted ones, as flat arrays. Unreadable if their forms differ."""
    if "parts" in target:
        if len((answer or {}).get("parts", ())) != len(target["parts"]) or answer is None:
            shapes = ", then ".join(_shape(np.squeeze(part["numbers"])) for part in target["parts"])
            raise Unreadable(f"Expected {shapes}.")
        givens, wanteds = zip(*map(side_by_side, answer["parts"], target["parts"]))
        return np.concatenate(givens), np.concatenate(wanteds)
    wanted = np.array(target["numbers"], dtype=float).squeeze()
    if answer and "parts" in answer and all(part and "numbers" in part for part in answer["parts"]):
        answer = {"numbers": np.concatenate([np.ravel(p["numbers"]) for p in answer["parts"]])}
    if answer is None or "numbers" not in answer:
        got = "None" if answer is None else answer.get("other", "a list of unequal parts")
        if answer is not None and "text" in answer:
            got = f"the text {answer['text']!r}. Write numbers without quotes, with a decimal point"
        raise Unreadable(f"Expected {_shape(wanted)}, but got {got}.")
    given = np.array(answer["numbers"], dtype=float).squeeze()
    if given.shape != wanted.shape:
        raise Unreadable(f"Expected {_shape(wanted)}, but got {_shape(given)}.")
    if not np.isfinite(given).all():
        raise Unreadable(
            "The result holds NaN or infinity. Look for a division by zero, the root or "
            "logarithm of a negative number, or a simulated fit that failed."
        )
    return given.ravel(), wanted.ravel()


def is_rounded(given: Array, wanted: Array) -> bool:
    """Whether rounding the wanted numbers to fewer digits, or decimals, gives these ones.

    >>> [is_rounded(np.array([x]), np.array([1 / 3])) for x in (0.33, 0.34, 0.3301, 0.0)]
    [True, False, False, False]
    """
    by_digits = [[float(f"{x:.{digits}g}") for x in wanted] for digits in range(1, 9)]
    if np.isclose(given, by_digits, rtol=1e-12, atol=0).any(axis=0).all():
        return True
    by_decimals = [wanted.round(decimals) for decimals in range(9)]
    return bool(given.any() and np.isclose(given, by_decimals, 1e-12, 0).all(axis=1).any())


def marking_failures(answer: Any) -> Any:
    """An answer with a huge number for each NaN or infinity, to compare where two methods fail."""
    match answer:
        case {"numbers": numbers}:
            return {"numbers": np.where(np.isfinite(numbers), numbers, 1e100)}
        case {"parts": parts}:
            return {"parts": list(map(marking_failures, parts))}
        case {"results": results}:
            return {"results": list(map(marking_failures, results))}
    return answer
