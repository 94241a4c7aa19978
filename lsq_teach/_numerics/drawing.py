"""Drawing simulated data, in batches that bound the memory."""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from numpy.random import Generator

from .inputs import Array, finite, require, whole_number

MAX_ESTIMATES = 10**8  # experiments × parameters
MAX_MEASUREMENTS = 10**11  # experiments × points
BATCH = 2**16  # measurements fitted at a time: few enough to stay in the processor's cache

Draw = Callable[[Generator, int], Array]
Noise = Callable[[Generator, tuple[int, int]], Array]
NOISE: dict[str, Noise] = {  # each has mean 0 and variance 1
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "uniform": lambda rng, shape: rng.uniform(-(3**0.5), 3**0.5, shape),
    "laplace": lambda rng, shape: rng.laplace(0, 0.5**0.5, shape),
    "skewed": lambda rng, shape: rng.exponential(1, shape) - 1,
}


def measurements(mean: Array, errors: Any, noise: Any) -> Draw:
    """y = λ + Lz."""
    if errors.from_scatter:
        raise ValueError('sigma is "scatter": pass the true errors as numbers, or omit sigma.')
    if not callable(noise) and noise not in (None, *NOISE):
        raise ValueError(f"noise is {noise!r}: pass a function, or one of {list(NOISE)}.")

    def draw(rng: Generator, k: int) -> Array:
        shape = (k, len(mean))
        if callable(noise):
            z = finite("noise(rng, shape)", noise(rng, shape))
            if z.shape != shape:
                raise ValueError(f"noise gave shape {z.shape}: return the shape that it is passed.")
        else:
            z = NOISE[noise or "gaussian"](rng, shape)
        y = errors.colour(z.T)
        y += mean[:, None]
        return y

    return draw


def counts(mean: Array, total: float | None, noise: Any) -> Draw:
    """Histograms with the shape of `mean`, and with this total or else its own."""
    require((mean >= 0) & (mean.sum() > 0), "truth", mean, "expected counts must be positive")
    if noise not in ("multinomial", "poisson"):
        raise ValueError(f'noise is {noise!r}: a histogram takes "multinomial" or "poisson".')
    n = total or mean.sum()
    p = mean / mean.sum()
    if noise == "poisson":
        return lambda rng, k: rng.poisson(n * p, (k, len(p))).T.astype(float, order="C")
    return lambda rng, k: rng.multinomial(round(n), p, k).T.astype(float, order="C")


def within_limits(n: Any, m: int, N: int) -> int:
    """The number of experiments, if it is one that can be run."""
    n = whole_number("n", n, 1)
    most = min(MAX_ESTIMATES // m, MAX_MEASUREMENTS // N)
    if n > most:
        raise ValueError(f"n is {n}: the limit for this fit is {most}, so run several with less.")
    return n


def batches(n: int, errors: Any) -> Iterator[slice]:
    """Cut n experiments into batches, and show the progress once that has taken 3 s."""
    size = max(BATCH // len(errors.sigma), 1 if errors.L is None else 256)
    start = shown = time.monotonic()
    for first in range(0, n, size):
        done = min(first + size, n)
        yield slice(first, done)
        now = time.monotonic()
        if now > start + 3 and (now > shown + 0.5 or done == n):
            ending = "\n" if done == n else ""
            print(f"\rSimulated {done:,} of {n:,}", end=ending, file=sys.stderr, flush=True)
            shown = now
