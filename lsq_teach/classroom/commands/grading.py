"""The commands that grade a class."""

import io
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ... import course
from . import need_instructor_extra, positive


def add_commands(commands: Any) -> None:
    grade = commands.add_parser("grade", help="grade a class's notebooks")
    grade.set_defaults(run=_grade)
    grade.add_argument("problem_set", help="such as ps3, or the folder of a set of your own")
    grade.add_argument("submissions", type=Path, help="a zip, a folder or one notebook")
    grade.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    grade.add_argument(
        "--student",
        default="",
        metavar="WHO",
        help="whose the one notebook is: a name or an lms_id",
    )
    for option, default, meaning in (
        ("--timeout", 60, "seconds for one statement; a notebook gets ten times as long"),
        ("--memory", 2048, "megabytes for one notebook"),
        ("--jobs", min(os.cpu_count() or 1, 4), "notebooks to run at a time"),
    ):
        grade.add_argument(option, type=positive, default=default, help=f"{meaning} ({default})")
    grade.add_argument(
        "--no-sandbox", action="store_true", help="run the students' code with all your rights"
    )
    mark = commands.add_parser(
        "mark",
        help="mark written answers in nbgrader's Formgrader",
        epilog="Options such as --no-browser, --port 8890 or --allow-root go to Jupyter.",
    )
    mark.set_defaults(run=_mark, options=[])
    export = commands.add_parser("export", help="write marks and feedback for Moodle or Canvas")
    export.set_defaults(run=_export)
    for command in (mark, export):
        command.add_argument("folder", type=Path, help="the --out folder of `lsq-teach grade`")
    export.add_argument("sheet", type=Path, help="Moodle's grading worksheet or Canvas's gradebook")
    export.add_argument("--column", default="", metavar="HEADER", help="the column for the marks")


def _prepare() -> None:
    need_instructor_extra("cloudpickle", "latex2mathml", "nbgrader", "tqdm")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")


def _grade(args: Namespace) -> int:
    _prepare()
    from .. import grading, sandbox

    limits = sandbox.Limits(args.timeout, args.memory, confined=not args.no_sandbox)
    student = args.student.strip()
    grading.grade(args.problem_set, args.submissions, args.out, limits, args.jobs, student)
    return 0


def _mark(args: Namespace) -> int:
    _prepare()
    from .. import grading, reports

    with grading.results(args.folder) as store:
        reports.write_reports(store)
        print("When you have finished marking, press Ctrl-C twice here to update the gradebook.")
        page = f"--LabApp.default_url=/formgrader/gradebook/{store.name}/{store.name}"
        # Formgrader would confine the login cookie to its first page, and then load nothing.
        cookie = "--IdentityProvider.cookie_options=path=/"
        templates = [str(course.PACKAGE / "classroom" / "jupyter"), os.environ.get("JUPYTER_PATH")]
        status = course.serve(
            args.folder,
            ["jupyterlab", page, cookie, *args.options],
            JUPYTER_PATH=os.pathsep.join(filter(None, templates)),
        )
        rows = reports.write_reports(store)
        if status:
            raise ValueError(
                "Jupyter stopped with an error: see its message above. Any marks that you gave are "
                "saved. To give Jupyter an option, add it to this command."
            )
        reports.reconcile(store, rows, [])
    return 0


def _export(args: Namespace) -> int:
    _prepare()
    from .. import export, grading

    with grading.results(args.folder) as store:
        export.export(store, args.sheet, args.column)
    return 0
