"""Random numbers that a student's id fixes for ever.

numpy may change what a seed gives from one version to the next. These come from SHAKE-256,
which cannot change, and are rounded, which hides a platform's last bit. Handed-in notebooks
depend on them: a change here, or in a question's `data`, changes every student's data.
"""

import hashlib
import unicodedata

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from .._numerics.inputs import Array


def normalise(student_id: str | int) -> str:
    """The form of an id that picks the data: one letter case, and no surrounding spaces."""
    if not isinstance(student_id, str | int) or not str(student_id).strip():
        raise ValueError(f'student_id is {student_id!r:.60}: write your id in quotes, as "ab123".')
    folded = unicodedata.normalize("NFKC", str(student_id)).casefold()
    return unicodedata.normalize("NFKC", folded).strip()


class Stream:
    """Draws for one student and one set. Its `label` fixes each, not the order of calls."""

    def __init__(self, set_name: str, student_id: str | int) -> None:
        self._key = f"{set_name}\n{normalise(student_id)}"

    def uniform(self, label: str, size: int, low: float = 0, high: float = 1) -> Array:
        """`size` numbers between `low` and `high`."""
        digest = hashlib.shake_256(f"{self._key}\n{label}".encode()).digest(4 * size)
        return low + (high - low) * (np.frombuffer(digest, ">u4") + 0.5) / 2**32

    def number(self, label: str, low: float, high: float, decimals: int) -> float:
        """One rounded number between `low` and `high`."""
        return round(float(self.uniform(label, 1, low, high)[0]), decimals)

    def normal(self, label: str, mean: ArrayLike, sigma: ArrayLike, decimals: int) -> Array:
        """A rounded Gaussian measurement of each entry of `mean`."""
        mean, sigma = np.broadcast_arrays(np.atleast_1d(mean), sigma)
        return np.round(mean + sigma * ndtri(self.uniform(label, mean.size)), decimals)

    def histogram(self, label: str, n: int, weights: ArrayLike) -> Array:
        """The counts of n entries, thrown into bins with chances in proportion to `weights`."""
        ends = np.cumsum(weights) / np.sum(weights)
        bins = np.searchsorted(ends[:-1], self.uniform(label, n))
        return np.bincount(bins, minlength=len(ends)).astype(float)
