"""The `lsq-teach` command."""

import argparse
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from . import course
from .classroom import commands as instructor

COPY = Path("least-squares-course")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lsq-teach",
        description=f"With no command, open the course in JupyterLab. Away from a clone or a copy "
        f"of the course, first copy it to ./{COPY}. Options such as --no-browser or --port 8890 "
        "go to JupyterLab.",
        allow_abbrev=False,
    )
    commands = parser.add_subparsers()
    copy = commands.add_parser("copy", help="copy the course to a folder, overwriting nothing")
    copy.set_defaults(run=lambda args: _copy(args.folder))
    copy.add_argument("folder", type=Path)
    for module in pkgutil.iter_modules(instructor.__path__):
        import_module(f"{instructor.__name__}.{module.name}").add_commands(commands)
    return parser


def _copy(folder: Path) -> int:
    copied, kept = course.copy(folder)
    print(f"The course is in {folder}: {copied} files copied, {kept} left as they were.")
    return 0


def _open(options: list[str]) -> int:
    root = course.around(Path.cwd())
    if root is None:
        _copy(root := COPY)
    start = f"--LabApp.default_url=/lab/tree/{course.START.as_posix()}"
    # One default of ours, below the user's own: no prompt about Jupyter's news covers the page.
    settings = [os.environ.get("JUPYTER_CONFIG_PATH"), str(course.PACKAGE / "jupyter")]
    path = os.pathsep.join(filter(None, settings))
    return course.serve(root, ["jupyterlab", start, *options], JUPYTER_CONFIG_PATH=path)


def _run(argv: list[str]) -> int:
    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help")):
        return _open(argv)
    parser = _parser()
    args, unknown = parser.parse_known_args(argv)
    if unknown and "options" not in args:
        parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    args.options = unknown
    return int(args.run(args))


def main(argv: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except (ValueError, OSError) as error:
        print(f"lsq-teach: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("lsq-teach: stopped. Run the same command to carry on.", file=sys.stderr)
        return 130
