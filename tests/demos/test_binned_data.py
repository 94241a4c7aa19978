"""The demos of chapter 5, against closed forms and a minimiser that is not the library's."""

from itertools import product

import numpy as np
import pytest
from driving import drawn
from scipy.optimize import minimize_scalar
from scipy.stats import truncexpon

import lsq_teach as lsq
from lsq_teach.demos import binned_fits, normalisation_bias
from lsq_teach.demos.binned_data import _decay, _totals
from lsq_teach.demos.shapes import Area, Dots, Line
from lsq_teach.style import RIVAL


@pytest.fixture(scope="module")
def fits():
    return binned_fits()


@pytest.fixture(scope="module")
def bias():
    return normalisation_bias()


def place(demo, n, N):
    with demo.together():
        demo.seed, demo["entries n"].value, demo["bins N"].value = 1, n, N


def probabilities(rate, N):
    p = np.exp(-rate * np.linspace(0, 2, N + 1)[:-1])  # equal bins form a geometric series
    return p / p.sum()


def histogram(n, N):
    return np.histogram(truncexpon(2).ppf(np.random.default_rng(1).uniform(size=n)), N, (0, 2))[0]


def least(function):
    return minimize_scalar(function, bounds=(-3, 5), options={"xatol": 1e-9})


@pytest.mark.parametrize(("n", "N"), [(400, 20), *product((20, 5000), (3, 50))])
def test_the_three_totals(fits, n, N):
    place(fits, n, N)
    y = histogram(n, N)

    def shown(name):
        return pytest.approx(float(fits.readouts[name]), abs=0.051)

    total = np.sqrt(least(lambda rate: np.sum(y**2 / probabilities(rate, N))).fun)
    assert total == shown("ν̂ (LS)")
    assert 2 * (total - n) == shown("χ²ₘᵢₙ (LS)")
    assert n == shown("ν̂ (ML)")
    if y.all():
        total = 1 / least(lambda rate: np.sum(probabilities(rate, N) ** 2 / y)).fun
        assert total == shown("ν̂ (MLS)")
        assert n - total == shown("χ²ₘᵢₙ (MLS)")
    else:
        assert fits.readouts["ν̂ (MLS)"] == fits.readouts["χ²ₘᵢₙ (MLS)"] == "undefined"
        assert f"{np.sum(y == 0)} bins are empty" in fits.note


def test_an_undefined_fit_is_not_drawn_and_comes_back(fits):
    def points_in_the_mls_colour():
        return sum(len(points) for i in range(3) for points in drawn(fits, i, Line | Dots, RIVAL))

    place(fits, 20, 50)
    assert points_in_the_mls_colour() == 0
    place(fits, 400, 20)
    assert points_in_the_mls_colour() == 2 * 20 + 4  # the steps, two dots and an error bar
    assert "undefined" not in fits.note


def mean_shift(demo, method):
    return float(demo.readouts[f"mean ν̂ − n ({method})"].split()[0])


@pytest.mark.parametrize("N", [5, 20, 50])
def test_with_full_bins_the_shifts_follow_ndf(bias, N):
    place(bias, 5000, N)
    ndf = N - 2
    tolerance = 5 * np.sqrt(2 * ndf / 1000) + 0.05
    assert bias.readouts["ndf"] == str(ndf)
    assert mean_shift(bias, "LS") == pytest.approx(ndf / 2, abs=tolerance / 2)
    assert mean_shift(bias, "MLS") == pytest.approx(-ndf, abs=tolerance)
    assert bias.readouts["undefined (LS)"] == bias.readouts["undefined (MLS)"] == "0"


@pytest.mark.parametrize(("n", "N"), [(20, 5), (100, 20), (400, 20), (20, 50)])
def test_every_histogram_with_an_empty_bin_is_counted(bias, n, N):
    place(bias, n, N)
    counts = np.random.default_rng(1).multinomial(n, probabilities(1, N), 1000)
    undefined = np.sum(~counts.all(axis=1))
    assert bias.readouts["undefined (MLS)"] == str(undefined)
    assert drawn(bias, 1, Area, RIVAL)[0][0, 1] == undefined
    assert (bias.readouts["mean ν̂ − n (MLS)"] == "undefined") == (undefined == 1000)
    assert mean_shift(bias, "LS") > 0


@pytest.mark.parametrize(("n", "N"), [(20, 5), (20, 50), (100, 12), (400, 20), (5000, 50)])
def test_the_scan_gives_the_totals_that_the_library_fits(n, N):
    edges, truth = np.linspace(0, 2, N + 1), n * probabilities(1, N)
    for method, scanned in _totals(n, edges, seed=3).items():
        pattern = lsq.fit_histogram(
            np.ceil(truth), edges, [1.0], cdf=_decay, method=method, free_norm=True
        )
        runs = lsq.simulate(pattern, 1000, seed=3, truth=truth)
        excess = scanned - runs.theta[~runs.failed, 1]
        # A sparse MLS fit can have two minima. The scan finds the lower χ², so the larger ν̂.
        higher = (excess > 0.02) & (method == "mls") & (n == 20)
        assert np.all(abs(excess[~higher]) < 0.02) and higher.sum() < 10


def test_a_new_draw_changes_the_numbers_and_a_slider_does_not(fits, bias):
    for demo in (fits, bias):
        place(demo, 400, 20)
        opening = demo.readouts
        demo["bins N"].value = 30
        demo["bins N"].value = 20
        assert demo.readouts == opening
        demo.buttons["New draw"].click()
        assert demo.readouts != opening
