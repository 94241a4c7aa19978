"""Holding the numbers that a sheet prints to values that a test has computed."""

import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]

NOT_A_QUANTITY = re.compile(
    r"""
    ^\#.*                                           # a heading
    | \]\(.*?\)                                     # a link's target
    | \b(?i:section|chapter|problem|sheet)s?\ [\d.]*\d
    | \*\*\[\d+\]\*\* | \|\ \**\d+\**\ \|\ *<mark>  # marks, which have their own test
    | [_^](\d|\{[^{}]*\})                           # an index or a power
    """,
    re.VERBOSE | re.MULTILINE,
)
NUMBER = re.compile(r"([-−]?[0-9]+(?:\.([0-9]+))?)(%?)")


class Number(NamedTuple):
    value: float
    last_place: float
    is_one_digit: bool
    context: str

    def shows(self, value):
        slack = 1e-6 if self.is_one_digit else self.last_place * 0.5001
        return abs(value - self.value) <= slack


def cells(name, folder="solutions"):
    notebook = json.loads((ROOT / folder / "paper" / f"{name}.ipynb").read_bytes())
    return [{**cell, "source": "".join(cell["source"])} for cell in notebook["cells"]]


def sections(name):
    """The cells' text under each second-level heading. The first holds what comes before them."""
    found = [[]]
    for cell in cells(name):
        if cell["source"].startswith("## "):
            found.append([])
        found[-1].append(cell["source"])
    return found


def numbers(texts):
    for text in texts:
        if text.startswith(("### Marking scheme", "### Rubric")):
            text = re.sub(r"(?m)\|$", "|<mark>", text)
        text = NOT_A_QUANTITY.sub(" ", text)
        for match in NUMBER.finditer(text):
            digits, decimals, percent = match.groups("")
            unit = 0.01 if percent else 1
            yield Number(
                value=float(digits.replace("−", "-")) * unit,
                last_place=10.0 ** -len(decimals) * unit,
                is_one_digit=len(digits.lstrip("-−")) == 1 and not percent,
                context=text[max(0, match.start() - 40) : match.end()],
            )


def checksum(texts):
    return f"{zlib.crc32(' '.join(re.findall(r'[-−]?[0-9]+', ' '.join(texts))).encode()):08x}"


def check(name, section, values, *, digits):
    """The section prints these values, correctly rounded, in this order, and no others.

    Only a lone digit may be left out of `values`, since most belong to the algebra: the 2 of
    −2 log L. The checksum `digits` notices a change to one of those, or to an index or a power.
    """
    texts = sections(name)[section]
    places = {0}  # How many values are used up. There may be several ways to read lone digits.
    for number in numbers(texts):
        due = values[max(places) :][:1]
        matched = {i + 1 for i in places if i < len(values) and number.shows(values[i])}
        places = matched | places if number.is_one_digit else matched
        assert places, f"'…{number.context}' is printed, but the next value is {due}."
    assert len(values) in places, f"Computed, but not printed: {values[max(places) :]}"
    now = checksum(texts)
    assert now == digits, f"A digit has changed. Check the algebra, then set digits to {now}."
