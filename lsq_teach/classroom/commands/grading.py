"""The commands that grade a class."""

import os
import sysconfig
from argparse import Namespace
from pathlib import Path
from typing import Any

from ... import course
from ...checks import set_names
from . import need_instructor_extra, positive


def add_commands(commands: Any) -> None:
    grade = commands.add_parser("grade", help="grade a class's notebooks")
    grade.set_defaults(run=_grade)
    grade.add_argument("problem_set", choices=set_names())
    grade.add_argument("submissions", type=Path, help="a folder, or a zip from Moodle or Canvas")
    grade.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    for option, default, meaning in (
        ("--timeout", 60, "seconds for one statement; a notebook gets ten times as long"),
        ("--memory", 2048, "megabytes for one submission"),
        ("--jobs", min(os.cpu_count() or 1, 4), "submissions to run at a time"),
    ):
        grade.add_argument(option, type=positive, default=default, help=f"{meaning} ({default})")
    grade.add_argument(
        "--no-sandbox", action="store_true", help="run the students' code with all your rights"
    )
    mark = commands.add_parser("mark", help="mark written answers in nbgrader's Formgrader")
    mark.set_defaults(run=_mark, options=[])
    mark.add_argument("folder", type=Path, help="the --out folder of `lsq-teach grade`")


def _prepare() -> None:
    need_instructor_extra("nbgrader", "tqdm")
    # nbgrader runs the `alembic` command, which is not on the PATH of an inactive environment.
    schemes = sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")
    scripts = [sysconfig.get_path("scripts", scheme) for scheme in schemes]
    os.environ["PATH"] = os.pathsep.join([scripts[0], *os.get_exec_path(), scripts[1]])


def _grade(args: Namespace) -> int:
    _prepare()
    from .. import grading, sandbox

    limits = sandbox.Limits(args.timeout, args.memory, confined=not args.no_sandbox)
    grading.grade(args.problem_set, args.submissions, args.out, limits, args.jobs)
    return 0


def _mark(args: Namespace) -> int:
    _prepare()
    from .. import grading

    name = grading.graded_set(args.folder)
    page = f"/formgrader/gradebook/{name}/{name}"
    print("When you have finished marking, press Ctrl-C twice here to update the gradebook.")
    # Formgrader would confine the login cookie to its first page, and then load nothing.
    cookie = "--IdentityProvider.cookie_options=path=/"
    templates = [str(course.PACKAGE / "classroom" / "jupyter"), os.environ.get("JUPYTER_PATH")]
    arguments = ["jupyterlab", f"--LabApp.default_url={page}", cookie, *args.options]
    status = course.serve(
        args.folder, arguments, JUPYTER_PATH=os.pathsep.join(filter(None, templates))
    )
    grading.update_reports(args.folder)
    return status
