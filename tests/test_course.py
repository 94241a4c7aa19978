"""The command, the docs' examples, and rules for the notebooks and the package as a whole."""

import ast
import json
import re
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


def test_the_command_opens_a_clone_or_else_a_copy(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(
        course, "serve", lambda folder, options: opened.append((folder.resolve(), options))
    )
    for folder in ROOT / "docs", tmp_path:
        monkeypatch.chdir(folder)
        cli.main(["--no-browser"])
    assert [folder for folder, _ in opened] == [ROOT, tmp_path / "least-squares-course"]
    assert all(options[-1] == "--no-browser" and "00_start" in options[1] for _, options in opened)


def test_nbval_notices_a_changed_data_point(tmp_path):
    chapter = (ROOT / "notebooks/03_polynomial_fit.ipynb").read_text(encoding="utf-8")
    changed = chapter.replace("lsq.datasets.lecture()", "lsq.datasets.lecture(); data.y[2] += 0.1")
    (tmp_path / "changed.ipynb").write_text(changed, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-x", "--nbval", "--nbval-current-env"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 1 and b"Cell outputs differ" in result.stdout


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_hold_and_pictures_are_described(path):
    for cell in json.loads(path.read_bytes())["cells"]:
        source = "".join(cell["source"])
        for link in (
            re.findall(r"\]\(([^):\s]+)\)", source) if cell["cell_type"] == "markdown" else ()
        ):
            assert (path.parent / link).is_file() and link.endswith(".ipynb"), link
        outputs = cell.get("outputs", [])
        assert not any(out.get("name") == "stderr" for out in outputs)
        pictures = [out for out in outputs if "image/png" in out.get("data", {})]
        assert all(out["metadata"]["image/png"]["alt"] for out in pictures)
        assert pictures or not (outputs and source.startswith("lsq.demos."))


def test_every_demo_is_in_a_chapter_and_on_the_demo_page():
    for pattern in "0[1-6]*.ipynb", "demos.ipynb":
        text = "".join(
            path.read_text(encoding="utf-8") for path in ROOT.glob(f"notebooks/{pattern}")
        )
        assert set(re.findall(r"lsq\.demos\.(\w+)\(\)", text)) == set(lsq.demos.__all__)


def example(page):
    namespace = {}
    exec(
        (ROOT / "docs" / page).read_text(encoding="utf-8").split("```python")[1].split("```")[0],
        namespace,
    )
    return namespace


def test_the_examples_in_the_docs():
    assert round(example("api.md")["fit"].p_value, 3) == 0.263
    demo = example("contributing.md")["tail_area"]()
    demo["ndf"].value = 2
    assert demo.readouts == {"P": "0.135"}  # exp(−4/2)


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
