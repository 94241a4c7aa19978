"""The commands that make problem sets."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from ... import course
from . import positive


def add_commands(commands: Any) -> None:
    new = commands.add_parser("new", help="start a problem set of your own, in a new folder")
    new.set_defaults(run=_new)
    new.add_argument("folder", type=Path, help="its name is the name of the set")
    new.add_argument("--from", dest="model", metavar="SET", help="start from ps3, or from a folder")

    release = commands.add_parser("release", help="test a set, and write what students get")
    release.set_defaults(run=_release)
    release.add_argument("set", help="your set's folder, or a name such as ps3")
    release.add_argument("--out", type=Path, required=True, help="the folder to hand out")
    release.add_argument("--exam", action="store_true", help="with no answers, mistakes or hints")
    release.add_argument(
        "--ids", type=positive, default=30, help="how many ids to run the solution for (30)"
    )

    exercises = commands.add_parser("exercises", help="make exercises/ from solutions/")
    exercises.set_defaults(run=_exercises)
    exercises.add_argument("sets", nargs="*", help="such as ps3; by default, all")


def _new(args: Namespace) -> int:
    from ..new_set import STARTER, new_set

    notebook, questions = new_set(args.folder, args.model or STARTER)
    print(f"Wrote {notebook}: the questions' text, and your solutions.")
    print(f"Wrote {questions}: their data, right answers, mistakes and hints.")
    print(f'Edit both, and then run: lsq-teach release "{args.folder}" --out handout')
    return 0


def _release(args: Namespace) -> int:
    from ...checks.definition import load
    from ..release import release

    definition = load(args.set)
    say = partial(print, flush=True)
    for path in release(definition, args.out, exam=args.exam, ids=args.ids, say=say):
        print(f"Wrote {path}")
    print(f"Hand out the whole folder. It is worth {sum(definition.points.values()):g} points.")
    if not args.exam:
        print(f"Students can read the answers in {definition.file.name}; --exam leaves it out.")
    return 0


def _exercises(args: Namespace) -> int:
    from ..exercises import make_exercises

    root = course.around(Path.cwd())
    if root is None:
        raise ValueError("Run this command inside a clone or a copy of the course.")
    changed = make_exercises(root, args.sets)
    print(*(f"Wrote {path}" for path in changed), f"{len(changed)} notebooks changed.", sep="\n")
    return 0
