"""A marker's comment as HTML: plain text, with `code` and $mathematics$.

Browsers draw MathML themselves, so a feedback page needs no script and no network.
"""

import re
from html import unescape
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

SPECIAL = re.compile(
    r"`(?P<code>[^`\n]+)`|\\(?P<dollar>\$)"
    r"|\$\$(?P<block>.+?)\$\$|\\\[(?P<bracket>.+?)\\\]|\\\((?P<round>.+?)\\\)"
    r"|\$(?P<inline>[^$\n]+)\$(?!\d)",
    re.DOTALL,
)


def _mathml(latex: str, display: str) -> Markup:
    formula = convert_to_element(latex, display=display)
    for element in formula.iter():
        element.text = unescape(element.text or "")
        if element.tag == "mover" and element[-1].text == "&#x0005E;":
            element[-1].set("mathsize", "70%")  # or the hat is as large as its letter
        for attribute in ("href", "style", "src"):
            element.attrib.pop(attribute, None)
    return Markup(tostring(formula, encoding="unicode", method="html"))


def _special(match: re.Match[str]) -> Markup:
    kind = str(match.lastgroup)
    if kind in ("code", "dollar"):
        return Markup("<code>{}</code>" if kind == "code" else "{}").format(match[kind])
    try:
        return _mathml(match[kind], "block" if kind in ("block", "bracket") else "inline")
    except Exception:  # the converter has an exception of its own for each slip in a formula
        return escape(match[0])


def as_html(comment: str) -> Markup:
    """A formula that cannot be read is shown as it was typed."""
    html, end = Markup(), 0
    for match in SPECIAL.finditer(comment):
        html += escape(comment[end : match.start()]) + _special(match)
        end = match.end()
    return html + escape(comment[end:])
