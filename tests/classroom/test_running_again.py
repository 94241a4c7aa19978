import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from handing_in import SANDBOX, WRITTEN, feedback, grade, grades, hand_in, notebook
from nbgrader.api import Gradebook

from lsq_teach import cli
from lsq_teach.classroom import grading


def give_mark(out, points):
    with Gradebook(f"sqlite:///{out}/gradebook.db") as gradebook:
        where = WRITTEN, "ps3", "ps3", gradebook.students[0].id
        mark = gradebook.find_grade(*where)
        mark.manual_score, mark.needs_manual_grade = points, False
        gradebook.find_comment(*where).manual_comment = "Say why."
        gradebook.db.commit()


def test_marks_survive_late_work_and_resubmissions(tmp_path, capsys):
    out = tmp_path / "out"
    first = hand_in(tmp_path / "first", {"ann.ipynb": notebook("ann", "Noise.", pivot="")})
    assert grade(first, out)["ann"]["score"] == "1"
    give_mark(out, 1.5)
    rows = grade(hand_in(tmp_path / "late", {"bo.ipynb": notebook("bo")}), out)
    assert (rows["ann"]["score"], rows["ann"]["status"], rows["bo"]["score"]) == ("2.5", "ok", "2")
    assert "Say why." in feedback(out, "ann")

    def resubmit(content):
        return grade(hand_in(tmp_path / "again", {"ann.ipynb": content}), out)["ann"]

    row = resubmit(notebook("ann", "Noise."))
    assert (row["score"], row["status"]) == ("3.5", "resubmission")
    assert grade(first, out)["ann"]["score"] == "3.5"  # the old download undoes nothing
    row = resubmit(b"damaged")
    assert row["score"] == "3.5" and "kept this in place of a resubmission" in row["status"]

    with (out / "grades.csv").open("a") as file:
        file.write("typed by the instructor")
    row = resubmit(notebook("ann", "It follows the noise."))
    assert row[WRITTEN] == "1.5" and "to mark again" in row["status"]
    assert (out / "grades-edited-1.csv").read_bytes().endswith(b"typed by the instructor")

    assert cli.main(["grade", "ps2", str(first), "--out", str(out), *SANDBOX]) == 1
    assert cli.main(["grade", "ps3", str(first), "--out", str(tmp_path), *SANDBOX]) == 1
    errors = capsys.readouterr().err
    assert "holds ps3" in errors and "holds other files" in errors


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_keeps_what_is_finished(tmp_path):
    slow = notebook("bo", error_band="import time\ntime.sleep(600)")
    source, out = (
        hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann"), "bo.ipynb": slow}),
        tmp_path / "out",
    )
    command = [sys.executable, "-m", "lsq_teach", "grade", "ps3", source, "--out", out, *SANDBOX]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, preexec_fn=restore) as process:
        while not any(b'verdicts": {"' in path.read_bytes() for path in out.glob("records/ann*")):
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    rows = grades(out)
    assert (rows["ann"]["score"], rows["bo"]["score"]) == ("2", "")
    assert "not reached" in rows["bo"]["status"]
    (record,) = out.glob("records/ann*")
    written_at = record.stat().st_mtime_ns
    assert grade(source, out, "--timeout", "8")["bo"]["score"] == "2"
    assert record.stat().st_mtime_ns == written_at


def test_a_notebook_and_results_of_format_1_open_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), out := tmp_path / "out")
    old = hand_in(tmp_path / "in", {"bo.ipynb": (out / "handed-in.json").read_bytes()})
    assert grade(old, tmp_path / "new")["bo"]["score"] == "2"
    grading.update_reports(out)
    row = grades(out)["ann"]
    assert (row["spring_theta"], row["pivot"], row[WRITTEN], row["score"]) == (
        "1",
        "1",
        "1.5",
        "3.5",
    )


def test_the_environment_need_not_be_activated(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    source = hand_in(tmp_path / "in", {"ann.ipynb": notebook("ann")})
    assert grade(source, tmp_path / "out", "--no-sandbox")["ann"]["score"] == "2"


def test_without_the_extra_the_command_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr("lsq_teach.classroom.commands.find_spec", lambda name: None)
    assert cli.main(["grade", "ps3", "in", "--out", "out"]) == 1
    assert '".[instructor]"' in capsys.readouterr().err
