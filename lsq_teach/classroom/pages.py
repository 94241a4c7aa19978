"""The web pages: feedback for each student, and a summary of the class."""

from collections import Counter
from dataclasses import dataclass

import jinja2

from .comments import as_html
from .disk import write
from .notebook import Cell
from .result import Result
from .rows import Mark, Row
from .store import Store

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.filters |= {"comment": as_html, "points": lambda x: "–" if x is None else f"{x:g}"}


@dataclass(frozen=True)
class Line:
    """What a student reads about one exercise."""

    question: Cell
    mark: Mark
    state: str
    message: str = ""

    @property
    def outcome(self) -> str:
        return _outcome(self.question, self.mark)


def _line(question: Cell, mark: Mark, result: Result) -> Line:
    """A manual mark has the last word: the check's is shown only where it agrees."""
    verdict = result.verdicts.get(question.grade_id, {"state": "", "message": ""})
    if mark.changed:
        return Line(question, mark, "marked on an earlier version")
    if mark.by_hand and mark.points is not None:
        explains = verdict["state"] == "not yet right" and mark.points < question.points
        return Line(question, mark, "marked by hand", verdict["message"] if explains else "")
    if verdict["state"]:
        return Line(question, mark, verdict["state"], verdict["message"])
    if question.is_code:
        return Line(question, mark, "not marked yet", "Your code gave no answer: see below.")
    return Line(question, mark, "not marked yet" if mark.waits else "not attempted")


def feedback(row: Row, store: Store) -> str:
    """A student's page. It names no other student, and holds no solution."""
    result = row.best(store)
    graded = store.blank.graded if row.notebooks else []
    lines = [_line(question, row.marks[question.grade_id], result) for question in graded]
    notes = [
        n for n in (*row.remarks, *row.troubles) if not n.startswith(("error in", "the check"))
    ]
    return TEMPLATES.get_template("feedback.html").render(
        blank=store.blank, row=row, lines=lines, notes=notes, errors=result.errors
    )


def _outcome(question: Cell, mark: Mark) -> str:
    if mark.points is None:
        return "unmarked"
    if mark.points >= question.points:
        return "full"
    tried = mark.by_hand or mark.basis.endswith("not yet right")
    return "less" if tried else "untried"


def _summary(rows: list[Row], store: Store) -> str:
    marked = [row for row in rows if row.notebooks]
    mistakes: Counter[tuple[str, str]] = Counter()
    for row in marked:
        verdicts = row.best(store).verdicts
        wrong = (q for q in store.blank.graded if _outcome(q, row.marks[q.grade_id]) != "full")
        found = (verdicts.get(question.grade_id, {}).get("mistake") for question in wrong)
        mistakes.update({(mistake["name"], mistake["section"]) for mistake in found if mistake})
    exercises = []
    for question in store.blank.graded:
        marks = [row.marks[question.grade_id] for row in marked]
        given = [mark.points for mark in marks if mark.points is not None]
        tally = Counter(_outcome(question, mark) for mark in marks)
        tally["unmarked"] += len(rows) - len(marked)
        share = sum(given) / (question.points * len(given) or 1) if given else None
        exercises.append((question.grade_id, share, tally))
    return TEMPLATES.get_template("summary.html").render(
        blank=store.blank,
        rows=rows,
        scores=[row.score for row in rows if row.score is not None],
        exercises=exercises,
        mistakes=sorted(mistakes.items(), key=lambda item: (-item[1], item[0]))[:8],
    )


def write_pages(store: Store, rows: list[Row]) -> None:
    """Write them all, and remove the feedback of rows that are gone."""
    folder = store.folder / "feedback"
    names = {f"{row.person.key}.html": row for row in rows}
    for name, row in names.items():
        write(folder / name, feedback(row, store))
    for page in folder.glob("*-????????.html"):
        if page.name not in names:
            page.unlink()
    write(store.folder / "summary.html", _summary(rows, store))
