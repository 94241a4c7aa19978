"""What the instructor reads: grades.csv, files.csv, and the account at the end of a run."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from io import StringIO
from itertools import count

from . import formgrader, gradebook, pages
from .digest import digest
from .disk import held_open, write
from .rows import Row, make_rows, problem_with
from .store import Store
from .submissions import File

MAX_LISTED = 30
COUNTED, OTHER_VERSION, BESIDE, UNMARKED, NOBODYS = OUTCOMES = (
    "counted",
    "another version or a copy",
    "not needed",
    "could not be marked",
    "the download's own index",
)


def several(number: int, thing: str, things: str = "") -> str:
    """Such as "1 file" or "3 files"."""
    return f"{number} {thing if number == 1 else things or thing + 's'}"


def list_out(heading: str, lines: list[str], more_in: str = "") -> None:
    """Print a list, if there is anything in it. No student's text can command the terminal."""
    shown = lines[:MAX_LISTED] if more_in else lines
    if lines:
        print(f"{heading} ({len(lines)}):")
    for line in shown:
        print("  " + "".join(c if c.isprintable() else " " for c in line))
    if len(lines) > len(shown):
        print(f"  and {len(lines) - len(shown)} more: see {more_in}")


def _points(points: float | None) -> str:
    return "" if points is None else f"{points:g}"


def _as_text(value: str) -> str:
    """Stop a spreadsheet from reading a formula, even one that splits its columns at a ';'."""
    return re.sub(r"(^|[;\t\r\n])(?=\s*[=+@-])", r"\1'", value)


def _table(lines: Iterable[list[str]]) -> str:
    text = StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in line] for line in lines)
    return "\ufeff" + text.getvalue()  # without this mark, Excel garbles accents


def _write_grades(store: Store, rows: list[Row]) -> None:
    names = [cell.grade_id for cell in store.blank.graded]
    lines = [["name", "student_id", "score", "max_score", "status", *names, "lms_id"]]
    for row in rows:
        claim, totals = row.person.claim, map(_points, (row.score, store.blank.points))
        points = [_points(row.marks[name].points if row.notebooks else None) for name in names]
        who = row.person.name, row.student_id
        lines.append([*who, *totals, row.status, *points, claim.number if claim else ""])
    text, path = _table(lines).encode(), store.folder / "grades.csv"
    with held_open(path):
        if path.exists() and digest(path.read_bytes()) not in (
            store.settings.get("grades"),
            digest(text),
        ):
            kept = next(
                p for n in count(1) if not (p := path.with_stem(f"grades-edited-{n}")).exists()
            )
            path.rename(kept)
            print(f"grades.csv had been edited, so that version is kept as {kept.name}.")
    write(path, text)
    store.remember(grades=digest(text))


def _outcomes(store: Store, rows: list[Row]) -> dict[tuple[str, str], tuple[str, str, str]]:
    """For every file: whose it is, what became of it, and why."""
    outcomes = dict.fromkeys(store.files, ("", NOBODYS, ""))
    for row in rows:
        for file in row.person.files:
            why = problem_with(file, store)
            if not why:
                outcome = COUNTED if file == row.notebooks[0] else OTHER_VERSION
            else:
                outcome = BESIDE if row.notebooks and file not in row.damaged else UNMARKED
            outcomes[file.path, file.digest] = row.person.name, outcome, why
    return outcomes


def write_reports(store: Store) -> list[Row]:
    """Bring the gradebook and every report up to date."""
    rows = make_rows(store)
    gradebook.exchange_marks(store.folder, rows, store.blank)
    formgrader.write_pages(store, rows)
    pages.write_pages(store, rows)
    files = [[path, *outcome] for (path, _), outcome in sorted(_outcomes(store, rows).items())]
    write(store.folder / "files.csv", _table([["file", "name", "outcome", "reason"], *files]))
    _write_grades(store, rows)
    return rows


def reconcile(store: Store, rows: list[Row], handed_in: list[File]) -> None:
    """Print the files in, the people out, and what needs a look."""
    grades, outcomes = store.folder / "grades.csv", _outcomes(store, rows)
    if handed_in:
        found = [outcomes[file.path, file.digest] for file in handed_in]
        tally = Counter(outcome for _, outcome, _ in found)
        parts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in OUTCOMES if tally[outcome])
        senders = {(file.path, file.digest) for file in handed_in}
        people = sum(any((f.path, f.digest) in senders for f in r.person.files) for r in rows)
        senders_named = several(people, "person", "people")
        print(f"In:  {several(len(found), 'file')} from {senders_named}: {parts}.")
    done = sum(row.fully_marked for row in rows)
    unmarked = sum(not row.notebooks for row in rows)
    waiting = len(rows) - done - unmarked
    print(
        f"Out: {several(len(rows), 'row')} in {grades}: {done} fully marked, {waiting} partly, "
        f"{unmarked} not at all."
    )
    looks = [f"{row.person.name}: {row.flags}" for row in rows if row.flags]
    list_out("Needs a look", looks, more_in=str(grades))
    if old := sum(not store.notebook(f.digest).exists() for r in rows for f in r.notebooks):
        print(f"Verdicts kept from version 0.1.0: {old}. To redo them, grade their download again.")
    if any(mark.waits for row in rows if row.notebooks for mark in row.marks.values()):
        print(f'Next, mark the rest by hand: lsq-teach mark "{store.folder}"')
