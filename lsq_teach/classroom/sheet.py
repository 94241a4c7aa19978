"""An instructor's Moodle worksheet or Canvas gradebook, in any language.

The systems want their own headers back, so a mark is put in its place and no other byte changes.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from .people import letters

NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
CANVAS_COLUMN = re.compile(r"(.*) \(\d+\)")
MOODLE_IDENTIFIER = re.compile(r"\D+?\s*(\d+)")


@dataclass(frozen=True)
class Field:
    """A cell's text, and where it stands in the file."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Line:
    """One student's line. `details` are the cells that say who they are."""

    number: str
    name: str
    details: list[str]
    mark: Field


def _split(text: str, separator: str) -> list[list[Field]]:
    cell = re.compile(
        rf'\ufeff?(?: *"((?:[^"]|"")*+)" *|([^{separator}\r\n]*))({separator}|\r\n|\r|\n|\Z)'
    )
    lines: list[list[Field]] = [[]]
    for match in cell.finditer(text):
        content = match[2] if match[1] is None else match[1].replace('""', '"')
        lines[-1].append(Field(content.strip(), match.start(), match.start(3)))
        if match[3] != separator:
            lines.append([])
    return [line for line in lines if any(field.text for field in line)]


def _value(text: str) -> float | None:
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


class Sheet:
    """`most` is the maximum mark, or None if the sheet does not state it."""

    def __init__(self, path: Path, set_name: str, column: str = "") -> None:
        self.path = path
        self.text = path.read_bytes().decode(errors="surrogateescape")
        if "\0" in self.text:
            raise self._refusal("it is not a CSV file in UTF-8")
        tables = {separator: _split(self.text, separator) for separator in ",;\t"}
        self.separator = max(tables, key=lambda s: len(tables[s][0]) if tables[s] else 0)
        if len(tables[self.separator]) < 2 or len(tables[self.separator][0]) < 3:
            raise self._refusal("it does not start with a header of three or more columns")
        header, *self._body = tables[self.separator]
        self.headers = [field.text for field in header]
        for line in self._body:
            if len(line) != len(header):
                where = self.text.count("\n", 0, line[0].start) + 1
                raise self._refusal(
                    f"line {where} has {len(line)} cells, and the header {len(header)}"
                )
        if column and column not in self.headers:
            raise ValueError(f"{path} has no column {column!r}. It has: {', '.join(self.headers)}")
        self.lines: list[Line] = []
        if any(map(CANVAS_COLUMN.fullmatch, self.headers)) and not self._has_identifiers():
            self.system, maximum = "Canvas", self._read_canvas(set_name, column)
        elif self._has_identifiers():
            self.system, maximum = "Moodle", self._read_moodle(column)
        else:
            raise self._refusal("it is neither a Moodle grading worksheet nor a Canvas gradebook")
        self.most = _value(maximum)
        self._comma = "," in maximum or (self.separator == ";" and "." not in maximum)

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"Cannot use {self.path}: {reason}. Give the file as you downloaded it.")

    def _column(self, index: int) -> list[str]:
        return [line[index].text for line in self._body]

    def _has_identifiers(self) -> bool:
        """Moodle starts every line with one word, such as "Participant", and a number."""
        first = self._column(0)
        words = {text.rstrip("0123456789") for text in first}
        return len(words) == 1 and all(map(MOODLE_IDENTIFIER.fullmatch, first))

    def _choose(self, candidates: list[int], among: list[int]) -> int:
        if len(candidates) != 1:
            names = ", ".join(repr(self.headers[index]) for index in candidates or among)
            raise ValueError(f"Which column of {self.path} takes the marks? Give --column: {names}")
        return candidates[0]

    def _read_moodle(self, column: str) -> str:
        """The marks stand just before the maximum, which is one number all the way down."""
        inner = list(range(1, len(self.headers) - 1))
        before_a_maximum = [
            index
            for index in inner
            if len({_value(text) for text in self._column(index + 1)}) == 1
            and _value(self._column(index + 1)[0])
            and all(not text or _value(text) is not None for text in self._column(index))
        ]
        if column or "Grade" in self.headers:
            index = self.headers.index(column or "Grade")
        else:  # if everyone has the same mark, that column looks like a maximum too
            index = self._choose(
                [i for i in before_a_maximum if i + 1 not in before_a_maximum], inner
            )
        if index not in before_a_maximum:
            found = [
                sorted(set(self._column(i)))[-3:] for i in (index, index + 1) if i <= len(inner) + 1
            ]
            raise ValueError(
                f"In {self.path}, {self.headers[index]!r} must hold numbers, and the next column "
                f"one maximum for everyone, but they hold {found}. The assignment must be marked "
                "in points, not on a scale."
            )
        self.column = self.headers[index]
        for line in self._body:
            texts = [field.text for field in line[:index]]
            number = MOODLE_IDENTIFIER.findall(texts[0])[0]
            name = f"{texts[1]} ({texts[0]})" if index > 2 else texts[0]
            self.lines.append(Line(number, name, texts[1:], line[index]))
        return self._body[0][index + 1].text

    def _canvas_column(self, set_name: str) -> int:
        """The one that is named after the set. Or the only one, unless it has another number."""
        titles = {i: m[1] for i, h in enumerate(self.headers) if (m := CANVAS_COLUMN.fullmatch(h))}
        spellings = letters(set_name), re.sub("^ps", "problemset", letters(set_name))
        named = [index for index, title in titles.items() if letters(title) in spellings]
        ours, theirs = (
            set(re.findall(r"\d+", text)) for text in (set_name, " ".join(titles.values()))
        )
        if not named and len(titles) == 1 and (ours & theirs or not (ours and theirs)):
            named = [*titles]
        return self._choose(named, [*titles])

    def _read_canvas(self, set_name: str, column: str) -> str:
        """Lines with no ID are Canvas's own, and the one with a number gives the maximum."""
        index = self.headers.index(column) if column else self._canvas_column(set_name)
        self.column, maximum = self.headers[index], ""
        id_at = self.headers.index("ID") if "ID" in self.headers else 1
        first = next(i for i, header in enumerate(self.headers) if CANVAS_COLUMN.fullmatch(header))
        if not id_at < first <= index:
            raise self._refusal("the student and the ID must come before the assignments")
        for line in self._body:
            texts = [field.text for field in line[:first]]
            if texts[id_at].isdecimal():
                name = f"{' '.join(texts[:id_at])} ({texts[id_at]})"
                self.lines.append(Line(texts[id_at], name, texts, line[index]))
            elif texts[id_at]:
                raise self._refusal(f"{texts[id_at]!r} is not one of Canvas's ids")
            elif _value(line[index].text) is not None:
                maximum = line[index].text
        return maximum

    def holds(self, line: Line) -> float | None:
        """The mark that a line has already."""
        return _value(line.mark.text)

    def filled(self, marks: dict[Field, float]) -> bytes:
        """The file with these marks in it, in its own decimal sign."""
        parts, end = [], 0
        for field in sorted(marks, key=lambda field: field.start):
            mark = f"{marks[field]:.2f}".replace(".", "," if self._comma else ".")
            parts += [self.text[end : field.start], f'"{mark}"' if self.separator in mark else mark]
            end = field.end
        return "".join([*parts, self.text[end:]]).encode(errors="surrogateescape")
