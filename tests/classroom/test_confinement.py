"""Each probe is aimed at a file, or a loopback server, that this test sets up."""

import socket
import sys

import pytest
from handing_in import (
    CAN_CONFINE,
    ROOT,
    SANDBOX,
    code,
    feedback,
    grade,
    hand_in,
    notebook,
)

from lsq_teach.classroom import confinement
from lsq_teach.cli import main

confined = pytest.mark.skipif(not CAN_CONFINE, reason="needs bubblewrap")


def probes(tmp_path, port):
    """Statements that must all fail. The feedback lists the errors of a notebook."""
    files = "private.txt", "in/other.ipynb", "out/course.json", ROOT / "solutions/ps3/ps3.ipynb"
    return [
        *(f"open({str(tmp_path / file)!r}, 'rb')" for file in files),
        f"open({str(tmp_path / 'written.txt')!r}, 'w')",
        f"__import__('socket').create_connection(('127.0.0.1', {port}), 2)",
    ]


@pytest.mark.parametrize(
    ("options", "failures"), [pytest.param([], 6, marks=confined), (["--no-sandbox"], 0)]
)
def test_what_a_submission_can_reach(tmp_path, monkeypatch, options, failures):
    monkeypatch.setenv("INSTRUCTORS_TOKEN", "secret")
    (tmp_path / "private.txt").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        lines = probes(tmp_path, server.getsockname()[1])
        lines += ["assert 'INSTRUCTORS_TOKEN' not in __import__('os').environ"]
        lines += ["open('own.txt', 'w').write('a folder of its own')"]
        files = {"probe.ipynb": notebook("probe", error_band="\n".join(lines)), "other.ipynb": b""}
        rows = grade(hand_in(tmp_path / "in", files), tmp_path / "out", *options)
    assert rows["probe"]["score"] == "2"
    assert feedback(tmp_path / "out", "probe").count("<li>In the cell ") == failures
    assert (tmp_path / "written.txt").exists() == (failures == 0)


@confined
def test_the_libraries_are_read_only_and_private_files_among_them_are_hidden(tmp_path, monkeypatch):
    shelf = hand_in(tmp_path / "site-packages", {"module.py": b""})
    packages = confinement.packages()
    monkeypatch.setattr(confinement, "packages", lambda: [*packages, str(shelf)])
    lines = [
        f"open({str(shelf / 'module.py')!r})",
        f"open({str(shelf / 'module.py')!r}, 'w')",
        f"open({str(shelf / 'in/probe.ipynb')!r})",
        f"open({str(shelf / 'out/course.json')!r})",
    ]
    hand_in(shelf / "in", {"probe.ipynb": notebook("probe", error_band="\n".join(lines))})
    grade(shelf / "in", shelf / "out")
    page = feedback(shelf / "out", "probe")
    assert page.count("<li>In the cell ") == 3


@confined
def test_no_code_that_computes_answers_is_in_reach(tmp_path, monkeypatch):
    """The instructor's set and other copies of the course lie among the visible libraries."""
    library = tmp_path / "lib"
    shelf, other = library / "python3.98/site-packages", library / "python3.99/site-packages"
    copies = ["lsq_teach/checks/ps3.py", "~sq_teach/checks/__pycache__/ps3.pyc"]
    hand_in(shelf, dict.fromkeys([*copies, "module.py"], b"answers"))
    hand_in(other, dict.fromkeys(copies, b"answers"))
    assert main(["new", str(library / "quiz")]) == 0
    packages, visible = confinement.packages(), confinement._visible()
    monkeypatch.setattr(confinement, "packages", lambda: [*packages, str(shelf)])
    monkeypatch.setattr(confinement, "_visible", lambda: [*visible, library])
    look = f"""
import lsq_teach, pathlib
def seen(folder):
    return sorted(p.name for p in pathlib.Path(folder).rglob("*") if p.is_file())
assert seen({str(library)!r}) == ["module.py"]
assert seen(lsq_teach.__path__[0] + "/checks") == ["answers.py"]
assert seen(lsq_teach.__path__[0] + "/classroom") == ["losses.py", "runner.py"]
assert seen(lsq_teach.__path__[0] + "/course") == seen({str(ROOT / "solutions")!r}) == []
"""
    work = """
from lsq_teach.checks import problem_set
d = problem_set("quiz", "probe").data
resistance = sum(d.y / d.sigma**2) / sum(d.sigma**-2)
"""
    source = hand_in(tmp_path / "in", {"probe.ipynb": {"cells": [code(look), code(work)]}})
    row = grade(source, tmp_path / "out", problem_set=str(library / "quiz"))["probe"]
    assert row["score"] == "2" and "error" not in row["status"]


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        ("setting up uid map: Permission denied", "/etc/apparmor.d/bwrap-userns-restrict"),
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "bwrap-userns-restrict"),
        ("Unknown option --size", "0.8 or later"),
    ],
)
def test_a_bubblewrap_that_cannot_confine(tmp_path, monkeypatch, capsys, complaint, advice):
    script = f"#!/bin/sh\necho 'bwrap: {complaint}' >&2\nexit 1\n"
    hand_in(tmp_path, {"bwrap": script.encode(), "in/ann.ipynb": notebook("ann")})
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["grade", "ps3", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line and "install bubblewrap" not in line


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_limit_that_nothing_can_meet_is_not_blamed_on_a_student(tmp_path, capsys):
    source = hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann")})
    assert (
        main(
            [
                "grade",
                "ps3",
                str(source),
                "--out",
                str(tmp_path / "out"),
                "--memory",
                "20",
                *SANDBOX,
            ]
        )
        == 1
    )
    assert "raise --memory" in capsys.readouterr().err


def test_without_bubblewrap_nothing_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(confinement.shutil, "which", lambda name: None)
    hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann")})
    assert main(["grade", "ps3", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 1
    assert "--no-sandbox" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
