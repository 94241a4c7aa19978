"""Reading a handed-in notebook, without trusting its metadata or the order of its cells."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .digest import digest
from .handout import ANSWER_STUB

# A digest of each cell and comment that version 0.1.0 handed out. No student wrote these.
FIRST_EDITION = set(Path(__file__).with_name("first_edition.txt").read_text("ascii").split())
OPENING = re.compile(r"""^[^#\n]*problem_set\(\s*(?:name\s*=\s*)?["']([^"'\n]+)""", re.MULTILINE)
# These magics only watch the cell, which can then be run one statement at a time like any other.
WATCHING = re.compile(r"\A(?:\s*(?:#.*\n\s*)*%%(?:time|timeit|capture|prun)\b.*)*\s*\n")
TIMING = re.compile(r"(^ *|= *)%time +(?!-)", re.MULTILINE)
COMMENT = re.compile(r"(?:^|\s)#+ *(.*\w)")
_PICTURE = r"(data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+)"
INLINE_PICTURE = re.compile(
    rf"!\[[^\]\n]{{0,200}}\]\({_PICTURE}\)"
    rf"""|<img [^<>]{{0,200}}?src=["']{_PICTURE}["'][^<>]{{0,200}}>"""
)


class NotThisSet(ValueError):
    """A sound notebook, but of something else."""


@dataclass(frozen=True)
class Cell:
    """`grade_id` and `points` are set for cells that nbgrader gives points for."""

    is_code: bool
    source: str
    id: str = ""
    grade_id: str = ""
    points: float = 0
    pictures: tuple[str, ...] = ()  # attached to the cell, as data URLs

    @property
    def words(self) -> str:
        """The text, apart from the spacing that editors change."""
        return " ".join(self.source.split())

    @property
    def wording(self) -> str:
        """A digest of the words."""
        return digest(self.words.encode())

    @property
    def comments(self) -> list["Cell"]:
        """The comments in its code, each as a cell of text."""
        return [Cell(False, text) for text in COMMENT.findall(self.source) if self.is_code]

    @property
    def is_first_edition(self) -> bool:
        """Whether version 0.1.0 handed it out like this."""
        return self.wording in FIRST_EDITION


def _cell(raw: dict[str, Any]) -> Cell:
    grading = (raw.get("metadata") or {}).get("nbgrader") or {}
    pictures = [
        f"data:{kind};base64,{data}"
        for bundle in (raw.get("attachments") or {}).values()
        for kind in ("image/png", "image/jpeg", "image/gif", "image/webp")
        if re.fullmatch(r"[A-Za-z0-9+/=]+", data := "".join("".join(bundle.get(kind, "")).split()))
    ]
    return Cell(
        raw["cell_type"] == "code",
        "".join(raw.get("source", "")).encode(errors="replace").decode(),
        str(raw.get("id", "")),
        str(grading.get("grade_id", "")) if grading.get("grade") else "",
        grading.get("points", 0),
        tuple(pictures),
    )


def read_cells(content: bytes) -> list[Cell]:
    """The cells of a notebook, or a ValueError with the reason why there are none."""
    if content.startswith(b"%PDF"):
        raise ValueError("it is a PDF, not a notebook")
    try:
        return [_cell(raw) for raw in json.loads(content)["cells"]]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise ValueError("it is damaged, or not a notebook") from None


def place(cells: list[Cell], number: int, line: str) -> str:
    """Where a line of code is, by what a student sees: Jupyter does not number its cells."""
    prose = (cell.source for cell in cells[: max(number - 1, 0)] if not cell.is_code)
    headings = re.findall(r"^#+ +(.+)", "\n".join(prose), re.MULTILINE)
    cell = f"the cell under “{headings[-1].strip()[:60]}”" if headings else "a cell near the top"
    return f"{cell}, at “{line.strip()[:60]}”"


class Blank:
    """The problem set as it was handed out."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content, self.cells = name, content, read_cells(content)
        self.graded = [cell for cell in self.cells if cell.grade_id]
        self.points = sum(cell.points for cell in self.graded)
        self._words = {cell.words for cell in self.cells} | {ANSWER_STUB}
        # Of all that was handed out. A results folder adds those of the versions that it has seen.
        self.wordings = {part.wording for cell in self.cells for part in (cell, *cell.comments)}

    def program(self, cells: list[Cell]) -> dict[int, str]:
        """The code to run, by the number of each cell."""
        code = {n: WATCHING.sub("", c.source) for n, c in enumerate(cells, 1) if c.is_code}
        code = {number: TIMING.sub(r"\1", source) for number, source in code.items()}
        sets = {name for source in code.values() for name in OPENING.findall(source)}
        if self.name in sets:
            return code
        if sets:
            raise NotThisSet(f"it is problem set {min(sets)[:20]}, not {self.name}")
        if any(
            re.search(r"^[^#\n]*problem_set\(", source, re.MULTILINE) for source in code.values()
        ):
            return code
        if not any(re.search(r"student_id|ps\.check", source) for source in code.values()):
            raise NotThisSet(f"it is not problem set {self.name}")
        return {0: self._set_up(cells)} | code

    def _set_up(self, cells: list[Cell]) -> str:
        """Our set-up cell, for a notebook that lost its own. One of 0.1.0 keeps its data."""
        source = next(
            cell.source for cell in self.cells if cell.is_code and OPENING.search(cell.source)
        )
        if any(cell.is_first_edition and cell.words not in self._words for cell in cells):
            return re.sub(r"(problem_set\(.*?student_id),.*\)", r"\1)", source)
        return source

    def is_reworded(self, cells: list[Cell]) -> bool:
        """Whether a notebook has text of ours that version 0.1.0 did not hand out."""
        ours = (cell for cell in cells if cell.words in self._words and not cell.is_code)
        return not all(cell.is_first_edition for cell in ours)

    def prompt(self, question: Cell) -> Cell:
        """The text that asks a written question."""
        before = reversed(self.cells[: self.cells.index(question)])
        return next((c for c in before if not (c.is_code or c.grade_id)), Cell(False, "", "none"))

    def is_new(self, cell: Cell) -> bool:
        """Whether the student wrote or changed this cell."""
        known = cell.wording in self.wordings or cell.is_first_edition
        return bool(cell.pictures) or not (known or cell.words in ("", ANSWER_STUB))

    def new_prose(self, cells: list[Cell]) -> list[Cell]:
        """The student's own text, wherever it is, with the comments in their code."""
        new = filter(self.is_new, cells)
        return [p for c in new for p in (c.comments if c.is_code else [c]) if self.is_new(p)]

    def _asking(self, question: Cell, cells: list[Cell]) -> Cell | None:
        """Their cell that asks a written question, perhaps in other words than ours today."""
        prompt = self.prompt(question)
        ours = set(prompt.source.split())

        def likeness(cell: Cell) -> float:
            theirs = set(cell.source.split())
            return (cell.id == prompt.id) + len(ours & theirs) / (len(ours | theirs) or 1)

        prose = (c for c in cells if not (c.is_code or c.grade_id or c.id == question.id))
        return max((cell for cell in prose if likeness(cell) > 0.6), key=likeness, default=None)

    def written_answer(self, question: Cell, cells: list[Cell]) -> list[Cell]:
        """What is new in the answer cell, its copies, and the cells around them and the prompt."""
        prompt, found, near = self.prompt(question), [], False
        elsewhere = {cell.id for cell in self.cells} - {question.id, prompt.id}
        title = prompt.source.partition("\n")[0]
        asking = self._asking(question, cells)
        for cell in cells:
            if asking and cell.source == asking.source:  # only what they added to it is theirs
                before, asked, after = cell.source.partition(prompt.source or "\0")
                cell, near = replace(cell, source=(before + after).strip() if asked else ""), True
            elif (
                cell.grade_id == question.grade_id
                or cell.id in (question.id, prompt.id)
                or (cell.words and cell.source.partition("\n")[0] == title)
            ):
                near = True
            elif cell.id in elsewhere or (
                cell.words not in ("", ANSWER_STUB) and not self.is_new(cell)
            ):
                near = False
            if near and self.is_new(cell):
                found.append(cell)
        return found
