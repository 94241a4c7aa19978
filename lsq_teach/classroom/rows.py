"""A person's row: their best notebook, and their marks."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..checks import DEFAULT_ID
from ..checks.stream import normalise
from .digest import digest
from .notebook import Cell
from .people import Person, who
from .result import Result
from .store import Store
from .submissions import File

NOT_REACHED = "not reached yet, so run again"


@dataclass
class Mark:
    """One exercise of one person. `basis` describes the work that a marker would be shown."""

    auto: float | None = None
    basis: str = ""
    manual: float | None = None
    extra: float | None = None
    comment: str = ""
    changed: bool = False  # since the manual mark was given

    @property
    def by_hand(self) -> bool:
        return self.manual is not None or bool(self.extra)

    @property
    def points(self) -> float | None:
        given = self.auto if self.manual is None else self.manual
        return None if given is None else given + (self.extra or 0)

    @property
    def waits(self) -> bool:
        """Whether a person must look at it."""
        return self.points is None or self.changed


@dataclass
class Row:
    """`notebooks` has one file for each distinct one that could be marked, the best first."""

    person: Person
    notebooks: list[File]
    student_id: str = ""
    marks: dict[str, Mark] = field(default_factory=dict)
    exam: bool | None = None  # whether the notebook that counts is an exam, if there is one
    flagged: bool = False  # in Formgrader
    unfinished: bool = False  # a run stopped before one of their notebooks
    doubts: list[str] = field(default_factory=list)  # about who they are: not for their eyes
    troubles: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # which need no look
    damaged: list[File] = field(default_factory=list)  # notebooks that could not be marked
    stamp: str = ""  # changes with anything on their page in Formgrader

    def best(self, store: Store) -> Result:
        """What marking found in the notebook that counts."""
        return (store.result(self.notebooks[0].digest) if self.notebooks else None) or Result()

    @property
    def score(self) -> float | None:
        """What has been marked so far. None if nothing but zeros stands beside lost answers."""
        points = [mark.points for mark in self.marks.values()]
        lost = any(m.points is None and m.basis.endswith("no result") for m in self.marks.values())
        if not self.notebooks or (lost and not any(points)):
            return None
        return round(sum(p or 0 for p in points), 6)

    @property
    def fully_marked(self) -> bool:
        waits = any(mark.waits for mark in self.marks.values())
        return bool(self.notebooks) and not (waits or self.unfinished)

    @property
    def flags(self) -> str:
        """What needs a look, or ""."""
        return "; ".join([*self.doubts, *self.troubles])

    @property
    def status(self) -> str:
        to_mark = []
        for label, again in (("to mark", False), ("changed, to mark again", True)):
            names = [
                n for n, m in self.marks.items() if m.waits and (m.points is not None) == again
            ]
            to_mark += [f"{label}: {', '.join(sorted(names))}"] * bool(names and self.notebooks)
        return "; ".join([*self.doubts, *to_mark, *self.troubles, *self.remarks]) or "ok"


def short(file: File) -> str:
    """A file's name, without its folders."""
    return file.path.rpartition("/")[2][:100]


def problem_with(file: File, store: Store) -> str:
    """Why a file has no marks, or ""."""
    if file.problem:
        return file.problem
    result = store.result(file.digest)
    return result.problem if result else NOT_REACHED


def _merit(result: Result, graded: list[Cell]) -> tuple:
    """Points decide. The rest only settles ties, in favour of the more finished notebook."""
    points = sum(cell.points for cell in graded if result.is_right(cell.grade_id))
    tried = sum(verdict["state"] != "not attempted" for verdict in result.verdicts.values())
    lost = sum(cell.is_code and cell.grade_id not in result.verdicts for cell in graded)
    written = sum(map(bool, result.written.values()))
    has_id = normalise(result.student_id) != DEFAULT_ID
    return not result.published, points, tried + lost, written, has_id, -len(result.errors)


def automatic(question: Cell, results: list[Result]) -> Mark:
    """Code is marked in the best notebook. A written answer is missing only if all lack it."""
    name = question.grade_id
    if not question.is_code:
        versions = sorted({result.written.get(name, "?") for result in results} - {""})
        return Mark(None if versions else 0, " ".join([f"{question.points:g}", *versions]))
    state = results[0].verdicts.get(name, {"state": "no result"})["state"]
    points = None if state == "no result" else question.points * (state == "right")
    return Mark(points, f"{question.points:g} {state}")


def _row(person: Person, store: Store) -> Row:
    results = {f.digest: store.result(f.digest) for f in person.files if not f.problem}
    marked = {d: r for d, r in results.items() if r and not r.problem}
    order = sorted(marked, key=lambda d: (_merit(marked[d], store.blank.graded), d), reverse=True)
    order = [d for d in order if not marked[d].published] or order[:1]
    row = Row(person, [next(f for f in person.files if f.digest == d) for d in order])
    row.unfinished = any(
        result is None
        or (result.rules != store.settings.get("rules", "") and store.notebook(d).exists())
        for d, result in results.items()
    )
    problems = {f: f"{short(f)}: {why}" for f in person.files if (why := problem_with(f, store))}
    if not order:
        reasons = [problem for file, problem in problems.items() if not file.stands_for]
        reasons = reasons or [file.problem for file in problems]
        row.troubles = ["not marked: " + "; ".join(reasons[:5])]
        return row

    best = marked[order[0]]
    row.student_id, row.exam = best.student_id, best.exam
    row.marks = {q.grade_id: automatic(q, [marked[d] for d in order]) for q in store.blank.graded}
    row.stamp = digest(ascii([(d, marked[d]) for d in order]).encode())
    row.troubles = [NOT_REACHED] * row.unfinished + best.notes
    if best.errors:
        more = f" (and {len(best.errors) - 1} more)" * (len(best.errors) > 1)
        row.troubles.append(f"error in {best.errors[0][:240]}{more}")
    for file, problem in problems.items():  # a figure is no trouble, but a damaged notebook is
        result = results.get(file.digest)
        if file.path.lower().endswith((".ipynb", ".zip")) and not (result and result.other_set):
            row.damaged.append(file)
            row.troubles.append(f"could not mark {problem}")
    ids = sorted({normalise(marked[d].student_id) for d in order} - {DEFAULT_ID})
    if len(ids) > 1 and not all(claim.certain for claim in person.claims.values()):
        row.doubts.append(f"several ids: {', '.join(ids)}")
    if best.published:
        row.doubts.append("it is the published solution")
    if len(order) > 1:
        row.remarks.append(f"best of {len(order)} notebooks: {short(row.notebooks[0])}")
    claims = [person.claims.get(file.path) for file in person.files if file.digest == order[0]]
    if all(claim and claim.late for claim in claims):
        row.remarks.append("late")
    return row


def _add_doubts(rows: list[Row]) -> None:
    """Flag rows that may be one person's, or copies of each other, or of the rarer kind."""
    kinds = Counter(row.exam for row in rows)
    if kinds[True] >= kinds[False]:
        odd, remark = False, "a homework notebook among exams"
    else:
        odd, remark = True, "an exam notebook among homework"
    by_id, by_name = defaultdict(list), defaultdict(list)
    for row in rows:
        by_name[row.person.label.casefold()].append(row)
        if row.student_id:
            by_id[normalise(row.student_id)].append(row)
    for row in rows:
        typed = normalise(row.student_id) if row.student_id else ""
        same_id = [] if typed == DEFAULT_ID else by_id.get(typed, [])
        same_name = [
            other
            for other in by_name[row.person.label.casefold()]
            if row.person.label and not (row.person.claims and other.person.claims)
        ]
        row.doubts += ["default id"] * (typed == DEFAULT_ID)
        row.doubts += [remark] * (row.exam is odd)
        for what, alike in (("id", same_id), ("name", same_name)):
            if others := [other.person.name for other in alike[:6] if other is not row][:5]:
                row.doubts.append(f"same {what} as {', '.join(others)}")


def people_in(store: Store) -> list[Person]:
    """Everyone who has handed in something."""
    ids = {}
    for file in (file for file in store.files.values() if not file.problem):
        result = store.result(file.digest) or Result()
        if not result.other_set:
            ids[file.digest] = normalise(result.student_id) if result.student_id else ""
    return who(store.files.values(), ids, store.name)


def make_rows(store: Store) -> list[Row]:
    """Everyone's row, with the automatic marks only."""
    rows = [_row(person, store) for person in people_in(store)]
    _add_doubts(rows)
    return rows
