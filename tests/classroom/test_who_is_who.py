"""Nobody is lost, and nobody's best work is."""

import random
from collections import defaultdict

import pytest
from handing_in import (
    BLANK,
    ROOT,
    WRITTEN,
    for_marker,
    give_mark,
    grade,
    hand_in,
    notebook,
    table,
    zipped,
)

from lsq_teach.cli import main

pytestmark = pytest.mark.usefixtures("unrun")
OTHER_SET = (ROOT / "exercises/ps2/ps2.ipynb").read_bytes()
ANN, BLIND = "Ann Lee_101_assignsubmission_file/", "Participant_101_assignsubmission_file/"
ATTEMPT, SPACE = "_attempt_2027-01-10-09-15-02", " - Oct 10, 2025 1022 AM/"


def good(student_id, written=None):
    return notebook(student_id, written)


def poor(student_id, written=None):
    return notebook(student_id, written, pivot="")


def run(folder, *downloads):
    """Grade each zip in turn. Return the rows, which may have namesakes."""
    for files in downloads:
        hand_in(folder, {"all.zip": zipped(files)})
        assert main(["grade", "ps3", str(folder / "all.zip"), "--out", str(folder / "out")]) == 0
    return table(folder / "out/grades.csv")


# The downloads, in order, and then each row as name, score and the system's id.
CASES = {
    "numbered files in a folder": (
        [{f"tuesday/ps3-2027000{n}.ipynb": good(f"2027000{n}") for n in range(1, 9)}],
        [f"ps3-2027000{n},2," for n in range(1, 9)],
    ),
    "a browser's numbering": (
        [{f"Problem Set 3/ps3({n}).ipynb": good(f"s{n}") for n in range(1, 9)}],
        [f"Problem Set 3/ps3({n}),2," for n in range(1, 9)],
    ),
    "two in a class folder with one id": (
        [{f"tuesday/ps3({n}).ipynb": good(i) for n, i in enumerate("aab")}],
        [f"tuesday/ps3({n}),2," for n in range(3)],
    ),
    "one file name in two runs": (
        [{"ps3.ipynb": good("ann")}, {"ps3.ipynb": poor("bob")}],
        ["ps3 (ann),2,", "ps3 (bob),1,"],
    ),
    "namesakes": ([{"li.ipynb": good("1"), "li (2).ipynb": poor("2")}], ["li (1),2,", "li (2),1,"]),
    "the default id joins nobody": (
        [{"li.ipynb": good("self-study")}, {"li.ipynb": poor("self-study")}],
        None,
    ),
    "a figure beside a notebook": ([{"cat/ps3.ipynb": good("c"), "cat/fig.png": b"x"}], ["cat,2,"]),
    "figures, reports and other sets": (
        [
            {"cat/ps3.ipynb": good("c"), "cat/figures/a.png": b"x", "cat/ps2.ipynb": OTHER_SET}
            | {"di/work.ipynb": good("d"), "di/fig.png": b"x", "ed/photo.jpg": b"x"}
            | {"class/ann.ipynb": good("a"), "class/ann.pdf": b"%PDF", "class/bo.pdf": b"%PDF-"}
        ],
        ["cat,2,", "class/ann,2,", "class/bo,,", "di/work,2,", "ed/photo,,"],
    ),
    "nbgrader's folders": (
        [{"class/ann/ps3/ps3.ipynb": good("1"), "class/bo/exercises/ps3/ps3.ipynb.txt": good("2")}],
        ["ann,2,", "bo,2,"],
    ),
    "a copy, id and all": (
        [{"ann/work.ipynb": good("7"), "bo/work.ipynb": good("7"), "cy.ipynb": good("7")}],
        ["ann/work,2,", "bo/work,2,", "cy,2,"],
    ),
    "copies of one's own": (
        [
            {
                "ann.ipynb": poor("7"),
                "ann (2).ipynb": good(" 7"),
                "Ann-Copy1.ipynb": poor("7", "A"),
            },
            {"late/ann - Copy.ipynb": poor("7", "B"), "ann.zip": zipped({"ps3.ipynb": poor("7")})},
        ],
        ["Ann,2,"],
    ),
    "an old backup": (
        [{ANN + "ps3-Copy1.ipynb": poor("a"), ANN + "ps3.ipynb": good("a")}],
        ["Ann Lee,2,101"],
    ),
    "a final version": (
        [{ANN + "ps3.ipynb": poor("a"), ANN + "ps3_final.ipynb": good("a")}],
        ["Ann Lee,2,101"],
    ),
    "good, poor, good": ([{"ann.ipynb": work("a")} for work in (good, poor, good)], ["ann,2,"]),
    "an older zip": ([{ANN + "ps3.ipynb": work("a")} for work in (good, poor)], ["Ann Lee,2,101"]),
    "a damaged resubmission": (
        [{ANN + "ps3.ipynb": c} for c in (good("a"), b"{")],
        ["Ann Lee,2,101"],
    ),
    "Moodle's layouts": (
        [
            {"José Núñez_1_assignsubmission_file_/ps3.ipynb": good("a")}
            | {"Al Roy_2_assignsubmission_file_a.ipynb": good("b")}
            | {"Al Roy_3_assignsubmission_file/x/y.ipynb": poor("c")}
            | {"Al Roy_3_assignsubmission_onlinetext/onlinetext.html": b"Sorry"}
            | {"Group 1_4_assignsubmission_file/ann.ipynb": good("d")}
            | {"Group 1_4_assignsubmission_file/bo.ipynb": poor("e")}
            | {"Default group_assignsubmission_file/ps3.ipynb": good("f")}
        ],
        [
            "Al Roy,2,2",
            "Al Roy,1,3",
            "Default group,2,Default group",
            "Group 1,2,4",
            "José Núñez,2,1",
        ],
    ),
    "blind in German, revealed in Chinese": (
        [
            {f"Teilnehmerin_{n}_assignsubmission_file/a.ipynb": good(f"{n}") for n in (1, 2)},
            {"王伟_1_assignsubmission_file/a.ipynb": good("1")},
        ],
        ["Teilnehmerin,2,2", "王伟,2,1"],
    ),
    "a student's folder named like another's": (
        [{ANN + "Bo_102_assignsubmission_file/a_5_6_ps3.ipynb": good("a")}],
        ["Ann Lee,2,101"],
    ),
    "Canvas, an id corrected": (
        [{"leeann_11_901_ps3.ipynb": poor("anm"), "leeann_11_955_ps3-1.ipynb": good("ann")}],
        ["leeann,2,11"],
    ),
    "Canvas, a late group": (
        [
            {"group1_4101_90001_ps3.ipynb": poor("a")},
            {"group1_LATE_4101_90077_ps3-1.ipynb": good("b")},
        ],
        ["group1,2,4101"],
    ),
    "Canvas, groups named like assignments": (
        [
            {"lab1_4204_9204_ps3.ipynb": good("a")},
            {"hw_4210_9210_ps3.ipynb": good("b"), "li_4209_9209_ps3.ipynb": good("c")},
        ],
        ["hw,2,4210", "lab1,2,4204", "li,2,4209"],
    ),
    "Canvas, only such groups": (
        [{f"lab{n}_420{n}_920{n}_ps3.ipynb": good(f"s{n}")} for n in (1, 2)],
        ["lab1,2,4201", "lab2,2,4202"],
    ),
    "Canvas's layouts": (
        [
            {"group_2_7_801_ann.ipynb": good("a"), "group_2_7_802_bo.ipynb": poor("b")}
            | {"o_neill2_12_803_20270001_ps3.ipynb": good("c"), "o_neill2_12_text.html": b""}
            | {"zoë_LATE_13_link.html": b"", "li_14_804_w.zip": zipped({"a/b.ipynb": good("d")})}
            | {"anon_aB3x9_805_ps3.ipynb": poor("e"), "LATE_anon_aB3x9_806_ps3.ipynb": good("f")}
        ],
        ["anon_aB3x9,2,anon_aB3x9", "group_2,2,7", "li,2,14", "o_neill2,2,12", "zoë,,13"],
    ),
    "Canvas, anonymous and then revealed": (
        [{"anon_aB3x9_901_ps3.ipynb": good("a")}, {"leeann_11_901_ps3.ipynb": good("a")}],
        ["leeann,2,11"],
    ),
    "names that only look like Canvas's": (
        [
            {f"tue_{n}_ann.ipynb": good("a") for n in ("2027_01", "2027_11", "1_7")},
            {f"tue_{n}_bo.ipynb": good("b") for n in ("2027_01", "2027_12", "1_8")},
        ],
        [
            f"tue_{n},2,"
            for n in ("1_7_ann", "1_8_bo", "2027_01_ann", "2027_01_bo", "2027_11_ann", "2027_12_bo")
        ],
    ),
    "numbered like Canvas's, with no names at all": (
        [
            {f"tuesday_3_2027000{n}_ps3.ipynb": good(f"s{n}") for n in range(3)}
            | {f"hw_4_{n}_work.ipynb": good(f"t{n}") for n in (1, 2)}
        ],
        ["hw_4_1_work,2,", "hw_4_2_work,2,", *(f"tuesday_3_2027000{n}_ps3,2," for n in range(3))],
    ),
    "Blackboard": (
        [
            {f"Set_3_{who}{ATTEMPT}_ps3.ipynb": poor(who) for who in ("a_lee", "b_lee")}
            | {f"Set_3_{who}{ATTEMPT}.txt": b"Name: Lee" for who in ("a_lee", "b_lee")},
            {"Set_3_a_lee_attempt_2027-01-11-10-00-00_new.ipynb": good("a")},
        ],
        ["a_lee,2,a_lee", "b_lee,1,b_lee"],
    ),
    "Brightspace": (
        [
            {f"31-900 - Ann Lee-Roy{SPACE}ps3.ipynb": poor("a"), "index.html": b"<html>"}
            | {"31-900 - Ann Lee-Roy - Oct 11, 2025 901 PM/ps3.ipynb": good("b")}
            | {f"32-900 - Bo Roy{SPACE}ps3.ipynb": good("b")}
        ],
        ["Ann Lee-Roy,2,31", "Bo Roy,2,32"],
    ),
    "ILIAS": (
        [
            {"Blatt 3/Abgaben/Lee_Ann_a_lee_41/x.ipynb": poor("a")}
            | {"Blatt 3/Abgaben/Lee_Ann_a_lee_41/y.ipynb": good("b")}
            | {"Feuille 3/Remises/Team 2/Roy_Bo_broy_42/ps3.ipynb": good("c")}
        ],
        ["Ann Lee,2,41", "Bo Roy (Team 2),2,42"],
    ),
    "names that only look like ILIAS's": (
        [{f"class/tue_group_a_2027/{who}.ipynb": good(who) for who in ("ann", "bo")}],
        ["ann,2,", "bo,2,"],
    ),
    "a hub, collected twice": (
        [
            {"jupyterhub.txt": b"", "ann/ps3.ipynb": BLANK, "ps3/ps3.ipynb": BLANK},
            {"jupyterhub.txt": b"", "ann/ps3.ipynb": good("self-study")},
            {"late/cy.ipynb": good("c"), "late/di.ipynb": good("d")},
        ],
        ["ann,2,ann", "cy,2,", "di,2,", "ps3,0,ps3"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_rows(tmp_path, case):
    downloads, expected = CASES[case]
    rows = run(tmp_path, *downloads)
    if expected is None:
        assert sorted(row["score"] for row in rows) == ["1", "2"]
    else:
        assert [f"{row['name']},{row['score']},{row['lms_id']}" for row in rows] == expected


def test_in_doubt_two_rows_and_a_flag(tmp_path, capsys):
    files = {"ps3.ipynb": good("ann"), "ps3 (1).ipynb": poor("ann")}
    files |= {"li.ipynb": good("1"), "li (2).ipynb": good("2"), "bo.ipynb": good("bo")}
    status = {
        row["name"]: row["status"] for row in run(tmp_path, files | {"bo.pdf": b"", "cy.pdf": b""})
    }
    assert status["ps3"] == "same id as ps3 (1)" and status["li (1)"] == "same name as li (2)"
    printed = capsys.readouterr().out
    assert "7 files from 6 people: 5 counted, 1 not needed, 1 could not be marked." in printed
    assert "6 rows" in printed and "5 fully marked, 0 partly, 1 not at all" in printed
    assert "Needs a look (5):\n  cy: not marked: cy.pdf" in printed


def test_a_comment_in_other_code_may_be_the_written_answer(tmp_path):
    files = {"sam.ipynb": notebook("sam", pivot="pivot = 1  # Q9: at both ends")}
    files["tom.ipynb"] = notebook("tom", pivot="# Write your code here.\npivot = 1")
    assert [row["status"] for row in run(tmp_path, files)] == [f"to mark: {WRITTEN}", "ok"]
    assert "at both ends" in for_marker(tmp_path / "out", "sam").partition("## All that")[2]


def test_manual_marks_follow_a_person_whose_name_is_revealed(tmp_path):
    run(tmp_path, {BLIND + "ps3.ipynb": good("a", "Both ends.")})
    give_mark(tmp_path / "out", "Participant", 1.5, "Why there?")
    (row,) = run(tmp_path, {ANN + "ps3.ipynb": good("a", "Both ends.")})
    assert (row["name"], row[WRITTEN], row["status"]) == ("Ann Lee", "1.5", "ok")
    (page,) = (tmp_path / "out/feedback").iterdir()
    assert "Why there?" in page.read_text(encoding="utf-8")


def test_a_mark_stays_with_its_notebook_when_a_namesake_arrives(tmp_path):
    run(tmp_path, {"ps3.ipynb": good("bob", "Both ends.")})
    give_mark(tmp_path / "out", "ps3", 2)
    rows = run(tmp_path, {"ps3.ipynb": good("ann", "Both ends.")})
    assert {row["student_id"]: row[WRITTEN] for row in rows} == {"ann": "", "bob": "2"}


def test_each_content_is_marked_once_and_each_written_version_is_shown(tmp_path, unrun):
    files = {
        "a.ipynb": good("a", "First"),
        "b.ipynb": good("a", "First"),
        "c.ipynb": poor("a", "Second"),
    }
    files = {ANN + name: content for name, content in files.items()}
    (row,) = run(tmp_path, files, files, {ANN + "d.ipynb": poor("a", "First")})
    assert len(unrun) == 3 and "best of 3 notebooks: a.ipynb" in row["status"]
    answer = for_marker(tmp_path / "out", "Ann_Lee_101").partition("## Checked")[0]
    assert (answer.count(">First<"), answer.count(">Second<")) == (1, 1)


def test_the_instructor_says_whose_a_notebook_is(tmp_path, capsys):
    out, twin = tmp_path / "out", "Al Roy_{}_assignsubmission_file/a.ipynb"
    run(
        tmp_path, {ANN + "a.ipynb": poor("a"), twin.format(2): poor("b"), twin.format(3): poor("c")}
    )

    def tell(content, student):
        mail = hand_in(tmp_path / "mail", {"ps3.ipynb": content}) / "ps3.ipynb"
        status = main(["grade", "ps3", str(mail), "--out", str(out), "--student", student])
        return status or [f"{r['name']},{r['score']}" for r in table(out / "grades.csv")]

    assert tell(good("a"), "ann lee") == ["Al Roy,1", "Al Roy,1", "Ann Lee,2"]
    assert tell(good("c"), "Al Roy") == 1 and "Al Roy 2, Al Roy 3" in capsys.readouterr().err
    assert tell(good("c"), "2") == ["Al Roy,2", "Al Roy,1", "Ann Lee,2"]
    assert tell(good("c"), "3") == ["Al Roy,1", "Al Roy,2", "Ann Lee,2"]  # a slip, corrected
    assert tell(good("d"), "Di Poe")[-1] == "Di Poe,2"
    assert main(["grade", "ps3", str(tmp_path / "mail"), "--out", str(out), "--student", "x"]) == 1


def test_saying_whose_a_copy_is_takes_nothing_from_its_author(tmp_path):
    grade(hand_in(tmp_path / "in", {"ann/ps3.ipynb": good("a")}), tmp_path / "out")
    mail = hand_in(tmp_path / "mail", {"ps3.ipynb": good("a")}) / "ps3.ipynb"
    rows = grade(mail, tmp_path / "out", "--student", "bo")
    assert [row["status"] for row in rows.values()] == ["same id as bo", "same id as ann"]


def test_saying_whose_joins_two_rows_and_keeps_their_marks(tmp_path):
    files = {"ann.ipynb": poor("a", "Ends."), "ps3 (4).ipynb": good("a", "Both ends.")}
    source, out = hand_in(tmp_path / "in", files), tmp_path / "out"
    grade(source, out)
    give_mark(out, "ann", 1, "Which?")
    give_mark(out, "ps3", 2)
    grade(source / "ps3 (4).ipynb", out, "--student", "ann")
    (row,) = grade(source, out).values()
    assert (row["name"], row["score"]) == ("ann", "4") and "to mark again" in row["status"]


def random_class(rng):
    """Files by path and content, each with the person who really sent it."""
    sent = []
    for n in range(1, rng.randint(4, 9)):
        name = rng.choice(["ann", "bo", "Zoë", "li wei", "ps3", "work", f"s{n}"])
        own_id = rng.choice([f"id{n}", f"id{n}", f"id{n}", "self-study"])
        layout = rng.choice(
            [
                "{name}{copy}.ipynb",
                "tuesday/{name}{copy}.ipynb",
                "{name}/ps3{copy}.ipynb",
                "ps3{copy}.ipynb",
                "tue_1_{upload}_by {name}{n}.ipynb",
                "{shown}_{n}_assignsubmission_file/ps3{copy}.ipynb",
                "name{n}_{late}10{n}_{upload}_ps3{copy}.ipynb",
                "lab{n}_{late}20{n}_{upload}_ps3{copy}.ipynb",
                "PS3_user{n}_attempt_2027-01-1{version}-09-15-02_ps3.ipynb",
                "{n}-77 - {name} - Oct {upload}, 2025 1022 AM/ps3.ipynb",
                "Blatt/Abgaben/Lee_{name}_u{n}_{n}/ps3{copy}.ipynb",
            ]
        )
        for version in range(rng.randint(1, 3)):
            path = layout.format(
                **{"name": name, "n": n, "version": version, "upload": 100 * n + version},
                copy=rng.choice(["", " (2)", "-Copy1"]),
                shown=rng.choice([name, "Participant"]),
                late=rng.choice(["", "LATE_"]),
            )
            typed = own_id + "x" * (rng.random() < 0.2)
            work = rng.choice([good, poor])(typed, f"Answer {n}, version {version}.")
            sent.append((path, work, n))
        sent.append(
            (rng.choice([f"notes{n}.pdf", f"{name}/fig{n}.png", f"cut{n}.ipynb"]), bytes(n), None)
        )
    return sent


def in_runs(sent, rng):
    """The files in any order, in as few or as many zips as chance and their paths allow."""
    downloads = [{}]
    for path, content, _ in rng.sample(sent, len(sent)):
        if path in downloads[-1] or (downloads[-1] and rng.random() < 0.15):
            downloads.append({})
        downloads[-1][path] = content
    return downloads


@pytest.mark.parametrize("seed", range(20))
def test_results_depend_only_on_the_set_of_files(tmp_path, seed):
    rng = random.Random(seed)
    sent, outcomes = random_class(rng), []
    for folder in (tmp_path / "a", tmp_path / "b"):
        downloads = in_runs(sent, rng)
        rows = run(folder, *downloads, rng.choice(downloads))
        files = table(folder / "out/files.csv")
        pages = {p.name: p.read_bytes() for p in (folder / "out/feedback").iterdir()}
        outcomes.append((rows, files, pages, (folder / "out/summary.html").read_bytes()))
    assert outcomes[0] == outcomes[1]
    assert sorted(file["file"] for file in files) == sorted(path for path, _, _ in sent)
    assert {file["name"] for file in files} == {row["name"] for row in rows}

    # Each answer reaches the marker once, and no row holds two people's.
    shown = defaultdict(list)
    for page in (folder / "out/autograded").iterdir():
        text = for_marker(folder / "out", page.name.rpartition("-")[0]).partition("## Checked")[0]
        authors = {n for _, _, n in sent if f">Answer {n}&" in text}
        assert len(authors) == 1
        shown[authors.pop()].append(text.count(">Answer "))
    for person in {n for _, _, n in sent} - {None}:
        assert sum(shown[person]) == sum(n == person for _, _, n in sent)
