"""Models that use the whole of x, leave their domain or have a kink, and what refusals blame."""

import math
from functools import partial

import numpy as np
import pytest
from iminuit import Minuit
from numpy.testing import assert_allclose
from scipy import integrate, interpolate, optimize, stats

import lsq_teach as lsq
from lsq_teach._numerics.search import Minimum
from lsq_teach.nonlinear import NonlinearFit
from lsq_teach.whitening import Errors

T = np.array([2.0, 8, 20, 40, 65, 110])
C = np.array([0.0603, 0.0512, 0.0409, 0.0293, 0.0243, 0.0169])
X = np.linspace(-3, 3, 31)
NOISE = np.random.default_rng(0).normal(size=31)


def by_odeint(t, k):
    return integrate.odeint(lambda c, _: -k * c * c, 0.06, t, rtol=1e-11, atol=1e-13)[:, 0]


def by_solve_ivp(t, k):
    span = t[0], t[-1]
    return integrate.solve_ivp(lambda _, c: -k * c * c, span, [0.06], t_eval=t, rtol=1e-9).y[0]


@pytest.mark.parametrize(
    "model",
    [
        by_odeint,
        by_solve_ivp,
        lambda t, k: 0.06 / (1 + 0.06 * k * (t - t[0])),
        lambda t, k: 0.06 / (1 + 0.06 * k * (t - t.min())),
    ],
)
def test_a_model_that_starts_at_the_first_x_keeps_that_start(model):
    fit = lsq.fit_curve(model, T, C, [0.1], sigma=0.001)
    for new in 40, np.array([70.0, 30, 200]), T[::-1]:
        value = 0.06 / (1 + 0.06 * fit.theta[0] * (new - 2))
        assert_allclose(fit.predict(new), value, rtol=1e-4)
        assert_allclose(fit.band(new), (new - 2) * value**2 * fit.errors[0], rtol=2e-3, atol=1e-9)


def test_a_running_integral_is_right_far_beyond_the_data():
    def charge(t, current, k):
        return integrate.cumulative_trapezoid(current * np.exp(-k * t), t, initial=0)

    t = np.linspace(0, 10, 400)
    fit = lsq.fit_curve(charge, t, 10 / 0.3 * (1 - np.exp(-0.3 * t)), [11, 0.33], sigma=0.5)
    for new in 20, 100, np.array([40.0, 5.01]):
        assert_allclose(fit.predict(new), 10 / 0.3 * (1 - np.exp(-0.3 * new)), atol=2e-3)
    with pytest.raises(ValueError, match="whole of x"):
        fit.predict(1e5)


@pytest.mark.parametrize("t", [np.linspace(0, 10, 30), np.linspace(10, 0, 30)])
def test_a_solver_at_its_default_tolerance_predicts_in_either_direction(t):
    def cooling(t, first, k):
        return integrate.solve_ivp(lambda _, T: -k * (T - 20), t[[0, -1]], [first], t_eval=t).y[0]

    y = 20 + 70 * np.exp(-0.3 * t)
    fit = lsq.fit_curve(cooling, t, y, [y[0], 0.25], sigma=0.5)
    new = t[0] + np.array([0.11, 0.5, 1.1]) * (t[-1] - t[0])
    assert_allclose(fit.predict(new), 20 + 70 * np.exp(-0.3 * new), atol=0.1)


TIMES = np.linspace(0, 10, 50)


def test_a_model_is_not_sent_values_that_would_stall_a_solver():
    sent = []

    def model(t, height, omega, *unused):
        sent.append(omega if height else 2)
        return height * np.cos(omega * t)

    y = np.cos(2 * TIMES)
    assert_allclose(lsq.fit_curve(model, TIMES, y, [0, 2], sigma=0.02).theta, [1, 2], rtol=1e-4)
    with pytest.raises(ValueError, match=r"cannot determine θ₂\."):
        lsq.fit_curve(model, TIMES, y, [1, 2, 3], sigma=0.02)
    assert all(abs(omega) < 100 for omega in sent if isinstance(omega, float))


@pytest.mark.parametrize("seed", range(4))
def test_a_loose_solver_is_refused_with_the_tolerance_that_mends_it(seed):
    def closed_form(t, V, tau):
        return V * (1 - np.exp(-np.minimum(t, 5) / tau)) * np.exp(-np.maximum(t - 5, 0) / tau)

    def solved(t, V, tau, **options):
        def charging(t, u):
            return (V * (t < 5) - u) / tau

        return integrate.solve_ivp(charging, (0, 10), [0], t_eval=t, **options).y[0]

    y = np.random.default_rng(seed).normal(closed_form(TIMES, 5, 1), 0.05)
    with pytest.raises(ValueError, match=r"jumps.*rtol=1e-10, and as atol 1e-12"):
        lsq.fit_curve(solved, TIMES, y, [5.25, 1.05], sigma=0.05)
    tight = partial(solved, rtol=1e-10, atol=5e-12)
    fit = lsq.fit_curve(tight, TIMES, y, [5.25, 1.05], sigma=0.05)
    theta, U = optimize.curve_fit(closed_form, TIMES, y, [5, 1], np.full(50, 0.05), True)
    assert_allclose(fit.theta, theta, rtol=2e-4)
    assert_allclose(fit.errors, np.sqrt(U.diagonal()), rtol=0.03)


@pytest.mark.parametrize(
    ("model", "x", "truth"),
    [
        (lambda w, a, w0: a / abs(1 - (w / w0) ** 2), [80, 90, 98.5, 101.5, 110] * 5, [1, 100]),
        (lambda T, a, Tc: a / abs(T / Tc - 1) ** 0.3, [*range(281, 305, 2)] * 5, [1, 292]),
        (lambda t, t0, w: np.tanh(t / w - t0 / w), 1.7e9 + 20 * X, [1.7e9, 8]),
        (lambda x, a, m: a * bell(x, m) * (abs(x - m) < 1), np.repeat(X + 5, 5), [9, 5.02]),
    ],
)
def test_a_pole_or_a_sharp_feature_is_not_taken_for_a_solvers_jump(model, x, truth):
    x = np.array(x)
    fit = lsq.fit_curve(
        lambda x, *theta: model(x, *map(float, theta)),  # like a solver, it takes no arrays
        x,
        np.random.default_rng(0).normal(model(x, *truth), 0.05),
        truth,
        sigma=0.05,
    )
    assert np.all(abs(fit.theta - truth) < 4 * fit.errors)


@pytest.mark.parametrize("offset", [600, 1.7e9])
def test_a_barely_resolved_peak_is_never_said_to_jump(offset):
    def lorentzian(x, a, m, w):
        return float(a) / (1 + ((x - m) / w) ** 2)

    x, truth = offset + np.linspace(0, 10, 25), [2, offset + 4.6, 0.15]
    for seed in range(3, 8):
        y = np.random.default_rng(seed).normal(lorentzian(x, *truth), 0.8)
        try:
            assert lsq.fit_curve(lorentzian, x, y, truth, sigma=0.8).p_value > 1e-3
        except ValueError as error:
            assert "jumps" not in str(error)


@pytest.mark.parametrize(("level", "height"), [(300, 1), (300, 20), (101325, 500)])
def test_float32_on_a_large_constant(level, height):
    def decay(t, a, tau):
        return level + a * np.exp(-t / tau)

    sigma = np.full(50, 0.01 * height)
    y = np.random.default_rng(0).normal(decay(TIMES, height, 2), sigma)
    theta, U = optimize.curve_fit(decay, TIMES, y, [height, 2], sigma, True)
    fit = lsq.fit_curve(lambda t, *p: np.float32(decay(t, *p)), TIMES, y, [height, 2], sigma=sigma)
    assert_allclose([*fit.theta, *fit.errors], [*theta, *np.sqrt(U.diagonal())], rtol=3e-3)


def test_a_branch_not_taken_at_the_start_does_not_make_a_parameter_unused():
    def bent(x, a, joint, b):
        return a * x if x <= joint else a * joint + b * (x - joint)

    with pytest.raises(ValueError, match="better start"):
        lsq.fit_curve(bent, TIMES, [bent(t, 1, 5, 3) for t in TIMES], [1, 30, 2], sigma=0.1)


def test_a_refusal_far_from_zero_suggests_an_offset():
    with pytest.raises(ValueError, match="subtract an offset"):
        lsq.fit_curve(lambda t, a, b: a + b * t, 1e15 + TIMES, TIMES, [1, 1], sigma=0.1)


def bell(x, mean):
    return np.exp(-2 * (x - mean) ** 2)


@pytest.mark.parametrize(
    "model",
    [
        lambda x, a, m: a * bell(x, m) / np.sum(bell(x, m)),
        lambda x, a, m: a * np.convolve(bell(x, m), np.ones(3) / 3, "same"),
        lambda x, a, m: a * np.cumsum(bell(x, m)),
        lambda x, a, m: a * np.gradient(bell(x, m)),
        lambda x, a, m: a * bell(x, m) * (x[1] - x[0]) / len(x),
        lambda x, a, m: a * bell(x, m) + NOISE,
        lambda x, a, m: a * bell(x - x.mean(), m),
        lambda x, a, m: np.r_[a * bell(x[:15], m), 2 * a * bell(x[15:], m)],
    ],
)
def test_a_model_of_the_whole_of_x_is_known_only_at_the_data(model):
    truth = model(X, 50, 0.2)
    sigma = 0.02 * np.ptp(truth)
    fit = lsq.fit_curve(model, X, truth + sigma * NOISE, [40, 0.1], sigma=sigma)
    at_data = model(X, *fit.theta)
    assert_allclose(fit.predict(X), at_data)
    assert_allclose(fit.predict(X[[17, 3]]), at_data[[17, 3]])
    assert_allclose(fit.band(X[17]), fit.band()[17])
    for new in 0.55, X + 0.13, np.linspace(-1, 2, 200):
        for method in fit.predict, fit.band:
            with pytest.raises(ValueError, match="whole of x"):
                method(new)
    x, line = fit.plot().lines[0].get_data()
    assert_allclose(np.interp(X, x, line), at_data, atol=0.01 * sigma)


@pytest.mark.parametrize("counts", [[80, 40, 20, 10], [8, 4, 2, 1]])
def test_a_pdf_of_the_whole_of_x_is_refused_as_that(counts):
    def density(t, a, k):
        return a * np.exp(-k * (t - t[0]))

    with pytest.raises(ValueError, match="whole of x"):
        lsq.fit_histogram(counts, range(5), [counts[0], 1], density=density)


def test_a_convolved_pdf_is_refused_as_that():
    def pdf(x, mean):
        return np.convolve(bell(x, mean) + 0.1, np.ones(21), "same")

    with pytest.raises(ValueError, match="whole of x"):
        lsq.fit_histogram(np.round(100 * bell(X[1:], 0) + 10), X, [0.1], pdf=pdf)


@pytest.mark.parametrize("norm", [np.sum, np.max, np.mean, lambda f: f[0]])
def test_a_pdf_may_use_the_whole_of_x_for_an_overall_factor(norm):
    def pdf(t, k):
        return np.exp(-k * t) / norm(np.exp(-k * t))

    fit = lsq.fit_histogram([80, 40, 20, 10], range(5), [1], pdf=pdf)
    variance = np.cov(range(4), fweights=[8, 4, 2, 1], ddof=0)  # of the number of the bin
    assert_allclose([*fit.theta, *fit.errors], [np.log(2), (150 * variance) ** -0.5], rtol=1e-5)
    runs = lsq.simulate(fit, 200, seed=1)
    assert_allclose(runs.theta.std(), fit.errors, rtol=0.15)


def signal_by_trapezoids(x, share, mean, width):
    shape = np.exp(-0.5 * ((x - mean) / width) ** 2)
    return share * shape / np.trapezoid(shape, x) + (1 - share) / 10


def with_a_peak_of_one(x, share, mean, width):
    shape = share * stats.norm.pdf(x, mean, width) + (1 - share) / 10
    return shape / shape.max()


@pytest.mark.parametrize("pdf", [signal_by_trapezoids, with_a_peak_of_one])
@pytest.mark.parametrize("mean", [3.1, 5])
def test_a_mixture_that_normalises_itself_gets_the_right_share(pdf, mean):
    edges = np.linspace(0, 10, 41)
    counts = np.round(3e5 * np.diff(stats.norm.cdf(edges, mean, 0.5)) + 7e5 / 40)
    fit = lsq.fit_histogram(counts, edges, [0.4, mean + 0.1, 0.6], pdf=pdf)
    assert_allclose(fit.theta, [0.3, mean, 0.5], rtol=1e-4)


@pytest.mark.parametrize("places", [1, 2, 3])
def test_a_rounded_model_is_refused_as_that(places):
    def model(x, a, t):
        return np.round(a * np.exp(-x / t), places)

    for shift in range(6):
        y = 5 * np.exp(-X / 2) + 0.3 * np.roll(NOISE, shift)
        with pytest.raises(ValueError, match="changes in steps"):
            lsq.fit_curve(model, X, y, [4, 2.2], sigma=0.3)


@pytest.mark.parametrize("outside", [np.nan, 1e10])
def test_one_experiment_outside_the_domain_spoils_no_other(outside):
    def guarded(x, c):
        return outside if np.any(c < 0) else c + 0 * x

    fit = lsq.fit_curve(guarded, T, np.ones(6), [1], sigma=1.3)
    means = np.random.default_rng(3).normal(1, 1.3, (200, 6)).mean(axis=1)
    runs = lsq.simulate(fit, 200, seed=3)
    assert 0 < (means < 0).sum() < 10
    assert_allclose(runs.theta[:, 0], np.where(means < 0, np.nan, means), atol=1e-3)


@pytest.mark.parametrize(
    ("model", "error", "words"),
    [
        (lambda x, a: a * x + np.ones(5), ValueError, "broadcast"),
        (lambda x, a: a * x + "1", TypeError, "add"),
        (lambda x, a: math.log(x - 10 * a), ValueError, "domain|positive"),
        (lambda x, a: a * x[:, 1], IndexError, "indices"),
    ],
)
def test_the_models_own_error_is_shown(model, error, words):
    with pytest.raises(error, match=words):
        lsq.fit_curve(model, T, C, [1], sigma=1)
    with pytest.raises(error, match=words):
        lsq.fit_histogram([5, 3, 2], [0, 1, 2, 3], [1], pdf=model)


def asserted_root(k):
    assert k >= 0
    return k**0.5


GRID = np.linspace(0, 1, 100_001)


@pytest.mark.parametrize("root", [math.sqrt, interpolate.interp1d(GRID, GRID**0.5), asserted_root])
def test_a_trial_step_may_raise(root):
    x, y = np.arange(1.0, 9), [2.23, 1.67, 1.23, 0.86, 0.7, 0.51, 0.35, 0.29]
    a, rate = optimize.curve_fit(lambda x, a, rate: a * np.exp(-rate * x), x, y, [3, 0.3])[0]
    fit = lsq.fit_curve(lambda x, a, k: a * np.exp(-x * root(k)), x, y, [3, 0.5], sigma=0.03)
    assert_allclose(fit.theta, [a, rate**2], rtol=1e-4)


def test_a_prediction_that_the_model_refuses_gives_its_reason():
    table = interpolate.interp1d(T, C)
    with pytest.raises(ValueError, match="interpolation range"):
        lsq.fit_curve(lambda t, a: a * table(t), T, C, [2], sigma=0.001).predict(500)


def joined(x, joint, height, left, right):
    return height + np.where(x < joint, left, right) * (x - joint)


def test_a_minimum_on_a_kink():
    x = np.arange(1.0, 16)
    y = [3.7, 4.2, 6.3, 7.9, 9.6, 9.6, 10.9, 13.7, 18.2, 22.1, 23.8, 25.3, 28.5, 34.1, 35.7]
    A = np.column_stack([x**0, np.minimum(x - 7, 0), np.maximum(x - 7, 0)])
    rest, (chi2,), *_ = np.linalg.lstsq(A, y)
    fit = lsq.fit_curve(joined, x, y, [7.3, 10, 1, 2], sigma=1)
    assert_allclose([*fit.theta, fit.chi2], [7, *rest, chi2], rtol=1e-4)
    assert "errors are approximate" in repr(fit)
    runs = lsq.simulate(fit, 60, seed=1)
    assert not runs.failed.any()
    assert_allclose(runs.theta.std(axis=0), fit.errors, rtol=0.5)


def test_a_minimum_on_a_kink_is_found_from_any_start_nearby():
    x = np.arange(1.0, 16)
    y = [3.7, 4.2, 6.3, 7.9, 9.6, 9.6, 10.9, 13.7, 18.2, 22.1, 23.8, 25.3, 28.5, 34.1, 35.7]
    for start in np.random.default_rng(0).normal([7, 11, 1, 3], 0.25, (30, 4)):
        assert_allclose(lsq.fit_curve(joined, x, y, start, sigma=1).theta[0], 7, rtol=1e-4)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (lambda x, a, top: np.minimum(a * (x + 4), top), [1, 4]),
        (lambda x, a, c, b: a * abs(x - c) + b, [1, 0, 1]),
    ],
)
def test_kinks_at_any_angle_agree_with_a_simplex(model, truth, seed):
    y = np.random.default_rng(seed).normal(model(X, *truth), 0.4)
    fit = lsq.fit_curve(model, X, y, np.add(truth, 0.05), sigma=0.4)
    minuit = Minuit(lambda theta: np.sum((y - model(X, *theta)) ** 2) / 0.16, fit.theta)
    minuit.errors, minuit.tol = 0.03 * fit.errors, 1e-4
    assert fit.chi2 < minuit.simplex().fval + 1e-3


EDGES = np.linspace(-4, 4, 17)
NO_BACKGROUND = np.round(400 * np.diff(stats.norm.cdf(EDGES)) - 0.4).clip(0)


def peak(x, mean, width):
    return np.exp(-0.5 * ((x - mean) / width) ** 2) / (width * np.sqrt(2 * np.pi))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: lsq.fit_curve(lambda x, a, b: a * b * x, T, C, [1, 2], sigma=1), "determine a, b"),
        (lambda: lsq.fit_curve(lambda x, a, b: a * x, T, C, [1, 2], sigma=1), "determine b\\."),
        (lambda: lsq.fit_curve(lambda x, c: 1.0 * (x < c), T, C, [30], sigma=1), "c.*smoothly"),
        (lambda: lsq.fit_curve(lambda x, c: np.sign(x - c), T, C, [30], sigma=1), "c.*smoothly"),
        (
            lambda: lsq.fit_curve(lambda x, a, m: m * a * x / m, T, C, [1, 3], sigma=1),
            "determine m",
        ),
        (lambda: lsq.fit_curve(lambda x, a: a**0.5 * x, T, -C, [1], sigma=0.001), "edge"),
        (lambda: lsq.fit_curve(lambda x, a: math.sqrt(a) * x, T, -C, [1], sigma=1), "raises"),
        (
            lambda: lsq.fit_histogram(
                [640, 270, 118, 62, 33, 27, 19, 22],
                np.arange(0, 17, 2),
                [500, 2, 10],
                pdf=lambda t, N, tau, C: N * np.exp(-t / tau) + C,
            ),
            "normalisation.*density=",
        ),
        (
            lambda: lsq.fit_histogram(
                NO_BACKGROUND, EDGES, [0, 1, 0.1], pdf=lambda x, m, w, b: peak(x, m, w) + b
            ),
            "[Dd]rop",
        ),
        (
            lambda: lsq.fit_histogram(
                NO_BACKGROUND,
                EDGES,
                [300, 0, 1, 5],
                density=lambda x, S, m, w, B: S * peak(x, m, w) + B,
            ),
            "[Dd]rop",
        ),
    ],
)
def test_the_start_is_not_blamed_where_no_start_could_help(call, words):
    with pytest.raises(ValueError, match=words) as refusal:
        call()
    assert "start" not in str(refusal.value)


@pytest.mark.parametrize("start", [(5, 400, 0.1), (5, 1e6, 1), (0, 0, 1e-9)])
def test_a_peak_started_far_from_the_data_asks_for_a_better_start(start):
    with pytest.raises(ValueError, match="better start"):
        y = 5 * peak(X, 0, 1) + 0.1 * NOISE
        lsq.fit_curve(lambda x, a, m, w: a * peak(x + 0.1, m, w), X, y, start, sigma=0.1)


@pytest.mark.parametrize("start", [(1, 1, 1, 1), (5, 480, 1, 1), (5, 496, 1, 1)])
def test_a_peak_started_beside_the_data_is_not_told_to_lose_a_parameter(start):
    y = 5 * peak(X, 0, 1) + 1 + 0.1 * NOISE
    try:
        fit = lsq.fit_curve(
            lambda x, a, m, w, c: a * peak(x, m, w) + c, X + 505, y, start, sigma=0.1
        )
    except ValueError as error:
        assert "better start" in str(error)
    else:
        assert fit.p_value > 0.01


def test_simulated_backgrounds_below_zero_fail_without_a_search_each():
    calls = []

    def decays(t, a, tau, C):
        calls.append(1)
        return a * np.exp(-t / tau) + C

    edges = np.linspace(0, 20, 41)
    counts = np.random.default_rng(4).poisson(np.diff(0.5 * edges - 220 * np.exp(-edges / 2.2)))
    fit = lsq.fit_histogram(counts, edges, [105, 2.3, 0.5], density=decays)
    calls.clear()
    runs = lsq.simulate(fit, 100, seed=1)
    assert 20 < runs.failed.sum() < 70  # the background is half an error above zero
    assert len(calls) < 100 * 100


def test_a_plot_draws_every_cycle_of_a_sparsely_sampled_wave():
    def wave(t, height, period):
        return height * np.sin(2 * np.pi * t / period)

    t = np.r_[0, np.sort(np.random.default_rng(0).uniform(0, 1600, 40)), 1601]
    fit = lsq.fit_curve(wave, t, wave(t, 55, 4.23), [50, 4.23], sigma=5)
    _, line = fit.plot().lines[0].get_data()
    assert np.sum((line[:-1] > 0) & (line[1:] <= 0)) == round(1601 / 4.23)


def test_a_negative_background_is_fitted_if_the_density_stays_positive():
    counts = np.round(4000 * np.diff(stats.norm.cdf(EDGES, 0, 3)) - 20)
    fit = lsq.fit_histogram(counts, EDGES, [3000, 5], density=lambda x, S, B: S * peak(x, 0, 3) + B)
    assert_allclose(fit.theta, [4000, -40], rtol=0.03)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["1,450", "1,230", "790"], r"y\[0\].* 1.45 with a decimal comma.*1450 with a thousands"),
        (["1,450", "1,230,000", "790"], r"It means 1450 with a thousands separator \([^(]*$"),
        (["1,450", "0,25", "7"], r"It means 1.45 with a decimal comma \([^(]*$"),
        (["12", "1.450,5", "7,25"], r'y\[1\].*1450.5 with.*decimal=",", thousands="."'),
        (["12", "1 450", "7"], r'y\[1\].*1450 with.*thousands=" "'),
        (["2,45", "1,73", "#DIV/0!"], r"y\[2\] is '#DIV/0!': correct"),
        (["2,45", "1,73", "0,86 V"], r"y\[2\] is '0,86 V'"),
        (["2,45", "1.73", "0,86"], r"y\[1\] is '1.73': it is not written like"),
        (["2.45", "1.7.3", "0.86"], r"y\[1\] is '1.7.3'"),
        (["2.45", "", "0.86"], r"y\[1\] is ''"),
        (["2.45", "1", "0.86"], r"y\[0\] is '2.45': convert text to numbers.$"),
    ],
)
def test_text_gets_the_advice_that_fits_its_whole_column(column, message):
    with pytest.raises(TypeError, match=message):
        lsq.combine(column, sigma=1)


@pytest.mark.parametrize("joint", [-9, 12, 40])
@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (joined, [0.3, 5, 1, 3]),
        (lambda x, joint, a, b: a * abs(x - joint) + b, [0.3, 2, 1]),
        (lambda x, joint, a: np.where(x > joint, a * (1 - np.exp(joint - x)), 0), [0.3, 5]),
    ],
)
def test_a_joint_started_outside_the_data_is_not_told_to_lose_a_parameter(model, truth, joint):
    y = model(X, *truth) + 0.1 * NOISE
    try:
        fit = lsq.fit_curve(model, X, y, [joint, *truth[1:]], sigma=0.1)
    except ValueError as error:
        assert "better start" in str(error)
    else:
        assert abs(fit.theta[0] - 0.3) < 3 * fit.errors[0]


@pytest.mark.parametrize("seed", range(40))
def test_a_slope_that_does_nothing_at_the_start_gets_its_true_error(seed):
    rng = np.random.default_rng(seed)
    y = joined(X, 0.3, 5, 1, 3) + 0.02 * NOISE
    start = [rng.uniform(4, 60), *10 ** rng.normal(size=3)]
    try:
        fit = lsq.fit_curve(joined, X, y, start, sigma=0.02)
    except ValueError as error:
        assert "better start" in str(error)
    else:
        J = optimize.approx_fprime(fit.theta, lambda theta: joined(X, *theta) / 0.02)
        assert_allclose(fit.errors, np.sqrt(np.diag(np.linalg.inv(J.T @ J))), rtol=0.1)


def test_a_model_may_overwrite_x_for_some_parameters_only():
    def line(x, a, b):
        if b > 1.5:
            x *= b
            return a + x
        return a + b * x

    fit = lsq.fit_curve(line, X, 1 + 2 * X, [0, 1], sigma=0.1)
    assert_allclose(fit.theta, [1, 2])
    assert_allclose(fit.x, np.linspace(-3, 3, 31))


def test_a_new_kind_of_fit_is_refused_like_any_other():
    class Product(NonlinearFit):
        y_errors = Errors(np.ones(3))

        def __init__(self):
            Minimum(self, np.array([5.0, 6, 7]), np.ones(2))

        def expected(self, theta):
            return np.full(3, theta[0] * theta[1])

    with pytest.raises(ValueError, match="cannot determine θ₀, θ₁"):
        Product()
