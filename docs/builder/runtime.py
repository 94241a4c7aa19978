"""The Python that runs in the reader's browser: Pyodide, numpy, mpmath and the library."""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from . import ROOT, SITE

HERE = Path(__file__).parent
CACHE = ROOT / "build" / "downloads"
NPM = ["npm", "pack", "--silent", "--ignore-scripts"]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
WHEEL = [*PIP, "download", "--no-deps", "--only-binary=:all:", "--python-version=3.14"]
WHEEL += ["--platform=pyemscripten_2026_0_wasm32"]
PINNED = {  # each file, the command that fetches it, and its SHA-256
    "pyodide-314.0.8.tgz": (
        [*NPM, "pyodide@314.0.8"],
        "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    ),
    "qrcode-generator-2.0.4.tgz": (
        [*NPM, "qrcode-generator@2.0.4"],
        "02e2e18a99a90b02dad940851f59b7c3c5fd1ab79cbdece8595cb06328878159",
    ),
    "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl": (
        [*WHEEL, "numpy==2.6.0"],
        "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    ),
    "mpmath-1.4.1-py3-none-any.whl": (
        [*WHEEL, "mpmath==1.4.1"],
        "dc4f0ea2304480d4a9a48a94c1020571558ade522b44a6912efac63a586e140f",
    ),
}
UNUSED = shutil.ignore_patterns("tests", "f2py", "include", "__pycache__", "*.pyi", "*.pxd", "*.a")


def need_npm():
    if not (shutil.which("npm") and shutil.which("node")):
        raise SystemExit(
            "npm was not found. The build needs it to fetch Pyodide, which runs the demos in a "
            "browser. Install Node.js 18 or later with npm, and run this again."
        )


def run(command, folder, purpose):
    program = shutil.which(command[0])  # on Windows, npm is npm.cmd
    if subprocess.run([program, *command[1:]], cwd=folder, stdout=subprocess.DEVNULL).returncode:
        raise SystemExit(f"Could not {purpose}. This failed: {' '.join(map(str, command))}")


def digest(file):
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else None


def fetch(packages):
    """Unpack the pinned files, each into a folder of its name. Download only what is not cached."""
    CACHE.mkdir(parents=True, exist_ok=True)
    for name, (command, expected) in PINNED.items():
        file, folder = CACHE / name, packages / name.partition("-")[0]
        if digest(file) != expected:
            with tempfile.TemporaryDirectory(dir=CACHE) as arriving:
                run(command, arriving, f"download {name}")
                if digest(Path(arriving, name)) != expected:
                    raise SystemExit(f"The download is not the pinned {name}: its SHA-256 differs.")
                Path(arriving, name).replace(file)
        if file.suffix == ".whl":
            shutil.unpack_archive(file, folder, "zip")
        else:
            with tarfile.open(file) as archive:
                archive.extractall(folder, filter="data")
    return packages


def course_wheel(site):
    """Put the course's wheel on the site, and return its name."""
    run([*PIP, "wheel", "--no-deps", "--wheel-dir", site, "."], ROOT, "build the course's wheel")
    return next(site.glob("*.whl")).name


def compile_python(packages, live):
    """Write the two archives of Python files. Pyodide itself compiles those that the demos use."""
    pyodide, python = packages / "pyodide" / "package", packages / "python"
    with zipfile.ZipFile(pyodide / "python_stdlib.zip") as archive:
        archive.extractall(python / "python_stdlib")
    for name in ("numpy", "mpmath"):
        shutil.copytree(packages / name, python / "packages", ignore=UNUSED, dirs_exist_ok=True)
    library = python / "packages" / "lsq_teach"
    unused = shutil.ignore_patterns("__pycache__", "checks", "classroom")
    shutil.copytree(ROOT / "lsq_teach", library, ignore=unused)
    shutil.copyfile(HERE / "special.py", library / "_numerics" / "special.py")
    command = ["node", HERE / "precompile.mjs", pyodide, python, live.parent / "demos"]
    run(command, packages, "run the demos in Pyodide")
    for folder in python.iterdir():
        shutil.make_archive(live / folder.name, "zip", folder)


def write(packages, live):
    """Fill the site's folder `live`. The demos' descriptions must be on the site already."""
    shutil.copytree(SITE / "live", live)
    pyodide = packages / "pyodide" / "package"
    copies = [pyodide / name for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")]
    copies += [packages / "qrcode" / "package" / "dist" / "qrcode.mjs"]
    copies += [ROOT / "lsq_teach" / "demos" / name for name in ("view.js", "view.css")]
    for file in copies:  # some hosts do not know .mjs for JavaScript
        shutil.copyfile(file, live / file.name.replace(".mjs", ".js"))
    compile_python(packages, live)
    large = [live / name for name in ("pyodide.asm.wasm", "python_stdlib.zip", "packages.zip")]
    files = {file.name: {"size": file.stat().st_size, "digest": digest(file)} for file in large}
    lock = json.loads((pyodide / "pyodide-lock.json").read_text(encoding="utf-8"))
    manifest = {"files": files, "lock": {"info": lock["info"], "packages": {}}}
    (live / "runtime.json").write_text(json.dumps(manifest), encoding="utf-8")
