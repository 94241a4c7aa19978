"""The page that a marker sees in Formgrader: a notebook in which nothing runs."""

import json
import re
import shutil
from textwrap import fill
from typing import Any

from .digest import digest
from .disk import write
from .notebook import INLINE_PICTURE, Blank, Cell
from .rows import Row
from .store import Store

MAX_CHARACTERS = 100_000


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
    """HTML of each written answer by its name, and under "" of all that the student wrote."""
    parts = {q.grade_id: blank.written_answer(q, cells) for q in blank.graded if not q.is_code}
    parts[""] = [cell for cell in cells if blank.is_new(cell)]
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


def _page(row: Row, store: Store) -> list[dict[str, Any]]:
    """The written answers, the verdicts on the best notebook, and all that the student wrote."""
    shown = [store.shown(file.digest) for file in row.notebooks]
    best = store.result(row.notebooks[0].digest) if row.notebooks else None
    written, checked = [], [_text("## Checked exercises")]
    for question in store.blank.graded:
        name = question.grade_id
        if question.is_code:
            lost = {
                "state": "no result",
                "message": " ".join([*best.notes, *best.errors]) if best else "",
            }
            verdict = best.verdicts.get(name, lost) if best else lost
            said = _as_text(fill(f"{verdict['state']}. {verdict['message']}", 10**4))
            heading = f'<div class="tex2jax_ignore"><b>{_as_text(name)}</b>: {said}</div>'
            checked.append(_to_mark(question, heading))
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
    # Formgrader lists only the assignments that have a source.
    (store.folder / "source" / store.name).mkdir(parents=True, exist_ok=True)
