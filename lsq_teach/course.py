"""The course's notebooks: finding them, copying them out of the package, and serving them."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
FOLDERS = ("notebooks", "exercises", "solutions")
START = Path("notebooks", "00_start.ipynb")


def installed() -> Path:
    """A wheel carries the course inside the package. An editable install has it alongside."""
    return PACKAGE / "course" if (PACKAGE / "course" / START).exists() else PACKAGE.parent


def around(folder: Path) -> Path | None:
    """The clone or copy of the course that `folder` is in, if any."""
    return next((p for p in (folder, *folder.parents) if (p / START).exists()), None)


def copy(target: Path) -> tuple[int, int]:
    """Copy the files that `target` lacks. Return how many were copied, and how many kept."""
    root, copied, kept = installed(), 0, 0
    for source in sorted(file for name in FOLDERS for file in (root / name).rglob("*")):
        relative = source.relative_to(root)
        if source.is_dir() or any(part.startswith((".", "__")) for part in relative.parts):
            continue
        if os.path.lexists(target / relative):
            kept += 1
            continue
        (target / relative).parent.mkdir(parents=True, exist_ok=True)
        # A file gets its name only once it is whole, so a full disk leaves no cut-off notebook.
        unfinished = (target / relative).with_name(f".{source.name}.{os.getpid()}.part")
        try:
            shutil.copyfile(source, unfinished)
            unfinished.replace(target / relative)
        finally:
            unfinished.unlink(missing_ok=True)
        copied += 1
    return copied, kept


def serve(folder: Path, command: list[str], **variables: str) -> int:
    """Run a Jupyter server, such as ["jupyterlab", …], and so its kernels, from this Python."""
    environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"} | variables
    with subprocess.Popen([sys.executable, "-m", *command], cwd=folder, env=environment) as server:
        signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        while True:
            try:
                return server.wait()
            except KeyboardInterrupt:  # the server gets it too, and decides whether to stop
                continue
