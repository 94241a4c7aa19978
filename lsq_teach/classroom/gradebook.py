"""nbgrader's database, where Formgrader keeps the manual marks.

Who is who is worked out afresh on every run, so rows may be renamed, joined or split. A manual mark
therefore belongs to the files that it was given for, which our table `lsq_teach_row` lists.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .digest import digest
from .notebook import Blank
from .rows import Mark, Row

COURSE = "default_course"
OUR_TABLE = "CREATE TABLE IF NOT EXISTS lsq_teach_row (student PRIMARY KEY, files, bases)"
MARKS = """
SELECT student_id, flagged, name, manual_score, extra_credit, needs_manual_grade, NULL FROM grade
JOIN base_cell ON base_cell.id = cell_id {0} UNION ALL
SELECT student_id, flagged, name, NULL, NULL, 0, manual_comment FROM comment
JOIN base_cell ON base_cell.id = cell_id {1}
"""
WHOSE = """
JOIN submitted_notebook ON submitted_notebook.id = {}.notebook_id
JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
"""
REWRITTEN = (
    *("grade", "comment", "submitted_notebook", "submitted_assignment", "student", "lsq_teach_row"),
    *("grade_cells", "solution_cells", "source_cell", "base_cell", "notebook", "assignment"),
)


@dataclass
class Earlier:
    """A row as the last run left it, with what markers have added since."""

    files: list[list[str]]
    marks: dict[str, Mark] = field(default_factory=dict)
    flagged: bool = False


@contextmanager
def opened(folder: Path) -> Iterator[sqlite3.Connection]:
    """The database, in one transaction."""
    with closing(sqlite3.connect(folder / "gradebook.db")) as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            tables = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
            db.executescript(f"BEGIN; {tables} COMMIT;")
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.execute(OUR_TABLE)
            yield db


def note_row(db: sqlite3.Connection, key: str, files: list[Any], marks: dict[str, Mark]) -> None:
    """Record which files a student of nbgrader's stands for, and what their marker is shown."""
    handed_in = json.dumps([[file.path, file.digest] for file in files])
    bases = json.dumps({name: mark.basis for name, mark in marks.items()})
    db.execute("INSERT OR REPLACE INTO lsq_teach_row VALUES (?, ?, ?)", (key, handed_in, bases))


def _earlier(db: sqlite3.Connection) -> dict[str, Earlier]:
    rows = {
        key: Earlier(json.loads(files), {n: Mark(basis=b) for n, b in json.loads(bases).items()})
        for key, files, bases in db.execute("SELECT * FROM lsq_teach_row")
    }
    query = MARKS.format(WHOSE.format("grade"), WHOSE.format("comment"))
    for key, flagged, name, manual, extra, waits, comment in db.execute(query):
        row = rows.setdefault(key, Earlier([]))
        row.flagged = bool(flagged)
        mark = row.marks.setdefault(name, Mark())
        if comment:
            mark.comment = comment
        elif manual is not None or extra:
            mark.manual, mark.extra, mark.changed = (
                manual,
                extra,
                bool(waits and manual is not None),
            )
    return rows


def _inherit(mark: Mark, earlier: list[Mark], same_work: bool) -> None:
    """Of two manual marks for rows that are now one, the higher counts until someone looks.

    On the same notebooks a mark stands, unless the maximum, with which a basis begins, has changed.
    """
    mark.comment = "\n\n".join(sorted({old.comment for old in earlier} - {""}))
    if given := [old for old in earlier if old.by_hand]:
        best = max(given, key=lambda old: (old.manual or 0) + (old.extra or 0))
        mark.manual, mark.extra = best.manual, best.extra
        differ = len({(old.manual, old.extra or 0) for old in given}) > 1
        part = slice(1 if same_work else None)
        basis = mark.basis.split()[part]
        stands = any(old.basis.split()[part] == basis and not old.changed for old in given)
        mark.changed = mark.manual is not None and (differ or not stands)


def _carry_over(earlier: dict[str, Earlier], rows: list[Row], blank: Blank) -> None:
    was_in = defaultdict(list)
    for key, old in earlier.items():
        for path, fingerprint in old.files:
            was_in[path, fingerprint].append(key)
    names = {cell.grade_id for cell in blank.graded}
    homeless = {
        k for k, old in earlier.items() if any(m.by_hand or m.comment for m in old.marks.values())
    }
    for key in homeless:
        if gone := [
            n for n, m in earlier[key].marks.items() if (m.by_hand or m.comment) and n not in names
        ]:
            raise ValueError(
                f"You have marked {gone[0]} by hand, and {blank.name} no longer has it: put it "
                "back, or grade into a new folder."
            )
    for row in rows:
        keys = sorted({key for f in row.person.files for key in was_in[f.path, f.digest]})
        if not row.marks and homeless.intersection(keys):  # keep them until it runs again
            row.marks = {
                name: Mark(basis=earlier[keys[0]].marks.get(name, Mark()).basis) for name in names
            }
        row.flagged = any(earlier[key].flagged for key in keys)
        work = {file.digest for file in row.notebooks}
        same_work = all({d for _, d in earlier[key].files} == work for key in keys)
        for name, mark in row.marks.items():
            olds = [earlier[key].marks[name] for key in keys if name in earlier[key].marks]
            _inherit(mark, olds, same_work)
    homeless -= {key for row in rows for f in row.person.files for key in was_in[f.path, f.digest]}
    if homeless:
        raise ValueError(
            f"gradebook.db has marks for {min(homeless)}, whose files are not in files.json. "
            "Restore that file from a backup, or grade the same download again."
        )


def _insert(db: sqlite3.Connection, table: str, *identity: str, **columns: Any) -> str:
    """Add a line. Its id follows from `identity`, so Formgrader's addresses and order stay."""
    columns.setdefault("id", digest(ascii((table, identity)).encode()))
    places = ", ".join("?" * len(columns))
    db.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({places})", [*columns.values()])
    return str(columns["id"])


def _write(db: sqlite3.Connection, rows: list[Row], blank: Blank) -> None:
    for table in REWRITTEN:
        db.execute(f"DELETE FROM {table}")
    db.execute("INSERT OR IGNORE INTO course VALUES (?)", [COURSE])
    assignment = _insert(db, "assignment", name=blank.name, course_id=COURSE)
    notebook = _insert(db, "notebook", name=blank.name, assignment_id=assignment, kernelspec="{}")
    cells = {}
    for cell in blank.graded:  # nbgrader keeps marks with a grade cell, comments with a solution's
        name, kind = cell.grade_id, "code" if cell.is_code else "markdown"
        for role in ("GradeCell", "SolutionCell"):
            cells[name, role] = _insert(
                db, "base_cell", name, role, name=name, notebook_id=notebook, type=role
            )
        _insert(
            db, "grade_cells", id=cells[name, "GradeCell"], max_score=cell.points, cell_type=kind
        )
        _insert(db, "solution_cells", id=cells[name, "SolutionCell"])
    for row in (row for row in rows if row.marks):
        key = _insert(db, "student", id=row.person.key)
        handed_in = _insert(
            db, "submitted_assignment", key, assignment_id=assignment, student_id=key
        )
        page = _insert(
            db,
            "submitted_notebook",
            key,
            assignment_id=handed_in,
            notebook_id=notebook,
            flagged=row.flagged,
        )
        note_row(db, key, row.notebooks or row.person.files, row.marks)
        for name, mark in row.marks.items():
            scores = {
                "auto_score": mark.auto,
                "manual_score": mark.manual,
                "extra_credit": mark.extra,
            }
            where = {"notebook_id": page, "cell_id": cells[name, "GradeCell"]}
            _insert(db, "grade", key, name, **where, **scores, needs_manual_grade=mark.waits)
            where["cell_id"] = cells[name, "SolutionCell"]
            _insert(db, "comment", key, name, **where, manual_comment=mark.comment or None)


def exchange_marks(folder: Path, rows: list[Row], blank: Blank) -> None:
    """Give the rows their manual marks, and give nbgrader the rows."""
    with opened(folder) as db:
        _carry_over(_earlier(db), rows, blank)
        _write(db, rows, blank)
