"""What holds for all problem sets. The file for each set commits its mistakes as students do."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import matplotlib
import nbformat
import numpy as np
import pytest
from harness import definition, student
from pin import FILE, fingerprint, newest_editions, numbers, record

from lsq_teach.checks import DEFAULT_ID, Function, mistakes, problem_set, set_names
from lsq_teach.checks.sheet import Sheet
from lsq_teach.classroom.exercises import make_exercises
from lsq_teach.classroom.layout import sections

ROOT = Path(__file__).parents[2]
PINNED = json.loads(Path(__file__).with_name("pinned_data.json").read_bytes())
EDITIONS = json.loads(FILE.read_bytes())
# The right answers and the tolerances of version 0.1.0, as it computed them.
ANSWERS = json.loads(Path(__file__).with_name("pinned_answers.json").read_bytes())
every_set = pytest.mark.parametrize("name", set_names())


def read(folder, name):
    return nbformat.read(ROOT / folder / name / f"{name}.ipynb", as_version=4)


def verdicts(notebook):
    checks = [cell for cell in notebook.cells if cell.source.startswith("ps.check(")]
    return [cell.outputs[0].data["text/plain"] for cell in checks]


def test_the_size_of_the_course():
    questions = [q for name in set_names() for q in definition(name).questions.values()]
    assert len(set_names()) >= 6 and len(questions) >= 36
    assert len({mistake for question in questions for mistake in question.mistakes}) >= 20
    assert {len(question.hints) for question in questions} <= {2, 3}


def test_no_mistake_is_defined_twice():
    files = [Path(mistakes.__file__), *(definition(name).file for name in set_names())]
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    names = Counter(re.findall(r'\bMistake\(\s*"(.*?)",', text))
    assert len(names) > 20 and [name for name, count in names.items() if count > 1] == []


@every_set
def test_every_mistake_points_to_a_real_section(name):
    book = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("notebooks/0*.ipynb"))
    cited = {m.section for q in definition(name).questions.values() for m in q.mistakes}
    assert cited <= set(re.findall(r'"## (\d\.\d+) ', book))


@pytest.mark.parametrize("case", PINNED)
def test_an_id_gives_the_data_that_it_always_gave(case):
    """A record, not a derivation: work that students have handed in depends on these values."""
    name, student = case.split(" ", 1)
    found = {path: fingerprint(value) for path, value in numbers(problem_set(name, student).data)}
    assert {path: found.get(path) for path in PINNED[case]} == PINNED[case]


@pytest.mark.parametrize("case", sorted({*EDITIONS, *newest_editions()}))
def test_an_edition_keeps_its_data(case):
    assert case in EDITIONS, "Record this new edition: python tests/sets/pin.py"
    name, edition = case.split()
    found = record(name, int(edition))
    assert {path: found.get(path) for path in EDITIONS[case]} == EDITIONS[case]


def at_the_edge(answer, rtol, atol, side):
    """An answer with every number just inside its tolerance."""
    ((kind, content),) = answer.items()
    if kind == "numbers":
        room = np.maximum(rtol * np.abs(content), 0 if atol == 1e-9 else atol)
        return {kind: np.add(content, 0.999 * side * room).tolist()}
    if kind == "text":
        return answer
    return {kind: [at_the_edge(part, rtol, atol, side) for part in content]}


@pytest.mark.parametrize("case", ANSWERS)
def test_what_was_right_in_the_first_edition_stays_right(case):
    (name, question), pinned = case.split(), ANSWERS[case]
    for student_id, right in pinned["right"].items():
        for side in (-1, 0, 1):
            answer = at_the_edge(right, pinned["rtol"], pinned["atol"], side)
            assert student(name, student_id, 1).judge(question, answer).state == "right"


@every_set
def test_the_solution_is_right_and_holds_no_marking_metadata(name):
    solution, right = read("solutions", name), [f"{q}: right." for q in definition(name).questions]
    assert verdicts(solution) == right  # nbval keeps the outputs true
    assert not any("nbgrader" in cell.metadata for cell in solution.cells)


@every_set
def test_a_blank_exercise_runs_to_the_end_and_links_onward(name):
    notebook, variables, said = read("exercises", name), {}, []
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.source.startswith("ps.check("):
            said.append(repr(eval(cell.source, variables)))
        elif cell.cell_type == "code":
            with matplotlib.rc_context():
                exec(cell.source, variables)
    assert said == [f"{q}: not attempted." for q in definition(name).questions]
    assert variables["ps"].edition == definition(name).edition
    assert not re.search(r"SOLUTION|\*\*Solution|Marking scheme|Ellipsis", json.dumps(notebook))
    (onward, *_) = re.findall(r"\]\((\.\./[^)#]*)", notebook.cells[-1].source)
    assert (ROOT / "exercises" / name / onward).exists()


@every_set
def test_each_marking_scheme_adds_up_to_its_questions_points(name):
    answered = [s for s in sections(definition(name).notebook) if s.solution and not s.checks]
    for section, question in zip(answered, definition(name).written.values(), strict=True):
        scheme = "\n".join(cell["source"] for cell in section.solution).split("**Marking scheme")[1]
        rows = re.findall(r"^\| ([\d.]+) \|", scheme, re.MULTILINE)
        assert sum(map(float, rows)) == question.points


def test_regenerating_changes_no_byte_and_spares_a_learners_work(tmp_path):
    shutil.copytree(ROOT / "solutions", tmp_path / "solutions")
    for path in make_exercises(tmp_path, set_names()):
        assert path.read_bytes() == (ROOT / path.relative_to(tmp_path)).read_bytes()
    assert make_exercises(tmp_path, set_names()) == []
    work = path.read_bytes().replace(b"self-study", b"mine")
    path.write_bytes(work)
    with pytest.raises(ValueError, match="has worked in"):
        make_exercises(tmp_path, set_names())
    assert path.read_bytes() == work


@every_set
def test_nonsense_never_passes_and_never_raises(name):
    ps = student(name, DEFAULT_ID)
    odd = [np.nan, np.inf, "1,5", [], [[1, 2], [3]], {"a": 1}, np.zeros((7, 3, 2)), 1j, print, True]
    for question in ps.questions.values():
        for value in odd + [lambda *_, v=v: v for v in odd]:
            verdict = ps.check(question.name, value)
            assert verdict.state != "right" and (
                verdict.message or verdict.state == "not attempted"
            )
        if isinstance(question, Function):
            first = question.right(*ps.trials(question.name)[0])
            assert ps.check(question.name, lambda *_, v=first: v).state == "not yet right"


@every_set
def test_a_sheet_has_the_data_and_accepts_the_form_of_every_right_answer(name):
    ps = student(name, DEFAULT_ID)
    sheet = Sheet(name, DEFAULT_ID, json.loads(json.dumps(ps.sheet())))
    np.testing.assert_equal(dict(numbers(sheet.data)), dict(numbers(ps.data)))
    for key, question in ps.questions.items():
        right = question.right if isinstance(question, Function) else question.right(ps.data)
        assert sheet.check(key, right).state == "form accepted"
        assert ps.judge(key, sheet.collect(key, right)).state == "right"
