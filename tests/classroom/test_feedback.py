"""The students' pages, once a marker has been at work."""

import re

import pytest
from handing_in import WRITTEN, feedback, give_mark, grade, hand_in, notebook

from lsq_teach.classroom.comments import as_html


def test_a_page_never_contradicts_a_manual_mark(tmp_path):
    wrong = {"pivot": "pivot = np.mean(ps.data.spring.x)", "spring_errors": "spring_errors = oops"}
    files = {"ann.ipynb": notebook("ann", "Ends.", rail_degree="rail_degree = -1", **wrong)}
    source, out = hand_in(tmp_path / "in", files), tmp_path / "out"
    grade(source, out)
    page = feedback(out, "ann")
    assert "0/1, not yet right" in page and "the errors were ignored" in page and "so far" in page
    assert re.search("cell under “3. Repair a report”, at “spring_errors = oops”: NameError", page)
    marks = {"pivot": 1, "spring_errors": 1, "spring_theta": 0, "error_band": 0.5, WRITTEN: 2}
    for exercise, points in marks.items():
        give_mark(out, "ann", points, f"On {exercise}.", exercise)
    give_mark(out, "ann", None, None, "rail_degree", extra=1)
    assert grade(source, out)["ann"]["score"] == "5.5"
    page = feedback(out, "ann")
    said = dict(re.findall(r"<h2>(\w+): <span>(.*?)</span>", page))
    for exercise, points in (marks | {"rail_degree": 1}).items():
        assert re.fullmatch(rf"{points}/\d, marked by hand", said[exercise])
    assert all(f"On {exercise}." in page for exercise in marks)
    for text in (page, (out / "summary.html").read_text(encoding="utf-8")):
        assert "the errors were ignored" not in text and "so far" not in text


def test_a_page_names_no_other_student(tmp_path, unrun):
    files = {"ann.ipynb": notebook("7"), "Bartholomew.ipynb": notebook("7")}
    assert (
        "Bartholomew" in grade(hand_in(tmp_path / "in", files), tmp_path / "out")["ann"]["status"]
    )
    assert "Bartholomew" not in feedback(tmp_path / "out", "ann")


@pytest.mark.parametrize(
    ("comment", "html"),
    [
        (r"Use $\chi^2$.", "<msup><mi>χ</mi><mn>2</mn></msup>"),
        ("$$a<b$$", "<mi>a</mi><mo>&lt;</mo><mi>b</mi>"),
        (r"\(x\)", "<mi>x</mi>"),
        (r"Broken: $\frac{1}{$", r"Broken: $\frac{1}{$"),
        ("It costs $5 or $6, and x**2 + y**2", "It costs $5 or $6, and x**2 + y**2"),
        ("`a<b` <b>", "<code>a&lt;b</code> &lt;b&gt;"),
        (r"$\text{<script>}$", "&lt;script&gt;"),
    ],
)
def test_mathematics_in_a_comment(comment, html):
    assert html in as_html(comment)
