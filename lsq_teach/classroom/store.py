"""The results folder. It is an nbgrader course, so that Formgrader opens on it.

course.json      the format's version, the problem set's name, and digests of its wordings so far
handed-out.json  the blank notebook
files.json       every file that was handed in, as a `File`
work/            for each distinct notebook: a copy, its `Result`, and what a marker is shown
gradebook.db     nbgrader's database: automatic points, manual marks and comments
autograded/      the page that Formgrader shows for each person
"""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from .disk import write
from .notebook import Blank
from .result import Result
from .submissions import File

FORMAT = 2


def read_settings(folder: Path) -> dict[str, Any]:
    """The contents of course.json."""
    if not (folder / "course.json").exists():
        raise ValueError(f"{folder} holds no results: give the --out folder of `lsq-teach grade`.")
    settings: dict[str, Any] = json.loads((folder / "course.json").read_bytes())
    if settings["format"] > FORMAT:
        raise ValueError(f"{folder} was written by a later lsq-teach: upgrade to open it.")
    return settings


def check_fits(folder: Path, name: str) -> None:
    """Refuse a folder that holds anything but results of this problem set."""
    if (folder / "course.json").exists():
        if (held := read_settings(folder)["set"]) != name:
            raise ValueError(f"{folder} holds {held}: give {name} its own folder.")
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise ValueError(f"{folder} holds other files: give --out a new or empty folder.")


class Store:
    """One problem set's results. Only the list of files is kept in memory."""

    def __init__(self, folder: Path, blank: Blank | None = None) -> None:
        self.folder = folder
        if blank and not (folder / "course.json").exists():
            write(folder / "course.json", json.dumps({"format": FORMAT, "set": blank.name}))
        self.settings = read_settings(folder)
        self.name: str = self.settings["set"]
        self.blank = blank or Blank(self.name, (folder / "handed-out.json").read_bytes())
        self.blank.wordings.update(self.settings.get("wordings", []))
        listed = self._load(folder / "files.json") or []
        self.files = {(f["path"], f["digest"]): File(**f) for f in listed}

    @staticmethod
    def _load(path: Path) -> Any:
        return json.loads(path.read_bytes()) if path.exists() else None

    def remember(self, **settings: Any) -> None:
        """Add to course.json."""
        self.settings |= settings
        write(self.folder / "course.json", json.dumps(self.settings))

    def add(self, file: File, content: bytes, zip_digest: str) -> File:
        """Keep a file that was handed in. `save_files` makes that last."""
        if (file.path, zip_digest) in self.files:  # format 1 knew it by the zip that it came in
            file = replace(file, digest=zip_digest)
        known = self.files.get((file.path, file.digest), file)
        if not file.problem:
            write(self.notebook(file.digest), content)
        file = replace(file, hub_user=file.hub_user or known.hub_user)
        self.files[file.path, file.digest] = replace(file, student=file.student or known.student)
        return file

    def save_files(self) -> None:
        """Write the blank notebook and the list of files."""
        self.remember(wordings=sorted(self.blank.wordings))
        write(self.folder / "handed-out.json", self.blank.content)
        listed = [
            {k: v for k, v in asdict(f).items() if v or k == "digest"}
            for f in sorted(self.files.values())
        ]
        write(self.folder / "files.json", json.dumps(listed, indent=0))

    def notebook(self, digest: str) -> Path:
        """Our copy of a notebook. Format 1 kept none."""
        return self.folder / "work" / f"{digest}.ipynb"

    def result(self, digest: str) -> Result | None:
        """What marking found, if it has been done."""
        found = self._load(self.folder / "work" / f"{digest}.json")
        return Result(**found) if found else None

    def shown(self, digest: str) -> dict[str, str]:
        """HTML for a marker: each answer by its name, and under "" all that is new."""
        return dict(self._load(self.folder / "work" / f"{digest}.shown.json") or {})

    def save(self, digest: str, result: Result, shown: dict[str, str]) -> None:
        """The result comes last, so that an interrupted notebook is marked again."""
        write(self.folder / "work" / f"{digest}.shown.json", json.dumps(shown))
        write(self.folder / "work" / f"{digest}.json", json.dumps(asdict(result)))
