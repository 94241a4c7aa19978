"""Making the student's notebook from a solution. The text of each cell says what it is for.

nbgrader's metadata, which the marking of written answers needs, is written here and never by hand.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..checks.compare import Tolerance
from ..checks.definition import Definition, SetError
from ..checks.questions import Function, Number
from .digest import digest

Cell = dict[str, Any]
Notebook = dict[str, Any]
CODE_STUB = "# Write your code here."
ANSWER_STUB = "*Replace this line with your answer.*"

CHECK = re.compile(r"""^ps\.check\(\s*["'](\w+)["']\s*,\s*(.*?)\s*\)\s*(?:#.*)?$""", re.MULTILINE)
OPENING = re.compile(r"""^(ps *= *problem_set\()(.*)\)(?= *(?:#.*)?$)""", re.MULTILINE)
_SOLUTION = re.compile(r"^(?:\*\*solution\b|[#*_> ]*solution[*_ ]*(?:[.:]|$))", re.I | re.MULTILINE)
_ONWARD = re.compile(r"##? |\*\*Next\b")
_MARKER = re.compile(r"(\s*)[#=]+\s*(BEGIN|END)[ _]*(SOLUTION|HIDDEN TESTS|MARK SCHEME)", re.I)
_WITHIN = re.compile(r"within\s+[$*]*(\d*\.?\d+(?:e-?\d+)?)[$*]* ?\\?(%?)")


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
    return (
        json.dumps(notebook | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
    )


def checksum(notebook: Notebook) -> str:
    """Tells whether someone has worked in a notebook since it was made."""
    return digest(json.dumps([cell["source"] for cell in notebook["cells"]]).encode())


def _is_tagged(cell: Cell) -> bool:
    return "solution-only" in cell["metadata"].get("tags", ())


def _assemble(solution: Notebook, cells: list[Cell]) -> Notebook:
    """Only what is named here is carried over, since outputs and metadata can hold answers."""
    for cell in cells:
        if cell["cell_type"] == "code":
            cell |= {"outputs": [], "execution_count": None}
    kept = {k: v for k, v in solution["metadata"].items() if k in ("kernelspec", "language_info")}
    metadata = kept | {"lsq_teach": {"format": 1, "blank": checksum({"cells": cells})}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def without_tagged_cells(path: Path) -> Notebook:
    """A notebook that has no checks, without its cells that are tagged `solution-only`."""
    solution = read_notebook(path)
    return _assemble(solution, [cell for cell in solution["cells"] if not _is_tagged(cell)])


def for_students(definition: Definition) -> Iterator[tuple[Cell, bool]]:
    """The cells that students get, still with their answers, and whether each is a written answer.

    A worked solution runs from a cell that begins with **Solution.** to the next # or ## heading.
    Unless a check comes before it, its first cell is the answer to a written question.
    """
    in_solution = checked = False
    for number, cell in enumerate(read_notebook(definition.notebook)["cells"], 1):
        source, is_text = cell["source"].strip(), cell["cell_type"] != "code"
        where = f"{definition.notebook.name}, cell {number}"
        if is_text and _SOLUTION.match(source):
            if not (checked or in_solution):
                yield cell, True
            in_solution = True
        elif is_text and _ONWARD.match(source):
            in_solution = checked = False
        check = None if is_text else CHECK.search(source)
        if check and (in_solution or _is_tagged(cell)):
            raise SetError(
                f"{where}, question {check[1]}: its check is inside the solution to the question "
                "before. Begin the question with a cell that starts with a ## heading."
            )
        checked |= bool(check)
        if source and not in_solution and not _is_tagged(cell):
            if is_text and _SOLUTION.search(source):
                raise SetError(
                    f"{where}: start the solution in a cell of its own, or students see it."
                )
            yield cell, False


def _without_answers(source: str, stub: str, where: str) -> str:
    """Put the stub in place of what stands between BEGIN SOLUTION and END SOLUTION."""
    lines, inside = [], False
    for line in source.split("\n"):
        marker = _MARKER.match(line)
        if marker and inside == (marker[2].upper() == "BEGIN"):
            break
        if marker:
            inside = not inside
            lines += [marker[1] + stub] * (inside and marker[3].upper() == "SOLUTION")
        elif not inside:
            lines.append(line)
    else:
        if not inside:
            return "\n".join(lines)
    raise SetError(f"{where}: each ### BEGIN SOLUTION needs one ### END SOLUTION after it.")


def _label(cell: Cell, name: str, *, is_answer: bool, points: float | None = None) -> None:
    grading = {"grade": points is not None, "grade_id": name, "locked": not is_answer}
    grading |= {"schema_version": 3, "solution": is_answer, "task": False}
    cell["id"] = name
    cell["metadata"] = {"nbgrader": grading}
    if points is not None:
        grading["points"] = points
        cell["metadata"] |= {"deletable": False} | ({} if is_answer else {"editable": False})


def _check_tolerance(definition: Definition, name: str, cells: list[Cell]) -> None:
    """The tolerances that a question's text states must be those that its check applies."""
    question = definition.questions[name]
    if not isinstance(question, Number) or definition.make_data:
        return
    texts = [cell["source"] for cell in cells if cell["cell_type"] == "markdown"]
    heading = max((n for n, text in enumerate(texts) if _ONWARD.match(text)), default=0)
    found = _WITHIN.findall("\n".join(texts[heading:]))
    stated = {Tolerance(float(size), bool(percent)) for size, percent in found}
    applied = {tolerance for tolerance in question.tolerances if tolerance.size}
    if applied - stated and (stated or not isinstance(question, Function)):
        says = " and ".join(sorted(f'"within {tolerance}"' for tolerance in stated)) or "nothing"
        raise SetError(
            f'{definition.notebook.name}, question {name}: the text must say "within '
            f'{min(map(str, applied - stated))}", as {definition.file.name} does. It says {says}.'
        )


def _opening(definition: Definition, cells: list[Cell], exam: bool) -> None:
    """Check the line that opens the set, and make it open the exam if this is one."""
    edition = f", edition={definition.edition}" * (definition.edition > 1)
    call = f'"{definition.name}", student_id{edition}'
    found = [
        (c, m) for c in cells if c["cell_type"] == "code" for m in OPENING.finditer(c["source"])
    ]
    if [match[2].replace("'", '"').replace(" ", "") for _, match in found] != [
        call.replace(" ", "")
    ]:
        raise SetError(f"{definition.notebook.name} must have, once: ps = problem_set({call})")
    ((cell, match),) = found
    if exam:
        cell["source"] = cell["source"].replace(match[0], f"{match[1]}{call}, exam=True)")


def handout(definition: Definition, *, exam: bool = False) -> Notebook:
    """The student's notebook. A SetError if the solution and the question file do not agree."""
    notebook, cells = definition.notebook.name, []
    unchecked, unwritten = dict(definition.questions), list(definition.written)
    start = 0  # of the question that is being read
    for original, is_written in for_students(definition):
        cell: Cell = {key: original[key] for key in ("cell_type", "id", "source")}
        cell["metadata"] = {}
        cells.append(cell)
        if is_written:
            if not unwritten:
                heading = [c["source"] for c in cells if _ONWARD.match(c["source"])][-1:]
                raise SetError(
                    f"{notebook}, under {''.join(heading).splitlines()[:1]}: this solution follows "
                    f"no check. Add the check, or a Written question to {definition.file.name}."
                )
            name = unwritten.pop(0)
            cell |= {"cell_type": "markdown", "source": ANSWER_STUB}
            _label(cell, name, is_answer=True, points=definition.written[name].points)
            continue
        shown = {k: v for k, v in original.get("attachments", {}).items() if k in cell["source"]}
        cell |= {"attachments": shown} if shown else {}
        check = CHECK.search(cell["source"]) if cell["cell_type"] == "code" else None
        if check:
            name, where = check[1], f"{notebook}, question {check[1]}"
            if unchecked.pop(name, None) is None:
                raise SetError(
                    f"{where}: it is checked twice, or is not in {definition.file.name}."
                )
            if check[0] != cell["source"].strip() or check[2] != name:
                raise SetError(
                    f'{where}: its check must be a cell with only ps.check("{name}", {name})'
                )
            _label(cell, name, is_answer=False, points=definition.questions[name].points)
            _blank(name, cells[start:], where)
            _check_tolerance(definition, name, cells[start:])
            start = len(cells)
    for name in unchecked:
        raise SetError(f'{notebook}, question {name}: add a cell with ps.check("{name}", {name})')
    for name in unwritten:
        raise SetError(
            f"{notebook}, question {name}: add its model answer, under a ## heading of its own, in "
            "a Markdown cell that begins with **Solution.**"
        )
    _blank("", cells[start:], f"{notebook}, after the last check")
    _opening(definition, cells, exam)
    return _assemble(read_notebook(definition.notebook), cells)


def _blank(name: str, cells: list[Cell], where: str) -> None:
    """Take the answers out of a question's cells. The last that had one is its answer cell."""
    answers = []
    for cell in cells:
        is_code = cell["cell_type"] == "code"
        source = _without_answers(cell["source"], CODE_STUB if is_code else "", where)
        answers += [cell] * (is_code and source != cell["source"])
        cell["source"] = source
    if name and not answers:
        raise SetError(f"{where}: put its answer between ### BEGIN SOLUTION and ### END SOLUTION.")
    if name:
        _label(answers[-1], f"{name}-answer", is_answer=True)
