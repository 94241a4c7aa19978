"""The questions of this set, one block for each. Its variable is the question's name."""

import numpy as np

from lsq_teach.checks import Data, Function, Mistake, Number, Stream, Written, mistakes
from lsq_teach.checks.helpers import apart, attempts


def draw_readings(stream: Stream, d: Data) -> dict:
    """Five readings of a resistance. Draw again until wrong weights would give another mean."""
    truth = stream.number("resistance", 80, 120, decimals=1)
    sigma = np.array([0.5, 0.5, 1.0, 2.0, 3.0])
    for attempt in attempts():
        y = stream.normal(f"readings {attempt}", truth, sigma, decimals=1)
        if apart([np.average(y, weights=sigma**-power) for power in (0, 1, 2)], 0.1):
            break
    return {"y": y, "sigma": sigma}


resistance = Number(
    data=draw_readings,
    right=lambda d: np.average(d.y, weights=1 / d.sigma**2),
    within=0.01,
    mistakes={
        mistakes.ERRORS_IGNORED: lambda d: np.mean(d.y),
        mistakes.WEIGHTS_NOT_SQUARED: lambda d: np.average(d.y, weights=1 / d.sigma),
    },
    hints=["This is a fit of a constant.", "Weight each reading by 1/σ²."],
    points=2,
)

mean_error = Function(
    trials=lambda d: [(d.sigma,), (d.sigma[2:],), (np.full(4, 3.0),)],
    right=lambda sigma: np.sum(1 / sigma**2) ** -0.5,
    mistakes={
        mistakes.VARIANCE_FOR_ERROR: lambda sigma: 1 / np.sum(1 / sigma**2),
        Mistake("the error of a plain mean", "The weighted mean does better."): (
            lambda sigma: np.sqrt(np.sum(sigma**2)) / len(sigma)
        ),
    },
    hints=["The weights add up to the inverse of the variance."],
)

keep_or_drop = Written(points=2)
