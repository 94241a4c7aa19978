"""The sheets are laid out as Moodle's and Canvas's source writes them."""

import zipfile

import pytest
from handing_in import give_mark, grade, hand_in, notebook

from lsq_teach.cli import main

pytestmark = pytest.mark.usefixtures("unrun")

MOODLE = {
    "Ann Lee_101_assignsubmission_file/ps3.ipynb": notebook("ann"),
    "Zoë Roy_102_assignsubmission_file_/ps3.ipynb": notebook("zoe", pivot=""),
    "Cy Fox_103_assignsubmission_file/ps3.ipynb": notebook("cy", "Not marked yet."),
    "Di Poe_104_assignsubmission_file/ps3.pdf": b"%PDF",
    "Ed Gone_106_assignsubmission_file/ps3.ipynb": notebook("ed"),
}
ENGLISH = """\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum grade",\
"Grade can be changed","Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 101","Ann Lee",ann@example.org,Submitted,{},12.00,Yes,"Monday, 4 January 2027",-,
"Participant 102","Zoë Roy",zoe@example.org,Submitted,{},12.00,Yes,-,-,"Two ""lines""
of text"
"Participant 103","Cy Fox",cy@example.org,Submitted,,12.00,Yes,-,-,
"Participant 104","Di Poe",di@example.org,Submitted,7.00,12.00,Yes,-,-,
"Participant 105","Flo Ng",flo@example.org,"No submission",,12.00,Yes,-,-,
"""
GERMAN = """ID,"Vollständiger Name",Matrikelnummer,Status,Bewertung,Bestwertung,Änderbar,Zuletzt\r
Teilnehmer/in101,"Ann Lee",2027001,Abgegeben,{},"100,00",Ja,-\r
Teilnehmer/in102,"Zoë Roy",2027002,Abgegeben,{},"100,00",Ja,-\r
"""
BLIND = """Identifiant;Statut;Note;Note maximale;Modifiable
Participant101;Remis;{};6;Oui
Participant102;Remis;{};6;Oui"""
CANVAS = {
    "leeann_11_901_ps3.ipynb": notebook("ann", pivot=""),
    "leeann_LATE_11_955_ps3-1.ipynb": notebook("ann"),
    "royzoe_12_902_ps3.ipynb": notebook("zoe", pivot=""),
    "foxcy_13_903_ps3.ipynb": notebook("cy"),
}
GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,PS 2 (77),PS 3 (78),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,24.00,(read only)
"Lee, Ann",11,007,alee,A,9.00,{},90
"Roy, Zoë",12,008,zroy,A,,{},
"Fox, Cy",13,009,cfox,A,,EX,
"Ng, Flo",14,010,fng,A,,,
"""


def export(folder, files, sheet, *options):
    """The sheet that comes back, or the exit status if there is none."""
    if files:
        grade(hand_in(folder / "in", files), folder / "out")
    hand_in(folder, {"sheet.csv": sheet if isinstance(sheet, bytes) else sheet.encode()})
    status = main(["export", str(folder / "out"), str(folder / "sheet.csv"), *options])
    return status or (folder / "out/upload/grades.csv").read_bytes()


def pages(folder):
    with zipfile.ZipFile(folder / "out/upload/feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize(
    ("sheet", "marks", "encoding"),
    [
        (ENGLISH, ["2.00", "1.00"], "utf-8"),
        (GERMAN, ['"16,67"', '"8,33"'], "utf-8"),
        (GERMAN.replace(",", ";").replace("100;00", "100,00"), ["16,67", "8,33"], "cp1252"),
        (BLIND, ["1,00", "0,50"], "utf-8"),
    ],
    ids=["English", "German", "saved by Excel", "blind"],
)
def test_only_the_marks_change_in_a_moodle_worksheet(tmp_path, sheet, marks, encoding):
    filled = export(tmp_path, MOODLE, sheet.format("", "").encode(encoding))
    assert filled == sheet.format(*marks).encode(encoding)
    assert export(tmp_path, {}, filled) == filled
    found = pages(tmp_path)
    assert list(found) == [name.replace("ps3.ipynb", "feedback.html") for name in [*MOODLE][:2]]
    assert "feedback for Zoë Roy" in found["Zoë Roy_102_assignsubmission_file_/feedback.html"]


def test_everyone_left_out_is_listed(tmp_path, capsys):
    export(tmp_path, MOODLE, ENGLISH.format("", "5.00"))
    printed = capsys.readouterr().out.partition("upload")[2]
    assert (
        "Cy Fox (Participant 103): to mark" in printed
        and "Di Poe (Participant 104): not marked" in printed
    )
    assert "not in the sheet (1):\n  Ed Gone 106" in printed
    assert "nothing handed in, so left as they were (1):\n  Flo Ng" in printed
    assert "1 replaces 5.00" in printed


def test_flagged_rows_that_were_exported_are_listed(tmp_path, capsys):
    files = MOODLE | {"Ann Lee_101_assignsubmission_file/ps3.ipynb": notebook("self-study")}
    assert export(tmp_path, files, BLIND.format("", "")) == BLIND.format("1,00", "0,50").encode()
    listed = capsys.readouterr().out.partition("before you upload (1):\n")[2].splitlines()[0]
    assert "101" in listed and listed.endswith(": default id")


def test_manual_marks_go_back_and_one_above_the_maximum_is_not_skipped(tmp_path, capsys):
    grade(hand_in(tmp_path / "in", MOODLE), tmp_path / "out")
    give_mark(tmp_path / "out", "Cy", 1.5, "Say why.")
    give_mark(tmp_path / "out", "Ann", 2, extra=10)
    filled = ENGLISH.format("12.00", "1.00").replace("Submitted,,", "Submitted,3.50,")
    assert export(tmp_path, {}, ENGLISH.format("", "")) == filled.encode()
    assert "14 cut to 12" in capsys.readouterr().out
    assert "Say why." in pages(tmp_path)["Cy Fox_103_assignsubmission_file/feedback.html"]


def test_every_member_of_a_moodle_group_gets_its_mark(tmp_path):
    """A group's number may be some other student's, too."""
    files = {"Team A B_3_assignsubmission_file/a.ipynb": notebook("a")}
    files["Default group_assignsubmission_file/a.ipynb"] = notebook("b", pivot="")
    sheet = """Identifier,Full name,Status,Group,Grade,Maximum grade,Last modified (grade)
Participant 1,Ann Lee,-,Team A_B,{0},12.00,-
Participant 2,Bo Roy,-,Team A_B,{0},12.00,-
Participant 3,Cy Fox,-,Team C,,12.00,-
Participant 4,Di Poe,-,Default group,{1},12.00,-
"""
    assert export(tmp_path, files, sheet.format("", "")) == sheet.format("2.00", "1.00").encode()
    assert list(pages(tmp_path)) == [name.replace("a.ipynb", "feedback.html") for name in files]


def test_the_numbers_of_groups_are_not_those_of_another_worksheets_people(tmp_path, capsys):
    files = {"Team A_101_assignsubmission_file/a.ipynb": notebook("a")}
    assert export(tmp_path, files, ENGLISH.format("", "")) == 1
    assert "Nobody in" in capsys.readouterr().err


def test_a_column_of_logins_is_not_one_of_groups(tmp_path):
    sheet = ENGLISH.replace("ann@example.org", "annlee")
    assert export(tmp_path, MOODLE, sheet.format("", "")) == sheet.format("2.00", "1.00").encode()


@pytest.mark.parametrize("title", ["Problem Set 3", "Übung 3", "Fits", "PS 2"])
def test_the_only_column_is_filled_unless_it_is_another_sets(tmp_path, title):
    sheet = f'Student,ID,Section,{title} (78)\n"Lee, Ann",11,A,'
    assert export(tmp_path, CANVAS, sheet) == (1 if title == "PS 2" else f"{sheet}2.00".encode())


def test_a_canvas_gradebook(tmp_path, capsys):
    assert (
        export(tmp_path, CANVAS, GRADEBOOK.format("", ""))
        == GRADEBOOK.format("4.00", "2.00").encode()
    )
    assert list(pages(tmp_path)) == ["leeann_11_955_feedback.html", "royzoe_12_902_feedback.html"]
    printed = capsys.readouterr().out
    assert "scaled from 12 to 24" in printed and "Fox, Cy (13): the sheet says 'EX'" in printed


def test_in_doubt_the_column_is_asked_for(tmp_path, capsys):
    sheet = GRADEBOOK.replace("PS 3", "Übung 3").replace("Student,ID", "Studierende,Kennung")
    assert export(tmp_path, CANVAS, sheet.format("", "")) == 1
    assert "--column: 'PS 2 (77)', 'Übung 3 (78)'" in capsys.readouterr().err
    filled = export(tmp_path, {}, sheet.format("", ""), "--column", "Übung 3 (78)")
    assert filled == sheet.format("4.00", "2.00").encode()


def test_only_the_instructors_word_matches_a_notebook_from_elsewhere(tmp_path):
    mail = hand_in(tmp_path / "mail", {"ps3.ipynb": notebook("flo")}) / "ps3.ipynb"
    grade(mail, tmp_path / "out", "--student", "flo@example.org")
    files = {"101.ipynb": notebook("101"), "Ann Lee.ipynb": notebook("ann@example.org")}
    filled = ENGLISH.format("", "").replace('submission",,', 'submission",2.00,')
    assert export(tmp_path, files, ENGLISH.format("", "")) == filled.encode()


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (GRADEBOOK.format("", ""), "Nobody in"),
        (ENGLISH.format("", "").replace("Participant 1", "Participant 2"), "Nobody in"),
        (ENGLISH.format("", "").replace("12.00", "Pass or fail"), "not on a scale"),
        (ENGLISH.format("", ",,"), "line 3 has 12 cells"),
        (ENGLISH.format("", "").encode("utf-16"), "not a CSV file in UTF-8"),
        ("name,student_id,score\nann,7,2\n", "neither a Moodle"),
        ("PS 3 (78),Section,ID,Student\n,A,11,Ann\n", "must come before"),
        ("", "header"),
    ],
    ids=range(8),
)
def test_a_wrong_sheet_is_refused(tmp_path, capsys, sheet, message):
    assert export(tmp_path, MOODLE, sheet) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out/upload").exists()
