"""Making the student's notebook from a solution, once it agrees with the question file.

nbgrader's metadata, which the marking of written answers needs, is written here and never by hand.
"""

import json
import re
from pathlib import Path
from urllib.parse import unquote

from ..checks.compare import Tolerance
from ..checks.definition import NOT_THE_SET, Definition, SetError
from ..checks.questions import Function, Number, Question
from .digest import digest
from .layout import (
    OPENING,
    Cell,
    Notebook,
    Section,
    checked_in,
    is_code,
    is_tagged,
    quoted,
    read_notebook,
    sections,
)
from .leaks import exam_sections, for_an_exam, refuse_answers

CODE_STUB = "# Write your code here."
ANSWER_STUB = "*Replace this line with your answer.*"
_MARKER = re.compile(r"(\s*)[#=]+\s*(BEGIN|END)[ _]*(SOLUTION|HIDDEN TESTS|MARK SCHEME)", re.I)
_WITHIN = re.compile(r"[Ww]ithin\s+[$*±]*(\d*\.?\d+(?:e-?\d+)?)[$*]* ?\\?(%?)")


def handout(definition: Definition, *, exam: bool = False) -> Notebook:
    """The student's notebook. A SetError if the solution and the question file do not agree."""
    refuse_a_handout(definition)
    found = sections(definition.notebook)
    _match_questions(definition, found)
    written, cells = iter(definition.written.items()), []
    try:
        for section in exam_sections(found) if exam else found:
            cells += _blank(section, definition.questions, exam)
            if section.solution and not section.checks:
                name, question = next(written)
                cells.append({"cell_type": "markdown", "source": ANSWER_STUB})
                _label(cells[-1], name, is_answer=True, points=question.points)
    except ValueError as error:
        raise SetError(f"{definition.notebook.name}, {error}") from None
    _open_the_set(definition, cells, exam)
    return _assemble(read_notebook(definition.notebook), cells)


def without_tagged_cells(path: Path) -> Notebook:
    """A notebook that has no checks, without its cells that are tagged `solution-only`."""
    solution = read_notebook(path)
    return _assemble(solution, [cell for cell in solution["cells"] if not is_tagged(cell)])


def checksum(notebook: Notebook) -> str:
    """Tells whether someone has worked in a notebook since it was made."""
    return digest(json.dumps([cell["source"] for cell in notebook["cells"]]).encode())


def refuse_a_handout(definition: Definition) -> None:
    """A hand-out looks like a set. It is one only if its author has put solutions back in."""
    notebook = read_notebook(definition.notebook)
    if blank := notebook.get("metadata", {}).get("lsq_teach", {}).get("blank"):
        has_code = any(_MARKER.search(cell["source"]) for cell in notebook["cells"])
        if blank == checksum(notebook) or (definition.questions and not has_code):
            raise SetError(NOT_THE_SET.format(definition.file.parent))


def _match_questions(definition: Definition, found: list[Section]) -> None:
    """Each question has one check. Each written one has a solution that follows no check."""
    notebook, file = definition.notebook.name, definition.file.name
    checks = [name for section in found for name in section.checks]
    for name in (*checks, *definition.questions):
        where = f"{notebook}, question {name}"
        if name not in definition.questions:
            raise SetError(f"{where}: {file} has no checked question of that name.")
        if checks.count(name) != 1:
            raise SetError(f'{where}: it needs exactly one cell with ps.check("{name}", {name})')
    answered = [section for section in found if section.solution and not section.checks]
    for section in answered[len(definition.written) :]:
        raise SetError(
            f"{notebook}, {section.label}: the solution {quoted(section.solution[0]['source'])} "
            "follows no check. If the question is a written one, add a line such as "
            f"`why = Written(points=2)` to {file}."
        )
    for name in list(definition.written)[len(answered) :]:
        raise SetError(
            f"{notebook}, question {name}: give it a ## heading of its own, and a model answer in "
            "a Markdown cell that begins with **Solution.**"
        )


def _blank(section: Section, questions: dict[str, Question], exam: bool) -> list[Cell]:
    """A section's cells without their answers. The last answer above a check belongs to it."""
    cells, answer, text = [], None, ""
    for original in section.shown:
        cell = _without_answers(original, section.label)
        is_answer = cell["source"] != original["source"]
        refuse_answers(cell, section.label, exam)
        cell = for_an_exam(cell) if exam else cell
        if not is_answer and not cell["source"].strip():
            continue
        cells.append(cell)
        if not is_code(cell):
            text += cell["source"] + "\n"
        elif name := checked_in(cell):
            call = f'ps.check("{name}", {name})'
            if (
                _bare(cell["source"].partition("#")[0]) != _bare(call)
                or "\n" in cell["source"].strip()
            ):
                raise ValueError(f"question {name}: its check must be a cell with only {call}")
            if answer is None:
                raise ValueError(
                    f"question {name}: in a cell above its check, put the answer between "
                    "### BEGIN SOLUTION and ### END SOLUTION."
                )
            _check_tolerance(questions[name], text)
            _label(answer, f"{name}-answer", is_answer=True)
            _label(cell, name, is_answer=False, points=questions[name].points)
            answer, text = None, ""
        elif is_answer:
            answer = cell
    if exam and section.checks and not checked_in(cells[-1]):
        raise ValueError(
            f"question {section.checks[-1]}: students would see the cell "
            f"{quoted(cells[-1]['source'])}, which follows its check. In an exam, put that "
            "after a **Solution.** cell, or into the text of a question."
        )
    return cells


def _bare(code: str) -> str:
    return "".join(code.split()).replace("'", '"')


def _without_answers(cell: Cell, where: str) -> Cell:
    """A copy with a stub for what stands between BEGIN SOLUTION and END SOLUTION."""
    unpaired = f"{where}: each ### BEGIN SOLUTION needs one ### END SOLUTION after it."
    lines, inside = [], False
    for line in cell["source"].split("\n"):
        if marker := _MARKER.match(line):
            if inside == (marker[2].upper() == "BEGIN"):
                raise ValueError(unpaired)
            inside = not inside
            if inside and is_code(cell) and marker[3].upper() == "SOLUTION":
                lines.append(marker[1] + CODE_STUB)
        elif not inside:
            lines.append(line)
    if inside:
        raise ValueError(unpaired)
    source = "\n".join(lines)
    pictures = {k: v for k, v in cell.get("attachments", {}).items() if k in unquote(source)}
    copy = {"cell_type": cell["cell_type"], "id": cell["id"], "metadata": {}, "source": source}
    return copy | ({"attachments": pictures} if pictures else {})


def _check_tolerance(question: Question, text: str) -> None:
    """A question's text must state each tolerance that its check applies."""
    if not isinstance(question, Number):
        return
    stated = {Tolerance(float(size), bool(percent)) for size, percent in _WITHIN.findall(text)}
    missing = [one for one in question.tolerances if one.size and one not in stated]
    if missing and (stated or not isinstance(question, Function)):
        says = " and ".join(sorted(f'"within {one}"' for one in stated)) or "nothing of the kind"
        raise ValueError(
            f'question {question.name}: the text must say "within {missing[0]}", as the question '
            f"file does. It says {says}."
        )


def _label(cell: Cell, name: str, *, is_answer: bool, points: float | None = None) -> None:
    grading = {"grade": points is not None, "grade_id": name, "locked": not is_answer}
    grading |= {"schema_version": 3, "solution": is_answer, "task": False}
    cell["id"] = name
    cell["metadata"] = {"nbgrader": grading}
    if points is not None:
        grading["points"] = points
        cell["metadata"] |= {"deletable": False} | ({} if is_answer else {"editable": False})


def _open_the_set(definition: Definition, cells: list[Cell], exam: bool) -> None:
    """Check the line that opens the set, and make it open the exam if this is one."""
    edition = f", edition={definition.edition}" if definition.edition > 1 else ""
    call = f'"{definition.name}", student_id{edition}'
    found = [(cell, m) for cell in filter(is_code, cells) for m in OPENING.finditer(cell["source"])]
    if [_bare(match[2]) for _, match in found] != [_bare(call)]:
        raise SetError(f"{definition.notebook.name} must have, once: ps = problem_set({call})")
    ((cell, match),) = found
    if exam:
        cell["source"] = cell["source"].replace(match[0], f"{match[1]}{call}, exam=True)")


def _assemble(solution: Notebook, cells: list[Cell]) -> Notebook:
    """Only what is named here is carried over, since outputs and metadata can hold answers."""
    for cell in filter(is_code, cells):
        cell |= {"outputs": [], "execution_count": None}
    kept = {k: v for k, v in solution["metadata"].items() if k in ("kernelspec", "language_info")}
    metadata = kept | {"lsq_teach": {"format": 1, "blank": checksum({"cells": cells})}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
