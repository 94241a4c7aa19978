"""Which cell spoilt a column of numbers, and how the rest should be read."""

import re
from typing import Any

import numpy as np

_NUMERAL = re.compile(r"\s*[-+]?[\d.,'\s]*\d[.,]?([eE][-+]?\d+)?\s*")
_STYLES = [(point, gap) for gap in ("", *",.' \xa0\u202f") for point in ".," if gap != point]


def _reading(text: str, point: str, gap: str) -> float | None:
    grouped = rf"|[1-9]\d{{0,2}}({re.escape(gap)}\d{{3}})+" if gap else ""
    if not re.fullmatch(rf"\s*[-+]?(\d*{grouped})([{point}]\d*)?([eE][-+]?\d+)?\s*", text):
        return None
    return float(text.replace(gap, "").replace(point, "."))


def culprit(entries: list[Any]) -> tuple[int, str]:
    """The position of the entry to blame among these, none of which is a number, and the remedy."""
    for i, entry in enumerate(entries):
        if not isinstance(entry, str):
            return i, "pass real numbers, in a list or an array"
        if not _NUMERAL.fullmatch(entry):  # one such cell turns its whole column into text
            return i, "correct it, or leave it out"
    marked = [i for i, entry in enumerate(entries) if re.search(r"\S[^\de+-]\d|,", entry)][:1000]
    values = {style: [_reading(entries[i], *style) for i in marked] for style in _STYLES}
    best = min(values.values(), key=lambda read: read.count(None))
    if None in best:
        return marked[best.index(None)], "it is not written like the other numbers, so correct it"
    if None not in values[".", ""]:
        return 0, "convert text to numbers"
    first = values[".", ""].index(None)
    readings: dict[Any, str] = {}
    for (point, gap), read in values.items():
        if None not in read:
            kinds = ["a decimal comma"] * (point == ",") + ["a thousands separator"] * bool(gap)
            options = ['decimal=","'] * (point == ",") + [f'thousands="{gap}"'] * bool(gap)
            value = np.format_float_positional(read[first] or 0, trim="-")
            advice = f"{value} with {' and '.join(kinds)} ({', '.join(options)} in read_csv)"
            readings.setdefault(read[first], advice)
    return marked[first], "convert text to numbers. It means " + ", or ".join(readings.values())
