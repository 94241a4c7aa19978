"""Late work, changed checks, and runs that are cut short."""

import errno
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from handing_in import ROOT, SANDBOX, WRITTEN, feedback, give_mark, grade, grades, hand_in, notebook

from lsq_teach import cli
from lsq_teach.classroom import grading


def refusal(capsys, *arguments):
    capsys.readouterr()
    assert cli.main([*map(str, arguments)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_marks_survive_late_work_and_resubmissions(tmp_path, capsys, unrun):
    out = tmp_path / "out"
    first = hand_in(tmp_path / "first", {"ann.ipynb": notebook("ann", "Noise.", pivot="")})
    assert grade(first, out)["ann"]["score"] == "1"
    give_mark(out, "ann", 1.5, "Say why.")
    rows = grade(hand_in(tmp_path / "late", {"bo.ipynb": notebook("bo")}) / "bo.ipynb", out)
    assert (rows["ann"]["score"], rows["ann"]["status"], rows["bo"]["score"]) == ("2.5", "ok", "2")
    assert "Say why." in feedback(out, "ann")

    def resubmit(content):
        return grade(hand_in(tmp_path / "again", {"ann.ipynb": content}), out)["ann"]

    row = resubmit(notebook("ann", "Noise."))
    assert (row["score"], row["status"]) == ("3.5", "best of 2 notebooks: ann.ipynb")
    assert grade(first, out)["ann"]["score"] == "3.5"  # the old download undoes nothing

    with (out / "grades.csv").open("a") as file:
        file.write("typed by the instructor")
    for _ in range(2):
        row = resubmit(notebook("ann", "It follows the noise."))
        assert row[WRITTEN] == "1.5" and "to mark again" in row["status"]
    assert "1.5/2, marked on an earlier version" in feedback(out, "ann")
    assert (out / "grades-edited-1.csv").read_bytes().endswith(b"typed by the instructor")
    give_mark(out, "ann", 2)
    assert "to mark" not in grade(first, out)["ann"]["status"]

    assert "holds ps3" in refusal(capsys, "grade", "ps2", first, "--out", out)
    assert "holds other files" in refusal(capsys, "grade", "ps3", first, "--out", tmp_path)


def test_a_change_to_the_checks_marks_everything_again(tmp_path):
    """In a copy of the course, whose checks come to call every answer right."""
    for part in ("lsq_teach", "solutions/ps3", "exercises/ps3"):
        shutil.copytree(ROOT / part, tmp_path / part)
    hand_in(tmp_path, {"in/ann.ipynb": notebook("ann", pivot="pivot = 99"), "late/bo.pdf": b""})

    def pivot(source):
        python = Path(os.path.relpath(sys.executable, tmp_path)) if not SANDBOX else sys.executable
        command = [python, "-m", "lsq_teach", "grade", "ps3", source, "--out", "out"]
        subprocess.run([*command, *SANDBOX], cwd=tmp_path, check=True, capture_output=True)
        return grades(tmp_path / "out")["ann"]["pivot"]

    assert pivot("in") == "0"
    with (tmp_path / "lsq_teach/checks/questions.py").open("a", encoding="utf-8") as file:
        file.write("\nNumber.distance = lambda *_: 0\n")
    assert pivot("late") == "1"  # though her notebook is not among these files


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_keeps_what_is_finished_and_a_second_run_waits_its_turn(tmp_path, capsys):
    slow = notebook("bo", error_band="import time\ntime.sleep(600)")
    source = hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann"), "bo.ipynb": slow})
    arguments = ["grade", "ps3", source, "--out", out := tmp_path / "out", *SANDBOX]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [sys.executable, "-m", "lsq_teach", *arguments], preexec_fn=restore
    ) as process:
        try:
            while not (finished := list(out.glob("work/????????????????.json"))):
                assert process.poll() is None
                time.sleep(0.1)
            for second in (arguments, ["mark", out], ["export", out, "sheet.csv"]):
                assert "Another run is using" in refusal(capsys, *second)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    rows = grades(out)
    assert (rows["ann"]["score"], rows["bo"]["score"]) == ("2", "")
    assert "not reached" in rows["bo"]["status"]
    written_at = finished[0].stat().st_mtime_ns
    assert grade(source, out, "--timeout", "5")["bo"]["score"] == "2"
    assert finished[0].stat().st_mtime_ns == written_at


def test_a_full_disk_at_any_step_loses_nothing(tmp_path, monkeypatch, capsys, unrun):
    out = tmp_path / "out"
    grade(hand_in(tmp_path / "in", {"ps3.ipynb": notebook("ann", "Ends.")}), out)
    give_mark(out, "ps3", 1.5)
    late = hand_in(tmp_path / "late", {"ps3.ipynb": notebook("bo")})
    really_write, room = Path.write_bytes, 0

    def write_bytes(path, content):
        nonlocal room
        really_write(path, content if (room := room - 1) >= 0 else content[:9])
        if room < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for writes in range(12):
        trial = shutil.copytree(out, tmp_path / f"out {writes}")
        with monkeypatch.context() as patch:
            room = writes
            patch.setattr(Path, "write_bytes", write_bytes)
            assert "The disk is full" in refusal(capsys, "grade", "ps3", late, "--out", trial)
        assert [row["score"] for row in grade(late, trial).values()] == ["3.5", "2"]
        assert not [*trial.rglob("*.part"), *trial.glob("grades-edited*")]


def test_jupyter_gets_its_options_and_its_failure_brings_no_advice(
    tmp_path, monkeypatch, capsys, unrun
):
    out = tmp_path / "out"
    grade(hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann", "Ends.")}), out)
    monkeypatch.setattr(
        "lsq_teach.course.serve", lambda _, command, **__: int("--allow-root" not in command)
    )
    capsys.readouterr()
    assert cli.main(["mark", str(out)]) == 1
    printed = capsys.readouterr()
    assert "Jupyter stopped with an error" in printed.err and "Next" not in printed.out
    assert cli.main(["mark", "--allow-root", str(out)]) == 0
    assert cli.main(["mark", str(out), "--allow-root"]) == 0


def test_a_locked_gradebook(tmp_path, monkeypatch, capsys, unrun):
    """Windows refuses to replace a file that Excel has open."""
    source, out = hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann")}), tmp_path / "out"
    grade(source, out)
    hand_in(source, {"bo.ipynb": notebook("bo")})

    def replace(path, target):
        if target.name == "grades.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        os.replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        assert "grades.csv is locked: close it" in refusal(
            capsys, "grade", "ps3", source, "--out", out
        )
    assert list(grades(out)) == ["ann"]
    assert list(grade(source, out)) == unrun == ["ann", "bo"]


@pytest.mark.parametrize("name", ["why?", "100% #1 é"])
def test_any_name_for_the_results(tmp_path, name, unrun):
    if sys.platform == "win32" and "?" in name:
        pytest.skip("Windows has no such folder")
    grade(hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann")}), tmp_path / name / "out")
    assert {path.name for path in tmp_path.iterdir()} == {"in", name}
    with grading.results(tmp_path / name / "out") as store:
        assert (store.folder / "gradebook.db").stat().st_size


def test_our_tables_are_nbgraders(tmp_path, unrun):
    import nbgrader.api
    from alembic.script import ScriptDirectory
    from sqlalchemy import create_engine

    def tables(path):
        with closing(sqlite3.connect(path)) as db:
            found = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
            return {name: sorted(sql.replace(",", " ").split()) for name, sql in found}

    grade(hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann")}), tmp_path / "out")
    engine = create_engine(f"sqlite:///{tmp_path}/theirs.db")
    nbgrader.api.Base.metadata.create_all(engine)
    engine.dispose()
    ours, theirs = tables(tmp_path / "out/gradebook.db"), tables(tmp_path / "theirs.db")
    assert {name: ours[name] for name in theirs} == theirs
    head = ScriptDirectory(Path(nbgrader.__file__).with_name("alembic")).get_current_head()
    with closing(sqlite3.connect(tmp_path / "out/gradebook.db")) as db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [(head,)]


def test_the_environment_need_not_be_activated(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    source = hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann")})
    assert grade(source, tmp_path / "out", "--no-sandbox")["ann"]["score"] == "2"


def test_without_the_extra_the_command_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr("lsq_teach.classroom.commands.find_spec", lambda name: None)
    assert '".[instructor]"' in refusal(capsys, "grade", "ps3", "in", "--out", "out")
