"""Inputs that fitters get wrong. Each kind is tried on every function that it can reach."""

import math
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lsq_teach as lsq

X = np.arange(1.0, 7)
Y = np.array([2.1, 2.9, 4.2, 4.8, 6.1, 7.0])
SIGMA = np.array([0.3, 0.3, 0.5, 0.5, 0.8, 0.8])


def line(x, a, b):
    return a + b * x


def by_polynomial(x, y, **errors):
    return lsq.fit_polynomial(x, y, 1, **errors)


def by_matrix(x, y, **errors):
    return lsq.fit_linear(np.column_stack([np.ones(len(x)), x]), y, **errors)


def by_curve(x, y, **errors):
    return lsq.fit_curve(line, x, y, [1, 1], **errors)


def by_average(x, y, **errors):
    return lsq.combine(y, **errors)


lines = pytest.mark.parametrize("fit", [by_polynomial, by_matrix, by_curve])
everywhere = pytest.mark.parametrize("fit", [by_polynomial, by_matrix, by_curve, by_average])


def changed(array, value, dtype=float):
    array = array.astype(dtype)
    array[2] = value
    return array


@lines
def test_errors_are_not_rescaled(fit):
    result = fit(X, Y, sigma=SIGMA)
    assert_allclose(result.theta, [1.0581374, 0.9772994], rtol=1e-7)
    assert_allclose(result.errors, [0.3376669, 0.1231107], rtol=4e-7)
    assert_allclose(result.chi2, 0.5231147, rtol=1e-7)


@pytest.mark.parametrize(
    ("fit", "rtol"), [(by_polynomial, 1e-13), (by_matrix, 1e-13), (by_curve, 1e-5)]
)
def test_x_far_from_zero(fit, rtol):
    """A user's own a + b*x rounds away half the digits before the library sees it."""
    far, new = fit(1_700_000_000 + 60 * X, Y, sigma=SIGMA), np.array([0.5, 3.25, 9])
    assert_allclose([far.theta[1], far.errors[1]], [0.016288323, 0.002051844], max(rtol, 2e-7))
    assert_allclose(far.chi2, 0.5231147, rtol=1e-7)
    coefficients, U = np.polyfit(X, Y, 1, w=1 / SIGMA, cov="unscaled")
    rows, at = np.vander(new, 2), 1_700_000_000 + 60 * new
    at = np.column_stack([np.ones(3), at]) if fit is by_matrix else at
    assert_allclose(far.predict(at), rows @ coefficients, rtol=rtol)
    assert_allclose(far.band(at), np.sqrt(np.diag(rows @ U @ rows.T)), rtol=rtol)


def test_a_narrow_peak_far_from_zero():
    def peak(x, height, centre, width):
        return height * np.exp(-0.5 * ((x - centre) / width) ** 2)

    x = np.linspace(-200, 200, 30)
    fit = lsq.fit_curve(peak, 1.7e9 + x, peak(x, 5, 10, 60), [4, 1.7e9, 50], sigma=0.1)
    assert_allclose(fit.theta - [0, 1.7e9, 0], [5, 10, 60], rtol=1e-6)
    z = (x - 10) / 60
    J = peak(x, 5, 10, 60) * np.array([np.full(30, 1 / 5), z / 60, z**2 / 60]) / 0.1
    assert_allclose(fit.errors, np.sqrt(np.diag(np.linalg.inv(J @ J.T))), rtol=1e-5)


@lines
def test_si_units(fit):
    x = np.array([5.2, 5.5, 6.9, 7.4, 8.2, 9.6]) * 1e14
    result = fit(x, np.array([0.52, 0.69, 1.63, 1.88, 2.49, 3.35]) * 1e-19, sigma=4e-21)
    assert_allclose(result.theta, [-2.8602424e-19, 6.4769753e-34], rtol=1e-7)
    assert_allclose(result.chi2, 3.1940136, rtol=1e-7)


def test_integers_do_not_overflow():
    x, y = 20000 * np.arange(1, 7), [1.2, 1.1, 2.4, 5.0, 11.2, 21.6]
    fit = lsq.fit_curve(lambda x, a, b: a + b * x**4, x, y, [1, 1], sigma=SIGMA)
    assert_allclose(fit.theta, [1.0240831, 9.9504246e-20], rtol=1e-7)
    assert_allclose(fit.predict(120000), 1.0240831 + 9.9504246e-20 * 120000.0**4, rtol=1e-7)
    expected = np.polyfit(x.astype(float), y, 4, w=1 / SIGMA)[::-1]
    assert_allclose(lsq.fit_polynomial(x, y, 4, sigma=SIGMA).theta, expected, rtol=1e-8)


def exact_fit(x, y, degree):
    """The normal equations in rational arithmetic."""
    A = np.array([[Fraction(v) ** k for k in range(degree + 1)] for v in x])
    M = np.column_stack([A.T @ A, A.T @ np.array([Fraction(v) for v in y])])
    for j in range(degree + 1):
        M[j] = M[j] / M[j, j]
        for i in set(range(degree + 1)) - {j}:
            M[i] = M[i] - M[i, j] * M[j]
    return M[:, -1].astype(float)


@pytest.mark.parametrize(
    ("offset", "degree", "noise"),
    [(0, 5, 0), (0, 5, 1e6), (-40, 10, 1), (2000, 4, 1), (1.7e9, 3, 1)],
)
def test_thirteen_digits_where_the_normal_equations_give_none(offset, degree, noise):
    rng = np.random.default_rng(degree)
    t = np.sort(rng.uniform(0, 20, 30))
    y = np.polyval(np.ones(degree + 1), t) + noise * rng.normal(size=30)
    fit = lsq.fit_polynomial(offset + t, y, degree, sigma=1)
    assert_allclose(fit.theta, exact_fit(offset + t, y, degree), rtol=1e-13)


@pytest.mark.parametrize("degree", [1, 3, 5])
def test_thirteen_digits_of_a_faint_trend_in_noise(degree):
    x, noise = np.random.default_rng(degree).uniform(-1, 1, (2, 30))
    y = noise - (1 - 1e-6) * np.polyval(np.polyfit(x, noise, degree), x)
    fit = lsq.fit_polynomial(x, y, degree, sigma=1)
    assert_allclose(fit.theta, exact_fit(x, y, degree), rtol=1e-13)


@lines
def test_a_point_with_a_tiny_error_pins_the_line(fit):
    result = fit(X, Y, sigma=changed(SIGMA, 1e-7))
    dx, dy, w = X - X[2], Y - Y[2], 1 / SIGMA**2
    assert_allclose(result.theta[1], (w * dx) @ dy / ((w * dx) @ dx), rtol=1e-7)
    assert_allclose(result.errors[1], ((w * dx) @ dx) ** -0.5, rtol=1e-5)


@everywhere
@pytest.mark.parametrize(
    ("y", "errors", "message"),
    [
        (np.ma.masked_equal(changed(Y, -999), -999), {"sigma": SIGMA}, r"y\[2\] is under a mask"),
        (Y, {"sigma": np.ma.masked_equal(changed(SIGMA, 9), 9)}, r"sigma\[2\] is under a mask"),
        (changed(Y, np.nan), {"sigma": SIGMA}, r"y\[2\] is nan"),
        (changed(Y, np.inf), {"sigma": SIGMA}, r"y\[2\] is inf"),
        (changed(Y, None, object), {"sigma": SIGMA}, r"y\[2\] is None"),
        (
            pd.Series(changed(Y, None, object), dtype="Float64"),
            {"sigma": 1},
            r"y\[2\] is (nan|<NA>)",
        ),
        (Y, {"sigma": changed(SIGMA, np.nan)}, r"sigma\[2\] is nan"),
        (Y, {"sigma": changed(SIGMA, 0)}, r"sigma\[2\] is 0.0: an error must be positive"),
        (Y, {"sigma": changed(SIGMA, -1)}, r"sigma\[2\] is -1.0"),
        (Y, {"sigma": 0}, r"sigma is 0.0"),
        (Y, {"sigma": SIGMA[:5]}, r"sigma has length 5, but y has 6"),
        (Y, {"sigma": [0.3]}, r"sigma has length 1"),
        (Y, {"sigma": np.eye(6)}, r"pass a covariance matrix as cov="),
        (Y, {"sigma": "0,3"}, r"sigma is '0,3'"),
        (Y, {"sigma": True}, r"sigma is True"),
        (Y, {"cov": SIGMA}, r"pass standard deviations as sigma="),
        (Y, {}, r'sigma="scatter"'),
        (Y, {"sigma": 1, "cov": np.eye(6)}, r"exactly one"),
        (["2,1", "2,9", "4,2", "4,8", "6,1", "7"], {"sigma": 1}, r"y\[0\] is '2,1'.*decimal comma"),
        ([" 2.1", "2.9e0", "n/a", "4.8", "6.1", "7"], {"sigma": 1}, r"y\[2\] is 'n/a'"),
        (Y + 1j, {"sigma": 1}, r"y\[0\] is \(2.1\+1j\)"),
        (set(Y), {"sigma": 1}, r"in a list or an array"),
        (Y.reshape(2, 3), {"sigma": 1}, r"y has shape \(2, 3\)"),
        ([], {"sigma": 1}, r"y is empty"),
        (
            pd.Series(Y),
            {"sigma": pd.Series(SIGMA).sort_index(ascending=False)},
            r"indexes of y and sigma",
        ),
        (pd.Series(Y), {"cov": pd.DataFrame(np.eye(6)).iloc[::-1, ::-1]}, r"indexes of y and cov"),
    ],
)
def test_refusals_name_the_cause(fit, y, errors, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(X, y, **errors)


@pytest.mark.parametrize("fit", [by_polynomial, by_curve])
@pytest.mark.parametrize(
    ("x", "message"),
    [
        (changed(X, np.nan), r"x\[2\] is nan"),
        (X[:5], r"x has length 5"),
        (pd.Series(X)[::-1], "indexes of x and y differ"),
        (pd.date_range("2020-01-01", periods=6), "dates"),
        (1_700_000_000 * 10**9 + np.arange(6), r"x\[1\].*subtract an offset"),
    ],
)
def test_refusals_of_x(fit, x, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(x, pd.Series(Y), sigma=SIGMA)


@everywhere
def test_other_containers_give_the_clean_result(fit):
    clean, table = fit(X, Y, sigma=SIGMA), pd.DataFrame({"x": X, "y": Y, "s": SIGMA})[::-1]
    for x, y, sigma in (
        (X[:, None], Y[:, None], SIGMA[:, None]),
        (X.astype(np.uint8), Y[None, :], tuple(SIGMA)),
        (table.x, table[["y"]], table.s),
        (range(1, 7), np.ma.array(Y, mask=False), SIGMA.astype(object)),
    ):
        result = fit(x, y, sigma=sigma)
        assert_allclose([*result.theta, *result.errors], [*clean.theta, *clean.errors], rtol=1e-8)


@everywhere
@pytest.mark.parametrize(
    ("V", "message"),
    [
        ([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], "not positive definite"),
        ([[1, 0.5, 0], [0.2, 1, 0], [0, 0, 1]], r"cov\[0, 1\].*not symmetric"),
        ([[1, 1, 0], [1, 1, 0], [0, 0, 1]], r"cov\[0, 1\].*correlation of ±1"),
        ([[1, 0, 0], [0, 1, 1.5], [0, 1.5, 1]], r"cov\[1, 2\].*beyond ±1"),
        ([[1, 0, 1], [0, 1, 1], [1, 1, 2]], "singular: point 2"),
        ([[1, 0, 0], [0, 0, 0], [0, 0, 1]], r"cov\[1, 1\].*must be positive"),
    ],
)
@pytest.mark.parametrize("unit", [1, 1e-40])
def test_impossible_covariances(fit, V, message, unit):
    with pytest.raises(ValueError, match=message):
        fit(X[:3], Y[:3], cov=np.array(V) * unit)


@pytest.mark.parametrize(
    "call",
    [
        lambda: lsq.fit_polynomial(X, Y, 6, sigma=SIGMA),
        lambda: lsq.fit_polynomial([1, 1, 1, 2, 2, 2], Y, 2, sigma=SIGMA),
        lambda: by_polynomial(np.full(6, 0.1), Y, sigma=SIGMA),
        lambda: by_matrix(np.full(6, 0.1), Y, sigma=SIGMA),
        lambda: by_curve(np.full(6, 0.1), Y, sigma=SIGMA),
        lambda: by_polynomial(np.zeros(6), Y, sigma=SIGMA),
        lambda: by_polynomial([0.3, 0.1 + 0.2] * 3, Y, sigma=SIGMA),
        lambda: by_matrix([0.3, 0.1 + 0.2] * 3, Y, sigma=SIGMA),
        lambda: lsq.fit_linear(np.column_stack([X, X]), Y, sigma=SIGMA),
        lambda: lsq.fit_linear(np.column_stack([X, 0 * X]), Y, sigma=SIGMA),
        lambda: lsq.fit_linear(np.column_stack([X**0, 1e6 + X, (1e6 + X) / 3]), Y, sigma=SIGMA),
        lambda: lsq.fit_curve(lambda x, a, b: a * b * x, X, Y, [1, 2], sigma=SIGMA),
        lambda: lsq.fit_curve(lambda x, a, b: a * x, X, Y, [1, 2], sigma=SIGMA),
        lambda: lsq.fit_curve(lambda x, a, b, c: a * np.exp(b * x + c), X, Y, [1, 0, 1], sigma=1),
        lambda: lsq.fit_curve(lambda x, a, b, c: a + b + c * x, X, Y, [1, 0, 1], sigma="scatter"),
    ],
)
def test_undetermined_parameters(call):
    with pytest.raises(ValueError, match="cannot determine"):
        call()


@pytest.mark.parametrize("start", [(1, 1), (1, 10), (0, 0), (1000, 0.5), (1, 0.1), (-5, -0.01)])
def test_a_poor_start_gives_the_minimum_or_a_refusal(start):
    y, sigma = [610, 365, 226, 133, 84, 49], [25, 19, 15, 12, 9, 7]
    try:
        fit = lsq.fit_curve(lambda x, a, b: a * np.exp(-b * x), 100 * X, y, start, sigma=sigma)
    except ValueError as error:
        assert "better start" in str(error)
    else:
        assert_allclose(fit.theta, [1003.788, 0.00501004], rtol=1e-6)


@pytest.mark.parametrize("start", [(1, 1), (0, 0), (1.01, 1e-30)])
def test_a_parameter_at_zero(start):
    fit = lsq.fit_curve(line, X[:5] - 3, [1.1, 0.9, 1.05, 0.9, 1.1], start, sigma=0.1)
    assert_allclose(fit.theta, [1.01, 0], atol=1e-9)
    assert_allclose(fit.errors, [0.04472136, 0.03162278], rtol=2e-7)


def test_a_minimum_at_the_edge_of_the_models_domain_is_refused():
    with pytest.raises(ValueError, match="edge of where"):
        lsq.fit_curve(lambda x, a: np.sqrt(a) * x, X, -Y, [1], sigma=SIGMA)


def in_place(x, a, b):
    x *= b
    x += a
    return x


@pytest.mark.parametrize(
    "model",
    [
        lambda x, a, b: a + b * math.fabs(x),
        lambda x, a, b: a + b * x if x > 0 else 0,
        lambda x, *theta: np.polyval(theta[::-1], x),
        lambda x, a, b: a + np.mean(b) * x,
        lambda x, a, b: [a + b * v for v in x],
        lambda x, a, b, unused=3: a + b * x if a > -1e9 else 0 * x,
        in_place,
    ],
)
def test_models_as_people_write_them(model):
    fit, clean = lsq.fit_curve(model, X, Y, [1, 1], sigma=SIGMA), by_polynomial(X, Y, sigma=SIGMA)
    assert_allclose(fit.theta, [1.0581374, 0.9772994], rtol=1e-7)
    assert_allclose(fit.band([2.5, 8]), clean.band([2.5, 8]), rtol=1e-7)
    assert_allclose(
        lsq.simulate(fit, 6, seed=1).theta, lsq.simulate(clean, 6, seed=1).theta, atol=1e-4
    )


@pytest.mark.parametrize(
    ("model", "start", "message"),
    [
        (line, [1], "start has length 1"),
        (line, [1, np.nan], r"start\[1\] is nan"),
        ("line", [1, 1], "pass a function"),
        (lambda x, a: None, [1], "must return real numbers"),
        (lambda x, a: a * x[:3], [1], r"gave shape \(3,\)"),
        (lambda x, a: a * x * 1j, [1], "must return real numbers"),
        (lambda x, a: np.log(x - a), [1], r"model\(x, \*start\)\[0\] is -inf"),
    ],
)
def test_bad_models(model, start, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lsq.fit_curve(model, X, Y, start, sigma=SIGMA)


@pytest.mark.parametrize(
    "model",
    [lambda x, a, b: (1e7 + a + b * x) - 1e7, lambda x, a, b: (a + b * x).astype(np.float32)],
)
def test_a_model_with_noisy_arithmetic(model):
    fit = lsq.fit_curve(model, X, Y, [1.3, 0.7], sigma=SIGMA)
    assert_allclose([*fit.theta, *fit.errors], [1.0581374, 0.9772994, 0.3376669, 0.1231107], 1e-3)
    assert not lsq.simulate(fit, 200, seed=1).failed.any()


def test_a_model_whose_first_value_is_an_integer():
    fit = lsq.fit_curve(lambda x, a: 0 if x < 2 else a * x, X, Y, [1], sigma=1)
    assert_allclose(fit.theta, X[1:] @ Y[1:] / (X[1:] @ X[1:]), rtol=1e-8)


def test_several_predictors():
    x = np.array([X, np.cos(X)])
    fit = lsq.fit_curve(lambda x, a, b: a * x[0] + b * x[1], x, Y, [1, 1], sigma=SIGMA)
    expected = np.linalg.lstsq((x / SIGMA).T, Y / SIGMA)[0]
    assert_allclose(fit.theta, expected, rtol=1e-8)
    assert_allclose(fit.predict([2, 3]), expected @ [2, 3], rtol=1e-8)


@everywhere
def test_results_keep_their_own_data_and_can_be_pickled(fit):
    x, y, sigma = X.copy(), Y.copy(), SIGMA.copy()
    result, clean = fit(x, y, sigma=sigma), fit(X, Y, sigma=SIGMA)
    x[:], y[:], sigma[:] = 0, 0, 1
    result = pickle.loads(pickle.dumps(result))
    assert_allclose(result.pulls, clean.pulls)
    assert_allclose(lsq.simulate(result, 3, seed=1).theta, lsq.simulate(clean, 3, seed=1).theta)


@everywhere
def test_independent_errors_make_no_square_matrix(fit):
    x = np.linspace(0, 1, 20_000)
    tracemalloc.start()
    result = fit(x, x, sigma=0.1)
    result.band(), lsq.simulate(result, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * x.nbytes


def test_a_large_curve_fit_holds_little_more_than_its_data_and_derivatives():
    x = np.linspace(1, 5, 100_000)
    y = np.random.default_rng(0).normal(20 * np.exp(-x / 2), 0.3)
    tracemalloc.start()
    lsq.fit_curve(lambda x, a, k: a * np.exp(-k * x), x, y, [15, 0.4], sigma=0.3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # x, y, σ, λ, the residuals, two columns of J, and at most four for work in progress
    assert peak < 11.5 * x.nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lsq.p_value(-1, 3), "chi2 is -1.0"),
        (lambda: lsq.p_value([1, np.nan], 3), r"chi2\[1\] is nan"),
        (lambda: lsq.p_value(3, 3.99), "ndf is 3.99"),
        (lambda: lsq.p_value(3, 0), "ndf is 0"),
        (lambda: lsq.fit_polynomial(X, Y, 1.5, sigma=1), "degree is 1.5"),
        (lambda: lsq.fit_polynomial(X, Y, -1, sigma=1), "degree is -1"),
        (lambda: lsq.fit_polynomial(X, Y, 5, sigma="scatter"), "more points than parameters"),
        (lambda: lsq.fit_linear([X, X**2], Y, sigma=1), "a row for each of the 6 points"),
        (lambda: lsq.combine(np.ones(10_001), cov=[[1]]), "limited to 10000 points"),
        (lambda: by_matrix(X, Y, sigma=1).predict([1, 2, 3]), "pass rows of A"),
    ],
)
def test_other_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
