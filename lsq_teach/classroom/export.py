"""Marks and feedback in the files that Moodle and Canvas import."""

import zipfile
from collections import defaultdict
from pathlib import Path

from . import pages
from .disk import replacing, write
from .people import letters
from .reports import list_out, several, write_reports
from .rows import Row
from .sheet import Field, Line, Sheet
from .store import Store


def _share_a_word(name: str, other: str) -> bool:
    return not set(map(letters, name.split())).isdisjoint(map(letters, other.split()))


def _by_number_or_group(sheet: Sheet, rows: list[Row]) -> list[list[Row]]:
    """The rows for each line of the sheet.

    Moodle numbers groups and people alike. Unless the names confirm that the rows are people, a
    column that holds their names is the groups'.
    """
    numbers, names = defaultdict(list), defaultdict(list)
    for row in rows:
        if (claim := row.person.claim) and claim.system == sheet.system:
            numbers[claim.number].append(row)
            names[letters(claim.name)].append(row)
    found = [numbers[line.number] for line in sheet.lines]
    pairs = [(row.person.name, line) for line, some in zip(sheet.lines, found) for row in some]
    if sheet.system != "Moodle" or any(letters(n) in map(letters, x.details[:1]) for n, x in pairs):
        return found
    columns = len(sheet.lines[0].details)  # the name, other details, the status, the group
    for column in range(1, columns):
        if any(groups := [names[letters(line.details[column])] for line in sheet.lines]):
            return groups
    named = [(name, line.details[0]) for name, line in pairs if " " in name and columns > 2]
    another_assignments = named and not any(_share_a_word(*pair) for pair in named)
    return [[] for _ in found] if another_assignments else found


def _match(sheet: Sheet, rows: list[Row]) -> list[list[Row]]:
    """Add rows that --student or the hub named. A typed id or a file's name never counts."""
    found = _by_number_or_group(sheet, rows)
    taken = {id(row) for matched in found for row in matched}
    for row in (row for row in rows if id(row) not in taken):
        told = {(file.student or file.hub_user).casefold() for file in row.person.files} - {""}
        places = [
            place
            for place, line in enumerate(sheet.lines if told else [])
            if told & {text.casefold() for text in (line.number, *line.details)}
        ]
        if len(places) == 1:
            found[places[0]] = [*found[places[0]], row]
    return found


def _obstacle(line: Line, matched: list[Row], sheet: Sheet) -> str:
    if len(matched) > 1:
        return f"could be any of {', '.join(row.person.owner for row in matched)}"
    if not matched[0].fully_marked:
        return matched[0].status
    if line.mark.text and sheet.holds(line) is None:
        return f"the sheet says {line.mark.text!r}"
    return ""


def export(store: Store, path: Path, column: str) -> None:
    """Write upload/grades.csv and upload/feedback.zip, and say who is not in them."""
    sheet, folder = Sheet(path, store.name, column), store.folder / "upload"
    if path.resolve() == (folder / "grades.csv").resolve():
        raise ValueError(f"{path} is where the marks will be written: give your own download.")
    rows = write_reports(store)
    found = _match(sheet, rows) if sheet.lines else []
    if not any(found):
        raise ValueError(
            f"Nobody in {path} is in {store.folder}. Grade the zip that {sheet.system} made for "
            "this assignment. After anonymous marking in Canvas, grade a new zip that has names."
        )
    most = sheet.most or store.blank.points
    marks: dict[Field, float] = {}
    done: dict[str, Row] = {}
    left, absent, flagged, remarks = [], [], [], []
    for line, matched in zip(sheet.lines, found):
        if not matched:
            absent.append(line.name)
        elif obstacle := _obstacle(line, matched, sheet):
            left.append(f"{line.name}: {obstacle}")
        else:
            row = done[matched[0].person.key] = matched[0]
            mark = round((row.score or 0) * most / store.blank.points, 2)
            if sheet.system == "Moodle" and mark > most:
                remarks.append(f"{line.name}: {mark:g} cut to {most:g}, or Moodle would skip it")
                mark = most
            if sheet.holds(line) not in (None, mark):
                remarks.append(f"{line.name}: {mark:g} replaces {line.mark.text}")
            marks[line.mark] = mark
            if row.flags:
                flagged.append(f"{line.name}: {row.flags}")

    write(folder / "grades.csv", sheet.filled(marks))
    with (
        replacing(folder / "feedback.zip") as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for row in done.values():
            if (claim := row.person.claim) and claim.system == sheet.system and claim.feedback:
                archive.writestr(claim.feedback, pages.feedback(row, store))
            else:
                remarks.append(f"{row.person.name}: send feedback/{row.person.key}.html yourself")
        sent = len(archive.namelist())

    scale = (
        f"scaled from {store.blank.points:g} to {most:g}"
        if most != store.blank.points
        else f"out of {most:g}"
    )
    scale += "" if sheet.most else ", as the sheet gives no maximum"
    print(f"{folder / 'grades.csv'}: {several(len(marks), 'mark')} in {sheet.column!r}, {scale}.")
    print(f"{folder / 'feedback.zip'}: {several(sent, 'page')}.")
    in_sheet = {row.person.key for some in found for row in some}
    list_out("Exported, but look before you upload", flagged)
    list_out("Not fully marked, so left as they were", left)
    list_out(
        "Handed in, but not in the sheet",
        [r.person.owner for r in rows if r.person.key not in in_sheet],
    )
    list_out("In the sheet, but nothing handed in, so left as they were", absent)
    list_out("Also", remarks)
