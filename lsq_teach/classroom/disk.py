"""Writing results so that Ctrl-C, a full disk or a second run cannot leave them half done."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to. It takes the file's place in one step, once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        with held_open(path):
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def held_open(path: Path) -> Iterator[None]:
    """Explain why Windows will not move a file."""
    try:
        yield
    except PermissionError:
        raise ValueError(
            f"{path} is locked: close it in your spreadsheet, and run the same command again."
        ) from None


def write(path: Path, content: str | bytes) -> None:
    """Give a file this content, unless it has it already."""
    content = content.encode() if isinstance(content, str) else content
    with held_open(path):
        if path.exists() and path.read_bytes() == content:
            return
    with replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder, and give its troubles plain words.

    SQLite's lock works on every system, and ends with the process that holds it.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / ".lock", timeout=0)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            yield
    except (OSError, sqlite3.Error) as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            problem = f"Another run is using {folder}: let it finish, or stop `lsq-teach mark`."
        elif code == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) in (
            errno.ENOSPC,
            errno.EDQUOT,
        ):
            problem = (
                f"The disk is full. What was marked is safe in {folder}: make room, and run the "
                "same command again."
            )
        elif isinstance(error, sqlite3.Error):
            problem = f"Cannot use the gradebook in {folder}: {error}."
        else:
            raise
        raise ValueError(problem) from None
