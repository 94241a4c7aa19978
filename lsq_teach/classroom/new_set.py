"""Starting an instructor's own set, as a copy of another."""

import re
import shutil
import unicodedata
from pathlib import Path

from ..checks.definition import FILES, QUESTION_FILE, load, set_names
from .handout import refuse_a_handout
from .layout import COURSE_LINK, NEXT, OPENING, as_text, read_notebook

STARTER = Path(__file__).with_name("starter")


def new_set(folder: Path, model: str | Path = STARTER) -> list[Path]:
    """Write a set that is named after `folder`, and return its notebook and its question file."""
    source, name = load(model), unicodedata.normalize("NFC", folder.resolve().name)
    if not re.fullmatch(r"\w[\w .-]*", name):
        raise ValueError(f"{name!r} cannot name a set: use letters, digits, spaces, - and _.")
    if name in set_names():
        raise ValueError(f"The course has a set {name}, so give yours another name.")
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty, so nothing was written. Choose a new folder.")
    refuse_a_handout(source)
    notebook = read_notebook(source.notebook)
    cells = [c for c in notebook["cells"] if not c["source"].startswith(NEXT)]
    for cell in cells:
        if cell["cell_type"] == "code":  # another name gives other data, so no output holds
            cell |= {"outputs": [], "execution_count": None}
            cell["source"] = OPENING.sub(
                lambda call: f'{call[1]}"{name}",{call[2].partition(",")[2]})', cell["source"]
            )
        else:  # the course's chapters are not beside this notebook
            cell["source"] = COURSE_LINK.sub(r"\1", cell["source"])
    written = [folder / f"{name}.ipynb", folder / QUESTION_FILE.format(name)]
    folder.mkdir(parents=True, exist_ok=True)
    written[0].write_text(as_text(notebook | {"cells": cells}), encoding="utf-8", newline="\n")
    shutil.copyfile(source.file, written[1])
    if source.files:
        shutil.copytree(source.file.with_name(FILES), folder / FILES)
    return written
