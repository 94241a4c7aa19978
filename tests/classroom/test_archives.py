"""Zips, folders and single files, as systems and people make them."""

import io
import struct
import zipfile
import zlib

import pytest
from handing_in import as_bytes, grade, hand_in, notebook, table, zipped

from lsq_teach.classroom import submissions
from lsq_teach.cli import main

pytestmark = pytest.mark.usefixtures("unrun")


def grade_zip(folder, content):
    return grade(hand_in(folder, {"all.zip": content}) / "all.zip", folder / "out")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"../a.ipynb": b""}), "leaves the zip"),
        (zipped({"a\\..\\..\\a.ipynb": b""}), "leaves the zip"),
        (zipped({"/a.ipynb": b""}), "leaves the zip"),
        (zipped({"C:/a.ipynb": b""}), "leaves the zip"),
        (zipped({"a.ipynb": bytes(3 * 2**20)}), "MB at most"),
        (zipped({}), "no files"),
        (b"not a zip", "readable zip"),
    ],
    ids=range(7),
)
def test_bad_zips_are_refused(tmp_path, capsys, monkeypatch, content, message):
    monkeypatch.setattr(submissions, "MAX_ZIP_MB", 2)
    hand_in(tmp_path, {"all.zip": content})
    assert main(["grade", "ps3", str(tmp_path / "all.zip"), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["all.zip"]


def test_a_students_bad_zip_costs_only_that_student(tmp_path):
    files = {
        "ann.zip": b"cut off",
        "bo.zip": zipped({"../a.ipynb": b""}),
        "cy.ipynb": notebook("cy"),
    }
    rows = grade_zip(tmp_path, zipped(files | {"di.zip": zipped({"di.docx": b""})}))
    assert {name: row["score"] for name, row in rows.items()} == {
        "ann": "",
        "bo": "",
        "cy": "2",
        "di": "",
    }
    assert "holds no notebook" in rows["di"]["status"]


def test_names_in_a_zip_made_by_macos(tmp_path):
    """They are in decomposed UTF-8, with no flag to say so."""
    content = zipped({"Zoe__.ipynb": notebook("z"), "__MACOSX/._Zoe__.ipynb": b"\0"})
    assert list(grade_zip(tmp_path, content.replace(b"Zoe__", "Zoe\u0308".encode()))) == ["Zoë"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_names_in_unicode_path_fields(tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in ("Иванов", "Петров"):
            member = zipfile.ZipInfo("??????.ipynb")
            field = struct.pack("<BL", 1, zlib.crc32(b"??????.ipynb")) + f"{name}.ipynb".encode()
            member.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(member, as_bytes(notebook("self-study")))
    assert list(grade_zip(tmp_path, buffer.getvalue())) == ["Иванов", "Петров"]


def test_a_download_left_zipped_in_a_folder(tmp_path):
    download = {
        "Ann Lee_101_assignsubmission_file/work.zip": zipped({"a/ps3.ipynb": notebook("ann")}),
        "Bo Roy_102_assignsubmission_file/ps3.pdf": b"%PDF",
    }
    rows = grade(hand_in(tmp_path / "in", {"PHY-3.zip": zipped(download)}), tmp_path / "out")
    assert [(r["lms_id"], r["score"]) for r in rows.values()] == [("101", "2"), ("102", "")]


def test_results_inside_the_folder_are_not_submissions(tmp_path):
    hand_in(tmp_path, {"ann.ipynb": notebook("ann")})
    for out in ("first", "first", "second"):
        assert list(grade(tmp_path, tmp_path / out)) == ["ann"]
        assert len(table(tmp_path / out / "files.csv")) == 1


def test_one_notebook_or_one_folder_out_of_a_download(tmp_path):
    folder = tmp_path / "Ann Lee_101_assignsubmission_file"
    hand_in(folder, {"ps3.ipynb": notebook("ann")})
    for source in (folder / "ps3.ipynb", folder, tmp_path):
        assert grade(source, tmp_path / "out")["Ann Lee"]["lms_id"] == "101"
    assert len(table(tmp_path / "out/files.csv")) == 1


def test_a_link_is_listed_and_not_followed(tmp_path):
    hand_in(tmp_path, {"private/secret.ipynb": notebook("secret"), "in/bo.ipynb": notebook("bo")})
    try:
        (tmp_path / "in/ann.ipynb").symlink_to(tmp_path / "private/secret.ipynb")
        (tmp_path / "in/cy").symlink_to(tmp_path / "private")
    except OSError:
        pytest.skip("needs links")
    rows = grade(tmp_path / "in", tmp_path / "out")
    assert "it is a link" in rows["ann"]["status"] and "it is a link" in rows["cy"]["status"]
