"""Writing students' notebooks, and never over someone's work."""

from pathlib import Path

from ..checks.definition import load
from .handout import checksum, handout, without_tagged_cells
from .layout import Notebook, as_text, read_notebook


def is_worked_in(path: Path) -> bool:
    """Whether a notebook is anything but a blank one, as it was made."""
    notebook = read_notebook(path)
    return bool(
        notebook.get("metadata", {}).get("lsq_teach", {}).get("blank") != checksum(notebook)
    )


def write_notebook(notebook: Notebook, target: Path) -> bool:
    """Write a blank notebook, unless it is there already. Return whether it was written."""
    text = as_text(notebook)
    if target.exists():
        if target.read_text(encoding="utf-8") == text:
            return False
        if is_worked_in(target):
            raise ValueError(f"Someone has worked in {target}: move it away, and run again.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text, encoding="utf-8", newline="\n")
    return True


def make_exercises(course: Path, names: list[str] | None = None) -> list[Path]:
    """Write exercises/ from the folders of solutions/, and return the notebooks that changed."""
    changed = []
    for name in names or ():
        if not (course / "solutions" / name).is_dir():
            raise ValueError(f"There is no folder {name!r} in {course / 'solutions'}.")
    for path in sorted(course.glob("solutions/*/*.ipynb")):
        if names and path.parent.name not in names:
            continue
        if path.parent.name == "paper":
            notebook = without_tagged_cells(path)
        elif path.stem == path.parent.name:
            notebook = handout(load(path.parent))
        else:
            continue
        target = course / "exercises" / path.parent.name / path.name
        changed += [target] * write_notebook(notebook, target)
    return changed
