"""Both zips were made by version 0.1.0, with marks and comments given through nbgrader."""

import json
import shutil
from pathlib import Path

import pytest
from handing_in import WRITTEN, feedback, for_marker, grade, grades, hand_in, table

from lsq_teach.classroom import grading, reports
from lsq_teach.classroom.store import Store


def unpack(name, folder):
    shutil.unpack_archive(Path(__file__).with_name(name), folder)
    return folder


def open_results(out):
    with grading.results(out) as store:
        reports.write_reports(store)
    return grades(out)


def test_a_notebook_and_results_open_whole(tmp_path):
    out = unpack("format_1.zip", tmp_path / "out")
    whole, cut = (json.loads((out / "handed-in.json").read_bytes()) for _ in range(2))
    del cut["cells"][2]  # the cell that opens the set: ours must not bring another edition's data
    rows = grade(hand_in(tmp_path / "in", {"bo.ipynb": whole, "cy.ipynb": cut}), tmp_path / "new")
    assert (
        rows["bo"]["score"] == rows["cy"]["score"] == "2" and "edition" not in rows["bo"]["status"]
    )
    assert "Fit " not in for_marker(tmp_path / "new", "bo")  # the old text is not the student's
    row = open_results(out)["ann"]
    assert [row[column] for column in ("spring_theta", "pivot", WRITTEN, "score")] == [
        "1",
        "1",
        "1.5",
        "3.5",
    ]
    assert "Say why." in feedback(out, "ann")


def test_results_of_a_set_that_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setattr("lsq_teach.course.installed", lambda: tmp_path)
    assert open_results(unpack("format_1.zip", tmp_path / "out"))["ann"]["score"] == "3.5"


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_marked_class_keeps_every_mark_and_comment(tmp_path, monkeypatch, interrupted):
    out = unpack("format_1_marked.zip", tmp_path) / "results"
    before, database = table(out / "grades.csv"), (out / "gradebook.db").read_bytes()
    if interrupted:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Store, "remember", lambda *_, **__: 1 / 0)
            open_results(out)

    def check(rows):
        # 0.1.0 gave Di Poe a second row, "Participant", and that is the one with her mark.
        expected = {row["name"].replace("Participant", "Di Poe"): row for row in before}
        assert list(rows) == list(expected)
        for name, old in expected.items():
            assert all(
                rows[name][column] == old[column] for column in old.keys() - {"name", "status"}
            )
        assert [rows[name]["status"] for name in ("Ann Lee", "Bo Roy", "Di Poe")] == ["ok"] * 3
        assert "not a notebook" in rows["Cy Fox"]["status"] and rows["Bo Roy"]["lms_id"] == "102"
        comments = {
            "Ann_Lee_101": "Say why.",
            "Bo_Roy_102": "Où?",
            "Di_Poe_104": "Good.",
            "eve": "No.",
        }
        assert all(comment in feedback(out, name) for name, comment in comments.items())
        assert "Spread out" in for_marker(out, "Bo_Roy_102").partition("## Checked")[0]

    check(open_results(out))
    assert (out / "format-1/gradebook.db").read_bytes() == database
    assert not list(out.glob("grades-edited*"))
    if not interrupted:
        check(grade(tmp_path / "download.zip", out))  # this time the notebooks are run again
