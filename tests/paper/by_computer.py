"""Least squares in plain numpy, to check what the sheets work by hand. It uses no course code."""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import inv
from scipy.optimize import minimize_scalar


@dataclass
class Fit:
    theta: np.ndarray
    U: np.ndarray
    B: np.ndarray
    residuals: np.ndarray
    chi2: float

    @property
    def errors(self):
        return np.sqrt(np.diag(self.U))

    @property
    def r(self):
        return self.U[0, 1] / (self.errors[0] * self.errors[1])

    def error_of(self, coefficients):
        return spread(coefficients, self.U)


def fit(A, y, V):
    """V is a matrix, the variances, or one variance for all. A may be a single column."""
    A = np.reshape(A, (len(y), -1))
    W = inv(V if np.ndim(V) == 2 else V * np.eye(len(y)))
    U = inv(A.T @ W @ A)
    B = U @ A.T @ W
    residuals = y - A @ B @ y
    return Fit(B @ y, U, B, residuals, residuals @ W @ residuals)


def polynomial(x, y, V, degree=1):
    return fit(np.vander(x, degree + 1, increasing=True), y, V)


def average(y, V):
    return fit(np.ones(len(y)), y, V)


def spread(weights, V):
    """The standard deviation of a weighted sum."""
    return np.sqrt(np.dot(weights, V) @ weights)


def least(function, low, high):
    """Where a function of one variable is least."""
    return minimize_scalar(function, bounds=(low, high), options={"xatol": 1e-10}).x
