"""Opening results of format 1, which kept one record for each person and none of the notebooks.

What it replaces goes to the subfolder format-1. The format's number changes last, so an interrupted
migration starts again.
"""

import json
import shutil
from pathlib import Path

from .. import course
from . import gradebook
from .disk import write
from .notebook import Blank
from .result import Result
from .rows import automatic
from .store import FORMAT, Store, read_settings
from .submissions import File


def _shown(page: Path) -> dict[str, str]:
    """What the old page in Formgrader showed of the student's work."""
    cells = json.loads(page.read_bytes())["cells"]
    shown = {"": "".join(cells[-1]["source"]).partition("\n\n")[2]}
    for cell in cells:
        text, grading = "".join(cell["source"]), cell["metadata"].get("nbgrader", {})
        if grading.get("solution") and text.startswith("<div"):
            shown[grading["grade_id"]] = text
    return shown


def _convert(folder: Path, name: str) -> None:
    handed_out = course.installed() / "exercises" / name / f"{name}.ipynb"
    if not handed_out.exists():  # an instructor's own set, of which this has the exercises
        handed_out = folder / "source" / name / f"{name}.ipynb"
    store = Store(folder, Blank(name, handed_out.read_bytes()))
    if (folder / "gradebook.db").exists() and not (folder / "format-1/gradebook.db").exists():
        write(folder / "format-1/gradebook.db", (folder / "gradebook.db").read_bytes())
    with gradebook.opened(folder) as db:
        for path in sorted((folder / "records").glob("*.json")):
            old = json.loads(path.read_bytes())
            if old["file"]:
                file = File(old["file"], old["digest"])
                notes = [n for n in old["notes"] if not n.startswith(("error in", "resubmission"))]
                kept = {key: old[key] for key in ("student_id", "verdicts", "written", "errors")}
                result = Result(**kept, notes=notes)
                page = folder / "autograded" / path.stem / name / f"{name}.ipynb"
                store.save(file.digest, result, _shown(page))
                marks = {q.grade_id: automatic(q, [result]) for q in store.blank.graded}
            else:
                problem = "; ".join(old["notes"]) or "it had no notebook"
                file = File(old["name"], path.stem, problem, stands_for=old["owner"])
                marks = {}
            gradebook.note_row(db, path.stem, [file], marks)
            store.files[file.path, file.digest] = file
    store.save_files()
    store.remember(format=FORMAT)


def upgrade(folder: Path) -> None:
    """Bring a results folder to the present format, if it is one and needs that."""
    if not (folder / "course.json").exists():
        return
    settings = read_settings(folder)
    if settings["format"] == 1:
        _convert(folder, settings["set"])
        print(f"{folder} is now of format {FORMAT}. Its old records are kept in format-1.")
    if (folder / "records").exists():
        for part in ("autograded", "feedback", "source", "records"):
            if (folder / part).exists():
                shutil.move(folder / part, folder / "format-1" / part)
