"""The problem set being graded: one of the course's, or an instructor's own."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle

from ..checks import ProblemSet, helpers
from ..checks.definition import course_sets, load, read
from . import confinement
from .digest import digest
from .handout import handout
from .layout import as_text
from .notebook import Blank
from .sandbox import Limits

# A function's trial may be handed a model that uses these, and the sandbox cannot import them.
cloudpickle.register_pickle_by_value(helpers)


def _installed() -> list[str]:
    """The installed packages, with their versions."""
    names = (name for folder in confinement.packages() for name in os.listdir(folder))
    return sorted(name for name in names if name.endswith((".dist-info", ".egg-info")))


class Assignment:
    """`rules` changes with anything that decides a verdict.

    `conditions` changes with what else could rescue a notebook that failed somewhere.
    """

    def __init__(self, where: str, limits: Limits) -> None:
        self.definition = definition = load(where)
        content = as_text(handout(definition)).encode()
        self.blank = Blank(definition.name, content)
        with suppress(ValueError):  # an exam words some cells otherwise, if the set can be one
            exam = as_text(handout(definition, exam=True)).encode()
            self.blank.wordings |= Blank(definition.name, exam).wordings
        folder = definition.file.parent
        self.files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in definition.files}
        self.private = [folder, definition.file, definition.notebook]

        packages = _installed()
        numerical = [name for name in packages if name.startswith(("numpy-", "scipy-"))]
        grader = "runner.py", "losses.py", "marking.py", "notebook.py", "assignment.py"
        code = [digest(Path(__file__).with_name(name).read_bytes()) for name in grader]
        rules = definition.fingerprint(), digest(content), code, numerical, sys.version_info[:2]
        self.rules = digest(ascii(rules).encode())
        self.conditions = digest(ascii((limits, packages)).encode())

    def open(self, name: Any, student_id: Any, extra: Any) -> ProblemSet:
        """The set that a notebook asks for. Its arguments never choose a file."""
        if name == self.definition.name:
            return ProblemSet(self.definition, student_id, **extra)
        if name not in course_sets():
            raise ValueError(f"There is no problem set {name!r}.")
        return ProblemSet(read(course_sets()[name]), student_id, **extra)

    @staticmethod
    def without_answers(number: int, ps: ProblemSet) -> bytes:
        """All that the sandbox gets of a set: the data, and the inputs to try functions on."""
        return bytes(cloudpickle.dumps((number, ps.data, {q: ps.trials(q) for q in ps.questions})))
