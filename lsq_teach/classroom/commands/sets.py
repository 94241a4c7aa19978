"""The commands that make problem sets."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ... import course
from . import need_instructor_extra


def add_commands(commands: Any) -> None:
    exercises = commands.add_parser("exercises", help="make exercises/ from solutions/")
    exercises.set_defaults(run=_exercises)


def _exercises(args: Namespace) -> int:
    need_instructor_extra("nbgrader")
    from .. import exercises

    root = course.around(Path.cwd())
    if root is None:
        raise ValueError("Run this command inside a clone or a copy of the course.")
    names = sorted(path.parent.name for path in root.glob("solutions/ps*/ps*.ipynb"))
    changed = exercises.make_exercises(root, names)
    print(*(f"Wrote {path}" for path in changed), f"{len(changed)} sets changed.", sep="\n")
    return 0
