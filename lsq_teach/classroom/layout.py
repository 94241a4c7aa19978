"""Reading a solution notebook. The text of each cell says what the cell is for.

A section runs from one # or ## heading to the next. Its worked solution runs from a cell that
begins with **Solution.**, or with a label of that kind, to the section's end.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten
from typing import Any

from ..checks.definition import SetError

Cell = dict[str, Any]
Notebook = dict[str, Any]

OPENING = re.compile(r"""^(ps *= *problem_set\()(.*)\)(?= *(?:#.*)?$)""", re.MULTILINE)
_CHECK = re.compile(r"""^ps\.check\(\s*["'](\w+)["']""", re.MULTILINE)
NEXT = "**Next:**"
COURSE_LINK = re.compile(r"(?<!!)\[([^\]]*)\]\(\.\./[^)]*\)")
ANSWER_WORDS = (
    r"(?:(?:model|worked|sample|correct|expected|final|full|alternative) )?(?:solution|answer)s?"
    r"(?: key)?|(?:mark|marking|grading) (?:scheme|guide|notes|rubric)|rubric"
    r"|(?:another|alternative) (?:way|method|route|approach|solution)"
)
# The words must stand as a label: "**Answer all questions.**" is not one.
SOLUTION_LABEL = re.compile(
    rf"^(?:\*\*solution\b|[#*_> ]*(?:{ANSWER_WORDS})"
    r"(?: (?:to |for )?(?:question |exercise |part |Q)?\d+\w?)?"
    r"(?:[*_ ]*(?:[.:(=–—]|$)|\*\* (?-i:[^a-z])))",
    re.IGNORECASE | re.MULTILINE,
)
_HEADING = re.compile(rf"##? |{re.escape(NEXT)}")
_COMMENT = re.compile(r"<!--.*?-->|^\[[^\]\n]*\]: (?:#|<>) [^\n]*", re.DOTALL | re.MULTILINE)


def read_notebook(path: Path) -> Notebook:
    """A notebook as plain data, with each cell's source as one string and with an id."""
    try:
        notebook: Notebook = json.loads(path.read_bytes())
        for number, cell in enumerate(notebook["cells"], 1):
            cell["source"] = "".join(cell["source"]).replace("\r\n", "\n")
            cell.setdefault("id", f"cell-{number}")
    except FileNotFoundError:
        raise SetError(
            f"{path.parent} has no {path.name}: name it as the question file is named."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise SetError(f"{path} is damaged, or not a notebook.") from None
    return notebook


def as_text(notebook: Notebook) -> str:
    """A notebook's file, laid out as Jupyter saves it."""
    cells = [cell | {"source": cell["source"].splitlines(True)} for cell in notebook["cells"]]
    text = json.dumps(notebook | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    return text + "\n"


def is_code(cell: Cell) -> bool:
    """Whether it is a code cell, as opposed to text."""
    return bool(cell["cell_type"] == "code")


def is_tagged(cell: Cell) -> bool:
    """Whether a tag keeps this cell from students, wherever it stands."""
    return "solution-only" in cell["metadata"].get("tags", ())


def checked_in(cell: Cell) -> str:
    """The name of the question that this cell checks, or ""."""
    check = _CHECK.search(cell["source"]) if is_code(cell) else None
    return check[1] if check else ""


def quoted(text: str) -> str:
    """How an error names a cell or a line: by its first words."""
    return '"' + shorten(text, 60, placeholder=" …") + '"'


@dataclass
class Section:
    """`shown` are the cells that students get, still with the answers in their code."""

    heading: str
    shown: list[Cell] = field(default_factory=list)
    solution: list[Cell] = field(default_factory=list)

    @property
    def checks(self) -> list[str]:
        """The names of the questions that are checked here."""
        return [name for name in map(checked_in, self.shown) if name]

    @property
    def is_question(self) -> bool:
        """Whether something is asked here, to be checked or marked."""
        return bool(self.checks or self.solution)

    @property
    def label(self) -> str:
        """How an error names this place."""
        return f"question {self.checks[0]}" if self.checks else f'under "{self.heading}"'


def sections(path: Path) -> list[Section]:
    """A notebook's sections, without the comments in their text, which are the author's own."""
    found = [Section("the top")]
    for cell in read_notebook(path)["cells"]:
        text = ""
        if not is_code(cell):
            cell["source"] = _COMMENT.sub("", cell["source"])
            text = cell["source"].strip()
        begins_solution = SOLUTION_LABEL.match(text)
        if _HEADING.match(text) and not begins_solution:
            found.append(Section(text.splitlines()[0].lstrip("# ")))
        if begins_solution or found[-1].solution:
            found[-1].solution.append(cell)
        elif cell["source"].strip() and not is_tagged(cell):
            found[-1].shown.append(cell)
    for section in found:
        for name in filter(None, map(checked_in, section.solution)):
            raise SetError(
                f"{path.name}, question {name}: its check comes after the cell "
                f"{quoted(section.solution[0]['source'])}, which begins a solution. Begin the "
                "question with a cell that starts with a ## heading, and end with its solution."
            )
    return found
