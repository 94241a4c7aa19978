"""The page that a marker sees in Formgrader: a notebook in which nothing runs."""

import json
import re
import shutil
from typing import Any

from .digest import digest
from .disk import write
from .notebook import INLINE_PICTURE, Blank, Cell
from .result import Result
from .rows import Row
from .store import Store

MAX_CHARACTERS = 100_000
# nbgrader would put the folder's whole path in the database's address, which ends at any "?".
CONFIG = """import os

c.CourseDirectory.root = os.getcwd()
c.CourseDirectory.db_url = "sqlite:///gradebook.db"
"""


def _as_text(text: str) -> str:
    """Formgrader would run any script in a cell, and read the rest as Markdown."""
    return re.sub(r"[^A-Za-z0-9 ]", lambda match: f"&#{ord(match[0])};", text)


def _inert(cell: Cell) -> str:
    """A student's cell as HTML that stays text, with its pictures in their places."""
    parts, room = [], MAX_CHARACTERS
    pieces = [cell.source] if cell.is_code else INLINE_PICTURE.split(cell.source)
    for index, piece in enumerate(pieces):
        if index % 3:  # the pattern's two groups follow each piece of text
            parts.append(f'<img src="{piece}">' if piece else "")
        else:
            parts.append(_as_text(piece[:room] + " [cut off]" * (len(piece) > room)))
            room = max(room - len(piece), 0)
    text = f"<pre>{parts[0]}</pre>" if cell.is_code else "".join(parts)
    pictures = "".join(f'<img src="{url}">' for url in cell.pictures)
    return f'<div style="white-space:pre-wrap">{text}{pictures}</div>'


def to_show(cells: list[Cell], blank: Blank) -> dict[str, str]:
    """HTML of each answer by its exercise's name, and under "" of all that the student wrote."""
    parts = {"": [cell for cell in cells if blank.is_new(cell)]}
    for question in blank.graded:
        if question.is_code:
            naming = re.compile(rf"\b{question.grade_id}\b")
            answer = [cell for cell in parts[""] if cell.is_code and naming.search(cell.source)]
        else:
            answer = blank.written_answer(question, cells)
        parts[question.grade_id] = answer
    return {name: "\n\n".join(map(_inert, part)) for name, part in parts.items()}


def _text(source: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def _to_mark(question: Cell, source: str) -> dict[str, Any]:
    """A cell with boxes for a mark and a comment."""
    grading = {"grade_id": question.grade_id, "points": question.points, "schema_version": 3}
    grading |= {"grade": True, "solution": True, "locked": False, "task": False}
    return _text(source) | {"metadata": {"nbgrader": grading}}


def _versions(texts: list[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, texts)))
    if len(distinct) == 1:
        return distinct[0]
    return "\n\n".join(
        f"**Version {n} of {len(distinct)}**\n\n{t}" for n, t in enumerate(distinct, 1)
    )


def _verdict(name: str, result: Result) -> str:
    verdict = result.verdicts.get(name)
    said = f"{verdict['state']}. {verdict['message']}" if verdict else "no result."
    said += "" if verdict else "".join(f"\n{trouble}" for trouble in result.notes + result.errors)
    start = '<div class="tex2jax_ignore" style="white-space:pre-wrap">'
    return f"{start}<b>{_as_text(name)}</b>: {_as_text(said)}</div>"


def _page(row: Row, store: Store) -> list[dict[str, Any]]:
    """The written answers, the best notebook's code and verdicts, and all that they wrote."""
    shown = [store.shown(file.digest) for file in row.notebooks] or [{}]
    best = row.best(store)
    written, checked = [], [_text("## Checked exercises")]
    for question in store.blank.graded:
        name = question.grade_id
        if question.is_code:
            checked.append(
                _to_mark(question, f"{_verdict(name, best)}\n\n{shown[0].get(name, '')}")
            )
        else:
            answer = _versions([version.get(name, "") for version in shown])
            written.append(_text(store.blank.prompt(question).source))
            written.append(_to_mark(question, answer or "*Nothing here. Look at the end.*"))
    everything = _versions([version.get("", "") for version in shown])
    return [*written, *checked, _text(f"## All that the student wrote\n\n{everything}")]


def write_pages(store: Store, rows: list[Row]) -> None:
    """Write the pages that have changed, and remove those of rows that are gone."""
    folder = store.folder / "autograded"
    current = {row.person.key: row for row in rows if row.marks}
    for key, row in current.items():
        page, stamp = folder / key / store.name / f"{store.name}.ipynb", folder / key / ".stamp"
        wanted = digest(store.blank.content + row.stamp.encode())
        if not (page.exists() and stamp.exists() and stamp.read_bytes() == wanted.encode()):
            notebook = {
                "cells": _page(row, store),
                "metadata": {},
                "nbformat": 4,
                "nbformat_minor": 4,
            }
            write(page, json.dumps(notebook))
            write(stamp, wanted)
    for stamp in folder.glob("*/.stamp"):
        if stamp.parent.name not in current:
            shutil.rmtree(stamp.parent)
    if not (store.folder / "nbgrader_config.py").exists():
        write(store.folder / "nbgrader_config.py", CONFIG)
    # Formgrader lists only the assignments that have a source.
    (store.folder / "source" / store.name).mkdir(parents=True, exist_ok=True)
