"""Copy a problem set out of the students' folders on a server.

Whoever collects can read more than a student can, and a student may change their folder at any
moment. So each step of a path is opened from the step before, no link is followed, and a file is
judged only once it is open.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

MAX_MB, MAX_NOTEBOOKS = 50, 20  # for one notebook, and for one student


@contextmanager
def _opened(name: str | Path, flags: int, folder: int | None = None) -> Iterator[int]:
    # Without O_NONBLOCK, opening a named pipe would wait for ever.
    descriptor = os.open(name, os.O_RDONLY | os.O_NONBLOCK | flags, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _inside(folder: int, name: str, flags: int = 0) -> Iterator[int]:
    if stat.S_ISLNK(os.lstat(name, dir_fd=folder).st_mode):
        raise ValueError(f"{name!r} is a link")
    with _opened(name, os.O_NOFOLLOW | flags, folder) as descriptor:
        yield descriptor


def _read(folder: int, name: str) -> bytes:
    with _inside(folder, name) as descriptor:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            raise ValueError(f"{name!r} is not an ordinary file")
        if facts.st_nlink > 1:
            raise ValueError(f"{name!r} is a hard link")
        if facts.st_uid != os.fstat(folder).st_uid:
            raise ValueError(f"{name!r} does not belong to the owner of its folder")
        with open(descriptor, "rb", closefd=False) as file:
            content = file.read(MAX_MB * 2**20 + 1)
    if len(content) > MAX_MB * 2**20:
        raise ValueError(f"{name!r} is larger than {MAX_MB} MB")
    return content


def _copy(notebook: str, home: Path, within: Path, target: Path) -> Iterator[str]:
    """Copy one student's notebooks, and yield the reason for each that is left out."""
    with ExitStack() as stack:
        folder = stack.enter_context(_opened(home, os.O_DIRECTORY))
        for step in within.parts:
            folder = stack.enter_context(_inside(folder, step, os.O_DIRECTORY))
        # The work may be in a renamed copy, beside a blank one that a later login put back.
        names = [name for name in os.listdir(folder) if name.lower().endswith(".ipynb")]
        names.sort(key=lambda name: (name != notebook, name))
        if len(names) > MAX_NOTEBOOKS:
            yield f"{len(names) - MAX_NOTEBOOKS} notebooks beyond the first {MAX_NOTEBOOKS}"
        for name in names[:MAX_NOTEBOOKS]:
            try:
                content = _read(folder, name)
            except (ValueError, OSError) as error:
                yield str(error)
                continue
            try:
                target.mkdir(exist_ok=True)
                (target / name).write_bytes(content)
            except OSError as error:
                raise SystemExit(f"lsq-teach: the collection is incomplete: {error}") from None


def collect(
    notebook: str, homes: Path, within: Path, out: Path, students: list[str] | None = None
) -> None:
    """Copy the notebooks in `homes`/STUDENT/`within` to `out`/STUDENT, and print what happened."""
    if os.open not in os.supports_dir_fd:
        raise ValueError("Collecting needs Linux or macOS, as JupyterHub does.")
    if within.is_absolute() or ".." in within.parts:
        raise ValueError(f"{within} must be a path within a student's folder.")
    if out.exists() and any(out.iterdir()):
        raise ValueError(f"{out} is not empty. Name a new folder, so that nothing is overwritten.")
    found = {path.name for path in homes.iterdir() if path.is_dir() and path != out}
    if unknown := sorted(set(students or []) - found):
        raise ValueError(f"{homes} has no folder for {', '.join(unknown)}.")
    out.mkdir(parents=True, exist_ok=True)
    out.chmod(0o700)  # the students have accounts on this machine
    names = sorted(set(students or found))
    for name in names:
        try:
            reasons = list(_copy(notebook, homes / name, within, out / name))
        except FileNotFoundError:
            reasons = []
        except (ValueError, OSError) as error:
            reasons = [str(error)]
        copied = sorted(file.name for file in (out / name).glob("*"))
        shown = ", ".join(file if file.isprintable() else repr(file) for file in copied)
        print(f"{name}: {shown or 'nothing'}", *reasons, sep="\n  left out: ")
    count = len(list(out.iterdir()))
    if not count:
        raise ValueError(f"No notebook could be collected from {homes / '*' / within}.")
    # This file tells `lsq-teach grade` that each folder is one person.
    now = datetime.now().astimezone()
    (out / "jupyterhub.txt").write_text(f"Collected at {now:%Y-%m-%d %H:%M %z}\n", encoding="utf-8")
    print(f"Collected from {count} of {len(names)} folders into {out}.")
