"""Reading what was handed in: a folder, a zip or one notebook. Nothing is unpacked or changed."""

import os
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from pathlib import Path, PureWindowsPath

from . import lms
from .digest import digest

MAX_FILE_MB, MAX_ZIP_MB, MAX_FILES, MAX_IN_OWN_ZIP = 50, 2000, 20_000, 100
CLUTTER = re.compile(r"(^|/)(\.[^/.]|__MACOSX/|__pycache__/|Thumbs\.db$|desktop\.ini$)")
# Browsers and mail programs turn ps1.ipynb into ps1.ipynb.txt or ps1.json.
NOTEBOOK = re.compile(r"\.(ipynb(\.txt)?|json)$", re.IGNORECASE)
HUB_SIGN = "jupyterhub.txt"  # `lsq-teach collect` leaves it beside the users' folders


@dataclass(frozen=True, order=True)
class File:
    """One file that was handed in. Its path and its digest identify it."""

    path: str
    digest: str
    problem: str = ""  # why it is not run
    hub_user: str = ""
    student: str = ""  # whose it is, if the instructor said so
    stands_for: str = ""  # the owner of a format 1 row that had no notebook


@dataclass(frozen=True)
class Source:
    """A file to be read. `read` raises ValueError with the reason if it cannot be."""

    path: str
    read: Callable[[], bytes]
    hub_user: str = ""


def _refuse_large(size: int) -> None:
    if size > MAX_FILE_MB * 2**20:
        raise ValueError(f"it is larger than {MAX_FILE_MB} MB")


def _read_file(path: Path) -> bytes:
    if path.is_symlink() or not path.is_file():
        raise ValueError("it is a link, not a file")
    try:
        _refuse_large(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"it cannot be read ({error.strerror})") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    _refuse_large(member.file_size)
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    except Exception as error:  # each compression method has exceptions of its own
        raise ValueError(f"it cannot be unzipped ({error})") from None


def _member_path(member: zipfile.ZipInfo) -> str:
    """The name in the Unicode path field, which Python 3.11 ignores, or else the plain one.

    That is read as UTF-8 even without the flag that says so, which macOS does not set.
    """
    name = member.orig_filename.encode("utf-8" if member.flag_bits & 0x800 else "cp437")
    fields = member.extra
    while len(fields) >= 4:
        kind, size = struct.unpack("<HH", fields[:4])
        if kind == 0x7075 and fields[4:9] == struct.pack("<BL", 1, zlib.crc32(name)):
            name = fields[9 : 4 + size] or name
        fields = fields[4 + size :]
    return name.replace(b"\\", b"/").decode(errors="backslashreplace").removeprefix("./")


def _members(source: Path | BytesIO, stack: ExitStack) -> list[Source]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(source))
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise ValueError("it is not a notebook, a folder or a readable zip") from None
    members = archive.infolist()
    if len(members) > MAX_FILES or sum(m.file_size for m in members) > MAX_ZIP_MB * 2**20:
        raise ValueError(f"a zip may hold {MAX_FILES} files and {MAX_ZIP_MB} MB at most")
    found = [Source(_member_path(m), partial(_read_member, archive, m)) for m in members]
    for path in (PureWindowsPath(member.path) for member in found):
        if path.anchor or ".." in path.parts:
            raise ValueError(f"the path {path.as_posix()!r} leaves the zip's folder")
    return [m for m in found if not (m.path.endswith("/") or CLUTTER.search(m.path))]


def _in_folder(folder: Path) -> list[Source]:
    found = []
    for place, folders, names in os.walk(folder, onerror=_fail):
        if "course.json" in names and {"files.json", "gradebook.db"} & set(names):
            folders.clear()  # these are results
            continue
        links = [name for name in folders if Path(place, name).is_symlink()]
        folders[:] = [name for name in folders if not CLUTTER.search(f"{name}/")]
        for path in (Path(place, name) for name in names + links if not CLUTTER.search(name)):
            found.append(Source(path.relative_to(folder).as_posix(), partial(_read_file, path)))
        if len(found) > MAX_FILES:
            raise ValueError(f"a folder may hold {MAX_FILES} files at most")
    return found


def _fail(error: OSError) -> None:
    raise ValueError(f"{error.filename} cannot be read ({error.strerror})")


def _with_own_folder(found: list[Source], folder: Path) -> list[Source]:
    """Keep the name of the folder that the files are in, if it is one person's in a download."""
    probe = f"{folder.name}/file"
    if probe not in lms.claims([probe]):
        return found
    return [replace(source, path=f"{folder.name}/{source.path}") for source in found]


def _with_hub_users(found: list[Source]) -> list[Source]:
    """In what `lsq-teach collect` gathered, each folder is one user."""
    signs = [s.path for s in found if s.path.rpartition("/")[2] == HUB_SIGN]
    signs = [sign for sign in signs if sign not in lms.claims([sign])]
    if not signs:
        return found
    sign = min(signs, key=len)
    root, result = sign.removesuffix(HUB_SIGN), []
    for source in found:
        user, inside, _ = source.path.removeprefix(root).partition("/")
        if source.path.startswith(root) and inside:
            result.append(replace(source, hub_user=user))
        elif source.path != sign:
            result.append(source)
    return result


@contextmanager
def find(source: Path) -> Iterator[list[Source]]:
    """The files in a folder or a zip, or the one notebook."""
    with ExitStack() as stack:
        real = source.resolve()
        try:
            if not real.exists():
                raise ValueError("there is no such notebook, folder or zip")
            if real.is_dir():
                found = _with_own_folder(_in_folder(real), real)
            elif NOTEBOOK.search(source.name):
                notebook = Source(source.name, partial(_read_file, real))
                found = _with_own_folder([notebook], real.parent)
            else:
                found = _members(real, stack)
            if not (found := _with_hub_users(found)):
                raise ValueError("it holds no files")
        except ValueError as error:
            raise ValueError(f"Cannot grade {source}: {error}.") from None
        yield found


def contents(source: Source, zips: tuple[str, ...] = ()) -> Iterator[tuple[File, bytes, str]]:
    """The file, its content, and the digest of the student's zip that it came in, if any.

    Of a zip, only notebooks count, and whatever a learning system named.
    """
    path, content = source.path.encode(errors="backslashreplace").decode(), b""
    try:
        content = source.read()
        if path.lower().endswith(".zip") and len(zips) < 2:
            with ExitStack() as stack:
                members = _members(BytesIO(content), stack)
                named = {} if lms.claims([path]) else lms.claims({m.path for m in members})
                members = [m for m in members if m.path in named or NOTEBOOK.search(m.path)]
                if not members:
                    raise ValueError("it holds no notebook")
                if len(members) - len(named) > MAX_IN_OWN_ZIP:
                    raise ValueError(f"it holds more than {MAX_IN_OWN_ZIP} notebooks")
                inside = (*zips, digest(content))
                for member in members:
                    inner = Source(f"{path}/{member.path}", member.read, source.hub_user)
                    yield from contents(inner, inside)
            return
        problem = "" if NOTEBOOK.search(path) else "it is not a notebook"
    except ValueError as error:
        problem = str(error)
    file = File(path, digest(content or problem.encode()), problem, source.hub_user)
    yield file, content, "".join(zips[-1:])
