"""Minimising χ² for a model that is not linear: linearise, solve, step, and repeat.

Near θ the model is λ(θ) + Jδ, with Jᵢⱼ = ∂λᵢ/∂θⱼ. That is a linear problem for the step δ
(Gauss–Newton). Where χ² does not fall as promised, a penalty on the length of δ shortens it
(Levenberg–Marquardt). Every array has a last axis that runs over experiments, so that one fit
and a thousand simulated ones are the same code.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ._numerics.inputs import Array
from .derivatives import EPSILON, derivatives, first_steps, roughness
from .result import Batch, lengths
from .stacked import dot, inverse, norm, qr

Expected = Callable[[Array], Array]  # λ, (N, k), for parameters of shape (m, k)
# compare(y, λ) gives χ², the whitened residuals, and the function that whitens a change in λ.
Comparison = tuple[Array, Array, Callable[[Array], Array]]
Compare = Callable[[Array, Array], Comparison]

CONVERGED, BAD_START, UNDETERMINED, UNFINISHED, AT_EDGE = range(5)
PROBLEMS = {
    BAD_START: "χ² is not finite at the start. Choose a start where the model is defined",
    UNDETERMINED: "The data cannot determine every parameter where the search ended. Either some "
    "act only in combination (as in a*b*x), so remove one, or the model is flat there, so try a "
    "better start",
    UNFINISHED: "The fit did not converge. Try a better start, and check that the model is smooth "
    "in its parameters",
    AT_EDGE: "The search ended at the edge of where the model is defined (or where a pdf turns "
    "negative). Try a better start, or a model that is defined on both sides of the best fit",
}


class Minimum(NamedTuple):
    """Where the search ended, for each experiment."""

    theta: Array  # (m, k)
    root: Array  # R⁻¹, (m, m, k)
    chi2: Array
    status: Array
    steps: Array  # those that suit the derivatives here
    blur: Array  # the rounding of χ²

    def single(self) -> tuple[Array, Array, float]:
        """θ̂, R⁻¹ and χ² of the only experiment, or an error that says why there are none."""
        if self.status[0] != CONVERGED:
            raise ValueError(f"{PROBLEMS[int(self.status[0])]}. (Last θ: {self.theta[:, 0]}.)")
        return self.theta[:, 0], self.root[..., 0], self.chi2[0]

    def with_curvature(self, chi2_at: Callable[[Array], Array]) -> "Minimum":
        """Take U⁻¹ = ½ ∂²χ²/∂θ², in place of the value for the linearised model.

        Along the columns of `root` that matrix is close to 1, so the step is free of units.
        """

        h = np.clip(np.sqrt(1e3 * self.blur), 0.003, 0.3)

        def curvature(direction: Array) -> Array:
            both = chi2_at(self.theta + h * direction) + chi2_at(self.theta - h * direction)
            return (both / 2 - self.chi2) / h**2

        m, axes = len(self.theta), self.root.swapaxes(0, 1)
        H, R = np.array([curvature(axis) for axis in axes]), np.zeros_like(self.root)
        for j in range(m):  # Cholesky, RᵀR = H, with the cross terms measured as they are needed
            R[j, j] = np.sqrt(H[j] - dot(R[:, j], R[:, j]))
            for i in range(j + 1, m):
                cross = (curvature(axes[j] + axes[i]) - H[j] - H[i]) / 2
                R[j, i] = (cross - dot(R[:, j], R[:, i])) / R[j, j]
        root = np.einsum("ijk,jlk->ilk", self.root, inverse(R))
        flat = (self.status == CONVERGED) & ~np.isfinite(root).all(axis=(0, 1))
        return self._replace(root=root, status=np.where(flat, UNFINISHED, self.status))

    def batch(self) -> Batch:
        """All the fits, with NaN for those that failed."""
        keep = np.where(self.status == CONVERGED, 1, np.nan)
        return Batch(self.theta * keep, lengths(self.root) * keep, self.chi2 * keep)


@np.errstate(all="ignore")  # a trial step may leave the model's domain, and is then rejected
def minimise(
    model: Expected,
    compare: Compare,
    y: Array,
    start: Array,
    steps: Array | None = None,
) -> Minimum:
    """Fit each column of y, from the same start.

    A simulation passes the `steps` of the fit that it repeats, and starts near the answer. A
    single fit may start far away, so if a bold search fails, it tries a timid one.
    """
    end = _Search(model, compare, y, start, steps, timid=False).run()
    if steps is not None or end.status[0] == CONVERGED:
        return end
    again = _Search(model, compare, y, start, steps, timid=True).run()
    if again.status[0] == CONVERGED:
        return again
    nudges = np.diag(np.maximum(first_steps(start), 1e-5 * abs(end.theta[:, 0])))
    if np.isnan(model(end.theta + np.hstack([nudges, -nudges]))).any():
        end.status[0] = AT_EDGE
    return end


class _Search:
    """A bold search penalises the effect of a step on the model, a timid one its size against θ.

    A single fit goes on to a billionth of the errors, or until rounding stops it. A simulated
    one stops at a thousandth of the errors, far below its own statistical noise.
    """

    def __init__(
        self,
        model: Expected,
        compare: Compare,
        y: Array,
        start: Array,
        steps: Array | None,
        timid: bool,
    ) -> None:
        self.model, self.compare, self.y = model, compare, y
        self.single, self.timid, self.turn, k = steps is None, timid, 0, y.shape[1]
        self.theta = start[:, None].repeat(k, axis=1)
        self.expected = model(start[:, None]).repeat(k, axis=1)
        self.steps = first_steps(self.theta) if steps is None else steps.repeat(k, axis=1)
        self.damping = np.full(k, 0.0 if not self.single else 10.0 if timid else 1e-2)
        self.gain = np.full(k, np.inf)
        self.slopes, self.steepest = np.zeros_like(self.theta), np.zeros_like(self.theta)

    def run(self) -> Minimum:
        (m, k), turns = self.theta.shape, 1000 if self.single else 200
        end = Minimum(*map(np.empty, [(m, k), (m, m, k), k, k, (m, k), k]))
        active = np.arange(k)
        while len(active):
            arrived = self.linearise()
            moved = self.step(~arrived & np.isfinite(self.chi2 + self.gain))
            self.turn += 1
            done = ~moved | (self.turn == turns)
            if done.any():  # put those experiments away, and go on with the rest
                results = (
                    self.theta,
                    self.root,
                    self.chi2,
                    self.status(arrived),
                    self.steps,
                    self.blur,
                )
                for stored, value in zip(end, results):
                    stored[..., active[done]] = value[..., done]
                active = active[~done]
                for name in (
                    "y",
                    "theta",
                    "expected",
                    "steps",
                    "damping",
                    "gain",
                    "slopes",
                    "steepest",
                ):
                    setattr(self, name, getattr(self, name).compress(~done, axis=-1))
        return end

    def model_at_start(self, theta: Array) -> Array:
        """On the first turn all experiments are at one θ, so one evaluation serves them all."""
        return self.model(theta[:, :1] if (theta == theta[:, :1]).all() else theta)

    def linearise(self) -> np.ndarray:
        """Set up the linear problem at θ. Return which experiments have nothing left to gain."""
        theta, expected, N = self.theta, self.expected, len(self.y)
        self.chi2, r, whiten = self.compare(self.y, expected)
        if self.turn == 0:
            self.noise = roughness(self.model, theta[:, :1], expected[:, :1], whiten)
        signal, misfit = norm(whiten(expected)), np.sqrt(self.chi2)
        size = signal + misfit + dot(self.slopes, abs(theta))
        rounding = np.maximum(EPSILON * size, self.noise * signal)
        self.blur = 10 * rounding * (misfit + rounding)  # the rounding of χ²

        model = self.model if self.turn else self.model_at_start
        J, self.precision, self.steps = derivatives(
            model, theta, expected, self.steps, whiten, size, rounding
        )
        self.R, self.projection = qr(J, r)
        self.root, self.slopes = inverse(self.R), norm(self.R.swapaxes(0, 1))
        self.steepest = np.fmax(self.steepest, self.slopes)

        # The gain is the fall in χ² that a full step promises.
        previous, self.gain = self.gain, dot(self.projection, self.projection)
        tolerance = 1e-9 if self.single else 1e-3
        close = self.gain <= (tolerance**2 * self.chi2 + rounding**2) / N
        stalled = (self.gain <= self.blur) & (self.gain >= previous)
        return (close | stalled) & (self.turn > 0)

    def proposal(self) -> Array:
        """The δ that minimises |projection − Rδ|² + damping × |penalty × δ|²."""
        if not self.damping.any():
            return dot(self.root, self.projection)
        penalty = self.steepest + (self.steepest == 0)
        if self.timid:
            penalty = np.where(self.theta == 0, penalty, np.sqrt(self.chi2) / abs(self.theta))
        extra_rows = np.eye(len(penalty))[..., None] * penalty * np.sqrt(self.damping)
        columns = np.concatenate([self.R.swapaxes(0, 1), extra_rows], axis=1)
        R, projection = qr(columns, np.concatenate([self.projection, 0 * self.projection]))
        return dot(inverse(R), projection)

    def step(self, wanted: np.ndarray) -> np.ndarray:
        """Shorten the step until χ² falls much as promised. Return which experiments moved."""
        waiting = wanted.copy()
        for _ in range(40):
            if not waiting.any():
                break
            delta = self.proposal()
            trial, linear = self.model(self.theta + delta), dot(self.R, delta)
            fall = self.chi2 - self.compare(self.y, trial)[0]
            kept_promise = (fall + self.blur) / dot(linear, 2 * self.projection - linear)
            good = kept_promise > 0.25
            if self.turn == 0 and not self.single:
                # A step along a curved valley may climb its side a little: the next comes down.
                good |= -fall < 0.05 * norm(self.slopes * delta) ** 2
            good &= waiting
            self.theta = np.where(good, self.theta + delta, self.theta)
            self.expected = np.where(good, trial, self.expected)
            waiting &= ~good
            self.damping[good & (kept_promise > 0.75)] /= 5
            self.damping[waiting] = np.where(self.damping > 0, 3 * self.damping, 0.1)[waiting]
        if self.single and self.gain < self.chi2 / len(self.y) and self.damping < 1e-2:
            self.damping[:] = 0  # within the errors already
        return wanted & ~waiting

    def status(self, arrived: np.ndarray) -> np.ndarray:
        """Why each experiment would end here."""
        near = self.gain <= 1e-6 * self.chi2 / len(self.y)
        status = np.where(arrived | near, CONVERGED, UNFINISHED)
        # Errors that correlations inflate until the derivatives' own noise shows mean nothing.
        inflation = self.slopes * norm(self.root)
        status[~(inflation.max(axis=0) * self.precision.max(axis=0) < 1e-2)] = UNDETERMINED
        status[~np.isfinite(self.chi2)] = BAD_START
        return status
