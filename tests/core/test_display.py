import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lsq_teach as lsq
from lsq_teach import plots

DATA = lsq.datasets.lecture()
LINE = lsq.fit_polynomial(DATA.x, DATA.y, 1, sigma=DATA.sigma)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (2.6618, 0.12942, "2.66 ± 0.13"),
        (1.23456, 0.0996, "1.23 ± 0.10"),
        (-0.001, 0.5, "0.00 ± 0.50"),
        (423.9, 42.2, "424 ± 42"),
        (12345, 678, "12350 ± 680"),
        (1234567, 8900, "(1.2346 ± 0.0089)e6"),
        (1700000010.26, 0.61, "1700000010.26 ± 0.61"),
        (-2.8602e-19, 7.87e-21, "(-2.860 ± 0.079)e-19"),
        (3, 0, "3 ± 0"),
    ],
)
def test_rounding(value, error, text):
    assert lsq.rounded(value + 1e-9 * error, error) == text


def test_names_stay_text_in_the_table():
    fit = lsq.combine([1, 2], sigma=1)
    fit.names = ["<script>"]
    assert "&lt;script&gt;" in fit._repr_html_() and "1.50 ± 0.71" in fit._repr_html_()


def test_the_fit_plot_draws_the_line_and_the_pulls():
    top, below = LINE.plot().figure.axes
    x, y = top.lines[0].get_data()
    assert_allclose(y, 0.93320 + 0.67651 * x, atol=1e-4)
    assert_allclose(np.sum(below.containers[0][0].get_ydata() ** 2), 3.98815, rtol=1e-5)


def test_the_contour_touches_its_tangents():
    vertices = plots.contour(LINE).collections[0].get_paths()[0].vertices
    assert_allclose(np.ptp(vertices, axis=0) / 2, [0.29775, 0.10495], rtol=1e-3)


def test_the_parabola_and_the_pdf():
    theta, chi2 = plots.parabola(lsq.combine(DATA.y, sigma=DATA.sigma)).lines[0].get_data()
    assert_allclose(chi2, 45.5414 + ((theta - 2.66180) / 0.12942) ** 2, atol=1e-3)
    z, density = lsq.simulate(LINE, seed=1).plot().lines[0].get_data()
    assert_allclose(density, stats.chi2.pdf(z, 3))


def test_importing_the_library_loads_only_the_core():
    code = "import sys, lsq_teach; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = {"matplotlib", "ipywidgets", "pandas", "scipy.stats", "scipy.optimize", "nbgrader"}
    assert loaded & (heavy | {"lsq_teach.checks"}) == set()
