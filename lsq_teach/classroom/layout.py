"""Reading a solution notebook. The text of each cell says what the cell is for.

A section runs from one # or ## heading to the next. Its worked solution runs from a cell that
begins with **Solution.** to the section's end.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..checks.definition import SetError

Cell = dict[str, Any]
Notebook = dict[str, Any]

OPENING = re.compile(r"""^(ps *= *problem_set\()(.*)\)(?= *(?:#.*)?$)""", re.MULTILINE)
_CHECK = re.compile(r"""^ps\.check\(\s*["'](\w+)["']""", re.MULTILINE)
_SOLUTION = re.compile(r"^(?:\*\*solution\b|[#*_> ]*solution[*_ ]*(?:[.:]|$))", re.I | re.MULTILINE)
_HEADING = re.compile(r"##? |\*\*Next\b")


def read_notebook(path: Path) -> Notebook:
    """A notebook as plain data, with each cell's source as one string and with an id."""
    try:
        notebook: Notebook = json.loads(path.read_bytes())
        for number, cell in enumerate(notebook["cells"], 1):
            cell["source"] = "".join(cell["source"]).replace("\r\n", "\n")
            cell.setdefault("id", f"cell-{number}")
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
    def label(self) -> str:
        """How an error names this place."""
        return f"question {self.checks[0]}" if self.checks else f'under "{self.heading}"'


def sections(path: Path) -> list[Section]:
    """A notebook's sections. A SetError if a question and a solution have run together."""
    if not path.exists():
        raise SetError(f"{path.parent} has no {path.name}: name it as the question file is named.")
    found = [Section("the top")]
    for cell in read_notebook(path)["cells"]:
        text = "" if is_code(cell) else cell["source"].strip()
        begins_solution = _SOLUTION.match(text)
        if _HEADING.match(text) and not begins_solution:
            found.append(Section(text.splitlines()[0].lstrip("# ")))
        if begins_solution or found[-1].solution:
            found[-1].solution.append(cell)
        elif cell["source"].strip() and not is_tagged(cell):
            found[-1].shown.append(cell)
    for section in found:
        for name in filter(None, map(checked_in, section.solution)):
            raise SetError(
                f"{path.name}, question {name}: its check comes after a **Solution.** cell. Begin "
                "the question with a cell that starts with a ## heading, and end with its solution."
            )
        if any(_SOLUTION.search(cell["source"]) for cell in section.shown if not is_code(cell)):
            raise SetError(
                f"{path.name}, {section.label}: start the solution in a cell of its own, or "
                "students will see it."
            )
    return found
