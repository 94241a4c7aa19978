"""Numbers rounded to their errors, and tables of them as text and as HTML."""

import math
from dataclasses import dataclass
from html import escape

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def subscript(index: int) -> str:
    """The digits of `index`, lowered."""
    return str(index).translate(_SUBSCRIPTS)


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


@dataclass(frozen=True)
class Table:
    """A title, rows of equal length whose first is the header, and lines of text below."""

    title: str
    rows: list[list[str]]
    notes: list[str]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows)]
        rows = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in self.rows]
        return "\n".join([self.title, *rows, *self.notes])

    def html(self) -> str:
        """No colours are set, so the table follows the theme of the page."""
        header, *body = (
            "".join(f'<{tag} style="text-align:right">{escape(cell)}</{tag}>' for cell in row)
            for row, tag in zip(self.rows, ["th"] + ["td"] * len(self.rows))
        )
        return (
            f'<div><b>{escape(self.title)}</b><table style="margin:0.3em 0;font-size:1em">'
            f"<thead><tr>{header}</tr></thead><tbody><tr>{'</tr><tr>'.join(body)}</tr></tbody>"
            f"</table>{'<br>'.join(map(escape, self.notes))}</div>"
        )


class ShownAsTable:
    """Makes `print` and Jupyter show an object's table."""

    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
