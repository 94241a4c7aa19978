"""Sort a notebook's cells into slides, by the rules in docs/teaching.md."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbformat import NotebookNode, from_dict

WIDGET = "application/vnd.jupyter.widget-view+json"
PICTURES = ("image/png", "image/jpeg", "image/svg+xml")
HEADING = re.compile(r"\s*(#{1,6}) +(.*)")
FOLDED = re.compile(r"<details>\s*<summary>(.*?)</summary>(.*?)</details>", re.DOTALL)
# A paragraph ends at an empty line, but not inside code, a formula or folded text.
PARAGRAPH = re.compile(r"(?:```.*?```|\$\$.*?\$\$|<details>.*?</details>|[^\n]|\n(?!\n))+", re.S)
LINES_ON_A_SLIDE, LETTERS_ON_A_LINE, LINES_IN_A_PICTURE = 18, 80, 11


@dataclass
class Slide:
    """`steps` are the groups of cells that appear together, one group for each press of a key."""

    title: str
    section: str
    extra: bool
    steps: list[list[NotebookNode]] = field(default_factory=lambda: [[]])
    notes: list[NotebookNode] = field(default_factory=list)

    def add(self, cell: NotebookNode) -> None:
        """Put a cell on the slide. An answer waits for a key, and other folded text is a note."""
        if _type(cell) == "notes":
            self.notes.append(cell)
            return
        if _type(cell) == "fragment":
            self.steps.append([])
        if cell.cell_type == "code":
            self.steps[-1].append(cell)
            return
        before, *folds = FOLDED.split(cell.source)
        self._write(cell, before)
        for summary, inside, after in zip(folds[::3], folds[1::3], folds[2::3]):
            if summary == "Answer":
                self.steps.append([])
                self._write(cell, inside, answer=True)
            self.notes.append(_with(cell, source=f"**{summary}**\n\n{inside}"))
            self._write(cell, after)

    def _write(self, cell: NotebookNode, text: str, answer: bool = False) -> None:
        if text.strip():
            self.steps[-1].append(_with(cell, source=text, answer=answer))


def slides(cells: list[NotebookNode], everything: bool = False) -> list[Slide]:
    """The lecture's slides, or with `everything` also those that are tagged "extra"."""
    cells = [cell for cell in cells if cell.cell_type != "raw"]
    if not any(map(_starts_a_slide, cells)):
        cells = list(_divided(cells))
    deck: list[Slide] = []
    section = ""
    for cell in cells:
        heading = _heading(cell)
        if heading and heading[1] == "##":
            section = heading[2]
        if _type(cell) == "skip" or not cell.source.strip():
            continue
        if _starts_a_slide(cell) or not deck:
            title = _slideshow(cell).get("title") or (heading[2] if heading else "")
            deck.append(Slide(title, section, "extra" in cell.metadata.get("tags", [])))
            if heading:
                cell = _with(cell, source=cell.source[heading.end() :])
        deck[-1].add(cell)
    shown = [slide for slide in deck if slide.title or any(slide.steps)]
    return [slide for slide in shown if everything or not slide.extra]


def shows_code(cell: NotebookNode) -> bool:
    """Code that only draws is hidden, unless a tag says otherwise."""
    tags = cell.metadata.get("tags", [])
    is_demo = any(WIDGET in output.get("data", {}) for output in cell.outputs)
    only_draws = is_demo or (cell.outputs and all(map(_is_drawing, cell.outputs)))
    return "show-code" in tags or not (only_draws or "hide-input" in tags or "output-only" in tags)


def _is_drawing(output: NotebookNode) -> bool:
    return any(kind in output.get("data", {}) for kind in (WIDGET, *PICTURES))


def _divided(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Start a slide at each heading, and wherever the one before is full."""
    used, title = 0, ""
    for cell in cells:
        if _type(cell) in ("skip", "notes"):
            yield cell
            continue
        texts = PARAGRAPH.findall(cell.source) if cell.cell_type == "markdown" else [cell.source]
        for part in (_with(cell, source=text) for text in texts):
            heading = _heading(part)
            title = heading[2] if heading else title
            if heading or (used and used + _lines(part) > LINES_ON_A_SLIDE):
                part = _with(part, metadata=part.metadata | {"slideshow": {"title": title}})
                used = 0
            used += 0 if heading and "\n" not in part.source.strip() else _lines(part)
            yield part


def _lines(cell: NotebookNode) -> int:
    """Roughly how many lines of a slide a cell takes."""
    texts = [cell.source] if cell.cell_type != "code" or shows_code(cell) else []
    drawings = 0
    for output in cell.get("outputs", []):
        if _is_drawing(output):
            drawings += 1
        else:
            texts.append(output.get("text") or output.get("data", {}).get("text/plain", ""))
    lines = [line for text in texts for line in text.strip().splitlines()]
    wrapped = sum(1 + len(line) // LETTERS_ON_A_LINE for line in lines)
    return 1 + wrapped + drawings * LINES_IN_A_PICTURE


def _with(cell: NotebookNode, **changes: object) -> NotebookNode:
    return from_dict({**cell, **changes})


def _heading(cell: NotebookNode) -> re.Match[str] | None:
    return HEADING.match(cell.source) if cell.cell_type == "markdown" else None


def _slideshow(cell: NotebookNode) -> dict[str, str]:
    return cell.metadata.get("slideshow", {})


def _type(cell: NotebookNode) -> str | None:
    return _slideshow(cell).get("slide_type")


def _starts_a_slide(cell: NotebookNode) -> bool:
    return _type(cell) in ("slide", "subslide") or "title" in _slideshow(cell)
