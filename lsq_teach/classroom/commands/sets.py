"""The commands that make problem sets."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ... import course


def add_commands(commands: Any) -> None:
    exercises = commands.add_parser("exercises", help="make exercises/ from solutions/")
    exercises.add_argument("sets", nargs="*", help="such as ps3; by default, all")
    exercises.set_defaults(run=_exercises)


def _exercises(args: Namespace) -> int:
    from .. import exercises

    root = course.around(Path.cwd())
    if root is None:
        raise ValueError("Run this command inside a clone or a copy of the course.")
    changed = exercises.make_exercises(root, args.sets)
    print(*(f"Wrote {path}" for path in changed), f"{len(changed)} sets changed.", sep="\n")
    return 0
