"""∂λ/∂θ by central differences, with steps that suit the model whatever its units."""

from collections.abc import Callable

import numpy as np

from ._numerics.inputs import Array
from .result import lengths
from .stacked import norm

EPSILON = np.finfo(float).eps


def first_steps(theta: Array) -> Array:
    """A guess, which `derivatives` corrects."""
    return 1e-5 * np.where(theta == 0, 1, abs(theta))


def roughness(
    model: Callable[[Array], Array], theta: Array, centre: Array, whiten: Callable[[Array], Array]
) -> float:
    """The relative noise in the model's own arithmetic, such as a difference of two cdf values.

    Over a tiny range, the fourth difference of a smooth function holds nothing else.
    """
    h = np.ldexp(np.sign(theta), np.frexp(theta)[1] - 26)
    near, far = (model(theta + n * h) - centre + (model(theta - n * h) - centre) for n in (1, 2))
    noise, signal = whiten(far - 4 * near) / 8, whiten(centre)
    ratio = np.fmax.reduce(norm(noise) / norm(signal))
    return float(ratio) if ratio < 1e-6 else 0.0


def derivatives(
    model: Callable[[Array], Array],
    theta: Array,
    centre: Array,
    steps: Array,
    whiten: Callable[[Array], Array],
    size: Array,
    rounding: Array,
) -> tuple[Array, Array, Array]:
    """Return the whitened derivatives (m, N, k), their relative precision, and better steps.

    `centre` is model(theta), and `size` is the length of the whitened numbers that go into it.
    A small step is lost in their `rounding`, and a large one feels the model bend. We measure
    both effects, and move each step towards where they balance.
    """
    J = np.empty((len(theta), *centre.shape))
    steps, precision = steps.copy(), np.empty_like(steps)
    for j, step in enumerate(steps):
        for _ in range(25):
            up, down = theta.copy(), theta.copy()
            up[j] += np.maximum(step, 4 * EPSILON * abs(theta[j]))
            down[j] -= up[j] - theta[j]
            rise, fall = whiten(model(up) - centre), whiten(centre - model(down))
            np.add(rise, fall, out=J[j])
            rise -= fall
            change, bend = norm(J[j]), norm(rise)
            J[j] /= up[j] - down[j]

            curved = bend / change
            precision[j] = rounding / change + curved**2
            factor = np.cbrt(rounding / change / curved**2)  # where the two terms would be equal
            factor[(curved < 1e-5) & (factor < 1)] = 1  # straight enough
            factor = np.minimum(factor, np.maximum(1e-3 * size, 1e5 * rounding) / change)
            factor[~(factor > 1e-2)] = 1e-2  # also if the step left the domain, or leapt a peak
            factor[(factor > 1e3) | (change + bend <= 10 * rounding)] = 1e3  # no effect is seen
            factor[~np.isfinite(size)] = 1  # an experiment whose χ² is undefined
            step *= factor
            if np.all((precision[j] < 1e-7) | ((factor > 0.2) & (factor < 5))):
                break
    return J, precision, steps


def propagate(
    model: Callable[[Array], Array], theta: Array, steps: Array, root: Array
) -> tuple[Array, Array]:
    """The model at θ̂, and its standard deviation √(aᵀUa), where a = ∂λ/∂θ and U = root rootᵀ."""
    centre = theta[:, None]
    up, down = centre + np.diag(steps), centre - np.diag(steps)
    with np.errstate(all="ignore"):
        a = (model(up) - model(down)) / (up - down).diagonal()
    return model(centre)[:, 0], lengths(a @ root)
