"""The command for a class on a JupyterHub."""

from argparse import Namespace
from pathlib import Path
from typing import Any

EXERCISES = Path("least-squares-course", "exercises")


def add_commands(commands: Any) -> None:
    collect = commands.add_parser("collect", help="collect a set from students' folders on a hub")
    collect.set_defaults(run=_collect)
    collect.add_argument("problem_set", help="its name, such as ps3")
    collect.add_argument("homes", type=Path, help="the folder that holds a folder for each student")
    collect.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    collect.add_argument(
        "--students", nargs="+", metavar="NAME", help="only these folders, and not all"
    )
    collect.add_argument(
        "--within",
        type=Path,
        metavar="PATH",
        help=f"the set's folder within a student's ({EXERCISES.as_posix()}/PROBLEM_SET)",
    )


def _collect(args: Namespace) -> int:
    from ..collecting import collect

    within = args.within or EXERCISES / args.problem_set
    collect(f"{args.problem_set}.ipynb", args.homes, within, args.out, args.students)
    return 0
