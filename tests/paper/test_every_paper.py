"""Rules for all the sheets, the exam and the project: marks, students' copies and links."""

import re
from collections import Counter
from pathlib import Path

import printed
import pytest
from printed import ROOT, cells, numbers, sections

SHEETS = [f"sheet{chapter}" for chapter in range(1, 9)]
PAPERS = [*SHEETS, "exam", "project"]
WORDS = {"one": 1, "two": 2}


def total_of(table):
    return int(re.search(r"\| \*\*(\d+)\*\* \|$", table, re.MULTILINE)[1])


@pytest.mark.parametrize("folder", ["solutions", "exercises"])
def test_no_paper_escapes_these_tests(folder):
    assert {path.stem for path in (ROOT / folder / "paper").glob("*.ipynb")} == set(PAPERS)


@pytest.mark.parametrize("name", [*SHEETS, "exam"])
def test_marks_add_up(name):
    [introduction], *rest = sections(name)
    problems = [texts for texts in rest if re.match(r"## \d", texts[0])]
    assert len(problems) == (6 if name == "exam" else 4)
    for question, solution, scheme in problems:
        asked = re.findall(r"\*\*\((\w)\)\*\*.*?\*\*\[(\d+)\]\*\*", question, re.DOTALL)
        awarded = Counter()
        for part, reason, marks in re.findall(r"\| \((\w)\) \| (.*) \| (\d+) \|", scheme):
            awarded[part] += int(marks)
            pieces = [WORDS[word] for word in re.findall(r"\((\w+) marks?\)", reason)]
            if reason.startswith("One mark each:"):
                pieces = [1] * len(reason.split(";"))
            assert not pieces or "for each" in reason or sum(pieces) == int(marks), reason
        assert [(part, int(marks)) for part, marks in asked] == list(awarded.items())
        assert re.findall(r"\*\*\((\w)\)\*\*", solution) == list(awarded)
        assert awarded.total() == total_of(scheme) == int(re.search(r"(\d+) marks\)", question)[1])
    assert f"There are {sum(total_of(texts[2]) for texts in problems)} marks" in introduction


def test_students_get_a_rubric_that_adds_up():
    text = "\n".join(cell["source"] for cell in cells("project", "exercises"))
    rows = dict(re.findall(r"\| \((\w)\) .* \| (\d+) \|", text))
    assert list(rows) == re.findall(r"\*\*\((\w)\)\*\*", text)
    assert sum(map(int, rows.values())) == total_of(text)
    assert f"There are {total_of(text)} marks" in text


@pytest.mark.parametrize("name", PAPERS)
def test_students_get_every_question_and_no_solution(name):
    questions = []
    for cell in cells(name):
        is_answer = re.match(r"#+ (Solution|Marking scheme|Worked|Notes for)", cell["source"])
        assert bool(is_answer) == ("solution-only" in cell["metadata"].get("tags", []))
        assert cell["cell_type"] == "markdown" and cell["source"].startswith("#")
        if not is_answer:
            assert not re.search(r"# (Solution|Marking scheme)", cell["source"])
            questions.append(cell["source"])
    copy = [cell["source"] for cell in cells(name, "exercises")]
    assert copy == questions, "Run `lsq-teach exercises`."


@pytest.mark.parametrize("name", PAPERS)
def test_every_section_with_numbers_has_a_test(name):
    tests = Path(__file__).with_name(f"test_{name}.py").read_text(encoding="utf-8")
    for index, texts in enumerate(sections(name)):
        # The totals have tests above, and the time to allow is advice.
        texts = [re.sub(r"There are \d+ marks|about \d+ minutes", "", text) for text in texts]
        if not all(number.is_one_digit for number in numbers(texts)):
            assert f'check("{name}", {index},' in tests


@pytest.mark.parametrize("name", PAPERS)
def test_links_hold_and_formulas_stand_apart(name):
    for cell in cells(name):
        for link in re.findall(r"\]\((.*?)\)", cell["source"]):
            assert (ROOT / "exercises/paper" / link).is_file(), link
        # The website shows a display formula only if it is a paragraph of its own.
        for paragraph in cell["source"].split("\n\n"):
            assert "$$" not in paragraph or re.fullmatch(r"\$\$\n[^$]+\n\$\$", paragraph)
            assert paragraph.count("$") % 2 == 0, paragraph


@pytest.mark.parametrize(
    ("old", "new"),
    [("2.10", "2.11"), ("2.10", "-2.10"), ("2.10", "2.10 or 4.5"), ("2.10", ""), ("^2", "^3")],
)
def test_an_edited_number_is_noticed(monkeypatch, old, new):
    text = "The speed $v$ is 2.10 m/s, and the energy goes as $v^2$."
    digits = printed.checksum([text])
    monkeypatch.setattr(printed, "sections", lambda name: [[text]])
    printed.check("sheet", 0, [2.1004], digits=digits)
    monkeypatch.setattr(printed, "sections", lambda name: [[text.replace(old, new)]])
    if old == "2.10":  # A result is held to its computed value, even with a fresh checksum.
        digits = printed.checksum([text.replace(old, new)])
    with pytest.raises(AssertionError):
        printed.check("sheet", 0, [2.1004], digits=digits)
