"""The command, the docs' examples, and rules for the notebooks and the package as a whole."""

import ast
import errno
import json
import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import lsq_teach as lsq
from lsq_teach import cli, course

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted([*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("*/ps*/ps*.ipynb")])


def test_copying_never_overwrites(tmp_path):
    target = tmp_path / "my coursé"
    assert cli.main(["copy", str(target)]) == 0
    mine, lost = target / "exercises/ps1/ps1.ipynb", target / "notebooks/00_start.ipynb"
    mine.write_text("my work")
    lost.unlink()
    assert cli.main(["copy", str(target)]) == 0
    assert mine.read_text() == "my work"
    assert lost.read_bytes() == (ROOT / "notebooks/00_start.ipynb").read_bytes()


def test_a_full_disk_leaves_no_cut_off_notebook(tmp_path, monkeypatch, capsys):
    def run_out(source, target):
        target.write_bytes(source.read_bytes()[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(shutil, "copyfile", run_out)
        assert cli.main(["copy", str(tmp_path)]) == 1
    assert "No space left" in capsys.readouterr().err
    assert cli.main(["copy", str(tmp_path)]) == 0
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        assert file.read_bytes() == (ROOT / file.relative_to(tmp_path)).read_bytes()


@pytest.mark.parametrize("options", [[], ["--no-browser"], ["--port", "8890"], ["--port=8890"]])
def test_the_command_opens_a_clone_or_else_a_copy(tmp_path, monkeypatch, options):
    opened = {}
    monkeypatch.setattr(
        course, "serve", lambda folder, command, **_: opened.update({folder.resolve(): command})
    )
    for folder in ROOT / "docs", tmp_path:
        monkeypatch.chdir(folder)
        cli.main(options)
    assert list(opened) == [ROOT, tmp_path / "least-squares-course"]
    assert all(command[2:] == options and "00_start" in command[1] for command in opened.values())


def test_nbval_notices_a_changed_data_point(tmp_path):
    chapter = (ROOT / "notebooks/03_polynomial_fit.ipynb").read_text(encoding="utf-8")
    changed = chapter.replace("lsq.datasets.lecture()", "lsq.datasets.lecture(); data.y[2] += 0.1")
    (tmp_path / "changed.ipynb").write_text(changed, encoding="utf-8")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-x",
        "-p",
        "no:xdist",
        "--nbval",
        "--nbval-current-env",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 1 and b"Cell outputs differ" in result.stdout


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_hold_and_pictures_are_described(path):
    for cell in json.loads(path.read_bytes())["cells"]:
        source = "".join(cell["source"])
        for link in (
            re.findall(r"\]\(([^):\s]+)\)", source) if cell["cell_type"] == "markdown" else ()
        ):
            file = path.parent / link.split("#")[0]
            assert file.is_file() and file.suffix == ".ipynb", link
        outputs = cell.get("outputs", [])
        assert not any(out.get("name") == "stderr" for out in outputs)
        pictures = [out for out in outputs if "image/png" in out.get("data", {})]
        assert all(out["metadata"]["image/png"]["alt"] for out in pictures)
        if outputs and "lsq.demos." in source:
            assert "lsq-still" in json.dumps(outputs)


def test_every_demo_is_in_a_chapter_and_on_the_demo_page():
    for pattern in "0[1-9]*.ipynb", "demos.ipynb":
        text = "".join(
            path.read_text(encoding="utf-8") for path in ROOT.glob(f"notebooks/{pattern}")
        )
        assert set(re.findall(r"lsq\.demos\.(\w+)\(\)", text)) == set(lsq.demos.__all__)


@pytest.mark.parametrize("page", ["api.md", "contributing.md"])
def test_the_examples_in_the_docs_print_what_they_show(page, capsys):
    text, namespace = (ROOT / "docs" / page).read_text(encoding="utf-8"), {}
    examples = re.findall(r"```python\n(.*?)```\s*```text\n(.*?)```", text, re.DOTALL)
    assert len(examples) == text.count("```python") > 0
    for code, shown in examples:
        exec(code, namespace)
        assert capsys.readouterr().out == shown


def test_the_reading_path_is_short():
    names = "linear whitening result nonlinear polynomial goodness simulation binned average"
    files = [ROOT / "lsq_teach" / f"{name}.py" for name in names.split()]
    assert sum(file.read_bytes().count(b"\n") for file in files) <= 900


def test_the_core_and_the_demos_name_scipy_in_one_file():
    files = [*ROOT.glob("lsq_teach/*.py"), *ROOT.glob("lsq_teach/[_d]*/*.py")]
    users = [f.name for f in files if re.search(rb"(from|import) scipy", f.read_bytes())]
    assert users == ["special.py"]


def test_imports_run_one_way():
    layers = {
        "plots": 1,
        "style": 1,
        "demos": 2,
        "checks": 3,
        "course": 3,
        "classroom": 4,
        "cli": 5,
    }
    layers["__main__"] = 6
    imports = {}
    for path in ROOT.glob("lsq_teach/**/*.py"):
        package = ".".join(path.parent.relative_to(ROOT).parts)
        name = package if path.stem == "__init__" else f"{package}.{path.stem}"
        imports[name] = {
            resolve_name("." * node.level + (node.module or alias.name), package)
            for node in ast.parse(path.read_bytes()).body
            if isinstance(node, ast.ImportFrom) and node.level
            for alias in node.names
        }
        own = layers.get(f"{name}.".split(".")[1], 0)
        used = {layers.get(other.split(".")[1], 0) for other in imports[name]}
        assert max(used, default=0) <= own and not (own >= 3 and used & {1, 2}), name
    TopologicalSorter(imports).prepare()  # raises on a cycle
