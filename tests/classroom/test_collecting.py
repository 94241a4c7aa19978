import os
import sys

import pytest

from lsq_teach.classroom import collecting
from lsq_teach.cli import main

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="JupyterHub needs POSIX")
WITHIN = "least-squares-course/exercises/ps3"


@pytest.fixture
def homes(tmp_path):
    for name in ("ada", "ben é"):
        (tmp_path / "home" / name / WITHIN).mkdir(parents=True)
        (tmp_path / "home" / name / WITHIN / "ps3.ipynb").write_text(name, encoding="utf-8")
    return tmp_path / "home"


def collect(homes, *options):
    out = homes.parent / "out"
    status = main(["collect", "ps3", str(homes), "--out", str(out), *options])
    files = (file for file in out.glob("*/*") if file.is_file())
    return status, {f.relative_to(out).as_posix(): f.read_text(encoding="utf-8") for f in files}


def test_every_notebook_of_the_set_is_collected_in_private(homes, capsys):
    (homes / "cy").mkdir()
    (homes / "ada" / WITHIN / "final\x1b[2J.ipynb").write_text("renamed")
    (homes / "ada" / WITHIN / "notes.txt").write_text("not a notebook")
    assert collect(homes) == (
        0,
        {"ada/ps3.ipynb": "ada", "ada/final\x1b[2J.ipynb": "renamed", "ben é/ps3.ipynb": "ben é"},
    )
    printed = capsys.readouterr().out
    assert "cy: nothing" in printed and "2 of 3" in printed and "\x1b" not in printed
    assert (homes.parent / "out").stat().st_mode & 0o077 == 0
    assert "Collected at" in (homes.parent / "out" / "jupyterhub.txt").read_text()


def oversized(path, _):
    with path.open("wb") as file:
        file.truncate(51 * 2**20)


def foreign(path, _):
    if os.getuid():
        pytest.skip("only root can give a file away")
    path.write_text("someone else's")
    os.chown(path, 54321, -1)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path, secret: path.symlink_to(secret), "is a link"),
        (lambda path, secret: path.symlink_to("missing"), "is a link"),
        (lambda path, secret: path.hardlink_to(secret), "is a hard link"),
        (lambda path, secret: os.mkfifo(path), "not an ordinary file"),
        (lambda path, secret: path.mkdir(), "not an ordinary file"),
        (oversized, "larger than 50 MB"),
        (foreign, "does not belong"),
    ],
)
def test_what_is_not_the_students_own_file_is_left_out(homes, capsys, make, reason):
    secret, notebook = homes.parent / "marks.ipynb", homes / "ada" / WITHIN / "ps3.ipynb"
    secret.write_text("private")
    notebook.unlink()
    make(notebook, secret)
    assert collect(homes) == (0, {"ben é/ps3.ipynb": "ben é"})
    assert reason in capsys.readouterr().out


@pytest.mark.parametrize("step", [WITHIN, "least-squares-course/exercises", "least-squares-course"])
def test_a_link_to_a_classmates_folder_is_not_followed(homes, capsys, step):
    (homes / "ada" / step).rename(homes / "ada" / "old")
    (homes / "ada" / step).symlink_to(homes / "ben é" / step)
    assert collect(homes) == (0, {"ben é/ps3.ipynb": "ben é"})
    assert "is a link" in capsys.readouterr().out


def test_a_crowd_of_copies_does_not_push_out_the_set(homes, capsys):
    for number in range(30):
        (homes / "ada" / WITHIN / f"copy{number}.ipynb").touch()
    _, files = collect(homes, "--students", "ada")
    assert len(files) == collecting.MAX_NOTEBOOKS and files["ada/ps3.ipynb"] == "ada"
    assert "11 notebooks beyond" in capsys.readouterr().out


def test_a_later_collection_never_replaces_the_first(homes, capsys):
    _, first = collect(homes)
    (homes / "ada" / WITHIN / "ps3.ipynb").write_text("after the deadline")
    assert collect(homes) == (1, first)
    assert "not empty" in capsys.readouterr().err


def test_a_set_in_another_folder(homes):
    (homes / "ada" / WITHIN).rename(homes / "ada" / "week3")
    assert collect(homes, "--within", "week3") == (0, {"ada/ps3.ipynb": "ada"})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--students", "eve"], "no folder for eve"),
        (["--within", "../ada"], "within a student's folder"),
        (["--within", "elsewhere"], "No notebook could be collected"),
    ],
)
def test_a_mistaken_command_names_its_cause(homes, capsys, options, cause):
    assert collect(homes, *options) == (1, {})
    assert cause in capsys.readouterr().err
