"""Chapter 7's own cells: its files, its template and the methods that it teaches."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

import lsq_teach as lsq

pytestmark = pytest.mark.filterwarnings("error::pandas.errors.ParserWarning")
NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
CELLS = json.loads((NOTEBOOKS / "07_your_own_data.ipynb").read_bytes())["cells"]
CODE = ["".join(cell["source"]) for cell in CELLS if cell["cell_type"] == "code"]
SECONDS = 0.2 + 0.4 * np.arange(12)
MILLIVOLTS = [4524, 3710, 3027, 2465, 2024, 1645, 1364, 1142, 904, 735, 622, 508]


def cell_with(text):
    (source,) = (source for source in CODE if text in source)
    return source


@pytest.fixture
def run(monkeypatch):
    """Run the cells that hold these texts, and return the names that they define."""
    monkeypatch.chdir(NOTEBOOKS)
    names = {"np": np, "pd": pd, "lsq": lsq, "optimize": optimize, "Path": Path}

    def run(*texts):
        for text in texts:
            exec(cell_with(text), names)
        return names

    return run


@pytest.fixture
def pendulum(run):
    return run("table.tail(", "T, sigma_T =", "fit = lsq.fit_polynomial(L, y", "def line(")


@pytest.mark.parametrize("name", ["logger", "meter", "book"])
def test_each_instruments_table_has_the_readings(run, name):
    table = run("_logger.txt", "logger = pd", "meter = pd")[name]
    assert list(table.columns) == ["time_s", "voltage_mV"]
    assert_allclose(table["time_s"], SECONDS)
    assert table["voltage_mV"].tolist() == MILLIVOLTS


def test_the_oscilloscopes_times_come_from_its_header(run):
    names = run("_scope.csv", "scope = pd", "def decay(")
    assert_allclose(names["seconds"], SECONDS)
    assert_allclose(1000 * names["volts"], MILLIVOLTS)
    assert abs(names["rc"].theta[1] - 2) < names["rc"].errors[1]


def test_the_remedy_for_semicolons_gives_the_same_table():
    plain = pd.read_csv(NOTEBOOKS / "data/simulated_pendulum.csv")
    path = NOTEBOOKS / "data/simulated_pendulum_semicolons.csv"
    assert pd.read_csv(path, sep=";", decimal=",").equals(plain)


MINE = "I (A),U (V),dU (V)\n0.5,2.1,0.1\n1.5,3.9,0.2\n2.5,6.2,0.1\n3.5,7.8,0.3\n"
SAVED = {
    "plain": MINE,
    "by Excel": "\ufeff" + MINE.replace("\n", "\r\n"),
    "quoted names": MINE.replace("I (A),U (V),dU (V)", '"I (A)","U (V)","dU (V)"'),
    "spaces": MINE.replace(",", ", "),
    "commas after the rows": MINE.replace("\n", ",\n").replace(",\n", "\n", 1),
    "blank lines": MINE + "\n\n",
    "semicolons": MINE.replace(",", ";").replace(".", ","),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_template_alone_fits_a_readers_file(way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my data é.csv").write_bytes(SAVED[way].encode())
    edits = {
        "x, g, delta": "x, a, b",
        "20 * 2 * np.pi * np.sqrt((x + delta) / g)": "a + b * x",
        "data/simulated_pendulum.csv": "my data é.csv",
        "length_m": "I (A)",
        "time_s": "U (V)",
        "error_s": "dU (V)",
    }
    if way == "semicolons":
        edits['sep=",", decimal="."'] = 'sep=";", decimal=","'
    source, names = cell_with("# 1. your model"), {}
    for old, new in edits.items():
        source = source.replace(old, new)
    exec(source, names)
    x, y, sigma = np.loadtxt(MINE.splitlines()[1:], delimiter=",").T
    theta, U = np.polyfit(x, y, 1, w=1 / sigma, cov="unscaled")
    assert_allclose(names["fit"].theta, theta[::-1], rtol=1e-6)
    assert_allclose(names["fit"].cov, U[::-1, ::-1], rtol=1e-6)


def test_a_length_read_from_the_line_scatters_by_its_error(pendulum, run):
    names = run("by hand: δ", "from_reading =")
    rng, n = np.random.default_rng(1), 20_000
    y = rng.normal(names["fit"].fitted, names["sigma"], (n, 10))
    slope, intercept = np.polyfit(names["L"], y.T, 1, w=1 / names["sigma"])
    y0 = (rng.normal(35, 0.1, n) / 20) ** 2
    error = np.hypot(names["from_line"], names["from_reading"])
    assert np.std((y0 - intercept) / slope) == pytest.approx(error, rel=0.02)
    assert np.std((1.75**2 - intercept) / slope) == pytest.approx(names["from_line"], rel=0.02)


def test_the_full_chi2_gives_the_standard_result_either_way_round(run):
    names = run("def full_fit(", "pearson_york()")
    full, york = names["full"], names["york"]
    assert_allclose(full.theta, [5.4799, -0.48053], rtol=2e-5)
    assert_allclose(full.errors, [0.2950, 0.05799], rtol=2e-4)
    assert (round(full.chi2, 3), full.ndf) == (11.866, 8)
    swapped = names["full_fit"](york.y, york.x, york.sigma, york.sigma_x)
    assert 1 / swapped.theta[1] == pytest.approx(-0.48053, abs=1e-5)


def test_the_log_of_the_variance_gives_kafe2s_slope(pendulum, run):
    names = run("def full_fit(", "pearson_york()", "def slope_with_log(")
    york = names["york"]
    slope = names["slope_with_log"](york.x, york.y, york.sigma_x, york.sigma)
    assert slope == pytest.approx(-0.46245, abs=1e-4)  # kafe2 2.11.0, with its defaults


def test_a_z_score_compares_a_point_with_the_fit_to_the_others(pendulum, run):
    z = run("def z_scores(")["z_scores"](pendulum["fit"])
    x, y, sigma = (pendulum[name].to_numpy() for name in ("L", "y", "sigma"))
    for i in range(10):
        keep, a = np.arange(10) != i, np.array([x[i], 1])
        theta, U = np.polyfit(x[keep], y[keep], 1, w=1 / sigma[keep], cov="unscaled")
        assert z[i] == pytest.approx((y[i] - a @ theta) / np.sqrt(sigma[i] ** 2 + a @ U @ a))


def test_worst_first_sets_aside_only_the_spoilt_points(pendulum, run):
    pendulum["plots"] = lsq.plots
    names = run("def swings(", "def fit_times(", "def z_scores(", "late = ", "def worst_first(")
    for times, bad in [("time", []), ("typed", [8]), ("late", [2, 5, 8])]:
        assert np.flatnonzero(~names["worst_first"](names[times])).tolist() == bad
