"""The website's stand-in for scipy gives scipy's values."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lsq_teach._numerics import special

ours = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "docs/builder/special.py")))
NDF = np.array([[1], [2], [3], [4.5], [19], [200]])
CHI2 = [0, 1e-30, 1e-6, 0.3, 1, 3.99, 45.5, 210, 1200, 1e7, np.inf, np.nan]
P = [0, 1e-200, 1e-9, 0.05, 0.3173, 0.5, 0.95, 1 - 1e-12, 1, 1.5, -0.1, np.nan]


def test_it_has_every_name():
    own = [n for n, f in vars(special).items() if getattr(f, "__module__", "") == special.__name__]
    assert {*special.__all__, *own} <= set(vars(ours))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("chdtr", (NDF, CHI2)),
        ("chdtrc", (NDF, CHI2)),
        ("chdtrc", (3, 3.99)),
        ("chdtrc", (3, [])),
        ("chdtri", (NDF, P)),
        ("chdtri", (2, 0.05)),
        ("gammaln", ([0, -1, -0.5, 1e-8, 0.5, 1, 2, 7, 1e6, np.inf, np.nan],)),
        ("ndtri", (P,)),
        ("xlogy", ([[0], [2.5], [-1]], [0, 0.1, 7, np.inf, np.nan, -1])),
        ("xlogy", (0, 0)),
    ],
)
def test_special_functions(name, arguments):
    value, expected = getattr(ours, name)(*arguments), getattr(special, name)(*arguments)
    assert type(value) is type(expected) and value.shape == expected.shape
    assert_allclose(value, expected, rtol=1e-11, atol=1e-300)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("trans", [0, "T", 1])
@pytest.mark.parametrize("shape", [(6,), (6, 4)])
def test_triangular_systems(lower, trans, shape):
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(6, 6)), rng.normal(size=shape)  # the other triangle must be ignored
    expected = special.solve_triangular(a, b, trans=trans, lower=lower)
    assert_allclose(ours.solve_triangular(a, b, trans=trans, lower=lower), expected, rtol=1e-11)


def test_refusals():
    with pytest.raises(np.linalg.LinAlgError):
        ours.solve_triangular([[1, 2], [0, 0]], [1, 1])
    for search in (ours.least_squares, ours.minimize):
        with pytest.raises(ValueError, match="did not converge"):
            search(np.sin, [1.0])
