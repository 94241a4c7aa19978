"""What a notebook can see under bubblewrap: Python and its libraries, and one empty folder."""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from ..course import PACKAGE, installed

DISK_MB, HOME = 200, "/sandbox"
PYTHON = os.path.abspath(sys.executable)  # without "..", which may pass through a hidden folder
RUNNER, ANSWERS = PACKAGE / "classroom" / "runner.py", PACKAGE / "checks" / "answers.py"
LOSSES = RUNNER.with_name("losses.py")
NO_SANDBOX = (
    "Or pass --no-sandbox, best inside a virtual machine that holds nothing else: the students' "
    "code then has all your rights."
)
MISSING = (
    "Grading runs the students' code, and bubblewrap, which confines it, was not found. Grade on "
    "Linux or in WSL 2, with bubblewrap 0.8 or later (apt install bubblewrap)."
)
APPARMOR = (
    "AppArmor stops bubblewrap from confining the students' code, as on Ubuntu 24.04. Allow "
    "/usr/bin/bwrap with: sudo apt install apparmor-profiles && sudo cp "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)
APPARMOR_SIGNS = "setting up uid map: Permission denied", "Failed RTM_NEWADDR"


def packages() -> list[str]:
    """The folders that this Python imports installed packages from."""
    folders = map(os.path.abspath, (site.getusersitepackages(), *site.getsitepackages()))
    return [folder for folder in folders if folder in sys.path]


def _visible() -> list[Path]:
    python = str(Path(sys.executable).resolve().parents[1])
    prefixes = {"/", "/usr", sys.prefix, sys.base_prefix, python}
    libraries = {Path(p, part) for p in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")}
    others = "/etc/ld.so.cache", "/etc/alternatives", *packages(), str(PACKAGE)
    paths = {Path(os.path.abspath(path)) for path in (*libraries, *map(Path, others))}
    return sorted(path for path in paths if path.exists())


def _answers(visible: list[Path]) -> list[Path]:
    """Wherever answers may lie: in this package, in another copy, or among another Python's."""
    ours = {Path(folder).resolve() for folder in packages()}
    shelves = {shelf.resolve() for path in visible for shelf in path.glob("p*y*/*-packages")}
    copies = {copy.resolve() for shelf in ours for copy in shelf.glob("?sq_teach*")} - {PACKAGE}
    copies = {copy for copy in copies if copy.suffix not in (".dist-info", ".pth")}
    own = (PACKAGE / name for name in ("checks", "classroom", "course"))
    return [*(shelves - ours), *copies, *own, installed() / "solutions"]


def command(private: Iterable[Path]) -> list[str]:
    """The start of a command that runs confined. `private` is hidden wherever it lies."""
    bwrap = shutil.which("bwrap")
    if sys.platform != "linux" or not bwrap:
        raise ValueError(f"{MISSING} {NO_SANDBOX}")
    words = [bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    words += ["--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]
    words += ["--size", str(DISK_MB * 2**20), "--tmpfs", HOME, "--chdir", HOME]
    visible = _visible()
    for path in visible:
        words += ["--ro-bind", str(path), str(path)]
    secrets = {path.resolve() for path in (*private, *_answers(visible)) if path.exists()}
    hidden = {
        path / secret.relative_to(path.resolve())
        for secret in secrets
        for path in visible
        if secret.is_relative_to(path.resolve())
    }
    for path in sorted(path for path in hidden if hidden.isdisjoint(path.parents)):
        if path.is_dir():
            words += ["--tmpfs", str(path)]
            for needed in (file for file in (RUNNER, LOSSES, ANSWERS) if file.parent == path):
                words += ["--ro-bind", str(needed), str(needed)]
            words += ["--remount-ro", str(path)]
        else:
            words += ["--ro-bind", os.devnull, str(path)]
    words += ["--remount-ro", "/"]
    _try(words)
    return words


def _try(words: list[str]) -> None:
    trial = subprocess.run([*words, PYTHON, "-S", "-c", ""], capture_output=True)
    reason = " ".join(trial.stderr.decode(errors="replace").split())
    if trial.returncode and any(sign in reason for sign in APPARMOR_SIGNS):
        raise ValueError(APPARMOR)
    if trial.returncode:
        raise ValueError(
            f"bubblewrap cannot confine the students' code here ({reason}). It must be version 0.8 "
            f"or later, and be allowed user namespaces, which many containers forbid. {NO_SANDBOX}"
        )
