"""The demos of chapter 4, against the lecture, closed forms and plain numpy."""

import itertools

import numpy as np
import pytest
from driving import drawn
from scipy import stats

import lsq_teach as lsq
from lsq_teach import style
from lsq_teach._numerics.table import probability
from lsq_teach.demos import move_points, repeat_experiment
from lsq_teach.demos.shapes import Area, Dots, Line

DATA = lsq.datasets.lecture()
LINE = lsq.fit_polynomial(DATA.x, DATA.y, 1, sigma=DATA.sigma)
SCALE, MEAN, SHARE = "σ factor", "mean χ²ₘᵢₙ", "share above 3.99"


@pytest.fixture(scope="module")
def built():
    return move_points(), repeat_experiment()


@pytest.fixture
def points(built):
    built[0].buttons["Reset"].click()
    return built[0]


@pytest.fixture
def repeat(built):
    built[1].buttons["Reset"].click()
    return built[1]


def check_constant(demo):
    y, sigma = (np.array([demo[name + i].value for i in "₁₂₃₄₅"]) for name in "yσ")
    mean = np.average(y, weights=sigma**-2)
    chi2 = np.sum(((y - mean) / sigma) ** 2)
    assert demo.readouts == {
        "θ̂₀": lsq.rounded(mean, np.sum(sigma**-2) ** -0.5),
        "χ²ₘᵢₙ": f"{chi2:.2f}",
        "ndf": "4",
        "P": probability(stats.chi2.sf(chi2, 4)),
    }


def test_the_buttons_give_the_numbers_of_the_lecture(points):
    points["σ₁"].value = 1.0
    points.buttons["Moved points"].click()
    assert (points.readouts["θ̂₀"], points.readouts["χ²ₘᵢₙ"]) == ("2.84 ± 0.13", "4.48")
    points.buttons["Original points"].click()
    assert (points.readouts["θ̂₀"], points.readouts["P"]) == ("2.66 ± 0.13", "3.1e-09")


@pytest.mark.parametrize("end", ["min", "max"])
def test_moving_points_never_changes_the_error(points, end):
    for i in "₁₂₃₄₅":
        points[f"y{i}"].value = getattr(points[f"y{i}"], end)
        check_constant(points)
        assert points.readouts["θ̂₀"].endswith("± 0.13")


@pytest.mark.parametrize("end", ["min", "max"])
def test_resizing_the_bars_changes_the_error(points, end):
    for i in "₁₂₃₄₅":
        points[f"σ{i}"].value = getattr(points[f"σ{i}"], end)
        check_constant(points)
        assert "have changed" in points.note
    assert not points.readouts["θ̂₀"].endswith("± 0.13")


def check_experiments(demo, chi2):
    assert float(demo.readouts[MEAN]) == pytest.approx(chi2.mean(), abs=0.0051)
    assert demo.readouts[SHARE] == f"{np.mean(chi2 > LINE.chi2):.1%}"


def line_chi2(y):
    return np.polyfit(DATA.x, y.T, 1, w=1 / DATA.sigma, full=True)[1]


@pytest.mark.parametrize(("n", "error"), [(1, "44.0"), (10, "13.9"), (100, "4.4"), (1000, "1.4")])
def test_the_experiments_are_those_of_a_plain_loop(repeat, n, error):
    repeat["experiments"].value = n
    rng = np.random.default_rng(1)
    y = np.array([rng.normal(LINE.fitted, DATA.sigma) for _ in range(n)])
    check_experiments(repeat, line_chi2(y))
    assert repeat.readouts["expected"] == f"(26.3 ± {error})%"
    assert repeat.note == "All three conditions hold."


@pytest.mark.parametrize(("scale", "bend"), [(0.5, 0), (2, 0), (1, 4), (2, 4)])
def test_wrong_errors_and_a_wrong_model(repeat, scale, bend):
    repeat[SCALE].value, repeat["bend"].value = scale, bend
    truth = LINE.fitted + bend * DATA.sigma.mean() * (DATA.x - 3) ** 2 / 4
    y = np.random.default_rng(1).normal(truth, scale * DATA.sigma, (1000, 5))
    check_experiments(repeat, line_chi2(y))
    assert ("wrong σ" in repeat.note) == (scale != 1)
    assert ("wrong model" in repeat.note) == (bend != 0)


@pytest.mark.parametrize("noise", ["uniform", "laplace", "skewed"])
def test_other_noise(repeat, noise):
    repeat["noise"].value = noise
    check_experiments(repeat, lsq.simulate(LINE, 1000, seed=1, noise=noise).chi2)
    assert repeat.note == "Broken: 1 (not Gaussian)."


def test_the_wave_finds_the_global_minimum_and_absorbs_too_much(repeat):
    repeat["model"].value = "wave"
    pulls = np.random.default_rng(1).standard_normal((1000, 5))
    waves = np.sin(np.outer(np.linspace(0.001, 3.14, 1000), DATA.x)) / DATA.sigma
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    chi2 = np.sum(pulls**2, axis=1) - np.max((pulls @ waves.T) ** 2, axis=1)
    assert float(repeat.readouts[MEAN]) == pytest.approx(chi2.mean(), abs=0.01)
    assert chi2.mean() < 2
    assert repeat.note == "Broken: 2 (not linear)."


@pytest.mark.parametrize("noise", ["gaussian", "skewed"])
def test_the_points_on_show_belong_to_the_latest_fit(repeat, noise):
    repeat["noise"].value, repeat["bend"].value = noise, 1
    (fitted,), (dots,) = drawn(repeat, 0, Line, style.FIT), drawn(repeat, 0, Dots, style.DATA)
    line = np.polyfit(*dots.T, 1, w=1 / DATA.sigma)
    assert fitted[:, 1] == pytest.approx(np.polyval(line, fitted[:, 0]))


@pytest.mark.parametrize("scale", [1, 2])
def test_the_histogram_of_p_values(repeat, scale):
    repeat[SCALE].value = scale
    y = np.random.default_rng(1).normal(LINE.fitted, scale * DATA.sigma, (1000, 5))
    density = np.histogram(stats.chi2.sf(line_chi2(y), 3), 10, (0, 1), density=True)[0]
    assert drawn(repeat, 2, Area, style.SIMULATED)[0][::2, 1] == pytest.approx(density)


def test_new_draw(repeat):
    repeat.buttons["New draw"].click()
    check_experiments(repeat, lsq.simulate(LINE, 1000, seed=2).chi2)


def test_every_corner_of_the_controls_draws(repeat):
    labels = ["experiments", SCALE, "bend", "noise", "model"]
    ends = [(1, 1000), (0.5, 2), (0, 4), ("gaussian", "skewed"), ("line", "wave")]
    for corner in itertools.product(*ends):
        with repeat.together():
            for label, value in zip(labels, corner):
                repeat[label].value = value
        assert 0 <= float(repeat.readouts[MEAN]) < 100
        assert len(repeat.note) < 75


@pytest.mark.parametrize("model", ["line", "wave"])
def test_the_units_do_not_matter(repeat, model):
    own = repeat_experiment(1e6 + 1e3 * DATA.x, 1e-9 * DATA.y, 1e-9 * DATA.sigma)
    for demo in (own, repeat):
        demo["model"].value, demo["bend"].value = model, 2
    assert own.readouts == repeat.readouts


def test_three_points_that_fit_badly():
    demo = repeat_experiment([0, 1, 2], [0, 3, 0], 0.1)
    assert demo.readouts["ndf"] == "1"
    assert demo.readouts["share above 600.00"] == "0.0%"


def test_two_points_leave_nothing_to_test():
    with pytest.raises(ValueError, match="at least 3"):
        repeat_experiment([0, 1], [0, 3], 0.1)
