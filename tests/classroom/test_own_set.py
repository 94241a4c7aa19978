"""An instructor's own set, from `new` to the gradebook."""

import json

import pytest
from handing_in import SANDBOX, cell, code, feedback, for_marker, give_mark, grade, hand_in

from lsq_teach.checks import ProblemSet
from lsq_teach.checks.definition import load
from lsq_teach.classroom.handout import handout
from lsq_teach.cli import main

MORE = """

def _line(x, slope):
    return slope * x


applied = Function(trials=lambda d: [(_line, 2.0), (_line, 3.0)], right=lambda f, x: f(x, 5))
"""
CELLS = [
    {"cell_type": "markdown", "source": "## 4. Apply it", "metadata": {}},
    code("applied = None\n### BEGIN SOLUTION\napplied = lambda f, x: f(x, 5)\n### END SOLUTION"),
    code('ps.check("applied", applied)'),
]


@pytest.fixture
def quiz(tmp_path):
    """The starter set, with a data file, and a question whose trials hold a function."""
    folder = tmp_path / "my sets" / "quiz"
    assert main(["new", str(folder)]) == 0
    solution = json.loads((folder / "quiz.ipynb").read_bytes())
    solution["cells"] += CELLS
    questions = (folder / "quiz_questions.py").read_bytes() + MORE.encode()
    files = {"quiz.ipynb": solution, "quiz_questions.py": questions, "files/slope.txt": b"5"}
    return hand_in(folder, files)


def answered(quiz, student_id, exam=False, **answers):
    result = handout(load(quiz), exam=exam)
    result["cells"][1]["source"] = f"student_id = {student_id!r}"
    for name, source in answers.items():
        cell(result, f"{name}-answer")["source"] = source
    return result


def typed_in(quiz, student_id, exam):
    """A number worked out by hand from the data that this student saw."""
    data = ProblemSet(load(quiz), student_id, exam=exam).data
    return f"resistance = {sum(data.y / data.sigma**2) / sum(data.sigma**-2)}"


def test_hand_outs_and_exams_are_marked(quiz, tmp_path):
    applied = "def applied(f, x):\n    return f(x, float(open('files/slope.txt').read()))"
    files = {
        "ann.ipynb": answered(
            quiz, "ann", resistance=typed_in(quiz, "ann", False), applied=applied
        ),
        "bo.ipynb": answered(quiz, "bo", exam=True, resistance=typed_in(quiz, "bo", True)),
        "cy.ipynb": answered(quiz, "cy", exam=True, resistance="resistance = ps.data.y.mean()"),
    }
    source, out = hand_in(tmp_path / "in", files), tmp_path / "out"
    rows = grade(source, out, problem_set=str(quiz))
    assert [(r["score"], r["max_score"], r["status"]) for r in rows.values()] == [
        ("3", "6", "a homework notebook among exams"),
        ("2", "6", "ok"),
        ("0", "6", "ok"),
    ]
    assert "the errors were ignored" in feedback(out, "cy")

    file = quiz / "quiz_questions.py"
    file.write_bytes(file.read_bytes().replace(b"    points=2,", b"    points=4,"))
    assert [row["score"] for row in grade(source, out, problem_set=str(quiz)).values()] == [
        "5",
        "4",
        "0",
    ]


@pytest.mark.usefixtures("unrun")
@pytest.mark.parametrize("edit", [(b"Is that so?", b"Is that true?"), (b"Keep or", b"Keep it or")])
def test_rewording_a_question_changes_no_mark(quiz, tmp_path, edit):
    files = {name: answered(quiz, name) for name in ("ann", "bare", "blank", "inside")}
    for name in ("ann", "bare"):
        cell(files[name], "keep_or_drop")["source"] = "Every weight adds"
    files["bare"]["cells"] = [
        {key: c[key] for key in ("cell_type", "source")} for c in files["bare"]["cells"]
    ]
    (asking,) = (c for c in files["inside"]["cells"] if "Is that so?" in c["source"])
    asking["source"] += "\nEvery weight adds"
    source = hand_in(tmp_path / "in", {f"{name}.ipynb": work for name, work in files.items()})
    out = tmp_path / "out"
    grade(source, out, problem_set=str(quiz))
    for name in ("ann", "bare", "inside"):
        assert ">Every weight adds<" in for_marker(out, name).partition("## Checked")[0]
        give_mark(out, name, 1.5, exercise="keep_or_drop", problem_set="quiz")

    (quiz / "quiz.ipynb").write_bytes((quiz / "quiz.ipynb").read_bytes().replace(*edit))
    rows = grade(source, out, problem_set=str(quiz)).values()
    assert [row["keep_or_drop"] for row in rows] == ["1.5", "1.5", "0", "1.5"]
    assert {row["status"] for row in rows} == {"ok"}
    grade(source, tmp_path / "new", problem_set=str(quiz))  # which never saw the old words
    for folder in (out, tmp_path / "new"):
        for name in files:
            assert for_marker(folder, name).partition("## Checked")[0].count("colleague") == 1
    assert "Every weight adds" in for_marker(tmp_path / "new", "inside")


def test_a_fault_in_the_question_file_is_not_the_students(quiz, tmp_path, capsys):
    source = hand_in(
        tmp_path / "in", {"ann.ipynb": answered(quiz, "ann", resistance="resistance = 1")}
    )
    file = quiz / "quiz_questions.py"
    file.write_bytes(file.read_bytes().replace(b"right=lambda d: np.", b"right=lambda d: pn."))
    row = grade(source, tmp_path / "out", problem_set=str(quiz))["ann"]
    assert row["resistance"] == row["score"] == "" and "question resistance" in row["status"]
    assert main(["grade", "quizz", str(source), "--out", str(tmp_path / "new"), *SANDBOX]) == 1
    assert "neither a folder" in capsys.readouterr().err
