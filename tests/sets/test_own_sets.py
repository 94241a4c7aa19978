"""An instructor's own set: from `lsq-teach new` to a student's checks."""

import hashlib
import json
import re
import shutil
import unicodedata
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pytest

from lsq_teach.checks import ProblemSet, problem_set, set_names, sheet
from lsq_teach.checks.definition import load
from lsq_teach.classroom import release
from lsq_teach.classroom.handout import handout
from lsq_teach.classroom.layout import as_text, read_notebook
from lsq_teach.cli import main

NAME = "Übung 1"
QUESTIONS, NOTEBOOK = Path(NAME, f"{NAME}_questions.py"), Path(NAME, f"{NAME}.ipynb")


@pytest.fixture(autouse=True)
def quiz(tmp_path, monkeypatch):
    (tmp_path / "mes cours é").mkdir()
    monkeypatch.chdir(tmp_path / "mes cours é")
    monkeypatch.setattr(release, "VETTED", 20)
    assert main(["new", NAME]) == 0


@pytest.fixture
def no_kernel(monkeypatch):
    monkeypatch.setattr(release, "rehearse", lambda *_: None)


def edit(path, old, new):
    if path.suffix == ".ipynb":
        notebook = read_notebook(path)
        cell = next(cell for cell in notebook["cells"] if old in cell["source"])
        cell["source"] = cell["source"].replace(old, new)
        path.write_text(as_text(notebook), encoding="utf-8")
    else:
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")


def run_release(*options, out="hand out"):
    return main(["release", NAME, "--out", out, "--ids", "2", *options])


def as_a_student(monkeypatch, student_id):
    """Run the hand-out's cells, with the instructor's folder gone. Return its `ps`."""
    shutil.rmtree(NAME)
    monkeypatch.chdir("hand out")
    notebook, variables = nbformat.read(f"{NAME}.ipynb", as_version=4), {}
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source.replace("self-study", student_id), variables)
    return variables["ps"]


def mean(data):
    return np.polyfit(np.arange(5), data.y, 0, w=1 / data.sigma)[0]


def test_a_student_needs_only_the_hand_out(monkeypatch):
    Path(NAME, "files").mkdir()
    Path(NAME, "files", "table.csv").write_text("1,2\n")
    Path(NAME, "my notes.txt").write_text("private")
    assert run_release() == 0
    ps = as_a_student(monkeypatch, "ab123")
    handed_out = {path.as_posix() for path in Path().rglob("*.*")}
    assert handed_out == {NOTEBOOK.name, QUESTIONS.name, "files/table.csv"}
    assert ps.check("resistance", mean(ps.data)).state == "right"
    assert "errors were ignored" in ps.check("resistance", ps.data.y.mean()).message
    assert "constant" in repr(ps.hint("resistance"))
    assert ps.data.y.tolist() != problem_set(NAME, "ab124").data.y.tolist()


def test_an_exam_gives_data_and_speaks_only_of_form(monkeypatch, no_kernel):
    monkeypatch.setattr(sheet, "VARIANTS", 50)
    edit(QUESTIONS, '"sigma": sigma}', '"sigma": sigma, "_truth": truth}')
    notebook = read_notebook(NOTEBOOK)
    notebook["metadata"]["widgets"] = notebook["cells"][4]["metadata"]["note"] = "SECRET"
    notebook["cells"][4]["outputs"] = [
        {"output_type": "stream", "name": "stdout", "text": "SECRET"}
    ]
    NOTEBOOK.write_text(as_text(notebook), encoding="utf-8")
    assert run_release("--exam") == 0
    graders = ProblemSet(load(NAME), "AB123", exam=True)
    ps = as_a_student(monkeypatch, "ab123")

    assert {path.name for path in Path().rglob("*")} == {NOTEBOOK.name, f"{NAME}_exam.dat"}
    with zipfile.ZipFile(f"{NAME}_exam.dat") as archive:
        sheets = [archive.read(name).decode() for name in archive.namelist()]
    text = "".join(sheets) + Path(NOTEBOOK.name).read_text(encoding="utf-8")
    for secret in "SECRET", "_truth", "np.s", "Solution", "constant", "plain mean", "ignored":
        assert secret not in text
    forms = {json.dumps(json.loads(one)["forms"]) for one in sheets}
    assert len(forms) == 1 and len(set(sheets)) == 50  # nothing but the data tells them apart

    right, wrong = mean(ps.data), ps.data.y.mean()
    assert ps.check("resistance", right) == ps.check("resistance", wrong)
    assert ps.check("resistance", 0).state == "form accepted"
    assert "Expected one number" in ps.check("resistance", [1, 2]).message
    assert ps.check("mean_error", np.mean).state == "form accepted"
    assert ps.check("mean_error", np.sqrt).state == "wrong form"
    assert repr(ps.hint("resistance")) == "An exam has no hints."
    assert "keep_or_drop 2" in repr(ps)
    assert graders.check("resistance", right).state == "right"
    assert graders.check("resistance", wrong).state == "not yet right"
    assert len({problem_set(NAME, n, exam=True).data.y.tobytes() for n in range(20)}) > 10


def test_an_exam_refuses_unmarked_remarks_after_a_check(capsys, no_kernel):
    edit(NOTEBOOK, "**Solution.** The constant", "The constant")
    assert run_release("--exam") == 1
    assert "question resistance: students would see" in capsys.readouterr().err


def add_cells(*sources, after):
    """Put Markdown cells into the notebook, below the cell that has this text."""
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    place = next(n for n, cell in enumerate(notebook.cells, 1) if after in cell.source)
    notebook.cells[place:place] = map(nbformat.v4.new_markdown_cell, sources)
    nbformat.write(notebook, NOTEBOOK)


QUESTION, WRITTEN, SOLVED = "## 1.", "## 3.", "**Solution.** No."


@pytest.mark.parametrize("exam", [False, True])
@pytest.mark.parametrize(
    ("after", "source"),
    [
        (WRITTEN, "**Answer.** SECRET"),
        (WRITTEN, "**Answer** SECRET"),
        (WRITTEN, "Model answer: SECRET"),
        (WRITTEN, "**Marking scheme** (2 points) SECRET"),
        (WRITTEN, "### Answer to question 3\n\nSECRET"),
        (WRITTEN, "<!-- check this -->\n**Solution.** SECRET"),
        (SOLVED, "## Marking scheme\n\nSECRET"),
        (SOLVED, "## Another way\n\nSECRET"),
        (SOLVED, "**Next**, divide by SECRET"),
        (QUESTION, "<!-- answer:\nSECRET -->"),
        (QUESTION, "[//]: # (SECRET)"),
    ],
)
def test_a_solution_by_another_name_is_left_out(after, source, exam):
    before = handout(load(NAME), exam=exam)
    add_cells(source, after=after)
    assert handout(load(NAME), exam=exam) == before


@pytest.mark.parametrize(
    ("after", "source", "homework_too"),
    [
        (QUESTION, "Try it. <details><summary><b>Show the answer</b></summary>42</details>", True),
        (QUESTION, "Try it.\n\n**Marking scheme**\n\n42", True),
        (QUESTION, "Try it. (Answer: 42)", True),
        (QUESTION, "Try it. <!-- 42", True),
        (QUESTION, "**Answer.** 42", True),
        (WRITTEN, "**Answer** the mean is 42", True),
        (QUESTION, "Try it. <details><summary>Hint</summary>42</details>", False),
        (QUESTION, '<p style="display: none">42</p>', False),
        (SOLVED, "## Discussion\n\nIt is 42.", False),
        (SOLVED, "# of degrees of freedom is 42", False),
        ('ps.check("mean_error"', "## Remark\n\nIt is 42.", False),
    ],
)
def test_what_may_be_an_answer_is_refused_with_its_cell(
    after, source, homework_too, capsys, no_kernel
):
    add_cells(source, after=after)
    assert run_release("--exam") == 1 and not Path("hand out").exists()
    assert f'the cell "{" ".join(source.split()[:2])}' in capsys.readouterr().err
    assert run_release() == homework_too


def test_a_question_may_speak_of_answers():
    texts = "**Answer all parts.**", "Answer in ohms.", "Give an answer: justify your\nanswer."
    add_cells(*texts, after=QUESTION)
    assert set(texts) < {cell["source"] for cell in handout(load(NAME), exam=True)["cells"]}


@pytest.mark.parametrize("name", [NAME, *set_names()])
def test_an_exam_loses_the_offer_of_hints_and_the_links_and_no_other_word(name):
    homework, exam = (
        " ".join(c["source"] for c in handout(load(name), exam=e)["cells"]) for e in (False, True)
    )
    offer = r"(For a hint|Unless this is an exam), .*?(cell|name|variable|exercise|uses)\.(?=\s|$)"
    expected, count = re.subn(offer, "", homework.partition("**Next:**")[0])
    expected = re.sub(r"\[([^]]*)]\(\.\./.*?\)", r"\1", expected)
    assert count == 1 and "ps.hint" not in exam
    assert exam.replace(", exam=True", "").split() == expected.split()


@pytest.mark.parametrize("kind", ["blank", "worked in", "exam"])
def test_a_hand_out_is_not_taken_for_the_set(kind, capsys, monkeypatch, no_kernel):
    monkeypatch.setattr(sheet, "VARIANTS", 2)
    assert run_release(*["--exam"] * (kind == "exam")) == 0
    if kind == "worked in":
        edit(Path("hand out", NOTEBOOK.name), "self-study", "mine")
    Path("submissions").mkdir()
    for command in (
        ["release", "hand out", "--out", "new"],
        ["grade", "hand out", "submissions", "--out", "new"],
        ["new", "new", "--from", "hand out"],
    ):
        assert main(command) == 1 and not Path("new").exists()
        assert "hand out is the hand-out, not the set" in capsys.readouterr().err


def test_the_manuals_question_works_as_printed():
    manual = (Path(__file__).parents[2] / "docs/own-sets.md").read_text(encoding="utf-8")
    (_, block), *cells = re.findall(r"```(python|markdown)\n(.*?)\n```", manual, re.DOTALL)[:5]
    QUESTIONS.write_text(QUESTIONS.read_text(encoding="utf-8") + block, encoding="utf-8")
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    new = {"python": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    notebook.cells += [new[kind](source) for kind, source in cells]
    nbformat.write(notebook, NOTEBOOK)
    assert run_release() == 0 and sum(load(NAME).points.values()) == 6


def test_an_id_keeps_its_variant_of_an_exam():
    word = int.from_bytes(hashlib.shake_256(b"quiz\nab123\nvariant").digest(4))
    assert sheet.variant("quiz", "AB123") == f"exam variant {word >> 20}"


def test_a_missing_file_is_named():
    with pytest.raises(ValueError, match=f"{NAME}_questions.py, put that in the same folder"):
        problem_set(NAME, "ab123")
    with pytest.raises(ValueError, match=f"Put {NAME}_exam.dat"):
        problem_set(NAME, "ab123", exam=True)


def test_files_as_other_systems_save_them(monkeypatch):
    before = problem_data()
    QUESTIONS.write_bytes(b"\xef\xbb\xbf" + QUESTIONS.read_bytes().replace(b"\n", b"\r\n"))
    notebook = read_notebook(NOTEBOOK)
    for cell in notebook["cells"]:
        cell["source"] = cell["source"].replace("\n", "\r\n")
    NOTEBOOK.write_text(as_text(notebook), encoding="utf-8-sig")
    for path in QUESTIONS, NOTEBOOK:  # as a Mac's zip names them
        path.rename(path.with_name(unicodedata.normalize("NFD", path.name)))
    assert problem_data() == before


def problem_data():
    return ProblemSet(load(NAME), "ab123").sheet(), handout(load(NAME))


def test_an_old_hand_out_keeps_its_data_and_its_tolerance(monkeypatch):
    old = ProblemSet(load(NAME), "ab123")
    edit(QUESTIONS, "within=0.01,", 'within=0.001, earlier={1: {"within": 0.01, "data": first}},')
    edit(QUESTIONS, "data=draw_readings", 'data=lambda s, d: first(Stream("x", 1), d)')
    edit(QUESTIONS, "resistance = Number(", "first = draw_readings\nresistance = Number(")
    monkeypatch.chdir(NAME)
    first, second = problem_set(NAME, "ab123"), problem_set(NAME, "ab123", edition=2)
    assert old.data.y.tolist() == first.data.y.tolist() != second.data.y.tolist()
    assert first.check("resistance", mean(first.data) + 0.005).state == "right"
    assert second.check("resistance", mean(second.data) + 0.005).state == "not yet right"
    with pytest.raises(ValueError, match="edition 3"):
        problem_set(NAME, "ab123", edition=3)


def test_the_fingerprint_follows_the_question_file_and_not_its_place():
    before = load(NAME).fingerprint()
    shutil.copytree(NAME, "elsewhere")
    edit(QUESTIONS, "within=0.01", "within=0.02")
    assert load("elsewhere").fingerprint() == before != load(NAME).fingerprint()


def test_a_copy_of_one_of_ours_is_a_set_of_its_own():
    assert main(["new", "mine", "--from", "ps3"]) == 0
    mine, ours = load("mine"), load("ps3")
    assert mine.points == ours.points
    text = as_text(handout(mine))
    assert 'problem_set(\\"mine\\", student_id' in text and "](../" not in text


@pytest.mark.parametrize("folder", [NAME, "ps3", 'a"b'])
def test_new_overwrites_nothing_and_refuses_a_name_that_cannot_work(folder):
    before = QUESTIONS.read_bytes(), sorted(Path().rglob("*"))
    assert main(["new", folder, "--from", "ps1"]) == 1
    assert (QUESTIONS.read_bytes(), sorted(Path().rglob("*"))) == before


def test_release_keeps_answers_out_of_an_exams_folder_and_spares_work(capsys, no_kernel):
    assert run_release() == run_release() == 0
    assert run_release("--exam") == 1
    assert "_questions.py is no part of this hand-out" in capsys.readouterr().err
    edit(worked := Path("hand out", NOTEBOOK.name), "self-study", "mine")
    before = worked.read_bytes(), NOTEBOOK.read_bytes()
    assert run_release() == run_release(out=NAME) == run_release(out=".") == 1
    assert (worked.read_bytes(), NOTEBOOK.read_bytes()) == before


RIGHT = "right=lambda d: np.average(d.y, weights=1 / d.sigma**2),"
SLIPS = {
    "resistance": [
        (QUESTIONS, "within=0.01,", "within=0.01", "SyntaxError"),
        (QUESTIONS, "within=0.01", "tolerance=0.01", "tolerance"),
        (QUESTIONS, "within=0.01", 'within="a bit"', "neither an amount"),
        (QUESTIONS, "within=0.01", "within=0.02", 'must say "within 0.02"'),
        (QUESTIONS, "within=0.01", "within=[0.01, 0.01]", "one tolerance for each"),
        (QUESTIONS, "within=0.01", "within=0", "whole numbers"),
        (QUESTIONS, "within=0.01,", 'within=0.01, earlier={1: {"within": 1}},', None),
        (QUESTIONS, RIGHT, "", "right"),
        (QUESTIONS, RIGHT, "right=100.0,", "must be a function"),
        (QUESTIONS, RIGHT, "right=lambda d: d.z,", "AttributeError"),
        (QUESTIONS, RIGHT, "right=lambda d: None,", "cannot have the right answer None"),
        (QUESTIONS, RIGHT, "right=lambda d: np.log(-d.y[0]),", "right answer nan"),
        (QUESTIONS, "np.mean(d.y)", "1 / 0", "the errors were ignored"),
        (QUESTIONS, "np.mean(d.y)", "np.mean(np.add(d.y, 1, out=d.y))", "its answer changes"),
        (QUESTIONS, "weights=1 / d.sigma)", "weights=d.sigma**-2.01)", "within 2 tolerances"),
        (
            QUESTIONS,
            'stream.number("resistance", 80, 120, decimals=1)',
            "np.random.rand()",
            "changes",
        ),
        (QUESTIONS, "80, 120, decimals=1)", "80, 120, 1) + np.random.randint(2)", "changes"),
        (QUESTIONS, "sigma, decimals=1)", "sigma)", "in its data"),
        (QUESTIONS, '{"y": y, "sigma": sigma}', "y, sigma", "must return a dict"),
        (QUESTIONS, "points=2", 'points="2"', "points"),
        (QUESTIONS, "keep_or_drop =", "resistance =", "used twice"),
        (NOTEBOOK, "to within 0.01", "precisely", "It says nothing"),
        (NOTEBOOK, "### END SOLUTION", "", "needs one ### END SOLUTION"),
        (NOTEBOOK, "### BEGIN SOLUTION", "", "needs one ### END SOLUTION"),
        (NOTEBOOK, '"resistance", resistance', '"resistance", R', "a cell with only"),
        (NOTEBOOK, "within 0.01.", "within 0.01.\n\n**Solution.** 42", "a cell of its own"),
        (NOTEBOOK, "resistance = None", "resistance = None  # answer: 98", "would see"),
    ],
    "mean_error": [
        (QUESTIONS, "(d.sigma,),", "d.sigma,", "list of tuples"),
        (QUESTIONS, '["The weights add up to the inverse of the variance."]', '"Add."', "hints"),
        (QUESTIONS, "trials=", 'data=lambda s, d: {"y": 1}, trials=', "already drawn 'y'"),
        (NOTEBOOK, "## 2. Its error", "Its error", "## heading"),
        (NOTEBOOK, 'ps.check("mean_error", mean_error)', "", "exactly one cell"),
    ],
    "keep_or_drop": [(NOTEBOOK, "**Solution.** No.", "No.", "model answer")],
}


@pytest.mark.parametrize(
    ("question", "path", "old", "new", "said"),
    [(question, *slip) for question, slips in SLIPS.items() for slip in slips],
)
def test_a_slip_is_refused_with_its_question(question, path, old, new, said, capsys, no_kernel):
    edit(path, old, new)
    assert run_release() == 1 and not Path("hand out").exists()
    error = capsys.readouterr().err
    assert (f"question {question}" in error and said in error) if said else "edition=2" in error


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("weights * ps.data.y", "weights * problem_set('Übung 1').data.y", "'student 1'"),
        ("resistance = None", "resistance = 100", "in the blank notebook"),
    ],
)
def test_the_solution_is_run_for_other_ids_and_blank(old, new, said, capsys):
    edit(NOTEBOOK, old, new)
    assert run_release() == 1 and not Path("hand out").exists()
    error = capsys.readouterr().err
    assert "question resistance" in error and said in error
