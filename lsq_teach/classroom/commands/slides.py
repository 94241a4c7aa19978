"""The command that presents a notebook as slides."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ... import course
from . import need_instructor_extra, positive


def add_commands(commands: Any) -> None:
    present = commands.add_parser("present", help="show a chapter or any notebook as slides")
    present.set_defaults(run=_present)
    present.add_argument("notebook", help="a chapter's number, or a notebook's file")
    present.add_argument("--all", action="store_true", help="add the slides beyond the lecture")
    present.add_argument("--no-browser", action="store_true", help="only print the address")
    present.add_argument("--port", type=positive, default=8866, help="the first port to try")


def find(name: str) -> Path:
    """The notebook that `name` stands for. A chapter comes from the copy that we are in, if any."""
    if name.isdecimal():
        folder = (course.around(Path.cwd()) or course.installed()) / "notebooks"
        # The shortest name is the chapter, and not a copy such as 04_goodness_of_fit-Copy1.
        found = sorted(folder.glob(f"{int(name):02}_*.ipynb"), key=lambda path: len(path.name))
        if not found:
            raise ValueError(f"There is no chapter {name} in {folder}.")
        return found[0]
    if not Path(name).is_file() or not name.endswith(".ipynb"):
        raise ValueError(f"{name} is neither a chapter's number nor an existing .ipynb file.")
    return Path(name).resolve()


def _present(args: Namespace) -> int:
    need_instructor_extra("voila", "sphinx_revealjs")
    import nbformat

    from ..slides import deck

    path = find(args.notebook)
    if args.port > 65535:
        raise ValueError(f"There is no port {args.port}: the highest is 65535.")
    try:
        cells = nbformat.read(path, as_version=4).cells
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} cannot be read as a notebook: {error}") from None
    if not deck.slides(cells, args.all):
        raise ValueError(f"{path} has nothing to put on a slide.")
    command = ["lsq_teach.classroom.slides.server", str(path), f"--port={args.port}"]
    command += [f"--Slides.everything={args.all}", f"--Slides.open_browser={not args.no_browser}"]
    # The server starts away from the notebook, whose neighbours could hide the modules it imports.
    return course.serve(course.PACKAGE.parent, command, LSQ_TEACH_DPI="300")
