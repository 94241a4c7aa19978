"""Numbers rounded to their errors, and tables of them as text, HTML and LaTeX."""

import math
import re
import unicodedata
from collections.abc import Callable
from html import escape
from typing import Any, ClassVar, NamedTuple

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def subscript(index: int) -> str:
    """The digits of `index`, lowered."""
    return str(index).translate(_SUBSCRIPTS)


def default_names(m: int) -> list[str]:
    """θ₀, θ₁, …"""
    return [f"θ{subscript(j)}" for j in range(m)]


def rounded(value: float, error: float, digits: int = 2) -> str:
    """Write value ± error, with `digits` significant digits of the error and the value to match.

    >>> rounded(0.67651, 0.10495)
    '0.68 ± 0.10'
    >>> rounded(6.4769753e-34, 1.07e-35)
    '(6.48 ± 0.11)e-34'
    """
    if getattr(value, "ndim", 0) or getattr(error, "ndim", 0):
        raise TypeError("rounded takes one value and its error, such as theta[0] and errors[0].")
    if error < 0 or digits < 1:
        raise ValueError(f"error is {error} and digits is {digits}: both must be positive.")
    if not (math.isfinite(value) and 1e-16 * abs(value) < error < math.inf):
        return f"{value:.15g} ± {error:.1g}"
    last = int(f"{error:.{digits - 1}e}".split("e")[1]) - digits + 1  # the last decimal place kept
    value, error = round(float(value), -last), round(float(error), -last)
    power = math.floor(math.log10(max(abs(value), error)))
    if power >= -4 and (last <= 0 or power < 5):
        return f"{value:z.{max(-last, 0)}f} ± {error:.{max(-last, 0)}f}"
    unit, places = 10.0**power, power - last
    return f"({value / unit:z.{places}f} ± {error / unit:.{places}f})e{power}"


def probability(P: float) -> str:
    """Three decimals, or two digits if P is small."""
    if P < 1e-300:
        return "< 1e-300"
    return f"{P:.3f}" if P >= 0.01 else f"{P:.2g}"


_LATEX = {sign: "\\" + sign for sign in "#$%&_{}"} | {sign: f"${sign}$" for sign in "<>|*["}
_LATEX |= {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "±": r"$\pm$", "−": "$-$"}


def _latex_letter(letter: str) -> str:
    if letter in _LATEX:
        return _LATEX[letter]
    plain = unicodedata.normalize("NFKC", letter)
    if script := re.match("<(sub|super)>", unicodedata.decomposition(letter)):
        return rf"\text{script[1]}script{{{_latex(plain)}}}"
    if plain in set("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"):  # LaTeX has commands for these
        name = unicodedata.name(plain).split()[-1].replace("LAMDA", "LAMBDA")
        return rf"$\{name.lower() if plain.islower() else name.title()}$"
    return letter


def _latex(text: str) -> str:
    """Text that stays text in LaTeX, with proper Greek letters, minus signs and powers of ten."""
    text = re.sub(r"(?<![\w])-(?=\d)", "−", text)
    text = "".join(map(_latex_letter, text))
    return re.sub(r"(\b[\d.]+|\d\))e\+?(-?)0?(\d+)\b", r"\1$\\times 10^{\2\3}$", text)


class Table(NamedTuple):
    """A title, rows of equal length whose first is the header, and lines of text below."""

    title: str
    rows: list[list[str]]
    notes: list[str]


class ShownAsTable:
    """Makes `print` and Jupyter show an object's table."""

    _table: ClassVar[Callable[[Any], Table]]

    def __repr__(self) -> str:
        title, rows, notes = self._table()
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([title, *lines, *notes])

    def _repr_html_(self) -> str:
        """No colours are set, so the table follows the theme of the page."""
        title, rows, notes = self._table()
        header, *body = (
            "".join(f'<{tag} style="text-align:right">{escape(cell)}</{tag}>' for cell in row)
            for row, tag in zip(rows, ["th"] + ["td"] * len(rows))
        )
        return (
            f'<div><b>{escape(title)}</b><table style="margin:0.3em 0;font-size:1em">'
            f"<thead><tr>{header}</tr></thead><tbody><tr>{'</tr><tr>'.join(body)}</tr></tbody>"
            f"</table>{'<br>'.join(map(escape, notes))}</div>"
        )

    def to_latex(self) -> str:
        """The table as a LaTeX tabular, which needs no package."""
        _, rows, notes = self._table()
        header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
        width = len(rows[0])
        notes = [rf"\multicolumn{{{width}}}{{l}}{{{_latex(note)}}} \\" for note in notes]
        begin = rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}"
        return "\n".join([begin, header, r"\hline", *body, r"\hline", *notes, r"\end{tabular}"])


def lack_of_scatter(fit: Any) -> str:
    """What to say if σ was estimated from data that lie exactly on the model, or else nothing."""
    exact = fit.y_errors.from_scatter and fit.scale <= 1e-14 * abs(fit.y).max()
    return "The data do not scatter at all, so pass their resolution as sigma." if exact else ""


def of_fit(fit: Any) -> Table:
    """The estimates, their correlations if there are few, and χ²."""
    rows = [["", "estimate"]]
    rows += [[name, rounded(t, e)] for name, t, e in zip(fit.labels, fit.theta, fit.errors)]
    if 1 < len(fit.theta) <= 6:
        rows[0] += [f"r with {name}" for name in fit.labels]
        for row, correlations in zip(rows[1:], fit.corr):
            row += [f"{r:z.{4 if 0.995 < abs(r) < 1 - 1e-14 else 2}f}" for r in correlations]
    note = f"χ² = {fit.chi2:.2f}, ndf = {fit.ndf}, "
    if fit.y_errors.from_scatter:
        note = f"σ = {fit.scale:.3g} from the scatter, ndf = {fit.ndf}, "
        note += "no P-value: σ was chosen to make χ² = ndf"
    elif fit.ndf == 0:
        note += "no P-value: the model can match any data"
    else:
        note += f"P = {probability(fit.p_value)}".replace("= <", "<")
    return Table(fit.title, rows, list(filter(None, [note, lack_of_scatter(fit), *fit.notes])))


def of_simulation(runs: Any) -> Table:
    """How the estimates scatter, beside the errors that the experiments report."""
    good = ~runs.failed
    count = good.sum()
    rows = [["", "mean", "spread", "mean reported error"]]
    notes = []
    if count > 1:
        for name, theta, errors in zip(runs.fit.labels, runs.theta[good].T, runs.errors[good].T):
            spread = theta.std(ddof=1)
            mean = rounded(theta.mean(), spread / count**0.5)
            rows.append([name, mean, f"{spread:.3g}", f"{errors.mean():.3g}"])
        notes.append(f"mean χ² = {runs.chi2[good].mean():.2f}, ndf = {runs.fit.ndf}")
    if count < len(good):
        failed = len(good) - count
        notes.append(f"{failed} of {len(good)} fits failed or are undefined: they hold NaN")
    return Table(f"{len(good)} simulated experiments", rows, notes)
