"""Keeping an author's slips from students, and keeping what is untrue out of an exam."""

import re

from .layout import (
    ANSWER_WORDS,
    COURSE_LINK,
    NEXT,
    SOLUTION_LABEL,
    Cell,
    Section,
    is_code,
    quoted,
)

_ANSWER_IN_TEXT = re.compile(
    r"(?!(?-i:[a-z ]+(?:\.|$| \()))"  # not the wrapped end of "Justify your answer."
    rf"{SOLUTION_LABEL.pattern}|^\*\*answer\*\*|(?-i:\b(?:Answer|Solution)(?:[*_]*:|\.\*\*))"
    rf"|<summary\b[^>]*>(?:(?!</summary).)*\b(?:{ANSWER_WORDS})\b|<!--",
    re.IGNORECASE | re.MULTILINE,
)
_ANSWER_IN_CODE = re.compile(rf"# *(?:{ANSWER_WORDS}) *[:=] *\S", re.IGNORECASE)
_FOLDED = re.compile(r"<details\b|<[a-z][^<>]*(?:display: *none|\shidden[\s>=])", re.IGNORECASE)
_BETWEEN_SENTENCES = re.compile(r"(?:(?<=[.!?] )|(?<=\n))(?![a-z])")


def refuse_answers(cell: Cell, where: str, exam: bool) -> None:
    """A ValueError if a cell that students get still has an answer in it, or may hide one."""
    source = cell["source"]
    if found := (_ANSWER_IN_CODE if is_code(cell) else _ANSWER_IN_TEXT).search(source):
        raise ValueError(
            f"{where}: students would see {quoted(source[found.start() :])} in the cell "
            f"{quoted(source)}. Start the solution in a cell of its own, with **Solution.** If "
            "this is no answer, word it another way."
        )
    if exam and not is_code(cell) and _FOLDED.search(source):
        raise ValueError(
            f"{where}: students could open the hidden text in the cell {quoted(source)}. In an "
            "exam, show it plainly, or move it to the solution."
        )


def exam_sections(found: list[Section]) -> list[Section]:
    """An exam is its opening text and then only questions: anything else may be a solution."""
    kept: list[Section] = []
    for section in found:
        if section.is_question or not any(earlier.is_question for earlier in kept):
            kept.append(section)
        elif section.shown and not section.heading.startswith(NEXT):
            raise ValueError(
                f"students would see the cell {quoted(section.shown[0]['source'])}, which is part "
                "of no question. If it belongs to the solution above, give it a ### heading. If "
                "it is for students, move it into a question's first cell, or to the top."
            )
    return kept


def for_an_exam(cell: Cell) -> Cell:
    """A copy that offers no hints, and has no links into the course, which is not beside it."""
    if is_code(cell):
        return cell | {"source": re.sub(r"(?m)^(?:# *)?ps\.hint\(.*\n?", "", cell["source"])}
    sentences = _BETWEEN_SENTENCES.split(COURSE_LINK.sub(r"\1", cell["source"]))
    kept = ("\n" * s.endswith("\n") if "ps.hint" in s else s for s in sentences)
    return cell | {"source": "".join(kept)}
