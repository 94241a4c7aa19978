"""Correct digits on NIST's Statistical Reference Datasets, for lsq_teach and its peers.

    python benchmarks/nist.py FOLDER

FOLDER holds NIST's files as linear/*.dat and nonlinear/*.dat. The exit status is 1 if lsq_teach
misses a target.
"""

import argparse
import re
import warnings
from pathlib import Path

import lmfit
import numpy as np
import statsmodels.api as sm
from numpy import arctan, cos, exp, pi, sin
from scipy.optimize import curve_fit, least_squares

import lsq_teach as lsq


def ratio_of_polynomials(x, *b):
    top = len(b) // 2 + 1
    return np.polyval(b[:top][::-1], x) / np.polyval([*b[top:][::-1], 1], x)


def seasons(x, mean, a, b, period1, a1, b1, period2, a2, b2):
    waves = (12, a, b), (period1, a1, b1), (period2, a2, b2)
    return mean + sum(a * cos(2 * pi * x / T) + b * sin(2 * pi * x / T) for T, a, b in waves)


def peaks(x, a, k, a1, x1, w1, a2, x2, w2):
    return a * exp(-k * x) + a1 * exp(-(((x - x1) / w1) ** 2)) + a2 * exp(-(((x - x2) / w2) ** 2))


MODELS = {  # by the start of the file's name
    "Bennett5": lambda x, a, b, c: a * (b + x) ** (-1 / c),
    "BoxBOD": lambda x, a, b: a * (1 - exp(-b * x)),
    "Chwirut": lambda x, a, b, c: exp(-a * x) / (b + c * x),
    "DanWood": lambda x, a, b: a * x**b,
    "ENSO": seasons,
    "Eckerle4": lambda x, a, b, c: a / b * exp(-0.5 * ((x - c) / b) ** 2),
    "Gauss": peaks,
    "Hahn1": ratio_of_polynomials,
    "Kirby2": ratio_of_polynomials,
    "Lanczos": lambda x, a, b, c, d, e, f: a * exp(-b * x) + c * exp(-d * x) + e * exp(-f * x),
    "MGH09": lambda x, a, b, c, d: a * (x**2 + b * x) / (x**2 + c * x + d),
    "MGH10": lambda x, a, b, c: a * exp(b / (x + c)),
    "MGH17": lambda x, a, b, c, d, e: a + b * exp(-d * x) + c * exp(-e * x),
    "Misra1a": lambda x, a, b: a * (1 - exp(-b * x)),
    "Misra1b": lambda x, a, b: a * (1 - (1 + b * x / 2) ** -2),
    "Misra1c": lambda x, a, b: a * (1 - (1 + 2 * b * x) ** -0.5),
    "Misra1d": lambda x, a, b: a * b * x / (1 + b * x),
    "Nelson": lambda x, a, b, c: a - b * x[0] * exp(-c * x[1]),
    "Rat42": lambda x, a, b, c: a / (1 + exp(b - c * x)),
    "Rat43": lambda x, a, b, c, d: a / (1 + exp(b - c * x)) ** (1 / d),
    "Roszman1": lambda x, a, b, c, d: a - b * x - arctan(c / (x - d)) / pi,
    "Thurber": ratio_of_polynomials,
}


def read(path):
    """x, y, and the table of parameters, whose last two columns are the certified values."""
    lines = path.read_text().splitlines()
    rows = [re.match(r"\s*[bB]\d+\s+=?\s*([-+\d][-+.\dEe\s]+)$", line) for line in lines[:60]]
    table = np.array([row[1].split() for row in rows if row], dtype=float)
    y, *x = np.loadtxt(lines[60:]).T
    return np.squeeze(x), np.log(y) if path.stem == "Nelson" else y, table


def digits(fit, table, *arguments):
    """The correct digits of the worst parameter and of the worst standard deviation."""
    try:
        found = np.column_stack(fit(*arguments)).astype(float)
    except (ValueError, RuntimeError):
        return np.zeros(2)
    certified = table[:, -2:]
    error = abs(found - certified) / np.where(certified == 0, 1, abs(certified))
    return np.nan_to_num(-np.log10(error.max(axis=0) + 1e-15)).clip(0)


def ours_linear(x, y, A):
    if x.ndim == 1 and A.shape[1] > 1:
        fit = lsq.fit_polynomial(x, y, A.shape[1] - 1, sigma="scatter")
    else:
        fit = lsq.fit_linear(A, y, sigma="scatter")
    return fit.theta, fit.errors


def with_polyfit(x, y, A):
    theta, cov = np.polyfit(x, y, A.shape[1] - 1, cov=True)
    return theta[::-1], np.sqrt(cov.diagonal())[::-1]


def with_statsmodels(x, y, A):
    fit = sm.OLS(y, A).fit(method="qr")
    return fit.params, fit.bse


def ours_nonlinear(model, x, y, start):
    fit = lsq.fit_curve(model, x, y, start, sigma="scatter")
    return fit.theta, fit.errors


def with_curve_fit(model, x, y, start):
    theta, cov = curve_fit(model, x, y, start)
    return theta, np.sqrt(cov.diagonal())


def with_tuned_least_squares(model, x, y, start):
    options = {"jac": "3-point", "diff_step": 1e-5, "x_scale": "jac", "max_nfev": 20_000}
    options |= {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}
    fit = least_squares(lambda theta: model(x, *theta) - y, start, **options)
    root = np.linalg.inv(np.linalg.qr(fit.jac).R)
    return fit.x, np.sqrt(np.sum(root**2, axis=1) * 2 * fit.cost / (len(y) - len(start)))


def with_lmfit(model, x, y, start):
    parameters = lmfit.create_params(**{f"b{j}": value for j, value in enumerate(start)})
    fit = lmfit.minimize(lambda p: model(x, *p.valuesdict().values()) - y, parameters)
    return [p.value for p in fit.params.values()], [p.stderr for p in fit.params.values()]


def show(name, scores):
    print(f"{name:12}", *(f"{peer} {a:4.1f} {b:4.1f}  " for peer, (a, b) in scores.items()))
    return scores


def linear(path):
    x, y, table = read(path)
    fits = {"lsq_teach": ours_linear, "statsmodels": with_statsmodels}
    if x.ndim == 2:
        A = np.column_stack([np.ones(len(y)), *x])
    elif len(table) == 1:
        A = x[:, None]
    else:
        A, fits["polyfit"] = np.vander(x, len(table), increasing=True), with_polyfit
    return show(path.stem, {name: digits(fit, table, x, y, A) for name, fit in fits.items()})


def nonlinear(path, start):
    x, y, table = read(path)
    (model,) = (model for name, model in MODELS.items() if path.stem.startswith(name))
    fits = {"lsq_teach": ours_nonlinear, "curve_fit": with_curve_fit, "lmfit": with_lmfit}
    fits["tuned least_squares"] = with_tuned_least_squares
    scores = {name: digits(fit, table, model, x, y, table[:, start]) for name, fit in fits.items()}
    return show(f"{path.stem} {start + 1}", scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore")
    print("Correct digits of the parameters, and of their standard deviations")
    sets = [linear(path) for path in sorted(folder.glob("linear/*.dat"))]
    runs = [nonlinear(path, s) for path in sorted(folder.glob("nonlinear/*.dat")) for s in (0, 1)]
    if not (sets and runs):
        parser.error(f"{folder} needs linear/*.dat and nonlinear/*.dat")
    worst = {p: np.min([s[p] for s in sets if p in s], axis=0) for p in sets[0]}
    passed = {p: np.sum([run[p] >= (6, 4) for run in runs], axis=0) for p in runs[0]}
    print(f"\nWorst of {len(sets)} linear sets")
    show("", worst)
    print(f"Of {len(runs)} nonlinear runs, those with parameters to 6 digits and errors to 4")
    print(*(f"{peer} {a} {b}  " for peer, (a, b) in passed.items()))
    # The residuals of Lanczos1 are at the rounding of its inputs, so its two runs miss the errors.
    met = all(worst["lsq_teach"] >= (12.5, 9)) and all(passed["lsq_teach"] >= (54, 52))
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
